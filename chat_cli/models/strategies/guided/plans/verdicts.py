"""Decides comparisons, and formats each as its verdict followed by the figures."""

import operator
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from chat_cli.models.strategies.guided.plans.arithmetic import apply_operator
from chat_cli.models.strategies.guided.plans.values import TIME_KINDS, Value
from chat_tools.fields import Kind
from chat_tools.formatting import abridge_remarks, capitalize_first, join_with_and

COMPARATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Adjective(NamedTuple):
    comparative: str
    superlative: str
    describes_subject: bool = False  # "Oslo is colder", as opposed to "Oslo has the lower humidity"


# Each pair is for the lower and the higher value.
DEFAULT_ADJECTIVES = (Adjective("lower", "lowest"), Adjective("higher", "highest"))
TIME_ADJECTIVES = (Adjective("earlier", "earliest"), Adjective("later", "latest"))
TEMPERATURE_ADJECTIVES = (Adjective("colder", "coldest", True), Adjective("warmer", "warmest", True))
ADJECTIVES_BY_LABEL = {
    "wind": (Adjective("calmer", "calmest", True), Adjective("windier", "windiest", True)),
    "precipitation": (Adjective("drier", "driest", True), Adjective("wetter", "wettest", True)),
}


def get_number(value: Value) -> Decimal:
    return value.magnitude.value


def sort_values(values: Sequence[Value], is_descending: bool) -> list[Value]:
    return sorted(values, key=get_number, reverse=is_descending)


def describe_ranking(values: Sequence[Value], is_descending: bool) -> str:
    """Return which of `values` is the highest, or the lowest unless `is_descending`, and then the others."""
    if len(values) == 1:
        return values[0].describe()
    ranking = sort_values(values, is_descending)
    if _has_calculations_by_subject(values):
        return _describe_calculations(ranking, is_descending)
    if not all(value.record for value in values):
        return (
            _describe_threshold(*ranking[:2])
            if len(values) == 2
            else _describe_amounts(ranking, is_descending)
        )
    formatter = _RankingFormatter(values)
    winners = [value for value in ranking if get_number(value) == get_number(ranking[0])]
    others = ranking[len(winners) :]
    if not others:
        verdict = f"The {values[0].field.label} is the same"
        return f"{verdict}: {formatter.list_figures(ranking)}.{formatter.describe_shared_context()}"
    verdict = formatter.format_verdict(winners, _select_adjective(values[0], is_descending))
    if len(values) == 2:
        verdict += f", by {_format_gap(*ranking)}"
    scope = (
        f" {winners[0].scope}" if formatter.has_subjects and formatter.has_scopes and winners[0].scope else ""
    )
    figures = f"{winners[0].format_with_original()}{scope}, against {formatter.list_figures(others)}"
    return f"{verdict}: {figures}.{formatter.describe_shared_context()}"


def describe_comparison(operator_text: str, pairs: Sequence[tuple[Value, Value]], is_polar: bool) -> str:
    """Return how the two values of each of `pairs` relate, after the verdict of `operator_text`.

    Only a question that `is_polar`, and so is answered by yes or no, gets those words.
    """
    outcomes = [COMPARATORS[operator_text](get_number(left), get_number(right)) for left, right in pairs]
    sentences = [_describe_pair(left, right) for left, right in pairs]
    verdict = "Yes." if all(outcomes) else "No."
    if any(outcomes) and not all(outcomes):
        values = [left if left.record else right for left, right in pairs]
        matches = [value for value, is_true in zip(values, outcomes, strict=True) if is_true]
        names = abridge_remarks(list(map(_RankingFormatter(values).format_name, matches)))
        has_names = all(value.record for value in values)
        verdict = f"Only {join_with_and(names)}." if has_names else "Only in some cases."
    elif not is_polar:
        verdict = ""
    if len(sentences) > 1:
        return "\n- ".join([f"{verdict}\n", *abridge_remarks(sentences)]).strip()
    return f"{verdict} {sentences[0]}".strip()


def _describe_pair(left: Value, right: Value) -> str:
    if (left.record and right.record) or _has_calculations_by_subject([left, right]):
        return describe_ranking([left, right], is_descending=get_number(left) > get_number(right))
    is_right_measured = (right.record or right.working) and not (left.record or left.working)
    return _describe_threshold(right, left) if is_right_measured else _describe_threshold(left, right)


def _describe_threshold(value: Value, threshold: Value) -> str:
    statement = value.describe().removesuffix(".")
    relation = "equal to"
    if get_number(value) != get_number(threshold):
        direction = "above" if get_number(value) > get_number(threshold) else "below"
        relation = f"{_format_gap(value, threshold)} {direction}" if get_number(threshold) else direction
    subject = f"{statement}, which" if statement else value.text
    return f"{subject} is {relation} {threshold.format_with_original()}."


