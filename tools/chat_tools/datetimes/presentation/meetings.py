"""Formats meeting plans as summaries, answers and cards."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from chat_tools import drawing, formatting
from chat_tools.datetimes import models
from chat_tools.datetimes.models import format_working_hours
from chat_tools.drawing import Drawing, draw_bold, draw_dim, draw_text
from chat_tools.formatting import format_duration, format_short_date, join_sentences

GRID_CELL_WIDTH = 3


def summarize_meeting(plan: models.MeetingPlan) -> str:
    return formatting.join_with_dots(_format_meeting_time(plan.times[0]), plan.times[0].place)


def describe_meeting(plan: models.MeetingPlan, topics: Sequence[str]) -> str:
    times = [f"{_format_meeting_time(time)} in {time.place}" for time in plan.times]
    working_day = f"A working day is {plan.working_day}." if plan.has_uniform_hours else None
    if not plan.has_uniform_hours:
        times = [f"{text} ({_describe_hours(time)})" for text, time in zip(times, plan.times, strict=True)]
    text = f"{_describe_overlap(plan)}: {formatting.join_with_and(times)}."
    return join_sentences(text, working_day, plan.note)


def _describe_hours(time: models.MeetingTime) -> str:
    return f"works {format_working_hours(time.working_hours)}"


def _describe_overlap(plan: models.MeetingPlan) -> str:
    if plan.overlap:
        return f"{format_duration(plan.overlap)} in everyone's working day"
    length = format_duration(plan.length) if plan.length else "hour"
    return f"Not in everyone's working day; the least bad {length}"


def _format_meeting_time(time: models.MeetingTime) -> str:
    return f"{time.start:%H:%M}–{time.end:%H:%M} {format_short_date(time.start)}"


def draw_meeting(plan: models.MeetingPlan, width: int) -> Drawing:
    """Return a grid with a row of hours for each place in `plan`, and markers under the meeting."""
    hidden_count = max(0, 24 - (width - 1) // GRID_CELL_WIDTH)
    columns = slice(hidden_count // 2, 26 - (hidden_count + 1) // 2)
    lines: list[Drawing] = [draw_bold(_describe_overlap(plan))]
    for time in plan.times:
        hours = [hour.astimezone(time.start.tzinfo) for hour in plan.grid_hours]
        lines.append(_draw_heading(plan, time, hours[0].minute, width))
        lines.append(_draw_hours(hours[columns], time.working_flags[columns]))
    start, end = plan.times[0].start, plan.times[0].end
    flags = [start < hour + timedelta(hours=1) and hour < end for hour in plan.grid_hours[columns][1:-1]]
    lines.append(draw_text("".join(" ▲▲" if is_meeting else "   " for is_meeting in flags).rstrip()))
    legend = f"[ ] working day, {plan.working_day}" if plan.has_uniform_hours else "[ ] working day"
    lines.append(draw_dim(legend, "▲ the meeting"))
    if plan.note:
        lines.append(draw_text(plan.note))
    return drawing.draw_stack(*lines)


def _draw_heading(
    plan: models.MeetingPlan, time: models.MeetingTime, grid_minute: int, width: int
) -> Drawing:
    minute_remark = f"09 means 09:{grid_minute:02}" if grid_minute else ""
    own_hours = "" if plan.has_uniform_hours else _describe_hours(time)
    remarks = formatting.join_with_dots(
        own_hours, "outside work" if time.is_outside_work else "", minute_remark
    )
    hours, place = _format_meeting_time(time), time.place
    if len(f"{hours}  {place}  {remarks}") > width:
        place = place.partition(",")[0]
    return draw_text(draw_bold(hours), f"  {place}  ", draw_dim(remarks))


def _draw_hours(hours: Sequence[datetime], working_flags: Sequence[bool]) -> Drawing:
    """Return `hours` with brackets around the working day, so that it is visible without colour.

    The first and last are not drawn: they determine whether the working day continues past an edge.
    """
    parts: list[str | tuple[str, str]] = []
    for hour, (was_working, is_working) in zip(hours[1:], pairwise(working_flags), strict=True):
        bracket = "[" if is_working else "]"
        parts.append(" " if is_working == was_working else bracket)
        parts.append((f"{hour:%H}", "green" if is_working else "dim"))
    for index, is_working in ((0, working_flags[0]), (-2, working_flags[-1])):
        if is_working and parts[index] == " ":
            parts[index] = "…"
    return draw_text(*parts[:-1])
