"""/set: shows the personal settings, or changes one in the session and in the settings file."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from chat_cli.conversation.session import Session
from chat_cli.errors import ChatError
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.markdown import escape_markdown, format_table
from chat_cli.frontends.commands.settings_file import lock_settings_file, write_setting
from chat_cli.redaction import redact_text
from chat_cli.settings import get_settings_path, load_file_settings
from chat_tools.context import use_context
from chat_tools.declare import ToolError
lazy from chat_tools.geo.places import find_place, find_time_location, list_common_places
lazy from chat_tools.parsing.datetimes.working_hours import parse_working_hours, split_entries
lazy from chat_tools.parsing.symbols import split_symbols

ASSIGNMENT_PATTERN = re.compile(r"^([^\s=:]*)[\s=:]*(?:to )?(.*)", re.DOTALL)
# The keywords do not match in upper case, because ADD is a stock symbol and an airport code.
LIST_EDIT_PATTERN = re.compile(
    r"(?P<adding>[Aa]dd\b\s*|\+\s*(?!\s|\d))|(?:[Rr]emove|[Dd]elete|[Dd]rop)\b\s*|-\s*(?!\s|\d)"
)
LIST_SETTING_NAMES = ("watchlist", "zones")


class ParsedSetting(NamedTuple):
    """A setting's new value."""

    value: Any  # what is stored; None removes the setting
    description: str  # tells the user how the input was interpreted


UNSET = ParsedSetting(None, "not set")


def show_or_change_setting(chat: Chat, arguments: str) -> str:
    """Handle /set: change a setting if `arguments` is "NAME VALUE", and return a confirmation.

    Without a VALUE, return a table of the setting NAME, or of all that /set can change.
    """
    session = chat.session
    name, value_text = ASSIGNMENT_PATTERN.findall(redact_text(arguments).strip())[0]
    name = name.lower()
    if name and name not in SETTING_PARSERS:
        raise ChatError(
            f"/set changes {', '.join(SETTING_PARSERS)}; other settings are in {get_settings_path()}."
        )
    if value_text:
        return _change_setting(session, name, value_text)
    return _format_settings_table(session, [name] if name else list(SETTING_PARSERS))


def _format_settings_table(session: Session, names: list[str]) -> str:
    """Return a Markdown table of the values that the settings `names` have in `session`."""
    rows = [[name, _format_value(getattr(session.settings, name))] for name in names]
    return format_table(["Setting", "Value"], rows)


def _format_value(value: str | tuple[str, ...]) -> str:
    """Return a setting's `value` as Markdown, or "not set" if it is empty."""
    text = value if isinstance(value, str) else "; ".join(value)
    return escape_markdown(text) or UNSET.description


def _change_setting(session: Session, name: str, value_text: str) -> str:
    """Set the setting `name` of `session` to the parsed `value_text`, and return a confirmation.

    The settings file is updated too, unless saving is disabled.
    """
    with use_context(session.context):
        if session.settings.save:
            # A list edit applies to the file's current value, not to this process's or the environment's.
            with lock_settings_file():
                setting = _parse_setting(name, value_text, getattr(load_file_settings(), name))
                write_setting(name, setting.value)
        else:
            setting = _parse_setting(name, value_text, getattr(session.settings, name))
    session.change_setting(name, setting.value)
    confirmation = f"{name} is now {escape_markdown(setting.description)}"
    if not session.settings.save:
        return f"{confirmation}, until you exit."
    variable_name = f"CHAT_CLI_{name.upper()}"
    if os.environ.get(variable_name):
        return f"{confirmation}; unset {variable_name}, or it wins again at the next start."
    return f"{confirmation}."


