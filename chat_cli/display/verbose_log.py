"""Formatting of events as entries of the --verbose log."""

import json
from typing import Any

from chat_cli.events import Event, ToolCall, ToolResult, Trace

MAX_INLINE_JSON_LENGTH = 100


def format_log_entry(event: Event) -> str:
    """Return the log entry for `event`. Raise TypeError unless it is a Trace, ToolCall or ToolResult."""
    match event:
        case Trace():
            text = f"· {event.text}"
        case ToolCall():
            text = f"→ {event.name} {_format_json(event.arguments)}"
        case ToolResult():
            failure_label = "" if event.ok else "failed, "
            text = f"← {event.name} ({failure_label}{event.seconds:.2f} s) {_format_json(event.result)}"
        case _:
            raise TypeError(event)
    return text.replace("\n", "\n  ")


def _format_json(value: Any) -> str:
    """Return `value` as JSON, expanding only the objects and arrays that are too long for one line."""
    inline_json = json.dumps(value, ensure_ascii=False)
    if len(inline_json) <= MAX_INLINE_JSON_LENGTH or not isinstance(value, dict | list):
        return inline_json
    if isinstance(value, dict):
        members = [f"{_format_json(key)}: {_format_json(item)}" for key, item in value.items()]
    else:
        members = [_format_json(item) for item in value]
    body = ",\n".join(members).replace("\n", "\n  ")
    opening_bracket, closing_bracket = inline_json[0], inline_json[-1]
    return f"{opening_bracket}\n  {body}\n{closing_bracket}"
