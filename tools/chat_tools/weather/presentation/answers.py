"""Formats a weather result as an answer that leads with what was asked, or as a summary."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from string.templatelib import Template

from chat_tools import formatting
from chat_tools.fields import format_fields
from chat_tools.formatting import capitalize_first, join_sentences, join_with_and
from chat_tools.weather import models
from chat_tools.weather.models import CurrentWeather, DaysSummary, Forecast, Reading, Weather, WeatherResult
from chat_tools.weather.presentation import levels, phrases, timing
from chat_tools.weather.presentation.phrases import format_known, get_days, join_known
from chat_tools.weather.presentation.usual import describe_usual_weather
from chat_tools.weather.usual_models import UsualWeather

LIKELY_PERCENT, POSSIBLE_PERCENT = 50, 30
USUAL_TOPICS = ("rain", "snow", "temperature", "high", "low")


def summarize_weather(result: WeatherResult) -> str:
    weather = result.overall
    temperatures = join_known(t"{weather.temperature}", t"{weather.low}", t"{weather.high}", separator=" to ")
    detail = format_known(t"{weather.condition}")
    if isinstance(weather, DaysSummary):
        detail = formatting.pluralize_noun(weather.day_count, "day")
    elif isinstance(result, UsualWeather):
        detail = f"usually {result.period}"
    return formatting.join_with_dots(temperatures, detail, result.place)


def describe_weather(result: WeatherResult, topics: Sequence[str]) -> str:
    known_topics = [topic for topic in topics if topic in DESCRIBERS]
    if isinstance(result, UsualWeather):
        is_covered = all(topic in USUAL_TOPICS for topic in known_topics)
        limit = None if is_covered else "Usual figures are only for temperature and precipitation."
        return join_sentences(limit, describe_usual_weather(result), result.note)
    sentences = [
        DESCRIBERS[topic](result, topic) or _describe_absence(result, topic) for topic in known_topics
    ]
    answer = join_sentences(*sentences) or _describe_overview(result)
    is_list = not sentences and len(get_days(result)) > 1
    return join_known(answer, result.note or "", separator="\n\n" if is_list else " ")


def _format_scope(result: WeatherResult) -> str:
    return f"in {result.place} {result.period if isinstance(result, Forecast) else 'now'}"


def _build_sentence(result: WeatherResult, lead: Template | str, *details: Template | str) -> str:
    """Return `lead`, the place and time of `result`, and the known `details`; or "" if `lead` is unknown."""
    clause = format_known(t"{capitalize_first(join_known(lead))} {_format_scope(result)}")
    return clause and f"{join_known(clause, join_known(*details), separator=': ')}."


def _describe_absence(result: WeatherResult, topic: str) -> str:
    scope = _format_scope(result)
    if topic == "air" and isinstance(result, Forecast):
        return f"I have no air quality {scope}; it is given for a day or two in the coming week."
    subject = {"air": "air quality", "uv": "UV", "clothes": "temperature", "thunder": "sky"}.get(topic, topic)
    return f"I have no {subject} figure {scope}."


def _format_sky(weather: Weather) -> Template:
    return t"most often {weather.condition}" if isinstance(weather, DaysSummary) else t"{weather.condition}"


def _format_temperatures(weather: Weather) -> str:
    return join_known(t"{weather.temperature}", t"low {weather.low}", t"high {weather.high}")


def _join_measurements(weather: Weather, includes_humidity: bool = False) -> str:
    chance = format_known(t" ({weather.chance}% chance)")
    templates = [
        t"{weather.temperature}",
        _format_sky(weather),
        t"feels like {weather.feels_like}",
        t"high {weather.high}",
        t"low {weather.low}",
        t"mean {weather.mean}",
        t"precipitation {weather.precipitation}" + Template(chance),
        t"snow {phrases.format_snowfall(weather)}",
        t"humidity {weather.humidity_percent if includes_humidity else None}%",
        t"wind {weather.wind}" if isinstance(weather, Reading) else t"wind up to {weather.wind}",
    ]
    return _join_list(templates) or "no figures"


def _join_list(templates: Sequence[Template]) -> str:
    return join_with_and(list(filter(None, map(format_known, templates))) or [""])


def _join_phrases(parts: Sequence[str]) -> str:
    return capitalize_first(format_known(t"{'; '.join(parts)}."))


def _describe_overview(result: WeatherResult) -> str:
    if isinstance(result, CurrentWeather):
        today = result.today
        outlook = _join_list(
            [t"high {today.high}", t"low {today.low}", t"{today.chance}% chance of precipitation"]
        )
        now = f"Now in {result.place}: {_join_measurements(result.overall, includes_humidity=True)}."
        return join_sentences(
            now, format_known(t"Today: {outlook}."), _join_phrases(timing.list_wet_phrases(result))
        )
    if len(days := get_days(result)) < 2:
        overview = f"{capitalize_first(_format_scope(result))}: {_join_measurements(result.overall)}."
        return join_sentences(overview, _join_phrases(timing.list_spell_phrases(result)))
    lines = [f"- {_format_day_name(day)}: {_join_measurements(day)}." for day in days]
    heading = "The weather in" if phrases.is_past(result) else "The forecast for"
    return "\n".join([f"{heading} {result.place}:\n", *lines])


def _format_day_name(day: models.Day) -> str:
    relative_name = formatting.RELATIVE_DAY_NAMES.get(day.days_from_today, "")
    remarks = join_known(relative_name, "part of the day" if day.is_partial else "")
    return formatting.format_date(day.start) + format_known(t" ({remarks})")


def _describe_current_precipitation(result: CurrentWeather, topic: str) -> str:
    if not (sky := result.overall.condition):
        return ""
    is_falling = sky.has_snow if topic == "snow" else sky.has_rain
    lead = f"it is {topic}ing" if is_falling else f"it is not {topic}ing"
    sentence = _build_sentence(result, lead, t"{sky}", t"{result.overall.temperature}")
    chance = format_known(t"Today's chance of precipitation is {result.today.chance}%.")
    return join_sentences(sentence, chance, _join_phrases(timing.list_wet_phrases(result)))


def _describe_precipitation(result: WeatherResult, topic: str) -> str:
    if isinstance(result, CurrentWeather):
        return _describe_current_precipitation(result, topic)
    weather, is_snow = result.overall, topic == "snow"
    amount = weather.snowfall if is_snow else weather.precipitation
    frequency = ""
    if isinstance(weather, DaysSummary):
        count = weather.snowy_days if is_snow else weather.wet_days
        first = weather.first_snowy if is_snow else weather.first_wet
        frequency = format_known(t"over {count} of {weather.day_count} days, first on {first}")
    if not amount and not frequency:
        return ""
    is_wet_now = weather.timing is not None and weather.timing.is_wet_now
    is_wet = models.is_positive(amount) or bool(frequency) or (is_wet_now and not is_snow)
    chance = format_known(t"up to {weather.chance}% chance" if frequency else t"{weather.chance}% chance")
    if not is_wet and (is_snow or (weather.chance or 0) < POSSIBLE_PERCENT):
        return _build_sentence(
            result, f"no {topic}", "" if is_snow else chance, _format_temperatures(weather)
        )
    snow = "" if is_snow else format_known(t"with {phrases.format_snowfall(weather)} of snow")
    subject = "rain or snow" if snow else topic
    total = format_known(t"{amount}") if is_wet else ""
    is_likely = is_wet and (weather.chance is None or weather.chance >= LIKELY_PERCENT)
    if phrases.is_past(result):
        lead = f"there was {subject}"
    elif isinstance(weather, models.Day) and weather.is_dry_from_now:
        lead, total, chance = f"no more {subject} is expected", format_known(t"{total} so far"), ""
    else:
        lead = f"{subject} is {'expected' if is_likely else 'possible'}"
    sentence = _build_sentence(result, lead, total, snow, frequency, phrases.format_wet_span(weather), chance)
    # Otherwise the wet span already gives the start and the stop.
    if is_wet_now or (weather.timing and len(weather.timing.wet_spells) > 1):
        return join_sentences(sentence, _join_phrases(timing.list_wet_phrases(result)))
    return sentence


def _describe_spells(result: WeatherResult, topic: str) -> str:
    """Return the wet spells for the `topic` "timing" or the dry ones for "dry", or else the rain answer."""
    parts = timing.list_dry_phrases(result) if topic == "dry" else timing.list_wet_phrases(result)
    if not parts:
        return _describe_precipitation(result, "rain")
    scope = f"in {result.place} today" if isinstance(result, CurrentWeather) else _format_scope(result)
    return f"{capitalize_first(scope)}: {'; '.join(parts)}."


def _describe_temperature(result: WeatherResult, topic: str) -> str:
    weather = result.overall
    if isinstance(weather, Reading):
        details = join_known(t"{weather.temperature}", t"feels like {weather.feels_like}")
    else:
        extremes = _join_list([t"a high of {weather.high}", t"a low of {weather.low}"])
        details = join_known(extremes, t"with a mean of {weather.mean}")
    return _build_sentence(result, t"{levels.describe_warmth(weather)}", details)


def _describe_clothes(result: WeatherResult, topic: str) -> str:
    if not (clothes := levels.list_clothes(result.overall)):
        return ""
    weather = result.overall
    details = [_format_temperatures(weather), format_known(t"{weather.chance}% chance of rain")]
    return _build_sentence(result, f"take {join_with_and(clothes)}", *details)


def _describe_thunder(result: WeatherResult, topic: str) -> str:
    periods: Sequence[Weather] = get_days(result) or [result.overall]
    if not any(period.condition for period in periods):
        return ""
    stormy_periods = [period for period in periods if period.condition and period.condition.has_thunder]
    if not stormy_periods:
        return _build_sentence(result, "no thunderstorm", _format_sky(result.overall))
    days = [_format_day_name(day) for day in stormy_periods if isinstance(day, models.Day)]
    return _build_sentence(result, "thunderstorms", *(days if len(periods) > 1 else []))


def _describe_high_or_low(result: WeatherResult, topic: str) -> str:
    weather, is_high = result.overall, topic == "high"
    if isinstance(result, CurrentWeather):
        value = result.today.high if is_high else result.today.low
        now = format_known(t"; it is {weather.temperature} now")
        return format_known(t"Today's {topic} in {result.place} is {value}" + Template(f"{now}."))
    if isinstance(weather, Reading):
        return _describe_temperature(result, topic)
    time = t""
    if isinstance(weather, models.HoursSummary):
        time = t"reached at {weather.warmest if is_high else weather.coldest}"
    elif isinstance(weather, DaysSummary) and (extreme := weather.warmest if is_high else weather.coldest):
        time = t"reached on {extreme.dates}"
    return _build_sentence(result, t"a {topic} of {weather.high if is_high else weather.low}", time)


def _describe_field(result: WeatherResult, topic: str) -> str:
    """Return a sentence derived from the declaration of the field that is named `topic`."""
    weather = result.overall
    if not (formatted := format_fields(weather).get(topic)):
        return ""
    label, value = f"a {formatted.field.label}" if topic == "uv" else formatted.field.label, formatted.text
    if not isinstance(weather, Reading):
        label, value = (f"mean {label}", value) if topic == "humidity" else (label, f"up to {value}")
    detail = ""
    if isinstance(result, CurrentWeather) and (peak := format_fields(result.today).get(topic)):
        detail = f"today's highest is {peak.text}"
    elif topic == "wind" and isinstance(weather, DaysSummary) and weather.windiest:
        detail = f"reached on {weather.windiest.dates}"
    if level := levels.describe_level(weather, topic):
        return _build_sentence(result, level, f"{label} of {value}", detail)
    return _build_sentence(result, f"{label} of {value}", detail)


def _describe_sky(result: WeatherResult, topic: str) -> str:
    days = [day for day in get_days(result) if day.condition]
    if len(days) < 2:
        return _build_sentence(result, _format_sky(result.overall), _format_temperatures(result.overall))
    skies = []
    for day in days:
        temperatures = format_known(t" ({_format_temperatures(day)})")
        skies.append(f"{day.condition} on {formatting.format_short_date(day.start)}{temperatures}")
    return _build_sentence(result, "the sky", *skies)


def _describe_sun(result: WeatherResult, topic: str) -> str:
    def format_event(weather: Weather) -> str:
        sun = replace(weather.sun, sunset=None) if topic == "sunrise" else replace(weather.sun, sunrise=None)
        return phrases.format_sun(sun)

    if len(days := get_days(result)) > 1:
        events = [t"{format_event(day)} on {_format_day_name(day)}" for day in (days[0], days[-1])]
    elif result.overall.sun.shows_weekday:
        events = [t"{format_event(result.overall)}"]
    else:
        day_name = f"on {result.period.format_last_day()}" if isinstance(result, Forecast) else "today"
        events = [t"{format_event(result.overall)} {day_name}"]
    return capitalize_first(format_known(t"{join_known(*events, separator=', and ')} in {result.place}."))


def _describe_air_quality(result: WeatherResult, topic: str) -> str:
    verb = "is" if isinstance(result.overall, Reading) else "is at worst"
    return _build_sentence(result, t"air quality {verb} {phrases.format_air_quality(result)}")


def _describe_warnings(result: WeatherResult, topic: str) -> str:
    return f"Weather warnings are not covered; ask the official weather service for {result.place}."


DESCRIBERS: dict[str, Callable[[WeatherResult, str], str]] = {
    **dict.fromkeys(["rain", "snow"], _describe_precipitation),
    **dict.fromkeys(["timing", "dry"], _describe_spells),
    "temperature": _describe_temperature,
    **dict.fromkeys(["high", "low"], _describe_high_or_low),
    **dict.fromkeys(["wind", "humidity"], _describe_field),
    "sky": _describe_sky,
    "thunder": _describe_thunder,
    "clothes": _describe_clothes,
    **dict.fromkeys(["sunrise", "sunset"], _describe_sun),
    "uv": _describe_field,
    "air": _describe_air_quality,
    "warnings": _describe_warnings,
}
TOPICS = list(DESCRIBERS)
