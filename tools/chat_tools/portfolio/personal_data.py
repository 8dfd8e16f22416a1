"""Recognizing the parts of a broker's file that identify its owner, and must not leave this machine."""

import re

from chat_tools.parsing.symbols import is_isin
from chat_tools.text.normalization import strip_accents

IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b", re.IGNORECASE)
# Seven digits or more: numeric symbols such as 600519.SS and 005930 have at most six.
LONG_NUMBER = re.compile(r"(?<![\d.,/])\d(?:[ -]?\d){6,}")
YAHOO_FUND_SYMBOL = re.compile(r"0P[\dA-Z]{8}(?:\.[A-Z]+)?")
ISO_DATE_OR_URL = re.compile(r"\b(?:(?:19|20)\d\d-\d\d-\d\d|\d\d-\d\d-(?:19|20)\d\d)\b|https?://\S+")
_KEYWORDS = (
    r"account|acct|iban|bic|sort code|holder|owner|client|customer|beneficiary|e-?mail|phone|address|ssn"
    r"|tax id|konto|depot|inhaber|kunde|kunden|compte|titulaire|cuenta|titular|cliente|conto|intestatario"
    r"|conta|rekening|klant"
)
_QUALIFIERS = r"number|nummer|numero|num|no|nr|n|id|name|naam|nom|alias|type|title|houder|de|du|di|da"
_KEY_PART = rf"(?:{_KEYWORDS}|{_QUALIFIERS})[\W_]*"
PERSONAL_KEY = re.compile(rf"(?:{_KEY_PART}){{0,2}}(?:{_KEYWORDS})[\W_]*(?:{_KEY_PART}){{0,2}}")
OWNER_TITLE = re.compile(
    r"\W*(?i:positions|holdings|portfolio|transactions|statement|prepared|depot) (?:for|of|von)"
    r"\W+(?:account|[A-Z][a-z])"
)
MAX_TITLE_LENGTH = 200
SYMBOL = re.compile(r"\^?[A-Z\d]{1,10}(?:[.:/=-][A-Z\d]{1,8}){0,2}")


def is_personal_key(text: str) -> bool:
    """Return whether `text` labels an owner or an account, as "Account number" or "Depotinhaber" does."""
    return len(text) <= 40 and bool(PERSONAL_KEY.fullmatch(strip_accents(text.casefold())))


def is_personal_column(heading: str) -> bool:
    """Return whether the column with `heading` names an owner or an account."""
    return is_personal_key(heading) or bool(re.fullmatch(r"(?i)portfolio\W*(?:id|name|number)?", heading))


def has_owner_details(line: str) -> bool:
    """Return whether `line`, which is no row of a table, names an account or its owner."""
    has_number = len(line) <= MAX_TITLE_LENGTH and has_account_number(line)
    return has_number or is_personal_line(line) or bool(OWNER_TITLE.match(line))


def is_personal_line(line: str) -> bool:
    """Return whether `line` is a personal key with its value, as "Client: A. Jones" or "Depot 1234" is."""
    key = re.split(r"[:=,;\t|#\d]", line.lstrip(" \t\"'|*-"), maxsplit=1)[0].strip(" \"'")
    if key == "BIC":  # also a symbol
        return False
    return is_personal_key(key) or bool(re.match(r"(?i)\W*(?:iban\b|name\s*:)", line))


def has_account_number(text: str) -> bool:
    """Return whether `text` holds an IBAN, or a long number that is not a security's identifier."""
    tokens = [
        token
        for token in ISO_DATE_OR_URL.sub("/", text).split()
        if not _is_security_identifier(token.strip(',;"'))
    ]
    remainder = " ".join(tokens)
    return bool(LONG_NUMBER.search(remainder) or any(map(_is_valid_iban, IBAN.findall(remainder))))


def is_symbol(text: str) -> bool:
    """Return whether `text` has the form of a ticker symbol or an ISIN."""
    return bool(SYMBOL.fullmatch(text) or is_isin(text)) and not has_account_number(text)


def _is_security_identifier(token: str) -> bool:
    is_option = re.search(r"\d{6}[CP]\d{8}$", token)
    return bool(is_isin(token) or is_option or YAHOO_FUND_SYMBOL.fullmatch(token) or _is_valid_cusip(token))


def _is_valid_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    digits = "".join(str(int(character, 36)) for character in compact[4:] + compact[:4])
    return int(digits) % 97 == 1


def _is_valid_cusip(token: str) -> bool:
    # A first letter is refused because brokers' account numbers, such as X12345678, have that form.
    if not re.fullmatch(r"\d{3}[\dA-Z]{5}\d", token, re.ASCII):
        return False
    values = [int(character, 36) * (1 + index % 2) for index, character in enumerate(token[:8])]
    digit_sum = sum(value // 10 + value % 10 for value in values)
    return (digit_sum + int(token[8])) % 10 == 0
