"""Draws the cards for current weather and forecasts."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

from chat_tools import drawing
from chat_tools.drawing import Drawing, draw_bold, draw_stack, draw_text
from chat_tools.formatting import format_timestamp, join_with_dots
from chat_tools.weather import models
from chat_tools.weather.presentation import comparisons, components, phrases, timing, usual
from chat_tools.weather.presentation.phrases import format_known
from chat_tools.weather.usual_models import UsualWeather

type AnyResult = models.CurrentWeather | models.Forecast | UsualWeather


def draw_cards(results: list[AnyResult], width: int) -> Drawing:
    """Return one table for each group of `results` that are about the same time in several places."""
    groups: list[list[AnyResult]] = []
    for result in results:
        if group := next((group for group in groups if _can_join(group, result)), None):
            group.append(result)
        else:
            groups.append([result])
    return drawing.stack_cards(_draw_group)(groups, width)


def _can_join(group: Sequence[AnyResult], result: AnyResult) -> bool:
    """Whether `result` is about the same time as `group`, in another place."""
    first = group[0]
    if any(result.place == other.place for other in group):
        return False
    if isinstance(first, models.Forecast) and isinstance(result, models.Forecast):
        # "Tomorrow" is not the same date in every time zone.
        date_pairs = zip(first.period.get_dates(), result.period.get_dates(), strict=True)
        is_near = all(abs((day - other).days) <= 1 for day, other in date_pairs)
        return is_near and type(first.period) is type(result.period)
    if isinstance(first, UsualWeather) and isinstance(result, UsualWeather):
        return first.period == result.period
    return type(first) is type(result)


def _draw_group(group: list[Any], width: int) -> Drawing:
    """Return the card of `group`, whose results have one type."""
    if isinstance(group[0], UsualWeather):
        return usual.draw_usual_weather(group, width)
    if len(group) == 1:
        return _draw_card(group[0], width)
    if isinstance(group[0], models.CurrentWeather):
        return comparisons.draw_current_weather(group, width)
    return comparisons.draw_forecasts(group, width)


def _draw_card(result: models.CurrentWeather | models.Forecast, width: int) -> Drawing:
    body: Drawing
    if isinstance(result, models.CurrentWeather):
        time, groups = format_timestamp(result.as_of), _list_current_details(result)
        temperature = draw_bold(format_known(t"{result.overall.temperature}"))
        body = draw_text(temperature, "  ", format_known(t"{result.overall.condition}"))
    else:
        time, groups = str(result.period), _list_totals(result)
        rows = [components.build_row(row, result.card_rows) for row in result.card_rows]
        body = drawing.table(
            rows, width, ["UV", "snow", "wind", "days", " ", "  ", "chance"], components.NUMERIC_COLUMNS
        )
    title = components.draw_title([result], time, width)
    lines = [draw_text(line) for group in groups for line in _wrap_details(group, width)]
    return draw_stack(title, body, *lines, *components.draw_footer([result]))


def _wrap_details(templates: Sequence[Template], width: int) -> list[str]:
    """Return the known `templates` in lines of at most `width` columns, never splitting one."""
    lines: list[str] = []
    for detail in filter(None, map(format_known, templates)):
        if lines and len(join_with_dots(lines[-1], detail)) <= width:
            lines[-1] = join_with_dots(lines[-1], detail)
        else:
            lines.append(detail)
    return lines


def _list_current_details(result: models.CurrentWeather) -> list[list[Template]]:
    now, today = result.overall, result.today
    return [
        [t"feels like {now.feels_like}", t"humidity {now.humidity_percent}%", t"wind {now.wind}"],
        [t"today's low {today.low}", t"high {today.high}", t"{today.chance}% chance of precipitation"],
        _list_spells(result),
        _list_sun_and_air(result),
    ]


def _list_spells(result: models.WeatherResult) -> list[Template]:
    return [t"{phrase}" for phrase in timing.list_spell_phrases(result)]


def _list_sun_and_air(result: models.WeatherResult) -> list[Template]:
    index, uv = result.overall.uv, ""
    if index is not None and (index or isinstance(result, models.CurrentWeather)):
        uv = models.format_uv_index(index)
    return [
        t"{phrases.format_sun(result.overall.sun)}",
        t"UV {uv}",
        t"air {phrases.format_air_quality(result)}",
    ]


def _list_totals(forecast: models.Forecast) -> list[list[Template]]:
    weather = forecast.overall
    extent = format_known(t" {phrases.format_wet_span(weather)}")
    if isinstance(weather, models.DaysSummary) and weather.wet_days:
        extent = f" on {weather.wet_days} of {weather.day_count} days"
    totals = [t"low {weather.low}", t"high {weather.high}", t"mean {weather.mean}"]
    totals.append(t"precipitation {weather.precipitation}" + Template(extent))
    totals.append(t"snow {phrases.format_snowfall(weather)}")
    if isinstance(weather, models.Reading):
        totals = [t"feels like {weather.feels_like}", t"humidity {weather.humidity_percent}%"]
    if len(forecast.days) < 2:
        return [totals, _list_spells(forecast), _list_sun_and_air(forecast)]
    sun = t"{components.format_day_label(forecast.days[0])}: {phrases.format_sun(forecast.days[0].sun)}"
    return [totals, _list_spells(forecast), [sun], [t"air {phrases.format_air_quality(forecast)}"]]
