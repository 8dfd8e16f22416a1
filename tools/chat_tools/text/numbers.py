"""Numbers as people write them: in digits of any convention, or in words."""

import re
from decimal import Decimal

lazy from babel.numbers import get_decimal_symbol, get_group_symbol

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.text.user_locale import get_locale_name, parse_locale_name
lazy from chat_tools.text.number_words import replace_number_words

MAX_NUMBER_LENGTH = 200
OTHER_LANGUAGES = ("fr", "es", "de", "it", "pt")
SUFFIXES = {"k": 3, "m": 6, "mn": 6, "mln": 6, "b": 9, "bn": 9, "tn": 12}

UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"]
TEENS += ["nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
NUMBER_WORDS = dict(zip(UNITS + TEENS + TENS, [*range(20), *range(20, 100, 10)], strict=True))
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000, "lakh": 10**5, "million": 10**6}
MULTIPLES |= {"crore": 10**7, "billion": 10**9, "trillion": 10**12}

_UNIT, _TEN, _MULTIPLE = (rf"(?:{'|'.join(words)})\b" for words in (UNITS, TENS, MULTIPLES))
_SMALL = rf"(?:{_TEN}(?:[ -](?!zero){_UNIT})?|(?:{'|'.join(TEENS)})\b|{_UNIT})"
_HUNDREDS = rf"(?:(?:{_SMALL}|a) )?hundred\b(?: (?:and )?{_SMALL}(?! hundred))?"
_HALF = r" and a half\b"
_SPELLED = rf"(?P<whole>{_HUNDREDS}|{_SMALL}|\d{{1,9}}(?={_HALF}))"
_FRACTION = rf"(?: point(?P<decimals>(?: oh\b| {_SMALL})+)|(?P<half>{_HALF}))?"
_COUNT = r"(?P<digits>\d+(?:,\d{3})*(?:[.,]\d+)?) |(?P<part>(?:a )?(?:half|quarter)) (?:of )?(?:a )?|a |"
# A count and the multiples after it: "two hundred and five thousand", "1.5 million", "half a dozen".
NUMBER_GROUP = re.compile(
    rf"(?<!\w)(?<!\d[.,:/])(?:{_SPELLED}{_FRACTION}|(?:{_COUNT})(?={_MULTIPLE}))"
    rf"(?P<multiples>(?: ?{_MULTIPLE})*)(?P<half_more>{_HALF})?"
)


def parse_number(words: str) -> Decimal:
    """Parse one number, such as "1.250,50", "2.5k" or "half a million"."""
    if len(words) > MAX_NUMBER_LENGTH:
        raise ToolError(f"A number has at most {MAX_NUMBER_LENGTH} characters.")
    text = " ".join(words.lower().replace("−", "-").split())
    is_negative = text.startswith(("-", "minus ", "negative "))
    text = re.sub(r"^(?:[-+]|minus |negative ) ?", "", text)
    value = _parse_digits(text)
    if value is None:
        value = _parse_words(text)
    if value is None:
        raise ToolError(f"“{words.strip()}” is not a number that I can read; write it like 1250.50.")
    return value.copy_negate() if is_negative else value


def convert_number_words(text: str) -> str:
    """Return `text` with its English number words as digits: "half a million" becomes 500000."""
    text = re.sub(rf"\b({_TEN})[ -]({'|'.join(ORDINALS)})\b", _format_ordinal, text, flags=re.IGNORECASE)
    lowered = "".join(char.lower()[0] for char in text)  # of the same length, even with a Turkish İ
    parts: list[str | Decimal] = []
    end, addend_limit = 0, 0
    for match in NUMBER_GROUP.finditer(lowered):
        gap, (value, multiple) = text[end : match.start()], _evaluate_group(match)
        # "two thousand and five" is one number; "two thousand and five thousand" is two.
        if value < addend_limit and gap.lower() in (" ", " and ") and not match["digits"]:
            parts[-1] = Decimal(parts[-1]) + value
        else:
            parts += [gap, value]
        end, addend_limit = match.end(), multiple if multiple >= 1000 else 0
    return "".join(part if isinstance(part, str) else f"{part.normalize():f}" for part in parts) + text[end:]


