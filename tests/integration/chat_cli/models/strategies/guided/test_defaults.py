"""What code corrects in a plan, where the model assumed a place or a time."""

import pytest

from chat_cli.events import ToolCall
from tests.helpers import filter_events, get_answer, get_error_message


def get_arguments(events):
    return filter_events(ToolCall, events)[-1].arguments


@pytest.mark.parametrize(
    ("question", "plan", "expected_place"),
    [
        ("what is the humidity tomorrow?", 'forecast("", "tomorrow").humidity', "Lima"),
        ("what is the humidity?", "forecast().humidity", "Lima"),
        ("what is the humidity here?", 'forecast("", "now").humidity', None),
        ("and humidity?", 'forecast("", "now").humidity', "Lima"),
        ("what is the humidity around me?", 'forecast("", "now").humidity', None),
        ("what's the weather?", 'forecast("", "now")', None),
    ],
)
def test_question_on_a_detail_keeps_the_previous_place(ask, question, plan, expected_place):
    ask("The weather in Lima?", 'forecast("Lima", "now")')
    assert get_arguments(ask(question, plan)).get("place") == expected_place


@pytest.mark.parametrize(
    ("question", "plan", "expected_when"),
    [
        ("what will the UV be?", 'forecast("", "tomorrow").uv', "today"),
        ("will it rain?", 'forecast("", "now").rain', "today"),
        ("is it raining?", 'forecast("", "now").rain', "now"),
        ("will it rain tmrw?", 'forecast("", "tomorrow").rain', "tomorrow"),
        ("regnet es übermorgen?", 'forecast("", "tomorrow").rain', "tomorrow"),
        ("we were invited for christmas, what's the weather?", 'forecast("", "christmas")', "christmas"),
        ("will it rain at dawn?", 'forecast("", "tomorrow").rain', "tomorrow"),
        ("was it cold on christmas?", 'forecast("", "christmas").temperature', "last christmas"),
    ],
)
def test_time_follows_the_question(ask, question, plan, expected_when):
    assert get_arguments(ask(question, plan))["when"] == expected_when


def test_refused_time_that_names_a_topic_needs_no_second_plan(ask, model):
    events = ask("rain in Lima", 'forecast("Lima", "rain")')
    assert "in Lima, Peru" in get_answer(events)
    assert len(model.bodies) == 1


def test_date_beyond_the_forecast_is_not_repaired(ask, model):
    events = ask("Lima in 40 days?", 'forecast("Lima", "in 40 days")')
    assert "beyond the forecast" in get_error_message(events)
    assert len(model.bodies) == 1


def test_topic_that_cannot_be_appended_is_declined(ask):
    plan = 'forecast("Lima", "rain");'
    assert get_error_message(ask("rain in Lima", plan, plan)).startswith("I can't work that out")


def test_date_in_the_position_of_a_place_is_moved(ask):
    assert get_arguments(ask("the date tomorrow", 'time("tomorrow").date')) == {"when": "tomorrow"}


@pytest.mark.parametrize(
    ("question", "plan", "expected"),
    [
        ("is it snowing in Lima?", 'forecast("Lima", "now")', "It is not snowing"),
        ("is it below freezing in Lima?", 'forecast("Lima", "now", "").temperature < 0', "above 0°C"),
        ("More snow at Vail on Tuesday?", 'forecast("", "tuesday").snow', "leaves out “Vail”"),
        ("Is Lima normally wet in May?", 'forecast("Lima", "May").rain', "leaves out “normally”"),
        ("70% off 380 dollars?", '"380 dollars" - 70', "leaves out “70%”"),
    ],
)
def test_plan_keeps_to_the_question(ask, question, plan, expected):
    assert expected in get_answer(ask(question, plan, plan))


def test_lowest_temperature_compares_the_lows(ask):
    answer = get_answer(ask("the lowest temp next week", 'min(forecast("", "next week").temperature)'))
    assert "compares the low" in answer


def test_call_is_not_added_to_itself(ask):
    plan = 'quote(["apple", "ibm"]).price + quote(["apple", "ibm"]).price'
    assert get_error_message(ask("Apple plus IBM", plan, plan)).startswith("I can't work that out")
