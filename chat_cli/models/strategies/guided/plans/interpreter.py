"""Evaluates a plan against the calls that have run so far, and finds the calls that it needs next."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from itertools import product
from typing import Any

from chat_cli import limits
from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.guided.plans import arithmetic, verdicts
from chat_cli.models.strategies.guided.plans.functions import RANKING_NAMES
from chat_cli.models.strategies.guided.plans.nodes import (
    Aggregate,
    Amount,
    Comparison,
    Lookup,
    Node,
    Operation,
    list_items,
    list_nested_nodes,
)
from chat_cli.models.strategies.guided.plans.selection import select_values
from chat_cli.models.strategies.guided.plans.values import (
    NUMERIC_KINDS,
    TIME_KINDS,
    UNIT_KINDS,
    PlanError,
    Value,
    build_value,
)
from chat_cli.turns import Call
from chat_tools.fields import Kind
from chat_tools.parsing.quantities import convert_quantity
from chat_tools.quantity import Quantity, to_decimal

CURRENCY_CODE_PATTERN = re.compile("[A-Za-z]{3,4}")
MAX_MONEY_DECIMAL_COUNT = 4


class UnavailableResultError(Exception):
    """An expression needs a call that has not run, or that failed."""


@dataclass
class Outcome:
    """The part of the answer that one expression gives."""

    sentences: list[str] = field(default_factory=list)
    reports: list[tuple[Call, Sequence[str]]] = field(default_factory=list)  # calls, each with its topics
    referent: str = ""  # what "that" or "there" means in a follow-up


class Interpreter:
    """Evaluates expressions with the results of `finished_calls`. It runs no call itself."""

    def __init__(
        self, finished_calls: Sequence[Call], converter_name: str, is_polar: bool, rounds_up: bool
    ) -> None:
        """`converter_name` is the tool for exchange rates, or "".

        If `is_polar`, verdicts say yes or no. If `rounds_up`, a number of shares must cover its amount.
        """
        self._rounds_up = rounds_up
        self._finished_calls = finished_calls
        self._converter_name = converter_name
        self._is_polar = is_polar
        self._supporting_sentences: list[str] = []
        self._notes: list[str] = []
        self._referent = ""  # the latest subject that a nested expression gave
        self.pending_calls: list[Call] = []  # their arguments are known, so they can run together
        self.used_calls: list[Call] = []

    def evaluate_expression(self, node: Node) -> Outcome:
        """Return the outcome of the top-level `node`, which is empty if a result is unavailable.

        Raises PlanError if the results do not have what `node` needs.
        """
        self._supporting_sentences, self._notes, self._referent = [], [], ""
        try:
            outcome = (
                self._report_calls(node) if isinstance(node, Lookup) else self._describe_expression(node)
            )
        except UnavailableResultError:
            return Outcome()
        except ArithmeticError:
            raise PlanError("a result is out of range") from None
        outcome.sentences = [*outcome.sentences, *self._supporting_sentences, *self._notes]
        return outcome

    def _report_calls(self, node: Lookup) -> Outcome:
        calls = [call for call in self._find_calls(node) if call.result and call.result.ok]
        if not set(node.topics) <= set(node.function.tool.topics):  # its guide has no text for this field
            values = self._select_values(node, calls, prefers_parts=False)
            return Outcome([value.describe() for value in values])
        outcome = Outcome(reports=[(call, node.topics) for call in calls], referent=self._referent)
        if node.kind is Kind.PLACE and len(calls) == 1:
            outcome.referent = self._select_values(node, calls, prefers_parts=False)[0].text
        return outcome

    def _describe_expression(self, node: Node) -> Outcome:
        if isinstance(node, Comparison):
            pairs = self._evaluate_pairs(node)
            for pair in pairs:
                if any(value.working for value in pair):  # the verdict names only its first side
                    self._add_operand_sentences([value for value in pair[1:] if value.record])
            return Outcome([verdicts.describe_comparison(node.operator, pairs, self._is_polar)])
        if isinstance(node, Operation):
            sentences = [
                self._describe_operation(node.operator, *pair) for pair in self._evaluate_pairs(node)
            ]
            return Outcome(sentences)
        [value] = self._evaluate(node)
        if value.working and not (isinstance(node, Aggregate) and node.name in RANKING_NAMES):
            return Outcome([f"{value.text}: {value.working}."])
        return Outcome(referent=value.record.key if value.record else "")

    def _describe_operation(self, operator: str, left: Value, right: Value) -> str:
        if operator == "-" and left.record and right.record and left.kind is right.kind:
            return verdicts.describe_comparison(">", [(left, right)], is_polar=False)
        result = self._apply_operator(operator, left, right)
        purchase = (
            arithmetic.describe_purchase(left, right, result, self._rounds_up) if operator == "/" else ""
        )
        return purchase or f"{result.text}: {result.working}."

    def _evaluate(self, node: Node, prefers_parts: bool = False) -> list[Value]:
        """Return the values of `node`, one for each subject. `prefers_parts` selects days or holdings."""
        match node:
            case Amount():
                return [node.value]
            case Lookup():
                calls = self._find_calls(node)
                _require_results(calls)
                return self._select_values(node, calls, prefers_parts)
            case Operation():
                return [self._apply_operator(node.operator, *pair) for pair in self._evaluate_pairs(node)]
            case Aggregate():
                return [self._evaluate_aggregate(node)]
        raise PlanError("a comparison cannot be part of another expression")

    def _evaluate_all(self, nodes: Sequence[Node], prefers_parts: bool = False) -> list[list[Value]]:
        """Return the values of each of `nodes`. All are visited, so that independent calls run together."""
        results = []
        for node in nodes:
            try:
                results.append(self._evaluate(node, prefers_parts))
            except UnavailableResultError:
                continue
        if len(results) < len(nodes):
            raise UnavailableResultError
        return results

    def _evaluate_pairs(self, node: Operation | Comparison) -> list[tuple[Value, Value]]:
        """Return the operands of `node` for each subject, in one unit wherever the operator needs that."""
        left_values, right_values = self._evaluate_all([node.left, node.right])
        left_count = len(left_values)
        if 1 not in (left_count, len(right_values)) and left_count != len(right_values):
            raise PlanError("its two sides have different numbers of subjects")
        values = [*left_values, *right_values]
        if isinstance(node, Comparison) or _needs_common_unit(node.operator, values[0].kind, values[-1].kind):
            values = self._convert_to_common_unit(values, _has_difference(node))
        left_values, right_values = values[:left_count], values[left_count:]
        if 1 in (left_count, len(right_values)):
            return list(product(left_values, right_values))
        return list(zip(left_values, right_values, strict=True))

    def _apply_operator(self, operator: str, left: Value, right: Value) -> Value:
        self._add_operand_sentences([left, right])
        return arithmetic.apply_operator(operator, left, right)

    def _add_operand_sentences(self, values: Sequence[Value]) -> None:
        """Add a sentence on where each of `values` came from, unless the answer's working shows that."""
        self._supporting_sentences += [value.describe() for value in values if not value.working]

    def _evaluate_aggregate(self, node: Aggregate) -> Value:
        is_ranking = node.name in RANKING_NAMES
        groups = self._evaluate_all(node.operands)
        if len(groups) == 1 and len(groups[0]) == 1:
            groups = self._evaluate_all(node.operands, prefers_parts=True)
        values = self._convert_to_common_unit([value for group in groups for value in group])
        if not is_ranking:
            self._add_operand_sentences(values)
            return arithmetic.sum_values(values, is_average=node.name == "average")
        # A subject may be named twice. Items that share only their name are distinct.
        values = list({(value.noun_phrase, value.text): value for value in values}.values())
        is_descending = node.name != "min"
        self._supporting_sentences.insert(0, verdicts.describe_ranking(values, is_descending))
        return verdicts.sort_values(values, is_descending)[0]

    def _convert_to_common_unit(self, values: Sequence[Value], is_difference: bool = False) -> list[Value]:
        """Return `values` in one unit. Raises PlanError if their kinds differ.

        If `is_difference`, a temperature that needs converting is a number of degrees, and not a reading.
        """
        kind = arithmetic.find_common_kind([value.kind for value in values])
        if kind in TIME_KINDS:
            # The current time is the same instant everywhere, so only its clocks can be compared.
            is_wall_clock = all(value.scope == "now" for value in values)
            return [
                replace(value, field=value.field._replace(kind=kind), is_wall_clock=is_wall_clock)
                for value in values
            ]
        values_with_units = [value for value in values if value.kind is kind and value.magnitude.unit]
        unit = _choose_unit(values_with_units)
        source_units = dict.fromkeys(value.magnitude.unit for value in values_with_units)
        source_units.pop(unit, None)
        rates = self._find_rates(list(source_units), unit) if kind is Kind.MONEY else {}
        converted_values = []
        for value in values:
            magnitude = value.magnitude
            if value.kind is not kind:  # a plain number
                scale = 100 if kind is Kind.PERCENT and value.working else 1  # a fraction
                value = build_value(kind, Quantity(magnitude.value * scale, unit), value.working)
            elif magnitude.unit in rates:
                value = value.with_conversion(Quantity(magnitude.value * rates[magnitude.unit], unit))
            elif magnitude.unit in source_units:
                if kind not in UNIT_KINDS:
                    raise PlanError(f"{magnitude.unit} cannot be converted to {unit}")
                value = value.with_conversion(convert_quantity(magnitude, unit, is_difference))
            converted_values.append(value)
        return converted_values

    def _find_rates(self, sources: Sequence[str], target: str) -> dict[str, Decimal]:
        """Return the value in `target` of one unit of each of the currencies `sources`."""
        are_currencies = all(map(CURRENCY_CODE_PATTERN.fullmatch, [*sources, target]))
        if sources and not (are_currencies and self._converter_name):
            raise PlanError(f"{sources[0]} cannot be converted to {target}")
        calls = [
            self._find_call(
                self._converter_name, {"amount": 1, "from_currency": source, "to_currency": target}
            )
            for source in sources
        ]
        _require_results(calls)
        rates = [to_decimal(call.final_result.value["rate"]) for call in calls]
        return dict(zip(sources, rates, strict=True))

    def _select_values(self, node: Lookup, calls: Sequence[Call], prefers_parts: bool) -> list[Value]:
        tool = node.function.tool
        values = [
            value for call in calls for value in select_values(call, tool, node.field_names, prefers_parts)
        ]
        self._notes += [value.record.note for value in values if value.record and value.record.note]
        return values

    def _find_calls(self, node: Lookup) -> list[Call]:
        """Return the calls of `node`, after evaluating its nested arguments."""
        function = node.function
        nested_nodes = [item for argument in node.arguments.values() for item in list_nested_nodes(argument)]
        nested_values = iter(self._evaluate_all(nested_nodes))
        choices: dict[str, list[Any]] = {}
        currencies: set[str] = set()
        for key, argument in node.arguments.items():
            items = []
            for item in list_items(argument):
                if not isinstance(item, Node):
                    items.append(item)
                    continue
                values = next(nested_values)
                items += [
                    self._convert_to_argument(item, value, function.is_number_parameter(key))
                    for value in values
                ]
                currencies |= {value.magnitude.unit for value in values if value.kind is Kind.MONEY}
            is_one_list = isinstance(argument, list) and not function.is_repeated_for(key, argument)
            choices[key] = [items] if is_one_list else items
        if math.prod(map(len, choices.values())) > limits.MAX_CALLS_PER_STEP:
            raise PlanError(f"it needs more than {limits.MAX_CALLS_PER_STEP} calls at once")
        calls = []
        for combination in product(*choices.values()):
            arguments = {key: item for key, item in zip(choices, combination, strict=True) if item != ""}
            if function.tool.guide.converts_currency and currencies:
                arguments = _set_source_currency(arguments, currencies)
            calls.append(self._find_call(function.tool.name, arguments))
        return calls

    def _convert_to_argument(self, node: Node, value: Value, is_number: bool) -> Any:
        """Return `value`, from `node`, as JSON. A ranking gives its subject, unless `is_number`."""
        if isinstance(node, Aggregate) and value.record:
            if not is_number:
                self._referent = value.record.key
                return value.record.key
        else:
            self._supporting_sentences.append(value.describe())
            if value.kind is Kind.PLACE:
                self._referent = value.text
        if value.kind in NUMERIC_KINDS:
            number = value.magnitude.value
            if value.kind is Kind.MONEY and abs(number) >= 1:
                number = round(number, MAX_MONEY_DECIMAL_COUNT)
            json_number = int(number) if number == int(number) else float(number)
            return json_number if is_number else str(json_number)
        if isinstance(value.data, datetime):
            return value.data.isoformat(timespec="minutes")
        return value.data.isoformat() if isinstance(value.data, date) else value.text

    def _find_call(self, name: str, arguments: JsonObject) -> Call:
        """Return the call with `name` and `arguments`. If it has not run, add it to `pending_calls`."""
        for call in [*self._finished_calls, *self.pending_calls]:
            if (call.name, call.arguments) == (name, arguments):
                if call.result and call not in self.used_calls:
                    self.used_calls.append(call)
                return call
        self.pending_calls.append(Call(name, arguments))
        return self.pending_calls[-1]


