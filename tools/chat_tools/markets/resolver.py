"""Resolves a name, a symbol or an ISIN to a listing, for every market tool."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

from chat_tools.declare import ToolError
from chat_tools.formatting import join_sentences
from chat_tools.http.service import map_concurrently
from chat_tools.markets import isins
from chat_tools.markets.matching import MatchType, find_matches, is_name_compatible, tokenize_name
from chat_tools.markets.models.listings import Listing
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import get_price_unit
from chat_tools.markets.yahoo.client import NoDataError
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.parsing.exchanges import EXCHANGES, Exchange, find_exchange
from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.parsing.symbols import (
    ParsedListing,
    UnknownSymbolError,
    is_isin,
    parse_listing,
    qualify_symbol,
)

type Outcomes = Mapping[str, Listing | ToolError]  # by symbol
# A coroutine that yields the symbols whose data it needs next, is sent that data, and returns a result.
type Resolution[Value = Listing] = Generator[list[str], Outcomes, Value]
NOT_FOUND_ERRORS = (NoDataError, UnknownSymbolError)


class ListingQuery(NamedTuple):
    """The text that names a listing, and any hints about it, such as a broker's file gives."""

    text: str
    isin: str = ""
    exchange: str = ""
    currency: str = ""  # of the listing's price


def resolve_quotes(queries: Iterable[ListingQuery]) -> list[Quote | ToolError]:
    """Return the quote of each of `queries`, or why it has none. An uncertain match has a note."""
    return cast(list[Quote | ToolError], _run_resolutions(list(queries), fetch_quotes))


def fetch_for_listing[Value: Listing](text: str, fetch: Callable[[str], Value]) -> Value:
    """Return `fetch` of the symbol that `text` names. `fetch` raises NoDataError for an unknown symbol."""

    def fetch_first(symbols: list[str]) -> Outcomes:
        symbol, *alternatives = symbols
        try:
            return {symbol: fetch(symbol), **fetch_quotes(alternatives)}
        except NoDataError as error:
            return dict.fromkeys(symbols, error)

    [outcome] = _run_resolutions([ListingQuery(text)], fetch_first)
    if isinstance(outcome, ToolError):
        raise outcome
    return cast(Value, outcome)


def _run_resolutions(
    queries: list[ListingQuery], fetch: Callable[[list[str]], Outcomes]
) -> list[Listing | ToolError]:
    """Advance the resolutions of all `queries` in step, with one call of `fetch` for each step."""
    has_isin = any(query.isin or is_isin(query.text.strip()) for query in queries)
    cached_symbols = isins.load_symbols() if has_isin else {}
    pending = {query: _resolve_query(query, cached_symbols) for query in queries}
    results: dict[ListingQuery, Listing | ToolError] = {}
    outcomes: dict[str, Listing | ToolError] = {}

    def advance_resolution(query: ListingQuery) -> list[str]:
        try:
            return pending[query].send(outcomes) if outcomes else next(pending[query])
        except StopIteration as stop:
            results[query] = stop.value
        except ToolError as error:
            results[query] = error
        return []

    while pending:
        requests = map_concurrently(advance_resolution, pending)
        pending = {query: resolution for query, resolution in pending.items() if query not in results}
        if new_symbols := [symbol for symbols in requests for symbol in symbols if symbol not in outcomes]:
            outcomes |= fetch(new_symbols)
    return [results[query] for query in queries]


def _resolve_query(query: ListingQuery, cached_symbols: dict[str, str]) -> Resolution:
    text = query.text.strip()
    query = query._replace(currency=get_price_unit(query.currency).currency)
    if isin := (text if is_isin(text) else query.isin).upper():
        try:
            return (yield from _resolve_isin(isin, query, cached_symbols))
        except NOT_FOUND_ERRORS:
            if is_isin(text) or not find_exchange(query.exchange):
                raise
    parsed = parse_listing(text)
    if (parsed.is_bare or parsed.alternative) and (exchange := find_exchange(query.exchange)):
        return (yield from _resolve_symbol(qualify_symbol(parsed.alternative or parsed.symbol, exchange)))
    return (yield from _resolve_parsed(parsed))


def _resolve_symbol(symbol: str) -> Resolution:
    outcome = (yield [symbol])[symbol]
    if isinstance(outcome, ToolError):
        raise outcome
    return outcome


