"""get_forecast for hours, date ranges and the past, compared with the fake's generated values."""

import json
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import time_machine

from chat_tools import get_forecast, get_weather
from chat_tools.declare import ToolError
from chat_tools.geo.places import find_place
from chat_tools.quantity import Quantity
from chat_tools.results import serialize_result
from chat_tools.weather.models import Sky
from chat_tools.weather.presentation.answers import TOPICS, describe_weather
from chat_tools.weather.presentation.phrases import format_sun
from tests.fakes import weather
from tests.fakes.http import Response
from tests.tool_helpers import get_result

TODAY = date(2027, 1, 4)  # a Monday


@pytest.fixture(autouse=True)
def frozen_clock():
    """Sets the time to 14:10 in Oslo on TODAY."""
    with time_machine.travel(datetime(2027, 1, 4, 13, 10, tzinfo=UTC)):
        yield


def make_expected_hour(days_ahead, start_hour):
    """Return the fake's values for Oslo in the hour from `start_hour`, `days_ahead` days after TODAY."""
    return weather.make_hourly_weather(find_place("Oslo").coordinates, days_ahead, start_hour)


def make_expected_days(start_date, end_date):
    """Return the fake's values for Oslo on each day from `start_date` to `end_date`, inclusive."""
    coordinates = find_place("Oslo").coordinates
    day_offsets = range((start_date - TODAY).days, (end_date - TODAY).days + 1)
    return [weather.make_daily_weather(coordinates, offset) for offset in day_offsets]


