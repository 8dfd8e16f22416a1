"""Splits a list of places, keeping each name together with its qualifiers."""

import re

from chat_tools.geo.disambiguation import UserLocation, find_candidates, list_parses, select_row
from chat_tools.geo.gazetteer import Row, find_abbreviated_areas, find_areas, find_rows, normalize_place_name
from chat_tools.geo.points import COORDINATES, split_postcode
from chat_tools.geo.timezones import find_zone

PROMINENT_POPULATION, WELL_KNOWN_POPULATION, MAJOR_CITY_POPULATION = 100_000, 200_000, 500_000
MAX_NAME_LENGTH = 200
SHORT_CITY_ALIASES = ("nyc", "la", "sf", "rio")
# These words name zones too, but before a place they are part of its name, as in "West Salem".
_NAME_PREFIX = r"(?i)west|central|eastern|mountain|pacific|atlantic|gulf|indian|new|bad"


def split_places(text: str) -> list[str]:
    """Return the places in the list `text`: "Paris, Oslo" and "Paris Oslo" are two, "Paris, Texas" is one."""
    places: list[str] = []
    for group in map(str.strip, text.split(";")):
        if re.search(r"(?i),|^in ", group) and find_rows(normalize_place_name(group)):  # "In Salah"
            places.append(group.strip(", "))
            continue
        start_index = len(places)
        for part in _split_at_commas(re.sub(r"(?i)^(in|for) ", "", group)):
            if len(part) > MAX_NAME_LENGTH:
                places.append(part)
            elif len(places) > start_index and _is_qualifier(places[-1], part):
                places[-1] += f", {part}"
            else:
                places += _split_at_spaces(part)
    return places or [""]


def _split_at_commas(text: str) -> list[str]:
    """Split `text` at each comma that is not between a latitude and its longitude."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if parts and COORDINATES.fullmatch(f"{parts[-1]},{part}"):
            parts[-1] += f",{part}"
        else:
            parts.append(re.sub(r"(?i)^and ", "", part))
    return parts


def _is_qualifier(place: str, part: str) -> bool:
    """Return whether `part` is the area or postcode of the preceding `place`, and not a second place."""
    part, postcode = split_postcode(part.removesuffix(" time"))
    place, _ = split_postcode(place)
    if not part:
        return bool(place and postcode)
    if len(place) > MAX_NAME_LENGTH or not find_areas(part):
        return False
    name, *qualifiers = place.split(", ")
    area, key = _find_best_row(part), normalize_place_name(name)
    is_prominent = _get_population(name) >= PROMINENT_POPULATION
    min_population = PROMINENT_POPULATION if is_prominent else MAJOR_CITY_POPULATION
    is_city = area is not None and area.kind == "city" and int(area.population) >= min_population
    is_abbreviation = bool(find_abbreviated_areas(part))
    if town := _find_best_row(name, *qualifiers, part):
        # "Amsterdam, New York" is two major cities, although that state has a small Amsterdam.
        has_major_city = any(int(row.population) >= MAJOR_CITY_POPULATION for row in find_rows(key))
        is_shadowed = has_major_city and int(town.population) < PROMINENT_POPULATION
        return is_abbreviation or not (is_city and is_shadowed)
    if is_abbreviation and not (_is_standalone(name) and _is_standalone(part)):
        return True
    # The area may contain a village that the table lacks, as in "Hollywood, Ireland".
    is_destination = find_zone(part) or (area and area.kind in ("country", "county"))
    is_city |= is_prominent and area is not None and area.kind == "city"  # "Porto, Faro"
    return not (is_city or (is_destination and _is_well_known(name)))


def _split_at_spaces(text: str) -> list[str]:
    """Split `text` at spaces or "and" only if the whole is no known place and every part is one."""
    if any(find_candidates(name, qualifiers) for name, qualifiers in list_parses(text)):
        return [text]
    places, tokens = [], [token for token in text.split() if token.lower() not in ("and", "&")]
    while tokens:
        names = (" ".join(tokens[:count]) for count in (3, 2, 1))
        if not (name := next(filter(_is_standalone, names), None)):
            return [text]
        places.append(name)
        tokens = tokens[len(name.split()) :]
    if len(places) == 2 and " ".join(places) == text:
        has_name_prefix = re.fullmatch(_NAME_PREFIX, places[0]) and not (
            find_zone(places[0]) and find_zone(places[1])
        )
        if has_name_prefix or (len(text.split()) == 2 and _is_qualifier(*places)):
            return [text]
    return places


def _is_standalone(name: str) -> bool:
    """Return whether `name` is a zone, a code in capitals, or a prominent place."""
    if find_zone(name) or re.fullmatch("[A-Z]{3}", name):
        return True
    # Short words are the codes of many cities: "sat" is not San Antonio.
    key, row = normalize_place_name(name), _find_best_row(name)
    is_code = row is not None and len(key) <= 3 and key.isascii() and f"|{key}|" not in row.names
    return _get_population(name) >= PROMINENT_POPULATION and (not is_code or key in SHORT_CITY_ALIASES)


def _find_best_row(name: str, *qualifiers: str) -> Row | None:
    """Return the likeliest place called `name` for any user, so that a list splits the same way for all."""
    candidates = find_candidates(name, qualifiers)
    return select_row(candidates, UserLocation())[0] if candidates else None


def _get_population(name: str) -> int:
    row = _find_best_row(name)
    return int(row.population) if row else 0


def _is_well_known(name: str) -> bool:
    if not (row := _find_best_row(name)):
        return bool(find_zone(name))
    return row.kind != "city" or max(int(row.weight), int(row.population)) >= WELL_KNOWN_POPULATION
