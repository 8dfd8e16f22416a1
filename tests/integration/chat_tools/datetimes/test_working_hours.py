"""Each place's own working hours, in plan_meeting and /meet."""

import random
from datetime import UTC, datetime, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest

from chat_tools import plan_meeting
from chat_tools.context import ToolContext, current_context
from tests.integration.chat_tools.datetimes.helpers import get_line_answer, render_line, run_line
from tests.tool_helpers import capture_tool_error

ZONE_NAMES = ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Asia/Kathmandu", "Australia/Sydney"]


def list_working_days(plan):
    return [local_time["working_day"] for local_time in plan["times"]]


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ("9-5", "09:00-17:00"),
        ("7am to 3pm", "07:00-15:00"),
        ("noon to 9pm", "12:00-21:00"),
        ("12-21", "12:00-21:00"),
        ("8:30-17:00", "08:30-17:00"),
        ("8:30-21:00", "08:30-21:00"),
        ("8-22", "08:00-22:00"),
        ("22-6", "22:00-06:00"),
        ("18-7", "18:00-07:00"),
        ("4pm-midnight", "16:00-24:00"),
        ("0-24", "00:00-24:00"),
        ("0900-1700", "09:00-17:00"),
        ("(9.30 – 17.00)", "09:30-17:00"),
        ("from 7 a.m. to 3 p.m.", "07:00-15:00"),
        ("nine to five", "09:00-17:00"),
    ],
)
def test_range_after_a_place_is_its_working_day(hours, expected):
    assert list_working_days(plan_meeting([f"Berlin {hours}", "Tokyo"])) == [expected, "09:00-17:00"]


def test_overlap_matches_zoneinfo():
    generator = random.Random(23)
    for _ in range(60):
        shifts = [
            (name, generator.randrange(24), generator.randint(6, 12))
            for name in generator.sample(ZONE_NAMES, 2)
        ]
        day = datetime(2027, 1, 6) + timedelta(weeks=generator.randrange(50))  # a Wednesday
        first_name, first_hour, first_length = shifts[0]
        shift_start = day.replace(hour=first_hour, tzinfo=ZoneInfo(first_name)).astimezone(UTC)
        steps = [shift_start + timedelta(minutes=15 * count) for count in range(4 * first_length)]
        name, hour, length = shifts[1]
        flags = [(step.astimezone(ZoneInfo(name)).hour - hour) % 24 < length for step in steps]
        expected = max((len(list(run)) / 4 for is_shared, run in groupby(flags) if is_shared), default=0)
        places = [f"{name} {hour:02}:00-{(hour + length) % 24:02}:00" for name, hour, length in shifts]
        assert plan_meeting(places, f"{day:%Y-%m-%d}")["overlap_hours"] == (
            expected if expected >= 0.5 else 0
        ), places


def test_night_shift_counts_as_the_day_on_which_it_starts():
    assert plan_meeting(["Los Angeles", "London 22-6"], "Friday")["overlap_hours"] == 3
    assert plan_meeting(["Tokyo", "London 22-6"], "11 January")["overlap_hours"] == 0


@pytest.mark.parametrize("places", [["here 7-15", "Tokyo"], ["7-15", "Tokyo"], ["Tokyo, me 7-15"]])
def test_hours_of_the_users_own_place(places):
    hours_by_place = {time["place"][:5]: time["working_day"] for time in plan_meeting(places)["times"]}
    assert hours_by_place == {"your ": "07:00-15:00", "Tokyo": "09:00-17:00"}


def test_one_city_is_listed_once_for_each_working_day():
    plan = plan_meeting(["Berlin 7-15", "Berlin 12-20", "Berlin 7am-3pm"], "tomorrow")
    assert (list_working_days(plan), plan["overlap_hours"]) == (["07:00-15:00", "12:00-20:00"], 3)


@pytest.mark.parametrize(
    "name",
    ["UTC+5", "UTC-3", "UTC -3", "UTC+5:30", "10115 Berlin", "Tokyo 100-0001", "12.30,-1.50", "12.30 -1.50"],
)
def test_digits_in_a_name_are_not_hours(name):
    _, [plan] = run_line(f"/meet {name}; {name} 7-15; Lima")
    assert plan["times"][0]["place"] == plan["times"][1]["place"]
    assert list_working_days(plan) == ["09:00-17:00", "07:00-15:00", "09:00-17:00"]


@pytest.mark.parametrize(
    ("text", "places", "when"),
    [
        ("Berlin 7-15, Delhi 12-21, Tokyo next Tuesday", "Berlin 7-15|Delhi 12-21|Tokyo", "next Tuesday"),
        ("Berlin 7-15 Tokyo 9am to 5pm Monday to Friday", "Berlin 7-15|Tokyo 9am to 5pm", "Monday to Friday"),
        ("tomorrow Berlin (7-15) and Tokyo", "Berlin 7-15|Tokyo", "tomorrow"),
        ("Paris, Texas 7-15 La Paz", "Paris, Texas 7-15|La Paz", None),
        ("Berlin, Tokyo 12-21 tomorrow", "Berlin|Tokyo 12-21", "tomorrow"),
        ("Berlin, Tokyo 9-5 March 16", "Berlin|Tokyo 9-5", "March 16"),
        ("Berlin, Tokyo noon to 9pm, tomorrow", "Berlin|Tokyo noon to 9pm", "tomorrow"),
        ("Berlin, Tokyo, 8am-7pm", "Berlin|Tokyo", "8am-7pm"),
        ("de 9h à 17h Berlin, Tokyo", "Berlin|Tokyo", "de 9h à 17h"),
        ("Berlin, Tokyo tomorrow 9-5", "Berlin|Tokyo", "tomorrow 9-5"),
        ("Berlin 7-15, Tokyo, 8am-11am", "Berlin 7-15|Tokyo", "8am-11am"),
        ("Berlin 7-15, Tokyo 12-21 January", "Berlin 7-15|Tokyo", "12-21 January"),
        ("Berlin 7-15, Tokyo January 12-21", "Berlin 7-15|Tokyo", "January 12-21"),
    ],
)
def test_command_separates_working_hours_from_the_search_time(text, places, when):
    [call] = plan_meeting.guide.command.parse(text)
    assert (call.arguments["places"], call.arguments.get("when")) == (places.split("|"), when)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("Berlin 7-25", "“7-25” is not a range of working hours"),
        ("Berlin 6-2", "“6-2” could start in the morning or the evening"),
        ("Berlin 9-12 and 13-17", "“13-17” follows no place"),
    ],
)
def test_invalid_hours_are_rejected(entry, expected):
    assert capture_tool_error(plan_meeting, [entry, "Tokyo"]).startswith(expected)


def test_zones_setting_can_have_hours():
    current_context.set(ToolContext(zones=["Berlin 7-15, Tokyo"]))
    assert list_working_days(run_line("/meet")[1][0]) == ["07:00-15:00", "09:00-17:00"]
    assert [report["place"] for report in run_line("/time")[1][1:]] == ["Berlin, Germany", "Tokyo, Japan"]


def test_answer_and_card_show_each_places_hours():
    line = "/meet Berlin 7-15, Tokyo tomorrow"
    assert "Berlin, Germany (works 07:00-15:00)" in get_line_answer(line)
    card = render_line(line, 100)
    assert "Berlin, Germany  works 07:00-15:00" in card
    assert "06[07 08 09 10 11 12 13 14]15" in card
