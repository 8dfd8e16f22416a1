"""The totals and extremes of hours and days, so that no model has to add or compare."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby
from statistics import fmean

from chat_tools.quantity import Quantity, to_decimal
from chat_tools.weather import models
from chat_tools.weather.models import Day, HoursSummary, Reading, Weather, is_positive
from chat_tools.weather.periods import ClockTime, Coverage, Dates, WetSpan, add_hours

MAX_MONTH_COUNT = 13
type Selector = Callable[..., Quantity | None]  # min or max


def is_in_range(hour: datetime, start: datetime, end: datetime) -> bool:
    """Whether the hour that begins at `hour` overlaps the range from `start` to `end`, which can be equal."""
    return hour.timestamp() + 3600 > start.timestamp() and (hour < end or hour <= start)


def find_peak(select: Selector, quantities: Sequence[Quantity | None]) -> Quantity | None:
    return select(filter(None, quantities), key=lambda quantity: quantity.value, default=None)


def find_prevailing_sky(rows: Sequence[Weather]) -> models.Sky | None:
    """Return the most common sky of the `rows` with thunder, or else of the wet ones, or else of all."""
    stormy_rows = [row for row in rows if row.condition and row.condition.has_thunder]
    wet_rows = [row for row in rows if is_positive(row.precipitation)]
    return _find_most_common_sky(stormy_rows or wet_rows or rows)


def _find_most_common_sky(rows: Sequence[Weather]) -> models.Sky | None:
    counts = Counter(row.condition for row in rows if row.condition)
    return counts.most_common(1)[0][0] if counts else None


def summarize_hours(hours: Sequence[Reading]) -> HoursSummary:
    high = find_peak(max, [hour.temperature for hour in hours])
    low = find_peak(min, [hour.temperature for hour in hours])
    first_times = {hour.temperature: _get_clock_time(hour.start, hours) for hour in reversed(hours)}
    summary = HoursSummary(
        start=_get_clock_time(hours[0].start, hours),
        condition=find_prevailing_sky(hours),
        high=high,
        warmest=first_times[high] if high else None,
        low=low,
        coldest=first_times[low] if low else None,
        wet_between=find_wet_span(hours, Coverage.WHOLE_RANGE),
    )
    return _add_totals(summary, hours)


def find_wet_span(hours: Sequence[Reading], coverage_if_all_wet: Coverage) -> WetSpan | None:
    """Return the span of the wet `hours`. `coverage_if_all_wet` applies unless they are one whole day."""
    wet_times = [hour.start for hour in hours if is_positive(hour.precipitation)]
    if not wet_times:
        return None
    start, end = wet_times[0], add_hours(wet_times[-1])
    is_within_day = start.date() == wet_times[-1].date()
    coverage = Coverage.PARTIAL
    if len(wet_times) == len(hours) and add_hours(start, len(hours)) == end:
        is_whole_day = is_within_day and add_hours(start, -1).date() < start.date() < end.date()
        coverage = Coverage.WHOLE_DAY if is_whole_day else coverage_if_all_wet
    # Without their days, the ends of a span of 24 hours would be the same time.
    shows_day = _get_clock_time(start, hours).shows_day or ((end - start).days > 0 and not is_within_day)
    return WetSpan(ClockTime(start, shows_day), ClockTime(end, shows_day), coverage)


def group_into_steps(hours: Sequence[Reading], max_count: int) -> tuple[HoursSummary, ...]:
    """Return `hours` in at most `max_count` equal steps, each with its first temperature and its totals."""
    step_size = math.ceil(len(hours) / max_count)
    steps = []
    for index in range(0, len(hours), step_size):
        group = hours[index : index + step_size]
        start = _get_clock_time(group[0].start, hours)
        step = HoursSummary(
            start=start, condition=find_prevailing_sky(group), temperature=group[0].temperature
        )
        steps.append(_add_totals(step, group))
    return tuple(steps)


def _get_clock_time(moment: datetime, hours: Sequence[Reading]) -> ClockTime:
    return ClockTime(moment, shows_day=(hours[-1].start - hours[0].start).days > 0)


def summarize_days(days: Sequence[Day], today: date) -> models.DaysSummary:
    def find_extreme(
        select: Selector, measure: models.Measure, get_value: Callable[[Day], Quantity | None]
    ) -> models.Extreme | None:
        values = {day.start: value for day in days if (value := get_value(day)) and not day.is_partial}
        if not (peak := find_peak(select, list(values.values()))):
            return None
        dates = [day for day, value in values.items() if value.value == peak.value]
        return models.Extreme(Dates(dates, today), measure, peak)

    wet_dates = [day.start for day in days if is_positive(day.precipitation)]
    snowy_dates = [day.start for day in days if is_positive(day.snowfall)]
    summary = models.DaysSummary(
        start=days[0].start,
        day_count=len(days),
        condition=_find_most_common_sky(days),
        wet_days=len(wet_dates),
        first_wet=Dates(wet_dates[:1], today) if wet_dates else None,
        snowy_days=len(snowy_dates),
        first_snowy=Dates(snowy_dates[:1], today) if snowy_dates else None,
        warmest=find_extreme(max, "high", lambda day: day.high),
        coldest=find_extreme(min, "low", lambda day: day.low),
        wettest=find_extreme(max, "precipitation", lambda day: day.precipitation),
        driest=find_extreme(min, "precipitation", lambda day: day.precipitation),
        windiest=find_extreme(max, "wind", lambda day: day.wind),
    )
    return _add_totals(_add_temperatures(summary, days), days)


def group_into_periods(days: Sequence[Day]) -> tuple[models.CalendarPeriod, ...]:
    """Return `days` by month, or by year if they are in more than MAX_MONTH_COUNT months."""
    is_year = len({(day.start.year, day.start.month) for day in days}) > MAX_MONTH_COUNT
    periods = []
    for _, members in groupby(days, lambda day: (day.start.year, is_year or day.start.month)):
        group = list(members)
        total = sum_amounts(group, lambda day: day.precipitation)
        period = models.CalendarPeriod(start=group[0].start, is_year=is_year, day_count=len(group))
        periods.append(_add_temperatures(replace(period, precipitation=total), group))
    return tuple(periods)


def _add_temperatures[Summary: Weather](summary: Summary, days: Sequence[Day]) -> Summary:
    high = find_peak(max, [day.high for day in days])
    midpoints = [(float(day.high.value) + float(day.low.value)) / 2 for day in days if day.high and day.low]
    mean = Quantity(to_decimal(round(fmean(midpoints), 1)), high.unit) if high and midpoints else None
    return replace(summary, high=high, low=find_peak(min, [day.low for day in days]), mean=mean)


def _add_totals[Summary: Weather](summary: Summary, rows: Sequence[Weather]) -> Summary:
    humidities = [row.humidity_percent for row in rows if row.humidity_percent is not None]
    uv_indices = [row.uv for row in rows if row.uv is not None]
    return replace(
        summary,
        precipitation=sum_amounts(rows, lambda row: row.precipitation),
        snowfall=sum_amounts(rows, lambda row: row.snowfall),
        chance=max((row.chance for row in rows if row.chance is not None), default=None),
        wind=find_peak(max, [row.wind for row in rows]),
        uv=max(uv_indices) if len(uv_indices) == len(rows) else None,  # the archive has none
        humidity_percent=Decimal(round(fmean(humidities))) if humidities else None,
    )


def sum_amounts(rows: Sequence[Weather], get_amount: Callable[[Weather], Quantity | None]) -> Quantity | None:
    """Return the total of `get_amount` over `rows`, or None if that would be only a part of it."""
    amounts = [amount for row in rows if (amount := get_amount(row)) and not row.is_partial]
    if len(amounts) < len(rows):
        return None
    return Quantity(sum((amount.value for amount in amounts), Decimal()), amounts[0].unit)
