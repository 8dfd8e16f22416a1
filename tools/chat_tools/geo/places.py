"""Resolves the name of a place to its coordinates and zone, for the weather and time tools."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple
lazy from difflib import get_close_matches

import pytz

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.formatting import join_sentences
from chat_tools.geo import gazetteer, points
from chat_tools.geo.disambiguation import (
    Candidate,
    find_candidates,
    get_user_location,
    list_parses,
    select_row,
)
from chat_tools.geo.gazetteer import Row, find_rows, normalize_place_name
from chat_tools.geo.geocoder import fetch_candidates
from chat_tools.geo.place_lists import (
    MAJOR_CITY_POPULATION,
    MAX_NAME_LENGTH,
    PROMINENT_POPULATION,
    SHORT_CITY_ALIASES,
)
from chat_tools.geo.place_lists import split_places as split_places
from chat_tools.geo.timezones import find_zone, get_user_zone, load_zone
from chat_tools.text.tables import read_table
from chat_tools.text.time_vocabulary import WEEKDAYS

COMMON_CITY_COUNT = 1500
USER_LOCATION_PATTERN = re.compile(
    r"((right|around|round|out|over|near|close to|at|in|for) )*"
    r"(|here|home|me|my|local|locally|outside|outdoors|nearby|where (i am|im|i live|we are)( at| now)?"
    r"|(my|our|this|current|local)( current| local| home)? "
    r"(area|city|town|hometown|location|place|region|neighbou?rhood|house|home|time|zone|time ?zone)"
    r"|ici|chez moi|aqui|aca|hier|zu hause|qui)"
)
# Nearly each of these is also the name of a village or the code of an airport.
RESERVED_WORD_PATTERN = re.compile(
    r"rain(y|ing)?|snow(y|ing)?|sun(ny|rise|set)?|wind(y)?|storm|fog|hail|hot|cold|warm|weather|forecast"
    r"|temperature|humidity|today|tonight|tomorrow|yesterday|now|morning|afternoon|evening|night|noon"
    r"|time|date|day|week|weekend|(mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat"
    r"|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    r"|the|and|for|but|not|you|was|are|this|next|last|there|please|celsius|fahrenheit|unknown|none|null"
)
STOP_WORDS = {"i", "we", "it", "is", "will", "what", "when", "how", "in", "at", "for", "with", "or", "+"}
DIRECTION_PATTERN = re.compile(r"((in|on) )?(the )?(north|south|((north|south) ?)?(east|west))")


class Place(NamedTuple):
    label: str
    zone: tzinfo
    coordinates: tuple[float, float] | None = None
    note: str | None = None  # a caveat for the result, such as a close alternative
    country: str = ""  # ISO code; empty for a zone
    region: str = ""  # normalized name of the state or province
    kind: str = "zone"  # or the kind of a gazetteer row
    is_user_zone: bool = False  # true if no place was named


def find_time_location(text: str) -> Place:
    """Return the place or zone whose time `text` requests; by default the user's zone."""
    _validate_name(text)
    name = re.sub(r"(?i)(['’]s)?( local| standard)? (time ?zone|time)$", "", text.strip())
    key = normalize_place_name(name)
    if USER_LOCATION_PATTERN.fullmatch(key) and name != "ME" and not ("home" in key and get_context().home):
        return Place(f"your zone ({get_user_zone()})", get_user_zone(), is_user_zone=True)
    if zone_match := find_zone(text):
        zone, note = zone_match
        return Place(str(zone), zone, note=note)
    place = find_place(name, is_clock=True)
    return place._replace(note=join_sentences(place.note, _build_offset_note(place)) or None)


def find_place(text: str, *, is_clock: bool = False) -> Place:
    """Return the place that `text` names; by default the user's home. `is_clock` ranks it for its time."""
    if USER_LOCATION_PATTERN.fullmatch(normalize_place_name(text)) and text != "ME":  # Maine
        text, is_clock = get_context().home, False
        if not text:
            raise ToolError("No place was named and no home is set; name a place, or use /set home PLACE.")
    _validate_name(text)
    text = " ".join(text.split()).strip("?!")
    text = re.sub(r"(?i)^(?:the )?(?:zip|post(?:al)?) ?(?:code)? (?=\d)", "", text)
    if row := points.parse_coordinates(text) or points.find_airport_by_name(text):
        return _build_place(row)
    key = normalize_place_name(text)
    if not all(map(RESERVED_WORD_PATTERN.fullmatch, key.split())):
        if place := _resolve_area_code(text) or _resolve_airport_code(text) or _resolve_zone_city(text):
            return place
        if find_rows(key) or not _is_short_word(key):
            return _resolve_address(text, is_clock)
    advice = f", or write “{text.upper()} airport”" if points.find_airport_by_code(text) else ""
    raise ToolError(f"“{text}” is not a place; if you mean a town of that name, add its country{advice}.")


