"""Reading and decoding of piped input."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from chat_cli import concurrency, limits
from chat_cli.display import keyboard
from chat_cli.errors import UsageError
from chat_tools.text.decoding import decode_text

WAIT_NOTICE_DELAY_SECONDS = 3
IDLE_TIMEOUT_SECONDS = 0.05  # once the pipe is idle for this long, the lines read so far are processed
MAX_CHUNK_BYTES = 1 << 20


def is_terminal() -> bool:
    """Return whether the original stdin is a terminal."""
    return keyboard.get_input_stream().isatty()


def read_all_text(log_line: Callable[[str], None]) -> str:
    """Return all of stdin, with no timeout. If the first chunk is late, pass a notice to `log_line`."""
    pending_read = _start_read()
    if not concurrency.wait_for_future(pending_read, WAIT_NOTICE_DELAY_SECONDS):
        log_line("Waiting for piped input; if none is coming, run this with </dev/null.")
    buffer = bytearray()
    while chunk := pending_read.result():
        _append_chunk(buffer, chunk)
        pending_read = _start_read()
    return _decode_input(buffer)


def read_lines() -> Iterator[str]:
    """Yield the lines of stdin as they arrive, so that another program can converse through the pipe."""
    buffer = bytearray()
    pending_read = _start_read()
    while chunk := pending_read.result():
        _append_chunk(buffer, chunk)
        pending_read = _start_read()
        is_idle = not concurrency.wait_for_future(pending_read, IDLE_TIMEOUT_SECONDS)
        # UTF-16, which its zero bytes identify, can only be decoded once it is complete.
        if is_idle and buffer.endswith(b"\n") and b"\0" not in buffer:
            yield from _decode_input(buffer).split("\n")
            buffer.clear()
    yield from _decode_input(buffer).split("\n")


def _start_read() -> Future[bytes]:
    """Return a future for the next chunk of stdin, which is empty at the end of input."""

    def read_chunk() -> bytes:
        try:
            return os.read(keyboard.get_input_stream().fileno(), MAX_CHUNK_BYTES)
        except OSError as error:
            raise UsageError(f"Cannot read the piped input: {error.strerror}.") from None

    return concurrency.start_task(read_chunk)


def _append_chunk(buffer: bytearray, chunk: bytes) -> None:
    """Append `chunk` to `buffer`. Raise UsageError if `buffer` then exceeds MAX_INPUT_BYTES."""
    buffer += chunk
    if len(buffer) > limits.MAX_INPUT_BYTES:
        raise UsageError(
            f"The piped input is over the limit of {limits.MAX_INPUT_BYTES:,} bytes; split it up."
        )


def _decode_input(buffer: bytearray) -> str:
    """Return `buffer` as text in its detected encoding. Raise UsageError if it is binary data."""
    text = decode_text(bytes(buffer)) if buffer else ""
    if "\0" in text:
        raise UsageError("The piped input is not text; save it as UTF-8 text or CSV.")
    return text
