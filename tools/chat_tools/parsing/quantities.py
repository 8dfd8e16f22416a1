"""Parses an amount with its unit, as a plan quotes it from a question, and converts between weather units."""

import re
from contextlib import suppress
from decimal import Decimal

from chat_tools.declare import ToolError
from chat_tools.fields import Kind
from chat_tools.quantity import Quantity, to_decimal
from chat_tools.text.numbers import parse_number
lazy from chat_tools.parsing import currencies, weather_units

# The size of each unit, in °C, km/h or mm. Importing pint for these would add 0.3 s to an answer.
UNIT_SIZES = {
    "°C": Decimal(1),
    "°F": Decimal(5) / 9,
    "km/h": Decimal(1),
    "mph": Decimal("1.609344"),
    "m/s": Decimal("3.6"),
    "kn": Decimal("1.852"),
    "mm": Decimal(1),
    "cm": Decimal(10),
    "inch": Decimal("25.4"),
}
UNIT_OFFSETS = {"°F": 32}
SECONDS_BY_UNIT = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
CLOCK_PATTERN = re.compile(
    r"(?P<hour>1?\d|0\d|2[0-3])(?=:| ?[ap]m)(?::(?P<minute>[0-5]\d))? ?(?:(?P<half>[ap])m)?"
)


def convert_quantity(quantity: Quantity, unit: str, is_difference: bool = False) -> Quantity:
    """Return the temperature, speed or depth `quantity` in `unit`. A difference ignores the zero points."""
    if quantity.unit == unit:
        return quantity
    offsets = {} if is_difference else UNIT_OFFSETS
    base_value = (quantity.value - offsets.get(quantity.unit, 0)) * UNIT_SIZES[quantity.unit]
    return Quantity(round(base_value / UNIT_SIZES[unit] + offsets.get(unit, 0), 2), unit)


def _list_units() -> list[tuple[str, Kind, str]]:
    """Return the pattern, the kind and the symbol of each unit other than a currency."""
    return [
        (r"(?:degrees?|°|shares?)?", Kind.NUMBER, ""),
        (r"%|per ?cent", Kind.PERCENT, ""),
        (r"cm|centimet(?:er|re)s?", Kind.LENGTH, "cm"),
        *[(pattern, Kind.LENGTH, unit) for unit, pattern in weather_units.DEPTH_PATTERNS.items()],
        *[(pattern, Kind.SPEED, unit) for unit, pattern in weather_units.WIND_PATTERNS.items()],
        *[
            (rf"(?:° ?|degrees? )?(?:{pattern})", Kind.TEMPERATURE, system.temperature)
            for system, pattern in weather_units.SYSTEM_PATTERNS.items()
        ],
    ]


def parse_quantity(text: str) -> tuple[Kind, Quantity]:
    """Return the kind and the value of `text`, such as "900 pounds", "15%" or "freezing".

    The unit of a percentage or of a plain number is "", and a duration or a clock time is in seconds.
    Raises ToolError if `text` is not an amount.
    """
    if text.strip().lower() == "freezing":
        return Kind.TEMPERATURE, Quantity(Decimal(0), "°C")
    if match := CLOCK_PATTERN.fullmatch(text.strip().lower()):
        hour = int(match["hour"]) % 12 + 12 * (match["half"] == "p") if match["half"] else int(match["hour"])
        return Kind.CLOCK_TIME, Quantity(Decimal(hour * 3600 + int(match["minute"] or 0) * 60), "")
    if match := re.fullmatch(rf"(.+) ({'|'.join(SECONDS_BY_UNIT)})s?", text.strip().lower()):
        return Kind.DURATION, Quantity(parse_number(match[1]) * SECONDS_BY_UNIT[match[2]], "")
    for pattern, kind, unit in _list_units():
        if match := re.fullmatch(rf"(?i)(.+?) ?(?:{pattern})", text.strip()):
            with suppress(ToolError):
                return kind, Quantity(parse_number(match[1]), unit)
    if re.search(r"\w \w|\d", text):  # a currency alone, or any other word, is not an amount
        with suppress(ToolError):
            amount, currency, other_currency = currencies.split_exchange(text)
            if not other_currency:
                return Kind.MONEY, Quantity(to_decimal(amount), currencies.find_currency(currency).code)
    raise ToolError(f"“{text[:80]}” is not an amount")
