"""Parses a plan, and checks its functions, arguments, fields and kinds. Nothing is passed to `eval`."""

import ast
import re
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from itertools import pairwise, product
from typing import Any

from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.guided.plans.arithmetic import find_common_kind, find_result_kind
from chat_cli.models.strategies.guided.plans.functions import (
    AGGREGATE_NAMES,
    PSEUDO_FUNCTIONS,
    RANKING_NAMES,
    Function,
    FunctionsByName,
    make_identifier,
)
from chat_cli.models.strategies.guided.plans.nodes import (
    Aggregate,
    Amount,
    Comparison,
    Lookup,
    Node,
    Operation,
    Plan,
    iter_nodes,
    list_nested_nodes,
)
from chat_cli.models.strategies.guided.plans.values import (
    NUMERIC_KINDS,
    ORDERED_KINDS,
    PlanError,
    build_value,
)
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE
from chat_cli.tool_calling.validation import find_schema_violation
from chat_tools.declare import Alias, ToolError
from chat_tools.fields import Kind
from chat_tools.parsing.quantities import parse_quantity
from chat_tools.quantity import Quantity, to_decimal
from chat_tools.text.mentions import find_numbers

MAX_EXPRESSION_COUNT = 8
MAX_PLAN_LENGTH = 4000
MAX_NODE_COUNT = 40
MAX_AMOUNT = 10**18
JSON_CONSTANTS = {"true": True, "false": False, "null": None}
EMPTY_VALUES: tuple[Any, ...] = ("", [], [""], None)  # an argument with such a value counts as omitted
OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
COMPARATORS: dict[type, str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
PERSISTENCE_PATTERN = re.compile(r"(?i)\b(?:stay|remain|(?:all|whole) (?:day|night|week))")
LOWEST_PATTERN = re.compile(r"(?i)\b(?:lowest|minimum)\b")
WARMTH_PATTERN = re.compile(r"(?i)\b(?:hot|warm|cool|cold|chilly)\b")
# Matches a string, or an attribute that may be no identifier, such as `return` or `52_week_high`.
ATTRIBUTE_PATTERN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|(?<=[)a-z])\.(\w+)""")


class UnorderedError(PlanError):
    """An operand of a comparison, such as the sky, has no order."""


class Role(Flag):
    """How a call's value is used, which selects among the fields of an Alias."""

    TERM = 0
    COMPARED = auto()
    LOWER_BOUND = auto()


def parse_plan(text: str, functions: FunctionsByName, question: str = "") -> Plan:
    """Return the plan in `text`, a model's reply such as `f(g("a").place).topic; 5 / h().price`.

    `question` decides which field an ambiguous name denotes.
    Raises PlanError, with a message for the model, if `text` is not a valid plan for `functions`.
    """
    text = re.sub(r"^(```\w*|`)?\s*(A:)?", "", text.strip()).rstrip("`").strip()
    if len(text) > MAX_PLAN_LENGTH:
        raise PlanError(f"write at most {MAX_PLAN_LENGTH} characters")
    source = ATTRIBUTE_PATTERN.sub(
        lambda match: f".{make_identifier(match[1])}" if match[1] else match[0], text
    )
    try:
        statements = [getattr(statement, "value", None) for statement in ast.parse(source).body]
        calls = [statement for statement in statements if _get_function_name(statement) in PSEUDO_FUNCTIONS]
        if calls and len(calls) == len(statements):
            return _parse_pseudo_call(text, calls[0])
        parser = _Parser(functions, question)
        expressions = [
            expression
            for statement in statements
            if statement not in calls
            for expression in parser.parse_statement(statement)
        ]
    except SyntaxError, TypeError, RecursionError, MemoryError:
        expressions = []
    if (
        not 0 < len(expressions) <= MAX_EXPRESSION_COUNT
        or len(list(iter_nodes(expressions))) > MAX_NODE_COUNT
    ):
        raise PlanError(f"write 1 to {MAX_EXPRESSION_COUNT} calls and nothing else")
    return Plan(text, [node for index, node in enumerate(expressions) if node not in expressions[:index]])


