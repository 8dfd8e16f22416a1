"""Serializing, validating and traversing JSON data."""

import json
from collections.abc import Callable
from typing import Any

JsonObject = dict[str, Any]

MAX_NESTING_DEPTH = 100
_COMPACT_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


def dump_compact_json(value: Any) -> str:
    """Return `value` as JSON, with no optional whitespace and with non-ASCII characters unescaped."""
    return _COMPACT_ENCODER.encode(value)


def check_nesting_depth(value: Any) -> Any:
    """Return `value`, or raise ValueError if it is nested deeper than MAX_NESTING_DEPTH.

    The json module parses far more levels than recursive Python code can traverse.
    """
    level_items = [value]
    for _ in range(MAX_NESTING_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item
            for item in level_items
            if isinstance(item, dict | list)
        ]
        if not containers:
            return value
        level_items = [item for container in containers for item in container]
    raise ValueError(f"JSON is nested more than {MAX_NESTING_DEPTH} deep")


def map_strings(value: Any, transform: Callable[[str], str]) -> Any:
    """Return a copy of the JSON `value` with `transform` applied to every string and key."""
    if isinstance(value, str):
        return transform(value)
    if isinstance(value, dict):
        return {transform(key): map_strings(item, transform) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, transform) for item in value]
    return value


def list_leaves(value: Any) -> list[Any]:
    """Return every scalar in the JSON `value`, depth first, without the keys."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for item in value for leaf in list_leaves(item)]
    return [value]
