"""The Trace events that log model requests and replies for --verbose."""

import re

import pytest

from chat_cli.events import Trace
from chat_cli.models.http.request_log import reset_request_logs
from tests.fakes.model import (
    make_call_reply,
    make_calls_reply,
    make_error_response,
    make_json_calls_reply,
    make_text_reply,
)
from tests.helpers import filter_events


def join_traces(events):
    return "\n".join(trace.text for trace in filter_events(Trace, events))


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_each_message_and_schema_is_logged_once(new_session, model, api):
    session = new_session(api=api)
    model.enqueue_replies(
        make_calls_reply(("calculate", '{ "expression":"6*7" }')),
        make_text_reply("Forty-two."),
        make_text_reply("Farewell."),
    )
    log = join_traces([*session.ask("Sum?"), *session.ask("Bye")])
    headings = re.findall(r"^#(\d) (request to scripted|reply in)", log, re.MULTILINE)
    assert headings == [(number, kind) for number in "123" for kind in ("request to scripted", "reply in")]
    expected_entries = [
        "system: You are chat-cli",
        'tool schema: {"name":"calculate"',
        "user: Sum?",
        "user: Bye",
        'name=calculate arguments={ "expression":"6*7" }',
        "tool: (the result of calculate",
    ]
    for entry in expected_entries:
        assert log.count(entry) == 1, entry
    assert log.count("tool schema:") == len(session.registry.offered_tools)
    assert len(re.findall(r"\(first token in \d\.\d\d s\): 1,000 tokens in", log)) >= 2
    assert "Forty-two" not in log


def test_first_token_and_full_reply_are_timed_separately(session, model):
    model.enqueue_replies(make_text_reply("x" * 48, chunk_interval_seconds=0.1))
    match = re.search(r"reply in (\S+) s \(first token in (\S+) s", join_traces(session.ask("Hi")))
    total_seconds, first_token_seconds = map(float, match.groups())
    assert 0.1 <= first_token_seconds < total_seconds


def test_history_is_logged_again_after_reset(session):
    list(session.ask("First"))
    reset_request_logs()
    log = join_traces(session.ask("Second"))
    for entry in ("system: ", "tool schema: ", "user: First", "user: Second"):
        assert entry in log


def test_two_step_logs_choose_tool_and_does_not_repeat_question(new_session, model):
    model.enqueue_replies(
        make_call_reply("choose_tool", thought="Hm.", tool="get_time"),
        make_call_reply("get_time"),
        make_error_response(400, "No."),
    )
    log = join_traces(new_session(strategy="two-step").ask("Time?"))
    assert "1 tool, tool_choice choose_tool" in log
    assert log.count("user: Time?") == 1
    assert log.count('{"name":"get_time"') == 1


def test_reply_hidden_from_user_is_logged(new_session, model):
    json_reply = make_json_calls_reply(("calculate", {"expression": "6*7"}))
    model.enqueue_replies(make_text_reply("It is 43."), json_reply)
    log = join_traces(new_session(tool_choice="calculate").ask("Sum?"))
    assert "the model wrote: It is 43." in log
    assert f"the model wrote: {json_reply.text}" in log
    assert "reply schema: {" in log


def test_long_message_is_redacted_before_truncation(new_session, monkeypatch):
    api_key = "made-up-key-of-some-length"
    monkeypatch.setenv("OPENAI_API_KEY", api_key)
    log = join_traces(new_session().ask("x" * 3990 + api_key + "y" * 9000))
    assert "characters in all" in log
    assert "made-up" not in log
    assert "y" * 100 not in log
