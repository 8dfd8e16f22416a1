"""Parsing holdings files, before any symbol lookup. Every file here is synthetic."""

import csv
import io
import random
import re
from decimal import Decimal

import pytest

from chat_tools.declare import ToolError
from chat_tools.portfolio.reader import parse_holdings
from chat_tools.text.decoding import decode_text
from tests.tool_helpers import HOLDINGS_DIRECTORY

APPLE_ISIN = "US0378331005"


def parse_lots(text):
    """Return the (label, shares, cost) of each lot in `text`, and fail if any row is unparsable."""
    ledger = parse_holdings(text)
    assert ledger.errors == []
    return [
        (lot.security.label, float(lot.shares), lot.cost and float(lot.cost.value)) for lot in ledger.lots
    ]


def parse_cash(text):
    """Return the (amount, currency) of each cash balance in `text`."""
    return [(float(balance.value), balance.unit) for balance in parse_holdings(text).cash]


def rewrite_csv(text, separator, quoting, has_decimal_comma):
    """Return the CSV `text` as a spreadsheet exports it: in the given dialect, with rows of equal length."""
    is_german = ";" in text
    table = list(csv.reader(io.StringIO(text), delimiter=";" if is_german else ","))
    column_count = max(map(len, table))
    output = io.StringIO()
    for cells in table:
        if has_decimal_comma and not is_german:
            mark_swap = str.maketrans(",.", ".,")
            cells = [cell.translate(mark_swap) if re.fullmatch(r"[\d.,-]+", cell) else cell for cell in cells]
        padding = [""] * (column_count - len(cells))
        csv.writer(output, delimiter=separator, quoting=quoting).writerow(cells + padding)
    return output.getvalue()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("AAPL,10,150", ("AAPL", 10, 150)),
        ("AAPL, 10, 150.25", ("AAPL", 10, 150.25)),
        ("AAPL 10", ("AAPL", 10, None)),
        ("10 AAPL", ("AAPL", 10, None)),
        ("Apple: 10", ("Apple", 10, None)),
        ("AAPL=10", ("AAPL", 10, None)),
        ("AAPL\t10\t150", ("AAPL", 10, 150)),
        ("SIE.DE;10,5;1.150,25", ("SIE.DE", 10.5, 1150.25)),
        ("SIE.DE 2,5", ("SIE.DE", 2.5, None)),
        ("- 10 shares of Bank of America at $41.50", ("Bank of America", 10, 41.5)),
        ("1. AAPL x10 @ 150 USD", ("AAPL", 10, 150)),
        ("COST 4  # a gift", ("COST", 4, None)),
        ("BRK B 3", ("BRK B", 3, None)),
        ("3M 10", ("3M", 10, None)),
        ("7203.T,100", ("7203.T", 100, None)),
        ("Phillips 66: 10", ("Phillips 66", 10, None)),
        ("LON:TSCO 100", ("LON:TSCO", 100, None)),
        ("AAPL,Apple Inc.,10,150", ("AAPL", 10, 150)),
        ('"Tesla, Inc.",2', ("Tesla, Inc.", 2, None)),
        ("AAPL,10,150,2025-01-02", ("AAPL", 10, 150)),
        ("Ticker,Holdings\nSUM,10\nAccount number,12345", ("SUM", 10, None)),
        ("Investor 100", ("Investor", 100, None)),
        ("ocdo.l 1255001", ("ocdo.l", 1255001, None)),
        ("Name,Shares,Price,Value\nBank of America,10,,", ("Bank of America", 10, None)),
        ("Source Capital: 3", ("Source Capital", 3, None)),
        ("AAPL - 10", ("AAPL", 10, None)),
        ("AAPL -10", ("AAPL", -10, None)),
        ("My portfolio\n\nAAPL 10", ("AAPL", 10, None)),
        ('[{"ticker": "ON", "shares": 10}]', ("ON", 10, None)),
        ("lots:\n- symbol: SOL.X\n  quantity: 1.125\n  unit_cost: 20", ("SOL-USD", 1.125, 20)),
    ],
)
def test_plain_list_is_parsed(line, expected):
    assert parse_lots(line) == [expected]


def test_several_holdings_on_one_line_are_parsed():
    assert parse_lots("AAPL 10, MSFT 5 and 2 KO") == [("AAPL", 10, None), ("MSFT", 5, None), ("KO", 2, None)]


