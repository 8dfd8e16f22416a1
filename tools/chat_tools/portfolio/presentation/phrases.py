"""The sums, gains and remarks that both results of get_portfolio show."""

lazy from rich.text import Text

from chat_tools import drawing, formatting
from chat_tools.drawing import draw_text
from chat_tools.formatting import describe_change
from chat_tools.parsing.currencies import COINS
from chat_tools.portfolio.models.returns import PeriodReturn
from chat_tools.portfolio.models.valuation import DayChange, Extremes, Gain, HoldingsSource
from chat_tools.quantity import Quantity

type ValueChange = DayChange | Gain | PeriodReturn

MAX_ROW_COUNT = 100
SOURCE_PHRASES = {
    "file": "the file that you named",
    "pipe": "the piped text",
    "setting": "your saved portfolio",
}


def describe_source(source: HoldingsSource) -> str:
    return f"The holdings are from {SOURCE_PHRASES[source]}."


def describe_extremes(extremes: Extremes | None, scope: str, is_worst_first: bool = False) -> str:
    """Return a sentence on `extremes` that starts with `scope`, such as "On cost", or "" for None."""
    if not extremes:
        return ""
    clauses = [
        f"{rank.symbol} did {adverb} ({describe_change(rank.percent)})"
        for rank, adverb in ((extremes.best, "best"), (extremes.worst, "worst"))
    ]
    return f"{scope}, {' and '.join(reversed(clauses) if is_worst_first else clauses)}."


def format_sum(amount: Quantity) -> str:
    return f"{format_digits(amount)} {amount.unit}"


def format_digits(amount: Quantity, sign: str = "-") -> str:
    """Return `amount` with its currency's usual decimal places. `sign` is the option of a format spec."""
    decimal_places = (
        0 if amount.unit in formatting.ZERO_DECIMAL_CURRENCIES else 6 if amount.unit in COINS else 2
    )
    return f"{amount.value:{sign},.{decimal_places}f}"


def describe_move(move: ValueChange) -> str:
    if not move.amount.value:
        return "unchanged"
    magnitude = format_sum(Quantity(abs(move.amount.value), move.amount.unit))
    text = f"{'up' if move.amount.value > 0 else 'down'} {magnitude}"
    return text if move.percent is None else f"{text} ({abs(move.percent):,.2f}%)"


def draw_amount(move: ValueChange) -> Text:
    return draw_text((format_digits(move.amount, sign="+"), drawing.get_change_colour(move.amount.value)))
