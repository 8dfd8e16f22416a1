"""The results of get_time, convert_time and plan_meeting, and the English in their JSON."""

from datetime import date, datetime, timedelta
from enum import StrEnum, auto
from functools import cached_property
from typing import Annotated, NamedTuple

from chat_tools.fields import Field, Kind
from chat_tools.formatting import RELATIVE_DAY_NAMES, format_duration, format_long_date, pluralize_noun
from chat_tools.results import FLATTEN, NOT_IN_JSON, Json, Result
lazy from chat_tools.geo.holidays import HolidayList, find_holidays
lazy from chat_tools.geo.places import Place
lazy from chat_tools.geo.timezones import ClockChange, format_offset

# Aliases are evaluated on demand, so annotations that use them import nothing at start-up.
type LazyPlace = Place
type LazyClockChange = ClockChange
type LazyHolidayList = HolidayList

SOURCE = "IANA time zones"
PLACE = Field("place", Kind.PLACE)
TIME = Field("time", Kind.INSTANT, "time")
DIFFERENCE = Field(
    "time difference",
    Kind.DURATION,
    "time_difference",
    format=lambda difference: format_difference(difference),
)
WEEKDAY = Json("weekday", "%A")
ISO = Json("iso", datetime.isoformat)
ZONE = Json("zone", lambda moment: str(moment.tzinfo))
OFFSET = Json("offset", lambda moment: format_offset(moment))


def format_difference(difference: timedelta) -> str:
    return f"{'−' if difference < timedelta() else '+'}{format_duration(difference)}"


def describe_difference(difference: timedelta, reference: str) -> str:
    if not difference:
        return f"the same time as {reference}"
    return f"{format_duration(difference)} {'ahead of' if difference > timedelta() else 'behind'} {reference}"


class Clock(Result):
    place: Annotated[str, PLACE]
    moment: Annotated[datetime, TIME, Json("time", "%H:%M"), WEEKDAY, ISO, ZONE, OFFSET]


class ClockRange(Clock):
    end: Annotated[datetime, Field("end", Kind.INSTANT), Json(format=datetime.isoformat)]


class Day(Result):
    place: Annotated[str, PLACE]
    moment: Annotated[datetime, WEEKDAY, ZONE, OFFSET]  # noon, because clocks change at night
    first_day: Annotated[date, Field("date", Kind.DATE, "date"), Json("date")]


class DayRange(Day):
    last_date: Annotated[date, Field("last date", Kind.DATE)]
    day_count: Annotated[int, Field("number of days", Kind.NUMBER), Json("days")]


class Topic(StrEnum):
    HOLIDAY = auto()
    CLOCK_CHANGE = auto()


class TimeReport(Result):
    """The current time in a place. Any other time is a Countdown."""

    location: Annotated[LazyPlace, NOT_IN_JSON]
    period: Annotated[Clock | Day, FLATTEN]
    occasion: str | None
    week: Annotated[int, Field("week number", Kind.NUMBER)]
    difference: Annotated[timedelta, DIFFERENCE, NOT_IN_JSON]  # from the user's clock
    zone_name: Annotated[str | None, Field("time zone", Kind.TEXT, "zone")]
    clock_change: Annotated[LazyClockChange | None, NOT_IN_JSON]
    holidays: Annotated[LazyHolidayList | None, FLATTEN]  # not loaded for the current time, unless requested
    requested_topic: Annotated[Topic | None, Json("asked")]  # the one that `when` names
    note: str | None
    source: str = SOURCE

    @property
    def difference_text(self) -> Annotated[str, Json("difference", after="difference")]:
        return describe_difference(self.difference, "you")

    @property
    def next_clock_change(self) -> Annotated[datetime | None, Field("next clock change", Kind.INSTANT)]:
        return self.clock_change.moment if self.clock_change else None

    @property
    def clock_change_text(self) -> Annotated[str, Json("next_clock_change", after="clock_change")]:
        if not (change := self.clock_change):
            return "none within a year"
        shift = f"{'forward' if change.shift > timedelta() else 'back'} {format_duration(change.shift)}"
        return f"{shift} at {change.moment:%H:%M} on {format_long_date(change.moment)}"

    @cached_property
    def known_holidays(self) -> HolidayList | None:
        """`holidays`, or for the current time today's, which are loaded on demand."""
        if self.holidays or isinstance(self, Countdown):
            return self.holidays
        return find_holidays(self.location, self.period.moment.date(), self.period.moment.date())


