"""The inputs of one tool call, other than its arguments."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

NUMBER_PATTERN = r"\d+(?:[.,]\d+)*"


@dataclass(frozen=True)
class Document:
    """A user's file that a conversation is about: a `path` to read for each call, or `text` from a pipe.

    An empty document selects the file in the settings.
    """

    path: str = ""
    text: str = field(default="", repr=False)


@dataclass(frozen=True)
class ToolContext:
    """Built for one call and immutable, so that no call, job or command changes what another sees."""

    home: str = ""
    units: str = ""  # metric or imperial; if empty, those of the user's country
    watchlist: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()  # the places of a meeting that names none
    portfolio: str = ""  # the path in the `portfolio` setting
    document: Document = Document()
    is_portfolio_offered: bool = True  # False if the `only` setting keeps the holdings from the model
    can_write_files: bool = True
    is_command: bool = False  # the arguments come from a slash command, so a message can say what to type
    typed_numbers: frozenset[str] = frozenset()  # those that the user typed, which follow the user's locale
    # Receives a service's name and the seconds for which its rate limit delays the call. That delay does not
    # count toward the call's timeout. Raises ToolError if the call has been cancelled.
    on_wait: Callable[[str, float], None] = lambda service_name, seconds: None
    # Receives a description of the work and the fraction that is done. It restarts the call's timeout.
    on_progress: Callable[[str, float], None] = lambda description, fraction: None
    # Completes when the call times out or is interrupted. A tool can stop its work in a done callback.
    cancellation: Future[None] = field(default_factory=Future, compare=False)

    def with_input(self, text: str, is_command: bool) -> ToolContext:
        """Return a copy for the calls that answer the user's `text`. A tool never sees `text` itself."""
        return replace(self, is_command=is_command, typed_numbers=frozenset(re.findall(NUMBER_PATTERN, text)))


current_context = ContextVar("current_context", default=ToolContext())  # noqa: B039 (it is immutable)


def get_context() -> ToolContext:
    """Return the context of the call that runs on this thread, or the defaults outside a call."""
    return current_context.get()


@contextmanager
def use_context(context: ToolContext) -> Iterator[None]:
    """Make `get_context` return `context` until the block ends."""
    token = current_context.set(context)
    try:
        yield
    finally:
        current_context.reset(token)
