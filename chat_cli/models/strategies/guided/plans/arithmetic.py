"""The arithmetic of plans: which kinds combine, the result, and its working."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from chat_cli.models.strategies.guided.plans.values import (
    NUMERIC_KINDS,
    ORDERED_KINDS,
    TIME_KINDS,
    PlanError,
    Value,
    build_value,
)
from chat_tools.fields import Kind
from chat_tools.formatting import pluralize_noun
from chat_tools.quantity import Quantity

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
FACTOR_KINDS = (Kind.NUMBER, Kind.PERCENT)


def find_common_kind(kinds: Sequence[Kind]) -> Kind:
    """Return the kind of values that can be compared or added. A plain number takes the others' unit."""
    distinct_kinds = set(kinds)
    if len(distinct_kinds) > 1 and distinct_kinds <= NUMERIC_KINDS:
        distinct_kinds.discard(Kind.NUMBER)
    if distinct_kinds == {Kind.INSTANT, Kind.CLOCK_TIME}:
        return Kind.CLOCK_TIME
    if len(distinct_kinds) > 1 or not distinct_kinds <= ORDERED_KINDS:
        raise PlanError(f"{' and '.join(sorted(distinct_kinds))} values cannot be compared or added")
    return distinct_kinds.pop()


def find_result_kind(operator_text: str, left: Kind, right: Kind) -> Kind:
    """Return the kind of `left` `operator_text` `right`, or raise PlanError if that has no meaning."""
    if operator_text == "-" and {left, right} <= TIME_KINDS and find_common_kind([left, right]):
        return Kind.DURATION
    if {left, right} <= {*NUMERIC_KINDS, Kind.DURATION}:
        if operator_text in "+-":
            return left if right is Kind.PERCENT else find_common_kind([left, right])
        if operator_text == "*" and left in FACTOR_KINDS and right is not Kind.PERCENT:
            return right
        if operator_text == "/" and (left is right or (left, right) == (Kind.NUMBER, Kind.MONEY)):
            return Kind.NUMBER
        if right in FACTOR_KINDS:
            return left
    raise PlanError(f"{left} {operator_text} {right} has no meaning")


def apply_operator(operator_text: str, left: Value, right: Value) -> Value:
    """Return `left` `operator_text` `right`. Operands of the same kind must have the same unit."""
    kind = find_result_kind(operator_text, left.kind, right.kind)
    left_number, right_number = left.magnitude.value, right.magnitude.value
    if right.kind is Kind.PERCENT and (left.kind is not Kind.PERCENT or operator_text == "*"):
        right_number /= 100
        if operator_text in "+-":  # a change by that percentage
            right_number *= left_number
    elif left.kind is Kind.PERCENT and kind is not Kind.PERCENT and operator_text == "*":
        left_number /= 100
    if operator_text == "/" and not right_number:
        raise PlanError("it divides by zero")
    unit = "" if kind is Kind.NUMBER else left.magnitude.unit or right.magnitude.unit
    number = OPERATIONS[operator_text](left_number, right_number)
    working = f"{_format_operand(left)} {SIGNS[operator_text]} {_format_operand(right)}"
    if operator_text == "*" and left.is_ratio and right_number == 100:
        kind = Kind.PERCENT
    is_ratio = operator_text == "/" and left.kind is right.kind and bool(left.record or left.working)
    subjects = {value.subject for value in (left, right) if value.record or value.working}
    result = build_value(kind, Quantity(number, unit), working)
    return replace(result, is_ratio=is_ratio, operand_subject=subjects.pop() if len(subjects) == 1 else "")


def _format_operand(value: Value) -> str:
    return f"({value.working})" if value.working else value.text


def sum_values(values: Sequence[Value], is_average: bool) -> Value:
    """Return the sum or the average of `values`, which have the same unit."""
    kind = find_common_kind([value.kind for value in values])
    if kind in TIME_KINDS:
        raise PlanError("times cannot be added")
    number = sum((value.magnitude.value for value in values), Decimal(0))
    working = " + ".join(map(_format_operand, values))
    if is_average:
        number /= len(values)
        working = f"({working}) ÷ {len(values)}"
    return build_value(kind, Quantity(number, values[0].magnitude.unit), working)


def describe_purchase(budget: Value, price: Value, quotient: Value, rounds_up: bool) -> str:
    """Return how many whole shares at `price` the `budget` buys, or "" if they are not such values.

    `quotient` is `budget` divided by `price`. If `rounds_up`, return how many are worth at least `budget`.
    """
    is_share_price = price.record and price.record.is_share and price.field.label == "price"
    if not is_share_price or budget.kind is not Kind.MONEY or budget.magnitude.value < 0:
        return ""
    if budget.record and budget.subject == price.subject:  # a yield, for one
        return ""
    share_count, remainder = divmod(budget.magnitude.value, price.magnitude.value)
    if rounds_up and remainder:
        shares = pluralize_noun(int(share_count) + 1, "share")
        return f"{shares}: {quotient.working} = {quotient.text}, rounded up."
    remainder_text = build_value(Kind.MONEY, Quantity(remainder, price.magnitude.unit)).text
    # The ratio of two prices can be what was asked.
    ratio = f" = {quotient.text}" if budget.record or not share_count else ""
    return (
        f"{pluralize_noun(int(share_count), 'share')}: {quotient.working}{ratio}, with {remainder_text} left."
    )
