"""Tools loaded from the user's Python files, through the installed command."""

import subprocess

import pytest

from chat_tools import load_built_in_tools
from tests.fakes.model import get_tool_results, make_call_reply, make_calls_reply
from tests.helpers import CLI_PATH

TOOLS_SOURCE = '''
import os
from os.path import join
from typing import Literal

def convert_length(amount: float, unit: Literal["km", "mi"] = "km") -> float:
    """Convert a length.

    Args:
        amount: how far
    """
    print("noise")
    os.system("echo noise")
    return amount * 2

async def greet(name: str):
    return f"Hello, {name}"

def _private(): ...
'''
STDIN_READER_SOURCE = "import os\ndef ask():\n    os.system('cat')\n    return input('Name? ')\n"
# Tests replace CARD with the expression that draws the card.
GUIDE_SOURCE = """
from chat_tools.declare import Check, Command, Guide, Use

@Guide(
    card=lambda results, width: f"{CARD}",
    command=Command(
        "/bolts", "KIND", "Count bolts", lambda text: [Use("count", {"kind": text})], lambda _: ["hexagonal"]
    ),
    check=Check("Warehouse", lambda: {"kind": "any"}, lambda result: f"{result} bolts"),
)
def count(kind: str):
    return 12
"""


def get_user_tools(body):
    """Return the function definitions in the request `body` that follow the built-in tools, by name."""
    user_tools = body["tools"][len(load_built_in_tools()) :]
    return {tool["function"]["name"]: tool["function"] for tool in user_tools}


def test_public_functions_become_tools(cli, model, tmp_path):
    (tmp_path / "user_tools.py").write_text(TOOLS_SOURCE)
    model.enqueue_replies(
        make_calls_reply(("convert_length", {"amount": "2.5"}), ("greet", {"name": "Oslo"}))
    )
    assert cli("--tools", "user_tools.py", "Go").stdout == "OK.\n"
    tools = get_user_tools(model.bodies[0])
    assert list(tools) == ["convert_length", "greet"]
    assert tools["convert_length"]["parameters"]["properties"] == {
        "amount": {"type": "number", "description": "how far"},
        "unit": {"type": "string", "enum": ["km", "mi"], "default": "km"},
    }
    assert get_tool_results(model.bodies[1]) == ["5.0", "Hello, Oslo"]


def test_guide_declares_card_command_and_check(terminal, tmp_path):
    (tmp_path / "user_tools.py").write_text(GUIDE_SOURCE.replace("CARD", "'▇' * results[0]"))
    chat = terminal("--tools", "user_tools.py", rows=60)
    chat.ask("/help", "Count bolts")
    chat.send_keys("/bolts hex")
    chat.wait_for("hexagonal")
    chat.send_keys("\t\r")
    chat.wait_for("▇" * 12)
    assert 'count(kind="hexagonal")' in chat.text
    chat.ask("/doctor", "✓ Warehouse: 12 bolts")


def test_card_error_is_reported_and_chat_continues(terminal, tmp_path):
    (tmp_path / "user_tools.py").write_text(GUIDE_SOURCE.replace("CARD", "1 / 0"))
    chat = terminal("--tools", "user_tools.py")
    chat.ask("/bolts any", "could not be drawn (ZeroDivisionError")
    chat.wait_for("Count for kind any: 12.")
    chat.ask("Hi", "OK.")


@pytest.mark.parametrize("name", ["/quote", "/undo", "/quit", "bolts"])
def test_duplicate_or_invalid_command_name_is_rejected(cli, tmp_path, name):
    (tmp_path / "user_tools.py").write_text(GUIDE_SOURCE.replace("/bolts", name))
    process = cli("--tools", "user_tools.py", "Go")
    assert process.status == 2
    assert process.stderr.count("\n") == 1
    assert "user_tools.py:4: " in process.stderr


def test_tool_cannot_read_terminal_input(terminal, model, tmp_path):
    (tmp_path / "user_tools.py").write_text(STDIN_READER_SOURCE)
    model.enqueue_replies(make_call_reply("ask"))
    terminal("--tools", "user_tools.py").ask("Go", "OK.")
    assert "a tool cannot read input" in get_tool_results(model.bodies[1])[0]["error"]


def test_verbose_shows_tool_traceback(model, tmp_path):
    (tmp_path / "user_tools.py").write_text("def broken():\n    return {}['key']\n")
    model.enqueue_replies(make_call_reply("broken"))
    command = [CLI_PATH, "--base-url", model.url, "-v", "--tools", "user_tools.py", "Go"]
    log = subprocess.run(command, input="", capture_output=True, text=True).stderr
    assert 'user_tools.py", line 2, in broken' in log


def test_tool_path_is_relative_to_settings_file(cli, model, configure):
    settings_directory = configure('tools = ["user_tools.py"]').parent
    (settings_directory / "sibling.py").touch()
    (settings_directory / "user_tools.py").write_text(f"import sibling\n{TOOLS_SOURCE}", encoding="utf-8-sig")
    cli("Go")
    assert "greet" in get_user_tools(model.bodies[0])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x = 1\ndef broken(:", "user_tools.py:2 failed to load (SyntaxError"),
        ("\n\nimport no_such_module", "user_tools.py:3 failed to load (ModuleNotFoundError"),
        ("\ndef get_time(): ...", "user_tools.py:2: there is already a tool named get_time (built in)"),
        (
            "import socket\ndef use(it: socket.socket): ...",
            "user_tools.py:2: the parameters of use have no JSON form",
        ),
        ("x = 1", "defines no public function"),
    ],
)
def test_load_error_is_reported_with_its_location(cli, tmp_path, source, reason):
    (tmp_path / "user_tools.py").write_text(source)
    process = cli("--tools", "user_tools.py", "Go")
    assert process.status == 2
    assert process.stderr.count("\n") == 1
    assert reason in process.stderr


@pytest.mark.parametrize(
    ("guide_arguments", "reason"),
    [
        ("quoted=['thing']", "thing is not a parameter"),
        ("hidden=['item']", "has no default"),
        ("examples=[Example('Nails?', 'shelf', item='nails')]", "shelf is not among its topics"),
        ("examples=[Example('Nails?', item=5)]", "is not of type 'string'"),
        ("spare_examples=[]", "spare_examples"),
    ],
)
def test_invalid_guide_fails_at_load(cli, tmp_path, guide_arguments, reason):
    (tmp_path / "user_tools.py").write_text(
        f"from chat_tools.declare import Example, Guide\n@Guide({guide_arguments})\ndef count(item: str): ..."
    )
    process = cli("--tools", "user_tools.py", "Go")
    assert process.status == 2
    assert reason in process.stderr
