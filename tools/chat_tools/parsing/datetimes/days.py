"""Resolves the nodes that name days to dates."""

from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

lazy from dateutil.easter import easter

from chat_tools.parsing.datetimes import nodes
from chat_tools.parsing.datetimes.nodes import Amounts, CalendarDate, Cycle, InvalidTimeError
from chat_tools.text.time_vocabulary import WEEKDAYS
lazy from chat_tools.geo.local_calendar import EASTER_OFFSETS, add_business_days, localize_feast

type Span = tuple[date, date]  # the first day and the last

DAY = timedelta(1)
MONTHS_BY_UNIT = {"month": 1, "quarter": 3, "year": 12}
MAX_YEARS_AHEAD = 20  # for a year of two digits
FIXED_FEASTS = {"new_year": (1, 1), "valentine": (2, 14), "st_patrick": (3, 17), "halloween": (10, 31)}
FIXED_FEASTS |= {"christmas_eve": (12, 24), "christmas": (12, 25), "boxing_day": (12, 26)}
FIXED_FEASTS |= {"new_year_eve": (12, 31)}


def resolve_days(node: nodes.Days, today: date, past: bool) -> Span:
    """Return the days of `node`. With `past`, one that recurs is the latest and not the next."""
    match node:
        case Cycle():
            return _clip_span(resolve_cycle(node, today), today, past)
        case nodes.Weekdays(name, step, week):
            first, last = {"weekend": (5, 6), "workweek": (0, 4)}.get(name) or (WEEKDAYS.index(name),) * 2

            def get_span(week_count: int) -> Span:
                monday = today + timedelta(7 * week_count - today.weekday())
                return monday + first * DAY, monday + last * DAY

            if week is not None:
                return get_span(week)
            return _clip_span(_find_nearest(get_span, step or 0, today, past), today, past)
        case CalendarDate():
            return _resolve_date(node, today, past)
        case nodes.NthDay():
            return (_resolve_nth_day(node, today, past),) * 2
        case nodes.Shifted(amounts, base, is_past):
            start = resolve_days(base, today, past or is_past)[0] if base else today
            return (shift_day(start, amounts),) * 2
        case nodes.Window(amounts, step):
            if step < 0 or (past and not step):
                return shift_day(today, amounts, -1), today - DAY
            return today, shift_day(today, amounts) - DAY


def shift_day(day: date, amounts: Amounts, sign: int = 1) -> date:
    """Return `day` plus `amounts`, or minus them if `sign` is -1."""
    for count, unit in amounts:
        total = sign * count * (MONTHS_BY_UNIT.get(unit) or (7 if unit == "week" else 1))
        if total % 1 or unit in ("hour", "minute"):
            raise InvalidTimeError(f"A date moves by whole days or months; got {abs(count):g} {unit}s.")
        if unit in MONTHS_BY_UNIT:
            year, month = divmod(day.year * 12 + day.month - 1 + int(total), 12)
            day = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
        else:
            day = add_business_days(day, int(total)) if unit == "workday" else day + timedelta(total)
    return day


def resolve_cycle(cycle: Cycle, today: date) -> Span:
    """Return all of the calendar's day, week, month, quarter or year `cycle`."""
    first = today - today.weekday() * DAY if cycle.unit == "week" else today
    if month_count := MONTHS_BY_UNIT.get(cycle.unit):
        first = date(today.year, today.month - (today.month - 1) % month_count, 1)
    first = shift_day(first, ((cycle.step, cycle.unit),))
    return first, shift_day(first, ((1, cycle.unit),)) - DAY


def _resolve_date(node: CalendarDate, today: date, past: bool) -> Span:
    def get_span(offset: int) -> Span:
        if node.feast:
            return (localize_feast(node.feast, _compute_feast(node.feast, today.year + offset)),) * 2
        if node.month is None:
            first = resolve_cycle(Cycle("month", offset), today)[0]
        else:
            first = date(today.year + offset, node.month, 1)
        if node.day is not None:
            return (first.replace(day=node.day),) * 2
        return first, shift_day(first, ((node.month_count, "month"),)) - DAY

    if node.year is None:
        span = _find_nearest(get_span, node.step, today, past)
    elif isinstance(node.year, Cycle):
        span = get_span(node.year.step)
    elif node.year < 100:
        span = get_span(MAX_YEARS_AHEAD - (today.year + MAX_YEARS_AHEAD - node.year) % 100)
    else:
        span = get_span(node.year - today.year)
    if node.weekday not in (None, weekday := WEEKDAYS[span[0].weekday()]):
        raise InvalidTimeError(f"{span[0]} is a {weekday.title()}, not a {str(node.weekday).title()}.")
    return span


def _resolve_nth_day(node: nodes.NthDay, today: date, past: bool) -> date:
    position, weekday, container = node
    first, last = (
        resolve_cycle(container, today)
        if isinstance(container, Cycle)
        else resolve_days(container, today, past)
    )
    days = [first + count * DAY for count in range((last - first).days + 1)]
    days = [day for day in days if weekday in ("day", WEEKDAYS[day.weekday()])]
    if abs(position) > len(days):
        raise InvalidTimeError(f"There is no such day from {first} to {last}.")
    day = days[position - 1 if position > 0 else position]
    recurs = isinstance(container, CalendarDate) and container.year is None
    if recurs and first <= today <= last and (day > today if past else day < today):
        return _resolve_nth_day(node, first - DAY if past else last + DAY, past)
    return day


def _find_nearest(get_span: Callable[[int], Span], step: int, today: date, past: bool) -> Span:
    """Return the next or latest span. A nonzero `step` gives the direction, and excludes `today`."""
    is_backward = step < 0 or (past and not step)
    for offset in range(9):  # 29 February can be eight years away
        with suppress(ValueError):
            first, last = get_span(-offset if is_backward else offset)
            if not step if first <= today <= last else (last < today) == is_backward:
                return first, last
    raise ValueError("The date occurs in no year.")


def _clip_span(span: Span, today: date, past: bool) -> Span:
    """Return the remainder of a `span` that has begun, or with `past` the part that has elapsed."""
    if not span[0] <= today <= span[1]:
        return span
    return (span[0], today) if past else (today, span[1])


def _compute_feast(name: str, year: int) -> date:
    if name in FIXED_FEASTS:
        return date(year, *FIXED_FEASTS[name])
    if name in EASTER_OFFSETS:
        return easter(year) + timedelta(EASTER_OFFSETS[name])
    thanksgiving = date(year, 11, 22 + (3 - date(year, 11, 22).weekday()) % 7)
    return thanksgiving + DAY if name == "black_friday" else thanksgiving
