"""Searches for the hours at which several places can meet."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

from chat_tools.datetimes.models import MeetingPlan, MeetingTime, WorkingHours
from chat_tools.formatting import format_short_date, join_sentences
from chat_tools.geo.holidays import DEFAULT_WEEKEND, get_country, load_calendar
from chat_tools.geo.places import Place
from chat_tools.parsing.datetimes.days import DAY
from chat_tools.parsing.datetimes.resolver import HOUR, TimeRange

type Interval = tuple[datetime, datetime]  # in UTC, so that arithmetic gives elapsed time

STEP = timedelta(minutes=15)  # every zone's offset is a multiple of it
WEEKEND_PENALTY = 8  # equal to that of a meeting this many hours outside the working day


class Participant(NamedTuple):
    place: Place
    hours: WorkingHours
    weekend: frozenset[int]
    holidays: dict[date, str]

    def localize_time(self, moment: datetime) -> datetime:
        return moment.astimezone(self.place.zone)

    def is_weekend(self, moment: datetime) -> bool:
        """Return whether `moment` is in the weekend. A night shift counts as the day on which it starts."""
        return (self.localize_time(moment) - get_day_start(self.hours)).weekday() in self.weekend

    def compute_penalty(self, start: datetime, length: timedelta) -> float:
        """Return the hours by which a meeting of `length` at `start` extends outside the working day."""
        local_start = self.localize_time(start)
        wall_time = timedelta(hours=local_start.hour, minutes=local_start.minute)
        working_time = self.hours.end - self.hours.start
        since_start = (wall_time - self.hours.start) % DAY
        early, late = DAY - since_start, since_start + length - working_time
        # Early hours count double, because people prefer a late meeting to an early one.
        penalty = min(2 * early, late) / HOUR if late > timedelta() and working_time < DAY else 0
        return penalty + WEEKEND_PENALTY if self.is_weekend(start) else penalty


class Slot(NamedTuple):
    start: datetime
    end: datetime
    penalty: float


def get_day_start(hours: WorkingHours) -> timedelta:
    """Return the time at which one day ends and the next starts: midnight, or the end of a night shift."""
    return max(hours.end - DAY, timedelta())


def load_participant(place: Place, hours: WorkingHours, span: TimeRange) -> Participant:
    """Return `place` with its `hours`, its weekend, and its holidays in the years around `span`."""
    first_year, last_year = (span.start - DAY).year, span.end.year + 1
    if calendar := load_calendar(get_country(place), place.region, first_year, last_year):
        return Participant(place, hours, calendar.weekend, calendar.holidays)
    return Participant(place, hours, DEFAULT_WEEKEND, {})


def split_by_day(span: TimeRange, now: datetime, length: timedelta) -> list[Interval]:
    """Return the part after `now` of each day of `span` that still has room for a meeting of `length`."""
    if span.grain == "moment":
        start = span.start.astimezone(UTC)
        return [(start, start + length)] if start > now - STEP else []
    bounds = [span.start + count * DAY for count in range((span.end - span.start).days or 1)] + [span.end]
    days = pairwise(bound.astimezone(UTC) for bound in bounds)
    earliest = now.astimezone(UTC).replace(minute=now.minute // 15 * 15, second=0, microsecond=0) + STEP
    return [(max(start, earliest), end) for start, end in days if earliest <= max(start, end - length)]


def build_plan(
    participants: list[Participant],
    intervals: list[Interval],
    length: timedelta | None,
    notes: list[str | None],
    has_dates: bool,
) -> MeetingPlan:
    """Return the best meeting in `intervals`. If `has_dates`, warn of a clock change during them."""
    available = participants
    if all(participants[0].is_weekend(start) for start, _ in intervals):  # a weekend was requested
        available = [participant._replace(weekend=frozenset()) for participant in participants]
    slots = [_find_best_slot(available, interval, length) for interval in intervals]
    best = min(slots, key=lambda slot: (slot.penalty, any(_describe_holidays(participants, slot))))
    notes = [*notes, *_describe_holidays(participants, best)]
    if labels := [member.place.label for member in participants if member.is_weekend(best.start)]:
        notes.append(f"That is the weekend in {'; '.join(dict.fromkeys(labels))}.")
    if has_dates:
        notes.append(_describe_clock_change(participants, best, slots))
    middle = participants[0].localize_time(best.start + (best.end - best.start) / 2)
    middle_hour = middle.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
    grid_hours = tuple(middle_hour + count * HOUR for count in range(-13, 13))
    return MeetingPlan(
        overlap=timedelta() if best.penalty else best.end - best.start,
        length=length,
        times=tuple(_build_time(participant, best, grid_hours) for participant in available),
        note=join_sentences(*notes) or None,
        grid_hours=grid_hours,
    )


def _find_best_slot(members: list[Participant], interval: Interval, length: timedelta | None) -> Slot:
    """Return the longest run of shared working time, or else the slot with the lowest penalty."""
    start, end = interval
    steps = [start + count * STEP for count in range(max(1, (end - start) // STEP))]
    runs = groupby(steps, lambda step: not any(member.compute_penalty(step, STEP) for member in members))
    best_run = max((list(run) for is_shared, run in runs if is_shared), key=len, default=[])
    if len(best_run) * STEP >= min(length or 2 * STEP, len(steps) * STEP):
        return Slot(best_run[0], best_run[-1] + STEP, 0)
    length = length or HOUR
    # Penalties are squared, so that one hour each for two people is better than two hours for one.
    slots = [
        Slot(step, step + length, sum(member.compute_penalty(step, length) ** 2 for member in members))
        for step in steps
        if step == start or (step + length <= end and step.minute % 30 == 0)
    ]
    return min(slots, key=lambda slot: slot.penalty)


def _build_time(participant: Participant, slot: Slot, grid_hours: tuple[datetime, ...]) -> MeetingTime:
    return MeetingTime(
        place=participant.place.label,
        start=participant.localize_time(slot.start),
        end=participant.localize_time(slot.end),
        working_hours=participant.hours,
        is_outside_work=participant.compute_penalty(slot.start, slot.end - slot.start) > 0,
        working_flags=tuple(not participant.compute_penalty(hour, STEP) for hour in grid_hours),
    )


def _describe_holidays(participants: list[Participant], slot: Slot) -> Iterator[str]:
    for participant in participants:
        day = participant.localize_time(slot.start).date()
        if name := participant.holidays.get(day):
            yield f"{format_short_date(day)} is a public holiday in {participant.place.label}: {name}."


def _describe_clock_change(participants: list[Participant], best: Slot, slots: list[Slot]) -> str | None:
    """Return a warning if the places' time differences change between `best` and a later one of `slots`."""

    def list_differences(slot: Slot) -> list[timedelta]:
        wall_times = [member.localize_time(slot.start).replace(tzinfo=None) for member in participants]
        return [wall_time - wall_times[0] for wall_time in wall_times]

    for slot in slots:
        if slot.start > best.start and list_differences(slot) != list_differences(best):
            day = format_short_date(participants[0].localize_time(slot.start))
            return f"Clocks change, so these hours no longer hold from {day}."
    return None
