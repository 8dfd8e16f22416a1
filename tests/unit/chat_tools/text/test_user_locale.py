"""The system's locale, with fakes of the Windows API and of macOS's `defaults` command."""

import _locale
from types import SimpleNamespace

import pytest

from chat_tools.context import ToolContext, current_context
from chat_tools.text import user_locale
from chat_tools.text.numbers import parse_number


@pytest.fixture
def set_system_locale(monkeypatch, tmp_path):
    """A function that simulates `platform` with the system locale `name`, or with none if that is None."""

    def set_system_locale(platform, name):
        monkeypatch.setattr(user_locale, "sys", SimpleNamespace(platform=platform))
        if platform == "win32":
            monkeypatch.setattr(_locale, "_getdefaultlocale", lambda: (name, "cp1252"), raising=False)
        else:
            script = f'[ "$*" = "read -g AppleLocale" ] && echo "{name}"' if name else "exit 1"
            (tmp_path / "defaults").write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "defaults").chmod(0o755)
            monkeypatch.setenv("PATH", str(tmp_path))

    monkeypatch.delenv("LANG")
    current_context.set(ToolContext().with_input("3.000", is_command=False))
    user_locale.read_system_locale_name.cache_clear()
    yield set_system_locale
    user_locale.read_system_locale_name.cache_clear()


@pytest.mark.parametrize(
    ("platform", "name", "expected"),
    [
        ("win32", "de_DE", 3000),
        ("win32", "en_US", 3),
        ("win32", None, 3),
        ("darwin", "de_DE", 3000),
        ("darwin", "de_CH", 3),
        ("darwin", "en_BR", 3000),
        ("darwin", "en_US@rg=dezzzz", 3000),
        ("darwin", "de_DE@rg=uszzzz", 3),
        ("darwin", None, 3),
        ("linux", "de_DE", 3),
    ],
)
def test_system_locale_applies_without_locale_variables(set_system_locale, platform, name, expected):
    set_system_locale(platform, name)
    assert parse_number("3.000") == expected


@pytest.mark.parametrize("platform", ["win32", "darwin"])
@pytest.mark.parametrize("variable", ["LC_ALL", "LC_NUMERIC", "LANG"])
def test_locale_variable_overrides_system_locale(set_system_locale, monkeypatch, platform, variable):
    set_system_locale(platform, "de_DE")
    monkeypatch.setenv(variable, "en_US.UTF-8")
    assert parse_number("3.000") == 3
