"""Formats the guided strategy's answers in code, without the model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chat_cli.models.strategies.guided.history import REFERENT_KEY
from chat_cli.models.strategies.guided.plans.functions import FunctionsByName, select_listed_functions
from chat_cli.models.strategies.guided.plans.interpreter import Outcome
from chat_cli.models.strategies.guided.plans.nodes import Plan
from chat_cli.tool_calling.formatting import Traced, build_answer_step, format_label, format_result
from chat_cli.turns import Call, Step
from chat_tools.declare import Guide
from chat_tools.formatting import join_sentences

ASK_ANSWER = "Could you say exactly what you would like, with any names or numbers?"
DECLINE_ANSWER = "I can't do that. /help lists what I can."
DECLINE_ANSWERS_BY_REASON = {
    "advice": "I can't advise on investments or predict prices. I can give a price, its history, a company's "
    "figures, analysts' targets and the news.",
    "alert": "I can't set alerts or reminders, because I run only while you ask.",
    "trade": "I can't make or record trades. To change your portfolio, edit the holdings file that "
    "`/set portfolio` names.",
}
PARAMETER_NOUNS = {"when": "date or time", "symbol": "stock", "symbols": "stock", "expression": "numbers"}
SETTING_PATTERN = re.compile(r"(?:watchlist|zones)(?: add| remove)?|home|units|portfolio")


def build_result_answer(
    outcomes: Sequence[Outcome], calls: Sequence[Call], functions: FunctionsByName
) -> Traced[Step]:
    """Return the step that answers with `outcomes`, and credits or reports the errors of `calls`."""
    guides = {function.tool.name: function.tool.guide for function in functions.values()}
    answers = []
    repeats_cards = True
    for outcome in outcomes:
        if text := join_sentences(*outcome.sentences):
            answers.append(text)
            repeats_cards = False
        for call, topics in outcome.reports:
            guide = guides.get(call.name, Guide())
            answers.append((yield from format_result(call, guide, topics)))
            if guide.card_topics is None or not set(topics) <= set(guide.card_topics):
                repeats_cards = False
    step = replace(build_answer_step(answers, calls), from_results=repeats_cards)
    if not answers:
        step.text = ""  # a source is credited only beside its data
    if referent := ", ".join(filter(None, (outcome.referent for outcome in outcomes))):
        step.private[REFERENT_KEY] = referent
    return step


def is_unexplained_decline(plan: Plan) -> bool:
    """Return whether `plan` declines without one of the reasons that have their own answer."""
    return plan.pseudo_function == "cannot" and DECLINE_ANSWERS_BY_REASON.keys().isdisjoint(
        plan.pseudo_arguments
    )


def format_parameter_question(parameter_name: str) -> str:
    """Return the question that asks the user for the missing value of `parameter_name`."""
    label = format_label(re.sub("^(?:from|to)_", "", parameter_name))
    return f"Which {PARAMETER_NOUNS.get(label, label)} do you mean?"


def format_pseudo_function_answer(plan: Plan, functions: FunctionsByName) -> str:
    """Return the fixed answer for the pseudo-function of `plan`, which must not be "chat".

    "help" lists `functions`, "ask" requests missing details, and "setting" and "cannot" decline.
    """
    first_argument, second_argument, *_ = [*plan.pseudo_arguments, "", ""]
    if plan.pseudo_function == "help":
        tools = [function.tool for function in select_listed_functions(functions).values()]
        descriptions = [tool.guide.purpose or tool.definition["description"] for tool in tools]
        closing = "\n\nI can also compare and combine those, and write, rewrite or explain a text."
        return "\n- ".join(["I can look up:\n", *descriptions]) + closing
    if plan.pseudo_function == "ask":
        return ASK_ANSWER
    if plan.pseudo_function == "setting" and SETTING_PATTERN.fullmatch(first_argument):
        value = " ".join(second_argument.replace("`", "").split()) or "VALUE"
        return f"I can't change settings myself. Type `/set {first_argument} {value}`."
    return DECLINE_ANSWERS_BY_REASON.get(first_argument, DECLINE_ANSWER)
