"""The two-step strategy: force a thought and a tool's name, then force that tool's arguments."""

from dataclasses import replace
from typing import override

from chat_cli.events import Thought
from chat_cli.models.base import ModelError, ModelRequest, ModelWrapper, StepStream
from chat_cli.models.strategies.constrained import build_object_schema
from chat_cli.models.strategies.tool_signatures import format_tool_signatures
from chat_cli.tool_calling.tool import Tool

FINAL_ANSWER_NAME = "final_answer"
MAX_THOUGHT_LENGTH = 300


class TwoStepStrategy(ModelWrapper):
    """Sends two requests for each step: one selects a tool, and the other gets its call or the answer."""

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Ask the model to select a tool for `request`, then ask for that tool's call or for the answer.

        Yield the first reply's Thought, and return the second reply with the usage of both.
        """
        if request.tool_choice == "none" or not request.tools:
            return (yield from self.inner.generate_step(request))
        request = _append_tool_signatures(request)
        tool_names = [
            tool.name for tool in request.tools if request.tool_choice in ("auto", "required", tool.name)
        ]
        can_answer = bool(request.turns[-1].calls)
        selection_tool = _create_selection_tool(tool_names, can_answer)
        selection_request = replace(request, tools=[selection_tool], tool_choice=selection_tool.name)
        selection_step = yield from self.inner.generate_step(selection_request)
        selection = selection_step.calls[0].arguments
        if thought := selection.get("thought"):
            yield Thought(str(thought))
        tool_choice = _resolve_tool_choice(selection.get("tool"), tool_names, can_answer)
        step = yield from self.inner.generate_step(replace(request, tool_choice=tool_choice))
        return replace(step, usage=selection_step.usage + step.usage)

    @override
    def warm(self, request: ModelRequest) -> None:
        """Warm the inner model with the system prompt that this strategy sends for `request`."""
        self.inner.warm(_append_tool_signatures(request))


def _append_tool_signatures(request: ModelRequest) -> ModelRequest:
    """Return a copy of `request` whose system prompt ends with the signatures of its tools."""
    return replace(
        request,
        system_prompt=f"{request.system_prompt}\n\nThe tools:\n{format_tool_signatures(request.tools)}",
    )


def _create_selection_tool(tool_names: list[str], can_answer: bool) -> Tool:
    """Return the tool by which the model selects one of `tool_names`, or the answer if `can_answer`."""
    description = "Think briefly, then name the one tool to use next."
    choices = list(tool_names)
    if can_answer:
        description += f" Choose {FINAL_ANSWER_NAME} when the results so far are enough."
        choices.append(FINAL_ANSWER_NAME)
    parameter_schema = build_object_schema(
        thought={"type": "string", "maxLength": MAX_THOUGHT_LENGTH},
        tool={"enum": choices, "type": "string"},
    )
    return Tool.from_schema("choose_tool", description, parameter_schema, dict)


def _resolve_tool_choice(selected_name: object, tool_names: list[str], can_answer: bool) -> str:
    """Return the `tool_choice` that forces the tool `selected_name`, or "none" for the final answer.

    `can_answer` is whether the model may answer without another call. A name not in `tool_names` raises
    ModelError if `can_answer`, and otherwise forces a call to one of `tool_names`.
    """
    if selected_name in tool_names:
        return str(selected_name)
    if not can_answer:  # the turn requires a call, even though the model selected no existing tool
        return tool_names[0] if len(tool_names) == 1 else "required"
    if selected_name == FINAL_ANSWER_NAME:
        return "none"
    raise ModelError("The model chose a tool that does not exist", "use /retry, or --strategy native")
