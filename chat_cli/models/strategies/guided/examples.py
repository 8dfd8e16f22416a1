"""The example dialogs of the planning prompt, and the selection of those that resemble a question.

The fixed prompt has the common dialogs. Each further token would delay the first start and every answer, so a
supplementary dialog is added only to a question that it resembles more than any common one does.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from chat_cli.models.strategies.guided.plans.functions import AGGREGATE_NAMES, PSEUDO_FUNCTIONS
from chat_tools.examples import list_example_paths
from chat_tools.text.normalization import strip_accents

PSEUDO_FUNCTION_EXAMPLES_PATH = Path(__file__).with_name("pseudo_function_examples.txt")
SUPPLEMENTARY_HEADING = "\n# Supplementary\n"
STRING_PATTERN = r'"[^"]*"'
FIRST_EXAMPLE_COUNT = 2
RETRY_EXAMPLE_COUNT = 3
MIN_SCORE = 0.2
MIN_FAMILIAR_SCORE = 0.45  # for a plan of a form that the fixed prompt already shows
MAX_PLAIN_WORD_COUNT = 11  # a longer question is seldom a plain look-up, so any likeness helps
MIN_ADVANTAGE = 1.2  # the ratio of a supplementary example's score to the best common one's
SHORT_QUESTION_PENALTY = 25  # added to each squared norm, so that one shared word is no close match
# A short question with none of these and no comparative is a plain look-up. An example of an
# expression would only mislead the model.
EXPRESSION_CUES = """% plus more most which who where if or vs my that there much many far long up down
above below over under beat since compare rank difference gap ratio average total worth enough afford hq
headquarters office based frost freeze double half daylight"""
STOP_TOKENS = {
    *("a", "an", "the", "is", "s", "it", "be", "to", "of", "in", "on", "at", "for", "me", "please"),
    *("what", "whats", "will", "right", "now", "like", "give", "tell", "show", "know", "ok", "okay"),
}


class Example(NamedTuple):
    """One question of a dialog, and its plan."""

    question: str
    plan: str
    text: str  # the dialog up to and including this plan
    features: frozenset[str]

    @property
    def form(self) -> str:
        """The plan without its subjects, times and numbers."""
        if self.plan.startswith("cannot("):
            return self.plan
        return re.sub(rf"{STRING_PATTERN}|\d+", "_", self.plan)


class Dialog(NamedTuple):
    examples: Sequence[Example]
    is_common: bool

    @property
    def text(self) -> str:
        return self.examples[-1].text


def list_function_names(plan_text: str) -> set[str]:
    return set(re.findall(r"(\w+)\(", re.sub(STRING_PATTERN, "", plan_text))) - set(AGGREGATE_NAMES)


def _is_expression(plan_text: str) -> bool:
    """Return whether `plan_text` has an operator, an aggregate or a nested call."""
    return bool(re.search(r" [-+*/<>]|\([^)]*\(", re.sub(STRING_PATTERN, "", plan_text)))


def _extract_features(question: str, previous_plan: str = "", ignored_text: str = "") -> frozenset[str]:
    """Return the stems of `question`, their pairs, and the functions that `previous_plan` calls.

    The words of `ignored_text` are omitted.
    """
    ignored_stems = set(_list_stems(ignored_text)) - {"0", "%", "COMPARATIVE", "SUPERLATIVE", "CURRENCY"}
    stems = ["*" if stem in ignored_stems else stem for stem in _list_stems(question)]
    pairs = [f"{first} {second}" for first, second in pairwise(stems) if "*" not in (first, second)]
    functions = [f"after {name}()" for name in list_function_names(previous_plan)]
    return frozenset([*stems, *pairs, *functions]) - {"*"}


def _list_stems(text: str) -> list[str]:
    """Return the words of `text` without their suffixes, with "0" for each number."""
    text = re.sub(r"per ?cent(?:age)?", "%", strip_accents(text.lower()))
    stems = []
    for word in re.findall(r"[a-z]+|%|0", re.sub(r"\d[\d.,:]*", "0", text)):
        if re.fullmatch("(?:dollar|euro|pound|franc|rupee|peso)s?|yen|yuan|usd|eur|gbp", word):
            stems.append("CURRENCY")
        elif word not in STOP_TOKENS:
            stems.append(re.sub(r"(?<=\w{3})(?:ing|ed|ie[rs]|iest|est|er|es|s|y|e)$", "", word))
        if re.fullmatch(r"most|least|best|worst|\w{3,}est", word):
            stems.append("SUPERLATIVE")
        elif re.fullmatch(
            r"more|less|better|worse|than|(?:high|low|warm|cold|cool|hott|wett|bigg|cheap|larg|\w+i)er", word
        ):
            stems.append("COMPARATIVE")
    return stems


def _parse_dialog(text: str, is_common: bool) -> Dialog:
    examples: list[Example] = []
    for match in re.finditer(r"Q: (.*)\nA: (.*)", text):
        question, plan = match.groups()
        # A subject that the plan copies says nothing about the type of the question.
        copied_text = (
            " ".join(re.findall(r'\((?:\[[^\]]*\]|"[^"]*")', plan))
            if not plan.startswith(("calc", "search"))
            else ""
        )
        features = _extract_features(question, examples[-1].plan if examples else "", copied_text)
        examples.append(Example(question, plan, f"{text[: match.end()]}\n", features))
    return Dialog(examples, is_common)


@cache
def _load_dialogs() -> list[Dialog]:
    dialogs = []
    for path in [*list_example_paths(), PSEUDO_FUNCTION_EXAMPLES_PATH]:
        common_text, supplementary_text = path.read_text("utf-8").split(SUPPLEMENTARY_HEADING)
        for section, is_common in ((common_text, True), (supplementary_text, False)):
            dialogs += [_parse_dialog(text, is_common) for text in section.strip().split("\n\n")]
    return dialogs


def list_dialogs(function_names: Collection[str]) -> list[Dialog]:
    """Return the stored dialogs that call no function outside `function_names`, except pseudo-functions."""
    allowed_names = {*function_names, *PSEUDO_FUNCTIONS}
    return [
        dialog
        for dialog in _load_dialogs()
        if all(list_function_names(example.plan) <= allowed_names for example in dialog.examples)
    ]


@cache
def _compute_weights() -> dict[str, float]:
    """Return the inverse document frequency of each feature of the examples. A pair has half its weight."""
    examples = [example for dialog in _load_dialogs() for example in dialog.examples]
    counts = Counter(feature for example in examples for feature in example.features)
    return {
        feature: math.log(len(examples) / count) / (2 if " " in feature and "()" not in feature else 1)
        for feature, count in counts.items()
    }


def _compute_similarity(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the cosine of two sets of features. A feature that no example has is ignored."""
    weights = _compute_weights()

    def sum_squares(features: frozenset[str]) -> float:
        return math.fsum(weights.get(feature, 0) ** 2 for feature in features)

    norms = [sum_squares(features) + SHORT_QUESTION_PENALTY for features in (first, second)]
    return sum_squares(first & second) / math.sqrt(math.prod(norms))