def _parse_pseudo_call(text: str, node: Any) -> Plan:
    arguments = [str(argument.value) for argument in node.args if isinstance(argument, ast.Constant)]
    return Plan(text, pseudo_function=node.func.id, pseudo_arguments=arguments)


def _get_function_name(node: Any) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def _split_attributes(node: Any) -> tuple[Any, list[str]]:
    """Return the expression before the attributes of `node`, and their distinct names in order."""
    names: list[str] = []
    while isinstance(node, ast.Attribute):
        names.insert(0, node.attr)
        node = node.value
    return node, list(dict.fromkeys(names))


def _contains_call(node: ast.AST) -> bool:
    return any(isinstance(child, ast.Call) for child in ast.walk(node))


class _Parser:
    """Converts Python's syntax tree to Nodes. Syntax that is not allowed raises SyntaxError."""

    def __init__(self, functions: FunctionsByName, question: str) -> None:
        self._functions = functions
        self._question = question

    def parse_statement(self, node: Any) -> list[Node]:
        """Return the expressions that each give a part of the answer."""
        if isinstance(node, ast.BoolOp):
            return [expression for operand in node.values for expression in self.parse_statement(operand)]
        if isinstance(node, ast.Compare) or _get_function_name(node) in RANKING_NAMES:
            try:
                if isinstance(node, ast.Compare):
                    return list(self._parse_comparisons(node))
                return [self._parse_term(node)]
            except UnorderedError:  # the results themselves are the best answer
                operands = filter(_contains_call, ast.iter_child_nodes(node))
                return [expression for operand in operands for expression in self.parse_statement(operand)]
        if isinstance(node, ast.BinOp) or _get_function_name(node) in AGGREGATE_NAMES:
            return [self._parse_term(node)]
        return list(self._parse_reported_calls(node))

    def _parse_reported_calls(self, node: Any) -> Iterator[Lookup]:
        """Yield the call `node` with its topics, once for each set of arguments that those imply."""
        call, attributes = _split_attributes(node)
        function = self._find_function(call)
        names = list(filter(None, map(function.find_name, attributes)))
        if not names and (function.tool.topics or function.tool.fields):
            self._reject_foreign_topics(function, attributes)
        implied_arguments = function.tool.guide.topic_arguments
        groups: dict[str, list[str]] = {}
        for name in names:
            groups.setdefault(str(implied_arguments.get(name)), []).append(name)
        arguments = self._parse_arguments(call, function)
        for group in groups.values() or [[]]:
            topics = [name for name in group if name in function.tool.topics] or group[:1]
            name = topics[0] if topics else ""
            field_names = _resolve_alias(function, name, Role.TERM) if name else []
            kind = _find_kind(function, field_names)
            yield Lookup(
                kind, function, {**arguments, **implied_arguments.get(name, {})}, topics, field_names
            )

    def _reject_foreign_topics(self, function: Function, attributes: Sequence[str]) -> None:
        """Raise PlanError if one of `attributes`, unknown to `function`, belongs to another function.

        Any other unknown topic is ignored, and the answer then gives the whole result.
        """
        for attribute, other in product(attributes, self._functions.values()):
            if other.is_listed and other is not function and attribute in (other.name, *other.tool.topics):
                raise PlanError(f"{attribute} is a topic of {other.name}, not of {function.name}")

    def _parse_comparisons(self, node: ast.Compare) -> Iterator[Comparison]:
        """Yield a Comparison for each operator of `node`, which has two in `1 < x < 2`."""
        for operator_node, (left_node, right_node) in zip(
            node.ops, pairwise([node.left, *node.comparators]), strict=True
        ):
            if not (operator := COMPARATORS.get(type(operator_node))):
                raise PlanError("compare values with < or >")
            left = self._parse_operand(left_node, right_node, is_below=operator.startswith("<"))
            right = self._parse_operand(right_node, left_node, is_below=operator.startswith(">"))
            _reject_equal_operands(left, right)
            _check_comparable([left, right])
            yield Comparison(Kind.BOOLEAN, operator, left, right)

    def _parse_operand(self, node: ast.expr, other_node: ast.expr, is_below: bool) -> Node:
        """Return one side of a comparison. `is_below` is whether it is tested for being below the other."""
        if _contains_call(other_node):
            is_freezing_point = "freez" in self._question.lower() and not find_numbers(self._question)
            if is_freezing_point and isinstance(node, ast.Constant):  # a model's 0 may be in Fahrenheit
                return _parse_amount("freezing")
            return self._parse_term(node, Role.COMPARED)
        threshold = self._parse_term(other_node)
        is_invented = not find_numbers(self._question) and threshold.kind is Kind.NUMBER
        if is_invented and WARMTH_PATTERN.search(self._question):
            raise UnorderedError("the question has no threshold")  # the plain answer has a level
        # "A gain of over 500" is an amount, and not a percentage.
        is_zero = isinstance(threshold, Amount) and not threshold.value.magnitude.value
        is_percent = threshold.kind is Kind.PERCENT or re.search("(?i)%|per ?cent", self._question)
        role = Role.COMPARED if is_zero or (is_percent and threshold.kind is not Kind.MONEY) else Role.TERM
        # To go below a threshold depends on the low, but to stay below it depends on the high.
        if is_below != bool(PERSISTENCE_PATTERN.search(self._question)):
            role |= Role.LOWER_BOUND
        return self._parse_term(node, role)

    def _parse_term(self, node: Any, role: Role = Role.TERM) -> Node:
        if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
            operator = OPERATORS[type(node.op)]
            left, right = self._parse_term(node.left), self._parse_term(node.right)
            if operator != "*":
                _reject_equal_operands(left, right)
            kind = left.kind and right.kind and find_result_kind(operator, left.kind, right.kind)
            return Operation(kind, operator, left, right)
        if not _contains_call(node):
            return _parse_amount(_evaluate_literal(node))
        if (name := _get_function_name(node)) in AGGREGATE_NAMES:
            items = [item for argument in node.args for item in getattr(argument, "elts", [argument])]
            if node.keywords or not items:
                raise PlanError(f"{name} takes only the values to use")
            role = Role.COMPARED if name in RANKING_NAMES else Role.TERM
            if name == "min" and LOWEST_PATTERN.search(self._question):
                role |= Role.LOWER_BOUND
            operands = [self._parse_term(item, role) for item in items]
            return Aggregate(_check_comparable(operands), name, operands)
        return self._parse_field(node, role)

    def _parse_field(self, node: Any, role: Role) -> Lookup:
        """Return the call `node`, whose value is the field that it selects or else its default one."""
        call, attributes = _split_attributes(node)
        function = self._find_function(call)
        tool = function.tool
        attribute = attributes[-1] if attributes else ""
        name = function.names_by_identifier.get(attribute, attribute)
        field_names = _resolve_alias(function, name, role)
        kind = _find_kind(function, field_names)
        if tool.fields and not kind:
            error_type = UnorderedError if name in tool.topics else PlanError
            raise error_type(f"select one field of {function.name}: {', '.join(tool.fields)}")
        arguments = {**self._parse_arguments(call, function), **tool.guide.topic_arguments.get(name, {})}
        return Lookup(kind, function, arguments, [name] if name else [], field_names)

    def _find_function(self, call: Any) -> Function:
        if not (name := _get_function_name(call)):
            raise SyntaxError
        if name not in self._functions:
            raise PlanError(f"there is no function {name}")
        return self._functions[name]

    def _parse_arguments(self, node: ast.Call, function: Function) -> JsonObject:
        """Return the non-empty arguments of `node` by name. Raises PlanError if `function` rejects any."""
        visible_keys = list(function.parameter_schemas)
        keys_by_identifier = {make_identifier(key): key for key in function.schema["properties"]}
        has_unknown_keyword = any(keyword.arg not in keys_by_identifier for keyword in node.keywords)
        if len(node.args) > len(visible_keys) or has_unknown_keyword:
            identifiers = ", ".join(map(make_identifier, visible_keys))
            raise PlanError(f"{function.name} takes only {identifiers or 'no arguments'}")
        value_nodes = dict(zip(visible_keys, node.args, strict=False))
        for keyword in node.keywords:
            value_nodes[keys_by_identifier[str(keyword.arg)]] = keyword.value
        arguments = {}
        for key, value_node in value_nodes.items():
            value = self._parse_argument(value_node)
            if value not in EMPTY_VALUES:
                arguments[key] = (
                    [value] if function.is_list_parameter(key) and not isinstance(value, list) else value
                )
                _check_argument(function, key, arguments[key])
        return arguments

    def _parse_argument(self, node: ast.expr) -> Any:
        if isinstance(node, ast.List):
            return list(map(self._parse_argument, node.elts))
        if isinstance(node, ast.BinOp) or _contains_call(node):
            return self._parse_term(node)
        literal = _evaluate_literal(node)
        if isinstance(literal, str) and self._functions.keys() & re.findall(
            r"(\w+)\([^()]*\)\.[a-z]", literal
        ):
            raise PlanError("a call cannot be inside a string")
        return literal


