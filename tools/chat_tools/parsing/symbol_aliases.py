"""Looks up the common names of listings that a search of legal names does not find."""

import re

from chat_tools.text.normalization import normalize_text
from chat_tools.text.tables import read_table


def _normalize_alias(name: str) -> str:
    return re.sub(r"'s\b|\b(?:index|futures?)$|[ ,-]|\.(?= |$)", "", normalize_text(name))


_SYMBOLS_BY_ALIAS = {
    _normalize_alias(alias): symbol
    for symbol, aliases in read_table(__file__, "symbol_aliases.txt")
    for alias in aliases.split(",")
}


def find_alias(name: str) -> str | None:
    """Return the symbol of which `name` is an alias, or None."""
    return _SYMBOLS_BY_ALIAS.get(_normalize_alias(name))
