"""Terminal rendering of a turn: finished output is printed once, and a live area below it is redrawn."""

import io
import sys
import threading
import time

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text as StyledText

from chat_cli.display import cards
from chat_cli.display.base import Display
from chat_cli.display.markdown import THEME
from chat_cli.display.markdown_stream import MarkdownStream
from chat_cli.display.progress_lines import FRAME_SECONDS, format_result_line, format_spinner_lines
from chat_cli.events import (
    Answer,
    Error,
    Event,
    Notice,
    Question,
    Retraction,
    Status,
    Text,
    Thought,
    ToolCall,
    ToolResult,
)
from chat_cli.text import format_single_line, strip_control_characters

CARD_DELAY_SECONDS = 0.5  # a card waits this long for the step's other calls, to share one table with them
MAX_DRAWING_CPU_FRACTION = 0.08  # slow frames are drawn less often, to stay within it


class Screen:
    """Draws events with rich. A lock serializes its callers and its animation thread."""

    def __init__(self, display: Display) -> None:
        """Draw on the output stream of `display`, honouring its `verbose` and `quiet` options."""
        self._display = display
        self._console = Console(file=display.output, theme=THEME, markup=False, emoji=False, highlight=False)
        self._lock = threading.RLock()
        self._live: Live | None = None
        self._live_content = Group()  # mutated in place, so that one write can both print and redraw
        self._markdown_stream: MarkdownStream | None = None
        self._status: Status | None = None
        self._running_calls: dict[str, ToolCall] = {}
        self._pending_results: list[ToolResult] = []  # results whose cards are not printed yet
        self._card_deadline = 0.0
        self._ordered_call_ids: list[str] = []
        self._has_printed_card = False
        self._has_result_without_card = False
        self._has_streamed_text = False
        self._is_command = False

    def show_event(self, event: Event) -> None:
        """Print `event` or, if it is still in progress, show it in the redrawn live area below the output."""
        with self._lock:
            match event:
                case Text(from_results=True):
                    return  # the Answer follows at once, and decides whether the cards replace it
                case Text():
                    self._status = None
                    self._markdown_stream = self._markdown_stream or MarkdownStream(self._console)
                    self._markdown_stream.append_text(event.text)
                    self._has_streamed_text = True
                case Retraction():
                    self._markdown_stream = None
                    self._has_streamed_text = False
                case Status():
                    if not self._running_calls:
                        self._print_pending_cards()
                    self._status = event
                case ToolCall() | ToolResult():
                    self._finish_markdown_stream()
                    self._has_streamed_text = False
                    self._show_tool_event(event)
                case _:
                    self._print_static_event(event)
                    return
            if not self._live:
                self._start_live_area()
            if isinstance(event, ToolCall) and len(self._running_calls) == 1:
                self._draw_frame()

    def _start_live_area(self) -> None:
        """Start the live area, which shows spinners and streaming text below the output, and its thread."""
        self._live = Live(
            self._live_content,
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stderr=sys.stderr.isatty(),
        )
        self._live.start()
        self._console.show_cursor()  # so that no signal can leave it hidden
        threading.Thread(target=self._run_animation_loop, args=[self._live], daemon=True).start()

    def _print_static_event(self, event: Event) -> None:
        """Print a Question, Answer, Error, Notice or Thought `event`. A Question resets the turn state."""
        match event:
            case Question():
                self._is_command = event.is_command
                self._has_printed_card = False
                self._has_result_without_card = False
                self._has_streamed_text = False
                if self._display.should_echo_questions:
                    question = strip_control_characters(event.text)
                    self._print_above_live_area(StyledText.assemble(("you › ", "bold cyan"), question))
            case Answer():
                self._print_answer(event)
            case Error():
                self.flush()
                if not self._display.is_already_shown(event):
                    self._display.log_line(f"error: {format_single_line(event.message, 2000)}", "red")
                self._console.line()
            case Notice() | Thought() if self._display.should_show_progress(event):
                self._finish_markdown_stream()
                style = "italic" if isinstance(event, Thought) else "yellow"
                self._print_above_live_area(StyledText(f"  {format_single_line(event.text, 2000)}", style))

    def _print_answer(self, answer: Answer) -> None:
        """Print the queued cards (drawings of tool results), then the text of `answer` not yet printed.

        The text is omitted if it was formatted from tool results that all have cards.
        """
        self._print_pending_cards()
        if answer.from_results and self._has_printed_card and not self._has_result_without_card:
            self.flush()
            return
        if not self._has_streamed_text:
            self._markdown_stream = MarkdownStream(self._console)
            self._markdown_stream.append_text(answer.text)
        self.flush()
        self._console.line()

    def _show_tool_event(self, event: ToolCall | ToolResult) -> None:
        """Show a spinner for a ToolCall `event`, or print a ToolResult's line and queue its card (drawing).

        Under --quiet, show only an unlabelled spinner.
        """
        self._status = None
        if self._display.quiet:
            self._status = Status("")  # shows only the spinner
        elif isinstance(event, ToolCall):
            self._running_calls[event.id] = event
            self._ordered_call_ids.append(event.id)
        else:
            call = self._running_calls.pop(event.id, event.name)
            if self._display.should_show_progress(event) or not sys.stderr.isatty():
                result_line = format_result_line(str(call), event, self._console, self._is_command)
                self._print_above_live_area(result_line)
            if not self._pending_results:
                self._card_deadline = time.monotonic() + CARD_DELAY_SECONDS
            self._pending_results.append(event)

    def _print_pending_cards(self) -> None:
        """Print the card (a table or chart) of each queued tool result, in the order of the calls."""
        index_by_call_id = {call_id: index for index, call_id in enumerate(self._ordered_call_ids)}
        results = sorted(self._pending_results, key=lambda result: index_by_call_id.get(result.id, 0))
        self._pending_results = []
        self._ordered_call_ids = list(self._running_calls)
        self._has_result_without_card |= any(result.ok and not result.card for result in results)
        for card in cards.render_cards([result.card for result in results if result.card], self._console):
            self._has_printed_card = True
            self._has_result_without_card |= isinstance(card, str)  # the message for a card that failed
            self._print_above_live_area(card)

    def log_line(self, line: str, style: str) -> None:
        """End any streaming text, and print `line` in the rich `style`."""
        with self._lock:
            self._finish_markdown_stream()
            self._print_above_live_area(StyledText(line, style))

    def flush(self) -> None:
        """Print all pending output, mark the calls still running as failed, and stop the live area."""
        with self._lock:
            try:
                self._finish_markdown_stream()
                self._print_pending_cards()  # their result lines have no summary
                for call in self._running_calls.values():
                    call_text = format_single_line(str(call), 200)
                    self._print_above_live_area(StyledText(f"  ✗ {call_text}", "dim"))
            finally:
                self._running_calls.clear()
                self._status = None
                self._has_streamed_text = False
                live = self._live
                self._live = None
                self._live_content.renderables.clear()
                if live:
                    live.stop()

    def _finish_markdown_stream(self) -> None:
        """Print the remainder of the streaming text, if there is any."""
        stream = self._markdown_stream
        self._markdown_stream = None
        if stream:
            self._print_above_live_area(stream.render_remainder())

    def _print_above_live_area(self, renderable: RenderableType) -> None:
        """Print `renderable` permanently, and redraw the live area with the running calls and status."""
        calls = self._running_calls.values()
        self._live_content.renderables[:] = format_spinner_lines(calls, self._status, self._console.height)
        self._console.print(renderable)

    def _run_animation_loop(self, live: Live) -> None:
        """Redraw the spinners and streaming text periodically, until the rich display `live` is stopped.

        Queued result cards are printed once their delay has elapsed.
        """
        delay_seconds = FRAME_SECONDS / 4
        while True:
            time.sleep(delay_seconds)
            with self._lock:
                if self._live is not live:
                    return
                start_cpu_time = time.thread_time()
                try:
                    if self._pending_results and time.monotonic() > self._card_deadline:
                        self._print_pending_cards()
                    self._draw_frame()
                except OSError:  # the terminal is closed; the main thread's next write fails too
                    return
                cpu_seconds = time.thread_time() - start_cpu_time
                delay_seconds = max(FRAME_SECONDS, cpu_seconds / MAX_DRAWING_CPU_FRACTION)

    def _draw_frame(self) -> None:
        """Redraw the spinners or, if the streaming text has changed, its finished blocks and preview."""
        if not self._markdown_stream:
            self._print_above_live_area(Group())
        elif self._markdown_stream.has_changed:
            finished_blocks, preview = self._markdown_stream.render_frame()
            self._live_content.renderables[:] = [preview]
            self._console.print(finished_blocks)


def preload_renderer() -> None:
    """Render a sample answer to a buffer, so that the first real answer waits for no import."""
    console = Console(file=io.StringIO(), theme=THEME, force_terminal=True)
    stream = MarkdownStream(console)
    stream.append_text("**a** é ✓\n\n| a |\n|---|\n| 1 |\n")
    console.print(stream.render_remainder())
