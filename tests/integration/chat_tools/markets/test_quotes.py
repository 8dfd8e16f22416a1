"""get_quote, its command and its card."""

import re

import pytest

from chat_cli.json_data import dump_compact_json
from chat_tools import get_quote
from chat_tools.markets.resolver import ListingQuery, resolve_quotes
from chat_tools.results import serialize_result
from tests.fakes import markets
from tests.fakes.http import Response
from tests.tool_helpers import get_command_results, get_result, render_card, run_command


def override_quote_fields(services, **fields):
    """Make `services` serve its usual quotes with `fields` replaced."""

    def respond(request):
        quotes = [markets.make_quote(symbol) | fields for symbol in request.query["symbols"].split(",")]
        return Response({"quoteResponse": {"result": quotes, "error": None}})

    services.overrides["/v7/"] = respond


def test_fifty_symbols_need_one_request(services):
    symbols = [f"X{number}" for number in range(50)]
    assert [quote["symbol"] for quote in get_quote(symbols)["quotes"]] == symbols
    assert len(services.find_requests("/finance/")) == 1


@pytest.mark.parametrize(
    ("symbol", "price", "currency"),
    [("OCDO.L", 3.088, "GBP"), ("NPN.JO", 1104.5, "ZAR"), ("TEVA.TA", 98.7, "ILS")],
)
def test_minor_currency_units_are_converted_to_major_units(symbol, price, currency):
    [quote] = get_quote([symbol])["quotes"]
    assert (quote["price"], quote["currency"]) == (price, currency)


def test_holdings_are_valued_and_a_partial_total_is_omitted():
    result = get_quote(["OCDO.L", "CRM", "CRM"], [30, 1, 1], "eur")
    assert [quote["value"] for quote in result["quotes"]] == [118.58, 434.16]
    assert result["total"] == 552.74
    partial_result = get_quote(["CRM", "NOPE"], [1, 1])
    assert "total" not in partial_result
    assert list(partial_result["missing"]) == ["NOPE"]


def test_refused_quote_falls_back_to_the_chart_endpoint(services):
    services.overrides["/v7/"] = Response("Unauthorized", 401)
    [quote] = get_quote(["CRM"])["quotes"]
    expected = markets.make_quote("CRM")
    assert quote["price"] == 271.35
    assert quote["previous_close"] == expected["regularMarketPreviousClose"]
    assert quote["open"] == expected["regularMarketOpen"]


def test_card_totals_all_valuations_in_a_step():
    first_result = get_result(get_quote, ["CRM"], [2])
    second_result = get_result(get_quote, ["DE", "F"], [1, 10])
    assert re.findall("total .*", render_card(get_quote, [first_result, second_result])) == [
        "total 1,143.60 USD"
    ]
    assert "no total" in render_card(get_quote, [first_result, get_result(get_quote, ["DE", "NOPE"], [1, 1])])


def test_name_that_fits_is_not_truncated():
    assert "International Business Machines Corporation" in render_card(
        get_quote, [get_result(get_quote, ["IBM"])]
    )


@pytest.mark.parametrize(
    ("text", "expected_shares"),
    [
        ("10 AAPL", {"AAPL": 10}),
        ("10 apple 5 MSFT", {"AAPL": 10, "MSFT": 5}),
        ("1,000 AAPL, 1500 shares of bank of america", {"AAPL": 1000, "BAC": 1500}),
        ("100 7203.T and 0.5 bitcoin", {"7203.T": 100, "BTC-USD": 0.5}),
        ("7203 AAPL", {"7203.T": None, "AAPL": None}),
        ("10 year treasury", {"^TNX": None}),
        ("s&p 500 AAPL", {"^GSPC": None, "AAPL": None}),
    ],
)
def test_command_distinguishes_quantities_from_symbols(text, expected_shares):
    [result] = run_command(get_quote, text)
    assert {quote["symbol"]: quote.get("shares") for quote in result["quotes"]} == expected_shares


def test_converted_price_is_not_shown_as_a_holding():
    [result] = get_command_results(get_quote, "apple in euros")
    card = render_card(get_quote, [result])
    assert "194.54 EUR" in card
    assert "shares" not in card
    assert get_quote.guide.tell(result, []).endswith("That is 194.54 EUR.")


def test_narrow_card_has_the_name_column_and_one_footnote():
    lines = render_card(
        get_quote, [get_result(get_quote, ["AAPL", "IBM", "OCDO.L", "7203.T", "BTC-USD"])], 68
    ).splitlines()
    assert lines[0].split() == ["symbol", "name", "price", "change", "market"]
    assert len(lines) == 7


def test_completion_offers_company_names():
    assert "apple" in get_quote.guide.command.list_completions("app")


def test_thousand_symbols_need_ten_requests_and_no_search(services):
    quotes = resolve_quotes(ListingQuery(f"x{number}") for number in range(1000))
    assert [quote.price.value for quote in quotes] == [10.5 + number for number in range(1000)]
    assert len(services.find_requests("/finance/")) == 10


def test_hundred_holdings_fit_in_one_result():
    result = get_result(get_quote, [f"X{number}" for number in range(100)], [2] * 100, "euros")
    data = serialize_result(result)
    assert len(data["quotes"]) == 100
    assert len(dump_compact_json(data)) < 20_000
    assert data["total"] == 9600
    assert "value_currency" in data["left_out"]
    lines = get_quote.guide.tell(result, []).splitlines()
    assert lines[0].endswith("A holding of 2 is worth 16.80 EUR.")
    assert lines[100:] == ["Together they are worth 9,600.00 EUR."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bank of america", ["bank of america"]),
        ("apple tesla and general motors", ["apple", "tesla", "general motors"]),
        ("bank of narnia", ["bank of narnia"]),
        ("BRK B BAC C", ["BRK B", "BAC", "C"]),
        ("the dow, Apple, Inc.; gold", ["the dow", "Apple, Inc.", "gold"]),
    ],
)
def test_command_splits_a_list_of_listings(text, expected):
    assert get_quote.guide.command.parse(text)[0].arguments == {"symbols": expected}


def test_zero_previous_close_omits_the_change(services):
    override_quote_fields(
        services, regularMarketPreviousClose=0, regularMarketChange=0, regularMarketChangePercent=0
    )
    assert not {"change", "change_percent", "previous_close"} & get_quote(["CRM"])["quotes"][0].keys()


def test_years_old_cryptocurrency_price_is_stale(services):
    override_quote_fields(services, regularMarketTime=1652400000)
    result = get_quote(["ETH-USD"])
    assert result["quotes"][0]["market"] == "stale"
    assert "last traded at 3,012.44 USD" in get_quote.guide.tell(get_result(get_quote, ["ETH-USD"]), [])


def test_yields_and_kuwaiti_fils_have_the_correct_units():
    quotes = get_quote(["^TNX", "NBK.KW"], currency="USD")["quotes"]
    assert [(quote["price"], quote["currency"]) for quote in quotes] == [(4.16, "percent"), (1.012, "KWD")]
    assert quotes[1]["value"] == 3.24


def test_failed_lookup_omits_the_total(services):
    services.overrides["/search"] = Response("<html>Oops</html>", 500)
    result = get_quote(["CRM", "Tesla"], ["two", 1])
    assert result["quotes"][0]["value"] == 542.7
    assert "total" not in result
    assert "HTTP 500" in result["missing"]["Tesla"]
