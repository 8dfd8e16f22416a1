"""The serializer of typed results, their addressable fields, and the sentences derived from those."""

from dataclasses import FrozenInstanceError
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated

import pytest

from chat_cli.tool_calling.tool import Tool
from chat_tools import get_company, load_built_in_tools
from chat_tools.fields import Field, Kind, describe_fields, find_fields
from chat_tools.markets.models.company import Overview
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.presentation.quotes import DETAIL_TOPICS
from chat_tools.quantity import Quantity
from chat_tools.results import FLATTEN, LAST, NOT_IN_JSON, Json, Result, serialize_result


class Colour(Enum):
    RED = "red"


class Size(Result):
    depth: Annotated[Quantity, Field("depth", Kind.LENGTH)]


class Crate(Result):
    source: Annotated[str, LAST] = "depot"
    price: Annotated[Quantity, Field("price", Kind.MONEY, verb="was"), Json(unit_key="currency")]
    packed: Annotated[datetime, Json(), Json("weekday", "%A")] = datetime(2027, 1, 8, 9, 30, tzinfo=UTC)
    size: Annotated[Size | None, FLATTEN] = None
    colour: Colour | None = None
    is_fragile: bool = False
    is_open: bool | None = None
    checks: tuple[date, ...] = ()
    discount: Annotated[Decimal | None, Field("discount", Kind.PERCENT, "reduction")] = None
    secret: Annotated[str, NOT_IN_JSON] = "hidden"

    @property
    def is_free(self) -> Annotated[bool, Json("free", after="price")]:
        return not self.price.value


CRATE = Crate(price=Quantity(Decimal("12.50"), "EUR"))


def test_keys_follow_the_declarations_and_empty_defaults_are_omitted():
    assert list(serialize_result(CRATE).items()) == [
        ("price", 12.5),
        ("currency", "EUR"),
        ("free", False),
        ("packed", "2027-01-08 09:30 UTC"),
        ("weekday", "Friday"),
        ("source", "depot"),
    ]


def test_nested_values_become_json():
    size = Size(depth=Quantity(Decimal(3), "cm"))
    crate = Crate(price=CRATE.price, size=size, colour=Colour.RED, is_open=False, checks=(date(2027, 1, 2),))
    expected = {"depth": 3, "colour": "red", "is_open": False, "checks": ["2027-01-02"]}
    assert expected.items() <= serialize_result(crate).items()


@pytest.mark.parametrize(("digits", "expected"), [("3", "3"), ("3.0", "3.0"), ("NaN", "None")])
def test_decimal_keeps_its_json_number_type(digits, expected):
    assert (
        repr(serialize_result(Crate(price=CRATE.price, discount=Decimal(digits))).get("discount")) == expected
    )


def test_result_is_frozen_and_comparable():
    assert Crate(price=Quantity(Decimal("12.5"), "EUR")) == CRATE
    with pytest.raises(FrozenInstanceError):
        CRATE.colour = Colour.RED


def test_quantities_compare_only_in_one_unit():
    assert Quantity(Decimal(1), "EUR") < CRATE.price
    with pytest.raises(ValueError, match=r"'USD' .* 'EUR'"):
        max(CRATE.price, Quantity(Decimal(1), "USD"))


def test_sentence_states_present_fields_and_names_absent_ones():
    expected = "For the crate, the price was 12.50 EUR. The source gives no discount for it."
    assert describe_fields(CRATE, ["price", "reduction"], "the crate") == expected


def test_fields_of_nested_results_are_found():
    assert list(find_fields(list[Crate] | None)) == ["price", "reduction", "depth"]


@pytest.mark.parametrize(
    ("tool_name", "field_name", "kind"),
    [
        ("get_quote", "price", Kind.MONEY),
        ("get_company", "headquarters", Kind.PLACE),
        ("get_company", "earnings_date", Kind.DATE),
        ("get_price_history", "return", Kind.PERCENT),
        ("get_portfolio", "gain", Kind.MONEY),
        ("get_forecast", "low", Kind.TEMPERATURE),
        ("get_forecast", "wind", Kind.SPEED),
        ("get_time", "time", Kind.INSTANT),
    ],
)
def test_built_in_tool_declares_its_fields(tool_name, field_name, kind):
    tools = {function.__name__: Tool.from_function(function) for function in load_built_in_tools()}
    assert tools[tool_name].fields[field_name].kind is kind


def test_topics_with_derived_sentences_are_declared_fields():
    assert (
        set(get_company.guide.topics) - {"profile", *get_company.guide.topic_arguments}
        <= find_fields(Overview).keys()
    )
    assert set(DETAIL_TOPICS) <= find_fields(Quote).keys()
