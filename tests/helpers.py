"""Helpers that tests share: running the installed command, and inspecting events and saved files."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from chat_cli.events import Answer, Error
from tests.fakes.http import Response

PROJECT_ROOT = Path(__file__).parent.parent
CLI_PATH = str(Path(sys.executable).with_name("chat-cli"))
RECORDINGS_DIRECTORY = PROJECT_ROOT.parent / "shared" / "recordings"
needs_recordings = pytest.mark.skipif(
    not RECORDINGS_DIRECTORY.exists(),
    reason="the recorded replies are other people's data and are not in this project",
)


class ProcessResult(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def parse_events(self, event_type=None):
        """Return the --json events in `stdout`, or only those of `event_type` if it is given."""
        events = [json.loads(line) for line in self.stdout.splitlines()]
        return [event for event in events if event_type in (None, event["type"])]


def run_cli(*arguments, stdin=b"", environment=None, timeout_seconds=60):
    """Run chat-cli with `arguments`, and return its ProcessResult. Fail if it prints a traceback.

    `environment` holds variables to add to those of os.environ.
    """
    process = subprocess.run(
        [CLI_PATH, *arguments],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(environment or {})},
        timeout=timeout_seconds,
    )
    result = ProcessResult(process.returncode, process.stdout.decode(), process.stderr.decode())
    assert "Traceback" not in result.stderr + result.stdout, result.stderr
    return result


def start_cli(*arguments, **popen_options):
    """Start chat-cli with `arguments`, and return its Popen. Its standard streams default to pipes."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([CLI_PATH, *arguments], **pipes | popen_options)


def run_python(code, *arguments):
    """Run `code` with `arguments` in a new interpreter, and return its stdout split on whitespace.

    Fail unless it exits with status 0 and an empty stderr.
    """
    process = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=60
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.split()


def wait_until(condition, timeout_seconds=20):
    """Poll `condition`, and return whether it became true within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(condition())


def read_all_files(directory):
    """Return the concatenated bytes of every file under `directory`, in lower case."""
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).lower()


def list_questions(model):
    """Return the last message of each request to the fake `model`, without its timestamp."""
    return [body["messages"][-1]["content"].rpartition("\n\n[")[0] for body in model.bodies]


def list_message_texts(body):
    """Return the text of each message after the system prompt in the request `body`, without timestamps."""
    return [(message["content"] or "").partition("\n\n[")[0] for message in body["messages"][1:]]


def load_recording(name):
    """Return the Response recorded in the file `name`. An error's file holds both its status and its body."""
    content = json.loads((RECORDINGS_DIRECTORY / "services" / name).read_bytes())
    is_error = name.split(".")[-2].isdigit()
    return Response(content["body"], content["status"]) if is_error else Response(content)


def filter_events(event_type, events):
    return [event for event in events if isinstance(event, event_type)]


def get_answer(events):
    """Consume `events` and return the text of the last one, which must be an Answer."""
    *_, last_event = events
    assert isinstance(last_event, Answer), last_event
    return last_event.text


def get_error_message(events):
    """Consume `events` and return the message of the last one, which must be an Error."""
    *_, last_event = events
    assert isinstance(last_event, Error), last_event
    return last_event.message
