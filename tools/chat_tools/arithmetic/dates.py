"""The interval between two dates, and a date shifted by intervals."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

lazy from dateutil.relativedelta import relativedelta

from chat_tools.arithmetic.models import DateCalculation, NumericCalculation
from chat_tools.formatting import format_duration, format_moment, join_with_and, pluralize_noun
from chat_tools.geo.timezones import get_user_zone
from chat_tools.parsing.datetimes import resolver
from chat_tools.parsing.datetimes.days import shift_day
from chat_tools.parsing.datetimes.nodes import (
    Amounts,
    Difference,
    InvalidTimeError,
    Point,
    Range,
    Sum,
    TimeSyntaxError,
)
from chat_tools.parsing.datetimes.parser import MAX_TIME_LENGTH, Parser, parse_tokens
from chat_tools.parsing.datetimes.tokenizer import tokenize
from chat_tools.quantity import Quantity

SECONDS_BY_UNIT = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}
DATE_KINDS = {"ISO", "CLOCK", "MERIDIEM", "DAY", "WEEKDAY", "MONTH", "FEAST", "now", "noon", "midnight"}
HYPHENATED_DATE = r"\b(?:\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d|[0-3]\d-[0-3]\d-(?:19|20)\d\d)\b"


def evaluate_date_expression(expression: str) -> NumericCalculation | DateCalculation | None:
    """Return the result of `expression`, or None if it is not arithmetic on dates or clock times."""
    tokens = tokenize(expression, True) if len(expression) <= MAX_TIME_LENGTH else ()
    symbols = {token.kind for token in tokens} | {token.word for token in tokens}
    # "3/4 - 1/2" and "2024 - 1990" are not dates, but "25/12/99 + 3 days" has one.
    dates = [token.word for token in tokens if token.kind == "DATE" and re.search(r"\D\d+\D", token.word)]
    has_date = bool(dates and tokens[1:]) and (
        "UNIT" in symbols or any(re.search(r"\d{4}", word) for word in dates)
    )
    is_question = re.search(r"(?i)(?:^|many )\w+s (?:between|from|until|till|since) ", expression)
    if not (has_date or symbols & DATE_KINDS or (is_question and "UNIT" in symbols)):
        return None
    try:
        for terms, end in Parser(tokens).match_symbol("Durations"):
            # The first value is a time of day if it is the only one, or one of two within a day.
            is_clock = sum(token.kind == "CLOCK" for token in tokens) == 1 or (
                len(tokens) == 3 and _sum_hours(terms) < 24
            )
            if end == len(tokens) and not (is_clock and terms[0][0] < 24):
                return _add_durations(expression, terms)
        # "noon - 1h30" subtracts a length, which is the last parse, and "17:30 - 9:15" a time of day.
        node = parse_tokens(expression, tokens, "Calculation")[-1 if "h" in symbols else 0]
        now = datetime.now(get_user_zone())
        return (
            _add_terms(expression, node, now)
            if isinstance(node, Sum)
            else _subtract_times(expression, node, now)
        )
    except TimeSyntaxError as error:
        if match := re.search(HYPHENATED_DATE, expression):
            advice = (
                "write DATE - DATE or DATE + 30 days (a number is not a date), or space out a subtraction"
            )
            raise TimeSyntaxError(
                f"{match[0]} looks like a date; {advice}. {str(error).partition(';')[0]}."
            ) from None
        if is_question or "CLOCK" in symbols:
            raise
        return None
    except ValueError, OverflowError:
        raise InvalidTimeError("The resulting date is outside the years 1 to 9999.") from None


def _add_terms(expression: str, node: Sum, now: datetime) -> NumericCalculation | DateCalculation:
    span = resolver.resolve_parses(expression, [node.start], now, "today")
    moment, has_time = span.start, span.grain != "days"
    reading = format_moment(moment if has_time else moment.date())
    for count, unit in node.terms:
        if (length := resolver.sum_elapsed_time(((count, unit),))) is None:
            moment = datetime.combine(shift_day(moment.date(), ((count, unit),)), moment.timetz())
        else:
            moment, has_time = resolver.add_elapsed_time(moment, length), True
        if count:
            amount = format_duration(length) if length else f"{abs(count):g} {unit}{'s' * (abs(count) != 1)}"
            reading += f" {'-' if count < 0 else '+'} {amount}"
    return DateCalculation(
        expression=expression, reading=reading, result=moment if has_time else moment.date()
    )


def _subtract_times(expression: str, node: Difference, now: datetime) -> NumericCalculation:
    def resolve_time(
        time: Point | Range, base: datetime = now, preference: resolver.Preference = "today"
    ) -> resolver.TimeRange:
        return resolver.resolve_parses(expression, [time], base, preference)

    first, last = node.start or Point(), node.end or Point()
    start, end = resolve_time(first), resolve_time(last)
    if resolver.is_time_of_day(first) and resolver.is_time_of_day(last):
        any_day = now.replace(tzinfo=UTC)  # which has no clock change
        start, end = resolve_time(first, any_day), resolve_time(last, any_day)
        if node.operator != "minus":  # "22:00 to 6:00" runs overnight
            start = resolve_time(Range(first, last), any_day)
            end = start._replace(start=start.end)
    elif resolver.is_time_of_day(last):  # the first after the start, and not in its hour
        end = resolve_time(last, start.start + resolver.HOUR, "next")
    elif resolver.is_time_of_day(first):
        start = resolve_time(first, end.start, "latest")
    elif start.start > end.start:  # in June, "from 1 March to 15 August" began this year
        start = resolve_time(first, now, "latest")
    if start.start > end.start and node.operator == "between":
        start, end = end, start
    has_time = "days" not in (start.grain, end.grain)
    unit = node.unit or ("hour" if has_time else "day")
    has_time = unit in ("hour", "minute") or (has_time and bool(node.start and node.end))
    bounds = [span.start if has_time else span.start.date() for span in (start, end)]
    elapsed = end.start.astimezone(UTC) - start.start.astimezone(UTC) if has_time else bounds[1] - bounds[0]
    breakdown = None
    if unit in SECONDS_BY_UNIT:
        value = Decimal(int(elapsed.total_seconds())) / SECONDS_BY_UNIT[unit]
    else:  # months and years vary in length, so count the whole ones and give the remainder
        delta = relativedelta(end.start.date(), start.start.date())
        value = Decimal(delta.years if unit == "year" else delta.years * 12 + delta.months)
        counts = {"year": delta.years, "month": delta.months, "day": delta.days}
        parts = [pluralize_noun(count, name) for name, count in counts.items() if count]
        breakdown, unit = join_with_and(parts or ["0 days"]), f"whole {unit}"
    result = Quantity(round(value, 4).normalize(), unit if abs(value) == 1 else f"{unit}s")
    reading = " to ".join(map(format_moment, bounds))
    return NumericCalculation(expression=expression, reading=reading, result=result, also=breakdown)


def _sum_hours(terms: Amounts) -> float:
    return (resolver.sum_elapsed_time(terms) or timedelta()) / resolver.HOUR


def _add_durations(expression: str, terms: Amounts) -> NumericCalculation:
    seconds = round(_sum_hours(terms) * 3600)
    hours, remainder = divmod(abs(seconds), 3600)
    text = f"{'-' * (seconds < 0)}{hours}:{remainder // 60:02}:{remainder % 60:02}".removesuffix(":00")
    result = Quantity(
        round(Decimal(seconds) / 3600, 4).normalize(), "hour" if abs(seconds) == 3600 else "hours"
    )
    return NumericCalculation(expression=expression, result=result, also=text)
