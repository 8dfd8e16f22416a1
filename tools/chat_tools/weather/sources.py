"""Calls the weather services concurrently, and merges their reports."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import replace
from datetime import date, datetime, timedelta

from chat_tools.declare import ServiceError, ToolError
from chat_tools.geo.places import Place
from chat_tools.parsing.weather_units import Units
from chat_tools.weather import meteo, openweather
from chat_tools.weather.models import Day, Provider, Source
from chat_tools.weather.report import Report

type DayFilter = Callable[[Sequence[Day]], Sequence[Day]]
OPTIONAL_TIMEOUT_SECONDS = 1  # counted from when the weather has arrived
DAY = timedelta(days=1)
ARCHIVE_DELAY = 14 * DAY  # the archive may still lack these days
ARCHIVE_START = date(1940, 1, 1)


def start_task[Value](function: Callable[[], Value]) -> Future[Value]:
    """Call `function` on a daemon thread, which unlike a pool's thread does not delay the exit."""
    future: Future[Value] = Future()

    def run_task() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run_task], name="chat-cli worker", daemon=True).start()
    return future


def wait_for_optional[Value](
    future: Future[Value], timeout: float | None = OPTIONAL_TIMEOUT_SECONDS
) -> Value | None:
    """Return the result of `future`, or None if it fails or takes over `timeout` seconds."""
    try:
        return future.result(timeout)
    except ToolError, TimeoutError, LookupError, TypeError, ValueError, AttributeError:
        return None


def fetch_current(place: Place, units: Units) -> Report:
    if not openweather.has_key():
        return meteo.fetch_forecast(place, units, 0, 0, hourly=False)
    future = start_task(lambda: meteo.fetch_forecast(place, units, 0, 0, hourly=False))
    try:
        preferred = openweather.fetch_current(place, units)
    except ToolError as error:
        return _wait_for_fallback(future, error)
    if not (other := wait_for_optional(future)):
        return preferred
    assert preferred.now and other.now
    now = replace(preferred.now, uv=other.now.uv)
    return preferred._replace(now=now, days=other.days, hours=other.hours, source=Source(Provider.BOTH))


def _wait_for_fallback(future: Future[Report], openweather_error: ToolError) -> Report:
    """Return Open-Meteo's report from `future`, with `openweather_error` in its note."""
    note = f"{openweather_error} This weather is from Open-Meteo instead."
    try:
        return future.result()._replace(note=note, source=Source(Provider.FALLBACK))
    except ToolError as error:
        raise ServiceError(f"{openweather_error} {error}") from None


def fetch_next_days(place: Place, units: Units, day_count: int) -> Report:
    def fetch_from_meteo() -> Report:
        report = meteo.fetch_forecast(place, units, 0, day_count - 1, hourly=False)
        assert report.as_of
        return report._replace(days=[day for day in report.days if day.start >= report.as_of.date()])

    report = _fetch_merged(place, units, fetch_from_meteo, lambda days: days[:day_count])
    return report._replace(days=report.days[:day_count])


def fetch_days(place: Place, units: Units, first: date, last: date) -> Report:
    """Return the days from `first` to `last`, with hours if those are the same day."""

    def fetch_from_meteo() -> Report:
        return fetch_range(place, units, first, last, hourly=first == last)

    def filter_days(days: Sequence[Day]) -> list[Day]:
        return [day for day in days if first <= day.start <= last]

    is_past = last < datetime.now(place.zone).date()
    report = fetch_from_meteo() if is_past else _fetch_merged(place, units, fetch_from_meteo, filter_days)
    return report._replace(days=filter_days(report.days))


def fetch_range(place: Place, units: Units, first: date, last: date, hourly: bool) -> Report:
    """Return Open-Meteo's weather for a range that includes the days from `first` to `last`."""
    today = datetime.now(place.zone).date()
    cutoff = today - ARCHIVE_DELAY

    def fetch_archive() -> Report:
        start = max(first - DAY, ARCHIVE_START)
        return meteo.fetch_archive(place, units, start, min(last, cutoff) + DAY, hourly)

    if last < cutoff:
        return fetch_archive()
    future = start_task(fetch_archive) if first < cutoff else None
    past_days = (today - max(first, cutoff)).days + 1 if first < today else 0
    recent = meteo.fetch_forecast(place, units, past_days, max(0, (last - today).days), hourly)
    if not future:
        return recent
    archive = future.result()
    days = {day.start: day for day in [*archive.days, *recent.days]}
    hours = {hour.start.timestamp(): hour for hour in [*archive.hours, *recent.hours]}
    return recent._replace(days=_sort_by_key(days), hours=_sort_by_key(hours))


def _sort_by_key[Key: (date, float), Value](values: dict[Key, Value]) -> list[Value]:
    return [values[key] for key in sorted(values)]


def _fetch_merged(
    place: Place, units: Units, fetch_from_meteo: Callable[[], Report], filter_days: DayFilter
) -> Report:
    """Return Open-Meteo's report, merged with OpenWeather's if that has days that `filter_days` keeps."""
    if not openweather.has_key():
        return fetch_from_meteo()
    future = start_task(fetch_from_meteo)
    try:
        preferred = openweather.fetch_forecast(place, units)
    except ToolError as error:
        return _wait_for_fallback(future, error)
    if not filter_days(preferred.days):
        return future.result()
    if not (other := wait_for_optional(future, timeout=None)):
        note = "Open-Meteo did not answer, so highs, lows and wind come from three-hourly samples."
        return preferred._replace(note=note)
    days = {day.start: day for day in other.days}
    used_days = {day.start: day for day in preferred.days if not (day.is_partial and day.start in days)}
    days |= {start: _merge_day(day, days.get(start, day)) for start, day in used_days.items()}
    merged_days = filter_days(_sort_by_key(days))
    if not (used_dates := [day.start for day in merged_days if day.start in used_days]):
        return other
    # Each day's hours are from the service that gives its total, so that they add up to it.
    hours = [hour for hour in preferred.hours if hour.start.date() in used_days]
    hours += [hour for hour in other.hours if hour.start.date() not in used_days]
    hours.sort(key=lambda hour: hour.start.timestamp())
    merged_units = replace(preferred.units, snowfall=other.units.snowfall)
    source = Source(Provider.BOTH, used_dates)
    return Report(merged_units, source, preferred.as_of, other.now, merged_days, hours)


def _merge_day(openweather_day: Day, meteo_day: Day) -> Day:
    """Prefer the extremes of `meteo_day`, because OpenWeather's eight samples a day miss the true ones."""
    return replace(
        meteo_day,
        condition=openweather_day.condition or meteo_day.condition,
        precipitation=openweather_day.precipitation,
        chance=meteo_day.chance if openweather_day.chance is None else openweather_day.chance,
        high=meteo_day.high or openweather_day.high,
        low=meteo_day.low or openweather_day.low,
        wind=meteo_day.wind or openweather_day.wind,
    )
