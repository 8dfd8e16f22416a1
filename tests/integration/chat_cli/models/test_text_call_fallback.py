"""A tool call that the model writes as text switches the strategy, unless the user requested that text."""

import pytest

from chat_cli.events import Notice
from tests.fakes.model import make_text_reply
from tests.helpers import filter_events, get_answer

TEXT_CALL = '{"name": "get_time", "arguments": {"place": "Oslo"}}'


def test_requested_example_call_is_an_answer(session, model):
    model.enqueue_replies(make_text_reply(TEXT_CALL), make_text_reply("Hello."))
    events = list(session.ask("Show me a call for the time in Oslo, as JSON"))
    assert get_answer(events) == TEXT_CALL
    assert filter_events(Notice, events) == []
    assert get_answer(session.ask("Hi")) == "Hello."
    assert "tools" in model.bodies[-1]


@pytest.mark.parametrize("question", ["The time in a city, for example Oslo?", "The time in Oslo as JSON"])
def test_unrequested_text_call_is_not_an_answer(session, model, question):
    model.enqueue_replies(make_text_reply(TEXT_CALL), make_text_reply('time("Oslo")'))
    assert get_answer(session.ask(question)) != TEXT_CALL


def test_only_repeated_text_calls_switch_to_guided_permanently(session, model):
    for _ in range(3):
        model.enqueue_replies(make_text_reply(TEXT_CALL), make_text_reply('calculate("6*7")'))
        assert get_answer(session.ask("6 times 7?")).endswith("42")
    model.enqueue_replies(make_text_reply('calculate("6*7")'))
    assert get_answer(session.ask("6 times 7?")).endswith("42")
    assert ["tools" in body for body in model.bodies] == [True, False] * 3 + [False]
