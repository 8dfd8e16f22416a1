"""Exclusive access to standard input, and the handling of keys typed while there is no prompt."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NoReturn, TextIO, override

ENABLE_BRACKETED_PASTE = "\x1b[?2004h"
DISABLE_BRACKETED_PASTE = "\x1b[?2004l"
LOCAL_FLAGS_INDEX = 3  # of lflag, in the list that termios.tcgetattr returns


class DisabledStdin(io.TextIOBase):
    """A replacement for `sys.stdin` whose reads raise EOFError."""

    @override
    def read(self, size: int | None = -1, /) -> NoReturn:
        raise EOFError("a tool cannot read input; take what it needs as a parameter")

    readline = read


@cache
def get_input_stream() -> TextIO:
    """Return the original stdin. The first call detaches it from tools and their subprocesses."""
    private_descriptor = os.dup(0)
    with open(os.devnull) as null_device:
        os.dup2(null_device.fileno(), 0)
    sys.stdin = DisabledStdin()
    return open(private_descriptor, errors="replace", closefd=False)


@contextmanager
def prepare_for_reply() -> Iterator[None]:
    """Discard keys typed earlier, which are not the reply to a question, and enable echo in the block."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(get_input_stream(), termios.TCIFLUSH)
    was_echo_enabled = _set_echo(True)
    try:
        yield
    finally:
        _set_echo(was_echo_enabled)


@contextmanager
def hold_input(output: TextIO) -> Iterator[None]:
    """Keep keys typed in the block for the next prompt, without echo, on the terminal `output`.

    Ctrl+Z restores the terminal's modes before it suspends the process.
    """

    def set_holding(is_holding: bool) -> None:
        """Turn echo off and bracketed paste on if `is_holding`, and the reverse otherwise."""
        _set_echo(not is_holding)
        escape_sequence = ENABLE_BRACKETED_PASTE if is_holding else DISABLE_BRACKETED_PASTE
        with suppress(OSError):  # the terminal is closed
            os.write(output.fileno(), escape_sequence.encode())

    def suspend_process(*_: object) -> None:
        """Handle SIGTSTP: restore the terminal, stop, and hold input again once continued."""
        set_holding(False)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, suspend_process)
        set_holding(True)

    if sys.platform != "win32":
        signal.signal(signal.SIGTSTP, suspend_process)
    try:
        set_holding(True)
        yield
    finally:
        set_holding(False)
        if sys.platform != "win32":
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)


def _set_echo(is_enabled: bool) -> bool:
    """Set the terminal's echo to `is_enabled`. Return its previous state, or True if that is unknown."""
    if sys.platform == "win32":  # its console echoes only while a program reads
        return True
    import termios

    with suppress(termios.error):  # the terminal is closed
        attributes = termios.tcgetattr(get_input_stream())
        was_enabled = bool(attributes[LOCAL_FLAGS_INDEX] & termios.ECHO)
        if is_enabled:
            attributes[LOCAL_FLAGS_INDEX] |= termios.ECHO
        else:
            attributes[LOCAL_FLAGS_INDEX] &= ~termios.ECHO
        termios.tcsetattr(get_input_stream(), termios.TCSANOW, attributes)
        return was_enabled
    return True
