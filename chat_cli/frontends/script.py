"""The front ends for piped scripts: one conversation, or concurrent independent questions."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import takewhile

from chat_cli import concurrency
from chat_cli.errors import UsageError
from chat_cli.events import Event, Status
from chat_cli.frontends import stdin
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.dispatcher import (
    CLIENT_COMMANDS,
    ExitRequested,
    dispatch_line,
    get_command_name,
)
from chat_cli.text import strip_control_characters

Job = tuple[str, Future[list[Event]]]  # a line of the script, and the future for its events


def _read_script_lines() -> Iterator[str]:
    """Yield the stripped lines of stdin, except for blank lines and comments."""
    for raw_line in stdin.read_lines():
        line = strip_control_characters(raw_line).strip().lstrip("\ufeff")
        if line and not line.startswith("#"):
            yield line


def run_script(chat: Chat) -> int:
    """Answer each line of stdin in the one conversation of `chat`. Return 1 if any line failed, or else 0.

    Stop at /exit or at a permanent error, which is one that every later line would repeat.
    """
    chat.display.should_echo_questions = True
    exit_status = 0
    with suppress(ExitRequested):
        for line in _read_script_lines():
            if error := chat.show_response(dispatch_line(chat, line)):
                exit_status = 1
                if error.permanent:
                    break
    return exit_status


def run_jobs(chat: Chat, job_count: int) -> int:
    """Answer each line of stdin in a new conversation like that of `chat`, on up to `job_count` threads.

    Answers are shown in input order, stopping at a permanent error, which every later line would repeat.
    Return the exit status: 1 if any line failed, or else 0.
    """
    chat.display.should_echo_questions = True
    lines = _read_job_lines()
    futures: list[Future[list[Event]]] = [concurrency.Task() for _ in lines]
    pending_jobs = deque(zip(lines, futures, strict=True))
    exit_status = 0
    try:
        for _ in range(min(job_count, len(lines))):
            concurrency.start_task(lambda: _run_worker(chat, pending_jobs))
        for completed_count, future in enumerate(futures, 1):
            error = chat.show_events(future.result())
            future.result().clear()  # frees the events
            if error:
                exit_status = 1
                if error.permanent:
                    break
            if not chat.display.quiet:
                chat.display.log_line(f"  {completed_count}/{len(lines)} done")
    finally:
        pending_jobs.clear()
    return exit_status


def _read_job_lines() -> list[str]:
    """Return the lines of stdin before any /exit, without blank lines and comments.

    Raise UsageError if a line is in CLIENT_COMMANDS, such as /undo, since --jobs cannot run those.
    """
    lines = list(takewhile(lambda line: get_command_name(line) != "/exit", _read_script_lines()))
    for name in map(get_command_name, lines):
        if name in CLIENT_COMMANDS:
            raise UsageError(f"With --jobs each line is a conversation of its own, so {name} cannot be used.")
    return lines


def _run_worker(chat: Chat, pending_jobs: deque[Job]) -> None:
    """Pop each (input line, future) from `pending_jobs`, answer the line, and set the future to its events.

    Each line gets a new conversation with the model and tools of `chat`. An exception is set on the future,
    and ends this worker.
    """
    with suppress(IndexError):  # the queue is empty
        while True:
            line, future = pending_jobs.popleft()
            try:
                job_chat = Chat(chat.session.create_job_session(), chat.display)
                events = list(dispatch_line(job_chat, line))
            except Exception as error:
                future.set_exception(error)
                return
            future.set_result([event for event in events if not isinstance(event, Status)])
