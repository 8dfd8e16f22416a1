"""Connects the weather tools to their presentation and their commands."""

from dataclasses import replace

from chat_tools.context import get_context
from chat_tools.declare import Check, Guide, ToolError
from chat_tools.weather import commands, plan_fields, tools
from chat_tools.weather.presentation import answers, cards
lazy from chat_tools.geo import gazetteer
lazy from chat_tools.http import open_meteo
lazy from chat_tools.weather.models import Provider, WeatherResult


def verify_source(result: WeatherResult) -> str:
    """Return the source of `result` for /doctor, or raise ToolError if OpenWeatherMap failed."""
    if result.source.provider is Provider.FALLBACK:
        raise ToolError(result.note)
    return str(result.source)


_SHARED_GUIDE = Guide(
    summary=answers.summarize_weather,
    tell=answers.describe_weather,
    topics=answers.TOPICS,
    quoted=["place", "units"],
    preload=lambda: (gazetteer.load_table(), open_meteo.get_client()),
    card=cards.draw_cards,
    card_topics=(),
    continues_subject=True,
    list_records=plan_fields.list_records,
    aliases=plan_fields.ALIASES,
    phrases={"": "the weather", "place": "in", "when": "", "units": "in"},
)
GUIDES = {
    tools.get_weather: replace(
        _SHARED_GUIDE,
        purpose="the weather right now",
        covered_by="get_forecast",
        command=commands.WEATHER,
        check=Check("Weather", lambda: {"place": get_context().home or "London"}, verify_source),
    ),
    tools.get_forecast: replace(
        _SHARED_GUIDE, purpose="the weather now, to come or past", hidden=["days"], command=commands.FORECAST
    ),
}
