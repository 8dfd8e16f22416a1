"""Requests to Open-Meteo, which serves both weather and geocoding without a key."""

import time
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

lazy import httpx2

from chat_tools.declare import JsonObject, ServiceError
from chat_tools.http.network import get_ca_file
from chat_tools.http.service import (
    ALL_ENDPOINTS,
    REQUEST_TIMEOUT_SECONDS,
    RequestBatcher,
    Service,
    parse_retry_after,
)

Point = tuple[float, float]

OPEN_METEO = Service("Open-Meteo", {60: 590, 3600: 4900, 86400: 9900})
AIR_QUALITY_HOST = "air-quality-api"
# Open-Meteo's licence requires a link beside the data.
CREDIT = "Open-Meteo (https://open-meteo.com)"


@cache
def get_client() -> httpx2.Client:
    get_ca_file()  # only validates it: httpx2 reads SSL_CERT_FILE and the system's proxy itself
    return httpx2.Client(timeout=REQUEST_TIMEOUT_SECONDS)


# For each IP address, Open-Meteo runs one request and queues four, however many points each one has.
_batcher: RequestBatcher[Point, dict[Point, JsonObject]] = RequestBatcher(
    get_client, max_item_count=100, max_concurrency=5
)


def fetch_json(host: str, path: str, ttl_seconds: float, **params: str | float) -> JsonObject:
    def send_request() -> JsonObject:
        with _batcher.slots:
            return _request_replies(host, path, params, 1)[0]

    return OPEN_METEO.fetch((path, *params.items()), ttl_seconds, send_request, host)


def fetch_point(
    point: Point, host: str, path: str, ttl_seconds: float, params: Mapping[str, str | float]
) -> JsonObject:
    """Return the reply for `point`. Concurrent calls with the same `path` and `params` share a request."""
    request_key = (path, *params.items())

    def send_batch(points: list[Point]) -> dict[Point, JsonObject]:
        latitudes, longitudes = (",".join(map(str, axis)) for axis in zip(*points, strict=True))
        replies = _request_replies(
            host, path, {"latitude": latitudes, "longitude": longitudes, **params}, len(points)
        )
        return dict(zip(points, replies, strict=True))

    def send_request() -> JsonObject:
        return _batcher.submit(request_key, [point], send_batch)[point]

    return OPEN_METEO.fetch((point, request_key), ttl_seconds, send_request, host, calculate_weight(params))


def calculate_weight(params: Mapping[str, Any]) -> float:
    """Return the number of calls that Open-Meteo counts for a request with `params` for one point."""
    sections = [params[name] for name in ("current", "hourly", "daily") if name in params]
    variable_count = sum(len(section.split(",")) for section in sections)
    if "start_date" in params:
        day_count = (
            date.fromisoformat(params["end_date"]) - date.fromisoformat(params["start_date"])
        ).days + 1
    else:
        day_count = params.get("past_days", 0) + params.get("forecast_days", 7)
    return max(1, variable_count / 10 * max(1, day_count / 14))


def _request_replies(host: str, path: str, params: Mapping[str, Any], point_count: int) -> list[JsonObject]:
    OPEN_METEO.check_cooldown(host)  # one may have started while this request waited for a slot
    try:
        response = get_client().get(f"https://{host}.open-meteo.com/v1/{path}", params=params)
        if not response.is_success:
            raise _build_refusal_error(host, response)
        replies = response.json() if point_count > 1 else [response.json()]
        if len(replies) != point_count:
            raise OPEN_METEO.build_parse_error()
        return [dict(reply) for reply in replies]
    except httpx2.HTTPError as error:
        raise OPEN_METEO.build_connection_error(error) from None
    except ValueError, TypeError:
        raise OPEN_METEO.build_parse_error() from None


def _build_refusal_error(host: str, response: httpx2.Response) -> ServiceError:
    """Return the error for a failed `response` from `host`. HTTP 429 starts a cooldown."""
    if response.status_code != 429:
        return OPEN_METEO.build_status_error(response.status_code)
    # Air quality is optional, so its refusal must not stop the weather.
    endpoint = host if host == AIR_QUALITY_HOST else ALL_ENDPOINTS
    seconds = parse_retry_after(response.headers.get("Retry-After"))
    for limit, period_seconds, wait in (("daily", 86400, "tomorrow"), ("hourly", 3600, "in an hour")):
        if limit in response.text.lower():
            seconds_until_reset = period_seconds - time.time() % period_seconds
            message = f"Open-Meteo's {limit} limit for your address is used up; try again {wait}."
            return OPEN_METEO.start_cooldown(endpoint, max(seconds, seconds_until_reset), message)
    return OPEN_METEO.start_cooldown(endpoint, seconds)
