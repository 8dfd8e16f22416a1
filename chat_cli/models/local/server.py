"""Runs llama.cpp's server in a child process, which isolates the chat from its crashes, logs and signals."""

import json
import secrets
import subprocess
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from chat_cli.models.local.child_process import describe_exit_status, start_python_process

WORKER_SCRIPT_PATH = Path(__file__).with_name("server_worker.py")
STDERR_TAIL_LINES = 8  # llama.cpp logs about six more lines after the root cause
MAX_STDERR_LINE_LENGTH = 200


class ServerStartError(Exception):
    """The child process failed. The message has its exit status and the end of its stderr."""


def _start_worker(*arguments: str) -> subprocess.Popen[str]:
    """Start server_worker.py in a child process with `arguments`, merging its stderr into stdout."""
    # Spin-waiting OpenMP threads make the server several times slower if another process is busy.
    environment = {"OMP_WAIT_POLICY": "passive"}
    return start_python_process(
        str(WORKER_SCRIPT_PATH), *arguments, capture_stderr=True, default_environment=environment
    )


def _build_start_error(exit_status: int, output_lines: Iterable[str]) -> ServerStartError:
    """Return an error with the server process's `exit_status` and the last of its `output_lines`."""
    status = describe_exit_status(exit_status)
    lines = [line.strip()[:MAX_STDERR_LINE_LENGTH] for line in output_lines if line.strip()]
    tail = " | ".join(lines[-STDERR_TAIL_LINES:])
    return ServerStartError(f"{status}: {tail}" if tail else status)


def check_runtime() -> None:
    """Raise ServerStartError unless a child process can load llama.cpp. Needs no model file."""
    process = _start_worker("--check")
    output, _ = process.communicate()
    if process.returncode:
        raise _build_start_error(process.returncode, output.splitlines())


class ServerProcess:
    """A child process that serves one model on loopback to clients with the API key `key`."""

    def __init__(self, model_path: Path, kv_cache_directory: Path, template: str, is_awaited: bool) -> None:
        """Start loading `model_path`, with the chat `template` or, if that is empty, the model's own.

        KV caches are saved in `kv_cache_directory`. If `is_awaited`, meaning that a question is waiting, the
        model loads faster at the cost of slower inference.
        """
        self.key = secrets.token_urlsafe(24)
        self._process = _start_worker()
        self.is_stopped = False
        options = {
            "model_path": str(model_path),
            "kv_cache_directory": str(kv_cache_directory),
            "template": template,
            "is_awaited": is_awaited,
            "api_key": self.key,
        }
        with suppress(OSError):  # the child has already exited, and `wait_for_address` reports why
            print(json.dumps(options), file=self._process.stdin, flush=True)

    def wait_for_address(self) -> str:
        """Wait for the model to load, and return the server's URL. Raises ServerStartError if it exits."""
        assert self._process.stdout
        last_lines: deque[str] = deque(maxlen=STDERR_TAIL_LINES)
        for line in self._process.stdout:
            if line.startswith("http://"):
                return line.strip()
            last_lines.append(line)
        raise _build_start_error(self._process.wait(), last_lines)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """Kill the child process, and wait for it to exit."""
        self.is_stopped = True
        self._process.kill()
        self._process.wait()
