"""Downloading a model through hf_xet or plain HTTP from a fake hub on loopback, and cancelling it."""

import re
import subprocess
import sys

import pytest

from chat_cli.models.local.install import find_installed_model, get_models_directory
from tests.fakes.http import Response
from tests.fakes.hub import XET_FILE_CONTENT, XORB, FakeXetHub
from tests.helpers import run_cli, start_cli, wait_until

MODEL_NAME = "made/up/model.gguf"
MODEL_ARGUMENTS = ("--provider", "local", "--model", MODEL_NAME)
# Closes its event iterator at the first line on stdin, then keeps running until stdin closes.
CLOSE_ITERATOR_SCRIPT = f"""
import sys
from chat_cli import Session
from chat_cli.events import Status

with Session(provider="local", model={MODEL_NAME!r}) as session:
    events = session.ask("Hi")
    next(event for event in events if isinstance(event, Status) and event.progress is not None)
    sys.stdin.readline()
    events.close()
    sys.stdin.read()
"""


@pytest.fixture
def hub(monkeypatch):
    pytest.importorskip("hf_xet")
    with FakeXetHub() as hub:
        monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", hub.address)
        monkeypatch.setenv("HF_XET_CLIENT_RETRY_MAX_ATTEMPTS", "1")
        monkeypatch.setenv("HF_XET_CLIENT_RETRY_BASE_DELAY", "10ms")
        yield hub


@pytest.fixture(params=["xet", "http"])
def throttled_hub(hub, request, monkeypatch):
    """The hub with slow transfers, by each protocol. Over plain HTTP they report no progress until done."""
    hub.is_throttled = True
    if request.param == "http":
        monkeypatch.setenv("HF_HUB_DISABLE_XET", "1")
    return hub


def ask_question():
    return run_cli(*MODEL_ARGUMENTS, "Hi")


def start_download(terminal):
    """Start the chat with the `terminal` fixture, ask a question, approve the download and return it."""
    chat = terminal(*MODEL_ARGUMENTS, use_fake_model=False, columns=300)
    chat.wait_for_prompt()
    chat.send_keys("Hi\r")
    chat.wait_for("Download it now?")
    chat.send_keys("y\r")
    return chat


def list_incomplete_files():
    return list(get_models_directory().rglob("*.incomplete"))


def test_file_is_downloaded_through_xet(hub):
    assert "is a one-time download of 1 MB" in ask_question().stderr
    assert find_installed_model(MODEL_NAME).read_bytes() == XET_FILE_CONTENT
    assert "/xorb" in [request.path for request in hub.requests]


@pytest.mark.parametrize(
    ("path_substring", "response", "expected_message"),
    [
        ("/reconstructions", Response("", 403), "The model's download failed (HTTP 403)"),
        ("/reconstructions", Response("", 503), "The model's download failed (HTTP 503)"),
        ("/xorb", Response("", 403), "The model's download failed (HTTP 403)"),
        ("/xorb", Response(None), "The model's download failed (the connection was lost)"),
        ("/xorb", Response(XORB[:99_999], 206), "The model's download failed"),
        ("/resolve", Response("", 503), "The model hub could not answer (HTTP 503)"),
    ],
)
def test_failure_reports_cause_and_installs_nothing(hub, path_substring, response, expected_message):
    hub.overrides[path_substring] = response
    result = ask_question()
    assert result.status == 1
    assert find_installed_model(MODEL_NAME) is None
    assert f"error: {expected_message}" in result.stderr.splitlines()[-1]
    assert "signed" not in result.stderr


def test_chat_continues_after_failure_and_retry_succeeds(hub, terminal):
    hub.overrides["/reconstructions"] = Response("", 403)
    chat = start_download(terminal)
    chat.wait_for("download failed")
    chat.ask("/calc 6*7", "42")
    hub.overrides.clear()
    ask_question()
    assert [path.read_bytes() for path in get_models_directory().rglob("*.gguf")] == [XET_FILE_CONTENT]


def test_ctrl_c_stops_transfer_and_retry_succeeds(hub, terminal):
    hub.is_throttled = True
    chat = start_download(terminal)
    chat.wait_until(lambda: re.search(r"\b[1-9]\d?%", chat.text))
    chat.send_keys("\x03")
    assert wait_until(lambda: hub.disconnect_count)
    chat.ask("/calc 6*7", "42")
    assert "Traceback" not in chat.text
    assert "Warning" not in chat.text
    assert find_installed_model(MODEL_NAME) is None

    hub.is_throttled = False
    chat.send_keys("Hi\r")
    chat.wait_until(lambda: chat.text.count("Download it now?") == 2)
    chat.send_keys("y\r")
    chat.wait_for("could not be loaded")
    assert find_installed_model(MODEL_NAME).read_bytes() == XET_FILE_CONTENT


def test_closing_iterator_stops_transfer_and_deletes_partial_file(throttled_hub):
    command = [sys.executable, "-c", CLOSE_ITERATOR_SCRIPT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert throttled_hub.transfer_started.wait(60)
        assert list_incomplete_files()
        assert throttled_hub.disconnect_count == 0
        print(file=process.stdin, flush=True)
        assert wait_until(lambda: throttled_hub.disconnect_count)
        assert wait_until(lambda: not list_incomplete_files())
        assert process.poll() is None
        _, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (0, "")
    assert find_installed_model(MODEL_NAME) is None


def test_killing_parent_stops_transfer(throttled_hub):
    with start_cli(*MODEL_ARGUMENTS, "Hi", stdin=subprocess.DEVNULL) as process:
        assert throttled_hub.transfer_started.wait(60)
        assert throttled_hub.disconnect_count == 0
        process.kill()
        # The download process shares this stderr, so the pipe closes only when it has exited too.
        _, stderr = process.communicate(timeout=20)
    assert wait_until(lambda: throttled_hub.disconnect_count)
    assert b"Traceback" not in stderr
    assert find_installed_model(MODEL_NAME) is None
