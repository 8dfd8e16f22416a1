"""Draw docs/screenshot.svg from the real program in a pseudo-terminal: python -m scripts.screenshot

The model is scripted and the services are the tests' fakes, so every number is made up.
"""

import io
import time
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import override

from pyte.screens import Char
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

from benchmarks.environment import open_environment
from tests.fakes import markets
from tests.fakes.model import make_call_reply, make_text_reply
from tests.fakes.terminal import Terminal

COLUMN_COUNT = 100
RICH_COLORS = {"brown": "yellow", "brightblack": "grey58"}  # keyed by the names that pyte uses
SVG_TEMPLATE = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{font: {char_height}px "DejaVu Sans Mono", Menlo, monospace}}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g></svg>
"""


class DimTextTerminal(Terminal):
    """Renders dim text as grey, because the emulator has no dim attribute."""

    @override
    def render_output(self, data: bytes) -> None:
        super().render_output(data.replace(b"\x1b[2m", b"\x1b[90m"))


def convert_cells_to_text(cells: Iterable[Char]) -> Text:
    """Return `cells` as styled text with one span per word, so that a viewer's font cannot shift a column."""
    text = Text()
    for (color, is_bold, _), span_cells in groupby(
        cells, lambda cell: (cell.fg, cell.bold, cell.data == " ")
    ):
        characters = "".join(cell.data for cell in span_cells)
        style = Style(color=RICH_COLORS.get(color, color), bold=is_bold) if characters.strip() else None
        text.append(characters, style)
    return text


def describe_price_change(symbol: str) -> str:
    """Return a phrase such as "rose 1.20% to **$10.5**" for the fake quote of `symbol`."""
    quote = markets.make_quote(symbol)
    percent = quote["regularMarketChangePercent"]
    return f"{'rose' if percent > 0 else 'fell'} {abs(percent):.2f}% to **${quote['regularMarketPrice']}**"


def main() -> None:
    with (
        open_environment() as environment,
        closing(DimTextTerminal(environment.build_command(), COLUMN_COUNT, 60)) as terminal,
    ):
        netflix_change = describe_price_change("NFLX")
        environment.model.enqueue_replies(
            make_call_reply("get_quote", symbols=["Salesforce", "Netflix"]),
            make_text_reply(f"Salesforce {describe_price_change('CRM')}, and Netflix {netflix_change}."),
        )
        environment.services.delay_seconds = 0.1
        terminal.wait_for_prompt()
        time.sleep(3)  # libraries preload, as they would while the user types
        terminal.ask("How did Salesforce and Netflix close?", f"and Netflix {netflix_change.split()[0]}")
        terminal.ask("/forecast Lisbon 3", "open-meteo")
        terminal.ask("/meet Lisbon, New York tomorrow", "the meeting")
        console = Console(file=io.StringIO(), record=True, width=COLUMN_COUNT)
        for row_index in range(1, terminal.screen.cursor.y + 1):
            row = terminal.screen.buffer[row_index]
            console.print(convert_cells_to_text(row[column] for column in range(COLUMN_COUNT)))
    svg = console.export_svg(title="", theme=MONOKAI, code_format=SVG_TEMPLATE, unique_id="t")
    Path(__file__).parents[1].joinpath("docs/screenshot.svg").write_text(svg)


if __name__ == "__main__":
    main()
