"""Dates, times and their ranges. The `str` of each is its text in JSON."""

from datetime import date, datetime, time, timedelta, tzinfo
from enum import Enum, auto
from typing import NamedTuple

from chat_tools.formatting import (
    RELATIVE_DAY_NAMES,
    format_date,
    format_duration,
    format_short_date,
    join_with_and,
    pluralize_noun,
)

MAX_DAYS_WITHOUT_YEAR = 16
MAX_NAMED_DATE_COUNT = 3


def add_hours(moment: datetime, hour_count: int = 1) -> datetime:
    """Return the time when `hour_count` hours have elapsed since `moment`, even across a DST transition."""
    return datetime.fromtimestamp(moment.timestamp() + 3600 * hour_count, moment.tzinfo)


def get_day_bounds(first: date, last: date, zone: tzinfo | None) -> tuple[datetime, datetime]:
    """Return the midnights in `zone` at which `first` starts and `last` ends."""
    return datetime.combine(first, time(), zone), datetime.combine(last + timedelta(days=1), time(), zone)


def format_day(day: date, today: date) -> str:
    """Return `day` as in "Tuesday 5 January (tomorrow)", or with its year if it is far from `today`."""
    if relative_name := RELATIVE_DAY_NAMES.get((day - today).days):
        return f"{format_date(day)} ({relative_name})"
    needs_year = day.year != today.year or abs((day - today).days) > MAX_DAYS_WITHOUT_YEAR
    return f"{format_date(day)} {day.year}" if needs_year else format_date(day)


class ClockTime(NamedTuple):
    moment: datetime
    shows_day: bool  # it is in a range so long that a time alone is ambiguous

    def __str__(self) -> str:
        return format(self.moment, f"%a {self.moment.day} %H:%M" if self.shows_day else "%H:%M")

    def format_as_end(self) -> str:
        is_midnight = not (self.shows_day or self.moment.hour or self.moment.minute)
        return "midnight" if is_midnight else str(self)


class Spell(NamedTuple):
    """A time that is wet throughout, or dry throughout."""

    start: ClockTime
    end: ClockTime

    def __str__(self) -> str:
        duration = timedelta(seconds=self.end.moment.timestamp() - self.start.moment.timestamp())
        return f"{self.format_times()} ({format_duration(duration)})"

    def format_times(self) -> str:
        return f"{self.start} to {self.end.format_as_end()}"


class Dates(NamedTuple):
    days: list[date]
    today: date

    def __str__(self) -> str:
        names = [format_day(day, self.today) for day in self.days[:MAX_NAMED_DATE_COUNT]]
        if other_count := len(self.days) - len(names):
            names.append(pluralize_noun(other_count, "other day"))
        return join_with_and(names)


class DayRange(NamedTuple):
    first: date
    last: date
    today: date

    def __str__(self) -> str:
        lead = "on" if self.first == self.last else f"from {format_day(self.first, self.today)} to"
        return f"{lead} {self.format_last_day()}"

    def format_last_day(self) -> str:
        return format_day(self.last, self.today)

    def get_dates(self) -> tuple[date, date]:
        return self.first, self.last

    def format_briefly(self) -> str:
        if self.first == self.last:
            return format_short_date(self.first)
        return f"{self.first.day} {self.first:%b}–{self.last.day} {self.last:%b}"


class AnnualRange(NamedTuple):
    """Dates whose year does not matter."""

    first: date
    last: date

    def __str__(self) -> str:
        first, last = self
        if first == last:
            return f"on {first.day} {first:%B}"
        if first.day == 1 and (last + timedelta(days=1)).day == 1:
            return f"in {first:%B}" if first.month == last.month else f"from {first:%B} to {last:%B}"
        return f"from {first.day} {first:%B} to {last.day} {last:%B}"


class HourRange(NamedTuple):
    first: datetime  # the start of the first hour
    last: datetime  # the start of the last hour
    today: date
    is_instant: bool  # the request was for exactly `first`

    def __str__(self) -> str:
        day, end = format_day(self.first.date(), self.today), add_hours(self.last)
        if self.is_instant:
            return f"at {self.first:%H:%M} on {day}"
        if self.first.date() == self.last.date():
            return f"from {self.first:%H:%M} to {ClockTime(end, shows_day=False).format_as_end()} on {day}"
        return f"from {self.first:%H:%M} on {day} to {end:%H:%M} on {self.format_last_day()}"

    def format_last_day(self) -> str:
        if self.first.date() == self.last.date():
            return format_day(self.first.date(), self.today)
        end = add_hours(self.last)
        return format_date(end) if (end - self.first).days > 1 else f"{end:%A}"

    def get_dates(self) -> tuple[date, date]:
        return self.first.date(), self.last.date()

    def format_briefly(self) -> str:
        end = add_hours(self.last)
        end_format = "%a %H:%M" if (end - self.first).days else "%H:%M"
        return f"{self.first:%a %H:%M}–{end:{end_format}}"


class Coverage(Enum):
    PARTIAL = auto()
    WHOLE_DAY = auto()
    WHOLE_RANGE = auto()


class WetSpan(NamedTuple):
    """From the start of the first wet hour to the end of the last. Only a PARTIAL one can have dry hours."""

    start: ClockTime
    end: ClockTime
    coverage: Coverage

    def __str__(self) -> str:
        if self.coverage is Coverage.PARTIAL:
            return f"{self.start} and {self.end.format_as_end()}"
        return "all day" if self.coverage is Coverage.WHOLE_DAY else "the whole time"
