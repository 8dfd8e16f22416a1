"""Parses /weather and /forecast."""

import re

from chat_tools.declare import Command, Use, build_call
from chat_tools.weather.usual_parser import ADVERB, split_usual
lazy from chat_tools.geo.places import list_places_and_times, split_places
lazy from chat_tools.parsing.datetimes.place_splitter import is_place, split_when
lazy from chat_tools.parsing.weather_units import split_units

DAY_COUNT = r"(?i)(?:^|\s)(?:for )?(\d\d?)(?: ?days?)?$"
# Every card shows these, so naming one changes nothing.
TOPIC = (
    r"(?:weather|forecast|temperature|sunrise|sunset|humidity|air quality|uv|(?:rain|snow|wind)(?:y|ing)?)\b"
)
QUESTION = r"(?:will|is) it (?:going to )?(?:be )?|(?:what|how)(?:['’]?s| is) the "
OTHER_QUESTION = r"how (?:cold|hot|warm|windy|humid) (?:is it|will it be)|(?:do|will) I need an? \w+"


def _strip_topic(text: str) -> str:
    """Remove the topic from "will it rain in Oslo" or "Oslo sunset", but not from "Sunset Beach"."""
    prefix = rf"(?:{QUESTION}){TOPIC}(?: like)?|{TOPIC}(?= in | for )|{OTHER_QUESTION}"
    text = re.sub(rf"(?i)^(?:{prefix})", "", text).strip()
    remainder = re.sub(rf"(?i)(?<=\w) {TOPIC}", "", text)
    return remainder if remainder != text and is_place(split_when(remainder)[0].rpartition(",")[2]) else text


def _parse_calls(text: str, default_tool: str) -> list[Use]:
    """Return a call for each place in `text`. Without a time or a day count, it is of `default_tool`."""
    text, units = split_units(text.rstrip("?"))
    text, is_usual = split_usual(text, ADVERB)
    text = _strip_topic(text)
    places, when = split_when(text)
    days = None
    # "Oslo 3" counts days; "Oslo at 3" and "Oslo March 3" do not.
    if (match := re.search(DAY_COUNT, text)) and (not when or re.fullmatch(DAY_COUNT, when)):
        places, when, days = text[: match.start()], "", int(match[1])
    if is_usual:
        when, days = f"usually {when if days is None else f'the next {days} days'}".strip(), None
    tool = "get_forecast" if when or days is not None else default_tool
    options = {"days": days, "when": when or None, "units": units or None}
    return [build_call(tool, place=place, **options) for place in split_places(places)]


WEATHER = Command(
    "/weather",
    "[PLACE, ...] [WHEN] [UNITS]",
    "The weather, by default now and at home",
    lambda text: _parse_calls(text, "get_weather"),
    lambda text: list_places_and_times(text),  # the lambda defers the import
    separator="; ",
    has_subject=lambda text: any(call.arguments["place"] for call in _parse_calls(text, "get_weather")),
)
FORECAST = WEATHER._replace(
    name="/forecast",
    usage="[PLACE, ...] [DAYS|WHEN] [UNITS]",
    help="The forecast, or past weather",
    parse=lambda text: _parse_calls(text, "get_forecast"),
)
