"""Parses symbols, company names, ISINs and brokers' spellings of listings, and lists of them."""

import re
from collections.abc import Callable
from enum import StrEnum, auto
from typing import NamedTuple

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.parsing.currencies import COINS, CURRENCY_CODES, join_spelled_letters
from chat_tools.parsing.exchanges import (
    EXCHANGES,
    MARKET_NOUN_PATTERN,
    Exchange,
    find_exchange,
    get_home_exchange,
    strip_market_words,
)
from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.text.normalization import normalize_text

SYMBOL = r"\^?[A-Z0-9][A-Z0-9&=.-]{0,23}"
ISIN = r"[A-Z]{2}[A-Z0-9]{9}\d"
COMMON_SYMBOLS = (
    "AAPL AMZN GOOG META MSFT NVDA TSLA SPY QQQ ^GSPC ^DJI ^IXIC ^FTSE ^N225 BTC-USD EURUSD=X GC=F"
)
COMMON_NAMES = "alphabet amazon apple berkshire bitcoin boeing disney ethereum gold google intel microsoft"
COMMON_NAMES += " nasdaq netflix nike nvidia oil oracle silver starbucks tesla toyota visa walmart"
COMMON_NAMES += " portfolio watchlist"
HOLDINGS_USAGE = "To value holdings, write /quote 10 AAPL, 1500 shares of MSFT."
MAX_NAME_LENGTH = 120
MAX_NAME_TOKEN_COUNT = 7
MAX_SEARCHED_TOKEN_COUNT = 30  # a longer list without commas would need too many searches
_INDEX_CODES = {"DAX", "CAC", "IBEX", "FTSE", "SPX", "NDX", "VIX", "DJIA", "TSX"}
_SECTION_PATTERNS = {
    "": "|overview|profile|summary|key figures|none",
    "earnings": "earnings?(?: dates?)?",
    "dividends": "dividend[eoi]?[sn]?(?: dates?| history)?",
    "analysts": "analysts?'?(?: targets?| ratings?)?|(?:price )?targets?|ratings?",
    "financials": "financials?|revenues?|profits?|statements?|results",
}
_SHARE_NOUN = (
    r"(?:stocks?|shares?|prices?|quotes?|ticker|actions?|acci[oó]n(?:es)?|aktien?|azion[ei]|ações|ação)"
)
_ARTICLE = r"(?:(?i:the|la|le|les|las|el|il|die|der) |(?i:l)['’])"
_PREPOSITION = r"(?:(?:of|for|de|von|di|da|du) |d['’])"
_LEGAL_FORM = r"(?:company|corporation|corp|incorporated|inc|limited|ltd|llc|plc)\.?"
# In lower case beside a listing, these are words, although most are also symbols.
_SENTENCE_WORD = (
    r"all|as|at|ago|by|for|from|i[st]|now|on|or|per|so|to|vs|cash|debt|flow|high|low|open|close|last|next|past"
    r"|day|week|year|today|yesterday|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d{1,3}"
    r"|pre|post|before|after|hours?|min|market|cap|class|eps|pe|ratio|yield|beta|risk|news|info|when|does|how"
    r"|first|second|half|quarter|start|end|early|late|[\d.]+k|(?:19|20)\d\d[-/]\d+"
)
_WATCHLIST = r"(?i)(?:my |the )?watch ?list"
_PORTFOLIO = r"(?i)(?:my |the )?portfolio|my (?:holdings|stocks|shares|investments)"
# With four digits or a leading zero, a number may be a symbol, as 7203 and 0700 are.
_QUANTITY = r"[1-9]\d{0,2}(?:,\d{3})*|\d*\.\d+"
# Yahoo's suffixes of the venues that are not in `EXCHANGES`.
_OTHER_SUFFIX = (
    r"\.(?:A[BDEQT]|B[ADEJK]|C[ALNRS]|DU|H[AM]|I[CL]|JK|K[LQW]|M[EU]|NE|P[RS]|QA|R[GO]|S[GNR]|T[IL]|V[NS]|X[CD]"
    r"|CBT|CME|CMX|NYB|NYM|TWO)"
)
_EXCHANGES_BY_SUFFIX = {exchange.suffix: exchange for exchange in EXCHANGES}
_EXCHANGES_BY_SUFFIX |= dict.fromkeys([".N", ".O", ".OQ"], EXCHANGES[0])  # Reuters' US suffixes
_LOCAL_SYMBOL = r"(?P<symbol>[A-Z0-9][A-Z0-9&./^-]{0,11}(?: [A-C]| PR ?[A-Z])?)"
_QUALIFIED_SYMBOL_PATTERNS = (
    rf"(?i)(?P<venue>\w[\w ]*?) ?: ?{_LOCAL_SYMBOL}",  # NASDAQ:AAPL
    rf"(?i){_LOCAL_SYMBOL} ?: ?(?P<venue>\w+)",  # AAPL:XNAS
    rf"(?i){_LOCAL_SYMBOL}(?P<venue>\.\w+)",  # AAPL.US
    r"(?i)(?P<venue>HK|SH|SZ)\.?(?P<symbol>\d{4,6})",  # SH600519
    r"(?P<venue>US)\.(?P<symbol>[A-Z]{1,5})",
    r"(?P<symbol>[A-Z0-9/]{1,6}) (?P<venue>[A-Z]{2})(?: (?i:equity))?",  # TSCO LN Equity
)
# Text that is unlikely in a list of symbols, and text that is possible in one but can be pronounced.
_WORD = r"[A-Za-z][a-z]{4}|[A-Z]{6}|[A-Z][a-z]|[^\x00-~]|^\S+ (?i:ag|nv|sa|se)$"
_SYLLABLE = r"(?i)\b(?=[a-z]{4}|(?-i:[a-z]{2}))(?:[^\Waeiou]{0,2}[aeiouy]+[a-z]{1,2}[esy]?|[a-z]{5})\b"
# Symbols that contain a space. Other share classes and Bloomberg codes, such as C and DE, are symbols too.
_SPACED_SYMBOL = (
    r"(?i:(?:BRK|BF|HEI|LEN|MOG|UHAL|CWEN) [AB]|\w+: \S+|\S+ \w\w equity)"
    r"|[A-Z]{1,4} PR ?[A-Z]|[A-Z0-9/]{1,6} (?:US|LN|G[RY]|FP|J[PT]|HK|KS|CN|IM|FH)"
)


