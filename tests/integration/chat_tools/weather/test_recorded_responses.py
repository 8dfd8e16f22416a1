"""The weather tools against recorded responses of Open-Meteo and OpenWeatherMap."""

import re
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import get_forecast, get_weather
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.geo.places import find_place
from tests.fakes import weather
from tests.fakes.http import Response
from tests.helpers import load_recording, needs_recordings
from tests.tool_helpers import get_result

pytestmark = needs_recordings
API_KEY = "made-up-weather-key"


@pytest.fixture
def openweather_key(monkeypatch):
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)


def test_open_meteo_weather_matches_the_recording(services):
    services.overrides["open-meteo"] = load_recording("open-meteo/forecast_new_york.json")
    current = get_weather("New York")
    day = get_forecast("New York")["days"][1]
    assert (current["temperature"], current["humidity_percent"], current["wind"]) == (-1.4, 60, 4.8)
    assert (current["condition"], current["as_of"]) == ("overcast", "2026-02-06 16:30 EST")
    assert "feels_like" not in current
    assert day["weekday"] == "Saturday"
    assert day["high"] == -5.3
    assert day["low"] == -17.7
    assert day["precipitation"] == 0.4


def test_sunrise_follows_a_dst_transition(services):
    services.overrides["open-meteo"] = load_recording("open-meteo/forecast_toronto_imperial_across_dst.json")
    result = get_forecast("Toronto")
    assert result["units"] == {"temperature": "°F", "wind": "mph", "precipitation": "inch"}
    assert (result["days"][0]["date"], result["days"][0]["high"]) == ("2026-03-05", 39.3)
    assert [day["sunrise"] for day in result["days"][2:4]] == ["06:43", "07:41"]


def test_geocoder_selects_the_matching_town(services):
    services.overrides["geocoding"] = load_recording("open-meteo/geocode_paris.json")
    assert find_place("Paris, Idaho").coordinates[0] == 42.22715
    services.overrides["geocoding"] = load_recording("open-meteo/geocode_enschede.json")
    assert find_place("Ensched").coordinates[0] == 52.21833  # the town, not its airport
    services.overrides["geocoding"] = load_recording("open-meteo/geocode_no_match.json")
    with pytest.raises(ToolError, match="No place called"):
        find_place("Qwxzville")


def test_openweather_current_weather_matches_the_recording(services, openweather_key):
    services.overrides["openweathermap"] = load_recording("openweathermap/current_london_kelvin.json")
    current = get_weather("London")
    assert (current["temperature"], current["feels_like"], current["wind"]) == (8.9, 4.2, 20.5)
    assert (current["condition"], current["as_of"]) == ("moderate rain", "2020-04-28 05:37 BST")
    assert "q" not in services.requests[-1].query
    current_context.set(ToolContext(units="imperial"))
    assert (get_weather("London")["temperature"], get_weather("London")["wind"]) == (48.1, 12.8)


def test_openweather_samples_are_aggregated_by_day(services, openweather_key):
    services.overrides["openweathermap"] = load_recording("openweathermap/forecast_london_kelvin.json")
    first_day, second_day, *_ = get_forecast("London")["days"]
    assert first_day["partial"]
    assert second_day["date"] == "2025-03-21"
    assert second_day["high"] == 15.6
    assert second_day["low"] == 10.3
    assert second_day["precipitation"] == 1.4  # 0.32 by 21:00 and 1.08 by midnight
    assert (second_day["precipitation_chance_percent"], second_day["wind"]) == (100, 20.3)


def test_source_attributes_each_day_to_its_service(services, openweather_key):
    services.overrides["openweathermap"] = load_recording("openweathermap/forecast_london_kelvin.json")
    with time_machine.travel(datetime(2025, 3, 20, 19, tzinfo=UTC)):
        week = get_forecast("London")
        tomorrow = get_forecast("London", when="tomorrow")
        later = get_forecast("London", when="28 March")
        past = get_forecast("London", when="yesterday")
    coordinates = find_place("London").coordinates
    expected_days = [weather.make_daily_weather(coordinates, days_ahead) for days_ahead in range(7)]
    highs = [day["high"] for day in week["days"]]
    assert highs[0] == expected_days[0]["temperature_2m_max"]
    assert highs[1] == expected_days[1]["temperature_2m_max"]
    assert highs[6] == expected_days[6]["temperature_2m_max"]
    assert week["days"][1]["uv"] == expected_days[1]["uv_index_max"]
    assert re.fullmatch(r"OpenWeather .* on Fri 21 Mar to Mon 24 Mar; Open-Meteo .* the rest", week["source"])
    assert tomorrow["days"][0]["high"] == highs[1]
    assert "OpenWeather" in tomorrow["source"]
    assert "OpenWeather" not in later["source"] + past["source"]


