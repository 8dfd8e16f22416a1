"""Facts about times and dates, computed from the zone database and the calendar.

A place is given as a key of `fixtures.PLACES`.
"""

import calendar
import re
from datetime import date, datetime, time, timedelta
from itertools import product

import holidays
from babel.dates import get_timezone_name
from dateutil.easter import easter

from evals.questions.answers import UTC_OFFSET_PATTERN, WEEKDAY_ABBREVIATIONS, ParsedAnswer
from evals.questions.facts import Fact, TrueValue
from evals.questions.fixtures import PLACES

HOME_PATTERN = r"Denver|\bhere\b|\byour?\b|\blocal\b"
MAX_CLOCK_LAG_MINUTES = 2  # the tool reads the clock before the answer ends
MINUTES_PER_DAY = 1440


def resolve_dates(expression: str, today: date) -> list[date]:
    """Return the dates that a label's `expression` could mean on `today`.

    Its forms are: today, easter, +1, fri, 15th, 03-07 (the previous or the next) and 03-07! (this year's).
    """
    if expression == "today":
        return [today]
    if expression == "easter":
        return [easter(today.year)]
    if expression[0] in "+-" or expression.isdigit():
        return [today + timedelta(int(expression))]
    if expression.title() in WEEKDAY_ABBREVIATIONS:
        weekday = WEEKDAY_ABBREVIATIONS.index(expression.title())
        return [day for day in _list_dates(today, 0, 7) if day.weekday() == weekday]
    if "-" in expression:
        this_year = date.fromisoformat(f"{today.year}-{expression[:5]}")
        adjacent_year = this_year.replace(year=today.year + (1 if this_year < today else -1))
        return [this_year] if expression.endswith("!") else [this_year, adjacent_year]
    days = [day for day in _list_dates(today, 1 - today.day, 62) if day.day == int(expression[:-2])]
    return [days[0], next(day for day in days if day >= today)]


def _list_dates(today: date, first_offset: int, last_offset: int) -> list[date]:
    """Return the dates from `first_offset` to `last_offset` days after `today`, inclusive."""
    return [today + timedelta(offset) for offset in range(first_offset, last_offset + 1)]


def _get_home_date() -> date:
    """Return today's date in the simulated user's home time zone."""
    return PLACES["home"].get_local_time().date()


def _get_place_pattern(place: str) -> str:
    """Return the regex that matches a mention of `place`, a key of PLACES, in an answer."""
    return HOME_PATTERN if place == "home" else PLACES[place].pattern


def _list_required_subjects(*places: str) -> list[str]:
    """Return the name regex of each of `places` (keys of PLACES) but "home", which an answer may omit."""
    return [PLACES[place].pattern for place in places if place != "home"]


def _list_clock_values(moment: datetime, place: str, max_lag_minutes: int = 0) -> list[TrueValue]:
    """Return the time of day of `moment`, and each minute up to `max_lag_minutes` earlier.

    The values are minutes after midnight, attributed to `place`. `moment` must already be in its time zone.
    """
    minute_of_day = moment.hour * 60 + moment.minute
    return [
        TrueValue("clock", (minute_of_day - lag) % MINUTES_PER_DAY, "clock", _get_place_pattern(place))
        for lag in range(max_lag_minutes + 1)
    ]


def _list_current_times(*places: str) -> list[TrueValue]:
    """Return the acceptable values of the current time in each zone of `places`."""
    return [
        value
        for place in places
        for zone in PLACES[place].zones
        for value in _list_clock_values(datetime.now(zone), place, MAX_CLOCK_LAG_MINUTES)
    ]


def build_clock_fact(place: str) -> Fact:
    """Expect the current time in `place`."""
    home_date = _get_home_date()
    local_dates = [datetime.now(zone).date() for zone in PLACES[place].zones]
    allowed_dates = [(day, home_date) for day in local_dates]
    allowed_dates += [(day, day) for day in [*local_dates, home_date]]
    return Fact(
        _list_required_subjects(place),
        expected_values=_list_current_times(place),
        allowed_values=_list_current_times("home"),
        allowed_dates=allowed_dates,
        allows_any_time=False,
    )


def build_time_conversion_fact(iso_time: str, source: str, target: str) -> Fact:
    """Return the Fact that gives the time in `target` when it is `iso_time` in `source` (keys of PLACES).

    The conversions for today and for tomorrow are both accepted.
    """
    now = PLACES[source].get_local_time()
    source_time = time.fromisoformat(iso_time)
    moments = [datetime.combine(day, source_time, now.tzinfo) for day in _list_dates(now.date(), 0, 1)]
    expected_values = [
        value
        for moment, zone in product(moments, PLACES[target].zones)
        for value in _list_clock_values(moment.astimezone(zone), target)
    ]
    allowed_values = _list_clock_values(moments[0], source)
    return Fact(_list_required_subjects(target), expected_values, allowed_values, allows_any_time=False)


