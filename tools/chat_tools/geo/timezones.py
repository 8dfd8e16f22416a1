"""Looks up time zones by name, abbreviation or offset."""

import os
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytz
lazy import tzlocal

from chat_tools.text.tables import read_table

ZONE_NAMES = read_table(__file__, "timezone_names.txt")
ZONES_BY_COAST = dict.fromkeys(["EAST COAST", "EAST"], "America/New_York")
ZONES_BY_COAST |= dict.fromkeys(["WEST COAST", "PACIFIC COAST", "WEST"], "America/Los_Angeles")
AUSTRALIAN_COAST_ZONES = {"America/New_York": "Australia/Sydney", "America/Los_Angeles": "Australia/Perth"}
ALTERNATIVE_MEANINGS = {"IST": "Ireland or Israel", "CST": "China or Cuba", "AST": "Arabia"}
ALTERNATIVE_MEANINGS |= {"BST": "Bangladesh", "WEST": "the west coast"}


class ClockChange(NamedTuple):
    moment: datetime  # on the UTC offset that applies before the change
    shift: timedelta


@cache
def load_zone(name: str) -> ZoneInfo:
    """Load the zone `name` from pytz's data with zoneinfo, as pytz has no daylight saving after 2037."""
    os.environ.setdefault("PYTZ_SKIPEXISTSCHECK", "1")  # otherwise pytz opens all 600 zone files
    key = str(pytz.timezone(name).zone)
    with pytz.open_resource(key) as file:  # type: ignore[attr-defined]
        return ZoneInfo.from_file(file, key)


def get_user_zone() -> tzinfo:
    try:
        return load_zone(tzlocal.get_localzone_name() or "")
    except LookupError, ValueError, OSError:  # a system whose zone has no IANA name
        return timezone(datetime.now().astimezone().utcoffset() or timedelta())


def format_offset(moment: datetime) -> str:
    offset = f"{moment:%z}"
    return f"UTC{offset[:3]}:{offset[3:5]}"


def get_zone_name(moment: datetime) -> str | None:
    """Return the English name of the zone of `moment`, such as "Central European Time (CEST)", or None."""
    abbreviation = moment.tzname() or ""
    abbreviation = abbreviation if abbreviation.isalpha() else ""
    for key, abbreviations, name, *_ in ZONE_NAMES:
        has_abbreviation = abbreviation in abbreviations.split() and _has_abbreviation(key, moment)
        if name and (key == str(moment.tzinfo) or has_abbreviation):
            return f"{name} ({abbreviation})" if abbreviation else name
    return abbreviation or None


def find_zone(text: str) -> tuple[tzinfo, str | None] | None:
    """Return the zone that `text` names, with a note if it is ambiguous, or None."""
    name = _normalize_zone_name(text)
    if offset := re.fullmatch(r"(?:UTC|GMT)? ?([-+]) ?(0?\d|1[0-4])(?:[: ]?([0-5]\d))?", name):
        minutes = int(offset[2]) * 60 + int(offset[3] or 0)
        return timezone(timedelta(minutes=minutes if offset[1] == "+" else -minutes)), None
    # "West" alone is Lisbon's summer time, or the start of a name.
    if (coast_zone := ZONES_BY_COAST.get(name)) and len(text.split()) > 1:
        if str(get_user_zone()).startswith("Australia/"):
            return load_zone(AUSTRALIAN_COAST_ZONES[coast_zone]), "That was taken as Australia's coast."
        return load_zone(coast_zone), "That was taken as the coast of the United States."
    if name in _build_zone_index():
        return _resolve_zone_name(name)
    try:
        return (load_zone(name.replace(" ", "_")), None) if "/" in name else None
    except pytz.UnknownTimeZoneError:
        return None


