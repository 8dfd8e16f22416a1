"""The complete record of one conversation."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

from chat_cli.conversation.storage.database import StoreError
from chat_cli.conversation.storage.serialization import DOCUMENT_FIELD
from chat_cli.conversation.storage.store import ConversationStore
from chat_cli.events import Notice
from chat_cli.turns import Turn
from chat_tools.context import Document


class ConversationRecord:
    """All turns of one conversation: in the store, or in memory while they cannot be saved."""

    def __init__(self, store: ConversationStore, saved_id: str = "") -> None:
        """Open the conversation `saved_id` in `store`, or by default start a new one."""
        self.store = store
        self.id = saved_id or os.urandom(4).hex()
        self.is_saved = bool(saved_id)
        self.unsaved_turns = store.backlog.get(self.id, {})
        self._resumed_at = datetime.now(UTC) if saved_id else None
        self._local_turn_keys: set[str] = set()  # of the turns that were added through this record
        self._removed_turn_keys: set[str] = set()
        self._is_store_failing = False

    def save(self, turn: Turn) -> list[Notice]:
        """Save `turn` and all unsaved turns. Return a notice only when saving starts to fail or recovers."""
        self.unsaved_turns[turn.key] = turn
        self._local_turn_keys.add(turn.key)
        if not self.store.is_writable:
            return []
        was_failing = self._is_store_failing
        previous_unsaved_count = len(self.unsaved_turns)
        try:
            self.store.save_all(self.id, self.unsaved_turns)
        except StoreError as error:
            self._is_store_failing = True
            warning = Notice(f"{error} The chat goes on unsaved; /export keeps a copy.", is_warning=True)
            return [] if was_failing else [warning]
        finally:
            self.is_saved |= len(self.unsaved_turns) < previous_unsaved_count
        self._is_store_failing = False
        return [Notice("Saving works again, and nothing was lost.", is_warning=True)] if was_failing else []

    def remove(self, turn: Turn, keep_inputs: bool = False) -> None:
        """Delete `turn` and, unless `keep_inputs` is true, its question from the prompt's input history."""
        if self.store.is_writable and self.is_saved:
            self.store.delete(self.id, turn.key, keep_inputs)
        self.unsaved_turns.pop(turn.key, None)
        self._removed_turn_keys.add(turn.key)

    def get_last_turn(self) -> Turn | None:
        """Return the last turn, or None. Turns that another process has added meanwhile are skipped."""

        def is_known_turn(turn: Turn) -> bool:
            if turn.key in self._local_turn_keys:
                return True
            return bool(self._resumed_at and turn.start_time <= self._resumed_at)

        return next(filter(is_known_turn, self.iter_turns(newest_first=True)), None)

    def find_document(self) -> Document:
        """Return the file or piped text that a turn attached most recently, or else an empty Document."""
        turns = self.iter_turns(newest_first=True, substring=f'"{DOCUMENT_FIELD}":')
        return next((turn.document for turn in turns if turn.document), Document())

    def iter_turns(self, newest_first: bool = False, substring: str = "") -> Iterator[Turn]:
        """Yield the turns. Saved turns whose stored JSON lacks `substring` are skipped without parsing."""
        stored_turns = self.store.iter_turns(self.id, newest_first, substring) if self.is_saved else iter(())
        saved_turns = (
            turn
            for turn in stored_turns
            if turn.key not in self.unsaved_turns and turn.key not in self._removed_turn_keys
        )
        unsaved_turns = list(self.unsaved_turns.values())
        if newest_first:
            return chain(reversed(unsaved_turns), saved_turns)
        return chain(saved_turns, unsaved_turns)
