"""Formats either result of get_portfolio."""

from collections.abc import Sequence

from chat_tools.drawing import Drawing
from chat_tools.portfolio.models.returns import PortfolioReturn
from chat_tools.portfolio.models.valuation import Portfolio
from chat_tools.portfolio.presentation.returns import describe_returns, draw_returns, summarize_returns
from chat_tools.portfolio.presentation.valuation import (
    describe_portfolio,
    draw_portfolio,
    summarize_portfolio,
)

TOPICS = ("value", "change", "gain", "holdings", "movers", "best", "worst", "dividends")


def summarize_result(result: Portfolio | PortfolioReturn) -> str:
    return summarize_portfolio(result) if isinstance(result, Portfolio) else summarize_returns(result)


def describe_result(result: Portfolio | PortfolioReturn, topics: Sequence[str]) -> str:
    return (
        describe_portfolio(result, topics)
        if isinstance(result, Portfolio)
        else describe_returns(result, topics)
    )


def draw_result(result: Portfolio | PortfolioReturn, width: int) -> Drawing:
    return draw_portfolio(result, width) if isinstance(result, Portfolio) else draw_returns(result, width)
