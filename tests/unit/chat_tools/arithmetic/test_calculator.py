"""The calculator: arithmetic, unit conversions and date arithmetic."""

from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import calculate
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from tests.tool_helpers import get_result


def get_calculator_answer(expression):
    """Return the calculator's answer text for `expression`."""
    return calculate.guide.tell(get_result(calculate, expression), [])


def test_parsed_expression_is_shown_only_if_it_differs():
    assert (
        get_calculator_answer("(150+23)-15%") == "`(150+23)-15%` = 147.05 (read as `(150 + 23) * (1 - 15%)`)"
    )
    assert get_calculator_answer("2^3*(1+2)") == "`2^3*(1+2)` = 24"


def test_locale_applies_only_to_numbers_in_the_user_message(monkeypatch):
    monkeypatch.setenv("LC_ALL", "es_ES.UTF-8")
    current_context.set(ToolContext().with_input("/calc 1,125 + 2,375", is_command=True))
    assert get_calculator_answer("1,125 + 2,375") == "`1,125 + 2,375` = 3.5 (read as `1.125 + 2.375`)"
    assert calculate("1.125 * 2")["result"] == "2.25"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("5 miles in km", "= 8.04672 kilometers"),
        ("70 F to C", "≈ 21.1111 °C"),
        ("32°F in °C", "= 0 °C"),
        ("3 cups in ml", "≈ 709.765 milliliters (read as `3 US cups`)"),
        ("5 ft 10 in in cm", "= 177.8 centimeters"),
        ("5'10\" to cm", "= 177.8 centimeters"),
        ("10 in to cm", "= 25.4 centimeters"),
        ("180 cm in feet and inches", "5 feet 10.87 inches"),
        ("how many cups in half a gallon", "= 8 US cups"),
        ("100 sq ft to m2", "≈ 9.29030 square meters"),
        ("30 mpg in l/100km", "≈ 7.84049 l/100 km"),
        ("1 GB in Mb", "= 8,000 megabits"),
        ("2027-12-25 - 2027-01-04", "= 355 days"),
        ("2027-01-04 - 2027-12-25", "= -355 days"),
        ("days between 2027-12-25 and 2027-01-04", "= 355 days"),
        ("days between 1 March and 15 August", "= 167 days"),
        ("how many days until christmas", "= 207 days"),
        ("2028-01-31 + 1 month", "= Tuesday 2028-02-29"),
        ("ninety days before 2027-06-01", "= Wednesday 2027-03-03"),
        ("years between 1990-05-02 and today", "37 years and 30 days"),
        ("17:30 - 9:15", "= 8.25 hours"),
    ],
)
def test_unit_and_date_expressions_are_answered(expression, expected):
    with time_machine.travel(datetime(2027, 6, 1, 12, tzinfo=UTC).timestamp()):
        assert expected in get_calculator_answer(expression)


def test_pint_depends_on_the_users_country_and_is_named(set_zone):
    assert "473.176 milliliters (read as `1 US pint`)" in get_calculator_answer("1 pint in ml")
    set_zone("Europe/London")
    assert "568.261 milliliters (read as `1 imperial pint`)" in get_calculator_answer("1 pint in ml")
    assert "473.176" in get_calculator_answer("1 US pint in ml")


def test_day_count_is_an_integer_across_a_dst_transition(set_zone):
    set_zone("Europe/London")
    assert calculate("2027-03-29 - 2027-03-27")["result"] == "2"
    assert calculate("hours between 2027-03-27 and 2027-03-29")["result"] == "47"


def test_calories_have_a_note_about_kilocalories():
    assert "kcal" in calculate("500 calories in kj")["note"]
    assert calculate("500 kcal in kj")["result"] == "2092"


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("2027-01-04 * 2", "looks like a date"),
        ("2027-12-25 - 5", "not a date"),
        ("2027-02-30 - 2027-01-01", "2027-02-30"),
        ("9990-01-01 + 99 years", "outside the years"),
    ],
)
def test_invalid_date_expression_is_rejected(expression, reason):
    with pytest.raises(ToolError, match=reason):
        calculate(expression)


def test_dates_with_the_year_last_are_not_subtracted_as_numbers():
    assert calculate("25-12-2027 - 14-01-2027")["result"] == "345"


def test_days_between_years_that_resemble_clock_times():
    assert calculate("days between 2000 and 2030")["result"] == "10958"


@pytest.mark.parametrize("hour", [0, 6, 10, 18, 23])
@pytest.mark.parametrize("day", [24, 27, 28])  # DST starts on the 28th
def test_clock_arithmetic_is_independent_of_the_current_time(set_zone, day, hour):
    set_zone("Europe/London")
    expected = {
        "17:30 - 9:15": "8.25",
        "9:15 - 17:30": "-8.25",
        "22:00 to 6:00": "8",
        "9:00 to 5:30": "8.5",
        "hours between 10pm and 6am": "8",
        "2027-01-05 17:30 - 9:15": "8.25",
        "9:15 + 2:30": " 11:45",
        "9:15+45m": " 10:00",
        "9:15 + 2 hours": " 11:15",
        "noon - 1h30": " 10:30",
        "2027-01-04 11:40 + 13 hours 50 minutes": "2027-01-05 01:30",
        "2026-03-28 23:00 + 3h": "2026-03-29 03:00",
    }
    with time_machine.travel(datetime(2027, 3, day, hour, 47, tzinfo=UTC).timestamp()):
        today = str(datetime.now().date())
        actual = {expression: calculate(expression)["result"].removeprefix(today) for expression in expected}
    assert actual == expected


def test_countdown_to_the_current_hour_ends_tomorrow(set_zone):
    set_zone("Europe/London")
    with time_machine.travel(datetime(2027, 1, 4, 17, 30, tzinfo=UTC).timestamp(), tick=False):
        assert calculate("hours until 5pm")["result"] == "23.5"


@pytest.mark.parametrize(
    ("text", "expected_tool"),
    [
        ("5000 yen in pounds", "convert_currency"),
        ("$100 to euros", "convert_currency"),
        ("5 pounds in kg", "calculate"),
        ("2 pounds in cup", "calculate"),
        ("mon to fri", "calculate"),
    ],
)
def test_command_routes_currencies_to_convert_currency(text, expected_tool):
    assert [call.tool for call in calculate.guide.command.parse(text)] == [expected_tool]
