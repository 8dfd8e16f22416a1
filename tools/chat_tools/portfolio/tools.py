"""The portfolio tool."""

from __future__ import annotations

from chat_tools.parsing.currencies import find_currency
from chat_tools.parsing.periods import parse_period
from chat_tools.parsing.symbols import Group, find_group
from chat_tools.portfolio.models.returns import PortfolioReturn
from chat_tools.portfolio.models.valuation import Portfolio
lazy from chat_tools.portfolio.holdings import load_holdings, select_positions
lazy from chat_tools.portfolio.returns import calculate_returns
lazy from chat_tools.portfolio.valuation import evaluate_holdings


def get_portfolio(currency: str = "", period: str = "", symbol: str = "") -> Portfolio | PortfolioReturn:
    """The user's holdings (piped or saved): value, day's change, gain, weights, dividends, best, worst.
    `period` gives their past return; `symbol`, one holding.
    """
    target = find_currency(currency).code if currency.strip() else ""
    span = parse_period(period) if period.strip() else None
    selection = "" if find_group(symbol) is Group.PORTFOLIO else symbol.strip()
    holdings = load_holdings(target)
    positions = select_positions(holdings, selection) if selection else holdings.positions
    if not span or span.name == "1d":  # the quotes have the day's change
        return evaluate_holdings(holdings, positions, selection)
    if selection:
        holdings = holdings._replace(positions=positions, cash=[])
    return calculate_returns(holdings, span, selection)