def _require_results(calls: Sequence[Call]) -> None:
    if not all(call.result and call.result.ok for call in calls):
        raise UnavailableResultError


def _choose_unit(values: Sequence[Value]) -> str:
    """Return the currency of an amount in the question, or else the measurements' most frequent unit."""
    currencies = [value.magnitude.unit for value in values if not value.record and value.kind is Kind.MONEY]
    units = [value.magnitude.unit for value in values if value.record] or [
        value.magnitude.unit for value in values
    ]
    if currencies:
        return currencies[0]
    return max(units, key=lambda unit: (units.count(unit), unit == "USD", unit == "EUR"), default="")


def _has_difference(node: Operation | Comparison) -> bool:
    """Return whether an amount in `node` is a difference: it is added, or compared with a subtraction."""
    if isinstance(node, Operation):
        return node.operator == "+"
    return any(isinstance(side, Operation) and side.operator == "-" for side in (node.left, node.right))


def _needs_common_unit(operator: str, left: Kind, right: Kind) -> bool:
    if operator == "/":
        return right in UNIT_KINDS
    return operator != "*" and (right is not Kind.PERCENT or left is right)


def _set_source_currency(arguments: JsonObject, currencies: set[str]) -> JsonObject:
    """Return the `arguments` of a conversion whose amount is a value in one of `currencies`."""
    if len(currencies) > 1:
        raise PlanError("its amounts are in different currencies")
    target = arguments.get("to_currency") or arguments.get("from_currency", "")
    return arguments | {"from_currency": next(iter(currencies)), "to_currency": target}