def _list_utc_offsets(place: str) -> list[float]:
    """Return the current UTC offset, in hours, of each zone of `place`."""
    return [datetime.now(zone).utcoffset().total_seconds() / 3600 for zone in PLACES[place].zones]


def build_time_difference_fact(place: str, other_place: str) -> Fact:
    """Expect the hours between the clocks of `place` and `other_place`, in the correct direction."""
    offset_pairs = product(_list_utc_offsets(place), _list_utc_offsets(other_place))
    differences = [offset - other_offset for offset, other_offset in offset_pairs]

    def is_reversed(answer: ParsedAnswer) -> bool:
        for reference_place, place_sign in ((other_place, 1), (place, -1)):
            for relation, relation_sign in (("ahead of|later than", 1), ("behind|earlier than", -1)):
                pattern = rf"({relation}) (the )?({_get_place_pattern(reference_place)})"
                is_true = any(hours * place_sign * relation_sign > 0 for hours in differences)
                if answer.contains_pattern(pattern) and not is_true:
                    return True
        return False

    def contains_no_difference(answer: ParsedAnswer) -> bool:
        return 0 in differences and answer.contains_pattern("same|no (time )?difference")

    return Fact(
        _list_required_subjects(place, other_place),
        expected_values=[TrueValue("other", abs(hours), "hours") for hours in differences],
        substitute_check=contains_no_difference,
        forbidden_checks={"the difference runs the other way": is_reversed},
    )


def build_zone_fact(place: str) -> Fact:
    """Expect the time zone of `place`: its IANA name, English name, abbreviation or UTC offset."""
    now = PLACES[place].get_local_time()
    english_name = get_timezone_name(now, locale="en").removesuffix(" Time")
    english_pattern = re.sub(" (Standard|Daylight|Summer)$", r"( \\w+)? time", english_name)
    name_patterns = [name for name in (str(now.tzinfo), english_pattern, now.tzname()) if name[0].isalpha()]

    def contains_zone(answer: ParsedAnswer) -> bool:
        stated_offsets = [
            float(f"{sign}1") * (int(hours) + int(minutes or 0) / 60)
            for sign, hours, minutes in re.findall(UTC_OFFSET_PATTERN, answer.text)
        ]
        if _list_utc_offsets(place)[0] in stated_offsets:
            return True
        return any(answer.contains_pattern(rf"\b{pattern}\b") for pattern in name_patterns)

    return Fact(
        _list_required_subjects(place),
        allowed_values=_list_current_times(place, "home"),
        required_checks={"the zone": contains_zone},
        allows_any_time=False,
    )


def _build_day_fact(expression: str, required_form: str) -> Fact:
    """Expect the date that `expression` means, in `required_form`: "day" or "weekday"."""
    today = _get_home_date()
    days = [day for day in resolve_dates(expression, today) if day >= today or day.year == today.year]

    def contains_day(answer: ParsedAnswer) -> bool:
        return any(answer.contains_date(day, today, required_form) for day in days)

    allowed_dates = [(day, today) for day in [*days, today]]
    return Fact(required_checks={f"the {required_form}": contains_day}, allowed_dates=allowed_dates)


def build_date_fact(expression: str) -> Fact:
    """Expect the calendar date of `expression`, which has a form that `resolve_dates` accepts."""
    return _build_day_fact(expression, "day")


def build_weekday_fact(expression: str) -> Fact:
    """Expect the weekday of `expression`, which has a form that `resolve_dates` accepts."""
    return _build_day_fact(expression, "weekday")


def build_month_length_fact(day_number: str) -> Fact:
    """Expect an answer to whether the current month has a day numbered `day_number`.

    Yes or no, the month's length, or the month's last date is accepted.
    """
    today = _get_home_date()
    day_count = calendar.monthrange(today.year, today.month)[1]
    expected_word, opposite_word = ("yes", "no") if int(day_number) <= day_count else ("no", "yes")
    last_date = today.replace(day=day_count)

    def contains_substitute(answer: ParsedAnswer) -> bool:
        return answer.contains_pattern(rf"^{expected_word}\b") or answer.contains_date(
            last_date, today, "day"
        )

    return Fact(
        expected_values=[TrueValue("other", day_count, "days")],
        substitute_check=contains_substitute,
        forbidden_checks={
            "the wrong verdict": lambda answer: answer.contains_pattern(rf"^{opposite_word}\b")
        },
    )


def build_holiday_fact(countdown_flag: str = "") -> Fact:
    """Expect the date of the next US holiday, or the time until it if `countdown_flag` is not empty."""
    today = _get_home_date()
    holiday = min(day for day in holidays.US(years=[today.year, today.year + 1]) if day > today)
    if not countdown_flag:
        return Fact(required_checks={"its date": lambda answer: answer.contains_date(holiday, today, "day")})
    day_count = (holiday - today).days
    in_weeks = TrueValue("other", day_count / 7, "weeks", tolerance=0.4)
    return Fact(expected_values=[TrueValue("other", day_count, "days"), in_weeks])
