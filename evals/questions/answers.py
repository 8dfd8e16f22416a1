"""Parsing the numbers and dates in an answer, independently of the model's wording."""

import calendar
import re
from datetime import date
from typing import NamedTuple

from babel.numbers import get_currency_name

from tests.fakes import markets

MONTH_ABBREVIATIONS = list(calendar.month_abbr)
WEEKDAY_ABBREVIATIONS = list(calendar.day_abbr)
MONTH_PATTERN = "|".join([*calendar.month_name[1:], "Sept", *MONTH_ABBREVIATIONS[1:]])
WEEKDAY_PATTERN = "|".join([*calendar.day_name, *WEEKDAY_ABBREVIATIONS])
DAY_PATTERN = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
YEAR_PATTERN = r"(?:,? (?P<year>\d{4}))?"
DATE_PATTERNS = [
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)T?",
    r"\b(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})",
    rf"(?<![\w:.]){DAY_PATTERN} (?:of )?(?P<month>{MONTH_PATTERN})\b{YEAR_PATTERN}",
    rf"\b(?P<month>{MONTH_PATTERN})\.? {DAY_PATTERN}\b(?![:.]\d){YEAR_PATTERN}",
    rf"\b(?P<weekday>{WEEKDAY_PATTERN})\b(?: \d\d?\b(?![:.°%]\S| ?[ap]\.?m))?",
    r"(?i)\b(?P<relative>today|tonight|tomorrow|yesterday)\b",
]
RELATIVE_DAY_OFFSETS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
UTC_OFFSET_PATTERN = r"(?:UTC|GMT) ?([-+]) ?(\d\d?)(?::?(\d\d))?"
IGNORED_DIGITS_PATTERN = (
    rf"{UTC_OFFSET_PATTERN}"
    r"|https?://\S+|(?m:^\s*\d+\. )|S&P 500|FTSE 100|Nikkei 225|\d+\.[A-Z]{1,2}\b|\d+-[a-z]+"
)
CLOCK_TIME_PATTERN = (
    r"(?i)\b(\d\d?)(?::(\d\d))?(?::\d\d)? ?([ap])\.?m\b|\b(\d\d?):(\d\d)(?::\d\d)?|\b(noon|midnight)\b"
)
DURATION_PATTERN = r"(\d+(?:\.\d+)?) ?(?:hours?|hrs?|h)\b(?:,? (?:and )?(\d+) ?m(?:in\w*)?\b)?"
NUMBER_PATTERN = (
    r"(?:(?<![\w)%°])(?P<sign>[-+]))?"
    r"(?P<currency>(?:\b[A-Z]{1,2})?\$|[€£¥₹₽₺₱]|\b[A-Z]{3} )?(?P<inner_sign>-)?"
    r"(?<![\w.])(?P<integer>\d+(?:,\d{3})*)(?:\.(?P<fraction>\d+))?(?:e(?P<exponent>[-+]?\d+))?"
    r"(?: ?(?P<scale>million|billion|trillion|[MBT])\b)?"
)
SCALE_FACTORS = {"m": 1e6, "b": 1e9, "t": 1e12}
UNITS_BY_PATTERN = {
    r"(° ?|degrees? )?(C|[Cc]elsius)\b": "C",
    r"(° ?|degrees? )?(F|[Ff]ahrenheit)\b": "F",
    r"°|degrees?": "C F",
    r"%|per ?cent": "%",
    r"mm\b|millimet": "mm",
    r"cm\b|centimet": "cm",
    r"inch|in\b(?! (?!of|in|on))": "in",
    r"km/h|kph": "km/h",
    r"mph": "mph",
    r"days?\b": "days",
    r"weeks?\b": "weeks",
    r"p\b|pence|GBp|GBX": "GBp",
}
CURRENCIES_BY_SYMBOL = {"$": "USD CAD AUD MXN TWD", "€": "EUR", "£": "GBP", "¥": "JPY CNY"}
CURRENCIES_BY_SYMBOL |= {"₹": "INR", "₽": "RUB", "₺": "TRY", "₱": "PHP"}
SENTENCE_END_PATTERN = r"(?<!\bInc)(?<!\bCo)(?<!\b[A-Za-z])[.!?](?=\s)|(?<=°[CF])\.(?=\s)|\n"


