"""Python's lazy import mode. It applies to the whole process, so only the command enables it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

# The packages whose imports are deferred: openai then loads only the types that are used, and yfinance loads
# no pandas for a quote. Any other package may depend on the side effects of its imports.
LAZY_IMPORTERS = frozenset(
    {
        "chat_cli",
        "chat_tools",
        "concurrent",
        "curl_cffi",
        "httpcore2",
        "httpx2",
        "openai",
        "prompt_toolkit",
        "pydantic",
        "rich",
        "typer",
        "yfinance",
    }
)


def enable_lazy_imports() -> None:
    """Defer each import that LAZY_IMPORTERS make until its first use. All other imports are eager."""
    sys.set_lazy_imports_filter(_is_lazy_importer)
    sys.set_lazy_imports("all")


@contextmanager
def suspend_lazy_imports() -> Iterator[None]:
    """Undo `enable_lazy_imports` within the block, so that the code there decides which imports are lazy."""
    if sys.get_lazy_imports_filter() is not _is_lazy_importer:
        yield
        return
    sys.set_lazy_imports("normal")
    sys.set_lazy_imports_filter(None)
    try:
        yield
    finally:
        enable_lazy_imports()


def _is_lazy_importer(importer: str | None, *_: object) -> bool:
    """Return whether the module `importer` is in LAZY_IMPORTERS. Code run by `exec` may have no module."""
    return importer is not None and importer.partition(".")[0] in LAZY_IMPORTERS
