"""A turn ends even if the model never stops calling tools."""

from itertools import count, repeat

from chat_cli.events import Notice, ToolResult
from tests.fakes.model import make_call_reply, make_text_reply
from tests.helpers import filter_events, get_answer, get_error_message

FINAL_ANSWER = "From what I know."


def make_looping_reply(expressions):
    """Return a reply function that calculates the next of `expressions` whenever tools are offered."""

    def make_reply(body):
        if "tools" in body:
            return make_call_reply("calculate", expression=next(expressions))
        return make_text_reply(FINAL_ANSWER)

    return make_reply


def test_repeated_call_triggers_final_request(session, model):
    model.default_reply = make_looping_reply(repeat("6*7"))
    events = list(session.ask("Go"))
    assert [result.ok for result in filter_events(ToolResult, events)] == [True, True, False]
    assert "keeps repeating" in filter_events(Notice, events)[0].text
    assert get_answer(events) == FINAL_ANSWER
    assert '"result":"42"' in model.bodies[-1]["messages"][-1]["content"]


def test_calls_stop_at_max_steps(new_session, model):
    model.default_reply = make_looping_reply(map(str, count()))
    assert get_answer(new_session(max_steps=3).ask("Go")) == FINAL_ANSWER
    assert len(model.bodies) == 4


def test_call_in_reply_to_final_request_fails_turn(new_session, model):
    model.default_reply = make_call_reply("get_time")
    assert "empty" in get_error_message(new_session(max_steps=1).ask("Go"))
