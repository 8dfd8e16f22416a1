"""Resolves the names and symbols of units of measure to pint's units."""

import re
import shutil
from decimal import Decimal
from functools import cache
from typing import Any

lazy import pint

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.http.service import get_cache_directory
from chat_tools.parsing.expression_tokens import AmbiguousExpressionError
lazy from chat_tools.geo.places import get_user_country

# Only the prefixes in use with each unit, because to pint "MT" is a megatesla and "mt" a millitonne.
PREFIXES_BY_SYMBOL = {"m": "nµumcdk", "g": "nµumk", "l": "µumcdh", "L": "µumcdh", "s": "nµum", "B": "kMGTP"}
PREFIXES_BY_SYMBOL |= {"Pa": "hkMG", "Hz": "kMGT", "bar": "m", "cal": "k", "mol": "m", "Ah": "m", "N": "kM"}
PREFIXES_BY_SYMBOL |= dict.fromkeys(("W", "Wh", "J", "V", "A", "eV", "Ω"), "µumkMGT")
SYMBOLS = {prefix + symbol for symbol, prefixes in PREFIXES_BY_SYMBOL.items() for prefix in ("", *prefixes)}
# Entries are `unit: alias|alias`. An alias in lower case matches in any case.
ALIAS_TABLE = """degC: c|℃|celsius|centigrade, degF: f|℉|fahrenheit|farenheit, kelvin: k, degree: °|deg,
    kilogram: kilo|kilos|kgs, gram: gr|gm, microgram: mcg, Btu: btu|btus, megatonne: Mt,
    long_ton: imperial ton, pound: lb, ounce: oz, stone: st, metric_ton: t|mt, foot: ft, yard: yd, mile: mi,
    nautical_mile: NM, light_year: ly, astronomical_unit: au, hectare: ha, knot: kt|kn,
    fluid_ounce: fl oz|fluid oz, pint: pt, quart: qt, cubic_centimeter: cc, horsepower: hp, kcal: Cal,
    hour: h|hr, day: d, week: wk, year: y|yr, inch_Hg: inhg, millimeter_Hg: mmhg, newton*meter: Nm|N m,
    mile/hour: mph, kilometer/hour: kmh|kmph|kph, mile/gallon: mpg, kilobit: Kb, megabit: Mb|mbit,
    gigabit: Gb|gbit, terabit: Tb, kilobit: kbit, kibibyte: kib, mebibyte: mib, gibibyte: gib, tebibyte: tib,
    kilobit/second: kbps, megabit/second: mbps, gigabit/second: gbps, kilobyte/second: KBps|kBps,
    megabyte/second: MBps, gigabyte/second: GBps, dollar: $, euro: €, pound_sterling: £, yen: ¥, rupee: ₹"""
ALIASES = {
    alias: unit
    for unit, aliases in re.findall(r"(\S+): ([^,]+)", ALIAS_TABLE)
    for alias in aliases.split("|")
}
REGIONAL_UNITS = ("pint", "quart", "gallon", "fluid_ounce")


class UnknownUnitError(ToolError):
    """A word is not the name or symbol of a unit."""


@cache
def get_registry() -> Any:
    # Parsing its definitions takes 0.2 s, so pint caches them.
    directory = get_cache_directory() / "units" if get_context().can_write_files else None
    try:
        registry: Any = pint.UnitRegistry(non_int_type=Decimal, cache_folder=directory)
    except Exception:  # the directory is read-only, or a file in it is truncated
        if directory:
            shutil.rmtree(directory, ignore_errors=True)
        registry = pint.UnitRegistry(non_int_type=Decimal)
    registry.formatter.default_sort_func = None  # "kilowatt hour", not "hour kilowatt"
    registry.define("liter_per_100_km = liter / (100 * kilometer)")
    for currency in ("dollar", "euro", "pound_sterling", "yen", "rupee"):
        registry.define(f"{currency} = [{currency}]")
    return registry


def resolve_unit(text: str) -> Any:
    """Return the pint unit that `text` names, in the US or imperial size if it has both."""
    name = re.sub(r"(?i)^(?:degrees?|deg|°) ?(?=[cfk])", "", text.replace(".", ""))
    system, _, remainder = name.lower().partition(" ")
    has_system = system in ("us", "uk", "imperial") and remainder
    definition = _find_definition(remainder if has_system else name)
    if definition and definition.endswith(REGIONAL_UNITS):
        is_imperial = system != "us" if has_system else get_user_country() in ("GB", "IE")
        if is_imperial:
            definition = re.sub(rf"\b(?={'|'.join(REGIONAL_UNITS)})", "imperial_", definition)
    elif definition and has_system and system != "us":
        definition = _find_definition(f"imperial {definition}")
    if definition is None:
        raise UnknownUnitError(
            f"“{text[:40]}” is not a unit that I know; for currencies, use /fx or convert_currency."
        )
    return get_registry().Unit(definition)


def _find_definition(name: str) -> str | None:
    if name in SYMBOLS:
        return name
    if alias := ALIASES.get(name) or ALIASES.get(name.lower()):
        return str(alias)
    symbols = {symbol for symbol in SYMBOLS if symbol.lower() == name.lower()}
    if symbols and name[0] == "M" and name[1:] in PREFIXES_BY_SYMBOL:  # mega as typed, or else milli
        symbols.add(name)
    meanings = sorted({get_registry().get_name(symbol) for symbol in symbols})
    if len(meanings) > 1:
        raise AmbiguousExpressionError(f"“{name}” could be {' or '.join(meanings)}; write the name in full.")
    if meanings:
        return str(meanings[0])
    word = name.lower().replace(" ", "_")
    for prefix, unit, _ in get_registry().parse_unit_name(word) if len(word) > 2 else ():
        if unit and word.startswith(prefix):  # a prefix counts only if it is spelled in full
            return str(prefix + unit)
    return None
