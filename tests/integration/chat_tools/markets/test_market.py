"""get_market, its command and its card: trading hours, holidays and movers."""

import re

import pytest
import time_machine

from chat_tools import get_market
from chat_tools.markets.commands import MARKET
from tests.fakes.http import Response
from tests.tool_helpers import get_command_results, get_result, render_card


@pytest.fixture
def june_clock():
    """Sets the time to a Wednesday on which New York and London are both trading."""
    with time_machine.travel("2026-06-17 15:00 +0000"):
        yield


def test_open_market_has_its_hours_index_and_movers(june_clock):
    result = get_market()
    assert result["is_open"] is True
    assert result["closes"] == "Wed 2026-06-17 16:00 EDT (Wed 20:00 your time)"
    assert result["next_holiday"].startswith("Fri 2026-06-19 (Juneteenth")
    assert result["index"]["price"] == 6845.5
    assert result["gainers"][0]["change_percent"] > 0 > result["losers"][0]["change_percent"]
    assert "6,845.50 points" in render_card(get_market, [get_result(get_market)], 60)


@pytest.mark.parametrize(
    ("market", "when", "expected"),
    [
        ("nasdaq", "friday", "It next opens Mon 2026-06-22 09:30 EDT (Mon 13:30 your time)."),
        ("the London stock exchange", "christmas eve", "08:00–12:30 GMT, closing early"),
        ("Japan", "tomorrow", "09:00–11:30, 12:30–15:30 JST (00:00–02:30, 03:30–06:30 your time)"),
        ("tokyo", "tomorrow at 3am", "12:00 JST (Thu 03:00 your time), Tokyo Stock Exchange is closed"),
        ("la bolsa de Madrid", "saturday", "closed on Sat 2026-06-20 (weekend)"),
        ("NYSE", "July", "22 trading days"),
    ],
)
def test_trading_hours_need_no_request(june_clock, services, market, when, expected):
    assert expected in get_market.guide.tell(get_result(get_market, market, when), [])
    assert services.requests == []


def test_trading_hours_are_returned_during_an_outage(june_clock, services):
    services.overrides["/finance/"] = Response("<html>Oops</html>", 500)
    result = get_market("London")
    assert result["is_open"] is True
    assert "HTTP 500" in result["note"]


@pytest.mark.parametrize("text", ["germany 2027", "germany holidays 2027", "holidays in germany in 2027"])
def test_year_query_lists_the_markets_holidays(june_clock, text):
    [call] = get_market.guide.command.parse(text)
    result = get_market(**call.arguments)
    assert (result["market"], result["span"]) == ("Xetra", "2027-01-01 to 2027-12-31")
    assert {"date": "Fri 2027-03-26", "closed": "Good Friday"} in result["days"]


def test_command_splits_markets_joined_by_and():
    parse_command = get_market.guide.command.parse
    assert [call.arguments["market"] for call in parse_command("london and tokyo")] == ["london", "tokyo"]
    assert len(parse_command("gainers and losers")) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("open?", "New York Stock Exchange is open;"),
        ("is the nyse open", "New York Stock Exchange is open;"),
        ("is it still open right now?", "New York Stock Exchange is open;"),
        ("US trading hours", "New York Stock Exchange is open;"),
        (
            "when does london close",
            "London Stock Exchange is open; it closes at 16:30 BST (15:30 your time).",
        ),
        ("is tokyo open or closed", "Tokyo Stock Exchange is closed. It next opens Thu"),
        ("will the nasdaq be open on friday?", "Nasdaq is closed on Fri 2026-06-19"),
        ("is london open in two hours", "On Wed 2026-06-17 18:00 BST"),
    ],
)
def test_command_accepts_a_question(june_clock, text, expected):
    [result] = get_command_results(get_market, text)
    assert get_market.guide.tell(result, []).startswith(expected)


@pytest.mark.parametrize("width", [68, 98])
def test_open_market_card_starts_with_the_answer(june_clock, width):
    card = render_card(get_market, [get_result(get_market, "US")], width)
    expected_start = "New York Stock Exchange is open; it closes at 16:00 EDT (20:00 your time)."
    assert " ".join(card.split()).startswith(expected_start)
    assert re.search("\ngainers .* losers ", card)
    assert "09:30–16:00" not in card
    assert "exchange_calendars" not in card
    assert len(card.splitlines()) <= 13


@pytest.mark.parametrize(
    ("market", "holiday"), [("Tel Aviv 2026", "2026-09-21"), ("Bombay 2024", "2024-08-15")]
)
def test_year_lists_holidays_and_no_weekend_days(market, holiday):
    closed_days = [day["date"] for day in get_market(market)["days"] if "closed" in day]
    assert any(day.endswith(holiday) for day in closed_days)
    assert not [day for day in closed_days if day.startswith(("Sat", "Sun 2024", "Sun 2026-1"))]
    assert len(closed_days) < 25


@pytest.mark.parametrize(
    ("day", "is_weekend"), [("2025-12-12", True), ("2026-01-16", False), ("2026-01-18", True)]
)
def test_weekend_is_that_of_the_date(day, is_weekend):
    [result] = get_market("Tel Aviv", day)["days"]
    assert result.get("closed") == ("weekend" if is_weekend else None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("London, Ontario", ["London, Ontario"]),
        ("London, UK", ["London, UK"]),
        ("London, US", ["London", "US"]),
        ("NYSE, Japan", ["NYSE", "Japan"]),
    ],
)
def test_town_and_its_area_are_one_market(text, expected):
    assert [call.arguments["market"] for call in MARKET.parse(text)] == expected
