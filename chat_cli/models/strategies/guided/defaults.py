"""Corrects the place, the time and the topic that a model assumed, where the question states none."""

import json
import re
from collections.abc import Sequence

from chat_cli.models.strategies.guided import history, questions
from chat_cli.models.strategies.guided.plans.nodes import Lookup, Plan
from chat_cli.turns import Turn

# A last argument that is a date without a year, which a tool would take for the next one.
YEARLY_DATE_PATTERN = re.compile(
    r'(?i)(?<=, )"((?:christmas|new year\'?s?)(?: day| eve)?|halloween|thanksgiving|easter'
    r'|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?(?:st|nd|rd|th)?)"(?=\))'
)


def apply_defaults(plan: Plan, turns: Sequence[Turn]) -> str:
    """Return the text of `plan`, which answers the last of `turns`, with its assumptions corrected."""
    if not plan.lookups or not all(lookup.function.tool.guide.continues_subject for lookup in plan.lookups):
        return plan.text
    question = turns[-1].typed_text[: history.MAX_QUESTION_LENGTH]
    text = plan.text
    if len(plan.lookups) == 1:
        text = _apply_previous_subject(text, plan.lookups[0], turns)
    if plan.expressions == plan.lookups[:1] and text.endswith(")"):
        text += _find_topic_suffix(plan.lookups[0], question)
    if questions.is_about_past(question):
        return YEARLY_DATE_PATTERN.sub(r'"last \1"', text)
    if questions.can_contain_time(question):
        return text
    if questions.is_about_future(question):
        text = text.replace('"now"', '"today"')
    visible_text = history.collect_visible_text(turns).lower()
    # A model copies such a day from an example.
    return re.sub(
        '"(tomorrow|tonight|yesterday)"',
        lambda match: match[0] if match[1] in visible_text else '"today"',
        text,
    )


def _find_topic_suffix(lookup: Lookup, question: str) -> str:
    """Return the topic that the polar `question` names, as ".rain" for "is it raining?", or else ""."""
    stems = re.findall(r"(\w+?)(?:ing|y)?\b", question.lower())
    topics = [topic for topic in lookup.function.tool.topics if topic in stems]
    is_polar = re.match(r"(?i)(?:is|will|does|did)\b", question)
    return f".{topics[0]}" if is_polar and len(topics) == 1 else ""


def _apply_previous_subject(text: str, lookup: Lookup, turns: Sequence[Turn]) -> str:
    """Return the plan `text` with the previous turn's subject, if `lookup` asks for a detail of none."""
    function = lookup.function
    key = next(iter(function.parameter_schemas))
    previous_calls = [call for turn in turns[-2:-1] for call in turn.calls]
    if len(previous_calls) != 1 or key in lookup.arguments or not lookup.topics:
        return text
    [call] = previous_calls
    is_continued = call.name == function.tool.name and call.final_result.ok and key in call.arguments
    if not is_continued or questions.can_mean_own_location(turns[-1].typed_text):
        return text
    subject = json.dumps(call.arguments[key], ensure_ascii=False)
    return re.sub(rf'\b{function.name}\((?:""|(?=\)))', lambda _: f"{function.name}({subject}", text)
