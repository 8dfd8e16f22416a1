"""The embedded server's child process, with a fake xllamacpp."""

from chat_cli import Session
from chat_cli.models.local.server import ServerProcess
from tests.fakes.http import Response
from tests.fakes.libraries import install_fake_module
from tests.fakes.model import FakeModelServer
from tests.helpers import get_answer, wait_until

VERBOSE_RUNTIME_TEMPLATE = """
import os, pathlib, sys
from unittest.mock import MagicMock as CommonParams

class Server:
    listening_address = "http://127.0.0.1:1"

    def __init__(self, params):
        os.write(2, b"an unterminated log line")

def write_after_startup(size=-1):
    os.write(2, b"x" * 1_000_000)
    pathlib.Path({marker_path!r}).touch()

sys.stdin.read = write_after_startup
"""
FIXED_ADDRESS_RUNTIME_TEMPLATE = """
from unittest.mock import MagicMock as CommonParams

llama_load_mode = CommonParams()

def Server(params):
    return CommonParams(listening_address={address!r})
"""


def test_stderr_output_does_not_block_running_server(tmp_path, monkeypatch):
    marker_path = tmp_path / "written"
    source = VERBOSE_RUNTIME_TEMPLATE.format(marker_path=str(marker_path))
    install_fake_module("xllamacpp", source, tmp_path, monkeypatch)
    server = ServerProcess(tmp_path / "model.gguf", tmp_path, "", is_awaited=True)
    try:
        assert server.wait_for_address() == "http://127.0.0.1:1"
        wait_until(lambda: not server.is_running())
        assert marker_path.exists()
    finally:
        server.stop()


def test_session_warms_server_and_gets_answer(tmp_path, monkeypatch):
    (tmp_path / "model.gguf").touch()
    with FakeModelServer(validate_requests=False) as model:  # the hosted rules do not apply to llama.cpp
        model.enqueue_replies(Response({}))  # for the warm-up request
        source = FIXED_ADDRESS_RUNTIME_TEMPLATE.format(address=model.address)
        install_fake_module("xllamacpp", source, tmp_path, monkeypatch)
        with Session(provider="local", model="model.gguf", strategy="native") as session:
            assert get_answer(session.ask("Hi")) == "OK."
    slot_actions = [request.query["action"] for request in model.requests if request.path == "/slots/0"]
    assert slot_actions == ["restore", "restore", "save"]  # another copy may have saved it meanwhile
