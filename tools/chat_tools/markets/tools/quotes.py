"""The tools that give current prices and exchange rates."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from decimal import Decimal

from chat_tools.declare import ToolError
from chat_tools.formatting import join_sentences
from chat_tools.markets.models.quotes import CurrencyConversion, Quote, QuoteList
from chat_tools.markets.past_prices import build_rate_error, fetch_past_rates
from chat_tools.markets.price_units import NON_MONETARY_UNITS, get_price_unit
from chat_tools.markets.resolver import NOT_FOUND_ERRORS, ListingQuery, resolve_quotes
from chat_tools.markets.tools.groups import Members, list_members
from chat_tools.markets.valuation import ExchangeRates, invert_rate, round_money, sum_complete
from chat_tools.markets.yahoo.client import NoDataError
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.parsing.currencies import Currency, find_currency, find_currency_pair, parse_amount
from chat_tools.parsing.periods import parse_past_day
from chat_tools.parsing.symbols import HOLDINGS_USAGE, Group, expand_watchlist, find_group
from chat_tools.quantity import Quantity, to_decimal

MAX_SYMBOL_COUNT = 100


def get_quote(symbols: list[str], shares: list[float | str] | None = None, currency: str = "") -> QuoteList:
    """Latest price, change, range, volume and pre/post-market price of stocks, funds, indices,
    commodities or crypto. Pass all at once. Market tools take names, symbols, ISINs, portfolio or
    watchlist: no look-up needed.

    Args:
        shares: amount held of each, to value the holdings
        currency: to value them in
    """
    other_symbols = [symbol for symbol in symbols if find_group(symbol) is not Group.PORTFOLIO]
    has_portfolio = len(other_symbols) < len(symbols)
    if has_portfolio and shares:
        raise ToolError("`shares` cannot be given for the portfolio; get_portfolio values it.")
    held_symbols, missing, holdings_source = (
        list_members(Group.PORTFOLIO) if has_portfolio else Members([], {})
    )
    other_symbols = expand_watchlist(other_symbols)
    symbols = [*held_symbols, *other_symbols]
    if not 0 < len(symbols) <= MAX_SYMBOL_COUNT:
        raise ToolError(f"`symbols` must have between 1 and {MAX_SYMBOL_COUNT} entries; got {len(symbols)}.")
    if shares and len(shares) != len(symbols):
        raise ToolError(
            f"`shares` must have one number for each symbol; got {len(shares)} for {len(symbols)}."
        )
    target, note = find_currency(currency) if currency.strip() else Currency("")
    if has_portfolio and target:
        note = join_sentences(note, "Each value is that of one share, not of the holding.")
    quotes: dict[str, Quote] = {}
    errors: dict[str, ToolError] = {}
    outcomes = [*fetch_quotes(held_symbols).values(), *resolve_quotes(map(ListingQuery, other_symbols))]
    for index, (text, outcome) in enumerate(zip(symbols, outcomes, strict=True)):
        if isinstance(outcome, ToolError):
            may_be_quantity = text.isdigit() and len(symbols) > 1 and isinstance(outcome, NOT_FOUND_ERRORS)
            errors[text] = NoDataError(f"{outcome} {HOLDINGS_USAGE}") if may_be_quantity else outcome
            continue
        quote = quotes.setdefault(outcome.symbol, outcome)
        if shares:
            quotes[quote.symbol] = replace(
                quote, shares=(quote.shares or 0) + to_decimal(parse_amount(shares[index]))
            )
    if not quotes:
        outages = [error for error in errors.values() if not isinstance(error, NOT_FOUND_ERRORS)]
        raise outages[0] if outages else NoDataError(" ".join(map(str, errors.values())))
    missing |= {text: str(error) for text, error in errors.items()}
    result = QuoteList(
        quotes=tuple(quotes.values()), missing=missing or None, note=note, holdings_source=holdings_source
    )
    has_other_currency = any(quote.price.unit not in (target, *NON_MONETARY_UNITS) for quote in result.quotes)
    return _add_values(result, target) if shares or (target and has_other_currency) else result


def _add_values(result: QuoteList, currency: str) -> QuoteList:
    """Return `result` with each quote's value in `currency`, which by default is that of the first quote."""
    currencies = [quote.price.unit for quote in result.quotes if quote.price.unit not in NON_MONETARY_UNITS]
    rates = ExchangeRates(currencies, get_price_unit(currency).currency or next(iter(currencies), "USD"))
    missing = dict(result.missing or {})
    quotes = []
    holding_values = []
    for quote in result.quotes:
        value = rates.convert_money(quote.price, Decimal(1) if quote.shares is None else quote.shares)
        if value is None:
            default_reason = f"{quote.symbol} is not priced in money, so it has no value."
            missing[quote.symbol] = str(rates.errors.get(quote.price.unit, default_reason))
        quotes.append(
            replace(quote, shares=None)
            if value is None
            else replace(quote, value=round_money(value, rates.target))
        )
        holding_values.append(None if missing or quote.shares is None else value)
    total = sum_complete(holding_values)
    return replace(
        result,
        quotes=tuple(quotes),
        missing=missing or None,
        total=None if total is None else round_money(total, rates.target),
        value_currency=rates.target,
        rates=rates.rates_by_pair or None,
    )


def convert_currency(
    amount: float | str = 1, from_currency: str = "", to_currency: str = "", when: str = ""
) -> CurrencyConversion:
    """Convert money at the latest or a past day's rate; currencies by code or name, default the user's."""
    value = to_decimal(parse_amount(amount))
    source, target = find_currency_pair(from_currency, to_currency)
    source_unit, target_unit = get_price_unit(source.code), get_price_unit(target.code)
    day = parse_past_day(when) if when.strip().lower() not in ("", "latest") else None
    rate, as_of = _fetch_rate(source_unit.currency, target_unit.currency, day)
    rate = rate * target_unit.divisor / source_unit.divisor
    date_note = f"There is no rate for {day}, so this is the last one before it."
    return CurrencyConversion(
        amount=Quantity(value, source.code),
        converted=round_money(value * rate, target.code),
        rate=rate,
        inverse_rate=invert_rate(rate),
        note=join_sentences(source.note, target.note, date_note if day and as_of != day else "") or None,
        as_of=as_of,
    )


def _fetch_rate(source: str, target: str, day: date | None) -> tuple[Decimal, date | None]:
    """Return the rate from `source` to `target` on `day`, or else the latest, and the date or time of it."""
    if source == target:
        return Decimal(1), day
    if day:
        closes = fetch_past_rates(source, target, (day, day))
        if not (trading_day := closes.find_trading_day(day)):
            raise build_rate_error(source, target, day)
        return closes.get_close(day), trading_day
    rates = ExchangeRates([source], target)
    if error := rates.errors.get(source):
        raise error
    return rates.quotes[source].price.value, rates.quotes[source].as_of
