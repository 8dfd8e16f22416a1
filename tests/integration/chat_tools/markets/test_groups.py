"""The words "portfolio" and "watchlist" in place of a symbol."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from chat_cli.json_data import dump_compact_json
from chat_tools import get_company, get_news, get_price_history, get_quote
from chat_tools.context import current_context, get_context
from chat_tools.declare import ToolError
from tests.fakes import markets
from tests.fakes.http import Response
from tests.tool_helpers import get_command_results, get_result, render_card, use_holdings


@pytest.fixture(autouse=True)
def set_groups():
    current_context.set(replace(get_context(), watchlist=("KO", "tesla")))
    use_holdings("AAPL 10\nMSFT 5\nUS:BTC 3\nKO 2")


def list_symbols(items):
    return [item["symbol"] for item in items]


def test_quotes_of_both_groups_keep_each_holdings_listing():
    quotes = get_quote(["portfolio", "watchlist"])["quotes"]
    assert list_symbols(quotes) == ["AAPL", "MSFT", "BTC", "KO", "TSLA"]


def test_unread_row_is_named_as_missing():
    use_holdings("AAPL 10\nMSFT 5\nKO $5000")
    for result in (get_quote(["portfolio"]), get_company("portfolio"), get_news("portfolio")):
        assert result["missing"]["portfolio"].startswith("Line 3")


def test_earnings_are_in_order_of_date_and_a_fund_is_named(services):
    def serve_calendar(request):
        response = markets.ROUTES["/v10/finance/quoteSummary/"](request)
        days_ahead = {"AAPL": 30, "MSFT": -3, "KO": 5}.get(request.path.rpartition("/")[2])
        if days_ahead:
            seconds = (date.today() + timedelta(days_ahead) - date(1970, 1, 1)).days * 86400
            modules = response.content["quoteSummary"]["result"][0]
            modules["calendarEvents"]["earnings"]["earningsDate"] = [seconds]
        return response

    services.overrides["/v10/"] = serve_calendar
    result = get_company("my stocks", "earnings")
    assert (list_symbols(result["results"]), result["none_for"]) == (["KO", "AAPL", "MSFT"], ["BTC"])
    card = render_card(get_company, get_command_results(get_company, "portfolio earnings"))
    assert re.findall(r"(?m)^[A-Z]+\b(?=  )", card) == ["KO", "AAPL", "MSFT"]
    assert "no such figures for BTC" in card


def test_outage_of_one_listing_is_named(services):
    services.overrides["quoteSummary/MSFT"] = Response("", 500)
    result = get_company("portfolio")
    assert (list_symbols(result["results"]), list(result["missing"])) == (["AAPL", "BTC", "KO"], ["MSFT"])


@pytest.mark.parametrize("section", ["", "earnings", "dividends", "analysts", "financials"])
def test_figures_of_fifteen_holdings_fit_the_budget_and_have_a_card(section):
    use_holdings("".join(f"X{index} 1\n" for index in range(15)))
    assert len(dump_compact_json(get_company("portfolio", section))) < 4000
    result = get_result(get_company, "portfolio", section)
    for text in (render_card(get_company, [result], width=60), get_company.guide.tell(result, ())):
        assert len(re.findall(r"\bX\d+", text)) == 15


def test_watchlist_histories_are_those_of_its_listings_best_first():
    expected = [get_price_history(symbol, "3mo") for symbol in ("KO", "TSLA")]
    expected.sort(key=lambda history: -history["return_percent"])
    assert get_price_history("watchlist", "3mo")["results"] == expected


def test_portfolio_and_index_share_one_chart():
    card = render_card(get_price_history, get_command_results(get_price_history, "portfolio vs S&P 500 1y"))
    assert card.count("┌") == 1
    assert all(text in card for text in ("portfolio", "^GSPC", "today's holdings would have done"))


def test_news_has_a_headline_for_each_listing_before_a_second_for_any(services):
    def serve_distinct_links(request):
        response = markets.ROUTES["/v1/finance/search"](request)
        for story in response.content["news"]:
            story["link"] += request.query["q"]
        return response

    services.overrides["/v1/finance/search"] = serve_distinct_links
    use_holdings("AAPL 1\nMSFT 1\nNVDA 1\nAMD 1\nTSLA 1")
    symbols = list_symbols(get_news("portfolio")["headlines"])
    assert sorted(symbols) == sorted(["AAPL", "MSFT", "NVDA", "AMD", "TSLA"] * 2)


def test_group_over_the_limit_is_refused_before_any_request(services):
    use_holdings("".join(f"X{index} 1\n" for index in range(121)))
    with pytest.raises(ToolError, match="121 listings, over the limit of 120"):
        get_company("portfolio")
    assert services.find_requests("/v10/") == []


def test_longest_watchlist_fits_the_limit_on_a_result():
    current_context.set(replace(get_context(), watchlist=tuple(f"X{index}" for index in range(120))))
    result = get_price_history("watchlist", "1mo", amount=10_000)
    assert len(dump_compact_json(result)) < 20_000
    assert len(result["results"]) + len(result["not_shown"]) == 120
    assert "end" in result["results"][0]
