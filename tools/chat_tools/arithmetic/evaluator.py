"""Evaluates the syntax tree of an expression, and formats it as the result's `reading`."""

import decimal
from decimal import Decimal
from typing import Any, NamedTuple

from chat_tools.arithmetic.models import MAX_DIGIT_COUNT, NumericCalculation
from chat_tools.arithmetic.operations import FUNCTIONS, OPERATORS, PI
from chat_tools.declare import ToolError
from chat_tools.formatting import join_with_and
from chat_tools.parsing.expression_tokens import AmbiguousExpressionError
from chat_tools.parsing.expressions import Node
from chat_tools.quantity import Quantity
lazy from chat_tools.arithmetic.units import apply_to_quantities, convert_quantity, format_unit, strip_unit
lazy from chat_tools.parsing.units import get_registry, resolve_unit

MAX_CONVERSION_LENGTH = 200
UNIT_CONTEXT = decimal.Context(prec=12)
# Units that are written together, as in 5 feet 10 inches.
UNIT_PAIRS = ("foot inch", "stone pound", "pound ounce", "hour minute", "minute second")
CALORIE_NOTE = "The calories in food are kilocalories; for those, write kcal."
RADIAN_NOTE = "Angles are in radians, unless marked as degrees."
ATOM_LEVEL = 9
# By operation: its precedence, its notation, and the precedence that each operand needs to omit parentheses.
NOTATIONS: dict[str, tuple[int, str, tuple[int, ...]]] = {"compound": (1, "{} + {}", (1, 2))}
NOTATIONS |= {symbol: (1, f"{{}} {symbol} {{}}", (1, 2)) for symbol in ("+", "-")}
NOTATIONS |= {symbol: (2, f"{{}} {symbol} {{}}", (2, 3)) for symbol in ("*", "/", "//")}
NOTATIONS |= {"mod": (2, "{} % {}", (2, 3)), "**": (4, "{} ** {}", (6, 4))}
NOTATIONS |= {"negate": (3, "-{}", (3,)), "%": (6, "{}%", (7,)), "percentage": (2, "{} * 100", (2,))}


class Term(NamedTuple):
    value: Any  # a Decimal, a pint quantity or unit, or a list of units
    reading: str
    level: int = ATOM_LEVEL

    def format_operand(self, level: int) -> str:
        return self.reading if self.level >= level else f"({self.reading})"


def evaluate_tree(expression: str, tree: Node) -> NumericCalculation:
    """Return the result of `tree`, which was parsed from `expression`."""
    nodes = [tree]
    for node in nodes:  # iterative, because a sum of 1,000 terms is deeper than the recursion limit
        nodes += node.operands
    _validate_units(expression, [node.token.text for node in nodes if node.operation == "unit"])
    terms: dict[int, Term] = {}
    for node in reversed(nodes):
        terms[id(node)] = _evaluate_node(node, [terms[id(operand)] for operand in node.operands])
    value, reading, _ = terms[id(tree)]
    if tree.operation == "convert":
        return _convert_result(expression, reading, value, _list_units(terms[id(tree.operands[1])].value))
    if not isinstance(value, Decimal):
        return _convert_result(expression, reading, value, [value.units])
    angles = [terms[id(node.operands[0])] for node in nodes if node.operation in ("sin", "cos", "tan")]
    unit = "%" if tree.operation == "percentage" else ""
    return NumericCalculation(
        expression=expression,
        reading=reading if _normalize_notation(reading) != _normalize_notation(expression) else None,
        result=Quantity(decimal.Context(prec=MAX_DIGIT_COUNT).normalize(value) + 0, unit),
        note=RADIAN_NOTE if any("pi" not in angle.reading for angle in angles) else None,
    )


