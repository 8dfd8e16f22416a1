"""Saves the KV cache of the embedded server's fixed prompt on disk, so that it is computed only once."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock, Timeout

from chat_cli.events import Status
from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.models.http.stream import iter_events, parse_prompt_progress
lazy from chat_cli.models.http.client import EndpointClient

MAX_FILE_COUNT = 2  # each is up to 400 MB
LOCK_POLL_SECONDS = 0.5
MAX_STALL_SECONDS = 120  # after this long without progress, another process is taken to be suspended
PREPARING_TEXT = "preparing the model, once"


def _hash_json(data: object) -> str:
    return hashlib.sha256(dump_compact_json(data).encode()).hexdigest()[:12]


class PromptCache:
    """The saved KV caches in `directory` for one model and one set of tools. `status` reports its work."""

    def __init__(
        self, directory: Path, model_path: Path, tool_names: Sequence[str], can_write_files: bool
    ) -> None:
        self.directory = directory
        self.status: Status | None = None
        self._model_path = model_path
        self._name_prefix = _hash_json([str(model_path), sorted(tool_names)])
        self._can_write_files = can_write_files
        self._progress_path = directory.with_suffix(".progress")
        self._file_name = ""
        if can_write_files:
            with suppress(OSError):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def is_probably_saved(self) -> bool:
        """Whether a file for these tools exists. The exact prompt is known only once the server runs."""
        return any(self.directory.glob(f"{self._name_prefix}-*.state"))

    def prepare(self, client: EndpointClient, path: str, body: JsonObject, timeout_seconds: float) -> None:
        """Fill slot 0 of the server with the prompt in `body`: from its file, or by posting it to `path`.

        Of several processes that need it at once, one computes it and the others restore its file.
        """
        self._file_name = f"{self._name_prefix}-{_hash_json([self._model_path.stat().st_mtime, body])}.state"
        if self.restore(client):
            return
        # After a failure here, the first question evaluates the prompt or reports the cause.
        with suppress(RequestRejectedError, OSError), self._lock():
            if self.restore(client):
                return
            self._report_progress(Status(PREPARING_TEXT, 0.0))
            options = {"max_tokens": 1, "id_slot": 0, "stream": True, "return_progress": True}
            with client.open_stream(path, body | options) as chunks:
                for event in iter_events(chunks, timeout_seconds):
                    if status := parse_prompt_progress(event, PREPARING_TEXT):
                        self._report_progress(status)
            if self._can_write_files:
                self._save(client)

    def restore(self, client: EndpointClient) -> bool:
        """Load the prepared prompt's file into slot 0 of the server, and return whether that succeeded."""
        with suppress(RequestRejectedError, OSError):
            client.post_json("/slots/0?action=restore", {"filename": self._file_name})
            return True
        return False

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Wait while another process computes a prompt, mirrored in `status`, then hold the lock."""
        with ExitStack() as stack:
            deadline = time.monotonic() + MAX_STALL_SECONDS
            while self._can_write_files and time.monotonic() < deadline:
                try:
                    stack.enter_context(
                        FileLock(self.directory.with_suffix(".lock"), timeout=LOCK_POLL_SECONDS)
                    )
                    break
                except Timeout:
                    if (status := self._read_progress()) and status != self.status:
                        self.status = status
                        deadline = time.monotonic() + MAX_STALL_SECONDS
                except OSError:  # the directory is read-only
                    break
            yield

    def _report_progress(self, status: Status) -> None:
        self.status = status
        if self._can_write_files:
            with suppress(OSError):
                self._progress_path.write_text(json.dumps([status.progress, status.seconds_left]))

    def _read_progress(self) -> Status | None:
        with suppress(OSError, ValueError):  # the other process may be writing it
            return Status(
                "waiting while another copy prepares the model", *json.loads(self._progress_path.read_text())
            )
        return None

    def _save(self, client: EndpointClient) -> None:
        """Save slot 0 of the server atomically, and keep only the newest MAX_FILE_COUNT files."""
        cache_path = self.directory / self._file_name
        temporary_path = cache_path.with_suffix(f".{os.getpid()}")
        client.post_json("/slots/0?action=save", {"filename": temporary_path.name})
        temporary_path.replace(cache_path)
        self._progress_path.unlink(missing_ok=True)
        for path in sorted(self.directory.iterdir(), key=os.path.getmtime)[:-MAX_FILE_COUNT]:
            path.unlink()
