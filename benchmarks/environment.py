"""The isolated environment of a benchmark: temporary user directories, a fake model and fake services."""

import compileall
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self
from unittest.mock import patch

import chat_cli
import chat_tools
from benchmarks.measurement import UNSUPPORTED
from benchmarks.options import CURRENT_VARIANT, Variant
from tests.fakes.model import FakeModelServer, ScriptedReply, get_tool_results, make_text_reply
from tests.fakes.services import FakeServices

END_MARKER = "THE-END"  # ends each scripted answer
API_SCRIPT = """
import sys, time
from chat_cli import Session, events
with Session(base_url=sys.argv[1], model="scripted") as session:
    for _ in range(int(sys.argv[2])):
        session.new()
        start_time = time.perf_counter()
        turn_events = list(session.ask("Go"))
        print(time.perf_counter() - start_time)
        assert all(event.ok for event in turn_events if isinstance(event, events.ToolResult))
"""


class Environment(NamedTuple):
    """The temporary directory and the fake servers, with the chat-cli `executable` to run against them."""

    directory: Path
    model: FakeModelServer
    services: FakeServices
    executable: str = CURRENT_VARIANT.executable

    def bind_variants(self, variants: list[Variant]) -> list[Self]:
        """Return one copy of this environment per variant, with `executable` set to that variant's chat-cli.

        The copies share the temporary directory and the fake servers.
        """
        return [self._replace(executable=variant.executable) for variant in variants]

    def build_command(self, *arguments: str) -> list[str]:
        """Return the command line that runs chat-cli with `arguments` against the fake model."""
        return [self.executable, "--base-url", self.model.url, "-m", "scripted", *arguments]

    def set_tool_turn_replies(self, calls_reply: ScriptedReply, answer: ScriptedReply | None = None) -> None:
        """Make the fake model reply to each question with the tool calls in `calls_reply`.

        It replies to the tool results with `answer`, which defaults to the text END_MARKER.
        """
        answer = answer or make_text_reply(END_MARKER)
        self.model.default_reply = lambda body: answer if get_tool_results(body) else calls_reply

    def measure_api_turn_times(self, turn_count: int) -> list[float]:
        """Return the seconds of each of `turn_count` turns through the Python API, in one new process.

        Each is UNSUPPORTED if `executable` has no `python` beside it, as with a wrapper script.
        """
        interpreter = Path(self.executable).resolve().with_name("python")
        if not interpreter.exists():
            return [UNSUPPORTED] * turn_count
        command = [interpreter, "-c", API_SCRIPT, self.model.url, str(turn_count)]
        process = subprocess.run(command, cwd=self.directory, capture_output=True, text=True, check=True)
        return [float(seconds) for seconds in process.stdout.split()]

    @contextmanager
    def use_settings(self, toml_text: str) -> Iterator[None]:
        """Write `toml_text` to chat-cli's settings file, and delete the file on exit."""
        path = self.directory / "chat-cli/config.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(toml_text)
        try:
            yield
        finally:
            path.unlink()

    def reset_servers(self) -> None:
        """Clear the recorded requests and the services' delay, and make the model answer END_MARKER."""
        self.services.reset()
        self.model.requests.clear()
        self.model.default_reply = make_text_reply(END_MARKER)


@contextmanager
def open_environment() -> Iterator[Environment]:
    """Start the fake model and services, and yield them with a temporary directory.

    Until the context exits, `os.environ` has the fake proxy, XDG paths in that directory, and no API keys.
    """
    for package in (chat_cli, chat_tools):  # as installing a wheel does
        compileall.compile_dir(package.__path__[0], quiet=1)
    with (
        tempfile.TemporaryDirectory() as directory,
        FakeModelServer(False) as model,
        FakeServices(Path(directory)) as services,
        patch.dict(os.environ),
    ):
        for name in list(os.environ):
            if name.startswith("CHAT_CLI_") or "_API_KEY" in name:
                del os.environ[name]
        os.environ.update(services.environment, XDG_CONFIG_HOME=directory, XDG_DATA_HOME=directory)
        # With the user's cache, yfinance would store the fake cookie and later send it to the real Yahoo.
        os.environ["XDG_CACHE_HOME"] = f"{directory}/cache"
        yield Environment(Path(directory), model, services)
