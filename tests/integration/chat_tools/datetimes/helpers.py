"""Helpers that run a /time or /meet line in this process."""

from chat_tools import convert_time, get_time, plan_meeting
from chat_tools.results import serialize_result
from tests.tool_helpers import get_result, render_card

TOOLS_BY_NAME = {tool.__name__: tool for tool in (get_time, convert_time, plan_meeting)}
TOOLS_BY_COMMAND = {"/time": get_time, "/meet": plan_meeting}


def get_line_results(line):
    """Run the calls that `line` parses to. Return the first call's tool and all the typed results."""
    command_name, _, text = line.partition(" ")
    calls = TOOLS_BY_COMMAND[command_name].guide.command.parse(text)
    results = [get_result(TOOLS_BY_NAME[call.tool], **call.arguments) for call in calls]
    return TOOLS_BY_NAME[calls[0].tool], results


def run_line(line):
    """Return what `get_line_results` does, with the results as JSON."""
    tool, results = get_line_results(line)
    return tool, [serialize_result(result) for result in results]


def get_line_answer(line, *topics):
    """Return the answer text about `topics` for `line`, which must make exactly one call."""
    tool, [result] = get_line_results(line)
    return tool.guide.tell(result, topics)


def render_line(line, width):
    """Return the card for the results of `line`, `width` columns wide."""
    tool, results = get_line_results(line)
    return render_card(tool, results, width)
