"""get_weather: its result fields, default place and units."""

import pytest

from chat_tools import get_forecast, get_weather
from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.geo.places import find_place
from tests.fakes import weather
from tests.tool_helpers import get_result


def test_result_has_place_units_time_and_source():
    result = get_weather("boston,ma")
    assert result["place"] == "Boston, Massachusetts, United States"
    expected = weather.make_current_weather(find_place("Boston").coordinates)
    assert result["temperature"] == expected["temperature_2m"]
    assert result["units"] == {"temperature": "°C", "wind": "km/h"}
    assert result["as_of"].endswith(("EST", "EDT"))
    assert "open-meteo.com" in result["source"]


def test_home_and_units_come_from_the_context(services):
    with pytest.raises(ToolError, match="no home is set"):
        get_weather()
    current_context.set(ToolContext(home="Oslo", units="imperial"))
    assert get_weather()["place"] == "Oslo, Norway"
    assert services.requests[-1].query["temperature_unit"] == "fahrenheit"


@pytest.mark.parametrize(
    ("text", "reason"),
    [("in kelvin", "“kelvin”"), ("celsius and fahrenheit", "two units"), ("f " * 99, "at most")],
)
def test_invalid_units_are_rejected(text, reason):
    with pytest.raises(ToolError, match=reason):
        get_weather("Oslo", text)


@pytest.mark.parametrize(
    ("zone", "home", "setting", "argument", "expected_unit"),
    [
        ("America/Chicago", "", "", "", "°F"),
        ("America/Toronto", "", "", "", "°C"),
        ("UTC", "Boston, MA", "", "", "°F"),
        ("America/Chicago", "Oslo", "", "", "°C"),
        ("America/Chicago", "", "metric", "", "°C"),
        ("America/Chicago", "", "imperial", "celsius", "°C"),
    ],
)
def test_units_precedence_is_argument_then_setting_then_country(
    set_zone, zone, home, setting, argument, expected_unit
):
    set_zone(zone)
    current_context.set(ToolContext(home=home, units=setting))
    result = get_weather("Lima", argument)
    celsius = weather.make_current_weather(find_place("Lima").coordinates)["temperature_2m"]
    assert result["units"]["temperature"] == expected_unit
    assert result["temperature"] == (round(celsius * 1.8 + 32, 1) if expected_unit == "°F" else celsius)


def test_answer_includes_the_note_about_an_alternative_place():
    note = find_place("Portland").note
    for result in (get_result(get_weather, "Portland"), get_result(get_forecast, "Portland", when="tonight")):
        assert get_weather.guide.tell(result, ["wind"]).endswith(note)
