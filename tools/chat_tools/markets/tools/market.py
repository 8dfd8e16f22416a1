"""The tool that gives a market's hours, its main index and its largest moves."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from chat_tools.declare import ToolError
from chat_tools.geo.timezones import get_user_zone
from chat_tools.http.service import map_concurrently
from chat_tools.markets.calendars import build_schedule
from chat_tools.markets.models.listings import SOURCE
from chat_tools.markets.models.market import MarketStatus
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.yahoo.quotes import fetch_movers, fetch_quotes
from chat_tools.parsing.datetimes.questions import HOLIDAYS
from chat_tools.parsing.datetimes.resolver import parse_when
from chat_tools.parsing.exchanges import Exchange, parse_market

MOVER_COUNT = 5


def get_market(market: str = "", when: str = "") -> MarketStatus:
    """If an exchange is open; hours, next opening and holiday, main index, US gainers and losers.

    Args:
        market: exchange, city or country
        when: a day or time, in the user's words
    """
    # Every result gives the next holiday, and a year's result gives them all.
    market, when = (re.sub(HOLIDAYS, "", text).strip() for text in (market, when))
    if not when and (year := re.search(r"(?:^|\s)(20\d\d)$", market)):
        market, when = market[: year.start()], f"in {year[1]}"
    exchange = parse_market(market)
    now = datetime.now(get_user_zone()).replace(microsecond=0)
    status = build_schedule(exchange, parse_when(when, now), now)
    return _add_prices(status, exchange) if status.is_current else status


def _add_prices(status: MarketStatus, exchange: Exchange) -> MarketStatus:
    """Return `status` with the index and the movers. The hours need no service, so a failure is a note."""
    errors: list[ToolError] = []

    def fetch_index() -> list[Quote]:
        quote = fetch_quotes([exchange.main_index])[exchange.main_index]
        if isinstance(quote, ToolError):
            raise quote
        return [quote]

    def try_fetch(fetch: Callable[[], list[Quote]]) -> list[Quote] | None:
        try:
            return fetch()
        except ToolError as error:
            errors.append(error)
            return None

    if exchange.country == "US":
        fetchers = [
            fetch_index,
            lambda: fetch_movers("gainers", MOVER_COUNT),
            lambda: fetch_movers("losers", MOVER_COUNT),
        ]
        index, gainers, losers = map_concurrently(try_fetch, fetchers)
    else:
        index, gainers, losers = try_fetch(fetch_index), None, None
    movers = losers or gainers
    return replace(
        status,
        index=replace(_abridge_quote(index[0]), as_of=index[0].as_of) if index else None,
        gainers=None if gainers is None else tuple(map(_abridge_quote, gainers)),
        losers=None if losers is None else tuple(map(_abridge_quote, losers)),
        movers_as_of=movers[0].as_of if movers else None,  # before the open, they are the last session's
        note=str(errors[-1]) if errors else None,
        source=f"{status.source}, {SOURCE}",
    )


def _abridge_quote(quote: Quote) -> Quote:
    return Quote(symbol=quote.symbol, name=quote.name, price=quote.price, change_percent=quote.change_percent)
