"""The usual weather, compared with means that are calculated from the fake's generated values."""

import json
from datetime import UTC, date, datetime, timedelta
from statistics import fmean

import pytest
import time_machine

from chat_tools import get_forecast
from chat_tools.geo.places import find_place
from chat_tools.http.open_meteo import calculate_weight
from tests.fakes import weather
from tests.fakes.http import Response
from tests.tool_helpers import capture_tool_error, get_result, render_card

NOW = datetime(2027, 1, 4, 13, 10, tzinfo=UTC)
TODAY = NOW.date()  # a Monday
YEARS = range(2017, 2027)
ROUNDING_TOLERANCE = 0.0501


@pytest.fixture(autouse=True)
def frozen_clock():
    with time_machine.travel(NOW):
        yield


def calculate_expected(start_dates, day_count):
    """Return the fake's means for Oslo over `day_count` days from each of `start_dates`."""
    coordinates = find_place("Oslo").coordinates
    offsets = [(start - TODAY).days + index for start in start_dates for index in range(day_count)]
    days = [weather.make_daily_weather(coordinates, offset) for offset in offsets]
    high = fmean(day["temperature_2m_max"] for day in days)
    low = fmean(day["temperature_2m_min"] for day in days)
    return {
        "day_count": day_count,
        "mean_high": high,
        "mean_low": low,
        "mean": (high + low) / 2,
        "precipitation": sum(day["precipitation_sum"] for day in days) / len(start_dates),
        "snowfall": sum(day["snowfall_sum"] for day in days) / len(start_dates),
        "wet_days": sum(day["precipitation_sum"] > 0 for day in days) / len(start_dates),
    }


def assert_matches(averages, start_dates, day_count):
    expected = calculate_expected(start_dates, day_count)
    assert {"snowfall": 0} | averages == pytest.approx(expected, abs=ROUNDING_TOLERANCE)


def list_anniversaries(month, day, years=YEARS):
    return [date(year, month, day) for year in years]


@pytest.mark.parametrize(
    ("when", "start_dates", "day_count", "years"),
    [
        ("usually in April", list_anniversaries(4, 1), 30, "2017 to 2026"),
        ("typically on 14 July", list_anniversaries(7, 14), 1, "2017 to 2026"),
        ("3 to 9 May on average", list_anniversaries(5, 3), 7, "2017 to 2026"),
        ("usually", list_anniversaries(1, 4), 1, "2017 to 2026"),
        ("usually at this time of year", list_anniversaries(1, 4), 1, "2017 to 2026"),
        ("normally tonight", list_anniversaries(1, 4), 1, "2017 to 2026"),
        ("usually this weekend", list_anniversaries(1, 9), 2, "2017 to 2026"),
        ("usually in February", list_anniversaries(2, 1), 28, "2017 to 2026"),
        ("usually 29 February", [date(year, 3, 1) - timedelta(1) for year in YEARS], 1, "2017 to 2026"),
        (
            "usually 28 December to 3 January",
            list_anniversaries(12, 28, range(2016, 2026)),
            7,
            "2016/2017 to 2025/2026",
        ),
    ],
)
def test_usual_weather_is_the_mean_of_ten_years(when, start_dates, day_count, years):
    result = get_forecast("Oslo", when=when)
    assert_matches(result["usual"], start_dates, day_count)
    assert result["basis"] == f"mean of {years}, not a forecast"


