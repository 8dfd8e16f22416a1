"""The syntax tree of a plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.guided.plans.functions import Function
from chat_cli.models.strategies.guided.plans.values import Value
from chat_tools.fields import Kind


@dataclass(frozen=True)
class Node:
    kind: Kind | None  # None if no declaration gives it


@dataclass(frozen=True)
class Amount(Node):
    """A number from the question, with any unit."""

    value: Value
    text: str  # as the plan has it


@dataclass(frozen=True)
class Lookup(Node):
    """A call of `function`, or one call for each item of a list that is passed in place of a single value."""

    function: Function
    arguments: JsonObject  # an argument, or an item of one, can be a Node
    topics: Sequence[str]  # what the answer reports, if the call is not part of an expression
    field_names: Sequence[str]  # its value is the first of these that a result has


@dataclass(frozen=True)
class Operation(Node):
    operator: str  # + - * /
    left: Node
    right: Node


@dataclass(frozen=True)
class Comparison(Node):
    operator: str  # < <= > >= == !=
    left: Node
    right: Node


@dataclass(frozen=True)
class Aggregate(Node):
    name: str  # max, min, compare, sum or average
    operands: Sequence[Node]


class Plan(NamedTuple):
    """Either `expressions`, or one call of a pseudo-function, which runs no tool."""

    text: str
    expressions: Sequence[Node] = ()
    pseudo_function: str = ""
    pseudo_arguments: Sequence[str] = ()

    @property
    def lookups(self) -> list[Lookup]:
        return [node for node in iter_nodes(self.expressions) if isinstance(node, Lookup)]


def iter_nodes(item: Any) -> Iterator[Node]:
    """Yield every Node in `item`, which is a Node, an argument or a list of them, parents first."""
    if isinstance(item, Node):
        yield item
    match item:
        case Lookup():
            yield from iter_nodes(list(item.arguments.values()))
        case Operation() | Comparison():
            yield from iter_nodes([item.left, item.right])
        case Aggregate():
            yield from iter_nodes(item.operands)
        case list() | tuple():
            for element in item:
                yield from iter_nodes(element)


def list_items(argument: Any) -> list[Any]:
    """Return the items of `argument`, or itself if it is not a list."""
    return argument if isinstance(argument, list) else [argument]


def list_literals(argument: Any) -> list[Any]:
    """Return the items of `argument` other than nested expressions."""
    return [item for item in list_items(argument) if not isinstance(item, Node)]


def list_nested_nodes(argument: Any) -> list[Node]:
    """Return the items of `argument` that are nested expressions."""
    return [item for item in list_items(argument) if isinstance(item, Node)]
