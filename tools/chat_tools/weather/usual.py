"""Calculates the usual weather, the mean of the last ten years, and compares the actual weather with it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from chat_tools.declare import ToolError
from chat_tools.formatting import join_sentences, join_with_and
from chat_tools.geo.places import Place
from chat_tools.http.service import map_concurrently
from chat_tools.parsing.datetimes.days import shift_day
from chat_tools.parsing.datetimes.resolver import TimeRange, parse_when
from chat_tools.parsing.weather_units import Units
from chat_tools.quantity import Quantity
from chat_tools.weather import meteo, sources
from chat_tools.weather.models import Day, Provider, Source, UnitLabels, is_positive
from chat_tools.weather.periods import AnnualRange, DayRange
from chat_tools.weather.sources import ARCHIVE_DELAY, DAY
from chat_tools.weather.usual_models import Averages, Basis, Comparison, Differences, UsualWeather, Years

YEAR_COUNT = 10
MIN_YEAR_COUNT = 5
MAX_DAYS_WITHOUT_MONTHS = 31
type Sample = dict[date, Day]  # the weather of one year, by the requested date that each day corresponds to


def fetch_usual_weather(place: Place, units: Units, when: str, now: datetime) -> UsualWeather:
    """Return the usual weather on the dates that `when` names, or by default today."""
    span, today = _resolve_span(when or "today", now), now.date()
    dates = _list_dates(span)
    horizon = today + (meteo.MAX_DAY_COUNT - 1) * DAY
    future = None
    if sources.ARCHIVE_START <= dates[0] <= horizon:
        last = min(dates[-1], horizon)
        future = sources.start_task(lambda: sources.fetch_range(place, units, dates[0], last, hourly=False))
    samples_by_year = _fetch_samples(place, units, dates, today)
    samples = [sample for sample in samples_by_year.values() if len(sample) == len(dates)]
    if len(samples) < MIN_YEAR_COUNT:
        raise ToolError(
            f"Open-Meteo has complete figures for only {len(samples)} of the last {YEAR_COUNT} years."
        )

    notes = [place.note]
    if span.grain != "days":
        notes.append("Usual figures are for whole days.")
    if omitted_years := [str(year) for year, sample in samples_by_year.items() if len(sample) < len(dates)]:
        notes.append(f"The mean omits {join_with_and(omitted_years)}, for which figures are missing.")
    report = sources.wait_for_optional(future, timeout=None) if future else None
    comparison = _compare_days(report.days, dates, samples, today) if report else None
    if future and not comparison:
        notes.append("There are no actual or forecast figures to compare; try again later.")
    overall = _calculate_averages(samples, dates)
    snowfall = overall.snowfall or (comparison.weather.snowfall if comparison else None)
    return UsualWeather(
        place=place.label,
        note=join_sentences(*notes) or None,
        period=AnnualRange(dates[0], dates[-1]),
        years=Years(min(samples_by_year), max(samples_by_year), dates[0].year < dates[-1].year),
        overall=overall,
        months=_calculate_months(samples, dates) if len(dates) > MAX_DAYS_WITHOUT_MONTHS else (),
        comparison=comparison,
        units=UnitLabels(
            temperature=overall.high.unit,
            precipitation=overall.precipitation.unit,
            snowfall=snowfall.unit if snowfall else None,
        ),
        as_of=report.as_of if report else None,
        source=Source(Provider.OPEN_METEO),
    )


def _resolve_span(when: str, now: datetime) -> TimeRange:
    """Return the next occurrence of `when`, unless that is beyond the forecast and the last is recent."""
    span = parse_when(when, now)
    if span.start - now < meteo.MAX_DAY_COUNT * DAY:
        return span
    try:
        latest = parse_when(when, now, past=True)
    except ToolError:  # its weekday, for one, can be valid only in the next occurrence
        return span
    return latest if now - latest.end < ARCHIVE_DELAY else span


def _list_dates(span: TimeRange) -> list[date]:
    first = span.start.date()
    is_night = span.grain != "days" and span.end - span.start < DAY  # it belongs to the date of its start
    last = first if is_night else span.last_day
    if (last.year - 1, last.month, last.day) >= (first.year, first.month, first.day):
        raise ToolError(f"`when` can cover up to a year of usual weather; got {first} to {last}.")
    return [first + offset * DAY for offset in range((last - first).days + 1)]


def _shift_years(day: date, year_count: int) -> date:
    """Return `day` moved by `year_count` years. In a common year, 29 February becomes the 28th."""
    return shift_day(day, ((year_count, "year"),))


def _fetch_samples(place: Place, units: Units, dates: Sequence[date], today: date) -> dict[int, Sample]:
    """Return the last YEAR_COUNT occurrences of `dates` that are in the archive, by their first year."""
    latest_offset = today.year - dates[-1].year
    while _shift_years(dates[-1], latest_offset) >= today - ARCHIVE_DELAY:
        latest_offset -= 1
    offsets = range(latest_offset - YEAR_COUNT + 1, latest_offset + 1)

    def fetch_sample(offset: int) -> Sample:
        past_dates = {day: _shift_years(day, offset) for day in dates}
        report = meteo.fetch_climate_days(place, units, past_dates[dates[0]], past_dates[dates[-1]])
        days = _index_complete_days(report.days)
        return {day: days[past_date] for day, past_date in past_dates.items() if past_date in days}

    # For a month, a request for each year weighs 10 in all, and one request for the decade about 95.
    samples = map_concurrently(fetch_sample, offsets)
    return {dates[0].year + offset: sample for offset, sample in zip(offsets, samples, strict=True)}


def _index_complete_days(days: Sequence[Day]) -> Sample:
    return {day.start: day for day in days if day.high and day.low and day.precipitation}


def _calculate_averages(samples: Sequence[Sample], dates: Sequence[date]) -> Averages:
    """Return the mean over `samples` of the weather on `dates`, all of which each sample must have."""
    days = [sample[day] for sample in samples for day in dates]
    highs = [day.high for day in days if day.high]
    lows = [day.low for day in days if day.low]
    amounts = [day.precipitation for day in days if day.precipitation]
    snowfalls = [day.snowfall for day in days if day.snowfall]
    snowfall = _divide_total(snowfalls, len(samples)) if len(snowfalls) == len(days) else None
    return Averages(
        start=dates[0],
        day_count=len(dates),
        high=_divide_total(highs, len(days)),
        low=_divide_total(lows, len(days)),
        mean=_divide_total(highs + lows, 2 * len(days)),
        precipitation=_divide_total(amounts, len(samples)),
        snowfall=snowfall if is_positive(snowfall) else None,
        wet_days=round(Decimal(sum(map(is_positive, amounts))) / len(samples), 1),
    )


def _calculate_months(samples: Sequence[Sample], dates: Sequence[date]) -> tuple[Averages, ...]:
    dates_by_month: dict[int, list[date]] = {}
    for day in dates:
        dates_by_month.setdefault(day.month, []).append(day)
    return tuple(_calculate_averages(samples, month_dates) for month_dates in dates_by_month.values())


def _divide_total(quantities: Sequence[Quantity], divisor: int) -> Quantity:
    """Return the sum of `quantities` divided by `divisor`, at the precision of Open-Meteo's values."""
    total, unit = sum((quantity.value for quantity in quantities), Decimal()), quantities[0].unit
    return Quantity(round(total / divisor, 3 if unit == "inch" else 1), unit)


def _compare_days(
    days: Sequence[Day], dates: Sequence[date], samples: Sequence[Sample], today: date
) -> Comparison | None:
    """Return the comparison of `days` with `samples`, on those of `dates` for which it has figures."""
    actual = _index_complete_days(days)
    if not (known_dates := [day for day in dates if day in actual]):
        return None
    first, last = known_dates[0], known_dates[-1]
    weather, usual = _calculate_averages([actual], known_dates), _calculate_averages(samples, known_dates)
    basis = Basis.FORECAST
    if first < today:
        basis = Basis.ACTUAL if last < today else Basis.BOTH
    return Comparison(
        period=DayRange(first, last, today),
        basis=basis,
        weather=weather,
        usual=usual if len(known_dates) < len(dates) else None,
        differences=Differences(
            high=_subtract(weather.high, usual.high),
            low=_subtract(weather.low, usual.low),
            mean=_subtract(weather.mean, usual.mean),
            precipitation=_subtract(weather.precipitation, usual.precipitation),
        ),
    )


def _subtract(quantity: Quantity, other: Quantity) -> Quantity:
    return replace(quantity, value=quantity.value - other.value)
