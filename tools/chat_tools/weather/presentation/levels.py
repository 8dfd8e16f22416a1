"""Classifies measurements, so that a yes-or-no question gets a verdict. docs/weather.md lists the bounds."""

from bisect import bisect_right

from chat_tools.parsing.quantities import convert_quantity
from chat_tools.quantity import Quantity
from chat_tools.weather.models import Weather, is_positive

WARMTH_BOUNDS = (0, 10, 16, 22, 29)  # in °C
WARMTH_LEVELS = ("freezing", "cold", "cool", "mild", "warm", "hot")
CLOTHES = (  # for each of WARMTH_LEVELS
    "a winter coat with a hat and gloves",
    "a warm coat",
    "a jacket",
    "a sweater",
    "light clothes",
    "light clothes",
)
WIND_BOUNDS = (20, 39)  # in km/h: the start of Beaufort 4 and 6
WIND_LEVELS = ("not windy", "breezy", "windy")
HUMIDITY_BOUNDS = (40, 70)
HUMIDITY_LEVELS = ("not humid", "moderately humid", "humid")
MIN_UMBRELLA_CHANCE = 30


def _find_warmth_index(temperature: Quantity) -> int:
    return bisect_right(WARMTH_BOUNDS, convert_quantity(temperature, "°C").value)


def describe_warmth(weather: Weather) -> str:
    """Return the level of the temperature or the high of `weather`, or "" if both are unknown."""
    temperature = weather.temperature or weather.high
    return WARMTH_LEVELS[_find_warmth_index(temperature)] if temperature else ""


def describe_level(weather: Weather, topic: str) -> str:
    """Return the level of the `topic` "wind" or "humidity" in `weather`, or "" for another topic."""
    if topic == "wind" and weather.wind:
        return WIND_LEVELS[bisect_right(WIND_BOUNDS, convert_quantity(weather.wind, "km/h").value)]
    if topic == "humidity" and weather.humidity_percent is not None:
        return HUMIDITY_LEVELS[bisect_right(HUMIDITY_BOUNDS, weather.humidity_percent)]
    return ""


def list_clothes(weather: Weather) -> list[str]:
    """Return what to wear at the highest and the lowest temperature of `weather`, and against rain."""
    temperatures = list(filter(None, [weather.temperature, weather.high, weather.low]))
    if not temperatures:
        return []
    warmest, coldest = (
        CLOTHES[_find_warmth_index(max(temperatures))],
        CLOTHES[_find_warmth_index(min(temperatures))],
    )
    clothes = [warmest if warmest == coldest else f"{warmest} ({coldest} when coldest)"]
    if is_positive(weather.precipitation) or (weather.chance or 0) >= MIN_UMBRELLA_CHANCE:
        clothes.append("an umbrella")
    return clothes
