"""The events that a session emits when it corrects an answer."""

from chat_cli.events import Retraction, Text
from tests.fakes.model import make_call_reply, make_text_reply
from tests.helpers import filter_events, get_answer


def test_text_after_retraction_is_the_answer(session, model):
    model.enqueue_replies(
        make_call_reply("get_quote", symbols=["AAPL"]),
        make_text_reply("It is $234.18."),
        make_text_reply("It is\n$243.18."),
    )
    events = list(session.ask("Apple?"))
    later_events = events[events.index(Retraction()) :]
    streamed_text = "".join(event.text for event in filter_events(Text, later_events))
    assert streamed_text == get_answer(events) == "It is\n$243.18."
