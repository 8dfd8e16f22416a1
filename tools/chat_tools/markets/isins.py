"""A file in the user's cache directory that maps ISINs to symbols."""

import re
from contextlib import suppress
from pathlib import Path

lazy from filelock import FileLock

from chat_tools.context import get_context
from chat_tools.http.service import get_cache_directory
from chat_tools.parsing.symbols import ISIN, SYMBOL

LOCK_TIMEOUT_SECONDS = 5


def _get_path() -> Path:
    return get_cache_directory() / "isins.txt"


def load_symbols() -> dict[str, str]:
    """Return the cached symbols by key: an ISIN, then any exchange and currency, joined by colons."""
    try:
        return dict(
            re.findall(rf"(?m)^({ISIN}[\w:.]*) ({SYMBOL})\n", _get_path().read_text("ascii", "replace"))
        )
    except OSError:
        return {}


def save_symbol(key: str, symbol: str) -> None:
    if not get_context().can_write_files:
        return
    with suppress(OSError):  # it can be looked up again
        path = _get_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=LOCK_TIMEOUT_SECONDS, poll_interval=0.005):
            _write_symbols(path, load_symbols() | {key: symbol})


def _write_symbols(path: Path, symbols_by_key: dict[str, str]) -> None:
    """Replace `path` atomically, so that readers need no lock."""
    lines = [f"{key} {symbol}\n" for key, symbol in symbols_by_key.items()]
    temporary_path = path.with_suffix(".tmp")
    temporary_path.touch(0o600)  # it shows what the user holds
    temporary_path.write_text("".join(lines), "ascii", "replace")
    temporary_path.replace(path)