@pytest.mark.parametrize(
    ("when", "days_ahead", "hours", "period"),
    [
        ("tomorrow morning", 1, range(6, 12), "from 06:00 to 12:00 on Tuesday 5 January (tomorrow)"),
        ("this afternoon", 0, range(14, 18), "from 14:00 to 18:00 on Monday 4 January (today)"),
        ("tonight", 0, range(18, 30), "from 18:00 on Monday 4 January (today) to 06:00 on Tuesday"),
        ("next 24 hours", 0, range(14, 38), "from 14:00 on Monday 4 January (today) to 14:00 on Tuesday"),
        ("yesterday morning", -1, range(6, 12), "from 06:00 to 12:00 on Sunday 3 January (yesterday)"),
        ("2026-07-01 9am to 5pm", -187, range(9, 17), "from 09:00 to 17:00 on Wednesday 1 July 2026"),
    ],
)
def test_part_of_a_day_has_its_hours_and_totals(when, days_ahead, hours, period):
    expected_hours = [make_expected_hour(days_ahead + hour // 24, hour % 24) for hour in hours]
    temperatures = [row["temperature_2m"] for row in expected_hours]
    forecast = get_result(get_forecast, "Oslo", when=when)
    result = serialize_result(forecast)
    overall = result["overall"]
    assert result["period"] == period
    assert (overall["low"], overall["high"]) == (min(temperatures), max(temperatures))
    assert overall["precipitation"] == pytest.approx(sum(row["precipitation"] for row in expected_hours))
    assert ("precipitation_chance_percent" in overall) == (days_ahead >= 0)
    assert ("past" in result) == (days_ahead < 0)
    assert [float(row.temperature.value) for row in forecast.card_rows] == temperatures


def test_precipitation_is_assigned_to_the_hour_in_which_it_falls():
    expected_hours = [make_expected_hour(1, hour) for hour in range(24)]
    assert any(row["precipitation"] for row in expected_hours)
    for hour, row in enumerate(expected_hours):
        result = get_result(get_forecast, "Oslo", when=f"2027-01-05 {hour:02}:00")
        assert float(result.overall.precipitation.value) == row["precipitation"]
        assert describe_weather(result, ["rain"]).startswith(
            "Rain is expected" if row["precipitation"] else "No rain"
        )


def test_rain_answer_for_one_hour_has_chance_and_temperature():
    expected = make_expected_hour(0, 17)
    assert describe_weather(get_result(get_forecast, "Oslo", when="at five"), ["rain"]) == (
        "No rain in Oslo, Norway at 17:00 on Monday 4 January (today): "
        f"{expected['precipitation_probability']}% chance, {expected['temperature_2m']:g}°C."
    )


def test_past_rain_is_not_forecast():
    assert describe_weather(get_result(get_forecast, "Oslo", when="today"), ["rain"]).startswith(
        "No more rain is expected in Oslo"
    )


@pytest.mark.parametrize(
    ("when", "start_date", "end_date"),
    [
        ("the weekend", date(2027, 1, 9), date(2027, 1, 10)),
        ("next week", date(2027, 1, 11), date(2027, 1, 17)),
        ("last week", date(2026, 12, 28), date(2027, 1, 3)),
        ("last March", date(2026, 3, 1), date(2026, 3, 31)),
        ("2026-12-10 to 2027-01-08", date(2026, 12, 10), date(2027, 1, 8)),
        ("2025", date(2025, 1, 1), date(2025, 12, 31)),
        ("2020-01-01 to 2024-12-31", date(2020, 1, 1), date(2024, 12, 31)),
    ],
)
def test_date_range_has_totals_and_extremes_in_a_small_result(when, start_date, end_date):
    expected_days = make_expected_days(start_date, end_date)
    result = get_forecast("Oslo", when=when)
    overall = result["overall"]
    assert overall["day_count"] == len(expected_days)
    assert overall["precipitation"] == pytest.approx(sum(day["precipitation_sum"] for day in expected_days))
    assert overall["wet_days"] == sum(day["precipitation_sum"] > 0 for day in expected_days)
    assert overall["warmest"]["high"] == max(day["temperature_2m_max"] for day in expected_days)
    assert overall["low"] == min(day["temperature_2m_min"] for day in expected_days)
    assert "note" not in result
    assert len(json.dumps(result)) < 3200


@pytest.mark.parametrize(
    ("topic", "fields", "expected"),
    [
        ("temperature", {"high": Quantity(Decimal(49), "°F")}, "Cold in Oslo"),
        ("temperature", {"high": Quantity(Decimal(29), "°C")}, "Hot in Oslo"),
        ("wind", {"wind": Quantity(Decimal(25), "mph")}, "Windy in Oslo"),
        ("wind", {"wind": Quantity(Decimal(19), "km/h")}, "Not windy in Oslo"),
        ("humidity", {"humidity_percent": Decimal(70)}, "Humid in Oslo"),
        ("thunder", {"condition": Sky("thunderstorm", has_thunder=True)}, "Thunderstorms in Oslo"),
        ("thunder", {"condition": Sky("clear")}, "No thunderstorm in Oslo"),
        (
            "clothes",
            {"high": Quantity(Decimal(23), "°C"), "low": Quantity(Decimal(12), "°C"), "chance": Decimal(30)},
            "Take light clothes (a jacket when coldest) and an umbrella in Oslo",
        ),
    ],
)
def test_answer_starts_with_its_level(topic, fields, expected):
    result = get_result(get_forecast, "Oslo", when="tomorrow")
    day = replace(result.overall, **fields)
    assert describe_weather(replace(result, overall=day, days=(day,)), [topic]).startswith(expected)


def test_either_of_two_days_gives_both():
    assert get_forecast("Oslo", when="saturday or sunday") == get_forecast("Oslo", when="saturday and sunday")


def test_forecast_for_now_equals_the_current_weather():
    assert get_forecast("Oslo", when="right now") == get_weather("Oslo")


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        ("15 August", "beyond the forecast, which reaches Tuesday 19 January"),
        ("1939-06-01", "`when` can go back to 1940; got 1939-06-01"),
        ("last 20 years", "up to 10 years"),
        ("tomorrow blorp", "“blorp”"),
    ],
)
def test_unsupported_time_is_rejected_without_a_request(services, when, reason):
    with pytest.raises(ToolError, match=reason):
        get_forecast("Oslo", when=when)
    assert services.requests == []


@pytest.mark.parametrize("days", [0, 40])
def test_invalid_day_count_is_named(days):
    with pytest.raises(ToolError, match=f"`days` must be from 1 to 16; got {days}"):
        get_forecast("Oslo", days)


