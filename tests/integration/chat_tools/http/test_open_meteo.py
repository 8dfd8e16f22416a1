"""Requests to Open-Meteo are batched, and respect its concurrency limit and quotas."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chat_tools import get_forecast, get_weather
from chat_tools.declare import ToolError
from chat_tools.geo.places import find_place
from chat_tools.http.open_meteo import OPEN_METEO
from tests.fakes import weather
from tests.fakes.http import Response
from tests.tool_helpers import capture_tool_error

CITIES = ["Paris", "Oslo", "Lima", "Tokyo", "Cairo", "Quito", "Berlin", "Madrid", "Sydney", "Nairobi"]


def map_concurrently(function, items):
    """Return `function` applied to each of `items`, with one thread for each item."""
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


def test_quota_counts_the_weight_of_each_request(services):
    OPEN_METEO.__init__(OPEN_METEO.name, {3600: 60})  # a year weighs about 26
    get_forecast("Oslo", when="2020")
    get_forecast("Oslo", when="2021")
    with pytest.raises(ToolError, match="no more requests for now"):
        get_forecast("Oslo", when="2022")
    assert len(services.requests) == 2


def test_concurrent_cities_are_batched(services, monkeypatch):
    # A longer window, because a busy machine starts threads late.
    monkeypatch.setattr("chat_tools.http.service.BATCH_WINDOW_SECONDS", 0.5)
    points = [find_place(city).coordinates for city in CITIES]
    results = map_concurrently(get_weather, CITIES)
    assert [result["temperature"] for result in results] == [
        weather.make_current_weather(point)["temperature_2m"] for point in points
    ]
    assert [result["air_quality"]["index"] for result in results] == [
        weather.make_air_quality(point)["us_aqi"] for point in points
    ]
    assert len(services.requests) == 2
    assert get_weather("Lima") == results[2]
    assert len(services.requests) == 2


def test_concurrent_requests_do_not_overflow_the_queue(services, monkeypatch):
    monkeypatch.setattr(weather, "REQUEST_DURATION_SECONDS", 0.03)
    results = map_concurrently(lambda days: get_forecast("Oslo", days), range(2, 12))
    assert [len(result["days"]) for result in results] == list(range(2, 12))


def test_batch_failure_reaches_every_call_and_is_not_cached(services):
    services.overrides["open-meteo"] = Response({"error": True, "reason": "overload"}, 503)
    messages = map_concurrently(lambda city: capture_tool_error(get_forecast, city), CITIES)
    assert all("HTTP 503" in message for message in messages)
    services.overrides.clear()
    assert len(get_forecast("Oslo")["days"]) == 7


@pytest.mark.parametrize(
    ("reason", "retry_time"),
    [
        ("Daily API request limit exceeded. Please try again tomorrow.", "tomorrow"),
        ("Hourly API request limit exceeded.", "in an hour"),
        ("Minutely API request limit exceeded.", "in a few minutes"),
    ],
)
def test_rate_limit_error_says_when_to_retry(services, reason, retry_time):
    services.overrides["open-meteo"] = Response({"error": True, "reason": reason}, 429)
    with pytest.raises(ToolError, match=f"try again {retry_time}"):
        get_weather("Oslo")
