"""Daemon worker threads, which delay neither Ctrl-C nor the program's exit."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from chat_cli.errors import ChatError

WORKER_THREAD_NAME = "chat-cli worker"
POLL_INTERVAL_SECONDS = 0.1


class Task[Value](Future[Value]):
    """A future whose `result` can be interrupted by Ctrl-C on Windows too."""

    def result(self, timeout: float | None = None) -> Value:
        wait_for_future(self, math.inf if timeout is None else timeout)
        return super().result(0)


def wait_for_future(future: Future[Any], timeout_seconds: float) -> bool:
    """Wait up to `timeout_seconds` for `future`, and return whether it is done.

    It polls, because on Windows Ctrl-C does not interrupt a wait for a lock.
    """
    deadline = time.monotonic() + timeout_seconds
    while not future.done() and (remaining_seconds := deadline - time.monotonic()) > 0:
        wait([future], min(remaining_seconds, POLL_INTERVAL_SECONDS))
    return future.done()


def start_task[Value](function: Callable[[], Value]) -> Future[Value]:
    """Call `function` on a new daemon thread, and return the future of its result."""
    future: Future[Value] = Task()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    try:
        threading.Thread(target=run, name=WORKER_THREAD_NAME, daemon=True).start()
    except RuntimeError:
        raise ChatError("The system allows no more threads; lower --jobs, or raise its limits.") from None
    return future


def has_running_workers() -> bool:
    """Return whether any worker thread of the client or of a tool is still running."""
    return any(thread.name.startswith(WORKER_THREAD_NAME) for thread in threading.enumerate())
