"""Requests a plan from the model, and gives the model one more try if the plan fails a check."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

from chat_cli.events import Event, Trace, Usage
from chat_cli.models.base import Model, ModelRequest
from chat_cli.models.strategies.guided import examples, grounding, history
from chat_cli.models.strategies.guided.answers import is_unexplained_decline
from chat_cli.models.strategies.guided.confidence import measure_confidence
from chat_cli.models.strategies.guided.defaults import apply_defaults
from chat_cli.models.strategies.guided.grammar import build_grammar
from chat_cli.models.strategies.guided.plans.functions import FunctionsByName, select_listed_functions
from chat_cli.models.strategies.guided.plans.nodes import Plan
from chat_cli.models.strategies.guided.plans.parser import parse_plan
from chat_cli.models.strategies.guided.plans.values import PlanError
from chat_cli.models.strategies.guided.prompt import build_planning_prompt, list_stored_dialogs
from chat_cli.models.strategies.guided.questions import is_follow_up
from chat_cli.models.strategies.streams import suppress_text
from chat_cli.turns import Step, Turn

ADJACENT_TURN_COUNT = 2
MAX_ERROR_LENGTH = 160
MIN_CONFIDENCE_WITHOUT_RETRY = 0.45
MIN_CONFIDENCE_FOR_DECLINE = 0.7
MIN_CONFIDENCE_WITHOUT_CONFIRMATION = 0.3


class Proposal(NamedTuple):
    """A model's plan, and what the checks found."""

    plan: Plan | None  # None if the reply is invalid
    confidence: float | None  # None if the server gives no probabilities
    violation: str = ""  # a message for the model
    missing_parameter: str = ""
    has_invented_number: bool = False
    invented_parameter: str = ""  # its value is not in the conversation
    unused_tokens: str = ""

    def is_less_sure_than(self, confidence: float) -> bool:
        return self.confidence is not None and self.confidence < confidence

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.violation) or self.is_less_sure_than(MIN_CONFIDENCE_WITHOUT_CONFIRMATION)