class Countdown(TimeReport):
    # None for a day, and if the user's clock is the same.
    user_time: Annotated[datetime | None, Json("your_time", datetime.isoformat, after="period")]
    time_until: Annotated[timedelta, Field("time until", Kind.DURATION), NOT_IN_JSON]
    days_until: Annotated[int, Field("number of days until", Kind.NUMBER), NOT_IN_JSON]

    @property
    def is_past(self) -> bool:
        return self.days_until < 0 if isinstance(self.period, Day) else self.time_until <= timedelta()

    @property
    def from_now(self) -> Annotated[str, Json(after="user_time")]:
        text = format_duration(self.time_until)
        if isinstance(self.period, Day):
            if self.days_until in RELATIVE_DAY_NAMES:
                return RELATIVE_DAY_NAMES[self.days_until]
            text = pluralize_noun(abs(self.days_until), "day")
            weeks, days = divmod(abs(self.days_until), 7)
            if weeks > 1:
                text += f" ({weeks:,} weeks {pluralize_noun(days, 'day')})" if days else f" ({weeks:,} weeks)"
        return f"{text} ago" if self.is_past else f"in {text}"

    @property
    def starts_in(self) -> Annotated[timedelta | None, Json(format=format_duration, after="from_now")]:
        return self.time_until if isinstance(self.period, Day) and self.days_until > 0 else None


class TimeConversion(Result):
    origin: Annotated[Clock, Json("from")]
    target: Annotated[Clock, Json("to")]
    difference: Annotated[timedelta, DIFFERENCE, NOT_IN_JSON]
    is_shifted: Annotated[bool, NOT_IN_JSON] = False  # a duration was added, as for a flight
    note: str | None
    source: str = SOURCE

    @property
    def difference_text(self) -> Annotated[str, Json("difference", after="difference")]:
        return describe_difference(self.difference, self.origin.place)


class ElapsedTime(TimeConversion):
    """Its `target` is a later moment than its `origin`, as a flight's arrival is."""

    elapsed: Annotated[
        timedelta,
        Field("elapsed time", Kind.DURATION),
        Json(format=format_duration, after="target"),
    ]


class WorkingHours(NamedTuple):
    """Wall times since midnight. The `end` of a night shift exceeds 24 hours."""

    start: timedelta = timedelta(hours=9)
    end: timedelta = timedelta(hours=17)


def format_working_hours(hours: WorkingHours) -> str:
    end = "24:00" if hours.end == timedelta(days=1) else f"{datetime.min + hours.end:%H:%M}"
    return f"{datetime.min + hours.start:%H:%M}-{end}"


class MeetingTime(Result):
    place: Annotated[str, PLACE]
    start: Annotated[datetime, TIME, WEEKDAY, Json("date", datetime.date), Json(format="%H:%M")]
    end: Annotated[datetime, Field("end", Kind.INSTANT), Json(format="%H:%M")]
    working_hours: Annotated[
        WorkingHours,
        Field("working day", Kind.TEXT, format=format_working_hours),
        Json("working_day", format_working_hours),
    ]
    is_outside_work: Annotated[bool, Json("outside_work")] = False
    working_flags: Annotated[tuple[bool, ...], NOT_IN_JSON]  # one for each of the plan's `grid_hours`


class MeetingPlan(Result):
    overlap: Annotated[
        timedelta,
        Field("shared working time", Kind.DURATION),
        Json("overlap_hours", lambda overlap: overlap / timedelta(hours=1) if overlap else 0),
    ]
    length: Annotated[timedelta | None, Json(format=format_duration)]
    times: tuple[MeetingTime, ...]
    note: str | None
    source: str = SOURCE
    grid_hours: Annotated[tuple[datetime, ...], NOT_IN_JSON]  # the 26 hours around the meeting, in UTC

    @property
    def has_uniform_hours(self) -> bool:
        return len({time.working_hours for time in self.times}) == 1

    @property
    def working_day(self) -> Annotated[str, Json(after="length")]:
        return (
            format_working_hours(self.times[0].working_hours) if self.has_uniform_hours else "varies by place"
        )