@pytest.mark.parametrize(
    ("when", "start_date", "day_count", "basis"),
    [
        ("usually", TODAY, 1, "forecast"),
        ("usually on 2 January", date(2027, 1, 2), 1, "actual"),
        ("usually next week", date(2027, 1, 11), 7, "forecast"),
        ("usually last March", date(2026, 3, 1), 31, "actual"),
        ("usually in January", date(2027, 1, 1), 19, "actual and forecast"),
    ],
)
def test_comparison_covers_the_same_dates(when, start_date, day_count, basis):
    result = get_forecast("Oslo", when=when)
    comparison = result["comparison"]
    actual, usual = comparison["weather"], comparison.get("usual", result["usual"])
    assert comparison["basis"] == basis
    assert_matches(actual, [start_date], day_count)
    assert_matches(usual, list_anniversaries(start_date.month, start_date.day), day_count)
    keys = {"high": "mean_high", "low": "mean_low", "mean": "mean", "precipitation": "precipitation"}
    expected = {name: actual[key] - usual[key] for name, key in keys.items()}
    assert comparison["difference_from_usual"] == pytest.approx(expected)


def test_answer_and_card_state_the_difference():
    result = get_result(get_forecast, "Oslo", when="usually")
    difference = round(float(result.comparison.weather.high.value - result.overall.high.value), 1)
    answer = get_forecast.guide.tell(result, ["temperature"])
    assert f"{abs(difference):g}°C {'warmer' if difference > 0 else 'colder'} than usual" in answer
    card = render_card(get_forecast, [result], 58)
    assert f"{difference:+g}°C" in card
    assert all("mean of 2017 to 2026, not a forecast" in text for text in (answer, card))
    assert get_forecast.guide.tell(result, ["wind"]).startswith("Usual figures are only for")


def test_year_has_its_months_in_a_small_result():
    result = get_forecast("Oslo", when="usually 2026")
    assert_matches(result["months"]["June"], list_anniversaries(6, 1, range(2016, 2026)), 30)
    assert len(json.dumps(result)) < 4000


def test_imperial_units_are_converted():
    result = get_forecast("Oslo", when="usually in April", units="imperial")
    expected = calculate_expected(list_anniversaries(4, 1), 30)
    assert result["units"] == {"temperature": "°F", "precipitation": "inch", "snowfall": "inch"}
    assert result["usual"]["mean_high"] == pytest.approx(expected["mean_high"] * 1.8 + 32, abs=0.1)
    assert result["usual"]["precipitation"] == pytest.approx(expected["precipitation"] / 25.4, abs=0.005)


def test_requests_have_minimum_weight_and_are_cached(services, monkeypatch):
    monkeypatch.setattr(weather, "REQUEST_DURATION_SECONDS", 0.02)  # a sixth concurrent request gets HTTP 429
    assert "comparison" not in get_forecast("Oslo", when="usually in May")
    with time_machine.travel(NOW + timedelta(days=7)):
        get_forecast("Oslo", when="normally in May")
    assert [calculate_weight(request.query) for request in services.requests] == [1] * 10


def set_null_years(services, years):
    def respond(request):
        response = weather.ROUTES[request.host](request)
        if int(request.query["start_date"][:4]) in years:
            response.content["daily"]["precipitation_sum"][3] = None
        return response

    services.overrides["/v1/archive"] = respond


def test_year_with_a_null_is_omitted_and_named(services):
    set_null_years(services, [2019])
    result = get_forecast("Oslo", when="usually in April")
    assert_matches(result["usual"], list_anniversaries(4, 1, set(YEARS) - {2019}), 30)
    assert "omits 2019" in result["note"]


def test_too_few_complete_years_are_refused(services):
    set_null_years(services, range(2017, 2023))
    assert "only 4 of the last 10 years" in capture_tool_error(get_forecast, "Oslo", 7, "usually in April")


def test_failed_forecast_leaves_the_usual_weather(services):
    services.overrides["/v1/forecast"] = Response({}, 503)
    result = get_forecast("Oslo", when="usually")
    assert "usual" in result
    assert "no actual or forecast figures" in result["note"]


@pytest.mark.parametrize(
    ("when", "reason"),
    [("usually last 3 years", "up to a year"), ("usually blorp", "“blorp”"), ("15 August", "Add “usually”")],
)
def test_invalid_time_is_rejected_without_a_request(services, when, reason):
    assert reason in capture_tool_error(get_forecast, "Oslo", 7, when)
    assert services.requests == []
