"""Validates a call's arguments against a JSON schema."""

from collections.abc import Collection
from typing import Any

lazy import jsonschema
lazy from referencing import Registry

from chat_cli.json_data import JsonObject


def drop_null_arguments(arguments: JsonObject, required_names: Collection[str]) -> JsonObject:
    """Return `arguments` without nulls, except in `required_names`. Models often use null for omission."""
    return {name: value for name, value in arguments.items() if value is not None or name in required_names}


def find_schema_violation(value: Any, schema: JsonObject) -> str | None:
    """Return the path and message of the most relevant error in `value`, or None if it matches `schema`."""
    validator_class = jsonschema.validators.validator_for(schema)
    # The registry is empty, so that a $ref in a third party's schema is never fetched.
    validator = validator_class(schema, registry=Registry())
    error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    if error is None:
        return None
    path = error.json_path.removeprefix("$").lstrip(".")
    return f"{path} {error.message}".strip()
