"""The base class of the displays: the --verbose log, event filtering and questions to the user."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TextIO

from chat_cli.display import keyboard, verbose_log
from chat_cli.errors import OutputError
from chat_cli.events import Error, Event, Notice, Text, ToolCall, ToolResult, Trace
from chat_cli.redaction import redact_event, redact_text
from chat_cli.text import strip_control_characters


@contextmanager
def translate_output_errors() -> Iterator[None]:
    """Raise OutputError for a failed write in the block. An OSError with a filename propagates unchanged."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise OutputError(error.errno, error.strerror) from None


class Display:
    """Shows events to the user. Subclasses implement `render_event` and `finish_pending_output`."""

    def __init__(self, output: TextIO, verbose: bool, quiet: bool) -> None:
        """Create a display that writes answers to `output`.

        `verbose` logs every request, tool call and result to stderr. `quiet` hides progress lines, result
        cards and notices other than warnings.
        """
        self.output = output
        self.verbose = verbose
        self.quiet = quiet
        self.should_echo_questions = False
        self._is_inside_text = False
        self._pending_log_entries: list[str] = []

    @translate_output_errors()
    def show_event(self, event: Event) -> None:
        """Redact and render `event`, and log it under --verbose. Raise OutputError if a write fails."""
        if isinstance(event, Trace | ToolCall | ToolResult) and self.verbose:
            self._pending_log_entries.append(verbose_log.format_log_entry(redact_event(event)))
        if not isinstance(event, Trace):
            self.render_event(redact_event(event))
            self._is_inside_text = isinstance(event, Text)
        if not self._is_inside_text:  # a log entry must not interrupt a streaming answer
            self._flush_log_entries()

    def _flush_log_entries(self) -> None:
        """Write the buffered --verbose entries to the log."""
        entries = self._pending_log_entries
        self._pending_log_entries = []
        for entry in entries:
            self.log_line(strip_control_characters(entry))

    def should_show_progress(self, event: Event) -> bool:
        """Return whether to show a progress line for `event`, such as a tool call or a notice.

        A warning is always shown. --quiet hides the rest, and --verbose hides the tool events that it logs.
        """
        if isinstance(event, Notice) and event.is_warning:
            return True
        is_logged = self.verbose and isinstance(event, ToolCall | ToolResult)
        return not self.quiet and not is_logged

    def is_already_shown(self, error: Error) -> bool:
        """Return whether `error` only repeats tool failures that progress lines or --verbose have shown."""
        return error.from_results and (self.verbose or not self.quiet)

    def render_event(self, event: Event) -> None:
        """Write the redacted `event` in this display's format."""
        raise NotImplementedError

    @translate_output_errors()
    def log_line(self, line: str, style: str = "dim") -> None:
        """Write the diagnostic `line` to stderr. Only a terminal display applies the rich `style`."""
        print(line, file=sys.stderr, flush=True)

    @translate_output_errors()
    def flush(self) -> None:
        """Write all pending output and log entries, leaving the cursor on a new line."""
        self.finish_pending_output()
        self._is_inside_text = False
        self._flush_log_entries()

    def finish_pending_output(self) -> None:
        """Write whatever `render_event` has buffered, and terminate the current line."""
        raise NotImplementedError

    def preload_libraries(self) -> None:
        """Load what rendering an answer will need."""

    def hold_keyboard_input(self) -> AbstractContextManager[None]:
        """Return a context manager in which typed keys are kept for the next prompt, without being echoed.

        Only a terminal display does so; this default has no effect.
        """
        return nullcontext()

    def ask_user(self, question: str, choices: Sequence[str]) -> str:
        """Ask `question` in the terminal, and return the one of `choices` that the user types.

        A first letter selects its choice, "y" or "yes" the first choice, and any other reply the last.
        """
        self.flush()
        with keyboard.prepare_for_reply():
            safe_question = strip_control_characters(redact_text(question))
            print(f"{safe_question} [{' / '.join(choices)}] › ", end="", file=sys.stderr, flush=True)
            reply = keyboard.get_input_stream().readline().strip().lower()
        if reply in ("y", "yes"):
            reply = choices[0]
        return next((choice for choice in choices if reply in (choice, choice[0])), choices[-1])
