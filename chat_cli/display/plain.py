"""Displays for pipes and files: answers on stdout, everything else on stderr."""

import json
from typing import Any, TextIO, override

from chat_cli.display.base import Display
from chat_cli.events import (
    Answer,
    Error,
    Event,
    Notice,
    Question,
    Status,
    Text,
    Thought,
    ToolCall,
    ToolResult,
)
from chat_cli.text import format_single_line, strip_control_characters

# Text is buffered up to this length, in case it is only the preamble to a call and not the answer.
MAX_PREAMBLE_LENGTH = 200


class PlainDisplay(Display):
    """Writes answers as unformatted text."""

    def __init__(self, output: TextIO, verbose: bool, quiet: bool) -> None:
        """Create a display that writes answers to `output` as plain text, and progress to stderr.

        `verbose` also logs every request, tool call and result. `quiet` hides all progress except warnings.
        """
        super().__init__(output, verbose, quiet)
        self._buffered_text = ""
        self._is_streaming = False
        self._running_calls: dict[str, ToolCall] = {}
        self._last_progress: tuple[str, int] | None = None  # a status's text and completed tenths

    @override
    def render_event(self, event: Event) -> None:
        match event:
            case Question() if self.should_echo_questions:
                self._write_output(f"> {event.text}\n")
            case Text(is_provisional=True):
                pass  # output cannot be retracted, so only the final text is written
            case Text():
                self._stream_text(event.text)
            case Answer():
                remaining_text = self._buffered_text.rstrip() if self._is_streaming else event.text
                self._write_output(f"{remaining_text}\n")
                self._reset_stream()
            case _:
                self._log_event(event)

    def _stream_text(self, chunk: str) -> None:
        """Write the next `chunk` of the model's reply, holding back trailing whitespace.

        Except on a terminal, a reply is buffered while it is short enough to be just a tool call's preamble.
        """
        self._buffered_text += chunk
        if self._is_streaming or len(self._buffered_text) > MAX_PREAMBLE_LENGTH or self.output.isatty():
            text = self._buffered_text if self._is_streaming else self._buffered_text.lstrip()
            stripped_text = text.rstrip()
            self._buffered_text = text[len(stripped_text) :]
            self._is_streaming = True
            self._write_output(stripped_text)

    def _reset_stream(self) -> None:
        """Discard the buffered text, and treat the next chunk as the start of a reply."""
        self._buffered_text = ""
        self._is_streaming = False

    def _log_event(self, event: Event) -> None:
        """Write the stderr line for `event`, if it has one. A Status is logged once per 10% of progress."""
        match event:
            case ToolCall():
                self._running_calls[event.id] = event
                self._log_progress(event, f"… {format_single_line(str(event), 200)}")
            case ToolResult():
                call = self._running_calls.pop(event.id, event.name)
                call_text = format_single_line(str(call), 200)
                symbol = "✓" if event.ok else "✗"
                self._log_progress(event, f"{symbol} {call_text}  {event.summary}  {event.seconds:.1f} s")
            case Thought() | Notice():
                self._log_progress(event, format_single_line(event.text, 2000))
            case Status(progress=float(fraction)):
                progress = (event.text, int(fraction * 10))
                if progress != self._last_progress:
                    self._last_progress = progress
                    self._log_progress(event, f"{event.text}: {event.progress_text}")
            case Error():
                self.finish_pending_output()
                if not self.is_already_shown(event):
                    self.log_line(f"error: {format_single_line(event.message, 2000)}")

    def _log_progress(self, event: Event, line: str) -> None:
        """End any streaming text, then log `line` unless --quiet or --verbose suppresses `event`."""
        self.finish_pending_output()
        if self.should_show_progress(event):
            self.log_line(f"  {strip_control_characters(line)}")

    @override
    def finish_pending_output(self) -> None:
        """End the line of streamed text, or log to stderr the buffered text, which was not an answer."""
        buffered_text = self._buffered_text
        was_streaming = self._is_streaming
        self._reset_stream()
        if was_streaming:
            self._write_output("\n")
        elif buffered_text.strip() and not self.quiet:
            self.log_line(f"  {format_single_line(buffered_text)}")

    def _write_output(self, text: str) -> None:
        """Write `text` to the output without control characters, and flush it."""
        self.output.write(strip_control_characters(text))
        self.output.flush()


class JsonDisplay(PlainDisplay):
    """Writes events as JSON Lines, for --json."""

    @override
    def render_event(self, event: Event) -> None:
        if fields := _serialize_event(event):
            # json.dumps escapes all non-ASCII characters, so no control character is written raw.
            self._write_output(f"{json.dumps(fields)}\n")
        elif isinstance(event, Notice | Status | Thought):
            self._log_event(event)


def _serialize_event(event: Event) -> dict[str, Any] | None:
    """Return the --json object for `event`, or None if its type is not part of that format."""
    match event:
        case Question():
            return {"type": "question", "text": event.text}
        case ToolCall():
            return {"type": "tool_call", **vars(event)}
        case ToolResult():
            fields = {name: value for name, value in vars(event).items() if name != "card"}
            return {"type": "tool_result", **fields}
        case Answer():
            return {
                "type": "answer",
                "text": event.text,
                "usage": vars(event.usage),
                "unverified": event.unverified,
            }
        case Error():
            return {"type": "error", "message": event.message}
    return None
