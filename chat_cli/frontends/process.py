"""Set-up of the process's standard streams and signal handlers."""

import errno
import io
import os
import signal
import sys
from typing import TextIO

from chat_cli.display import keyboard

EXIT_SIGNAL_NAMES = ("SIGTERM", "SIGHUP", "SIGQUIT")


class SignalExit(SystemExit):
    """Raised in the main thread when the process receives a termination signal."""

    def __init__(self, signal_number: int) -> None:
        self.exit_status = 128 + signal_number


def install_exit_signal_handlers() -> None:
    """Make termination signals raise SignalExit, so that clean-up restores the terminal and stops servers."""
    signal_numbers = [getattr(signal, name) for name in EXIT_SIGNAL_NAMES if hasattr(signal, name)]

    def raise_signal_exit(received_signal: int, _: object) -> None:
        for signal_number in signal_numbers:
            signal.signal(signal_number, signal.SIG_IGN)  # a second signal must not interrupt the clean-up
        raise SignalExit(received_signal)

    for signal_number in signal_numbers:
        if signal.getsignal(signal_number) != signal.SIG_IGN:  # nohup, for example, ignores SIGHUP
            signal.signal(signal_number, raise_signal_exit)


def isolate_standard_streams() -> TextIO | None:
    """Detach stdin and stdout from tools, and return the stream for answers, or None if stdout is closed."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # occupy its file descriptor, or the next file opened would get it
            os.open(os.devnull, os.O_RDWR)
    sys.stderr = sys.stderr or open(2, "w", closefd=False)  # noqa: SIM115
    if sys.stdout is None:
        return None
    keyboard.get_input_stream()  # the first call detaches stdin
    output = sys.stdout if sys.stdout.isatty() else _detach_stdout()
    for stream in (output, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    return output


def _detach_stdout() -> TextIO:
    """Return a private duplicate of stdout, and redirect descriptor 1, which subprocesses use, to stderr."""
    private_descriptor = os.dup(1)
    os.dup2(2, 1)
    return open(private_descriptor, "w", closefd=False)


def discard_output(output: TextIO) -> None:
    """Redirect `output` to the null device, so that Python reports no failure to flush it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())


def is_closed_pipe(error: OSError) -> bool:
    """Return whether `error` means that the reader closed the pipe. Windows reports that as EINVAL."""
    return error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL)
