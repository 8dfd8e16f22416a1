"""Plans that nest calls, calculate and compare. The fake's prices are in tests/fakes/markets.py."""

from typing import TypedDict

import pytest

from chat_cli.events import ToolCall, ToolResult
from tests.fakes import markets
from tests.fakes.http import Response
from tests.fakes.mcp_servers import make_server_settings
from tests.fakes.model import make_text_reply
from tests.helpers import filter_events, get_answer, get_error_message

PARCEL_SERVER_SOURCE = """
from typing import TypedDict
from mcp.server.mcpserver import MCPServer
server = MCPServer("made-up")

class Parcel(TypedDict):
    depot: str
    weight: float

@server.tool()
def parcel(number: int) -> Parcel:
    return {"depot": "Lima", "weight": number / 2}

server.run()
"""


def list_step_calls(session):
    return [[call.name for call in step.calls] for step in session.list_turns()[-1].steps if step.calls]


def list_results(events):
    """Return the JSON results in `events`, in the order of their calls."""
    results = {event.id: event.result for event in filter_events(ToolResult, events)}
    return [results[call.id] for call in filter_events(ToolCall, events)]


def test_each_level_of_a_chain_is_a_saved_step(ask, session, model):
    plan = 'time(company("apple").headquarters); forecast(company("apple").headquarters, "now").wind'
    answer = get_answer(ask("The time and the wind where Apple is based?", plan))
    city = markets.make_company("AAPL")["city"]
    assert list_step_calls(session) == [["get_company"], ["get_time", "get_forecast"]]
    assert f"The headquarters of Apple Inc. (AAPL) are in {city}" in answer
    assert f"In {city}" in answer
    assert len(model.bodies) == 1


@pytest.mark.parametrize(
    "plan", ['"5,000 euros" / quote(["apple"]).price', '5000 / quote(["apple"], currency="euros").price']
)
def test_budget_buys_whole_shares_in_its_own_currency(ask, plan):
    answer = get_answer(ask("How many Apple shares can I buy with 5,000 euros?", plan))
    assert answer.startswith("25 shares: 5,000.00 EUR ÷ 194.54 EUR, with 136.")


@pytest.mark.parametrize(
    ("question", "plan", "expected"),
    [
        ("Apple less 20%?", 'quote(["apple"]).price - "20%"', "194.54 USD: 243.18 USD − 20%."),
        ("Apple less 20%?", 'quote(["apple"]).price * 0.8', "194.54 USD: 243.18 USD × 0.8."),
        ("3% of my portfolio?", 'portfolio().value * "3%"', "187.09 USD: 6,236.36 USD × 3%."),
        ("Bitcoin in gold?", 'quote(["bitcoin"]).price / quote(["gold"]).price', "20.44: 88,731.98 USD ÷"),
        ("Ford and GM on average?", 'average(quote(["Ford", "GM"]).price)', "47.26 USD: (13.27 USD + 81.24"),
        ("Tesco and Ford?", 'quote(["Tesco", "Ford"]).price * 2', "8.832 GBP"),
        (
            "Siemens plus Ford?",
            'quote(["Siemens"]).price + quote(["Ford"]).price',
            "312.21 USD: 298.94 USD +",
        ),
        ("150 KO pay?", '150 * company("KO").last_dividend', "76.50 USD: 150 × 0.51 USD."),
    ],
)
def test_calculation_gives_its_result_then_its_working(ask, question, plan, expected):
    assert get_answer(ask(f"Twice {question}", plan)).startswith(expected)


def test_converted_field_keeps_its_own_currency(ask):
    plan = 'convert_currency(quote(["toyota"]).price * 300, "dollars", "euros")'
    assert "1,006,800 JPY is 5,034.00 EUR" in get_answer(ask("300 Toyota in euros, not dollars?", plan))


