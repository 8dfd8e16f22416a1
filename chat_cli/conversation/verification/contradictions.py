"""The rules by which a fact contradicts a claim. Each requires evidence that the claim means that fact."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from chat_cli.conversation.verification import matching
from chat_cli.conversation.verification.claims import Claim
from chat_cli.conversation.verification.facts import MAX_CANDIDATE_COUNT, Fact, FactIndex
from chat_cli.conversation.verification.labels import CONTEXT_ASPECTS, Aspect

CALCULATED_FIELDS = {"change", "value", "cost"}  # an answer often works out its own
MIN_DISTINCTIVE_DIGIT_COUNT = 3  # with fewer, a number often equals another by chance
MAX_COINCIDENCE_PROBABILITY = 0.15  # that an unrelated number is a near miss of one of the candidates
MAX_VALUE_RATIO = 3  # a number that is further from a fact is usually another quantity
SCALES = (10, 100, 1000, 0.1, 0.01, 0.001)
BARE_NUMBER_SCALES = (10, 1000, 0.1)  # it may be in cents, or precede an unknown word for "thousand"


@dataclass
class AnswerState:
    """What an answer and its question have said, up to the end of the current line."""

    scales: set[float]  # such as 10 for "10 shares", and 0.1 for "10%"
    is_hypothetical: bool
    has_decimal_comma: bool = False
    # Once a fact's true value is stated, another number with its labels is a what-if or a total.
    stated_facts: set[Fact] = field(default_factory=set)


class ContradictionSearch:
    """Looks for the fact that `claim`, which no fact supports, misstates."""

    def __init__(self, claim: Claim, index: FactIndex, state: AnswerState) -> None:
        self._claim = claim
        self._index = index
        self._state = state
        self._value, self._tolerance = claim.token.values[-1 if state.has_decimal_comma else 0]
        self._digits = str(round(self._value / self._tolerance * 0.5001)) if self._tolerance else ""
        self._is_distinctive = len(self._digits.rstrip("0")) >= MIN_DISTINCTIVE_DIGIT_COUNT
        # A word near a number may name another field than the number's own.
        self._loose_claim = claim.with_fields(frozenset()) if self._is_distinctive else claim
        self._equal_facts = [fact for fact in matching.find_equal_facts(claim.token, index) if fact.key]

    def find_fact(self) -> Fact | None:
        token = self._claim.token
        if len(self._index.find_by_magnitude(self._value, self._tolerance)) > MAX_CANDIDATE_COUNT:
            return None  # its source may be among those that were not compared
        needs_field = (
            token.is_count or token.kind == "clock" or (token.kind == "percent" and len(self._digits) == 1)
        )
        if needs_field and Aspect.FIELD not in self._claim.labels:
            return None
        if not self._is_distinctive and (token.kind == "money" or not self._value):
            return None
        return (
            self._find_other_notation()
            or self._find_swap()
            or self._find_near_miss()
            or self._find_other_value()
        )

    @cached_property
    def _candidates(self) -> list[Fact]:
        return matching.list_candidates(self._claim, self._index)

    def _is_stated(self, fact: Fact) -> bool:
        return fact in self._state.stated_facts

    def _is_named(self, fact: Fact) -> bool:
        """Return whether the claim is given as the value of the field of `fact`."""
        fields = self._claim.labels.get(Aspect.FIELD, frozenset()) - CALCULATED_FIELDS
        return Aspect.FIELD in self._claim.adjacent_aspects and not fields.isdisjoint(fact.fields)

    def _find_other_notation(self) -> Fact | None:
        """Return a fact with the claim's digits, but another sign, unit or currency."""
        token = self._claim.token
        has_context = not self._claim.labels.keys().isdisjoint(CONTEXT_ASPECTS)
        for fact in self._equal_facts:
            # A hundred shares cost in pounds what one does in pence.
            has_other_unit = not matching.has_same_unit(token, fact) and fact.unit != "GBX"
            is_misstated = has_other_unit or not matching.has_same_sign(self._claim, fact)
            is_likely = not self._is_stated(fact) and (has_other_unit or has_context or self._is_named(fact))
            is_identified = self._is_distinctive or (is_likely and token.kind != "number")
            if is_misstated and is_identified and not matching.list_conflicts(self._loose_claim, fact):
                return fact
        return None

    def _find_swap(self) -> Fact | None:
        """Return the fact in whose place the claim gives that of another subject, day or field."""
        unstated_facts = [fact for fact in self._candidates if not self._is_stated(fact)]
        for other, fact in product(self._equal_facts, unstated_facts):
            aspect = matching.find_swapped_aspect(self._claim, fact, other)
            if aspect is Aspect.FIELD and self._is_named(fact):
                return fact
            is_identified = self._is_distinctive or aspect in self._claim.adjacent_aspects
            is_implied = "change" not in fact.fields or not self._claim.labels.keys() <= set(CONTEXT_ASPECTS)
            if aspect and fact.key == other.key and is_identified and (is_implied or fact.kind == "percent"):
                return fact
        return None

    def _find_near_miss(self) -> Fact | None:
        """Return a fact that the claim gives with an error in its digits or its scale."""
        has_evidence = self._claim.labels or len(self._digits) > MIN_DISTINCTIVE_DIGIT_COUNT
        if self._equal_facts or not (self._is_distinctive and has_evidence):
            return None
        is_labelled = Aspect.SUBJECT in self._claim.labels or Aspect.FIELD in self._claim.labels
        if fact := self._select_near_miss(self._candidates, may_be_rounded=is_labelled):
            return fact
        return self._select_near_miss(matching.list_candidates(self._loose_claim, self._index), False)

    def _select_near_miss(self, candidates: Sequence[Fact], may_be_rounded: bool) -> Fact | None:
        """Return a near miss among `candidates`. Unless `may_be_rounded`, it has the claim's precision."""
        digit_count = len(self._digits)
        step = self._value / int(self._digits)
        candidate_count = len({fact.value for fact in candidates if not self._is_stated(fact)}) or 1
        for fact in candidates:
            scale = self._find_scale(fact, step)
            step_count = abs(fact.value) * scale / step
            similar_count = digit_count
            if scale == 1:
                similar_count = matching.count_similar_numbers(self._digits, str(round(step_count)))
            if not 0 < similar_count * candidate_count / 10**digit_count < MAX_COINCIDENCE_PROBABILITY:
                continue
            # A sum or a difference often shares all but one digit with a term, but seldom has two swapped.
            if scale == 1 and similar_count == digit_count > MIN_DISTINCTIVE_DIGIT_COUNT:
                return fact
            if not self._is_stated(fact) and (may_be_rounded or abs(step_count - round(step_count)) < 1e-6):
                return fact
        return None

    def _find_scale(self, fact: Fact, step: float) -> float:
        """Return the power of ten by which the claim wrongly scales `fact`, to within `step`, or else 1."""
        for scale in BARE_NUMBER_SCALES if self._claim.token.kind == "number" else SCALES:
            if abs(abs(fact.value) * scale - self._value) <= step * 0.51:
                has_shares = any(
                    other.key == "shares"
                    and other.labels.get(Aspect.SUBJECT) == fact.labels.get(Aspect.SUBJECT)
                    for other in self._index.find_by_magnitude(max(scale, 1 / scale), 0.001)
                )
                is_explained = fact.is_money and (has_shares or scale in self._state.scales)
                return 1 if is_explained else scale
        return 1

    def _find_other_value(self) -> Fact | None:
        """Return the one fact that the claim's labels name, if the claim differs from it beyond rounding."""
        if self._state.is_hypothetical or Aspect.DIRECTION in self._claim.labels:  # a threshold or a change
            return None
        # "Price" fits the previous close too, but names the fact that has no further label.
        label_count = min((len(fact.fields) for fact in self._candidates if fact.fields), default=0)
        facts = [fact for fact in self._candidates if len(fact.fields) == label_count]
        if len({fact.value for fact in facts}) != 1 or any(map(self._is_stated, facts)):
            return None
        fact = facts[-1]
        is_in_scope = Aspect.SUBJECT in self._claim.labels or fact in self._index.current_facts
        is_comparable = self._value / MAX_VALUE_RATIO < abs(fact.value) < self._value * MAX_VALUE_RATIO
        is_different = is_comparable and 3 * self._tolerance < abs(abs(fact.value) - self._value)
        return fact if is_in_scope and is_different and self._is_named(fact) else None
