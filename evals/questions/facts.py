"""The expectations that a label expands to: required values, other true values, and checks on the text."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from evals.questions.answers import ParsedAnswer

type AnswerCheck = Callable[[ParsedAnswer], bool]


class TrueValue(NamedTuple):
    """A ground-truth number that an answer may state."""

    field: str
    value: float
    unit: str = ""  # if empty, any unit matches
    subject: str = ""  # a pattern for the company or place that it belongs to
    tolerance: float = 0  # for rounding between the service and the answer


class Fact(NamedTuple):
    """One part of a correct answer."""

    subjects: Sequence[str] = ()  # patterns that must all occur
    expected_values: Sequence[TrueValue] = ()  # one of these must be stated
    allowed_values: Sequence[TrueValue] = ()  # these may also be stated
    substitute_check: AnswerCheck | None = None  # accepts text in place of an expected value
    required_checks: Mapping[str, AnswerCheck] = {}  # keyed by what is missing if the check fails
    forbidden_checks: Mapping[str, AnswerCheck] = {}  # keyed by what is false if the check passes
    allowed_dates: Sequence[tuple[date, date]] = ()  # pairs of a date and its place's today; if empty, any
    allows_any_time: bool = True  # whether clock times, such as a quote's, are unchecked
    allows_any_number: bool = False  # whether numbers, such as a calculation's steps, are unchecked
    is_decline: bool = False
