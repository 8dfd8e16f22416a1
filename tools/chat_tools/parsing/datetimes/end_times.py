"""Resolves the end of an elapsed time, such as a flight's arrival, which is on another place's clock."""

import re
from datetime import UTC, datetime, tzinfo

from chat_tools.formatting import format_long_date
from chat_tools.parsing.datetimes import nodes, resolver
from chat_tools.parsing.datetimes.days import DAY
from chat_tools.parsing.datetimes.nodes import InvalidTimeError, Point
from chat_tools.parsing.datetimes.parser import parse_time

# A timetable's "+1", or "the next day". "UTC+1" is a zone.
DAY_OFFSET = r"(?i)(?<!utc)(?<!gmt)(?<!utc )(?<!gmt )\(?\+([1-9])(?: days?)?\)?$|\b(?:the )?next day\b"
HALF_YEAR = 182 * DAY


def replace_day_offset(text: str, start: datetime) -> str:
    """Return `text` with a date in place of "+1" or "the next day", which count from the date of `start`."""
    return re.sub(DAY_OFFSET, lambda match: f" {start.date() + int(match[1] or 1) * DAY}", text.strip())


def parse_end_time(text: str, start: datetime, zone: tzinfo) -> tuple[datetime, bool]:
    """Return the moment in `zone` that `text` names after `start`, and whether `text` lacks am or pm."""
    points = [node for node in parse_time(text) if isinstance(node, Point) and resolver.has_clock(node)]
    if not points:
        raise InvalidTimeError(f"`end_time` must be one time of day, such as 6:10am; got “{text}”.")
    point = points[0]
    end = _resolve_first_occurrence(text, points, start, zone)
    if end.astimezone(UTC) < start.astimezone(UTC):
        moments = [
            f"{moment:%H:%M} on {format_long_date(moment)}" for moment in (end, start.astimezone(zone))
        ]
        raise InvalidTimeError(
            f"`end_time` is {moments[0]}, before the start, which is {moments[1]} on that clock."
        )
    return end, bool(point.clock and point.clock.is_12_hour and not point.part)


def _resolve_first_occurrence(text: str, points: list[Point], start: datetime, zone: tzinfo) -> datetime:
    """Return the first meaning of `points` after `start`, or else the last one before it."""
    point = points[0]
    has_date = bool(point.days or point.instant)
    has_offset = point.instant or (point.clock and point.clock.utc_offset is not None)
    reference = _choose_reference(point, start, zone)
    # UTC skips no hour, so a wall time is checked only once its date is known.
    reference = reference.replace(tzinfo=zone if point.instant else UTC)
    moment = resolver.resolve_parses(text, [*points], reference, "today").start
    if not has_offset:
        moment = moment.replace(tzinfo=zone)
    # "At 6" recurs every 12 hours, but "6:10" is before noon, as in a conversion.
    is_hour_only = (
        point.clock and point.clock.is_12_hour and point.clock.style in ("bare", "spelled", "spoken")
    )
    step = resolver.HALF_DAY if is_hour_only and not point.part else DAY
    counts = [0] if has_date else range(-2, 7)
    candidates = [(moment + count * step).replace(fold=fold) for count in counts for fold in (0, 1)]
    end = next((item for item in candidates if item.timestamp() >= start.timestamp()), candidates[-1])
    return resolver.localize_time(end.astimezone(zone) if has_offset else end.replace(tzinfo=None), zone)


def _choose_reference(point: Point, start: datetime, zone: tzinfo) -> datetime:
    """Return the moment whose date counts as today for `point`."""
    if resolver.is_relative(point):
        return datetime.now(start.tzinfo)  # so that "tomorrow" is one date for the start and the end
    # A day shortly before the start is an error, and does not mean the next week's or the next year's.
    is_annual = isinstance(point.days, nodes.CalendarDate) and (point.days.month or point.days.feast)
    return start.astimezone(zone) - (HALF_YEAR if is_annual else DAY)
