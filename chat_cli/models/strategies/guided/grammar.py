"""Builds the GBNF grammar of plans, for servers that can enforce one.

It fixes the syntax and the names. It requires no argument, since a forced argument is an invented one.
"""

import json
from collections.abc import Iterable

from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.guided.plans.functions import (
    AGGREGATE_NAMES,
    PSEUDO_FUNCTIONS,
    Function,
    FunctionsByName,
    make_identifier,
)
from chat_cli.models.strategies.guided.plans.parser import MAX_EXPRESSION_COUNT

PSEUDO_ARGUMENTS = {"cannot": "string?", "setting": 'string ", " string'}
# `topic` accepts any identifier, so that a model that requests an undeclared one is not forced to select
# a different one.
COMMON_RULES = r"""
statement ::= expression (" " ("<" | ">" | "<=" | ">=" | "==") " " expression)?
expression ::= term (" " [-+*/] " " term)*
term ::= call | aggregate "(" expression (", " expression)* ")" | "(" expression ")" | string | number
value ::= expression | boolean | object | "[" (value (", " value)*)? "]"
topic ::= "." [a-z0-9_]{1,25}
string ::= "\"" [^"\\\n]* "\""
number ::= "-"? [0-9]+ ("." [0-9]+)? ("e" "-"? [0-9]+)?
boolean ::= "true" | "false" | "True" | "False"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
"""


def build_grammar(functions: FunctionsByName, is_call_required: bool, are_topics_strict: bool = False) -> str:
    """Return the GBNF grammar of a plan: one line of expressions over `functions`, joined by "; ".

    Unless `is_call_required`, the line may instead call one of PSEUDO_FUNCTIONS, which run no tool. If
    `are_topics_strict`, only declared topics and fields can follow a call.
    """
    plans = [f'statement ("; " statement){{0,{MAX_EXPRESSION_COUNT - 1}}}']
    if not is_call_required:
        plans += [f'"{name}(" {PSEUDO_ARGUMENTS.get(name, "")} ")"' for name in PSEUDO_FUNCTIONS]
    # One token can contain a bracket and two newlines; rejecting it would force the model to continue.
    root_rule = f'root ::= " "? ({" | ".join(plans)}) "\\n"{{0,2}}'
    calls = []
    for function in functions.values():
        names = [f".{identifier}" for identifier in function.names_by_identifier]
        topic = _list_alternatives(names) if are_topics_strict and names else "topic"
        calls.append(f"{_build_call_expression(function)} {topic}{{0,3}}")
    call_rule = f"call ::= {' | '.join(calls)}"
    return f"{root_rule}\n{call_rule}{COMMON_RULES}aggregate ::= {_list_alternatives(AGGREGATE_NAMES)}"


def _list_alternatives(texts: Iterable[str]) -> str:
    return f"({' | '.join(map(json.dumps, texts))})"


def _build_call_expression(function: Function) -> str:
    """Return the GBNF for a call to `function`: positional arguments, then keyword arguments."""
    value_expressions = {
        key: _build_value_expression(schema) for key, schema in function.parameter_schemas.items()
    }
    keyword_argument = " | ".join(
        f'"{make_identifier(key)}=" {expression}' for key, expression in value_expressions.items()
    )
    keyword_arguments = f'({keyword_argument}) (", " ({keyword_argument}))*'
    # Built from the last parameter to the first, because each one's expression contains the later ones.
    arguments = ""
    for expression in reversed(value_expressions.values()):
        later_arguments = f'(", " {arguments})?' if arguments else ""
        arguments = f"({expression} {later_arguments} | {keyword_arguments})"
    return f'"{function.name}(" {arguments}? ")"' if arguments else f'"{function.name}()"'


def _build_value_expression(schema: JsonObject) -> str:
    """Return the GBNF for an argument with `schema`. Only its enums are enforced."""
    if "enum" in schema:
        return _list_alternatives(map(json.dumps, schema["enum"]))
    if "enum" in schema.get("items", {}):
        item_expression = _build_value_expression(schema["items"])
        return f'"[" ({item_expression} (", " {item_expression})*)? "]"'
    return "value"
