"""Current quotes, from Yahoo's quote endpoint or, if that fails, its chart endpoint."""

import re
import time
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import batched
from typing import Literal

lazy import yfinance

from chat_tools.declare import JsonObject, ToolError
from chat_tools.http.service import RequestBatcher, map_concurrently
from chat_tools.markets.models.quotes import ExtendedTrade, MarketState, Quote
from chat_tools.markets.price_units import PriceUnit, count_decimal_places
from chat_tools.markets.yahoo import charts, client
from chat_tools.markets.yahoo.connection import get_session, run_on_host_thread
from chat_tools.markets.yahoo.endpoints import QUOTE, YAHOO
from chat_tools.quantity import Quantity, to_decimal

type QuotesBySymbol = dict[str, Quote | ToolError]

CACHE_TTL_SECONDS = 15
MAX_BATCH_SIZE = 100
STALE_AGE_SECONDS = charts.MAX_CLOSE_AGE.total_seconds()
DIVIDEND_TOLERANCE = Decimal("0.05")  # for the rounding of a yield, and the move of the price since
MARKET_STATES = {"REGULAR": MarketState.OPEN, "PRE": MarketState.PRE_MARKET, "POST": MarketState.AFTER_HOURS}
_batcher: RequestBatcher[str, JsonObject] = RequestBatcher(get_session, MAX_BATCH_SIZE)


def fetch_quotes(symbols: Iterable[str]) -> QuotesBySymbol:
    """Return the quote of each of `symbols`, which are in Yahoo's spelling, or why it has none."""
    quotes: QuotesBySymbol = {}
    for batch in map_concurrently(
        _fetch_batch, batched(dict.fromkeys(symbols), MAX_BATCH_SIZE, strict=False)
    ):
        quotes |= batch
    return quotes


def fetch_movers(direction: Literal["gainers", "losers"], count: int) -> list[Quote]:
    """Return the first `count` quotes of Yahoo's screen of the day's US gainers or losers."""

    def request_screen() -> list[JsonObject]:
        with client.translate_errors(QUOTE):
            screen = run_on_host_thread("query1", lambda: yfinance.screen(f"day_{direction}", count=count))
            return list(screen.get("quotes", []))

    records = YAHOO.fetch(("movers", direction, count), client.CACHE_TTL_SECONDS, request_screen, QUOTE)
    return [_parse_quote(record["symbol"], record) for record in records if record.get("regularMarketPrice")][
        :count
    ]


def _fetch_batch(symbols: Sequence[str]) -> QuotesBySymbol:
    def send_batch(all_symbols: list[str]) -> JsonObject:
        return client.request_json(
            "v7/finance/quote", {"symbols": ",".join(all_symbols), "formatted": "false"}
        )

    try:
        key = ("quotes", *symbols)
        reply = YAHOO.fetch(
            key, CACHE_TTL_SECONDS, lambda: _batcher.submit(QUOTE, symbols, send_batch), QUOTE
        )
    except ToolError:
        return _fetch_from_charts(symbols)
    records = {_normalize_symbol(record.get("symbol") or ""): record for record in reply["result"] or []}
    quotes: QuotesBySymbol = {}
    for symbol in symbols:
        record = records.get(_normalize_symbol(symbol), {})
        # A delisted symbol is omitted, or has the type NONE, or has no price.
        has_price = record.get("regularMarketPrice")
        quotes[symbol] = _parse_quote(symbol, record) if has_price else client.build_no_prices_error(symbol)
    return quotes


def _normalize_symbol(symbol: str) -> str:
    """Return `symbol` in full: Yahoo answers a request for USDINR=X under the symbol INR=X."""
    return f"USD{symbol}" if re.fullmatch("[A-Z]{3}=X", symbol) else symbol


def _fetch_from_charts(symbols: Sequence[str]) -> QuotesBySymbol:
    quotes: QuotesBySymbol = {}
    for index, symbol in enumerate(symbols):
        try:
            quotes[symbol] = _parse_quote(symbol, _fetch_chart_record(symbol))
        except client.NoDataError as error:
            quotes[symbol] = error
        except ToolError as outage:
            return quotes | dict.fromkeys(symbols[index:], outage)
    return quotes


