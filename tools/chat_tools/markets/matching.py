"""Searches Yahoo for a name, and ranks the listings by how well they match it."""

import re
from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple

from chat_tools.markets.models.listings import InstrumentType, Listing, SearchHit
from chat_tools.markets.yahoo.search import search_listings
from chat_tools.parsing.symbols import UnknownSymbolError, is_isin, strip_legal_form, strip_share_words
from chat_tools.text.normalization import normalize_text

STOP_WORDS = {
    "and",
    "the",
    "co",
    "company",
    "inc",
    "incorporated",
    "corp",
    "corporation",
    "plc",
    "ltd",
    "com",
}
STOP_WORDS |= {"limited", "group", "holding", "holdings", "ag", "aktiengesellschaft", "sa", "se", "nv", "usd"}


class MatchType(IntEnum):
    """From the best to the worst."""

    SYMBOL = 0
    NAME = 1
    FOREIGN_SYMBOL = 2  # KER for KER.PA
    PARTIAL_NAME = 3
    WEAK = 4


class Match(NamedTuple):
    listing: SearchHit
    type: MatchType

    @property
    def name_tokens(self) -> list[str]:
        return tokenize_name(self.listing.name or self.listing.symbol)


def find_matches(query: str) -> list[Match]:
    """Return the listings that match `query`, best first. Raises UnknownSymbolError if all are weak."""
    query = _select_query(query)
    candidates = _search_matches(query)
    matches = _drop_weak_matches(candidates)
    if not matches and strip_legal_form(query) != query:
        matches = _find_companies(strip_legal_form(query))
    if not matches and len(query) > 4 and not query.isupper():
        matches = _drop_weak_matches(_search_matches(query.removesuffix("s"), is_fuzzy=True))
    # Yahoo matches legal names, so "John Deere" may only be found as "Deere". The surname must
    # then be the company's whole name: "Acme Bank" is not just any bank.
    if not candidates and not matches and len(query.split()) == 2:
        surname = query.split()[1]
        exact_matches = [
            match for match in _search_matches(surname) if match.name_tokens == tokenize_name(surname)
        ]
        matches = [Match(match.listing, MatchType.PARTIAL_NAME) for match in exact_matches]
    if not matches:
        advice = (
            f"the nearest is {candidates[0].listing.label}"
            if candidates
            else "it may be private or spelled otherwise"
        )
        raise UnknownSymbolError(f"Yahoo Finance has no listing for “{query}”; {advice}.")
    return matches


def is_name(text: str) -> bool:
    """Return whether all of `text` is the name of one listing."""
    try:
        return bool(_drop_weak_matches(_search_matches(_select_query(text))))
    except UnknownSymbolError:  # Yahoo rejects the query
        return False


def tokenize_name(name: str) -> list[str]:
    """Return the normalized words of `name`, without legal forms such as "Inc" unless it has no others."""
    tokens = re.findall(r"\w+", re.sub(r"\.com\b|[.']", "", normalize_text(name)))
    return [token for token in tokens if token not in STOP_WORDS] or tokens


def is_name_compatible(name: str, listing: Listing) -> bool:
    """Return whether `name`, which a broker may have abbreviated, can be that of `listing`."""
    tokens = tokenize_name(name)
    if tokens == [listing.symbol.partition(".")[0].lower()]:
        return True
    return any(token[:4] == other[:4] for token in tokens for other in tokenize_name(listing.name or name))


def _select_query(text: str) -> str:
    """Return `text` if all of it is a name, as "T. Rowe Price" is, or else `text` without its share words."""
    name = strip_share_words(text)
    if name != text and any(match.type <= MatchType.NAME for match in _search_matches(text)):
        return text
    return name


def _find_companies(name: str) -> list[Match]:
    """Return the companies called `name`: "the HP company" is HP Inc., not the symbol HP."""
    matches = _drop_weak_matches(_search_matches(name))
    matches = [match for match in matches if match.listing.type is InstrumentType.EQUITY]
    exact_matches = [
        Match(match.listing, MatchType.NAME) for match in matches if match.name_tokens == tokenize_name(name)
    ]
    return exact_matches or [Match(match.listing, MatchType.PARTIAL_NAME) for match in matches]


def _drop_weak_matches(matches: list[Match]) -> list[Match]:
    return [match for match in matches if match.type < MatchType.WEAK]


def _search_matches(query: str, is_fuzzy: bool = False) -> list[Match]:
    matches = [Match(hit, _classify_match(query, hit)) for hit in search_listings(query, is_fuzzy)]
    # "Ford" is the company that Yahoo puts first, even if another has that symbol.
    if matches and matches[0].type == MatchType.NAME and len(query) > 3 and not query.isupper():
        matches[0] = Match(matches[0].listing, MatchType.SYMBOL)
    primary_names = [match.name_tokens for match in matches if not match.listing.is_secondary]

    def rank_match(match: Match) -> tuple[bool, MatchType]:
        is_cross_listing = match.listing.is_secondary and match.name_tokens in primary_names
        return is_cross_listing and match.listing.symbol != query.upper(), match.type

    return sorted(matches, key=rank_match)


def _classify_match(query: str, hit: SearchHit) -> MatchType:
    if is_isin(query) or hit.symbol == query.upper():
        return MatchType.SYMBOL
    query_tokens, name_tokens = tokenize_name(query), tokenize_name(hit.name or "")
    compact_query = "".join(query_tokens)
    prefixes = ["".join(name_tokens[:length]) for length in range(1, len(name_tokens) + 1)]
    if hit.type is InstrumentType.CRYPTOCURRENCY:  # many coins take the names of companies
        is_coin = compact_query in (*prefixes[-1:], hit.symbol.removesuffix("-USD").lower())
        return MatchType.PARTIAL_NAME if is_coin else MatchType.WEAK
    # A few capitals are a symbol: a delisted SIX is not Six Flags.
    is_symbol = len(query) <= (4 if query.isupper() else 3) and hit.type is not InstrumentType.CURRENCY
    if {compact_query, f"{compact_query}s"} & set(prefixes[-1:] if is_symbol else prefixes):
        return MatchType.NAME
    if hit.symbol.rpartition(".")[0] == query.upper():
        return MatchType.FOREIGN_SYMBOL
    if is_symbol or not name_tokens or (hit.type is not InstrumentType.EQUITY and len(query_tokens) == 1):
        return MatchType.WEAK
    is_subset = all(any(_is_similar(token, other) for other in name_tokens) for token in query_tokens)
    return MatchType.PARTIAL_NAME if is_subset else MatchType.WEAK


def _is_similar(token: str, other: str) -> bool:
    if len(token) < 5:
        return token == other
    return other.startswith(token) or SequenceMatcher(None, token, other).ratio() >= 0.8
