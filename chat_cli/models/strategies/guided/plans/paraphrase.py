"""Describes a plan in the user's terms, for a question such as "Did you mean the rain in Oslo tomorrow?"."""

from typing import Any

from chat_cli.models.strategies.guided.plans.nodes import (
    Aggregate,
    Amount,
    Comparison,
    Lookup,
    Operation,
    Plan,
)
from chat_cli.tool_calling.formatting import format_label
from chat_tools.formatting import join_with_and

OPERATOR_PHRASES = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "divided by",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "==": "is",
    "!=": "is not",
}
AGGREGATE_PHRASES = {
    "max": "the highest of",
    "min": "the lowest of",
    "compare": "a comparison of",
    "sum": "the sum of",
    "average": "the average of",
}


def format_paraphrase(plan: Plan) -> str:
    return _format_item(list(plan.expressions))


def _format_item(item: Any) -> str:
    """Return a noun phrase for `item`, which is a node, an argument or a list of them."""
    match item:
        case Amount():
            return item.text
        case Lookup():
            return _format_lookup(item)
        case Operation() | Comparison():
            left, right = (
                f"({_format_item(side)})" if isinstance(side, Operation) else _format_item(side)
                for side in (item.left, item.right)
            )
            phrase = f"{left} {OPERATOR_PHRASES[item.operator]} {right}"
            return f"whether {phrase}" if isinstance(item, Comparison) else phrase
        case Aggregate():
            return f"{AGGREGATE_PHRASES[item.name]} {_format_item(list(item.operands))}"
        case list():
            return join_with_and(list(map(_format_item, item)) or ["nothing"])
    return "here" if item == "" else str(item)


def _format_lookup(lookup: Lookup) -> str:
    tool = lookup.function.tool
    phrases = tool.guide.phrases
    labels = [
        tool.fields[name].label if name in tool.fields else format_label(name) for name in lookup.topics
    ]
    noun_phrase = phrases.get("", f"the {format_label(tool.name)}")
    parts = [noun_phrase]
    if labels:
        is_subject = not noun_phrase.startswith("the ")  # as "your portfolio" is
        parts = [f"the {join_with_and(labels)}", f"of {noun_phrase}" if is_subject else ""]
    for key in phrases or lookup.arguments:
        if key in lookup.arguments:
            parts += [phrases.get(key, f"for {format_label(key)}"), _format_item(lookup.arguments[key])]
    return " ".join(filter(None, parts))