def find_standard_zone(text: str, moment: datetime) -> tuple[tzinfo, str] | None:
    """If `text` is a standard time, as "MST" is, not in force at `moment`, return its zone and a clause."""
    key = _build_zone_index().get(_normalize_zone_name(text), "")
    rows = {zone: fields for zone, *fields in read_table(__file__, "standard_time_zones.txt")} if key else {}
    if key not in rows:
        return None
    abbreviation, standard_zone, areas = rows[key]
    is_standard = _normalize_zone_name(text) == abbreviation or "standard" in text.lower()
    if not is_standard or moment.astimezone(load_zone(standard_zone)).utcoffset() == moment.utcoffset():
        return None
    clause = f"{abbreviation} was taken as {key}, then on {moment.tzname()}."
    return load_zone(standard_zone), f"{clause} In {areas}, on {abbreviation} all year,"


def _normalize_zone_name(text: str) -> str:
    """Return `text` in capitals, without generic words such as "the" and "standard time"."""
    text = " ".join(text.upper().replace("−", "-").split())
    if re.fullmatch(r"(?:[A-Z]\.? ?){2,4}", text) and "." in text:  # "g. m. t."
        return re.sub(r"[. ]", "", text)
    text = re.sub(
        r"^(?:IN |ON )?(?:THE )?(?:US |U\.S\. )?|(?: HALF| PART)? OF THE (?:USA?|UNITED STATES)$", "", text
    )
    text = text.replace(" PLUS ", "+").replace(" MINUS ", "-")
    return re.sub(r"(?: STANDARD| DAYLIGHT(?: SAVINGS?)?| SUMMER)?(?: TIME)?(?: ?ZONE)?$", "", text, count=1)


@cache
def _build_zone_index() -> dict[str, str]:
    names: dict[str, str] = {}
    for key, abbreviations, _, *aliases in ZONE_NAMES:
        names |= dict.fromkeys([*abbreviations.split(), *map(str.upper, aliases)], key)
    return names


def _resolve_zone_name(name: str) -> tuple[tzinfo, str | None]:
    zone, user_zone = load_zone(_build_zone_index()[name]), get_user_zone()
    year = datetime.now().year
    if zone.key != "UTC" and name in {user_zone.tzname(datetime(year, month, 15)) for month in (1, 7)}:
        is_different = user_zone.utcoffset(datetime.now()) != zone.utcoffset(datetime.now())
        note = f"{name} was taken as your own zone; for {zone.key}, name the place."
        return user_zone, note if is_different else None
    alternative = ALTERNATIVE_MEANINGS.get(name)
    return zone, alternative and f"{name} was taken as {zone.key}; for {alternative}, name the place."


def _has_abbreviation(key: str, moment: datetime) -> bool:
    """Return whether zone `key` uses the abbreviation and offset of `moment`: CST is also Havana's."""
    samples = (datetime(moment.year, month, 15, tzinfo=load_zone(key)) for month in (1, 7))
    return (moment.tzname(), moment.utcoffset()) in {(day.tzname(), day.utcoffset()) for day in samples}


def find_clock_change(moment: datetime, zone: tzinfo) -> ClockChange | None:
    """Return the first clock change in `zone` within a year after `moment`."""
    hour = moment.astimezone(UTC).replace(minute=0, second=0)
    return _bisect_clock_change(hour, zone, _get_offset(moment, zone))


@lru_cache(256)
def _bisect_clock_change(start: datetime, zone: tzinfo, offset: timedelta) -> ClockChange | None:
    weeks = (start + timedelta(weeks=count) for count in range(1, 54 if start.year < 9998 else 0))
    if not (end := next((week for week in weeks if _get_offset(week, zone) != offset), None)):
        return None
    while (minutes := (end - start) // timedelta(minutes=1)) > 1:
        middle = start + timedelta(minutes=minutes // 2)
        start, end = (middle, end) if _get_offset(middle, zone) == offset else (start, middle)
    return ClockChange(moment=end.astimezone(timezone(offset)), shift=_get_offset(end, zone) - offset)


def _get_offset(moment: datetime, zone: tzinfo) -> timedelta:
    return moment.astimezone(zone).utcoffset() or timedelta()


def subtract_offsets(moment: datetime, reference: datetime) -> timedelta:
    """Return how far the clock of `moment` is ahead of that of `reference`, which is the same instant."""
    return moment.replace(tzinfo=None) - reference.replace(tzinfo=None)
