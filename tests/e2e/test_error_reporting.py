"""An error is reported once, with its own cause and a non-zero exit status."""

import subprocess
from pathlib import Path

import pytest

from tests.fakes.model import make_call_reply, make_text_reply
from tests.helpers import CLI_PATH, run_cli


@pytest.mark.parametrize("options", [[], ["-q"], ["-v"]])
@pytest.mark.parametrize("question", ["/calc 1/0", "What is 1/0?"])
def test_failed_call_is_reported_once_on_stderr(cli, model, question, options):
    model.enqueue_replies(make_text_reply('calculate("1/0")'))
    process = cli("--strategy", "guided", *options, question)
    assert process.status == 1
    assert process.stdout == ""
    # --verbose also logs the request that gives the error to the model.
    assert process.stderr.replace("by zero.)", "").count("by zero") == 1


def test_failed_call_under_guided_is_reported_once_in_a_terminal(terminal, model):
    model.enqueue_replies(make_text_reply('calculate("1/0")'))
    chat = terminal("--strategy", "guided")
    chat.ask("What is 1/0?", until="by zero")
    assert chat.text.count("by zero") == 1


def test_partly_failed_plan_gives_its_answer_and_exit_status_1(cli, model):
    model.enqueue_replies(make_text_reply('calculate("6*7"); calculate("1/0")'))
    process = cli("--strategy", "guided", "What are 6*7 and 1/0?")
    assert process.status == 1
    assert process.stdout == "`6*7` = 42\n"
    assert process.stderr.count("by zero") == 1


@pytest.mark.parametrize("digits", ["7" * 320, "1" + "0" * 320, "0." + "0" * 400 + "1", "9" * 5000])
def test_very_long_number_gets_an_answer(cli, model, digits):
    Path("user_tools.py").write_text(f"def get_number():\n    return [2, {digits[:1000]}]\n")
    model.enqueue_replies(
        make_call_reply("get_quote", symbols=["AAPL"]),
        make_call_reply("get_number"),
        make_text_reply("It is 243.18 USD."),
    )
    assert cli("--tools", "user_tools.py", "Apple price?", stdin=digits).stdout == "It is 243.18 USD.\n"
    model.default_reply = make_text_reply(f"Your number is {digits}, not $5.25.")
    assert cli("-c", f"And {digits}?").status == 0


@pytest.mark.parametrize(
    "error",
    ["OSError(24, 'Too many open files')", "BrokenPipeError(32, 'Broken pipe')", "RuntimeError('Odd')"],
)
@pytest.mark.parametrize("target", ["create_turn", "Session.resume"])
def test_unexpected_error_is_reported_with_its_own_cause(model, error, target):
    Path("inject_error.py").write_text(
        "import chat_cli.conversation.session as module\n"
        f"def raise_error(*arguments):\n    raise {error}\n"
        f"module.{target} = raise_error\n"
    )
    resume_options = ["-c"] if "resume" in target else []
    arguments = ["--base-url", model.url, "--tools", "inject_error.py", *resume_options, "Hi"]
    process = run_cli(*arguments)
    assert process.status == 1
    assert process.stderr.count("\n") == 1
    error_type = error.partition("(")[0]
    error_message = error.split("'")[1]
    assert error_type in process.stderr
    assert error_message in process.stderr
    verbose_process = subprocess.run([CLI_PATH, "-v", *arguments], input=b"", capture_output=True)
    assert b"Traceback" in verbose_process.stderr