@pytest.mark.parametrize(
    "text",
    [
        f"Bezeichnung;WKN;ISIN;Stück/Nominale;Einstandskurs;Währung\nApple;865985;{APPLE_ISIN};1.200;150,50;EUR",
        f"Libellé;Code ISIN;Quantité;Prix de revient (€);Cours\nApple;{APPLE_ISIN};1 200;150,50;210,10",
        f"Valeur;Nombre;PRU\n{APPLE_ISIN};1200;150,50",
        f"Nombre\tISIN\tTítulos\tPrecio de compra\nApple\t{APPLE_ISIN}\t1.200\t150,50",
        f"Titolo;ISIN;Quantità;Prezzo medio di carico\nApple;{APPLE_ISIN};1.200;150,50\nTotale;;1.200;",
        f'Ativo,Quantidade,Preço médio\n{APPLE_ISIN},1.200,"150,50"',
        f"| Ticker | Qty | Avg. cost |\n|---|---|---|\n| {APPLE_ISIN} | 1,200 | $150.50 |",
        f"Symbol    Shares   Purchase price\n{APPLE_ISIN}   1'200   150.50",
        f"symbol shares unit_cost\n{APPLE_ISIN} 1200 150.5",
    ],
)
def test_headers_in_other_languages_and_layouts_are_recognized(text):
    assert parse_lots(text) == [(APPLE_ISIN, 1200, 150.5)]


def test_statement_with_summary_headings_and_cash_quantity_is_parsed():
    text = """Account Type,Account,Beginning mkt Value,Change in Investment,Ending mkt Value
Cash Management,Z00000001,100.00,5.00,2500.00

Symbol/CUSIP,Description,Quantity,Price,Beginning Value,Ending Value,Cost Basis

Z00000001
Stocks
KO,COCA-COLA CO ,30.125,70.00000,unavailable,2108.75,1800.00
Subtotal of Stocks,,,,,2108.75,1800.00,,,,

Z00000001
Mutual Funds
Core Account
QZZZQ,FDIC INSURED DEPOSIT AT A BANK,12.50000,1.00000,10.00,12.50,not applicable
Subtotal of Core Account,,,,,12.50,,,,,
"""
    assert parse_lots(text) == [("KO", 30.125, 1800)]
    assert parse_cash(text) == [(12.5, "")]


def test_several_accounts_with_padded_rows_are_parsed():
    account_template = """"{} ...000","","","",""
"Symbol","Description","Quantity","Market Value","Cost Basis"
"TTE","TOTALENERGIES SE","5","$300.00","$250.00"
"Cash & Cash Investments","--","--","$10.00","--"
"Account Total","--","--","$310.00","$250.00"
"","","","",""
"""
    text = '"Positions for All-Accounts as of 09:13 PM ET, 02/04/2023","","","",""\n"","","","",""\n'
    text += account_template.format("Individual") + account_template.format("Roth IRA")
    assert parse_lots(text) == [("TTE", 5, 250)] * 2
    assert parse_cash(text) == [(10, "$")] * 2


def test_value_after_its_currency_column_is_parsed():
    text = f"""Product,Symbool/ISIN,Aantal,Slotkoers,Lokale waarde,,Waarde in EUR
CASH & CASH FUND & FTX CASH (USD),,,,USD,"200,00","160,00"
APPLE INC,{APPLE_ISIN},7,"241,35",USD,"1689,45","1351,56"
"""
    assert parse_lots(text) == [(APPLE_ISIN, 7, None)]
    assert parse_cash(text) == [(200, "USD")]


def test_money_market_fund_is_cash_and_row_without_symbol_is_reported():
    ledger = parse_holdings("""Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
12345678,VANGUARD FEDERAL MONEY MARKET,VMFXX,640.12,1,640.12,
12345678,PATHWARD FINANCIAL,CASH,2,70,140,
12345678,U S TREASURY BILL,,5000,99.1,4955.00,
""")
    assert [balance.value for balance in ledger.cash] == [Decimal("640.12")]
    assert [lot.security.label for lot in ledger.lots] == ["CASH"]
    assert ledger.errors == ["Line 4 (U S TREASURY BILL): it has no symbol or ISIN."]


