"""The dates that depend on a place: its business days, and its own Easter, Christmas and Thanksgiving."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, timedelta

lazy from dateutil.easter import EASTER_ORTHODOX, easter

from chat_tools.formatting import format_long_date, format_short_date, join_with_and, pluralize_noun
from chat_tools.geo.holidays import get_country, get_weekend, load_calendar
from chat_tools.geo.places import Place, find_time_location
from chat_tools.text.time_vocabulary import WEEKDAYS

MAX_LISTED_HOLIDAY_COUNT = 5
# Each feast's offset in days from the one that determines its date.
EASTER_OFFSETS = {"good_friday": -2, "easter": 0, "easter_monday": 1}
CHRISTMAS_OFFSETS = {"christmas_eve": -1, "christmas": 0}
# Matches one feast in a holiday's title, as in "Orthodox Easter Sunday" or "Christmas and Epiphany".
FEAST_TITLE = (
    r"(?i)(?:^|; )(?:(?:orthodox|coptic|julian|catholic|gregorian) )?{}(?: day| sunday)?(?:$|;| and | \()"
)
# Canada's Thanksgiving is in the first category. Ukraine's feasts are in the second, under martial law.
FEAST_CATEGORIES = ("government", "workday")
# The public holidays of these countries follow both churches, or neither, but most people are Orthodox.
ORTHODOX_MAJORITY_COUNTRIES = {"BY", "MD", "ME"}
REFERENCE_YEAR = 2024  # its two Easters are five weeks apart, so its holidays show which one a country keeps


class LocalCalendar:
    """Resolves dates for `place` during one parse, and records what the result must explain."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._feasts: dict[str, date] = {}  # by label, those that are not on the Western date
        self._skipped_holidays: dict[date, str] = {}
        self._has_business_days = False
        self._has_unknown_years = False

    def add_business_days(self, day: date, count: int) -> date:
        """Return the date `count` business days after `day`, or before it if `count` is negative."""
        self._has_business_days = True
        country = get_country(self._place)
        weekend = get_weekend(country)
        days_per_week = 7 - len(weekend)
        step = timedelta(1 if count > 0 else -1)
        remaining_count = abs(count)
        while remaining_count:
            day += step
            if calendar := load_calendar(country, self._place.region, day.year, day.year):
                if calendar.is_working_day(day):
                    remaining_count -= 1
                elif day in calendar.holidays and day.weekday() not in weekend:
                    self._skipped_holidays[day] = calendar.holidays[day]
                continue
            # A year without holiday data is crossed in whole weeks, which bounds the time for any count.
            self._has_unknown_years = True
            year_boundary = date(day.year, 12, 31) if count > 0 else date(day.year, 1, 1)
            week_count = min((remaining_count - 1) // days_per_week, abs(year_boundary - day).days // 7)
            day += 7 * week_count * step
            remaining_count -= week_count * days_per_week
            if day.weekday() not in weekend:
                remaining_count -= 1
        return day

    def localize_feast(self, name: str, western_date: date) -> date:
        """Return the place's own date for the feast `name`, in the year of `western_date`."""
        year, local_date = western_date.year, western_date
        label = f"Orthodox {name.replace('_', ' ').title()}"
        if name in EASTER_OFFSETS and self._has_orthodox_easter():
            local_date = easter(year, EASTER_ORTHODOX) + timedelta(EASTER_OFFSETS[name])
        elif name in CHRISTMAS_OFFSETS:
            local_date = self._find_feast("christmas", date(year, 12, 25)) + timedelta(
                CHRISTMAS_OFFSETS[name]
            )
        elif name == "thanksgiving":
            local_date, label = self._find_feast(name, western_date), "Thanksgiving Day"
        # The parser tries successive years, and the last one that it tries is its result.
        self._feasts.pop(label, None)
        if local_date != western_date:
            self._feasts[label] = local_date
        return local_date

    def get_feast_label(self, day: date) -> str | None:
        """Return the label of the feast that was resolved to `day`, unless that is its Western date."""
        return next((label for label, feast_date in self._feasts.items() if feast_date == day), None)

    def list_notes(self, occasion: str | None = None) -> list[str]:
        """Return sentences about the days that were skipped, and the local feasts other than `occasion`."""
        feasts = [(label, day) for label, day in self._feasts.items() if label != occasion]
        notes = [f"{label} is on {format_long_date(day)}." for label, day in feasts]
        return [*notes, self._describe_skipped_days()] if self._has_business_days else notes

    def _describe_skipped_days(self) -> str:
        country = get_country(self._place)
        weekend = join_with_and(f"{WEEKDAYS[index].title()}s" for index in sorted(get_weekend(country)))
        holidays = sorted(self._skipped_holidays.items())
        text = f"The count skips {weekend}"
        if holidays:
            text += f", and {pluralize_noun(len(holidays), 'public holiday')}"
        if 0 < len(holidays) <= MAX_LISTED_HOLIDAY_COUNT:
            text += f": {join_with_and(f'{name} on {format_short_date(day)}' for day, name in holidays)}"
        if not country:
            return f"{text}. The public holidays of a time zone are not known; name a town or country."
        if self._has_unknown_years:
            return f"{text}. Public holidays are not known for {'some of ' if holidays else ''}those dates."
        return f"{text}." if holidays else f"{text}; no public holiday falls on the other days."

    def _has_orthodox_easter(self) -> bool:
        """Return whether the place's holidays follow the Orthodox Easter, or else the Julian Christmas."""
        if get_country(self._place) in ORTHODOX_MAJORITY_COUNTRIES:
            return True
        sundays = {
            day - timedelta(offset)
            for name, offset in EASTER_OFFSETS.items()
            for day in self._list_feast_dates(name, REFERENCE_YEAR)
        }
        if sundays:
            return (
                easter(REFERENCE_YEAR, EASTER_ORTHODOX) in sundays and easter(REFERENCE_YEAR) not in sundays
            )
        return self._list_feast_dates("christmas", REFERENCE_YEAR) == [date(REFERENCE_YEAR, 1, 7)]

    def _find_feast(self, name: str, western_date: date) -> date:
        """Return the date of the holiday `name`, or `western_date` if that is also kept or none is."""
        dates = self._list_feast_dates(name, western_date.year)
        if western_date in dates and get_country(self._place) not in ORTHODOX_MAJORITY_COUNTRIES:
            return western_date
        return min(dates, default=western_date)

    def _list_feast_dates(self, name: str, year: int) -> list[date]:
        country = get_country(self._place)
        # Montenegro has a separate category for each church.
        categories = ("orthodox",) if country in ORTHODOX_MAJORITY_COUNTRIES else FEAST_CATEGORIES
        calendar = load_calendar(country, self._place.region, year, year, categories)
        pattern = FEAST_TITLE.format(name.replace("_", " "))
        titles = calendar.holidays if calendar else {}
        return [day for day, title in titles.items() if re.search(pattern, title) and "observed" not in title]


_current_calendar: ContextVar[LocalCalendar | None] = ContextVar("current_calendar", default=None)


@contextmanager
def use_local_calendar(place: Place) -> Iterator[LocalCalendar]:
    """Make the date parser resolve business days and feasts for `place` until the block ends."""
    calendar = LocalCalendar(place)
    token = _current_calendar.set(calendar)
    try:
        yield calendar
    finally:
        _current_calendar.reset(token)


def add_business_days(day: date, count: int) -> date:
    """Return the date `count` business days after `day` on the current calendar, by default the user's."""
    calendar = _current_calendar.get() or LocalCalendar(find_time_location(""))
    return calendar.add_business_days(day, count)


def localize_feast(name: str, western_date: date) -> date:
    """Return the date of the feast `name` on the current calendar, or `western_date` if there is none."""
    calendar = _current_calendar.get()
    return calendar.localize_feast(name, western_date) if calendar else western_date
