"""/portfolio in the installed command."""

import shutil
from pathlib import Path

import pytest

from tests.fakes.model import get_tool_results, make_call_reply, make_text_reply
from tests.helpers import run_cli
from tests.tool_helpers import HOLDINGS_DIRECTORY


def test_stdin_overrides_the_portfolio_setting(configure):
    configure(f"portfolio = '{HOLDINGS_DIRECTORY / 'vanguard.csv'}'")
    assert "1,945.44 EUR" in run_cli("/portfolio in EUR", stdin="AAPL,10,150\n").stdout


def test_model_call_uses_the_file_selected_by_the_command(cli, model, tmp_path):
    path = Path(shutil.copy(HOLDINGS_DIRECTORY / "fidelity-positions.csv", tmp_path))
    model.enqueue_replies(make_call_reply("get_portfolio", currency="EUR"), make_text_reply("Fine."))
    cli(stdin=f"/portfolio {path.name}\nHow is my portfolio doing today, in euros?\n")
    assert "18253.42" in str(get_tool_results(model.bodies[-1]))
    assert "X00000001" not in str(model.bodies)
    assert path.read_bytes() == (HOLDINGS_DIRECTORY / path.name).read_bytes()


def test_period_applies_to_piped_holdings():
    output = run_cli("/portfolio last month in EUR", stdin="AAPL,10,150\n").stdout
    assert "what today's holdings would have done" in output


def test_terminal_shows_progress_and_then_the_returns(terminal, configure):
    Path("holdings.csv").write_text("".join(f"X{index} 1\n" for index in range(30)))
    configure(f"portfolio = '{Path('holdings.csv').absolute()}'")
    screen = terminal(rows=60)
    screen.wait_for_prompt()
    screen.ask("/portfolio 1y", until="would have done")
    assert b"fetching 30 price histories" in screen.raw_output


def test_piped_holdings_are_the_portfolio_of_a_market_command(configure):
    configure(f"portfolio = '{HOLDINGS_DIRECTORY / 'vanguard.csv'}'")
    [event] = run_cli("--json", "/quote portfolio", stdin="KO 7\nTSLA 3\n").parse_events("tool_result")
    assert [quote["symbol"] for quote in event["result"]["quotes"]] == ["KO", "TSLA"]
    assert event["result"]["holdings_source"] == "pipe"


@pytest.mark.parametrize("text", ["Zelda-U7654321.db", "Zelda ISA 1y", "in EUR Zelda 7654321"])
def test_mistyped_file_name_does_not_reach_the_model(cli, model, configure, text):
    configure(f"portfolio = '{HOLDINGS_DIRECTORY / 'vanguard.csv'}'")
    cli(stdin=f"/calc 1+1\n/portfolio {text}\nWhat happened?\n")
    assert "What happened?" in str(model.bodies)
    assert "Zelda" not in str(model.bodies)
