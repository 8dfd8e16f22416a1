"""get_time and /time: current times, dates, countdowns and holidays."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import get_time
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.results import serialize_result
from tests.integration.chat_tools.datetimes.helpers import get_line_answer, render_line, run_line
from tests.tool_helpers import get_result


@pytest.mark.parametrize(
    ("text", "topic", "expected"),
    [
        ("12:30 tonight", "", "00:30 (12:30 am) on Tuesday 5 January 2027 is in 14 hours 30 minutes"),
        ("until Christmas", "", "Saturday 25 December 2027 is in 355 days"),
        ("since new year", "time_until", "Friday 1 January 2027 was 3 days ago"),
        ("until 9:30am in London", "", "on Tuesday 5 January 2027 is in 23 hours 30 minutes"),
        ("1 January 1850 in London", "", "Tuesday 1 January 1850"),
        ("in 90 days", "date", "Sunday 4 April 2027"),
        ("next Friday", "", "next week's is Friday 15 January 2027"),
        ("Tokyo in 3 hours", "", "22:00 (10:00 pm) on Monday 4 January 2027 is in 3 hours"),
        ("until Labor Day in Boston", "", "Labor Day, Monday 6 September 2027, is in 245 days"),
        ("Memorial Day in Boston", "", "Monday 31 May 2027"),
        ("chinese new year", "", "Saturday 6 February 2027"),
        ("Toronto thanksgiving", "", "Monday 11 October 2027"),
        ("holidays Japan", "", "11 January 2027, Foundation Day on Thursday 11 February"),
        ("next holiday Japan", "", "The next is Coming of Age Day on Monday 11 January 2027"),
        ("holidays Japan 2028", "", "from Saturday 1 January 2028 to Sunday 31 December 2028"),
        ("holidays in Japan 10-20 January", "", "20 January 2027: Coming of Age Day"),
        ("holidays in Japan 10 to 20 January", "", "20 January 2027: Coming of Age Day"),
        ("Tokyo January 10-20", "", "It spans 11 days"),
        ("9:15 + 14 hours", "", "23:15 (11:15 pm) on Monday 4 January"),
        ("holidays in Munich this month", "", "Epiphany on Wednesday 6 January 2027"),
        ("holidays London March", "", "Easter Monday on Monday 29 March 2027"),
        ("next clock change London", "", "forward 1 hour at 01:00 on Sunday 28 March 2027"),
        ("Sydney", "clock_change", "back 1 hour at 03:00 on Sunday 4 April 2027"),
        ("Tokyo", "clock_change", "do not change"),
        ("Reno", "zone", "Pacific Time (PST), America/Los_Angeles, UTC-08:00"),
        ("Rome", "zone", "Central European Time (CET)"),
        ("Taipei", "zone", "is CST, Asia/Taipei"),
        ("China Standard Time", "", "18:00"),
        ("UK time", "", "10:00"),
        ("east coast", "", "05:00"),
        ("AEST", "", "Queensland, on AEST all year, it is 20:00"),
        ("between Boston and Kathmandu", "time_difference", "10 hours 45 minutes ahead of Boston"),
        ("London to New York on 17 March", "time_difference", "4 hours behind London"),
    ],
)
def test_command_answers_date_and_time_questions(text, topic, expected):
    assert expected in get_line_answer(f"/time {text}", *topic.split())


def test_holidays_are_in_the_json_only_on_request(set_zone):
    set_zone("Europe/Madrid")
    assert "holidays" not in get_time()
    result = get_time(when="next day off")
    assert (result["holidays_of"], result["next_holiday"]["date"]) == ("Spain", "2027-01-06")


def test_holiday_topic_without_when_gives_the_holiday_and_the_time():
    with time_machine.travel(datetime(2027, 1, 11, 3, tzinfo=UTC).timestamp(), tick=False):
        report = get_result(get_time, "Tokyo")
    answer = get_time.guide.tell(report, ["holiday"])
    assert "is a public holiday in Japan: Coming of Age Day" in answer
    assert "it is 12:00" in answer
    assert "holidays" not in serialize_result(report)


def test_time_zone_has_no_holidays():
    result = get_time("EST", "next holiday")
    assert "holidays" not in result
    assert "not known" in result["note"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [("/time 25:00 London to Tokyo", "25:00"), ("/time until doomsday", "doomsday"), ("/meet", "/set zones")],
)
def test_command_error_names_its_cause(line, reason):
    with pytest.raises(ToolError, match=reason):
        run_line(line)


def test_current_time_does_not_import_holidays_or_zone_boundaries():
    code = """
import sys
from chat_tools import get_time
get_time("Tokyo")
report = get_time.__wrapped__("Tokyo")
get_time.guide.tell(report, ["time"])
get_time.guide.card([report], 80)
print("holidays" in sys.modules or "tzfpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_countdown_to_a_year_that_resembles_a_clock_time():
    assert get_time(when="until 2030")["date"] == "2030-01-01"


@pytest.mark.parametrize("topic", ["date", "zone"])
def test_date_and_zone_answers_include_the_time(topic):
    assert get_line_answer("/time Tokyo", topic).endswith(". It is 19:00 (7:00 pm).")


def test_zone_answer_defaults_to_the_local_zone():
    assert get_line_answer("/time", "zone").startswith("Your time zone is ")


@pytest.mark.parametrize("text", ["east", "west", "the east", "North", "in the south", "north-west"])
def test_compass_direction_is_rejected_as_a_place(text):
    with pytest.raises(ToolError, match="is a direction"):
        get_time(text)


def test_command_without_arguments_shows_the_configured_zones():
    current_context.set(ToolContext().with_input("/time", is_command=True))
    assert "/set zones" in get_line_answer("/time")
    assert "same time" not in get_line_answer("/time") + render_line("/time", 70)
    current_context.set(ToolContext(zones=["Tokyo", "Lima"]))
    assert [clock["time"] for clock in run_line("/time")[1][1:]] == ["19:00", "05:00"]


@pytest.mark.parametrize(
    ("local_zone", "place", "iso", "difference"),
    [
        ("Europe/Paris", "Boston", "2027-01-01T18:30:00-05:00", "6 hours behind you"),
        ("America/New_York", "Tokyo", "2027-01-02T08:30:00+09:00", "14 hours ahead of you"),
        ("UTC", "Kathmandu", "2027-01-02T05:15:00+05:45", "5 hours 45 minutes ahead of you"),
        ("Pacific/Kiritimati", "Honolulu", "2027-01-01T13:30:00-10:00", "24 hours behind you"),
        ("UTC", "UTC+5", "2027-01-02T04:30:00+05:00", "5 hours ahead of you"),
        ("Europe/London", "Dublin", "2027-01-01T23:30:00+00:00", "the same time as you"),
    ],
)
def test_offset_difference_is_correct_across_midnight(set_zone, local_zone, place, iso, difference):
    with time_machine.travel(datetime(2027, 1, 1, 23, 30, tzinfo=UTC).timestamp(), tick=False):
        set_zone(local_zone)
        result = get_time(place)
    assert (result["iso"], result["difference"]) == (iso, difference)


def test_ambiguous_abbreviation_has_a_note_with_its_zone():
    assert "Asia/Kolkata" in get_time("IST")["note"]


def test_observance_is_found_only_where_its_date_is_known():
    assert get_time("Boston", "Mother's Day")["date"] == "2027-05-09"
    with pytest.raises(ToolError, match="not known for London"):
        get_time("London", "Mother's Day")
