"""make_portable_schema removes the unions from a JSON schema."""

import copy

import jsonschema
import pytest

from chat_cli.tool_calling.portable_schema import make_portable_schema
from tests.fakes.rules import find_unions

STRING = {"type": "string"}
NUMBER = {"type": "number"}
NULL = {"type": "null"}


def build_object(**properties):
    """Return an object schema that requires all of `properties`."""
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ({"anyOf": [NULL, STRING], "default": None}, STRING),
        ({"type": ["number", "string"]}, NUMBER | {"description": "Also accepts: string."}),
        ({"oneOf": [STRING | {"const": "a"}, STRING | {"enum": ["b"]}]}, STRING | {"enum": ["a", "b"]}),
        (
            {"allOf": [NUMBER, {"minimum": 1}], "description": "N."},
            NUMBER | {"minimum": 1, "description": "N."},
        ),
        ({"type": "array", "items": {"anyOf": [STRING]}}, {"type": "array", "items": STRING}),
        (build_object(anyOf=STRING, type=STRING), build_object(anyOf=STRING, type=STRING)),
        ({"anyOf": "malformed"}, {}),
        (True, True),
    ],
)
def test_nested_union_is_collapsed(original, expected):
    assert make_portable_schema(build_object(value=original))["properties"]["value"] == expected


def test_alternative_required_lists_are_described():
    schema = build_object(id=NUMBER, name=STRING) | {"required": []}
    schema["oneOf"] = [{"required": ["id"]}, {"required": ["name"]}]
    assert make_portable_schema(schema)["description"] == "Requires id; or name."


def test_references_in_unions_stay_resolvable():
    node = {"$ref": "#/$defs/node"}
    leaf = build_object(kind=STRING | {"const": "leaf"}, size=NUMBER)
    branch = build_object(kind=STRING | {"const": "branch"}, child=node)
    schema = {
        "$defs": {"node": {"oneOf": [leaf, branch]}, "loop": {"anyOf": [{"$ref": "#/$defs/loop"}, NULL]}},
        "anyOf": [node, build_object(width=NUMBER, height={"$ref": "#/anyOf/1/properties/width"})],
    }
    original = copy.deepcopy(schema)
    portable_schema = make_portable_schema(schema)
    assert schema == original
    assert find_unions(portable_schema) == []
    assert portable_schema["properties"]["kind"]["enum"] == ["leaf", "branch"]
    assert portable_schema["properties"]["height"] == NUMBER
    jsonschema.validate({"kind": "branch", "child": {"kind": "leaf", "size": 1}}, portable_schema)