class UnknownSymbolError(ToolError):
    """The text names no listing. It is not raised for an outage."""


class Group(StrEnum):
    """A list of the user's listings, which can be given in place of a symbol."""

    PORTFOLIO = auto()
    WATCHLIST = auto()


def find_group(text: str) -> Group | None:
    """Return the group that `text` names, as "my watchlist" does, or None."""
    if re.fullmatch(_WATCHLIST, text.strip()):
        return Group.WATCHLIST
    return Group.PORTFOLIO if re.fullmatch(_PORTFOLIO, text.strip()) else None


def has_portfolio_reference(text: str) -> bool:
    """Return whether any part of `text` could name the portfolio."""
    return bool(re.search(_PORTFOLIO, text))


class ParsedListing(NamedTuple):
    """A `symbol` to try first, and the text to `search` for if there is no symbol or it is unknown."""

    symbol: str = ""
    search: str = ""
    alternative: str = ""  # an alternative symbol with the same spelling

    @property
    def is_bare(self) -> bool:
        """Whether `symbol` was given without an exchange."""
        return bool(self.symbol and self.search)


def parse_listing(text: str) -> ParsedListing:
    """Parse `text` as one listing, with no request. Raises UnknownSymbolError if invalid or ambiguous."""
    text = join_spelled_letters(" ".join(text.split()))
    if len(text) > MAX_NAME_LENGTH or not re.fullmatch(r"[$^.]?\w[\w &'’.,:()+!=/®*^-]*\??", text):
        raise UnknownSymbolError(f"“{text[:MAX_NAME_LENGTH]}” is not a ticker symbol or a name.")
    if find_group(text):
        raise UnknownSymbolError(f"“{text}” is a list; name one listing.")
    if is_isin(text):
        return ParsedListing(search=text.upper())
    name = strip_share_words(text)
    if symbol := _find_named_symbol(text, name) or _find_market_index(text):
        return ParsedListing(symbol)
    symbol = _normalize_share_class(name)
    if symbol in COINS:
        return ParsedListing(f"{symbol}-USD", alternative=symbol)
    if exact_symbol := _parse_qualified_symbol(name) or _parse_pair(name):
        return ParsedListing(exact_symbol)
    if ":" in text:
        raise UnknownSymbolError(f"“{text}” names no exchange that is known here; give the company's name.")
    is_word = re.fullmatch(r"[A-Z][a-z]{2,}|[a-z]{4}[a-wyz]|[A-Za-z.&-]{6,}", name) and not name.isupper()
    if re.fullmatch(SYMBOL, symbol) and (not is_word or re.search(r"-P?[A-Z]$", symbol)):
        return ParsedListing(symbol, name)
    return ParsedListing(search=strip_share_words(text, keeps_name_parts=True))


