"""Connects the calculator to its presentation and its command."""

from chat_tools.arithmetic import commands, presentation, tools
from chat_tools.declare import Alias, Guide

GUIDES = {
    tools.calculate: Guide(
        summary=presentation.summarize_calculation,
        tell=presentation.describe_calculation,
        purpose="arithmetic, units of measure, days between dates",
        aliases={"": Alias(["result"])},
        phrases={"": "the result", "expression": "of"},
        command=commands.CALC,
    ),
}
