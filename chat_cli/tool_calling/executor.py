"""Concurrent execution of a step's calls."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace

from chat_cli import limits
from chat_cli.events import AskUser, Card, Event, Status, ToolCall, ToolResult, Trace
from chat_cli.settings import Settings
from chat_cli.tool_calling.approval import ApprovalPolicy, contains_private_data
from chat_cli.tool_calling.formatting import summarize_result
from chat_cli.tool_calling.invocation import ExecutionResult
from chat_cli.tool_calling.registry import ToolRegistry
from chat_cli.tool_calling.running_call import RunningCall, iter_call_progress
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Call, CallResult, Turn
from chat_tools.context import ToolContext

EventBatches = Iterator[list[Event]]


class ToolExecutor:
    """Runs calls on worker threads, sets each one's `result`, and yields a batch of events for each change.

    Only the iterating thread modifies a Call, so a worker that times out or is interrupted can be abandoned.
    """

    def __init__(self, registry: ToolRegistry, settings: Settings, ask_user: AskUser | None) -> None:
        """Run the tools in `registry`. `ask_user` is asked about calls that `settings` does not trust."""
        self._registry = registry
        self._timeout_seconds = settings.tool_timeout
        self._approval_policy = ApprovalPolicy(settings.trust, ask_user)

    def run_user_calls(self, calls: list[Call], context: ToolContext) -> EventBatches:
        """Run the `calls` of a slash command with `context`, even to tools outside the `only` setting."""
        return self._run_calls(calls, self._registry.tools, context, has_private_data=lambda: False)

    def run_model_calls(
        self, calls: list[Call], context: ToolContext, list_turns: Callable[[], list[Turn]]
    ) -> EventBatches:
        """Run a model's `calls` with `context`. `list_turns` gives the conversation, to decide approval."""

        def has_private_data() -> bool:
            return any(contains_private_data(turn, self._registry.tools) for turn in list_turns())

        tools = {tool.name: tool for tool in self._registry.offered_tools}
        commands = [tool.guide.command for tool in tools.values() if tool.guide.command]
        context = replace(context, is_portfolio_offered=any(command.takes_document for command in commands))
        return self._run_calls(calls, tools, context, has_private_data)

    def _run_calls(
        self,
        calls: list[Call],
        tools: Mapping[str, Tool],
        context: ToolContext,
        has_private_data: Callable[[], bool],
    ) -> EventBatches:
        """Refuse each of `calls` that is invalid or not approved, and run the others concurrently.

        Yield a batch of events for each change. `tools` are the callable tools by name, and receive
        `context`. `has_private_data` returns whether the conversation holds private data, which affects
        approval.
        """
        # A call that already has a result, such as one with malformed arguments, never starts.
        new_calls = [call for call in calls if call.result is None]
        for index, call in enumerate(new_calls):
            call.result = _validate_call(call, index, tools)
            if call.result is None:
                call.result = self._approval_policy.check_call(call, tools[call.name], has_private_data)
        running_calls = [
            RunningCall(call, tools[call.name], context, self._timeout_seconds)
            for call in new_calls
            if call.result is None
        ]
        events: list[Event] = [ToolCall(call.id, call.name, call.arguments) for call in new_calls]
        for call in calls:
            if call.result:
                events += self._iter_result_events(call)
        yield events
        with closing(iter_call_progress(running_calls)) as updates:
            for update in updates:
                yield [update] if isinstance(update, Status) else self._record_results(update)

    def _record_results(self, executions: list[tuple[Call, ExecutionResult]]) -> list[Event]:
        """Set the result of each call in `executions`, and return the events that report them."""
        events: list[Event] = []
        for call, execution in executions:
            call.result = execution.result
            if execution.traceback:
                events.append(Trace(execution.traceback))
            events += self._iter_result_events(call)
        return events

    def _iter_result_events(self, call: Call) -> Iterator[Event]:
        """Yield the ToolResult event for a finished `call`, after a Trace if its summary fails."""
        result = call.final_result
        guide = self._registry.get_guide(call.name)
        card = Card(guide.card, result.guide_value) if guide.card and result.ok else None
        summary = yield from summarize_result(result, guide)
        yield ToolResult(call.id, call.name, result.ok, result.value, result.seconds, summary, card)


def _validate_call(call: Call, index: int, tools: Mapping[str, Tool]) -> CallResult | None:
    """Return a failed result if `call` names none of `tools` or is one too many, or else None.

    `index` is its position among the calls of one reply, of which MAX_CALLS_PER_STEP may run.
    """
    if call.name not in tools:
        return CallResult.from_error(f"There is no tool named {call.name}; the tools are {', '.join(tools)}.")
    if index >= limits.MAX_CALLS_PER_STEP:
        return CallResult.from_error(f"Not run: at most {limits.MAX_CALLS_PER_STEP} calls run in one step.")
    return None
