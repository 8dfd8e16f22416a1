"""What the market tools share: symbol validation, outage errors and the response cache."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine

from chat_tools import convert_currency, get_company, get_news, get_price_history, get_quote, lookup_ticker
from chat_tools.declare import ToolError
from tests.fakes.http import Response

TOOL_CALLS = [
    lambda: get_quote(["CRM"]),
    lambda: lookup_ticker("Salesforce"),
    lambda: get_price_history("CRM"),
    lambda: get_company("CRM"),
    lambda: get_news("CRM"),
    lambda: convert_currency(1, "USD", "EUR"),
]


@pytest.mark.parametrize("symbol", ["../../x", "A?b=c", "A#", "A%2F"])
def test_symbol_cannot_alter_the_request_url(services, symbol):
    for tool in (get_price_history, get_company, get_news, lambda symbol: get_quote([symbol])):
        with pytest.raises(ToolError, match="not a ticker symbol"):
            tool(symbol)
    assert services.requests == []


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Response(None), "unreachable"),
        (Response("<html>Oops</html>", 500), "HTTP 500"),
        (Response("Not Found", 404), "HTTP 404"),
        (Response("<html>Will be right back</html>"), "could not be read"),
    ],
)
def test_outage_is_reported_and_not_cached(services, response, reason):
    services.overrides["/finance/"] = response
    for call_tool in TOOL_CALLS:
        with pytest.raises(ToolError, match=reason):
            call_tool()
    services.overrides.clear()
    assert all(call_tool()["source"] == "Yahoo Finance" for call_tool in TOOL_CALLS)


def test_cache_is_shared_between_threads_and_expires(services):
    services.delay_seconds = 0.1
    with time_machine.travel(timedelta()) as clock, ThreadPoolExecutor() as pool:
        list(pool.map(get_quote, [["CRM"]] * 4))
        assert len(services.find_requests("/v7/")) == 1
        clock.shift(16)
        get_quote(["CRM"])
    assert len(services.find_requests("/v7/")) == 2
