"""Resolves the syntax tree of a time to moments in a zone."""

from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal, NamedTuple

from chat_tools.formatting import format_moment
from chat_tools.parsing.datetimes import nodes
from chat_tools.parsing.datetimes.builders import TODAY
from chat_tools.parsing.datetimes.days import DAY, resolve_days
from chat_tools.parsing.datetimes.nodes import Amounts, Clock, InvalidTimeError, Point, Range
from chat_tools.parsing.datetimes.parser import parse_time

type Preference = Literal["next", "latest", "today"]  # which occurrence "Friday" or "5pm" means

HOUR = timedelta(hours=1)
HALF_DAY = 12 * HOUR
# The first and last hour of each part of a day. A night ends on the next date.
PARTS = {"dawn": (4, 8), "morning": (6, 12), "daytime": (6, 18), "lunchtime": (12, 14)}
PARTS |= {"afternoon": (12, 18), "evening": (18, 24), "night": (18, 30), "overnight": (22, 30)}


class TimeRange(NamedTuple):
    start: datetime
    end: datetime  # exclusive; for a moment, the same as the start
    grain: Literal["moment", "hours", "days"]

    @property
    def last_day(self) -> date:
        return max(self.start, self.end - timedelta(seconds=1)).date()


def parse_when(text: str, now: datetime, past: bool = False) -> TimeRange:
    """Return the time that `text` names, in the zone of `now`. With `past`, "Friday" is the latest one."""
    prefer_years = past or text.lower().startswith("since ")
    return resolve_parses(text, parse_time(text.strip(), prefer_years), now, "latest" if past else "next")


def parse_clock_time(text: str, now: datetime) -> TimeRange:
    """Return the time to convert in `text`: "9am" is today's even if past, and "5:30" is before noon."""
    parses = parse_time(text.strip())
    return resolve_parses(text, [node for node in parses if has_clock(node)] or parses, now, "today")


def resolve_parses(text: str, parses: list[nodes.Time], now: datetime, preference: Preference) -> TimeRange:
    """Return the one time that the `parses` of `text` mean."""
    try:
        span, *others = dict.fromkeys(
            _resolve_time(node, now.replace(microsecond=0), preference) for node in parses
        )
        if span.start.year == 1 or span.end.year == 9999:
            raise OverflowError
    except ValueError, OverflowError:
        raise InvalidTimeError(f"“{text}” is not a time that exists in the years 2 to 9998.") from None
    if others:
        meanings = f"{_format_range(span)} or {_format_range(others[0])}"
        raise nodes.AmbiguousTimeError(
            f"“{text}” could be {meanings}; write it like 20:30, in 2030 or 2027-03-20."
        )
    if span.end < span.start or (span.grain != "moment" and span.end == span.start):
        raise InvalidTimeError(f"“{text}” ends before it starts.")
    return span


def _format_range(span: TimeRange) -> str:
    bounds = (span.start.date(), span.last_day) if span.grain == "days" else (span.start, span.end)
    return " to ".join(dict.fromkeys(map(format_moment, bounds)))


def list_points(node: nodes.Time) -> list[Point]:
    return [point for point in (node if isinstance(node, Range) else [node]) if isinstance(point, Point)]


def has_clock(node: nodes.Time) -> bool:
    return any(point.clock or point.instant for point in list_points(node))


def is_time_of_day(node: nodes.Time) -> bool:
    """Return whether `node` names no day, as "9:15", "8am-7pm" and "morning" do."""
    points = list_points(node)
    if isinstance(node, Range) and node.connector in ("after", "before"):
        points = [node.last]
    return bool(points) and all((point.clock or point.part) and not point.days for point in points)


def sum_elapsed_time(amounts: Amounts) -> timedelta | None:
    """Return the total of `amounts`, or None if they count calendar days rather than elapsed time."""
    units = {unit for _, unit in amounts}
    if units <= {"day", "week"} or not units <= {"week", "day", "hour", "minute", "second"}:
        return None
    return sum((timedelta(**{f"{unit}s": count}) for count, unit in amounts), timedelta())


def _resolve_time(node: nodes.Time, now: datetime, preference: Preference) -> TimeRange:
    if isinstance(node, Range):
        return _resolve_range(node, now, preference)
    if isinstance(node, Point):
        return _resolve_point(node, now, preference)
    if (length := sum_elapsed_time(node.amounts)) is None:
        return _resolve_point(Point(node), now, preference)
    other = add_elapsed_time(now, -length if node.step < 0 else length)
    return TimeRange(min(now, other), max(now, other), "hours")


