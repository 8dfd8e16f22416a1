"""Parsing of the reply streams that providers send, through the real HTTP client."""

import json
import time
from itertools import repeat, takewhile

import pytest

from chat_cli.events import Text, ToolCall, ToolResult
from tests.fakes.http import Response
from tests.fakes.model import (
    ScriptedReply,
    encode_sse,
    make_delta_chunk,
    make_text_reply,
)
from tests.helpers import RECORDINGS_DIRECTORY, filter_events, get_answer, get_error_message, needs_recordings

MODEL_RECORDINGS_DIRECTORY = RECORDINGS_DIRECTORY / "models"
FIRST_ARGUMENTS = '{"expression": "1+1"}'
SECOND_ARGUMENTS = '{"expression": "2+2"}'


def load_expected_outcomes():
    """Return the expected outcome of each recorded reply by file name, or {} without the recordings."""
    if not RECORDINGS_DIRECTORY.exists():
        return {}
    return json.loads((MODEL_RECORDINGS_DIRECTORY / "expected.json").read_text())


def make_call_chunk(name=None, arguments="", **fields):
    """Return a chunk with one tool call delta. `fields` are its optional `id` and `index`."""
    return make_delta_chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def join_text(events):
    return "".join(event.text for event in filter_events(Text, events))


EXPECTED_OUTCOMES = load_expected_outcomes()
# The ways in which providers stream the same two calls.
TWO_CALL_STREAMS = {
    "no index": [
        make_call_chunk("calculate", FIRST_ARGUMENTS[:5], id="a"),
        make_call_chunk(None, FIRST_ARGUMENTS[5:]),
        make_call_chunk("calculate", SECOND_ARGUMENTS, id="b"),
    ],
    "index reused": [
        make_call_chunk("calculate", FIRST_ARGUMENTS, id="a", index=0),
        make_call_chunk("calculate", SECOND_ARGUMENTS, id="b", index=0),
    ],
    "no ids": [
        make_call_chunk("calculate", FIRST_ARGUMENTS, index=1),
        make_call_chunk("calculate", SECOND_ARGUMENTS, index=2),
    ],
    "no index or ids": [
        make_call_chunk("calculate", FIRST_ARGUMENTS),
        make_call_chunk("calculate", SECOND_ARGUMENTS),
    ],
    "one id": [
        make_call_chunk("calculate", FIRST_ARGUMENTS, id="a", index=0),
        make_call_chunk("calculate", SECOND_ARGUMENTS, id="a", index=1),
    ],
    "interleaved": [
        make_call_chunk("calculate", id="a", index=0),
        make_call_chunk("calculate", id="b", index=1),
        make_call_chunk("", FIRST_ARGUMENTS[:9], index=0),
        make_call_chunk("", SECOND_ARGUMENTS[:9], index=1),
        make_call_chunk("", FIRST_ARGUMENTS[9:], index=0),
        make_call_chunk("", SECOND_ARGUMENTS[9:], index=1),
    ],
    "repeated name and id": [
        make_call_chunk("calculate", FIRST_ARGUMENTS[:9], id="a", index=0),
        make_call_chunk("calculate", FIRST_ARGUMENTS[9:], id="a", index=0),
        make_call_chunk("calculate", SECOND_ARGUMENTS[:9], id="b", index=1),
        make_call_chunk("calculate", SECOND_ARGUMENTS[9:], id="b", index=1),
    ],
    "objects": [
        make_call_chunk("calculate", json.loads(FIRST_ARGUMENTS), id="a"),
        make_call_chunk("calculate", json.loads(SECOND_ARGUMENTS), id="b"),
    ],
    "placeholder": [
        make_call_chunk("calculate", "{}", id="a"),
        make_call_chunk(None, FIRST_ARGUMENTS),
        make_call_chunk("calculate", SECOND_ARGUMENTS, id="b"),
    ],
    "encoded twice": [
        make_call_chunk("calculate", json.dumps(FIRST_ARGUMENTS), id="a"),
        make_call_chunk("calculate", SECOND_ARGUMENTS, id="b"),
    ],
}


@needs_recordings
@pytest.mark.parametrize("file_name", EXPECTED_OUTCOMES or ["none"])
def test_recorded_reply_is_parsed(new_session, model, file_name):
    expected = EXPECTED_OUTCOMES[file_name]
    content = (MODEL_RECORDINGS_DIRECTORY / file_name).read_bytes()
    content_type = "text/event-stream" if file_name.endswith(".sse") else "application/json"
    response = Response(content, expected["status"], {"Content-Type": content_type, "Retry-After": "0"})
    response_count = 9 if expected["error"] else 1  # an error must outlast every retry
    model.enqueue_replies(*[response] * response_count)
    events = list(new_session(api=expected["api"]).ask("Question"))

    first_step_events = takewhile(lambda event: not isinstance(event, ToolResult), events)
    assert join_text(first_step_events) == expected["text"]
    calls = [{"name": event.name, "arguments": event.arguments} for event in filter_events(ToolCall, events)]
    assert calls == expected["tool_calls"]
    if expected["error"]:
        assert " ".join(expected["error"].split())[:150] in get_error_message(events)
    elif calls:
        assert get_answer(events) == "OK."
    elif expected["text"]:
        assert get_answer(events) == expected["text"]
    else:
        assert "length limit" in get_error_message(events)


