"""Fake MCP servers that run as child processes, and helpers that configure and call them."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager

from chat_cli.events import ToolResult
from tests.fakes.model import make_call_reply
from tests.helpers import filter_events

STDIO_SERVER_SOURCE = """
import os, time
from mcp.server.mcpserver import MCPServer
server = MCPServer("made-up")

@server.tool()
def get_pid() -> str:
    return str(os.getpid())

@server.tool()
def get_variable(name: str, default: str = "unset") -> str:
    return os.environ.get(name, default)

@server.tool()
def swap_tools() -> str:
    server.remove_tool("get_pid")
    server.tool(name="added")(lambda: "new")
    return "done"

@server.tool()
def crash(path: str) -> str:
    open(path, "a").write("ran")
    os._exit(1)

@server.tool()
async def block(path: str) -> str:
    open(path, "w").write(str(os.getpid()))
    time.sleep(600)

server.run()
"""
# Serves any transport. Its arguments are the transport, a marker directory, instructions and a socket.
TRANSPORT_SERVER_SOURCE = """
import socket, sys
from pathlib import Path
import anyio, uvicorn
from mcp.server.mcpserver import MCPServer

transport, directory, instructions = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
server = MCPServer("fake", instructions=instructions or None)

@server.tool()
def echo(text: str) -> str:
    return text

@server.tool()
async def sleep() -> str:
    (directory / "started").touch()
    try:
        await anyio.sleep_forever()
    finally:
        (directory / "cancelled").touch()

if transport == "stdio":
    server.run()
    sys.exit()
app = server.sse_app(sse_path="/mcp") if transport == "sse" else server.streamable_http_app()

async def authorize(scope, receive, send):
    if scope["type"] == "http":
        has_key = (b"x-key", b"fake-key") in scope["headers"]
        if not has_key or (scope["method"] == "POST" and (directory / "revoked").exists()):
            await send({"type": "http.response.start", "status": 401})
            return await send({"type": "http.response.body"})
    await app(scope, receive, send)

listener = socket.socket(fileno=int(sys.argv[4]))
uvicorn.Server(uvicorn.Config(authorize, log_level="critical")).run([listener])
"""


def make_server_settings(source=STDIO_SERVER_SOURCE):
    """Return the TOML settings of a trusted stdio server, named `made`, that runs the Python `source`."""
    arguments = json.dumps(["-c", source])
    return f"[mcp.made]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\ntrust = true"


@contextmanager
def serve_transport(transport, marker_directory, instructions=""):
    """Yield the TOML settings of a trusted server, named `fake`, that uses `transport`.

    An HTTP server runs until the context exits; the client starts a stdio server itself. The `sleep` tool
    creates the files `started` and `cancelled` in `marker_directory`. Once a file `revoked` exists there,
    each POST gets HTTP 401.
    """
    arguments = ["-c", TRANSPORT_SERVER_SOURCE, transport, str(marker_directory), instructions]
    common_settings = "[mcp.fake]\ntrust = true"
    if transport == "stdio":
        yield f"{common_settings}\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(arguments)}"
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, *arguments, str(listener.fileno())]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield f'{common_settings}\nurl = "{url}"\nheaders = {{ X-Key = "fake-key" }}'
            finally:
                process.kill()


def find_free_port():
    """Return a loopback TCP port that is currently unused."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def call_tool(session, model, name, /, **arguments):
    """Run a turn of `session` in which `model` calls the tool `name`, and return the tool's result."""
    model.enqueue_replies(make_call_reply(name, **arguments))
    [event] = filter_events(ToolResult, session.ask("Go"))
    return event.result
