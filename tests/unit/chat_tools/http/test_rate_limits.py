"""Rate limits delay requests by their weight. Only an hourly or daily quota refuses one."""

import time
from types import SimpleNamespace

import pytest

from chat_tools.declare import ToolError
from chat_tools.http.open_meteo import calculate_weight
from chat_tools.http.rate_limiter import RateLimiter
from chat_tools.http.service import Service


@pytest.fixture
def clock(monkeypatch):
    """A monotonic clock that only `sleep` advances."""
    clock = SimpleNamespace(seconds=0, time=time.time)
    clock.monotonic = lambda: clock.seconds
    clock.sleep = lambda seconds: setattr(clock, "seconds", clock.seconds + seconds)
    monkeypatch.setattr("chat_tools.http.service.time", clock)
    monkeypatch.setattr("chat_tools.http.rate_limiter.time", clock)
    return clock


def test_five_hundred_requests_are_all_sent_in_order(clock):
    service = Service("Example", {2: 20, 60: 240})
    start_times = [service.fetch(key, 15, clock.monotonic) for key in range(500)]
    assert [start_times[index] for index in (19, 20, 240, 499)] == pytest.approx([0, 2, 60, 120])


def test_requests_over_a_short_limit_wait_and_over_a_quota_fail(clock):
    service = Service("Example", {10: 2, 3600: 3})
    assert [service.fetch(key, 0, clock.monotonic) for key in range(3)] == pytest.approx([0, 0, 10])
    with pytest.raises(ToolError, match="no more requests for now"):
        service.fetch(3, 0, dict)


def test_limits_count_weight(clock):
    limiter = RateLimiter({60: 590})
    start_times = [limiter.reserve(weight).start_time for weight in (260, 260, 70, 1, 700, 1)]
    assert start_times == [0, 0, 0, 60, 120, 180]


def test_released_reservation_delays_no_request(clock):
    limiter = RateLimiter({60: 1})
    limiter.reserve(1)
    limiter.release(limiter.reserve(1))
    assert limiter.reserve(1).start_time == 60


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"current": "a"}, 1),
        ({"current": "a,b,c,d,e", "daily": "a,b,c,d,e", "hourly": "a,b,c,d,e", "forecast_days": 2}, 1.5),
        ({"daily": "a,b,c,d,e,f,g,h,i,j", "past_days": 14, "forecast_days": 14}, 2),
        ({"daily": "a,b,c,d,e,f,g,h,i,j", "start_date": "2010-01-01", "end_date": "2019-12-31"}, 3652 / 14),
    ],
)
def test_open_meteo_weight_counts_variables_and_days(params, expected):
    assert calculate_weight(params) == pytest.approx(expected)
