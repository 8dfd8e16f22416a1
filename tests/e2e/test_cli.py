"""Options, output and exit statuses of the installed command."""

import json
import os
import signal
import subprocess
import sys

import pytest

from chat_cli import __version__
from tests.fakes.model import ScriptedReply, make_call_reply, make_error_response, make_text_reply
from tests.fakes.terminal import restore_interrupt_handler
from tests.helpers import list_questions, run_cli, start_cli


def test_help_imports_no_heavy_library_and_version_is_printed():
    assert run_cli("--version").stdout == f"chat-cli {__version__}\n"
    import_log = run_cli("--help", environment={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in import_log
    assert not {"openai", "yfinance", "rich", "pydantic", "prompt_toolkit"} & set(import_log.split())


def test_piped_output_is_the_plain_unwrapped_answer(cli, model):
    answer = f"**Ω** costs $5 to $10, <ticker> [usd] {'word ' * 60}end\n\n| a |\n|---|"
    model.enqueue_replies(
        ScriptedReply("Let me check.", [("get_quote", {"symbols": ["CRM"]})]), make_text_reply(answer)
    )
    process = cli("Is it $5 to $10?", environment={"PYTHONIOENCODING": "cp1252"})
    assert (process.status, process.stdout) == (0, f"{answer}\n")
    assert "271.35 USD" in process.stderr
    assert "\x1b" not in process.stderr


def test_quiet_hides_and_verbose_shows_calls(cli, model):
    model.enqueue_replies(
        make_call_reply("calculate", expression="6*7"),
        make_text_reply("42"),
        make_call_reply("calculate", expression="6*7"),
    )
    assert cli("-q", "Sum?")[1:] == ("42\n", "")
    verbose_log = cli("-v", "Sum?").stderr
    assert '→ calculate {"expression": "6*7"}' in verbose_log
    assert '{"expression": "6*7", "result": "42"}' in verbose_log
    assert verbose_log.count("1,000 tokens in (400 cached), 20 out") == 2


def test_json_prints_one_event_per_line(cli, model):
    model.enqueue_replies(
        make_call_reply("calculate", expression="6*7"), make_text_reply("42"), make_error_response(400, "No.")
    )
    process = cli("--json", stdin="Sum?\nAgain\n")
    question, tool_call, tool_result, answer, _, error = process.parse_events()
    assert question == {"type": "question", "text": "Sum?"}
    assert tool_call == {
        "type": "tool_call",
        "id": tool_result["id"],
        "name": "calculate",
        "arguments": {"expression": "6*7"},
    }
    assert tool_result["type"] == "tool_result"
    assert tool_result["ok"] is True
    assert tool_result["result"]["result"] == "42"
    assert tool_result["seconds"] >= 0
    assert answer["text"] == "42"
    assert answer["usage"]["input_tokens"] == 2000
    assert error["type"] == "error"
    assert process.status == 1


def test_system_extends_the_prompt_and_only_filters_the_tools(cli, model):
    cli("-s", "Talk like a pirate.", "--only", "get_time,calculate", "Hi")
    [body] = model.bodies
    assert body["messages"][0]["content"].endswith("Talk like a pirate.")
    assert [tool["function"]["name"] for tool in body["tools"]] == ["get_time", "calculate"]


@pytest.mark.parametrize("question", ["- AAPL price?", "-so how is AAPL?", "--and MSFT?", "-hi?"])
def test_question_may_start_with_a_dash(cli, model, question):
    cli("-q", question)
    assert list_questions(model) == [question]


def test_interrupt_exits_with_130(model):
    model.default_reply = make_text_reply("word " * 2000, chunk_interval_seconds=0.01)
    with start_cli(
        "--base-url", model.url, "Hi", stdin=subprocess.DEVNULL, preexec_fn=restore_interrupt_handler
    ) as process:
        process.stdout.read(10)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=10)[1] == b""
        assert process.returncode == 130


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected_status", "expected_message"),
    [
        (["--only", "get_wether", "Hi"], b"", 2, "no such tool: get_wether"),
        (["--units", "nautical", "Hi"], b"", 2, "--units must be metric or imperial"),
        (["--max-steps", "0", "Hi"], b"", 2, "whole number from 1 to 100"),
        (["--tool-choice", "always", "Hi"], b"", 2, "must be one of auto, required, none"),
        (["--provider", "acme", "Hi"], b"", 2, "“acme” is not a provider"),
        (["--resume", "abc", "Hi"], b"", 2, "No saved conversation has the ID"),
        (["-c", "Hi"], b"", 2, "no saved conversation"),
        (["--jobs", "4", "Hi"], b"", 2, "for a piped script"),
        (["--jobs", "4"], b"Hi\n/undo\n", 2, "/undo cannot be used"),
        (["--tools", "~no-such.py", "Hi"], b"", 2, "Cannot read the tools file"),
        (["/qoute"], b"", 1, "did you mean /quote?"),
        (["/stock", "AAPL"], b"", 1, "did you mean /quote"),
        (["/earnings"], b"", 1, "did you mean /company?"),
        ([], b"x" * 10_000_001, 2, "over the limit of 10,000,000 bytes"),
        (["Sum up"], b"x " * 300_000, 1, "1 to 400,000 characters"),
        ([], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) + b"\xff", 2, "not text"),
    ],
    ids=range(16),
)
def test_invalid_input_is_reported_in_one_line(
    cli, model, arguments, stdin, expected_status, expected_message
):
    process = cli(*arguments, stdin=stdin)
    assert process.status == expected_status
    assert process.stdout == ""
    assert process.stderr.count("\n") == 1
    assert expected_message in process.stderr
    assert model.bodies == []


def test_nothing_is_loaded_from_the_working_directory(tmp_path):
    (tmp_path / "tools").mkdir()
    for name in ("tools/__init__.py", "tools.py", "pytz.py", "config.toml", ".env"):
        (tmp_path / name).write_text("raise SystemExit('loaded')")
    assert run_cli("/calc", "1+1").stdout == "`1+1` = 2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_reported(model):
    with (
        open("/dev/full", "w") as full_device,
        start_cli("--base-url", model.url, "Hi", stdout=full_device) as process,
    ):
        assert b"No space left" in process.communicate()[1]
    assert process.returncode == 1


def test_shell_completion():
    def list_completions(typed_text):
        environment = {"_CHAT_CLI_COMPLETE": "complete_bash", "COMP_WORDS": f"chat-cli {typed_text}"}
        return run_cli(environment=environment | {"COMP_CWORD": str(len(typed_text.split()))}).stdout.split()

    assert list_completions("--stra") == ["--strategy"]
    assert list_completions("--strategy g") == ["guided"]
    assert list_completions("/qu") == ["/quote"]


def test_no_save_writes_nothing(cli, model, home):
    model.enqueue_replies(make_call_reply("get_quote", symbols=["CRM"]))
    assert json.loads(cli("--no-save", "--json", "Price?").stdout.splitlines()[2])["ok"]
    assert [files for _, _, files in os.walk(home) if files] == []
