"""Selecting the provider and its API key from the environment."""

import pytest

from chat_cli.errors import UsageError
from chat_cli.models.providers import LOCAL, PRESETS, resolve_endpoint_config, resolve_provider
from chat_cli.settings import load_settings


def test_first_api_key_selects_the_provider(monkeypatch):
    assert resolve_provider(load_settings()) == LOCAL
    monkeypatch.setenv("GROQ_API_KEY", "made-up-groq-key")
    assert resolve_endpoint_config(load_settings()).base_url == PRESETS["groq"].base_url
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-openai-key\n")
    config = resolve_endpoint_config(load_settings())
    assert (config.model, config.api, config.key) == ("gpt-6-luna", "responses", "made-up-openai-key")


def test_missing_or_malformed_key_error_names_its_variable(monkeypatch):
    with pytest.raises(UsageError, match="set MISTRAL_API_KEY"):
        resolve_endpoint_config(load_settings(provider="mistral"))
    monkeypatch.setenv("MISTRAL_API_KEY", "“quoted”")
    with pytest.raises(UsageError, match="MISTRAL_API_KEY holds characters"):
        resolve_endpoint_config(load_settings(provider="mistral"))
