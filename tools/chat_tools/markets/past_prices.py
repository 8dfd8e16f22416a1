"""The closing price of a listing, and the exchange rate of a currency, on any past day."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from chat_tools.declare import ToolError
from chat_tools.markets.valuation import MIN_PRECISE_RATE, build_pair_symbols, invert_rate
from chat_tools.markets.yahoo.charts import MAX_CLOSE_AGE, Bar, fetch_chart
from chat_tools.markets.yahoo.client import NoDataError, NotListedError


class DailyCloses:
    """The closes of `bars`. On a day without trading, the previous close applies."""

    def __init__(self, bars: Iterable[Bar]) -> None:
        closes = {bar.time.date(): bar.close for bar in bars}
        self.days = list(closes)
        self._closes = list(closes.values())

    def find_trading_day(self, day: date) -> date | None:
        """Return the day whose close applies on `day`, or None if none is within MAX_CLOSE_AGE."""
        index = bisect_right(self.days, day)
        return self.days[index - 1] if index and day - self.days[index - 1] <= MAX_CLOSE_AGE else None

    def get_close(self, day: date) -> Decimal:
        """Return the last close on or before `day`. Raises LookupError if `day` precedes the first."""
        if not (index := bisect_right(self.days, day)):
            raise LookupError(f"There is no close on or before {day}.")
        return self._closes[index - 1]


def fetch_past_rates(source: str, target: str, days: tuple[date, date]) -> DailyCloses:
    """Return the daily price of one `source` in `target`, from shortly before `days` to their end."""
    direct_symbol, inverse_symbol = build_pair_symbols(source, target)
    bars = _fetch_bars(direct_symbol, days)
    if not bars or min(bar.close for bar in bars) < MIN_PRECISE_RATE:
        inverse_bars = _fetch_bars(inverse_symbol, days)
        bars = [bar._replace(close=invert_rate(bar.close)) for bar in inverse_bars] or bars
    if not bars:
        raise build_rate_error(source, target, days[0])
    return DailyCloses(bars)


def build_rate_error(source: str, target: str, day: date) -> ToolError:
    return NoDataError(f"Yahoo Finance has no rate from {source} to {target} for {day}.")


def _fetch_bars(symbol: str, days: tuple[date, date]) -> list[Bar]:
    try:
        return fetch_chart(symbol, days).bars
    except NoDataError, NotListedError:
        return []