def _evaluate_literal(node: ast.expr) -> Any:
    """Return the value of `node`, a Python literal or a JSON constant, or raise SyntaxError."""
    if isinstance(node, ast.Name) and node.id in JSON_CONSTANTS:
        return JSON_CONSTANTS[node.id]
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise SyntaxError from None


def _parse_amount(literal: Any) -> Amount:
    if isinstance(literal, str):
        try:
            kind, quantity = parse_quantity(literal)
        except ToolError as error:
            raise UnorderedError(str(error)) from None
    elif type(literal) in (int, float):
        kind, quantity = Kind.NUMBER, Quantity(to_decimal(literal), "")
    else:
        raise UnorderedError(f"{literal} is not an amount")
    if abs(quantity.value) >= MAX_AMOUNT:
        raise PlanError(f"an amount must be below {MAX_AMOUNT:.0e}")
    return Amount(kind, build_value(kind, quantity), str(literal))


def _resolve_alias(function: Function, name: str, role: Role) -> Sequence[str]:
    """Return the fields of `function` that `name` can denote in `role`. [""] is a result without fields."""
    if not name and len(function.tool.fields) == 1:
        return list(function.tool.fields)
    alias = function.tool.guide.aliases.get(name, Alias([name]))
    if Role.LOWER_BOUND in role and alias.lower_bound_names:
        return alias.lower_bound_names
    return alias.compared_names if Role.COMPARED in role and alias.compared_names else alias.names


