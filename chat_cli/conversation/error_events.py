"""Turning an exception into the events that report it."""

import traceback
from collections.abc import Iterator

from chat_cli.errors import ChatError
from chat_cli.events import Error, Event, Trace
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.redaction import redact_text
from chat_cli.text import format_single_line


def report_error(error: Exception) -> Iterator[Event]:
    """Yield an Error event that describes `error`.

    Unless `error` is a ChatError or MemoryError, a Trace event with its traceback comes first.
    """
    if isinstance(error, ChatError):
        is_permanent = isinstance(error, ModelError) and error.kind is ErrorKind.PERMANENT
        yield Error(redact_text(str(error)), is_permanent)
    elif isinstance(error, MemoryError):
        yield Error(
            "The program ran out of memory; close other programs, or raise its limit.", permanent=True
        )
    else:
        yield Trace(redact_text("".join(traceback.format_exception(error)).rstrip()))
        cause = format_single_line(traceback.format_exception_only(error)[0])
        yield Error(f"Unexpected error ({cause}); --verbose shows its traceback.")
