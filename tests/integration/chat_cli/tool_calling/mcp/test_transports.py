"""Cancellation, instructions and HTTP status codes on each MCP transport."""

from contextlib import ExitStack
from typing import override

import pytest

from chat_cli.events import Notice, ToolResult
from chat_cli.tool_calling.mcp.servers import MAX_INSTRUCTIONS_LENGTH
from tests.fakes.http import FakeServer, Response
from tests.fakes.mcp_servers import call_tool, serve_transport
from tests.fakes.model import make_call_reply
from tests.helpers import filter_events, wait_until

TRANSPORTS = ["stdio", "streamable-http", "sse"]


@pytest.fixture
def start_server(configure, tmp_path, monkeypatch):
    """A function that configures the `fake` server on a transport, with its marker files in `tmp_path`."""
    monkeypatch.setattr("chat_cli.tool_calling.mcp.servers.START_TIMEOUT_SECONDS", 60)

    def start_server(transport, instructions=""):
        settings = stack.enter_context(serve_transport(transport, tmp_path, instructions))
        configure(settings)

    with ExitStack() as stack:
        yield start_server


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_timeout_cancels_call_on_server(start_server, new_session, model, tmp_path, transport):
    start_server(transport)
    session = new_session(tool_timeout=2)
    assert "it may have run" in call_tool(session, model, "fake_sleep")["error"]
    assert "it may have run" in model.bodies[-1]["messages"][-1]["content"]
    assert wait_until((tmp_path / "cancelled").exists)
    assert call_tool(session, model, "fake_echo", text="next") == {"result": "next"}


def test_sse_server_connects_with_headers(start_server, new_session, model):
    start_server("sse")
    assert call_tool(new_session(), model, "fake_echo", text="hello") == {"result": "hello"}


@pytest.mark.parametrize("transport", ["streamable-http", "sse"])
def test_rejected_call_reports_http_status(
    start_server, new_session, model, tmp_path, monkeypatch, transport
):
    monkeypatch.setattr("chat_cli.tool_calling.mcp.connection.CONNECTION_CHECK_TTL_SECONDS", 600)
    monkeypatch.setattr("chat_cli.tool_calling.mcp.servers.LIST_TIMEOUT_SECONDS", 20)
    start_server(transport)
    session = new_session()
    model.enqueue_replies(make_call_reply("fake_echo", text="hello"))
    results = []
    for event in session.ask("Go"):
        if model.bodies:  # the tools have been listed
            (tmp_path / "revoked").touch()
        if isinstance(event, ToolResult):
            results.append(event.result)
    assert results == [{"error": "The MCP server “fake” failed (HTTP 401 Unauthorized)."}]


class RejectingServer(FakeServer):
    """Serves `responses`, which maps each HTTP method to a Response."""

    def __init__(self, responses):
        self.responses = responses
        super().__init__()

    @override
    def respond(self, request):
        return self.responses[request.method]


JSON_RPC_ERROR = {"jsonrpc": "2.0", "id": None, "error": {"code": -32001, "message": "Token expired"}}


@pytest.mark.parametrize(
    ("post_response", "get_response", "expected"),
    [
        (Response("", 401), None, "HTTP 401 Unauthorized"),
        (Response(JSON_RPC_ERROR, 403), None, "HTTP 403 Forbidden: Token expired"),
        (Response("", 503), None, "HTTP 503 Service Unavailable"),
        (Response("", 404), Response("", 404), "HTTP 404 Not Found"),
        (Response("", 405), Response("", 401), "HTTP 401 Unauthorized"),
        (Response("", 405), Response("<p>A web page</p>"), "HTTP 405 Method Not Allowed"),
    ],
)
def test_rejected_connection_reports_http_status(
    configure, new_session, post_response, get_response, expected
):
    with RejectingServer({"POST": post_response, "GET": get_response}) as server:
        configure(f'[mcp.fake]\nurl = "{server.address}/mcp"')
        [notice] = filter_events(Notice, new_session().ask("Go"))
    assert f"did not start ({expected})" in notice.text


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_instructions_are_truncated_and_added_to_system_prompt(start_server, new_session, model, transport):
    start_server(transport, "Call echo first.\n" + "x" * 2 * MAX_INSTRUCTIONS_LENGTH)
    list(new_session().ask("Go"))
    system_prompt = model.bodies[0]["messages"][0]["content"]
    assert 'MCP server "fake", for its own tools only: Call echo first. xxx' in system_prompt
    assert "x" * MAX_INSTRUCTIONS_LENGTH not in system_prompt


def test_server_without_instructions_adds_no_label(start_server, new_session, model):
    start_server("stdio")
    list(new_session().ask("Go"))
    assert "Instructions from" not in model.bodies[0]["messages"][0]["content"]
