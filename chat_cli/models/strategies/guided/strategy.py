"""Requests a plan from the model, runs each level of its calls as a step, and then answers in code."""

from collections.abc import Generator
from dataclasses import replace
from typing import override

from chat_cli.events import Event, Trace
from chat_cli.models.base import Model, ModelError, ModelRequest, ModelWrapper, StepStream
from chat_cli.models.strategies.guided import answers, grounding, history, questions
from chat_cli.models.strategies.guided.chat import generate_chat_answer
from chat_cli.models.strategies.guided.history import CONFIDENCE_KEY, PLAN_KEY, PROPOSED_KEY
from chat_cli.models.strategies.guided.planner import Planner, Proposal
from chat_cli.models.strategies.guided.plans.functions import build_functions
from chat_cli.models.strategies.guided.plans.interpreter import Interpreter, Outcome
from chat_cli.models.strategies.guided.plans.nodes import Comparison, Plan
from chat_cli.models.strategies.guided.plans.paraphrase import format_paraphrase
from chat_cli.models.strategies.guided.plans.parser import parse_plan
from chat_cli.models.strategies.guided.plans.values import PlanError
from chat_cli.models.strategies.guided.repairs import move_refused_argument
from chat_cli.models.strategies.guided.routing import should_chat_instead
from chat_cli.models.strategies.streams import emit_answer
from chat_cli.settings import Settings
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE
from chat_cli.turns import Call, Step

FAILURE_MESSAGE = "I can't work that out; ask in other words."
MIN_CONFIDENCE_FOR_TOOL_ERROR = 0.6  # below it, a refused argument is more likely the plan's error


