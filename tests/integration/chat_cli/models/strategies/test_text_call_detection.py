"""Detection of a tool call that the model writes as text instead of as a native call."""

import pytest

from chat_cli.events import Notice, Text, ToolCall
from tests.fakes.model import make_text_reply
from tests.helpers import filter_events, get_answer

TEXT_CALLS = [
    '{"name": "get_time", "arguments": {}}',
    '<tool_call>{"name": "get_time"}</tool_call>',
    '```json\n{"type": "function", "name": "get_time", "parameters": {"place": "%s"}}\n```' % ("x" * 300),
    '[TOOL_CALLS]get_time{"place": "Oslo"}',
    "<function=get_time>\n<parameter=place>Oslo</parameter>\n</function>",
    'get_time(place="Oslo")',
    '```tool_code\nprint(get_time(place="Oslo"))\n```',
    'Let me see.\n<tool_call>\n{"name": "get_time", "arguments": {}}\n</tool_call>',
]


@pytest.mark.parametrize("chunk_length", [1, 500])
@pytest.mark.parametrize("text", TEXT_CALLS)
def test_text_call_is_discarded_and_strategy_switches_to_guided(session, model, text, chunk_length):
    model.enqueue_replies(
        make_text_reply(text, chunk_length=chunk_length), make_text_reply('calculate("6*7")')
    )
    events = list(session.ask("6 times 7?"))
    [notice] = filter_events(Notice, events)
    assert notice.text == "The model wrote a tool call as text, so it was not run; using the guided strategy."
    assert [call.name for call in filter_events(ToolCall, events)] == ["calculate"]
    assert "get_time" not in "".join(event.text for event in filter_events(Text, events))
    assert get_answer(events).endswith("= 42")


@pytest.mark.parametrize(
    "text",
    [
        *(f"A call looks like {call}, for example." for call in TEXT_CALLS[:2]),
        f"For example:\n{TEXT_CALLS[2]}",
        '{"name": "Ada", "born": 1815}',
        "`get_time` gives the time (in any zone)",
        "calculate it yourself, 1 < 2 [1]",
    ],
)
def test_text_resembling_call_is_an_answer(session, model, text):
    model.enqueue_replies(make_text_reply(text, chunk_length=1))
    events = list(session.ask("Show me"))
    assert "".join(event.text for event in filter_events(Text, events)) == get_answer(events) == text
