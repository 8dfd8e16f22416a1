"""Extracts the numbers, dates and currencies that a message mentions."""

import re
from contextlib import suppress

from chat_tools.declare import ToolError
from chat_tools.text.numbers import (
    ORDINALS,
    OTHER_LANGUAGES,
    convert_foreign_numbers,
    convert_number_words,
    parse_number,
)
from chat_tools.text.time_vocabulary import MONTHS

# Patterns of words, and the numbers that each implies.
IMPLIED_NUMBERS = {
    "half": (2, 0.5, 30),
    "quarter": (4, 0.25, 15),
    "twice|double|square|evenly|equally": (2,),
    "triple|cube": (3,),
    "per month|monthly|each month": (12,),
    "noon|midday|midnight": (12,),
    "%|per ?cent": (100,),
    **{word: (ordinal,) for ordinal, word in enumerate(ORDINALS, 1)},
}
# A tool may take these words as numbers.
CALENDAR_NUMBERS = {"week": 7, "fortnight": 14, "decade": 10, "century": 100}
CALENDAR_NUMBERS |= {month: number for number, month in enumerate(MONTHS, 1)}
NUMBER_PATTERN = r"\d\d?(?::\d\d)?(?=[ap]m\b)|(?<![a-z]\^)\d+(?:[.,:]\d+)*(?:k|m|bn)?\b"
WEEKDAY_PATTERN = r"(?i)\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
# March and May are also ordinary words.
MONTH_PATTERN = (
    r"(?i)\b(?:january|february|april|june|july|august|september|october|november|december"
    r"|(?:march|may)(?= \d)|(?<=in )(?:march|may))\b"
)
PERIOD_PATTERN = (
    r"(?i)\b(?:(?<!already )tomorrow|yesterday|tonight|(?<! a )weekend"
    r"|(?:(?<=next )|(?<=last ))(?:week|month|year))\b"
)
# Dollars are the default of most prices, so they count only as the target of a conversion.
CURRENCY_PATTERN = r"(?i)\b(?:euro|pound|yen|yuan|franc|rupee|peso|(?<=in )dollar)(?=s?\b)|[€£¥₹]"
CURRENCY_SYNONYMS = {
    "euro": "eur|€",
    "pound": "gbp|£|sterling|lb",
    "yen": "jpy|¥",
    "yuan": "cny|¥",
    "franc": "chf",
    "rupee": "inr|₹",
    "peso": "mxn|php|ars|clp|cop",
    "dollar": r"usd|\$",
}
SPELLED_AMOUNT_PATTERN = (
    r"(?<!the )\b\d+(?= (?:shares|hours|minutes|days|weeks|dollars|euros|pounds|per ?cent)\b)"
)


def find_unused_tokens(message: str, used_text: str) -> list[str]:
    """Return the dates, currencies and numbers in `message` that `used_text` does not contain."""
    message = re.sub(r"(?i)\b(tomorrow|yesterday|tonight)s\b", r"\1", _normalize_list_commas(message))
    used_text = used_text.lower()
    dates = re.findall(f"{MONTH_PATTERN}|{PERIOD_PATTERN.removeprefix('(?i)')}", message)
    if not re.search(MONTH_PATTERN, used_text):  # a date makes its weekday redundant
        dates += re.findall(WEEKDAY_PATTERN, message)
    if re.search(r"\d{4}-\d\d-\d\d|\d\d[-/]\d\d[-/]\d{4}|holiday", used_text):  # it can be any of them
        dates = []
    added_numbers = find_numbers(used_text) - find_numbers(message) if dates else set()
    unused_tokens = [
        token
        for token in dates
        if not re.search(rf"(?i)\b(?:{token}|{token[:3]}\b)", used_text)
        and CALENDAR_NUMBERS.get(token.lower()) not in added_numbers
    ]
    for token in re.findall(CURRENCY_PATTERN, message):
        notations = [
            f"{name}|{other}" for name, other in CURRENCY_SYNONYMS.items() if token.lower() in name + other
        ]
        if not re.search("|".join(notations), used_text) and "calculate" not in used_text:
            unused_tokens.append(token)
    numbers = re.findall(NUMBER_PATTERN, message) + re.findall(
        SPELLED_AMOUNT_PATTERN, convert_number_words(message)
    )
    numbers = [token for token in numbers if token not in used_text and token != "1"]
    used_numbers = find_implied_numbers(used_text) - {0, 1} if numbers else set()
    percent_sign = "%" if re.search("%|per ?cent", message) else ""
    for token in numbers:
        if clock := re.fullmatch(r"(\d\d?):(?!00)(\d\d)", token):  # it may be on the other clock
            is_used = any(f"{int(clock[1]) % 12 + shift}:{clock[2]}" in used_text for shift in (0, 12))
        else:
            is_pm = re.search(rf"\b{re.escape(token)} ?pm\b", message)
            is_used = bool(
                find_implied_numbers(token + percent_sign + ("pm" if is_pm else "")) & used_numbers
            )
        if not is_used:
            unused_tokens.append(token)
    return unused_tokens


def is_date_phrase(text: str) -> bool:
    """Return whether `text` starts with a day, a month or a holiday."""
    patterns = (PERIOD_PATTERN, WEEKDAY_PATTERN, MONTH_PATTERN, "(?i)today|christmas|halloween|thanksgiving")
    return any(re.match(pattern, text) for pattern in patterns)


def _normalize_list_commas(text: str) -> str:
    """Return `text` with a space after each comma of a list in brackets, such as the point (3,4)."""
    return re.sub(r"[(\[]\d+(?:,\d\d?)+[)\]]", lambda match: match[0].replace(",", ", "), text)


def find_calendar_numbers(text: str) -> set[float]:
    """Return the numbers of the months in `text`, and the lengths of periods such as "decade"."""
    tokens = re.findall(r"\b(?!may (?:i|we|be)\b)[a-z]+", text.lower())
    return {CALENDAR_NUMBERS[token] for token in tokens if token in CALENDAR_NUMBERS}


def find_numbers(text: str) -> set[float]:
    """Return the numbers that `text` gives in digits or in English words."""
    numbers = set()
    for token in re.findall(r"\d+(?:[.,]\d+)*", convert_number_words(_normalize_list_commas(text))):
        with suppress(ToolError):
            numbers.add(float(parse_number(token)))
    return numbers


def find_implied_numbers(text: str) -> set[float]:
    """Return 0, 1 and the numbers in `text`: in any language, implied as by "half", or as percentages."""
    numbers = {0, 1, *find_numbers(text)}
    for token in re.findall(r"[\d.,]*\d ?(?:k|m|bn)\b|\d[\d.]*e-?\d+", text, re.IGNORECASE):
        with suppress(ToolError):
            numbers.add(float(parse_number(token)))
    numbers.update(int(hour) % 12 + 12 for hour in re.findall(r"(?i)\b(\d\d?)(?::\d\d)? ?pm\b", text))
    for language in OTHER_LANGUAGES:
        numbers |= find_numbers(convert_foreign_numbers(language, text))
    for pattern, values in IMPLIED_NUMBERS.items():
        if re.search(pattern, text, re.IGNORECASE):
            numbers.update(values)
    fractions = {number / 100 for number in numbers if 100 in numbers}
    return numbers | {
        round(factor, 12) for fraction in fractions for factor in (fraction, 1 - fraction, 1 + fraction)
    }
