"""MCP servers that crash, restart, change their tools or return content other than text."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.fakes.mcp_servers import call_tool, find_free_port, make_server_settings

COUNTING_SERVER_SOURCE = """
from mcp.server.mcpserver import MCPServer

class CountingServer(MCPServer):
    list_count = 0

    async def list_tools(self):
        self.list_count += 1
        return await super().list_tools()

server = CountingServer("made-up")

@server.tool()
def get_list_count() -> str:
    return str(server.list_count)

server.run()
"""
EVERYTHING_SERVER_PATH = shutil.which("mcp-server-everything")
needs_everything_server = pytest.mark.skipif(
    not EVERYTHING_SERVER_PATH, reason="mcp-server-everything is not installed"
)


@contextmanager
def run_everything_server(transport, port, ready_text):
    """Run mcp-server-everything on `port`, entering the context once its stderr contains `ready_text`."""
    with subprocess.Popen(
        [EVERYTHING_SERVER_PATH, transport],
        env=os.environ | {"PORT": str(port)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as server:
        try:
            assert any(ready_text.encode() in line for line in server.stderr)
            yield
        finally:
            server.kill()


def test_crashed_server_is_restarted_but_call_is_not_repeated(new_session, model, configure, tmp_path):
    log_path = tmp_path / "log"
    configure(make_server_settings())
    session = new_session()
    first_pid = call_tool(session, model, "made_get_pid")["result"]
    os.kill(int(first_pid), signal.SIGKILL)
    assert call_tool(session, model, "made_get_pid")["result"] != first_pid
    assert "failed" in call_tool(session, model, "made_crash", path=str(log_path))["error"]
    assert call_tool(session, model, "made_get_pid")["result"].isdigit()
    assert log_path.read_text() == "ran"


@pytest.mark.parametrize(("ttl_seconds", "expected_count"), [(600, "1"), (0, "2")])
def test_call_checks_connection_only_after_ttl(
    new_session, model, configure, monkeypatch, ttl_seconds, expected_count
):
    monkeypatch.setattr("chat_cli.tool_calling.mcp.connection.CONNECTION_CHECK_TTL_SECONDS", ttl_seconds)
    configure(make_server_settings(COUNTING_SERVER_SOURCE))
    assert call_tool(new_session(), model, "made_get_list_count")["result"] == expected_count


def test_tool_list_is_refreshed_within_turn(new_session, model, configure, monkeypatch):
    monkeypatch.setattr("chat_cli.tool_calling.mcp.servers.LIST_TIMEOUT_SECONDS", 20)
    configure(make_server_settings())
    call_tool(new_session(), model, "made_swap_tools")
    old_names, new_names = ({tool["function"]["name"] for tool in body["tools"]} for body in model.bodies)
    assert old_names - new_names == {"made_get_pid"}
    assert new_names - old_names == {"made_added"}


@needs_everything_server
def test_resources_links_and_images_are_converted_to_text(new_session, model, configure):
    configure(f"[mcp.all]\ncommand = {json.dumps(EVERYTHING_SERVER_PATH)}\ntrust = true")
    session = new_session()
    assert "is a plaintext resource" in call_tool(session, model, "all_get-resource-reference")
    assert "demo://resource/" in call_tool(session, model, "all_get-resource-links", count=2)
    assert "is 5" in call_tool(session, model, "all_get-sum", a=2, b=3)
    image_result = call_tool(session, model, "all_get-tiny-image")
    blob_result = call_tool(session, model, "all_get-resource-reference", resourceType="Blob")
    for text in (image_result, blob_result):
        assert "cannot be shown" in text
        assert len(text) < 300


@needs_everything_server
def test_client_reconnects_after_http_server_restart(new_session, model, configure):
    port = find_free_port()
    configure(f'[mcp.all]\nurl = "http://127.0.0.1:{port}/mcp"\ntrust = true')
    session = new_session()
    with run_everything_server("streamableHttp", port, ready_text="listening"):
        assert call_tool(session, model, "all_echo", message="one") == "Echo: one"
    with run_everything_server("streamableHttp", port, ready_text="listening"):
        assert call_tool(session, model, "all_echo", message="two") == "Echo: two"
    assert "failed" in call_tool(session, model, "all_echo", message="three")["error"]


@needs_everything_server
def test_everything_server_connects_over_sse(new_session, model, configure):
    port = find_free_port()
    configure(f'[mcp.all]\nurl = "http://127.0.0.1:{port}/sse"\ntrust = true')
    with run_everything_server("sse", port, ready_text=str(port)):
        assert call_tool(new_session(), model, "all_echo", message="one") == "Echo: one"
    assert 'Instructions from the MCP server "all"' in model.bodies[0]["messages"][0]["content"]
