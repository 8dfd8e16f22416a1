"""Loads the user's holdings as positions and cash, and selects those that a name refers to."""

import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.formatting import join_sentences, truncate_text
from chat_tools.markets.matching import find_matches, tokenize_name
from chat_tools.markets.price_units import get_price_unit
from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.parsing.symbols import UnknownSymbolError, is_isin, parse_listing, strip_share_words
from chat_tools.portfolio.ledger import Ledger
from chat_tools.portfolio.positions import Position, build_positions
from chat_tools.portfolio.prices import resolve_unit
from chat_tools.portfolio.reader import parse_holdings
from chat_tools.portfolio.source import HoldingsDocument, load_document
from chat_tools.quantity import Quantity

MAX_NAMED_COUNT = 5  # in one sentence or error
MAX_QUERY_LENGTH = 80


class Holdings(NamedTuple):
    positions: list[Position]
    cash: list[Quantity]  # one sum for each currency
    currency: str  # in which to report
    ledger: Ledger  # its errors name the rows that are not among `positions`
    document: HoldingsDocument


def load_holdings(currency: str = "") -> Holdings:
    """Return the conversation's holdings, to be reported in `currency`; by default in the file's own."""
    document = load_document()
    ledger = parse_holdings(document.text)
    positions = build_positions(ledger)
    if not positions and not ledger.cash:
        raise ToolError(format_errors(ledger) or "Everything in the holdings has been sold.")
    counts = Counter(position.quote.price.unit for position in positions)
    own_currency = ledger.currency or max(counts, key=counts.__getitem__, default="USD")
    cash = _sum_cash(ledger, own_currency)
    target = get_price_unit(currency or (own_currency if positions else cash[0].unit)).currency
    return Holdings(positions, cash, target, ledger, document)


def list_listing_notes(positions: list[Position]) -> tuple[str, ...]:
    """Return the notes on which listing each of `positions` was taken as."""
    return tuple(note for position in positions for note in position.notes)


def format_errors(ledger: Ledger) -> str:
    return " ".join(ledger.errors[:MAX_NAMED_COUNT])


def _sum_cash(ledger: Ledger, own_currency: str) -> list[Quantity]:
    """Return the cash in `ledger` by currency. An amount with no currency is in `own_currency`."""
    amounts: dict[str, Decimal] = {}
    for balance in ledger.cash:
        if not balance.unit and not ledger.currency:
            ledger.notes.append(f"Cash with no currency was taken in {own_currency}.")
        money = resolve_unit(balance, own_currency)
        amounts[money.unit] = amounts.get(money.unit, 0) + money.value
    return [Quantity(amount, currency) for currency, amount in amounts.items()]


def select_positions(holdings: Holdings, query: str) -> list[Position]:
    """Return the positions that `query`, one name or a list, refers to. Each must be held."""
    if positions := _find_positions(holdings.positions, query):
        return positions
    groups = [_find_positions(holdings.positions, name) for name in re.split(r", ?(?:and )?| and ", query)]
    if all(groups):
        return [position for position in holdings.positions if any(position in group for group in groups)]
    message = f"No holding has the symbol or name “{truncate_text(query, MAX_QUERY_LENGTH)}”."
    if get_context().is_command:  # `query` may be a mistyped file name, which the model must not get
        message = "There is no such file, and no holding has that symbol or name."
    raise ToolError(join_sentences(message, format_errors(holdings.ledger)))


def _find_positions(positions: list[Position], query: str) -> list[Position]:
    """Return the `positions` with `query` as their symbol, ISIN or name. Only an ISIN is sent to Yahoo."""
    name = strip_share_words(re.sub(r"(?i)^my | (holdings?|positions?)$", "", query.strip()))
    if matches := [position for position in positions if name.upper() in _list_identifiers(position)]:
        return matches
    symbols = {find_alias(name)}
    with suppress(UnknownSymbolError):
        symbols.add(parse_listing(name).symbol)
        symbols |= {match.listing.symbol for match in find_matches(name)} if is_isin(name) else set()
    matches = [position for position in positions if position.quote.symbol in symbols]
    # A company's other share classes have its name: "Google" is GOOG as well as GOOGL.
    names = {position.quote.name for position in matches} - {None}
    tokens = set(tokenize_name(name))
    return [
        position
        for position in positions
        if position in matches or position.quote.name in names or _has_name(position, tokens)
    ]


def _list_identifiers(position: Position) -> set[str]:
    symbol, securities = position.quote.symbol, [lot.security for lot in position.lots]
    identifiers = {
        text.upper() for security in securities for text in (security.label, security.isin) if text
    }
    return {symbol, symbol.partition(".")[0], *identifiers}


def _has_name(position: Position, tokens: set[str]) -> bool:
    """Return whether the listing's name, or a name that the file gives it, has all of `tokens`."""
    names = [position.quote.name, *(lot.security.name for lot in position.lots)]
    return any(tokens <= set(tokenize_name(name)) for name in names if name)
