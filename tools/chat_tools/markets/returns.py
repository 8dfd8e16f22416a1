"""The return with dividends reinvested."""

from bisect import bisect_left
from datetime import timedelta
from decimal import Decimal

from chat_tools.markets.yahoo.charts import Bar, Chart, Payout

MIN_SHARE_GROWTH = Decimal("1.00001")  # less is rounding error
MAX_PAYOUT_RATIO = Decimal("0.5")  # to the price; a larger payout is in the wrong unit


def calculate_total_growth(chart: Chart, start_price: Decimal, bars: list[Bar]) -> Decimal | None:
    """Return the growth factor from `start_price` to the last of `bars`; None if no dividend is known.

    Yahoo's adjusted closes sometimes omit a dividend or count it twice, so the dividends are used as a check.
    """
    first, last = bars[0], bars[-1]
    adjustment = None
    if first.adjusted_close and last.adjusted_close:
        adjustment = (last.adjusted_close / last.close) / (first.adjusted_close / first.close)
    shares = _reinvest_payouts(chart.dividends, chart.unit, start_price, bars)
    if adjustment and (not shares or shares == 1 or not chart.is_daily):
        shares = adjustment  # there is nothing to check it against
    elif adjustment and shares:
        # A fund's capital gains are paid out too, and may or may not be among its dividends.
        shares_with_gains = shares * (
            _reinvest_payouts(chart.capital_gains, chart.unit, start_price, bars) or 1
        )
        if abs(adjustment - shares_with_gains) < abs(adjustment - shares):
            shares = shares_with_gains
    return last.close / start_price * shares if shares and shares > MIN_SHARE_GROWTH else None


def has_valid_payouts(payouts: list[Payout], unit: str, bars: list[Bar]) -> bool:
    """Return whether each of `payouts` is in `unit`, and plausible beside the closes of `bars`."""
    return _reinvest_payouts(payouts, unit, bars[0].close, bars) is not None


def _reinvest_payouts(
    payouts: list[Payout], unit: str, start_price: Decimal, bars: list[Bar]
) -> Decimal | None:
    """Return the shares that one becomes if each of `payouts` is reinvested at the previous close."""
    days = [bar.time.date() for bar in bars]
    closes = [start_price, *(bar.close for bar in bars)]
    # If the first bar is the starting close, its day is not in the period.
    first_day = days[0] + timedelta(1) if start_price == bars[0].close else days[0]
    shares = Decimal(1)
    for ex_date, amount in payouts:
        if first_day <= ex_date <= days[-1]:
            ratio = amount.value / closes[bisect_left(days, ex_date)]
            if ratio > MAX_PAYOUT_RATIO or amount.unit != unit:
                return None
            shares /= 1 - ratio
    return shares
