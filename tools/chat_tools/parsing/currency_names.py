"""The names of today's currencies and their countries, from babel, which is loaded on demand."""

import re
from functools import cache
lazy from difflib import get_close_matches

lazy from babel import Locale
lazy from babel.numbers import get_currency_name, get_territory_currencies

from chat_tools.text.normalization import normalize_text
from chat_tools.text.numbers import OTHER_LANGUAGES

STOP_WORDS = {"currency", "money", "the", "of", "de", "des", "du", "del", "dos", "di"}

Words = frozenset[str]


def find_codes_by_name(name: str) -> list[str]:
    """Return the codes of the currencies called `name`, in English or else in one of the other languages."""
    query = _split_tokens(name)
    if not query or not re.fullmatch(r"[\w .'-]+", name):
        return []
    for languages in (("en",), OTHER_LANGUAGES):
        if codes := {code for language in languages for code in _match_codes(query, language)}:
            return sorted(codes)
    known_words = {word for words, _ in _load_currency_names("en") for word in words}
    # With the same first letter: "american" is not a misspelling of "mexican".
    corrections = [
        get_close_matches(word, [k for k in known_words if k[0] == word[0]], 1, 0.8) or [word]
        for word in query
    ]
    return sorted(_match_codes(frozenset(word for [word] in corrections), "en"))


def get_country_currency(country: str) -> str | None:
    return next(iter(get_territory_currencies(country)), None) if country else None


def get_english_name(code: str) -> str:
    return get_currency_name(code, locale="en")


def _match_codes(query: Words, language: str) -> set[str]:
    countries = _load_country_codes(language)
    if query in countries:
        return {countries[query]}
    # "Canada dollars" are a country and a word of its currency's name.
    return {
        code
        for words, code in _load_currency_names(language)
        if query <= words or (query & words and countries.get(query - words) == code)
    }


def _split_tokens(name: str) -> Words:
    words = re.findall(r"\w+", re.sub(r"'s\b|\.", "", normalize_text(name)))
    return frozenset(re.sub("(?<=...)s$", "", word) for word in words if word not in STOP_WORDS)


@cache
def _load_country_codes(language: str) -> dict[Words, str]:
    territories = Locale(language).territories.items()
    return {
        _split_tokens(name): code for country, name in territories if (code := get_country_currency(country))
    }


@cache
def _load_currency_names(language: str) -> list[tuple[Words, str]]:
    return [
        (_split_tokens(" ".join(get_currency_name(code, count, language) for count in (None, 1, 2))), code)
        for code in set(_load_country_codes(language).values())
    ]
