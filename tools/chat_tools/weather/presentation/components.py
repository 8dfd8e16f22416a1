"""The titles, rows and footers that the weather cards share."""

from collections.abc import Sequence

from chat_tools.drawing import Drawing, Row, draw_bold, draw_dim, draw_text
from chat_tools.fields import format_fields
from chat_tools.formatting import format_short_date, join_with_dots
from chat_tools.weather import models
from chat_tools.weather.presentation import phrases
from chat_tools.weather.presentation.phrases import format_known
from chat_tools.weather.usual_models import UsualWeather

BAR_STEP_COUNT = 7
BAR_COLOUR = "magenta"  # yellow is faint on a light background
RAIN_MARKS = "▁▂▃▄▅▆▇█"
HEAVY_RAIN_BY_UNIT = {"mm": 4, "inch": 0.16}  # fills a mark, unless a row has more
TEMPERATURE_COLUMNS = ["now", "feels", "temp.", "low", "high", "mean"]
NUMERIC_COLUMNS = [
    *TEMPERATURE_COLUMNS,
    "precip.",
    "snow",
    "chance",
    "humidity",
    "wind",
    "days",
    "UV",
    "air",
    "wet days",
]


def draw_title(results: Sequence[models.WeatherResult], time: str, width: int) -> Drawing:
    """Return the places of `results` and their `time`, on one line if that fits `width`."""
    places = join_with_dots(*dict.fromkeys(result.place for result in results))
    gap = "  " if len(places + time) + 2 <= width else "\n"
    return draw_text(draw_bold(places), gap if time else "", draw_dim(time))


def list_short_names(results: Sequence[models.WeatherResult]) -> list[str]:
    """Return the town of each of `results`, or their full names if two places share a town's name."""
    places = [result.place for result in results]
    towns = [place.partition(", ")[0] for place in places]
    return towns if len(set(towns)) == len(set(places)) else places


def draw_footer(results: Sequence[models.WeatherResult]) -> list[Drawing]:
    notes = [result.note for result in results if result.note]
    if any(day.is_partial for result in results for day in phrases.get_days(result)):
        notes.append("* part of the day")
    sources = dict.fromkeys(str(result.source) for result in results)
    needs_warning = not all(isinstance(result, UsualWeather) or phrases.is_past(result) for result in results)
    warning = "storm warnings not checked" if needs_warning else None
    return [*map(draw_text, dict.fromkeys(notes)), draw_dim(*sources, warning)]


def format_cells(weather: models.Weather, field_names: dict[str, str]) -> Row:
    """Return a cell for each heading in `field_names`, in the format that its field declares."""
    values = format_fields(weather)
    return {heading: values[name].text if name in values else "" for heading, name in field_names.items()}


def format_day_label(day: models.Day) -> str:
    return format_short_date(day.start) + ("*" if day.is_partial else "")


def build_row(row: models.Weather, rows: Sequence[models.Weather]) -> Row:
    """Return the cells of `row`, on the scale of all `rows`. The table omits its empty columns."""
    if isinstance(row, models.Day):
        heading, label = "day", format_day_label(row)
    elif isinstance(row, models.CalendarPeriod):
        heading, label = "period", row.label
    else:
        heading, label = "time", str(row.start)
    return {
        heading: draw_bold(label),
        "days": str(row.day_count) if isinstance(row, models.CalendarPeriod) else "",
        **build_measurement_cells(row, rows),
    }


def build_measurement_cells(row: models.Weather, rows: Sequence[models.Weather]) -> Row:
    """Return the cells of `row` without its label. Its bar and rain mark are on the scale of all `rows`."""
    precipitation_style = "" if models.is_positive(row.precipitation) else "dim"
    return {
        **format_cells(row, {"sky": "sky", "temp.": "temperature", "low": "low"}),
        " ": draw_text((_format_bar(row, rows), BAR_COLOUR)),
        **format_cells(row, {"high": "high", "mean": "mean"}),
        "precip.": draw_text((format_known(t"{row.precipitation}"), precipitation_style)),
        "  ": draw_text((_select_rain_mark(row, rows), "cyan")),
        "snow": phrases.format_snowfall(row),
        **format_cells(row, {"chance": "chance", "wind": "wind"}),
        "UV": format_known(t"{row.uv}") if isinstance(row, models.Day) else "",
    }


def _select_rain_mark(row: models.Weather, rows: Sequence[models.Weather]) -> str:
    if not row.precipitation or row.precipitation.value <= 0:
        return ""
    amounts = [float(other.precipitation.value) for other in rows if other.precipitation]
    full_amount = max(*amounts, HEAVY_RAIN_BY_UNIT.get(row.precipitation.unit, 0))
    return RAIN_MARKS[round(float(row.precipitation.value) / full_amount * (len(RAIN_MARKS) - 1))]


def _format_bar(row: models.Weather, rows: Sequence[models.Weather]) -> str:
    """Return a bar from the low to the high of `row`, or from the minimum of `rows` to its temperature."""
    scale = [
        float(value.value) for other in rows for value in (other.temperature, other.low, other.high) if value
    ]
    if row.low and row.high:
        ends = (float(row.low.value), float(row.high.value))
    elif row.temperature and len(rows) > 1:
        ends = (min(scale), float(row.temperature.value))
    else:
        return ""
    scale_length = max(scale) - min(scale) or 1
    start, end = (round((value - min(scale)) / scale_length * BAR_STEP_COUNT) for value in ends)
    return " " * start + "━" * (end - start + 1)