@pytest.mark.parametrize(
    ("question", "plan", "expected"),
    [
        ("Is Nvidia above 180?", 'quote(["nvidia"]).price > 180', "Yes. The price of NVIDIA"),
        ("Is Nvidia above 180 euros?", 'quote(["nvidia"]).price > "180 euros"', "No. The price of NVIDIA"),
        ("Is $7000 enough for 12 Meta?", '"$7000" >= 12 * quote(["meta"]).price', "No. 12 × 660.09 USD is"),
        (
            "Is Siemens above Salesforce?",
            'quote(["siemens"]).price > quote(["salesforce"]).price',
            "Yes. Sie",
        ),
        (
            "Is Ford or GM dearer?",
            'quote(["ford"]).price > quote(["gm"]).price',
            "Ford Motor Company (F) has",
        ),
        ("Ford or GM?", 'min(quote(["ford", "gm"]).price)', "Ford Motor Company (F) has the lower price, by"),
        (
            "Ford, GM or Toyota?",
            'max(quote(["ford", "gm", "toyota"]).price)',
            "General Motors Company (GM) has",
        ),
        (
            "Any holding at a loss?",
            "portfolio().gain > 0",
            "Yes. The gain on cost of your portfolio is 15.49%",
        ),
        ("Is Apple over 30% of it?", 'portfolio("", "", "Apple").value / portfolio().value > "30%"', "Yes. "),
        (
            "Have I gained more than 500?",
            "portfolio().gain > 500",
            "Yes. The gain of your portfolio is 836.36 USD",
        ),
        ("Is Apple between 100 and 200?", '100 < quote(["Apple"]).price < 200', "The price of Apple"),
        (
            "10 Apple or Meta for $3000?",
            '10 * quote(["Apple", "Meta"]).price <= "$3000"',
            "Only in some cases.",
        ),
        (
            "Is it later in Tokyo than in Lima?",
            'time("Tokyo").time > time("Lima").time',
            "Yes. Tokyo, Japan has the later time, by 14 hours",
        ),
        (
            "Is 2030-05-01 3pm later in Lima than in Tokyo?",
            'time("Lima", "2030-05-01 3pm") > time("Tokyo", "2030-05-01 3pm")',
            "Yes. Lima, Peru has the later time, by 14 hours",
        ),
        (
            "Is Lima's sunset after 3pm?",
            'forecast("Lima", "today").sunset > "3pm"',
            "Yes. The sunset in Lima",
        ),
        (
            "Over 20 hours of light?",
            'forecast("", "today").sunset - forecast("", "today").sunrise > "20 hours"',
            "No. ",
        ),
        ("Deere or my watchlist?", 'max(quote(["Deere"]), quote(["watchlist"]))', "Deere & Company (DE) has"),
        ("My worst holding?", "min(portfolio().gain)", "Your holding of Microsoft Corporation (MSFT) has"),
        ("Is my watchlist over 300?", 'quote(["watchlist"]).price > 300', "Only Deere & Company (DE)."),
    ],
)
def test_comparison_starts_with_its_verdict(ask, question, plan, expected):
    assert get_answer(ask(question, plan)).startswith(expected)


def test_warmest_place_has_the_highest_high(ask):
    plan = 'compare(forecast(["Lisbon", "Madrid", "Rome"], "tomorrow").temperature)'
    events = ask("Lisbon, Madrid or Rome tomorrow?", plan)
    high, place = max((result["days"][0]["high"], result["place"]) for result in list_results(events))
    assert get_answer(events).startswith(f"{place} is the warmest: {high:g}°C, against ")
    assert "Source: Open-Meteo" in get_answer(events)


def test_threshold_uses_the_low_or_the_high_in_any_unit(ask):
    [result] = list_results(ask("Oslo tomorrow?", 'forecast("Oslo", "tomorrow")'))
    day = result["days"][0]
    middle = round((day["low"] + day["high"]) / 2 * 9 / 5 + 32)
    for operator, label in (("<", "low"), (">", "high")):
        plan = f'forecast("Oslo", "tomorrow").temperature {operator} "{middle} fahrenheit"'
        answer = get_answer(ask(f"Will it pass {middle} fahrenheit?", plan))
        assert answer.startswith(f"Yes. The {label} in Oslo")
        assert f"is {day[label]:g}°C" in answer
        assert get_answer(ask(f"Will it stay at {middle} fahrenheit?", plan)).startswith("No. ")


def test_temperature_difference_is_converted_without_its_zero_point(ask):
    answer = get_answer(
        ask("Oslo plus 9 fahrenheit?", 'forecast("Oslo", "now").temperature + "9 fahrenheit"')
    )
    assert "°C + 5°C." in answer


def test_ratio_within_one_company_is_not_a_purchase(ask):
    answer = get_answer(
        ask("KO's payout over its price?", 'company("KO").yearly_dividend / quote(["KO"]).price')
    )
    assert answer.startswith("0.0")


def test_winner_is_passed_to_a_call_and_to_the_next_plan(ask, model):
    events = ask("News on the dearer of Ford and GM?", 'news(max(quote(["Ford", "GM"]).price))')
    assert filter_events(ToolCall, events)[-1].arguments == {"symbol": "GM"}
    ask("Chart that one", 'price_history("GM")')
    assert model.bodies[-1]["messages"][2]["content"].endswith("\n# GM")


def test_sunset_is_passed_with_its_zone(ask):
    events = ask(
        "Tokyo's sunset tomorrow in Lima?", 'convert_time(forecast("Tokyo", "tomorrow").sunset, "", "Lima")'
    )
    forecast, conversion = list_results(events)
    hour, minute = forecast["days"][0]["sunset"].split(":")
    assert conversion["to"]["time"] == f"{(int(hour) - 14) % 24:02}:{minute}"


def test_comparison_of_skies_gives_the_skies(ask):
    events = ask("Is Lima sunnier than Rome?", 'forecast("Lima", "now").sky > forecast("Rome", "now").sky')
    for result in list_results(events):
        assert f"{result['condition'].capitalize()} in {result['place']}" in get_answer(events)


