"""Chooses the listing of each security in a ledger, from its identifiers and the file's own prices."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from chat_tools.declare import ToolError
from chat_tools.formatting import format_count, format_money, join_with_and
from chat_tools.markets.matching import MatchType, find_matches, is_name_compatible, tokenize_name
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import NON_MONETARY_UNITS
from chat_tools.markets.resolver import NOT_FOUND_ERRORS, ListingQuery, add_note, resolve_quotes
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.parsing.exchanges import EXCHANGES, Exchange, find_exchange, get_home_exchange
from chat_tools.parsing.symbols import UnknownSymbolError, parse_listing, qualify_symbol
from chat_tools.portfolio.ledger import CostType, Ledger, Lot, RowError
from chat_tools.portfolio.prices import PriceComparer
lazy from chat_tools.geo.gazetteer import find_areas

# Distances are absolute log ratios.
MAX_PRICE_DISTANCE = math.log(2)
NEAR_DISTANCE = 0.15  # beyond it, other exchanges are searched for a nearer price
SAME_PRICE_DISTANCE = 0.03
MAX_UNLABELLED_COST_FACTOR = 4
MAX_COIN_COST_FACTOR = 50
MAX_COIN_VALUE = 100_000  # in USD, of a whole number of coins that could be a fund's shares
MAX_FUND_VALUE = 1_000_000  # of a quantity with two decimals, which could be a balance
MAX_SHARE_COUNT = 100_000_000
MAX_PROBE_COUNT = 25  # of the symbols that are tried on every exchange
SECONDARY_SUFFIXES = (".BO", ".F", ".V")
# What German and British brokers append to a company's name: "SAP SE O.N.", "3M CO. DL-,01", "Ordinary 10p".
SHARE_FORM_PATTERN = r"(?i)( (NA|INH\.?|RG|VNA|O\.N\.?|(DL|EO|LS|SF) ?-?,?\d+))+$| (ordinary|ord) .*\d.*"


class ListingChooser:
    """Chooses listings for `lots`, which has one lot for each security."""

    def __init__(self, lots: list[Lot], comparer: PriceComparer) -> None:
        self._comparer = comparer
        self._candidates: dict[Lot, dict[str, Quote]] = {lot: {} for lot in lots}
        self._errors: dict[Lot, ToolError] = {}
        self._symbols = {lot: symbol for lot in lots if (symbol := _get_unqualified_symbol(lot))}
        self._resolve_labels([lot for lot in lots if lot not in self._symbols or lot.security.isin])
        self._search_exchanges()
        self._resolve_labels(
            [lot for lot in self._symbols if not self._candidates[lot] and lot not in self._errors]
        )
        for lot in lots:
            currencies = {quote.price.unit for quote in self._list_plausible(lot)}
            is_foreign_name = lot not in self._symbols and lot.security.currency not in ("", "$", *currencies)
            if (is_foreign_name or not currencies) and not lot.security.isin:
                self._search_name(lot)
        self._votes = self._count_votes()

    def choose_listings(self, ledger: Ledger) -> dict[Lot, Quote]:
        """Return the quote of each lot that has one, and add an error to `ledger` for each of the others."""
        outages = [error for error in self._errors.values() if not isinstance(error, NOT_FOUND_ERRORS)]
        if outages and not any(self._candidates.values()):
            raise outages[0]
        quotes = {}
        for lot in self._candidates:
            try:
                quotes[lot] = self._choose_listing(lot)
                self._validate_listing(lot, quotes[lot])
            except (RowError, ToolError) as error:
                quotes.pop(lot, None)
                ledger.add_error(lot.line_number, lot.security.label, error)
        return quotes

    def _resolve_labels(self, lots: list[Lot]) -> None:
        securities = [lot.security for lot in lots]
        queries = [
            ListingQuery(re.sub(SHARE_FORM_PATTERN, "", label), isin, exchange, currency.replace("$", ""))
            for label, isin, _, currency, exchange, _ in securities
        ]
        for lot, outcome in zip(lots, resolve_quotes(queries), strict=True):
            if isinstance(outcome, Quote):
                self._candidates[lot][outcome.symbol] = outcome
            else:
                self._errors[lot] = outcome

    def _search_exchanges(self) -> None:
        """Add the candidates of each symbol without a suffix: on likely exchanges, then on those that fit."""
        lots = [lot for lot in self._symbols if not self._candidates[lot]]
        suffixes = {_get_suffix(symbol) for quotes in self._candidates.values() for symbol in quotes}
        suffixes |= {"", get_home_exchange().suffix, *map(_get_country_suffix, lots)}
        currencies = {lot.security.currency.replace("GBX", "GBP") for lot in lots}
        self._add_exchanges(
            lots, [venue for venue in EXCHANGES if venue.suffix in suffixes or venue.currency in currencies]
        )
        far_lots = [
            lot
            for lot in lots
            if not any(self._get_distance(lot, quote) < NEAR_DISTANCE for quote in self._list_plausible(lot))
        ]
        self._add_exchanges(far_lots[:MAX_PROBE_COUNT], EXCHANGES)
        found = {_get_suffix(quote.symbol) for lot in far_lots for quote in self._list_plausible(lot)}
        self._add_exchanges(lots, [venue for venue in EXCHANGES if venue.suffix in found - suffixes])

    def _add_exchanges(self, lots: list[Lot], venues: Iterable[Exchange]) -> None:
        venues = sorted(venues, key=lambda venue: venue.suffix in SECONDARY_SUFFIXES)
        self._add_candidates(
            {lot: [qualify_symbol(self._symbols[lot], venue) for venue in venues] for lot in lots}
        )

    def _search_name(self, lot: Lot) -> None:
        """Add the other listings that have the name in `lot` and, if it has a symbol too, that symbol."""
        label, name = lot.security.label, lot.security.name
        if not name and label.isupper() and " " not in label:
            return
        with suppress(UnknownSymbolError):
            matches = find_matches(re.sub(SHARE_FORM_PATTERN, "", name or label))
            symbols = [match.listing.symbol for match in matches]
            error = UnknownSymbolError(f"“{name or label}” is {symbols[0]}; correct the symbol or the name")
            self._errors.setdefault(lot, error)
            if name:
                symbols = [symbol for symbol in symbols if symbol.partition(".")[0] == self._symbols.get(lot)]
            self._add_candidates({lot: symbols})

    def _add_candidates(self, symbols_by_lot: dict[Lot, list[str]]) -> None:
        outcomes = fetch_quotes(symbol for symbols in symbols_by_lot.values() for symbol in symbols)
        for lot, symbols in symbols_by_lot.items():
            for symbol in symbols:
                if isinstance(outcome := outcomes[symbol], Quote):
                    self._candidates[lot].setdefault(symbol, outcome)
                elif not isinstance(outcome, NOT_FOUND_ERRORS):
                    raise outcome  # an outage must not decide a choice

    def _get_distance(self, lot: Lot, quote: Quote) -> float:
        return self._comparer.compare_price(lot, quote) or 0

    def _has_plausible_cost(self, lot: Lot, quote: Quote) -> bool:
        if not lot.cost or lot.cost_type not in (CostType.UNIT, CostType.UNLABELLED):
            return True
        distance, cost = self._comparer.select_reading(lot.cost, quote, quote.price)
        return distance < math.log(MAX_UNLABELLED_COST_FACTOR) or (
            cost.unit == quote.price.unit and cost < quote.price
        )

    def _list_plausible(self, lot: Lot) -> list[Quote]:
        """Return the candidates that fit the price of `lot`, or else its name, and its other hints."""
        _, isin, name, currency, _, _ = lot.security
        quotes = [
            quote for quote in self._candidates[lot].values() if quote.price.unit not in NON_MONETARY_UNITS
        ]
        quotes = [quote for quote in quotes if self._get_distance(lot, quote) < MAX_PRICE_DISTANCE]
        named_quotes = [quote for quote in quotes if not name or is_name_compatible(name, quote)]
        if named_quotes or not (lot.price or lot.value or isin or lot not in self._symbols):
            quotes = named_quotes
        quotes = [quote for quote in quotes if quote.price.unit == currency.replace("GBX", "GBP")] or quotes
        return [quote for quote in quotes if self._has_plausible_cost(lot, quote)] or quotes

    def _count_votes(self) -> Counter[str]:
        """Count, by suffix, the securities that show the exchange of the file's unqualified symbols."""
        votes: Counter[str] = Counter()
        for lot in self._candidates:
            quotes = self._list_plausible(lot)
            if lot in self._symbols and (len(quotes) == 1 or (quotes and (lot.price or lot.value))):
                nearest = min(quotes, key=lambda quote: round(self._get_distance(lot, quote), 1))
                votes[_get_suffix(nearest.symbol)] += 1
            elif _get_suffix(label := lot.security.label.upper()) and label in self._candidates[lot]:
                votes[""] += 1  # a file that writes suffixes has none for a US symbol
            elif lot not in self._symbols and len(quotes) == 1 and _get_suffix(quotes[0].symbol):
                votes[_get_suffix(quotes[0].symbol)] += 1
        return votes

    def _choose_listing(self, lot: Lot) -> Quote:
        label = lot.security.label
        if not (quotes := self._list_plausible(lot)):
            return self._accept_mismatch(lot)
        best = max(quotes, key=lambda quote: self._votes[_get_suffix(quote.symbol)])
        distances = {quote.symbol: self._comparer.compare_money(quote.price, best.price) for quote in quotes}
        others = [quote for quote in quotes if distances[quote.symbol] > SAME_PRICE_DISTANCE]
        if lot.price or lot.value:  # only a price that matches better is an alternative
            threshold = min(SAME_PRICE_DISTANCE, self._get_distance(lot, best))
            conflicts = [quote for quote in others if self._get_distance(lot, quote) < threshold]
        elif self._votes[_get_suffix(best.symbol)]:
            suffixes = {*self._votes, get_home_exchange().suffix or _get_suffix(best.symbol)}
            suffixes.add(_get_country_suffix(lot) or _get_suffix(best.symbol))
            conflicts = [quote for quote in others if _get_suffix(quote.symbol) in suffixes]
        else:
            conflicts = others
        if conflicts:
            spellings = [f"{quote.name} ({_format_symbol(quote)})" for quote in (best, *conflicts)]
            raise RowError(f"it is the symbol of {join_with_and(spellings)}; write one of those in full")
        if lot.price or lot.value:
            return best
        note = f"{label} was taken as {best.label}"
        if others:
            return add_note(best, f"{note}; for {others[0].name}, write {_format_symbol(others[0])}.")
        is_unconfirmed = lot in self._symbols and not (lot.security.isin or lot.security.currency)
        needs_note = is_unconfirmed and _get_suffix(best.symbol) and not best.note
        return add_note(best, f"{note}.") if needs_note else best

    def _accept_mismatch(self, lot: Lot) -> Quote:
        """Return the one candidate of `lot` if only its name differs, and names no other. Otherwise raise."""
        if not (quotes := list(self._candidates[lot].values())):
            raise self._errors[lot]
        quote = min(quotes, key=lambda quote: self._get_distance(lot, quote))
        if quote.price.unit in NON_MONETARY_UNITS:
            raise RowError(f"{quote.label} has no price in money")
        if lot.price or lot.value:
            raise RowError(
                f"its price is far from the {format_money(quote.price)} of {quote.label}; "
                "give its full symbol and currency, or its quantity and price after any split"
            )
        if lot in self._errors or len(quotes) > 1:
            raise RowError(f"it is {quote.label}, which has another name; correct the symbol or the name")
        return add_note(
            quote, f"{lot.security.label}, named “{lot.security.name}”, was taken as {quote.label}."
        )

    def _validate_listing(self, lot: Lot, quote: Quote) -> None:
        """Raise RowError if `quote` shows that the numbers of `lot` may not be a quantity and a unit cost."""
        label, shares = lot.security.label, format_count(lot.shares)
        if quote.symbol.endswith("=F") and label.upper() != quote.symbol:
            raise RowError(
                f"its quantity has no unit; write {quote.symbol} with a quantity in that contract's unit"
            )
        if quote.symbol == f"{label.upper()}-USD" and quote.note and _is_possible_fund(lot, quote):
            raise RowError(f"it may be a fund; write US:{label}, or {quote.symbol} for the coin")
        if not lot.value and abs(lot.shares) > MAX_SHARE_COUNT and not quote.symbol.endswith("-USD"):
            raise RowError("its quantity may be an ID; call the column of shares “Quantity”")
        has_cents = lot.shares.as_tuple().exponent == -2 and lot.shares * quote.price.value > MAX_FUND_VALUE
        if has_cents and not (lot.price or lot.value or lot.cost):
            raise RowError("its quantity may be a sum of money; give shares, with their price or cost")
        if lot not in self._symbols and not (lot.price or lot.value or lot.security.isin):
            _check_ambiguous_name(label, quote)
        if lot.cost_type is CostType.UNLABELLED and lot.cost:
            is_by_name = label.upper() != quote.symbol and shares not in label
            if is_by_name and shares in tokenize_name(quote.name or ""):
                raise RowError(f"{shares} may be part of its name; put a colon after the name")
            if not self._has_plausible_cost(lot, quote):
                reason = f"its cost is far above the {format_money(quote.price)} of {quote.label}"
                raise RowError(f"{reason}; write “{shares} @ COST” for one share's cost")


