"""convert_time with `end_time`."""

import random
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine

from chat_tools import convert_time
from chat_tools.fields import format_fields
from tests.integration.chat_tools.datetimes.helpers import get_line_answer, render_line
from tests.tool_helpers import capture_tool_error, get_result

ZONE_NAMES = [
    "America/New_York",
    "Europe/London",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Auckland",
]
ZONE_NAMES += ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Pacific/Honolulu"]
CLOCK_CHANGE_DATES = [(3, 14), (3, 28), (4, 4), (9, 26), (10, 3), (10, 31), (11, 7)]


@pytest.mark.parametrize("end_format", ["%H:%M", "%A %H:%M", "%d %B %H:%M", "%Y-%m-%d %H:%M"])
def test_elapsed_time_matches_zoneinfo_around_clock_changes(end_format):
    generator = random.Random(23)
    for _ in range(150):
        origin, target = generator.choices(ZONE_NAMES, k=2)
        instant = datetime(2027, *generator.choice(CLOCK_CHANGE_DATES), tzinfo=UTC)
        instant += timedelta(minutes=5 * generator.randint(-400, 150))
        expected = timedelta(minutes=5 * generator.randint(13, 270))
        start, end = instant.astimezone(ZoneInfo(origin)), (instant + expected).astimezone(ZoneInfo(target))
        if start.fold or end.fold:  # a repeated hour is taken as its first occurrence
            continue
        result = get_result(convert_time, f"{start:%Y-%m-%d %H:%M}", origin, target, format(end, end_format))
        assert (result.elapsed, result.target.moment.isoformat()) == (expected, end.isoformat())


@pytest.mark.parametrize(
    ("time", "origin", "target", "end_time", "expected"),
    [
        ("10pm", "Los Angeles", "Sydney", "8am", "15 hours"),
        ("10pm", "Los Angeles", "Sydney", "8am +2", "15 hours"),
        ("Tuesday 00:30", "Auckland", "Honolulu", "10:15am", "8 hours 45 minutes"),
        ("Tuesday 00:30", "Auckland", "Honolulu", "Monday 10:15am", "8 hours 45 minutes"),
        ("Friday 6pm", "Boston", "Dublin", "5am the next day", "6 hours"),
        ("Friday 6pm", "Boston", "Dublin", "Monday 5am", "2 days 6 hours"),
        ("6pm", "Boston", "Dublin", "at 5", "6 hours"),
        ("6pm", "Boston", "Dublin", "noon", "13 hours"),
        ("6pm", "Boston", "", "6am UTC+1", "6 hours"),
        ("6pm", "Boston", "", "6am Paris time", "6 hours"),
        ("6pm", "Boston", "Dublin", "2027-01-05T06:00+01:00", "6 hours"),
        ("31 December 6pm", "Boston", "Dublin", "1 January 5am", "6 hours"),
        ("2027-10-31 00:45", "UTC", "London", "01:30", "45 minutes"),
    ],
)
def test_end_time_forms(time, origin, target, end_time, expected):
    assert convert_time(time, origin, target, end_time)["elapsed"] == expected


def test_tomorrow_is_that_of_the_first_place():
    with time_machine.travel(datetime(2027, 1, 5, 1, tzinfo=UTC).timestamp()):
        assert convert_time("9pm", "Boston", "Dublin", "8am tomorrow")["elapsed"] == "6 hours"


@pytest.mark.parametrize(
    ("time", "end_time", "expected", "alternative"),
    [
        ("9am", "9:10", "19 hours 10 minutes", "7 hours 10 minutes"),
        ("2027-10-30 14:00", "01:30", "6 hours 30 minutes", "7 hours 30 minutes"),
        ("2027-11-07 01:30", "13:00", "7 hours 30 minutes", "6 hours 30 minutes"),
        ("2027-07-01 09:00 EST", "21:00", "7 hours", "6 hours"),
    ],
)
def test_note_has_the_other_meaning(time, end_time, expected, alternative):
    result = convert_time(time, "New York", "London", end_time)
    assert result["elapsed"] == expected
    assert result["note"].endswith(f"the elapsed time is {alternative}.")


@pytest.mark.parametrize(
    ("time", "end_time", "expected"),
    [
        ("Friday 6pm", "Friday 10pm", "before the start"),
        ("Friday 9pm", "Friday 11pm", "before the start"),
        ("10 March 6pm", "1 March 6am", "before the start"),
        ("2027-03-27 14:00", "01:30", "the clocks skip it"),
        ("6pm", "Monday", "`end_time` must be one time of day"),
        ("6pm", "9-5", "`end_time` must be one time of day"),
        ("6pm", "6am maybe", "“maybe”"),
        ("9-5", "6am", "`time` must be one time of day"),
        ("Friday", "6am", "`time` must be one time of day"),
    ],
)
def test_invalid_start_or_end_is_rejected(time, end_time, expected):
    assert expected in capture_tool_error(convert_time, time, "New York", "London", end_time)


def test_answer_card_and_field_state_the_elapsed_time():
    line = "/time 6pm New York to 6:10am London"
    assert get_line_answer(line).startswith("It is 7 hours 10 minutes from 18:00")
    assert re.search(r"London.* 06:10 +Tue 5 Jan .* 7 h 10 min later", render_line(line, 100))
    result = get_result(convert_time, "6pm", "New York", "London", "6:10am")
    assert format_fields(result)["elapsed"].text == "7 hours 10 minutes"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1800 New York to 0610 London", "7 hours 10 minutes"),
        ("18:00 New York to 06:10+1 London", "7 hours 10 minutes"),
        ("3pm London to 10am New York", "0 minutes"),
    ],
)
def test_timetable_forms_and_the_same_instant(text, expected):
    assert get_line_answer(f"/time {text}").startswith(f"It is {expected} from")
