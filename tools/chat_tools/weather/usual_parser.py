"""Recognizes a request for the usual weather."""

import re

# A command's text includes places, so only these count there: "Normal" is a town in Illinois.
ADVERB = r"usually|normally|typically|on average|(?:at |for )?this time of (?:the )?year"
ADJECTIVE = r"(?:than )?(?:usual|normal|typical|average)"


def split_usual(text: str, pattern: str = f"{ADVERB}|{ADJECTIVE}") -> tuple[str, bool]:
    """Return `text` without the words that match `pattern`, and whether it had any."""
    remainder, match_count = re.subn(rf"(?i),? ?\b(?:{pattern})\b(?: like\b)?,?", "", text)
    return remainder.strip(), match_count > 0
