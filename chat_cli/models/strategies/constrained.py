"""Requests calls as schema-constrained JSON, from models that cannot be forced to make them natively."""

import json
from collections.abc import Generator, Sequence

from chat_cli.events import Event, Usage
from chat_cli.json_data import JsonObject, check_nesting_depth
from chat_cli.models.base import ErrorKind, Model, ModelError, ModelRequest
from chat_cli.models.strategies.streams import suppress_text
from chat_cli.models.strategies.tool_signatures import format_tool_signatures, simplify_parameter_schema
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Call

MAX_CALL_COUNT = 8
FORMAT_INSTRUCTION = 'Reply only with JSON: {"calls": [{"name": NAME, "arguments": {...}}]}, calling:\n'


def request_constrained_calls(
    model: Model, request: ModelRequest, tools: Sequence[Tool]
) -> Generator[Event, None, tuple[list[Call], Usage]]:
    """Ask `model` to answer `request` with calls to `tools` as JSON. Return the distinct calls and the usage.

    Raises ModelError if the reply does not match the schema, which a server may ignore.
    """
    schema = _build_reply_schema(tools)
    instruction = FORMAT_INSTRUCTION + format_tool_signatures(tools)
    constrained_request = ModelRequest(
        request.system_prompt, request.turns, instruction=instruction, schema=schema
    )
    tool_names = [tool.name for tool in tools]
    try:
        step = yield from suppress_text(model.generate_step(constrained_request))
        if calls := _parse_calls(step.text, tool_names):
            return calls, step.usage
    except ModelError as error:
        if error.kind is not ErrorKind.NO_SCHEMA:
            raise
    except ValueError, KeyError, TypeError, RecursionError:
        pass
    problem = (
        f"{model.name} can neither force a tool call nor hold its reply to a schema, so no call was made"
    )
    raise ModelError(problem, "choose another model")


def _parse_calls(reply_text: str, tool_names: list[str]) -> list[Call]:
    """Return the distinct calls in `reply_text`, or [] unless each has arguments and one of `tool_names`.

    Raises ValueError, KeyError, TypeError or RecursionError if the JSON is malformed.
    """
    # A model that was only instructed to write JSON may put prose or a code fence around it.
    reply, _ = json.JSONDecoder().raw_decode(reply_text, reply_text.index("{"))
    entries = check_nesting_depth(reply)["calls"]
    if not entries:
        return []
    if not all(entry["name"] in tool_names and isinstance(entry["arguments"], dict) for entry in entries):
        return []
    return [
        Call(entry["name"], entry["arguments"])
        for index, entry in enumerate(entries[:MAX_CALL_COUNT])
        if entry not in entries[:index]
    ]


def _build_reply_schema(tools: Sequence[Tool]) -> JsonObject:
    """Return the schema of an object whose "calls" array has 1 to MAX_CALL_COUNT calls to `tools`."""
    call_schemas = [
        build_object_schema(
            name={"const": tool.name}, arguments=simplify_parameter_schema(tool.portable_definition)
        )
        for tool in tools
    ]
    return build_object_schema(
        calls={"type": "array", "items": {"anyOf": call_schemas}, "minItems": 1, "maxItems": MAX_CALL_COUNT}
    )


def build_object_schema(**properties: JsonObject) -> JsonObject:
    """Return the schema of an object that has all of `properties` and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
