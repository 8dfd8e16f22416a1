"""A file's own prices, values and totals select its listings and units, or it gets no total."""

import csv
import io
from dataclasses import replace
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from chat_tools import get_portfolio
from chat_tools.context import current_context, get_context
from chat_tools.declare import ToolError
from chat_tools.text.decoding import decode_text
from tests.fakes import markets
from tests.fakes.markets import BERLIN, LONDON, Listing
from tests.tool_helpers import HOLDINGS_DIRECTORY

INDIA, SYDNEY = "Asia/Kolkata", "Australia/Sydney"
LISTINGS = {
    "LLOY.L": Listing("Lloyds Banking Group plc", 95, "GBp", "LSE", LONDON),
    "BA.L": Listing("BAE Systems plc", 1800, "GBp", "LSE", LONDON),
    "BP.L": Listing("BP p.l.c.", 432, "GBp", "LSE", LONDON),
    "BP": Listing("BP p.l.c.", 41.5),
    "INFY": Listing("Infosys Limited", 18.75),
    "INFY.NS": Listing("Infosys Limited", 1500, "INR", "NSE", INDIA),
    "RELIANCE.NS": Listing("Reliance Industries Limited", 1550, "INR", "NSE", INDIA),
    "TCS.NS": Listing("Tata Consultancy Services Limited", 3200, "INR", "NSE", INDIA),
    "EUNL.DE": Listing("iShares Core MSCI World UCITS ETF", 110, "EUR", "XETRA", BERLIN, "ETF"),
    "ALV.DE": Listing("Allianz SE", 390, "EUR", "XETRA", BERLIN),
    "BAS.DE": Listing("BASF SE", 44, "EUR", "XETRA", BERLIN),
    "BHP": Listing("BHP Group Limited", 57.6),
    "BHP.AX": Listing("BHP Group Limited", 45, "AUD", "ASX", SYDNEY),
    "CBA.AX": Listing("Commonwealth Bank of Australia", 160, "AUD", "ASX", SYDNEY),
    "CSL": Listing("Carlisle Companies Incorporated", 320),
    "CSL.AX": Listing("CSL Limited", 175, "AUD", "ASX", SYDNEY),
    "LINK": Listing("Interlink Electronics, Inc.", 4),
    "LINK-USD": Listing("Chainlink USD", 13, "USD", "CCC", "UTC", "CRYPTOCURRENCY"),
    "PSX": Listing("Phillips 66", 129),
}
ISINS = {"US1912161007": "KO", "IE00B4L5Y983": "EUNL.DE", "US00206R1023": "T"}
# The shares by symbol, the currency, the total value and the total cost.
EXPECTED_BY_LAYOUT = {
    "hargreaves-lansdown": ({"LLOY.L": 2000, "BA.L": 100, "TSCO.L": 400}, "GBP", 5776.8, 3550),
    "zerodha": ({"INFY.NS": 20, "RELIANCE.NS": 10, "TCS.NS": 5}, "INR", 61500, 58500),
    "flatex": ({"SIE.DE": 15, "KO": 40, "EUNL.DE": 12.345}, "EUR", 7190.32, 5700),
    "onvista": ({"T": 100}, "EUR", 1987.2, 1800),
    "comdirect": ({"ALV.DE": 12, "BAS.DE": 50}, "EUR", 6880, 5500),
    "commsec": ({"BHP.AX": 100, "CBA.AX": 20, "CSL.AX": 10}, "AUD", 9450, 8900),
}


@pytest.fixture(autouse=True)
def add_listings(monkeypatch):
    monkeypatch.setattr(markets, "LISTINGS", markets.LISTINGS | LISTINGS)
    monkeypatch.setattr(markets, "ISINS", markets.ISINS | ISINS)


def evaluate_file(content):
    """Return the result of get_portfolio for a file with `content`, which is text or bytes."""
    Path("holdings").write_bytes(content.encode() if isinstance(content, str) else content)
    current_context.set(replace(get_context(), portfolio="holdings"))
    return get_portfolio()


def get_shares(result):
    return {holding["symbol"]: holding["shares"] for holding in result["holdings"]}


