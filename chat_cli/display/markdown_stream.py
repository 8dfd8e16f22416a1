"""Incremental Markdown rendering: each finished block is rendered once, and only the last is redrawn."""

from markdown_it.token import Token
from rich.console import Console
from rich.segment import Segment, Segments

from chat_cli.display.markdown import SegmentLines, render_markdown, render_markdown_losslessly
from chat_cli.display.markdown_parser import BLOCK_PARSER
from chat_cli.text import strip_control_characters

NEWLINE = Segment.line()
# By token type, the number of leading lines without which a block would parse as another type.
HEADER_LINE_COUNTS = {"fence": 1, "table_open": 2}


class MarkdownStream:
    """Renders Markdown that arrives in chunks."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._pending_chunks: list[str] = []
        self._block_separator: SegmentLines = []  # a blank line, once a block has been rendered
        self.has_changed = False

    def append_text(self, text: str) -> None:
        """Append the chunk `text` to the source, without rendering it."""
        self._pending_chunks.append(text)
        self.has_changed = True

    def render_frame(self) -> tuple[Segments, Segments]:
        """Return the renderings of the Markdown blocks finished since the last call, and of the open block.

        The second is a preview, cropped to its last lines so that it fits the screen.
        """
        self.has_changed = False
        height = max(1, self._console.height - 2)
        lines = "".join(self._pending_chunks).split("\n")
        # Only complete lines can finish a block: "1" may yet become "1. item".
        tokens = BLOCK_PARSER.parse(strip_control_characters("\n".join(lines[:-1])))
        block_type, block_start = _find_last_block(tokens)
        finished_blocks = self._render_finished_blocks("\n".join(lines[:block_start]))
        block_lines = lines[block_start:]
        self._pending_chunks = ["\n".join(block_lines)]
        if len(block_lines) > height + 2:
            block_lines = _crop_block(block_lines, height, block_type, tokens, block_start)
        return finished_blocks, self._render_preview(block_lines, height)

    def render_remainder(self) -> Segments:
        """Return the rendering of all the source that `render_frame` has not returned as finished."""
        source = "".join(self._pending_chunks)
        self._pending_chunks = []
        return self._render_finished_blocks(source)

    def _render_finished_blocks(self, source: str) -> Segments:
        """Return the final rendering of `source`, after a blank line if it follows another block."""
        if not source.strip():
            return Segments([])
        lines = render_markdown_losslessly(source, self._console)
        if not lines:
            return Segments([])
        lines = self._block_separator + lines
        self._block_separator = [[]]
        return _join_lines(lines, has_final_newline=True)

    def _render_preview(self, block_lines: list[str], height: int) -> Segments:
        """Return the last `height` rendered lines of the unfinished block whose source is `block_lines`."""
        max_line_length = height * self._console.width
        source = "\n".join(line[-max_line_length:] for line in block_lines)
        lines = render_markdown(source, self._console)
        if not lines:
            return Segments([])
        return _join_lines((self._block_separator + lines)[-height:], has_final_newline=False)


def _find_last_block(tokens: list[Token]) -> tuple[str, int]:
    """Return the type and first line index of the last top-level block in `tokens`, or ("", 0)."""
    for token in reversed(tokens):
        if token.level == 0 and token.map:
            return token.type, token.map[0]
    return "", 0


def _crop_block(
    lines: list[str], height: int, block_type: str, tokens: list[Token], block_start: int
) -> list[str]:
    """Return the last `height` of a Markdown block's `lines`, plus those needed to parse them, like a header.

    The block has the token type `block_type`, and starts at line `block_start` of the source of `tokens`.
    """
    tail_start = len(lines) - height
    if block_type.endswith("list_open"):
        item_starts = (token.map[0] - block_start for token in tokens if token.level == 1 and token.map)
        item_start = max((start for start in item_starts if 0 <= start <= tail_start), default=0)
        return lines[item_start:]
    header_line_count = HEADER_LINE_COUNTS.get(block_type, 0)
    return lines[:header_line_count] + lines[tail_start:]


def _join_lines(lines: SegmentLines, has_final_newline: bool) -> Segments:
    """Return `lines` joined by newlines, with one more at the end if `has_final_newline`."""
    segments = [segment for line in lines for segment in (*line, NEWLINE)]
    return Segments(segments if has_final_newline else segments[:-1])
