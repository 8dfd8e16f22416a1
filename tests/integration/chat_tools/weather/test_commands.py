"""Argument parsing and completion for /weather and /forecast."""

import pytest

from chat_tools import get_forecast, get_weather


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("london tomorrow", {"place": "london", "when": "tomorrow"}),
        ("london weekend", {"place": "london", "when": "weekend"}),
        ("Oslo tonight in fahrenheit", {"place": "Oslo", "when": "tonight", "units": "in fahrenheit"}),
        ("Oslo °F last March", {"place": "Oslo", "when": "last March", "units": "°F"}),
        ("Boston, MA 3", {"place": "Boston, MA", "days": 3}),
        ("Oslo for 10 days", {"place": "Oslo", "days": 10}),
        ("Oslo March 3", {"place": "Oslo", "when": "March 3"}),
        ("Lisbon usually in April", {"place": "Lisbon", "when": "usually in April"}),
        ("Lisbon in April, on average", {"place": "Lisbon", "when": "usually in April"}),
        ("Normal, IL normally", {"place": "Normal, IL", "when": "usually"}),
        ("Oslo typically 3", {"place": "Oslo", "when": "usually the next 3 days"}),
        ("tomorrow", {"place": "", "when": "tomorrow"}),
    ],
)
def test_both_commands_accept_a_time_and_units(text, arguments):
    for tool in (get_weather, get_forecast):
        [call] = tool.guide.command.parse(text)
        assert (call.tool, call.arguments) == ("get_forecast", arguments)


@pytest.mark.parametrize(
    "place", ["Imperial Beach", "Normal", "Washington D C", "Basseterre, KN", "45.50,-73.58"]
)
def test_place_name_that_resembles_units_or_days_is_not_split(place):
    assert [call.arguments for call in get_forecast.guide.command.parse(place)] == [{"place": place}]


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("tokyo sunset", {"place": "tokyo"}),
        ("will it rain in Tokyo tomorrow?", {"place": "Tokyo", "when": "tomorrow"}),
        ("Tokyo saturday or sunday", {"place": "Tokyo", "when": "saturday and sunday"}),
        ("portland or tomorrow", {"place": "portland or", "when": "tomorrow"}),
        ("Sunset Beach", {"place": "Sunset Beach"}),
        ("Mount Snow", {"place": "Mount Snow"}),
    ],
)
def test_command_ignores_topics_and_question_phrases(text, arguments):
    assert [call.arguments for call in get_weather.guide.command.parse(text)] == [arguments]


@pytest.mark.parametrize(("text", "expected"), [("Tokyo tom", "tomorrow"), ("Tokyo, tom", "Tomsk")])
def test_completion_after_a_place_offers_times_first(text, expected):
    choices = get_weather.guide.command.list_completions(text)
    assert next(choice for choice in choices if choice.lower().startswith("tom")) == expected
