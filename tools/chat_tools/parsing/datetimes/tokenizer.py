"""Converts text to typed tokens in one language."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple
lazy from difflib import get_close_matches

from chat_tools.text.normalization import strip_accents
from chat_tools.text.numbers import convert_foreign_numbers, convert_number_words
from chat_tools.text.time_vocabulary import KEYWORDS, LANGUAGES, MONTHS, SYNONYMS, WEEKDAYS

MAX_PHRASE_LENGTH = 5
LEXEME = r"""(?ix)
    (?P<ISO>\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+]\d\d(?::?\d\d)?)?)
  | (?P<DATE>(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?(?:/\d\d)?|\d{4}-[01]\d)
      (?![\d:]))
  | (?P<OFFSET>(?:(?<=:\d\d)\+|(?<=:\d\d:\d\d)-|(?<=:\d\d:\d\d\ )[-+]|(?<=:\d\d\ )[-+](?=\d{4}))
      [01]\d:?[0-5]\d(?![\d:])|(?<=:\d\d)Z\b)
  | (?P<CLOCK>\d{1,3}:\d\d(?::\d\d(?:\.\d+)?)?(?!\d))
  | (?P<WORD>2day|2morrow|[ap]\.\ ?m\b|\.\.|[^\W\d][^\W\d_]*[\u0300-\u036f]*[^\W\d]*)
  | (?P<NUMBER>\d+(?:\.\d+)?)
  # A hyphen joins "week-end" and "5-day", but is a token in "mon-fri" and "9-5".
  | ['’]s\b | -(?=day|hour|week|month|year) | [\s,.?!'’]
  | (?<=[^\W\d])-(?=[^\W\d])
      (?!mon|tue|wed|thu|fri|sat|sun|noon|midn|tom|jan|feb|ma[ry]|apr|ju|aug|oct|nov|dec)
  | (?P<SYMBOL>.)