def get_user_country() -> str:
    """Return the ISO code of the user's home, or else of their zone, or else "". Sends no request."""
    return get_user_location().country


def list_common_places(_: str) -> list[str]:
    """Return the completions for a place."""
    return [get_context().home, *gazetteer.list_largest_cities(COMMON_CITY_COUNT)]


def list_places_and_times(text: str) -> list[str]:
    """Return the completions for `text`. Directly after a place, "tom" is likelier tomorrow than Tomsk."""
    times = ["today", "tonight", "tomorrow", "weekend", "yesterday", *WEEKDAYS]
    places = list_common_places(text)
    return times + places if re.search(r"[^,;] \w*$", text) else places + times


def _validate_name(text: str) -> None:
    if len(text) > MAX_NAME_LENGTH:
        raise ToolError(f"A place name has at most {MAX_NAME_LENGTH} characters.")
    if DIRECTION_PATTERN.fullmatch(normalize_place_name(text)) and text != "WEST":  # Lisbon's summer time
        raise ToolError(f"“{text}” is a direction; name a town or region.")


def _is_short_word(key: str) -> bool:
    return len(key) <= 3 and any(key in row for row in read_table(__file__, "short_words.txt"))


def _resolve_area_code(text: str) -> Place | None:
    """Return the area that `text` abbreviates, as "TX" does. Raises ToolError if several places match."""
    key = normalize_place_name(text)
    is_marked = re.fullmatch("[A-Z]{2}|.*[.]", text)  # otherwise a name, word or airport takes precedence
    if key in SHORT_CITY_ALIASES or (
        not is_marked and (find_rows(key) or len(key) == 3 or _is_short_word(key))
    ):
        return None
    areas = gazetteer.find_abbreviated_areas(text)
    if text.endswith("."):  # "Ala." is not the ISO code ALA
        areas = [area for area in areas if area.kind != "country"]
    if len({area.point for area in areas}) > 1:
        labels = " or ".join(f"“{area.label.partition(' (')[0]}”" for area in areas)
        raise ToolError(f"“{text}” can mean {labels}; write the name in full.")
    return _build_place(areas[0]) if areas else None


def _resolve_airport_code(text: str) -> Place | None:
    """Return the airport whose code is `text` in capitals. A word counts only for a major city."""
    if not re.fullmatch("[A-Z]{3}", text) or find_zone(text):
        return None
    rows = [row for row in find_rows(text.lower()) if int(row.population) >= PROMINENT_POPULATION]
    if any(row.kind == "country" for row in rows) or not (airport := points.find_airport_by_code(text)):
        return None
    note = None
    if _is_short_word(text.lower()):
        cities = [match.row for match in find_candidates(airport.label.split(", ")[-2], [airport.country])]
        if not any(row.kind == "city" and int(row.population) >= MAJOR_CITY_POPULATION for row in cities):
            return None
        note = f"{text} was taken as an airport's code."
    if alternative := next((row for row in rows if row.country != airport.country), None):
        note = f"{text} was taken as an airport's code; for {alternative.label}, write {text.title()}."
    return _build_place(airport, note)


def _resolve_zone_city(text: str) -> Place | None:
    """Return the city of the zone that `text` names, unless `text` is also a place's name or a word."""
    key = normalize_place_name(text)
    if not (zone_match := find_zone(text)) or _is_short_word(key):
        return None
    if find_rows(key) and (len(key) > 4 or text.istitle()):  # "EST" is a zone, and "Est" a region
        return None
    zone = str(zone_match[0])
    cities = [row for row in find_rows(normalize_place_name(zone.split("/")[-1])) if row.zone == zone]
    if not cities:
        raise ToolError(f"{zone} is a time zone; name a place in it.")
    return _build_place(max(cities, key=lambda row: row.kind == "city"))


