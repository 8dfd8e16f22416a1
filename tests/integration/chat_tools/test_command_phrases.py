"""Each word of a command reaches a call, is a known part of a question, or is refused by name."""

import pytest

from chat_tools import (
    convert_currency,
    get_company,
    get_price_history,
    get_quote,
    get_time,
    get_weather,
    plan_meeting,
)
from chat_tools.declare import ToolError


@pytest.mark.parametrize(
    ("tool", "text", "expected"),
    [
        (get_price_history, "AAPL all", [["AAPL", "all"]]),
        (get_quote, "AAPL IN EUR", [[["AAPL"], "EUR"]]),
        (get_quote, "AAPL ON", [[["AAPL", "ON"]]]),
        (get_company, "uber analyst ratings", [["uber", "analysts"]]),
        (get_company, "apple earnings date", [["apple", "earnings"]]),
        (get_company, "apple overview", [["apple"]]),
        (get_company, "Walmart, Target", [["Walmart"], ["Target"]]),
        (plan_meeting, "Oslo, Boston 1h30 Thursday", [[["Oslo", "Boston"], "Thursday for 90 minutes"]]),
        (plan_meeting, "Oslo, Boston by Friday", [[["Oslo", "Boston"], "by Friday"]]),
        (get_time, "what day is 9 October 2027", [["", "9 October 2027"]]),
        (get_time, "when do the clocks change in Toronto", [["Toronto", "the clocks change"]]),
        (get_weather, "air quality in Delhi", [["Delhi"]]),
        (convert_currency, "euro to Turkey rate", [[1, "euro", "Turkey"]]),
        (get_company, "when does Nike report earnings?", [["Nike", "earnings"]]),
        (get_price_history, "TSLA MAY 2025", [["TSLA", "MAY 2025"]]),
        (get_weather, "Lisbon, Porto, Faro", [["Lisbon"], ["Porto"], ["Faro"]]),
        (get_weather, "how cold is it in Winnipeg", [["Winnipeg"]]),
        (get_weather, "Denver, CO Sat", [["Denver, CO", "Sat"]]),
        (get_time, "what time is it in Lagos?", [["Lagos"]]),
        (convert_currency, "how much is 60 pounds in euros?", [[60, "pounds", "euros"]]),
    ],
)
def test_command_gives_the_expected_arguments(tool, text, expected):
    assert [list(call.arguments.values()) for call in tool.guide.command.parse(text)] == expected


@pytest.mark.parametrize(
    ("tool", "text", "word"),
    [
        (get_quote, "apple on friday", "on"),
        (get_quote, "AAPL yesterday", "yesterday"),
        (get_quote, "google class c", "class"),
        (get_price_history, "TSLA 5 min", "5"),
        (get_quote, "2k TSLA", "2k"),
        (get_price_history, "NVDA 2020-22", "2020-22"),
        (get_price_history, "MSFT first half of 2025", "first"),
        (get_company, "apple cash flow", "cash"),
    ],
)
def test_ordinary_word_is_not_a_symbol(tool, text, word):
    with pytest.raises(ToolError, match=f"“{word}” is not part of this command"):
        tool.guide.command.parse(text)
