"""Finds when precipitation starts and stops, and the longest dry spells. An hour without data is neither."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from chat_tools.weather.models import Day, Polar, PrecipitationType, Reading, Timing, is_positive
from chat_tools.weather.periods import ClockTime, Spell, get_day_bounds
from chat_tools.weather.report import Report

HOUR_SECONDS, DAY_SECONDS = 3600, 86400


class _Interval(NamedTuple):
    """A range in epoch seconds, because datetimes of one zone compare and subtract by the wall clock."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start


class _Run(NamedTuple):
    """Consecutive hours that are all wet, or all dry."""

    interval: _Interval
    types: frozenset[PrecipitationType]  # empty if it is dry


def find_timing(report: Report, start: datetime, end: datetime, now: datetime) -> Timing | None:
    """Return the timing from `start` to `end`, or from `now` if that is between them. None without data."""
    is_current = start.timestamp() <= now.timestamp() < end.timestamp()
    if is_current:
        start = now.replace(second=0, microsecond=0)
    window = _Interval(start.timestamp(), end.timestamp())
    runs = _list_runs(report)
    wet = _intersect_intervals([run.interval for run in runs if run.types], [window])
    dry = _intersect_intervals([run.interval for run in runs if not run.types], [window])
    if not wet and not dry:
        return None
    last_day = datetime.fromtimestamp(window.end - 1, now.tzinfo).date()
    shows_day = window.length > DAY_SECONDS - HOUR_SECONDS and start.date() != last_day

    def build_spell(interval: _Interval) -> Spell:
        return Spell(*(ClockTime(datetime.fromtimestamp(epoch, now.tzinfo), shows_day) for epoch in interval))

    def find_longest(intervals: Sequence[_Interval]) -> Spell | None:
        return build_spell(max(intervals, key=lambda interval: interval.length)) if intervals else None

    is_wet_hour = is_current and bool(wet) and wet[0].start == window.start
    current_sky = report.now.condition if report.now else None
    is_wet_now = is_wet_hour and (current_sky is None or current_sky.is_wet)
    starts = stops = continues_until = precipitation_type = None
    # The first wet run is not clipped to the window: it can start on the day before or stop on the next.
    if first_run := next(
        (run for run in runs if run.types and _intersect_intervals([run.interval], [window])), None
    ):
        first_spell = build_spell(first_run.interval)
        dry_boundaries = {epoch for run in runs if not run.types for epoch in run.interval}
        if first_run.interval.start in dry_boundaries and not is_wet_hour:
            starts = first_spell.start.moment
        if first_run.interval.end in dry_boundaries:
            stops = first_spell.end.moment
        else:
            continues_until = first_spell.end.moment
        precipitation_type, *other_types = first_run.types
        if other_types:
            precipitation_type = PrecipitationType.MIXED
    return Timing(
        precipitation_type=precipitation_type,
        is_wet_now=is_wet_now,
        is_imminent=is_wet_hour and not is_wet_now,
        starts=starts,
        stops=stops,
        continues_until=continues_until,
        wet_spells=tuple(map(build_spell, wet)),
        longest_dry=find_longest(dry),
        longest_dry_in_daylight=find_longest(_intersect_intervals(dry, _list_daylight(report.days, now))),
        has_gaps=sum(interval.length for interval in wet + dry) < window.length,
    )


def _list_runs(report: Report) -> list[_Run]:
    runs: list[_Run] = []
    for hour in report.hours:
        if (types := _classify_hour(hour, report.now)) is None:
            continue
        start = hour.start.timestamp()
        end = start + HOUR_SECONDS
        if runs and runs[-1].interval.end >= start and bool(runs[-1].types) == bool(types):
            previous = runs.pop()
            start, types = previous.interval.start, previous.types | types
        runs.append(_Run(_Interval(start, end), types))
    return runs


def _classify_hour(hour: Reading, current: Reading | None) -> frozenset[PrecipitationType] | None:
    """Return what falls in `hour`, or None if that is unknown. A wet `current` sky overrides its hour."""
    sky = hour.condition
    is_current = current and 0 <= current.start.timestamp() - hour.start.timestamp() < HOUR_SECONDS
    if is_current and current and current.condition and current.condition.is_wet:
        sky = current.condition
    elif hour.precipitation is None:
        return None
    elif not is_positive(hour.precipitation):
        return frozenset()
    is_snow = sky.has_snow if sky and sky.is_wet else is_positive(hour.snowfall)
    return frozenset([PrecipitationType.SNOW if is_snow else PrecipitationType.RAIN])


def _list_daylight(days: Sequence[Day], now: datetime) -> list[_Interval]:
    intervals = []
    for day in days:
        start, end = day.sun.sunrise, day.sun.sunset
        if day.sun.polar is Polar.DAY:
            start, end = get_day_bounds(day.start, day.start, now.tzinfo)
        if start and end:
            intervals.append(_Interval(start.timestamp(), end.timestamp()))
    return intervals


def _intersect_intervals(intervals: Sequence[_Interval], others: Sequence[_Interval]) -> list[_Interval]:
    """Return the parts of `intervals` that are also in one of `others`."""
    overlaps = [
        _Interval(max(interval.start, other.start), min(interval.end, other.end))
        for interval in intervals
        for other in others
    ]
    return [overlap for overlap in overlaps if overlap.length > 0]
