"""Combining Open-Meteo, its air quality API and OpenWeatherMap, and handling their failures."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from chat_tools import get_forecast, get_weather
from chat_tools.declare import ToolError
from chat_tools.weather.guides import verify_source
from tests.fakes import weather
from tests.fakes.http import Response
from tests.tool_helpers import get_result

API_KEY = "made-up-weather-key"


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Response({"error": True, "reason": "quota"}, 429), "limiting"),
        (Response({"error": True, "reason": "overload"}, 503), "HTTP 503"),
        (Response("<html>"), "could not be read"),
        (Response(None), "unreachable"),
    ],
)
def test_outage_is_not_reported_as_an_unknown_place(services, response, reason):
    services.overrides["open-meteo.com"] = response
    for place in ("Paris", "Aspen"):
        with pytest.raises(ToolError, match=f"Open-Meteo .*{reason}"):
            get_weather(place)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Response(None), "unreachable"),
        (Response({"cod": 401}, 401), "refused the key"),
        (Response({"cod": 429}, 429), "limiting"),
        (Response("x", 502), "could not be read"),
        (Response({"cod": "200"}), "could not be read"),
    ],
)
@pytest.mark.parametrize("tool", [get_weather, get_forecast])
def test_openweather_failure_falls_back_to_open_meteo_with_a_note(
    services, monkeypatch, tool, response, reason
):
    expected = tool("London")
    assert verify_source(get_result(tool, "London")) == expected["source"]
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)
    services.overrides["openweathermap"] = response
    result = tool("London")
    with pytest.raises(ToolError, match=reason):
        verify_source(get_result(tool, "London"))
    note = result.pop("note")
    assert result == expected
    assert reason in note
    assert API_KEY not in note


def test_failure_of_both_services_names_both(services, monkeypatch):
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)
    services.overrides |= {"openweathermap": Response({}, 401), "open-meteo": Response({}, 503)}
    with pytest.raises(ToolError, match=r"refused the key.*Open-Meteo.*503"):
        get_weather("London")


def test_openweather_samples_do_not_replace_the_daily_extremes(services, monkeypatch):
    midnight = datetime(2027, 1, 5, tzinfo=UTC)

    def make_sample(hour):
        description, icon = ("clear sky", "01d") if 9 <= hour % 24 <= 15 else ("overcast clouds", "04n")
        return {
            "dt": int((midnight + timedelta(hours=hour)).timestamp()),
            "main": {"temp": 280.15, "humidity": 70},
            "wind": {"speed": 1},
            "weather": [{"id": 800, "main": "Sky", "description": description, "icon": icon}],
        }

    city = {"id": 1, "name": "London", "coord": {"lat": 51.5, "lon": -0.1}, "country": "GB"}
    samples = [make_sample(hour) for hour in range(3, 51, 3)]
    services.overrides["openweathermap"] = Response({"cod": "200", "cnt": 16, "city": city, "list": samples})
    with time_machine.travel(midnight):
        expected = get_forecast("London")["days"][1]
        monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)
        day = get_forecast("London")["days"][1]
    assert (day["high"], day["low"], day["wind"]) == (expected["high"], expected["low"], expected["wind"])
    assert day["condition"] == "clear sky"


@pytest.mark.parametrize(
    "response", [Response(None), Response("x", 503), Response({"current": 3, "hourly": 3})]
)
def test_air_quality_failure_does_not_fail_the_weather(services, response):
    services.overrides["air-quality"] = response
    for result in (get_result(get_weather, "Oslo"), get_result(get_forecast, "Oslo", when="tomorrow")):
        assert result.air_quality is None
        assert "°C" in get_weather.guide.tell(result, [])


def test_air_quality_and_weather_are_requested_concurrently(services):
    barrier = threading.Barrier(2, timeout=5)

    def respond_after_both_arrive(request):
        barrier.wait()
        return weather.ROUTES[request.host](request)

    services.overrides["open-meteo"] = respond_after_both_arrive
    assert "air_quality" in get_weather("Oslo")


def test_slow_air_quality_is_omitted(services):
    released = threading.Event()

    def disconnect_after_release(request):
        released.wait(20)
        return Response(None)

    services.overrides["air-quality"] = disconnect_after_release
    start_time = time.monotonic()
    result = get_weather("Oslo")
    released.set()
    assert time.monotonic() - start_time < 8
    assert "air_quality" not in result
