"""get_price_history, /chart and the chart card."""

import re
from datetime import date

import pytest
import time_machine

from chat_cli.json_data import dump_compact_json
from chat_tools import get_price_history, get_quote
from chat_tools.declare import ToolError
from chat_tools.parsing.periods import parse_period
from tests.fakes import markets
from tests.fakes.http import Response
from tests.tool_helpers import get_result, render_card

DAY_SECONDS = 86400
MONDAY_TIMESTAMP = 1767621600  # 2026-01-05 14:00 UTC


@pytest.fixture
def june_clock():
    """Sets the time to a Wednesday on which New York and London are both trading."""
    with time_machine.travel("2026-06-17 15:00 +0000"):
        yield


def serve_chart(services, closes, price, day_offsets=None, adjusted_closes=None, events=None, **meta):
    """Serve a chart of `closes`, dated `day_offsets` after MONDAY_TIMESTAMP, and refuse quote requests."""
    timestamps = [MONDAY_TIMESTAMP + DAY_SECONDS * offset for offset in day_offsets or range(len(closes))]
    meta = {"currency": "USD", "regularMarketPrice": price, "regularMarketTime": timestamps[-1]} | meta
    indicators = {"quote": [dict.fromkeys(["open", "high", "low", "close"], closes)]}
    indicators["adjclose"] = [{"adjclose": adjusted_closes or closes}]
    chart = {"meta": meta, "timestamp": timestamps, "indicators": indicators, "events": events or {}}
    services.overrides["/v8/"] = Response({"chart": {"result": [chart], "error": None}})
    services.overrides["/v7/"] = Response("Unauthorized", 401)


def test_five_year_result_is_under_700_characters():
    result = get_price_history("NVDA", "5y")
    assert len(get_result(get_price_history, "NVDA", "5y").chart) == 261
    assert len(dump_compact_json(result)) < 700
    assert result["end"]["close"] == 187.42


def test_year_starts_from_the_previous_close():
    bars = markets.make_daily_bars("WMT")
    year = bars[-1].day.year - 2
    start_bar = [bar for bar in bars if bar.day.year == year - 1][-1]
    end_bar = [bar for bar in bars if bar.day.year == year][-1]
    result = get_price_history("WMT", str(year))
    assert result["start"] == {"date": str(start_bar.day), "close": start_bar.close}
    assert result["return_percent"] == round((end_bar.close / start_bar.close - 1) * 100, 2)


@pytest.mark.parametrize(
    "period",
    ["lately", "30min", "since lately", "2024-01-15..2025", "0000", "2024-13-45", "9" * 30 + "y"],
)
def test_invalid_period_is_rejected(period):
    with pytest.raises(ToolError, match="not a period"):
        get_price_history("CRM", period)


@pytest.mark.parametrize(
    ("closes", "day_offsets", "previous_close", "expected_percent"),
    [
        ([None], [0], 20.08, -0.66),
        ([19.948, 19.948], [0, 0], 20.08, -0.66),
        ([20.4, 20.08, 19.948, 19.948], [0, 1, 2, 2], 19, -0.66),
        ([20.4, 20.08, None], [0, 1, 2], 19, -0.66),
        ([20.4, None, 19.948], [0, 1, 2], 19, None),
    ],
)
def test_null_or_duplicate_bar_gives_no_false_change(
    services, closes, day_offsets, previous_close, expected_percent
):
    serve_chart(services, closes, 19.948, day_offsets, chartPreviousClose=previous_close)
    assert get_quote(["GS2C.DE"])["quotes"][0].get("change_percent") == expected_percent
    assert get_price_history("GS2C.DE", "5d")["end"]["close"] == 19.948


@pytest.mark.parametrize("closes", [[4000, 3600, 33, 30], [40, 36, 3300, 3000], [4000, 36, 3300, 3000]])
def test_bars_in_mixed_currency_units_are_normalized(services, closes):
    serve_chart(
        services,
        closes,
        3000,
        currency="ZAc",
        regularMarketTime=MONDAY_TIMESTAMP + 30 * DAY_SECONDS,
        chartPreviousClose=4000,
    )
    result = get_price_history("SSW.JO", "1mo")
    assert (result["return_percent"], result["low"]["price"], result["high"]["price"]) == (-25, 30, 40)


