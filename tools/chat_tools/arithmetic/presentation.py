"""Formats calculations as text."""

import decimal
from collections.abc import Sequence

from chat_tools.arithmetic.models import MAX_DIGIT_COUNT, DateCalculation, NumericCalculation
from chat_tools.formatting import format_moment


def summarize_calculation(calculation: NumericCalculation | DateCalculation) -> str:
    """Return the result of `calculation` after "=", or after "≈" if it is rounded for display."""
    if isinstance(calculation, DateCalculation):
        return f"= {calculation.result:%A} {format_moment(calculation.result)}"
    value, unit = calculation.result.value, calculation.result.unit
    if abs(value.adjusted()) >= MAX_DIGIT_COUNT:
        return f"≈ {value.normalize():.12g} {unit}".strip()
    digit_count = max(6, value.adjusted() + 3) if unit else max(12, value.adjusted() + 5)
    rounded_value = decimal.Context(prec=digit_count).create_decimal(value)
    separator = "" if unit in ("", "%") else " "
    return f"{'=' if rounded_value == value else '≈'} {rounded_value:,f}{separator}{unit}"


def describe_calculation(calculation: NumericCalculation | DateCalculation, topics: Sequence[str]) -> str:
    text = f"`{calculation.expression}` {summarize_calculation(calculation)}"
    reading = f" (read as `{calculation.reading}`)" if calculation.reading else ""
    if isinstance(calculation, DateCalculation):
        return text + reading
    alternative = f", or {calculation.also}" if calculation.also else ""
    note = f". {calculation.note}" if calculation.note else ""
    return text + alternative + reading + note