def strip_share_words(text: str, keeps_name_parts: bool = False) -> str:
    """Return the name in `text`: "the price of Apple's stock" gives "Apple".

    With `keeps_name_parts`, keep what a name can contain too: a first noun ("Stock Yards"), a capitalized
    last noun ("T. Rowe Price") and a final possessive ("Macy's").
    """
    if keeps_name_parts:
        suffix = rf"(?:['’]s?)?(?:[ -]{_SHARE_NOUN})+$"
        prefix = rf"(?i:{_SHARE_NOUN} {_PREPOSITION})|{_ARTICLE}{_SHARE_NOUN} {_PREPOSITION}?"
    else:
        suffix = rf"(?i)(?:['’]s?)?(?:[ -]{_SHARE_NOUN})*$"
        prefix = rf"(?i:{_ARTICLE}?{_SHARE_NOUN} {_PREPOSITION}?)"
    name = re.sub(suffix, "", text.rstrip("?!"), count=1)
    return re.sub(rf"^(?:{prefix}|(?i:the) )+", "", name).removeprefix("$") or text


def strip_legal_form(name: str) -> str:
    """Return `name` without a final legal form, such as "Inc."."""
    return re.sub(rf"(?i),? (?:{_LEGAL_FORM}|ag|nv)$", "", name)


def is_isin(text: str) -> bool:
    return bool(re.fullmatch(ISIN, text.upper())) and sum(map(str.isdigit, text)) > 2


def qualify_symbol(symbol: str, exchange: Exchange) -> str:
    """Return Yahoo's spelling of `symbol` on `exchange`: BT.A in London is BT-A.L."""
    local_symbol = symbol.upper().removesuffix(exchange.suffix).rstrip("./")
    if exchange.country in ("US", "CA"):
        local_symbol = _normalize_share_class(local_symbol)
    elif exchange.country == "HK":
        local_symbol = local_symbol.lstrip("0").zfill(4)
    return re.sub(r"[./ ]", "-", local_symbol) + exchange.suffix


def _normalize_share_class(text: str) -> str:
    """Return `text` in capitals, with Yahoo's spelling of a class (BRK-B) or preferred series (BAC-PL)."""
    if not text.istitle():  # "Go Pro" is a name
        text = re.sub(r"^([A-Z]{1,4})(?:[./ -]PR[./ -]?|\^|p)([A-Z])$", r"\1-P\2", text)
        text = re.sub(r"(?i)^([A-Z]{1,4})[./-]PR[./-]?([A-Z])$", r"\1-P\2", text)
    return re.sub(r"^([A-Z]{1,5})[./ ]([ABC]|UN)$", r"\1-\2", text.upper())


def _find_named_symbol(text: str, name: str) -> str | None:
    """Return the symbol of which `name`, which is `text` without its share words, is an alias."""
    if re.fullmatch("[A-Z]{1,4}", name) and name not in _INDEX_CODES and not text.lower().startswith("the "):
        return None  # in capitals, GOLD and DOW are the companies with those symbols
    if symbol := find_alias(name) or find_alias(re.sub(f"^{_ARTICLE}", "", name)):
        exchange = find_exchange(name)
        if exchange and exchange.name.lower() == name.lower() and symbol != exchange.main_index:
            choices = f"write {symbol} for the company, or {exchange.main_index} for the main index"
            raise UnknownSymbolError(f"“{name}” is both a company and a market; {choices}.")
        return symbol
    symbol = find_alias(strip_legal_form(name))
    return symbol if symbol and not re.search(r"[=^-]", symbol) else None  # "Dow Inc" is not an index


