"""plan_meeting, /meet and the grid of working hours."""

import re
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import plan_meeting
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from tests.integration.chat_tools.datetimes.helpers import get_line_answer, render_line, run_line
from tests.tool_helpers import capture_tool_error


@pytest.mark.parametrize(
    ("day", "overlap_hours", "london_start"),
    [
        ("10 March", 3, "14:00"),
        ("17 March", 4, "13:00"),
        ("31 March", 3, "14:00"),
        ("3 November", 4, "13:00"),
    ],
)
def test_overlap_follows_each_places_dst_transition(day, overlap_hours, london_start):
    plan = plan_meeting(["London", "New York"], day)
    assert plan["overlap_hours"] == overlap_hours
    assert [local_time["start"] for local_time in plan["times"]] == [london_start, "09:00"]


def test_date_range_has_a_note_about_its_dst_transition():
    assert "from Sun 28 Mar" in plan_meeting(["London, New York"], "22 March to 2 April")["note"]


def test_closest_slot_is_offered_without_an_overlap():
    plan = plan_meeting(["London", "New York", "Tokyo"], "tomorrow")
    assert plan["overlap_hours"] == 0
    assert [(local_time["start"], "outside_work" in local_time) for local_time in plan["times"]] == [
        ("12:30", False),
        ("07:30", True),
        ("21:30", True),
    ]


def test_saturday_in_another_zone_is_not_working_time():
    assert plan_meeting(["Los Angeles", "Sydney"], "Thursday")["overlap_hours"] == 3
    assert plan_meeting(["Los Angeles", "Sydney"], "Friday")["overlap_hours"] == 0


def test_holiday_is_reported_or_avoided():
    assert "Martin Luther King" in plan_meeting(["London", "Boston"], "18 January")["note"]
    assert plan_meeting(["London", "Boston"], "18 to 22 January")["times"][0]["date"] == "2027-01-19"


def test_command_defaults_to_the_zones_setting():
    current_context.set(ToolContext(zones=["Paris, Oslo", "Paris, Texas"]))
    _, [plan] = run_line("/meet tomorrow")
    assert [local_time["start"] for local_time in plan["times"]] == ["16:00", "16:00", "09:00"]
    assert render_line("/meet tomorrow", 100).count("[09") == 3


@pytest.mark.parametrize("width", [56, 100])
def test_grid_aligns_simultaneous_hours(width):
    _, _, london_row, _, new_york_row, marker_row, _ = render_line(
        "/meet London, New York 17 March", width
    ).splitlines()
    column = marker_row.index("▲")
    assert (london_row[column : column + 2], new_york_row[column - 1 : column + 2]) == ("13", "[09")
    assert marker_row.count("▲▲") == 4


@pytest.mark.parametrize(
    ("line", "date", "start", "end"),
    [
        ("/meet London, Delhi tomorrow for 2 hours", "2027-01-05", "09:00", "11:30"),
        ("/meet London, Delhi for an hour tomorrow", "2027-01-05", "09:00", "11:30"),
        ("/meet London, New York 30 minutes", "2027-01-04", "14:00", "17:00"),
        ("/meet London, Paris tomorrow 10am for 90 min", "2027-01-05", "10:00", "11:30"),
        ("/meet London, New York tomorrow for 4 hours", "2027-01-05", "14:00", "18:00"),
        ("/meet London, Paris tomorrow 10am for an hour and a half", "2027-01-05", "10:00", "11:30"),
        ("/meet London, Paris tomorrow 10am for two hours 15 minutes", "2027-01-05", "10:00", "12:15"),
        ("/meet London, Paris tomorrow 10am for 2h", "2027-01-05", "10:00", "12:00"),
        ("/meet London, Paris in 2 hours", "2027-01-04", "12:00", "13:00"),
    ],
)
def test_duration_is_not_parsed_as_the_start_time(line, date, start, end):
    _, [plan] = run_line(line)
    assert [plan["times"][0][field] for field in ("date", "start", "end")] == [date, start, end]


def test_answer_names_the_place_where_it_is_the_weekend():
    assert get_line_answer("/meet London, Tel Aviv friday").endswith(
        "That is the weekend in Tel Aviv, Israel."
    )
    assert get_line_answer("/meet London, Tel Aviv sunday").endswith(
        "That is the weekend in London, United Kingdom."
    )


@pytest.mark.parametrize("when", ["8am-7pm", "2pm", "afternoon"])
@pytest.mark.parametrize(("day", "hour", "expected_day"), [(4, 7, 4), (4, 17, 5), (4, 18, 5), (8, 18, 11)])
def test_hours_without_a_date_select_the_next_suitable_day(when, day, hour, expected_day):
    with time_machine.travel(datetime(2027, 1, day, hour, 47, tzinfo=UTC).timestamp()):
        london = plan_meeting(["London", "New York"], when)["times"][0]
    assert (london["date"], london["start"]) == (f"2027-01-{expected_day:02}", "14:00")


@pytest.mark.parametrize("when", ["today 7am-9am", "today 8am", "yesterday"])
def test_past_time_is_rejected(when):
    with pytest.raises(ToolError, match="has passed"):
        plan_meeting(["London", "New York"], when)


def test_answer_states_how_an_hour_range_was_applied():
    assert "Only 08:00–19:00 in London" in get_line_answer("/meet London, New York, 8am-7pm")


def test_grid_brackets_only_the_bounds_of_working_hours():
    card = render_line("/meet London, San Francisco, Delhi, Sydney tomorrow", 68)
    assert re.search(r"^…12 13 14 15 16\]17 .* 08\[09…$", card, re.MULTILINE)
    assert re.search(r"09 means 09:30\n.*\[09 10 11 12 13 14 15 16\]17", card)


@pytest.mark.parametrize(
    "text", ["with Tokyo tomorrow", "London with Tokyo tomorrow", "London, Tokyo tuesday or wednesday"]
)
def test_command_accepts_connectives(text):
    tokyo = run_line(f"/meet {text}")[1][0]["times"][1]
    assert (tokyo["place"], tokyo["date"]) == ("Tokyo, Japan", "2027-01-05")


def test_prose_in_a_command_is_not_reported_as_a_misspelling():
    current_context.set(ToolContext().with_input("/meet the team in Tokyo", is_command=True))
    with pytest.raises(ToolError, match="without the slash"):
        run_line("/meet the team in Tokyo")


@pytest.mark.parametrize(
    ("places", "when", "expected"),
    [
        (["Oslo"] * 14, "", "`places` must have at most 12 entries; got 14."),
        (["Oslo"], "for 9 hours", "The length in `when` must be 1 minute to 8 hours; got 9 hours."),
        (["Oslo"], "next year", "`when` must cover at most 31 days; got “next year”."),
    ],
)
def test_limit_error_names_the_parameter_and_value(places, when, expected):
    assert capture_tool_error(plan_meeting, places, when) == expected