def _has_calculations_by_subject(values: Sequence[Value]) -> bool:
    """Return whether each of `values` is about a different subject, and any is calculated."""
    subjects = {value.subject for value in values} - {""}
    return len(subjects) == len(values) and not all(value.record for value in values)


def _describe_calculations(ranking: Sequence[Value], is_descending: bool) -> str:
    first, second, *_ = ranking
    adjective = DEFAULT_ADJECTIVES[is_descending]
    if get_number(first) == get_number(second):
        verdict = f"{first.subject} and {second.subject} are equal"
    elif len(ranking) == 2:
        verdict = f"{first.subject} is {adjective.comparative}, by {_format_gap(first, second)}"
    else:
        verdict = f"{first.subject} is the {adjective.superlative}"
    figures = [f"{value.text} for {value.subject} ({value.noun_phrase})" for value in ranking]
    return capitalize_first(
        f"{verdict}: {figures[0]}, against {join_with_and(abridge_remarks(figures[1:]))}."
    )


def _describe_amounts(ranking: Sequence[Value], is_descending: bool) -> str:
    first, *others = [value.format_with_original() for value in ranking]
    return f"{first} is the {DEFAULT_ADJECTIVES[is_descending].superlative}, against {join_with_and(others)}."


def _format_gap(first: Value, second: Value) -> str:
    gap = apply_operator("-", *sort_values([first, second], is_descending=True))
    return f"{gap.text.removesuffix('%')} percentage points" if gap.kind is Kind.PERCENT else gap.text


def _select_adjective(value: Value, is_higher: bool) -> Adjective:
    if value.kind is Kind.TEMPERATURE:
        return TEMPERATURE_ADJECTIVES[is_higher]
    if value.kind in TIME_KINDS:
        return TIME_ADJECTIVES[is_higher]
    return ADJECTIVES_BY_LABEL.get(value.field.label, DEFAULT_ADJECTIVES)[is_higher]


def _format_subject(value: Value) -> str:
    """Return the subject of `value` after its preposition, as in "in Oslo" or "for Apple"."""
    if not (value.record and value.record.subject):
        return ""
    return f"{'in' if value.record.preposition == 'in' else 'for'} {value.record.subject}"


class _RankingFormatter:
    """Names each of some values by what distinguishes it from the others, and states the rest once."""

    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values
        self.has_subjects = len({value.subject for value in values}) > 1
        self.has_scopes = len({value.scope for value in values}) > 1
        self._has_labels = len({value.field.label for value in values}) > 1

    def format_name(self, value: Value) -> str:
        if self.has_subjects:
            return value.subject
        return value.scope if self.has_scopes else f"the {value.field.label}"

    def format_verdict(self, winners: Sequence[Value], adjective: Adjective) -> str:
        names = join_with_and(abridge_remarks(list(map(self.format_name, winners))))
        degree = adjective.comparative if len(self._values) == 2 else adjective.superlative
        label = winners[0].field.label
        is_plural = len(winners) > 1
        if self.has_subjects and adjective.describes_subject:
            article = "" if len(self._values) == 2 else "the "
            return capitalize_first(f"{names} {'are' if is_plural else 'is'} {article}{degree}")
        if self.has_subjects:
            return capitalize_first(f"{names} {'have' if is_plural else 'has'} the {degree} {label}")
        if self.has_scopes:
            return f"{'It' if adjective.describes_subject else f'The {label}'} is {degree} {names}"
        return capitalize_first(f"{names} is {degree}")

    def list_figures(self, values: Sequence[Value]) -> str:
        figures = []
        for value in values:
            parts = [
                value.format_with_original(),
                f"(the {value.field.label})" if self._has_labels else "",
                _format_subject(value) if self.has_subjects else "",
                value.scope if self.has_scopes else "",
            ]
            figures.append(" ".join(filter(None, parts)))
        return join_with_and(abridge_remarks(figures)).removesuffix(".")

    def describe_shared_context(self) -> str:
        """Return a space and a sentence with what all the values share, or "" if the verdict says it all."""
        value = self._values[0]
        parts = [
            "" if self.has_subjects else _format_subject(value),
            "" if self.has_scopes else value.scope,
        ]
        if not any(parts) and not _select_adjective(value, True).describes_subject:
            return ""
        label = "figures" if self._has_labels else value.field.label
        return f" That compares the {' '.join(filter(None, [label, *parts]))}."
