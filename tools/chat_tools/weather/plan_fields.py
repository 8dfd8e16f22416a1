"""Presents a weather result to a plan, as a record of its place."""

from chat_tools.declare import Alias, Record
from chat_tools.weather.models import CurrentWeather, Forecast, Weather, WeatherResult
from chat_tools.weather.periods import DayRange
from chat_tools.weather.usual_models import UsualWeather

TEMPERATURE = Alias(["temperature", "high"], lower_bound_names=["temperature", "low"])
ALIASES = {
    "": TEMPERATURE,
    "temperature": TEMPERATURE,
    "high": Alias(["high", "temperature"]),
    "low": Alias(["low", "temperature"]),
    "rain": Alias(["precipitation"]),
    "snow": Alias(["snowfall"]),
}


def list_records(result: WeatherResult) -> list[Record]:
    """Return the one record of `result`. Its parts are the days of a forecast."""
    days = []
    if isinstance(result, Forecast):
        scope = str(result.period)
        for day in result.days:
            day_scope = str(DayRange(day.start, day.start, result.period.today))
            days.append(Record(result.place, str(day.start), _list_sections(day, day_scope), "in"))
    else:
        scope = f"usually {result.period}" if isinstance(result, UsualWeather) else "now"
    sections = [*_list_sections(result.overall, scope), (result.air_quality, scope), (result, "")]
    if isinstance(result, CurrentWeather):
        sections += _list_sections(result.today, "today")
    return [Record(result.place, result.place, sections, "in", days, note=result.note)]


def _list_sections(weather: Weather, scope: str) -> list[tuple[object, str]]:
    return [(section, scope) for section in (weather, weather.sun, weather.timing)]
