"""The components of cards. rich loads on first use, so that start-up does not wait for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

lazy from rich.cells import cell_len
lazy from rich.columns import Columns
lazy from rich.console import Group, RenderableType
lazy from rich.style import Style
lazy from rich.table import Table
lazy from rich.text import Text

from chat_tools.formatting import format_change, join_with_dots, truncate_text

type Drawing = RenderableType
type Row = Mapping[str, Text | str]  # cells by column heading

COLUMN_GAP = 2
MIN_TRUNCATED_WIDTH = 12


def draw_text(*parts: str | tuple[str, str] | Text) -> Text:
    """Concatenate `parts`. A tuple is a string and its rich style."""
    return Text.assemble(*parts)


def draw_bold(text: str, link: str | None = None) -> Text:
    return Text(text, Style(bold=True, link=link))


def draw_dim(*parts: str | None) -> Text:
    """Return the non-empty `parts`, dimmed and joined with middle dots."""
    return draw_text((join_with_dots(*parts), "dim"))


def draw_change(percent: Decimal | None) -> Text:
    """Return `percent` in colour after an arrow, or empty text for None."""
    if percent is None:
        return draw_text()
    return draw_text((format_change(percent), get_change_colour(percent)))


def get_change_colour(change: Decimal) -> str:
    return "red" if change < 0 else "green"


def draw_stack(*parts: Drawing) -> Drawing:
    return Group(*parts)


def draw_columns(parts: Iterable[Drawing]) -> Drawing:
    return Columns(parts, padding=(1, 4))


def stack_cards[Item](draw_card: Callable[[Item, int], Drawing]) -> Callable[[list[Item], int], Drawing]:
    """Return a `Guide.card` function that calls `draw_card` for each result, with blank lines between."""

    def draw_cards(results: list[Item], width: int) -> Drawing:
        parts = [draw_card(results[0], width)]
        for result in results[1:]:
            parts += [draw_text(), draw_card(result, width)]
        return draw_stack(*parts)

    return draw_cards


def select_columns(rows: Sequence[Row], width: int, optional: Sequence[str]) -> list[str]:
    """Return the non-empty columns of `rows`, dropping `optional` ones in order until they fit `width`."""
    widths = {}
    for heading in rows[0]:
        if cell_width := _measure_column(rows, heading):
            widths[heading] = max(cell_width, len(heading.strip())) + COLUMN_GAP
    for heading in optional:
        if sum(widths.values()) - COLUMN_GAP > width:
            widths.pop(heading, None)
    return list(widths)


def _measure_column(rows: Sequence[Row], heading: str) -> int:
    return max(cell_len(str(row[heading])) for row in rows)


def table(
    rows: Sequence[Row], width: int, optional: Sequence[str] = (), right_aligned: Sequence[str] = ()
) -> Drawing:
    """Return a table of `rows`. To fit `width`, it drops its `optional` columns before it wraps a cell."""
    headings = select_columns(rows, width, optional)
    drawing = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        is_right_aligned = heading in right_aligned
        drawing.add_column(heading.strip(), justify="right" if is_right_aligned else "left", overflow="fold")
    for row in rows:
        drawing.add_row(*(draw_text(row[heading]) for heading in headings))
    return drawing


def truncate_column(rows: Sequence[Row], width: int, optional: Sequence[str], heading: str) -> list[Row]:
    """Return `rows` with the plain-text column `heading` truncated to fit `width`.

    The columns that precede `heading` in `optional` are assumed to be dropped first.
    """
    other_headings = set(select_columns(rows, width, optional[: optional.index(heading)])) - {heading}
    used_width = sum(max(len(other), _measure_column(rows, other)) + COLUMN_GAP for other in other_headings)
    max_length = max(MIN_TRUNCATED_WIDTH, width - used_width)
    return [{**row, heading: truncate_text(str(row[heading]), max_length)} for row in rows]
