"""The cache, rate limits, cooldowns and shared requests of an external service."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from contextvars import copy_context
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

lazy import platformdirs

from chat_tools.context import get_context
from chat_tools.declare import ServiceError, ToolError
from chat_tools.http.network import CERTIFICATE_REMEDY, is_certificate_error
from chat_tools.http.rate_limiter import QuotaExceededError, RateLimiter, Reservation

REQUEST_TIMEOUT_SECONDS = 10
COOLDOWN_SECONDS = 60
MAX_COOLDOWN_SECONDS = 86400
POLL_INTERVAL_SECONDS = 0.1  # at which a queued request checks for a cooldown or its call's cancellation
ALL_ENDPOINTS = ""
MAX_CACHE_ENTRY_COUNT = 128
MAX_WORKER_COUNT = 8
BATCH_WINDOW_SECONDS = 0.003  # the calls of one step start about this close together


class Entry(NamedTuple):
    reply: Future[Any]  # cancelled if the call that owns the request stops without a result
    reservation: Reservation
    expiry_time: float  # by the wall clock, because the monotonic one stands still while a laptop sleeps


class Cooldown(NamedTuple):
    """A period after a refusal, in which requests fail with `message` and are not sent."""

    end_time: float  # by the wall clock
    message: str


class Service:
    def __init__(self, name: str, limits: dict[int, int], max_concurrency: int = 64) -> None:
        """`limits` maps a window in seconds to the total weight of the requests allowed within it."""
        self.name = name
        self._rate_limiter = RateLimiter(limits)
        self._cache: dict[Hashable, Entry] = {}
        self._cooldowns: dict[str, Cooldown] = {}
        self._lock = threading.RLock()
        self._slots = threading.Semaphore(max_concurrency)

    def fetch[Value](
        self,
        key: Hashable,
        ttl_seconds: float,
        request: Callable[[], Value],
        endpoint: str = ALL_ENDPOINTS,
        weight: float = 1,
    ) -> Value:
        """Run `request`, unless the same one is under way or succeeded in the last `ttl_seconds` seconds.

        It counts as `weight` toward the rate limits, and is not run during a cooldown of `endpoint`.
        """
        while True:
            get_context().on_wait(self.name, 0)  # an abandoned call sends no more requests
            own_reply: Future[Value] = Future()
            entry = self._get_or_create_entry(key, ttl_seconds, own_reply, endpoint, weight)
            if entry.reply is own_reply:
                return self._run_request(key, entry, request, endpoint)
            self._report_delay(entry.reservation)
            with suppress(CancelledError):  # the owner stopped, so the next iteration takes over
                value: Value = entry.reply.result()
                return value

    def _get_or_create_entry(
        self, key: Hashable, ttl_seconds: float, new_reply: Future[Any], endpoint: str, weight: float
    ) -> Entry:
        with self._lock:
            now = time.time()
            self._cache = {k: entry for k, entry in self._cache.items() if now < entry.expiry_time}
            if len(self._cache) > MAX_CACHE_ENTRY_COUNT:
                del self._cache[next(iter(self._cache))]
            if key not in self._cache:
                self.check_cooldown(endpoint)
                reservation = self._reserve_start_time(weight)
                delay_seconds = reservation.start_time - time.monotonic()
                self._cache[key] = Entry(new_reply, reservation, now + delay_seconds + ttl_seconds)
            return self._cache[key]

    def _reserve_start_time(self, weight: float) -> Reservation:
        try:
            return self._rate_limiter.reserve(weight)
        except QuotaExceededError as error:
            raise ServiceError(
                f"{self.name} allows no more requests for now; try again in {error.delay_seconds:.0f} s."
            ) from None

    def _run_request[Value](
        self, key: Hashable, entry: Entry, request: Callable[[], Value], endpoint: str
    ) -> Value:
        """Run `request` at the start time of `entry`, and pass its outcome to the calls that share it."""
        is_sent = False
        try:
            self._report_delay(entry.reservation)
            while (delay_seconds := entry.reservation.start_time - time.monotonic()) > 0:
                time.sleep(min(delay_seconds, POLL_INTERVAL_SECONDS))
                self._check_request(endpoint)
            with self._slots:
                self._check_request(endpoint)
                is_sent = True
                value = request()
        except BaseException as error:
            with self._lock:
                if self._cache.get(key) is entry:
                    del self._cache[key]
                if not is_sent:
                    self._rate_limiter.release(entry.reservation)
            if is_sent:
                _send_failure_to_waiters(entry.reply, error)
            else:
                entry.reply.cancel()
            raise
        entry.reply.set_result(value)
        return value

    def _report_delay(self, reservation: Reservation) -> None:
        get_context().on_wait(self.name, max(0, reservation.start_time - time.monotonic()))

    def _check_request(self, endpoint: str) -> None:
        """Raise ToolError if the current call has been cancelled or `endpoint` has a cooldown."""
        get_context().on_wait(self.name, 0)
        self.check_cooldown(endpoint)

    def start_cooldown(
        self, endpoint: str = ALL_ENDPOINTS, seconds: float = COOLDOWN_SECONDS, message: str = ""
    ) -> ServiceError:
        """Stop requests to `endpoint`, including queued ones, for `seconds`. Return the error they raise."""
        if not message and seconds > 5 * 60:
            message = f"{self.name} is limiting requests; try again in {seconds / 60:.0f} minutes."
        cooldown = Cooldown(time.time() + seconds, message or str(self.build_status_error(429)))
        with self._lock:
            self._cooldowns[endpoint] = max(cooldown, self._cooldowns.get(endpoint, cooldown))
        return ServiceError(cooldown.message)

    def get_cooldown(self, endpoint: str) -> Cooldown | None:
        """Return the longest active cooldown that applies to `endpoint`."""
        cooldowns = (self._cooldowns.get(name) for name in (endpoint, ALL_ENDPOINTS))
        return max((each for each in cooldowns if each and time.time() < each.end_time), default=None)

    def check_cooldown(self, endpoint: str) -> None:
        """Raise the refusal's ToolError if `endpoint` has an active cooldown."""
        if cooldown := self.get_cooldown(endpoint):
            raise ServiceError(cooldown.message)

    def build_connection_error(self, cause: BaseException) -> ServiceError:
        """Return the error for a failed connection. It omits the text of `cause`, which can hold a key."""
        if is_certificate_error(cause):
            return ServiceError(f"{self.name}'s certificate is not trusted; {CERTIFICATE_REMEDY}.")
        return ServiceError(f"{self.name} is unreachable; check the connection and try again.")

    def build_parse_error(self) -> ServiceError:
        return ServiceError(f"{self.name} sent a reply that could not be read; try again later.")

    def build_status_error(self, status_code: int) -> ServiceError:
        if status_code == 429:
            return ServiceError(f"{self.name} is limiting requests; try again in a few minutes.")
        return ServiceError(f"{self.name} is not answering properly (HTTP {status_code}); try again later.")