def test_openweather_answers_without_open_meteo(services, openweather_key):
    services.overrides["data/2.5/weather"] = load_recording("openweathermap/current_london_kelvin.json")
    services.overrides["data/2.5/forecast"] = load_recording("openweathermap/forecast_london_kelvin.json")
    services.overrides["open-meteo"] = Response(None)
    current = get_weather("London", "knots")
    week = get_forecast("London")
    assert (current["sunrise"], current["sunset"], current["wind"]) == ("05:37", "20:18", 11.1)
    assert "Open-Meteo" not in current["source"] + week["source"]
    assert "did not answer" in week["note"]
    assert "precipitation" not in week["overall"]  # its first day is partial


def test_openweather_snow_is_reported(services, openweather_key):
    response = load_recording("openweathermap/current_chile_snow_metric.json")
    for name in ("temp", "feels_like", "temp_min", "temp_max"):
        response.content["main"][name] += 273.15  # pyowm requests kelvin
    services.overrides["openweathermap"] = response
    current = get_weather("Temuco")
    assert (current["temperature"], current["feels_like"], current["wind"]) == (-1.4, -6.3, 15.6)
    assert get_weather.guide.tell(get_result(get_weather, "Temuco"), ["snow"]).startswith(
        "It is snowing in Temuco"
    )


def test_hours_follow_a_dst_transition(services):
    response = load_recording("open-meteo/forecast_toronto_imperial_across_dst.json")
    services.overrides["/forecast"] = response
    hourly = response.content["hourly"]
    index = hourly["time"].index("2026-03-11T16:00")  # 17:00 in summer time
    with time_machine.travel(datetime(2026, 3, 6, 2, tzinfo=UTC)):
        overall = get_forecast("Toronto", when="11 March at 5pm", units="fahrenheit")["overall"]
    assert overall["temperature"] == hourly["temperature_2m"][index]
    assert overall["wind"] == hourly["wind_speed_10m"][index]
    assert overall["precipitation"] == hourly["precipitation"][index + 1]
    assert overall["precipitation_chance_percent"] == hourly["precipitation_probability"][index + 1]


def test_null_sixteenth_day_is_omitted(services):
    response = load_recording("open-meteo/hourly_day_16_nulls.json")
    services.overrides["/forecast"] = response
    response.content["current"] = {"time": "2026-10-03T10:00"}
    with time_machine.travel(datetime(2026, 10, 3, 10, tzinfo=UTC)):
        result = get_forecast("Enschede", when="17 to 18 October")
        with pytest.raises(ToolError, match="no figures for those hours"):
            get_forecast("Enschede", when="18 October 11pm")
    assert [(day["date"], day["high"], day["sunrise"]) for day in result["days"]] == [
        ("2026-10-17", 18.3, "08:01")
    ]
    assert "no figures for the rest" in result["note"]


def test_archive_matches_the_recording(services):
    services.overrides["archive"] = load_recording("open-meteo/archive_enschede_1953.json")
    result = get_forecast("Enschede", when="1953-01-31 to 1953-02-01")
    assert [day["precipitation"] for day in result["days"]] == [11.9, 12.5]
    assert result["overall"]["precipitation"] == 24.4
    # The response uses the DST offset, so its 01:00 is 00:00 in standard time.
    assert get_forecast("Enschede", when="1953-01-31 00:00")["overall"]["temperature"] == 5.5


def test_air_quality_uses_the_users_regional_scale(services, set_zone):
    services.overrides["air-quality"] = load_recording("open-meteo/air_quality_and_uv_enschede.json")
    assert get_weather("Enschede")["air_quality"] == {"index": 65, "scale": "US AQI", "level": "moderate"}
    set_zone("Europe/Amsterdam")
    assert get_weather("Enschede")["air_quality"] == {
        "index": 44,
        "scale": "European AQI",
        "level": "moderate",
    }


def test_both_services_return_the_same_keys(services, monkeypatch):
    open_meteo_result = get_weather("London")
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)
    services.overrides["openweathermap"] = load_recording("openweathermap/current_london_kelvin.json")
    assert get_weather("London").keys() == open_meteo_result.keys()


@pytest.mark.parametrize(
    ("recording", "reason"),
    [("bad_key.401", "refused the key"), ("bad_latitude.400", "read"), ("zip_not_found.404", "read")],
)
def test_openweather_error_is_reported_in_the_note(services, openweather_key, recording, reason):
    services.overrides["openweathermap"] = load_recording(f"openweathermap/{recording}.json")
    assert reason in get_weather("London")["note"]


@pytest.mark.parametrize(
    ("place", "recording", "expected"),
    [
        (
            "New York",
            "forecast_new_york",
            "overcast,light snow,clear,overcast,partly cloudy,light snow,partly cloudy",
        ),
        (
            "Toronto",
            "forecast_toronto_imperial_across_dst",
            "light snow,rain,heavy rain,clear,overcast,clear,heavy freezing drizzle",
        ),
    ],
)
def test_days_have_their_daylight_sky(services, place, recording, expected):
    services.overrides["open-meteo"] = load_recording(f"open-meteo/{recording}.json")
    assert [day["condition"] for day in get_forecast(place)["days"]] == expected.split(",")
