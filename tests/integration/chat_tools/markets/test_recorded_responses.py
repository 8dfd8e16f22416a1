"""The market tools against Yahoo's recorded responses. Expected values were read from the recordings."""

import time

import pytest
import time_machine

from chat_tools import get_company, get_market, get_news, get_price_history, get_quote, lookup_ticker
from chat_tools.declare import ToolError
from tests.fakes.http import Response
from tests.helpers import load_recording, needs_recordings
from tests.tool_helpers import get_result

pytestmark = needs_recordings
URLS_BY_RECORDING_PREFIX = {
    "quote": "/v7/",
    "chart": "/v8/",
    "search": "/v1/finance/search",
    "summary": "/v10/",
    "pre": "/v7/",
    "post": "/v7/",
    "earnings": "/v10/",
    "analyst": "/v10/",
    "dividends": "/v8/",
    "statements": "/timeseries/",
}
EXPECTED_QUOTES = {
    ("AAPL", "AAPL"): {
        "price": 244.6,
        "change": 3.07,
        "change_percent": 1.27,
        "previous_close": 241.53,
        "open": 241.07,
        "high": 245.41,
        "low": 241,
        "volume": 40896227,
        "currency": "USD",
        "market": "closed",
        "as_of": "2025-02-14 16:00 EST",
        "extended_hours_price": 244.64,
        "delay_minutes": None,
    },
    ("AAPL-BABA", "BABA"): {"price": 124.73, "low": 120.495, "change_percent": 4.34},
    ("AAPL_pre_market", "AAPL"): {"price": 135.37, "market": "pre-market", "extended_hours_price": 136.11},
    ("OCDO.L", "OCDO.L"): {
        "price": 3.088,
        "currency": "GBP",
        "quoted_as": "308.8 GBp",
        "change": -0.064,
        "high": 3.154158,
        "change_percent": -2.03,
        "market": "open",
        "delay_minutes": 15,
        "as_of": "2025-02-17 10:38 GMT",
    },
    ("BTC-USD", "BTC-USD"): {"price": 96077.45, "change_percent": -1.26, "change_over": "24 hours"},
    ("EURUSD_X", "EURUSD=X"): {"price": 1.048988, "change_percent": -0.05, "volume": None},
    ("GC_F", "GC=F"): {"price": 2910.3, "delay_minutes": 10, "volume": 54706},
    ("GOOG", "GOOG"): {"price": 186.87, "change": -1.01, "change_percent": -0.54},
    ("QQQ", "QQQ"): {"price": 538.15, "open": 536},
    ("0P000071W8.TO", "0P000071W8.TO"): {"price": 152.63, "currency": "CAD", "open": None, "volume": None},
    ("VXAPL", "^VXAPL"): {"price": 23.77, "currency": "points", "open": None, "high": None, "low": None},
}


@pytest.fixture
def replay(services):
    """A function that serves the recording `name` at the endpoint that its prefix selects."""

    def replay(name):
        services.overrides[URLS_BY_RECORDING_PREFIX[name.partition("_")[0]]] = load_recording(
            f"yahoo/{name}.json"
        )

    return replay


def select_fields(result, names):
    """Return the fields of `result` that are in `names`, with None for each missing one."""
    return {name: result.get(name) for name in names}


@pytest.mark.parametrize(("recording", "symbol"), EXPECTED_QUOTES)
def test_quote_matches_the_recording(replay, recording, symbol):
    replay(f"quote_{recording}")
    [quote] = get_quote([symbol])["quotes"]
    assert select_fields(quote, EXPECTED_QUOTES[recording, symbol]) == EXPECTED_QUOTES[recording, symbol]
    assert None not in quote.values()


@pytest.mark.parametrize(
    ("recording", "symbol"),
    [("delisted_type_none", "BRKS"), ("no_price_ADH", "ADH"), ("unknown_empty", "SIX")],
)
def test_delisted_or_unknown_symbol_is_rejected(replay, recording, symbol):
    replay(f"quote_{recording}")
    with pytest.raises(ToolError, match=f"no prices for {symbol}, which is unknown or delisted"):
        get_quote([symbol])


