"""Draws line charts in braille. plotext loads on first use, so that start-up does not wait for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

lazy import plotext
lazy from rich.text import Text

from chat_tools.formatting import format_number
from chat_tools.quantity import to_decimal

type Line = Mapping[int, float]  # values by the index of their label

CHART_HEIGHT = 12
COMPARISON_HEIGHT = 16
MAX_CHART_WIDTH = 110
MARKER_INTERVAL = 12  # in columns
# The lines of a comparison have different markers, so that they can be distinguished without colour.
COLOURS_BY_MARKER = {"•": "cyan", "+": "magenta", "o": "green", "x": "red", "#": "blue", "*": "default"}
BRAILLE_CODES = range(0x2801, 0x2900)  # the low byte has one bit for each dot


class Cell(NamedTuple):
    column: int
    row: int


class Axes(NamedTuple):
    """The size and scale of a chart. Lines that are rendered on equal axes can be overlaid."""

    labels: Sequence[str]
    low: float
    high: float
    width: int
    height: int

    def render_line(self, line: Line) -> list[str]:
        """Return the rows of a chart of `line`, without colour."""
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        width = min(self.width, MAX_CHART_WIDTH)
        figure.plot_size(width, self.height)
        figure.draw(figure.signal(list(line), list(line.values()), marker="braille").lines())
        # The outermost ticks also set the limits of each axis.
        interval_count = max(1, width // 24 - 1)
        last_index = len(self.labels) - 1
        x_ticks = sorted({round(step * last_index / interval_count) for step in range(interval_count + 1)})
        figure.ruler("x").ticks(x_ticks, [self.labels[tick] for tick in x_ticks])
        y_ticks = sorted({self.low, (self.low + self.high) / 2, self.high})
        figure.ruler("y").ticks(y_ticks, [format_number(to_decimal(tick)) for tick in y_ticks])
        return [row.rstrip() for row in figure.build().string(colorless=True).splitlines()]


def draw_chart(labels: Sequence[str], values: Sequence[Decimal], width: int, colour: str) -> Text:
    """Return a line chart of `values`, with one of `labels` for each."""
    line = dict(enumerate(map(float, values)))
    axes = Axes(labels, min(line.values()), max(line.values()), width, CHART_HEIGHT)
    rows = axes.render_line(line)
    return _overlay_cells(rows, {cell: (chr(code), colour) for cell, code in _find_dots(rows).items()})


def draw_comparison(series: Sequence[Mapping[str, Decimal]], width: int) -> Text:
    """Return a chart with a marked line for each of `series`, which map sortable labels to values."""
    labels = sorted({label for points in series for label in points})
    values = [float(value) for points in series for value in points.values()]
    axes = Axes(labels, min(values), max(values), width, COMPARISON_HEIGHT)
    cells_by_marker: dict[str, list[Cell]] = {}
    codes: dict[Cell, int] = {}
    overlay: dict[Cell, tuple[str, str]] = {}
    for points, (marker, colour) in zip(series, COLOURS_BY_MARKER.items(), strict=False):
        line = {index: float(points[label]) for index, label in enumerate(labels) if label in points}
        rows = axes.render_line(line)
        dots = _find_dots(rows)
        for cell, code in dots.items():
            codes[cell] = codes.get(cell, 0) | code
            overlay[cell] = (chr(codes[cell]), colour)
        # A steep line has several cells in its last column, so its last point is located separately.
        end_cells = _find_dots(axes.render_line({max(line): line[max(line)]}))
        cells_by_marker[marker] = [*end_cells, *sorted(dots, reverse=True)]
    for cell, marker in _position_markers(cells_by_marker).items():
        overlay[cell] = (marker, f"bold {COLOURS_BY_MARKER[marker]}")
    return _overlay_cells(rows, overlay)


def _find_dots(rows: Sequence[str]) -> dict[Cell, int]:
    """Return the code point of each braille character in `rows`."""
    return {
        Cell(column, row): ord(character)
        for row, text in enumerate(rows)
        for column, character in enumerate(text)
        if ord(character) in BRAILLE_CODES
    }


def _position_markers(cells_by_marker: Mapping[str, Sequence[Cell]]) -> dict[Cell, str]:
    """Return markers at the end of each line and at intervals along it. Its cells are listed end first."""
    line_counts = Counter(cell for cells in cells_by_marker.values() for cell in set(cells))
    markers: dict[Cell, str] = {}
    for marker, cells in cells_by_marker.items():
        if end := next((cell for cell in cells if cell not in markers), None):
            markers[end] = marker
    for marker, cells in cells_by_marker.items():
        columns = [cell.column for cell in cells]
        first_column, last_column = min(columns, default=0), max(columns, default=0)
        for column in range(last_column - MARKER_INTERVAL, first_column, -MARKER_INTERVAL):
            nearby_cells = [cell for cell in cells if abs(cell.column - column) <= MARKER_INTERVAL // 3]
            # A marker is clearest in a cell that no other line crosses.
            ranked_cells = sorted(
                (line_counts[cell], abs(cell.column - column), cell) for cell in nearby_cells
            )
            if best := next((cell for *_, cell in ranked_cells if cell not in markers), None):
                markers[best] = marker
    return markers


def _overlay_cells(rows: Sequence[str], overlay: Mapping[Cell, tuple[str, str]]) -> Text:
    """Return `rows` dimmed, except where `overlay` has a character and its style."""
    chart = Text(no_wrap=True)
    for row, text in enumerate(rows):
        parts = [overlay.get(Cell(column, row), (character, "dim")) for column, character in enumerate(text)]
        for style, run in groupby(parts, lambda part: part[1]):
            chart.append("".join(character for character, _ in run), style)
        chart.append("\n")
    chart.rstrip()
    return chart
