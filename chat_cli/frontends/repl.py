"""The interactive front end: a loop that reads a line and shows its response."""

import sys
from collections.abc import Callable
from contextlib import suppress

from chat_cli import __version__, concurrency
from chat_cli.display import keyboard
from chat_cli.display.plain import PlainDisplay
from chat_cli.events import Answer, Notice
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.dispatcher import ExitRequested, dispatch_line
from chat_cli.frontends.commands.history import format_recap
lazy from chat_cli.frontends.line_editor import create_line_editor

PROMPT = "you › "


def run_repl(chat: Chat) -> int:
    """Answer typed lines in `chat` until the user exits, and return the exit status."""
    print(f"chat-cli {__version__} · ask about stocks, weather or time, or type /help", file=sys.stderr)
    if chat.session.record.is_saved:
        chat.show_events([Answer(format_recap(chat))])
    read_line = _create_line_reader(chat)
    with suppress(EOFError, ExitRequested):
        while True:
            try:
                line = read_line()
            except KeyboardInterrupt:
                continue
            if line.strip().lower() in ("exit", "quit"):
                break
            try:
                if line.strip():
                    with chat.display.hold_keyboard_input():
                        chat.show_response(dispatch_line(chat, line))
            except KeyboardInterrupt:
                chat.display.show_event(Notice("Stopped."))
    if chat.session.record.is_saved:
        print(f"To continue: chat-cli --resume {chat.session.record.id}", file=sys.stderr)
    return 0


def _create_line_reader(chat: Chat) -> Callable[[], str]:
    """Return a function that prompts for a line, with the line editor if the display of `chat` allows it."""
    preloaded_model = None

    def start_preloading() -> None:
        """Start `_preload_chat` in the background, once for each model that the session uses."""
        nonlocal preloaded_model
        if preloaded_model is not chat.session.model:
            preloaded_model = chat.session.model
            concurrency.start_task(lambda: _preload_chat(chat))

    if not isinstance(chat.display, PlainDisplay):
        # On Windows, there are consoles that prompt_toolkit cannot drive.
        with suppress(Exception):
            return create_line_editor(chat, PROMPT, start_preloading)

    def read_plain_line() -> str:
        """Prompt on stderr and return a line, without the line editor. Raise EOFError at the end of input."""
        start_preloading()
        print(PROMPT, end="", file=sys.stderr, flush=True)
        line = keyboard.get_input_stream().readline()
        if not line:
            raise EOFError
        return line.rstrip("\n")

    return read_plain_line


def _preload_chat(chat: Chat) -> None:
    """Load the libraries, tools and model of `chat` now, so that the first answer is not delayed."""
    chat.display.preload_libraries()
    chat.session.warm()
