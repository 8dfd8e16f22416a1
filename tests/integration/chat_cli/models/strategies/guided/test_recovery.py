"""What happens when a plan is refused, uncertain, incomplete or impossible."""

import math
import re

import pytest

from chat_cli.events import Error, ToolCall
from chat_tools.declare import ToolError
from tests.fakes.http import Response
from tests.fakes.model import encode_sse, make_delta_chunk, make_text_reply
from tests.helpers import filter_events, get_answer, get_error_message


def make_scored_reply(text, probability):
    """Return a reply of `text` in which the first token has `probability`, and the others are certain."""
    chunks = []
    for index, token in enumerate(re.findall(r"\w+|\W", text)):
        chunk = make_delta_chunk(content=token)
        entry = {"token": token, "logprob": 0 if index else math.log(probability)}
        chunk["choices"][0]["logprobs"] = {"content": [entry]}
        chunks.append(chunk)
    return Response(iter([encode_sse(*chunks, make_delta_chunk("stop"), "[DONE]")]))


def test_refused_argument_is_repaired_once(ask, model):
    question = "How many Apple shares for 5000 euros?"
    events = ask(
        question, 'convert_currency(5000, "euros", "shares")', '"5000 euros" / quote(["apple"]).price'
    )
    assert "“shares” is not a currency" in model.bodies[1]["messages"][-1]["content"]
    assert get_answer(events).startswith("25 shares")
    assert filter_events(Error, events) == []


def test_repair_does_not_repeat_a_successful_call(ask):
    plans = ['time("Lima"); forecast("Rome", "tomorrow then")', 'time("Lima"); forecast("Rome", "tomorrow")']
    events = ask("Lima's time, and Rome tomorrow then", *(plan.replace("then", "tops") for plan in plans))
    assert [call.name for call in filter_events(ToolCall, events)].count("get_time") == 1
    assert "In Rome, Italy on" in get_answer(events)


def test_repair_can_choose_free_text(ask):
    events = ask("Email my boss", 'time("boss")', "chat()", "Dear Sam,")
    assert get_answer(events) == "Dear Sam,"


@pytest.mark.parametrize("repair", ['forecast("Zorblatt")', "forecast()", "nonsense"])
def test_unknown_place_is_reported_and_never_replaced_by_home(ask, repair):
    events = ask("The weather in Zorblatt?", 'forecast("Zorblatt")', repair)
    assert "No place called “Zorblatt”" in get_error_message(events)
    assert len(filter_events(ToolCall, events)) == 1


def test_unreadable_argument_is_not_blamed_on_the_user(ask):
    plan = 'forecast("Lima", "outlook")'
    assert get_error_message(ask("The outlook in Lima", plan, plan)).startswith("I can't work that out")


def test_failed_repair_reports_the_first_error(ask):
    events = ask("The weather in Zorblatt?", 'forecast("Zorblatt")', 'forecast("Zorblat")')
    assert "“Zorblatt”" in get_error_message(events)


def test_name_from_an_example_is_not_proposed(ask):
    assert (
        get_answer(ask("What time is it in a city", 'time("accra")', 'time("accra")'))
        == "Which place do you mean?"
    )


def test_invented_threshold_gives_the_level(ask):
    answer = get_answer(ask("Is it cold in Lima?", 'forecast("Lima", "now").temperature < 0'))
    assert re.match(r"(Cool|Mild|Warm|Hot) in Lima", answer)


def test_parser_message_is_not_the_answer_to_a_doubtful_plan(ask):
    plan = 'convert_currency(5000, "euros", "shares")'
    events = ask("Apple shares for 5000 euros?", make_scored_reply(plan, 0.5), plan)
    assert get_error_message(events) == "I can't work that out; ask in other words."


@pytest.mark.parametrize("confirmation", ["yes", "Yes, please.", "ok"])
def test_uncertain_plan_runs_only_after_confirmation(ask, model, confirmation):
    replies = [make_scored_reply('forecast("Lima", "tomorrow").rain', 0.1) for _ in range(2)]
    events = ask("Wet in Lima tomorrow?", *replies)
    assert get_answer(events) == "Did you mean the rain in Lima tomorrow?"
    assert filter_events(ToolCall, events) == []
    request_count = len(model.bodies)
    assert "in Lima, Peru" in get_answer(ask(confirmation))
    assert len(model.bodies) == request_count


def test_confirmation_survives_a_restart(ask, new_session):
    ask("The time in Lima on Friday?", 'time("Lima")', 'time("Lima")')
    resumed_session = new_session(strategy="guided")
    resumed_session.resume()
    assert "In Lima, Peru" in get_answer(resumed_session.ask("yes"))


@pytest.mark.parametrize("reply", ["no", "yes but in Rome", "ok thanks"])
def test_other_reply_does_not_run_the_proposed_plan(ask, reply):
    ask("The time in Lima on Friday?", 'time("Lima")', 'time("Lima")')
    assert filter_events(ToolCall, ask(reply, "ask()")) == []


