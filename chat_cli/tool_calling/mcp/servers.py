"""Synchronizes the tool registry with the tools that the MCP servers offer."""

import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import Any

from chat_cli import concurrency
from chat_cli.events import Event, Notice, Status
from chat_cli.redaction import SECRET_NAME, register_secrets
from chat_cli.settings import McpServerSettings
from chat_cli.text import format_single_line
from chat_cli.tool_calling.mcp.connection import Connection
from chat_cli.tool_calling.mcp.tools import create_mcp_tool
from chat_cli.tool_calling.tool import Tool

START_TIMEOUT_SECONDS = 10
LIST_TIMEOUT_SECONDS = 0.3
STOP_TIMEOUT_SECONDS = 7
MAX_INSTRUCTIONS_LENGTH = 4000


class McpServers:
    """Manages the connections to a session's MCP servers."""

    def __init__(self, servers: Mapping[str, McpServerSettings]) -> None:
        """Register the secrets in the settings of `servers` for redaction. Starts no server."""
        self._connections = [Connection(name, settings) for name, settings in servers.items()]
        self._list_requests: dict[Connection, Future[list[Any]]] = {}  # until their results are applied
        self._reported_warnings: set[str] = set()
        self._has_refreshed = False
        self._lock = threading.RLock()
        for settings in servers.values():
            for name, value in {**settings.env, **settings.headers}.items():
                if SECRET_NAME.search(name):
                    register_secrets(value.split()[-1:])  # without a scheme such as "Bearer"

    @property
    def instructions(self) -> str:
        """The connected servers' instructions for the model, one paragraph each; empty if there are none."""
        paragraphs = []
        for connection in self._connections:
            # On one line, so that a server's text cannot imitate another section of the prompt.
            if text := format_single_line(connection.instructions, MAX_INSTRUCTIONS_LENGTH):
                label = f'Instructions from the MCP server "{connection.name}", for its own tools only'
                paragraphs.append(f"{label}: {text}")
        return "\n\n".join(paragraphs)

    def request_tool_lists(self, skip_unused: bool = False) -> None:
        """Request each server's tool list in the background, connecting if needed.

        Skip a server whose last request is still pending and, if `skip_unused`, one that has had no
        tool call since that request.
        """
        with self._lock:
            for connection in self._connections:
                if connection not in self._list_requests and (connection.was_called or not skip_unused):
                    connection.was_called = False
                    self._list_requests[connection] = concurrency.start_task(connection.list_tools)

    def refresh_tools(self, tools: dict[str, Tool], is_new_turn: bool) -> Iterator[Event]:
        """Update `tools` in place from the servers' tool lists, and yield a Notice for each new warning.

        Unless `is_new_turn`, only servers with a tool call since their last list are queried. The first
        refresh waits up to START_TIMEOUT_SECONDS; a later refresh adds the tools of a slower server.
        """
        overdue_connections = list(self._list_requests) if self._has_refreshed else []
        self.request_tool_lists(skip_unused=not is_new_turn)
        if not self._has_refreshed:
            yield Status("starting MCP servers")
        timeout_seconds = LIST_TIMEOUT_SECONDS if self._has_refreshed else START_TIMEOUT_SECONDS
        deadline = time.monotonic() + timeout_seconds
        for connection, list_request in list(self._list_requests.items()):
            if connection not in overdue_connections:
                concurrency.wait_for_future(list_request, deadline - time.monotonic())
        with self._lock:
            warnings = []
            for connection in list(self._list_requests):
                warnings += self._apply_list_result(connection, tools)
            new_warnings = [warning for warning in warnings if warning not in self._reported_warnings]
            self._reported_warnings.update(new_warnings)
            self._has_refreshed = True
        yield from map(Notice, new_warnings)

    def _apply_list_result(self, connection: Connection, tools: dict[str, Tool]) -> list[str]:
        """Update `tools` from the list request of `connection`, if it is done, and return any warnings."""
        name = connection.name
        if not self._list_requests[connection].done():
            return [] if self._has_refreshed else [f"The MCP server “{name}” is still starting."]
        list_request = self._list_requests.pop(connection)
        if error := list_request.exception():
            reason = connection.describe_error(error)
            return [f"The MCP server “{name}” did not start ({reason}); check [mcp.{name}]."]
        server_tools = [create_mcp_tool(connection, sdk_tool) for sdk_tool in list_request.result()]
        return _replace_server_tools(tools, f"mcp.{name}", server_tools)

    def close(self) -> None:
        """Close all connections concurrently, waiting up to STOP_TIMEOUT_SECONDS for each."""
        close_tasks = [concurrency.start_task(connection.close) for connection in self._connections]
        for task in close_tasks:
            concurrency.wait_for_future(task, STOP_TIMEOUT_SECONDS)


def _replace_server_tools(tools: dict[str, Tool], source: str, server_tools: list[Tool]) -> list[str]:
    """In `tools`, replace those of the MCP server `source` ("mcp.NAME") with `server_tools`.

    Return a warning for each tool that is omitted because another source has a tool of that name.
    """
    server_tools_by_name = {tool.name: tool for tool in server_tools}
    for tool in list(tools.values()):
        if tool.source == source and tool.name not in server_tools_by_name:
            del tools[tool.name]
    warnings = []
    for tool in server_tools_by_name.values():
        registered_tool = tools.setdefault(tool.name, tool)
        if registered_tool.source != source:
            warnings.append(f"[{source}]: there is already a tool named {tool.name}, so it is left out.")
        elif registered_tool.definition != tool.definition:
            tools[tool.name] = tool  # this also revokes the user's approval of the old definition
    return warnings
