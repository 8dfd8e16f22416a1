"""The guided strategy: the model writes a plan, and code validates it, runs it and formats the answer."""

import pytest

from chat_cli.events import ToolCall, ToolResult
from chat_cli.models.strategies.guided.plans.functions import build_functions
from chat_cli.tool_calling.tool import Tool
from chat_tools import TOOLS
from evals.questions.scoring import find_invented_numbers
from tests.fakes import markets
from tests.fakes.http import Response
from tests.fakes.model import make_text_reply
from tests.helpers import filter_events, get_answer, get_error_message

BUILT_IN_TOOLS = [Tool.from_function(function) for function in TOOLS]


def test_question_takes_one_request_and_results_bypass_model(ask, model):
    quote = markets.make_quote("CRM")
    answer = get_answer(ask("The close and volume of Salesforce?", 'quote(["Salesforce"]).close.volume'))
    assert "Salesforce, Inc. (CRM) closed at 271.35 USD" in answer
    assert f"The volume was {quote['regularMarketVolume']:,}." in answer
    answer = get_answer(ask("And the high?", 'quote(["Salesforce"]).high'))
    assert f"high was {quote['regularMarketDayHigh']:.2f} USD" in answer
    first_body, second_body = model.bodies
    assert second_body["messages"][0] == first_body["messages"][0]
    assert second_body["messages"][2]["content"] == 'quote(["Salesforce"]).close.volume'
    assert "271.35" not in str(model.bodies)


def test_unknown_company_is_reported_and_share_counts_stay_aligned(ask):
    answer = get_answer(ask("My 5 Zorblatt and 2 Deere shares?", 'quote(["Zorblatt", "Deere"], [5, 2])'))
    assert "A holding of 2 is worth 936.40 USD." in answer
    assert "Zorblatt" in answer
    assert "Together" not in answer


def test_watchlist_keyword_expands_to_its_symbols(new_session, model):
    model.enqueue_replies(make_text_reply('quote(["watchlist"])'))
    answer = get_answer(new_session(strategy="guided", watchlist="CRM,DE").ask("How is my watchlist?"))
    assert "(CRM)" in answer
    assert "(DE)" in answer


def test_time_argument_takes_precedence_over_unrelated_topic(ask):
    plan = 'time("pacific coast", "next holiday").time_until'
    assert "holiday" in get_answer(ask("Weeks until the next holiday on the pacific coast?", plan))


def test_service_outage_yields_only_its_error(ask, services):
    services.overrides["open-meteo"] = Response(None)
    message = get_error_message(ask("Oslo?", 'forecast("Oslo", "now")'))
    assert message == "Open-Meteo is unreachable; check the connection and try again."


@pytest.mark.parametrize(
    ("question", "plan", "expected"),
    [
        ("Set an alarm", "cannot()", "I can't"),
        ("Do a sum", "ask()", "?"),
        ("What is the price?", "quote([])", "?"),
        ("1000 after ten years?", 'calculate("1000 * 1.05 ** 10")', "?"),
        ("duolingo's price", 'quote(["DL"])', "?"),
        ("how is pfizer doing", 'quote(["boeing"])', "?"),
        ("What do you do?", "help()", "weather"),
    ],
)
def test_unsupported_incomplete_or_ungrounded_plan_makes_no_call(ask, question, plan, expected):
    events = ask(question, plan, plan)
    assert filter_events(ToolCall, events) == []
    assert expected in get_answer(events)


def test_invalid_plan_is_retried_with_its_error_and_never_run(ask, model):
    assert "= 42" in get_answer(ask("6 times 7", "calculate(6, 7)", "```python\ncalculate('6*7')\n```"))
    assert "calculate takes only expression" in model.bodies[1]["messages"][-1]["content"]
    invalid_plans = [
        "It is 42.",
        "calculate(__import__('os'))",
        "quote(5)",
        "launch()",
        "time(); " * 9,
        "(" * 999,
    ]
    for plan in invalid_plans:
        assert "no plan that could be used" in get_error_message(ask("6 times 7", plan, plan))


