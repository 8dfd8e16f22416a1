"""Draws the weather of several places as one table."""

from collections.abc import Sequence
from itertools import groupby

from chat_tools import drawing
from chat_tools.drawing import Drawing, Row, draw_bold, draw_dim, draw_stack, draw_text
from chat_tools.weather import models
from chat_tools.weather.presentation import components, timing
from chat_tools.weather.presentation.phrases import format_known

DRY_HEADING = "dry in daylight"
OPTIONAL_FORECAST_COLUMNS = ["UV", "mean", " ", "  ", "snow", DRY_HEADING, "wind", "sky", "chance"]


def draw_current_weather(results: Sequence[models.CurrentWeather], width: int) -> Drawing:
    optional = ["as of", "humidity", "feels", "sun", "UV", "air", "wind"]
    rows = [_build_place_row(result, includes_country=True) for result in results]
    if drawing.select_columns(rows, width, optional) != drawing.select_columns(rows, width, optional[:3]):
        rows = [_build_place_row(result, includes_country=False) for result in results]
    scales = {result.air_quality.scale for result in results if result.air_quality}
    shows_air = "air" in drawing.select_columns(rows, width, optional)
    legend = [draw_dim(f"air: {scale.value}") for scale in scales if shows_air]
    return draw_stack(
        drawing.table(rows, width, optional, components.NUMERIC_COLUMNS),
        *legend,
        *_draw_wet_spells(results),
        *components.draw_footer(results),
    )


def _build_place_row(result: models.CurrentWeather, includes_country: bool) -> Row:
    """Return the row of `result`. A town without a region keeps its country despite `includes_country`."""
    now = result.overall
    town, *areas = result.place.split(", ")[: None if includes_country else 2]
    return {
        "place": draw_text(draw_bold(town), draw_dim("".join(f", {area}" for area in areas))),
        **components.format_cells(now, {"now": "temperature", "sky": "sky", "feels": "feels_like"}),
        **components.format_cells(now, {"humidity": "humidity", "wind": "wind"}),
        "UV": format_known(t"{now.uv}"),
        "air": str(result.air_quality.index) if result.air_quality else "",
        "sun": "–".join(now.sun.format_events().values()),
        "as of": draw_dim(f"{result.as_of:%H:%M %Z}"),
    }


def draw_forecasts(results: Sequence[models.Forecast], width: int) -> Drawing:
    """Return a row for each place on each day, if `results` list several days, and then each one's totals."""
    named_results = list(zip(components.list_short_names(results), results, strict=True))
    periods = {str(result.period) for result in results}
    days = [(name, day) for name, result in named_results if len(result.days) > 1 for day in result.days]
    days.sort(key=lambda entry: entry[1].start)
    entries: list[tuple[str, str, models.Weather]] = [
        (components.format_day_label(day), name, day) for name, day in days
    ]
    shared_label = "all days" if days else ""
    for name, result in sorted(named_results, key=lambda entry: entry[1].period.get_dates()):
        label = result.period.format_briefly() if len(periods) > 1 else shared_label
        entries.append((label, name, result.overall))
    scale = [weather for _, _, weather in entries]
    rows: list[Row] = []
    for label, group in groupby(entries, lambda entry: entry[0]):
        for index, (_, name, weather) in enumerate(group):
            spell = weather.timing.longest_dry_in_daylight if weather.timing else None
            rows.append(
                {
                    "when": draw_bold("" if index else label),
                    "place": name,
                    **components.build_measurement_cells(weather, scale),
                    DRY_HEADING: spell.format_times() if spell else "",
                }
            )
    return draw_stack(
        components.draw_title(results, periods.pop() if len(periods) == 1 else "", width),
        drawing.table(rows, width, OPTIONAL_FORECAST_COLUMNS, components.NUMERIC_COLUMNS),
        *([] if days else _draw_wet_spells(results)),
        *components.draw_footer(results),
    )


def _draw_wet_spells(results: Sequence[models.WeatherResult]) -> list[Drawing]:
    """Return a line for each of `results` that has precipitation, with its times."""
    entries = zip(components.list_short_names(results), map(timing.list_wet_phrases, results), strict=True)
    return [draw_text(f"{name}: {'; '.join(phrases)}") for name, phrases in entries if phrases]
