"""Estimates from its tokens' probabilities how sure a model is of a plan."""

import re
from collections.abc import Collection, Sequence

from chat_cli.turns import TokenChoice


def measure_confidence(choices: Sequence[TokenChoice], declared_topics: Collection[str]) -> float | None:
    """Return the lowest probability among the `choices` that determine the plan's meaning, or None if none.

    Text in a string is skipped: it varies harmlessly, as "now" and "today" do, and grounding checks it. So
    are numbers, punctuation, and a topic that is not among `declared_topics` and is therefore ignored.
    """
    text = "".join(choice.text for choice in choices)
    masked_text = re.sub(
        r'"[^"]*"?|\.([a-z]\w*)',
        lambda match: match[0] if match[1] in declared_topics else " " * len(match[0]),
        text,
    )
    probabilities = []
    start = 0
    for choice in choices:
        end = start + len(choice.text)
        if re.search(r"[a-z<>*/+-]", masked_text[start:end]):
            probabilities.append(choice.probability)
        start = end
    return min(probabilities, default=None)
