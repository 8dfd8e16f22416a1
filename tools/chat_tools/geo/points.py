"""Parses coordinates, postcodes and airports."""

import re
from functools import cache
from typing import Any

import pytz
lazy import airportsdata
lazy import tzfpy

from chat_tools.declare import ToolError
from chat_tools.geo.gazetteer import (
    Row,
    compute_distance_km,
    find_nearest_town,
    has_town_in_zone,
    normalize_place_name,
)

MAX_NEAR_DISTANCE_KM = 50
_ANGLE = r"([-+−]?\d{1,3}(?:\.\d+)?) ?(?:[°º] ?(?:(\d\d?(?:\.\d+)?)['′] ?(?:(\d\d?(?:\.\d+)?)[\"″] ?)?)?)?"
COORDINATES = re.compile(rf"\(?{_ANGLE}([NS])?(?: ?, ?| |(?<=[NS])){_ANGLE}([EW])?\)?", re.IGNORECASE)
_POSTCODE_PATTERNS = [
    r"\d{5}(?:-\d{3,4})?|\d{6}|\d{3}-\d{4}",
    r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|(?<=\w )(?-i:[A-Z]{1,2}\d[A-Z\d]?)$",  # United Kingdom
    r"[A-Z]\d[A-Z] ?\d[A-Z]\d",  # Canada
    # Four digits elsewhere are more likely a year or an hour.
    r"^\d{4}(?: ?(?-i:[A-Z]{2}))?(?= \w)|(?-i:(?<= [A-Z]{2} )|(?<= [A-Z]{3} ))\d{4}$",
]
POSTCODE = re.compile(rf"\b(?:{'|'.join(_POSTCODE_PATTERNS)})\b", re.IGNORECASE)


def parse_coordinates(text: str) -> Row | None:
    """Return the point in `text`, such as "45.50,-73.58" or "51.5N 0.12W", or None."""
    match = COORDINATES.fullmatch(text)
    if not match or not re.search("[.,°ºNSns]", text):
        return None
    latitude, longitude = _parse_degrees(*match.groups()[:4]), _parse_degrees(*match.groups()[4:])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise ToolError("Give the latitude (up to 90) first, then the longitude (up to 180).")
    return _locate_point(latitude, longitude)


def _locate_point(latitude: float, longitude: float) -> Row:
    """Return a row for the point, labelled with the nearest town that shares its time zone or country."""
    point = (latitude, longitude)
    zones = tzfpy.get_tzs(longitude, latitude)  # several where zones overlap, as in Xinjiang
    if any(map(has_town_in_zone, zones)):
        town = find_nearest_town(point, zones)
        zone, country = town.zone, town.country
    else:  # a sparsely populated zone, or a nautical one, which has no country
        zone = zones[0]
        country = next((code for code, names in pytz.country_timezones.items() if zone in names), "")
        town = find_nearest_town(point, pytz.country_timezones.get(country, ()))
    is_same_country = town.country == country
    distance = compute_distance_km(point, town.point)
    relation = "near" if is_same_country and distance < MAX_NEAR_DISTANCE_KM else f"{distance:,.0f} km from"
    label = (
        f"{abs(latitude):g}°{'S' if latitude < 0 else 'N'} {abs(longitude):g}°{'W' if longitude < 0 else 'E'}"
    )
    region = town.region if is_same_country else ""
    return Row(
        "point", f"{label}, {relation} {town.label}", region, country, str(latitude), str(longitude), zone
    )


def split_postcode(text: str) -> tuple[str, str]:
    """Return `text` without its postcode, and the postcode or ""."""
    if not (match := POSTCODE.search(text)):
        return text, ""
    return " ".join(f"{text[: match.start()]} {text[match.end() :]}".split()).strip(" ,"), match[0]


def find_airport_by_code(code: str) -> Row | None:
    airport = _load_airports().get(code.upper()) if re.fullmatch("[A-Za-z]{3}", code) else None
    return _build_airport_row(airport) if airport else None


def find_airport_by_name(text: str) -> Row | None:
    """Return the airport in `text`, such as "Heathrow airport". Raises ToolError if several match."""
    name = re.sub(r"(?i) (international )?airport$", "", text)
    if name == text:
        return None
    if row := find_airport_by_code(name):
        return row
    key, full_key = normalize_place_name(name), normalize_place_name(text)
    entries = [(normalize_place_name(airport["name"]), airport) for airport in _load_airports().values()]
    airports = [airport for airport_key, airport in entries if airport_key == full_key]
    airports = airports or [airport for airport_key, airport in entries if f" {key} " in f" {airport_key} "]
    if len(airports) > 1:
        choices = ", ".join(f"{airport['iata']} ({airport['name']})" for airport in airports[:5])
        raise ToolError(f"“{text}” fits several airports; give a code, such as {choices}.")
    return _build_airport_row(airports[0]) if airports else None


def _parse_degrees(degrees: str, minutes: str | None, seconds: str | None, hemisphere: str | None) -> float:
    magnitude = float(degrees.lstrip("+-−")) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    is_negative = degrees[0] in "-−" or hemisphere in ("S", "s", "W", "w")
    return round(-magnitude if is_negative else magnitude, 4)


@cache
def _load_airports() -> dict[str, Any]:
    return airportsdata.load("IATA")


def _build_airport_row(airport: Any) -> Row:
    label_parts = [f"{airport['name']} ({airport['iata']})", airport["city"], airport["country"]]
    label, region = ", ".join(filter(None, label_parts)), normalize_place_name(airport["subd"])
    latitude, longitude = f"{airport['lat']:.3f}", f"{airport['lon']:.3f}"
    return Row("airport", label, region, airport["country"], latitude, longitude, airport["tz"])
