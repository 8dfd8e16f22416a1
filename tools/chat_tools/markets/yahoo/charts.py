"""Yahoo's charts: prices and dividends, corrected for the errors that they are known to contain."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from chat_tools.declare import JsonObject
from chat_tools.markets.price_units import PriceUnit, get_price_unit
from chat_tools.markets.yahoo import client
from chat_tools.markets.yahoo.endpoints import CHART
from chat_tools.parsing.currencies import HUNDREDTHS
from chat_tools.quantity import Quantity

DAY_SECONDS = 86400
MAX_CLOSE_AGE = timedelta(12)  # longer than any exchange's holidays
MAX_SPAN_SECONDS = 99 * 365 * DAY_SECONDS


class Bar(NamedTuple):
    time: datetime
    open: Decimal | None
    high: Decimal | None
    low: Decimal | None
    close: Decimal
    adjusted_close: Decimal | None = None  # adjusted for later dividends too


class Payout(NamedTuple):
    ex_date: date
    amount: Quantity


@dataclass(frozen=True)
class Chart:
    name: str | None
    unit: str  # of the prices
    currency: str  # which an index has too
    bars: list[Bar]
    is_daily: bool
    previous_close: Decimal | None  # the last before `bars`
    latest_price: Decimal
    as_of: datetime | None
    trading_day: date | None  # set while a session is in progress
    dividends: list[Payout]  # oldest first
    capital_gains: list[Payout]


def fetch_chart(symbol: str, span: str | tuple[date, date]) -> Chart:
    """Return the chart of `symbol` for `span`: one of Yahoo's ranges, or days to cover with a margin."""
    params: JsonObject = {"range": span}
    if not isinstance(span, str):
        # The exchange's zone is not known yet. The earlier days contain the close that a return starts from.
        start, end = ((day - client.EPOCH.date()).days * DAY_SECONDS for day in span)
        end += 2 * DAY_SECONDS
        params = {
            "period1": max(start - MAX_CLOSE_AGE.days * DAY_SECONDS, end - MAX_SPAN_SECONDS),
            "period2": end,
        }
    reply = fetch_chart_json(
        symbol, **params, interval="5m" if span == "1d" else "1d", events="div,capitalGains"
    )
    meta = reply["meta"]
    unit = client.parse_unit(meta, meta.get("symbol", ""))
    return Chart(
        name=client.parse_name(meta),
        unit=unit.currency,
        currency=get_price_unit(meta.get("currency")).currency,
        bars=parse_bars(reply, unit),
        is_daily=meta.get("dataGranularity", "1d") == "1d",
        previous_close=unit.convert_value(meta.get("chartPreviousClose")),
        latest_price=unit.convert_value(meta["regularMarketPrice"]) or Decimal(0),
        as_of=client.parse_trade_time(meta),
        trading_day=parse_local_time(meta, time.time()).date() if is_in_session(meta) else None,
        dividends=_parse_payouts(reply, "dividends", unit),
        capital_gains=_parse_payouts(reply, "capitalGains", unit),
    )


def fetch_chart_json(symbol: str, ttl_seconds: float = client.CACHE_TTL_SECONDS, **params: str) -> JsonObject:
    try:
        results = client.fetch_json(f"{CHART}/{quote(symbol, safe='=')}", ttl_seconds, **params)["result"]
    except client.NoDataError as error:
        if "exist for" in str(error):  # in Yahoo's description of the error
            raise client.NotListedError(f"{symbol} was not listed in that period; try a later one.") from None
        raise client.build_no_prices_error(symbol) from None
    if not results or not all(map(results[0]["meta"].get, ("regularMarketPrice", "regularMarketTime"))):
        raise client.build_no_prices_error(symbol)
    return dict(results[0])


def is_in_session(meta: JsonObject) -> bool | None:
    """Return whether regular trading is in progress, or None if the chart's `meta` lacks its hours."""
    hours = meta.get("currentTradingPeriod", {}).get("regular")
    return bool(hours["start"] <= time.time() < hours["end"]) if hours else None


def parse_local_time(meta: JsonObject, epoch_seconds: float) -> datetime:
    return client.parse_timestamp(epoch_seconds, meta.get("exchangeTimezoneName"))


def parse_bars(reply: JsonObject, unit: PriceUnit) -> list[Bar]:
    meta, indicators = reply["meta"], reply["indicators"]
    times = [parse_local_time(meta, epoch_seconds) for epoch_seconds in reply.get("timestamp", [])]
    series = indicators["quote"][0] | (indicators.get("adjclose") or [{}])[0]
    columns = [series.get(key, [None] * len(times)) for key in ("open", "high", "low", "close", "adjclose")]
    bars = []
    for bar_time, *prices in zip(times, *columns, strict=False):
        opening, high, low, close, adjusted_close = map(unit.convert_value, prices)
        if close is not None:
            bars.append(Bar(bar_time, opening, high, low, close, adjusted_close))
    latest_price = unit.convert_value(meta["regularMarketPrice"])
    if latest_price and times and meta.get("dataGranularity", "1d") == "1d":
        latest_time = parse_local_time(meta, meta["regularMarketTime"])
        bars = _merge_latest_bar(
            bars, Bar(latest_time, None, None, None, latest_price, latest_price), times[-1]
        )
    if latest_price and bars and meta.get("currency") in (*HUNDREDTHS, *HUNDREDTHS.values()):
        bars = _normalize_scales(bars, latest_price)
    return bars


def _merge_latest_bar(bars: list[Bar], latest: Bar, last_timestamp: datetime) -> list[Bar]:
    """Return one of `bars` for each day, ending at `latest`. Yahoo's last can be empty, late or repeated."""
    bars_by_day = {bar.time.date(): bar for bar in bars}
    day = latest.time.date()
    if day in bars_by_day:
        bars_by_day[day] = bars_by_day[day]._replace(close=latest.close, adjusted_close=latest.close)
    elif timedelta(0) <= day - last_timestamp.date() <= timedelta(4):
        bars_by_day[day] = latest
    return list(bars_by_day.values())


def _normalize_scales(bars: list[Bar], latest_price: Decimal) -> list[Bar]:
    """Return `bars` at the scale of `latest_price`. Some charts switch between pence and pounds midway."""
    prices = [price for bar in bars for price in bar[1:5] if price]
    if all(match_scale(earlier, later) == earlier for earlier, later in pairwise(prices)):
        return bars
    corrected_bars = []
    close = latest_price
    for bar in reversed(bars):
        close = match_scale(bar.close, close)
        opening, high, low = (price and match_scale(price, close) for price in bar[1:4])
        corrected_bars.append(Bar(bar.time, opening, high, low, close))
    return corrected_bars[::-1]


def match_scale(price: Decimal, reference: Decimal) -> Decimal:
    """Return `price`, corrected if it is about 100 times `reference` or a hundredth of it."""
    if 30 < price / reference < 300:
        return price / 100
    return price * 100 if 30 < reference / price < 300 else price


def _parse_payouts(reply: JsonObject, event_type: str, chart_unit: PriceUnit) -> list[Payout]:
    payouts = []
    for event in reply.get("events", {}).get(event_type, {}).values():  # an event's key is not its date
        unit = get_price_unit(event["currency"]) if event.get("currency") else chart_unit
        if amount := unit.convert_price(event.get("amount")):
            payouts.append(Payout(parse_local_time(reply["meta"], event["date"]).date(), amount))
    return sorted(payouts, key=lambda payout: payout.ex_date)
