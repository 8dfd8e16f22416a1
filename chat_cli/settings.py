"""Loading and validating settings. Flags override the environment, which overrides one TOML file."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
lazy import tomllib
lazy from difflib import get_close_matches

import platformdirs

from chat_cli.errors import UsageError
from chat_tools.text.decoding import decode_text

APP_DIRECTORIES = platformdirs.PlatformDirs("chat-cli", appauthor=False)
MAX_SETTINGS_FILE_BYTES = 1_000_000
MODEL_SETTING_NAMES = ("provider", "base_url", "model", "api")

# Converts a raw value. If that is invalid, it raises ValueError with a description of the expected value.
ValueParser = Callable[[Any], Any]


@dataclass(frozen=True)
class McpServerSettings:
    """One [mcp.NAME] table, which has either a `command` or a `url`."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    trust: bool | tuple[str, ...] = False


@dataclass(frozen=True)
class Settings:
    """Every setting, with its default. docs/settings.md describes them."""

    provider: str = ""
    base_url: str = ""
    model: str = ""
    api: str = ""
    strategy: str = ""
    tool_choice: str = "auto"
    system: str = ""
    only: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    mcp: Mapping[str, McpServerSettings] = field(default_factory=dict)
    trust: tuple[str, ...] = ()
    home: str = ""
    units: str = ""  # if empty, derived from the user's country
    watchlist: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    portfolio: str = ""
    max_steps: int = 10
    tool_timeout: float = 30
    reply_timeout: float = 120
    context_tokens: int = 0
    save: bool = True


def get_settings_path() -> Path:
    return APP_DIRECTORIES.user_config_path / "config.toml"


def read_settings_text(path: Path) -> str:
    """Return the decoded text of `path`, with no-break spaces replaced by spaces."""
    return decode_text(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " ")


def load_file_settings() -> Settings:
    """Return the current settings of the settings file alone, without the environment or flags."""
    return Settings(**_read_file_values(get_settings_path()))


def load_settings(**flags: Any) -> Settings:
    """Return the settings from `flags`, the environment and the settings file, in that order of precedence.

    `flags` are values by setting name, and None means unset. Raise UsageError if a setting is invalid.
    """
    variables = {
        name: os.environ.get(_format_variable_name(name)) or None for name in SETTING_PARSERS if name != "mcp"
    }
    values = _read_file_values(get_settings_path())
    environment_values = _parse_values(variables, SETTING_PARSERS, _format_variable_name)
    flag_values = _parse_values(flags, SETTING_PARSERS, _format_flag_name)
    for overrides in (environment_values, flag_values):
        # One provider's model and URL are invalid for another, and could send a key to the wrong host.
        if _is_endpoint_overridden(values, overrides):
            values = {name: value for name, value in values.items() if name not in MODEL_SETTING_NAMES}
        tools = (*values.get("tools", ()), *overrides.get("tools", ()))
        values |= overrides | {"tools": tools}
    return Settings(**values)


def _format_variable_name(setting_name: str) -> str:
    """Return the environment variable for `setting_name`, such as CHAT_CLI_MODEL for "model"."""
    return f"CHAT_CLI_{setting_name.upper()}"


def _format_flag_name(setting_name: str) -> str:
    return f"--{setting_name.replace('_', '-')}"


