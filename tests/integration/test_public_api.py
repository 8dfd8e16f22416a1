"""Every Python name that the manual shows, imported from its documented path and used."""

import inspect
from dataclasses import fields

import pytest
from rich.console import Console

import chat_tools
from chat_cli import Session, events
from chat_cli.errors import ChatError
from chat_tools import drawing
from chat_tools.declare import Check, Command, Example, FollowUp, Guide, ToolError, Use
from tests.fakes.model import make_call_reply, make_text_reply

TOOL_CALLS = {
    "lookup_ticker": {"company": "Salesforce"},
    "get_quote": {"symbols": ["AAPL"], "shares": [2], "currency": "EUR"},
    "get_price_history": {"symbol": "AAPL", "period": "1y", "amount": 100},
    "get_company": {"symbol": "AAPL", "section": "earnings"},
    "get_news": {"symbol": "AAPL"},
    "get_market": {"market": "London", "when": "tomorrow"},
    "convert_currency": {"amount": 5, "from_currency": "USD", "to_currency": "EUR", "when": "yesterday"},
    "get_weather": {"place": "Oslo", "units": "metric"},
    "get_forecast": {"place": "Oslo", "days": 2, "when": "", "units": "metric"},
    "get_time": {"place": "Oslo", "when": "tomorrow"},
    "convert_time": {"time": "3pm", "from_place": "Oslo", "to_place": "Lima", "end_time": "6pm"},
    "plan_meeting": {"places": ["Oslo", "London"], "when": "next Tuesday"},
    "calculate": {"expression": "6*7"},
    "search_web": {"query": "ferries"},
}
EVENT_FIELDS = {
    **dict.fromkeys(["Question", "Text", "Thought", "Notice", "Trace"], ("text",)),
    "ToolCall": ("id", "name", "arguments"),
    "ToolResult": ("id", "name", "ok", "result", "seconds", "summary"),
    "Status": ("text", "progress"),
    "Retraction": (),
    "Answer": ("text", "usage", "unverified"),
    "Error": ("message", "permanent"),
}


@pytest.mark.parametrize("name", TOOL_CALLS)
def test_tool_function_takes_its_documented_parameters(name):
    function = getattr(chat_tools, name)
    assert list(inspect.signature(function).parameters) == list(TOOL_CALLS[name])
    assert isinstance(function(**TOOL_CALLS[name]), dict)


def test_portfolio_function_raises_tool_error_without_holdings():
    assert {tool.__name__ for tool in chat_tools.TOOLS} == {*TOOL_CALLS, "get_portfolio"}
    with pytest.raises(ToolError):
        chat_tools.get_portfolio(currency="EUR")


@pytest.mark.parametrize("name", EVENT_FIELDS)
def test_event_has_its_documented_fields(name):
    assert set(EVENT_FIELDS[name]) <= {field.name for field in fields(getattr(events, name))}


def test_session_methods(model):
    model.enqueue_replies(
        make_text_reply("One."), make_text_reply("Two."), make_text_reply("Three."), make_text_reply("Four.")
    )
    with Session(base_url=model.url, model="scripted", ask_user=lambda question, choices: "no") as session:
        session.warm()
        assert list(session.ask(text="First", piped_text="Context"))[-1].text == "One."
        first_id = session.record.id
        session.new()
        assert session.record.id != first_id
        session.resume(first_id)
        list(session.ask("Second"))
        answer = list(session.retry())[-1]
        assert (answer.text, answer.unverified, answer.usage.input_tokens > 0) == ("Three.", [], True)
        session.undo()
        session.use_model(provider="", base_url=model.url, model="other", api="responses")
        list(session.ask("Third"))
        session.close()
    assert model.bodies[-1]["model"] == "other"
    assert "First" in str(model.bodies[-1]) and "Second" not in str(model.bodies[-1])


def test_bad_setting_raises_chat_error():
    with pytest.raises(ChatError):
        Session(units="nautical")


def test_guide_with_every_documented_field(new_session, model):
    preload_calls = []

    @Guide(
        tell=lambda result, topics: f"{result['item']} is in {result['bin']} ({', '.join(topics)}).",
        summary=lambda result: result["bin"],
        topics=["bin"],
        purpose="where an item is",
        examples=[Example("Where are nails?", "bin", item="nails"), FollowUp("And bolts?", item="bolts")],
        quoted=["item"],
        hidden=["site"],
        covered_by="find_anything",
        preload=lambda: preload_calls.append(True),
        card=lambda results, width: drawing.table(results, width),
        command=Command("/bin", "ITEM", "Find", lambda text: [Use("find_bin", {"item": text})], lambda _: []),
        check=Check("Warehouse", lambda: {"item": "nails"}, lambda result: "answers"),
    )
    def find_bin(item: str, site: str = "main") -> dict[str, str]:
        """Where the warehouse keeps an item."""
        return {"item": item, "bin": "B7"}

    session = new_session(tools=[find_bin], strategy="guided", only=["find_bin"])
    session.warm()
    model.enqueue_replies(make_text_reply('find_bin("nails").bin'))
    turn_events = list(session.ask("Where are nails?"))
    [result] = [event for event in turn_events if isinstance(event, events.ToolResult)]
    assert (result.summary, turn_events[-1].text, preload_calls) == ("B7", "nails is in B7 (bin).", [True])
    console = Console(width=60)
    with console.capture() as capture:
        console.print(drawing.table([result.result], 60))
    assert "B7" in capture.get()


def test_tool_error_reaches_the_model_as_written(new_session, model):
    def find_bin(item: str) -> str:
        """Where the warehouse keeps an item."""
        raise ToolError(f"There is no {item}.")

    model.enqueue_replies(make_call_reply("find_bin", item="glue"), make_text_reply("Sorry."))
    list(new_session(tools=[find_bin]).ask("Where is glue?"))
    assert model.bodies[-1]["messages"][-1]["content"] == '{"error":"There is no glue."}'
