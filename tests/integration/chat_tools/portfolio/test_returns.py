"""get_portfolio for a period or one holding, and its dividends, against independent calculations."""

from dataclasses import replace
from datetime import date

import pytest
import time_machine

from chat_cli.json_data import dump_compact_json
from chat_tools import get_portfolio, get_price_history
from chat_tools.context import current_context, get_context
from chat_tools.declare import ToolError
from chat_tools.parsing.periods import parse_period
from tests.fakes import markets
from tests.fakes.http import Response
from tests.helpers import load_recording, needs_recordings
from tests.tool_helpers import get_result, render_card, use_holdings

START, END = date(2026, 11, 30), date(2026, 12, 31)


@pytest.fixture(autouse=True)
def freeze_date():
    with time_machine.travel("2027-01-08 15:30 +0000"):
        yield


def get_close(symbol, day):
    return [bar.close for bar in markets.make_daily_bars(symbol) if bar.day <= day][-1]


def shorten_history(monkeypatch, symbol, first_day=date.min, last_day=date.max):
    """Make the fake's chart of `symbol` have prices only from `first_day` to `last_day`."""
    make_bars = markets.make_daily_bars

    def make_fewer_bars(requested_symbol, day_count=2200):
        bars = make_bars(requested_symbol, day_count)
        is_shortened = requested_symbol == symbol and day_count == 2200
        return [bar for bar in bars if first_day <= bar.day <= last_day] if is_shortened else bars

    monkeypatch.setattr(markets, "make_daily_bars", make_fewer_bars)


def test_return_uses_the_exchange_rate_of_each_date():
    use_holdings("KO,150\nSIE.DE,4\nTSCO.L,100\ncash 500 USD")

    def calculate_values(day):
        dollar, pound = get_close("USDEUR=X", day), get_close("GBPEUR=X", day)
        return {
            "KO": 150 * get_close("KO", day) * dollar,
            "SIE.DE": 4 * get_close("SIE.DE", day),
            "TSCO.L": get_close("TSCO.L", day) * pound,
            "cash": 500 * dollar,
        }

    start_values, end_values = calculate_values(START), calculate_values(END)
    ex_date, previous_day = date(2026, 12, 11), date(2026, 12, 10)
    paid = 150 * 0.51 * get_close("USDEUR=X", ex_date) + 3.5 * get_close("GBPEUR=X", ex_date)
    reinvested_values = end_values | {
        symbol: end_values[symbol] / (1 - markets.DIVIDENDS[symbol] / get_close(symbol, previous_day))
        for symbol in ("KO", "TSCO.L")
    }
    start, end = sum(start_values.values()), sum(end_values.values())
    result = get_portfolio("EUR", "last month")
    assert (result["start"], result["end"]) == (str(START), str(END))
    assert result["total"] == pytest.approx(
        {
            "start_value": start,
            "end_value": end,
            "gain": end - start,
            "return_percent": (end / start - 1) * 100,
            "return_with_dividends_percent": (sum(reinvested_values.values()) / start - 1) * 100,
            "dividends_paid": paid,
        },
        abs=0.006,
    )
    expected = {symbol: (end_values[symbol] / start_values[symbol] - 1) * 100 for symbol in start_values}
    del expected["cash"]
    actual = {holding["symbol"]: holding["return_percent"] for holding in result["holdings"]}
    assert actual == pytest.approx(expected, abs=0.006)
    assert result["best"]["symbol"] == max(expected, key=expected.get)
    assert result["worst"]["symbol"] == min(expected, key=expected.get)
    assert "today's holdings" in result["basis"]


@needs_recordings
def test_recorded_prices_and_dividends_give_the_return(services):
    recording = load_recording("yahoo/dividends_and_adjclose_MSFT_2021.json")
    services.overrides["/v8/"] = recording
    indicators = recording.content["chart"]["result"][0]["indicators"]
    closes, adjusted_closes = indicators["quote"][0]["close"], indicators["adjclose"][0]["adjclose"]
    use_holdings("MSFT 10")
    total = get_portfolio(period="2021-02-02..2022-01-28")["total"]
    assert total["gain"] == pytest.approx(10 * (closes[-1] - closes[0]), abs=0.01)
    assert total["dividends_paid"] == pytest.approx(10 * (3 * 0.56 + 0.62))
    expected_percent = (adjusted_closes[-1] / adjusted_closes[0] - 1) * 100
    assert total["return_with_dividends_percent"] == pytest.approx(expected_percent, abs=0.011)