def test_range_beyond_the_forecast_is_truncated_with_a_note():
    result = get_result(get_forecast, "Oslo", when="the next 20 days")
    assert str(result.period).endswith("to Tuesday 19 January")
    assert describe_weather(result, ["rain"]).endswith("a forecast reaches 16 days at most.")


@pytest.mark.parametrize("when", ["now", "at 5", "tonight", "tomorrow", "the weekend"])
@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_has_a_short_answer_at_any_time(when, topic):
    answer = describe_weather(get_result(get_forecast, "Lisbon", when=when), [topic])
    assert "Lisbon, Portugal" in answer
    assert len(answer) < 220
    assert "I have no" not in answer


def test_missing_historical_field_is_reported():
    result = get_result(get_forecast, "Lisbon", when="2020-05-01")
    assert describe_weather(result, ["uv"]) == "I have no UV figure in Lisbon, Portugal on Friday 1 May 2020."
    assert describe_weather(result, ["air"]).startswith("I have no air quality")


def test_night_has_its_sunset_and_the_next_sunrise():
    point = find_place("Oslo").coordinates
    sunset = weather.make_sun_times(point, TODAY)[1]
    sunrise = weather.make_sun_times(point, date(2027, 1, 5))[0]
    assert describe_weather(get_result(get_forecast, "Oslo", when="tonight"), ["sunset", "sunrise"]) == (
        f"Sunset at {sunset:%H:%M} on Monday in Oslo, Norway. "
        f"Sunrise at {sunrise:%H:%M} on Tuesday in Oslo, Norway."
    )


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("now", "does not rise"),
        ("tomorrow", "does not rise"),
        ("tonight", "does not rise"),
        ("2026-06-21", "does not set"),
    ],
)
def test_polar_day_and_night_have_no_sunrise(when, expected):
    result = get_result(get_forecast, "Tromsø", when=when)
    assert "sunrise" not in json.dumps(serialize_result(result))
    assert describe_weather(result, ["sunrise"]).startswith(f"The sun {expected}")


def test_weather_code_96_is_a_thunderstorm_without_hail(services):
    current = {"time": "2027-01-04T14:00", "weather_code": 96}
    services.overrides["/forecast"] = Response({"utc_offset_seconds": 3600, "current": current})
    assert get_weather("Oslo")["condition"] == "thunderstorm"


def test_warnings_are_reported_as_not_covered():
    for result in (get_result(get_weather, "Oslo"), get_result(get_forecast, "Oslo")):
        assert serialize_result(result)["warnings"] == "not covered"
        assert "not covered" in describe_weather(result, ["warnings"])


def test_result_for_24_hours_is_under_1150_characters():
    """This JSON averages about 2.9 characters per token."""
    result = get_forecast("Bergen", when="Wednesday 9am to Thursday 9am")
    assert result["overall"]["snowfall"]
    assert len(json.dumps(result, ensure_ascii=False, separators=(",", ":"))) < 1150


def test_time_is_rounded_down_to_its_hour():
    result = get_forecast("Oslo", when="17:30")
    assert result["period"] == "from 17:00 to 18:00 on Monday 4 January (today)"
    assert result["overall"]["temperature"] == make_expected_hour(0, 17)["temperature_2m"]


def test_night_lists_sunset_before_sunrise():
    assert format_sun(get_result(get_forecast, "Oslo", when="tonight").overall.sun).startswith("sunset at")


@pytest.mark.parametrize("topics", [[], ["sky"]])
def test_answer_for_several_days_has_their_highs_and_lows(topics):
    answer = describe_weather(get_result(get_forecast, "Oslo", when="the weekend"), topics)
    for day in make_expected_days(date(2027, 1, 9), date(2027, 1, 10)):
        assert f"high {day['temperature_2m_max']:g}°C" in answer
        assert f"low {day['temperature_2m_min']:g}°C" in answer


def test_range_that_starts_before_dawn_lists_sunrise_first():
    with time_machine.travel(datetime(2027, 1, 4, 18, 47, tzinfo=UTC)):
        assert format_sun(get_result(get_forecast, "Tokyo", when="hourly").overall.sun).startswith(
            "sunrise at"
        )
