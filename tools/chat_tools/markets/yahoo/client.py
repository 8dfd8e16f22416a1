"""Requests to Yahoo Finance, their errors, and the conventions that all its replies share.

yfinance's public functions are used for the news feed and the screener. Its others load pandas, or omit the
currency, or, like `Search`, cache a reply or a failure until the process exits.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

lazy from curl_cffi.requests.exceptions import HTTPError
lazy from yfinance.exceptions import YFException, YFRateLimitError

from chat_tools.declare import JsonObject, ToolError
from chat_tools.geo.timezones import load_zone
from chat_tools.markets.price_units import PERCENT, POINTS, PriceUnit, get_price_unit
from chat_tools.markets.yahoo.connection import get_session, send_request
from chat_tools.markets.yahoo.endpoints import QUOTE, SEARCH, YAHOO, get_endpoint
from chat_tools.parsing.symbols import UnknownSymbolError

CACHE_TTL_SECONDS = 60
YIELD_SYMBOLS = {"^IRX", "^FVX", "^TNX", "^TYX"}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class NoDataError(ToolError):
    """Yahoo answered, and has no data for the request."""


class NotListedError(ToolError):
    """The symbol exists, and has no prices in the requested period."""


def build_no_prices_error(symbol: str) -> NoDataError:
    return NoDataError(
        f"Yahoo Finance has no prices for {symbol}, which is unknown or delisted; ask for it by name."
    )


def fetch_json(path: str, ttl_seconds: float = CACHE_TTL_SECONDS, **params: object) -> JsonObject:
    """Return `request_json` of `path` and `params`, cached for `ttl_seconds` and within the rate limits."""
    key = (path, ttl_seconds, *params.items())
    return YAHOO.fetch(key, ttl_seconds, lambda: request_json(path, params), get_endpoint(path))


def request_json(path: str, params: JsonObject) -> JsonObject:
    """Return the content of the reply's envelope, with the time of the request under "fetched"."""
    endpoint = get_endpoint(path)
    with translate_errors(endpoint):
        response = send_request(
            "query1" if path.startswith("v7") else "query2", path, params, endpoint == QUOTE
        )
    if path == SEARCH and _is_query_rejected(params["q"], response):
        raise UnknownSymbolError(
            f"Yahoo Finance cannot search for “{params['q']}”; give its English name or its symbol."
        )
    failure = YAHOO.build_parse_error() if response.ok else YAHOO.build_status_error(response.status_code)
    try:
        reply: JsonObject = response.json()
        envelope = reply if "quotes" in reply else next(iter(reply.values()))
        error = envelope.get("error") or {}
    except ValueError, TypeError, AttributeError, StopIteration:
        raise failure from None
    # Only Yahoo's own error envelope shows that data is missing; a bare 404 is an outage.
    if response.status_code in (400, 404) and "description" in error and "finance" not in reply:
        raise NoDataError(error["description"])
    if not response.ok or error or not {"result", "quotes"} & envelope.keys():
        raise failure
    return {**envelope, "fetched": time.time()}


@contextmanager
def translate_errors(endpoint: str) -> Iterator[None]:
    """Raise ToolError in place of an exception from yfinance's requests to `endpoint` in the block."""
    get_session()
    try:
        yield
    except YFRateLimitError:
        YAHOO.check_cooldown(endpoint)
        raise YAHOO.build_status_error(429) from None
    except HTTPError as error:
        raise YAHOO.build_status_error(error.response.status_code) from None
    except YFException, ValueError, AttributeError, LookupError, TypeError:
        raise YAHOO.build_parse_error() from None
    except OSError as error:
        raise YAHOO.build_connection_error(error) from None


def _is_query_rejected(query: str, response: Any) -> bool:
    """Return whether `response` rejects `query` itself, as Yahoo does for Korean and some other scripts."""
    return response.status_code == 400 and (not query.isascii() or "Invalid Search Query" in response.text)


def parse_unit(record: JsonObject, symbol: str) -> PriceUnit:
    """Return the unit of the prices of `symbol` in `record`: a quote, a summary or a chart's metadata."""
    if symbol in YIELD_SYMBOLS:
        return PriceUnit(PERCENT)
    if "INDEX" in (record.get("quoteType"), record.get("instrumentType")):
        return PriceUnit(POINTS)
    return get_price_unit(record.get("currency"))


def parse_name(record: JsonObject) -> str | None:
    names = (record.get(key) for key in ("longName", "longname", "shortName", "shortname"))
    return next((" ".join(name.split()) for name in names if name), None)


def parse_timestamp(epoch_seconds: float, zone_name: str | None = None) -> datetime:
    # datetime.fromtimestamp fails on Windows before 1970.
    return (EPOCH + timedelta(seconds=epoch_seconds)).astimezone(load_zone(zone_name or "UTC"))


def parse_trade_time(record: JsonObject, session: str = "regular") -> datetime | None:
    """Return the time of the last trade of `session` in `record`, in the exchange's zone."""
    epoch_seconds = record.get(f"{session}MarketTime")
    return parse_timestamp(epoch_seconds, record.get("exchangeTimezoneName")) if epoch_seconds else None
