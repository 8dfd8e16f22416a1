"""Ranks the places that share a name by how likely the user is to mean each."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import pytz

from chat_tools.context import get_context
from chat_tools.formatting import join_with_and
from chat_tools.geo.gazetteer import Row, compute_distance_km, find_areas, find_rows, normalize_place_name
from chat_tools.geo.timezones import get_user_zone, load_zone

ALIAS_DIVISOR = 50  # "Roma" is Rome, but "Bali" is not Bari
SHORT_NAME_DIVISOR = 14  # "Newcastle" for Newcastle upon Tyne, outside its own country
SAME_COUNTRY_FACTOR, SAME_ZONE_FACTOR, NEAR_HOME_FACTOR = 12, 1.5, 16
SAME_COUNTRY_US_FACTOR = 3  # the US reuses most cities' names, yet there too Vancouver is Canada's
SAME_CLOCK_FACTOR = 2  # replaces the others when a time is requested
NEAR_HOME_KM, COUNTY_RADIUS_KM, SAME_PLACE_KM = 250, 100, 50
MIN_ALTERNATIVE_RATIO = 1 / 15
METROPOLIS_POPULATION = 1_000_000


class UserLocation(NamedTuple):
    country: str = ""
    zone: str = ""
    home: tuple[float, float] | None = None


class Candidate(NamedTuple):
    weight: float
    row: Row
    match_type: Literal["name", "short name", "alias"] = "name"


def get_user_location() -> UserLocation:
    """Return the location of the user's home if the place table has it, or else that of their zone."""
    return _locate_user(get_context().home, str(get_user_zone()))


def list_parses(text: str) -> list[tuple[str, list[str]]]:
    """Return the ways to parse `text` as a name and its qualifiers, longest name first."""
    if "," in text and find_rows(normalize_place_name(text)):  # the name itself contains a comma
        return [(text, [])]
    name, *qualifiers = [part.strip() for part in text.split(",") if part.strip()] or [text]
    parses, tokens = [(name, qualifiers)], name.split()
    for count in (1, 2, 3):  # "Paris Texas" omits the comma
        suffix = " ".join(tokens[-count:])
        if len(tokens) > count and len(qualifiers) < 3 and find_areas(suffix):
            parses += list_parses(", ".join([" ".join(tokens[:-count]), suffix, *qualifiers]))
    return parses


def find_candidates(name: str, qualifiers: Sequence[str] = ()) -> list[Candidate]:
    """Return the place table's places called `name` that lie in all the areas in `qualifiers`."""
    key = normalize_place_name(name)
    candidates = [Candidate(int(row.weight), row) for row in find_rows(key)]
    for row in find_rows(f"~{key}"):
        if normalize_place_name(row.label).startswith(f"{key} "):
            candidates.append(Candidate(int(row.weight), row, "short name"))
        else:
            candidates.append(Candidate(int(row.weight) / ALIAS_DIVISOR, row, "alias"))
    cities = [candidate for candidate in candidates if candidate.row.kind == "city"]
    candidates = [
        candidate._replace(row=_replace_region_with_city(candidate.row, cities)) for candidate in candidates
    ]
    return filter_candidates(candidates, qualifiers)


def filter_candidates(candidates: list[Candidate], qualifiers: Sequence[str]) -> list[Candidate]:
    """Return those of `candidates` that lie in all the areas in `qualifiers`."""
    for qualifier in qualifiers:
        areas, key = find_areas(qualifier), normalize_place_name(qualifier)
        countries = {area.country for area in areas if area.kind == "country"}
        in_region = [
            candidate
            for candidate in candidates
            if candidate.row.region == key or any(_contains_row(area, candidate.row) for area in areas)
        ]
        # A region's code takes precedence over a country's: in "Boston, MA", MA is not Morocco.
        candidates = in_region or [match for match in candidates if match.row.country in countries]
    return candidates


