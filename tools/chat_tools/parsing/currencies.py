"""Currencies and sums of money as people write them."""

import re
from contextlib import suppress
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.parsing import currency_names
from chat_tools.text.normalization import normalize_text
from chat_tools.text.numbers import parse_number
lazy from chat_tools.geo.places import get_user_country

COINS = {"BTC", "ETH", "SOL", "XRP", "ADA", "LTC", "BNB", "DOGE", "USDT", "USDC"}
# Case matters: GBp is pence, GBP is pounds.
HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS", "USX": "USD"}
THOUSANDTHS = {"KWF": "KWD"}
# Of the currencies that share a name, the earliest here is taken.
CURRENCY_CODES = [
    "USD", "EUR", "GBP", "JPY", "CNY", "CHF", "INR", "CAD", "AUD", "MXN", "BRL", "SEK",
    "NOK", "DKK", "KRW", "NZD", "HKD", "SGD", "PLN", "ZAR", "ILS", "CZK", "TRY", "TWD",
    "THB", "IDR", "HUF", "RUB", "PHP", "MYR", "AED", "SAR", "ARS", "CLP", "COP", "KWD",
]  # fmt: skip
SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "r$": "BRL", "us$": "USD"}
SIGNS |= {"c$": "CAD", "a$": "AUD"}
SHARED_SIGNS = {"$": "Dollar|Peso|Real", "¥": "Yuan", "£": "Pound"}  # patterns of English currency names
_OTHER_NAMES = {
    "USD": "buck, bucks, us, usa, america, american money, american dollar, american dollars",
    "EUR": "euro, euros, europe",
    "GBP": "quid, sterling, pound sterling, pounds sterling, uk, britain, england",
    "GBp": "pence",
    "JPY": "yen",
    "TRY": "turkey",
    "CNY": "rmb, renminbi, yuan",
    "KRW": "won",
    "CAD": "cdn, loonie",
    "BTC": "bitcoin, bitcoins",
    "ETH": "ether, ethereum",
    "SOL": "solana",
    "DOGE": "dogecoin",
}
NAMES = SIGNS | {name: code for code, names in _OTHER_NAMES.items() for name in names.split(", ")}
CONNECTOR = r"\s+(?:to|in|into|for|vs|against|and|en|a|à|em|para|nach|zu)\s+|\s*(?:/|->|→|=)\s*"
MAX_TEXT_LENGTH = 200


class AmbiguousCurrencyError(ToolError):
    """A currency after a sign, as in "$100 CAD", could be either side of the exchange."""


class Currency(NamedTuple):
    code: str
    note: str | None = None  # which was taken, if several have that name


def find_currency(text: str, other: str = "") -> Currency:
    """From a code, a sign, a name or a country. `other`, the far side of an exchange, is not taken."""
    text = text.strip()
    if text in HUNDREDTHS or text.upper() in COINS:
        return Currency(text if text in HUNDREDTHS else text.upper())
    name = re.sub(r"^(?:the|an?) ", "", join_spelled_letters(normalize_text(text[:MAX_TEXT_LENGTH])))
    if name in NAMES:
        return Currency(NAMES[name])
    if re.fullmatch("[a-z]{3}", name):
        return Currency(name.upper())
    codes = currency_names.find_codes_by_name(name)
    if not codes:
        raise ToolError(
            f"“{text[:MAX_TEXT_LENGTH]}” is not a currency code or name; use one such as USD or yen."
        )
    if len(codes) == 1:
        return Currency(codes[0])
    code = next(
        code for code in (get_user_currency(), *CURRENCY_CODES, *codes) if code in codes and code != other
    )
    if code in ("USD", "GBP"):  # nobody wonders, and the answer shows the code
        return Currency(code)
    return Currency(code, f"“{text}” was taken as the {currency_names.get_english_name(code)} ({code}).")


def join_spelled_letters(text: str) -> str:
    """Dictation writes USD as "u. s. d."."""
    return re.sub(r"(?i)(?<![\w.])[a-z](?:\. ?[a-z]\b)+(?:\.|$)", lambda m: re.sub("[. ]", "", m[0]), text)


def get_user_currency() -> str:
    return currency_names.get_country_currency(get_user_country()) or "USD"


def find_currency_pair(source: str, target: str) -> tuple[Currency, Currency]:
    """Both sides of an exchange. One that is left out is the user's own currency, or else a major one."""
    if not source.strip() and not target.strip():
        raise ToolError("Name a currency to convert from or to.")
    if not source.strip():
        second, first = find_currency_pair(target, source)
        return first, second
    if not target.strip():
        # To a Canadian, "the dollar" on its own is the other one.
        foreign = find_currency(source, get_user_currency())
        first = foreign if foreign.code == "USD" else find_currency(source)
        return first, Currency(
            next(code for code in (get_user_currency(), "USD", "EUR") if code != first.code)
        )
    first = find_currency(source)
    second = find_currency(target, first.code)
    if first.code == second.code:
        first = find_currency(source, second.code)
    return first, second


