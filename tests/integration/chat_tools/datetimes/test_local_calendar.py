"""Business days and feasts follow the calendar of the place."""

from datetime import UTC, date, datetime, timedelta

import holidays
import pytest

from chat_tools import convert_time, get_time, plan_meeting
from chat_tools.declare import ToolError
from chat_tools.parsing.datetimes.resolver import parse_when
from tests.integration.chat_tools.datetimes.helpers import get_line_answer, run_line


@pytest.mark.parametrize(
    ("place", "when", "expected_date", "expected_note"),
    [
        ("Boston", "in 10 business days", "2027-01-19", "Martin Luther King Jr. Day on Mon 18 Jan"),
        ("London", "in 10 business days", "2027-01-18", "no public holiday"),
        ("London", "5 business days ago", "2026-12-23", "3 public holidays"),
        ("Munich", "in 2 business days", "2027-01-07", "Epiphany"),
        ("Berlin", "in 2 business days", "2027-01-06", "no public holiday"),
        ("Riyadh", "in 4 business days", "2027-01-10", "Fridays and Saturdays"),
        ("Riyadh", "1 business day ago", "2027-01-03", "Fridays and Saturdays"),
        ("Boston", "in 0 business days", "2027-01-04", "Saturdays and Sundays"),
        ("EST", "in 10 business days", "2027-01-18", "holidays of a time zone are not known"),
        ("Athens", "1 business day after Easter", "2027-05-05", "Orthodox Easter is on Sunday 2 May"),
    ],
)
def test_business_days_skip_the_local_weekend_and_holidays(place, when, expected_date, expected_note):
    result = get_time(place, when)
    assert result["date"] == expected_date
    assert expected_note in result["note"]


@pytest.mark.parametrize("count", [30_000, -30_000])
def test_business_days_beyond_the_holiday_data_skip_only_weekends(count):
    calendar = holidays.country_holidays("IL")
    expected = date(2027, 1, 4)
    for _ in range(abs(count)):
        expected += timedelta(count // abs(count))
        while expected.weekday() in (4, 5) or expected in calendar:
            expected += timedelta(count // abs(count))
    result = get_time("Tel Aviv", f"{abs(count)} business days {'later' if count > 0 else 'ago'}")
    assert result["date"] == expected.isoformat()
    assert "not known for some of those dates" in result["note"]


def test_business_days_beyond_the_year_9999_are_rejected():
    with pytest.raises(ToolError):
        get_time("Boston", "in 99999999999 business days")


def test_conversion_and_meeting_use_the_first_places_calendar():
    assert convert_time("in 10 business days", "Boston", "London")["from"]["iso"].startswith("2027-01-19")
    assert plan_meeting(["Boston", "London"], "in 10 business days")["times"][0]["date"] == "2027-01-19"


def test_parser_defaults_to_the_users_holidays(set_zone):
    set_zone("America/New_York")
    assert parse_when("in 10 business days", datetime.now(UTC)).start.date() == date(2027, 1, 19)


@pytest.mark.parametrize(
    ("text", "expected_date", "expected_occasion"),
    [
        ("until Easter in Athens", "2027-05-02", "Orthodox Easter"),
        ("since Easter in Athens", "2026-04-12", "Orthodox Easter"),
        ("Athens Easter 2028", "2028-04-16", None),
        ("until Good Friday in Bucharest", "2027-04-30", "Orthodox Good Friday"),
        ("until Easter Monday in Belgrade", "2027-05-03", "Orthodox Easter Monday"),
        ("until Easter in Moscow", "2027-05-02", "Orthodox Easter"),
        ("until Easter in Kyiv", "2027-05-02", "Orthodox Easter"),
        ("until Easter in Minsk", "2027-05-02", "Orthodox Easter"),
        ("until Easter in Yerevan", "2027-03-28", None),
        ("until Easter in Rome", "2027-03-28", None),
        ("until Easter in Tokyo", "2027-03-28", None),
        ("until Christmas in Moscow", "2027-01-07", "Orthodox Christmas"),
        ("until Christmas Eve in Belgrade", "2027-01-06", "Orthodox Christmas Eve"),
        ("until Christmas in Podgorica", "2027-01-07", "Orthodox Christmas"),
        ("until Christmas in Athens", "2027-12-25", None),
        ("until Christmas in Kyiv", "2027-12-25", None),
        ("until Thanksgiving in Toronto", "2027-10-11", "Thanksgiving Day"),
        ("until Thanksgiving in Halifax, Canada", "2027-10-11", "Thanksgiving Day"),
        ("until Thanksgiving in Tokyo", "2027-11-25", None),
    ],
)
def test_feast_has_the_local_date(text, expected_date, expected_occasion):
    _, [result] = run_line(f"/time {text}")
    assert (result["date"], result.get("occasion")) == (expected_date, expected_occasion)


def test_answer_labels_an_orthodox_feast():
    assert "Orthodox Easter, Sunday 2 May 2027, is in 118 days" in get_line_answer(
        "/time until Easter in Athens"
    )
