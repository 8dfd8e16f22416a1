"""Rendering of cards. They use tool results only, so they are correct whatever the model says."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from itertools import groupby
from typing import Any

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.segment import Segments

from chat_cli.events import Card
from chat_cli.text import format_single_line

INDENT_WIDTH = 2
MAX_STRING_LENGTH = 2000


def render_cards(cards: Sequence[Card], console: Console) -> Iterator[RenderableType]:
    """Yield the drawings of the tool results in `cards`, sized for `console`.

    Adjacent cards with the same `draw` function share one drawing, or an error message if `draw` raises.
    """
    for draw, group in groupby(cards, lambda card: card.draw):
        results = [_sanitize_strings(card.data) for card in group]
        try:
            drawing = draw(results, console.width - INDENT_WIDTH)
            padded_drawing = Padding(drawing, (1, 0, 1, INDENT_WIDTH), expand=False)
            yield Segments(list(console.render(padded_drawing)))
        except Exception as error:  # a user's card must not end the chat
            yield format_single_line(f"A card could not be drawn ({type(error).__name__}: {error}).")


def _sanitize_strings(value: Any) -> Any:
    """Return `value`, JSON data or a typed result, with each string redacted and on one line."""
    if isinstance(value, Enum):
        return value
    if isinstance(value, str):
        return format_single_line(value, MAX_STRING_LENGTH)
    if isinstance(value, dict):
        return {_sanitize_strings(key): _sanitize_strings(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        build_sequence = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return build_sequence(map(_sanitize_strings, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{field.name: _sanitize_strings(getattr(value, field.name)) for field in fields(value)}
        )
    return value