def _is_possible_fund(lot: Lot, coin: Quote) -> bool:
    """Return whether `lot` fits the fund that has the symbol of `coin` better than the coin itself."""
    if lot.cost and lot.cost_type is not CostType.TOTAL:
        return lot.cost.value * MAX_COIN_COST_FACTOR < coin.price.value
    return not (lot.price or lot.value or lot.shares % 1) and lot.shares * coin.price.value > MAX_COIN_VALUE


def _check_ambiguous_name(name: str, quote: Quote) -> None:
    """Raise RowError if the US listing `quote` shares its `name` with another company at the user's home."""
    suffix = get_home_exchange().suffix
    if not suffix or _get_suffix(quote.symbol) or name.isupper() or not is_name_compatible(name, quote):
        return
    with suppress(UnknownSymbolError):
        for match in find_matches(name):
            other = match.listing
            if other.symbol.endswith(suffix) and match.type <= MatchType.NAME and other.name != quote.name:
                raise RowError(f"it is the name of {quote.label} and {other.label}; write its symbol")


def _get_unqualified_symbol(lot: Lot) -> str:
    """Return the symbol in `lot` if nothing states its exchange, and otherwise ""."""
    with suppress(UnknownSymbolError):
        parsed = parse_listing(lot.security.label)
        is_named_share = parsed.alternative and len(tokenize_name(lot.security.name)) > 1  # "BTC", a fund
        if (parsed.is_bare or is_named_share) and not find_exchange(lot.security.exchange):
            return parsed.alternative or parsed.symbol
    return ""


def _get_country_suffix(lot: Lot) -> str:
    areas = find_areas(lot.security.country) if lot.security.country else []
    countries = {area.country for area in areas if area.kind == "country"}
    return next((venue.suffix for venue in EXCHANGES if venue.country in countries), "")


def _get_suffix(symbol: str) -> str:
    return "".join(symbol.rpartition(".")[1:]) if "." in symbol else ""


def _format_symbol(quote: Quote) -> str:
    return quote.symbol if "." in quote.symbol else f"US:{quote.symbol}"
