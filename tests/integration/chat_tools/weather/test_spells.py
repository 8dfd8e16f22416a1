"""When precipitation starts and stops, and the longest dry spells."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from chat_tools import get_forecast, get_weather
from tests.fakes import weather
from tests.helpers import load_recording, needs_recordings
from tests.tool_helpers import get_result, render_card

NOW = datetime(2027, 1, 4, 13, 10, tzinfo=UTC)  # 14:10 in Oslo
RAIN_CODE, SNOW_CODE = 61, 71


@pytest.fixture(autouse=True)
def frozen_clock():
    with time_machine.travel(NOW, tick=False):
        yield


@pytest.fixture
def set_hours(services):
    """Returns a function that sets the wet and null hours, counted from the midnight that starts today."""

    def set_override(wet_hours=(), null_hours=(), code=RAIN_CODE, current_code=0):
        def respond(request):
            response = weather.ROUTES[request.host](request)
            hourly, daily = response.content["hourly"], response.content["daily"]
            # A timestamp has the precipitation of the hour before it.
            hours = range(-1, len(hourly["time"]) - 1)
            amounts = [None if hour in null_hours else float(hour in wet_hours) for hour in hours]
            hourly["precipitation"] = amounts
            hourly["weather_code"] = [code if amount else 0 for amount in amounts]
            daily["precipitation_sum"] = [
                sum(hour // 24 == index for hour in wet_hours) for index in range(len(daily["time"]))
            ]
            daily["sunrise"] = [f"{day}T08:30" for day in daily["time"]]
            daily["sunset"] = [f"{day}T16:30" for day in daily["time"]]
            response.content["current"]["weather_code"] = current_code
            return response

        services.overrides["/v1/forecast"] = respond

    return set_override


def get_day(when, place="Oslo"):
    return get_forecast(place, when=when)["days"][0]


def describe_forecast(when, topic):
    return get_forecast.guide.tell(get_result(get_forecast, "Oslo", when=when), [topic])


def test_separate_showers_are_listed(set_hours):
    set_hours([24 + 9, 24 + 10, 24 + 15])
    day = get_day("tomorrow")
    assert day["precipitation_starts"] == "2027-01-05 09:00 CET"
    assert day["precipitation_stops"] == "2027-01-05 11:00 CET"
    assert day["wet_spells"] == ["09:00 to 11:00", "15:00 to 16:00"]
    assert day["wet_between"] == "09:00 and 16:00"
    assert day["longest_dry"] == "00:00 to 09:00 (9 hours)"
    assert day["longest_dry_in_daylight"] == "11:00 to 15:00 (4 hours)"
    for topic in ("rain", "timing"):
        assert "ain from 09:00 until 11:00; wet again 15:00 to 16:00." in describe_forecast("tomorrow", topic)
    assert "in daylight 11:00 to 15:00" in describe_forecast("tomorrow", "dry")
    card = render_card(get_forecast, [get_result(get_forecast, "Oslo", when="tomorrow")], 60)
    assert "in daylight 11:00 to 15:00 (4 hours)" in card


def test_spells_that_have_passed_are_omitted(set_hours):
    set_hours([11, 18, 19])
    day = get_day("today")
    assert day["wet_spells"] == ["18:00 to 20:00"]
    assert day["longest_dry"] == "20:00 to midnight (4 hours)"
    assert day["longest_dry_in_daylight"] == "14:10 to 16:30 (2 hours 20 minutes)"


@pytest.mark.parametrize(("code", "expected_type"), [(RAIN_CODE, "rain"), (SNOW_CODE, "snow")])
def test_current_precipitation_can_stop_on_the_next_day(set_hours, code, expected_type):
    set_hours(range(12, 26), code=code, current_code=code)
    for timing in (get_day("today"), get_weather("Oslo")["today"], get_forecast("Oslo")["overall"]):
        assert timing["wet_now"]
        assert timing["precipitation_type"] == expected_type
        assert timing["precipitation_stops"] == "2027-01-05 02:00 CET"
        assert not {"precipitation_starts", "longest_dry"} & timing.keys()
    assert describe_forecast("now", "timing").endswith(f"{expected_type} until 02:00 on Tuesday 5 January.")
    assert describe_forecast("today", "dry").endswith("no dry spell.")


def test_wet_hour_under_a_dry_sky_is_not_wet_now(set_hours):
    set_hours([14, 15])
    day = get_day("today")
    assert day["dry_now_but_wet_this_hour"]
    assert "wet_now" not in day
    assert describe_forecast("now", "timing").endswith("rain expected from this hour until 16:00.")


def test_wet_current_sky_overrides_a_dry_hour(set_hours):
    set_hours(current_code=RAIN_CODE)
    day = get_day("today")
    assert day["precipitation_stops"] == "2027-01-04 15:00 CET"
    assert day["longest_dry"] == "15:00 to midnight (9 hours)"


def test_null_hour_is_not_dry(set_hours):
    set_hours([24 + 3], null_hours=[24 + 4, 24 + 14])
    day = get_day("tomorrow")
    assert "precipitation_stops" not in day
    assert day["wet_until_at_least"] == "2027-01-05 04:00 CET"
    assert day["longest_dry"] == "05:00 to 14:00 (9 hours)"
    assert day["hours_missing"]


@pytest.mark.parametrize(("null_hours", "expected"), [([], True), ([20], False)])
def test_dry_from_now_needs_every_remaining_hour(set_hours, null_hours, expected):
    set_hours([3], null_hours)
    assert get_day("today").get("dry_from_now", False) == expected


@pytest.mark.parametrize(("today", "hour_count"), [("2027-03-27", 23), ("2027-10-30", 25)])
def test_duration_is_elapsed_time_across_a_dst_transition(set_hours, today, hour_count):
    set_hours()
    with time_machine.travel(datetime.fromisoformat(f"{today}T12:00Z")):
        assert get_day("tomorrow")["longest_dry"] == f"00:00 to midnight ({hour_count} hours)"


def test_daylight_spell_follows_polar_day_and_night():
    assert "longest_dry_in_daylight" not in get_day("tomorrow", "Tromsø")
    summer_day = get_day("2026-06-21", "Tromsø")
    assert summer_day["longest_dry_in_daylight"] == summer_day["longest_dry"]


def test_week_has_each_days_dry_daylight_in_a_small_result(set_hours):
    set_hours([24 * day + 10 for day in range(7)])
    result = get_forecast("Oslo")
    spells = [day["longest_dry_in_daylight"] for day in result["days"][1:]]
    assert spells == ["11:00 to 16:30 (5 hours 30 minutes)"] * 6
    assert result["overall"]["precipitation_starts"] == "2027-01-05 10:00 CET"
    assert len(json.dumps(result)) < 4000


def test_long_list_of_showers_is_truncated(set_hours):
    set_hours(range(24, 48, 2))
    assert get_day("tomorrow")["wet_spells"][5:] == ["10:00 to 11:00", "6 later spells"]


@needs_recordings
def test_spells_match_the_recording_after_a_dst_transition(services):
    response = load_recording("open-meteo/forecast_toronto_imperial_across_dst.json")
    services.overrides["/forecast"] = response
    hourly = response.content["hourly"]
    amounts = zip(hourly["time"], hourly["precipitation"], strict=True)
    wet_times = [time for time, amount in amounts if amount and time.startswith("2026-03-11")]
    with time_machine.travel(datetime(2026, 3, 6, 2, tzinfo=UTC)):
        day = get_day("11 March", "Toronto")
    # The timestamps are in standard time and end their hours, so each is its hour's start in summer time.
    start = datetime.fromisoformat(wet_times[0])
    stop = datetime.fromisoformat(wet_times[-1]) + timedelta(hours=1)
    assert day["precipitation_starts"] == f"{start:%Y-%m-%d %H:%M} EDT"
    assert day["precipitation_stops"] == f"{stop:%Y-%m-%d %H:%M} EDT"
    assert day["longest_dry"] == f"{stop:%H:%M} to midnight ({24 - stop.hour} hours)"


@needs_recordings
def test_openweather_step_covers_the_preceding_three_hours(services, monkeypatch):
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", "made-up-weather-key")
    response = load_recording("openweathermap/forecast_london_kelvin.json")
    services.overrides["openweathermap"] = response
    amounts = {
        step["dt_txt"][8:13]: step["rain"]["3h"] for step in response.content["list"] if "rain" in step
    }
    with time_machine.travel(datetime(2025, 3, 20, 19, tzinfo=UTC)):
        friday, sunday = get_day("21 March", "London"), get_day("23 March", "London")
    assert friday["precipitation"] == round(amounts["21 21"] + amounts["22 00"], 1)
    assert friday["precipitation_starts"] == "2025-03-21 18:00 GMT"
    assert friday["precipitation_stops"] == "2025-03-22 15:00 GMT"
    assert sunday["wet_spells"] == ["12:00 to 15:00"]
    assert sunday["longest_dry"] == "00:00 to 12:00 (12 hours)"
