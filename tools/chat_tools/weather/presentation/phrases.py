"""The phrases that answers and cards share. Each is empty if its measurement is missing."""

from collections.abc import Sequence
from decimal import Decimal
from string.templatelib import Template

from chat_tools.formatting import format_count, format_quantity
from chat_tools.quantity import Quantity
from chat_tools.weather.models import Day, Forecast, Polar, Sun, Weather, WeatherResult, is_positive
from chat_tools.weather.periods import Coverage


def format_known(template: Template) -> str:
    """Return the text of `template`, or "" if one of its values is None or empty."""
    if None in template.values or "" in template.values:
        return ""
    return "".join(part if isinstance(part, str) else _format_value(part.value) for part in template)


def _format_value(value: object) -> str:
    if isinstance(value, Quantity):
        return format_quantity(value)
    return format_count(value) if isinstance(value, Decimal) else str(value)


def join_known(*parts: Template | str, separator: str = ", ") -> str:
    """Join those of `parts` that are not empty and have all their values."""
    return separator.join(
        filter(None, (part if isinstance(part, str) else format_known(part) for part in parts))
    )


def get_days(result: WeatherResult) -> Sequence[Day]:
    return result.days if isinstance(result, Forecast) else ()


def is_past(result: WeatherResult) -> bool:
    return isinstance(result, Forecast) and result.is_past


def format_snowfall(weather: Weather) -> str:
    return format_known(t"{weather.snowfall}") if is_positive(weather.snowfall) else ""


def format_wet_span(weather: Weather) -> str:
    span = weather.wet_between
    return format_known(t"between {span}" if span and span.coverage is Coverage.PARTIAL else t"{span}")


def format_air_quality(result: WeatherResult) -> str:
    air = result.air_quality
    return f"{air.level} ({air.index} on the {air.scale.value})" if air else ""


def format_sun(sun: Sun) -> str:
    if sun.polar:
        return f"the sun does not {'rise' if sun.polar is Polar.NIGHT else 'set'} ({sun.polar.value})"
    return ", ".join(f"{event} at {time}" for event, time in sun.format_events().items())
