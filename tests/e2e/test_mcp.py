"""MCP servers through the installed command: start-up, environment, approval, interruption and shutdown."""

import json
import os
import subprocess
import sys
import time

import pytest

from chat_cli.tool_calling.mcp.servers import START_TIMEOUT_SECONDS
from tests.fakes.mcp_servers import find_free_port, make_server_settings, serve_transport
from tests.fakes.model import get_tool_results, make_call_reply, make_calls_reply

HTTP_SERVER_SOURCE = """
import sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("made-up")
server.tool(name="double")(lambda number: 2 * int(number))
server.run("streamable-http", port=int(sys.argv[1]))
"""
TIME_CALL_REPLY = make_call_reply("clock_get_current_time", timezone="Asia/Tokyo")


def make_untrusted_settings(name, *python_arguments):
    """Return the TOML settings of the stdio server `name`, which runs Python with `python_arguments`."""
    return f"[mcp.{name}]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(python_arguments)}\n"


def test_stderr_of_failed_server_is_shown_once(cli, configure):
    configure(make_server_settings("import sys; sys.exit('NOTES_DIRECTORY is not set')"))
    assert cli(stdin="One\nTwo\n").stderr.count("it said: NOTES_DIRECTORY is not set") == 1


def test_server_inherits_proxy_but_no_key_and_null_argument_is_omitted(cli, model, configure, services):
    configure(make_server_settings())
    names = ("HTTPS_PROXY", "SSL_CERT_FILE", "GROQ_API_KEY")
    calls = [("made_get_variable", {"name": name, "default": None}) for name in names]
    model.enqueue_replies(make_calls_reply(*calls))
    cli("Go", environment={"GROQ_API_KEY": "made-up-groq-key"})
    values = [result["result"] for result in get_tool_results(model.bodies[1])]
    assert values == [services.address, services.environment["SSL_CERT_FILE"], "unset"]


def test_real_server_works_despite_failed_server_and_stops_on_exit(cli, model, configure, tmp_path):
    pid_path = tmp_path / "pid"
    launcher_source = (
        f"import os, runpy; open({str(pid_path)!r}, 'w').write(str(os.getpid())); "
        "runpy.run_module('mcp_server_time', run_name='__main__')"
    )
    clock_settings = make_untrusted_settings("clock", "-c", launcher_source)
    configure(f'{clock_settings}trust = true\n[mcp.dead]\ncommand = "no-such-program"')
    model.enqueue_replies(TIME_CALL_REPLY, make_call_reply("clock_get_current_time", zone=5))
    process = cli("Time?")
    assert process.status == 0
    assert get_tool_results(model.bodies[1])[0]["timezone"] == "Asia/Tokyo"
    assert "Invalid arguments" in get_tool_results(model.bodies[2])[0]["error"]
    assert "The MCP server “dead” did not start" in process.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_path.read_text()), 0)


def test_untrusted_call_without_terminal_is_refused_with_remedy(cli, model, configure):
    configure(make_untrusted_settings("clock", "-m", "mcp_server_time"))
    model.enqueue_replies(TIME_CALL_REPLY)
    assert "set trust = true under [mcp.clock]" in cli("Time?").stderr


def test_approval_prompt_accepts_once_no_and_always(terminal, model, configure):
    configure(make_untrusted_settings("clock", "-m", "mcp_server_time"))
    chat = terminal()

    def wait_for_count(text, expected_count):
        chat.wait_until(lambda: chat.text.count(text) == expected_count)

    for turn_number, choice in enumerate(["once", "no", "always", None], 1):
        model.enqueue_replies(TIME_CALL_REPLY, model.default_reply)
        chat.wait_for_prompt()
        chat.send_keys("Time?\r")
        if choice:
            wait_for_count("[once / always / no]", turn_number)
            chat.send_keys(f"{choice}\r")
        wait_for_count("OK.", turn_number)
    results = [get_tool_results(body)[0] for body in model.bodies[1::2]]
    assert ["error" in result for result in results] == [False, True, False, False]


def test_unresponsive_server_does_not_delay_prompt(terminal, configure, tmp_path):
    marker_path = tmp_path / "started"
    source = f"import sys; open({str(marker_path)!r}, 'w'); sys.stdin.read()"
    configure(make_untrusted_settings("slow", "-c", source))
    chat = terminal()
    chat.wait_for_prompt(timeout_seconds=START_TIMEOUT_SECONDS - 2)
    chat.wait_until(marker_path.exists)
    chat.send_keys("/calc 6*7\r")
    chat.wait_for("= 42", timeout_seconds=START_TIMEOUT_SECONDS - 2)
    assert "starting" not in chat.raw_output.decode()
    chat.wait_for_prompt()
    chat.send_keys("\x04")
    assert chat.wait_for_exit() == 0


def test_http_server_call_succeeds_then_fails_after_crash(cli, model, configure):
    port = find_free_port()
    command = [sys.executable, "-c", HTTP_SERVER_SOURCE, str(port)]

    def kill_server_and_call(body):
        server.kill()
        time.sleep(0.2)
        return make_call_reply("web_double", number="1")

    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"running on" in line for line in server.stderr)
            configure(f'[mcp.web]\nurl = "http://127.0.0.1:{port}/mcp"\ntrust = ["double"]')
            model.enqueue_replies(make_call_reply("web_double", number="21"), kill_server_and_call)
            assert cli("--tool-timeout", "5", "Double?").status == 0
        finally:
            server.kill()
    assert get_tool_results(model.bodies[1]) == ["42"]
    assert "error" in get_tool_results(model.bodies[2])[0]


def test_interrupt_cancels_call_on_server(terminal, model, configure, tmp_path):
    model.enqueue_replies(make_call_reply("fake_sleep"))
    with serve_transport("streamable-http", tmp_path) as settings:
        configure(settings)
        chat = terminal()
        chat.wait_for_prompt()
        chat.send_keys("Go\r")
        chat.wait_until((tmp_path / "started").exists)
        chat.send_keys("\x03")
        chat.wait_until((tmp_path / "cancelled").exists, timeout_seconds=10)
        chat.wait_for_prompt()
