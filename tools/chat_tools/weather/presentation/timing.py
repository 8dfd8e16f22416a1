"""The phrases for when precipitation starts and stops, and for dry spells. Each is empty if it is unknown."""

from datetime import date, datetime

from chat_tools.formatting import format_date, format_short_date
from chat_tools.weather.models import CurrentWeather, Forecast, Timing, WeatherResult, format_spells
from chat_tools.weather.presentation.phrases import format_known, get_days, join_known


def get_timing(result: WeatherResult) -> Timing | None:
    return (result.today if isinstance(result, CurrentWeather) else result.overall).timing


def format_start_and_stop(result: WeatherResult) -> str:
    """Return the first wet spell of `result`, as in "rain from 09:00 until 11:00"."""
    if not (timing := get_timing(result)) or not timing.precipitation_type:
        return ""
    only_day = _get_only_day(result)
    end = timing.stops or timing.continues_until
    return join_known(
        "first" if timing.starts and len(get_days(result)) > 1 else "",
        timing.precipitation_type.value,
        "expected from this hour" if timing.is_imminent else "",
        t"from {_format_time(timing.starts, only_day or (end.date() if end else None))}",
        t"until {_format_time(timing.stops, only_day)}",
        t"until at least {_format_time(timing.continues_until, only_day)}",
        separator=" ",
    )


def _format_time(moment: datetime | None, implied_day: date | None) -> str:
    """Return the time of `moment`, with its date unless that is `implied_day`."""
    if not moment:
        return ""
    return f"{moment:%H:%M}" if moment.date() == implied_day else f"{moment:%H:%M} on {format_date(moment)}"


def _get_only_day(result: WeatherResult) -> date | None:
    """Return the date that `result` covers, or None if it covers several."""
    if isinstance(result, Forecast):
        first, last = result.period.get_dates()
        return first if first == last else None
    return result.as_of.date() if result.as_of else None


def list_wet_phrases(result: WeatherResult) -> list[str]:
    """Return the first wet spell of `result`, and then the later ones."""
    if not (timing := get_timing(result)):
        return []
    later_spells = ", ".join(format_spells(timing.wet_spells[1:]))
    return list(filter(None, [format_start_and_stop(result), format_known(t"wet again {later_spells}")]))


def list_dry_phrases(result: WeatherResult) -> list[str]:
    """Return the longest dry spell of `result` and the longest in daylight, or the latter for each day."""
    if len(days := get_days(result)) > 1:
        spells = [(day.start, day.timing.longest_dry_in_daylight) for day in days if day.timing]
        phrases = [f"{format_short_date(day)} {spell}" for day, spell in spells if spell]
        return [f"dry in daylight on {', '.join(phrases)}"] if phrases else []
    if not (timing := get_timing(result)) or not (timing.longest_dry or timing.wet_spells):
        return []
    phrases = ["no dry spell"]
    if timing.longest_dry:
        in_daylight = format_known(t"longest in daylight {timing.longest_dry_in_daylight}")
        phrases = [f"longest dry spell {timing.longest_dry}", in_daylight]
    if timing.has_gaps:
        phrases.append("some hours have no data")
    return list(filter(None, phrases))


def list_spell_phrases(result: WeatherResult) -> list[str]:
    """Return the wet spells of `result`. If it has any and is for hours or one day, add its dry spells."""
    wet_phrases = list_wet_phrases(result)
    if not wet_phrases or isinstance(result, CurrentWeather) or len(get_days(result)) > 1:
        return wet_phrases
    return wet_phrases + list_dry_phrases(result)
