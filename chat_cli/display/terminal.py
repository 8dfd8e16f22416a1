"""The terminal display. It imports rich on first use, so that the prompt does not wait for it."""

import sys
from contextlib import AbstractContextManager
from functools import cached_property
from typing import override

from chat_cli.display import keyboard
from chat_cli.display.base import Display, translate_output_errors
from chat_cli.events import Event
lazy from chat_cli.display.screen import Screen, preload_renderer


class TerminalDisplay(Display):
    """Draws Markdown, cards and progress through a lazily created Screen."""

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self)

    @override
    def render_event(self, event: Event) -> None:
        self._screen.show_event(event)

    @override
    @translate_output_errors()
    def log_line(self, line: str, style: str = "dim") -> None:
        """Print `line` on the screen in the rich `style`, or write it to stderr if that is redirected."""
        if sys.stderr.isatty():
            self._screen.log_line(line, style)
        else:
            super().log_line(line)

    @override
    def finish_pending_output(self) -> None:
        self._screen.flush()

    @override
    def hold_keyboard_input(self) -> AbstractContextManager[None]:
        return keyboard.hold_input(self.output)

    @override
    def preload_libraries(self) -> None:
        preload_renderer()