"""
NEUTRAL_WORDS = {word: word for word in ("am", "pm", "h", "m", "q", "-", "+", "..")}
NEUTRAL_WORDS |= {"–": "-", "—": "-", "−": "-", "@": "at"}
STEPS = {
    "yesterday": -1,
    "today": 0,
    "tomorrow": 1,
    "last": -1,
    "past": -1,
    "this": 0,
    "next": 1,
    "coming": 1,
}
WORDS_BY_KIND = {
    "WEEKDAY": " ".join(WEEKDAYS),
    "MONTH": " ".join(MONTHS),
    "UNIT": "minute hour day workday week month quarter year",
    "PART": "dawn morning daytime lunchtime afternoon evening night overnight",
    "DAY": "yesterday today tomorrow",
    "MODIFIER": "this next last coming past",
    "MERIDIEM": "am pm",
    "FEAST": "new_year valentine st_patrick halloween christmas_eve christmas boxing_day new_year_eve "
    "good_friday easter easter_monday thanksgiving black_friday",
}
KINDS = {word: kind for kind, words in WORDS_BY_KIND.items() for word in words.split()}
OFTEN_MISTYPED = ["today", "tonight", "tomorrow", "yesterday", "weekend", "christmas", "february", *WEEKDAYS]
OFTEN_MISTYPED += ["morning", "afternoon", "evening"]
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
ORDINALS += " fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"


class Token(NamedTuple):
    kind: str  # a group of LEXEME, a key of WORDS_BY_KIND, YEAR, SPELLED (a number in words) or UNKNOWN
    word: str  # the canonical form
    start: int  # the offsets in the text
    end: int


@lru_cache(256)
def tokenize(text: str, prefer_years: bool = False) -> tuple[Token, ...]:
    """Return the tokens of `text`, without filler, in the language that leaves the fewest unknown.

    With `prefer_years`, "1845" is a year and not also a time of day.
    """
    candidates = []
    for language in LANGUAGES:
        tokens = tokenize_in(language, text, prefer_years)
        if not (unknown_count := sum(token.kind == "UNKNOWN" for token in tokens)):
            return tokens
        candidates.append((unknown_count, tokens))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def tokenize_in(language: str, text: str, prefer_years: bool = False) -> tuple[Token, ...]:
    """Return the tokens of `text` in `language`."""
    lexemes = [
        Token(match.lastgroup, _normalize_lexeme(match), *match.span())
        for match in re.finditer(LEXEME, text)
        if match.lastgroup
    ]
    tokens: list[Token] = []
    for token in _translate_phrases(lexemes, language):
        # Four digits can be a time of day if they are a quarter hour, as "1500" is.
        is_clock = not prefer_years and re.fullmatch(r"(1\d|2[0-3])(00|15|30|45)", token.word)
        if is_clock and "1900" <= token.word < "2200":  # but "15 March 2030" has a year
            kinds = [previous.kind for previous in tokens[-3:] if previous.word != "th"]
            is_clock = None if re.search(r"(MONTH|FEAST)( NUMBER| SPELLED)?$", " ".join(kinds)) else is_clock
        if re.fullmatch(r"[1-9]\d{3}", token.word) and not is_clock:
            token = token._replace(kind="YEAR")
        # A preposition affects only a quantity: compare "in 3 hours" with "in March".
        is_quantity = token.word[0].isdigit() or token.word in ("a", "half", "quarter")
        if tokens and tokens[-1].word in ("in", "at", "for") and (token.kind == "DATE" or not is_quantity):
            tokens.pop()
        tokens.append(token)
    return tuple(tokens)


def _normalize_lexeme(match: re.Match[str]) -> str:
    word = strip_accents(match[0].lower()) or match[0]
    return re.sub(r"(?<=[ap])\. ?", "", word)


def _translate_phrases(lexemes: list[Token], language: str) -> Iterator[Token]:
    vocabulary = load_vocabulary(language)
    # The library for other languages' numbers is slow to load, and a number alone is no time.
    has_numbers = language == "en" or any(vocabulary.get(lexeme.word) in KINDS for lexeme in lexemes)
    index = 0
    while index < len(lexemes):
        first = lexemes[index]
        words = [lexeme.word for lexeme in lexemes[index : index + MAX_PHRASE_LENGTH]]
        phrases = [" ".join(words[:length]) for length in range(len(words), 0, -1)]
        phrase = next((phrase for phrase in phrases if phrase in vocabulary), first.word)
        meaning = vocabulary.get(phrase)
        if meaning is None and first.kind == "WORD" and has_numbers:
            numbers = ((phrase, _convert_number(phrase, language)) for phrase in phrases)
            phrase, meaning = next((number for number in numbers if number[1]), (phrase, None))
        if meaning is None and language == "en":
            meaning = vocabulary.get(_correct_typo(phrase))
        index += len(phrase.split())
        if meaning is None:
            yield first._replace(kind="UNKNOWN") if first.kind in ("WORD", "SYMBOL") else first
        for word in (meaning or "").split():
            kind = "SPELLED" if word[0].isdigit() else KINDS.get(word, "WORD")
            yield Token(kind, word, first.start, lexemes[index - 1].end)


def _convert_number(phrase: str, language: str) -> str | None:
    """Return the canonical words of `phrase` if all of it is one number in words."""
    ordinals = dict(zip(ORDINALS.split(), range(1, 21), strict=True)) | {"thirtieth": 30}
    if language != "en":
        digits = convert_foreign_numbers(language, phrase)
    elif phrase in ordinals:
        return f"{ordinals[phrase]} th"
    else:
        digits = re.sub(r"^oh (?=\d$)", "0", convert_number_words(phrase))
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(st|nd|rd|th)?", digits)
    return match and (f"{match[1]} th" if match[2] else match[1])


def _correct_typo(word: str) -> str:
    similar = [known for known in OFTEN_MISTYPED if known[0] == word[0] and abs(len(known) - len(word)) < 3]
    return next(iter(get_close_matches(word, similar, 1, 0.8)), "") if similar and len(word) > 4 else ""


@cache
def load_vocabulary(language: str) -> dict[str, str]:
    """Return the canonical words for each phrase of `language`."""
    vocabulary = dict(NEUTRAL_WORDS)
    for line in SYNONYMS.strip().splitlines():
        meaning, _, columns = line.partition(":")
        phrases = dict(zip(LANGUAGES, columns.split("|"), strict=False)).get(language, "")
        vocabulary |= {phrase.strip(): meaning for phrase in phrases.split(",") if phrase.strip()}
        if language == "en" and meaning.isalpha():
            vocabulary[meaning] = meaning
    return vocabulary | {word: word for word in KEYWORDS.split() if language == "en"}
