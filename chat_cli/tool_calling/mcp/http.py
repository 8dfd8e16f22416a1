"""MCP over HTTP: the choice of transport, and the status codes that the SDK's errors omit."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

lazy import anyio
lazy import httpx2
lazy from mcp import Client, MCPError
lazy from mcp.client.sse import sse_client
lazy from mcp.client.streamable_http import streamable_http_client

from chat_cli import network
from chat_cli.settings import McpServerSettings

CONNECT_TIMEOUT_SECONDS = 10
# By the MCP specification, these responses to the first POST can mean that the server uses HTTP+SSE.
SSE_FALLBACK_STATUS_CODES = (400, 404, 405)
# The SDK's messages for an error response whose body is not a JSON-RPC error.
GENERIC_ERROR_MESSAGES = ("Server returned an error response", "Not Found", "Connection closed")


class HttpStatusError(Exception):
    """An error `response` from an MCP server. The message omits the URL, which can contain a key."""

    def __init__(self, response: httpx2.Response, detail: str = "") -> None:
        self.status_code = response.status_code
        status = f"HTTP {self.status_code} {httpx2.codes.get_reason_phrase(self.status_code)}".strip()
        super().__init__(f"{status}: {detail}" if detail else status)


@dataclass
class _Operation:
    """The state of one `report_http_status` block."""

    last_response: httpx2.Response | None = None


# The SDK sends each POST in its caller's context, so concurrent calls do not see each other's responses.
_current_operation: ContextVar[_Operation] = ContextVar("current_mcp_operation")


@contextmanager
def report_http_status() -> Iterator[None]:
    """Replace an `MCPError` with an `HttpStatusError` if the block's last POST got an error response."""
    operation = _Operation()
    token = _current_operation.set(operation)
    try:
        yield
    except Exception as error:
        cause = unwrap_error(error)
        response = operation.last_response
        if isinstance(cause, MCPError) and response is not None and response.is_error:
            detail = "" if cause.message in GENERIC_ERROR_MESSAGES else cause.message
            raise HttpStatusError(response, detail) from error
        raise
    finally:
        _current_operation.reset(token)


def unwrap_error(error: BaseException) -> BaseException:
    """Return the first exception in `error` that is not an exception group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


@asynccontextmanager
async def connect_http(server: McpServerSettings) -> AsyncIterator[Client]:
    """Connect to `server.url` over Streamable HTTP, or over HTTP+SSE if the server rejects that."""
    async with AsyncExitStack() as stack:
        try:
            with report_http_status():
                client = await stack.enter_async_context(_connect_streamable_http(server))
        except HttpStatusError as post_error:
            if post_error.status_code not in SSE_FALLBACK_STATUS_CODES:
                raise
            try:
                with report_http_status():
                    client = await stack.enter_async_context(_connect_sse(server))
            except Exception as sse_error:
                cause = unwrap_error(sse_error)
                if isinstance(cause, HttpStatusError) and cause.status_code not in SSE_FALLBACK_STATUS_CODES:
                    raise
                raise post_error from sse_error
        yield client


@asynccontextmanager
async def _connect_streamable_http(server: McpServerSettings) -> AsyncIterator[Client]:
    """Yield a client that is connected to `server.url` over Streamable HTTP."""
    async with _create_http_client(server) as http_client:
        transport = streamable_http_client(
            server.url, http_client=http_client, keep_open_on_network_error=True
        )
        async with Client(transport) as client:
            yield client


@asynccontextmanager
async def _connect_sse(server: McpServerSettings) -> AsyncIterator[Client]:
    """Yield a client that is connected to `server.url` over HTTP+SSE. Only the handshake has a timeout."""
    event_stream: httpx2.Response | None = None

    async def check_response(response: httpx2.Response) -> None:
        """Raise HttpStatusError if `response` rejects the GET; close the stream if it rejects a POST."""
        nonlocal event_stream
        if response.request.method == "GET":
            event_stream = response
            if response.is_error:
                raise HttpStatusError(response)
        elif response.is_error and event_stream is not None:
            # After a rejected POST the SDK stops sending, but fails its requests only when the stream ends.
            await event_stream.aclose()

    http_client = _create_http_client(server, check_response)
    transport = sse_client(server.url, httpx_client_factory=lambda *_, **__: http_client)
    with anyio.fail_after(CONNECT_TIMEOUT_SECONDS) as handshake_scope:
        async with Client(transport, mode="legacy") as client:
            handshake_scope.deadline = math.inf
            yield client


def _create_http_client(
    server: McpServerSettings, *response_hooks: Callable[[httpx2.Response], Awaitable[None]]
) -> httpx2.AsyncClient:
    """Return a client with the headers of `server` and no read timeout, which runs `response_hooks`."""
    return httpx2.AsyncClient(
        headers=dict(server.headers),
        timeout=httpx2.Timeout(CONNECT_TIMEOUT_SECONDS, read=None),
        event_hooks={"response": [_record_response, *response_hooks]},
        **network.build_client_options(server.url),
    )


async def _record_response(response: httpx2.Response) -> None:
    """Save `response` for the enclosing `report_http_status` block, if it answers a POST."""
    operation = _current_operation.get(None)
    if operation is not None and response.request.method == "POST":
        operation.last_response = response
