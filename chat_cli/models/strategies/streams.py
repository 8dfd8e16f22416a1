"""Filters a model's event stream, or creates one for text that code wrote."""

from contextlib import closing

from chat_cli.events import Text, Trace
from chat_cli.models.base import StepStream
from chat_cli.turns import Step


def suppress_text(stream: StepStream) -> StepStream:
    """Yield the events of `stream` except Text, and return the Step that `stream` returns.

    The reply's text is yielded at the end as one Trace, which only --verbose shows.
    """
    with closing(stream):
        try:
            while True:
                event = next(stream)
                if not isinstance(event, Text):
                    yield event
        except StopIteration as stop:
            step: Step = stop.value
    if step.text:
        yield Trace(f"the model wrote: {step.text}")
    return step


def emit_answer(step: Step) -> StepStream:
    """Yield the text of `step`, if any, as one Text event exempt from verification. Return `step`."""
    if step.text:
        yield Text(step.text, from_results=True)
    return step
