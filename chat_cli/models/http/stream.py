"""Parses a streamed reply. The SDK's parser is not used: it hides truncated streams and `error:` lines."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chat_cli.events import Status
from chat_cli.json_data import JsonObject, check_nesting_depth
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.redaction import redact_text, split_unfinished_secret
from chat_cli.text import strip_control_characters
from chat_cli.tool_calling.tool import MAX_TOOL_NAME_LENGTH
from chat_cli.turns import Call, CallResult, generate_call_id

DONE_EVENT: JsonObject = {"type": "[DONE]"}
MAX_EVENT_BYTES = 8_000_000
MIN_REPORTED_TOKEN_COUNT = 256


class ReplyProgress:
    """The state of a streamed reply that the parser of every API format reports."""

    def __init__(self) -> None:
        self.has_stream_ended = False
        self.is_complete = False  # the server has marked the reply as finished
        self.is_thinking = False
        self.truncation_reason = ""
        self.non_text_length = 0  # characters of reasoning and of call arguments


def iter_events(chunks: Iterable[bytes], timeout_seconds: float) -> Iterator[JsonObject]:
    """Yield the JSON of each server-sent event in `chunks`, and DONE_EVENT for the end marker.

    A reply that is not streamed is one event. Raises RequestRejectedError for an error event, and
    TimeoutError after `timeout_seconds` with only keep-alive lines.
    """
    data_lines: list[bytes] = []
    unframed_lines: list[bytes] = []
    event_bytes = 0
    last_event_time = time.monotonic()
    for line in _iter_lines(chunks):
        event_bytes += len(line)
        if event_bytes > MAX_EVENT_BYTES:
            raise ValueError("an event is too large")
        field, _, value = line.partition(b":")
        if field == b"error":
            raise RequestRejectedError(_parse_json_or_text(value))
        if field == b"data":
            data_lines.append(value)
        elif not line and data_lines:
            if payload := b"\n".join(data_lines).strip():
                yield DONE_EVENT if payload == b"[DONE]" else _parse_payload(payload)
                event_bytes = 0
                last_event_time = time.monotonic()
            data_lines.clear()
        elif field not in (b"", b"event", b"id", b"retry"):
            unframed_lines.append(line)
        elif time.monotonic() - last_event_time > timeout_seconds:  # keep-alive comments are not progress
            raise TimeoutError
    if unframed_lines:
        yield _parse_payload(b"\n".join(unframed_lines))
        yield DONE_EVENT


def _iter_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the lines in `chunks` without their terminators, then an empty line to end the last event."""
    # Split as bytes: as text, U+2028 inside a JSON string would count as a line terminator.
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        if b"\n" in chunk or len(buffer) > MAX_EVENT_BYTES:
            *lines, remainder = bytes(buffer).split(b"\n")
            for line in lines:
                yield line.rstrip(b"\r")
            if not lines:  # an oversized line, for the caller to reject
                yield remainder
            buffer = bytearray(remainder)
    yield bytes(buffer)
    yield b""


def _parse_json_or_text(data: bytes) -> Any:
    """Return `data` parsed as JSON, or as text if it is not valid JSON."""
    try:
        return check_nesting_depth(json.loads(data))
    except ValueError:
        return data.decode(errors="replace")


def _parse_payload(payload: bytes) -> JsonObject:
    """Return the event in the JSON `payload`, or raise RequestRejectedError if it reports an error."""
    event: JsonObject = check_nesting_depth(json.loads(payload.decode(errors="replace")))
    if isinstance(event, list) or event.get("error") or "error" in (event.get("type"), event.get("object")):
        raise RequestRejectedError(event)
    return event


def parse_prompt_progress(event: JsonObject, text: str) -> Status | None:
    """Return a Status with `text`, if `event` is llama.cpp's report on evaluating a long prompt."""
    match event.get("prompt_progress"):
        case {
            "total": int(total),
            "cache": int(cached),
            "processed": int(processed),
            "time_ms": int(time_ms),
        }:
            if total - cached >= MIN_REPORTED_TOKEN_COUNT and processed > cached:
                seconds_left = time_ms / 1000 / (processed - cached) * (total - processed)
                return Status(text, (processed - cached) / (total - cached), seconds_left)
    return None


class RawCall(NamedTuple):
    """A call exactly as the server sent it."""

    id: str
    name: str
    arguments: str


def parse_call(raw_call: RawCall, is_truncated: bool, earlier_calls: list[Call]) -> Call:
    """Return `raw_call` with a valid name, and an ID that none of `earlier_calls` has.

    If its arguments are invalid, or empty while `is_truncated`, it has an error result and never runs.
    """
    is_id_usable = (
        raw_call.id and raw_call.id.isascii() and all(call.id != raw_call.id for call in earlier_calls)
    )
    call_id = strip_control_characters(raw_call.id) if is_id_usable else generate_call_id()
    call = Call(_sanitize_tool_name(raw_call.name), {}, call_id)
    try:
        arguments = json.loads(raw_call.arguments if raw_call.arguments.strip() or is_truncated else "{}")
        json.dumps(arguments, allow_nan=False)  # raises ValueError for NaN and infinity
        if isinstance(arguments, str):  # some servers encode the arguments twice
            arguments = json.loads(arguments)
        if not isinstance(arguments, dict | None):
            raise ValueError
        call.arguments = check_nesting_depth(arguments or {})
    except ValueError, RecursionError:
        call.result = CallResult.from_error(
            "Not run: the arguments are cut off, nested too deeply or not a JSON object; send them again."
        )
    return call


def _sanitize_tool_name(name: str) -> str:
    """Return `name` truncated, with _ for each character that providers reject, or "unnamed" if empty."""
    characters = [
        character if character.isascii() and (character.isalnum() or character in "_-") else "_"
        for character in name[:MAX_TOOL_NAME_LENGTH]
    ]
    return "".join(characters) or "unnamed"


class ReplyTextFilter:
    """Removes a leading <think> block and any secret from streamed text, across chunk boundaries."""

    OPENING_TAG = "<think>"
    CLOSING_TAG = "</think>"

    def __init__(self) -> None:
        self.is_thinking = False
        self._has_think_block = False
        self._has_answer_started = False
        self._buffer = ""

    def filter_chunk(self, chunk: str) -> str:
        """Add `chunk`, and return the text that can be displayed. A possible tag or secret is buffered."""
        text = self._buffer + chunk
        self._buffer = ""
        if not self._has_answer_started:
            if not self.is_thinking and text.lstrip().startswith(self.OPENING_TAG):
                self.is_thinking = True
                self._has_think_block = True
            if self.is_thinking:
                reasoning, closing_tag, text = text.partition(self.CLOSING_TAG)
                if not closing_tag:
                    self._buffer = reasoning[-len(self.CLOSING_TAG) :]
                    return ""
                self.is_thinking = False
            if self._has_think_block:
                text = text.lstrip()
            if self.OPENING_TAG.startswith(text.lstrip()):
                self._buffer = text
                return ""
            self._has_answer_started = True
        visible_text, self._buffer = split_unfinished_secret(text)
        return visible_text

    def get_remaining_text(self) -> str:
        """Return the buffered text to display at the end of the stream, redacted."""
        is_blank_reply = not (self._has_answer_started or self._buffer.strip())
        if self.is_thinking or is_blank_reply:
            return ""
        return redact_text(self._buffer)
