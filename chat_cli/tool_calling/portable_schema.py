"""Rewrites a tool's JSON schema into a form without unions.

Anthropic and OpenAI reject `anyOf`, `oneOf` and `allOf` at the top level. Vertex AI rejects a nested union
that has sibling keywords, and gateways convert a list in `type` into such a union. The result is only sent
to the model: arguments are validated against the original schema.
"""

import re
from typing import Any
from urllib.parse import unquote

from chat_cli.json_data import JsonObject, dump_compact_json

UNION_KEYWORDS = ("anyOf", "oneOf")
SCHEMA_MAP_KEYWORDS = ("properties", "patternProperties", "$defs", "definitions")
SUBSCHEMA_KEYWORDS = ("items", "prefixItems", "additionalProperties", *UNION_KEYWORDS)
# The conditional keywords can contain unions, and OpenAI rejects `not` at the top level.
OMITTED_KEYWORDS = ("not", "if", "then", "else", "discriminator")
ANNOTATION_KEYWORDS = ("title", "description", "default")
DEFINITION_REFERENCE_PATTERN = re.compile(r"#(/(\$defs|definitions)/[^/]+)?")
MAX_INLINE_DEPTH = 4  # bounds the size of the result for recursive definitions


def make_portable_schema(schema: JsonObject, *, keep_nested_unions: bool = False) -> JsonObject:
    """Return a copy of the JSON `schema` with its unions (anyOf, oneOf, type lists) collapsed.

    If `keep_nested_unions`, only those at the top level are collapsed.
    """
    rewriter = _SchemaRewriter(schema, keep_nested_unions)
    flat_schema, depth = rewriter.flatten_schema(*rewriter.inline_reference(schema, 0))
    return {"type": "object", "properties": {}} | rewriter.rewrite_children(flat_schema, depth)


