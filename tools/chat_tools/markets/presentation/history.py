"""Formats price histories, and draws them alone or on a common scale."""

from collections.abc import Sequence
from datetime import datetime
from itertools import batched

from chat_tools import charts, drawing, formatting
from chat_tools.charts import COLOURS_BY_MARKER
from chat_tools.drawing import Drawing, Row, draw_bold, draw_change, draw_dim, draw_text
from chat_tools.formatting import describe_change, format_amount, format_moment, format_money, format_number
from chat_tools.markets.models.history import PriceHistory, PricePoint

OPTIONAL_COLUMNS = ["low – high", "from", "name", "with dividends"]


def summarize_history(history: PriceHistory) -> str:
    span = f"{format_moment(history.start.time)} to {history.end.label}"
    return formatting.join_with_dots(
        formatting.format_change(history.return_percent), format_money(history.close), span
    )


def describe_history(history: PriceHistory, topics: Sequence[str]) -> str:
    change = describe_change(history.return_percent)
    start, end, high, low = map(
        _describe_point, (history.start, history.end, history.highest, history.lowest)
    )
    if history.is_one_day:
        verb = "is at" if history.end.is_trading else "closed at"
        sentences = [f"{history.label} {verb} {end}, {change} on the day."]
    else:
        verb = "went" if history.return_percent else "ended"
        sentences = [f"{history.label} {verb} {change}, from {start} to {end}."]
    if history.return_with_dividends_percent is not None:
        sentences.append(
            f"With dividends reinvested, it was {describe_change(history.return_with_dividends_percent)}."
        )
    elif "dividends" in topics:
        sentences.append("The source shows no dividends in that period.")
    if extremes := [
        f"{topic} was {text}" for topic, text in (("high", high), ("low", low)) if topic in topics
    ]:
        sentences.insert(0, f"For {history.label}, the {' and the '.join(extremes)}.")
    elif not history.is_one_day:
        sentences.append(f"Its high was {high} and its low {low}.")
    return formatting.join_sentences(_describe_investment(history), *sentences, *_list_notes(history))


def _describe_point(point: PricePoint) -> str:
    timing = f"(the last close {point.label})" if point.is_earlier else f"on {point.label}"
    return f"{format_money(point.price)} {timing}"


def _describe_investment(history: PriceHistory) -> str:
    if not (investment := history.investment):
        return ""
    start = history.start.label if history.start.is_earlier else f"on {history.start.label}"
    text = f"{format_amount(investment.amount)} invested in {history.label} {start}"
    text += f" had become {format_amount(investment.value)} by {history.end.label}"
    if investment.value_with_dividends:
        text += f", or {format_amount(investment.value_with_dividends)} with dividends reinvested"
    if investment.value_now:
        text += f"; at the latest price, without dividends, it is {format_amount(investment.value_now)}"
    return f"{text}."


def draw_histories(histories: list[PriceHistory], width: int) -> Drawing:
    """Draw `histories` as one comparison if they can share an axis, and otherwise one by one."""
    is_one_period = len({history.period for history in histories}) == 1
    # Intraday times are each exchange's own.
    offsets = {
        history.end.time.utcoffset() for history in histories if isinstance(history.end.time, datetime)
    }
    if len(histories) == 1 or not is_one_period or not all(map(_has_line, histories)) or len(offsets) > 1:
        return drawing.stack_cards(_draw_history)(histories, width)
    groups = batched(histories, len(COLOURS_BY_MARKER), strict=False)
    return drawing.draw_stack(*(_draw_comparison(group, width) for group in groups))


def _has_line(history: PriceHistory) -> bool:
    return len(history.chart) > 1 and not history.is_one_day


def _draw_history(history: PriceHistory, width: int) -> Drawing:
    period = history.end.label if history.is_one_day else history.period
    close, change = format_money(history.close), draw_change(history.return_percent)
    parts: list[Drawing] = [draw_text(draw_bold(history.label), f"  {close}  ", change, f"  {period}")]
    if _has_line(history):
        labels = [f"{time:%H:%M}" if isinstance(time, datetime) else str(time) for time in history.chart]
        colour = drawing.get_change_colour(history.return_percent)
        parts.append(charts.draw_chart(labels, list(history.chart.values()), width, colour))
    if history.return_with_dividends_percent is not None:
        parts.append(draw_text("with dividends ", draw_change(history.return_with_dividends_percent)))
    footer = draw_dim(
        f"from {format_number(history.start.price.value)}",
        f"high {format_number(history.high.value)} on {history.highest.label}",
        f"low {format_number(history.low.value)} on {history.lowest.label}",
        history.source,
    )
    return drawing.draw_stack(*parts, *_draw_remarks(history), footer)


def _draw_comparison(histories: Sequence[PriceHistory], width: int) -> Drawing:
    series = [
        {
            format_moment(time): close / abs(history.start.price.value) * 100
            for time, close in history.chart.items()
        }
        for history in histories
    ]
    rows = list(map(_build_legend_row, histories, COLOURS_BY_MARKER, strict=False))
    rows = drawing.truncate_column(rows, width, OPTIONAL_COLUMNS, "name")
    return drawing.draw_stack(
        drawing.table(rows, width, OPTIONAL_COLUMNS, ["last", "return", "with dividends", "low – high"]),
        charts.draw_comparison(series, width),
        *(remark for history in histories for remark in _draw_remarks(history)),
        draw_dim(histories[0].period, "each rebased to 100 at its start", histories[0].source),
    )


def _build_legend_row(history: PriceHistory, marker: str) -> Row:
    return {
        "symbol": draw_text((marker * 2, COLOURS_BY_MARKER[marker]), " ", draw_bold(history.symbol)),
        "name": history.name or "",
        "last": format_money(history.close),
        "return": draw_change(history.return_percent),
        "with dividends": draw_change(history.return_with_dividends_percent),
        "from": format_moment(history.start.time),
        "low – high": f"{format_number(history.low.value)} – {format_number(history.high.value)}",
    }


def _draw_remarks(history: PriceHistory) -> list[Drawing]:
    return [draw_text(remark) for remark in (_describe_investment(history), *_list_notes(history)) if remark]


def _list_notes(history: PriceHistory) -> list[str | None]:
    omissions = (
        f"Left out: {' '.join(formatting.abridge_remarks(history.missing))}" if history.missing else None
    )
    return [history.note, omissions]
