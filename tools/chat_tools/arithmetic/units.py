"""Operations on pint's quantities, and the names of their units."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

lazy from pint import PintError

from chat_tools.declare import ToolError
from chat_tools.parsing.units import get_registry

LABELS = {"degree_Celsius": "°C", "degree_Fahrenheit": "°F", "kelvin": "K", "liter_per_100_km": "l/100 km"}
LABELS |= {"pound_force_per_square_inch": "psi", "inch_Hg": "inHg", "millimeter_Hg": "mmHg"}
US_UNITS = {"cup", "pint", "quart", "gallon", "fluid_ounce", "ton"}
PLURALS = {"foot": "feet", "inch": "inches", "century": "centuries", "yen": "yen"}
# Their operands must have one dimension, which is also the result's.
HOMOGENEOUS_OPERATIONS = ("+", "-", "compound", "mod", "abs", "min", "max", "sum", "average", "median")


class DimensionError(ToolError):
    """An operation or a conversion is undefined for the units of its operands."""


def apply_to_quantities(operation: str, function: Callable[..., Any], operands: list[Any]) -> Any:
    """Apply `function`, which implements `operation` for numbers, to `operands` that have units."""
    quantities = [get_registry().Quantity(operand) for operand in operands]
    unit = quantities[0].units
    if operation in ("negate", "round"):
        return get_registry().Quantity(
            function(quantities[0].magnitude, *map(strip_unit, operands[1:])), unit
        )
    if any(str(quantity.units).startswith("degree_") for quantity in quantities):
        raise DimensionError("Temperatures in °C or °F can only be converted, one at a time.")
    if operation in (*HOMOGENEOUS_OPERATIONS, "//"):
        value = function(*(convert_quantity(quantity, unit) for quantity in quantities))
        return value if operation == "//" else value * unit
    if operation in ("**", "sqrt", "cbrt"):
        exponent = strip_unit(operands[1]) if operation == "**" else 1 / Decimal(2 + (operation == "cbrt"))
        magnitude = function(quantities[0].magnitude, *map(strip_unit, operands[1:]))
        powers = {name: round(power * exponent, 9) for name, power in quantities[0].unit_items()}
        if any(power % 1 for power in powers.values()):
            raise DimensionError(f"That gives a fractional power of {format_unit(unit)}.")
        factors = [get_registry().Unit(name) ** int(power) for name, power in powers.items()]
        return math.prod(factors, start=magnitude)
    if operation in ("*", "/", "product"):
        return _cancel_units(function(*quantities))
    return function(*map(strip_unit, operands))


def strip_unit(value: Any) -> Decimal:
    """Return `value` as a number. Raises DimensionError if it has a unit."""
    return value if isinstance(value, Decimal) else convert_quantity(value, get_registry().Unit(""))


def convert_quantity(value: Any, target: Any) -> Decimal:
    """Return the magnitude of `value` in the unit `target`."""
    quantity = get_registry().Quantity(value)
    unit = quantity.units
    # Distance per volume of fuel and volume per distance are reciprocals.
    if "liter_per_100_km" in (str(unit), str(target)) and not unit.is_compatible_with(target):
        quantity = 1 / quantity
    if _get_root_unit(quantity.units) == _get_root_unit(target):
        try:
            return Decimal(quantity.to(target).magnitude)
        except PintError:  # an offset scale in a compound unit
            pass
    names = [format_unit(side) or "a plain number" for side in (unit, target)]
    hint = " For a volume, write fl oz." if "ounces" in names else ""
    raise DimensionError(f"Cannot convert {names[0]} to {names[1]}: they measure different things.{hint}")


def _get_root_unit(unit: Any) -> Any:
    """Unlike a dimension, the root unit distinguishes bits, radians and plain numbers."""
    return get_registry().get_root_units(unit, check_nonmult=False)[1]


def _cancel_units(quantity: Any) -> Any:
    """Express the factors of `quantity` that have one dimension in one unit, as in km/h * min."""
    target = get_registry().Unit("")
    if _get_root_unit(quantity.units) == target:
        return strip_unit(quantity)
    units_by_root: dict[Any, Any] = {}
    for name, power in quantity.unit_items():
        unit = get_registry().Unit(name)
        target *= units_by_root.setdefault(_get_root_unit(unit), unit) ** power
    return quantity.to(target)


def format_unit(unit: Any, amount: Decimal = Decimal(2)) -> str:
    """Return the full name of `unit` for `amount`, which shows how an abbreviation was interpreted."""
    name = str(unit).removeprefix("dimensionless")
    if not name or name in LABELS:
        return LABELS.get(name, "")
    name = re.sub(r"(\w+) \*\* 2(?![\d.])", r"square \1", re.sub(r"(\w+) \*\* 3(?![\d.])", r"cubic \1", name))
    name = re.sub(r"\w+", lambda word: f"US {word[0]}" if word[0] in US_UNITS else word[0], name)
    numerator, per, denominator = re.sub(r"_| \* ", " ", name).replace(" / ", " per ").partition(" per ")
    if abs(amount) != 1 and not numerator.endswith(("s", "z", "stone", "horsepower", "sterling")):
        numerator = re.sub(r"[a-z]+$", lambda word: PLURALS.get(word[0], f"{word[0]}s"), numerator)
    return (numerator + per + denominator).removeprefix("1 ")
