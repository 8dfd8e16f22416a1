"""Builds the tools' results from the services' reports."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from chat_tools.declare import LimitError, ToolError
from chat_tools.formatting import join_sentences
from chat_tools.geo.places import Place
from chat_tools.parsing.datetimes.resolver import TimeRange
from chat_tools.parsing.weather_units import Units
from chat_tools.weather import aggregation, meteo, sources, spells
from chat_tools.weather.models import (
    CurrentWeather,
    Day,
    Forecast,
    Reading,
    Sun,
    Timing,
    Weather,
    is_positive,
)
from chat_tools.weather.periods import Coverage, DayRange, HourRange, add_hours, format_day, get_day_bounds
from chat_tools.weather.report import Report
from chat_tools.weather.sources import DAY

MAX_YEAR_COUNT = 10
MAX_JSON_STEP_COUNT = 8
MAX_CARD_STEP_COUNT = 24
MAX_CARD_DAY_COUNT = 31


def fetch_current_weather(place: Place, units: Units) -> CurrentWeather:
    future = sources.start_task(lambda: meteo.fetch_air_quality(place, units))
    report = sources.fetch_current(place, units)
    air_quality = sources.wait_for_optional(future)
    now = report.now
    assert now
    today = next((day for day in report.days if day.start == now.start.date()), Weather(start=now.start))
    timing = _find_daily_timing(report, now.start.date(), now.start.date(), datetime.now(place.zone))
    return CurrentWeather(
        place=place.label,
        note=join_sentences(place.note, report.note) or None,
        overall=now if now.sun.sunrise else replace(now, sun=today.sun),
        air_quality=air_quality,
        today=Weather(
            start=today.start, high=today.high, low=today.low, chance=today.chance, uv=today.uv, timing=timing
        ),
        units=replace(report.units, precipitation=None, snowfall=None),
        as_of=now.start,
        source=report.source._replace(has_air_quality=air_quality is not None),
    )


def fetch_next_days(place: Place, units: Units, day_count: int, now: datetime) -> Forecast:
    return _build_daily_forecast(place, sources.fetch_next_days(place, units, day_count), now)


def fetch_span(place: Place, units: Units, span: TimeRange, now: datetime) -> Forecast:
    first, last, today = span.start.date(), span.last_day, now.date()
    _validate_range(first, last, today)
    future = None
    if last - first <= DAY and today <= first <= last < today + meteo.MAX_AIR_QUALITY_DAY_COUNT * DAY:
        future = sources.start_task(lambda: meteo.fetch_air_quality(place, units, (span.start, span.end)))
    if span.grain == "days" or last - first > meteo.MAX_DAY_COUNT * DAY:
        report = sources.fetch_days(place, units, first, last)
        days = [_drop_chance(day) if day.start < today else day for day in report.days]
        forecast = _build_daily_forecast(place, report._replace(days=days), now)
        is_complete = len(days) > (last - first).days
    else:
        report = sources.fetch_range(place, units, first, last, hourly=True)
        hours = [hour for hour in report.hours if aggregation.is_in_range(hour.start, span.start, span.end)]
        forecast = _build_hourly_forecast(place, report, hours, span, now)
        is_complete = hours[0].start <= span.start and add_hours(hours[-1].start) >= span.end
    note = forecast.note
    if not is_complete:
        limit = f"; a forecast reaches {meteo.MAX_DAY_COUNT} days at most" if last > today else ""
        note = join_sentences(note, f"There are no figures for the rest of the time asked for{limit}.")
    air_quality = sources.wait_for_optional(future) if future else None
    source = report.source._replace(has_air_quality=air_quality is not None)
    return replace(forecast, note=note, air_quality=air_quality, source=source)


def _validate_range(first: date, last: date, today: date) -> None:
    horizon = today + (meteo.MAX_DAY_COUNT - 1) * DAY
    if first > horizon:
        raise LimitError(
            f"`when` is beyond the forecast, which reaches {format_day(horizon, today)}; "
            f"got {format_day(first, today)}. "
            f"Add “usually” for the mean of the last ten years, or a year for past weather."
        )
    if first < sources.ARCHIVE_START:
        raise ToolError(f"`when` can go back to {sources.ARCHIVE_START.year}; got {first}.")
    if (min(last, horizon) - first).days > MAX_YEAR_COUNT * 366:
        raise ToolError(f"`when` can cover up to {MAX_YEAR_COUNT} years at a time; got {first} to {last}.")


def _drop_chance[Row: Weather](row: Row) -> Row:
    """Return `row`, which is in the past, without a chance of precipitation."""
    return row if row.chance is None else replace(row, chance=None)


def _build_hourly_forecast(
    place: Place, report: Report, hours: Sequence[Reading], span: TimeRange, now: datetime
) -> Forecast:
    """Return the forecast for `hours`, which are those of `report` that overlap `span`."""
    if not hours:
        raise ToolError("The weather service has no figures for those hours; try another time.")
    first, last = hours[0].start, hours[-1].start
    is_past = span.start < span.end <= now or add_hours(last) <= now
    hours = [_drop_chance(hour) if is_past or add_hours(hour.start) <= now else hour for hour in hours]
    sun = _select_sun(report.days, first, last)
    is_one_hour = len(hours) == 1
    overall = hours[0] if is_one_hour else aggregation.summarize_hours(hours)
    timing = spells.find_timing(report, first, add_hours(last), now)
    if is_one_hour:
        timing = _select_first_spell(timing)
    return Forecast(
        place=place.label,
        note=join_sentences(place.note, report.note) or None,
        period=HourRange(first, last, now.date(), is_instant=first == last == span.start),
        is_past=is_past,
        overall=replace(overall, sun=sun, timing=timing),
        hours=() if is_one_hour else aggregation.group_into_steps(hours, MAX_JSON_STEP_COUNT),
        card_rows=aggregation.group_into_steps(hours, MAX_CARD_STEP_COUNT),
        units=report.units if is_positive(overall.snowfall) else replace(report.units, snowfall=None),
        as_of=report.as_of if is_one_hour else None,  # the period dates several hours, which saves tokens
        source=report.source,
    )


def _select_sun(days: Sequence[Day], first: datetime, last: datetime) -> Sun:
    """Return the sun times from `first` to `last`. A night's sunrise is that of its last day."""
    suns = {day.start: day.sun for day in days}
    sun = suns.get(first.date(), Sun())
    if first.date() == last.date() or sun.polar:
        return sun
    if not sun.sunrise or sun.sunrise < first:
        sun = replace(sun, sunrise=suns.get(last.date(), Sun()).sunrise)
    return replace(sun, shows_weekday=True)


