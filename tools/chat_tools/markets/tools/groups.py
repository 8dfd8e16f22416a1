"""Lets "portfolio" and "watchlist" stand for a symbol. No other market module depends on the holdings."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, time
from typing import NamedTuple

from chat_tools.context import get_context
from chat_tools.declare import ToolError
from chat_tools.http.service import fetch_each
from chat_tools.markets.models.groups import GroupResult
from chat_tools.markets.models.listings import Listing
from chat_tools.markets.resolver import fetch_for_listing
from chat_tools.markets.yahoo.charts import Bar, Chart
from chat_tools.markets.yahoo.client import NoDataError
from chat_tools.parsing.periods import Period
from chat_tools.parsing.symbols import Group, expand_watchlist
lazy from chat_tools.portfolio.history import fetch_history
lazy from chat_tools.portfolio.holdings import Holdings, format_errors, load_holdings

MAX_MEMBER_COUNT = 120  # each takes up to two requests, and Yahoo's rate limit allows 240 a minute


class Members(NamedTuple):
    symbols: list[str]
    missing: dict[str, str]  # the reason that some rows of the holdings have no symbol, if any have none
    holdings_source: str | None = None


class PortfolioChart(NamedTuple):
    chart: Chart
    missing: tuple[str, ...]  # why each holding that the chart leaves out has no full history
    holdings_source: str


def list_members(group: Group) -> Members:
    """Return the symbols of `group`: those of the watchlist in order, or the holdings in the file's order."""
    if group is Group.WATCHLIST:
        return Members(expand_watchlist([group]), {})
    holdings = _load_offered_holdings()
    if not holdings.positions:
        raise ToolError(format_errors(holdings.ledger) or "The portfolio has only cash.")
    symbols = [position.quote.symbol for position in holdings.positions]
    missing = {group.value: format_errors(holdings.ledger)} if holdings.ledger.errors else {}
    return Members(symbols, missing, holdings.document.source)


def fetch_for_group[Item: Listing](
    group: Group, fetch: Callable[[str], Item], noun: str
) -> GroupResult[Item]:
    """Return `fetch` of each symbol of `group`. The plural `noun` names the results in the progress."""
    symbols, missing, holdings_source = list_members(group)
    if len(symbols) > MAX_MEMBER_COUNT:
        raise ToolError(
            f"The {group} has {len(symbols):,} listings, over the limit of {MAX_MEMBER_COUNT}; name some."
        )

    def fetch_member(symbol: str) -> Item:
        # A holding's symbol is already Yahoo's: resolved again, the fund BTC would become the coin.
        return fetch(symbol) if group is Group.PORTFOLIO else fetch_for_listing(symbol, fetch)

    results, no_data, errors = [], [], []
    for symbol, outcome in fetch_each(fetch_member, symbols, noun).items():
        if isinstance(outcome, NoDataError):
            no_data.append(symbol)
        elif isinstance(outcome, ToolError):
            missing[symbol] = str(outcome)
            errors.append(outcome)
        else:
            results.append(outcome)
    if not results:
        raise errors[0] if errors else NoDataError(f"Yahoo Finance has no {noun} for the {group}'s listings.")
    return GroupResult(
        group=group,
        results=tuple(results),
        no_data=tuple(no_data),
        missing=missing or None,
        holdings_source=holdings_source,
    )


def fetch_portfolio_chart(period: Period) -> PortfolioChart:
    """Return the value of today's holdings over `period`, as the chart of one listing."""
    holdings = _load_offered_holdings()
    if holdings.ledger.errors:
        raise ToolError(f"{format_errors(holdings.ledger)} So the portfolio has no total to chart.")
    history = fetch_history(holdings, period)
    values = history.total.values
    if values[0] <= 0:
        raise ToolError("The portfolio's starting value is not positive, so it has no return to chart.")
    bars = [
        Bar(datetime.combine(day, time()), None, None, None, round(value, 2))
        for day, value in zip(history.days, values, strict=True)
    ]
    # A return with dividends is the ratio of the last adjusted close to the first.
    bars[0] = bars[0]._replace(adjusted_close=bars[0].close)
    bars[-1] = bars[-1]._replace(adjusted_close=history.total.value_with_dividends)
    chart = Chart(
        name="Today's holdings",
        unit=holdings.currency,
        currency=holdings.currency,
        bars=bars,
        is_daily=True,
        previous_close=None,
        latest_price=bars[-1].close,
        as_of=None,
        trading_day=None,
        dividends=[],
        capital_gains=[],
    )
    return PortfolioChart(chart, tuple(history.errors), holdings.document.source)


def _load_offered_holdings() -> Holdings:
    if not get_context().is_portfolio_offered:
        raise ToolError(
            "The holdings are not available, because the `only` setting leaves out get_portfolio."
        )
    return load_holdings()
