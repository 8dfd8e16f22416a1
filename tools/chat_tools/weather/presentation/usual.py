"""Formats the usual weather as an answer, and as a card for one place or several."""

from collections.abc import Sequence

from chat_tools import drawing
from chat_tools.drawing import Drawing, Row, draw_bold, draw_dim, draw_stack
from chat_tools.formatting import capitalize_first, format_quantity, join_sentences, pluralize_noun
from chat_tools.quantity import Quantity
from chat_tools.weather.presentation import components
from chat_tools.weather.presentation.phrases import join_known
from chat_tools.weather.usual_models import Averages, Comparison, UsualWeather


def describe_usual_weather(result: UsualWeather) -> str:
    usual = result.overall
    wet_days = t"{usual.wet_days} wet days of {usual.day_count}"
    if usual.day_count == 1:
        wet_days = t"wet in {round(usual.wet_days * 100)}% of years"
    measurements = join_known(
        t"high {usual.high}",
        t"low {usual.low}",
        t"precipitation {usual.precipitation}",
        t"snow {usual.snowfall}",
        wet_days,
    )
    return join_sentences(
        f"Usually in {result.place} {result.period}: {measurements}.",
        f"That is the mean of {result.years}, not a forecast.",
        _describe_comparison(result.comparison) if result.comparison else None,
    )


def _describe_comparison(comparison: Comparison) -> str:
    weather, differences = comparison.weather, comparison.differences
    precipitation_difference = _describe_difference(differences.precipitation, "more", "less")
    measurements = join_known(
        t"high {weather.high} ({_describe_difference(differences.high, 'warmer', 'colder')})",
        t"low {weather.low} ({_describe_difference(differences.low, 'warmer', 'colder')})",
        t"precipitation {weather.precipitation} ({precipitation_difference})",
    )
    averaged = ", with daily temperatures averaged" if weather.day_count > 1 else ""
    return f"{capitalize_first(comparison.basis.value)} {comparison.period}{averaged}: {measurements}."


def _describe_difference(difference: Quantity, positive_word: str, negative_word: str) -> str:
    if not difference.value:
        return "as usual"
    magnitude = format_quantity(Quantity(abs(difference.value), difference.unit))
    return f"{magnitude} {positive_word if difference.value > 0 else negative_word} than usual"


def draw_usual_weather(results: Sequence[UsualWeather], width: int) -> Drawing:
    """Return one table for `results`, which have the same period."""
    first = results[0]
    rows: list[Row] = []
    for result, name in zip(results, components.list_short_names(results), strict=True):
        for index, row in enumerate(_list_rows(result)):
            rows.append({"place": draw_bold(name if len(results) > 1 and not index else ""), **row})
    legend = [f"usual: the mean of {result.years}, not a forecast" for result in results]
    for result in results:
        if comparison := result.comparison:
            legend.append(f"{comparison.basis.value}: {comparison.period}")
    return draw_stack(
        components.draw_title(results, f"usually {first.period}", width),
        drawing.table(rows, width, ["mean", "snow", "wet days"], components.NUMERIC_COLUMNS),
        *map(draw_dim, dict.fromkeys(legend)),
        *components.draw_footer(results),
    )


def _list_rows(result: UsualWeather) -> list[Row]:
    rows = [_build_row(f"{month.start:%B}", month) for month in result.months]
    rows.append(_build_row("usual", result.overall))
    if not (comparison := result.comparison):
        return rows
    if comparison.usual:
        rows.append(
            _build_row(f"usual, {pluralize_noun(comparison.usual.day_count, 'day')}", comparison.usual)
        )
    rows.append(_build_row(comparison.basis.value.replace(" and ", "/"), comparison.weather))
    differences = comparison.differences
    cells = {
        " ": "difference",
        "low": _format_signed(differences.low),
        "high": _format_signed(differences.high),
        "mean": _format_signed(differences.mean),
        "precip.": _format_signed(differences.precipitation),
    }
    return [*rows, dict.fromkeys(rows[0], "") | cells]


def _build_row(label: str, averages: Averages) -> Row:
    wet_days = f"{averages.wet_days} of {averages.day_count}"
    return {
        " ": label,
        **components.format_cells(averages, {"low": "low", "high": "high", "mean": "mean"}),
        **components.format_cells(averages, {"precip.": "precipitation", "snow": "snowfall"}),
        "wet days": f"{averages.wet_days:.0%}" if averages.day_count == 1 else wet_days,
    }


def _format_signed(difference: Quantity) -> str:
    return ("+" if difference.value > 0 else "") + format_quantity(difference)
