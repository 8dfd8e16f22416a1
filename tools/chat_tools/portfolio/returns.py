"""Calculates what today's holdings would have returned over a period."""

from decimal import Decimal

from chat_tools.markets.valuation import calculate_percent, round_money
from chat_tools.parsing.periods import Period
from chat_tools.portfolio.history import ValueHistory, fetch_history
from chat_tools.portfolio.holdings import Holdings, list_listing_notes
from chat_tools.portfolio.models.returns import HoldingReturn, PeriodReturn, PortfolioReturn
from chat_tools.portfolio.models.valuation import shorten_name


def calculate_returns(holdings: Holdings, period: Period, selection: str = "") -> PortfolioReturn:
    """Return the result for `period`. `selection` is the name that chose `holdings`, if any did."""
    history, currency = fetch_history(holdings, period), holdings.currency
    returns = [
        HoldingReturn(
            symbol=position.quote.symbol,
            name=shorten_name(position.quote.name),
            result=_build_return(values, currency),
        )
        for position, values in history.holdings
    ]
    # A file that does not add up gets no total. A lack of history leaves a total that is labelled as partial.
    total = None if holdings.ledger.errors or selection else _build_return(history.total, currency)
    first_day = period.resolve_days()[0]
    notes = []
    if history.days[-1] < first_day:
        notes.append(f"There is no close for {first_day}, so this is the last trading day before it.")
    return PortfolioReturn(
        currency=currency,
        selection=selection,
        period=period.name,
        start=history.days[0],
        end=history.days[-1],
        total=None if history.errors else total,
        partial_total=total if history.errors else None,
        missing=(*holdings.ledger.errors, *history.errors),
        holdings=tuple(sorted(returns, key=lambda holding: -(holding.result.percent or 0))),
        has_cash=bool(holdings.cash),
        notes=(*notes, *list_listing_notes(holdings.positions)),
        holdings_source=holdings.document.source,
        file_label=holdings.document.label,
    )


def _build_return(history: ValueHistory, currency: str) -> PeriodReturn:
    start_value, end_value = history.values[0], history.values[-1]
    paid = history.dividends_paid
    total_gain: Decimal | None = None
    if history.value_with_dividends is not None:
        total_gain = history.value_with_dividends - start_value
    return PeriodReturn(
        start_value=round_money(start_value, currency),
        end_value=round_money(end_value, currency),
        amount=round_money(end_value - start_value, currency),
        percent=calculate_percent(end_value - start_value, start_value),
        with_dividends_percent=calculate_percent(total_gain, start_value),
        dividends_paid=None if paid is None else round_money(paid, currency),
    )
