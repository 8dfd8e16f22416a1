"""Sliding-window rate limits on the total weight of requests."""

import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

MAX_DELAY_SECONDS = 120  # for an hourly or daily quota; a limit with a shorter window is always waited for


class Reservation(NamedTuple):
    start_time: float  # by the monotonic clock
    weight: float


class QuotaExceededError(Exception):
    def __init__(self, delay_seconds: float) -> None:
        super().__init__(f"The quota permits the next request in {delay_seconds:.0f} s.")
        self.delay_seconds = delay_seconds


class RateLimiter:
    """Assigns start times in order of arrival. Not thread-safe."""

    def __init__(self, limits: dict[int, int]) -> None:
        """`limits` maps a window in seconds to the total weight allowed within it."""
        self._limits = limits
        self._reservations: deque[Reservation] = deque()

    def reserve(self, weight: float) -> Reservation:
        """Reserve the earliest start time at which a request of `weight` satisfies every limit."""
        now = time.monotonic()
        oldest_time = now - max(self._limits, default=0)
        while self._reservations and self._reservations[0].start_time <= oldest_time:
            self._reservations.popleft()
        start_time = max(now, self._reservations[-1].start_time) if self._reservations else now
        for window_seconds, max_weight in self._limits.items():
            free_time = self._find_free_time(window_seconds, max_weight - weight)
            if window_seconds > MAX_DELAY_SECONDS and free_time - now > MAX_DELAY_SECONDS:
                raise QuotaExceededError(free_time - now)
            start_time = max(start_time, free_time)
        self._reservations.append(Reservation(start_time, weight))
        return self._reservations[-1]

    def release(self, reservation: Reservation) -> None:
        """Remove the `reservation` of a request that was not sent."""
        with suppress(ValueError):  # it has left every window
            self._reservations.remove(reservation)

    def _find_free_time(self, window_seconds: int, max_weight: float) -> float:
        """Return the time from which the reservations in the window weigh at most `max_weight`."""
        total_weight = 0.0
        for reservation in reversed(self._reservations):
            total_weight += reservation.weight
            if total_weight > max_weight:
                return reservation.start_time + window_seconds
        return float("-inf")