def test_holding_quoted_in_pence_is_valued_in_pounds(replay):
    replay("quote_OCDO.L")
    assert get_quote(["OCDO.L"], [30])["total"] == 92.64


@pytest.mark.parametrize(
    ("recording", "symbol", "price", "previous_close"),
    [("GSPC_2d", "^GSPC", 7659.44, 7744.06), ("GS2C.DE_5d", "GS2C.DE", 19.948, 20.08)],
)
def test_refused_quote_falls_back_to_the_chart_endpoint(
    replay, services, recording, symbol, price, previous_close
):
    services.overrides["/v7/"] = Response({"finance": {"error": {"description": "Invalid Crumb"}}}, 401)
    replay(f"chart_{recording}")
    [quote] = get_quote([symbol])["quotes"]
    assert (quote["price"], quote["previous_close"]) == (price, previous_close)


@pytest.mark.parametrize(
    ("recording", "symbol", "period", "start", "end", "percent", "high", "low"),
    [
        ("AAPL_6mo", "AAPL", "6mo", 211.21, 269.7, 27.69, 271.41, 193.25),
        ("AAPL_split_and_dividend", "AAPL", "2020-08-31..2020-11-06", 124.808, 118.69, -4.9, 137.98, 103.1),
        ("NVDA_1y_split", "NVDA", "2021-02-01..2022-01-31", 12.99, 22.84, 75.83, 34.647, 11.5665),
        ("BTC-USD_short", "BTC-USD", "2020-01-01..2020-01-03", 7200.174, 7344.884, 2.01, 7413.715, 6914.996),
        (
            "EURUSD_X_short",
            "EURUSD=X",
            "2020-01-01..2020-01-03",
            1.1221,
            1.117144,
            -0.44,
            1.122838,
            1.11257,
        ),
        ("INR_X_nulls", "INR=X", "2017-07-10..2017-07-13", 64.6117, 64.365, -0.38, 64.6155, 64.34),
        ("GS2C.DE_5d", "GS2C.DE", "5d", 19.412, 19.948, 2.76, 21.685, 19.3),
        ("WSU.DE_short", "WSU.DE", "2023-08-04..2023-08-09", 34.25, 33.2, -3.07, 34.8, 32.9),
        ("TSLA_intraday", "TSLA", "1d", 1137.06, 1156.49, 1.71, 1201.95, 1132.43),
        ("AAPL_one_day", "AAPL", "2022-02-22", 167.3, 164.32, -1.78, 166.69, 162.15),
        ("OCDO.L_short", "OCDO.L", "2020-01-02", 12.79, 12.595, -1.52, 12.8657, 12.58),
    ],
)
def test_history_matches_the_recording(replay, recording, symbol, period, start, end, percent, high, low):
    replay(f"chart_{recording}")
    result = get_price_history(symbol, period)
    assert (result["start"]["close"], result["end"]["close"]) == (start, end)
    assert (result["return_percent"], result["high"]["price"], result["low"]["price"]) == (percent, high, low)


@pytest.mark.parametrize(
    ("recording", "symbol", "period", "reason"),
    [
        ("AAPL_weekend_no_bars", "AAPL", "2025-02-01..2025-02-02", "no trading days"),
        ("before_listing.400", "BEKE", "2020", "not listed in that period"),
        ("dead_symbol_ADH", "ADH", "2020", "unknown or delisted"),
    ],
)
def test_history_without_prices_reports_the_cause(replay, recording, symbol, period, reason):
    replay(f"chart_{recording}")
    with pytest.raises(ToolError, match=reason):
        get_price_history(symbol, period)


