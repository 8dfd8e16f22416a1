"""Shared fixtures. Every test has an empty home directory, no API keys, and a fake proxy for all traffic."""

import os
import time

import pytest
import tzlocal

from chat_cli import Session
from chat_cli.settings import get_settings_path
from chat_tools.context import ToolContext, current_context
from chat_tools.http.open_meteo import OPEN_METEO
from chat_tools.markets.yahoo.endpoints import YAHOO
from chat_tools.search.engines import SEARCH
from chat_tools.weather.openweather import OPENWEATHER
from tests.fakes.model import FakeModelServer
from tests.fakes.services import FakeServices
from tests.fakes.terminal import Terminal
from tests.helpers import CLI_PATH, run_cli

CLEARED_VARIABLE_PREFIXES = ("CHAT_CLI_", "OPENAI_", "AZURE_", "ANTHROPIC_", "XDG_")
CLEARED_VARIABLE_SUFFIXES = ("_API_KEY", "COLOR")


@pytest.fixture(scope="session")
def service_server(tmp_path_factory):
    """The FakeServices proxy that all tests share. The `services` fixture resets it for each test."""
    with FakeServices(tmp_path_factory.mktemp("services")) as server:
        yield server


@pytest.fixture(autouse=True)
def services(service_server, monkeypatch, request):
    """The fake external services, reset. They are the proxy of every test not marked `download`."""
    service_server.reset()
    for service in (YAHOO, OPEN_METEO, OPENWEATHER, SEARCH):
        service.__init__(service.name, {})  # resets the cache and removes the rate limits
    if not request.node.get_closest_marker("download"):
        for name, value in service_server.environment.items():
            monkeypatch.setenv(name, value)
    return service_server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, set_zone):
    """An empty home directory. Also isolates the environment, working directory, locale and time zone."""
    for name in list(os.environ):
        if name.startswith(CLEARED_VARIABLE_PREFIXES) or name.endswith(CLEARED_VARIABLE_SUFFIXES):
            monkeypatch.delenv(name)
    for name in ("COLUMNS", "LINES", "ALL_PROXY", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("LC_ALL", "LC_NUMERIC", "LC_MONETARY", "LANGUAGE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PYTHONWARNINGS", "error:A built-in formatter failed")  # as in pyproject.toml
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    monkeypatch.setenv("HOME", str(home_directory))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chat_cli.redaction._secrets", ())  # an earlier test's keys would delay streamed text
    current_context.set(ToolContext(can_write_files=False))
    set_zone("UTC")
    return home_directory


@pytest.fixture
def set_zone(monkeypatch):
    """A function that sets the local time zone to the IANA zone `name`."""

    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()
        tzlocal.reload_localzone()

    return set_zone


@pytest.fixture
def configure():
    """A function that writes `content`, text or bytes, to the settings file and returns the file's path."""

    def write_settings(content):
        path = get_settings_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_settings


@pytest.fixture
def model():
    """A fake model server. The test fails if any request to it violates a provider's rules."""
    with FakeModelServer() as server:
        yield server
    assert server.violations == []


@pytest.fixture
def cli(model):
    """A function like `run_cli` that runs the installed command against `model`."""
    return lambda *arguments, **options: run_cli("--base-url", model.url, *arguments, **options)


@pytest.fixture
def new_session(model):
    """A function that creates a Session on `model` with `options`. Teardown closes each one."""
    sessions = []

    def create_session(**options):
        sessions.append(Session(**{"base_url": model.url, "model": "scripted"} | options))
        return sessions[-1]

    yield create_session
    for session in sessions:
        session.close()


@pytest.fixture
def session(new_session):
    """A Session that uses the fake model server."""
    return new_session()


@pytest.fixture
def database_path(session):
    """The path of the database in which `session` saves conversations."""
    return session.store.path


@pytest.fixture
def terminal(model):
    """A function that starts chat-cli with `arguments` in a pseudo-terminal, and returns the Terminal.

    chat-cli uses the fake `model` unless `use_fake_model` is false. Teardown closes each Terminal, and
    fails if a built-in card raised an exception.
    """
    terminals = []

    def start_terminal(*arguments, use_fake_model=True, **options):
        model_arguments = ["--base-url", model.url] if use_fake_model else []
        terminals.append(Terminal([CLI_PATH, *model_arguments, *arguments], **options))
        return terminals[-1]

    yield start_terminal
    for started_terminal in terminals:
        started_terminal.close()
    for started_terminal in terminals:
        if "--tools" not in map(os.fsdecode, started_terminal.process.args):  # only a user's card may fail
            assert b"could not be drawn" not in started_terminal.raw_output
