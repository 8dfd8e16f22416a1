"""Indexes the numbers in a conversation's results, each with the labels that its keys and records give it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from chat_cli.conversation.verification.labels import DAYS, Aspect, Labels, load_vocabulary, split_terms
from chat_cli.numeric_tokens import CURRENCY_CODES, MAX_NUMBER_LENGTH, find_numeric_tokens
from chat_cli.turns import Turn
from chat_tools.text.time_vocabulary import WEEKDAYS

SUBJECT_KEYS = ("symbol", "ticker", "name", "place", "city", "location", "company", "item", "label")
SUBJECT_STOPWORDS = {"the", "inc", "corp", "corporation", "company", "co", "plc", "ltd", "group", "usd"}
TEMPERATURE_FIELDS = {"high", "low", "mean", "feels_like", "temperature"}
VAGUE_KEYS = {"shares", "amount", "total", "rate", "index", "week", "result", "count"}
DIGIT_OR_LINK_PATTERN = re.compile(r"\d|://")
PERCENT_TERMS = {"percent", "percentage", "pct"}
MAX_DAY_TEXT_LENGTH = 80
MAX_CANDIDATE_COUNT = 200
USER_SOURCE = "your words"


@dataclass(slots=True, eq=False)
class Fact:
    """One number. For a time of day, `value` is in minutes after midnight."""

    source: str  # a tool's name, or USER_SOURCE
    labels: Labels
    key: str = ""  # empty for a number in a sentence, which supports a claim but never contradicts one
    value: float = 0
    kind: str = "number"  # or percent, or clock
    unit: str = ""  # a unit such as °C, or the possible currency codes, separated by spaces

    @property
    def is_money(self) -> bool:
        return self.unit[:3] in CURRENCY_CODES

    @property
    def fields(self) -> frozenset[str]:
        return self.labels.get(Aspect.FIELD, frozenset())


@lru_cache(maxsize=1024)
def _list_field_labels(key: str) -> frozenset[str]:
    """Return the vocabulary's fields that any words of `key` name, or else `key` as a phrase."""
    terms = [word for word in split_terms(key) if word not in PERCENT_TERMS]
    phrases = [" ".join(terms[index : index + length]) for index in range(len(terms)) for length in (1, 2)]
    entries = [load_vocabulary().get(phrase, {}).get(Aspect.FIELD, ()) for phrase in phrases]
    return frozenset().union(*entries) or frozenset([" ".join(terms)]) - {""}


def _find_days(record: dict[str, Any]) -> frozenset[str]:
    """Return the names of the one day that the short texts of `record` are about."""
    for keys in (("weekday", "when"), ("on",), ("period",)):
        text = " ".join(str(record[key])[:MAX_DAY_TEXT_LENGTH] for key in keys if key in record)
        days = frozenset(split_terms(text) if text else ()).intersection(DAYS)
        if days and len(days.intersection(WEEKDAYS)) <= 1:
            return days
    return frozenset()


def _find_currencies(record: dict[str, Any], default: str) -> dict[str, str]:
    """Return the currency codes for each key of `record`: its own, an adjacent one, or else `default`."""
    codes = {
        key: value for key, value in record.items() if isinstance(value, str) and value in CURRENCY_CODES
    }
    default = str(record.get("currency") or default or " ".join(codes.values()))
    currencies = dict.fromkeys(record, default)
    keys = list(record)
    for key, code in codes.items():
        if key.endswith("_currency") and key.removesuffix("_currency") in record:
            currencies[key.removesuffix("_currency")] = code
        elif not key.endswith("currency"):  # as in "amount": 5, "from": "EUR"
            index = keys.index(key)
            currencies |= dict.fromkeys(keys[max(0, index - 1) : index + 2], code)
    return currencies


