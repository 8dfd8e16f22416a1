"""Parses periods of the past: "5y", "last month", "since 2020", "on March 14"."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.geo.timezones import get_user_zone
from chat_tools.parsing.datetimes.days import DAY, shift_day
from chat_tools.parsing.datetimes.nodes import CalendarDate, Point, Range, TimeSyntaxError, Window
from chat_tools.parsing.datetimes.parser import MAX_TIME_LENGTH, parse_tokens
from chat_tools.parsing.datetimes.resolver import parse_when, resolve_parses
from chat_tools.parsing.datetimes.tokenizer import tokenize
from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.text.time_vocabulary import MONTHS

RANGES = ("1d", "5d", "1mo", "3mo", "6mo", "ytd", "1y", "2y", "5y", "10y")  # Yahoo's own
MAX_YEAR_COUNT = 99  # that Yahoo serves
MAX_WORD_COUNT = 10
SUFFIXES = {"day": "d", "week": "w", "month": "mo", "quarter": "mo", "year": "y"}
EQUIVALENT_RANGES = {"1w": "5d", "12mo": "1y"}
NAMED_PERIODS = {
    "ytd": r"ytd|year.to.date|(so far )?this year( so far)?"
    r"|since (the )?(new year|(start|beginning) of the year)",
    "max": r"max|ever|all|(of )?all.time|since (its |the )?(ipo|inception|listing)|since it went public",
    "1d": r"today|intraday",
    "10y": r"((last|past|a|1) )?decade",
}
PERIOD_END_PATTERN = re.compile(
    r"(?:(?P<since>since )|at |on )?(?:the )?(?:end|(?:last|final) (?:trading )?day) of "
    r"(?P<period>(?!.* of ).{1,40})"
)
ADVICE = "use one such as 5d, 6mo, ytd, 5y, max, last month, since 2020, a date or 2024-01-15..2024-03-01."


class Period(NamedTuple):
    name: str
    days: tuple[date, date] | None = None  # the first and the last; None for one of Yahoo's ranges

    def resolve_days(self) -> tuple[date, date]:
        """Return `days`, or else the days that Yahoo gives for the range `name`; for "5d", enough days."""
        if self.days:
            return self.days
        today = datetime.now(get_user_zone()).date()
        if self.name == "1d":
            return today, today
        if self.name == "ytd":
            return today.replace(month=1, day=1), today + DAY
        if self.name == "5d":
            return today - 14 * DAY, today + DAY
        count, unit = int(self.name.rstrip("moy")), "year" if self.name.endswith("y") else "month"
        return shift_day(today, ((count, unit),), -1) + DAY, today + DAY


def parse_period(text: str) -> Period:
    text = " ".join(text.lower().split()) or "1y"
    now = datetime.now(get_user_zone())
    try:
        period = _resolve_period(text, now)
    except (ValueError, OverflowError, ToolError) as error:
        cause = f" {error}" if isinstance(error, ToolError) and not isinstance(error, TimeSyntaxError) else ""
        raise TimeSyntaxError(f"“{text[:MAX_TIME_LENGTH]}” is not a period; {ADVICE}{cause}") from None
    if period.days and period.days[0] > now.date():
        raise ToolError(f"The period “{period.name}” is in the future, which has no prices yet.")
    return period


def _resolve_period(text: str, now: datetime) -> Period:
    today = now.date()
    for name, pattern in NAMED_PERIODS.items():
        if re.fullmatch(rf"((over|for|during|in|within) )?(the )?({pattern})", text):
            # range=max would thin the bars to months, and misdate the high and low.
            first_day = shift_day(today, ((-MAX_YEAR_COUNT, "year"),))
            return Period(name, (first_day, today + DAY) if name == "max" else None)
    if match := PERIOD_END_PATTERN.fullmatch(text):
        last_day = min(_resolve_period(match["period"], now).resolve_days()[1], today)
        if match["since"]:
            return Period(f"since {last_day}", (last_day + DAY, today + DAY))
        return Period(str(last_day), (last_day, last_day))
    parses = parse_tokens(text, tokenize(text, True) if len(text) <= MAX_TIME_LENGTH else (), "Period")
    match node := parses[0]:
        case Window(((count, unit),), step) if (
            count and unit in (*SUFFIXES, "quarter") and (step <= 0 or "within" in text)
        ):
            name = f"{3 * count:g}mo" if unit == "quarter" else f"{count:g}{SUFFIXES[unit]}"
            if (name := EQUIVALENT_RANGES.get(name, name)) in RANGES:
                return Period(name)
            return Period(name, (shift_day(today, node.amounts, -1) + DAY, today + DAY))
    span = resolve_parses(text, parses, now, "latest")
    if span.grain != "days":
        raise TimeSyntaxError(text)
    first_day, last_day = span.start.date(), span.last_day
    match node:
        case Range(connector="since"):
            return Period(re.sub("^from ", "since ", text), (first_day, today + DAY))
        case Range(Point(CalendarDate(month_count=12)), Point(CalendarDate(month_count=12))):
            text = f"{first_day.year}..{last_day.year}"
        case Range() if re.fullmatch(r"\d{4}-\d\d-\d\d\D+\d{4}-\d\d-\d\d", text):
            text = f"{first_day}..{last_day}"
        case Point(CalendarDate(month_count=3)):
            text = f"Q{first_day.month // 3 + 1} {first_day.year}"
    is_today = first_day == last_day == today and not re.search(r"\d", text)
    return Period("1d") if is_today else Period(text, (first_day, last_day))


def parse_past_day(text: str) -> date | None:
    """Return the one past day that `text` names, or None for today. "Friday" is the latest one."""
    now = datetime.now(get_user_zone())
    span = parse_when(text, now, past=True)
    day = span.start.date()
    if day > now.date():
        raise ToolError(f"“{text}” is in the future, which has no rates yet.")
    if day != span.last_day:
        raise ToolError(f"“{text}” is more than one day; give one, such as {min(span.last_day, now.date())}.")
    return None if day == now.date() else day


def split_period(text: str, is_name: Callable[[str], bool] = lambda _: False) -> tuple[str, str]:
    """Return the listings and the period in `text`, without splitting a name that `is_name` accepts."""
    words = text.split()
    for length in range(min(len(words), MAX_WORD_COUNT), 0, -1):
        for start in (len(words) - length, *range(min(len(words) - length, MAX_WORD_COUNT))):
            before, run, after = words[:start], words[start : start + length], words[start + length :]
            period = " ".join(run).strip(",")
            if _is_period(period) and not _is_part_of_name(before, run, after, is_name):
                return " ".join(before + after), period
    return text, ""


def _is_period(text: str) -> bool:
    try:
        return bool(text and parse_period(text))
    except ToolError as error:
        return not isinstance(error, TimeSyntaxError)  # the tool explains a future period


def _is_part_of_name(
    before: list[str], run: list[str], after: list[str], is_name: Callable[[str], bool]
) -> bool:
    """Return whether the period `run` has a symbol (MAR, 3M) or part of a name (Russell 2000, Sun Life)."""
    text = " ".join(run)
    if any(re.fullmatch("[A-Z]+,?", word) and word.lower() not in ("ytd", "max", *MONTHS) for word in run):
        return True
    if find_alias(f"{before[-1]} {run[0]}") if before else text.strip(",") == "3M":
        return True
    tokens = tokenize(text)
    if not tokens or tokens[-1].end <= len(text) - len(run[-1]):  # it ends in filler
        return not text.endswith("time") and not text.endswith("date")
    if after and tokens[-1].kind in ("WEEKDAY", "MONTH", "FEAST", "UNIT") and len(tokens) == 1:
        return True
    if after and tokens[-1].word == "th":
        return True
    if re.fullmatch(r"ytd|max|\d+(d|w|mo?|y)|(last|past|this|since|the|in|on|from|over) .+|\d{4}-.+", text):
        return False  # these need no search
    boundaries = [
        before[-1:] + run[:1] if before else [],
        run + after[:1] if after else [],
        before + run + after,
    ]
    return any(is_name(name) for name in dict.fromkeys(map(" ".join, boundaries)) if name)
