"""The terminal's styled lines for running calls, statuses and finished calls."""

import time
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from chat_cli.events import Status, ToolCall, ToolResult
from chat_cli.text import format_single_line

SPINNER_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_SECONDS = 0.1
PROGRESS_BAR_WIDTH = 20


def format_spinner_lines(calls: Iterable[ToolCall], status: Status | None, screen_height: int) -> list[Text]:
    """Return a line with a spinner for each of `calls` that fits in `screen_height`, and one for `status`."""
    frame_index = int(time.monotonic() / FRAME_SECONDS) % len(SPINNER_FRAMES)
    spinner = (f"  {SPINNER_FRAMES[frame_index]} ", "cyan")
    lines = [str(call) for call in calls]
    max_call_count = max(1, screen_height - 3)
    if len(lines) > max_call_count:
        lines[max_call_count:] = [f"and {len(lines) - max_call_count} more"]
    if status:
        lines.append(_format_status(status))
    return [
        Text.assemble(spinner, (format_single_line(line), "dim"), no_wrap=True, overflow="ellipsis")
        for line in lines
    ]


def _format_status(status: Status) -> str:
    """Return the text of `status`, followed by a progress bar if it reports progress."""
    if status.progress is None:
        return status.text
    progress_bar = ("━" * int(status.progress * PROGRESS_BAR_WIDTH)).ljust(PROGRESS_BAR_WIDTH, "─")
    return f"{status.text} {progress_bar} {status.progress_text}"


def format_result_line(call_text: str, result: ToolResult, console: Console, is_command: bool) -> Text:
    """Return the progress line of a finished tool call: `call_text`, and the summary and time of `result`.

    It is wrapped to the width of `console`. The summary is omitted if `result` has a card to draw, or is the
    successful result of a slash command (`is_command`), whose answer shows it.
    """
    width = console.width
    heading = Text.assemble(
        "  ",
        ("✓ ", "green") if result.ok else ("✗ ", "red"),
        (format_single_line(call_text, max(20, width - 12)), "dim"),
    )
    duration = Text(f"  {result.seconds:.1f} s", "dim")
    if result.card or (result.ok and is_command):
        return heading + duration
    summary = Text(format_single_line(result.summary, 2000), "" if result.ok else "red")
    if heading.cell_len + 2 + cell_len(summary.plain) + duration.cell_len <= width:
        return Text.assemble(heading, "  ", summary, duration)
    summary_lines = summary.wrap(console, max(10, width - 4))
    return Text("\n    ").join([heading + duration, *summary_lines])