def summarize_result(result):
    assert "missing" not in result
    return get_shares(result), result["currency"], result["total"]["value"], result["total"]["cost"]


def create_workbook(rows_by_title):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in rows_by_title.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(output := io.BytesIO())
    return output.getvalue()


@pytest.mark.parametrize("layout", EXPECTED_BY_LAYOUT)
def test_broker_layout_reconciles(layout):
    result = evaluate_file((HOLDINGS_DIRECTORY / f"{layout}.csv").read_bytes())
    assert summarize_result(result) == EXPECTED_BY_LAYOUT[layout]


@pytest.mark.parametrize("layout", ["hargreaves-lansdown", "zerodha", "commsec"])
def test_workbook_gives_the_same_result_as_csv(layout):
    rows = csv.reader(io.StringIO(decode_text((HOLDINGS_DIRECTORY / f"{layout}.csv").read_bytes())))
    assert summarize_result(evaluate_file(create_workbook({"Sheet": rows}))) == EXPECTED_BY_LAYOUT[layout]


def test_workbook_numbers_are_unambiguous_and_a_sheet_of_sales_is_excluded():
    header = ["Ticker", "Stück", "Kaufkurs", "Kaufdatum"]
    sheets = {"Depot": [header, ["SIE.DE", 1.125, 200, date(2026, 3, 2)]], "Sold": [header, ["KO", 5, 60]]}
    assert summarize_result(evaluate_file(create_workbook(sheets))) == ({"SIE.DE": 1.125}, "EUR", 269.04, 225)


def test_truncated_workbook_is_refused():
    with pytest.raises(ToolError, match=r"not a readable \.xlsx workbook"):
        evaluate_file(create_workbook({"Sheet": [["AAPL", 1]]})[:-200])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **AAPL**: 10", {"AAPL": 10}),
        ("| Symbol | Shares |\n|---|---|\n| **AAPL** | 10 |", {"AAPL": 10}),
        ("Symbol,Side,Quantity,Avg Price\nTSLA,Short,5,420", {"TSLA": -5}),
        ("AAPL 10\n\nSold:\nTSLA 5", {"AAPL": 10}),
        ("Symbol,Shares,Status\nAAPL,10,Open\nTSLA,5,Sold", {"AAPL": 10}),
        ("BP,1000,400\nLLOY,1000,50", {"BP.L": 1000, "LLOY.L": 1000}),
        ("BP,100,35\nAAPL,10,150", {"BP": 100, "AAPL": 10}),
        ("1,AAPL,10\n2,MSFT,5", {"AAPL": 10, "MSFT": 5}),
        ("Symbol,Shares (ISA),Shares (SIPP)\nAAPL,10,20", {"AAPL": 30}),
        ("Coin,Amount\nBTC,0.5\nLINK,10", {"BTC-USD": 0.5, "LINK-USD": 10}),
        ("Asset,Quantity\nETH (Ethereum),2\nCoke shares (KO),3", {"ETH-USD": 2, "KO": 3}),
        ("Equity Symbol,Account #,No. held,Quantity Pledged\nKO,1,5,0", {"KO": 5}),
        ("銘柄コード,保有株数,現在値\n7203,100,3300", {"7203.T": 100}),
        ("Symbol,Qty,Trade Price,Mark,Mark Value\nKO,+10,60,70,700", {"KO": 10}),
        ("## 401k\nKO 1\nSold:\nF 5\nFidelity:\nKO 2", {"KO": 3}),
        ("Name    Symbol   Shares   Value\n        KO       10       700", {"KO": 10}),
        ("Name,Shares,Value\nApple,1,240\nTesla,1,400\nEquities,,640", {"AAPL": 1, "TSLA": 1}),
        ("Stocks (Jan 2027)\nXOM 40 sh avg 95", {"XOM": 40}),
        ("KO 2\n<!--\nTSLA 15\n-->", {"KO": 2}),
        ("#,Ticker,# of Shares\n1,KO,25\n2,F,3", {"KO": 25, "F": 3}),
        ('{"KO": {"quantity": 6}, "GM": {"quantity": 2}, "cashBalance": 5}', {"KO": 6, "GM": 2}),
        ("10 acciones de Apple a 150 $", {"AAPL": 10}),
        ("KO:\n  lots:\n    - shares: 2\n    - shares: 3", {"KO": 5}),
        ("Ticker,Shares,Notes\nKO,5,bought in 2021 for the 401k", {"KO": 5}),
        ("KO x2\n$1,200 cash", {"KO": 2}),
        ("Symbol,Shares,Quote/Price,Balance\nKO,10,70,700\n-Cash-,,,320\nTOTAL,,,1020", {"KO": 10}),
        ("Depotnummer;Symbol;Bewertungskurs;Stückzahl\n501234567;SIE.DE;240,00 €;3", {"SIE.DE": 3}),
        ("Código,Quantidade,Quantidade Disponível\nKO,100,100", {"KO": 100}),
        ("KO 2\n<!--\nF 5", {"KO": 2, "F": 5}),
        ("AAPL,10¹", {"AAPL": 10}),
        ("Phillips 66: 10", {"PSX": 10}),
        ('[{"symbol": "AAPL", "shares": 10, "lots": [{"shares": 4}, {"shares": 6}]}]', {"AAPL": 10}),
        ("Symbol;Shares;Price;Value\nKO;1.250;70;87500", {"KO": 1250}),
        ("Symbol;Shares;Price;Value\nKO;1.250;80;100", {"KO": 1.25}),
    ],
)
def test_quantity_and_listing_are_inferred(text, expected):
    result = evaluate_file(text)
    assert get_shares(result) == expected
    assert "total" in result


