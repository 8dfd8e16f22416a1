"""convert_currency for a past day."""

from datetime import date

import pytest
import time_machine

from chat_tools import convert_currency
from chat_tools.declare import ToolError
from tests.fakes import markets
from tests.helpers import load_recording, needs_recordings
from tests.tool_helpers import run_command


@pytest.fixture(autouse=True)
def freeze_date():
    with time_machine.travel("2027-01-08 15:30 +0000"):
        yield


def get_close(symbol, day):
    return next(bar.close for bar in markets.make_daily_bars(symbol) if bar.day == day)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("1200 EUR to USD on 2025-12-31", date(2025, 12, 31)),
        ("1200 eur usd 31 December 2025", date(2025, 12, 31)),
        ("€1200 in dollars yesterday", date(2027, 1, 7)),
        ("1200 EUR USD a year ago", date(2026, 1, 8)),
        ("1200 EUR USD on March 3", date(2026, 3, 3)),
        ("1200 EUR USD Monday", date(2027, 1, 4)),
    ],
)
def test_command_uses_the_rate_of_that_day(text, day):
    [result] = run_command(convert_currency, text)
    assert result["converted"] == pytest.approx(1200 * get_close("EURUSD=X", day), abs=0.005)
    assert result["as_of"] == str(day)


def test_small_rate_comes_from_its_inverse():
    rate = convert_currency(1, "IDR", "USD", "2026-06-01")["rate"]
    assert rate == pytest.approx(1 / get_close("USDIDR=X", date(2026, 6, 1)), rel=1e-6)


def test_today_gives_the_latest_rate():
    assert convert_currency(100, "EUR", "USD", "today") == convert_currency(100, "EUR", "USD")


@pytest.mark.parametrize(
    ("when", "cause"),
    [("tomorrow", "in the future"), ("last month", "more than one day"), ("1999-01-04", "no rate from EUR")],
)
def test_day_without_a_rate_is_refused(when, cause):
    with pytest.raises(ToolError, match=cause):
        run_command(convert_currency, f"100 EUR to USD {when}")


@needs_recordings
def test_recorded_rate(services):
    services.overrides["/v8/"] = load_recording("yahoo/chart_EURUSD_X_short.json")
    assert convert_currency(1200, "EUR", "USD", "2020-01-03")["converted"] == round(1200 * 1.11714375, 2)


@needs_recordings
def test_recorded_gap_gives_the_previous_rate_and_says_so(services):
    services.overrides["/v8/"] = load_recording("yahoo/chart_INR_X_nulls.json")
    result = convert_currency(100, "USD", "INR", "2017-07-11")
    assert (result["converted"], result["as_of"]) == (6461.17, "2017-07-10")
    assert "no rate for 2017-07-11" in result["note"]
