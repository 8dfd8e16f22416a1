"""Yahoo Finance's rate limits, and the groups of its endpoints that refuse requests independently."""

from chat_tools.http.service import ALL_ENDPOINTS, Service, parse_retry_after

YAHOO = Service("Yahoo Finance", {2: 20, 60: 240})
SEARCH, CHART = "v1/finance/search", "v8/finance/chart"
QUOTE = "quote"  # the cookie handshake, and every path that needs its crumb
NEWS_FEED = "nexus-finance-prod.media.yahoo.com"


def get_endpoint(path: str, host: str = "") -> str:
    """Return the endpoint group of a request for `path` on `host`."""
    if host == NEWS_FEED:
        return NEWS_FEED
    return next((endpoint for endpoint in (SEARCH, CHART) if path.startswith(endpoint)), QUOTE)


def record_refusal(endpoint: str, retry_after: str | None) -> None:
    """Start the cooldown of `endpoint`, or of all endpoints once both sources of prices have refused."""
    seconds = parse_retry_after(retry_after)
    YAHOO.start_cooldown(endpoint, seconds)
    if YAHOO.get_cooldown(QUOTE) and YAHOO.get_cooldown(CHART):
        YAHOO.start_cooldown(ALL_ENDPOINTS, seconds)