class _SchemaRewriter:
    """Removes unions from one schema. `depth` counts the references inlined on the path from the root."""

    def __init__(self, root: JsonObject, keep_nested_unions: bool) -> None:
        self._root = root
        self._keep_nested_unions = keep_nested_unions

    def rewrite_children(self, schema: JsonObject, depth: int) -> JsonObject:
        """Return a copy of `schema` with its subschemas' unions collapsed, unless nested ones are kept.

        `depth` is the number of references inlined between the root and `schema`.
        """
        result = dict(schema)
        for keyword, value in schema.items():
            if keyword in SCHEMA_MAP_KEYWORDS and isinstance(value, dict):
                result[keyword] = {name: self._rewrite_node(node, depth) for name, node in value.items()}
            elif keyword in SUBSCHEMA_KEYWORDS:
                result[keyword] = self._rewrite_node(value, depth)
        return result

    def _rewrite_node(self, node: Any, depth: int) -> Any:
        """Return `node`, a schema or a list of them, with unions collapsed unless nested ones are kept.

        Other values are unchanged. `depth` is the number of references inlined between the root and `node`.
        """
        if isinstance(node, list):
            return [self._rewrite_node(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        # A reference to anything but a definition may point into a union that is removed.
        if "$ref" in node and not _is_definition_reference(node):
            node, depth = self.inline_reference(node, depth)
        if not self._keep_nested_unions:
            node, depth = self.flatten_schema(node, depth)
        return self.rewrite_children(node, depth)

    def flatten_schema(self, schema: JsonObject, depth: int) -> tuple[JsonObject, int]:
        """Return `schema` without top-level allOf, anyOf, oneOf or type lists, and the updated `depth`.

        `depth` is the number of references inlined on the path from the root.
        """
        result = {keyword: value for keyword, value in schema.items() if keyword not in OMITTED_KEYWORDS}
        unions = [[part] for part in _get_subschemas(result.pop("allOf", None))]
        unions += [_get_subschemas(result.pop(keyword, None)) for keyword in UNION_KEYWORDS]
        if isinstance(result.get("type"), list):
            unions.append([{"type": type_name} for type_name in result.pop("type")])
        max_depth = depth
        for union in filter(None, unions):
            alternatives = []
            for member in union:
                alternative, member_depth = self.flatten_schema(*self.inline_reference(member, depth))
                alternatives.append(alternative)
                max_depth = max(max_depth, member_depth)
            result = _intersect_schemas(result, _collapse_union(alternatives, parent=result))
        if any(unions) and result.get("default") is None:
            result.pop("default", None)
        return result, max_depth

    def inline_reference(self, schema: JsonObject, depth: int) -> tuple[JsonObject, int]:
        """Return `schema` with its `$ref` replaced by the target, and the updated `depth`.

        `depth` is the number of references inlined on the path from the root. Inlining stops at
        MAX_INLINE_DEPTH.
        """
        while "$ref" in schema and depth < MAX_INLINE_DEPTH:
            schema = self._resolve_reference(str(schema["$ref"])) | _omit_keywords(schema, "$ref")
            depth += 1
        if "$ref" in schema and not _is_definition_reference(schema):
            schema = _omit_keywords(schema, "$ref")
        return schema, depth

    def _resolve_reference(self, reference: str) -> JsonObject:
        """Return the target of the local JSON pointer `reference`, or {}. Nothing is fetched."""
        document, *segments = unquote(reference).split("/")
        node: Any = self._root if document == "#" else {}
        try:
            for segment in segments:
                key = segment.replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except LookupError, TypeError, ValueError:
            return {}
        return node if isinstance(node, dict) else {}


def _is_definition_reference(schema: JsonObject) -> bool:
    """Return whether the `$ref` of `schema` points to the root or to a top-level definition."""
    return bool(DEFINITION_REFERENCE_PATTERN.fullmatch(str(schema["$ref"])))


def _omit_keywords(schema: JsonObject, *keywords: str) -> JsonObject:
    return {keyword: value for keyword, value in schema.items() if keyword not in keywords}


def _get_subschemas(value: Any) -> list[JsonObject]:
    """Return the objects in `value`, or [] if it is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _get_properties(schema: JsonObject) -> JsonObject:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _get_required_names(schema: JsonObject) -> list[str]:
    required = schema.get("required")
    return [str(name) for name in required] if isinstance(required, list) else []


def _remove_duplicates[Item](items: list[Item]) -> list[Item]:
    """Return the distinct `items` in order, compared by their JSON text."""
    return list({dump_compact_json(item): item for item in items}.values())


def _append_description(schema: JsonObject, text: str) -> JsonObject:
    """Return a copy of `schema` whose description ends with `text`."""
    description = f"{schema.get('description', '')} {text}".strip()
    return schema | {"description": description}


def _intersect_schemas(first: JsonObject, second: JsonObject) -> JsonObject:
    """Return a schema that applies both `first` and `second`. On a conflict, `first` takes precedence."""
    result = second | first
    if "description" in first and second.get("description") not in (None, first["description"]):
        result = _append_description(result, second["description"])
    if properties := _merge_properties([first, second], "allOf"):
        result["properties"] = properties
    if required := _get_required_names(first) + _get_required_names(second):
        result["required"] = _remove_duplicates(required)
    return result


def _merge_properties(schemas: list[JsonObject], combinator: str) -> JsonObject:
    """Return the properties of all `schemas`; differing schemas for one name are joined by `combinator`."""
    variants: dict[str, list[Any]] = {}
    for schema in schemas:
        for name, subschema in _get_properties(schema).items():
            variants[name] = _remove_duplicates([*variants.get(name, []), subschema])
    return {name: items[0] if len(items) == 1 else {combinator: items} for name, items in variants.items()}


def _collapse_union(alternatives: list[JsonObject], parent: JsonObject) -> JsonObject:
    """Merge the `alternatives` of the first non-null type, and name the others in the description.

    `parent` is the schema that contains the union. It supplies the type of an alternative that has none.
    """
    type_names = [alternative.get("type", parent.get("type")) for alternative in alternatives]
    selected_type = next((name for name in type_names if name != "null"), "null")
    selected_alternatives = []
    omitted_descriptions = []
    for alternative, type_name in zip(alternatives, type_names, strict=True):
        if type_name == selected_type:
            selected_alternatives.append(alternative)
        elif type_name != "null" or "default" not in parent:  # omitting the argument replaces null
            constraints = _omit_keywords(alternative, *ANNOTATION_KEYWORDS)
            has_only_type = constraints.keys() == {"type"}
            omitted_descriptions.append(str(type_name) if has_only_type else dump_compact_json(constraints))
    result = _merge_alternatives(selected_alternatives)
    if omitted_descriptions:
        return _append_description(result, f"Also accepts: {', '.join(omitted_descriptions)}.")
    return result


def _merge_alternatives(alternatives: list[JsonObject]) -> JsonObject:
    """Return one schema that admits the values of all `alternatives`, which have the same type."""
    first_schema, *other_schemas = alternatives
    if not other_schemas:
        return first_schema
    result = {
        keyword: value
        for keyword, value in first_schema.items()
        if all(schema.get(keyword) == value for schema in other_schemas)
    }
    if all("const" in option or isinstance(option.get("enum"), list) for option in alternatives):
        values = [value for option in alternatives for value in option.get("enum", [option.get("const")])]
        result["enum"] = _remove_duplicates(values)
    item_schemas = _remove_duplicates([option["items"] for option in alternatives if "items" in option])
    if item_schemas:
        result["items"] = item_schemas[0] if len(item_schemas) == 1 else {"anyOf": item_schemas}
    if properties := _merge_properties(alternatives, "anyOf"):
        result["properties"] = properties
    required_lists = _remove_duplicates([_get_required_names(option) for option in alternatives])
    common_names = [name for name in required_lists[0] if all(name in names for names in required_lists)]
    if common_names:
        result["required"] = common_names
    if len(required_lists) > 1 and all(required_lists):
        combinations = "; or ".join(" and ".join(names) for names in required_lists)
        result = _append_description(result, f"Requires {combinations}.")
    if not result and "$ref" in first_schema:  # references beyond MAX_INLINE_DEPTH cannot be merged
        return first_schema
    return result
