"""Compares a claim with facts: their labels, kind, unit, sign and digits."""

import re
from collections.abc import Iterator

from chat_cli.conversation.verification.claims import Claim
from chat_cli.conversation.verification.facts import MAX_CANDIDATE_COUNT, TEMPERATURE_FIELDS, Fact, FactIndex
from chat_cli.conversation.verification.labels import IDENTIFYING_ASPECTS, Aspect
from chat_cli.numeric_tokens import CURRENCY_CODES, NumericToken

# The factor and the offset that convert each unit to the first of its table.
UNIT_TABLES: list[dict[str, tuple[float, float]]] = [
    {"°C": (1, 0), "°F": (5 / 9, -160 / 9)},
    {"km/h": (1, 0), "kph": (1, 0), "mph": (1.609344, 0), "m/s": (3.6, 0)},
    {"mm": (1, 0), "cm": (10, 0), "inch": (25.4, 0), "inches": (25.4, 0)},
    {"GBP": (1, 0), "GBX": (0.01, 0)},
]
TABLES_BY_UNIT = {unit: table for table in UNIT_TABLES for unit in table}
CHANGE_KEY_PATTERN = re.compile("change|gain|return|growth|upside|surprise|difference|^percent$")
EXTREMES = {"high", "low"}


def find_equal_facts(token: NumericToken, index: FactIndex) -> list[Fact]:
    """Return the facts with the digits and the scale of `token`."""
    facts = [
        fact for value in token.values for fact in index.find_by_magnitude(*value)[-MAX_CANDIDATE_COUNT:]
    ]
    return [fact for fact in facts if has_same_kind(token, fact)]


def list_candidates(claim: Claim, index: FactIndex) -> list[Fact]:
    """Return the facts that the labels, the kind and the unit of `claim` can denote."""
    facts = [fact for fact in index.find_by_labels(claim.labels) if has_same_kind(claim.token, fact)]
    return [fact for fact in facts if has_same_unit(claim.token, fact) and not list_conflicts(claim, fact)]


def list_conflicts(claim: Claim, fact: Fact) -> list[Aspect]:
    """Return the aspects in which both `claim` and `fact` have labels, but none in common."""
    conflicts = []
    for aspect in IDENTIFYING_ASPECTS:
        claimed, actual = claim.labels.get(aspect), fact.labels.get(aspect)
        if claimed and actual:
            if claimed & EXTREMES and actual & EXTREMES:  # the mean high is not the mean low
                claimed &= EXTREMES
            if claimed.isdisjoint(actual):
                conflicts.append(aspect)
    return conflicts


def find_swapped_aspect(claim: Claim, fact: Fact, other: Fact) -> Aspect | None:
    """Return the one aspect in which both `claim` and `fact` differ from `other`, or None."""
    aspects = [
        aspect for aspect in IDENTIFYING_ASPECTS if fact.labels.get(aspect) != other.labels.get(aspect)
    ]
    is_comparable = fact.kind == other.kind
    if Aspect.FIELD in aspects:  # a total is not mistaken for a price
        is_similar = not fact.is_money or abs(other.value) < 3 * abs(fact.value)
        is_comparable = is_comparable and is_similar and fact.unit == other.unit
    if is_comparable and len(aspects) == 1 and aspects == list_conflicts(claim, other):
        return aspects[0] if aspects[0] in fact.labels else None
    return None


def has_same_kind(token: NumericToken, fact: Fact) -> bool:
    if token.kind == "number" or not fact.key:
        return (token.kind == "clock") == (fact.kind == "clock")
    if token.kind == "temperature":
        return fact.unit.startswith("°") or not (fact.unit or TEMPERATURE_FIELDS.isdisjoint(fact.fields))
    if token.unit == "shares":
        return not fact.fields.isdisjoint(["shares", "volume"])
    if token.kind == "measure" and fact.unit in TABLES_BY_UNIT:
        return token.unit in TABLES_BY_UNIT[fact.unit]
    return fact.kind == ("number" if token.kind in ("money", "measure") else token.kind)


def has_same_unit(token: NumericToken, fact: Fact) -> bool:
    """Return False if `token` and `fact` are in different currencies, or different units of one table."""
    units, fact_units = set(token.unit.split()), set(fact.unit.split())
    are_comparable = token.unit in TABLES_BY_UNIT.get(fact.unit, ()) or (units | fact_units) <= CURRENCY_CODES
    return not (fact.key and units and fact_units and are_comparable and units.isdisjoint(fact_units))


def has_same_sign(claim: Claim, fact: Fact) -> bool:
    """Return whether the sign of `claim`, or else a word such as "fell", allows the sign of `fact`."""
    is_change = bool(CHANGE_KEY_PATTERN.search(fact.key))
    is_signed = is_change or fact.unit.startswith("°") or "temperature" in fact.fields
    if not (fact.key and fact.value and (is_signed or (claim.token.sign and fact.value < 0))):
        return True
    if claim.token.sign:
        return (claim.token.sign < 0) == (fact.value < 0)
    directions = claim.labels.get(Aspect.DIRECTION, frozenset())
    return (
        directions != {"+" if fact.value < 0 else "-"} if is_change else fact.value > 0 or "-" in directions
    )


def iter_conversions(token: NumericToken) -> Iterator[tuple[str, float, float]]:
    """Yield each other unit for `token`, with its magnitude and rounding tolerance in that unit."""
    table = TABLES_BY_UNIT.get(token.unit, {})
    for unit in table.keys() - {token.unit}:
        (token_factor, token_offset), (factor, offset) = table[token.unit], table[unit]
        for magnitude, tolerance in token.values:
            value = (magnitude * (token.sign or 1) * token_factor + token_offset - offset) / factor
            yield unit, abs(value), tolerance * token_factor / factor


def count_similar_numbers(digits: str, other_digits: str) -> int:
    """Return how many numbers are as close to `digits` as `other_digits` is, or 0 if it is no near miss.

    A near miss has two adjacent digits swapped, or one replaced. The last one may only be rounded otherwise.
    """
    if len(digits) != len(other_digits):
        return 0
    indexes = [index for index, digit in enumerate(digits) if digit != other_digits[index]]
    if len(indexes) == 2 and indexes[1] == indexes[0] + 1 and sorted(digits) == sorted(other_digits):
        return len(digits)
    return 9 * len(digits) if len(indexes) == 1 and indexes[0] < len(digits) - 1 else 0


def format_fact(fact: Fact, token: NumericToken) -> str:
    """Return the value of `fact`, with its sign and its unit where `token` may have them wrong."""
    if fact.kind == "clock":
        return f"{int(fact.value) // 60:02}:{int(fact.value) % 60:02}"
    sign = "+" if fact.value > 0 and CHANGE_KEY_PATTERN.search(fact.key) else ""
    unit = "%" if fact.kind == "percent" else "" if has_same_unit(token, fact) else f" {fact.unit}"
    return f"{sign}{fact.value:,}".removesuffix(".0") + unit.replace(" °", "°")
