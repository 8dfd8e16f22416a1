"""The date and time tools."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import partial

from chat_tools.context import get_context
from chat_tools.datetimes import models, scheduling
from chat_tools.datetimes.models import Clock, ClockRange, Day, DayRange, Topic, WorkingHours
from chat_tools.declare import ToolError
from chat_tools.formatting import format_long_date, format_short_date, join_sentences
from chat_tools.geo.holidays import find_holidays, get_country
from chat_tools.geo.local_calendar import use_local_calendar
from chat_tools.geo.places import Place, find_time_location
from chat_tools.geo.timezones import (
    find_clock_change,
    find_standard_zone,
    get_user_zone,
    get_zone_name,
    subtract_offsets,
)
from chat_tools.parsing.datetimes import questions
from chat_tools.parsing.datetimes.days import DAY
from chat_tools.parsing.datetimes.holidays import find_holiday
from chat_tools.parsing.datetimes.nodes import TimeSyntaxError, Weekdays
from chat_tools.parsing.datetimes.parser import MAX_TIME_LENGTH, parse_time
from chat_tools.parsing.datetimes.resolver import (
    HOUR,
    TimeRange,
    add_elapsed_time,
    is_time_of_day,
    list_points,
    parse_clock_time,
    parse_when,
    shift_moment,
)
lazy from chat_tools.datetimes.elapsed import Endpoint, measure_elapsed_time
lazy from chat_tools.parsing.datetimes.working_hours import Entry, parse_working_hours, split_entries

MAX_PLACE_COUNT = 12
MAX_DAY_COUNT = 31
MAX_MEETING_HOURS = 8  # a working day


def get_time(place: str = "", when: str = "") -> models.TimeReport:
    """Time, date, zone and next clock change in a place (default: the user's).

    `when` ("today", "in 90 days", "Easter") adds a countdown and holidays.
    """
    if len(when) > MAX_TIME_LENGTH:
        raise ToolError(f"`when` must have at most {MAX_TIME_LENGTH} characters; got {len(when):,}.")
    location = find_time_location(place)
    now = datetime.now(UTC).replace(microsecond=0).astimezone(location.zone)
    span, occasion, topic, notes = TimeRange(now, now, "moment"), None, None, []
    if when:
        text, topic = _split_topic(when)
        with use_local_calendar(location) as calendar:
            span, occasion = _parse_when(text, location, now)
        if span.start.date() == span.last_day:
            occasion = occasion or calendar.get_feast_label(span.last_day)
        notes = [_describe_following_week(text, span, now), *calendar.list_notes(occasion)]
    elif get_context().is_command and not (place or get_context().zones):
        notes = ["For a world clock, use /set zones PLACE, PLACE."]
    is_now = span == (now, now, "moment")
    period = _build_days(location, span) if span.grain == "days" else _build_clock(location, span)
    if standard := find_standard_zone(place, period.moment):
        notes.insert(0, f"{standard[1]} it is {period.moment.astimezone(standard[0]):%H:%M}.")
    holidays = None
    if topic is Topic.HOLIDAY or not is_now:  # the holidays library is too slow to load for the plain time
        holidays = find_holidays(location, span.start.date(), span.last_day)
    if topic is Topic.HOLIDAY and not holidays:
        notes.append("Its public holidays are not known; name a country.")
    user_time = period.moment.astimezone(get_user_zone())
    difference = subtract_offsets(period.moment, user_time)
    build_countdown = partial(
        models.Countdown,
        user_time=user_time if difference and isinstance(period, Clock) else None,
        time_until=span.start.astimezone(UTC) - now.astimezone(UTC),
        days_until=(span.start.date() - now.date()).days,
    )
    return (models.TimeReport if is_now else build_countdown)(
        location=location,
        period=period,
        occasion=occasion,
        week=period.moment.isocalendar().week,
        difference=difference,
        zone_name=get_zone_name(period.moment),
        clock_change=find_clock_change(span.start, location.zone),
        holidays=holidays,
        requested_topic=topic,
        note=join_sentences(location.note, *notes) or None,
    )


def _split_topic(when: str) -> tuple[str, Topic | None]:
    """Return `when` without the words that request holidays or a clock change, and that topic."""
    text, holiday_count = re.subn(questions.HOLIDAYS, "", when)
    text, change_count = re.subn(questions.CLOCK_CHANGE, "", text)
    if holiday_count:
        return text, Topic.HOLIDAY
    return text, Topic.CLOCK_CHANGE if change_count else None


def _parse_when(when: str, place: Place, now: datetime) -> tuple[TimeRange, str | None]:
    """Return the time that `when` names, and its full name if it is a public holiday of `place`."""
    text, is_past = questions.strip_countdown(when)
    base_text, shift = questions.split_shift(text)
    if shift.text:
        return shift_moment(parse_clock_time(base_text, now), shift.length), None
    try:
        span = parse_when(text, now, is_past)
        # At 17:10, "5pm" is the current hour, but "until 5pm" is tomorrow's.
        if text != when and not is_past and now - HOUR < span.start < now and span.grain == "moment":
            span = parse_when(text, now + HOUR)
        return span, None
    except TimeSyntaxError:
        if not (holiday := find_holiday(text, get_country(place), place.region, now.date(), is_past)):
            if re.fullmatch(r"(?i)\D+ day(?: \d{4})?", text):
                raise ToolError(
                    f"The date of “{text}” is not known for {place.label}; name a date or another place."
                ) from None
            raise
    start = datetime.combine(holiday[0], time(), place.zone)
    return TimeRange(start, start + DAY, "days"), holiday[1]


def _describe_following_week(text: str, span: TimeRange, now: datetime) -> str | None:
    """Return a note with the other meaning of "next Friday", if `span` is in the current week."""
    is_this_week = span.start.isocalendar()[:2] == now.isocalendar()[:2]
    with suppress(TimeSyntaxError):  # `text` can be the name of a holiday
        days = [point.days for point in list_points(parse_time(text)[0])]
        if is_this_week and any(isinstance(node, Weekdays) and node.step == 1 for node in days):
            return f"That is the coming one; next week's is {format_long_date(span.start + 7 * DAY)}."
    return None


def _build_days(place: Place, span: TimeRange) -> Day:
    noon, first_day, last_day = span.start.replace(hour=12), span.start.date(), span.last_day
    if first_day == last_day:
        return Day(place=place.label, moment=noon, first_day=first_day)
    count = (last_day - first_day).days + 1
    return DayRange(place=place.label, moment=noon, first_day=first_day, last_date=last_day, day_count=count)


def _build_clock(place: Place, span: TimeRange) -> Clock:
    start = _convert_moment(span.start, place.zone)
    if span.grain == "hours":
        return ClockRange(place=place.label, moment=start, end=_convert_moment(span.end, place.zone))
    return Clock(place=place.label, moment=start)


def _convert_moment(moment: datetime, zone: tzinfo) -> datetime:
    """Return `moment` in `zone`. Converting through UTC normalizes a time that a clock change skips."""
    return moment.astimezone(UTC).astimezone(zone)


def convert_time(
    time: str = "now", from_place: str = "", to_place: str = "", end_time: str = ""
) -> models.TimeConversion | models.ElapsedTime:
    """Convert a time or range ("3pm Friday", "9-5", "11am + 14h") between places or zones.

    Default: the user's. Also gives their difference.
    With `end_time` (an arrival in to_place), the time elapsed.
    """
    time, shift = questions.split_shift(time)
    time, zone = questions.split_zone(time or ("now" if shift.text else ""))
    from_place = zone or from_place
    origin, target = find_time_location(from_place), find_time_location(to_place)
    with use_local_calendar(origin) as calendar:
        span = base = parse_clock_time(time, datetime.now(origin.zone))
    notes = [origin.note, target.note, *calendar.list_notes()]
    if shift.text:
        span = shift_moment(base, shift.length)
        notes.append(f"That is {base.start:%H:%M} on {format_short_date(base.start)}{shift.text}.")
    if not time or (span.grain == "days" and span.end != span.start + DAY):
        raise ToolError(f"`time` must be a time of day, such as 3pm or 2027-03-20 09:00; got “{time}”.")
    if end_time.strip():
        if span.grain != "moment":
            raise ToolError(f"With `end_time`, `time` must be one time of day, such as 6pm; got “{time}”.")
        start = Endpoint(from_place, origin, _convert_moment(span.start, origin.zone))
        return measure_elapsed_time(start, end_time, to_place, notes)
    if span.grain == "days":
        noon = span.start.replace(hour=12)
        span = base = TimeRange(noon, noon, "moment")
        notes.append("No hour was named, so this is for noon.")
    notes += _describe_alternatives(base, shift, from_place, to_place, target)
    return models.TimeConversion(
        origin=_build_clock(origin, span),
        target=_build_clock(target, span),
        difference=subtract_offsets(_convert_moment(span.start, target.zone), span.start),
        is_shifted=bool(shift.text),
        note=join_sentences(*notes) or None,
    )


def _describe_alternatives(
    span: TimeRange, shift: questions.Shift, from_place: str, to_place: str, target: Place
) -> Iterator[str]:
    """Yield a note for each other meaning of `span`: a repeated hour, or standard time all year."""

    def convert_to_target(moment: datetime) -> datetime:
        return _convert_moment(add_elapsed_time(moment, shift.length), target.zone)

    bounds = [span.start, span.end] if span.grain == "hours" else [span.start]
    for moment in bounds:
        if (repeated := moment.replace(fold=1)).utcoffset() != moment.utcoffset():
            later = f"{convert_to_target(repeated):%H:%M} in {target.label}"
            yield f"{moment:%H:%M} occurs twice as clocks go back; the second{shift.text} is {later}."
    if standard := find_standard_zone(from_place, span.start):
        zone, clause = standard
        times = " to ".join(f"{convert_to_target(bound.replace(tzinfo=zone)):%H:%M}" for bound in bounds)
        yield f"{clause} {span.start:%H:%M}{shift.text} is {times} in {target.label}."
    if standard := find_standard_zone(to_place, convert_to_target(span.start)):
        zone, clause = standard
        times = " to ".join(f"{convert_to_target(bound).astimezone(zone):%H:%M}" for bound in bounds)
        yield f"{clause} it is {times}."


def plan_meeting(places: list[str] | None = None, when: str = "") -> models.MeetingPlan:
    """Working hours that places share, or the least bad. Own hours: "Oslo 7-15", "me 9-6"."""
    attendees = _find_attendees(places or list(get_context().zones))
    locations = [location for location, _ in attendees]
    now = datetime.now(locations[0].zone)
    when, length = questions.split_length(when)
    if length is not None and not timedelta() < length <= MAX_MEETING_HOURS * HOUR:
        limits = f"1 minute to {MAX_MEETING_HOURS} hours"
        raise ToolError(f"The length in `when` must be {limits}; got {length / HOUR:g} hours.")
    is_daily = all(map(is_time_of_day, parse_time(when)))
    with use_local_calendar(locations[0]) as calendar:
        span = parse_when(f"{when} tomorrow" if is_daily else when or "the next 7 days", now)
    if span.end - span.start > MAX_DAY_COUNT * DAY:
        raise ToolError(f"`when` must cover at most {MAX_DAY_COUNT} days; got “{when}”.")
    if span.grain == "days":  # midnight must not divide the first place's night shift
        day_start = scheduling.get_day_start(attendees[0][1])
        span = TimeRange(span.start + day_start, span.end + day_start, "days")
    # Hours without a date are searched on today and the next six days.
    offsets = [count * DAY for count in range(-1, 6)] if is_daily else [timedelta()]
    spans = [TimeRange(span.start + offset, span.end + offset, span.grain) for offset in offsets]
    intervals = [item for daily in spans for item in scheduling.split_by_day(daily, now, length or HOUR)]
    if not intervals:
        raise ToolError(f"“{when}” has passed, or too little of it is left; name a later time.")
    notes = [*(location.note for location in locations), *calendar.list_notes()]
    if span.grain == "hours":
        hours = f"{span.start:%H:%M}–{span.end:%H:%M}"
        notes.append(f"Only {hours} in {locations[0].label} was searched; working hours are unchanged.")
    participants = [scheduling.load_participant(*attendee, span) for attendee in attendees]
    return scheduling.build_plan(participants, intervals, length, notes, has_dates=bool(when))


def _find_attendees(places: list[str]) -> list[tuple[Place, WorkingHours]]:
    """Return each distinct place and its hours, preceded by the user's own if `places` name only one."""
    entries = list(map(Entry, places))
    if len(places) <= MAX_PLACE_COUNT:
        entries = [entry for text in places for entry in split_entries(text)]
    if len(entries) > MAX_PLACE_COUNT:
        raise ToolError(f"`places` must have at most {MAX_PLACE_COUNT} entries; got {len(entries)}.")
    if not any(entry.place for entry in entries):
        raise ToolError("No places were named; name them, or use /set zones PLACE, PLACE.")
    if len(entries) == 1 and not find_time_location(entries[0].place).is_user_zone:
        entries.insert(0, Entry(""))
    attendees = {}
    for entry in entries:
        hours = WorkingHours(*parse_working_hours(entry.hours)) if entry.hours else WorkingHours()
        location = find_time_location(entry.place)
        attendees[location.label, hours] = (location, hours)
    return list(attendees.values())
