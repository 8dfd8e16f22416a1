"""Repairs a single call whose argument is in the wrong position, without a further request to the model."""

import json
import re

from chat_cli.models.strategies.guided.plans.nodes import Plan
from chat_cli.models.strategies.guided.questions import TIME_HINT_PATTERN
from chat_tools.text.mentions import is_date_phrase


def move_refused_argument(plan: Plan, error_message: str) -> str:
    """Return the text of `plan` with the argument that `error_message` quotes as a time or a topic, or ""."""
    if len(plan.lookups) != 1 or plan.expressions != plan.lookups:
        return ""
    [lookup] = plan.lookups
    function = lookup.function
    quotations = re.findall("“(.+?)”", error_message)
    for key, argument in lookup.arguments.items():
        if not (isinstance(argument, str) and any(text in argument for text in quotations)):
            continue
        literal = json.dumps(argument, ensure_ascii=False)
        if key in function.tool.guide.quoted:
            if is_date_phrase(argument) and list(function.parameter_schemas)[:2] == [key, "when"]:
                return plan.text.replace(f"({literal})", f'("", {literal})')
        elif (topic := function.find_name(argument.replace(" ", "_"))) and not TIME_HINT_PATTERN.search(
            argument
        ):
            return f"{plan.text.replace(literal, '""')}.{topic}"
    return ""
