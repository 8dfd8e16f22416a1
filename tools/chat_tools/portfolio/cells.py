"""Parses the words, numbers and currencies in cells. Only the whole file shows its decimal mark."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from chat_tools.parsing.currencies import CURRENCY_CODES, HUNDREDTHS
from chat_tools.portfolio.ledger import RowError, mask_cell
from chat_tools.quantity import Quantity
from chat_tools.text.normalization import strip_accents

CODES = {*CURRENCY_CODES, "ISK", "RON"} - {"COP", "RUB"}
SIGNS = {"$": "$", "€": "EUR", "£": "GBP", "₹": "INR", "p": "GBX", "pence": "GBX", "US$": "USD", "R$": "BRL"}
SIGNS |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "¥": "JPY", "Rs": "INR"}
SIGNS["R"] = "ZAR"
SIGNS["Ł"] = "GBP"  # £ in a Windows file too short to show its code page
COUNT_WORDS = {"share", "shares", "sh", "shs", "unit", "units", "pcs", "x", "st", "stk", "stück", "aktien"}
COUNT_WORDS |= {"actions", "acciones", "azioni", "ações", "aandelen", "long"}
EMPTY_CELLS = {"", "-", "--", "---", "–", "—", "n/a", "na", "null", "none", "not applicable", "unavailable"}
EMPTY_CELLS |= {"incomplete", "unknown"}
UNIT = r"[^\d\s.,()+-]{1,8}\.?"
NUMBER = re.compile(
    rf"(?P<lead>[(+-]?) ?(?P<prefix>{UNIT})?? ?(?P<sign>[(+-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’]|(?<=\d) (?=\d{3}(?!\d)))*)(?P<exponent>[eE][+-]?\d\d?)?"
    rf" ?(?P<suffix>{UNIT})?(?P<tail>[)-]?)"
)
FORMATS_BY_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?"),
}
MAX_NUMBER_LENGTH = 40


@lru_cache(maxsize=4096)
def normalize_cell(cell: str) -> str:
    """Return the words of `cell` in lower case, without accents or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", strip_accents(cell.casefold())))


def parse_currency(text: str) -> str:
    """Return the code that `text` is a code or a sign for, or "" if it is neither."""
    text = text.removesuffix(".")
    if text in HUNDREDTHS:
        return text
    return text.upper() if text.upper() in CODES or text.upper() in HUNDREDTHS else SIGNS.get(text, "")


def find_currency(text: str) -> str:
    """Return the first currency in `text`, such as "Value in EUR" or "Cost (£)", or "" if it has none."""
    tokens = re.findall(r"[A-Z]{0,2}[$€£¥₹Ł]|(?<=\()p\b|pence|(?<![A-Za-z])[A-Za-z]{3}(?![A-Za-z])", text)
    return next(filter(None, map(parse_currency, tokens)), "")


def is_unit(text: str) -> bool:
    return bool(parse_currency(text)) or text.lower().removesuffix(".") in COUNT_WORDS


def is_empty(cell: str) -> bool:
    return cell.lower() in EMPTY_CELLS


def is_number(cell: str) -> bool:
    return bool(_list_readings(cell))


@lru_cache(maxsize=4096)
def _list_readings(cell: str) -> dict[str, Quantity]:
    """Return the number in `cell`, with any currency, under each decimal mark that it is valid for."""
    if len(cell) > MAX_NUMBER_LENGTH or not (match := NUMBER.fullmatch(cell)):
        return {}
    prefix, suffix = (unit or "" for unit in match.group("prefix", "suffix"))
    if (prefix not in ("", "x") and not parse_currency(prefix)) or (suffix and not is_unit(suffix)):
        return {}
    currency = max(parse_currency(prefix), parse_currency(suffix), key=len)  # "$5 CAD" is in CAD
    digits = re.sub("[ '’]", "", match["digits"])
    sign = "-" if {"-", "("} & set(match.group("lead", "sign", "tail")) else ""
    readings = {}
    for mark, separator in (".,", ",."):
        if FORMATS_BY_DECIMAL_MARK[mark].fullmatch(digits):
            literal = sign + digits.replace(separator, "").replace(mark, ".") + (match["exponent"] or "")
            readings[mark] = Quantity(Decimal(literal), currency)
    return readings


class NumberParser:
    """Parses the numbers of one file, with the decimal mark that its unambiguous `cells` have."""

    def __init__(self, cells: Iterable[str], default_mark: str = "") -> None:
        # A spreadsheet rewrites plain numbers in its own format, and may leave "$69.80" as it was.
        self._marks_by_has_unit: dict[bool, set[str]] = {False: set(), True: set()}
        for cell in set(cells):
            if len(readings := _list_readings(cell)) == 1:
                [(mark, number)] = readings.items()
                self._marks_by_has_unit[bool(number.unit)].add(mark)
        self._default_mark = default_mark
        self.notes: list[str] = []

    def parse_cell(self, cell: str, expected: Decimal = Decimal(0)) -> Quantity | None:
        """Return the number in `cell`, or None if it is empty. Being near `expected` decides between two."""
        if is_empty(cell):
            return None
        if not (readings := _list_readings(cell)):
            raise RowError(f"“{mask_cell(cell)}” is not a number")
        small, large = min(readings.values()), max(readings.values())
        if small == large:
            return small
        marks = self._marks_by_has_unit[bool(small.unit)]
        for number in (small, large):
            if len(marks) != 1 and abs(number.value - expected) < abs(expected) / 4:
                return number
        marks = marks or self._marks_by_has_unit[not small.unit]
        if len(marks) == 1:
            return readings[min(marks)]
        if marks or not self._default_mark:
            choices = f"{small.value.normalize():f} or {large.value.normalize():f}"
            raise RowError(f"“{cell}” could be {choices}; write it with four decimals or none")
        number = readings[self._default_mark]
        note = f"Nothing shows the decimal mark, so “{cell}” was read as {number.value.normalize():f}."
        self.notes = self.notes or [note]
        return number
