"""The HTTP session given to yfinance. Every request passes through it, including handshakes and retries."""

import threading
from typing import Any
from urllib.parse import urlsplit

from curl_cffi.requests import Response, Session
from yfinance.exceptions import YFRateLimitError

from chat_tools.http.network import get_ca_file, get_proxy
from chat_tools.markets.yahoo.endpoints import YAHOO, get_endpoint, record_refusal


class YahooSession(Session[Response]):
    def __init__(self) -> None:
        super().__init__(impersonate="chrome")
        self._thread_state = threading.local()

    def request(self, method: Any, url: str, *args: Any, **options: Any) -> Any:
        """Raise YFRateLimitError for HTTP 429, before yfinance repeats the request, and during a cooldown."""
        endpoint = get_endpoint(urlsplit(url).path.lstrip("/"), urlsplit(url).netloc)
        if YAHOO.get_cooldown(endpoint):
            raise YFRateLimitError
        options |= {"proxy": get_proxy(url), "verify": get_ca_file()}
        response = super().request(method, url, *args, **options)
        if response.status_code == 429:
            record_refusal(endpoint, response.headers.get("Retry-After"))
            raise YFRateLimitError
        self._thread_state.response = response
        return response

    def get_last_response(self) -> Any:
        """Return the response to this thread's latest request."""
        return self._thread_state.response