class StatedNumber(NamedTuple):
    """A number in an answer, which spans the text from `start` to `end`."""

    value: float  # negative only if written with a minus sign; for a clock time, minutes after midnight
    tolerance: float  # the largest rounding error that its digits allow
    units: set[str]  # every unit that the adjacent text could mean
    start: int
    end: int
    has_sign: bool = False


class StatedDate(NamedTuple):
    """A date, weekday or relative day in an answer. `groups` holds the named groups of its pattern."""

    start: int
    text: str
    groups: dict[str, str]

    def matches_date(self, day: date, today: date) -> bool:
        """Return whether this date expression can refer to `day`, when written on `today`."""
        if relative_day := self.groups.get("relative"):
            return (day - today).days == RELATIVE_DAY_OFFSETS[relative_day.lower()]
        if weekday := self.groups.get("weekday"):
            return WEEKDAY_ABBREVIATIONS[day.weekday()] == weekday[:3]
        year = int(self.groups["year"] or day.year)
        month = self.groups["month"]
        month_number = int(month) if month.isdigit() else MONTH_ABBREVIATIONS.index(month[:3])
        return (year, month_number, int(self.groups["day"])) == (day.year, day.month, day.day)


class ParsedAnswer:
    """An answer's normalized `text`, with its `dates`, `numbers` and `sentences`."""

    def __init__(self, text: str) -> None:
        self.text = text.translate(str.maketrans("−’\u00a0\u202f", "-'  ", "*`")).strip()
        self._unparsed_text = self.text
        self.dates = [
            StatedDate(match.start(), match[0], match.groupdict())
            for pattern in DATE_PATTERNS
            for match in self._consume_matches(pattern)
        ]
        self._consume_matches(IGNORED_DIGITS_PATTERN)
        numbers = [
            *map(_parse_clock_time, self._consume_matches(CLOCK_TIME_PATTERN)),
            *map(_parse_duration, self._consume_matches(DURATION_PATTERN)),
            *map(self._parse_number_with_units, self._consume_matches(NUMBER_PATTERN)),
        ]
        self.numbers = sorted(numbers, key=lambda number: number.start)
        sentences = (sentence.strip() for sentence in re.split(SENTENCE_END_PATTERN, self.text))
        self.sentences = [sentence for sentence in sentences if sentence] or [""]

    def contains_pattern(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` occurs in the text, ignoring case."""
        return bool(re.search(pattern, self.text, re.I))

    def contains_date(self, day: date, today: date, required_form: str = "") -> bool:
        """Return whether the text, written on `today`, refers to `day`.

        `required_form` is "day" for a calendar date, "weekday" for a weekday name, or "" for any form. If the
        text has calendar dates, a weekday alone is not enough.
        """
        matching_forms = {
            form for stated in self.dates if stated.matches_date(day, today) for form in stated.groups
        }
        used_forms = {form for stated in self.dates for form in stated.groups} & {"day", "weekday"}
        if required_form:
            return required_form in matching_forms and used_forms <= matching_forms
        return "day" in matching_forms if "day" in used_forms else bool(matching_forms)

    def get_sentence_prefix(self, index: int) -> str:
        """Return the text from the start of the sentence that contains `index` up to `index`."""
        return re.split(SENTENCE_END_PATTERN, self.text[:index])[-1]

    def get_text_before(self, number: StatedNumber) -> str:
        """Return the text that precedes `number` in its clause, back to the previous number."""
        start = max((other.end for other in self.numbers if other.end <= number.start), default=0)
        return re.split(rf"{SENTENCE_END_PATTERN}|[,;]|\band\b", self.text[start : number.start])[-1]

    def get_text_after(self, number: StatedNumber) -> str:
        """Return the text that follows `number` in its clause, up to the next different number."""
        others = [other for other in self.numbers if other.value != number.value]  # skips "17:00 (5 pm)"
        end = min((other.start for other in others if other.start >= number.end), default=None)
        return re.split(rf"{SENTENCE_END_PATTERN}|;|\b(?:and|but|while|is)\b", self.text[number.end : end])[0]

    def _consume_matches(self, pattern: str) -> list[re.Match[str]]:
        """Return the matches of `pattern` and mask them, so that no digit is parsed twice."""
        matches = list(re.finditer(pattern, self._unparsed_text))
        self._unparsed_text = re.sub(pattern, lambda match: "~" * len(match[0]), self._unparsed_text)
        return matches

    def _parse_number_with_units(self, match: re.Match[str]) -> StatedNumber:
        """Parse a `match` of NUMBER_PATTERN, with the units of its suffix, prefix or currency pair."""
        suffix = re.sub(r"^(–|-| to )-?[\d.]+", "", self.text[match.end() :])  # a range has one unit
        currency = (match["currency"] or "").strip()
        sentence_prefix = self.get_sentence_prefix(match.start("integer"))
        currency_pair = re.search(r"\b[A-Z]{3}/?([A-Z]{3})\b\D*$", sentence_prefix)
        units = (
            _parse_units(suffix.removeprefix(" "))
            or _parse_units(currency[-1:])
            or _parse_units(currency)
            or _parse_units(currency_pair[1] if currency_pair else "")
        )
        return parse_number(match)._replace(units=units)


def parse_number(match: re.Match[str]) -> StatedNumber:
    """Return the value and tolerance of a `match` of NUMBER_PATTERN, with no units."""
    scale_factor = SCALE_FACTORS[match["scale"][0].lower()] if match["scale"] else 1
    multiplier = scale_factor * 10 ** int(match["exponent"] or 0)
    sign = match["sign"] or match["inner_sign"] or ""
    integer = match["integer"].replace(",", "")
    fraction = match["fraction"] or ""
    value = float(f"{sign}{integer}.{fraction}0") * multiplier
    tolerance = 0.501 * multiplier / 10 ** len(fraction)
    return StatedNumber(value, tolerance, set(), *match.span(), has_sign=bool(sign))


def _parse_clock_time(match: re.Match[str]) -> StatedNumber:
    """Convert a `match` of CLOCK_TIME_PATTERN to minutes after midnight."""
    hour_12, minute_12, meridiem, hour_24, minute_24, time_name = match.groups()
    if time_name:
        minutes = 720 if time_name.lower() == "noon" else 0
    elif meridiem:
        hour = int(hour_12) % 12 + (12 if meridiem.lower() == "p" else 0)
        minutes = hour * 60 + int(minute_12 or 0)
    else:
        minutes = int(hour_24) * 60 + int(minute_24)
    return StatedNumber(minutes, 0, {"clock"}, *match.span())


def _parse_duration(match: re.Match[str]) -> StatedNumber:
    """Convert a `match` of DURATION_PATTERN to hours."""
    hours, minutes = match.groups()
    return StatedNumber(float(hours) + int(minutes or 0) / 60, 0.01, {"hours"}, *match.span())


def _parse_units(text: str) -> set[str]:
    """Return the units and currency codes that the start of `text` could mean."""
    for pattern, units in UNITS_BY_PATTERN.items():
        if re.match(pattern, text):
            return set(units.split())
    if text[:1] in CURRENCIES_BY_SYMBOL:
        return set(CURRENCIES_BY_SYMBOL[text[0]].split())
    names = {code: get_currency_name(code, locale="en").lower() for code in markets.USD_RATES}
    names["BTC"] = "bitcoin"
    lowercase_text = text.lower()
    exact_codes = {
        code
        for code, name in names.items()
        if lowercase_text.startswith((name, f"{code.lower()} ")) or text.startswith(code)
    }
    return exact_codes or {
        code for code, name in names.items() if lowercase_text.startswith(name.split()[-1])
    }
