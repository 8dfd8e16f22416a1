"""The lines, markers and colours of a comparison chart."""

from decimal import Decimal

import pytest

from chat_tools.charts import BRAILLE_CODES, COLOURS_BY_MARKER, draw_comparison


def make_series(start, slope, point_count=100):
    return {f"{index:03}": Decimal(start + slope * index) for index in range(point_count)}


def list_canvas_rows(chart):
    return [row[:-1].replace("┤", "│").partition("│")[2] for row in chart.plain.splitlines()[1:-2]]


@pytest.mark.parametrize("width", [60, 110])
@pytest.mark.parametrize("line_count", [2, 3, 6])
def test_each_line_is_braille_with_its_own_marker_and_colour(line_count, width):
    chart = draw_comparison([make_series(-100 * index, 0) for index in range(line_count)], width)
    rows = [row for row in list_canvas_rows(chart) if row.strip()]
    assert [row[-1] for row in rows] == list(COLOURS_BY_MARKER)[:line_count]
    assert max(map(len, chart.plain.splitlines())) == width
    for row, (marker, colour) in zip(rows, COLOURS_BY_MARKER.items(), strict=False):
        assert 4 <= row.count(marker) <= 10
        assert all(ord(character) in BRAILLE_CODES for character in row.replace(marker, ""))
        start = chart.plain.index(row)
        styles = {span.style for span in chart.spans if start <= span.start < start + len(row)}
        assert styles == {colour, f"bold {colour}"}


def test_identical_lines_show_every_marker_at_their_end():
    rows = list_canvas_rows(draw_comparison([make_series(100, 0)] * 6, 60))
    assert {row[-6:] for row in rows if row.strip()} == {"".join(reversed(COLOURS_BY_MARKER))}


def test_end_marker_is_at_the_last_value_of_a_steep_line():
    rows = list_canvas_rows(
        draw_comparison([make_series(100, 0) | {"099": Decimal(0)}, make_series(50, 0)], 60)
    )
    assert rows[-1].endswith("•")


def test_shorter_line_keeps_the_common_scale():
    rows = list_canvas_rows(draw_comparison([make_series(0, 1), make_series(99, 0, point_count=50)], 110))
    assert rows[0].rindex("+") == pytest.approx(len(rows[0]) / 2, abs=2)


@pytest.mark.parametrize("width", [1, 8, 12])
def test_narrow_chart_is_drawn(width):
    assert draw_comparison([make_series(0, 1)] * 6, width) is not None
