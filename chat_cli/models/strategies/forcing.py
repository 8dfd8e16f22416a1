"""Enforces a required call, although several providers ignore or reject `tool_choice`."""

from dataclasses import replace

from chat_cli.events import Notice, Usage
from chat_cli.models.base import ErrorKind, Model, ModelError, ModelRequest, ModelWrapper, StepStream
from chat_cli.models.strategies.constrained import request_constrained_calls
from chat_cli.models.strategies.streams import suppress_text
from chat_cli.turns import Step


class CallForcer(ModelWrapper):
    """Obtains a call, or raises ModelError, whenever `tool_choice` is "required" or a tool's name."""

    def __init__(self, inner: Model, can_force: bool) -> None:
        """Wrap the model `inner`. If `can_force`, try its native `tool_choice` before a reply schema."""
        super().__init__(inner)
        self._can_force = can_force

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Return the step for `request`, using schema-constrained output if a required call is not made."""
        if request.tool_choice in ("auto", "none"):
            return (yield from self.inner.generate_step(request))
        tools = [tool for tool in request.tools if request.tool_choice in ("required", tool.name)]
        native_usage = Usage()
        if self._can_force:
            try:
                step = yield from suppress_text(self.inner.generate_step(replace(request, tools=tools)))
                called_names = {call.name for call in step.calls}
                if called_names and called_names <= {tool.name for tool in tools}:
                    return step
                native_usage = step.usage
            except ModelError as error:
                if error.kind not in (ErrorKind.NO_FORCING, ErrorKind.NO_TOOLS):
                    raise
            yield Notice(f"{self.name} does not force calls; using schema-constrained output instead.")
        calls, constrained_usage = yield from request_constrained_calls(self.inner, request, tools)
        # Set only after the fallback succeeds, so that one failure cannot disable the only working method.
        self._can_force = False
        return Step(calls=calls, usage=native_usage + constrained_usage)