def parse_amount(amount: float | str) -> float:
    value = float(parse_number(amount)) if isinstance(amount, str) else amount
    if not abs(value) < 1e15:
        raise ToolError(f"An amount must be below 1e15; got {value:g}.")
    return int(value) if value == int(value) else value


def _split_amount(text: str) -> tuple[float, str]:
    """The amount, by default 1, and the other words, in "€3.000 USD" or "two hundred euros"."""
    signs = "|".join(map(re.escape, SIGNS))
    text = re.sub(rf"(?i)^({signs}) ?([\d.,]+(?:[km]\b| (?:thousand|[mb]illion))?)", r"\2 \1 ", text.strip())
    if text[:3].upper() in CURRENCY_CODES:  # "USD 100"
        text = re.sub(r"^(\w{3}) ?(\d[\d.,]*)(?= |$)", r"\2 \1", text)
    tokens = re.sub(rf"(?<=\d)(?={signs}|[A-Za-z]{{3}})", " ", text).split()
    for length in range(len(tokens), 0, -1):
        if tokens[0].upper() not in CURRENCY_CODES:
            with suppress(ToolError):
                return parse_amount(" ".join(tokens[:length])), " ".join(tokens[length:])
    return 1, text


def split_exchange(text: str) -> tuple[float, str, str]:
    """The amount and the currencies in words such as "$100 to EUR". The second currency can be empty."""
    amount, rest = _split_amount(text) if len(text) <= MAX_TEXT_LENGTH else (1, "")
    tokens = rest.split()
    candidates = [re.split(CONNECTOR, rest, maxsplit=1, flags=re.IGNORECASE)]
    if len(rest) == 6 and rest[:3].upper() in (*CURRENCY_CODES, *COINS):  # "EURUSD"
        candidates.append([rest[:3], rest[3:]])
    splits = [[" ".join(tokens[:index]), " ".join(tokens[index:])] for index in range(len(tokens) - 1, 0, -1)]
    for source, *target in candidates + splits:
        name = _strip_sign(source)
        if not all(map(is_currency, (name, *target))):
            continue
        if name != source and not target and find_currency(name) != find_currency(source.split()[0]):
            raise AmbiguousCurrencyError(
                f"“{name}” could be the source or the target; add “to” and a target."
            )
        return amount, name, "".join(target)
    names = [name for part in re.split(CONNECTOR, rest, flags=re.IGNORECASE) for name in part.split(",")]
    unknown = [name.strip() for name in names if name.strip() and not is_currency(_strip_sign(name))]
    cause = f"“{unknown[0]}” is not a currency. " if unknown else ""
    raise ToolError(f"{cause}Give an amount and two currencies, as in /fx 1250.50 USD EUR.")


def is_currency(text: str) -> bool:
    with suppress(ToolError):
        return bool(find_currency(text))
    return False


def _strip_sign(text: str) -> str:
    """Return "CAD" for "$ CAD", but `text` unchanged if its sign is not one that its currency uses."""
    sign, _, name = text.partition(" ")
    if sign.lower() not in SIGNS or not is_currency(name):
        return text
    code = find_currency(name).code
    shares_sign = sign in SHARED_SIGNS and re.search(
        SHARED_SIGNS[sign], currency_names.get_english_name(code)
    )
    return name if shares_sign or code == SIGNS[sign.lower()] else text


def split_exchanges(text: str) -> list[tuple[float, str, str]]:
    """One exchange for each currency requested in "100 GBP to JPY, EUR and CHF"."""
    text = re.sub(
        r"(?i)^(?:(?:how much|what) (?:is|are)|what['’]?s|convert) |(?: exchange)?(?: rate)?\??$", "", text
    )
    try:
        return [split_exchange(text)]
    except AmbiguousCurrencyError:
        raise
    except ToolError:
        last = rf"(?i)(.+)(?:[,;]| and | (?=(?:{'|'.join(CURRENCY_CODES)})$))(\D+)"
        if (
            len(text) > MAX_TEXT_LENGTH
            or not (match := re.fullmatch(last, text))
            or re.search(CONNECTOR, f"{match[2]} ")
            or match[1].lower().endswith((" to", " in", " into"))
        ):
            raise
    earlier = split_exchanges(match[1].removesuffix(" and").strip(",; "))
    amount, source, target = earlier[0]
    return [*(earlier if target else []), (amount, source, match[2].strip())]


def split_target_currency(text: str) -> tuple[str, str]:
    """The other words and the currency in "AAPL in euros". "Jack in the Box" has none."""
    match = re.fullmatch(rf"(|.* )(?:in|IN(?= (?:{'|'.join(CURRENCY_CODES)})$)) (?!the )(.+)", text)
    return (match[1], match[2]) if match and is_currency(match[2]) else (text, "")


def list_common_currencies(_: str) -> list[str]:
    """For completion."""
    return sorted({*CURRENCY_CODES, *COINS})
