"""Finds the source of each number in an answer, or else the result that contradicts it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from chat_cli.conversation.verification import matching
from chat_cli.conversation.verification.arithmetic import compute_corrections
from chat_cli.conversation.verification.claims import Claim, ClaimParser
from chat_cli.conversation.verification.contradictions import AnswerState, ContradictionSearch
from chat_cli.conversation.verification.facts import Fact, FactIndex
from chat_cli.conversation.verification.labels import CONTEXT_ASPECTS, Aspect
from chat_cli.numeric_tokens import NumericToken
from chat_cli.turns import Turn

# A conditional, or a table row for a scenario such as "| −10%".
HYPOTHESIS_PATTERN = re.compile(
    r"(?i)\b(?:if|would(?! you| like)|wenn|würde|si|se|als)\b|'d (?!like)|^\| ?[-−+]\d"
)
DECIMAL_COMMA_PATTERN = re.compile(r"\d,\d\d?(?![\d,])")
FACTOR_PATTERN = re.compile(r"(?<![\d.,])(1[,.]?0{1,3})(?![.,]?\d)( ?%)?")
# A number without a label is taken for the second of each pair.
IMPLIED_KEYS = {"open": "price", "previous_close": "price", "feels_like": "temperature"}


class Finding(NamedTuple):
    """What the check found for one number or link."""

    token: NumericToken
    source: str = ""  # where it came from, if that is known
    is_unverified: bool = False
    correction: str = ""  # a clause with the right value


class AnswerChecker:
    """Checks one answer to the last of `turns`. Its lines must be passed to `check_line` in order."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._index = FactIndex(turns)
        self._parser = ClaimParser(self._index.lexicon)
        scales = _find_scales(" ".join(turn.typed_text for turn in turns))
        is_hypothetical = bool(HYPOTHESIS_PATTERN.search(turns[-1].typed_text))
        self._state = AnswerState(scales, is_hypothetical)

    def check_line(self, line: str) -> list[Finding]:
        claims = list(map(self._drop_unrelated_fields, self._parser.parse_line(line)))
        self._state.scales |= _find_scales(line)
        if not claims:
            return []
        self._state.is_hypothetical |= bool(HYPOTHESIS_PATTERN.search(line))
        self._state.has_decimal_comma |= bool(DECIMAL_COMMA_PATTERN.search(line))
        sources = list(map(self._find_sources, claims))
        if line.startswith(("|", "- ")) and (inferred := _infer_labels(claims, sources)):
            claims, sources = inferred, list(map(self._find_sources, inferred))
        for claim, facts in zip(claims, sources, strict=True):
            self._state.stated_facts.update(
                fact for fact in facts if matching.has_same_unit(claim.token, fact)
            )
        recomputed = compute_corrections(line)
        return [self._check_claim(*pair, recomputed) for pair in zip(claims, sources, strict=True)]

    def _check_claim(
        self, claim: Claim, sources: Sequence[Fact], recomputed: dict[int, float | None]
    ) -> Finding:
        token = claim.token
        if token.kind == "link":
            return Finding(token, "a result") if token.text in self._index.links else Finding(token, "", True)
        if not token.values:  # such as a version number
            return Finding(token)
        is_calculated = token.start in recomputed and recomputed[token.start] is None
        if is_calculated and not matching.find_equal_facts(token, self._index):
            return Finding(token, "the calculation")
        if sources:
            fact = self._find_implied_fact(claim, sources)
        else:
            fact = ContradictionSearch(claim, self._index, self._state).find_fact()
        if fact:
            return Finding(token, "", True, f"the data has {matching.format_fact(fact, token)}")
        if (result := recomputed.get(token.start)) is not None:
            return Finding(token, "", True, f"the calculation gives {round(result, 4):,}".removesuffix(".0"))
        if sources:
            return Finding(token, f"{sources[0].source}: {sources[0].key}".removesuffix(": "))
        return Finding(token)

    def _drop_unrelated_fields(self, claim: Claim) -> Claim:
        """Return `claim` without the fields of another kind than its number, as "rain" is in "rain, 5°C"."""
        fields = frozenset(
            label
            for label in claim.labels.get(Aspect.FIELD, ())
            for fact in self._index.samples_by_field.get(label, {}).values()
            if matching.has_same_kind(claim.token, fact)
        )
        return claim.with_fields(fields)

    def _find_sources(self, claim: Claim) -> list[Fact]:
        """Return the facts that `claim` agrees with in every respect."""
        facts = [
            fact
            for fact in matching.find_equal_facts(claim.token, self._index)
            if matching.has_same_unit(claim.token, fact) and matching.has_same_sign(claim, fact)
        ]
        for unit, magnitude, tolerance in matching.iter_conversions(claim.token):
            facts += [
                fact for fact in self._index.find_by_magnitude(magnitude, tolerance) if fact.unit == unit
            ]
        return [fact for fact in facts if not matching.list_conflicts(claim, fact)]

    def _find_implied_fact(self, claim: Claim, sources: Sequence[Fact]) -> Fact | None:
        """Return the price, for one, if `claim` names no field and gives the opening price in its place."""
        keys = frozenset(IMPLIED_KEYS.get(fact.key, "") for fact in sources)
        if "" in keys or not claim.labels.get(Aspect.FIELD, keys) <= keys:
            return None
        implied_claim = claim._replace(labels=sources[0].labels).with_fields(keys)
        for fact in matching.list_candidates(implied_claim, self._index):
            if fact.key in keys and fact not in self._state.stated_facts:
                return fact
        return None


def _find_scales(text: str) -> set[float]:
    """Return the powers of ten by which the numbers in `text`, such as 100 and 10%, can scale an amount."""
    scales = set()
    for digits, percent_sign in FACTOR_PATTERN.findall(text):
        exponent = digits.count("0")
        scales |= {10 ** (exponent - 2)} if percent_sign else {10**exponent, 10**-exponent}
    return scales


def _infer_labels(claims: Sequence[Claim], sources: Sequence[Sequence[Fact]]) -> list[Claim]:
    """Return a row's `claims` with the subject or day of all its numbers but one, or [] if there is none.

    The row may name it in a way that the results do not, such as in Japanese.
    """
    for aspect in CONTEXT_ASPECTS:
        label_sets = [{fact.labels.get(aspect) for fact in facts} for facts in sources]
        counts = Counter(label for labels in label_sets if len(labels) == 1 for label in labels if label)
        if len(counts) == 2 and not any(aspect in claim.labels for claim in claims):
            (label, count), (_, other_count) = counts.most_common()
            if count > other_count == 1:
                return [claim._replace(labels={**claim.labels, aspect: label}) for claim in claims]
    return []