def _parse_pair(text: str) -> str | None:
    """Return the symbol of the currency or coin pair in `text`, such as "usd/jpy", or None."""
    match = re.fullmatch(r"(\w+)-([A-Z]{3})|([A-Z]{3,4})/?([A-Z]{3})", text.upper())
    if not match:
        return None
    base, counter = filter(None, match.groups())
    if counter in CURRENCY_CODES and base in CURRENCY_CODES and base not in COINS and not match[1]:
        return f"{base}{counter}=X"
    is_coin = base in COINS or (match[1] and not text.istitle())  # "Tip-Top" is a name
    return f"{base}-{counter}" if is_coin and (counter in CURRENCY_CODES or counter in COINS) else None


def _parse_qualified_symbol(text: str) -> str | None:
    """Return Yahoo's symbol if `text` is a symbol with its exchange, or else None."""
    if text.isalpha():  # the most common input, for which no pattern need be compiled
        return None
    if match := re.fullmatch(r".+ \((\w+: ?[A-Z0-9.-]+)\)", text):  # Apple (NASDAQ: AAPL)
        text = match[1]
    if _normalize_share_class(text) != text.upper():  # the L of BAC.PR.L is not London
        return None
    if re.fullmatch(SYMBOL, text.upper()) and re.search(rf"^\^|=[XF]$|{_OTHER_SUFFIX}$", text.upper()):
        return text.upper()
    for pattern in _QUALIFIED_SYMBOL_PATTERNS:
        if match := re.fullmatch(pattern, text):
            venue = match["venue"].upper()
            if venue == "TSE" and match["symbol"][0].isdigit():  # Tokyo, not Toronto
                venue = ".T"
            if exchange := _EXCHANGES_BY_SUFFIX.get(venue) or find_exchange(venue):
                return qualify_symbol(match["symbol"], exchange)
    return None


def _find_market_index(text: str) -> str | None:
    """Return the main index of the market that all of `text` names, or None."""
    venue = strip_market_words(text)
    has_market_noun = re.search(rf"\b(?:{MARKET_NOUN_PATTERN})\b", normalize_text(text))
    if has_market_noun and not venue:
        return get_home_exchange().main_index
    if not (exchange := find_exchange(venue)):
        return None
    cities = (exchange.aliases.split(",")[0], "new york", "wall street")
    return exchange.main_index if has_market_noun or (len(venue) > 4 and venue in cities) else None


def split_symbols(text: str) -> list[str]:
    """Return the listings in the list `text`, without a search."""
    return split_listings(text, is_name=lambda name: False)


def split_listings(text: str, is_name: Callable[[str], bool]) -> list[str]:
    """Return the listings in the list `text`. Only `is_name` can tell "general motors" from "apple tesla"."""
    separator = rf"(?i);|,(?! (?:{_LEGAL_FORM}|l\.p\.|n\.v\.|s\.a\.)(?!\w))| (?:vs\.?|versus|against) "
    groups = [join_spelled_letters(group).split() for group in re.split(separator, text)]
    return [listing for tokens in groups for listing in _split_tokens(tokens, is_name)]


def reject_sentence_words(listings: list[str]) -> None:
    """Raise ToolError if one of several `listings` is an ordinary word, as in "apple on friday"."""
    for word in listings if len(listings) > 1 else ():
        if re.fullmatch(_SENTENCE_WORD, word):
            advice = "write a symbol in capitals, use /chart for a past day, or ask without the slash"
            raise ToolError(f"“{word}” is not part of this command; {advice}.")


def expand_watchlist(listings: list[str]) -> list[str]:
    """Return `listings` with the user's watchlist substituted for the word "watchlist"."""
    expanded: list[str] = []
    for listing in listings:
        if find_group(listing) is not Group.WATCHLIST:
            expanded.append(listing)
        elif watchlist := get_context().watchlist:
            expanded += [symbol for symbol in watchlist if symbol not in listings]
        else:
            raise ToolError("There is no watchlist; name symbols, or make one with /set watchlist AAPL MSFT.")
    return expanded


