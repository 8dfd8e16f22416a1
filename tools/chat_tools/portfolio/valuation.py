"""Values holdings at the latest prices. Sums are exact, and there is none if a part is missing."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from chat_tools.formatting import format_timestamp, join_with_and, pluralize_noun
from chat_tools.markets.valuation import ExchangeRates, calculate_percent, round_money, sum_complete
from chat_tools.portfolio.holdings import MAX_NAMED_COUNT, Holdings, list_listing_notes
from chat_tools.portfolio.ledger import Ledger
from chat_tools.portfolio.models.valuation import (
    CashBalance,
    DayChange,
    DividendIncome,
    Gain,
    Holding,
    Portfolio,
    Total,
    shorten_name,
)
from chat_tools.portfolio.positions import Position
from chat_tools.quantity import Quantity


class Valuation(NamedTuple):
    """A position's unrounded amounts in the target currency."""

    position: Position
    value: Decimal
    change: Decimal | None
    cost: Decimal | None
    dividends: Decimal | None  # in a year


def evaluate_holdings(holdings: Holdings, selected: list[Position], selection: str) -> Portfolio:
    """Value `holdings`. If the name `selection` is given, the result has only the `selected` positions."""
    positions, cash, target, ledger, document = holdings
    price_currencies = {position.quote.price.unit for position in positions}
    cost_currencies = {cost.unit for position in positions for cost in position.costs}
    rates = ExchangeRates([*price_currencies, *cost_currencies, *(balance.unit for balance in cash)], target)
    valuations = _evaluate_positions(positions, rates, ledger)
    if rates.errors and not valuations:
        raise next(iter(rates.errors.values()))
    ledger.errors += [f"Cash: {rates.errors[money.unit]}" for money in cash if money.unit in rates.errors]

    values = [*(valuation.value for valuation in valuations), *map(rates.convert_money, cash)]
    total_value = None if ledger.errors else sum_complete(values)
    if selection:
        symbols = {position.quote.symbol for position in selected}
        valuations = [valuation for valuation in valuations if valuation.position.quote.symbol in symbols]
        cash = []
    notes = [*list_listing_notes(selected), *ledger.notes, *_list_caveats(valuations)]
    if any(cost.unit != target for position in selected for cost in position.costs):
        notes.append("Costs are converted at today's rates, so gains leave out currency moves.")
    total = None if total_value is None or selection else _build_total(valuations, total_value, target)
    return Portfolio(
        currency=target,
        selection=selection,
        total=total,
        yearly_dividends=_build_income(valuations, target) if total else None,
        missing=tuple(ledger.errors),
        holdings=tuple(_build_holding(valuation, total_value, target) for valuation in valuations),
        cash=tuple(_build_cash_balance(balance, rates, total_value) for balance in cash),
        notes=tuple(dict.fromkeys(notes)),
        rates=rates.rates_by_pair or None,
        price_times=tuple(filter(None, (position.quote.as_of for position in selected))),
        holdings_source=document.source,
        file_label=document.label,
    )


def _evaluate_positions(positions: list[Position], rates: ExchangeRates, ledger: Ledger) -> list[Valuation]:
    valuations = []
    for position in positions:
        quote, shares = position.quote, position.shares
        if (value := rates.convert_money(quote.price, shares)) is None:
            ledger.errors.append(f"{quote.symbol}: {rates.errors[quote.price.unit]}")
            continue
        change = None if quote.is_stale else rates.convert_money(quote.change, shares)
        cost = sum_complete(map(rates.convert_money, position.costs)) if position.costs else None
        dividends = rates.convert_money(quote.yearly_dividend, shares)
        valuations.append(Valuation(position, value, change, cost, dividends))
    return sorted(valuations, key=lambda valuation: -abs(valuation.value))


def _build_income(valuations: list[Valuation], currency: str) -> DividendIncome | None:
    """Return the yearly dividends of those `valuations` for which they are known, or None if none is."""
    known = [valuation for valuation in valuations if valuation.dividends is not None]
    if not known:
        return None
    amount = sum((valuation.dividends or Decimal(0) for valuation in known), Decimal(0))
    unknown = [valuation.position.quote.symbol for valuation in valuations if valuation.dividends is None]
    return DividendIncome(
        amount=round_money(amount, currency),
        yield_percent=calculate_percent(amount, sum((valuation.value for valuation in known), Decimal(0))),
        unknown_symbols=tuple(unknown),
    )


def _build_gain(
    valuations: Sequence[Valuation], currency: str, holding_count: int | None = None
) -> Gain | None:
    if not valuations or (cost := sum_complete(valuation.cost for valuation in valuations)) is None:
        return None
    gain = sum(valuation.value for valuation in valuations) - cost
    amount, percent = round_money(gain, currency), calculate_percent(gain, cost)
    return Gain(holding_count=holding_count, cost=round_money(cost, currency), amount=amount, percent=percent)


def _build_holding(valuation: Valuation, total_value: Decimal | None, currency: str) -> Holding:
    position, value, change, _, dividends = valuation
    quote, shares = position.quote, position.shares
    return Holding(
        symbol=quote.symbol,
        name=shorten_name(quote.name),
        shares=Decimal(int(shares)) if shares == int(shares) else shares,
        price=quote.price,
        value=round_money(value, currency),
        change=None
        if change is None
        else DayChange(amount=round_money(change, currency), percent=quote.change_percent),
        gain=_build_gain([valuation], currency),
        weight_percent=calculate_percent(value, total_value),
        yearly_dividends=None if dividends is None else round_money(dividends, currency),
    )


def _build_cash_balance(balance: Quantity, rates: ExchangeRates, total_value: Decimal | None) -> CashBalance:
    value = rates.convert_money(balance)
    return CashBalance(
        amount=round_money(balance.value, balance.unit),
        value=None if value is None else round_money(value, rates.target),
        weight_percent=calculate_percent(value, total_value),
    )


def _build_total(valuations: list[Valuation], value: Decimal, currency: str) -> Total:
    day_change = None
    if valuations and (change := sum_complete(valuation.change for valuation in valuations)) is not None:
        day_change = DayChange(
            amount=round_money(change, currency), percent=calculate_percent(change, value - change)
        )
    gain = _build_gain(valuations, currency)
    with_costs = [valuation for valuation in valuations if valuation.cost is not None]
    partial_gain = None if gain else _build_gain(with_costs, currency, len(with_costs))
    return Total(value=round_money(value, currency), change=day_change, gain=gain, partial_gain=partial_gain)


def _list_caveats(valuations: list[Valuation]) -> list[str]:
    def format_symbols(subset: list[Valuation]) -> str:
        symbols = [valuation.position.quote.symbol for valuation in subset]
        return (
            join_with_and(symbols)
            if len(symbols) <= MAX_NAMED_COUNT
            else pluralize_noun(len(symbols), "holding")
        )

    stale_quotes = [valuation.position.quote for valuation in valuations if valuation.position.quote.is_stale]
    notes = [f"{quote.symbol} was last priced {format_timestamp(quote.as_of)}." for quote in stale_quotes]
    if subset := [valuation for valuation in valuations if valuation.change is None]:
        notes.append(f"There is no day's change for {format_symbols(subset)}, so none in total.")
    subset = [valuation for valuation in valuations if valuation.cost is None]
    if 0 < len(subset) < len(valuations):
        notes.append(f"There is no cost for {format_symbols(subset)}.")
    return notes