def select_examples(dialogs: Sequence[Dialog], question: str, previous_plan: str, is_retry: bool) -> str:
    """Return the text of the supplementary `dialogs` that resemble `question`, the closest last.

    `previous_plan` is "" at the start of a conversation. Unless `is_retry`, each dialog must be closer than
    every common one.
    """
    features = _extract_features(question, previous_plan)
    common_examples = [example for dialog in dialogs if dialog.is_common for example in dialog.examples]
    common_forms = {example.form for example in common_examples}
    common_score = max(
        (_compute_similarity(features, example.features) for example in common_examples), default=0
    )
    new_stems = set(_list_stems(question)) - {"0"}
    is_long = len(question.split()) > MAX_PLAIN_WORD_COUNT
    follows_expression = _is_expression(previous_plan)
    has_cue = not features.isdisjoint(_list_stems(EXPRESSION_CUES))
    is_plain = not (is_retry or is_long or follows_expression or has_cue)
    if is_plain:  # an example must share a word that the closest common one lacks
        new_stems -= max(
            (example.features & new_stems for example in common_examples), key=len, default=set()
        )
    matches = []
    for dialog in dialogs:
        if dialog.is_common:
            continue
        candidates = dialog.examples if previous_plan else dialog.examples[:1]
        candidates = [example for example in candidates if not (is_plain and _is_expression(example.plan))]
        if not is_retry:  # the previous plan alone is no likeness
            candidates = [example for example in candidates if not example.features.isdisjoint(new_stems)]
        if candidates:
            matches.append(
                max((_compute_similarity(features, example.features), example) for example in candidates)
            )
    matches.sort(key=lambda match: match[0])
    if is_retry:
        return "\n".join(example.text for score, example in matches[-RETRY_EXAMPLE_COUNT:] if score)
    texts = []
    for score, example in matches[-FIRST_EXAMPLE_COUNT:]:
        min_score = MIN_FAMILIAR_SCORE if example.form in common_forms else MIN_SCORE
        if is_long:
            min_score /= 2
        if score >= max(min_score, common_score * MIN_ADVANTAGE):
            texts.append(example.text)
    return "\n".join(texts)
