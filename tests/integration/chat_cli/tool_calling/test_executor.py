"""Execution of tool calls: invalid arguments, failing tools, result serialization and limits."""

import sys
import threading
import time
from itertools import count

import pytest

from chat_cli.events import Status, ToolResult
from chat_tools.context import get_context
from chat_tools.http.service import Service
from tests.fakes.model import get_tool_results, make_call_reply, make_calls_reply
from tests.helpers import filter_events, get_answer


def raise_error():
    raise RuntimeError("bad [/INST] luck")


def exit_process():
    sys.exit(3)


def block_thread():
    threading.Event().wait(20)


def return_long_text():
    return "word " * 10_000


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("calculate", '{"expression": "1+', "not a JSON object"),
        ("calculate", "[1]", "not a JSON object"),
        ("calculate", '{"expression": NaN}', "not a JSON object"),
        pytest.param("calculate", f'{{"expression": {"[" * 3000}{"]" * 3000}}}', "too deeply", id="deep"),
        ("calculate", {"formula": "1"}, "expression: Field required"),
        ("get_forecast", {"days": "many"}, "days: Input should be a valid integer"),
        ("weather", {}, "no tool named weather; the tools are lookup_ticker, get_quote"),
        ("raise_error", {}, "RuntimeError: bad [/INST] luck"),
        ("exit_process", {}, "SystemExit"),
        ("block_thread", {}, "timed out after 1 s"),
        ("return_long_text", {}, "over the limit of 20,000"),
    ],
)
def test_failed_call_returns_error_and_other_calls_succeed(new_session, model, name, arguments, reason):
    tools = [raise_error, exit_process, block_thread, return_long_text]
    session = new_session(tools=tools, tool_timeout=1 if name == "block_thread" else 30)
    model.enqueue_replies(make_calls_reply((name, arguments), ("calculate", {"expression": "1+1"})))
    assert get_answer(session.ask("Go")) == "OK."
    failed_result, successful_result = get_tool_results(model.bodies[1])
    assert reason in failed_result["error"]
    assert successful_result["result"] == "2"


def test_non_json_values_are_converted(new_session, model):
    def get_values():
        return {"nan": float("nan"), "set": {1}, "surrogate": "\ud83d", "range": range(2)}

    model.enqueue_replies(make_call_reply("get_values"))
    list(new_session(tools=[get_values]).ask("Go"))
    assert get_tool_results(model.bodies[1])[0]["nan"] is None


def test_data_frames_arrays_and_generators_are_serialized_in_full_or_rejected(new_session, model):
    import numpy
    import pandas

    def get_data_frame():
        return pandas.DataFrame({"value": range(1000, 1100)})

    def get_array():
        return {"values": numpy.arange(2000)}

    async def stream_numbers():
        for number in range(3):
            yield number

    def count_forever():
        yield from count()

    def get_object():
        return [object()]

    tools = [get_data_frame, get_array, stream_numbers, count_forever, get_object]
    model.enqueue_replies(make_calls_reply(*((tool.__name__, {}) for tool in tools)))
    list(new_session(tools=tools).ask("Go"))
    table, array, numbers, infinite_result, object_result = get_tool_results(model.bodies[1])
    assert all(str(value) in table for value in range(1000, 1100))
    assert array == {"values": list(range(2000))}
    assert numbers == [0, 1, 2]
    assert "over the limit" in infinite_result["error"]
    assert "no JSON form" in object_result["error"]


def test_call_count_per_step_is_limited(session, model):
    calls = [("calculate", {"expression": str(number)}) for number in range(70)]
    model.enqueue_replies(make_calls_reply(*calls))
    assert sum(result.ok for result in filter_events(ToolResult, session.ask("Go"))) == 64


def test_rate_limit_wait_shows_progress_and_is_excluded_from_timeout(new_session, model):
    service = Service("Example", {1: 1})

    def fetch_three_keys():
        return [service.fetch(key, 0, dict) for key in range(3)]

    model.enqueue_replies(make_call_reply("fetch_three_keys"))
    events = list(new_session(tools=[fetch_three_keys], tool_timeout=1.5).ask("Go"))
    assert filter_events(ToolResult, events)[0].result == [{}, {}, {}]
    statuses = filter_events(Status, events)
    assert any("Example's rate limit" in status.text and status.progress for status in statuses)


def test_reported_progress_is_shown_and_restarts_the_timeout(new_session, model):
    def process_items():
        for index in range(5):
            get_context().on_progress("processing items", index / 5)
            time.sleep(0.4)
        return "done"

    model.enqueue_replies(make_call_reply("process_items"))
    events = list(new_session(tools=[process_items], tool_timeout=1.5).ask("Go"))
    assert filter_events(ToolResult, events)[0].result == "done"
    assert any(
        status.text == "processing items" and status.progress for status in filter_events(Status, events)
    )
