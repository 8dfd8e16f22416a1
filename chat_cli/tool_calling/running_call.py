"""Tracks a step's running calls: their completion, timeouts, progress and rate-limit delays."""

import time
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from chat_cli import concurrency
from chat_cli.events import Status
from chat_cli.redaction import redact_data
from chat_cli.tool_calling.invocation import ExecutionResult, invoke_tool
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE, Tool
from chat_cli.turns import Call, CallResult
from chat_tools.context import ToolContext, use_context
from chat_tools.declare import ToolError

POLL_INTERVAL_SECONDS = 0.25


class RunningCall:
    """One call on a worker thread. The worker never modifies the Call, so it can be abandoned safely."""

    def __init__(self, call: Call, tool: Tool, context: ToolContext, timeout_seconds: float) -> None:
        """Start running `call` with `tool` on a worker thread, where a copy of `context` is current.

        The call times out `timeout_seconds` after its start, its last progress or its last rate-limit delay.
        """
        self.call = call
        self._tool = tool
        self._timeout_seconds = timeout_seconds
        self._context = replace(
            context, on_wait=self._record_delay, on_progress=self._record_progress, cancellation=Future()
        )
        self._progress: Status | None = None
        self._progress_time = 0.0
        self._delaying_service_name = ""
        self._delay_start_time = time.monotonic()
        self._delay_end_time = self._delay_start_time
        self.future = concurrency.start_task(self._invoke_tool)

    @property
    def deadline(self) -> float:
        """The `time.monotonic()` value at which the call times out."""
        return max(self._delay_end_time, self._progress_time) + self._timeout_seconds

    def cancel(self) -> None:
        """Signal the tool to stop, without waiting for its thread."""
        if not self._context.cancellation.done():
            self._context.cancellation.set_result(None)

    def poll_result(self) -> ExecutionResult | None:
        """Return the call's result, or None while it runs. On timeout, cancel it and return a failure."""
        if self.future.done():
            return self.future.result()
        if time.monotonic() < self.deadline:
            return None
        self.cancel()
        message = f"{self.call.name} timed out after {self._timeout_seconds:g} s"
        if self._tool.source == BUILT_IN_SOURCE:  # only built-in tools are known to have no side effects
            message += "; try again later."
        else:
            message += ", but it may have run; do not repeat it unless the user asks."
        return ExecutionResult(CallResult.from_error(message, self._timeout_seconds))

    def build_status(self) -> Status | None:
        """Return the progress that the call reports, or else that of its rate-limit delay, or else None."""
        now = time.monotonic()
        if self._progress or now >= self._delay_end_time:
            return self._progress
        elapsed_fraction = (now - self._delay_start_time) / (self._delay_end_time - self._delay_start_time)
        return Status(f"keeping to {self._delaying_service_name}'s rate limit", elapsed_fraction)

    def _invoke_tool(self) -> ExecutionResult:
        """Call the tool with the call's arguments, secrets redacted, and return its timed result.

        While the tool runs, `get_context()` returns this call's ToolContext.
        """
        with use_context(self._context):
            return invoke_tool(self._tool, redact_data(self.call.arguments))

    def _record_progress(self, description: str, fraction: float) -> None:
        """Store the progress that `build_status` returns, and restart the timeout."""
        self._progress = Status(description, fraction)
        self._progress_time = time.monotonic()

    def _record_delay(self, service_name: str, delay_seconds: float) -> None:
        """Postpone the deadline while the rate limit of `service_name` delays the call by `delay_seconds`.

        Raises ToolError if the call has been cancelled.
        """
        if self._context.cancellation.done():
            raise ToolError("The call was stopped.")
        now = time.monotonic()
        if delay_seconds and now + delay_seconds > self._delay_end_time:
            self._delaying_service_name = service_name
            self._delay_start_time = now
            self._delay_end_time = now + delay_seconds


def iter_call_progress(
    running_calls: list[RunningCall],
) -> Generator[list[tuple[Call, ExecutionResult]] | Status]:
    """Yield each batch of `running_calls` that finishes or times out, and a Status while one is slow.

    Closing the generator cancels the calls that are still running.
    """
    try:
        while running_calls:
            _wait_for_any_call(running_calls)
            results = {}
            for running_call in running_calls:
                if result := running_call.poll_result():
                    results[running_call] = result
            running_calls = [running_call for running_call in running_calls if running_call not in results]
            if results:
                yield [(running_call.call, result) for running_call, result in results.items()]
                continue
            slowest_call = max(running_calls, key=lambda running_call: running_call.deadline)
            if status := slowest_call.build_status():
                yield status
    finally:
        for running_call in running_calls:
            running_call.cancel()


def _wait_for_any_call(running_calls: list[RunningCall]) -> None:
    """Block until one of `running_calls` finishes or times out, for at most POLL_INTERVAL_SECONDS."""
    earliest_deadline = min(running_call.deadline for running_call in running_calls)
    timeout_seconds = min(earliest_deadline - time.monotonic(), POLL_INTERVAL_SECONDS)
    wait([running_call.future for running_call in running_calls], timeout_seconds, FIRST_COMPLETED)
