"""Splits a command into places and a time, without taking a time out of "Christmas Island"."""

import re

from chat_tools.declare import ToolError
from chat_tools.geo.gazetteer import find_areas, find_rows, normalize_place_name
from chat_tools.parsing.datetimes.nodes import TimeSyntaxError
from chat_tools.parsing.datetimes.parser import parse_time
from chat_tools.parsing.datetimes.tokenizer import tokenize
from chat_tools.text.time_vocabulary import WEEKDAYS

MAX_WORD_COUNT = 12
NAME_KINDS = ("WEEKDAY", "MONTH", "FEAST", "PART", "SPELLED")  # the tokens that also occur in names
PREPOSITIONS = {"in", "for", "at", "on", "à", "a", "en", "em", "für", "pour"}


def split_when(text: str) -> tuple[str, str]:
    """Return the places and the time in `text`. The time can precede them, follow them, or both."""
    words = text.split()
    if not words or is_place(text):
        return text.strip(), ""
    # "Tuesday or Wednesday" asks about both, but "Portland or tomorrow" is in Oregon.
    for index, word in enumerate(words[1:]):
        if word.lower() == "or" and is_time(words[index]):
            words[index + 1] = "and"
    cuts = range(max(0, len(words) - MAX_WORD_COUNT), len(words))
    end = next((cut for cut in cuts if _can_follow(words[:cut], words[cut:])), len(words))
    cuts = range(min(end, MAX_WORD_COUNT), 0, -1)
    start = next((cut for cut in cuts if _can_lead(words[:cut], words[cut:end], words[end:])), 0)
    places = words[start:end]
    if start and len(places) > 1 and places[0] in PREPOSITIONS:
        places = places[1:]
    return " ".join(places).strip(" ,;"), " ".join(words[:start] + words[end:]).strip(" ,;")


def is_time(text: str) -> bool:
    """Return whether `text` has the form of a time, even of an invalid one, which its tool will explain."""
    try:
        return bool(parse_time(text) and tokenize(text))
    except ToolError as error:
        return not isinstance(error, TimeSyntaxError) and all(
            token.kind != "UNKNOWN" for token in tokenize(text)
        )


def is_place(text: str) -> bool:
    """Return whether all of `text` is one name in the offline table."""
    key = normalize_place_name(text)
    if "," in text or ";" in text or key in ("", "now", "today", "sun", "march", "christmas"):
        return False
    return bool(find_rows(key) or find_rows(f"~{key}"))


def _can_follow(place: list[str], time: list[str]) -> bool:
    text, previous = " ".join(time), place[-1] if place else ""
    if _is_name_or_number(text) or not is_time(text):
        return False
    if re.fullmatch(r"[-\d.]+,?", previous) and re.fullmatch(r"-?\d+\.\d+", time[0]):  # coordinates
        return False
    if time[1:] and re.fullmatch("[A-Z]{2}", time[0]) and not time[1].isupper():  # "Gary, IN tomorrow"
        return False
    if not place or time[0].lower() in PREPOSITIONS:
        return True
    if _is_inside_name(place, time):
        return False
    if _is_unmistakable(text) or time[0].lower() in WEEKDAYS:
        return True
    is_region = previous.endswith(",") and is_place(text)
    town, _, last_name = " ".join(place).strip(",").rpartition(",")
    return not is_region and (is_place(last_name) or bool(town and find_areas(last_name)))


def _can_lead(time: list[str], place: list[str], remainder: list[str]) -> bool:
    text = " ".join(time)
    if _is_name_or_number(text) or text.lower() in PREPOSITIONS or not is_time(" ".join(time + remainder)):
        return False
    # Filler or a preposition before the place belongs to it, as in "tomorrow La Paz".
    tokens = tokenize(text)
    if not tokens or tokens[-1].end <= len(text) - len(time[-1]) or _is_inside_name(time, place):
        return False
    if tokens[-1].kind == "SPELLED" and time[-1].istitle() and place and place[0].istitle():  # Three Rivers
        return False
    has_only_name_words = all(token.kind in NAME_KINDS or token.word == "midnight" for token in tokens)
    if has_only_name_words and text.endswith(",") and find_areas(" ".join(place)):  # Morning Sun, Iowa
        return False
    if not place or _is_unmistakable(text) or place[0] in PREPOSITIONS:
        return True
    rows = find_rows(normalize_place_name(" ".join(place).split(",")[0]))
    return not text.endswith(",") and any(row.kind == "city" for row in rows)


def _is_inside_name(before: list[str], after: list[str]) -> bool:
    """Return whether a place's name has both the end of `before` and the start of `after`."""
    names = (" ".join(before[-left:] + after[:right]) for left in (1, 2, 3) for right in (1, 2, 3))
    return bool(after) and any(is_place(name.rstrip(",")) for name in names if not re.search(r"\d:", name))


def _is_name_or_number(text: str) -> bool:
    """Return whether `text` is a postcode, a coordinate, a count or the sea ("del Mar")."""
    is_date = re.search(r"\d{4}-\d\d-\d\d", text)
    return not is_date and bool(re.fullmatch(r"(?i)[-+\d.,; ]+|\d+\.\d+w|(del? |do )?mar", text))


def _is_unmistakable(text: str) -> bool:
    """Return whether the time `text` is more than one word that a name can also have."""
    first, *others = tokenize(text)
    return first.kind not in NAME_KINDS or any(token.word != "th" for token in others)
