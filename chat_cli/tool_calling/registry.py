"""The built-in, user and MCP tools of a session, and the commands that they declare."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chat_cli.errors import ChatError, UsageError
from chat_cli.events import Event
from chat_cli.redaction import redact_text
from chat_cli.settings import Settings
from chat_cli.tool_calling.loader import create_user_tool, load_tools_file
from chat_cli.tool_calling.mcp.servers import McpServers
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Call, Turn, is_command
from chat_tools import load_built_in_tools
from chat_tools.context import ToolContext, use_context
from chat_tools.declare import Command, Guide, PipedInput, ToolError, Use

TOOL_CHOICE_MODES = ("auto", "required", "none")


class ToolRegistry:
    """Holds a session's tools by name. Concurrent jobs share one registry."""

    def __init__(self, settings: Settings, functions: Iterable[Callable[..., Any]]) -> None:
        """Load the tool files in `settings`, and register `functions` as further user tools.

        Raises UsageError for a broken file, a duplicate name, or an unknown name in `only` or `tool_choice`.
        """
        self._settings = settings
        self.user_tools = [tool for path in dict.fromkeys(settings.tools) for tool in load_tools_file(path)]
        self.user_tools += map(create_user_tool, functions)
        self._tools_by_name: dict[str, Tool] = {}
        self._lock = threading.Lock()
        self._mcp_servers = McpServers(settings.mcp)
        if self.user_tools:
            _ = self.tools  # reports a duplicate name at start-up
        has_tool_names = settings.only or settings.tool_choice not in TOOL_CHOICE_MODES
        if has_tool_names and not settings.mcp:
            self._validate_tool_names()

    @property
    def tools(self) -> dict[str, Tool]:
        """All tools by name. The built-in ones load on first access, so that the prompt appears sooner."""
        with self._lock:
            if not self._tools_by_name:
                built_in_tools = map(Tool.from_function, load_built_in_tools())
                self._tools_by_name = _index_tools_by_name([*built_in_tools, *self.user_tools])
            return self._tools_by_name

    @property
    def offered_tools(self) -> list[Tool]:
        """The tools that the model may call: those in the `only` setting, or else all."""
        allowed_names = self._settings.only
        return [tool for tool in list(self.tools.values()) if not allowed_names or tool.name in allowed_names]

    @property
    def commands(self) -> dict[str, Command]:
        """The tools' slash commands by name. If two tools declare the same name, the first is used."""
        commands: dict[str, Command] = {}
        for tool in list(self.tools.values()):
            if command := tool.guide.command:
                commands.setdefault(command.name, command)
        return commands

    @property
    def mcp_instructions(self) -> str:
        """The text that the MCP servers ask to have in the system prompt."""
        return self._mcp_servers.instructions

    def get_guide(self, tool_name: str) -> Guide:
        """Return the guide of the tool `tool_name`, or an empty guide if there is no such tool."""
        tool = self.tools.get(tool_name)
        return tool.guide if tool else Guide()

    def parse_command(self, name: str, argument_text: str, context: ToolContext) -> list[Use]:
        """Return the calls that the command `name` makes for `argument_text`, or raise ChatError."""
        argument_text = " ".join(redact_text(argument_text).split())
        try:
            with use_context(context.with_input(argument_text, is_command=True)):
                return list(self.commands[name].parse(argument_text))
        except ToolError as error:
            raise ChatError(str(error)) from None
        except Exception as error:  # a bug in a user's command must not end the chat
            raise ChatError(f"{name} failed with {type(error).__name__}: {error}") from None

    def list_completions(self, name: str, argument_text: str, context: ToolContext) -> list[str]:
        """Return what Tab can offer after `argument_text` for the command `name`. Never raises."""
        command = self.commands.get(name)
        if command and command.list_completions:
            with use_context(context), suppress(Exception):
                return list(command.list_completions(argument_text))
        return []

    def inspect_piped_text(self, text: str, context: ToolContext) -> PipedInput:
        """Return the PipedInput to send to the model for `text`, which was piped to stdin.

        It is all of `text`, unless a tool's `guide.inspect_piped_text`, run with `context`, substitutes one.
        """
        inspectors = [tool.guide.inspect_piped_text for tool in list(self.tools.values())]
        with use_context(context):
            for inspect in filter(None, inspectors):
                if piped_input := inspect(text):
                    return piped_input
        return PipedInput(text, is_document=False)

    def hide_file_names(self, turn: Turn) -> Turn:
        """Return `turn` for a model or an export, without the file name of a command that reads a file.

        The question becomes the command and its calls' arguments, since a file name can hold an account
        number. A failed call loses its arguments, which can be a mistyped name. Other turns are unchanged.
        """
        if not is_command(turn.question):
            return turn
        name = turn.question.split()[0].lower()
        command = self.commands.get(name)
        if not (command and command.takes_document):
            return turn

        def hide_arguments(call: Call) -> Call:
            return call if call.final_result.ok else replace(call, arguments={})

        steps = [replace(step, calls=list(map(hide_arguments, step.calls))) for step in turn.steps]
        values = [str(value) for step in steps for call in step.calls for value in call.arguments.values()]
        return replace(turn, question=" ".join([name, *values]), steps=steps)

    def refresh_mcp_tools(self, is_new_turn: bool = True) -> Iterator[Event]:
        """Register the tools that the MCP servers have now, and yield a Notice for each server that fails.

        Unless `is_new_turn`, only the servers that were called since the last refresh are asked.
        """
        if self._settings.mcp:
            yield from self._mcp_servers.refresh_tools(self.tools, is_new_turn)
            self._validate_tool_names()

    def _validate_tool_names(self) -> None:
        """Raise UsageError if the `only` or `tool_choice` setting names an unknown tool."""
        # The tools of a server that is down are not unknown, only unavailable.
        server_prefixes = tuple(f"{server_name}_" for server_name in self._settings.mcp)
        unknown_names = [
            name
            for name in self._settings.only
            if name not in self.tools and not name.startswith(server_prefixes)
        ]
        if unknown_names:
            raise UsageError(
                f"--only names no such tool: {', '.join(unknown_names)}; choose from {', '.join(self.tools)}."
            )
        choices = [*TOOL_CHOICE_MODES, *(tool.name for tool in self.offered_tools)]
        if self._settings.tool_choice not in choices:
            raise UsageError(f"--tool-choice must be one of {', '.join(choices)}.")

    def warm(self) -> None:
        """Start the MCP servers and build the offered tools' schemas, ahead of the first request."""
        self._mcp_servers.request_tool_lists()
        for tool in self.offered_tools:
            _ = tool.definition

    def preload_libraries(self, context: ToolContext) -> None:
        """Run the `preload` function of each offered tool's guide once, with `context`."""
        preloaders = dict.fromkeys(tool.guide.preload for tool in self.offered_tools)
        for preload in filter(None, preloaders):
            with use_context(context), suppress(Exception):  # a call to the tool reports the error
                preload()

    def close(self) -> None:
        """Stop the MCP servers."""
        self._mcp_servers.close()


def _index_tools_by_name(tools: list[Tool]) -> dict[str, Tool]:
    """Return `tools` by name, or raise UsageError if two have the same name."""
    tools_by_name: dict[str, Tool] = {}
    for tool in tools:
        if existing := tools_by_name.get(tool.name):
            raise UsageError(
                f"{tool.source}: there is already a tool named {tool.name} ({existing.source}); rename it."
            )
        tools_by_name[tool.name] = tool
    return tools_by_name
