"""Market commands that default to the watchlist."""

import pytest

from chat_tools import get_company, get_news, get_price_history
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from tests.tool_helpers import run_command


@pytest.mark.parametrize(
    ("tool", "text", "section"),
    [
        (get_company, "earnings", "earnings"),
        (get_company, "price targets", "analysts"),
        (get_company, "dividends watchlist", "dividends"),
        (get_company, "my watchlist", None),
        (get_news, "watchlist", None),
        (get_price_history, "my watchlist ytd", None),
    ],
)
def test_commands_expand_the_watchlist(tool, text, section):
    with pytest.raises(ToolError, match="/set watchlist AAPL MSFT"):
        tool.guide.command.parse(text)
    current_context.set(ToolContext(watchlist=("KO", "MSFT"), can_write_files=False))
    actual = [(result["symbol"], result.get("section")) for result in run_command(tool, text)]
    assert actual == [("KO", section), ("MSFT", section)]
