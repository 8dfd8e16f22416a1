"""Parses /portfolio."""

import re
from pathlib import Path
from typing import NamedTuple

from chat_tools.declare import Command, ToolError, Use
from chat_tools.parsing.currencies import CURRENCY_CODES, find_currency, is_currency, list_common_currencies
from chat_tools.parsing.periods import split_period
from chat_tools.portfolio.source import is_file, open_document

FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".yaml", ".yml", ".json", ".xlsx")
MAX_ARGUMENT_WORD_COUNT = 20


class Arguments(NamedTuple):
    path: str
    currency: str
    period: str
    symbol: str


def _unquote_path(text: str) -> str:
    """Return the path in `text`, which a terminal quotes or escapes when a file is dropped on it."""
    unquoted = re.sub(r"""^(['"])(.*)\1$""", r"\2", text)
    return next(filter(is_file, (text, unquoted, re.sub(r"\\(.)", r"\1", unquoted))), unquoted)


def _is_path(text: str) -> bool:
    return is_file(_unquote_path(text))


def _split_path(text: str) -> tuple[str, str]:
    """Return the longest prefix of `text` that is an existing file, or "" if none is, and the remainder."""
    ends = [gap.start() for gap in re.finditer(" |$", text)][-MAX_ARGUMENT_WORD_COUNT:]
    end = next((end for end in reversed(ends) if _is_path(text[:end])), 0)
    return text[:end], text[end:].strip()


def _split_currency(text: str) -> tuple[str, str]:
    """Return the other words of `text`, and the currency at its end. Either can be empty."""
    if match := re.fullmatch(r"(?:(.*) )?in ([^/\\'\"]+)", text, re.IGNORECASE):
        return match[1] or "", match[2]
    prefix, _, last_word = text.rpartition(" ")
    if last_word.lower() == "in":
        raise ToolError("Name a currency after “in”, as in /portfolio in EUR.")
    if not prefix and is_currency(text) and find_currency(text).code in CURRENCY_CODES:
        return "", text
    return (prefix, last_word) if last_word.upper() in CURRENCY_CODES else (text, "")


def _is_numeric_symbol(text: str) -> bool:
    """Return whether `text` is a number that is not a recent year, as Toyota's 7203 is."""
    return text.isdigit() and not text.startswith(("19", "20"))


def _split_arguments(text: str) -> Arguments:
    """Return the parts of `text`. Words that are no period or currency are a holding, or a missing file."""
    path, remainder = _split_path(text)
    if any(map(_is_path, [remainder, *re.split("[ ,;]", remainder)])):
        raise ToolError("Give one file at a time, before anything else, as in /portfolio FILE in EUR.")
    remainder, period = split_period(remainder, _is_numeric_symbol)
    remainder, currency = _split_currency(remainder)
    if remainder.startswith(("/", "~", ".")) or any(suffix in remainder.lower() for suffix in FILE_SUFFIXES):
        return Arguments(f"{path} {remainder}".strip(), currency, period, "")
    return Arguments(path, currency, period, remainder)


def _parse_portfolio(text: str) -> list[Use]:
    arguments = _split_arguments(text)._asdict()
    path = arguments.pop("path")
    if arguments["currency"]:
        find_currency(arguments["currency"])  # the tool's error would show the model a misplaced file name
    document = open_document(_unquote_path(path)) if path else None
    return [Use("get_portfolio", {name: value for name, value in arguments.items() if value}, document)]


def _list_completions(text: str) -> list[str]:
    directory, slash, prefix = text.rpartition("/")
    paths = [
        f"{directory}{slash}{path.name}{'/' if path.is_dir() else ''}"
        for path in Path(directory + slash).expanduser().glob("*" if prefix.startswith(".") else "[!.]*")
        if path.name.lower().startswith(prefix.lower())
        and (path.is_dir() or path.suffix.lower() in FILE_SUFFIXES)
    ]
    return sorted(paths) if paths or " " not in text else list_common_currencies(text)


PORTFOLIO = Command(
    "/portfolio",
    "[FILE] [HOLDING] [PERIOD] [in CURRENCY]",
    "Your holdings: value, gain, or return over a period",
    _parse_portfolio,
    _list_completions,
    takes_document=True,
    has_subject=lambda text: bool(_split_arguments(text).path),
)
