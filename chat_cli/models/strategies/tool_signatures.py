"""Simplifies tools' schemas for grammar engines, and formats them as signatures for prompts."""

from collections.abc import Sequence
from typing import Any

from chat_cli.json_data import JsonObject
from chat_cli.tool_calling.tool import Tool

MAX_SCHEMA_DEPTH = 6
MAX_TOOL_DESCRIPTION_LENGTH = 400
MAX_PARAMETER_DESCRIPTION_LENGTH = 200
MAX_ENUM_VALUE_COUNT = 20
COPIED_KEYWORDS = ("type", "enum", "const", "description", "default", "maxLength")


def simplify_parameter_schema(definition: JsonObject) -> JsonObject:
    """Return the parameters of a tool's `definition` in the JSON Schema subset that grammar engines accept.

    The tool still validates its arguments against the full schema.
    """
    root_schema = definition["parameters"]
    return _simplify_schema(root_schema, root_schema, depth=0)


def _simplify_schema(schema: Any, root_schema: JsonObject, depth: int) -> JsonObject:
    """Return `schema` with only the supported keywords, and its references to `root_schema` inlined.

    The result is an empty schema if `depth` exceeds MAX_SCHEMA_DEPTH.
    """
    if not isinstance(schema, dict) or depth > MAX_SCHEMA_DEPTH:
        return {}
    if "$ref" in schema:
        definitions: Any = root_schema.get("$defs", root_schema.get("definitions", {}))
        definition_name = schema["$ref"].rpartition("/")[2]
        return _simplify_schema(definitions.get(definition_name), root_schema, depth + 1)
    result = {keyword: schema[keyword] for keyword in COPIED_KEYWORDS if keyword in schema}
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        result["anyOf"] = [_simplify_schema(subschema, root_schema, depth + 1) for subschema in alternatives]
    if "items" in schema:
        result["items"] = _simplify_schema(schema["items"], root_schema, depth + 1)
    if "properties" in schema:
        result["properties"] = {
            name: _simplify_schema(subschema, root_schema, depth + 1)
            for name, subschema in schema["properties"].items()
        }
        result["required"] = schema.get("required", [])
        result["additionalProperties"] = False
    return result


def format_tool_signatures(tools: Sequence[Tool]) -> str:
    """Return the signatures of `tools` as a bulleted list for a prompt."""
    signatures = []
    for tool in tools:
        parameter_schema = simplify_parameter_schema(tool.portable_definition)
        signatures.append(format_signature(tool.name, parameter_schema, tool.definition["description"]))
    return "\n".join(signatures)


def format_signature(name: str, parameter_schema: JsonObject, description: str) -> str:
    """Return "- name(required, optional?): description", and a line for each documented parameter.

    Small models process this more accurately and faster than `parameter_schema` itself.
    """
    properties = parameter_schema["properties"]
    parameter_labels = [key if key in parameter_schema["required"] else f"{key}?" for key in properties]
    lines = [f"- {name}({', '.join(parameter_labels)}): {description[:MAX_TOOL_DESCRIPTION_LENGTH]}"]
    for key, schema in properties.items():
        if parameter_description := _describe_parameter(schema):
            lines.append(f"    {key}: {parameter_description}")
    return "\n".join(lines)


def _describe_parameter(schema: JsonObject) -> str:
    """Return the description and the enum values in a parameter's `schema`, or "" if it has neither."""
    sentences = []
    if description := schema.get("description", "")[:MAX_PARAMETER_DESCRIPTION_LENGTH]:
        sentences.append(description)
    if enum_values := schema.get("enum") or schema.get("items", {}).get("enum"):
        sentences.append(f"One of: {', '.join(map(str, enum_values[:MAX_ENUM_VALUE_COUNT]))}")
    return " ".join(sentences)
