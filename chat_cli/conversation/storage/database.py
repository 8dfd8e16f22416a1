"""The SQLite file: its schema, connections and transactions, and the conversion of errors to StoreError."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chat_cli.errors import ChatError

SCHEMA_VERSION = 1
SCHEMA_STATEMENTS = (
    "CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, updated REAL NOT NULL)",
    "CREATE INDEX conversations_by_time ON conversations (updated)",
    "CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE,"
    " conversation TEXT NOT NULL, data TEXT NOT NULL)",
    "CREATE INDEX turns_by_conversation ON turns (conversation, id)",
    "CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2')",
    "CREATE TABLE inputs (id INTEGER PRIMARY KEY, line TEXT NOT NULL)",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
BUSY_TIMEOUT_SECONDS = 5
LOCKLESS_VFS_NAME = "win32-none" if os.name == "nt" else "unix-none"


class StoreError(ChatError):
    """The database cannot be read or written."""


class Database:
    """A thread-safe SQLite database that opens the file at `path` on first use."""

    def __init__(self, path: Path, is_writable: bool) -> None:
        self.path = path
        self.is_writable = is_writable
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _open_transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a transaction, which takes the write lock if `write` is true.

        SQLite and OS errors, including those in the block, are raised as StoreError.
        """
        if write and not self.is_writable:
            raise StoreError("Nothing saved can be changed under --no-save.")
        try:
            with self._lock:
                connection = self._get_connection() if write else self._get_read_connection()
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
        except (sqlite3.OperationalError, OSError) as error:
            reason = getattr(error, "strerror", None) or error
            raise StoreError(
                f"Cannot use {self.path} ({reason}); check the disk's space and permissions."
            ) from None
        except sqlite3.DatabaseError:
            raise StoreError(
                f"{self.path} is damaged and was left as it is; move it aside to save again."
            ) from None

    def _get_connection(self) -> sqlite3.Connection:
        """Return the shared connection, opening it on first use."""
        self._connection = self._connection or self._open_connection()
        return self._connection

    def _get_read_connection(self) -> sqlite3.Connection:
        """Return a connection for reading: to an empty in-memory database if the file is missing or empty."""
        if not self._connection and not _has_content(self.path):  # a read must not create the file
            return _create_schema(sqlite3.connect(":memory:", isolation_level=None))
        try:
            return self._get_connection()
        except sqlite3.OperationalError:
            return self._open_read_only_connection()

    def _open_read_only_connection(self) -> sqlite3.Connection:
        """Return a connection that needs no shared-memory file, which a full or read-only disk prevents."""
        has_write_ahead_log = _has_content(self.path.with_name(f"{self.path.name}-wal"))
        uri_query = f"mode=ro&vfs={LOCKLESS_VFS_NAME}" if has_write_ahead_log else "immutable=1"
        connection = sqlite3.connect(
            f"{self.path.absolute().as_uri()}?{uri_query}", uri=True, isolation_level=None
        )
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
        self._read_schema_version(connection)
        return connection

    def _read_schema_version(self, connection: sqlite3.Connection) -> int:
        """Return the schema version of `connection`, or 0 if the database is empty.

        Raise StoreError for a newer version, and sqlite3.DatabaseError for another program's database.
        """
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, schema_object_count = connection.execute(query).fetchone()
        if version > SCHEMA_VERSION:
            raise StoreError(
                f"{self.path} is from a newer chat-cli and was left as it is; upgrade to use it."
            )
        if schema_object_count and not version:
            raise sqlite3.DatabaseError
        return int(version)

    def _truncate_write_ahead_log(self) -> None:
        """Checkpoint and truncate SQLite's write-ahead log, which holds old copies of changed rows."""
        with self._lock, suppress(sqlite3.OperationalError):  # close() checkpoints again
            self._get_connection().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open_connection(self) -> sqlite3.Connection:
        """Return a new connection, creating any missing schema and, if `is_writable`, the file."""
        if self.is_writable and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(
            self.path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            version = self._read_schema_version(connection)
            if self.is_writable:
                _enable_write_ahead_log(connection)
            connection.execute("PRAGMA secure_delete = ON")
            return connection if version else _create_schema(connection)
        except BaseException:
            connection.close()
            raise


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _enable_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switch `connection` to WAL mode, in which a commit survives a kill without waiting for a sync."""
    # The switch does not wait for locks. A process that holds one is making the same switch.
    with suppress(sqlite3.OperationalError):
        if connection.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",):
            connection.execute("PRAGMA synchronous = NORMAL")


def _create_schema(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Create the tables in `connection` unless they exist, and return it."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have created the schema before this one acquired the lock.
        if connection.execute("PRAGMA user_version").fetchone() == (0,):
            for statement in SCHEMA_STATEMENTS:
                connection.execute(statement)
    return connection
