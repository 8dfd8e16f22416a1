"""Forced tool calls and the two-step strategy: a required call is made, or the turn fails."""

import pytest

from chat_cli.events import Notice, Text, Thought, ToolResult
from tests.fakes.model import make_call_reply, make_error_response, make_json_calls_reply, make_text_reply
from tests.helpers import filter_events, get_answer, get_error_message

CALCULATE_CALL = ("calculate", {"expression": "6*7"})


def list_successful_tools(events):
    return [result.name for result in filter_events(ToolResult, events) if result.ok]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("tool_choice", ["required", "calculate"])
@pytest.mark.parametrize(
    ("first_reply", "needs_fallback"),
    [
        (make_call_reply("calculate", expression="6*7"), False),
        (make_text_reply("It is 43."), True),
        (make_call_reply("unoffered"), True),
        (make_error_response(400, "Thinking mode does not support this tool_choice"), True),
    ],
    ids=["honored", "ignored", "other tool", "rejected"],
)
def test_forced_call_is_always_made(new_session, model, api, tool_choice, first_reply, needs_fallback):
    model.enqueue_replies(first_reply)
    if needs_fallback:
        model.enqueue_replies(make_json_calls_reply(CALCULATE_CALL))
    model.enqueue_replies(make_text_reply("42"))
    events = list(new_session(tool_choice=tool_choice, api=api).ask("Six times seven?"))
    assert list_successful_tools(events) == ["calculate"]
    assert [event.text for event in filter_events(Text, events)] == ["42"]
    assert "tool_choice" in model.bodies[0]
    assert "tool_choice" not in model.bodies[-1]


@pytest.mark.parametrize(
    "fallback_reply",
    [
        make_text_reply("No JSON."),
        make_json_calls_reply(),
        make_error_response(400, "response_format is not supported"),
    ],
)
def test_provider_without_forcing_or_schemas_is_reported(new_session, model, fallback_reply):
    model.enqueue_replies(make_text_reply("It is 43."), fallback_reply)
    assert "neither force a tool call" in get_error_message(new_session(tool_choice="required").ask("Sum?"))


def test_tool_choice_none_discards_calls(new_session, model):
    model.enqueue_replies(make_call_reply("get_time"), make_text_reply("Hello."))
    session = new_session(tool_choice="none")
    assert list_successful_tools(session.ask("Time?")) == []
    assert get_answer(session.ask("Hi")) == "Hello."
    assert not any("tools" in body for body in model.bodies)


def test_two_step_falls_back_to_schemas(new_session, model):
    model.enqueue_replies(
        make_error_response(400, "This model does not support tools"),
        make_json_calls_reply(("choose_tool", {"thought": "A sum.", "tool": "calculate"})),
        make_json_calls_reply(CALCULATE_CALL),
        make_json_calls_reply(("choose_tool", {"thought": "Done.", "tool": "final_answer"})),
    )
    events = list(new_session(strategy="two-step").ask("Sum?"))
    assert [thought.text for thought in filter_events(Thought, events)] == ["A sum.", "Done."]
    assert list_successful_tools(events) == ["calculate"]
    assert get_answer(events) == "OK."


def test_two_step_cannot_answer_before_first_call(new_session, model):
    final_answer_reply = make_call_reply("choose_tool", thought="Hm.", tool="final_answer")
    model.enqueue_replies(final_answer_reply, make_call_reply("get_time"), final_answer_reply)
    assert list_successful_tools(new_session(strategy="two-step").ask("Hi")) == ["get_time"]


def test_model_without_tool_support_falls_back_to_guided(session, model):
    plan_reply = make_text_reply('calculate("6*7")')
    model.enqueue_replies(
        make_error_response(500, "tools param requires --jinja flag"), plan_reply, plan_reply
    )
    events = list(session.ask("6 times 7?"))
    assert filter_events(Notice, events)[0].text.endswith("using the guided strategy.")
    assert get_answer(events) == "`6*7` = 42"
    assert get_answer(session.ask("Once more: 6 times 7?")) == "`6*7` = 42"
