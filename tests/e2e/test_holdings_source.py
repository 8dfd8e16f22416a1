"""Which holdings are valued: a call's inputs are local to it, and holdings to their conversation."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.fakes.model import make_call_reply, make_text_reply
from tests.helpers import CLI_PATH, run_cli


@pytest.fixture(autouse=True)
def holdings_files(home, configure):
    Path("a.csv").write_text("AAPL,1\n")
    Path("b.csv").write_text("MSFT,2\n")
    Path("saved.csv").write_text("KO,3\n")
    configure(f"portfolio = '{Path('saved.csv').absolute()}'")


def get_valuations(process):
    """Return the source and the symbols of each portfolio result that `process` printed as JSON."""
    results = [event["result"] for event in process.parse_events("tool_result")]
    return [
        (result["holdings_source"], *(holding["symbol"] for holding in result["holdings"]))
        for result in results
    ]


def run_shell(script):
    """Run the bash `script` with the installed command on PATH, and return the completed process."""
    environment = os.environ | {"PATH": f"{os.path.dirname(CLI_PATH)}:{os.environ['PATH']}"}
    return subprocess.run(
        ["bash", "-c", script], input="", capture_output=True, text=True, env=environment, timeout=60
    )


def test_each_job_values_its_own_file():
    process = run_cli("--json", "--jobs", "4", stdin="/portfolio a.csv\n/portfolio b.csv\n/portfolio\n" * 3)
    assert get_valuations(process) == [("file", "AAPL"), ("file", "MSFT"), ("setting", "KO")] * 3


@pytest.mark.parametrize(
    ("piped_text", "is_valued"), [("Price targets:\nAAPL 300", False), ("Deere 3", True)]
)
def test_piped_text_without_a_saved_portfolio(cli, model, configure, piped_text, is_valued):
    configure("")
    model.enqueue_replies(make_call_reply("get_portfolio"), make_text_reply("Done."))
    [result] = cli("--json", "How is my portfolio?", stdin=piped_text).parse_events("tool_result")
    assert result["ok"] == is_valued


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        (["/portfolio", "a.csv"], "", ("file", "AAPL")),
        (["/portfolio"], "MSFT 5", ("pipe", "MSFT")),
        (["What are these?"], "MSFT 5", ("pipe", "MSFT")),
    ],
)
def test_holdings_survive_continue_from_another_directory(cli, model, home, arguments, stdin, expected):
    cli(*arguments, stdin=stdin)
    cli("-c", "/calc", "1+1")
    os.chdir(home)
    model.enqueue_replies(make_call_reply("get_portfolio", currency="EUR"), make_text_reply("Done."))
    assert get_valuations(cli("-c", "--json", "And in euros?")) == [expected]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["/new"], ("setting", "KO")),
        (["/portfolio b.csv", "/undo"], ("file", "AAPL")),
        (["/retry"], ("file", "AAPL")),
        (["/portfolio missing.csv"], ("file", "AAPL")),
        (["/new", "/portfolio b.csv", "/resume"], ("file", "AAPL")),
        (["/set portfolio b.csv"], ("setting", "MSFT")),
        (["/set portfolio b.csv", "/calc 1+1", "/new", "/resume"], ("setting", "MSFT")),
    ],
)
def test_holdings_follow_the_conversation(lines, expected):
    process = run_cli("--json", stdin="\n".join(["/portfolio a.csv", *lines, "/portfolio"]))
    result = process.parse_events("tool_result")[-1]["result"]
    assert (result["holdings_source"], result["holdings"][0]["symbol"]) == expected


def test_set_portfolio_survives_continue():
    run_cli("/portfolio", "a.csv")
    run_cli("-c", "/set", "portfolio", "b.csv")
    assert get_valuations(run_cli("-c", "--json", "/portfolio")) == [("setting", "MSFT")]


def test_retry_keeps_piped_holdings(cli, model):
    cli("What is this worth?", stdin="Symbol,Quantity\nMSFT,5")
    model.enqueue_replies(make_call_reply("get_portfolio"), make_text_reply("Done."))
    assert get_valuations(cli("-c", "--json", "/retry")) == [("pipe", "MSFT")]
    assert get_valuations(cli("-c", "--json", "/portfolio")) == [("pipe", "MSFT")]


def test_commands_in_a_shell_loop_leave_its_input_unread():
    process = run_shell(
        r"printf 'a.csv\nb.csv\n' | while read f; do chat-cli /history; chat-cli --json /portfolio $f; done"
    )
    assert "AAPL" in process.stdout
    assert "MSFT" in process.stdout
    assert process.returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        "chat-cli /portfolio <(cat a.csv) in USD",
        "chat-cli /portfolio /dev/stdin < a.csv",
        "cat a.csv | chat-cli /portfolio /dev/stdin in USD",
        "cat a.csv | chat-cli /portfolio - USD",
        "mkfifo named; cat a.csv > named & chat-cli /portfolio named; chat-cli -c /retry",
    ],
)
def test_portfolio_reads_a_pipe_given_as_a_path(script):
    process = run_shell(script)
    assert process.returncode == 0, process.stderr
    assert "worth 243.18 USD" in process.stdout, process.stderr


def test_empty_explicit_pipe_does_not_value_the_saved_portfolio():
    process = run_cli("/portfolio", "/dev/stdin")
    assert (process.status, process.stdout) == (2, "")
