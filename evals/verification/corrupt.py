"""Seeded corruptions of one number in a correct answer. They share no code with the checker."""

import random
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from chat_cli.turns import Turn

NUMBER_PATTERN = re.compile(r"(?<![A-Za-z\d.,:/^])\d+(?:[.,]\d+|[ \u00a0\u202f]\d{3}(?!\d))*(?![\d:/])")
SCALE_WORD_PATTERN = re.compile(r" ?(?:[KMBT]|bn|million|billion|trillion)\b")
MULTIPLIERS = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}
OTHER_SCALE_SUFFIXES = {"K": "M", "M": "B", "B": "M", "T": "B", "bn": "m"}
OTHER_SCALE_SUFFIXES |= {"million": "billion", "billion": "million", "trillion": "billion"}
ANTONYMS = {"up": "down", "rose": "fell", "gained": "lost", "gain": "loss", "hausse": "baisse", "+": "-"}
ANTONYMS |= {"Plus": "Minus", "subió": "bajó", "rialzo": "calo", "alta": "queda"}
ANTONYMS |= {antonym: word for word, antonym in ANTONYMS.items()} | {"−": "+"}
DIRECTION_PATTERN = re.compile(
    rf"(?<![\w%])({'|'.join(map(re.escape, ANTONYMS))})"
    r"(?:(?<=\w) (?:by|of|de|del|von|un))?(?:(?<=\w) )?\**[$€£¥]?$"
)
OTHER_CURRENCIES = {"$": "€", "€": "$", "£": "$", "¥": "$", "USD": "EUR", "EUR": "USD", "GBP": "USD"}
OTHER_UNITS = {"°C": "°F", "°F": "°C", "km/h": "mph", "mph": "km/h"}
RELATED_KEYS = [
    ("high", "low"),
    ("mean_high", "mean_low"),
    ("year_high", "year_low"),
    ("target_high", "target_low"),
    ("temperature", "feels_like"),
    ("price", "open"),
    ("price", "previous_close"),
    ("value", "cost"),
    ("change_percent", "gain_percent"),
    ("dividend_yield_percent", "profit_margin_percent"),
    ("humidity_percent", "precipitation_chance_percent"),
]
MIN_DIGIT_COUNT = 3

type Record = dict[str, Any]
type Edit = tuple[int, int, str]  # the start and end offsets in the answer, and the new text


class Figure(NamedTuple):
    """A number in an answer that is the value of `key` in `record`, after rounding."""

    match: re.Match[str]
    decimal_separator: str
    multiplier: float
    record: Record
    key: str

    def format_value(self, value: float) -> str:
        """Return the magnitude of `value` with this figure's scale, precision and separators."""
        integer, _, fraction = self.match[0].partition(self.decimal_separator)
        text = f"{abs(value) / self.multiplier:_.{len(fraction)}f}".replace(".", self.decimal_separator)
        return text.replace("_", re.sub(r"\d", "", integer)[:1])


def iter_records(value: Any) -> Iterator[Record]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from iter_records(item)


def iter_figures(answer: str, records: list[Record], question: str) -> Iterator[Figure]:
    """Yield the figures of `answer` with three significant digits, and its temperatures of two."""
    numbers = [(record, key) for record in records for key in record if type(record[key]) in (int, float)]
    for match in NUMBER_PATTERN.finditer(answer):
        is_temperature = answer[match.end() :].lstrip(" ").startswith("°")
        digit_count = len(re.sub(r"\D", "", match[0]).strip("0")) + is_temperature
        if digit_count < MIN_DIGIT_COUNT or match[0] in question or re.fullmatch(r"20\d\d", match[0]):
            continue
        scale_word = SCALE_WORD_PATTERN.match(answer, match.end())
        multiplier = MULTIPLIERS[scale_word[0].strip()[0].lower()] if scale_word else 1
        figures = [Figure(match, separator, multiplier, *number) for number in numbers for separator in ".,"]
        figures = [figure for figure in figures if figure.format_value(figure.record[figure.key]) == match[0]]
        if len({abs(figure.record[figure.key]) for figure in figures}) == 1:
            yield figures[-1]


