"""Locked, atomic updates of the settings file, which other chat-cli processes may change too."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import tomlkit
lazy from filelock import FileLock, Timeout

from chat_cli.errors import ChatError
from chat_cli.settings import get_settings_path

LOCK_TIMEOUT_SECONDS = 30


@contextmanager
def lock_settings_file() -> Iterator[None]:
    """Hold the settings file's inter-process lock in the block. Raise ChatError if that fails."""
    path = get_settings_path()
    lock = FileLock(path.with_suffix(".lock"), timeout=LOCK_TIMEOUT_SECONDS)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ChatError(f"Another copy of chat-cli is changing {path}; try again.") from None
    except OSError as error:
        raise ChatError(f"Cannot change {path} ({error.strerror}).") from None
    try:
        yield
    finally:
        lock.release()


def write_setting(name: str, value: Any) -> None:
    """Set `name` to `value` in the settings file, or remove `name` if `value` is None, keeping comments.

    The caller must hold `lock_settings_file`. Raise ChatError if the file cannot be changed.
    """
    path = get_settings_path().resolve()
    try:
        path.touch(0o600)
        document = tomlkit.parse(_read_unicode_text(path))
        key = next((key for key in document if key.lower() == name), name)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
        _replace_file(path, tomlkit.dumps(document))
    except (OSError, tomlkit.exceptions.TOMLKitError) as error:
        raise ChatError(f"Cannot change {path} ({getattr(error, 'strerror', error)}).") from None


def _read_unicode_text(path: Path) -> str:
    """Return the text of `path`, or raise ChatError unless it is UTF-8, or UTF-16 with a byte order mark.

    The encoding is never guessed, because the text will be written back.
    """
    has_utf16_bom = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = path.read_text(encoding="utf-16" if has_utf16_bom else "utf-8-sig")
    except UnicodeDecodeError:
        raise ChatError(
            f"{path} is not UTF-8, so changing it could damage its letters; save it as UTF-8."
        ) from None
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _replace_file(path: Path, text: str) -> None:
    """Replace the content of `path` with `text` atomically, keeping its permissions."""
    temporary_path = path.with_name(f"{path.name}.tmp")
    try:
        temporary_path.touch(0o600)
        shutil.copymode(path, temporary_path)
        temporary_path.write_text(text, encoding="utf-8")
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
