"""Presents a result of get_portfolio to a plan, as records of the portfolio and its holdings."""

from chat_tools.declare import Alias, Record
from chat_tools.portfolio.models.returns import PortfolioReturn
from chat_tools.portfolio.models.valuation import Holding, Portfolio

SUBJECT = "your portfolio"
PERFORMANCE = Alias(["return", "change_percent"])
ALIASES = {
    "": Alias(["value", "end_value"], compared_names=["return", "value"]),
    "value": Alias(["value", "end_value"]),
    "change": Alias(["change", "gain"], compared_names=["change_percent", "return"]),
    "gain": Alias(["gain"], compared_names=["gain_percent", "return"]),
    "performance": PERFORMANCE,
    "return": PERFORMANCE,
    "dividends": Alias(["dividend_income", "dividends_paid"]),
}


def list_records(result: Portfolio | PortfolioReturn) -> list[Record]:
    """Return the record of the whole portfolio or, if `result` selects holdings, those of the holdings."""
    sections: list[tuple[object, str]]
    if isinstance(result, PortfolioReturn):
        scope = f"from {result.start} to {result.end}"
        parts = [
            Record(holding.label, holding.symbol, [(holding.result, scope)]) for holding in result.holdings
        ]
        sections = [(result.total, scope)]
    else:
        parts = list(map(_build_holding_record, result.holdings))
        totals = [result.total, result.total.change, result.total.gain] if result.total else []
        sections = [(section, "") for section in totals]
        if result.yearly_dividends and not result.yearly_dividends.unknown_symbols:
            sections.append((result.yearly_dividends, ""))
    return parts if result.selection else [Record(SUBJECT, "portfolio", sections, parts=parts)]


def _build_holding_record(holding: Holding) -> Record:
    sections = [(section, "") for section in (holding, holding.change, holding.gain)]
    return Record(f"your holding of {holding.label}", holding.symbol, sections)
