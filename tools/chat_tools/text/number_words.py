"""The parser of cardinal numbers that are spelled in a language other than English."""

import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from chat_tools.text.number_vocabulary import SCALES, VOCABULARIES

WORD = re.compile(r"\b[^\W\d_]+(?:-[^\W\d_]+)*\b")
CONJUNCTION = "conjunction"
DECIMAL_SEPARATOR = "decimal separator"
OTHER = "other"
# Italian drops a vowel before "uno" and "otto": ventuno, trentotto, centottanta.
ITALIAN_ELISIONS = {r"vent(?=un|ott)": "venti", r"(trent|ant)(?=un|ott)": r"\1a", r"cent(?=un|ott)": "cento"}

type Token = int | str


class ParsedInteger(NamedTuple):
    value: int
    end: int  # the index of the next token


def replace_number_words(text: str, language: str) -> str:
    """Return `text` with the cardinal numbers of `language` as digits, using a decimal point."""
    tokens: list[Token] = []
    start_offsets: dict[int, int] = {}  # in `text`, by the index of a word's first token
    end_offsets: dict[int, int] = {}  # in `text`, by the index after a word's last token
    offset = 0
    for word in WORD.finditer(text):
        if text[offset : word.start()].strip():
            tokens.append(OTHER)
        start_offsets[len(tokens)] = word.start()
        tokens += _tokenize_word(word[0], language)
        end_offsets[len(tokens)] = offset = word.end()

    parser = _Parser(tokens, language)
    parts = []
    offset = 0
    for index, start_offset in start_offsets.items():
        if start_offset < offset or not isinstance(tokens[index], int):
            continue
        digits, end = parser.parse_number(index)
        if end in end_offsets:
            parts += [text[offset:start_offset], digits]
            offset = end_offsets[end]
    return "".join(parts) + text[offset:]


def _tokenize_word(word: str, language: str) -> list[Token]:
    """Split `word`, which may be a compound such as "zweihundert", into the tokens of `language`."""
    vocabulary = VOCABULARIES[language]
    if word.casefold() == vocabulary.conjunction:  # before accents are removed: "é" and "è" are verbs
        return [CONJUNCTION]
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
    if letters in vocabulary.decimal_separators:
        return [DECIMAL_SEPARATOR]
    if language == "it":
        for pattern, replacement in ITALIAN_ELISIONS.items():
            letters = re.sub(pattern, replacement, letters)
    morphemes = _compile_morpheme_pattern(language).findall(letters)
    if "".join(morphemes) != letters.replace("-", "") or morphemes[0] == vocabulary.conjunction:
        return [OTHER]
    return [vocabulary.values.get(morpheme, CONJUNCTION) for morpheme in morphemes]


@cache
def _compile_morpheme_pattern(language: str) -> re.Pattern[str]:
    vocabulary = VOCABULARIES[language]
    morphemes = [*vocabulary.values, vocabulary.conjunction]
    return re.compile("|".join(sorted(morphemes, key=len, reverse=True)))


class _Parser:
    """A recursive-descent parser. Each method parses the longest match that starts at token `index`."""

    def __init__(self, tokens: list[Token], language: str) -> None:
        self._tokens = tokens
        self._language = language

    def parse_number(self, index: int) -> tuple[str, int]:
        """Return the digits, and the index of the next token."""
        digits = ""
        while self._get_token(index) == 0:  # leading zeros, as in the minutes of a time
            digits += "0"
            index += 1
        if integer := self._parse_integer(index, SCALES):
            digits += str(integer.value)
            index = integer.end
        if self._get_token(index) != DECIMAL_SEPARATOR:
            return digits, index

        fraction = ""
        end = index + 1
        while group := self._parse_integer(end, SCALES[:1]):
            fraction += str(group.value)
            end = group.end
        if not fraction:
            return digits, index
        scale = self._get_token(end)
        if isinstance(scale, int) and scale in SCALES:
            return f"{(Decimal(f'{digits}.{fraction}') * scale).normalize():f}", end + 1
        return f"{digits}.{fraction}", end

    def _parse_integer(self, index: int, scales: tuple[int, ...]) -> ParsedInteger | None:
        """Parse a count, the largest of `scales` and a remainder, each of which is optional."""
        if not scales:
            return self._parse_below_hundred(index)
        scale, lower_scales = scales[-1], scales[:-1]
        token = self._get_token(index)
        if scale == 100 and isinstance(token, int) and 100 < token < 1000:  # one word: "quinientos"
            multiple = ParsedInteger(token, index + 1)
        else:
            count = self._parse_integer(index, lower_scales)
            scale_index = count.end if count else index
            if self._get_token(scale_index) != scale:
                return count
            multiple = ParsedInteger((count.value if count else 1) * scale, scale_index + 1)

        remainder = self._parse_integer(self._skip_conjunction(multiple.end), lower_scales)
        # In "deux cents et trois cents", the 3 is the count of a second number.
        if remainder and 0 < remainder.value < scale and self._get_token(remainder.end) != scale:
            return ParsedInteger(multiple.value + remainder.value, remainder.end)
        return multiple

    def _parse_below_hundred(self, index: int) -> ParsedInteger | None:
        value = self._get_token(index)
        if not isinstance(value, int) or value >= 100:
            return None
        end = index + 1
        if self._language == "fr" and value == 4 and self._get_token(end) == 20:
            value = 80
            end += 1
        addend_index = self._skip_conjunction(end)
        addends = self._list_addends(value, has_conjunction=addend_index > end)
        addend = self._parse_below_hundred(addend_index) if self._get_token(addend_index) in addends else None
        if addend and addend.value in addends:
            return ParsedInteger(value + addend.value, addend.end)
        return ParsedInteger(value, end)

    def _list_addends(self, value: int, has_conjunction: bool) -> range | tuple[int, ...]:
        """Return the values that can follow `value` within a number below 100."""
        if self._language == "de":  # the unit comes first: "fünfundzwanzig"
            return range(20, 100, 10) if has_conjunction and 1 <= value <= 9 else ()
        if value == 10:  # "dix-sept", "diez y seis"
            first_addend = {("fr", False): 7, ("es", True): 6}.get((self._language, has_conjunction), 10)
            return range(first_addend, 10)
        if value not in range(20, 100, 10):
            return ()
        if self._language != "fr":
            return range(1, 10)
        addends = range(1, 20 if value in (60, 80) else 10)
        return addends[::10] if has_conjunction else addends  # "et" precedes only "un" and "onze"

    def _skip_conjunction(self, index: int) -> int:
        return index + 1 if self._get_token(index) == CONJUNCTION else index

    def _get_token(self, index: int) -> Token:
        return self._tokens[index] if index < len(self._tokens) else OTHER
