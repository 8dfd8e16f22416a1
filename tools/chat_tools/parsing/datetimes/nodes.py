"""The syntax tree of a time, and the errors of parsing and resolving one."""

from datetime import timedelta
from typing import Literal, NamedTuple

from chat_tools.declare import ToolError

type Amounts = tuple[tuple[float, str], ...]  # signed counts and their units
type Days = Cycle | Weekdays | CalendarDate | NthDay | Shifted | Window
type Time = Point | Range | Window


class TimeSyntaxError(ToolError):
    """The text is not a time, as opposed to an impossible or ambiguous one."""


class AmbiguousTimeError(ToolError):
    """The text has two meanings."""


class InvalidTimeError(ToolError):
    """The text is well-formed, but no such time exists."""


class Cycle(NamedTuple):  # "tomorrow", "last quarter"
    unit: str
    step: int


class Weekdays(NamedTuple):  # "next Friday", "the weekend"
    name: str
    step: int | None = None
    week: int | None = None  # as a step from the current week


class CalendarDate(NamedTuple):  # "Monday 15 March", "the 15th", "last March", "Q3", "Easter 2028", "2024"
    day: int | None = None
    month: int | None = None
    year: int | Cycle | None = None  # below 100 if the century is not given
    step: int = 0
    month_count: int = 1
    feast: str | None = None
    weekday: str | None = None


class NthDay(NamedTuple):  # "the third Monday of May"
    position: int  # from 1, or from -1 for the last
    weekday: str  # or "day"
    container: Days


class Shifted(NamedTuple):  # "2 weeks from Friday", "3 hours ago"
    amounts: Amounts
    base: Days | None = None  # None for now
    is_past: bool = False  # whether `base` is its latest occurrence


class Window(NamedTuple):  # "the next 10 days"
    amounts: Amounts
    step: int = 0


class Clock(NamedTuple):
    time: timedelta  # since midnight
    is_12_hour: bool = False  # whether it can also be 12 hours later
    # bare (5), spelled (five), spoken (at 5), compact (1700), digital (10:30), hours (17h) or other
    style: str = "other"
    utc_offset: timedelta | None = None
    adjustment: timedelta = timedelta()  # "quarter to" is -15 minutes


class Point(NamedTuple):  # "tomorrow evening at 8"; with no field, now
    days: Days | None = None
    part: str | None = None
    clock: Clock | None = None
    keeps_time: bool = False  # "this time tomorrow"
    instant: str | None = None  # in ISO 8601


class Range(NamedTuple):
    first: Point
    last: Point
    connector: Literal["to", "and", "since", "after", "before"] = "to"


class Sum(NamedTuple):  # "2027-01-04 - 2 weeks"
    start: Point
    terms: Amounts


class Difference(NamedTuple):  # "days until Christmas"; an omitted end is None
    start: Point | None
    end: Point | None
    unit: str | None
    operator: Literal["to", "between", "minus"] = "to"