def split_holdings(text: str, is_name: Callable[[str], bool]) -> tuple[list[str], list[str]]:
    """Return the listings in `text`, and their quantities if each has one, as in "10 AAPL, 5 MSFT"."""
    pattern = rf"(?i)(?:(\d[\d,.]*) (?:shares?|x)|({_QUANTITY})) (?:of )?(.+)"
    parts = re.split(r"(?:(?<!\d)[,;] ?|[,;]? and |[,;] |(?<!\d) )(?=\d[\d,.]* )", text.strip())
    matches = [match for part in parts if (match := re.fullmatch(pattern, part))]
    numbered_names = (match for match in matches if match[2] and _is_one_listing(match[0], is_name))
    if len(matches) == len(parts) and not any(numbered_names):  # "10 year treasury" is a name
        listings = [listing for match in matches for listing in split_listings(match[3], is_name)]
        if len(listings) == len(matches):
            return listings, [match[1] or match[2] for match in matches]
    listings = split_listings(text, is_name)
    if len(listings) > 1 and any(re.fullmatch(_QUANTITY, listing) for listing in listings):
        raise ToolError(f"{HOLDINGS_USAGE} Write a short numeric symbol in full, as in 0700.HK.")
    return listings, []


def _split_tokens(tokens: list[str], is_name: Callable[[str], bool]) -> list[str]:
    """Return the listings in `tokens`, each the longest run of them that names one."""
    text = " ".join(tokens)
    if len(tokens) > MAX_SEARCHED_TOKEN_COUNT:
        return tokens
    if 1 < len(tokens) <= MAX_NAME_TOKEN_COUNT and _is_short_name_candidate(text) and is_name(text):
        return [text]
    listings = []
    while tokens:
        runs = (" ".join(tokens[:count]) for count in range(min(len(tokens), MAX_NAME_TOKEN_COUNT), 0, -1))
        listings.append(next(run for run in runs if _is_one_listing(run, is_name)))
        tokens = tokens[len(listings[-1].split()) :]
    listings = [listing for listing in listings if not re.fullmatch(f"and|&|the|{_SHARE_NOUN}", listing)]
    return [text] if _has_name_fragment(listings) else listings


def _has_name_fragment(listings: list[str]) -> bool:
    """Return whether one of `listings` belongs to an unknown name: "Bank of Narnia" or "Tokyo Widget"."""
    fragment = rf"of|in|(?i:{_LEGAL_FORM}|group|holdings?)"
    if len(listings) > 1 and any(re.fullmatch(fragment, listing) for listing in listings):
        return True
    if len(listings) != 2 or not all(listing.istitle() and not find_alias(listing) for listing in listings):
        return False
    return bool(_find_market_index(listings[0])) and not _find_market_index(listings[1])


def _is_short_name_candidate(text: str) -> bool:
    """Return whether `text` may be one name although its words may be symbols, as in "best buy"."""
    has_common_symbol = set(text.upper().split()) & set(COMMON_SYMBOLS.split())
    if has_common_symbol or re.search(f"{_WORD}|:|^and | and$", text) or _has_symbol_syntax(text):
        return False
    return bool(re.search(_SYLLABLE, text))


def _has_symbol_syntax(text: str) -> bool:
    return any(is_isin(token) or _parse_qualified_symbol(token) or "$" in token for token in text.split())


def _is_one_listing(text: str, is_name: Callable[[str], bool]) -> bool:
    tokens, name = text.split(), strip_share_words(text)
    if len(tokens) == 1 or re.fullmatch(_SPACED_SYMBOL, text) or find_group(text):
        return True
    if (find_alias(name) or find_alias(strip_legal_form(name))) and not re.fullmatch(r"\w \w", text):
        return True
    if re.search(rf"(?i)\b(?:{MARKET_NOUN_PATTERN}|street|york|kong)$", text) and _find_market_index(text):
        return True
    if not re.search(_WORD, text) or ":" in text or "and" in (tokens[0], tokens[-1]):
        return False
    queries = dict.fromkeys([strip_share_words(text, keeps_name_parts=True), text])
    return not _has_symbol_syntax(text) and any(map(is_name, queries))


def parse_section(text: str) -> str | None:
    """Return the section of company data that `text` names: "" for the overview, None for no section."""
    key = normalize_text(text)
    return next((name for name, pattern in _SECTION_PATTERNS.items() if re.fullmatch(pattern, key)), None)


def list_common_symbols(_: str) -> list[str]:
    """Return the completions for a listing."""
    return [*get_context().watchlist, *COMMON_SYMBOLS.split(), *COMMON_NAMES.split()]
