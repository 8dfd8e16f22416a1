"""Measures the time that elapses between two places' clocks, as on a flight."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from chat_tools.datetimes.models import Clock, ElapsedTime
from chat_tools.formatting import format_duration, join_sentences
from chat_tools.geo.local_calendar import use_local_calendar
from chat_tools.geo.places import Place, find_time_location
from chat_tools.geo.timezones import find_standard_zone, subtract_offsets
from chat_tools.parsing.datetimes.end_times import parse_end_time, replace_day_offset
from chat_tools.parsing.datetimes.questions import split_zone
from chat_tools.parsing.datetimes.resolver import HALF_DAY


class Endpoint(NamedTuple):
    name: str  # of the place or zone, as it was written
    place: Place
    moment: datetime


def measure_elapsed_time(
    start: Endpoint, end_time: str, to_place: str, notes: list[str | None]
) -> ElapsedTime:
    """Return the time from `start` until `end_time` in `to_place`, with `notes` and any other meanings."""
    end_time, zone_name = split_zone(replace_day_offset(end_time, start.moment))
    name = zone_name or to_place
    target = find_time_location(name)
    with use_local_calendar(target) as calendar:
        moment, is_12_hour = parse_end_time(end_time, start.moment, target.zone)
    end = Endpoint(name, target, moment)
    alternatives = [(clause, _subtract_moments(moment, other)) for clause, other in _list_meanings(start)]
    alternatives += [
        (clause, _subtract_moments(other, start.moment)) for clause, other in _list_meanings(end)
    ]
    if is_12_hour:
        other = moment - HALF_DAY if moment - HALF_DAY > start.moment else moment + HALF_DAY
        clause = f"The end was taken as {moment:%H:%M}; with {other:%H:%M},"
        alternatives.append((clause, _subtract_moments(other, start.moment)))
    notes = [*notes, target.note, *calendar.list_notes()]
    for clause, elapsed in alternatives:
        if elapsed > timedelta():
            notes.append(f"{clause} the elapsed time is {format_duration(elapsed)}.")
    return ElapsedTime(
        origin=Clock(place=start.place.label, moment=start.moment),
        target=Clock(place=target.label, moment=moment),
        elapsed=_subtract_moments(moment, start.moment),
        difference=subtract_offsets(moment, moment.astimezone(start.place.zone)),
        note=join_sentences(*notes) or None,
    )


def _subtract_moments(end: datetime, start: datetime) -> timedelta:
    """Return the time from `start` to `end`. Within one zone, the operator would ignore a clock change."""
    return end.astimezone(UTC) - start.astimezone(UTC)


def _list_meanings(endpoint: Endpoint) -> Iterator[tuple[str, datetime]]:
    """Yield a clause and a moment for each other meaning of `endpoint`: a repeated hour, or standard time."""
    moment = endpoint.moment
    if (repeated := moment.replace(fold=1)).utcoffset() != moment.utcoffset():
        yield f"{moment:%H:%M} occurs twice as clocks go back; with the second,", repeated
    if standard := find_standard_zone(endpoint.name, moment):
        zone, clause = standard
        yield clause, moment.replace(tzinfo=zone)