class GuidedStrategy(ModelWrapper):
    """Obtains calls from a model without tool support, as one line of Python-like expressions."""

    def __init__(self, inner: Model, settings: Settings) -> None:
        """Wrap the model `inner`. `settings.system` applies to free-text answers, not to choosing calls."""
        super().__init__(inner)
        self._settings = settings

    @override
    def warm(self, request: ModelRequest) -> None:
        """Warm the inner model with the system prompt that asks for calls to the tools in `request`."""
        planner = Planner(self.inner, replace(request, turns=[]), build_functions(request.tools))
        self.inner.warm(planner.build_request([]))

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Return a step with the next tool calls for the last turn of `request`, or else with its answer."""
        return _GuidedTurn(self.inner, request, self._settings.system).generate_step()


class _GuidedTurn:
    """Generates the next step of one turn. All state between steps is in the turn itself."""

    def __init__(self, model: Model, request: ModelRequest, persona: str) -> None:
        self._model = model
        self._request = request
        self._persona = persona
        self._turn = request.turns[-1]
        self._question = history.find_original_question(request.turns)
        self._functions = build_functions(request.tools, request.tool_choice)
        self._planner = Planner(model, request, self._functions)

    def generate_step(self) -> StepStream:
        step = yield from (self._resume_turn() if self._turn.steps else self._start_turn())
        return replace(step, usage=step.usage + self._planner.usage)

    def _start_turn(self) -> StepStream:
        if not self._functions or self._request.tool_choice == "none":
            return (yield from generate_chat_answer(self._model, self._request.turns, self._persona))
        proposal_step = history.find_proposal_step(self._request.turns)
        if proposal_step and (proposed_plan := self._parse_saved_plan(proposal_step)):
            if questions.is_confirmation(self._turn.question):
                return (yield from self._start_plan(proposed_plan, confidence=None))
            if questions.is_rejection(self._turn.question):
                return (yield from emit_answer(Step(answers.ASK_ANSWER)))
        proposal = yield from self._planner.request_plan()
        return (yield from self._handle_proposal(proposal))

    def _parse_saved_plan(self, step: Step) -> Plan | None:
        return self._parse_plan_text(str(step.private[PLAN_KEY]))

    def _parse_plan_text(self, text: str) -> Plan | None:
        """Return the plan in `text`, or None if it is not valid for the tools that are now offered."""
        try:
            return parse_plan(text, self._functions, self._question)
        except PlanError:
            return None

    def _handle_proposal(self, proposal: Proposal) -> StepStream:
        """Return the first calls of `proposal`, or else an answer: free text, a refusal or a question."""
        if not (plan := proposal.plan):
            raise ModelError(
                f"I can't work that out, as {self._model.name} wrote no plan that could be used",
                "ask in other words, or use /model",
            )
        is_overridden = self._request.tool_choice == "auto" and should_chat_instead(plan, self._request.turns)
        if plan.pseudo_function == "chat" or is_overridden:
            step = yield from generate_chat_answer(self._model, self._request.turns, self._persona)
            return replace(step, private={PLAN_KEY: history.CHAT_PLAN})
        step = Step(private={PLAN_KEY: plan.text})
        if plan.pseudo_function:
            step.text = answers.format_pseudo_function_answer(plan, self._functions)
        elif parameter_name := proposal.missing_parameter or (
            not self._turn.steps and proposal.invented_parameter
        ):
            # A new name in a repair is a respelling, which the user can confirm. Any other is a guess.
            step.text = answers.format_parameter_question(parameter_name)
            step.private[PLAN_KEY] = "ask()"
        elif proposal.needs_confirmation:
            omission = proposal.unused_tokens and f" That leaves out {proposal.unused_tokens}."
            step.text = f"Did you mean {format_paraphrase(plan)}?{omission}"
            step.private[PROPOSED_KEY] = True
        else:
            return (yield from self._start_plan(plan, proposal.confidence))
        return (yield from emit_answer(step))

    def _start_plan(self, plan: Plan, confidence: float | None) -> StepStream:
        step = yield from self._advance_plan(plan, can_repair=False)
        step.private |= {PLAN_KEY: plan.text, CONFIDENCE_KEY: confidence}
        return step

    def _resume_turn(self) -> StepStream:
        planned_steps = history.list_planned_steps(self._turn)
        if plan := planned_steps and self._parse_saved_plan(planned_steps[-1]):
            return (yield from self._advance_plan(plan, self._can_repair()))
        # Another strategy made the calls, or a tool is no longer offered.
        calls = next(step.calls for step in reversed(self._turn.steps) if step.calls)
        return (yield from self._emit_result_answer([_report_successes(calls)], calls))

    def _can_repair(self) -> bool:
        """Return whether the turn has had no repair yet, and may make further calls."""
        if len(history.list_planned_steps(self._turn)) > 1 or self._request.tool_choice == "none":
            return False
        # A repair may repeat a successful call in other words, which only built-in tools make harmless.
        built_in_names = {tool.name for tool in self._request.tools if tool.source == BUILT_IN_SOURCE}
        return all(call.name in built_in_names for call in self._turn.calls if call.final_result.ok)

    def _advance_plan(self, plan: Plan, can_repair: bool) -> StepStream:
        """Return the next calls of `plan`, or its answer. If `can_repair`, a refused plan is replaced."""
        converter_name = next((tool.name for tool in self._request.tools if tool.guide.converts_currency), "")
        comparison_count = sum(isinstance(expression, Comparison) for expression in plan.expressions)
        is_polar = comparison_count == 1 and questions.is_polar_question(self._question)
        rounds_up = questions.is_minimum_question(self._question)
        interpreter = Interpreter(self._turn.calls, converter_name, is_polar, rounds_up)
        outcomes = []
        for expression in plan.expressions:
            try:
                outcomes.append(interpreter.evaluate_expression(expression))
            except PlanError as error:
                outcomes += [
                    Outcome([f"I can't work that out: {error}."]),
                    _report_successes(interpreter.used_calls),
                ]
        if interpreter.pending_calls:
            if self._request.tool_choice == "none":  # the turn has used all its steps
                return Step(error="I can't finish that within the max_steps setting.")
            return Step(calls=interpreter.pending_calls)
        refused_calls = [call for call in interpreter.used_calls if call.final_result.is_refusal]
        if refused_calls and can_repair and (step := (yield from self._repair_plan(plan, refused_calls[0]))):
            return step
        step = yield from self._emit_result_answer(outcomes, interpreter.used_calls)
        if refused_calls:
            step.error = self._choose_error_message(plan, step.error)
        return step

    def _choose_error_message(self, plan: Plan, message: str) -> str:
        """Return the error for a turn in which a tool refused `plan`, with `message`."""
        planned_steps = history.list_planned_steps(self._turn)
        if len(planned_steps) > 1:  # the first plan has the user's own words, and its repair may not
            plan = self._parse_saved_plan(planned_steps[0]) or plan
            refused_call = next(call for call in self._turn.calls if call.final_result.is_refusal)
            message = refused_call.final_result.error_message
        is_built_in = all(lookup.function.tool.source == BUILT_IN_SOURCE for lookup in plan.lookups)
        has_quotation = "“" in message.partition(". ")[0]
        is_parser_message = is_built_in and has_quotation and not grounding.is_about_subject(message, plan)
        return FAILURE_MESSAGE if is_parser_message or self._is_plan_doubtful() else message

    def _repair_plan(self, plan: Plan, refused_call: Call) -> Generator[Event, None, Step | None]:
        """Give the model the error of `refused_call`. Return its next step, or None to keep `plan`."""
        # The remedy after the semicolon is for users. A model would copy its examples.
        message = refused_call.final_result.error_message.partition("; ")[0]
        moved_text = move_refused_argument(plan, message)
        if moved_text != plan.text and (moved_plan := self._parse_plan_text(moved_text)):
            return (yield from self._start_plan(moved_plan, confidence=None))
        try:
            if self._is_plan_doubtful() or not grounding.is_about_subject(message, plan):
                proposal = yield from self._planner.request_other_plan(message)
            else:
                proposal = yield from self._planner.request_repair(plan.text, message)
        except ModelError as error:
            yield Trace(f"the plan could not be repaired: {error}")
            return None
        repair = proposal.plan
        if not repair or proposal.has_invented_number or proposal.unused_tokens or repair.text == plan.text:
            return None
        if repair.pseudo_function:
            if not self._is_plan_doubtful(default=True):
                return None
        elif grounding.has_dropped_argument(plan, repair, self._turn.typed_text):
            return None
        return (yield from self._handle_proposal(proposal))

    def _is_plan_doubtful(self, default: bool = False) -> bool:
        """Return whether the model was unsure of the turn's first plan, or `default` if that is unknown."""
        planned_steps = history.list_planned_steps(self._turn)
        confidence = planned_steps[0].private.get(CONFIDENCE_KEY) if planned_steps else None
        return default if confidence is None else confidence < MIN_CONFIDENCE_FOR_TOOL_ERROR

    def _emit_result_answer(self, outcomes: list[Outcome], calls: list[Call]) -> StepStream:
        step = yield from answers.build_result_answer(outcomes, calls, self._functions)
        return (yield from emit_answer(step))


def _report_successes(calls: list[Call]) -> Outcome:
    return Outcome(reports=[(call, ()) for call in calls if call.final_result.ok])
