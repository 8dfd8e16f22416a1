"""convert_currency and /fx."""

from decimal import Decimal

import pytest

from chat_tools import convert_currency
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.formatting import format_amount, format_money
from chat_tools.parsing.currency_names import find_codes_by_name
from chat_tools.quantity import Quantity
from tests.fakes.http import Response
from tests.tool_helpers import get_command_results, get_result, run_command


@pytest.mark.parametrize(
    ("amount", "source", "target", "expected"),
    [
        (250, "eur", "JPY", 50000),
        (100_000, "JPY", "USD", 625),  # Yahoo's own JPY/USD rate is rounded to 0.0063
        (308.8, "GBp", "USD", 4.94),
        (2, "BTC", "USD", 177463.96),
        (5, "USD", "USD", 5),
    ],
)
def test_amount_is_converted(amount, source, target, expected):
    assert convert_currency(amount, source, target)["converted"] == expected


def test_unknown_currency_is_rejected():
    with pytest.raises(ToolError, match="no rate from USD to XYZ"):
        convert_currency(1, "USD", "XYZ")
    with pytest.raises(ToolError, match="not a currency code"):
        convert_currency(1, "U/D", "EUR")


def test_nationality_is_not_spell_corrected_to_another():
    assert convert_currency(160, "yen", "american money")["to"] == "USD"
    assert "MXN" not in find_codes_by_name("american currency")


@pytest.mark.parametrize("is_refused", [False, True])
@pytest.mark.parametrize(("target", "converted"), [("INR", 8000), ("IDR", 1_600_000)])
def test_pairs_that_yahoo_renames_convert_in_both_directions(services, is_refused, target, converted):
    if is_refused:
        services.overrides["/v7/"] = Response("Unauthorized", 401)
    assert convert_currency(100, "USD", target)["converted"] == converted
    assert convert_currency(converted, target, "USD")["converted"] == 100


@pytest.mark.parametrize(
    ("home", "source", "target", "expected_pair"),
    [
        ("", "british pounds", "yen", "GBP JPY"),
        ("", "dólares", "francs suisses", "USD CHF"),
        ("", "u. s. d.", "canada's currency", "USD CAD"),
        ("", "Pfund", "rupies", "GBP INR"),
        ("", "dollar", "", "USD EUR"),
        ("London", "pounds", "", "GBP USD"),
        ("London", "euros", "", "EUR GBP"),
        ("London", "", "yen", "GBP JPY"),
        ("Toronto", "dollars", "euros", "CAD EUR"),
        ("Toronto", "dollars", "canadian dollars", "USD CAD"),
        ("Toronto", "dollars", "", "USD CAD"),
    ],
)
def test_currency_names_resolve_to_codes(home, source, target, expected_pair):
    current_context.set(ToolContext(home=home, can_write_files=False))
    result = convert_currency(1, source, target)
    assert f"{result['from']} {result['to']}" == expected_pair


def test_answer_has_the_inverse_rate_and_the_assumed_currency():
    answer = convert_currency.guide.tell(get_result(convert_currency, "two hundred", "dollars", "pesos"), [])
    assert answer.startswith("200 USD is 4,000.00 MXN, at a rate of 20.00")
    assert answer.endswith("1 MXN is 0.05 USD. “pesos” was taken as the Mexican Peso (MXN).")


@pytest.mark.parametrize("text", ["USD 100 EUR", "usd100 to eur"])
def test_command_accepts_a_code_before_the_amount(text):
    [call] = convert_currency.guide.command.parse(text)
    assert convert_currency(**call.arguments)["converted"] == 80


@pytest.mark.parametrize("text", ["to JPY, EUR", "JPY EUR", "to yen and euros", "in JPY, and EUR"])
def test_command_accepts_several_target_currencies(text):
    results = run_command(convert_currency, f"1,000 GBP {text}")
    assert [(result["converted"], result["to"]) for result in results] == [(256000, "JPY"), (1280, "EUR")]


@pytest.mark.parametrize("text", ["100 GBP, EUR to JPY", "100 GBP, 200 EUR"])
def test_command_rejects_several_source_currencies(text):
    with pytest.raises(ToolError, match="as in /fx"):
        convert_currency.guide.command.parse(text)


def test_converted_yen_are_rounded_to_an_integer():
    [result] = get_command_results(convert_currency, "200.37 pounds to yen")
    assert convert_currency.guide.tell(result, ()).startswith("200.37 GBP is 51,295 JPY, at")
    assert format_money(Quantity(Decimal("3356.5"), "JPY")) == "3,356.50 JPY"
    assert format_amount(Quantity(Decimal("0.11"), "JPY")) == "0.11 JPY"


@pytest.mark.parametrize(
    ("amount", "expected"), [(9e14, "900,000,000,000,000 USD"), (1e-12, "0.000000000001 USD")]
)
def test_extreme_amount_is_answered(amount, expected):
    assert convert_currency.guide.tell(get_result(convert_currency, amount, "USD", "JPY"), []).startswith(
        expected
    )


def test_amount_over_the_limit_is_refused():
    with pytest.raises(ToolError, match="must be below 1e15; got 1e"):
        convert_currency(1e26, "USD", "JPY")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$100 CAD to USD", [(100, "CAD", "USD")]),
        (
            "$100 canadian dollars in euros, GBP",
            [(100, "canadian dollars", "euros"), (100, "canadian dollars", "GBP")],
        ),
        ("¥500 CNY USD", [(500, "CNY", "USD")]),
        ("€20 EUR to GBP", [(20, "EUR", "GBP")]),
        ("$100 to CAD", [(100, "$", "CAD")]),
        ("$100 EUR", [(100, "$", "EUR")]),
    ],
)
def test_currency_after_a_sign_is_the_source_if_it_uses_that_sign(text, expected):
    assert [tuple(call.arguments.values()) for call in convert_currency.guide.command.parse(text)] == expected


@pytest.mark.parametrize(
    ("text", "token"),
    [("$100 CAD", "CAD"), ("€100 USD to GBP", "€ USD"), ("100 USD to EUR quickly", "EUR quickly")],
)
def test_command_refusal_names_the_token(text, token):
    with pytest.raises(ToolError, match=f"“{token}”"):
        convert_currency.guide.command.parse(text)
