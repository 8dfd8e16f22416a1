"""Parses the names of weather units."""

import re
from typing import NamedTuple

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.geo.places import get_user_country


class Units(NamedTuple):
    temperature: str
    wind: str
    precipitation: str


METRIC = Units("°C", "km/h", "mm")
IMPERIAL = Units("°F", "mph", "inch")
# The United States and its territories, and the other countries whose forecasts are in Fahrenheit.
FAHRENHEIT_COUNTRIES = {"US", "AS", "GU", "MP", "PR", "VI", "BS", "BZ", "KY", "PW"}
MAX_TEXT_LENGTH = 100
# A scale of temperature brings its whole system. The other units change one measure.
SYSTEM_PATTERNS = {
    METRIC: r"m[eé]tri(?:c[oa]?|que|sch)|cel[sc]ius|cent[ií]grad[eio]s?|c",
    IMPERIAL: r"imp[eé]rial[e]?|fah?ren?h?[ei]{2}g?h?t|f",
}
WIND_PATTERNS = {
    "km/h": r"km/?h|kph|kilomet(?:er|re)s (?:per|an) hour",
    "mph": r"mph|miles (?:per|an) hour",
    "m/s": r"m/s|met(?:er|re)s (?:per|a) second",
    "kn": r"knots?|kn|kts?|n(?:oe|œ)uds|nudos|knoten|nodi",
}
DEPTH_PATTERNS = {"mm": r"mm|millimet(?:er|re)s|cm|centimet(?:er|re)s", "inch": r"inch(?:es)?"}
UNIT_PATTERNS = [*SYSTEM_PATTERNS.values(), *WIND_PATTERNS.values(), *DEPTH_PATTERNS.values()]
UNIT = rf"(?:[°º] ?)?\b(?:{'|'.join(UNIT_PATTERNS)})\b"
FILLER = r"\b(?:in|en|em|and|with|units?|deg(?:rees?)?|degr[eé]s|grados|gradi|graus|grad)\b"


def parse_units(text: str = "") -> Units:
    """Return the units that `text` names. The others are from the user's setting, or else their country."""
    if len(text) > MAX_TEXT_LENGTH:
        raise ToolError(f"Units are named in at most {MAX_TEXT_LENGTH} characters.")
    text = text.lower().replace("℃", "°c").replace("℉", "°f")
    if unknown_tokens := re.findall(r"[^\s,°º]+", re.sub(f"{UNIT}|{FILLER}", " ", text)):
        raise ToolError(
            f"“{unknown_tokens[0]}” is not a unit of weather that I know; "
            "use metric, imperial, °C, °F, km/h, mph, m/s, knots, mm or inches."
        )
    system = _find_unit(SYSTEM_PATTERNS, text) or _get_default_units()
    wind, depth = _find_unit(WIND_PATTERNS, text), _find_unit(DEPTH_PATTERNS, text)
    return Units(system.temperature, wind or system.wind, depth or system.precipitation)


def split_units(text: str) -> tuple[str, str]:
    """Return `text` without its units, and those units: "Oslo in °F" gives "Oslo" and "in °F"."""
    phrase = rf"(?i)(?:^|,? )((?:{FILLER} ){{0,3}}{UNIT}(?:,? (?:{FILLER} )?{UNIT}){{0,2}}(?: units)?)(?= |$)"
    for match in re.finditer(phrase, text):
        before, after = text[: match.start()], text[match.end() :]
        if not _is_in_place_name(before, match[1], after):
            return f"{before}{after}".strip(), match[1]
    return text, ""


def _is_in_place_name(before: str, unit: str, after: str) -> bool:
    """Whether `unit` is part of a name, as in "Imperial Beach", "Basseterre, KN" or "Washington D C"."""
    if not unit.isalpha():
        return False
    if after and not before:
        return True
    return len(unit) == 2 or (len(unit) == 1 and bool(re.search(r"(?i)\b[a-z]\.?$", before)))


def _find_unit[Unit](patterns: dict[Unit, str], text: str) -> Unit | None:
    units = [unit for unit, pattern in patterns.items() if re.search(rf"(?<![a-z/])(?:{pattern})\b", text)]
    if len(units) > 1:
        raise ToolError(f"“{text}” names two units for one measure; ask for one at a time.")
    return units[0] if units else None


def _get_default_units() -> Units:
    if setting := get_context().units:
        return IMPERIAL if setting == "imperial" else METRIC
    return IMPERIAL if get_user_country() in FAHRENHEIT_COUNTRIES else METRIC