def select_row(
    candidates: list[Candidate], user: UserLocation, is_clock: bool = False
) -> tuple[Row, str | None]:
    """Return the likeliest of `candidates` for `user`, and a note that names up to two close alternatives."""
    scores = {candidate: _score_candidate(candidate, user, is_clock) for candidate in candidates}
    best, *others = sorted(scores, key=lambda candidate: -scores[candidate])
    rows = [best.row]
    for other in sorted(others, key=lambda candidate: -max(scores[candidate], candidate.weight)):
        is_close = _score_candidate(other, user, is_clock=False) > MIN_ALTERNATIVE_RATIO * scores[best]
        is_close = is_close or other.weight > MIN_ALTERNATIVE_RATIO * best.weight
        is_weaker_match = other.match_type == "alias" and best.match_type != "alias"
        if is_close and not is_weaker_match and not any(_is_overlapping(other.row, row) for row in rows):
            rows.append(other.row)
    labels = [
        f"“{row.label if row.kind == 'country' else row.label.partition(' (')[0]}”" for row in rows[1:3]
    ]
    return best.row, f"The same name also fits {join_with_and(labels)}." if labels else None


def _score_candidate(candidate: Candidate, user: UserLocation, is_clock: bool) -> float:
    """Return the weight of `candidate` for `user`. `is_clock` is whether its time is requested."""
    weight, row, match_type = candidate
    factor = 1.0
    if row.country == user.country:
        factor *= SAME_COUNTRY_US_FACTOR if row.country == "US" else SAME_COUNTRY_FACTOR
    elif match_type == "short name":
        weight /= SHORT_NAME_DIVISOR
    if row.zone == user.zone:
        factor *= SAME_ZONE_FACTOR
    if user.home and compute_distance_km(user.home, row.point) < NEAR_HOME_KM:
        factor *= NEAR_HOME_FACTOR
    # A user seldom asks for the time on their own clock, so proximity is weak evidence.
    if is_clock and factor > SAME_CLOCK_FACTOR and _has_user_offset(row, user):
        factor = SAME_CLOCK_FACTOR
    return weight * factor


def _has_user_offset(row: Row, user: UserLocation) -> bool:
    now = datetime.now(UTC)
    user_zone = load_zone(user.zone) if user.home else get_user_zone()
    return now.astimezone(load_zone(row.zone)).utcoffset() == now.astimezone(user_zone).utcoffset()


def _is_overlapping(row: Row, other: Row) -> bool:
    is_near = row.country == other.country and compute_distance_km(row.point, other.point) < SAME_PLACE_KM
    return is_near or _contains_row(row, other) or _contains_row(other, row)


def _contains_row(area: Row, row: Row) -> bool:
    if (area.country, area.region) != (row.country, row.region):
        return False
    if area.kind == "county":  # the table does not record a town's county
        return compute_distance_km(area.point, row.point) < COUNTY_RADIUS_KM
    return area.kind == "region"


def _replace_region_with_city(row: Row, cities: list[Candidate]) -> Row:
    """If `row` is a region named after its main city, as Salzburg is, return that one of `cities`."""
    if row.kind == "region":
        for _, city, match_type in cities:
            share = int(city.population) / max(1, int(row.population))
            is_main = city.region == row.region and share > (0.05 if match_type == "name" else 0.3)
            if city.country == row.country and (is_main or int(city.population) > METROPOLIS_POPULATION):
                return city
    return row


@lru_cache(16)
def _locate_user(home: str, zone: str) -> UserLocation:
    zone_location = UserLocation(_find_zone_country(zone), zone)
    parses = list_parses(home) if home else []
    for name, qualifiers in parses:
        if candidates := find_candidates(name, qualifiers):
            row, _ = select_row(candidates, zone_location)
            return UserLocation(row.country, row.zone, row.point)
    # The table lacks the village in "Aspen, CO", but not its state.
    for _, qualifiers in parses:
        countries = {area.country for area in find_areas(qualifiers[-1])} if qualifiers else set()
        if len(countries) == 1:
            return UserLocation(countries.pop(), zone)
    return zone_location


@cache
def _find_zone_country(zone: str) -> str:
    countries = {name: code for code, names in pytz.country_timezones.items() for name in names}
    if zone in countries or "/" not in zone or zone.startswith("Etc/"):
        return countries.get(zone, "")
    # An older name, such as US/Eastern or Asia/Calcutta, has the same rules as the current one.
    rules = _read_zone_rules(zone)
    return next((code for name, code in countries.items() if _read_zone_rules(name) == rules), "")


def _read_zone_rules(zone: str) -> bytes:
    with pytz.open_resource(zone) as file:  # type: ignore[attr-defined]
        return bytes(file.read())