def _resolve_point(point: Point, now: datetime, preference: Preference) -> TimeRange:
    days = point.days
    if point == Point():
        moment = now
    elif point.instant:
        instant = datetime.fromisoformat(point.instant.upper())
        moment = localize_time(instant, now.tzinfo)
    elif point.clock:
        moment = localize_time(_resolve_clock(point, now, preference), now.tzinfo)
    elif point.keeps_time:
        days = nodes.Shifted(((days.step, days.unit),)) if isinstance(days, nodes.Cycle) else days
        return _resolve_point(Point(days, None, Clock(now - _get_midnight(now.date(), now))), now, preference)
    elif (
        isinstance(days, nodes.Shifted)
        and not (days.base or point.part)
        and (length := sum_elapsed_time(days.amounts)) is not None
    ):
        moment = add_elapsed_time(now, length)
    elif point.part:
        midnight = _get_midnight(_resolve_one_day(point, now, preference), now)
        start, end = (midnight + hour * HOUR for hour in PARTS[point.part])
        offset = timedelta() if days else _choose_day_offset(start, end, now, preference)
        return TimeRange(start + offset, end + offset, "hours")
    else:
        first, last = resolve_days(days or TODAY, now.date(), preference == "latest")
        return TimeRange(_get_midnight(first, now), _get_midnight(last + DAY, now), "days")
    return TimeRange(moment, moment, "moment")


def _resolve_one_day(point: Point, now: datetime, preference: Preference) -> date:
    first, last = resolve_days(point.days or TODAY, now.date(), preference == "latest")
    if first != last:
        raise InvalidTimeError(f"Name one day for that time, such as “Saturday {point.part or '3pm'}”.")
    return first


def _resolve_clock(point: Point, now: datetime, preference: Preference) -> datetime:
    """Return the wall time of `point`, which is naive unless its clock has a UTC offset."""
    assert point.clock
    clock = _fit_clock(point.clock, point.part) if point.part else point.clock
    wall_now = now.replace(tzinfo=None)
    since_midnight = clock.time if point.days or point.part else clock.time % DAY
    earliest = datetime.combine(_resolve_one_day(point, now, preference), time()) + since_midnight
    earliest += point.clock.adjustment
    if point.clock.utc_offset is not None:
        return earliest.replace(tzinfo=timezone(point.clock.utc_offset))
    times = [earliest, earliest + HALF_DAY] if clock.is_12_hour else [earliest]
    if preference == "today" or point.days not in (None, TODAY):
        # People plan for waking hours: "Friday at 5" is in the afternoon, and "at 9" in the morning.
        is_literal = preference == "today" and clock.style not in ("bare", "spelled", "spoken")
        return times[-1] if clock.time < (1 if is_literal else 7) * HOUR else times[0]
    if not point.days:
        times += [moment + (DAY if preference == "next" else -DAY) for moment in times]
    if preference == "latest":
        return max((moment for moment in times if moment <= wall_now), default=times[0])
    # The current hour still counts.
    return min((moment for moment in times if moment > wall_now - HOUR), default=times[-1])


def _fit_clock(clock: Clock, part: str) -> Clock:
    """Return the meaning of `clock` that is nearest to `part`: "2am tonight" is 26:00."""
    first, last = (hour * HOUR for hour in PARTS[part])
    if part in ("morning", "dawn"):
        first = timedelta()
    elif part == "night":
        first, last = 17 * HOUR, timedelta(hours=29, minutes=59)
    times = [clock.time % DAY + step * HALF_DAY for step in ((0, 1, 2) if clock.is_12_hour else (0, 2))]
    distance, nearest = min((max(first - value, value - last, timedelta()), value) for value in times)
    if distance > 3 * HOUR:
        raise InvalidTimeError(f"{datetime.min + clock.time:%H:%M} is not in the {part}.")
    return Clock(nearest)


def _resolve_range(node: Range, now: datetime, preference: Preference) -> TimeRange:
    first, last, connector = node
    if connector in ("after", "before"):
        edge = _resolve_point(last, now, preference).start
        if connector == "after":
            return TimeRange(edge, _get_midnight(edge.date() + DAY, now), "hours")
        return TimeRange(_get_midnight((edge - timedelta(seconds=1)).date(), now), edge, "hours")
    start = _resolve_point(first, now, "latest" if connector == "since" else preference)
    if first.clock and last.clock:
        span = _resolve_clock_range(first, last, now, preference)
    else:
        last = Point(TODAY) if last == Point() and start.grain == "days" else last
        end = _resolve_point(last, *((now, preference) if is_relative(last) else (start.start, "next")))
        span = TimeRange(start.start, end.end, "hours")
        if end.grain == "days" and (start.grain == "days" or first == Point()):
            span = TimeRange(_get_midnight(start.start.date(), now), end.end, "days")
    max_gap = DAY if start.grain == "days" else HALF_DAY
    if connector == "and" and (start.grain == "moment" or span.end - start.end > max_gap):
        raise InvalidTimeError("Those are two separate times; ask about each, or write a range with “to”.")
    return span