@needs_recordings
def test_range_starts_on_the_same_day_as_yahoos():
    timestamps = load_recording("yahoo/chart_AAPL_6mo.json").content["chart"]["result"][0]["timestamp"]
    with time_machine.travel(timestamps[-1]):
        assert parse_period("6mo").resolve_days()[0] == date.fromtimestamp(timestamps[0])


def test_five_days_are_trading_days():
    use_holdings("KO 1")
    days = [str(bar.day) for bar in markets.make_daily_bars("KO")]
    result = get_portfolio(period="5d")
    assert (result["start"], result["end"]) == (days[-6], days[-1])


def test_short_position_gains_when_the_price_falls():
    use_holdings("Symbol,Side,Quantity\nQQQ,Short,2\nKO,Long,100")
    [holding] = get_portfolio(period="last month", symbol="QQQ")["holdings"]
    ratio = get_close("QQQ", END) / get_close("QQQ", START)
    assert holding["return_percent"] == pytest.approx((1 - ratio) * 100, abs=0.006)


@pytest.mark.parametrize("bounds", [{"first_day": date(2026, 12, 1)}, {"last_day": date(2026, 12, 10)}])
def test_holding_without_a_full_history_is_named(monkeypatch, bounds):
    shorten_history(monkeypatch, "TSLA", **bounds)
    use_holdings("AAPL 10\nTSLA 5")
    result = get_portfolio(period="last month")
    assert "total" not in result
    assert result["missing"][0].startswith("TSLA has prices only from")
    assert result["only_holdings_with_a_full_history"]["end_value"] == round(10 * get_close("AAPL", END), 2)
    typed_result = get_result(get_portfolio, period="last month")
    assert "TSLA has prices only" in render_card(get_portfolio, [typed_result])
    assert "the part of your portfolio" in get_portfolio.guide.tell(typed_result, ())
    assert get_price_history("portfolio", "last month")["missing"] == result["missing"]


def test_missing_exchange_rate_names_its_holding(services):
    for pair in ("EURUSD", "USDEUR"):
        services.overrides[f"/chart/{pair}"] = Response("", 500)
    use_holdings("AAPL 10\nSIE.DE 5\ncash 5 EUR")
    result = get_portfolio("USD", "last month")
    assert result["missing"][1].startswith("Cash in EUR:")
    assert "total" not in result
    assert result["missing"][0].startswith("SIE.DE: Yahoo Finance is not answering")


def test_file_with_an_unread_row_has_no_total_and_no_chart():
    use_holdings("AAPL 10\nMSFT 5\nKO $5000")
    result = get_portfolio(period="last month")
    assert not result.keys() & {"total", "only_holdings_with_a_full_history"}
    assert result["missing"][0].startswith("Line 3")
    with pytest.raises(ToolError, match=r"Line 3.*no total to chart"):
        get_price_history("portfolio", "last month")


@pytest.mark.parametrize("symbol", ["TSLA", "USDEUR=X"])
def test_max_starts_with_the_youngest_listing_or_rate(monkeypatch, symbol):
    shorten_history(monkeypatch, symbol, first_day=START)
    use_holdings("AAPL 10\nTSLA 5")
    assert get_portfolio("EUR", "max")["start"] == str(START)


def test_day_without_trading_gives_the_previous_one():
    use_holdings("AAPL 10")
    result = get_portfolio(period="2027-01-03")
    assert (result["start"], result["end"]) == ("2026-12-31", "2027-01-01")
    assert "no close for 2027-01-03" in result["notes"][0]


@pytest.mark.parametrize("period", ["2026", "1mo", "1y", "2y", "ytd"])
def test_chart_of_one_holding_is_that_of_its_listing(period):
    use_holdings("KO 1")
    keys = ("end", "return_percent", "return_with_dividends_percent", "closes")
    portfolio, listing = (get_price_history(symbol, period) for symbol in ("my portfolio", "KO"))
    assert [portfolio.get(key) for key in keys] == [listing.get(key) for key in keys]
    assert portfolio["start"]["close"] == listing["start"]["close"]


