"""The connection to one MCP server. The SDK is async, so it runs on a thread with a dedicated event loop."""

import logging
import os
import re
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

lazy from anyio.from_thread import BlockingPortal, start_blocking_portal
lazy from mcp import Client, StdioServerParameters
lazy from mcp.client.stdio import stdio_client

from chat_cli import concurrency
from chat_cli.json_data import JsonObject
from chat_cli.settings import APP_DIRECTORIES, McpServerSettings
from chat_cli.text import format_single_line
from chat_tools.context import get_context
from chat_tools.declare import ServiceError, ToolError
lazy from chat_cli.tool_calling.mcp.http import connect_http, report_http_status, unwrap_error

MAX_TOOL_COUNT = 500  # no further page is requested after this many
MAX_ERROR_LENGTH = 200
MAX_STDERR_LINE_COUNT = 3
MAX_STDERR_LINE_LENGTH = 1000
MAX_STDERR_EXCERPT_LENGTH = 500
STDERR_DRAIN_TIMEOUT_SECONDS = 0.5
CONNECTION_CHECK_TTL_SECONDS = 2
NETWORK_VARIABLE_PATTERN = re.compile(
    r"(?i)(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)


async def _send_request[Result](request: Callable[[], Awaitable[Result]]) -> Result:
    """Await `request()` and return its result. An HTTP error response raises HttpStatusError."""
    with report_http_status():
        return await request()


class Connection:
    """A blocking client of one MCP server, which connects on first use and reconnects when needed."""

    def __init__(self, name: str, settings: McpServerSettings) -> None:
        self.name = name
        self.settings = settings
        self.was_called = False  # a call may have changed the server's tool list
        self.instructions = ""  # from the latest handshake
        self._portal: BlockingPortal | None = None
        self._portal_stack = ExitStack()
        self._client: Client | None = None
        self._client_stack = ExitStack()
        self._stderr_tail: deque[str] = deque(maxlen=MAX_STDERR_LINE_COUNT)
        self._lock = threading.RLock()
        self._next_check_time = 0.0
        self._is_closed = False

    def list_tools(self) -> list[Any]:
        """Return the server's current tools as SDK objects, reconnecting if it has exited or restarted."""
        with self._lock:
            self._next_check_time = 0
            if self._client:
                with suppress(Exception):
                    return self._fetch_tools()
            self._connect_client()
            return self._fetch_tools()

    def call_tool(self, tool_name: str, arguments: JsonObject) -> Any:
        """Call `tool_name` with `arguments` and return the SDK's response, or raise ToolError.

        A timeout or an interrupt cancels the request at the server.
        """
        cancellation = get_context().cancellation
        try:
            self._check_connection()
            if cancellation.done():
                raise ToolError("the call was cancelled before it was sent")
            assert self._portal and self._client
            request = partial(self._client.call_tool, tool_name, arguments)
            response = self._portal.start_task_soon(_send_request, request)
            # When the task is cancelled, the SDK sends the cancellation that the transport requires.
            cancellation.add_done_callback(lambda _: response.cancel())
            return response.result()
        except Exception as error:
            raise ServiceError(
                f"The MCP server “{self.name}” failed ({self.describe_error(error)})."
            ) from None
        finally:
            self.was_called = True

    def describe_error(self, error: BaseException) -> str:
        """Return `error` on one line, or the end of the server's stderr if the connection was closed."""
        error = unwrap_error(error)
        is_disconnected = type(error).__name__ == "ConnectionClosedError"
        if is_disconnected and self._stderr_tail:
            return f"it said: {format_single_line(' '.join(self._stderr_tail), MAX_STDERR_EXCERPT_LENGTH)}"
        return format_single_line(str(error) or type(error).__name__, MAX_ERROR_LENGTH)

    def close(self) -> None:
        """Cancel pending requests, and stop the server's process and the event loop."""
        self._is_closed = True
        if self._portal:
            self._portal.call(self._portal.stop, True)
            self._portal = None
            self._portal_stack.close()

    def _check_connection(self) -> None:
        """Reconnect if the connection is lost. This precedes a call, because a call is unsafe to retry."""
        with self._lock:
            if time.monotonic() >= self._next_check_time:
                self.list_tools()

    def _fetch_tools(self) -> list[Any]:
        """Return the tools on all pages of the server's list, and postpone the next connection check."""
        portal = self._portal
        client = self._client
        assert portal and client
        tools: list[Any] = []
        cursor = None
        while len(tools) < MAX_TOOL_COUNT:
            page = portal.call(_send_request, partial(client.list_tools, cursor=cursor, cache_mode="bypass"))
            tools += page.tools
            cursor = page.next_cursor
            if not (page.tools and cursor):
                break
        self._next_check_time = time.monotonic() + CONNECTION_CHECK_TTL_SECONDS
        return tools

    def _connect_client(self) -> None:
        """Discard any previous client and connect a new one. Raises ToolError after `close`."""
        logging.getLogger("mcp").addHandler(logging.NullHandler())
        self._client = None
        with suppress(Exception):  # the previous connection is already lost
            self._client_stack.close()
        if self._is_closed:
            raise ToolError("it was stopped")
        self._portal = self._portal or self._portal_stack.enter_context(start_blocking_portal())
        # The portal enters and exits the client's context in a single task, as the SDK requires.
        client_context = self._portal.wrap_async_context_manager(self._open_client())
        self._client = self._client_stack.enter_context(client_context)
        self.instructions = self._client.instructions or ""

    @asynccontextmanager
    async def _open_client(self) -> AsyncIterator[Client]:
        """Yield a connected SDK client: over HTTP if the settings have a URL, and otherwise over stdio."""
        if self.settings.url:
            async with connect_http(self.settings) as client:
                yield client
        else:
            async with self._open_stdio_transport() as transport, Client(transport) as client:
                yield client

    @asynccontextmanager
    async def _open_stdio_transport(self) -> AsyncIterator[Any]:
        """Yield a transport that starts the server's command, while a thread reads its stderr."""
        network_variables = {
            name: value for name, value in os.environ.items() if NETWORK_VARIABLE_PATTERN.fullmatch(name)
        }
        parameters = StdioServerParameters(
            command=os.path.expanduser(self.settings.command),
            args=list(self.settings.args),
            env=network_variables | dict(self.settings.env),
            # Not the working directory, from which `python -m` and npx would implicitly load code.
            cwd=APP_DIRECTORIES.user_config_path,
        )
        read_descriptor, write_descriptor = os.pipe()
        reader_task = concurrency.start_task(lambda: self._read_stderr_tail(read_descriptor))
        try:
            with open(write_descriptor, "w") as stderr:
                yield stdio_client(parameters, stderr)
        finally:
            concurrency.wait_for_future(reader_task, STDERR_DRAIN_TIMEOUT_SECONDS)

    def _read_stderr_tail(self, file_descriptor: int) -> None:
        """Read `file_descriptor` until EOF, keeping its last non-blank lines for error messages."""
        self._stderr_tail.clear()
        with open(file_descriptor, errors="replace") as stderr:
            while line := stderr.readline(MAX_STDERR_LINE_LENGTH):
                if line.strip():
                    self._stderr_tail.append(line.strip())