@pytest.mark.parametrize("variant", TWO_CALL_STREAMS)
def test_streamed_calls_are_reassembled(session, model, variant):
    stream = encode_sse({"choices": []}, *TWO_CALL_STREAMS[variant], make_delta_chunk("stop"))
    model.enqueue_replies(Response(stream))
    events = list(session.ask("Sums"))
    assert sorted(result.result["result"] for result in filter_events(ToolResult, events)) == ["2", "4"]
    assert get_answer(events) == "OK."


@pytest.mark.parametrize("chunk_length", [1, 3, 100])
@pytest.mark.parametrize(
    "text", ["<think>a </b> c</think>\n\nHi <think>", "\n<think>\n\n</think>\n\nHi <think>"]
)
def test_leading_think_block_is_hidden_at_any_chunk_length(session, model, text, chunk_length):
    model.enqueue_replies(make_text_reply(text, chunk_length=chunk_length))
    assert join_text(session.ask("Hi")) == "Hi <think>"


def test_stream_is_decoded_bytewise_with_crlf(session, model):
    event = json.dumps(make_delta_chunk("stop", content="é\u2028😀"), ensure_ascii=False)
    stream = f": ping\n\ndata:{event}\n\n"
    model.enqueue_replies(Response(bytes([byte]) for byte in stream.replace("\n", "\r\n").encode()))
    assert get_answer(session.ask("Hi")) == "é\u2028😀"


@pytest.mark.parametrize(
    ("final_chunks", "reason"),
    [
        ([], "cut off"),
        ([None], "cut off"),
        ([b'data: {"choi'], "cut off"),
        ([encode_sse(f'{{"choices": [], "x": {"[" * 3000}{"]" * 3000}}}')], "unreadable"),
        ([encode_sse(make_delta_chunk("length"), "[DONE]")], "is incomplete"),
        ([encode_sse({"error": {"message": "Overloaded"}})], "Overloaded"),
        ([b'error: {"message": "Out of memory"}\n\n'], "Out of memory"),
    ],
)
def test_truncated_stream_is_an_error_and_excluded_from_history(session, model, final_chunks, reason):
    model.enqueue_replies(
        Response(iter([encode_sse(make_delta_chunk(content="The price is 27")), *final_chunks]))
    )
    assert reason in get_error_message(session.ask("Price?"))
    assert get_answer(session.ask("Again")) == "OK."
    assert "The price is" not in str(model.bodies[1])


@pytest.mark.parametrize("keep_alive", [None, b": keep-alive\n\n"])
def test_stalled_stream_times_out(new_session, model, keep_alive):
    def iter_stalled_body():
        yield encode_sse(make_delta_chunk(content="The"))
        for _ in range(200):
            time.sleep(0.05)
            if keep_alive:
                yield keep_alive

    model.enqueue_replies(Response(iter_stalled_body()))
    assert "sent nothing for 0.5 s" in get_error_message(new_session(reply_timeout=0.5).ask("Hi"))


def test_reply_length_is_limited(session, model):
    chunk = encode_sse(make_delta_chunk(content="x" * 50_000))
    model.enqueue_replies(Response(repeat(chunk)))
    assert "limit of 1,000,000 characters" in get_error_message(session.ask("Hi"))


def test_empty_reply_is_an_error_and_excluded_from_history(session, model):
    model.enqueue_replies(make_text_reply("", reasoning="Hmm."))
    assert "reply was empty" in get_error_message(session.ask("Hi"))
    assert get_answer(session.ask("Again")) == "OK."


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_reasoning_is_sent_back_only_to_same_model(new_session, model, api):
    session = new_session(api=api)
    model.enqueue_replies(ScriptedReply(calls=[("get_time", {})], reasoning="private reasoning"))
    list(session.ask("Time?"))
    session.use_model(model="another")
    list(session.ask("And now?"))
    assert ["private reasoning" in str(body) for body in model.bodies] == [False, True, False]


def test_signatures_are_echoed_unchanged(session, model):
    signature = {"google": {"thought_signature": "c2ln"}}
    stream = encode_sse(
        make_delta_chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "a"}]),
        make_delta_chunk(
            reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "b", "signature": "s"}]
        ),
        make_call_chunk("get_time", "{}", id="a"),
        make_delta_chunk("stop", extra_content=signature),
    )
    model.enqueue_replies(Response(stream))
    list(session.ask("Time?"))
    assistant_message = model.bodies[1]["messages"][2]
    assert assistant_message["tool_calls"][0]["extra_content"] == signature
    assert assistant_message["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}
    ]