def _build_daily_forecast(place: Place, report: Report, now: datetime) -> Forecast:
    if not (days := report.days):
        raise ToolError("The weather service has no figures for those days; try other dates.")
    steps, periods = None, None
    if len(days) == 1:
        hours = [hour for hour in report.hours if hour.start.date() == days[0].start]
        hours = [_drop_chance(hour) if add_hours(hour.start) <= now else hour for hour in hours]
        if any(hour.temperature for hour in hours):  # OpenWeather's hours have none
            steps = aggregation.group_into_steps(hours, MAX_JSON_STEP_COUNT)
        timing = _find_daily_timing(report, days[0].start, days[0].start, now)
        days = rows = [_add_timing(days[0], hours, timing)]
    elif len(days) <= MAX_CARD_DAY_COUNT:
        rows = [_add_dry_daylight(_trim_day(day), report, now) for day in days]
    else:
        rows, periods = [], aggregation.group_into_periods(days)
    overall = days[0] if len(days) == 1 else aggregation.summarize_days(days, now.date())
    if len(days) > 1 and days[-1].start >= now.date():
        timing = _find_daily_timing(report, days[0].start, days[-1].start, now)
        overall = replace(overall, timing=_select_first_spell(timing))
    json_days = tuple(rows) if len(rows) <= meteo.MAX_DAY_COUNT else ()
    has_snow = any(is_positive(weather.snowfall) for weather in (overall, *json_days))
    return Forecast(
        place=place.label,
        note=join_sentences(place.note, report.note) or None,
        period=DayRange(days[0].start, days[-1].start, now.date()),
        is_past=days[-1].start < now.date(),
        overall=overall,
        days=json_days,
        periods=periods or (),
        card_rows=steps or periods or rows,
        units=report.units if has_snow else replace(report.units, snowfall=None),
        as_of=report.as_of,
        source=report.source,
    )


def _find_daily_timing(report: Report, first: date, last: date, now: datetime) -> Timing | None:
    return spells.find_timing(report, *get_day_bounds(first, last, now.tzinfo), now)


def _select_first_spell(timing: Timing | None) -> Timing | None:
    """Return `timing` with only the start and the stop of its first wet spell."""
    if not timing:
        return None
    return replace(timing, wet_spells=(), longest_dry=None, longest_dry_in_daylight=None, has_gaps=False)


def _add_timing(day: Day, hours: Sequence[Reading], timing: Timing | None) -> Day:
    wet_span = aggregation.find_wet_span(hours, Coverage.PARTIAL)
    is_dry = timing is not None and not timing.wet_spells and not timing.has_gaps
    is_dry_from_now = is_dry and wet_span is not None and day.days_from_today == 0
    return replace(day, wet_between=wet_span, timing=timing, is_dry_from_now=is_dry_from_now)


def _add_dry_daylight(day: Day, report: Report, now: datetime) -> Day:
    """Return `day`, which is one of several, with its longest dry spell in daylight unless it is past."""
    if day.start < now.date() or not (timing := _find_daily_timing(report, day.start, day.start, now)):
        return day
    return replace(day, timing=Timing(longest_dry_in_daylight=timing.longest_dry_in_daylight))


def _trim_day(day: Day) -> Day:
    """Return `day` without humidity or a zero snowfall, for which the summary of several days suffices."""
    return replace(day, humidity_percent=None, snowfall=day.snowfall if is_positive(day.snowfall) else None)
