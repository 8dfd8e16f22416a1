"""Saved conversations in SQLite. docs/conversations.md describes the format."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chat_cli.conversation.storage.database import Database, StoreError
from chat_cli.conversation.storage.serialization import deserialize_turn, serialize_turn
from chat_cli.errors import ChatError
from chat_cli.redaction import dump_redacted_json, redact_text
from chat_cli.text import format_single_line, strip_control_characters
from chat_cli.turns import Turn

# The data is selected as bytes, so that one row of invalid UTF-8 does not fail the query.
TURNS_QUERY = "SELECT id, key, CAST(data AS BLOB) FROM turns WHERE conversation = ? AND instr(data, ?)"
EARLIER_TURNS_QUERY = f"{TURNS_QUERY} AND id < ? ORDER BY id DESC LIMIT ?"
LATER_TURNS_QUERY = f"{TURNS_QUERY} AND id > ? ORDER BY id LIMIT ?"
HAS_RESUMABLE_TURN_CONDITION = """EXISTS (
    SELECT 1 FROM turns WHERE conversation = conversations.id AND json_valid(data)
    AND json_extract(data, '$.failed') IS NOT true AND json_extract(data, '$.job') IS NOT true
)"""
MAX_INPUT_HISTORY_COUNT = 1000
MAX_TITLE_LENGTH = 80
PAGE_ROW_COUNT = 200


class ConversationSummary(NamedTuple):
    id: str
    title: str
    updated: float  # a Unix timestamp


class ConversationStore(Database):
    """Conversations and input history. Each turn is a row, so processes never overwrite each other."""

    def __init__(self, path: Path, is_writable: bool = True) -> None:
        super().__init__(path, is_writable)
        self.backlog: dict[str, dict[str, Turn]] = {}  # unsaved turns, by conversation ID and turn key
        self.deletion_count = 0

    def save(self, conversation_id: str, turn: Turn) -> None:
        """Insert or update `turn` in the conversation `conversation_id`, and index its text for search."""
        search_text = "\n".join([turn.question, *map(str, turn.calls), *(step.text for step in turn.steps)])
        with self._open_transaction(write=True) as connection:
            connection.execute(
                "INSERT INTO conversations VALUES (?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET updated = excluded.updated",
                (conversation_id, format_single_line(turn.question, MAX_TITLE_LENGTH), time.time()),
            )
            connection.execute(
                "INSERT INTO turns VALUES (NULL, ?, ?, ?)"
                " ON CONFLICT (key) DO UPDATE SET data = excluded.data",
                (turn.key, conversation_id, dump_redacted_json(serialize_turn(turn))),
            )
            connection.execute(
                "REPLACE INTO words (rowid, text) SELECT id, ? FROM turns WHERE key = ?",
                (redact_text(search_text), turn.key),
            )

    def iter_turns(
        self, conversation_id: str, newest_first: bool = False, substring: str = ""
    ) -> Iterator[Turn]:
        """Yield the turns of `conversation_id` whose stored JSON contains `substring`."""
        query = EARLIER_TURNS_QUERY if newest_first else LATER_TURNS_QUERY
        last_row_id = 2**62 if newest_first else 0
        while True:
            with self._open_transaction() as connection:
                rows = connection.execute(
                    query, (conversation_id, substring, last_row_id, PAGE_ROW_COUNT)
                ).fetchall()
            yield from (deserialize_turn(key, data) for _, key, data in rows)
            if len(rows) < PAGE_ROW_COUNT:
                return
            last_row_id = rows[-1][0]

    def flush_backlog(self) -> int:
        """Retry saving the turns whose earlier save failed, and return the number that are still unsaved."""
        with suppress(StoreError):
            for conversation_id, turns in list(self.backlog.items()):
                self.save_all(conversation_id, turns)
        return sum(map(len, self.backlog.values()))

    def save_all(self, conversation_id: str, unsaved_turns: dict[str, Turn]) -> None:
        """Save each of `unsaved_turns` in the conversation `conversation_id`, and remove it from that dict.

        If StoreError is raised, the remaining turns are kept for `flush_backlog` to retry.
        """
        self.backlog[conversation_id] = unsaved_turns
        for key, turn in list(unsaved_turns.items()):
            self.save(conversation_id, turn)
            unsaved_turns.pop(key, None)
        self.backlog.pop(conversation_id, None)

    def delete(self, conversation_id: str, turn_key: str | None = None, keep_inputs: bool = False) -> None:
        """Erase the turn `turn_key`, or all of `conversation_id` if that is None, even from the SQLite WAL.

        The erased questions are removed from the input history too, unless `keep_inputs` is true.
        """
        from_clause = "FROM turns WHERE conversation = :conversation AND key = coalesce(:key, key)"
        parameters = {"conversation": conversation_id, "key": turn_key}
        with self._open_transaction(write=True) as connection:
            if not keep_inputs:
                rows = connection.execute(f"SELECT key, CAST(data AS BLOB) {from_clause}", parameters)
                turns = (deserialize_turn(key, data) for key, data in rows)
                questions = {strip_control_characters(turn.question).strip() for turn in turns}
                _delete_inputs(connection, questions)
            connection.execute(f"DELETE FROM words WHERE rowid IN (SELECT id {from_clause})", parameters)
            connection.execute(f"DELETE {from_clause}", parameters)
            _update_title(connection, conversation_id)
            # The full-text index retains deleted terms until it is optimized.
            connection.execute("INSERT INTO words (words) VALUES ('optimize')")
        if not turn_key:
            self.backlog.pop(conversation_id, None)
        self.deletion_count += 1
        self._truncate_write_ahead_log()

    def find_latest_id(self, other_than: str) -> str | None:
        """Return the ID of the latest conversation whose ID is not `other_than`, or None if there is none.

        A conversation with only failed turns or --jobs turns is chosen only as a last resort.
        """
        with self._open_transaction() as connection:
            for condition in (HAS_RESUMABLE_TURN_CONDITION, "true"):
                query = f"SELECT id FROM conversations WHERE id != ? AND {condition} ORDER BY updated DESC"
                if row := connection.execute(f"{query} LIMIT 1", (other_than,)).fetchone():
                    return str(row[0])
        return None

    def list_recent(self, search_text: str = "", max_count: int = 20) -> list[ConversationSummary]:
        """Return up to `max_count` conversations, newest first, that have a turn that matches `search_text`.

        Each search term must be a prefix of a word in the turn. An empty `search_text` matches every turn.
        """
        escaped_terms = [term.replace('"', '""') for term in format_single_line(search_text).split()]
        search_query = " ".join(f'"{term}"*' for term in escaped_terms)
        where_clause = ""
        if search_query:
            where_clause = (
                "WHERE id IN (SELECT conversation FROM turns WHERE id IN (SELECT rowid FROM words(:search)))"
            )
        query = f"SELECT * FROM conversations {where_clause} ORDER BY updated DESC LIMIT :limit"
        with self._open_transaction() as connection:
            rows = connection.execute(query, {"search": search_query, "limit": max_count})
            return [ConversationSummary(*row) for row in rows]

    def resolve_id(self, prefix: str) -> str:
        """Return the conversation ID that starts with `prefix`. Raise ChatError unless exactly one does."""
        with self._open_transaction() as connection:
            bounds = (prefix.lower(), f"{prefix.lower()}~")
            rows = connection.execute(
                "SELECT id FROM conversations WHERE id BETWEEN ? AND ? LIMIT 2", bounds
            ).fetchall()
        if not rows:
            raise ChatError(f"No saved conversation has the ID “{prefix}”; /history lists them.")
        if len(rows) > 1:
            raise ChatError(f"More than one saved conversation starts with “{prefix}”; /history lists them.")
        return str(rows[0][0])

    def list_inputs(self) -> list[str]:
        """Return the input history, newest first, or an empty list if the store has failed."""
        # A store error is reported when the turn is saved.
        with suppress(StoreError), self._open_transaction() as connection:
            return [line for (line,) in connection.execute("SELECT line FROM inputs ORDER BY id DESC")]
        return []

    def add_input(self, line: str) -> None:
        """Add `line`, redacted, to the input history, and prune the oldest lines. Ignore StoreError."""
        with suppress(StoreError), self._open_transaction(write=True) as connection:
            cursor = connection.execute("INSERT INTO inputs (line) VALUES (?)", (redact_text(line),))
            connection.execute(
                "DELETE FROM inputs WHERE id <= ? - ?", (cursor.lastrowid, MAX_INPUT_HISTORY_COUNT)
            )


def _delete_inputs(connection: sqlite3.Connection, questions: set[str]) -> None:
    """Delete each entry of the input history that is one of `questions`, or has one of them as a line."""
    for input_id, line in connection.execute("SELECT id, line FROM inputs").fetchall():
        if not questions.isdisjoint(part.strip() for part in (line, *line.splitlines())):
            connection.execute("DELETE FROM inputs WHERE id = ?", (input_id,))


def _update_title(connection: sqlite3.Connection, conversation_id: str) -> None:
    """Set the title of `conversation_id` to its first question, or delete its row if it has no turns."""
    if first_row := connection.execute(LATER_TURNS_QUERY, (conversation_id, "", 0, 1)).fetchone():
        _, key, data = first_row
        title = format_single_line(deserialize_turn(key, data).question, MAX_TITLE_LENGTH)
        connection.execute("UPDATE conversations SET title = ? WHERE id = ?", (title, conversation_id))
    else:
        connection.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,))
