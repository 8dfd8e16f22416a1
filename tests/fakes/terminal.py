"""Runs a program in a real pseudo-terminal, and renders its output on an emulated screen."""

import os
import signal
import time

import pexpect
import pyte


def restore_interrupt_handler():
    """Reset SIGINT, SIGHUP and SIGTSTP, which the children of a background job can inherit as ignored."""
    for signal_number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(signal_number, signal.SIG_DFL)


class Terminal:
    """A running `command`. `raw_output` holds the bytes read from it so far, and `screen` their rendering."""

    def __init__(self, command, columns=100, rows=30, environment=None):
        """Start the argument list `command` in a pseudo-terminal, with `environment` added to os.environ."""
        self.screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self.screen.write_process_input = lambda reply: self.process.send(reply)
        self._stream = pyte.ByteStream(self.screen)
        self.raw_output = b""
        environment = {**os.environ, "TERM": "xterm-256color", **(environment or {})}
        self.process = pexpect.spawn(
            command[0],
            command[1:],
            dimensions=(rows, columns),
            env=environment,
            preexec_fn=restore_interrupt_handler,
        )
        self.process.delaybeforesend = None

    @property
    def text(self):
        """The text of the scrollback and the screen, without trailing whitespace."""
        columns = range(self.screen.columns)
        scrollback = ["".join(line[column].data for column in columns) for line in self.screen.history.top]
        return "\n".join(line.rstrip() for line in (*scrollback, *self.screen.display)).rstrip()

    @property
    def cursor_line(self):
        """The text of the line that the cursor is on, without trailing whitespace."""
        return self.screen.display[self.screen.cursor.y].rstrip()

    def read_output(self, timeout_seconds):
        """Read and render pending output, and return whether any arrived within `timeout_seconds`.

        Raises pexpect.EOF if the program has closed the terminal.
        """
        try:
            data = self.process.read_nonblocking(1 << 16, timeout_seconds)
        except pexpect.TIMEOUT:
            return False
        self.raw_output += data
        self.render_output(data)
        return True

    def render_output(self, data):
        """Feed the output bytes `data` to the emulated screen."""
        self._stream.feed(data)

    def wait_until(self, condition, timeout_seconds=30):
        """Read output until `condition()` is true. Fails after `timeout_seconds`, or if the program exits."""
        deadline = time.monotonic() + timeout_seconds
        while not condition():
            try:
                self.read_output(0.02)
                assert time.monotonic() < deadline, (
                    f"timed out with the screen:\n{self.text or self.raw_output[-2000:]}"
                )
            except pexpect.EOF:
                raise AssertionError(f"the program exited with the screen:\n{self.text}") from None

    def wait_for(self, text, timeout_seconds=30):
        """Read output until `text` is on the screen or in the scrollback. Fails after `timeout_seconds`."""
        self.wait_until(lambda: text in self.text, timeout_seconds)

    def wait_for_prompt(self, timeout_seconds=30):
        """Read output until the cursor is on chat-cli's empty input prompt. Fails after `timeout_seconds`."""
        self.wait_until(lambda: self.cursor_line == "you ›", timeout_seconds)

    def send_keys(self, keys):
        self.process.send(keys)

    def ask(self, line, until):
        """Submit `line` at the prompt, then wait for the text `until` and for the next prompt."""
        self.wait_for_prompt()
        self.send_keys(f"{line}\r")
        self.wait_for(until)
        self.wait_for_prompt()

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def wait_for_exit(self):
        """Read the remaining output, and return the exit status."""
        try:
            while True:
                assert self.read_output(30), f"the program did not exit:\n{self.text}"
        except pexpect.EOF:
            self.process.close()
        return self.process.exitstatus

    def close(self):
        """Close the pseudo-terminal, and kill the program if it is still running."""
        self.process.close(force=True)