@pytest.mark.parametrize("adjusted_closes", [[98, 98, 98], [100, 100, 98], [96.04, 96.04, 98]])
def test_dividend_counts_once_regardless_of_adjusted_closes(services, adjusted_closes):
    events = {"dividends": {"0": {"amount": 2, "date": MONDAY_TIMESTAMP + 2 * DAY_SECONDS}}}
    serve_chart(
        services, [100, 100, 98], 98, adjusted_closes=adjusted_closes, events=events, chartPreviousClose=100
    )
    result = get_price_history("KO", "1mo", "two thousand")
    assert (result["return_percent"], result["return_with_dividends_percent"]) == (-2, 0)
    assert (result["investment"]["value"], result["investment"]["value_with_dividends"]) == (1960, 2000)


def test_max_period_requests_at_most_99_years(services):
    get_price_history("IBM", "max")
    query = services.find_requests("/v8/")[0].query
    assert 98 < (int(query["period2"]) - int(query["period1"])) / DAY_SECONDS / 365.25 <= 99


def test_bars_before_1970_are_dated_correctly(services):
    serve_chart(services, [7.5, 15], 15, day_offsets=[-23379, 0])
    assert get_price_history("IBM", "max")["start"] == {"date": "1962-01-02", "close": 7.5}


@pytest.mark.parametrize(
    ("text", "symbols", "period"),
    [
        ("AAPL vs MSFT", ["AAPL", "MSFT"], "6mo"),
        ("AAPL last month", ["AAPL"], "last month"),
        ("AAPL 2026-01-15 2026-03-01", ["AAPL"], "2026-01-15 2026-03-01"),
        ("MAR NOW DE 1y", ["MAR", "NOW", "DE"], "1y"),
        ("russell 2000", ["russell 2000"], "6mo"),
        ("bank of america since 2020", ["bank of america"], "since 2020"),
    ],
)
def test_command_splits_symbols_from_the_period(text, symbols, period):
    calls = get_price_history.guide.command.parse(text)
    assert [call.arguments for call in calls] == [{"symbol": symbol, "period": period} for symbol in symbols]


def test_past_day_is_answered_with_its_close(june_clock):
    closes = {bar.day: bar.close for bar in markets.make_daily_bars("WMT")}
    answer = get_price_history.guide.tell(get_result(get_price_history, "walmart", "yesterday"), [])
    assert answer.startswith(
        f"Walmart Inc. (WMT) closed at {closes[date(2026, 6, 16)]:.2f} USD on 2026-06-16"
    )
    saturday = get_price_history("WMT", "on March 14")
    assert saturday["end"] == {"date": "2026-03-13", "close": closes[date(2026, 3, 13)]}
    assert "no close for 2026-03-14" in saturday["note"]
    investment = get_price_history("WMT", "2026-03-13", 1000)["investment"]
    assert investment["value"] == round(1000 * 111.38 / closes[date(2026, 3, 13)], 2)
    with pytest.raises(ToolError, match="future"):
        get_price_history("WMT", "tomorrow")


@pytest.mark.parametrize("width", [60, 100])
def test_several_histories_share_one_chart(width):
    results = [get_result(get_price_history, symbol, "6mo") for symbol in ("AAPL", "7203.T")]
    card = render_card(get_price_history, results, width)
    assert card.count("┌") == 1
    assert "rebased to 100" in card
    assert re.search(r"•• AAPL .*243\.18 USD.*\n\+\+ 7203\.T .*3,356 JPY", card)
    assert max(map(len, card.splitlines())) <= width


def test_x_axis_labels_are_dates():
    card = render_card(get_price_history, [get_result(get_price_history, "CRM", "6mo")])
    assert re.search(r"┘\n( +\d{4}-\d\d-\d\d)+ *\n", card)


@pytest.mark.parametrize(
    ("text", "start_date", "end_date"),
    [
        ("2024-2025", "2024-01-01", "2025-12-31"),
        ("from 2023 to 2025", "2023-01-01", "2025-12-31"),
        ("2024..2025", "2024-01-01", "2025-12-31"),
        ("from 2022", "2022-01-01", "2026-06-18"),
        ("from march", "2026-03-01", "2026-06-18"),
        ("Q1 2026", "2026-01-01", "2026-03-31"),
        ("q4", "2025-10-01", "2025-12-31"),
    ],
)
def test_years_and_quarters_are_parsed_as_periods(june_clock, text, start_date, end_date):
    [call] = get_price_history.guide.command.parse(f"AAPL {text}")
    assert call.arguments["symbol"] == "AAPL"
    period = parse_period(call.arguments["period"])
    assert period.days == (date.fromisoformat(start_date), date.fromisoformat(end_date))