def _resolve_address(text: str, is_clock: bool) -> Place:
    """Resolve `text`, which may have a postcode. Only the geocoder knows which town is "Portland 04101"."""
    town, postcode = points.split_postcode(text)
    if not (town and postcode):
        return _resolve_name(text, is_clock)
    if len(find_candidates(town)) <= 1:
        return _resolve_name(town, is_clock)
    if text.endswith(postcode):
        with suppress(ToolError):
            key = normalize_place_name(town)
            if candidates := [match for match in fetch_candidates(postcode) if match.row.names == key]:
                return _select_place(candidates, is_clock)
    place = _resolve_name(town, is_clock)
    return place._replace(note=join_sentences(f"The postcode {postcode} was not checked.", place.note))


def _resolve_name(text: str, is_clock: bool) -> Place:
    """Look for `text` in the place table, then the geocoder, then airport codes, then close spellings."""
    bare_name = re.sub(r"(?i)^(in|at|for|near|around|downtown|(the )?city of) | (area|city)$", "", text)
    parses = list_parses(text) + (list_parses(bare_name) if bare_name != text else [])
    for name, qualifiers in parses:
        if candidates := find_candidates(name, qualifiers):
            return _select_place(candidates, is_clock)
    for name, qualifiers in parses:
        if candidates := fetch_candidates(name, qualifiers):
            break
    is_exact = bool(candidates) and candidates[0].row.names == normalize_place_name(name)
    if not is_exact and (candidates or text.islower()) and (airport := points.find_airport_by_code(text)):
        return _build_place(airport, f"“{text}” was taken as an airport's code.")
    if candidates:
        return _select_place(candidates, is_clock)
    name, qualifiers = parses[0]
    if candidates := _find_close_spellings(name, qualifiers):
        note = f"No place is called “{name}”, so the closest spelling was taken."
        return _select_place(candidates, is_clock)._replace(note=note)
    raise ToolError(_format_not_found(text))


def _find_close_spellings(name: str, qualifiers: list[str]) -> list[Candidate]:
    key = normalize_place_name(name)
    cities = map(normalize_place_name, gazetteer.list_largest_cities(COMMON_CITY_COUNT))
    spellings = get_close_matches(
        key, [city for city in cities if city.count(" ") == key.count(" ")], 1, 0.85
    )
    return find_candidates(spellings[0], qualifiers) if spellings and len(key) >= 5 else []


def _format_not_found(text: str) -> str:
    tokens = text.replace(",", " ").split()
    has_stop_word = any(
        word in STOP_WORDS or RESERVED_WORD_PATTERN.fullmatch(word) for word in text.lower().split()
    )
    if get_context().is_command and has_stop_word:
        return f"“{text}” is not a place; give only places and a time, or ask without the slash."
    for count in range(len(tokens) - 1, 0, -1):
        name, suffix = " ".join(tokens[:count]), " ".join(tokens[count:])
        if any(int(candidate.row.population) >= PROMINENT_POPULATION for candidate in find_candidates(name)):
            if gazetteer.find_areas(suffix):
                return f"No place called “{name}” was found in {suffix}; put a semicolon between two places."
            return f"No place called “{text}” was found: “{suffix}” is not a region or country that I know."
    return f"No place called “{text}” was found; check the spelling, or add its region or country."


def _select_place(candidates: list[Candidate], is_clock: bool) -> Place:
    return _build_place(*select_row(candidates, get_user_location(), is_clock))


def _build_place(row: Row, note: str | None = None) -> Place:
    return Place(row.label, load_zone(row.zone), row.point, note, row.country, row.region, row.kind)


def _build_offset_note(place: Place) -> str | None:
    """Return a note if `place` is an area whose zones have different UTC offsets, now or in six months."""
    if place.kind == "country":
        zones = set(pytz.country_timezones.get(place.country, ()))
    elif place.kind == "region":
        zones = gazetteer.list_region_zones(place.country, place.region)
    else:
        return None
    now = datetime.now(UTC)
    for moment in (now, now + timedelta(days=182)):
        if len({moment.astimezone(load_zone(zone)).utcoffset() for zone in zones}) > 1:
            return f"Some parts of this {place.kind} keep another time."
    return None