@pytest.mark.parametrize(
    ("plan", "violation"),
    [
        ('quote(["apple"]).colour * 2', "select one field of quote"),
        ('quote(["apple"]).price + forecast("Lima").high', "money and temperature values cannot be"),
        ('quote(["apple"]).price * convert_currency(1, "usd", "eur").rate', "money * money has no meaning"),
        ('time(quote(["apple"]).price)', "place of time cannot be a money value"),
        ('price_history("apple", "1y", 2 * "2 eur")', "amount of price_history cannot be a money value"),
        ('quote(["apple"]).market_cap', "market_cap is a topic of company, not of quote"),
        ('calculate("2 * portfolio().value")', "a call cannot be inside a string"),
        ('quote(["apple"]).price ** 2', "calls and nothing else"),
        ('quote(["apple"]).price.__class__()', "calls and nothing else"),
        ('quote(["apple"]).price * 1e999', "an amount must be below"),
    ],
)
def test_invalid_expression_runs_nothing(ask, model, plan, violation):
    events = ask("Apple, Lima, 2, usd and eur", plan, plan)
    assert filter_events(ToolCall, events) == []
    assert violation in model.bodies[-1]["messages"][-1]["content"]
    assert get_error_message(events).startswith("I can't work that out")


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ('max(quote(["Ford", "Zorblatt"]).price)', "some of the data is missing"),
        ('2 * company("Ford").last_dividend', "the source gives no latest dividend per share for Ford"),
        ('"99999 days" * quote(["Ford"]).volume', "a result is out of range"),
        ('quote(["Ford"]).price / 0', "it divides by zero"),
        ('quote(["Ford"]).price < quote(["S&P 500"]).price', "points cannot be converted to USD"),
    ],
)
def test_incomplete_data_gives_no_verdict(ask, plan, expected):
    assert get_answer(ask(plan, plan)).startswith(f"I can't work that out: {expected}")


def test_outage_ends_a_chain_without_a_repair(ask, model, services):
    services.overrides["open-meteo"] = Response(None)
    events = ask("The time in the warmer of Lima and Rome?", 'time(max(forecast(["Lima", "Rome"]).high))')
    assert get_error_message(events).startswith("Open-Meteo is unreachable")
    assert len(model.bodies) == 1


def test_chain_stops_at_max_steps(new_session, model):
    model.enqueue_replies(make_text_reply('time(company("apple").headquarters)'))
    events = new_session(strategy="guided", max_steps=1).ask("The time at Apple?")
    assert "max_steps" in get_error_message(events)


class Parcel(TypedDict):
    depot: str
    weight: float


@pytest.mark.parametrize("function_name", ["parcel", "made_parcel"])
def test_user_and_mcp_tools_chain_by_their_declared_results(new_session, model, configure, function_name):
    def parcel(number: int) -> Parcel:  # a noun, as the MCP server's tool is
        """Where a parcel is."""
        return {"depot": "Lima", "weight": number / 2}

    configure(make_server_settings(PARCEL_SERVER_SOURCE) if function_name == "made_parcel" else "")
    session = new_session(strategy="guided", tools=[parcel])
    for plan, expected in [
        ("time(NAME(7).depot)", "In Lima, Peru, it is"),
        ("max(NAME([7, 8]).weight)", "8 has the higher weight, by 0.5: 4, against 3.5 for 7."),
        ("NAME(7).weight * 8", "28: 3.5 × 8."),
    ]:
        model.enqueue_replies(make_text_reply(plan.replace("NAME", function_name)))
        assert expected in get_answer(session.ask(plan))


def test_ranking_keeps_items_that_share_a_name(new_session, model):
    def list_parcels() -> list[Parcel]:
        """All parcels."""
        return [
            {"depot": "Lima", "weight": 9},
            {"depot": "Lima", "weight": 2},
            {"depot": "Rome", "weight": 5},
        ]

    model.enqueue_replies(make_text_reply("max(list_parcels().weight)"))
    answer = get_answer(new_session(strategy="guided", tools=[list_parcels]).ask("The heaviest parcel?"))
    assert answer.startswith("Lima has the highest weight: 9, against 5")


def test_comparison_of_calculations_names_the_winner(ask):
    plan = 'max(10 * quote(["apple"]).price, 3 * quote(["microsoft"]).price)'
    answer = get_answer(ask("Which costs more, 10 Apple or 3 Microsoft?", plan))
    assert answer.startswith("Apple Inc. (AAPL) is higher, by 893.88 USD: 2,431.80 USD for Apple")


def test_shares_to_sell_are_rounded_up(ask):
    events = ask(
        "How many Apple do I need to sell to raise 500 dollars?", '"500 dollars" / quote(["apple"]).price'
    )
    assert get_answer(events).startswith("3 shares: 500.00 USD ÷ 243.18 USD = 2.056, rounded up.")


@pytest.mark.parametrize(
    ("field", "expected"), [("average_cost", "is 600.00 USD"), ("break_even", "is 17.04%")]
)
def test_holding_gives_its_break_even(ask, field, expected):
    assert expected in get_answer(ask("And my Microsoft?", f'portfolio("", "", "Microsoft").{field}'))


def test_shares_to_buy_are_rounded_down(ask):
    question = "I need to invest 500 dollars in Apple, how many shares is that?"
    assert get_answer(ask(question, '"500 dollars" / quote(["apple"]).price')).startswith("2 shares")