def _parse_setting(name: str, text: str, current_value: Any) -> ParsedSetting:
    """Return the new value of the setting `name` for the typed `text`, or raise ChatError if it is invalid.

    `text` is a value, "none" to unset the setting, or an edit of the list `current_value`, as in "add TSLA".
    """
    if text.lower() in ("none", '""'):
        return UNSET
    try:
        if name in LIST_SETTING_NAMES and (edit_match := LIST_EDIT_PATTERN.match(text)):
            is_adding = edit_match["adding"] is not None
            return _edit_list_setting(name, is_adding, text[edit_match.end() :], current_value)
        return SETTING_PARSERS[name](text.strip("\"'"))
    except ToolError as error:
        raise ChatError(str(error)) from None


def _edit_list_setting(
    name: str, is_adding: bool, text: str, current_value: tuple[str, ...]
) -> ParsedSetting:
    """Return the list setting `name`: `current_value` plus the entries in `text` if `is_adding`, else minus.

    Raise ToolError if `text` is empty, or an entry to remove is not in the list.
    """
    if not text:
        raise ToolError(f"Say what to {'add to' if is_adding else 'remove from'} {name}.")
    split_list = split_symbols if name == "watchlist" else _split_zones
    entries = {entry.casefold(): entry for item in current_value for entry in split_list(item)}
    for entry in split_list(text):
        if is_adding:
            entries.setdefault(entry.casefold(), entry)
        elif not entries.pop(entry.casefold(), None):
            raise ToolError(f"{entry} is not in {name}; /set {name} shows what is.")
    if not entries:
        return UNSET
    return SETTING_PARSERS[name]("; ".join(entries.values()))


def complete_setting(chat: Chat, arguments: str) -> dict[str, str]:
    """Return the names or values that may continue the `arguments` of /set, with their descriptions."""
    name, separator, _ = arguments.partition(" ")
    if not separator:
        return dict.fromkeys(SETTING_PARSERS, "")
    if name == "units":
        return {"metric": "°C, km/h, mm", "imperial": "°F, mph, inches"}
    if name in ("home", "zones"):
        return dict.fromkeys(list_common_places(arguments), "")
    return {}


def _parse_home(text: str) -> ParsedSetting:
    """Return the home setting `text`, with the matching place's label. Raise ToolError if none matches."""
    return ParsedSetting(text, find_place(text).label)


def _parse_units(text: str) -> ParsedSetting:
    """Return `text` in lower case. Raise ToolError unless it is "metric" or "imperial"."""
    units = text.lower()
    if units not in ("metric", "imperial"):
        raise ToolError("units must be metric or imperial.")
    return ParsedSetting(units, units)


def _parse_watchlist(text: str) -> ParsedSetting:
    """Return the watchlist setting with the ticker symbols in `text`.

    Raise ToolError if an entry is a misplaced list edit, such as "add TSLA".
    """
    symbols = tuple(split_symbols(text))
    for symbol in symbols:
        if LIST_EDIT_PATTERN.match(symbol):
            raise ToolError(
                f"“{symbol}” must come first, as in /set watchlist add TSLA; make one change at a time."
            )
    return ParsedSetting(symbols, ", ".join(symbols))


def _split_zones(text: str) -> list[str]:
    """Return each place in the list `text`, followed by any working hours."""
    return list(map(str, split_entries(text)))


def _parse_zones(text: str) -> ParsedSetting:
    """Return the places in `text`, each with any working hours. Raise ToolError if either is invalid."""
    entries = split_entries(text)
    for entry in entries:
        if entry.hours:
            parse_working_hours(entry.hours)
    labels = [f"{find_time_location(entry.place).label} {entry.hours}".strip() for entry in entries]
    return ParsedSetting(tuple(map(str, entries)), "; ".join(labels))


def _parse_portfolio(text: str) -> ParsedSetting:
    """Return `text` as an absolute path. Raise ToolError if it is not a file."""
    path = os.path.abspath(os.path.expanduser(text))
    if not os.path.isfile(path):
        raise ToolError(f"There is no file {path}.")
    return ParsedSetting(path, path)


SETTING_PARSERS: dict[str, Callable[[str], ParsedSetting]] = {
    "home": _parse_home,
    "units": _parse_units,
    "watchlist": _parse_watchlist,
    "zones": _parse_zones,
    "portfolio": _parse_portfolio,
}