def _validate_units(expression: str, symbols: list[str]) -> None:
    """Refuse an `expression` that is too long, or whose unit `symbols` leave one of them ambiguous."""
    if symbols and len(expression) > MAX_CONVERSION_LENGTH:
        raise ToolError(f"An expression with units can have at most {MAX_CONVERSION_LENGTH} characters.")
    measures = {symbol.lower() for symbol in symbols if symbol[0].isalpha()}
    if measures == {"m"} and ("M" in symbols or " m" not in expression or len(set(symbols)) > 1):
        raise AmbiguousExpressionError("“m” could be million or meters; write the word in full.")
    if measures == {"k"} and "K" not in symbols:
        raise AmbiguousExpressionError("“k” could be thousand or kelvin; write the word in full.")
    if "nm" in symbols and any(
        symbol.startswith(("k", "mi", "mph", "feet", "ft", "h")) for symbol in measures
    ):
        raise AmbiguousExpressionError("“nm” could be nanometers or nautical miles; write the name in full.")


def _evaluate_node(node: Node, operands: list[Term]) -> Term:
    values = [operand.value for operand in operands]
    match node.operation:
        case "number":
            has_exponent = "e" in node.token.text.lower() and node.token.text[0].isdigit()
            return Term(node.token.value, node.token.text if has_exponent else f"{node.token.value:f}")
        case "pi":
            return Term(PI, "pi")
        case "unit" | "unit/" | "unit**":
            unit = OPERATORS[node.operation[4:]](*values) if values else resolve_unit(node.token.text)
            return Term(unit, format_unit(unit, Decimal(1)))
        case "targets":
            return Term([*_list_units(values[0]), values[1]], "")
        case "convert":
            return operands[0]
        case "quantity":
            amount = strip_unit(values[0])
            reading = f"{operands[0].format_operand(3)} {format_unit(values[1], amount)}"
            return Term(get_registry().Quantity(amount, values[1]), reading, 5)
    function = OPERATORS.get(node.operation) or FUNCTIONS[node.operation]
    if all(isinstance(value, Decimal) for value in values):
        value = function(*values)
    else:
        value = apply_to_quantities(node.operation, function, values)
    if not getattr(value, "magnitude", value).is_finite():
        raise decimal.InvalidOperation
    if node.operation not in NOTATIONS:
        return Term(value, f"{node.operation}({', '.join(operand.reading for operand in operands)})")
    level, notation, operand_levels = NOTATIONS[node.operation]
    return Term(
        value, notation.format(*map(Term.format_operand, operands, operand_levels, strict=True)), level
    )


def _list_units(targets: Any) -> list[Any]:
    return targets if isinstance(targets, list) else [targets]


def _convert_result(expression: str, reading: str, quantity: Any, targets: list[Any]) -> NumericCalculation:
    amounts = [convert_quantity(quantity, target) for target in targets]
    if str(targets[0]).startswith("degree_"):  # the rounding error in 32 °F would show as 1e-57 °C
        amounts = [amount if abs(amount) > Decimal("1e-40") else Decimal(0) for amount in amounts]
    alternatives = list(map(_format_amount, amounts[1:], targets[1:], strict=True))
    if " ".join(map(str, targets)) in UNIT_PAIRS:
        ratio = round(convert_quantity(Decimal(1) * targets[0], targets[1]))
        whole, remainder = divmod(round(abs(amounts[1]), 2), ratio)  # rounded first, so that it carries
        parts = [_format_amount(whole, targets[0]), _format_amount(remainder, targets[1])]
        alternatives = [("-" if amounts[0] < 0 else "") + " ".join(parts if remainder else parts[:1])]
    value = UNIT_CONTEXT.normalize(amounts[0]) + 0
    unit = format_unit(targets[0], value)
    return NumericCalculation(
        expression=expression,
        reading=reading,
        result=Quantity(value, unit),
        also=join_with_and(alternatives) if alternatives else None,
        note=CALORIE_NOTE if " calorie" in f"{reading} {unit}" else None,
    )


def _format_amount(amount: Decimal, unit: Any) -> str:
    return f"{UNIT_CONTEXT.normalize(amount):f} {format_unit(unit, amount)}"


def _normalize_notation(expression: str) -> str:
    """Return `expression` without the differences of notation that a reader need not be told about."""
    return "".join(expression.split()).translate(str.maketrans("×÷", "*/", "()$€£")).replace("^", "**")
