"""The line editor: input history, completion, a newline key and a status line."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import override

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import History
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from chat_cli import limits
from chat_cli.conversation.storage.store import ConversationStore
from chat_cli.display import keyboard
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands import dispatcher
from chat_cli.text import format_single_line, strip_control_characters
lazy from chat_tools.geo.gazetteer import normalize_place_name

STYLE = Style.from_dict({"prompt": "bold ansicyan", "bottom-toolbar": "noreverse ansibrightblack"})
MAX_COMPLETED_ARGUMENTS_LENGTH = 200


def create_line_editor(chat: Chat, prompt: str, on_render: Callable[[], None]) -> Callable[[], str]:
    """Return a function that shows `prompt` and reads an input for `chat`. Each redraw calls `on_render`."""
    key_bindings = KeyBindings()

    # Ctrl+J cannot be the newline key: an Enter typed ahead of the prompt arrives as Ctrl+J.
    @key_bindings.add("escape", "enter")
    def insert_newline(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    def format_status_line() -> str:
        storage_label = chat.session.record.id if chat.session.store.is_writable else "not saving"
        return format_single_line(f"{chat.session.model.name} · {storage_label} · Alt+Enter new line · /help")

    store = chat.session.store
    deletion_count = store.deletion_count
    editor: PromptSession[str] = PromptSession(
        [("class:prompt", prompt)],
        history=StoredHistory(store),
        completer=CommandCompleter(chat),
        complete_while_typing=Condition(lambda: editor.default_buffer.text.startswith("/")),
        key_bindings=key_bindings,
        bottom_toolbar=format_status_line,
        style=STYLE,
        reserve_space_for_menu=6,
        include_default_pygments_style=False,
        input=create_input(keyboard.get_input_stream()),
        output=create_output(chat.display.output),
    )
    editor.app.after_render += lambda _: on_render()

    def read_line() -> str:
        """Prompt for an input and return it, reloading the history first if the store has had a deletion."""
        nonlocal deletion_count
        if deletion_count != store.deletion_count:  # a History caches its lines, so it is replaced
            deletion_count = store.deletion_count
            editor.history = editor.default_buffer.history = StoredHistory(store)
        return editor.prompt()

    return read_line


class StoredHistory(History):
    """Input history that is kept in the conversation store."""

    def __init__(self, store: ConversationStore) -> None:
        super().__init__()
        self._store = store

    @override
    def load_history_strings(self) -> Iterable[str]:
        return self._store.list_inputs()

    @override
    def store_string(self, string: str) -> None:
        self._store.add_input(strip_control_characters(string)[: limits.MAX_QUESTION_LENGTH])


class CommandCompleter(Completer):
    """Completes the names and arguments of slash commands."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        # Each key of a burst requests completions for the same, final line.
        self._complete_line_cached = lru_cache(1)(self._complete_line)

    @override
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return self._complete_line_cached(document.text_before_cursor, complete_event.completion_requested)

    def _complete_line(self, line: str, is_requested: bool) -> list[Completion]:
        """Return the completions of the slash command's name or last argument in the partly typed `line`.

        An argument with no characters yet is completed only if the user pressed Tab (`is_requested`).
        """
        name, separator, arguments = line.partition(" ")
        if not name.startswith("/") or len(arguments) > MAX_COMPLETED_ARGUMENTS_LENGTH:
            return []
        if not separator:
            return [
                Completion(command_name, -len(name), display_meta=help_text)
                for command_name, (_, help_text) in dispatcher.describe_commands(self._chat.session).items()
                if command_name.startswith(name.lower())
            ]
        if arguments[-1:] in ("", " ", ",", ";") and not is_requested:
            return []
        candidates = dispatcher.list_completions(self._chat, name.lower(), arguments)
        return _match_candidates(arguments, candidates)


def _match_candidates(arguments: str, candidates: dict[str, str]) -> list[Completion]:
    """Return a Completion for each of `candidates` that starts with the last words of the typed `arguments`.

    The longest match wins: "sao p" is tried before "p". `candidates` maps each text to its description.
    """
    normalized_names = {candidate: normalize_place_name(candidate) for candidate in candidates if candidate}
    for word_boundary in re.finditer(r"^|(?<=[ ,;])(?! )", arguments):
        suffix = arguments[word_boundary.start() :]
        normalized_suffix = normalize_place_name(suffix)
        completions = [
            Completion(candidate, -len(suffix), display_meta=format_single_line(candidates[candidate], 60))
            for candidate, normalized_name in normalized_names.items()
            if normalized_name.startswith(normalized_suffix)
        ]
        if completions:
            return completions
    return []
