"""Parses the working hours that follow a place, as in "Berlin 7-15, Bangalore noon to 9pm"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.geo.place_lists import split_places
from chat_tools.geo.points import COORDINATES
lazy from chat_tools.parsing.datetimes import nodes, resolver
lazy from chat_tools.parsing.datetimes.parser import parse_time
lazy from chat_tools.parsing.datetimes.place_splitter import PREPOSITIONS, split_when
lazy from chat_tools.parsing.datetimes.tokenizer import tokenize, tokenize_in

MAX_RANGE_WORD_COUNT = 7
RANGE_HINT = r"(?i)\d|noon|midnight|\bto\b"  # other text need not load the time parser
RANGE_OPENERS = ("from", "between", "noon", "midnight", "half", "quarter")
MALFORMED_RANGE = r"(?i)(?<!\S)\d\d?(?::\d\d)?(?:[ap]m)?(?:[-–]| to )\d\d?(?!\d)\S*"
HYPHENATED_POSTCODE = r"\d{3}-\d+|\d+-\d{3}"  # "100-0001" is not 1:00 to 00:01
MIDNIGHT = datetime(2000, 1, 1, tzinfo=UTC)  # of a day without a clock change
EVENING = timedelta(hours=17)


class Entry(NamedTuple):
    place: str  # empty for the user's own
    hours: str = ""  # empty for the default

    def __str__(self) -> str:
        return f"{self.place} {self.hours}".strip()


def parse_working_hours(text: str) -> tuple[timedelta, timedelta]:
    """Return the start and the end of the range `text` since midnight. A night shift ends after 24:00."""
    ranges = _parse_ranges(text)
    span = resolver.resolve_parses(text, [*ranges], MIDNIGHT, "today")
    start, end = span.start - MIDNIGHT, span.end - MIDNIGHT
    clocks = [point.clock for point in resolver.list_points(ranges[0])]
    if start >= EVENING and all(clock and clock.is_12_hour for clock in clocks):
        raise nodes.AmbiguousTimeError(
            f"“{text}” could start in the morning or the evening; write it like 6am-2pm or 18-2."
        )
    return start, end


def split_entries(text: str) -> list[Entry]:
    """Return each place in the list `text`, with the hours that follow it."""
    entries: list[Entry] = []
    position = 0
    for start, end in _find_ranges(text):
        *others, place = _split_names(text[position:start].rstrip(" :("))
        if entries and not place:
            raise ToolError(f"“{text[start:end]}” follows no place; give each place one range of hours.")
        entries += [*map(Entry, others), Entry(place, text[start:end])]
        position = end + text.startswith(")", end)
    if text[position:].strip(" ,;") or not entries:
        entries += map(Entry, _split_names(text[position:]))
    return entries


def _split_names(text: str) -> list[str]:
    """Return the places in `text`, which has no valid range of hours."""
    if (match := re.search(MALFORMED_RANGE, text)) and not COORDINATES.search(match[0]):
        hours = match[0].rstrip(",;")
        raise ToolError(f"“{hours}” is not a range of working hours; write it like 7-15 or 8:30am-5pm.")
    # "me" in lower case is the user, and not Maine.
    return split_places(re.sub(r"(?:,| and) me\b(?=\s*(?:[,;]|$))", "; me", text).strip(" ,;"))


def split_meeting(text: str) -> tuple[str, str]:
    """Return the places, each with its hours, and the time in "Berlin 7-15, Tokyo next Tuesday"."""
    places, when = split_when(text)
    places_start = text.find(places.partition(" ")[0])  # a range before it is part of a leading time
    spans = [
        span for span in _find_ranges(text) if span[0] > places_start and _is_after_place(text[: span[0]])
    ]
    if not spans:
        return places, when
    start, end = spans[0][0], spans[-1][1]
    first_places, leading_time = split_when(text[:start].rstrip(" :("))
    last_places, trailing_time = split_when(text[end:].lstrip(" ,;)"))
    return f"{first_places} {text[start:end]}, {last_places}", f"{leading_time} {trailing_time}".strip()


def _is_after_place(preceding_text: str) -> bool:
    """Return whether `preceding_text` ends with a place, and not with a separator or a time."""
    parts = re.split("[,;]", preceding_text)[-1].rstrip(" :(").split()
    if not parts or parts[-1] in PREPOSITIONS:
        return False
    return split_when(preceding_text.rstrip(" :("))[0].endswith(parts[-1])


def _find_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each range of hours in `text`. A range is whole words, so "UTC-3" has none."""
    parts = list(re.finditer(r"[^\s,;()]+", text)) if re.search(RANGE_HINT, text) else []
    position = 0
    for index, word in enumerate(parts):
        if word.start() < position or not _can_open_range(word[0]):
            continue
        ends = [last.end() for last in reversed(parts[index : index + MAX_RANGE_WORD_COUNT])]
        if end := next((end for end in ends if _is_range(text[word.start() : end])), None):
            position = end
            if not _has_leading_month(text[end:]):  # "10-20 January"
                yield word.start(), end


def _can_open_range(word: str) -> bool:
    tokens = tokenize_in("en", word)
    return word[0].isdigit() or any(
        token.kind == "SPELLED" or token.word in RANGE_OPENERS for token in tokens
    )


def _has_leading_month(text: str) -> bool:
    """Return whether `text` starts with a month that is not followed by its own day."""
    tokens = tokenize_in("en", re.split("[,;]", text)[0])
    has_day = any(token.word.isdigit() and len(token.word) <= 2 for token in tokens[1:2])
    has_time_of_day = any(token.kind == "MERIDIEM" or token.word == "-" for token in tokens[2:3])
    return bool(tokens) and tokens[0].kind == "MONTH" and (not has_day or has_time_of_day)


def _is_range(text: str) -> bool:
    if re.search("[,;]", text) or re.fullmatch(HYPHENATED_POSTCODE, text) or COORDINATES.fullmatch(text):
        return False
    # Filler after a range belongs to the next place, as in "7-15 La Paz".
    return bool(_parse_ranges(text)) and tokenize(text)[-1].end >= len(text.rstrip("."))


def _parse_ranges(text: str) -> list[nodes.Range]:
    """Return the parses of `text` that are two times of day without a date."""
    with suppress(ToolError):
        ranges = [
            node for node in parse_time(text) if isinstance(node, nodes.Range) and node.connector == "to"
        ]
        return [node for node in ranges if all(point.clock and not point.days for point in node[:2])]
    return []