class RequestBatcher[Item, Value]:
    """Combines the items that concurrent calls submit into one request."""

    def __init__(self, prepare: Callable[[], object], max_item_count: int, max_concurrency: int = 64) -> None:
        """A batch accepts items during `prepare`, and while `max_concurrency` requests are in progress."""
        self._prepare = prepare
        self._max_item_count = max_item_count
        self.slots = threading.Semaphore(max_concurrency)
        self._open_batches: dict[Hashable, tuple[list[Item], Future[Value]]] = {}
        self._lock = threading.Lock()

    def submit(self, key: Hashable, items: Sequence[Item], send: Callable[[list[Item]], Value]) -> Value:
        """Return the reply of `send` for `items`, and for any others submitted with the same `key`."""
        while True:
            with self._lock:
                batch = self._open_batches.get(key)
                is_first = not batch or len(batch[0]) + len(items) > self._max_item_count
                if is_first:
                    self._open_batches[key] = ([], Future())
                batch_items, reply = self._open_batches[key]
                batch_items += items
            if is_first:
                return self._send_batch(key, batch_items, reply, send)
            with suppress(CancelledError):  # the owner stopped, so the next iteration starts a new batch
                return reply.result()

    def _send_batch(
        self, key: Hashable, items: list[Item], reply: Future[Value], send: Callable[[list[Item]], Value]
    ) -> Value:
        try:
            self._prepare()
            time.sleep(BATCH_WINDOW_SECONDS)
            with self.slots:
                self._close_batch(key, reply)
                value = send(list(dict.fromkeys(items)))
        except BaseException as error:
            self._close_batch(key, reply)
            _send_failure_to_waiters(reply, error)
            raise
        reply.set_result(value)
        return value

    def _close_batch(self, key: Hashable, reply: Future[Value]) -> None:
        with self._lock:
            if key in self._open_batches and self._open_batches[key][1] is reply:
                del self._open_batches[key]


def _send_failure_to_waiters(reply: Future[Any], error: BaseException) -> None:
    """Pass `error` to the calls that wait for `reply`, or make them retry if the owning call was stopped."""
    if isinstance(error, Exception) and not _is_call_cancelled():
        reply.set_exception(error)
    else:
        reply.cancel()


def _is_call_cancelled() -> bool:
    try:
        get_context().on_wait("", 0)
    except ToolError:
        return True
    return False


def parse_retry_after(header: str | None) -> float:
    """Return the cooldown in seconds for a refusal whose Retry-After is `header`."""
    seconds = float(header) if header and header.isdecimal() else 0
    return min(max(seconds, COOLDOWN_SECONDS), MAX_COOLDOWN_SECONDS)


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("chat-cli", appauthor=False)


def map_concurrently[Item, Value](function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Return `function` of each of `items`, in order, run on threads that have the caller's ToolContext."""
    if len(items := list(items)) < 2:
        return [function(item) for item in items]
    context = copy_context()
    with ThreadPoolExecutor(MAX_WORKER_COUNT, thread_name_prefix="chat-cli worker") as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def fetch_each[Item: Hashable, Value](
    fetch: Callable[[Item], Value], items: Sequence[Item], noun: str
) -> dict[Item, Value | ToolError]:
    """Return `fetch` of each of `items`, or its error. The plural `noun` names them in the progress."""
    counter = count(1)

    def fetch_item(item: Item) -> Value | ToolError:
        try:
            return fetch(item)
        except ToolError as error:
            return error
        finally:
            if len(items) > MAX_WORKER_COUNT:
                get_context().on_progress(f"fetching {len(items):,} {noun}", next(counter) / len(items))

    return dict(zip(items, map_concurrently(fetch_item, items), strict=True))
