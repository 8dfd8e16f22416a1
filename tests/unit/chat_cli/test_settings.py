"""Loading and validating settings from flags, the environment and the settings file."""

import pytest

from chat_cli.errors import UsageError
from chat_cli.settings import load_settings


def test_precedence_is_flags_then_environment_then_file(configure, monkeypatch):
    configure('home = "Oslo"\nmodel = "a"\nmax_steps = 3')
    monkeypatch.setenv("CHAT_CLI_MODEL", "b")
    monkeypatch.setenv("CHAT_CLI_MAX_STEPS", "4")
    settings = load_settings(max_steps="5")
    assert (settings.home, settings.model, settings.max_steps) == ("Oslo", "b", 5)


def test_another_provider_does_not_inherit_model_or_base_url(configure):
    configure('base_url = "http://127.0.0.1:1/v1"\nmodel = "mine"')
    settings = load_settings(provider="groq")
    assert (settings.base_url, settings.model) == ("", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_encodings_and_non_breaking_spaces(configure, encoding):
    configure('home = "São Paulo"\r\nunits =\xa0"Imperial"\r\n'.encode(encoding))
    assert load_settings().home == "São Paulo"
    assert load_settings().units == "imperial"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("home = Oslo", "not valid TOML.*line 1"),
        ('wachlist = ["A"]', "did you mean watchlist"),
        ('api_key = "x"', "keys belong in the environment"),
        ("home = 5", "must be text in quotes"),
        ("tool_timeout = nan", "must be a number"),
        ("[mcp.a]\ntrust = true", "needs either a command or a url"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
    ],
    ids=range(8),
)
def test_invalid_file_error_names_the_cause(configure, text, expected_message):
    configure(text)
    with pytest.raises(UsageError, match=expected_message):
        load_settings()