class Planner:
    """Obtains a plan from `model` for the last turn of `request`. `usage` counts all its requests."""

    def __init__(self, model: Model, request: ModelRequest, functions: FunctionsByName) -> None:
        self._model = model
        self._request = request
        self._functions = functions
        selection = {name: item for name, item in functions.items() if item.tool.name == request.tool_choice}
        self._allowed_functions = selection or functions
        self._is_call_required = request.tool_choice != "auto"
        self._turns = history.build_planning_turns(request.turns, functions)
        self.usage = Usage()

    def build_request(self, turns: Sequence[Turn], is_retry: bool = False) -> ModelRequest:
        """Return the request for the plan that answers the last of `turns`, without further examples."""
        functions = select_listed_functions(self._allowed_functions)
        grammar = build_grammar(functions, self._is_call_required, are_topics_strict=is_retry)
        return ModelRequest(build_planning_prompt(self._functions), turns, grammar=grammar)

    def request_plan(self) -> Generator[Event, None, Proposal]:
        """Return the model's plan. If that fails a check or is uncertain, ask again with more examples."""
        examples_text = self._select_examples(is_retry=False)
        first = yield from self._request_proposal(self._turns, examples_text, is_retry=False)
        is_decline = first.plan is not None and is_unexplained_decline(first.plan)
        min_confidence = MIN_CONFIDENCE_FOR_DECLINE if is_decline else MIN_CONFIDENCE_WITHOUT_RETRY
        if not first.violation and not first.is_less_sure_than(min_confidence):
            return first
        if not first.violation and self._select_examples(is_retry=True) == examples_text:
            return first
        second = yield from self.request_other_plan(first.violation)
        if not first.violation and second.is_less_sure_than((first.confidence or 0) / 2):
            return first
        return max(second, first, key=lambda proposal: (proposal.plan is not None, not proposal.violation))

    def request_other_plan(self, violation: str) -> Generator[Event, None, Proposal]:
        """Return the model's plan after more examples, and a note on the previous plan's `violation`.

        That plan is not shown, because a small model would copy it.
        """
        *earlier_turns, turn = self._turns
        if violation:
            turn = replace(turn, question=f"{turn.question} (Note: {_shorten_error(violation)}.)")
        examples_text = self._select_examples(is_retry=True)
        return (yield from self._request_proposal([*earlier_turns, turn], examples_text, is_retry=True))

    def request_repair(self, plan_text: str, error: str) -> Generator[Event, None, Proposal]:
        """Show the model that a tool refused `plan_text` with `error`, and return its next plan."""
        *earlier_turns, turn = self._turns
        turns = [
            *earlier_turns,
            replace(turn, steps=[Step(plan_text)]),
            Turn(f"Wrong: {_shorten_error(error)}. Try again: {turn.question}", "", ""),
        ]
        return (
            yield from self._request_proposal(turns, self._select_examples(is_retry=False), is_retry=True)
        )

    def _select_examples(self, is_retry: bool) -> str:
        previous_plan = self._turns[-2].answer if len(self._turns) > 1 else ""
        dialogs = list_stored_dialogs(self._functions)
        return examples.select_examples(dialogs, self._turns[-1].question, previous_plan, is_retry)

    def _request_proposal(
        self, turns: Sequence[Turn], examples_text: str, is_retry: bool
    ) -> Generator[Event, None, Proposal]:
        request = replace(self.build_request(turns, is_retry), examples=examples_text)
        question = self._turns[-1].question
        # A question that stands alone follows its examples, or else the model continues the previous plan.
        has_follow_up_example = examples_text.rpartition("\n\n")[2].count("Q: ") > 1
        if has_follow_up_example or is_follow_up(question) or len(turns) > len(self._turns):
            request = replace(request, adjacent_turn_count=ADJACENT_TURN_COUNT)
        reply = yield from suppress_text(self._model.generate_step(request))
        self.usage += reply.usage
        topics = {name for function in self._functions.values() for name in function.names_by_identifier}
        confidence = measure_confidence(reply.token_choices, topics)
        if confidence is not None:
            yield Trace(f"the plan's confidence: {confidence:.2f}")
        try:
            plan = parse_plan(reply.text, self._allowed_functions, question)
            if (text := apply_defaults(plan, self._request.turns)) != plan.text:
                plan = parse_plan(text, self._allowed_functions, question)
            if self._is_call_required and not plan.lookups:
                raise PlanError(f"call {' or '.join(select_listed_functions(self._allowed_functions))}")
        except PlanError as error:
            return Proposal(None, confidence, str(error))
        return self._check_grounding(Proposal(plan, confidence), plan)

    def _check_grounding(self, proposal: Proposal, plan: Plan) -> Proposal:
        """Return `proposal`, with a violation if `plan` invents or drops a part of the question."""
        if plan.pseudo_function:
            return proposal
        turns = self._request.turns
        if name := grounding.find_missing_parameter(plan):
            return proposal._replace(violation=f"{name} is required", missing_parameter=name)
        visible_text = history.collect_visible_text(turns)
        number_name = grounding.find_invented_number(plan, visible_text)
        source_text = f"{visible_text} {history.collect_result_text(turns)}"
        if name := number_name or grounding.find_invented_name(plan, source_text):
            return proposal._replace(
                violation=f"{name} must come from the user's words",
                has_invented_number=bool(number_name),
                invented_parameter=name,
            )
        if tokens := grounding.describe_unused_tokens(
            plan, turns[-1].typed_text[: history.MAX_QUESTION_LENGTH]
        ):
            return proposal._replace(violation=f"use {tokens}", unused_tokens=tokens)
        return proposal


def _shorten_error(message: str) -> str:
    return " ".join(message[:MAX_ERROR_LENGTH].split()).removesuffix(".")