def _is_endpoint_overridden(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> bool:
    """Return whether the settings `values` have a provider or base URL, and `overrides` change either one.

    `overrides` are the settings from a source of higher precedence, such as the flags.
    """
    names = ("provider", "base_url")
    if not any(name in values for name in names):
        return False
    return any(name in overrides and overrides[name] != values.get(name) for name in names)


def _read_file_values(path: Path) -> dict[str, Any]:
    """Return the settings in the TOML file at `path`, if it exists. Raise UsageError if it is invalid."""
    if not path.exists():
        return {}
    try:
        if path.stat().st_size > MAX_SETTINGS_FILE_BYTES:
            raise UsageError(
                f"{path} is over {MAX_SETTINGS_FILE_BYTES:,} bytes; it cannot be a settings file."
            )
        table = tomllib.loads(read_settings_text(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    values = _parse_values(table, SETTING_PARSERS, lambda name: f"“{name}” in {path}")
    # Paths are relative to the file, so that nothing is loaded implicitly from the working directory.
    values["tools"] = tuple(_resolve_path(tool_path, path.parent) for tool_path in values.get("tools", ()))
    if values.get("portfolio"):
        values["portfolio"] = _resolve_path(values["portfolio"], path.parent)
    return values


def _resolve_path(path: str, base_directory: Path) -> str:
    """Return `path` with "~" expanded and, if it is relative, joined to `base_directory`."""
    return str(base_directory / os.path.expanduser(path))


def _parse_values(
    raw_values: Mapping[str, Any], parsers: Mapping[str, ValueParser], describe_source: Callable[[str], str]
) -> dict[str, Any]:
    """Return the settings `raw_values`, each converted by its entry in `parsers`, omitting None values.

    Names are normalized to snake case. An unknown name or invalid value raises UsageError, whose message
    identifies the setting by `describe_source(name)`, such as "--max-steps".
    """
    values = {}
    for raw_name, raw_value in raw_values.items():
        name = raw_name.lower().replace("-", "_")
        if name not in parsers:
            hint = _format_unknown_name_hint(name, list(parsers))
            raise UsageError(f"{describe_source(raw_name)} is not a setting; {hint}")
        try:
            if raw_value is not None:
                values[name] = parsers[name](raw_value)
        except ValueError as error:
            raise UsageError(f"{describe_source(raw_name)} must be {error}.") from None
    return values


def _format_unknown_name_hint(name: str, valid_names: list[str]) -> str:
    """Return advice for the unknown setting `name`, such as the closest of `valid_names`."""
    if name.endswith("key"):
        return "keys belong in the environment."
    if close_matches := get_close_matches(name, valid_names, 1):
        return f"did you mean {close_matches[0]}?"
    return f"use {', '.join(valid_names)}."


def _parse_string(value: Any) -> str:
    """Return `value` stripped of whitespace, or raise ValueError if it is not a string."""
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def _parse_string_list(value: Any) -> tuple[str, ...]:
    """Return `value` as a tuple, or raise ValueError if it is not a list of strings."""
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError("a list of texts in quotes")
    return tuple(value)


def _parse_name_list(value: Any) -> tuple[str, ...]:
    """Return the non-blank names in `value`, which is a list or a comma-separated string."""
    names = value.split(",") if isinstance(value, str) else _parse_string_list(value)
    return tuple(name.strip() for name in names if name.strip())


def _parse_place_list(value: Any) -> tuple[str, ...]:
    """Return the place names in the list `value`, or a string `value` whole, since a name may have commas."""
    return (value,) if isinstance(value, str) else _parse_string_list(value)


def _create_choice_parser(*choices: str) -> Callable[[Any], str]:
    """Return a parser that accepts one of `choices`, ignoring case."""

    def parse_choice(value: Any) -> str:
        choice = str(value).strip().lower()
        if choice not in choices:
            raise ValueError(" or ".join(choices))
        return choice

    return parse_choice


def _create_range_parser(
    minimum: float, maximum: float, number_type: type[int] | type[float]
) -> Callable[[Any], float]:
    """Return a parser that accepts a `number_type` from `minimum` to `maximum`, inclusive."""

    def parse_number(value: Any) -> float:
        with suppress(ValueError):
            number = number_type(str(value))
            if minimum <= number <= maximum:
                return number
        type_name = "whole number" if number_type is int else "number"
        raise ValueError(f"a {type_name} from {minimum:,} to {maximum:,}")

    return parse_number


def _parse_boolean(value: Any) -> bool:
    """Return `value` as a bool, or raise ValueError unless it is true, false, 1 or 0."""
    text = str(value).strip().lower()
    if text not in ("true", "1", "false", "0"):
        raise ValueError("true or false")
    return text in ("true", "1")


def _parse_url(value: Any) -> str:
    """Return `value` stripped of whitespace, or raise ValueError if it is not an HTTP or HTTPS URL."""
    url = _parse_string(value)
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("an address that starts with http:// or https://")
    return url


def _parse_string_table(value: Any) -> dict[str, str]:
    """Return the TOML table `value` with its values as strings, or raise ValueError if it is not a table."""
    if not isinstance(value, dict):
        raise ValueError("a table of names and texts")
    return {name: str(item) for name, item in value.items()}


def _parse_mcp_servers(value: Any) -> dict[str, McpServerSettings]:
    """Return the settings of each server in the [mcp] table `value`, by name."""
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ValueError("tables named [mcp.NAME]")
    return {name: _parse_mcp_server(name, table) for name, table in value.items()}


def _parse_mcp_server(name: str, table: dict[str, Any]) -> McpServerSettings:
    """Return the settings in `table` for the server `name`, or raise UsageError if they are invalid."""
    values = _parse_values(table, MCP_SERVER_PARSERS, lambda key: f"“{key}” in [mcp.{name}]")
    server = McpServerSettings(**values)
    if bool(server.command) == bool(server.url):
        raise UsageError(f"[mcp.{name}] in {get_settings_path()} needs either a command or a url.")
    return server


MCP_SERVER_PARSERS: dict[str, ValueParser] = {
    "command": _parse_string,
    "args": _parse_string_list,
    "env": _parse_string_table,
    "url": _parse_url,
    "headers": _parse_string_table,
    "trust": lambda value: _parse_string_list(value) if isinstance(value, list) else _parse_boolean(value),
}
SETTING_PARSERS: dict[str, ValueParser] = {
    "provider": lambda value: _parse_string(value).lower(),
    "base_url": _parse_url,
    "model": _parse_string,
    "api": _create_choice_parser("chat", "responses"),
    "strategy": _create_choice_parser("native", "two-step", "guided"),
    "tool_choice": _parse_string,
    "system": _parse_string,
    "only": _parse_name_list,
    "tools": _parse_name_list,
    "mcp": _parse_mcp_servers,
    "trust": _parse_name_list,
    "home": _parse_string,
    "units": _create_choice_parser("metric", "imperial"),
    "watchlist": _parse_name_list,
    "zones": _parse_place_list,
    "portfolio": _parse_string,
    "max_steps": _create_range_parser(1, 100, int),
    "tool_timeout": _create_range_parser(0.01, 86400, float),
    "reply_timeout": _create_range_parser(0.01, 86400, float),
    "context_tokens": _create_range_parser(500, 10_000_000, int),
    "save": _parse_boolean,
}
