"""Derives the addressable fields of a user's or an MCP tool's result from its JSON schema."""

from typing import Any

lazy from pydantic import PydanticUserError, TypeAdapter

from chat_cli.json_data import JsonObject
from chat_tools.fields import Field, Kind, find_fields

KINDS_BY_FORMAT = {"date-time": Kind.INSTANT, "date": Kind.DATE, "duration": Kind.DURATION}
KINDS_BY_TYPE = {"number": Kind.NUMBER, "integer": Kind.NUMBER, "boolean": Kind.BOOLEAN}
MAX_WRAPPER_COUNT = 8  # a schema's references can form a cycle


def find_annotation_fields(annotation: Any) -> dict[str, Field]:
    """Return the fields, by name, of a function whose return type is `annotation`."""
    if declared_fields := find_fields(annotation):
        return declared_fields
    try:
        return find_schema_fields(TypeAdapter(annotation).json_schema(mode="serialization"))
    except PydanticUserError:  # it has no schema, as a data frame has none
        return {}


def find_schema_fields(schema: JsonObject) -> dict[str, Field]:
    """Return the properties of the object that `schema` describes, or of the objects in its array."""
    definitions = _get_object(schema, "$defs")
    fields = {}
    for name, subschema in _get_object(_unwrap_schema(schema, definitions), "properties").items():
        value_schema = _unwrap_schema(subschema, definitions)
        type_kind = KINDS_BY_TYPE.get(str(value_schema.get("type")), Kind.TEXT)
        kind = KINDS_BY_FORMAT.get(str(value_schema.get("format")), type_kind)
        fields[name] = Field(name.replace("_", " "), kind, name)
    return fields


def _get_object(schema: JsonObject, keyword: str) -> JsonObject:
    value = schema.get(keyword)
    return value if isinstance(value, dict) else {}


def _unwrap_schema(schema: Any, definitions: JsonObject) -> JsonObject:
    """Return the schema inside the references to `definitions`, arrays and optional types of `schema`."""
    for _ in range(MAX_WRAPPER_COUNT):
        match schema:
            case {"$ref": str(reference)}:
                schema = definitions.get(reference.removeprefix("#/$defs/"))
            case {"items": inner} | {"anyOf": [inner, {"type": "null"}]}:
                schema = inner
    return schema if isinstance(schema, dict) else {}
