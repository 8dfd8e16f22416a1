"""Formats requests and replies for --verbose, omitting what is already logged or displayed."""

import time
from collections.abc import Hashable, Iterator
from itertools import count
from weakref import WeakSet

from chat_cli.events import Trace, Usage
from chat_cli.json_data import dump_compact_json
from chat_cli.models.base import ModelRequest
from chat_cli.models.http.stream import RawCall
from chat_cli.redaction import redact_text
from chat_cli.turns import Step, Turn
from chat_tools.formatting import pluralize_noun

MAX_ENTRY_LENGTH = 4000
_request_logs: WeakSet[RequestLog] = WeakSet()


def reset_request_logs() -> None:
    """Make each log repeat the prompt, tools and history in its next trace, as when /verbose is enabled."""
    for request_log in _request_logs:
        request_log.logged_hashes.clear()


class RequestLog:
    """Numbers the requests to one endpoint, and remembers which of their parts have been logged."""

    def __init__(self) -> None:
        self.logged_hashes: set[int] = set()
        self._request_numbers = count(1)
        _request_logs.add(self)

    def _mark_logged(self, *key: Hashable) -> bool:
        """Mark the request part that `key` identifies as logged. Return False if it already was."""
        key_hash = hash(key)
        if key_hash in self.logged_hashes:
            return False
        self.logged_hashes.add(key_hash)
        return True

    def start_exchange(self, model_name: str, request: ModelRequest) -> Exchange:
        """Return an Exchange that times `request` to `model_name`, starting now.

        Its `request_trace` shows only the parts of `request` that no earlier trace showed.
        """
        request_number = next(self._request_numbers)
        tools = () if request.tool_choice == "none" else request.tools
        summary = [pluralize_noun(len(request.turns) - 1, "earlier turn"), pluralize_noun(len(tools), "tool")]
        if tools and request.tool_choice != "auto":
            summary.append(f"tool_choice {request.tool_choice}")
        lines = [f"#{request_number} request to {model_name}: {', '.join(summary)}"]
        if self._mark_logged("system", request.system_prompt):
            lines.append(_format_entry("system", request.system_prompt, max_length=None))
        for tool in tools:
            if self._mark_logged("tool", tool.definition_text):
                lines.append(f"tool schema: {tool.definition_text}")
        lines += self._format_new_messages(request)
        if request.instruction:
            is_new = self._mark_logged("instruction", request.instruction)
            lines.append(_format_entry("instruction", request.instruction if is_new else "(as before)"))
        if request.schema:
            schema = dump_compact_json(request.schema)
            is_new = self._mark_logged("schema", schema)
            lines.append(_format_entry("reply schema", schema if is_new else "(as before)"))
        return Exchange(request_number, Trace("\n".join(lines)))

    def _format_new_messages(self, request: ModelRequest) -> Iterator[str]:
        """Yield an entry for each message of `request` that has not been logged, and mark it as logged."""
        *earlier_turns, current_turn = request.turns
        for turn in earlier_turns:
            if self._mark_logged("turn", turn.question, turn.asked_at):
                yield from _format_turn(turn)
            elif turn is earlier_turns[-1] and turn.asked_at and self._mark_logged("answer", turn.key):
                yield "assistant: (the last answer)"
        self._mark_logged("turn", current_turn.question, current_turn.asked_at)
        is_new_question = self._mark_logged("question", current_turn.key)
        if is_new_question:
            yield _format_entry("user", current_turn.prompt)
        if current_turn.steps and self._mark_logged("step", current_turn.key, len(current_turn.steps)):
            yield from _format_calls(current_turn.steps[-1])
        elif not is_new_question:
            yield "(no new messages)"


def _format_turn(turn: Turn) -> Iterator[str]:
    """Yield the log entries for the question and each step of `turn`, an earlier turn not yet logged.

    An answer's text is shown only if `turn` has no `asked_at`, which marks a strategy's example.
    """
    yield _format_entry("user", turn.prompt)
    for step in turn.steps:
        if step.calls:
            yield from _format_calls(step)
        else:
            is_example = not turn.asked_at
            yield _format_entry("assistant", step.text if is_example else "(its answer)")


def _format_calls(step: Step) -> Iterator[str]:
    """Yield entries with the number of calls in `step` and the length of each result."""
    yield f"assistant: ({pluralize_noun(len(step.calls), 'call')})"
    for call in step.calls:
        yield f"tool: (the result of {call.name}, {len(call.final_result.text):,} characters)"


def _format_entry(label: str, text: str, max_length: int | None = MAX_ENTRY_LENGTH) -> str:
    """Return "`label`: `text`", with `text` truncated to `max_length` and its later lines indented."""
    if max_length and len(text) > max_length:
        # Redaction comes first, because it would not recognize a truncated key.
        text = f"{redact_text(text)[:max_length]}… ({len(text):,} characters in all)"
    return f"{label}: " + text.replace("\n", "\n  ")


class Exchange:
    """The traces and timings of one request and its reply."""

    def __init__(self, request_number: int, request_trace: Trace) -> None:
        self._request_number = request_number
        self.request_trace = request_trace
        self._start_time = time.perf_counter()
        self._first_token_seconds: float | None = None

    def record_first_token(self) -> None:
        """Record the time to the first token. Later calls do nothing."""
        if self._first_token_seconds is None:
            self._first_token_seconds = time.perf_counter() - self._start_time

    def _format_elapsed_time(self) -> str:
        return f"{time.perf_counter() - self._start_time:.2f} s"

    def build_reply_trace(self, usage: Usage, raw_calls: list[RawCall]) -> Trace:
        """Return the trace of a finished reply, with its timings, `usage` and `raw_calls`."""
        timings = self._format_elapsed_time()
        if self._first_token_seconds is not None:
            timings += f" (first token in {self._first_token_seconds:.2f} s)"
        lines = [f"#{self._request_number} reply in {timings}: {usage}"]
        for call in raw_calls:
            lines.append(f"the model wrote: id={call.id} name={call.name} arguments={call.arguments}")
        return Trace("\n".join(lines))

    def build_rejection_trace(self, problem: str) -> Trace:
        """Return the trace of a request that was rejected for `problem` and will be sent in another form."""
        elapsed_time = self._format_elapsed_time()
        return Trace(f"#{self._request_number} refused in {elapsed_time}: {problem}; asking in another way")
