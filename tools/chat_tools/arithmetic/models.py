"""The results of calculate."""

from datetime import date
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.formatting import format_moment, format_quantity
from chat_tools.quantity import Quantity
from chat_tools.results import Json, Result

MAX_DIGIT_COUNT = 40


def format_exact_value(quantity: Quantity) -> str:
    """Return the value of `quantity` as a string, because a JSON number would lose digits."""
    is_positional = abs(quantity.value.adjusted()) < MAX_DIGIT_COUNT
    return f"{quantity.value:f}" if is_positional else f"{quantity.value.normalize():e}"


class Calculation(Result):
    expression: str
    reading: str | None = None  # how `expression` was parsed, where that is not evident


class NumericCalculation(Calculation):
    result: Annotated[
        Quantity,
        Field("result", Kind.NUMBER, format=format_quantity),
        Json(format=format_exact_value, unit_key="unit"),
    ]
    also: str | None = None  # the result in other units
    note: str | None = None


class DateCalculation(Calculation):
    result: Annotated[date, Field("date", Kind.DATE), Json(format=format_moment), Json("weekday", "%A")]
