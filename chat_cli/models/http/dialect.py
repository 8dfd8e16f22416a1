"""Adapts request bodies to one endpoint, from its known limitations and its earlier rejections."""

import zlib
from dataclasses import replace
from typing import Any

from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.models.base import ModelRequest
from chat_cli.models.http import chat_completions, responses
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.models.providers import EndpointConfig
from chat_cli.tool_calling.portable_schema import make_portable_schema
from chat_cli.tool_calling.tool import Tool

# The modes of requesting JSON, strictest first. All but the first put the schema in the message.
JSON_MODES = ("json_schema", "json_object", "prompt")
# Anthropic ignores response_format, or rejects it for all but strict schemas.
INITIAL_JSON_MODES = {"deepseek": "json_object", "anthropic": "prompt"}
GROQ_TYPE_MISMATCH_PATTERN = r"but got null|did not match schema.*but got"
JSON_PARAMETER_PATTERN = r"(response_format|json.schema|json_object|text\.format|structured outputs?)"


class Dialect:
    """The request options that one endpoint accepts. `origin` identifies the steps that it generates."""

    def __init__(self, config: EndpointConfig) -> None:
        self._name = config.dialect
        self.api_format = responses if config.api == "responses" else chat_completions
        self.origin = f"{self._name} {config.api} {config.model} {zlib.crc32(config.base_url.encode()):08x}"
        self._optional_parameters: JsonObject = (
            {} if self._name == "mistral" else dict(self.api_format.OPTIONAL_PARAMETERS)
        )
        self._json_mode = INITIAL_JSON_MODES.get(self._name, JSON_MODES[0])
        self._server_validates_calls = self._name == "groq"

    def build_body(self, request: ModelRequest, model: str) -> JsonObject:
        """Return the body that sends `request` to `model`, with only options that the endpoint accepts."""
        extra_parameters = dict(self._optional_parameters)
        if self._name == "deepseek" and (request.schema or request.tool_choice not in ("auto", "none")):
            extra_parameters["thinking"] = {"type": "disabled"}  # thinking mode rejects tool_choice
        if self._name == "llamacpp" and request.grammar:
            extra_parameters |= {"grammar": request.grammar, "logprobs": True, "top_logprobs": 1}
        if request.examples:
            request = replace(request, instruction=f"(Examples of other messages:\n{request.examples})")
        if request.schema and self._json_mode != "json_schema":
            request = _move_schema_to_instruction(request)
            if self._json_mode == "json_object":
                extra_parameters |= self.api_format.JSON_OBJECT_PARAMETERS
        if request.tool_choice == "none" or not request.tools:
            request = _remove_tools(request)
        tool_definitions = [self._build_tool_definition(tool) for tool in request.tools]
        body: JsonObject = self.api_format.build_body(request, self.origin, model, tool_definitions)
        return body | extra_parameters

    def _build_tool_definition(self, tool: Tool) -> JsonObject:
        """Return the name, description and schema of `tool` in the form that this endpoint accepts."""
        if not self._server_validates_calls:
            return tool.portable_definition
        # Groq rejects a call that violates the schema sent, so that schema must admit all that `tool` does.
        parameters = make_portable_schema(tool.definition["parameters"], keep_nested_unions=True)
        return tool.definition | {"parameters": _make_optional_properties_nullable(parameters)}

    def adapt_to_rejection(self, rejection: RequestRejectedError, body: JsonObject) -> bool:
        """Change, for all later requests, the option of the request `body` that `rejection` names.

        Return whether an option changed, in which case a retry may succeed.
        """
        if (
            rejection.rejects_parameter("reasoning_effort")
            and self.api_format is chat_completions
            and "reasoning_effort" not in body
        ):
            # In Chat Completions, newer OpenAI models accept tools only with reasoning disabled.
            self._optional_parameters["reasoning_effort"] = "none"
            return True
        if rejection.matches(GROQ_TYPE_MISMATCH_PATTERN) and not self._server_validates_calls:
            self._server_validates_calls = True  # the endpoint is Groq behind a gateway
            return True
        response_format = body.get("response_format") or body.get("text", {}).get("format")
        if response_format and rejection.rejects_parameter(JSON_PARAMETER_PATTERN):
            self._json_mode = JSON_MODES[JSON_MODES.index(response_format["type"]) + 1]
            return True
        optional_names = [name for name in body if name in self.api_format.OPTIONAL_PARAMETERS]
        rejected_names = [name for name in optional_names if rejection.rejects_parameter(name)]
        for name in rejected_names:
            self._optional_parameters.pop(name, None)
        return bool(rejected_names)


def _move_schema_to_instruction(request: ModelRequest) -> ModelRequest:
    """Return a copy of `request` that states its reply schema in the instruction instead."""
    schema_instruction = f"Reply only with JSON that fits this schema: {dump_compact_json(request.schema)}"
    return replace(request, instruction=f"{request.instruction}\n{schema_instruction}".strip(), schema=None)


def _remove_tools(request: ModelRequest) -> ModelRequest:
    """Return a copy of `request` without tools, with its call results and instruction inlined as text.

    Some providers reject calls in the history if no tools are sent. Others ignore a `tool_choice` of "none".
    """
    *earlier_turns, current_turn = (turn.with_inlined_results() for turn in request.turns)
    if request.instruction:
        question = f"{current_turn.prompt}\n\n{request.instruction}"
        current_turn = replace(current_turn, question=question, timestamp_text="")
    return replace(request, turns=[*earlier_turns, current_turn], tools=(), tool_choice="none")


def _make_optional_properties_nullable(schema: Any) -> Any:
    """Return a copy of `schema` in which every property that is not required, at any depth, may be null."""
    if isinstance(schema, list):
        return [_make_optional_properties_nullable(element) for element in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: _make_optional_properties_nullable(value) for key, value in schema.items()}
    if result.get("type") == "object" and isinstance(result.get("properties"), dict):
        for name, property_schema in result["properties"].items():
            if name not in result.get("required", ()) and isinstance(property_schema, dict):
                result["properties"][name] = _make_nullable(property_schema)
    return result


def _make_nullable(schema: JsonObject) -> JsonObject:
    """Return a copy of `schema` that also accepts null."""
    has_one_type = isinstance(schema.get("type"), str) and schema["type"] != "null"
    if has_one_type and not {"enum", "const"} & schema.keys():
        return schema | {"type": [schema["type"], "null"]}
    annotations: JsonObject = {key: schema[key] for key in ("description", "default") if key in schema}
    constraints = {key: value for key, value in schema.items() if key not in annotations}
    return {"anyOf": [constraints, {"type": "null"}], **annotations}