@pytest.mark.parametrize(
    ("headings", "cells", "symbol"),
    [
        ("Currency", "TSCO,USD", "TSCO"),
        ("Currency", "TSCO,GBX", "TSCO.L"),
        ("Name", "TSCO,Tesco", "TSCO.L"),
        ("Exchange", "TSCO,LSE", "TSCO.L"),
        ("ISIN", "TSCO,GB00BLGZ9862", "TSCO.L"),
        ("Currency", "SIE,EUR", "SIE.DE"),
        ("Currency,Name", "SAN,EUR,Santander", "SAN.MC"),
        ("Name", "IBM,INTL BUSINESS MACHINES", "IBM"),
        ("Name", "BTC,Grayscale Bitcoin Mini Trust", "BTC"),
        ("Name", "BTC,Bitcoin", "BTC-USD"),
        ("Currency", "ETH,EUR", "ETH-USD"),
    ],
)
def test_hints_select_the_listing(headings, cells, symbol):
    assert get_shares(evaluate_file(f"Symbol,{headings},Shares\n{cells},1")) == {symbol: 1}


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ('{"holdings": [{"symbol": "KO", "shares": 10}], "cash": 100}', 100, "USD"),
        ("Symbol,Shares,Value\nKO,1,70\nCash (IRA),,60\nCash (Joint),,40\nTotal Cash,,100", 100, "USD"),
        ("Name;Anzahl;Währung;Kurs;Wert\nSIE.DE;1;EUR;240;240\nCash USD;125;USD;1;100", 125, "USD"),
        ("All amounts in GBP\nTicker,Shares\nKO,1\nCash,500", 500, "GBP"),
        ("310.40,Total cash:,a remark\nSymbol,Shares,Note\nKO,1,", 310.4, "USD"),
    ],
)
def test_cash_is_counted_once(text, amount, currency):
    result = evaluate_file(text)
    assert [(cash["amount"], cash["currency"]) for cash in result["cash"]] == [(amount, currency)]
    assert "total" in result


def test_price_that_fits_the_home_currency_gives_no_gain():
    current_context.set(replace(get_context(), home="Berlin"))
    result = evaluate_file("Symbol,Quantity,Last price,Avg cost\nNVDA,7,150,100")
    assert "gain" not in result["total"]


def test_costs_in_both_pounds_and_pence_give_no_gain():
    result = evaluate_file("Ticker,Shares,Buy price\nOCDO.L,100,24\nTSCO.L,200,2.50")
    assert "gain" not in result["total"]
    assert "£3.12 or 312p" in " ".join(result["notes"])


