"""The connection to Yahoo Finance: yfinance's session, with its cookie, crumb and browser impersonation."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

lazy import yfinance
lazy from yfinance.data import YfData

from chat_tools.context import get_context
from chat_tools.declare import JsonObject
from chat_tools.http.service import REQUEST_TIMEOUT_SECONDS
lazy from chat_tools.markets.yahoo.session import YahooSession

_session_lock = threading.Lock()
_idle_threads: defaultdict[str, list[Any]] = defaultdict(list)  # by host
if hasattr(os, "register_at_fork"):  # a child process inherits the list, but not the threads
    os.register_at_fork(after_in_child=_idle_threads.clear)


def get_session() -> YahooSession:
    """Return the HTTP session that yfinance uses. Sends no request."""
    with _session_lock:  # a second session would replace the first, and lose its cookie
        return _create_session()


@cache
def _create_session() -> YahooSession:
    logging.getLogger("yfinance").disabled = True
    if not get_context().can_write_files:
        yfinance.set_tz_cache_location(os.devnull)  # it then keeps its cookie in memory
    session = YahooSession()
    client = YfData(session=session)  # a singleton, which yfinance's public classes use too
    load_cookie = client._load_cookie_curlCffi

    def load_usable_cookie() -> bool:
        if any(cookie.name == "A3" for cookie in session.cookies.jar):
            return True  # without a cache file, yfinance would fetch it again before every request
        # Consent in the EU can leave no A3 cookie. yfinance saves the others, then fails to load them.
        try:
            return bool(load_cookie())
        except LookupError, TypeError:
            return False

    client._load_cookie_curlCffi = load_usable_cookie
    load_usable_cookie()  # for the requests that need no crumb, and so make no handshake
    return session


def send_request(host: str, path: str, params: JsonObject, needs_crumb: bool) -> Any:
    """Return the response to a GET request. Unless `needs_crumb`, it is first tried without a handshake."""
    session = get_session()
    url = f"https://{host}.finance.yahoo.com/{path}"
    if not needs_crumb and not YfData()._crumb:
        response = run_on_host_thread(
            host, lambda: session.get(url, params=params, timeout=REQUEST_TIMEOUT_SECONDS)
        )
        if response.ok and "consent" not in response.url:
            return response
    return run_on_host_thread(host, lambda: YfData().get(url, params, REQUEST_TIMEOUT_SECONDS))


def run_on_host_thread(host: str, request: Callable[[], Any]) -> Any:
    """Run `request` on a long-lived thread for `host`, because curl keeps its connections by thread."""
    try:
        thread = _idle_threads[host].pop()
    except IndexError:
        thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(request).result()
    finally:
        _idle_threads[host].append(thread)
