"""Parses what is asked about a time: a countdown, holidays, a clock change, or a conversion."""

import re
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.geo.gazetteer import normalize_place_name
from chat_tools.geo.timezones import find_zone
from chat_tools.parsing.datetimes.holidays import WORLD_FEASTS
from chat_tools.parsing.datetimes.parser import MAX_TIME_LENGTH, Parser, parse_time
from chat_tools.parsing.datetimes.place_splitter import is_place, is_time, split_when
from chat_tools.parsing.datetimes.resolver import has_clock, sum_elapsed_time
from chat_tools.parsing.datetimes.tokenizer import Token, tokenize_in

MAX_LENGTH_TOKEN_COUNT = 10
TIMETABLE_ENTRY = r"(?i)(?P<time>(?:[01]\d|2[0-3])[0-5]\d(?: ?\+\d)?|[\d:]+(?:[ap]m)? ?\+\d) (?P<place>\D+)"
MAX_CONNECTOR_COUNT = 2  # the first can be part of the start, as in "ten to six"
COUNTDOWN = (
    r"(?i)(?:^|\s)(?:(?:how (?:long|many \w+)|days|time)(?: left| is it)? )?(until|till?|since|countdown to) "
)
HOLIDAYS = r"(?i)\b(?:the )?(?:next )?(?:(?:public|bank|national) )?(?:holidays?|days? off"
HOLIDAYS += r"|f[eé]ri[eé]s?|festiv[oi]s?|feriados?|feiertage?)\b"
CLOCK_CHANGE = (
    r"(?i)\b(?:the )?(?:next )?(?:clocks? changes?|time change|dst|daylight savings?(?: time)?)(?! time)\b"
)
# A number that starts a conversion is a clock time, unless it is a coordinate or a postcode.
BARE_CLOCK = r"(?:\d{1,4}|\d\d?\.\d\d)(?:-[\d.]+)? (?=[^\W\d]{2})"


class Conversion(NamedTuple):
    time: str
    source: str
    targets: str
    end_time: str | None = None  # on the clock of the targets


class Shift(NamedTuple):
    text: str = ""  # empty if nothing is added
    length: timedelta = timedelta()


def strip_countdown(text: str) -> tuple[str, bool]:
    """Return the time in "until Christmas", and whether it is past, as in "since Monday"."""
    if not (match := re.match(COUNTDOWN, text.strip())):
        return text, False
    return re.sub(r"^(?=(19|20)\d\d$)", "in ", text.strip()[match.end() :]), match[1].lower() == "since"


def split_zone(text: str) -> tuple[str, str]:
    """Return the time and the zone in "3pm EST", "9am Oslo time on Friday", "Oslo 9am" or "15:00+02:00"."""
    words = _detach_offset(text).split()
    for cut in range(max(1, len(words) - 5), len(words)):
        zone = " ".join(words[cut:])
        if not zone.startswith("-") and find_zone(zone):
            return " ".join(words[:cut]), zone
    if len(text) <= MAX_TIME_LENGTH and ("time" in words or not is_time(text)):
        place, time = split_when(text)
        if time and (find_zone(place) or is_place(place.removesuffix(" time"))):
            return time, place
    return text, ""


def split_conversion(text: str) -> Conversion | None:
    """Return the parts of "3pm Paris to Tokyo tomorrow", or None if `text` is no conversion."""
    text = re.sub(r"(?i)^(?:convert|difference) ", "", _detach_offset(text))
    text = re.sub(r"(?i)^between (\D+?) and ", r"\1 to ", text)
    places, time = split_when(text)
    if re.match(BARE_CLOCK, places) and (
        " to " in places.lower() or "." in places[:3] or find_zone(places.split()[1])
    ):
        places, time = split_when(f"at {text}")
    if re.match(COUNTDOWN, text) or re.match(COUNTDOWN, time) or re.search(HOLIDAYS, text):
        return None
    source, *targets = re.split(r"(?i)(?:^|\s)(?:to|into|vs\.?|→|->) ", places, maxsplit=1)
    if not time and targets:  # "London 3pm to Tokyo"
        source, time = split_when(source)
    is_clock_time = _is_clock_time(time)
    if is_clock_time and not targets:
        source, *targets = re.split(r"(?i)\sin ", places, maxsplit=1)
        if not targets and f" in {places}".lower() in text.lower():  # "3pm in Dubai" is the user's 3pm
            source, targets = "", [places]
    if not (targets and (source or time)) and not (is_clock_time and source):
        return None
    return Conversion(time or "now", re.sub(r"(?i)^(?:from|in) ", "", source), "".join(targets))


def split_elapsed_time(text: str) -> Conversion | None:
    """Return the parts of "6pm New York to 6:10am London", or None if a side lacks its place or time."""
    text = re.sub(r"(?i)^from ", "", text)
    for match in islice(re.finditer(r"(?i) (?:to|→|->) ", text), MAX_CONNECTOR_COUNT):
        before, after = text[: match.start()], text[match.end() :]
        target, end_time = _split_endpoint(after)
        if not (target and _is_clock_time(end_time.partition("+")[0])) or find_zone(after):  # "UTC + 5:30"
            continue
        source, time = _split_endpoint(before)
        is_range = before.endswith(time) and after.startswith(end_time)  # "London 9am to 5pm in Tokyo"
        if source and _is_clock_time(time) and not is_range:
            return Conversion(time, source, target, end_time)
    return None