def test_hundred_holdings_take_one_request_each_and_report_progress(services):
    use_holdings("".join(f"X{index},{index + 1},20\n" for index in range(100)))
    fractions = []
    current_context.set(replace(get_context(), on_progress=lambda _, fraction: fractions.append(fraction)))
    result = get_portfolio(period="1y")
    assert len(services.find_requests("/v8/")) == len(result["return_percent_by_symbol"]) == 100
    assert (len(fractions), max(fractions)) == (100, 1)
    assert len(dump_compact_json(result)) < 4000
    assert len(dump_compact_json(get_portfolio())) < 4000


@pytest.mark.parametrize("symbol", ["siemens", "SIE.DE", "sie", "DE0007236101", "my Siemens shares"])
def test_one_holding_has_its_value_gain_and_weight(services, symbol):
    use_holdings("Symbol,ISIN,Quantity,Unit cost\nSIE.DE,DE0007236101,4,200\nAAPL,,10,150")
    result = get_portfolio("EUR", symbol=symbol)
    [holding] = result["holdings"]
    assert (holding["value"], holding["gain"]) == (956.6, 156.6)
    assert holding["weight_percent"] == round(100 * 956.6 / (956.6 + 2431.8 * 0.8), 2)
    assert "total" not in result


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Google", {"GOOG", "GOOGL"}),
        ("GOOGL", {"GOOGL"}),
        ("US0378331005", {"AAPL"}),
        ("Apple and GOOG", {"AAPL", "GOOG"}),
    ],
)
def test_selection_has_every_holding_that_it_names(query, expected):
    use_holdings("GOOG 5\nGOOGL 3\nAAPL 1")
    assert {holding["symbol"] for holding in get_portfolio(symbol=query)["holdings"]} == expected


def test_name_that_is_not_held_is_refused_without_a_search(services):
    use_holdings("AAPL 10\nGM 5")
    with pytest.raises(ToolError, match="No holding has the symbol or name “General Electric”"):
        get_portfolio(symbol="General Electric")
    assert services.find_requests("/search") == []


def test_best_worst_and_losses():
    use_holdings("AAPL,10,150\nKO,10,100\nF,10,14")
    result = get_portfolio()
    changes = {
        symbol: markets.make_quote(symbol)["regularMarketChangePercent"] for symbol in ("AAPL", "KO", "F")
    }
    assert result["on_the_day"]["best"]["symbol"] == max(changes, key=changes.get)
    assert result["on_cost"] == {
        "best": {"symbol": "AAPL", "percent": round((243.18 / 150 - 1) * 100, 2)},
        "worst": {"symbol": "KO", "percent": round((70.16 / 100 - 1) * 100, 2)},
    }
    assert result["at_a_loss"] == ["KO", "F"]
    assert "than their cost: KO, F." in get_portfolio.guide.tell(get_result(get_portfolio), ["worst"])


def test_dividend_income_is_converted_and_names_what_it_leaves_out():
    use_holdings("KO 150\nTSCO.L 100\nTSLA 1\nQQQ 1")
    income = get_portfolio("EUR")["yearly_dividends"]
    assert income["amount"] == pytest.approx(150 * 4 * 0.51 * 0.8 + 100 * 4 * 0.035 * 1.28, abs=0.006)
    assert income["not_included"] == ["QQQ"]


@needs_recordings
@pytest.mark.parametrize(
    ("recording", "symbol", "expected"),
    [
        ("AAPL", "AAPL", 100),
        ("AAPL-BABA", "BABA", 200),  # its trailing rate, 7.221, is in yuan
        ("QQQ", "QQQ", 538.15 * 0.54),  # a fund has only a yield
        ("0P000071W8.TO", "0P000071W8.TO", 112.158),
        ("OCDO.L", "OCDO.L", 0),
    ],
)
def test_recorded_quote_gives_the_yearly_dividends_of_100_shares(services, recording, symbol, expected):
    services.overrides["/v7/"] = load_recording(f"yahoo/quote_{recording}.json")
    use_holdings(f"{symbol} 100")
    assert get_portfolio()["yearly_dividends"]["amount"] == pytest.approx(expected, abs=0.006)
