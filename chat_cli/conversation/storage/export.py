"""Exporting a conversation as a Markdown or JSON file."""

import json
from collections.abc import Iterable
from pathlib import Path

from chat_cli.conversation.storage.inert_markdown import escape_markup, format_code_block, sanitize_markdown
from chat_cli.conversation.storage.serialization import serialize_usage
from chat_cli.conversation.system_prompt import TIMESTAMP_PREFIX
from chat_cli.errors import ChatError
from chat_cli.json_data import JsonObject
from chat_cli.redaction import redact_data, redact_text
from chat_cli.text import strip_control_characters
from chat_cli.turns import Call, Turn


def write_export(conversation_id: str, turns: list[Turn], path: Path) -> None:
    """Write `turns` to a new file at `path`: JSON for a .json suffix, and otherwise Markdown.

    Raise ChatError if `path` exists or cannot be written.
    """
    if path.suffix.lower() == ".json":
        text = _format_json(conversation_id, turns)
    else:
        text = "\n\n".join(_iter_markdown_blocks(conversation_id, turns))
    try:
        _write_new_file(path, f"{text}\n")
    except FileExistsError:
        raise ChatError(f"{path} already exists; give another name.") from None
    except OSError as error:
        raise ChatError(f"Cannot write {path}: {error.strerror}.") from None


def _write_new_file(path: Path, text: str) -> None:
    """Create `path` with `text`, readable only by its owner. A failed write leaves no file."""
    path.touch(0o600, exist_ok=False)
    try:
        path.write_text(text, encoding="utf-8")
    except BaseException:
        path.unlink()
        raise


def _format_json(conversation_id: str, turns: list[Turn]) -> str:
    """Return the redacted JSON export of `turns`."""
    data = {"version": 1, "id": conversation_id, "turns": [_serialize_turn(turn) for turn in turns]}
    return json.dumps(redact_data(data), indent=2)


def _serialize_turn(turn: Turn) -> JsonObject:
    """Return `turn` in the export format, which omits the stored format's internal fields."""
    return {
        "question": turn.question,
        "asked_at": turn.asked_at,
        "steps": [
            {"text": step.text, "calls": list(map(_serialize_call, step.calls))} for step in turn.steps
        ],
        "answer": turn.answer,
        "usage": serialize_usage(turn.usage),
    }


def _serialize_call(call: Call) -> JsonObject:
    result = call.final_result
    return {"name": call.name, "arguments": call.arguments, "ok": result.ok, "result": result.value}


def _iter_markdown_blocks(conversation_id: str, turns: list[Turn]) -> Iterable[str]:
    """Yield the title, then the timestamp, question, text and calls of each of `turns`, sanitized."""
    yield f"# Conversation {conversation_id}"
    for turn in turns:
        yield f"## {turn.timestamp_text.removeprefix(TIMESTAMP_PREFIX).strip()}"
        question_lines = escape_markup(_sanitize_text(turn.question)).splitlines()
        yield "\n".join(f"> {line}" for line in question_lines)
        for step in turn.steps:
            if step.text:
                yield sanitize_markdown(_sanitize_text(step.text))
            for call in step.calls:
                yield format_code_block(_sanitize_text(f"{call}\n→ {call.final_result.text}"))


def _sanitize_text(text: str) -> str:
    """Return `text` without secrets or control characters."""
    return strip_control_characters(redact_text(text))
