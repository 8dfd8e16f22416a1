"""A service that refuses a request gets no more during its cooldown. Requests are counted at the fake."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import (
    get_company,
    get_forecast,
    get_news,
    get_price_history,
    get_quote,
    get_weather,
    lookup_ticker,
    search_web,
)
from chat_tools.context import ToolContext, use_context
from chat_tools.http.service import MAX_WORKER_COUNT
from chat_tools.markets.yahoo.endpoints import YAHOO
from tests.fakes import markets
from tests.fakes.http import Response
from tests.tool_helpers import capture_tool_error

RATE_LIMIT_RESPONSE = Response("Too Many Requests", 429)


@pytest.fixture
def clock():
    """A shiftable clock that starts at 12:10 UTC, so that hourly and daily limits reset at known times."""
    with time_machine.travel(datetime.now(UTC).replace(hour=12, minute=10)) as clock:
        yield clock


@pytest.mark.parametrize("refused_url", ["/finance/", "yahoo.com"])
def test_yahoo_gets_no_request_for_a_minute_after_quote_and_chart_refuse(services, clock, refused_url):
    services.overrides[refused_url] = RATE_LIMIT_RESPONSE
    assert "limiting requests" in capture_tool_error(get_quote, ["CRM"])
    assert len(services.find_requests("/finance/")) <= 2
    assert len(services.requests) <= 4  # with the cookie and the crumb
    services.reset()
    clock.shift(50)
    assert "limiting requests" in capture_tool_error(get_quote, ["DE"])
    for tool in (lookup_ticker, get_price_history, get_company, get_news):
        assert "limiting requests" in capture_tool_error(tool, "Salesforce")
    assert services.requests == []
    clock.shift(11)
    assert get_quote(["CRM"])["quotes"][0]["price"] == 271.35


def test_thirty_names_send_at_most_one_search_per_worker(services):
    services.overrides["/finance/"] = RATE_LIMIT_RESPONSE
    assert "limiting requests" in capture_tool_error(
        get_quote, [f"example company {index}" for index in range(30)]
    )
    assert len(services.find_requests("/finance/")) <= MAX_WORKER_COUNT


def test_chart_supplies_quotes_during_the_quote_cooldown(services):
    services.overrides["/v7/"] = RATE_LIMIT_RESPONSE
    assert [get_quote([symbol])["quotes"][0]["price"] for symbol in ("CRM", "DE")] == [271.35, 468.2]
    assert len(services.find_requests("/v7/")) == 1
    assert "unknown or delisted" in capture_tool_error(get_quote, ["NOPE.L"])


def test_search_cooldown_does_not_stop_quotes(services):
    services.overrides["/search"] = RATE_LIMIT_RESPONSE
    result = get_quote(["Salesforce", "DE"])
    assert (list(result["missing"]), result["quotes"][0]["price"]) == (["Salesforce"], 468.2)


def test_cached_result_is_served_during_a_cooldown():
    expected = get_quote(["CRM"])
    YAHOO.start_cooldown()
    assert get_quote(["CRM"]) == expected


def test_retry_after_extends_the_cooldown(services, clock):
    services.overrides["/finance/"] = Response("", 429, {"Retry-After": 1200})
    capture_tool_error(get_quote, ["CRM"])
    services.reset()
    clock.shift(600)
    assert "20 minutes" in capture_tool_error(get_quote, ["CRM"])
    assert services.requests == []


def test_refusal_stops_requests_queued_for_the_rate_limit(services):
    YAHOO.__init__(YAHOO.name, {100: 1})
    queued_calls = threading.Semaphore(0)

    def refuse_when_a_call_is_queued(request):
        assert queued_calls.acquire(timeout=20)
        return RATE_LIMIT_RESPONSE

    def look_up_name(name):
        with use_context(ToolContext(on_wait=lambda _, seconds: seconds and queued_calls.release())):
            return capture_tool_error(lookup_ticker, name)

    services.overrides["/search"] = refuse_when_a_call_is_queued
    names = [markets.LISTINGS[symbol].name for symbol in ("CRM", "DE", "NFLX", "DUOL")]
    with ThreadPoolExecutor(len(names)) as pool:
        assert all("limiting requests" in error for error in pool.map(look_up_name, names, timeout=30))
    assert len(services.find_requests("/search")) == 1


@pytest.mark.parametrize(
    ("reason", "refused_seconds", "allowed_seconds"),
    [("Minutely", 50, 61), ("Hourly", 45 * 60, 51 * 60), ("Daily", 11 * 3600, 12 * 3600)],
)
def test_open_meteo_cooldown_lasts_until_its_limit_resets(
    services, clock, reason, refused_seconds, allowed_seconds
):
    services.overrides["open-meteo"] = Response({"reason": f"{reason} API request limit exceeded."}, 429)
    expected = capture_tool_error(get_forecast, "Oslo")
    services.reset()
    clock.shift(refused_seconds)
    assert [capture_tool_error(get_weather, place) for place in ("Lima", "Aspen")] == [expected] * 2
    assert services.requests == []
    clock.shift(allowed_seconds - refused_seconds)
    assert get_forecast("Oslo")["days"]


def test_open_meteo_refusal_stops_requests_queued_for_a_slot(services):
    services.overrides["open-meteo"] = RATE_LIMIT_RESPONSE
    with ThreadPoolExecutor(15) as pool:
        list(pool.map(lambda days: capture_tool_error(get_forecast, "Oslo", days), range(2, 17)))
    assert len(services.requests) <= 5


def test_air_quality_refusal_does_not_stop_the_weather(services):
    services.overrides["air-quality"] = RATE_LIMIT_RESPONSE
    assert all("temperature" in get_weather(place) for place in ("Oslo", "Lima", "Cairo"))
    assert len(services.find_requests("air-quality")) == 1


@pytest.mark.parametrize("status", [401, 429])
def test_openweather_cooldown(services, monkeypatch, clock, status):
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", "made-up-weather-key")
    services.overrides["openweathermap"] = Response({"cod": status}, status)
    for tool in (get_weather, get_forecast):
        assert all("OpenWeatherMap" in tool(place)["note"] for place in ("Oslo", "Lima"))
    assert len(services.find_requests("openweathermap")) == 1
    clock.shift(61)
    get_weather("Oslo")
    assert len(services.find_requests("openweathermap")) == 2


def test_web_search_cooldown(services, clock):
    services.overrides["."] = RATE_LIMIT_RESPONSE
    assert "refused" in capture_tool_error(search_web, "ferries")
    assert "refused" in capture_tool_error(search_web, "buses")
    services.reset()
    assert "refused" in capture_tool_error(search_web, "trains")
    assert services.requests == []
    clock.shift(61)
    assert search_web("trains")["results"]


def test_search_without_matches_starts_no_cooldown(services):
    services.overrides["."] = Response("<html><body></body></html>")
    assert "found nothing" in capture_tool_error(search_web, "qwxz")
    services.reset()
    assert search_web("trains")["results"]