def _fetch_chart_record(symbol: str) -> JsonObject:
    """Return the data in the one-day chart of `symbol`, with the keys that the quote endpoint uses."""
    reply = charts.fetch_chart_json(symbol, CACHE_TTL_SECONDS, range="1d", interval="1d")
    meta: JsonObject = reply["meta"]
    last_day = charts.parse_local_time(meta, meta["regularMarketTime"]).date()
    bars = {bar.time.date(): bar for bar in charts.parse_bars(reply, PriceUnit(""))}
    days = [charts.parse_local_time(meta, timestamp).date() for timestamp in reply.get("timestamp", [])]
    # chartPreviousClose precedes the first bar, so it applies only if that bar is the last day's.
    previous_close = meta.get("chartPreviousClose") if days and days[0] == last_day else None
    if earlier_days := [day for day in days if day < last_day]:
        previous_close = float(bars[earlier_days[-1]].close) if earlier_days[-1] in bars else None
    return meta | {
        "quoteType": meta.get("instrumentType"),
        "regularMarketOpen": float(bars[last_day].open or 0) if last_day in bars else None,
        "regularMarketPreviousClose": meta.get("previousClose") or previous_close,
        "marketState": {True: "REGULAR", False: "CLOSED", None: None}[charts.is_in_session(meta)],
    }


def _parse_quote(symbol: str, record: JsonObject) -> Quote:
    unit = client.parse_unit(record, symbol)
    quoted, previous = record["regularMarketPrice"], record.get("regularMarketPreviousClose")
    price = unit.convert_price(quoted)
    assert price is not None
    change = record.get("regularMarketChange", quoted - previous if previous else None)
    percent = record.get("regularMarketChangePercent", (quoted / previous - 1) * 100 if previous else None)
    if previous == 0:  # on a first day of trading, Yahoo gives a change of zero or of the whole price
        change = percent = None
    if change is not None:
        decimal_places = count_decimal_places(quoted / unit.divisor)
        change = Quantity(to_decimal(change and round(change / unit.divisor, decimal_places)), unit.currency)
    is_coin = record.get("quoteType") == "CRYPTOCURRENCY"
    is_stale = time.time() - (record.get("regularMarketTime") or time.time()) > STALE_AGE_SECONDS
    state = (
        MARKET_STATES.get(record["marketState"], MarketState.CLOSED) if record.get("marketState") else None
    )
    return Quote(
        symbol=symbol,
        name=client.parse_name(record),
        price=price,
        quoted_as=Quantity(to_decimal(quoted), record["currency"]) if unit.divisor > 1 else None,
        change=change,
        change_percent=None if percent is None else to_decimal(round(percent, 2)),
        is_change_rolling=is_coin and "regularMarketChange" in record,
        previous_close=unit.convert_price(previous),
        open=unit.convert_price(record.get("regularMarketOpen")),
        high=unit.convert_price(record.get("regularMarketDayHigh")),
        low=unit.convert_price(record.get("regularMarketDayLow")),
        volume=record.get("regularMarketVolume") or None,
        market=MarketState.STALE if is_stale and is_coin else state,
        is_stale=is_stale,
        extended_hours=_parse_extended_trade(record, unit, state),
        yearly_dividend=_parse_yearly_dividend(record, price),
        exchange=record.get("fullExchangeName"),
        as_of=client.parse_trade_time(record),
        delay_minutes=record.get("exchangeDataDelayedBy") or None,
    )


def _parse_yearly_dividend(record: JsonObject, price: Quantity) -> Quantity | None:
    """Return the indicated yearly dividend of one share in `record`, or None if it is unknown.

    The yield has no unit, so it checks the rate, which can be rounded to a penny or be in another currency.
    The trailing rate is not used: a depositary receipt's is in its home currency, and a fund's is incomplete.
    """
    if yield_percent := record.get("dividendYield"):
        implied_rate = price.value * to_decimal(yield_percent) / 100
        rate = to_decimal(record.get("dividendRate") or 0)
        is_consistent = abs(rate / implied_rate - 1) < DIVIDEND_TOLERANCE
        return Quantity(rate if is_consistent else implied_rate, price.unit)
    quote_type = record.get("quoteType")
    is_non_payer = quote_type == "EQUITY" and record.get("trailingAnnualDividendRate") == 0
    if (is_non_payer and not record.get("dividendRate")) or quote_type in ("CRYPTOCURRENCY", "FUTURE"):
        return Quantity(Decimal(0), price.unit)
    return None


def _parse_extended_trade(
    record: JsonObject, unit: PriceUnit, state: MarketState | None
) -> ExtendedTrade | None:
    prefix, session = ("pre", state) if state is MarketState.PRE_MARKET else ("post", MarketState.AFTER_HOURS)
    price = unit.convert_price(record.get(f"{prefix}MarketPrice"))
    if price is None or state is MarketState.OPEN:
        return None
    ratio = record[f"{prefix}MarketPrice"] / record["regularMarketPrice"]
    percent = to_decimal(round((ratio - 1) * 100, 2))
    return ExtendedTrade(
        price=price, session=session, change_percent=percent, as_of=client.parse_trade_time(record, prefix)
    )
