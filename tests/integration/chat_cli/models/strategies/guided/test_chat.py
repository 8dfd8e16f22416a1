"""Free text under the guided strategy."""

import threading

import pytest

from chat_cli.events import Notice, Text
from chat_cli.models.strategies.guided.live_figures import REFUSAL
from tests.fakes.model import make_paused_response, make_text_reply
from tests.helpers import filter_events, get_answer

LETTER = (
    "Dear Sam, thank you so much for watering all my plants while I was away. They look wonderful.\n\nAnna"
)


def test_reply_streams_before_it_is_complete(session, model):
    resume_event = threading.Event()
    model.enqueue_replies(make_text_reply("chat()"), make_paused_response(LETTER, "They", resume_event))
    events = session.ask("Thank Sam")
    first_text = next(event for event in events if isinstance(event, Text))
    assert LETTER.startswith(first_text.text)
    assert not first_text.from_results
    resume_event.set()
    assert get_answer(events) == LETTER


def test_model_gets_the_conversation_and_the_piped_text(ask, model):
    ask("I am Anna. Read this", "chat()", "Hello.", piped_text="Minutes: " + "the roof leaks. " * 100)
    for _ in range(9):
        ask("Deere?", 'quote(["Deere"])')
    ask("Salesforce?", 'quote(["Salesforce"])')
    ask("Put that in a note from me", "chat()", "Done.")
    sent_text = str(model.bodies[-1]["messages"])
    assert "I am Anna" in sent_text
    assert sent_text.count("the roof leaks") == 100
    assert "271.35" in sent_text
    assert "468.2" not in sent_text
    assert "the roof leaks" not in str(model.bodies[0])


@pytest.mark.parametrize(
    "reply",
    [
        "It is at 38,412.5.",
        "About $190.",
        "It's 21°C.",
        "It is 3 pm.",
        "Some 5%.",
        "Apple would cost you about $190 a share, if you want to know.",
        "A single bitcoin goes for roughly $67,000 on the major exchanges these days.",
        "I had a look at that for you just a moment ago, and Apple's stock is trading at $190.",
        "Hello! It is sunny in Paris today, so enjoy it.",
        "Sure. One euro equals 1.08 dollars.",
        "You can read all about that subject and many others at https://example.org/made-up today.",
    ],
)
def test_live_figure_from_memory_is_never_shown(ask, reply):
    events = ask("Well?", "chat()", reply)
    shown_text = "".join(event.text for event in filter_events(Text, events))
    assert shown_text.endswith(REFUSAL)
    assert get_answer(events) == shown_text
    assert not any(part in shown_text for part in (*"0123456789", "sunny", "http"))


@pytest.mark.parametrize(
    "reply",
    [
        "For example, if a share costs $100 and earns $5, its P/E is 20.",
        "Water boils at 100°C.",
        "Dear Sam,\n\nCould we move our meeting to 10 am on Friday?",
        "```python\nprice = 100.25\n```",
        "Salesforce closed at about $271 today.",
    ],
)
def test_example_knowledge_code_and_earlier_result_are_shown(ask, reply):
    ask("Salesforce?", 'quote(["Salesforce"])')
    events = ask("Go on", "chat()", reply)
    assert get_answer(events) == reply
    assert filter_events(Notice, events) == []


def test_question_about_the_user_reaches_the_conversation_despite_a_refusal(ask):
    assert get_answer(ask("What is my budget?", "cannot()")).startswith("I can't")
    ask("My budget is 400", "chat()", "Noted.")
    assert get_answer(ask("Remind me what my budget was", 'cannot("recall")', "It was 400.")) == "It was 400."
    assert get_answer(ask("Cancel my order", "cannot()")).startswith("I can't")


def test_requested_letter_can_have_its_own_figures(ask):
    reply = "Thanks for the $50 gift card, which arrived today."
    assert get_answer(ask("Write a note for the gift card", "chat()", reply)) == reply


def test_dropping_a_long_text_is_reported_once(ask, model):
    for text in ("first " * 2000, "second " * 1800):
        events = ask("Read this", "chat()", "Done.", piped_text=text)
    assert len(filter_events(Notice, events)) == 1
    assert "first" not in str(model.bodies[-1]["messages"][1:])
    assert filter_events(Notice, ask("Thanks", "chat()", "Welcome.")) == []