def _list_quotes(symbols: list[str]) -> Resolution[list[Quote]]:
    """Return the quotes of those `symbols` that exist. An outage raises, so that it decides nothing."""
    outcomes = yield symbols
    quotes = []
    for symbol in dict.fromkeys(symbols):
        if isinstance(outcome := outcomes[symbol], Quote):
            quotes.append(outcome)
        elif isinstance(outcome, ToolError) and not isinstance(outcome, NoDataError):
            raise outcome
    return quotes


def _resolve_isin(isin: str, query: ListingQuery, cached_symbols: dict[str, str]) -> Resolution:
    """Return the listing of `isin` on the exchange and in the currency of `query`, or else its first one."""
    exchange = find_exchange(query.exchange)
    cache_key = ":".join(filter(None, [isin, exchange and exchange.calendar, query.currency]))
    if cache_key in cached_symbols:
        with suppress(NoDataError):  # its symbol has changed
            return (yield from _resolve_symbol(cached_symbols[cache_key]))
    symbols = [match.listing.symbol for match in find_matches(isin)]
    listing = yield from _resolve_first_listed(symbols)
    if isinstance(listing, Quote) and not _has_hinted_listing(listing, exchange, query.currency):
        roots = [listing.symbol.partition(".")[0]]
        if query.text.isalnum() and not is_isin(query.text):
            roots.insert(0, query.text)
        venues = (
            [exchange] if exchange else [venue for venue in EXCHANGES if venue.currency == query.currency]
        )
        local_symbols = [qualify_symbol(root, venue) for root in roots for venue in venues]
        for quote in (yield from _list_quotes([*symbols, *local_symbols])):
            is_same_security = quote.symbol in symbols or is_name_compatible(listing.name or "", quote)
            if is_same_security and _has_hinted_listing(quote, exchange, query.currency):
                listing = quote
                break
    isins.save_symbol(cache_key, listing.symbol)
    return listing


def _resolve_first_listed(symbols: list[str]) -> Resolution:
    for symbol in symbols[:-1]:
        with suppress(NoDataError):
            return (yield from _resolve_symbol(symbol))
    return (yield from _resolve_symbol(symbols[-1]))


def _has_hinted_listing(quote: Quote, exchange: Exchange | None, currency: str) -> bool:
    is_on_exchange = not exchange or quote.symbol == qualify_symbol(quote.symbol.partition(".")[0], exchange)
    return is_on_exchange and currency in ("", quote.price.unit)


def _resolve_parsed(parsed: ParsedListing) -> Resolution:
    if not parsed.symbol:
        return (yield from _resolve_name(parsed.search))
    outcomes = yield [symbol for symbol in (parsed.symbol, parsed.alternative) if symbol]
    listing, alternative = outcomes[parsed.symbol], outcomes.get(parsed.alternative)
    if isinstance(listing, NoDataError) and parsed.search:
        with suppress(UnknownSymbolError):
            return (yield from _resolve_name(parsed.search))
    if isinstance(listing, ToolError):
        raise listing
    if isinstance(alternative, Listing):
        symbol = parsed.alternative
        note = f"{symbol} is the coin here; for {alternative.name}, write US:{symbol}."
        return add_note(listing, note)
    if parsed.is_bare and (alias := find_alias(parsed.search)) not in (None, parsed.symbol):
        return add_note(
            listing, f"{parsed.symbol} is {listing.name} here; “{parsed.search.lower()}” is {alias}."
        )
    return listing


def _resolve_name(name: str) -> Resolution:
    if symbol := find_alias(name):
        return (yield from _resolve_symbol(symbol))
    best, *others = find_matches(name)
    listing = yield from _resolve_symbol(best.listing.symbol)
    ties = [match for match in others if match.type == best.type and match.name_tokens != best.name_tokens]
    is_certain_name = best.type == MatchType.NAME and (best.name_tokens == tokenize_name(name) or not ties)
    if best.type == MatchType.SYMBOL or is_certain_name:
        return listing
    alternative = f", not {ties[0].listing.label}" if ties else ""
    return add_note(listing, f"“{name}” was taken as {best.listing.label}{alternative}.")


def add_note[Value: Listing](listing: Value, note: str) -> Value:
    return replace(listing, note=join_sentences(note, listing.note))
