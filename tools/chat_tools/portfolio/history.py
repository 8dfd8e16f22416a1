"""Values today's holdings on each trading day of a past period, at that day's prices and exchange rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from statistics import median_low
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.http.service import fetch_each
from chat_tools.markets.past_prices import DailyCloses, build_rate_error, fetch_past_rates
from chat_tools.markets.returns import calculate_total_growth, has_valid_payouts
from chat_tools.markets.valuation import sum_complete
from chat_tools.markets.yahoo.charts import Chart, fetch_chart
from chat_tools.parsing.periods import Period
from chat_tools.portfolio.holdings import MAX_NAMED_COUNT, Holdings
from chat_tools.portfolio.positions import Position

MAX_HOLDING_COUNT = 500  # each takes a request, and Yahoo's rate limit allows 240 a minute


class ValueHistory(NamedTuple):
    """Unrounded sums in the reporting currency. Those of dividends are None if the source's are invalid."""

    values: list[Decimal]  # on each of `PortfolioHistory.days`
    value_with_dividends: Decimal | None  # at the end, with each dividend reinvested
    dividends_paid: Decimal | None


@dataclass(frozen=True)
class PortfolioHistory:
    days: list[date]  # the last trading day before the period, then each one in it
    holdings: list[tuple[Position, ValueHistory]]  # those that have a full history
    total: ValueHistory  # of `holdings` and the cash
    errors: list[str]  # why each other holding or cash balance is left out


class PastRates:
    """The daily rates from `currencies` to `target` over `span`."""

    def __init__(self, currencies: set[str], target: str, span: tuple[date, date]) -> None:
        self._target = target
        self._rates = fetch_each(
            lambda source: fetch_past_rates(source, target, span), sorted(currencies - {target}), "rates"
        )

    def list_series(self) -> list[DailyCloses]:
        return [rates for rates in self._rates.values() if isinstance(rates, DailyCloses)]

    def list_rates(self, currency: str, days: Sequence[date]) -> list[Decimal]:
        """Return the rate of `currency` on each of `days`. Raises ToolError if one is unknown."""
        if currency == self._target:
            return [Decimal(1)] * len(days)
        if isinstance(rates := self._rates[currency], ToolError):
            raise rates
        for day in (*days[:1], *days[-1:]):
            if not rates.find_trading_day(day):
                raise build_rate_error(currency, self._target, day)
        return [rates.get_close(day) for day in days]


def fetch_history(holdings: Holdings, period: Period) -> PortfolioHistory:
    """Return the values of `holdings` over `period`. Raises ToolError if no position has a full history."""
    if not 0 < (count := len(holdings.positions)) <= MAX_HOLDING_COUNT:
        raise ToolError(f"A period's return needs 1 to {MAX_HOLDING_COUNT} holdings; there are {count:,}.")
    span = period.resolve_days()
    symbols = [position.quote.symbol for position in holdings.positions]
    outcomes = fetch_each(lambda symbol: fetch_chart(symbol, span), symbols, "price histories")
    charts = {symbol: chart for symbol, chart in outcomes.items() if isinstance(chart, Chart) and chart.bars}
    if not charts and isinstance(error := outcomes[symbols[0]], ToolError):
        raise error
    closes = {symbol: DailyCloses(chart.bars) for symbol, chart in charts.items()}
    currencies = {chart.unit for chart in charts.values()} | {balance.unit for balance in holdings.cash}
    rates = PastRates(currencies, holdings.currency, span)
    if period.name == "max":  # as far back as every listing and rate goes
        first_days = [series.days[0] for series in (*closes.values(), *rates.list_series())]
        span = max(first_days, default=span[0]) + timedelta(1), span[1]
    elif period.name == "5d" and closes:  # these are trading days, which most listings share
        span = median_low(series.days[-5:][0] for series in closes.values()), span[1]
    days = _list_days(closes, span, period)
    histories, errors = [], []
    for position, symbol in zip(holdings.positions, symbols, strict=True):
        try:
            histories.append((position, _evaluate_position(position, outcomes[symbol], days, rates)))
        except ToolError as error:
            errors.append(str(error) if str(error).startswith(symbol) else f"{symbol}: {error}")
    if not histories:
        raise ToolError(" ".join(errors[:MAX_NAMED_COUNT]))
    parts = [history for _, history in histories]
    for balance in holdings.cash:
        try:
            values = [balance.value * rate for rate in rates.list_rates(balance.unit, days)]
            parts.append(ValueHistory(values, values[-1], Decimal(0)))
        except ToolError as error:
            errors.append(f"Cash in {balance.unit}: {error}")
    return PortfolioHistory(days, histories, _sum_histories(parts), errors)


def _list_days(closes: Mapping[str, DailyCloses], span: tuple[date, date], period: Period) -> list[date]:
    """Return the days of `span` on which any of `closes` traded, after the last such day before it."""
    first_day, last_day = span
    all_days = sorted({day for listing in closes.values() for day in listing.days if day <= last_day})
    if first_day == last_day and all_days:  # a day without trading gives the one before it
        first_day = all_days[-1]
    days = [day for day in all_days if day >= first_day]
    if not days:
        raise ToolError(f"The holdings have no trading days in the period {period.name}; try a longer one.")
    return [max((day for day in all_days if day < first_day), default=first_day - timedelta(1)), *days]


def _evaluate_position(
    position: Position, chart: Chart | ToolError, days: list[date], rates: PastRates
) -> ValueHistory:
    """Return the values of `position` on `days`. Raises ToolError if `chart` does not cover them."""
    if isinstance(chart, ToolError):
        raise chart
    closes, shares = DailyCloses(chart.bars), position.shares
    start_day, end_day = closes.find_trading_day(days[0]), closes.find_trading_day(days[-1])
    if not start_day or not end_day:
        coverage = f"prices only from {closes.days[0]} to {closes.days[-1]}" if closes.days else "no prices"
        raise ToolError(f"{position.quote.symbol} has {coverage}, which do not cover the period.")
    daily_rates = rates.list_rates(chart.unit, days)
    values = [shares * closes.get_close(day) * rate for day, rate in zip(days, daily_rates, strict=True)]
    bars = [bar for bar in chart.bars if start_day <= bar.time.date() <= end_day]
    payouts = [payout for payout in chart.dividends if start_day < payout.ex_date <= end_day]
    value_with_dividends = None if payouts else values[-1]
    if total_growth := calculate_total_growth(chart, bars[0].close, bars):
        value_with_dividends = shares * bars[0].close * total_growth * daily_rates[-1]
    if not has_valid_payouts(payouts, chart.unit, bars):
        return ValueHistory(values, value_with_dividends, None)
    payout_rates = rates.list_rates(chart.unit, [payout.ex_date for payout in payouts])
    amounts = (
        shares * payout.amount.value * rate for payout, rate in zip(payouts, payout_rates, strict=True)
    )
    return ValueHistory(values, value_with_dividends, sum(amounts, Decimal(0)))


def _sum_histories(parts: list[ValueHistory]) -> ValueHistory:
    return ValueHistory(
        [sum(values, Decimal(0)) for values in zip(*(part.values for part in parts), strict=True)],
        sum_complete(part.value_with_dividends for part in parts),
        sum_complete(part.dividends_paid for part in parts),
    )
