"""Driving and timing a REPL in a pseudo-terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import override

from benchmarks.environment import END_MARKER
from tests.fakes.terminal import Terminal

CHAT_CLI_PROMPT = "you ›"
OUTPUT_TIMEOUT_SECONDS = 120
# The replies to a terminal's cursor position and device attributes queries.
QUERY_REPLIES = {b"\x1b[6n": "\x1b[1;1R", b"\x1b[c": "\x1b[?6c"}


class Repl(Terminal):
    """A REPL whose raw output is searched, since emulating a screen would compete with it for CPU."""

    def __init__(self, command: Sequence[str], prompt: str = CHAT_CLI_PROMPT) -> None:
        """Start `command`, wait for `prompt`, and record the wait in `startup_seconds`."""
        start_time = time.perf_counter()
        super().__init__(list(command))
        self._prompt = prompt
        self.expect_output(prompt)
        self.startup_seconds = time.perf_counter() - start_time

    @override
    def render_output(self, data: bytes) -> None:
        """Answer the terminal queries in `data`, and render nothing."""
        for query, reply in QUERY_REPLIES.items():
            self.send_keys(reply * data.count(query))

    def expect_output(self, *texts: str) -> None:
        """Wait for each of `texts` in order, and consume the output through the last one."""
        for expected in map(str.encode, texts):
            self.wait_until(lambda expected=expected: expected in self.raw_output, OUTPUT_TIMEOUT_SECONDS)
            self.raw_output = self.raw_output.partition(expected)[2]

    def discard_output(self, seconds: float) -> None:
        """Read output for `seconds`, and discard all that has been read."""
        deadline = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() > deadline, seconds + 1)
        self.raw_output = b""

    def measure_turn_time(self, line: str, expected_text: str = END_MARKER) -> float:
        """Submit `line`, and return the seconds until `expected_text` and then the prompt appear."""
        self.discard_output(0.1)
        return self._measure_response(f"{line}\r", expected_text, self._prompt)

    def measure_key_echo_time(self) -> float:
        """Type one character, and return the seconds until it is echoed."""
        return self._measure_response("q", "q")

    def measure_interrupt_time(self) -> float:
        """Press Ctrl-C during a turn, and return the seconds until the prompt appears."""
        return self._measure_response("\x03", "Stopped.", self._prompt)

    def _measure_response(self, keys: str, *expected_texts: str) -> float:
        """Type `keys`, and return the seconds until all `expected_texts` have appeared."""
        start_time = time.perf_counter()
        self.send_keys(keys)
        self.expect_output(*expected_texts)
        return time.perf_counter() - start_time


@contextmanager
def open_idle_repl(
    command: Sequence[str], prompt: str = CHAT_CLI_PROMPT, idle_seconds: float = 2
) -> Iterator[Repl]:
    """Start `command`, and yield it after `idle_seconds` at `prompt`, in which it can preload libraries."""
    with closing(Repl(command, prompt)) as repl:
        repl.discard_output(idle_seconds)
        yield repl


def measure_startup_time(command: Sequence[str]) -> float:
    """Return the seconds from starting the chat-cli `command` until its prompt appears."""
    with closing(Repl(command)) as repl:
        return repl.startup_seconds