def test_forced_call_cannot_be_declined(new_session, model):
    model.enqueue_replies(make_text_reply("chat()"), make_text_reply("time()"))
    events = list(new_session(strategy="guided", tool_choice="get_time").ask("Hello"))
    assert [result.name for result in filter_events(ToolResult, events)] == ["get_time"]


@pytest.mark.parametrize(
    "call",
    [
        'quote(["Ocado", "Toyota"], [30, 2], "EUR")',
        'company("Apple")',
        'forecast("Lima", "now")',
        'forecast("Lima")',
    ],
)
def test_numbers_of_every_topic_come_from_result(ask, call):
    function_name = call.partition("(")[0]
    topics = build_functions(BUILT_IN_TOOLS)[function_name].tool.guide.topics
    plan = ".".join([call, *(topic for topic in topics if topic.isidentifier())])
    events = ask(call, plan)
    results = [event.result for event in filter_events(ToolResult, events)]
    assert find_invented_numbers(get_answer(events), str(results)) == []
    assert " for symbol" not in get_answer(events)


def test_result_of_tool_without_guide_is_formatted_by_field(new_session, model):
    def stock_level(item: str):  # a noun, because the answer starts with the tool's name
        """How many of an item are in the warehouse."""
        return {"on_shelf": 12, "on_order": 40}

    model.enqueue_replies(make_text_reply('stock_level(item="bolts")'))
    answer = get_answer(new_session(strategy="guided", tools=[stock_level]).ask("How many bolts?"))
    assert answer == "Stock level for item bolts: on shelf 12, on order 40."
    assert "stock_level(item): How many of an item" in model.bodies[0]["messages"][0]["content"]


def test_pseudo_function_before_a_call_does_not_skip_the_unused_token_check(ask, model):
    answer = get_answer(ask("What is 6 times 7 plus 14?", 'chat(); calculate("6*7")', 'calculate("6*7+14")'))
    assert "use “14”" in model.bodies[-1]["messages"][-1]["content"]
    assert "56" in answer


def test_number_in_another_notation_counts_as_used(ask, model):
    answer = get_answer(ask("5k dollars plus 1,200 in euros", 'calculate("5000 + 1200")'))
    assert "6,200" in answer
    assert len(model.bodies) == 1


def test_failed_plan_is_shown_to_the_model_without_its_refused_argument(ask, model):
    plan = 'forecast("Lima", "outlook")'
    ask("The outlook in Lima", plan, plan)
    ask("And the wind?", 'forecast("Lima").wind')
    assert model.bodies[-1]["messages"][2]["content"] == 'forecast("Lima")'


def test_greeting_before_a_question_is_not_sent(ask, model):
    ask("Good morning, how is Deere?", 'quote(["Deere"])')
    assert model.bodies[0]["messages"][1]["content"].startswith("how is Deere?")


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ('forecast("Lima", "tomorrow").chance_of_rain', "% chance"),
        ('forecast("Lima", "now").feels_like', "The apparent temperature in Lima, Peru now is "),
        ('company("Apple").earnings', "reports earnings on"),
        ('company("Apple").52_week_high', "the 52-week high is"),
        ('price_history("Apple", "2024").return', "Apple Inc. (AAPL) went"),
        ('price_history("Apple", "the end of 2024")', "on 2024-12-31"),
        ('convert_time("Lima 2030-05-01 9am", "", "Tokyo")', "is 23:00"),
        ('time("Lima", "2030-05-01 3am").waking_hours', "It is outside usual waking hours"),
        ('time("Lima", "2030-05-04 10am").working_hours', "It is outside usual working hours"),
        ('time("Lima", "2030-05-03 10am").working_hours', "It is within usual working hours"),
    ],
)
def test_topic_or_field_selects_the_answer(ask, plan, expected):
    assert expected in get_answer(ask(plan, plan))