def iter_digit_edits(figure: Figure, generator: random.Random) -> Iterator[tuple[str, str]]:
    """Yield each kind of error, and the digits that it gives `figure`."""
    text, value = figure.match[0], figure.record[figure.key]
    indexes = [index for index, character in enumerate(text) if character.isdigit()]
    if len(indexes) >= MIN_DIGIT_COUNT:
        first, second = generator.choice(list(pairwise(indexes)))
        swapped = text[:first] + text[second] + text[first + 1 : second] + text[first] + text[second + 1 :]
        index = generator.choice(indexes[:-1])
        yield "digits swapped", swapped
        yield "one digit", text[:index] + generator.choice("123456789") + text[index + 1 :]
        if figure.multiplier == 1:
            yield "scale", figure.format_value(value * 10)
    change = generator.uniform(0.05, 0.2) * generator.choice([-1, 1])
    yield "invented", figure.format_value(value * (1 + change))


def iter_related_values(figure: Figure, records: list[Record]) -> Iterator[tuple[str, Record, str]]:
    """Yield each kind of confusion, with the record and the key that `figure` can be confused with."""
    for record in records:
        if record.keys() == figure.record.keys():
            yield "subject or day swapped", record, figure.key
    for pair in RELATED_KEYS:
        if figure.key in pair and (key := pair[pair[0] == figure.key]) in figure.record:
            yield "field swapped", figure.record, key


def list_swap_edits(figure: Figure, record: Record, key: str, figures: list[Figure]) -> list[Edit]:
    """Return the edits that give `figure` the value `record[key]`, and any figure with that value its own."""
    if type(record[key]) not in (int, float) or figure.format_value(record[key]) == figure.match[0]:
        return []
    edits = [(*figure.match.span(), figure.format_value(record[key]))]
    others = [other for other in figures if other.record[other.key] == record[key]]
    return edits + [
        (*other.match.span(), other.format_value(figure.record[figure.key])) for other in others[:1]
    ]


def iter_notation_edits(figure: Figure, answer: str) -> Iterator[tuple[str, Edit]]:
    """Yield each kind of error in the sign, the scale word, the currency or the unit of `figure`."""
    start, end = figure.match.span()
    is_signed = figure.record[figure.key] < 0 or re.search("change|gain|return", figure.key)
    if is_signed and (match := DIRECTION_PATTERN.search(answer, max(0, start - 20), start)):
        yield "sign", (*match.span(1), ANTONYMS[match[1]])
    if (match := SCALE_WORD_PATTERN.match(answer, end)) and (word := match[0].strip()):
        yield "scale", (match.end() - len(word), match.end(), OTHER_SCALE_SUFFIXES[word])
    if symbol := OTHER_CURRENCIES.get(answer[start - 1 : start]):
        yield "currency", (start - 1, start, symbol)
    for kind, replacements in (("currency", OTHER_CURRENCIES), ("unit", OTHER_UNITS)):
        if match := re.compile(rf"\s?({'|'.join(map(re.escape, replacements))})(?!\d)").match(answer, end):
            yield kind, (*match.span(1), replacements[match[1]])


def generate_corruptions(turn: Turn, answer: str, generator: random.Random) -> Iterator[tuple[str, str]]:
    """Yield each kind of error that `answer` to `turn` allows, with a copy of `answer` that has one such."""
    records = list(iter_records([call.final_result.value for call in turn.calls]))
    figures = list(iter_figures(answer, records, turn.question))
    edits_by_kind: dict[str, list[list[Edit]]] = {}
    for figure in figures:
        for kind, text in iter_digit_edits(figure, generator):
            if text != figure.match[0] and not re.match(r"0\d", text):
                edits_by_kind.setdefault(kind, []).append([(*figure.match.span(), text)])
        for kind, edit in iter_notation_edits(figure, answer):
            edits_by_kind.setdefault(kind, []).append([edit])
        for kind, record, key in iter_related_values(figure, records):
            if edits := list_swap_edits(figure, record, key, figures):
                edits_by_kind.setdefault(kind, []).append(edits)
    for kind, choices in edits_by_kind.items():
        text = answer
        for start, end, replacement in sorted(generator.choice(choices), reverse=True):
            text = text[:start] + replacement + text[end:]
        yield kind, text
