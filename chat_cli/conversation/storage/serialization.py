"""Converting turns to and from stored format 1, which docs/conversations.md describes.

Reading ignores unknown fields and gives missing ones their defaults, so adding a field needs no new version.
"""

import json
from datetime import datetime
from typing import Any

from chat_cli.events import Usage
from chat_cli.json_data import JsonObject
from chat_cli.turns import Call, CallResult, Step, Turn, generate_call_id
from chat_tools.context import Document

DOCUMENT_FIELD = "document"
UNKNOWN_TIME = "1970-01-01T00:00:00+00:00"
DAMAGED_TURN_TEXT = "(This saved turn is damaged and cannot be read.)"


def serialize_turn(turn: Turn) -> JsonObject:
    data = {
        "question": turn.question,
        "asked_at": turn.asked_at,
        "stamp": turn.timestamp_text,
        "steps": [_serialize_step(step) for step in turn.steps],
        "key": turn.key,
        "failed": turn.has_failed,
        "job": turn.is_job,
        "piped": turn.piped_length,
    }
    if turn.document:
        data[DOCUMENT_FIELD] = {"path": turn.document.path, "text": turn.document.text}
    return data


def _serialize_step(step: Step) -> JsonObject:
    return {
        "text": step.text,
        "calls": [_serialize_call(call) for call in step.calls],
        "usage": serialize_usage(step.usage),
        "origin": step.origin,
        "private": step.private,
    }


def _serialize_call(call: Call) -> JsonObject:
    result = call.result
    return {
        "name": call.name,
        "arguments": call.arguments,
        "id": call.id,
        "portable_id": call.portable_id,
        "result": result and {"ok": result.ok, "value": result.value, "seconds": result.seconds},
    }


def serialize_usage(usage: Usage) -> JsonObject:
    return {
        "input_tokens": usage.input_tokens,
        "cached_tokens": usage.cached_tokens,
        "output_tokens": usage.output_tokens,
        "cost": usage.cost,
    }


def deserialize_turn(key: str, stored_json: bytes) -> Turn:
    """Return the turn with `key` that `stored_json` encodes, or a placeholder if the data is damaged.

    The placeholder has no steps, so it is never sent to a model.
    """
    try:
        data = json.loads(stored_json)
        start_time = datetime.fromisoformat(_get_field(data, "asked_at", UNKNOWN_TIME))
        if not start_time.tzinfo:
            start_time = start_time.astimezone()
        return Turn(
            question=_get_field(data, "question", ""),
            asked_at=start_time.isoformat(),
            timestamp_text=_get_field(data, "stamp", ""),
            steps=[_deserialize_step(step) for step in _get_list_field(data, "steps")],
            key=key,
            has_failed=_get_field(data, "failed", False),
            piped_length=_get_field(data, "piped", 0),
            is_job=_get_field(data, "job", False),
            document=_deserialize_document(_get_field(data, DOCUMENT_FIELD, {})),
        )
    except ValueError, TypeError, AttributeError, RecursionError:
        return Turn(DAMAGED_TURN_TEXT, UNKNOWN_TIME, "", key=key)


def _deserialize_document(data: JsonObject) -> Document | None:
    return Document(_get_field(data, "path", ""), _get_field(data, "text", "")) if data else None


def _deserialize_step(data: JsonObject) -> Step:
    return Step(
        text=_get_field(data, "text", ""),
        calls=[_deserialize_call(call) for call in _get_list_field(data, "calls")],
        usage=_deserialize_usage(_get_field(data, "usage", {})),
        origin=_get_field(data, "origin", ""),
        private=_get_field(data, "private", {}),
    )


def _deserialize_call(data: JsonObject) -> Call:
    result: JsonObject = _get_field(data, "result", {})
    return Call(
        name=_get_field(data, "name", "unnamed"),
        arguments=_get_field(data, "arguments", {}),
        id=_get_field(data, "id", "") or generate_call_id(),
        portable_id=_get_field(data, "portable_id", "") or generate_call_id(),
        result=_deserialize_result(result) if result else None,
    )


def _deserialize_result(data: JsonObject) -> CallResult:
    return CallResult(_get_field(data, "ok", True), data.get("value"), float(data.get("seconds") or 0))


def _deserialize_usage(data: JsonObject) -> Usage:
    return Usage(
        input_tokens=int(data.get("input_tokens") or 0),
        cached_tokens=int(data.get("cached_tokens") or 0),
        output_tokens=int(data.get("output_tokens") or 0),
        cost=None if data.get("cost") is None else float(data["cost"]),
    )


def _get_list_field(data: JsonObject, name: str) -> list[Any]:
    return _get_field(data, name, [])


def _get_field[Value](data: JsonObject, name: str, default: Value) -> Value:
    """Return `data[name]`, or `default` if it is missing or null. Raise TypeError if their types differ."""
    value = data.get(name)
    if value is None:
        return default
    if not isinstance(value, type(default)):
        raise TypeError(name)
    return value
