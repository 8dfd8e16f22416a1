"""When the tool calls of a step are run, validated and batched into one service request."""

import json

import pytest
from pydantic import Field

from chat_cli.events import ToolCall, ToolResult
from tests.fakes.http import Response
from tests.fakes.model import (
    encode_sse,
    iter_chat_events,
    iter_responses_events,
    make_call_reply,
    make_calls_reply,
    make_delta_chunk,
)
from tests.helpers import filter_events, get_error_message, wait_until


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    "reply",
    [
        make_call_reply("search_web", query="ferries"),
        make_call_reply("get_quote", symbols=["CRM"]),
        make_call_reply("get_weather", place="Oslo"),
    ],
)
def test_call_in_a_truncated_stream_sends_no_request(new_session, model, services, monkeypatch, api, reply):
    monkeypatch.setattr("chat_cli.models.http.endpoint.BACKOFF_SECONDS", ())
    events = list(iter_chat_events(reply))[:-3] if api == "chat" else list(iter_responses_events(reply))[:-1]

    def stream_then_disconnect():
        yield encode_sse(*events)
        wait_until(lambda: services.connections, 1)
        yield None

    model.enqueue_replies(Response(stream_then_disconnect()))
    assert "cut off" in get_error_message(new_session(api=api).ask("Go"))
    assert services.connections == []


def test_call_of_a_failed_step_is_neither_emitted_nor_saved(session, model):
    function = {"name": "get_time", "arguments": json.dumps({"place": "Lima"})}
    call_chunk = make_delta_chunk(tool_calls=[{"index": 0, "id": "a", "function": function}])
    model.enqueue_replies(
        Response(iter([encode_sse(call_chunk, {"error": {"message": "No.", "code": 400}})]))
    )
    events = list(session.ask("Go"))
    assert "No." in get_error_message(events)
    assert filter_events(ToolCall | ToolResult, events) == []
    assert session.list_turns()[0].calls == []


def test_quotes_of_one_step_share_a_request(session, model, services, monkeypatch):
    # A busy machine starts threads late, so the window is widened.
    monkeypatch.setattr("chat_tools.http.service.BATCH_WINDOW_SECONDS", 0.5)
    symbols = ["CRM", "DE", "NOPE1", "AAPL"]
    model.enqueue_replies(make_calls_reply(*(("get_quote", {"symbols": [symbol]}) for symbol in symbols)))
    list(session.ask("Go"))
    [request] = services.find_requests("/quote")
    assert sorted(request.query["symbols"].split(",")) == sorted(symbols)
    results = [call.final_result.value for call in session.list_turns()[0].calls]
    prices = [[quote["price"] for quote in result.get("quotes", [])] for result in results]
    assert prices == [[271.35], [468.2], [], [243.18]]


def test_batched_request_is_limited_to_100_symbols(session, model, services, monkeypatch):
    monkeypatch.setattr("chat_tools.http.service.BATCH_WINDOW_SECONDS", 0.5)
    symbol_lists = [[f"X{number}" for number in range(start, start + 40)] for start in (0, 40, 80)]
    model.enqueue_replies(
        make_calls_reply(*(("get_quote", {"symbols": symbols}) for symbols in symbol_lists))
    )
    list(session.ask("Go"))
    symbol_counts = [len(request.query["symbols"].split(",")) for request in services.find_requests("/quote")]
    assert sorted(symbol_counts) == [40, 80]
    assert [len(call.final_result.value["quotes"]) for call in session.list_turns()[0].calls] == [40, 40, 40]


def test_string_argument_is_validated_against_its_field_constraints(new_session, model):
    def find_airport(code: str = Field(pattern="^[A-Z]{3}$")) -> str:
        """Look up the airport with the IATA `code`."""
        return code

    model.enqueue_replies(
        make_calls_reply(("find_airport", {"code": "../x"}), ("find_airport", {"code": "OSL"}))
    )
    session = new_session(tools=[find_airport])
    list(session.ask("Go"))
    assert [call.final_result.ok for call in session.list_turns()[0].calls] == [False, True]
