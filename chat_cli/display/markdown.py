"""Rendering of Markdown to lines of rich segments."""

from typing import ClassVar, override

from markdown_it.token import Token
from rich import box, markdown
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from chat_cli.display.markdown_parser import is_content_preserved, parse_markdown
from chat_cli.text import strip_control_characters

# Named colours and no backgrounds, so that the terminal's own palette keeps them readable.
THEME = Theme(
    {
        "markdown.code": "cyan",
        "markdown.code_block": "none",
        "markdown.block_quote": "italic",
        "markdown.table.border": "dim",
        "markdown.table.header": "bold",
        "markdown.link": "none",
        "markdown.link_url": "underline",
        **{f"markdown.h{level}": "bold underline" if level == 1 else "bold" for level in range(1, 7)},
    }
)
CODE_THEME = "ansi_light"
MAX_UNWRAPPED_COLUMN_WIDTH = 24
MIN_WRAPPED_COLUMN_WIDTH = 10
COLUMN_GAP_WIDTH = 3
SegmentLines = list[list[Segment]]


class _CodeBlock(markdown.CodeBlock):
    """A code block with no padding or background, so that copying it copies only the code."""

    @override
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip("\n")
        text = Syntax(code, self.lexer_name, theme=CODE_THEME, background_color="default").highlight(code)
        text.rstrip()
        text.justify = "default"
        text.no_wrap = False
        text.overflow = "fold"
        yield text


class _Heading(markdown.Heading):
    """A heading that is left-aligned at every level."""

    LEVEL_ALIGN: ClassVar = {}


class _ListItem(markdown.ListItem):
    """A list item with the parser's marker: rich would renumber years, and turn a minus into a bullet."""

    marker = ""

    @classmethod
    @override
    def create(cls, _: markdown.Markdown, token: Token) -> _ListItem:
        item = cls()
        item.marker = token.meta.get("marker", "")
        return item

    @override
    def render_bullet(self, console: Console, options: ConsoleOptions) -> RenderResult:
        prefix = f" {self.marker} "
        content_options = options.update(width=options.max_width - len(prefix))
        for line in console.render_lines(self.elements, content_options):
            yield from (Segment(prefix), *line, Segment.line())
            prefix = " " * len(prefix)

    @override
    def render_number(
        self, console: Console, options: ConsoleOptions, number: int, last_number: int
    ) -> RenderResult:
        return self.render_bullet(console, options)


class _Table(markdown.TableElement):
    """A table with no outer border, whose cells are never truncated."""

    @override
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.box = box.SIMPLE_HEAD
            table.show_edge = False
            table.collapse_padding = False
            for column in table.columns:
                column.overflow = "fold"  # an ellipsis would hide digits
            _disable_narrow_column_wrapping(table, options.max_width)
            yield table


def _disable_narrow_column_wrapping(table: Table, max_width: int) -> None:
    """Keep numbers in the narrow columns of `table` on one line, if the others still fit in `max_width`."""
    widths = [max(cell_len(str(cell)) for cell in (column.header, *column.cells)) for column in table.columns]
    min_widths = [
        width if width <= MAX_UNWRAPPED_COLUMN_WIDTH else MIN_WRAPPED_COLUMN_WIDTH for width in widths
    ]
    required_width = sum(min_widths) + COLUMN_GAP_WIDTH * (len(widths) - 1)
    if required_width <= max_width:
        for column, width in zip(table.columns, widths, strict=True):
            column.no_wrap = width <= MAX_UNWRAPPED_COLUMN_WIDTH


class _Markdown(markdown.Markdown):
    """Rich's Markdown renderable, with this package's parser and elements."""

    elements: ClassVar = markdown.Markdown.elements | {
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
        "heading_open": _Heading,
        "table_open": _Table,
        "list_item_open": _ListItem,
    }

    def __init__(self, source: str) -> None:
        # super().__init__ is not called, because it would build a new parser for each block.
        self.markup = source
        self.parsed = parse_markdown(source)
        self.code_theme = CODE_THEME
        self.inline_code_theme = CODE_THEME
        self.inline_code_lexer = None
        self.justify = "default"
        self.style = "none"
        self.hyperlinks = False


def render_markdown(source: str, console: Console) -> SegmentLines:
    """Return the Markdown `source` as lines for `console`, without leading or trailing blank lines."""
    renderable = _Markdown(strip_control_characters(source))
    lines = [_strip_trailing_whitespace(line) for line in console.render_lines(renderable, pad=False)]
    nonblank_indexes = [index for index, line in enumerate(lines) if line]
    if not nonblank_indexes:
        return []
    return lines[nonblank_indexes[0] : nonblank_indexes[-1] + 1]


def render_markdown_losslessly(source: str, console: Console) -> SegmentLines:
    """Return `source` as lines for `console`: as Markdown, or as plain text if Markdown would drop content.

    For example, Markdown drops the cells of a table row that have no header.
    """
    lines = render_markdown(source, console)
    safe_source = strip_control_characters(source)
    rendered_text = "".join(segment.text for line in lines for segment in line)
    if is_content_preserved(safe_source, rendered_text):
        return lines
    plain_text = Text(safe_source.strip("\n"), overflow="fold")
    return [_strip_trailing_whitespace(line) for line in console.render_lines(plain_text, pad=False)]


def _strip_trailing_whitespace(line: list[Segment]) -> list[Segment]:
    """Return `line` without trailing whitespace. Its trailing blank segments are removed in place."""
    while line and not line[-1].text.strip():
        line.pop()
    if not line:
        return line
    last_segment = line[-1]
    return [*line[:-1], Segment(last_segment.text.rstrip(), last_segment.style)]
