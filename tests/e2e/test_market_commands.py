"""/quote, /company, /news, /market and /fx in the installed command."""

import pytest

from chat_tools import get_quote
from tests.fakes.http import Response
from tests.helpers import run_cli


@pytest.mark.parametrize(
    ("locale", "text", "expected"),
    [
        ("C", "1.250,50 USD EUR", "is 1,000.40 EUR"),
        ("es_ES.UTF-8", "€3.000 USD", "3,000 EUR is 3,750.00 USD"),
        ("en_US.UTF-8", "€3.000 USD", "3 EUR is 3.75 USD"),
    ],
)
def test_fx_amount_is_parsed_in_the_users_locale(monkeypatch, locale, text, expected):
    monkeypatch.setenv("LC_ALL", locale)
    assert expected in run_cli("/fx", *text.split()).stdout


def test_news_defaults_to_the_market():
    assert "Headlines for the market" in run_cli("/news").stdout


def test_movers_are_printed_without_a_card():
    assert "The top US gainers" in run_cli("/market", "gainers").stdout


def test_quote_without_arguments_or_watchlist_names_the_setting():
    assert "/set watchlist AAPL MSFT" in run_cli("/quote").stderr


def test_long_watchlist_runs_up_to_the_call_limit(configure):
    configure(f"watchlist = {['KO'] * 65}")
    results = run_cli("--json", "/company earnings").parse_events("tool_result")
    assert sum(result["ok"] for result in results) == 64
    assert "at most 64 calls" in str(results)


@pytest.mark.parametrize("text", ["AAPL 10", "10 AAPL MSFT", "1000 AAPL"])
def test_ambiguous_quantity_prints_the_syntax(text):
    result = run_cli("/quote", text)
    assert "write /quote 10 AAPL, 1500 shares of MSFT" in result.stdout + result.stderr


def test_quote_of_symbols_sends_no_search(services):
    assert run_cli("/quote", "aapl", "msft", "GOOGL", "ma").stdout.count("closed at") == 4
    assert services.find_requests("/search") == []


def test_consent_without_an_a3_cookie_does_not_break_later_runs(services):
    services.overrides["fc.yahoo.com"] = Response(
        "", 404, {"Set-Cookie": "GUCS=x; Domain=.yahoo.com; Path=/"}
    )
    assert ["271.35" in run_cli("/quote", "CRM").stdout for _ in range(2)] == [True, True]


def test_search_does_not_wait_for_the_crumb(services):
    assert "(TSLA)" in run_cli("/quote", "Tesla").stdout
    assert ["crumb" in services.find_requests(path)[0].query for path in ("/search", "/v7/")] == [False, True]


def test_rejected_query_does_not_fail_the_other_listings():
    assert list(get_quote(["삼성전자", "CRM"])["missing"]) == ["삼성전자"]
    output = run_cli("/quote 삼성전자 CRM").stdout
    assert "271.35" in output
    assert "English name" in output
