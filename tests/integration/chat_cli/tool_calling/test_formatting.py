"""The formatters of a tool's guide, and the fields that a user's tool declares."""

from dataclasses import dataclass
from datetime import date

import pandas
import pytest
from pydantic import BaseModel

from chat_cli.events import Error, ToolResult, Trace
from chat_cli.tool_calling.result_fields import find_schema_fields
from chat_cli.tool_calling.tool import Tool
from chat_tools import load_built_in_tools
from chat_tools.declare import Guide
from chat_tools.fields import Kind
from tests.fakes.model import make_text_reply
from tests.helpers import filter_events, get_answer

type JsonValue = dict[str, JsonValue] | list[JsonValue] | str


@dataclass
class Stock:
    on_shelf: int
    delivery: date | None
    supplier: str


class StockModel(BaseModel):
    on_shelf: int
    delivery: date | None
    supplier: str


def get_stock(item: str) -> Stock:
    """How many of an item the warehouse has."""
    return Stock(12, date(2027, 3, 1), "Acme")


@pytest.mark.parametrize("annotation", [Stock, StockModel, list[Stock], Stock | None])
def test_declared_result_has_addressable_fields(annotation):
    def find_stock() -> annotation: ...

    kinds = {name: field.kind for name, field in Tool.from_function(find_stock).fields.items()}
    assert kinds == {"on_shelf": Kind.NUMBER, "delivery": Kind.DATE, "supplier": Kind.TEXT}


@pytest.mark.parametrize("annotation", [dict, str, None, JsonValue, list[int], pandas.DataFrame])
def test_other_results_have_no_fields(annotation):
    def find_stock() -> annotation: ...

    assert Tool.from_function(find_stock).fields == {}
    assert Tool.from_function(lambda: 1).fields == {}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/Loop", "$defs": {"Loop": {"$ref": "#/$defs/Loop"}}},
        {"$ref": "https://example.org/schema"},
        {"properties": [], "$defs": []},
        {"items": True},
    ],
)
def test_unusable_output_schema_has_no_fields(schema):
    assert find_schema_fields(schema) == {}


def test_plan_selects_a_field_of_a_dataclass(new_session, model):
    session = new_session(tools=[get_stock], strategy="guided", only=["get_stock"])
    model.enqueue_replies(make_text_reply('stock("nails").delivery'))
    assert (
        get_answer(list(session.ask("When do the nails come?")))
        == "Stock for item nails: delivery 2027-03-01."
    )
    assert "topics: on_shelf delivery supplier" in str(model.bodies[0])


@pytest.mark.parametrize("formatter", [lambda result, *_: result["absent"], lambda result, *_: 5])
def test_failing_user_formatter_falls_back_with_a_trace(new_session, model, formatter):
    @Guide(summary=formatter, tell=formatter)
    def count_bolts() -> dict:
        """How many bolts there are."""
        return {"bolts": 12}

    model.enqueue_replies(make_text_reply("count_bolts()"))
    events = list(new_session(tools=[count_bolts], strategy="guided").ask("How many bolts?"))
    assert get_answer(events) == "Count bolts: bolts 12."
    assert filter_events(ToolResult, events)[0].summary == '{"bolts":12}'
    assert sum("formatter failed" in trace.text for trace in filter_events(Trace, events)) == 2


def test_failing_built_in_formatter_is_an_error_in_tests(new_session, model, monkeypatch):
    [calculate] = [function for function in load_built_in_tools() if function.__name__ == "calculate"]
    monkeypatch.setattr(calculate, "guide", Guide(tell=lambda result, topics: result.absent))
    model.enqueue_replies(make_text_reply('calculate("1+1")'))
    events = list(new_session(strategy="guided").ask("What is 1+1?"))
    assert "AttributeError" in filter_events(Error, events)[0].message
    with pytest.warns(RuntimeWarning):
        model.enqueue_replies(make_text_reply('calculate("1+1")'))
        assert "result 2" in get_answer(new_session(strategy="guided").ask("What is 1+1?"))


def test_plan_selects_a_field_of_each_item(new_session, model):
    def list_stock() -> list[Stock]:
        """What the warehouse has."""
        return [Stock(12, None, "Acme"), Stock(3, None, "Bolt")]

    model.enqueue_replies(make_text_reply("list_stock().supplier"))
    answer = get_answer(new_session(tools=[list_stock], strategy="guided").ask("Who supplies us?"))
    assert answer.splitlines()[2:] == ["- on shelf 12, supplier Acme", "- on shelf 3, supplier Bolt"]