@pytest.mark.parametrize(
    "text",
    [
        "Datum,Tijd,Valutadatum,Product,ISIN,Omschrijving,FX,Mutatie,,Saldo,,Order Id\n"
        f'02-01-2026,09:05,02-01-2026,APPLE,{APPLE_ISIN},"Koop 2 @ 200,5 USD",,USD,-401.00,USD,10.00,abc',
        f"Datum,Tijd,Product,ISIN,Beurs,Aantal,Koers,,Totaal,,Order ID\n"
        f"02-01-2026,09:05,A,{APPLE_ISIN},NDQ,2,200",
        f"Action,Time,ISIN,Ticker,No. of shares,Price / share\nMarket buy,2026-01-02,{APPLE_ISIN},AAPL,2,200",
        f'"Buy/Sell","TradeDate","ISIN","Quantity","TradePrice"\n"SELL","20260102","{APPLE_ISIN}","-2","200"',
        "Date,Action,Symbol,Description,Quantity,Price,Amount\n01/02/2026,Reinvest Shares,KO,COKE,1,$70,-$70",
        "Date,Type,Ticker,Shares,Price\n2026-01-02,Buy,KO,1,70",
    ],
)
def test_transaction_history_is_rejected_in_one_sentence(text):
    with pytest.raises(ToolError, match=r"^This is a transaction history, [^.]*positions[^.]*\.$"):
        parse_holdings(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Symbol,Shares\n",
        "AAPL\nMSFT",
        "name,age\nBob,30",
        "Date,Description,Amount\n2026-01-02,Coffee,-3.50",
        "Date,Open,Close\n2026-01-02,1.5,2.5",
        "Dear Sam,\nThe shares rose in price on 3 days.\nYours, Kim",
        "watchlist:\n  - AAPL",
        '{"name": "app", "version": "1.2"}',
        "[server]\nport = 8080",
        "2026-01-02 10:00:01 started worker 3",
    ],
)
def test_unrelated_file_is_rejected_with_the_required_fields(text):
    with pytest.raises(ToolError, match=r"^No holdings were found[^.]*a symbol and a quantity[^.]*\.$"):
        parse_holdings(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Symbol,Shares\nKO,1\nAAPL,ten", "Line 3 (AAPL): “ten” is not a number"),
        ("Symbol,Shares\nKO,1\nAAPL,", "Line 3 (AAPL): it has no quantity"),
        ("Symbol,Shares\nKO,1\nAAPL,1,050", "Line 3 (AAPL): it has more cells"),
        ("Symbol,Shares\nKO,1\n,5", "Line 3: it has no symbol"),
        ("Symbol;Shares\nKO;1\nAAPL;1.050", "could be 1.05 or 1050"),
        ('Symbol,Shares\nKO,1\n"AAPL,2\nF,3\nDE,4', "a quote is not closed"),
        ('Symbol,Shares,Name\nKO,1,Coke\nAAPL,2,"Apple\nF,3,Ford', "a quote is not closed"),
        ("Symbol,Qty\nKO,1\nAAPL 01/15/2027 200.00 C,2", "options"),
        ("KO,1\nAAPL,,150", "Line 2 (AAPL,,150)"),
        ("KO,1\nAAPL,n/a,150", "Line 2"),
        ("KO,1\nAAPL,1,000", "Line 2"),
        ("KO 1\nAccount 2: MSFT 5", "Line 2: it may name an account"),
        ("KO 1\nAAPL", "Line 2 (AAPL)"),
        ("lots:\n- symbol: KO\n  quantity: 1\n- symbol: AAPL", "Line 4 (AAPL): it has no quantity"),
    ],
)
def test_unparsable_row_is_reported(text, reason):
    ledger = parse_holdings(text)
    assert [lot.security.label for lot in ledger.lots] == ["KO"]
    [row_error] = ledger.errors
    assert reason in row_error


def test_ambiguous_separator_has_a_note():
    ledger = parse_holdings('Symbol,Shares\nAAPL,"1,050"')
    assert ledger.lots[0].shares == 1050
    assert "read as 1050" in ledger.notes[0]


@pytest.mark.parametrize("path", sorted(HOLDINGS_DIRECTORY.glob("*.csv")), ids=lambda path: path.stem)
@pytest.mark.parametrize(
    ("encoding", "csv_options"),
    [
        ("utf-8-sig", (",", csv.QUOTE_ALL, False)),
        ("cp1252", (";", csv.QUOTE_MINIMAL, True)),
        ("utf-16", ("\t", csv.QUOTE_MINIMAL, False)),
    ],
)
def test_spreadsheet_export_parses_identically(path, encoding, csv_options):
    text = decode_text(path.read_bytes())
    exported = rewrite_csv(text, *csv_options).encode(encoding)
    assert parse_holdings(decode_text(exported)) == parse_holdings(text)


@pytest.mark.parametrize(
    "text", ["Symbol,Holding %,Value\nAAPL,60,6000", "Symbol,Name,Holdings (%),Value\nAAPL,Apple,60,6000"]
)
def test_percentage_column_is_not_a_quantity(text):
    with pytest.raises(ToolError, match="No holdings were found"):
        parse_holdings(text)


def test_corrupt_file_is_parsed_or_raises_tool_error():
    generator = random.Random(1)
    outcomes = set()
    texts = [
        decode_text(path.read_bytes())
        for path in sorted(HOLDINGS_DIRECTORY.iterdir())
        if path.suffix != ".json"
    ]
    for _ in range(300):
        characters = list(generator.choice([*texts, "AAPL,10,150\n5 KO @ 60\nApple: 3"]))
        for _ in range(generator.randrange(1, 8)):
            start = generator.randrange(len(characters) + 1)
            characters[start : start + generator.choice([0, 1, 9])] = generator.choice(',;"\n0.-( :\t|')
        try:
            outcomes.add(bool(parse_holdings("".join(characters)).errors))
        except ToolError:
            outcomes.add(None)
    assert outcomes == {True, False, None}