def _split_endpoint(text: str) -> tuple[str, str]:
    """Return the place and the time in `text`, which can start as a timetable's "0610" or "6:10+1" does."""
    if match := re.fullmatch(TIMETABLE_ENTRY, text):
        return match["place"], match["time"]
    return split_when(text)


def _is_clock_time(text: str) -> bool:
    """Return whether the time `text` has a clock. An invalid time is left for the tool to explain."""
    try:
        return any(map(has_clock, parse_time(text)))
    except ToolError:
        return True


def split_question(text: str) -> tuple[str, str]:
    """Return the places and the `when` of "Tokyo until Christmas" or "holidays in Japan next month"."""
    if (match := re.search(HOLIDAYS, text) or re.search(CLOCK_CHANGE, text)) and not find_zone(text):
        remainder = f"{text[: match.start()]} {text[match.end() :]}"
        places, when = split_when(re.sub(r"(?<= )(?<!in )((?:19|20)\d\d)\s*$", r"in \1", remainder))
        if not when and re.search(r"(?i)(?:s|tage|ivi|days off)$", match[0]) and re.search(HOLIDAYS, text):
            when = "the next 12 months"  # a plural asks for a list
        return places, f"{match[0]} {when}".strip()
    places, when = split_when(text)
    if (match := re.search(COUNTDOWN, text)) and (places or not when):
        when, *others = re.split(r"(?i) in (?=[^\W\d])(?!the )", text[match.start() :], maxsplit=1)
        return " ".join([text[: match.start()], *others]).strip(), when.strip()
    # get_time looks such a name up among the holidays.
    name, *others = re.split(r"(?i) in (?=[^\W\d])", text, maxsplit=1)
    pattern = rf"(?:(?:next|last) )?(?:{'|'.join(WORLD_FEASTS)}|.+ day)(?: \d{{4}}| \w+ year)?"
    if re.fullmatch(pattern, normalize_place_name(name)) and not (is_time(name) or is_place(places)):
        return "".join(others), name
    return places, when


def split_length(text: str) -> tuple[str, timedelta | None]:
    """Return the other words and the length in "tomorrow for 2 hours"."""
    tokens = tokenize_in("en", text)
    for index, token in enumerate(tokens):
        previous = tokens[index - 1] if index else Token("", "", 0, 0)
        # "1h30" is a length, but "14h30" and "at 1h30" are times of day.
        is_short = token.word in ("1", "2", "3", "4") and previous.word not in ("at", "a", "-", "to")
        symbol = "Length" if previous.word == "for" or is_short else "Amounts"
        if not (match := _match_length(symbol, tokens, index)):
            continue
        length, end = match
        following = [token.word for token in tokens[end : end + 1]]
        # With these words, a length says when something is and not how long it lasts.
        if (
            previous.word in ("in", "after")
            or previous.kind == "MODIFIER"
            or following in (["ago"], ["later"], ["from"], ["to"], ["past"])
        ):
            break
        start = previous.start if previous.word == "for" else token.start
        return f"{text[:start]}{text[tokens[end - 1].end :]}".strip(), length
    return text, None


def split_shift(text: str) -> tuple[str, Shift]:
    """Return the other words and what is added in "11am London + 13h50 in Tokyo"."""
    tokens = tokenize_in("en", text) if re.search(r"(?i)[-+−]|plus|minus", text) else ()
    shift, remainder = Shift(), text
    for index, token in enumerate(tokens):
        if token.word not in ("+", "plus", "-", "minus") or not (
            match := _match_length("Term", tokens, index)
        ):
            continue
        start, end = token.start, tokens[match[1] - 1].end
        before, term = text[max(0, start - 12) : start].lower(), text[start:end]
        is_offset = ":" in term and re.search(r"(utc|gmt) ?$", before)
        # "9:00 - 17:30", "2-4 hours" and "9 - 17h" are ranges.
        is_range = re.search(r"\S#|# ?\d+:|(?<![:\d])\d\d?(h\d*)? # ?\d\d?h", f"{before}#{term[1:]}")
        if is_offset or (token.word == "-" and is_range):
            continue
        shift = Shift(f"{shift.text} {term}", shift.length + match[0])
        remainder = remainder.replace(term, " ", 1)
    return " ".join(remainder.split()), shift


def _match_length(symbol: str, tokens: tuple[Token, ...], index: int) -> tuple[timedelta, int] | None:
    """Return the elapsed time and the end index of the longest match of `symbol` at `index`."""
    matches = Parser(tokens[index : index + MAX_LENGTH_TOKEN_COUNT]).match_symbol(symbol)
    amounts, token_count = max(matches, key=lambda match: match[1], default=((), 0))
    length = sum_elapsed_time(amounts) if all(abs(count) < 10_000 for count, _ in amounts) else None
    return None if length is None else (length, index + token_count)


def _detach_offset(text: str) -> str:
    return re.sub(r"(?<!\S)(\d\d?:\d\d)(?=[Zz]\b|\+\d)", r"\1 ", text)
