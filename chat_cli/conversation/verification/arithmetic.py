"""Recomputes the arithmetic that an answer writes out, such as "40 × €239.15 = €9,566"."""

import re
from collections.abc import Sequence
from itertools import pairwise, product
from math import prod

from chat_cli.numeric_tokens import NumericToken, find_numeric_tokens

OPERATOR_PATTERN = re.compile(r"[ *]*(?:shares )?(?:(?P<operator>[×÷+=≈])| (?P<spaced>[-−–x*/]) )[ *]*")
OPERATORS = {"x": "×", "*": "×", "/": "÷", "−": "-", "–": "-", "≈": "="}
MAX_OPERAND_COUNT = 8


def compute_corrections(line: str) -> dict[int, float | None]:
    """Return, by the offset of each stated result in `line`, the true one or else None if they agree."""
    tokens = list(find_numeric_tokens(line)) if "=" in line or "≈" in line else []
    results = {}
    operands, operators = list(tokens[:1]), list[str]()
    for previous, token in pairwise(tokens):
        match = OPERATOR_PATTERN.fullmatch(line, previous.end, token.start)
        symbol = match["operator"] or match["spaced"] if match else ""
        operator = OPERATORS.get(symbol, symbol)
        if operator and operator != "=":
            operands.append(token)
            operators.append(operator)
            continue
        start = operands[0].start
        starts_expression = not re.search(r"(?:[-−×÷+/)]| \*|of) ?\(?\**$", line[max(1, start - 6) : start])
        ends_expression = not re.match(r" ?[×÷+/(]| [-−x*] ", line[token.end : token.end + 3])
        if (
            operator
            and operators
            and starts_expression
            and ends_expression
            and _is_computable([*operands, token], operators)
        ):
            results[token.start] = _compute_correction(operands, operators, token)
        operands, operators = [token], []
    return results


def _is_computable(tokens: Sequence[NumericToken], operators: Sequence[str]) -> bool:
    """Return whether `tokens` need no conversion, as two currencies or an added percentage would."""
    kinds = {token.kind for token in tokens}
    adds_percent = "percent" in kinds and len(kinds) > 1 and not set(operators) <= {"×", "÷"}
    has_one_unit = len({token.unit for token in tokens} - {""}) <= 1 or set(operators) <= {"×", "÷"}
    has_values = all(token.values and token.values[0][0] for token in tokens) and "clock" not in kinds
    return has_values and has_one_unit and not adds_percent and len(tokens) <= MAX_OPERAND_COUNT


def _compute_correction(
    operands: Sequence[NumericToken], operators: Sequence[str], stated: NumericToken
) -> float | None:
    """Return the result of `operands`, or None if `stated` is that, within the rounding of either."""
    results = []
    for values in product(*(operand.values for operand in operands)):  # "1.250" has two values
        terms: list[list[float]] = []
        relative_error = 0.0
        for operand, operator, (value, tolerance) in zip(operands, ["+", *operators], values, strict=True):
            relative_error += tolerance / value if tolerance < 0.5 or value > 1000 else 0
            value *= (operand.sign or 1) / (100 if operand.kind == "percent" else 1)
            if operator in "+-":
                terms.append([-value if operator == "-" else value])
            else:
                terms[-1].append(1 / value if operator == "÷" else value)
        scale = 100 if stated.kind == "percent" else 1
        result = sum(map(prod, terms)) * scale
        error = relative_error * max(abs(prod(term)) for term in terms) * scale
        # A whole number may be rounded down, and a percentage may already be multiplied by 100.
        for (value, tolerance), divisor in product(stated.values, {1, scale}):
            if abs(abs(result) / divisor - value) <= 2 * tolerance + error:
                return None
        results.append(result)
    return results[0]
