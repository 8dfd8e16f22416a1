"""Finds the words that say what a number is: its subject, its day, its field and its direction."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from chat_cli.numeric_tokens import UNSPACED_CHARACTERS
from chat_tools.text.time_vocabulary import WEEKDAYS

MAX_PHRASE_WORD_COUNT = 3
DAYS = (*WEEKDAYS, "yesterday", "today", "tomorrow")
SHORT_DAYS = {weekday[:3] for weekday in WEEKDAYS}


class Aspect(IntEnum):
    SUBJECT = auto()
    DAY = auto()
    FIELD = auto()
    DIRECTION = auto()


ASPECTS_BY_LABEL = {"+": Aspect.DIRECTION, "-": Aspect.DIRECTION, "total": Aspect.SUBJECT}
ASPECTS_BY_LABEL |= dict.fromkeys(DAYS, Aspect.DAY)
IDENTIFYING_ASPECTS = (Aspect.SUBJECT, Aspect.DAY, Aspect.FIELD)
CONTEXT_ASPECTS = (Aspect.SUBJECT, Aspect.DAY)  # their labels hold beyond their own clause

type Labels = Mapping[Aspect, frozenset[str]]
type Lexicon = Mapping[str, Labels]  # by case-folded phrase


class Mention(NamedTuple):
    start: int
    end: int
    labels: Labels


@cache
def load_vocabulary() -> Lexicon:
    """Return the phrases for days, for directions and for the fields that are common among tools."""
    lexicon: dict[str, dict[Aspect, frozenset[str]]] = defaultdict(dict)
    for line in Path(__file__).with_name("vocabulary.txt").read_text("utf-8").splitlines()[1:]:
        label, _, phrases = line.partition(": ")
        for phrase in phrases.split(", "):
            lexicon[phrase][ASPECTS_BY_LABEL.get(label, Aspect.FIELD)] = frozenset([label])
    return dict(lexicon)


@cache
def _compile_term_pattern() -> re.Pattern[str]:
    phrases = [phrase for phrase in load_vocabulary() if re.match(f"[{UNSPACED_CHARACTERS}]", phrase)]
    alternatives = "|".join(sorted(phrases, key=len, reverse=True))
    return re.compile(rf"[^\W\d_{UNSPACED_CHARACTERS}]+|(?=[{UNSPACED_CHARACTERS}])(?:{alternatives})")


def split_terms(text: str) -> list[str]:
    """Return the case-folded words of `text`, which may be a key in snake case or camel case."""
    return _compile_term_pattern().findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def find_mentions(text: str, lexicon: Lexicon) -> Iterator[Mention]:
    """Yield the longest phrases of `lexicon` in `text`. A name needs a capital, unlike "sun" or "target"."""
    matches = list(_compile_term_pattern().finditer(text))
    terms = [match[0].casefold() for match in matches]
    index = 0
    while index < len(terms):
        for end in range(min(index + MAX_PHRASE_WORD_COUNT, len(terms)), index, -1):
            if labels := lexicon.get(" ".join(terms[index:end])):
                if matches[index][0].islower() and (Aspect.SUBJECT in labels or terms[index] in SHORT_DAYS):
                    labels = {aspect: labels[aspect] for aspect in labels if aspect not in CONTEXT_ASPECTS}
                yield Mention(matches[index].start(), matches[end - 1].end(), labels)
                break
        index = end