@pytest.mark.parametrize(
    ("recording", "text", "primary_symbol"),
    [
        ("apple", "apple", "AAPL"),
        ("bmw", "Bayerische Motoren Werke AG", "BMW.DE"),
        ("EUR", "EUR", "EURUSD=X"),
        ("EURUSD_X", "EURUSD=X", "EURUSD=X"),
        *((symbol, symbol, symbol) for symbol in ("AAPL", "GOOG", "BTC-USD", "OCDO.L")),
    ],
)
def test_lookup_ranks_the_primary_listing_first_and_omits_options(replay, recording, text, primary_symbol):
    replay(f"search_{recording}")
    matches = lookup_ticker(text)["matches"]
    assert matches[0]["symbol"] == primary_symbol
    assert "option" not in [match["type"] for match in matches]


def test_lookup_without_a_match_is_an_error(replay):
    replay("search_no_match")
    with pytest.raises(ToolError, match="no listing"):
        lookup_ticker("NO0010123060")


def test_headlines_are_filtered_by_symbol(replay, services):
    services.overrides["nexus"] = Response({"data": {"lightyearList": {"main": {"edges": []}}}})
    replay("search_AAPL")
    headlines = get_news("AAPL")["headlines"]
    assert [story["title"][:9] for story in headlines] == ["Why Trump", "Indonesia", "Apple Inc"]
    assert all(story["url"].startswith("https://") for story in headlines)
    replay("search_OCDO.L")
    with pytest.raises(ToolError, match="no headlines"):
        get_news("OCDO.L")


EXPECTED_COMPANIES = {
    "AAPL": {"market_cap": 3688676720640, "pe_ratio": 38.91, "dividend_yield_percent": 0.41},
    "OCDO.L": {"market_cap": 2544151552, "currency": "GBP", "year_high": 5.41346, "pe_ratio": None},
    "QQQ": {"fund_assets": 328302690304, "dividend_yield_percent": 0.54, "market_cap": None},
    "BTC-USD": {"market_cap": 1903960915968, "year_high": 109114.88, "revenue": None},
    "EURUSD=X": {"year_high": 1.12124, "market_cap": None},
}


@pytest.mark.parametrize("symbol", EXPECTED_COMPANIES)
def test_company_matches_the_recording(replay, symbol):
    replay(f"summary_{symbol.replace('=', '_')}")
    assert select_fields(get_company(symbol), EXPECTED_COMPANIES[symbol]) == EXPECTED_COMPANIES[symbol]


@pytest.mark.parametrize("recording", ["no_fundamentals.404", "unknown_symbol.404"])
def test_company_without_fundamentals_is_an_error(replay, recording):
    replay(f"summary_{recording}")
    with pytest.raises(ToolError, match="no company figures"):
        get_company("QQQ")


@pytest.mark.parametrize(
    ("recording", "symbol", "expected"),
    [
        ("post_market_AAPL", "AAPL", "AAPL after hours: 270.75 USD, up 0.39% (2025-10-29 19:59 EDT)."),
        ("pre_market_QQQ", "QQQ", "QQQ pre-market: 338.00 USD, up 0.46% (2021-02-16 05:40 EST)."),
    ],
)
def test_extended_hours_price_has_its_timestamp(replay, recording, symbol, expected):
    replay(recording)
    assert expected in get_quote.guide.tell(get_result(get_quote, [symbol]), [])


@pytest.mark.parametrize(("text", "symbol"), [("apple", "AAPL"), ("Apple's stock", "AAPL")])
def test_unambiguous_name_is_quoted_without_a_note(replay, text, symbol):
    replay("search_apple")
    [quote] = get_quote([text])["quotes"]
    assert (quote["symbol"], quote.get("note")) == (symbol, None)


def test_foreign_symbol_resolves_to_its_primary_listing(replay):
    replay("search_bmw")
    assert lookup_ticker("bmw")["matches"][0]["symbol"] == "BMW.DE"


