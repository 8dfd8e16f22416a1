"""Helpers for tests that call a tool, or its slash command, in this process."""

import io
from dataclasses import replace

import pytest
from rich.console import Console

from chat_tools.context import Document, current_context, get_context
from chat_tools.declare import ToolError
from tests.helpers import PROJECT_ROOT

HOLDINGS_DIRECTORY = PROJECT_ROOT / "tests/data/holdings"


def use_holdings(text):
    """Make `text` the piped holdings of the current context."""
    current_context.set(replace(get_context(), document=Document(text=text)))


def run_command(tool, text):
    """Parse `text` as the arguments of `tool`'s slash command, and return `tool`'s result for each call."""
    return [tool(**call.arguments) for call in tool.guide.command.parse(text)]


def get_result(tool, *arguments, **keyword_arguments):
    """Call the exported `tool`, and return its typed result instead of the JSON."""
    return tool.__wrapped__(*arguments, **keyword_arguments)


def get_command_results(tool, text):
    """Return what `run_command` does, as typed results."""
    return [get_result(tool, **call.arguments) for call in tool.guide.command.parse(text)]


def render_card(tool, results, width=100):
    """Return `tool`'s card for the typed `results` as plain text, `width` columns wide."""
    output = io.StringIO()
    Console(file=output, width=width, color_system=None).print(tool.guide.card(results, width))
    return output.getvalue()


def capture_tool_error(function, *arguments):
    """Call `function` with `arguments`, and return the message of the ToolError that it must raise."""
    with pytest.raises(ToolError) as raised:
        function(*arguments)
    return str(raised.value)