def _find_kind(function: Function, field_names: Sequence[str]) -> Kind | None:
    fields = function.tool.fields
    return next((fields[name].kind for name in field_names if name in fields), None)


def _check_comparable(operands: Sequence[Node]) -> Kind | None:
    """Return the common kind of `operands`, or None if it is unknown. Raises PlanError if there is none."""
    kinds = [operand.kind for operand in operands if operand.kind]
    if not ORDERED_KINDS.issuperset(kinds):
        raise UnorderedError("only numbers and times can be compared or added")
    return find_common_kind(kinds) if len(kinds) == len(operands) else None


def _reject_equal_operands(left: Node, right: Node) -> None:
    if isinstance(left, Lookup) and left == right:
        raise PlanError("both sides are the same call")


def _check_argument(function: Function, key: str, argument: Any) -> None:
    """Raise PlanError if `argument` does not suit the parameter `key` of `function`."""
    values = argument if function.is_repeated_for(key, argument) else [argument]
    nested_nodes = list_nested_nodes(argument)
    # A missing argument is reported by the grounding check instead.
    schema = function.tool.definition["parameters"] | {"required": []}
    for value in [] if nested_nodes else values:
        if value != "" and (violation := find_schema_violation({key: value}, schema)):
            raise PlanError(violation)
    for node in nested_nodes:
        is_subject = isinstance(node, Aggregate) and node.name in RANKING_NAMES
        is_number = node.kind in NUMERIC_KINDS
        if function.is_number_parameter(key):
            # No built-in tool but the converter would know the currency of an amount.
            loses_currency = node.kind is Kind.MONEY and function.tool.source == BUILT_IN_SOURCE
            is_suitable = is_number and (function.tool.guide.converts_currency or not loses_currency)
        else:
            is_suitable = is_subject or not (is_number and key in function.tool.guide.quoted)
        if node.kind and not is_suitable:
            raise PlanError(f"{key} of {function.name} cannot be a {node.kind} value")
