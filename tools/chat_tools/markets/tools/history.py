"""The tool that gives prices over a period, with their return, high and low."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from chat_tools.declare import ToolError
from chat_tools.markets.models.groups import GroupResult
from chat_tools.markets.models.history import Investment, PriceHistory, PricePoint, Series
from chat_tools.markets.price_units import PERCENT
from chat_tools.markets.resolver import fetch_for_listing
from chat_tools.markets.returns import calculate_total_growth
from chat_tools.markets.tools.groups import fetch_for_group, fetch_portfolio_chart
from chat_tools.markets.yahoo.charts import Bar, Chart, fetch_chart, match_scale
from chat_tools.parsing.currencies import parse_amount
from chat_tools.parsing.periods import Period, parse_period
from chat_tools.parsing.symbols import Group, find_group
from chat_tools.quantity import Quantity, to_decimal

MAX_CLOSE_COUNT = 10
MAX_CHART_POINT_COUNT = 260
TRADING_DAY_RANGES = ("1d", "5d")


def get_price_history(
    symbol: str, period: str = "1y", amount: float | str = 0
) -> PriceHistory | GroupResult[PriceHistory]:
    """Return with and without dividends, high, low and a short series; or a past day's close.

    Args:
        period: 5d, 6mo, ytd, 5y, max, a date, DATE..DATE, or the user's words
        amount: invested at the start, to value it
    """
    span = parse_period(period)
    principal = to_decimal(parse_amount(amount or 0))
    if principal < 0:
        raise ToolError(f"`amount` must be positive; got {principal}.")
    if principal and span.days and span.days[0] == span.days[1]:  # bought at that day's close
        span = Period(f"since {span.days[0]}", (span.days[0] + timedelta(1), date.today() + timedelta(1)))

    def fetch_history(resolved_symbol: str) -> PriceHistory:
        chart = fetch_chart(resolved_symbol, span.days or span.name)
        return _build_history(resolved_symbol, chart, span, principal)

    match find_group(symbol):
        case Group.PORTFOLIO:
            return _fetch_portfolio_history(span, principal)
        case Group.WATCHLIST:
            result = fetch_for_group(Group.WATCHLIST, fetch_history, "price histories")
            best_first = sorted(result.results, key=lambda history: -history.return_percent)
            return replace(result, results=tuple(best_first))
    return fetch_for_listing(symbol, fetch_history)


def _fetch_portfolio_history(period: Period, principal: Decimal) -> PriceHistory:
    chart, missing, holdings_source = fetch_portfolio_chart(period)
    days = (chart.bars[1].time.date(), chart.bars[-1].time.date())
    history = _build_history(Group.PORTFOLIO.value, chart, Period(period.name, days), principal)
    note = f"The portfolio's figures are what today's holdings would have done, in {chart.unit}"
    note += " at each date's exchange rate."
    return replace(history, note=note, missing=missing, holdings_source=holdings_source)


def _build_history(symbol: str, chart: Chart, period: Period, principal: Decimal) -> PriceHistory:
    first_day, last_day = period.days or (_find_range_start(chart, period), date.max)
    is_one_day, is_intraday = first_day == last_day, period == Period("1d")
    bars = [bar for bar in chart.bars if first_day <= bar.time.date() <= last_day]
    note = None
    if not bars and is_one_day:
        bars = [bar for bar in chart.bars if bar.time.date() < first_day][-1:]
        note = f"There is no close for {first_day}, so this is the last one before it."
    if not bars:
        raise ToolError(
            f"{symbol} has no trading days in the period {period.name}; try a longer or earlier one."
        )

    def build_point(bar: Bar, price: Decimal | None = None) -> PricePoint:
        return PricePoint(
            time=bar.time if is_intraday else bar.time.date(), price=Quantity(price or bar.close, chart.unit)
        )

    def sample_closes(max_count: int) -> Series:
        return {
            bar.time if is_intraday else bar.time.date(): bar.close for bar in _sample_bars(bars, max_count)
        }

    # A period includes its first day, so its return starts from the previous close.
    previous_bars = [bar for bar in chart.bars if bar.time < bars[0].time][-1:]
    start = build_point((previous_bars or bars)[0])
    if not previous_bars and chart.previous_close:
        price = Quantity(match_scale(chart.previous_close, bars[0].close), chart.unit)
        start = PricePoint(time=bars[0].time.date(), is_earlier=True, price=price)
    start_price = start.price.value
    growth = 1 + (bars[-1].close - start_price) / abs(start_price)
    total_growth = None if is_one_day else calculate_total_growth(chart, start_price, previous_bars + bars)
    highest = max(bars, key=lambda bar: bar.high or bar.close)
    lowest = min(bars, key=lambda bar: bar.low or bar.close)
    is_trading = bars[-1] == chart.bars[-1] and bars[-1].time.date() == chart.trading_day
    chart_start = {} if is_intraday else {bars[0].time.date() - timedelta(1): start_price}
    return PriceHistory(
        symbol=symbol,
        name=chart.name,
        currency=chart.unit,
        period=period.name,
        is_one_day=is_one_day,
        start=start,
        end=replace(build_point(bars[-1]), is_trading=is_trading),
        return_percent=round((growth - 1) * 100, 2),
        return_with_dividends_percent=total_growth and round((total_growth - 1) * 100, 2),
        investment=_evaluate_investment(principal, growth, total_growth, start_price, chart)
        if principal
        else None,
        highest=build_point(highest, highest.high),
        lowest=build_point(lowest, lowest.low),
        closes=sample_closes(MAX_CLOSE_COUNT),
        chart=chart_start | sample_closes(MAX_CHART_POINT_COUNT),
        note=note,
        as_of=chart.as_of,
    )


def _find_range_start(chart: Chart, period: Period) -> date:
    """Return the first day of the range `period`, as for the portfolio. Yahoo's `chart` can start earlier."""
    first_day = period.resolve_days()[0]
    is_current = bool(chart.bars) and chart.bars[-1].time.date() >= first_day
    return first_day if is_current and period.name not in TRADING_DAY_RANGES else date.min


def _evaluate_investment(
    principal: Decimal, growth: Decimal, total_growth: Decimal | None, start_price: Decimal, chart: Chart
) -> Investment:
    """Value `principal`, in the listing's currency, at the end of the period and at the latest price."""
    if chart.unit == PERCENT or start_price < 0:
        raise ToolError("`amount` cannot be invested at a yield or a negative price; leave it out.")

    def scale_principal(factor: Decimal) -> Quantity:
        return Quantity(round(principal * factor, 2), chart.currency)

    value, latest_value = scale_principal(growth), scale_principal(chart.latest_price / start_price)
    return Investment(
        amount=Quantity(principal, chart.currency),
        value=value,
        value_with_dividends=scale_principal(total_growth) if total_growth else None,
        value_now=latest_value if abs(latest_value.value - value.value) > Decimal("0.01") else None,
    )


def _sample_bars(bars: Sequence[Bar], max_count: int) -> Sequence[Bar]:
    """Return at most `max_count` evenly spaced `bars`, including the first and the last."""
    if len(bars) <= max_count:
        return bars
    return [bars[round(index * (len(bars) - 1) / (max_count - 1))] for index in range(max_count)]
