"""The cards of get_weather and get_forecast."""

import io
import re
from dataclasses import replace

import pytest
from rich.console import Console

from chat_cli.display.cards import render_cards
from chat_cli.events import Card
from chat_tools import get_forecast, get_weather
from chat_tools.weather.models import Forecast, Sky
from tests.tool_helpers import get_result, render_card


@pytest.mark.parametrize("width", [60, 100])
@pytest.mark.parametrize("when", ["", "now", "5pm", "next 24 hours", "tomorrow", "last month", "2020"])
def test_card_shows_measurements_and_footnotes(when, width):
    result = get_result(get_forecast, "Rio de Janeiro", when=when, units="imperial")
    result = replace(result, note="Another place matches.")
    card = render_card(get_weather, [result], width)
    rows = result.card_rows if isinstance(result, Forecast) else [result.overall]
    for row in rows:
        temperature = float((row.temperature or row.high).value)
        precipitation_pattern = f".* {float(row.precipitation.value):g} inch" if row.precipitation else ""
        assert re.search(f"{temperature:g}°F{precipitation_pattern}", card)
    assert all(
        text in card for text in ("Rio de Janeiro, Brazil", "Another place matches.", "open-meteo.com")
    )
    is_forecast = not (isinstance(result, Forecast) and result.is_past)
    assert ("sunrise" in card) == is_forecast
    assert ("storm warnings not" in card) == is_forecast


def test_current_card_shows_sun_times_uv_and_air_quality():
    lisbon = get_result(get_weather, "Lisbon")
    lima = get_result(get_weather, "Lima")
    air_quality = f"({lisbon.air_quality.index} on the US AQI)"
    single_card = render_card(get_weather, [lisbon], 60)
    sun, uv_index = lisbon.overall.sun, float(lisbon.overall.uv)
    for expected in (f"{sun.sunrise:%H:%M}", f"{sun.sunset:%H:%M}", f"UV {uv_index:g}", air_quality):
        assert expected in single_card
    combined_card = render_card(get_weather, [lisbon, lima], 100)
    temperature = float(lima.overall.temperature.value)
    assert re.search(rf"Lima, Peru +{temperature:g}°C.*{lima.overall.sun.sunset:%H:%M}", combined_card)


@pytest.mark.parametrize("width", [58, 78, 118])  # a card is indented by two columns
@pytest.mark.parametrize("when", ["now", "5pm", "tonight", "tomorrow", "", "last month", "usually in April"])
def test_several_places_share_one_table(when, width):
    towns = ["Lisbon", "San Francisco", "Tokyo"]
    results = [get_result(get_forecast, town, when=when, units="imperial") for town in towns]
    card = render_card(get_forecast, results, width)
    assert len(re.findall(r"(?m)^(?:when +)?place ", card)) == 1
    assert card.count("open-meteo.com") == 1
    for town, result in zip(towns, results, strict=True):
        days = result.days if isinstance(result, Forecast) else ()
        for row in (result.overall, *days):
            temperature = float((row.temperature or row.high).value)
            assert re.search(f"{town}.* {temperature:g}°F", card)


def test_places_with_different_dates_are_labelled():
    results = [
        get_result(get_forecast, "Tokyo", when="2020-05-02"),
        get_result(get_forecast, "Lima", when="2020-05-01"),
    ]
    assert re.search(r"Fri 1 May +Lima.*\nSat 2 May +Tokyo", render_card(get_forecast, results))


def test_forecasts_for_unrelated_times_have_separate_cards():
    results = [
        get_result(get_forecast, "Tokyo", when="tomorrow"),
        get_result(get_forecast, "Lima", when="2020-05-01"),
    ]
    assert render_card(get_forecast, results).count("open-meteo.com") == 2


def test_control_sequences_from_a_service_do_not_reach_the_card():
    result = get_result(get_weather, "London")
    sky = Sky("clear\x1b]0;title\x07\nsky")
    card = Card(get_weather.guide.card, replace(result, overall=replace(result.overall, condition=sky)))
    console = Console(file=io.StringIO())
    console.print(*render_cards([card], console))
    assert "clear sky" in console.file.getvalue()
