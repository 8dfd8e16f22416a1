"""convert_time, called directly and through /time."""

import re
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import convert_time
from chat_tools.declare import ToolError
from tests.integration.chat_tools.datetimes.helpers import render_line, run_line


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("10:00-11:00 London to Tokyo", "01-04T19:00", "01-04T20:00"),
        ("9am-5pm London to Tokyo", "01-04T18:00", "01-05T02:00"),
        ("9-5 London to Tokyo", "01-04T18:00", "01-05T02:00"),
        ("8-22 today London to Tokyo", "01-04T17:00", "01-05T07:00"),
        ("9am to 5pm London to Tokyo", "01-04T18:00", "01-05T02:00"),
        ("2027-03-27 23:00-03:00 London to UTC", "03-27T23:00", "03-28T02:00"),
        ("22 January at 23:59 AOE to UTC", "01-23T11:59", ""),
        ("Fri, 08 Jan 2027 15:00:00 -0800 to UTC", "01-08T23:00", ""),
        ("1500 utc to pst", "01-04T07:00", ""),
        ("12:30 tonight London to UTC", "01-05T00:30", ""),
        ("3pm Friday London to Tokyo", "01-09T00:00", ""),
        ("3pm London to Tokyo tomorrow", "01-06T00:00", ""),
        ("London 3pm to Tokyo", "01-05T00:00", ""),
        ("3pm Tokyo time to London", "01-04T06:00", ""),
        ("3pm China Standard Time to UK time", "01-04T07:00", ""),
        ("9 east coast to the west coast", "01-04T06:00", ""),
        ("eight am pacific time zone in Central European Time", "01-04T17:00", ""),
        ("5:30 Indian time to UTC", "01-04T00:00", ""),
        ("15:00+02:00 to UTC", "01-04T13:00", ""),
        ("3pm to Tokyo", "01-05T00:00", ""),
        ("11am London + 14 hours in Tokyo", "01-05T10:00", ""),
        ("11:40 London to Tokyo + 13h50", "01-05T10:30", ""),
        ("11:40 London plus 13 hours 50 minutes in Tokyo", "01-05T10:30", ""),
        ("3pm Tokyo - 90 min in London", "01-04T04:30", ""),
        ("2027-03-27 23:00 London + 3 hours in Paris", "03-28T04:00", ""),
        ("3pm UTC + 5:30 to London", "01-04T09:30", ""),
        ("9 - 17h Paris to London", "01-04T08:00", "01-04T16:00"),
    ],
)
def test_command_converts_times_offline(services, text, start, end):
    _, [result] = run_line(f"/time {text}")
    assert (result["to"]["iso"][5:16], result["to"].get("end", "")[5:16]) == (start, end)
    assert services.requests == []


@pytest.mark.parametrize(
    ("text", "expected_time", "expected_note"),
    [
        ("2027-01-15 3pm AEST to UTC", "04:00", "Queensland, on AEST all year, 15:00 is 05:00"),
        ("2027-07-15 3pm MST to UTC", "21:00", "Arizona, on MST all year, 15:00 is 22:00"),
        ("2027-07-15 3pm AST to UTC", "18:00", "Puerto Rico, on AST all year, 15:00 is 19:00"),
        ("2027-07-15 3pm UTC to Mountain Standard Time", "09:00", "Arizona, on MST all year, it is 08:00"),
    ],
)
def test_standard_time_in_summer_has_both_interpretations(text, expected_time, expected_note):
    _, [result] = run_line(f"/time {text}")
    assert result["to"]["time"] == expected_time
    assert expected_note in result["note"]


@pytest.mark.parametrize("time", ["2027-01-15 3pm MST", "2027-07-15 3pm MDT", "2027-07-15 3pm MT"])
def test_unambiguous_abbreviation_has_no_note(time):
    assert "note" not in convert_time(time, "", "UTC")


def test_conversions_to_several_places_share_one_card():
    card = render_line("/time 9am-5pm London to Tokyo, Lima", 100)
    assert card.count("London") == 1
    assert re.search(r"Tokyo, Japan +18:00–02:00 +Mon–Tue 5 Jan .* 9 h ahead", card)
    assert re.search(r"Lima, Peru +04:00–12:00 +Mon 4 Jan .* 5 h behind", card)


def test_added_duration_has_a_note_with_the_start_time():
    result = convert_time("11am EST + 14 hours", to_place="Tokyo")
    assert (result["to"]["time"], result["note"]) == ("15:00", "That is 11:00 on Mon 4 Jan + 14 hours.")
    with pytest.raises(ToolError, match="one time of day"):
        convert_time("9am-5pm + 2 hours", "London", "Tokyo")


def test_time_before_a_list_belongs_to_the_first_place():
    _, results = run_line("/time 3pm London, New York, Tokyo")
    assert [result["to"]["time"] for result in results] == ["10:00", "00:00"]
    assert run_line("/time 3pm Paris, Texas")[1][0]["from"]["zone"] == "America/Chicago"


@pytest.mark.parametrize(
    ("time", "source", "target", "expected"),
    [
        ("3pm", "EST", "UTC", "2027-07-15T19:00:00+00:00"),
        ("3pm EST", "", "London", "2027-07-15T20:00:00+01:00"),
        ("10:15 Chicago time on November 2", "", "Paris", "2027-11-02T16:15:00+01:00"),
        ("10:15 Chicago time", "", "Paris", "2027-07-15T17:15:00+02:00"),
        ("Mon 2027-07-19 09:00 JST", "", "Dubai", "2027-07-19T04:00:00+04:00"),
        ("noon tomorrow", "Tokyo", "PST", "2027-07-15T20:00:00-07:00"),
        ("2027-03-20 09:00", "New York", "Berlin", "2027-03-20T14:00:00+01:00"),
        ("2038-07-01 12:00", "New York", "UTC", "2038-07-01T16:00:00+00:00"),
        ("9.30 am", "Sydney", "Sao Paulo", "2027-07-14T20:30:00-03:00"),
        ("2027-07-01T15:00:00-04:00", "", "UTC", "2027-07-01T19:00:00+00:00"),
        ("8:30 tonight", "UTC", "UTC", "2027-07-15T20:30:00+00:00"),
        ("midnight tonight", "UTC", "UTC", "2027-07-16T00:00:00+00:00"),
        ("7 in the evening", "UTC", "UTC", "2027-07-15T19:00:00+00:00"),
        ("next Thursday 3pm", "UTC", "UTC", "2027-07-22T15:00:00+00:00"),
        ("quarter to 4 pm the day after tomorrow", "UTC", "UTC", "2027-07-17T15:45:00+00:00"),
        ("2027-01-05T10:00+02:00", "", "UTC", "2027-01-05T08:00:00+00:00"),
    ],
)
def test_time_is_converted_in_july(time, source, target, expected):
    with time_machine.travel(datetime(2027, 7, 15, 12, tzinfo=UTC).timestamp()):
        assert convert_time(time, source, target)["to"]["iso"] == expected


def test_nonexistent_time_is_rejected_and_ambiguous_time_gives_both():
    with pytest.raises(ToolError, match="does not exist"):
        convert_time("2027-03-14 02:30", "New York", "UTC")
    result = convert_time("2027-11-07 01:30", "New York", "UTC")
    assert result["to"]["time"] == "05:30"
    assert "the second is 06:30" in result["note"]


@pytest.mark.parametrize("time", ["soon", "25:00", "03/04/2027 9am", "", "March"])
def test_invalid_time_is_rejected(time):
    with pytest.raises(ToolError):
        convert_time(time, "Paris", "Tokyo")