@pytest.mark.parametrize(
    ("recording", "symbol", "earnings_date", "is_estimate"),
    [
        ("AAPL_estimated", "AAPL", "2025-04-30 to 2025-05-05", True),
        ("OCDO.L_confirmed", "OCDO.L", "2025-02-27", False),
    ],
)
def test_earnings_date_is_marked_if_estimated_or_past(replay, recording, symbol, earnings_date, is_estimate):
    replay(f"earnings_dates_{recording}")
    with time_machine.travel("2025-02-24"):
        result = get_company(symbol, "earnings")
    assert (result["earnings_date"], result["date_is_estimate"]) == (earnings_date, is_estimate)
    assert "date_has_passed" not in result
    with time_machine.travel("2025-06-01"):
        assert "has passed" in get_company.guide.tell(get_result(get_company, symbol, "earnings"), [])


def test_dividends_match_the_recording(replay):
    replay("dividends_and_adjclose_MSFT_2021")
    replay("earnings_dates_AAPL_estimated")
    with time_machine.travel("2022-01-31"):
        result = get_company("MSFT", "dividends")
    assert result["dividends"][0] == {"ex_date": "2021-11-17", "amount": 0.62}
    assert result["paid_in_last_year"] == 2.3
    assert (result["ex_dividend_date"], result["payment_date"]) == ("2025-02-10", "2025-02-13")


def test_dividend_date_comes_from_its_field_and_not_its_key(replay):
    replay("dividends_and_adjclose_VFINX_max")
    chart = load_recording("yahoo/dividends_and_adjclose_VFINX_max.json").content
    events = chart["chart"]["result"][0]["events"]["dividends"].values()
    latest_event = max(events, key=lambda event: event["date"])
    expected = {
        "ex_date": time.strftime("%Y-%m-%d", time.gmtime(latest_event["date"])),
        "amount": latest_event["amount"],
    }
    assert get_company("VFINX", "dividends")["dividends"][0] == expected


def test_return_with_dividends_matches_the_adjusted_closes(replay):
    replay("dividends_and_adjclose_MSFT_2021")
    result = get_price_history("MSFT", "2021-02-02..2022-01-31", 1000)
    assert (result["return_percent"], result["return_with_dividends_percent"]) == (28.63, 29.71)
    assert result["investment"]["value"] == 1286.29
    assert result["investment"]["value_with_dividends"] == pytest.approx(
        299.86612 / 231.18648 * 1000, abs=0.02
    )


@pytest.mark.parametrize(
    ("recording", "symbol", "expected"),
    [
        ("OCDO.L_pence", "OCDO.L", {"target_mean": 4.41385, "currency": "GBP", "upside_percent": 42.84}),
        ("MSFT_formatted", "MSFT", {"target_high": 730, "analysts": 52, "rating": "strong buy"}),
    ],
)
def test_analyst_targets_match_the_recording(replay, recording, symbol, expected):
    replay(f"analyst_targets_{recording}")
    assert select_fields(get_company(symbol, "analysts"), expected) == expected


def test_financials_cover_four_years(replay):
    replay("statements_TSCO.L_annual")
    years = get_company("TSCO.L", "financials")["years"]
    assert [year["net_profit"] / 1e6 for year in years] == [1481, 737, 1188, 1626]
    assert (years[-1]["revenue"], years[-1]["currency"]) == (69_916_000_000, "GBP")


def test_quarterly_statements_are_not_reported_as_annual(replay):
    replay("statements_BABA_quarterly")
    with pytest.raises(ToolError, match="no yearly results"):
        get_company("9988.HK", "financials")


def test_movers_match_the_recording(services):
    services.overrides["/screener/"] = lambda request: load_recording(
        f"yahoo/movers_{request.query['scrIds']}.json"
    )
    result = get_market("US")
    assert [(quote["symbol"], quote["change_percent"]) for quote in result["gainers"][:1]] == [("U", 30.41)]
    assert [(quote["symbol"], quote["change_percent"]) for quote in result["losers"][:1]] == [
        ("TFII", -20.48)
    ]
    assert result["movers_as_of"].startswith("2025-02-20")