def convert_foreign_numbers(language: str, text: str) -> str:
    """Return `text` with the number words of `language` as digits."""
    return replace_number_words(text, language)


def _format_ordinal(match: re.Match[str]) -> str:
    unit = match[2].lower()
    return f"{NUMBER_WORDS[match[1].lower()] + ORDINALS.index(unit) + 1}{unit[-2:]}"


def _evaluate_group(match: re.Match[str]) -> tuple[Decimal, int]:
    """Return the value of `match`, a NUMBER_GROUP, and its last multiplier."""
    value = Decimal(1)
    if match["whole"]:
        value = Decimal(_parse_integer_words(match["whole"]))
    elif match["digits"]:
        value = _parse_decimal(match["digits"]) or Decimal(match["digits"].replace(",", ""))
    elif match["part"]:
        value = Decimal("0.5" if "half" in match["part"] else "0.25")
    if match["decimals"]:
        groups = re.findall(rf"oh\b|{_SMALL}", match["decimals"])
        value += Decimal("0." + "".join(str(_parse_integer_words(group)) for group in groups))
    if match["half"]:
        value += Decimal("0.5")
    multiple = 1
    for word in match["multiples"].split():
        multiple = MULTIPLES[word]
        value *= multiple
    if match["half_more"]:
        value += Decimal(multiple) / 2
    return value, multiple


def _parse_integer_words(words: str) -> int:
    if words.isdigit():
        return int(words)
    total = 0
    for word in re.split("[ -]", words):
        total = (total or 1) * 100 if word == "hundred" else total + NUMBER_WORDS.get(word, 0)
    return total


def _parse_words(text: str) -> Decimal | None:
    if re.fullmatch(r"\d+\.?|\d*\.\d+", english := convert_number_words(text)) and english != text:
        return Decimal(english)
    for language in OTHER_LANGUAGES:
        if re.fullmatch(r"\d+([.,]\d+)?", digits := convert_foreign_numbers(language, text)):
            return Decimal(digits.replace(",", "."))
    return None


def _parse_digits(text: str) -> Decimal | None:
    match = re.fullmatch(rf"(.*?[\d.])(?:e([-+]?\d{{1,3}})| ?({'|'.join(SUFFIXES)}))?", text)
    value = _parse_decimal(match[1]) if match else None
    if match is None or value is None:
        return None
    power = int(match[2] or SUFFIXES.get(match[3], 0))
    return Decimal(f"{Decimal(f'{value:f}e{power}'):f}")


def _parse_decimal(digits: str) -> Decimal | None:
    """Return the value of `digits`, or None if its group and decimal separators fit no convention."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        separator = digits[-4]
        return Decimal(digits.replace(separator, "" if _is_group_separator(separator, digits) else "."))
    if re.fullmatch(r"\d+\.?|\d*\.\d+|\d+,\d+", digits):
        return Decimal(digits.replace(",", "."))
    for group, point in ((",", "."), (".", ","), (" ", ".,"), ("'", ".,"), ("’", ".,"), ("_", ".")):
        grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+"
        indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
        if match := re.fullmatch(rf"({grouped}{indian})(?:[{point}](\d+))?", digits):
            whole = match[1].replace(group, "")
            return Decimal(f"{whole}.{match[2]}" if match[2] else whole)
    return None


def _is_group_separator(separator: str, digits: str) -> bool:
    """For "3.000" or "1,125". The locale speaks only for the user: a model's 1.125 keeps its point."""
    name = get_locale_name() if digits in get_context().typed_numbers else "C"
    if name.partition(".")[0] in ("C", "POSIX", "en_US", "en_GB"):  # these need no import of Babel
        return separator == ","
    locale = parse_locale_name(name)
    if locale is None:
        return separator == ","
    return get_group_symbol(locale) == "." if separator == "." else get_decimal_symbol(locale) != ","
