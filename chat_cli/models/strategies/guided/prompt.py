"""Builds the planning prompt: function signatures, then examples. It is fixed, so its KV cache is reused."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.guided.examples import Dialog, list_dialogs
from chat_cli.models.strategies.guided.plans.functions import (
    PSEUDO_FUNCTIONS,
    Function,
    FunctionsByName,
    make_identifier,
    select_listed_functions,
)
from chat_cli.models.strategies.tool_signatures import format_signature
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE
from chat_tools.declare import FollowUp, Use

PLANNING_INSTRUCTIONS = """\
Answer each message with function calls, joined by "; ". Copy the user's own words into the arguments, and \
never add a number, place or name. "" leaves an argument out. After a call, .topic says what to tell. A \
short follow-up changes the call before it.
"""
GENERIC_EXAMPLES_PATH = Path(__file__).with_name("generic_examples.txt")
# Added to the generic examples only if a function has fields.
GENERIC_EXPRESSION_EXAMPLES = """\
Functions:
- parcel(number): Where a parcel is.; topics: depot weight
- opening_hours(depot): When a depot is open.
Q: When is the depot open that has parcel 71?
A: opening_hours(parcel(71).depot)

Q: Which is heavier, parcel 71 or 72?
A: max(parcel([71, 72]).weight)

Q: Would 3 of parcel 71 weigh over 20?
A: 3 * parcel(71).weight > 20

"""


def list_stored_dialogs(functions: FunctionsByName) -> list[Dialog]:
    """Return the example dialogs for the built-in tools among `functions`, or [] if none has examples."""
    names = [name for name, function in functions.items() if function.tool.source == BUILT_IN_SOURCE]
    dialogs = list_dialogs(names)
    has_tool_examples = len(dialogs) > len(list_dialogs([]))
    has_examples = has_tool_examples or any(function.tool.guide.examples for function in functions.values())
    return dialogs if has_examples else []


def build_planning_prompt(functions: FunctionsByName) -> str:
    """Return the system prompt that tells a model to answer each message with calls to `functions`."""
    functions = select_listed_functions(functions)
    header = PLANNING_INSTRUCTIONS
    for name, description in PSEUDO_FUNCTIONS.items():
        if description:
            header += f"\n- {name}(): {description}"
    signatures = "".join(f"{_describe_function(name, function)}\n" for name, function in functions.items())
    if not (stored_dialogs := list_stored_dialogs(functions)):
        # With no examples at all, a small model either never calls or never declines.
        examples = GENERIC_EXAMPLES_PATH.read_text()
        if any(function.tool.fields for function in functions.values()):
            examples = GENERIC_EXPRESSION_EXAMPLES + examples
        return f"{header}\n\n{examples}{signatures.rstrip()}"
    dialogs = [dialog.text for dialog in stored_dialogs if dialog.is_common]
    for function in functions.values():
        dialogs += _format_example_dialogs(function, functions)
    # A deterministic shuffle, so that the order favours no function.
    dialogs.sort(key=lambda dialog: zlib.crc32(dialog.encode()))
    return "\n".join([header, signatures, *dialogs])


def _format_exchange(question: str, plan: str) -> str:
    """Return an example for the prompt: "Q: `question`", then "A: `plan`", the calls that answer it."""
    return f"Q: {question}\nA: {plan}\n"


def format_call(functions: FunctionsByName, call: Use, topics: Sequence[str] = ()) -> str:
    """Return `call` as `name(arguments).topic`, or "" if its tool is not among `functions`.

    `topics` are the aspects of the result that the answer should report.
    """
    for name, function in functions.items():
        if function.tool.name == call.tool:
            topic_suffix = "".join(f".{make_identifier(topic)}" for topic in topics)
            return f"{name}({_format_arguments(function, call.arguments)}){topic_suffix}"
    return ""


def _format_arguments(function: Function, arguments: JsonObject) -> str:
    """Return `arguments` as the argument list of a call to `function`, with "" for a skipped string.

    They are positional where possible: a model that can skip to a later argument omits the earlier ones.
    """
    formatted_arguments: list[str] = []
    remaining_keys = set(arguments) & set(function.parameter_schemas)
    for index, (key, schema) in enumerate(function.parameter_schemas.items()):
        is_positional = index == len(formatted_arguments)
        if key in remaining_keys:
            literal = json.dumps(arguments[key], ensure_ascii=False)
            formatted_arguments.append(literal if is_positional else f"{make_identifier(key)}={literal}")
            remaining_keys.remove(key)
        elif remaining_keys and is_positional and schema.get("type") == "string":
            formatted_arguments.append('""')
    return ", ".join(formatted_arguments)


def _describe_function(name: str, function: Function) -> str:
    """Return the prompt's entry for `function` as `name`: its signature, description and topics.

    Topics are the aspects of its result that a call can select for the answer.
    """
    guide = function.tool.guide
    properties: JsonObject = {}
    for key, schema in function.parameter_schemas.items():
        # A guide with a purpose also has examples, which explain a parameter better than its description.
        properties[make_identifier(key)] = {} if guide.purpose else schema
    required_names = [make_identifier(key) for key in function.schema["required"]]
    description = guide.purpose or function.tool.definition["description"]
    signature = format_signature(name, {"properties": properties, "required": required_names}, description)
    topics = " ".join(guide.topics or map(make_identifier, function.tool.topics))
    return f"{signature}; topics: {topics}" if topics else signature


def _format_example_dialogs(function: Function, functions: FunctionsByName) -> list[str]:
    """Return the examples in the guide of `function` as "Q:" and "A:" dialogs, each with its follow-ups.

    An example that calls a tool outside `functions` is omitted.
    """
    dialogs: list[str] = []
    for example in function.tool.guide.examples:
        calls = [
            format_call(functions, call, example.topics) for call in example.list_calls(function.tool.name)
        ]
        if not all(calls):
            continue
        exchange = _format_exchange(example.question, "; ".join(calls))
        if dialogs and isinstance(example, FollowUp):
            dialogs[-1] += exchange
        else:
            dialogs.append(exchange)
    return dialogs
