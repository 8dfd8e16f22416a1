"""A session redacts API keys and URL credentials from its events, tool arguments and requests."""

import pytest

from chat_cli.events import Text
from chat_cli.redaction import redact_text
from tests.fakes.model import make_call_reply, make_error_response, make_text_reply
from tests.helpers import filter_events, get_answer

OPENAI_KEY = "made-up-openai_api_key-value"


def test_key_is_redacted_from_events_and_tool_arguments_before_truncation(new_session, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    received_arguments = []

    def return_key(text: str):
        received_arguments.append(text)
        return "x" * 65 + OPENAI_KEY

    model.enqueue_replies(
        make_call_reply("return_key", text=OPENAI_KEY), make_error_response(400, "x" * 385 + OPENAI_KEY)
    )
    events = list(new_session(tools=[return_key]).ask(f"Is {OPENAI_KEY} mine?"))
    assert OPENAI_KEY[:10] not in str([events, model.bodies])
    assert received_arguments == ["[redacted]"]


@pytest.mark.parametrize("chunk_length", [1, 2, 3, 7])
@pytest.mark.parametrize(
    "url",
    [
        "https://me:{}@example.org/a",
        "postgres://me:{}@db.example.org",
        "https://{}@example.org",
        "https://example.org/a?x=1&api_key={}&y=2",
        "https://example.org/a?mykey={}",
    ],
)
def test_url_secret_streamed_in_small_chunks_is_redacted(session, model, url, chunk_length):
    text = f"Open {url} then wait"
    model.enqueue_replies(make_text_reply(text.format("hunter2hunter2hunter2"), chunk_length=chunk_length))
    events = list(session.ask("Where?"))
    streamed_text = "".join(event.text for event in filter_events(Text, events))
    assert streamed_text == get_answer(events)
    assert "hunter" not in streamed_text
    assert "[redacted]" in streamed_text
    assert streamed_text.endswith(" then wait")


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/list?sortkey=price",
        "https://example.org/list?sort_key=market_capitalization&monkey=1",
        "[docs](https://example.org),bob@example.org",
        "https://example.org?mail=a@b.com",
        "https://example.org:8080?mail=a@b.com",
        "https://example.org/list?mail=a@b.com#a@b",
        "https://example.org/@name and a stray ?key=abcdefghijklmnop",
    ],
)
def test_url_without_a_secret_is_unchanged(session, model, text):
    model.enqueue_replies(make_text_reply(text, chunk_length=2))
    assert redact_text(text) == get_answer(session.ask("Where?")) == text
