"""Builds the nodes of the grammar's rules. A function returns None to reject a match."""

import re
from datetime import datetime, timedelta

from chat_tools.parsing.datetimes import nodes
from chat_tools.parsing.datetimes.nodes import Amounts, CalendarDate, Clock, Cycle, Days, Point, Range
from chat_tools.parsing.datetimes.tokenizer import STEPS

TODAY = Cycle("day", 0)
# The styles of a number alone, and what each becomes after "at".
NUMBER_STYLES = {"bare": "spoken", "spelled": "spoken", "compact": "digital"}


def build_clock(
    digits: str, meridiem: str | None = None, style: str = "other", utc_offset: timedelta | None = None
) -> Clock | None:
    if not (match := re.fullmatch(r"(\d\d?)(?:[:.]?(\d\d)(?::(\d\d)(?:\.\d+)?)?)?", digits)):
        return None
    hour, minute, second = (int(field or 0) for field in match.groups())
    if minute > 59 or second > 59 or (hour, minute) > (24, 0) or (meridiem == "am" and hour > 12):
        raise nodes.InvalidTimeError(f"“{digits}{meridiem or ''}” is not a time of day.")
    is_12_hour = not meridiem and utc_offset is None and 1 <= hour <= 12 and not digits.startswith("0")
    if hour == 12 and (meridiem or is_12_hour):
        hour = 0
    if meridiem == "pm" and hour < 12:
        hour += 12
    if match[2] and style not in ("compact", "hours"):
        style = "digital" if len(match[1]) == 2 and not meridiem else "other"
    return Clock(timedelta(hours=hour, minutes=minute, seconds=second), is_12_hour, style, utc_offset)


def build_bare_clock(digits: str, style: str) -> Clock | None:
    """Return the time that a number alone can be. An invalid one is no error, since it may be a day."""
    is_valid = re.fullmatch(r"([01]?\d|2[0-3])(\.?[0-5]\d)?|24(00)?", digits)
    return build_clock(digits, None, style) if is_valid else None


def parse_offset(word: str) -> timedelta:
    return datetime.strptime(word.upper(), "%z").utcoffset() or timedelta()


def adjust_clock(minutes: float, direction: str, clock: Clock) -> Clock | None:
    if minutes >= 60 or clock.time.seconds % 3600:
        return None
    return clock._replace(
        adjustment=timedelta(minutes=minutes if direction == "past" else -minutes), style="spoken"
    )


def parse_numeric_date(word: str) -> CalendarDate:
    fields = re.split("[-/.]", word)
    first, second, *others = map(int, fields)
    third = others[0] if others else None
    if len(fields[0]) == 4:
        return CalendarDate(third, second, first)
    if first != second and max(first, second) <= 12:
        raise nodes.AmbiguousTimeError(
            f"“{word}” could be day first or month first; write the date as 2027-03-20."
        )
    return CalendarDate(max(first, second), min(first, second), third)


def build_year(year: int | Cycle) -> CalendarDate:
    return CalendarDate(None, 1, year, month_count=12)


def build_cycle(modifier: str, unit: str) -> Days | None:
    """Return the calendar's `unit` for "last month", and one that ends today for "the past month"."""
    if modifier in ("coming", "past") or unit in ("day", "hour", "minute"):
        return nodes.Window(((1, unit),), STEPS[modifier])
    return Cycle(unit, STEPS[modifier]) if unit != "workday" else None


def negate_amounts(amounts: Amounts) -> Amounts:
    return tuple((-count, unit) for count, unit in amounts)


def is_number(point: Point) -> bool:
    """Return whether the clock of `point` is only a number, which beside a date could be a day or a year."""
    return point.clock is not None and point.clock.style in ("bare", "spelled")


def reject_number_with_date(point: Point) -> Point | None:
    return None if is_number(point) and isinstance(point.days, CalendarDate) and not point.part else point


def build_point(days: Days | None, part: str | None, clock: Clock | None) -> Point | None:
    is_count = is_number(Point(clock=clock)) and isinstance(days, Cycle) and days.unit != "day"
    if is_count or isinstance(days, nodes.Window):
        return None
    if clock and isinstance(days, CalendarDate) and not (days.day or days.feast):  # "March 14"
        return None
    return Point(days, part, clock)


def build_range(opener: str | None, first: Point, connector: str, last: Point) -> Range | None:
    """Return the range from `first` to `last`, unless another rule explains those tokens."""
    if (clock := first.clock or last.clock) and not (first.clock and last.clock):
        has_date = any(isinstance(point.days, CalendarDate | nodes.NthDay) for point in (first, last))
        if connector == "a" or (has_date and clock.style in NUMBER_STYLES):
            return None
    if connector == "a" and not (first.clock or last.days):
        return None
    start, end = first.days, last.days
    is_minutes = clock and clock.style == "spelled" and clock.time.seconds // 3600 in (5, 10, 20)
    if is_minutes and first.clock and (opener, connector, start) == (None, "to", None):  # "twenty to six"
        return None
    is_position = isinstance(start, CalendarDate) and start.day in (2, 3, 4, 5) and not start.month
    if is_position and isinstance(end, nodes.NthDay) and end.position == -1:  # "second to last day of May"
        return None
    if isinstance(start, CalendarDate) and isinstance(end, CalendarDate):  # "3 to 5 March 2028"
        if connector == ".." and start.month_count != end.month_count:
            return None
        if start.day and end.day and end.month and not start.month:
            if start.day >= end.day:
                return None
            start = start._replace(month=end.month)
        start = start._replace(year=start.year or end.year)
    if isinstance(start, nodes.Weekdays) and isinstance(end, nodes.Weekdays) and start.week is None:
        start = start._replace(week=end.week)
    return Range(first._replace(days=start), last, "and" if connector == "and" and not opener else "to")


def build_day_range(opener: str | None, first: CalendarDate, last: CalendarDate) -> Range | None:
    return build_range(opener, Point(first), "to", Point(last))


def get_value(value: object) -> object:
    return value
