"""The parts of the agent loop that concern one step: its request's size, interrupts, and when to stop."""

from collections.abc import Callable, Sequence
from contextlib import closing

from chat_cli.conversation.context_window import ContextWindow, estimate_turn_tokens, truncate_results
from chat_cli.events import Notice, Retraction, Text
from chat_cli.models.base import ErrorKind, ModelError, StepStream
from chat_cli.turns import CallResult, Step, Turn

MAX_IDENTICAL_CALL_COUNT = 2
TRUNCATION_NOTICE = Notice(
    "The results are too long for the model, which gets their totals but only part of their lists.",
    is_warning=True,
)


def generate_step_within_budget(
    send_request: Callable[[Sequence[Turn]], StepStream], turn: Turn, window: ContextWindow
) -> StepStream:
    """Stream and return the model's reply to `turn`, sent with as much of the history in `window` as fits.

    `send_request` sends the given turns to the model. After a context overflow, history is dropped from
    `window`, then tool results are truncated, and the request is repeated. `turn` itself is not modified.
    """
    # Results are truncated before the first request too, since some servers truncate a prompt silently.
    sent_turn = turn
    while estimate_turn_tokens(sent_turn) > window.token_budget:
        if not (truncated_turn := truncate_results(sent_turn)):
            break
        sent_turn = truncated_turn
    if sent_turn is not turn:
        yield TRUNCATION_NOTICE
    if dropped_count := window.fit(window.token_budget - estimate_turn_tokens(sent_turn)):
        yield Notice(
            f"The oldest {dropped_count} turns no longer fit the model's context; they stay in the record."
        )
    while True:
        try:
            return (yield from send_request([*window.turns, sent_turn]))
        except ModelError as error:
            if error.kind is not ErrorKind.OVERFLOW:
                raise
            if window.turns:
                rejected_token_count = window.token_count + estimate_turn_tokens(sent_turn)
                window.token_budget = min(window.token_budget, rejected_token_count - 1)
                window.fit(window.token_count - 1, min_turn_count=0)
            elif truncated_turn := truncate_results(sent_turn):
                if sent_turn is turn:
                    yield TRUNCATION_NOTICE
                sent_turn = truncated_turn
            else:
                raise
            yield Notice("That was more than the model's context holds; trying again with less.")


def keep_partial_text(stream: StepStream, turn: Turn, save_turn: Callable[[Turn], object]) -> StepStream:
    """Forward the events of the model's reply `stream`, and return the Step that `stream` returns.

    If interrupted, append the text shown so far to `turn` as a step, and pass `turn` to `save_turn`.
    """
    chunks: list[str] = []
    with closing(stream):
        try:
            while True:
                event = next(stream)
                if isinstance(event, Text):
                    chunks.append(event.text)
                elif isinstance(event, Retraction):
                    chunks.clear()
                yield event
        except StopIteration as stop:
            step: Step = stop.value
            return step
        except KeyboardInterrupt, GeneratorExit, SystemExit:
            if text := "".join(chunks).strip():
                turn.steps.append(Step(f"{text} … [interrupted]"))
                save_turn(turn)
            raise


def check_stop_conditions(turn: Turn, max_step_count: int) -> str | None:
    """Return why the model must stop calling tools in `turn`, or None if it may continue.

    It must stop after `max_step_count` steps, or if its last step only repeats calls that were already made
    MAX_IDENTICAL_CALL_COUNT times. Each such repeated call gets an error result, so that it is not run.
    """
    *earlier_steps, last_step = turn.steps
    earlier_calls = [(call.name, call.arguments) for step in earlier_steps for call in step.calls]
    repeated_calls = [
        call
        for call in last_step.calls
        if earlier_calls.count((call.name, call.arguments)) >= MAX_IDENTICAL_CALL_COUNT
    ]
    for call in repeated_calls:
        call.result = CallResult.from_error("Not run: this same call was already made twice.")
    if len(repeated_calls) == len(last_step.calls):
        return "The model keeps repeating a call"
    if len(turn.steps) >= max_step_count:
        return f"The model has used its {max_step_count} steps of calls"
    return None