def is_relative(point: Point) -> bool:
    """Return whether `point` counts from now even at the end of a range, as "tomorrow" does."""
    match point.days:
        case nodes.Weekdays(_, step, week):
            return step is not None or week is not None
        case nodes.CalendarDate(year=year, step=step):
            return bool(step) or year is not None
        case nodes.NthDay(container=container):
            return is_relative(Point(container))
    return point.days is not None or point == Point()


def _resolve_clock_range(first: Point, last: Point, now: datetime, preference: Preference) -> TimeRange:
    assert first.clock and last.clock
    opening, closing = first.clock, last.clock
    if _is_24_hour_range(opening, closing) and not (first.part or last.part):
        opening, closing = (
            clock._replace(
                time=clock.time + HALF_DAY * (clock.is_12_hour and clock.time < HOUR), is_12_hour=False
            )
            for clock in (opening, closing)
        )
    if first.days and last.days:
        start = _resolve_clock(first._replace(clock=opening), now, preference)
        end = _resolve_clock(last._replace(clock=closing), now if is_relative(last) else start, "today")
        return TimeRange(localize_time(start, now.tzinfo), localize_time(end, now.tzinfo), "hours")
    if opening.is_12_hour and not closing.is_12_hour:  # "2-4pm" and "9-5pm" each take the shorter meaning
        is_late = (closing.time - opening.time) % DAY > HALF_DAY
        opening = opening._replace(time=opening.time + HALF_DAY * is_late, is_12_hour=False)
    days = first.days or last.days
    part = first.part or (last.part if opening.is_12_hour or last.part == "night" else None)
    point = Point(
        days or TODAY,
        part,
        opening._replace(time=opening.time % DAY, utc_offset=opening.utc_offset or closing.utc_offset),
    )
    start = _resolve_clock(point, now, "today" if days in (None, TODAY) else preference)
    cycle = HALF_DAY if closing.is_12_hour else DAY
    since_midnight = start - _get_midnight(start.date(), start)
    end = start + ((closing.time + closing.adjustment - since_midnight) % cycle or cycle)
    if not days and not start.tzinfo:
        offset = _choose_day_offset(start, end, now.replace(tzinfo=None), preference)
        start, end = start + offset, end + offset
    return TimeRange(localize_time(start, now.tzinfo), localize_time(end, now.tzinfo), "hours")


def _is_24_hour_range(opening: Clock, closing: Clock) -> bool:
    """Return whether both clocks are literal, as in "09:00-11:00", "8-22" and "18-7"."""
    styles = {opening.style, closing.style}
    if styles == {"bare"}:
        return max(opening.time, closing.time) > HALF_DAY
    ends_after_noon = closing.style in ("bare", "digital") and closing.time > HALF_DAY
    return ends_after_noon or styles <= {"digital", "compact", "hours"}


def _choose_day_offset(start: datetime, end: datetime, now: datetime, preference: Preference) -> timedelta:
    """Return the offset that moves today's hours to the side of `now` that `preference` requires."""
    if preference == "next" and end <= now:
        return DAY
    return -DAY if preference == "latest" and start > now else timedelta()


def add_elapsed_time(moment: datetime, length: timedelta) -> datetime:
    """Return the moment `length` after `moment`, whatever clock changes lie between them."""
    return (moment.astimezone(UTC) + length).astimezone(moment.tzinfo)


def shift_moment(span: TimeRange, length: timedelta) -> TimeRange:
    if span.grain != "moment":
        raise InvalidTimeError("Add hours to one time of day, as in “Friday 11am + 14 hours”.")
    moment = add_elapsed_time(span.start, length)
    return TimeRange(moment, moment, "moment")


def _get_midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)


def localize_time(wall_time: datetime, zone: tzinfo | None) -> datetime:
    """Return `wall_time` in `zone`. Raises InvalidTimeError if a clock change skips it."""
    if wall_time.tzinfo:
        return wall_time.astimezone(zone)
    moment = wall_time.replace(tzinfo=zone)
    if add_elapsed_time(moment, timedelta()).replace(tzinfo=None) != wall_time:
        raise InvalidTimeError(f"{wall_time:%H:%M on %Y-%m-%d} does not exist in {zone}: the clocks skip it.")
    return moment
