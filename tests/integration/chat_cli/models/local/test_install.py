"""Installing the embedded model from a Session: approval, and errors in the download process."""

import pytest

from chat_cli import Session
from chat_cli.events import Trace
from chat_cli.models.local.install import find_installed_model, get_models_directory
from tests.fakes.hub import serve_default_model
from tests.fakes.libraries import install_fake_module
from tests.helpers import filter_events, get_error_message

FAKE_DOWNLOAD_TEMPLATE = """
import os
import huggingface_hub

def fail_download(*args, **options):
    {statement}

huggingface_hub.hf_hub_download = fail_download
"""


@pytest.fixture(autouse=True)
def hub(services, monkeypatch):
    serve_default_model(services, monkeypatch)


@pytest.fixture
def ask_with_failing_download(tmp_path, monkeypatch):
    """A function that returns the events of a question whose download executes `statement` instead."""

    def ask_question(statement):
        source = FAKE_DOWNLOAD_TEMPLATE.format(statement=statement)
        install_fake_module("sitecustomize", source, tmp_path, monkeypatch)
        with Session() as session:
            return list(session.ask("Hi"))

    return ask_question


@pytest.mark.parametrize("answer", [None, False, True, "", "No", "no"])
def test_download_requires_explicit_yes(answer):
    with Session(ask_user=lambda question, choices: answer) as session:
        assert "No model was downloaded" in get_error_message(session.ask("Hi"))
    assert not get_models_directory().exists()


@pytest.mark.parametrize("error", [RuntimeError("stray"), OSError(24, "stray"), ValueError("stray")])
def test_install_error_reports_its_cause(ask_with_failing_download, error):
    events = ask_with_failing_download(f"raise {error!r}")
    assert f"could not be installed ({type(error).__name__}: {error})" in get_error_message(events)
    assert events[-1].permanent


def test_unexpected_error_keeps_its_type_and_traceback(ask_with_failing_download):
    events = ask_with_failing_download("raise TypeError('stray')")
    assert get_error_message(events).startswith("Unexpected error (TypeError: stray)")
    assert "in fail_download" in filter_events(Trace, events)[-1].text


def test_crash_of_download_process_is_reported(ask_with_failing_download):
    events = ask_with_failing_download("os._exit(3)")
    assert "the download process ended: exit status 3" in get_error_message(events)
    assert events[-1].permanent
    assert find_installed_model("") is None