class FactIndex:
    """The facts and links in the questions and results of `turns`, and the phrases that refer to them."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.links: set[str] = set()
        self.lexicon = dict(load_vocabulary())
        self._facts_by_label: dict[tuple[Aspect, str], list[Fact]] = defaultdict(list)
        self.samples_by_field: dict[str, dict[str, Fact]] = defaultdict(dict)  # one for each kind and unit
        self._facts: list[Fact] = []
        turn_start_index = 0
        for turn in turns:
            turn_start_index = len(self._facts)
            self._add_text(turn.question, Fact(USER_SOURCE, {}))
            for call in turn.calls:
                self._add_value(call.final_result.value, Fact(call.name, {}), {})
        self.current_facts = set(self._facts[turn_start_index:])  # those of the last turn
        self._keyed_facts = [fact for fact in self._facts if fact.key]
        self._facts.sort(key=lambda fact: abs(fact.value))
        self._magnitudes = [abs(fact.value) for fact in self._facts]

    def find_by_labels(self, labels: Labels) -> list[Fact]:
        """Return the latest facts with the rarest aspect of `labels`, or with none, the latest of all."""
        groups = [
            [self._facts_by_label.get((aspect, label), []) for label in sorted(labels[aspect])]
            for aspect in labels
        ]
        group = min(filter(any, groups), key=lambda group: sum(map(len, group)), default=[self._keyed_facts])
        return [fact for facts in group for fact in facts[-MAX_CANDIDATE_COUNT:]]

    def find_by_magnitude(self, magnitude: float, tolerance: float) -> list[Fact]:
        start = bisect_left(self._magnitudes, magnitude - tolerance)
        return self._facts[start : bisect_right(self._magnitudes, magnitude + tolerance, start)]

    def _add_fact(self, fact: Fact) -> None:
        self._facts.append(fact)
        for label in fact.fields:
            self.samples_by_field[label][fact.kind + fact.unit] = fact
        for aspect, labels in fact.labels.items() if fact.key else ():
            for label in labels:
                self._facts_by_label[aspect, label].append(fact)

    def _add_text(self, text: str, template: Fact) -> None:
        for token in find_numeric_tokens(text):
            if token.kind == "link":
                self.links.add(token.text)
            key = template.key if token.text == text else ""
            labels = template.labels if key else {}
            kind = token.kind if token.kind in ("percent", "clock") else "number"
            for magnitude, _ in token.values[: 1 if key else None]:
                self._add_fact(
                    Fact(template.source, labels, key, magnitude * (token.sign or 1), kind, token.unit)
                )

    def _add_value(self, value: Any, template: Fact, units: dict[str, Any]) -> None:
        """Index `value`. `units` is the nearest enclosing "units" object, which has a unit for each field."""
        if isinstance(value, dict):
            self._add_record(value, template, units)
        elif isinstance(value, list):
            for item in value:
                self._add_value(item, template, units)
        elif isinstance(value, str) and DIGIT_OR_LINK_PATTERN.search(value):
            self._add_text(value, template)
        elif type(value) in (int, float) and abs(value) < 10**MAX_NUMBER_LENGTH:
            key = template.key or "result"
            self._add_fact(Fact(template.source, template.labels, key, value, template.kind, template.unit))

    def _add_record(self, record: dict[str, Any], parent: Fact, units: dict[str, Any]) -> None:
        labels = dict(parent.labels)
        if subject := self._add_subject(record):
            labels[Aspect.SUBJECT] = subject
        if days := _find_days(record) or (parent.key in DAYS and frozenset([parent.key])):
            labels[Aspect.DAY] = days
        if isinstance(record.get("units"), dict):
            units = record["units"]
        # "high" describes the numbers of {"high": {"price": 5}}, but "today" and "total" are no fields.
        parent_fields = frozenset() if subject or days else parent.fields
        for key, currency in _find_currencies(record, parent.unit).items():
            fields = _list_field_labels(key)
            is_number = type(record[key]) in (int, float)
            for phrase in fields - VAGUE_KEYS if is_number else ():
                self.lexicon.setdefault(phrase, {Aspect.FIELD: frozenset([phrase])})
            if "temperature" in units and fields & TEMPERATURE_FIELDS:
                fields |= {"temperature"}
            is_percent = "percent" in key.lower() or "pct" in key or "%" in key
            unit = next((str(units[name]) for name in fields if name in units), currency)
            kind, unit = ("percent", "") if is_percent else ("number", unit)
            template = Fact(
                parent.source, labels | {Aspect.FIELD: fields | parent_fields}, key, 0, kind, unit
            )
            self._add_value(record[key], template, units)

    def _add_subject(self, record: dict[str, Any]) -> frozenset[str]:
        """Add the names of the subject of `record` to `lexicon`, and return its label, if it has one."""
        # A place's region and country follow a comma, and are shared with other places.
        names = [record[key].partition(", ")[0] for key in SUBJECT_KEYS if isinstance(record.get(key), str)]
        subject = frozenset(names[:1])
        # A whole name is a phrase too, since "S&P 500" has no other word.
        for word in {
            *split_terms(" ".join(names).casefold()),
            *(" ".join(split_terms(name)) for name in names),
        }:
            if len(word) > 1 and word not in SUBJECT_STOPWORDS:
                labels = self.lexicon.get(word, {})
                self.lexicon[word] = {**labels, Aspect.SUBJECT: subject.union(labels.get(Aspect.SUBJECT, ()))}
        return subject
