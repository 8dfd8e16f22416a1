"""The weather tools."""

from __future__ import annotations

from datetime import datetime, timedelta

from chat_tools.declare import ToolError
from chat_tools.geo.places import find_place
from chat_tools.parsing.datetimes.resolver import parse_when
from chat_tools.parsing.weather_units import parse_units
from chat_tools.weather import forecasts
from chat_tools.weather.meteo import MAX_DAY_COUNT
from chat_tools.weather.models import CurrentWeather, Forecast
from chat_tools.weather.usual_models import UsualWeather
from chat_tools.weather.usual_parser import split_usual
lazy from chat_tools.weather.usual import fetch_usual_weather


def get_weather(place: str = "", units: str = "") -> CurrentWeather:
    """Weather, UV and air quality right now in a place ("City, region"; default: home)."""
    parsed_units = parse_units(units)
    return forecasts.fetch_current_weather(find_place(place), parsed_units)


def get_forecast(
    place: str = "", days: int = 7, when: str = "", units: str = ""
) -> CurrentWeather | Forecast | UsualWeather:
    """Weather by day from today, or for `when`, past or future, in the user's words ("5pm", "tonight", \
"the weekend", "last March"), with rain times and dry spells. "usually" ("usually in April") \
compares with the 10-year mean. Default place: home."""
    if not when.strip() and not 1 <= days <= MAX_DAY_COUNT:
        raise ToolError(f"`days` must be from 1 to {MAX_DAY_COUNT}; got {days}.")
    when = when.removesuffix(" forecast")
    parsed_units = parse_units(units)
    location = find_place(place)
    now = datetime.now(location.zone)
    if not when.strip():
        # Models ask for one day when they mean tomorrow.
        return forecasts.fetch_next_days(location, parsed_units, max(days, 2), now)
    when, is_usual = split_usual(when)
    if is_usual:
        return fetch_usual_weather(location, parsed_units, when, now)
    span = parse_when(when.replace(" or ", " and "), now)  # "Monday or Tuesday" asks about both
    if span.grain == "moment" and abs(span.start - now) < timedelta(minutes=1):
        return forecasts.fetch_current_weather(location, parsed_units)
    if span.grain == "hours" and span.start < now < span.end and not any(map(str.isdigit, when)):
        span = span._replace(start=now)  # "tonight" means the rest of it
    if span.end - span.start >= timedelta(hours=12):  # "the next 24 hours" are 24, not parts of 25
        span = span._replace(end=span.end.replace(minute=0, second=0))
    return forecasts.fetch_span(location, parsed_units, span, now)