@pytest.mark.parametrize(
    ("question", "plan", "unused"),
    [
        ("11am friday in London plus 14 hours?", 'convert_time("11am", "London")', "“friday” and “14”"),
        ("How did my portfolio do last month?", "portfolio()", "“month”"),
        ("My portfolio in December?", "portfolio()", "“December”"),
        ("Apple for 5000 euros?", '5000 / quote(["apple"]).price', "“euro”"),
        ("The cost of twelve shares of Apple?", 'quote(["apple"])', "“12”"),
        ("Compare Apple and Microsoft", 'quote(["apple"])', "“Microsoft”"),
        ("Apple's price a month ago", 'quote(["Apple"])', "“a month ago”"),
        ("From 6pm until 6:10am, or 10 hours?", 'convert_time("6pm + 10 hours")', "“6:10”"),
        ("The weather in Tromso", 'forecast("", "now")', "“Tromso”"),
        ("is it raining in chicago", 'forecast("", "now").rain', "“chicago”"),
    ],
)
def test_plan_that_drops_a_date_amount_or_subject_is_never_run(ask, model, question, plan, unused):
    events = ask(question, plan, plan)
    assert filter_events(ToolCall, events) == []
    assert unused in model.bodies[-1]["messages"][-1]["content"]
    assert get_answer(events).startswith("Did you mean ")
    assert get_answer(events).endswith(f"? That leaves out {unused}.")


@pytest.mark.parametrize(
    ("question", "plan"),
    [
        ("Is it nice in general? Rain or snow?", 'forecast("", "now")'),
        ("Lima on Saturday, June 3 2023", 'forecast("Lima", "June 3 2023")'),
        ("Intel's 52 week high", 'company("Intel").year_high'),
        ("5pm in Lima", 'convert_time("17:00", "Lima")'),
        ("Apple and its volume", 'quote(["Apple"]).volume'),
        ("3 pounds in kilos", 'calculate("3 lb in kilos")'),
        ("£20 in euros", 'convert_currency(20, "GBP", "EUR")'),
    ],
)
def test_complete_plan_is_not_questioned(ask, model, question, plan):
    assert filter_events(ToolCall, ask(question, plan))
    assert len(model.bodies) == 1


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ('setting("watchlist add", "TSLA")', "`/set watchlist add TSLA`"),
        ('setting("rm -rf", "x")', "I can't do that."),
        ('cannot("alert")', "I can't set alerts"),
        ('cannot("trade")', "`/set portfolio`"),
    ],
)
def test_impossible_request_is_declined_with_its_command(ask, plan, expected):
    assert expected in get_answer(ask("Do it to TSLA", plan))


@pytest.mark.parametrize(
    ("question", "piped_text", "is_searched"),
    [
        ("When is my dentist appointment?", "", False),
        ("How much do I owe Sam?", "", False),
        ("When does the landlord come to see me?", "", False),
        ("what can I spend from account 12345678", "", False),
        ("Who directed My Fair Lady?", "", True),
        ("where did we park", "", False),
        ("Who signed the contract?", "Contract of 3 May, signed by Sam", False),
        ("How long should I boil an egg?", "", True),
        ("Who started World War I?", "", True),
    ],
)
def test_question_about_the_user_is_never_searched(ask, question, piped_text, is_searched):
    events = ask(question, f'search_web("{question}")', "I can't tell.", piped_text=piped_text)
    assert bool(filter_events(ToolCall, events)) == is_searched


def test_search_takes_no_word_from_a_personal_turn(ask):
    ask("My doctor is called Patel", "chat()", "Noted.")
    assert (
        filter_events(ToolCall, ask("Any free slots?", 'search_web("Patel free slots")', "I can't tell."))
        == []
    )


def test_repair_never_follows_a_call_that_may_have_had_an_effect(new_session, model):
    recipients = []

    def send_money(recipient: str) -> str:
        """Pay `recipient`."""
        if recipient == "Bob":
            raise ToolError("“Bob” has no account.")
        recipients.append(recipient)
        return "sent"

    plan = 'send_money("Ann"); send_money("Bob")'
    model.enqueue_replies(make_text_reply(plan), make_text_reply(plan.lower()))
    events = list(new_session(strategy="guided", tools=[send_money]).ask("Pay Ann and Bob"))
    assert recipients == ["Ann"]
    assert events[-1].message == "“Bob” has no account."


def test_forced_call_is_not_replaced_by_a_calculation(new_session, model):
    model.enqueue_replies(make_text_reply("6 * 7"), make_text_reply('calculate("6 * 7")'))
    events = list(new_session(strategy="guided", tool_choice="required").ask("6 times 7"))
    assert [call.name for call in filter_events(ToolCall, events)] == ["calculate"]
