"""Normalizes text for comparison regardless of case and accents."""

import unicodedata


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    characters = unicodedata.normalize("NFKD", text.replace("’", "'"))
    return "".join(character for character in characters if not unicodedata.combining(character))


def normalize_text(text: str) -> str:
    """Return `text` in lower case, without accents or repeated whitespace."""
    return " ".join(strip_accents(text.casefold()).split())
