"""Every kind of exit restores the terminal and stops the child processes."""

import os
import signal
import subprocess
import termios
import threading

import pytest

from tests.fakes.mcp_servers import make_server_settings
from tests.fakes.model import make_call_reply, make_paused_response
from tests.fakes.terminal import Terminal
from tests.helpers import CLI_PATH


def is_terminal_restored(terminal):
    """Return whether `terminal` has echo on, a visible cursor and bracketed paste off."""
    local_flags = termios.tcgetattr(terminal.process.child_fd)[3]
    is_echo_on = bool(local_flags & termios.ECHO)
    is_bracketed_paste_on = terminal.raw_output.rfind(b"\x1b[?2004h") > terminal.raw_output.rfind(
        b"\x1b[?2004l"
    )
    return is_echo_on and not terminal.screen.cursor.hidden and not is_bracketed_paste_on


def run_in_shell(command, stdin=""):
    return subprocess.run(["bash", "-c", command], input=stdin, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_signal_during_answer_restores_terminal_and_saves_text(terminal, model, session, signal_number):
    model.enqueue_replies(make_paused_response("So far so good", "good", threading.Event()))
    chat = terminal()
    chat.wait_for_prompt()
    chat.send_keys("Go\r")
    chat.wait_for("So far")
    assert not is_terminal_restored(chat)
    chat.process.kill(signal_number)
    duplicate_fd = os.dup(chat.process.child_fd)  # wait_for_exit closes the original
    assert chat.wait_for_exit() == 128 + signal_number
    chat.process.child_fd = duplicate_fd
    assert is_terminal_restored(chat)
    os.close(duplicate_fd)
    session.resume()
    assert session.list_turns()[0].answer == "So far so … [interrupted]"


def test_ctrl_z_restores_terminal_until_fg(model):
    resume_event = threading.Event()
    model.enqueue_replies(make_paused_response("So far so good", "good", resume_event))
    shell = Terminal(["sh", "-i"], environment={"PS1": "shell: "})  # sh does not reset terminal modes itself
    shell.send_keys(f"{CLI_PATH} --base-url {model.url}\r")
    shell.wait_for_prompt()
    shell.send_keys("Go\r")
    shell.wait_for("So far")
    shell.send_keys("\x1a")
    shell.wait_for("Stopped")
    assert is_terminal_restored(shell)
    shell.send_keys("fg\r")
    shell.wait_until(lambda: not is_terminal_restored(shell))
    resume_event.set()
    shell.wait_for("so good")
    shell.close()


def test_signal_stops_busy_mcp_server(terminal, model, configure, tmp_path):
    pid_path = tmp_path / "pid"
    configure(make_server_settings())
    model.enqueue_replies(make_call_reply("made_block", path=str(pid_path)))
    chat = terminal("Go")
    chat.wait_until(lambda: pid_path.exists() and pid_path.read_text())
    chat.process.kill(signal.SIGTERM)
    assert chat.wait_for_exit() == 128 + signal.SIGTERM
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_path.read_text()), 0)


def test_only_closed_stdout_is_an_error():
    process = run_in_shell(f"{CLI_PATH} /calc 1+1 >&-")
    assert process.returncode == 1
    assert process.stderr == "error: Cannot write the output, which is closed.\n"
    assert run_in_shell(f"{CLI_PATH} /calc 1+1 <&- 2>&-").stdout == "`1+1` = 2\n"


def test_job_count_above_system_limit_is_reported(model):
    command = f"ulimit -v 2000000 -s 65536; {CLI_PATH} --base-url {model.url} --jobs 64"
    process = run_in_shell(command, stdin="Hi\n" * 64)
    assert process.returncode in (1, 2)
    assert "Traceback" not in process.stderr
    assert process.stderr.splitlines()[-1].startswith("error: ")
