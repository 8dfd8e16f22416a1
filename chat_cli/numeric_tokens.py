"""Finding the numeric tokens in a text: amounts, percentages, temperatures, clock times and links."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

MAX_NUMBER_LENGTH = 100  # a longer run of digits is an identifier, and may not fit in a float
SCALE_PATTERNS_BY_EXPONENT = {
    3: "k|thousand|mil|mille|mila|tausend",
    4: "万(?!亿)|萬|만",
    5: "lakhs?|लाख",
    6: "miljoen|m|mn|mio\\.?|millions?|millionen|millones|millón|milion[ei]|milh(?:ão|ões)",
    7: "crores?|करोड़",
    8: "億|亿|억",
    9: "miljard|mld|b|bn|mrd\\.?|md|billions?|milliard(?:s|en?)?|miliard[oi]|bilh(?:ão|ões)|mil\\ millones",
    12: "兆|万亿|조|lakh\\ crore|t|tn|trillions?|billionen|bill(?:ón|ones)|trilh(?:ão|ões)",
}
# The scripts of India and East Asia, and symbols. In them, a number or a link may touch a word.
UNSPACED_CHARACTERS = "\u0900-\u097f\u2190-\ud7ff\uff00-\uffef"
DOLLAR_CODES = "USD CAD AUD NZD HKD SGD TWD MXN ARS CLP COP"
# Each notation for a currency, and the space-separated codes that it can denote.
CURRENCY_CODES_BY_PATTERN = {
    r"US\$": "USD",
    r"R\$|reais": "BRL",
    r"(?:C|CA|A|AU|HK|NZ|S)?\$|dollars?|dólar(?:es)?|dollari|美元|米?ドル|달러|डॉलर": DOLLAR_CODES,
    r"€|euros?|欧元|ユーロ|유로": "EUR",
    r"(?-i:GBp)|pence|(?<![ a-z])(?<!\d\d0)(?-i:p)(?![. ]?[\dm])": "GBX",  # 720p is a resolution
    r"£|pounds?|sterling|livres?|libras?|pfund|sterline|英镑|ポンド": "GBP",
    r"¥|yen(?:s|es)?|yuan|円|日元|元|엔": "JPY CNY",
    r"₩|원": "KRW",
    r"₹|rupees?|रुपये": "INR",
}
MEASUREMENT_UNIT_PATTERN = r"km/h|kph|mph|m/s|mm|cm|km|inch(?:es)?|miles?|kg|lbs?|shares|points"
CURRENCY_PATTERN = rf"{'|'.join(CURRENCY_CODES_BY_PATTERN)}|(?-i:[A-Z]{{3}}|GBp)"
# `skipped` consumes code spans, dates and UTC offsets. `half` is the "a" or "p" of a 12-hour time. `before`
# and `after` are a currency on either side of the digits, and `later_sign` is a sign that follows `before`.
NUMERIC_TOKEN_PATTERN = re.compile(
    rf"""(?=(?-i:[\dh`+\-−–$€£¥₹₩A-Z]))(?:
    (?P<link>https?://[^\s<>()\[\]"*`{UNSPACED_CHARACTERS}]+(?<![.,;:!?]))
    | (?P<skipped>`[^`]*`|\d{{4}}-\d\d(?:-\d\d)?T?|\d\d?[./]\d\d?[./]\d{{2,4}}\b|(?:UTC|GMT)\ ?[-+−]\d[\d:]*
        |\d[\d,]{{0,4}}[万億兆亿만억조]\ ?\d[\d,.万億亿만억]*)
    | (?<![\d.,:])(?P<hour>[012]?\d)(?:(?:[:h](?P<minute>[0-5]\d)(?::\d\d(?:[-+]\d\d:\d\d)?)?)(?!\d)
        |(?=\ ?[ap]\.?m\b|\ Uhr))(?:\ ?(?P<half>[ap])(?:\.\ ?m\.|m\b))?
    | (?<![^\W{UNSPACED_CHARACTERS}])(?<![.,^])(?:(?<![%°)])(?P<sign>[-+−–]))?
        (?:(?P<before>{CURRENCY_PATTERN})\ ?)?(?P<later_sign>(?<=\D)[-−])?
        (?P<digits>\d{{1,3}}(?:[\ \u00a0\u202f'’]\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)
        (?:\ ?(?P<scale>{"|".join(reversed(SCALE_PATTERNS_BY_EXPONENT.values()))})
            (?![^\W{UNSPACED_CHARACTERS}]|/))?
        (?:[\ \u00a0\u202f]?(?:
            (?P<percent>[%％]|per\ ?cent|por\ cie?nto|pour\ cent|prozent)
            | (?P<degrees>[°º]\ ?[CF]?|[℃℉度도]|(?:degrees?|degrés|grad[ios]*)(?:\ celsius|\ fahrenheit)?)
            | (?:de\ |d')?(?P<after>{CURRENCY_PATTERN})(?!\d) | (?P<measure>{MEASUREMENT_UNIT_PATTERN})
        )(?![^\W\d{UNSPACED_CHARACTERS}]))?
    )""",
    re.VERBOSE | re.IGNORECASE,
)
OTHER_CURRENCY_CODES = (
    "EUR GBP GBX JPY CNY CHF INR BRL SEK NOK DKK PLN CZK HUF TRY ZAR ILS KRW THB IDR PHP AED RUB"
)
CURRENCY_CODES = {*DOLLAR_CODES.split(), *OTHER_CURRENCY_CODES.split()}


class NumericToken(NamedTuple):
    """A number with its sign and unit, a clock time or a link, at the offset `start` in a text."""

    text: str
    start: int
    kind: str  # money, percent, temperature, measure, number, clock or link
    values: list[tuple[float, float]]  # each possible magnitude, with its rounding tolerance
    sign: int = 0  # 1 or -1 if the text has an explicit sign
    unit: str = ""  # a unit such as °C, or the possible currency codes, separated by spaces

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def needs_live_source(self) -> bool:
        """Whether the token is of a kind that only live data can supply, such as a price."""
        is_large_or_exact = self.kind == "number" and not self.is_count and len(self.text) > 3
        return is_large_or_exact or self.kind in ("money", "percent", "temperature", "clock", "link")

    @property
    def is_count(self) -> bool:
        """Whether the token is a unitless integer that could be a day or a year."""
        return self.kind == "number" and bool(re.fullmatch(r"[-–]?(\d\d?|(19|20)\d\d)", self.text))


def find_numeric_tokens(text: str) -> Iterator[NumericToken]:
    """Yield the numbers, clock times and links in `text`, in order. Dates and code spans are skipped."""
    for match in NUMERIC_TOKEN_PATTERN.finditer(text):
        if match["link"]:
            yield NumericToken(match[0], match.start(), "link", [])
        elif match["hour"]:
            yield _parse_clock_token(match)
        elif match["digits"] and len(match["digits"]) <= MAX_NUMBER_LENGTH:
            yield _parse_number_token(match)


def _parse_clock_token(match: re.Match[str]) -> NumericToken:
    """Return the token for the clock time in `match`. Its values are minutes after midnight."""
    hour = int(match["hour"])
    minute = int(match["minute"] or 0)
    if meridiem := match["half"]:
        possible_hours = [hour % 12 + (12 if meridiem.lower() == "p" else 0)]
    elif len(match["hour"]) == 1:  # "4:00" may be 16:00
        possible_hours = [hour, hour + 12]
    else:
        possible_hours = [hour]
    return NumericToken(
        match[0],
        match.start(),
        "clock",
        [(possible_hour * 60 + minute, 0) for possible_hour in possible_hours],
    )


def _parse_number_token(match: re.Match[str]) -> NumericToken:
    """Return the token for the number in `match`, multiplied by any scale word, such as "million"."""
    multiplier = 10 ** _get_scale_exponent(match["scale"])
    values = [
        (value * multiplier, tolerance * multiplier) for value, tolerance in _parse_digits(match["digits"])
    ]
    sign = 0
    if sign_text := match["sign"] or match["later_sign"]:
        sign = 1 if sign_text == "+" else -1
    start, end = match.span()
    prefix_codes = _get_currency_codes(match["before"])
    suffix_codes = _get_currency_codes(match["after"])
    if match["before"] and not prefix_codes:  # a ticker, not a currency
        start = match.start("later_sign" if match["later_sign"] else "digits")
    if match["after"] and not suffix_codes:
        end = match.end("scale" if match["scale"] else "digits")
    kind = "number"
    unit = ""
    if match["percent"]:
        kind = "percent"
    elif match["degrees"]:
        kind = "temperature"
        if scale_match := re.search("[CF]$|CELSIUS|FAHRENHEIT", normalize("NFKC", match["degrees"]).upper()):
            unit = f"°{scale_match[0][0]}"
    elif match["measure"]:
        kind = "measure"
        unit = match["measure"].lower()
    elif prefix_codes or suffix_codes:
        kind = "money"
        unit = min(filter(None, (suffix_codes, prefix_codes)), key=len)  # the more specific, as in "$5 CAD"
    return NumericToken(match.string[start:end], start, kind, values, sign, unit)


@cache
def _get_scale_exponent(scale_word: str | None) -> int:
    """Return the power of ten that `scale_word` denotes, such as 6 for "million", or 0 if it is unknown."""
    for exponent, pattern in SCALE_PATTERNS_BY_EXPONENT.items():
        if re.fullmatch(pattern, (scale_word or "").lower()):
            return exponent
    return 0


@cache
def _get_currency_codes(notation: str | None) -> str:
    """Return the space-separated codes that the currency `notation` can denote, or "" if it is unknown."""
    for pattern, codes in CURRENCY_CODES_BY_PATTERN.items():
        if re.fullmatch(pattern, notation or "", re.IGNORECASE):
            return codes
    return notation.upper() if notation and notation.upper() in CURRENCY_CODES else ""


def _parse_digits(digits: str) -> Iterator[tuple[float, float]]:
    """Yield the value and rounding tolerance of `digits` with a decimal point, then with a decimal comma.

    Only valid interpretations are yielded; "1.250" has both.
    """
    digits = re.sub(r"[^\d.,]", "", digits)
    for decimal_separator, group_separator in (".,", ",."):
        integer_part, _, fraction = digits.partition(decimal_separator)
        integer_pattern = rf"\d+|[1-9]\d{{0,2}}(\{group_separator}\d{{2,3}})*\{group_separator}\d{{3}}"
        if not (re.fullmatch(integer_pattern, integer_part) and (fraction or "0").isdigit()):
            continue
        integer_part = integer_part.replace(group_separator, "")
        if fraction:
            precision_exponent = -len(fraction)
        else:
            # Trailing zeros may be rounding, as in "about 27,400,000", but two digits are always significant.
            trailing_zero_count = len(integer_part) - len(integer_part.rstrip("0"))
            precision_exponent = min(trailing_zero_count, max(0, len(integer_part) - 2))
        yield float(f"{integer_part}.{fraction}"), 0.5001 * 10.0**precision_exponent
