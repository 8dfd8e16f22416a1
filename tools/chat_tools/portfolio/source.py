"""Loads the holdings file. Only the user selects it, and it is never written."""

import os
from pathlib import Path
from typing import NamedTuple

from chat_tools.context import Document, get_context
from chat_tools.declare import ToolError
from chat_tools.portfolio.models.valuation import HoldingsSource
from chat_tools.text.decoding import decode_text
lazy from chat_tools.portfolio.documents import convert_workbook

MAX_FILE_BYTES = 10_000_000


class HoldingsDocument(NamedTuple):
    source: HoldingsSource
    label: str  # for the card alone: a file's name may hold an account number
    text: str


def load_document() -> HoldingsDocument:
    """Return the conversation's holdings, or else those in the `portfolio` setting."""
    context = get_context()
    if context.document.text:
        return HoldingsDocument(HoldingsSource.PIPE, "piped holdings", context.document.text)
    if context.document.path:
        path = Path(context.document.path)
        return HoldingsDocument(HoldingsSource.FILE, path.name, _read_file(path))
    if context.portfolio:
        path = Path(os.path.expanduser(context.portfolio))
        return HoldingsDocument(HoldingsSource.SETTING, path.name, _read_file(path))
    raise ToolError(
        "No holdings have been given; use /portfolio FILE, pipe the file to /portfolio, or keep it with "
        "/set portfolio FILE."
    )


def is_file(path_text: str) -> bool:
    """Return whether the path `path_text` names a regular file, or a pipe such as the shell's <(...)."""
    path = Path(os.path.expanduser(path_text))
    return os.path.isfile(path) or path.is_fifo()


def open_document(path_text: str) -> Document:
    """Return the document at the path `path_text`. A pipe can be read only once, so it is read now."""
    path = Path(os.path.expanduser(path_text)).absolute()
    if not is_file(path_text):
        raise ToolError(f"There is no holdings file “{path.name}” there; check its path.")
    if not path.is_fifo():
        return Document(path=str(path))
    if not (text := _read_file(path)).strip():
        raise ToolError(f"The pipe {path} is empty; check the command that writes to it.")
    return Document(text=text)


def _read_file(path: Path) -> str:
    """Return the text of `path`. Errors reach the model, so they leave out its name."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ToolError(
            f"The holdings file cannot be read ({error.strerror}); name it with /portfolio FILE, or check "
            "/set portfolio."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"The holdings file is over the limit of {MAX_FILE_BYTES:,} bytes.")
    return convert_workbook(data) if data.startswith(b"PK\x03\x04") else decode_text(data)
