"""Formats a market's hours, its index and its movers."""

from collections.abc import Sequence

from chat_tools import drawing
from chat_tools.drawing import Drawing, Row, draw_bold, draw_change, draw_text
from chat_tools.formatting import (
    describe_change,
    format_money,
    format_timestamp,
    join_sentences,
    join_with_dots,
)
from chat_tools.markets.models.listings import SOURCE
from chat_tools.markets.models.market import DAY_FORMAT, ClosedDay, ExchangeTime, MarketStatus, TradingDay
from chat_tools.markets.models.quotes import Quote

MOVER_TOPICS = ("gainers", "losers")


def summarize_market(status: MarketStatus) -> str:
    return join_with_dots(status.market, {True: "open", False: "closed", None: ""}[status.is_open])


def describe_market(status: MarketStatus, topics: Sequence[str]) -> str:
    sentences = _build_sentences(status)
    if any(topic in MOVER_TOPICS and topic not in sentences for topic in topics) and not status.note:
        return "Gainers and losers are given only for the US market's latest session."
    selected = [topic for topic in topics if topic in sentences]
    if not status.at:  # the answer about whole days is in these
        selected = ["open", "hours", *selected]
    defaults = ["open", "next_open" if status.is_open else "hours", "index", "holiday", *MOVER_TOPICS]
    return join_sentences(*map(sentences.get, selected or defaults), status.note)


def _build_sentences(status: MarketStatus) -> dict[str, str]:
    """Return the sentences that `status` supports, by topic."""
    sentences = {"open": _describe_state(status)}
    if status.next_open:
        topic = "next_open" if status.is_open else "open"
        sentences[topic] = join_sentences(sentences.get(topic), f"It next opens {status.next_open}.")
    if status.days and (status.at or status.span):
        sentences["hours"] = _describe_hours(status)
    if status.next_holiday:
        sentences["holiday"] = f"The next holiday at {status.market} is {status.next_holiday}."
    if index := status.index:
        timing = format_timestamp(index.as_of) or "latest"
        sentences["index"] = (
            f"{index.label} is at {format_money(index.price)}, {_describe_move(index)} ({timing})."
        )
    for topic, quotes in _get_movers(status).items():
        moves = "; ".join(f"{quote.label} {_describe_move(quote)}" for quote in quotes)
        sentences[topic] = (
            f"The top US {topic} ({format_timestamp(status.movers_as_of) or 'latest'}): {moves}."
        )
    return sentences


def _describe_state(status: MarketStatus) -> str:
    if status.span:
        first_day, last_day = status.span
        return f"{status.market} has {status.trading_days} trading days from {first_day} to {last_day}."
    if not status.at:
        return _describe_hours(status)
    subject = status.market if status.is_current else f"On {status.at}, {status.market}"
    [day] = status.days
    if not status.closes:
        return (
            f"{subject} is closed: {day.reason}." if isinstance(day, ClosedDay) else f"{subject} is closed."
        )
    adverb = " early" if isinstance(day, TradingDay) and day.closes_early else ""
    return f"{subject} is open; it closes{adverb} at {_format_time_of_day(status.closes)}."


def _format_time_of_day(time: ExchangeTime) -> str:
    if time.exchange.utcoffset() == time.user.utcoffset():
        return f"{time.exchange:%H:%M %Z}"
    weekday = "" if time.exchange.date() == time.user.date() else f"{time.user:%a} "
    return f"{time.exchange:%H:%M %Z} ({weekday}{time.user:%H:%M} your time)"


def _describe_hours(status: MarketStatus) -> str:
    return f"{status.market} is {'; '.join(map(_describe_day, status.days))}."


def _describe_day(day: TradingDay | ClosedDay) -> str:
    if isinstance(day, ClosedDay):
        return f"closed on {day}"
    user_hours = f" ({day.user_hours} your time)" if day.user_hours else ""
    remark = ", closing early" if day.closes_early else ""
    return f"open on {day.day:{DAY_FORMAT}}, {day.hours}{user_hours}{remark}"


def _describe_move(quote: Quote) -> str:
    return "with no change given" if quote.change_percent is None else describe_change(quote.change_percent)


def _get_movers(status: MarketStatus) -> dict[str, tuple[Quote, ...]]:
    groups = zip(MOVER_TOPICS, (status.gainers, status.losers), strict=True)
    return {topic: quotes for topic, quotes in groups if quotes}


def draw_market(status: MarketStatus, width: int) -> Drawing:
    parts: list[Drawing] = [draw_bold(_describe_state(status) if status.at or status.span else status.market)]
    # The heading already gives an open market's close, or the reason that there is no session.
    if status.days and not status.is_open and not (status.at and isinstance(status.days[0], ClosedDay)):
        parts.append(drawing.table(list(map(_build_day_row, status.days)), width))
    if status.next_open:
        parts.append(draw_text(f"Next opens {status.next_open}"))
    if status.next_holiday:
        parts.append(draw_text(f"Next holiday: {status.next_holiday}"))
    if index := status.index:
        level = f"  {format_money(index.price)}  "
        parts += [draw_text(), draw_text(draw_bold(index.label), level, draw_change(index.change_percent))]
    if tables := [
        _draw_movers(topic, quotes, width // 2 - 2) for topic, quotes in _get_movers(status).items()
    ]:
        parts.append(drawing.draw_columns(tables))
    if status.note:
        parts.append(draw_text((status.note, "red")))
    if index or tables:
        times = dict.fromkeys(map(format_timestamp, [index.as_of if index else None, status.movers_as_of]))
        parts.append(drawing.draw_dim(", movers ".join(filter(None, times)), SOURCE))
    return drawing.draw_stack(*parts)


def _build_day_row(day: TradingDay | ClosedDay) -> Row:
    if isinstance(day, ClosedDay):
        return {"day": f"{day.day:{DAY_FORMAT}}", "hours": f"closed: {day.reason}", "your time": ""}
    hours = join_with_dots(day.hours, "early close" if day.closes_early else "")
    return {"day": f"{day.day:{DAY_FORMAT}}", "hours": hours, "your time": day.user_hours or ""}


def _draw_movers(heading: str, quotes: Sequence[Quote], width: int) -> Drawing:
    rows: list[Row] = [
        {
            heading: draw_bold(quote.symbol),
            "name": quote.name or "",
            "change": draw_change(quote.change_percent),
        }
        for quote in quotes
    ]
    return drawing.table(drawing.truncate_column(rows, width, ["name"], "name"), width, ["name"], ["change"])