def test_workbook_formats_give_the_currency_and_mark_deleted_rows():
    workbook = openpyxl.Workbook()
    for row in (["Ticker", "Shares", "Unit cost"], ["KO", 10, 40], ["F", 5]):
        workbook.active.append(row)
    workbook.active["C2"].number_format = '#,##0.00 "€"'
    workbook.active["B3"].font = openpyxl.styles.Font(strike=True)
    workbook.save(output := io.BytesIO())
    result = evaluate_file(output.getvalue())
    assert result["holdings"][0]["cost"] == 500  # 400 EUR
    assert "Line 3 (F)" in result["missing"][0]


@pytest.mark.parametrize(
    "text",
    [
        "Ticker,Shares,Cost\nNVDA,2,100",
        "Ticker;Stück;Kaufkurs\nAAPL;10;150,00",
        "In CAD\nSymbol,Qty,Book cost\nKO,1,90",
    ],
)
def test_ambiguous_cost_gives_no_gain(text):
    result = evaluate_file(text)
    assert "gain" not in result["total"]
    assert "no gain" in result["notes"][0]


def test_sale_closes_the_oldest_lot_by_date():
    result = evaluate_file(
        "Date,Symbol,Type,Quantity,Purchase price\n"
        "03/15/2026,KO,Sell,10,70\n02/14/2026,KO,Buy,10,60\n01/13/2025,KO,Buy,10,40"
    )
    assert result["total"]["cost"] == 600


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("AAPL $5000\nMSFT $3000", "is a sum of money"),
        ("Symbol,Amount (USD)\nAAPL,5000", "is a sum of money"),
        ("Date,Ticker,Order Type,Shares,Price\n2026-01-02,KO,Buy,10,60\n2026-02-02,KO,Sell,10,70", "history"),
        ("Symbol,Type,Quantity\nAAPL,Stock,10\nAAPL,Call,2", "Line 3 (AAPL): options"),
        ("Phillips 66 10", "66 may be part of its name"),
        ("Stocks:\nKO 10\nStocks (2):\nKO 12", "may count the same shares"),
        ("Symbol,Acquired,Quantity,Cost/Share\nKO,Many,3,55\nKO,2025,1,45\nKO,2026,2,60", "the same shares"),
        ("Ticker,Shares,,Ticker,Shares\nAAPL,10,,MSFT,5", "two columns are called “Shares”"),
        ("Symbol,Shares,Pledged\nKO,10,4", "both quantities"),
        ("Allocation (%)\nSPY 60\nQQQ 40", "this is not a quantity"),
        ("KO 1\n## Dividends\nAAPL 10", "“dividends” in its heading"),
        ("KO 1\nTSLA 5 # sold in March", "Line 2"),
        ('[{"symbol": "TSLA", "quantity": 5, "short": true}]', "its “short” may mean"),
        ("Symbol,Shares,Avg Cost\nBTC,100,35", "write US:BTC"),
        ("Symbol,Shares,Price,Value\nKO,1,70,70\nVMFXX,20,1,20\n\nCash balance: 7", "other lines give cash"),
        ("Ticker,Shares\nKO,10\n\nPortfolio after rebalancing\nTicker,Shares\nKO,9", "the same shares"),
        ("Ticker,Account,Shares\nKO,Roth,1\nKO,Joint,2\nKO,All accounts,3", "Line 4 (KO): its “Account”"),
        ("KO 1\n# Sold\n## Tech\nINTC 100", "follows a section that is not held"),
        ("Ticker,Shares,Buy price,Sell price\nKO,1,60,\nNKE,30,100,75", "“Sell price” shows"),
        ('{"allocation": {"SPY": 60, "QQQ": 40}}', "this is not a quantity"),
        ("Symbol,Shares,Price,Value\nKO,1,70,70\n\nMargin balance: -50", "it may be a debt"),
        ("Ticker,Country,Shares\nAAPL,USA,1\nTSCO,UK,2", "Tesco PLC (TSCO.L)"),
        ("Symbol,Shares\nSPY,4\nBTC,120", "write US:BTC"),
        ("Position,Symbol,Volume\n1911122233,KO,7", "may be an ID"),
        ("KO 20\n\nNext purchases:\nNVDA 5", "its heading does not say that it is held"),
        ("- [x] KO 10\n- [ ] F 30", "Line 2"),
        ("Ticker,Shares,Still holding?\nKO,10,Yes\nDIS,20,No", "“Still holding?” may change"),
        ("Ticker,Shares,Added,Now\nKO,20,5,25", "“Added” may change"),
        ("ISA 2025:\nKO 10\nISA 2026:\nKO 12", "the same shares"),
        ("Symbol,Quantity,Total cost\nKO,15,400\nKO,10,250\nKO,5,150", "the same shares"),
        ("Symbol,Shares,Value\nKO,1,70\nCash target,,5000", "may not be cash"),
        ("Name,Shares,Value\nApple,1,240\nTesla,,400", "Line 3: it has a value but no quantity"),
        ("Coin,Amount (sats)\nBTC,2500", "is not a number of shares"),
        ("SPY 42,310.55", "may be a sum of money"),
        ("Ticker,Plan,Quantity\nUBER,Stock options (ISO),1000", "its “Plan” may mean"),
        ("Ticker,Description,Quantity\nF,Ford 7.45% notes due 2031,5000", "bonds cannot be priced"),
        ("Holdings (shares in thousands)\nSymbol,Shares\nF,12", "“thousands” in its heading"),
        ('[{"symbol": "F", "shares": 3, "exit": {"price": 12}}]', "“exit” is not a purchase"),
        ("KO 2\n# sold in 2025\nF 5", "Line 2"),
        ("BTC,0,5\nAAPL,10", "Line 1"),
        ("Name,Shares\nApple,1\nPage,300", "Line 3 (Page)"),
        ("Gold,100,grams\nAAPL,1", "Line 1"),
        ("Symbol,Shares,Cost (Ą)\n7203.T,100,2500", "save as UTF-8"),
        ("Symbol,Shares\nKO,1\nF,2\nSymbol,Shares\nKO,1\nF,2", "the holdings are repeated"),
        ("Symbol,Shares,Notes\nF,1,\nKO,60,only 30 remain", "a number in its “Notes”"),
        ("Symbol,Shares,Stage\nF,1,Bought\nKO,6,Researching", "“Researching” is not a purchase"),
        ("Coin,Quantity,Denomination\nETH,2,\nBTC,2500,sats", "its “Denomination” may mean"),
        ("KO 4200\nF 1500\n(these are dollars)", "“dollars” suggests"),
        ("Symbol,Shares,Value\nF,1,13\n\nDonated\nKO,1,70", "its heading does not say that it is held"),
        ("Symbol,Name,Shares\nF,,1\nTSLA,Tesla Turbo Long,300", "cannot be priced"),
        ("Symbol,Shares,Price,Value\nKO,10,70,700\nAAPL,10,240,24000", "Line 3 (AAPL): 10 × 240 is not"),
        ("Symbol,Shares,Price,Value\nKO,10,70,700\nTotal,,,3100", "3,100.00, but the rows add up to 700"),
        ("Symbol,Shares,Last price\nKO,10,70\nNFLX,1,948", "Line 3 (NFLX): its price is far from"),
        ("Symbol,Currency,Shares\nSAN,EUR,1", "Sanofi (SAN.PA) and Banco"),
        ("Symbol,Name,Shares\nF,Tesco,1", "correct the symbol or the name"),
        ("BP 100\nLLOY 100\nAAPL 1", "BP p.l.c. (US:BP) and BP p.l.c. (BP.L)"),
    ],
)
def test_file_that_does_not_reconcile_has_no_total(text, reason):
    try:
        result = evaluate_file(text)
    except ToolError as error:
        result = {"missing": [str(error)]}
    assert "total" not in result
    assert reason in " ".join(result["missing"])


def test_unknown_numeric_column_is_named():
    assert "“Beta” was not used" in evaluate_file("Symbol,Shares,Beta\nKO,10,0.6")["notes"][0]


def test_one_page_of_a_longer_reply_is_refused():
    with pytest.raises(ToolError, match="one page of a longer reply"):
        evaluate_file('{"has_more": true, "positions": [{"symbol": "KO", "quantity": 1}]}')
