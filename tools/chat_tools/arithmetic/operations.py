"""The operators, functions and constants that an expression can contain."""

import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal
lazy import statistics

from chat_tools.declare import ToolError

PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494")
MAX_FACTORIAL_ARGUMENT = 449  # the next is over 1e999
MAX_ANGLE_RADIANS = 10**9  # beyond it, too few of pi's digits are left


def _calculate_factorial(value: Decimal) -> Decimal:
    if value < 0 or value != value.to_integral_value():
        raise decimal.InvalidOperation
    if value > MAX_FACTORIAL_ARGUMENT:
        raise decimal.Overflow
    return +Decimal(math.factorial(int(value)))


def _calculate_sine(angle: Decimal) -> Decimal:
    """Sum the Taylor series for `angle`: Decimal has no sine. Rounding makes that of pi exactly 0."""
    if abs(angle) > MAX_ANGLE_RADIANS:
        raise ToolError(f"An angle can be at most {MAX_ANGLE_RADIANS:,} radians.")
    total = term = angle = angle.remainder_near(2 * PI).quantize(Decimal("1e-55"))
    for power in range(3, 80, 2):
        if abs(term) < Decimal("1e-55"):
            break
        term *= -angle * angle / (power * (power - 1))
        total += term
    return round(total, 48)


def _calculate_cosine(angle: Decimal) -> Decimal:
    return _calculate_sine(angle + PI / 2)


OPERATORS: dict[str, Callable[..., Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "negate": operator.neg,
    "compound": operator.add,
    "%": lambda value: value / 100,
    "percentage": lambda value: value * 100,
    # Decimal's own // and % round towards zero, which is not what people expect below zero.
    "//": lambda a, b: (a / b).to_integral_value(decimal.ROUND_FLOOR),
    "mod": lambda a, b: (a % b + b) % b,
}
FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "ln": Decimal.ln,
    "log10": Decimal.log10,
    "exp": Decimal.exp,
    "abs": abs,
    "floor": lambda value: value.to_integral_value(decimal.ROUND_FLOOR),
    "ceil": lambda value: value.to_integral_value(decimal.ROUND_CEILING),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "round": lambda value, decimal_places=Decimal(0): value.quantize(
        Decimal(1).scaleb(-decimal_places), decimal.ROUND_HALF_UP
    ),
    "sum": lambda *values: sum(values, Decimal(0)),
    "product": lambda *values: math.prod(values[1:], start=values[0]),
    "average": lambda *values: sum(values, Decimal(0)) / len(values),
    "median": lambda *values: statistics.median(values),
    "factorial": _calculate_factorial,
    "cbrt": lambda value: (abs(value) ** (Decimal(1) / 3)).copy_sign(value),
    "sin": _calculate_sine,
    "cos": _calculate_cosine,
    "tan": lambda angle: _calculate_sine(angle) / _calculate_cosine(angle),
}
