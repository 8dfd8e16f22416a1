"""Formats quotes and currency conversions."""

from collections.abc import Callable, Sequence
from datetime import datetime

from chat_tools import drawing, formatting
from chat_tools.declare import ToolError
from chat_tools.drawing import Drawing, Row, draw_bold, draw_dim, draw_text
from chat_tools.fields import describe_fields
from chat_tools.formatting import format_amount, format_count, format_money, format_timestamp, join_with_dots
from chat_tools.markets.models.quotes import CurrencyConversion, MarketState, Quote, QuoteList
from chat_tools.markets.valuation import round_money, sum_complete
from chat_tools.quantity import Quantity

DETAIL_TOPICS = ("change", "open", "high", "low", "volume", "previous_close", "market_state")
PRICE_TOPICS = {"price", "close", "change", "market_state", "extended_hours"}  # their answers give the price
NUMERIC_COLUMNS = ["price", "change", "volume", "shares", "value", "converted"]
OPTIONAL_COLUMNS = ["volume", "as of", "day range", "market", "name", "shares"]


def summarize_quotes(result: QuoteList) -> str:
    if len(result.quotes) > 1 or result.missing:
        prices = [f"{quote.symbol} {format_money(quote.price)}" for quote in result.quotes]
        return join_with_dots(*prices, f"no {', '.join(result.missing)}" if result.missing else "")
    [quote] = result.quotes
    change = "" if quote.change_percent is None else f" {formatting.format_change(quote.change_percent)}"
    return join_with_dots(format_money(quote.price) + change, quote.market, format_timestamp(quote.as_of))


def describe_check(result: QuoteList) -> str:
    if result.missing:
        raise ToolError(" ".join(_list_errors(result)))
    return result.source


def describe_quotes(result: QuoteList, topics: Sequence[str]) -> str:
    lines = [_describe_quote(quote, topics) for quote in result.quotes]
    if result.total and len(lines) > 1:
        lines.append(f"Together they are worth {format_amount(result.total)}.")
    return "\n".join([*lines, *_list_notes(result), *_list_errors(result)])


def _describe_quote(quote: Quote, topics: Sequence[str]) -> str:
    details = [topic for topic in topics if topic in DETAIL_TOPICS]
    if details and not quote.value and PRICE_TOPICS.isdisjoint(topics):
        return f"{describe_fields(quote, details, quote.label).removesuffix('.')}{_format_timing(quote)}."
    sentences = [_describe_price(quote), _describe_extended_trade(quote)]
    if "extended_hours" in topics:
        sentences = [sentences[1] or "There is no pre-market or after-hours price now.", sentences[0]]
    if quote.value:
        subject = "That is" if quote.shares is None else f"A holding of {format_count(quote.shares)} is worth"
        sentences.append(f"{subject} {format_amount(quote.value)}.")
    return formatting.join_sentences(*sentences, describe_fields(quote, details))


def _describe_price(quote: Quote) -> str:
    verbs = {MarketState.OPEN: "is at", MarketState.STALE: "last traded at", None: "last traded at"}
    text = f"{quote.label} {verbs.get(quote.market, 'closed at')} {format_money(quote.price)}"
    if quote.change_percent is not None:
        text += f", {formatting.describe_change(quote.change_percent)}"
        text += " in 24 hours" if quote.is_change_rolling else ""
    return f"{text}{_format_timing(quote)}."


def _format_timing(quote: Quote) -> str:
    parts = [format_timestamp(quote.as_of)] if quote.as_of else []
    if quote.market is MarketState.OPEN and quote.delay_minutes:
        parts.append(f"delayed {quote.delay_minutes} min")
    return f" ({', '.join(parts)})" if parts else ""


def _describe_extended_trade(quote: Quote) -> str:
    if not (trade := quote.extended_hours):
        return ""
    timing = f" ({format_timestamp(trade.as_of)})" if trade.as_of else ""
    change = formatting.describe_change(trade.change_percent)
    return f"{quote.symbol} {trade.session}: {format_money(trade.price)}, {change}{timing}."


def _list_errors(result: QuoteList) -> list[str]:
    return list(dict.fromkeys((result.missing or {}).values()))


def _list_notes(result: QuoteList) -> list[str]:
    notes = [*(quote.note for quote in result.quotes), result.note]
    if stale_symbols := [quote.symbol for quote in result.quotes if quote.is_stale]:
        notes.append(f"Stale, with no recent price: {', '.join(stale_symbols)}.")
    if result.missing and any(quote.shares is not None for quote in result.quotes):
        notes.append("There is no total, because a holding is missing.")
    return list(filter(None, notes))


def draw_quotes(results: list[QuoteList], width: int) -> Drawing:
    """Draw `results` as one table, unless their values are in different currencies."""
    if len({result.value_currency for result in results}) > 1:
        return drawing.stack_cards(draw_quotes)([[result] for result in results], width)
    quotes = [quote for result in results for quote in result.quotes]
    # A name is truncated before the market's state is dropped.
    dropped_first = [heading for heading in OPTIONAL_COLUMNS if heading != "market"]
    rows = drawing.truncate_column(list(map(_build_row, quotes)), width, dropped_first, "name")
    parts = [drawing.table(rows, width, OPTIONAL_COLUMNS, NUMERIC_COLUMNS)]
    total = sum_complete(result.total.value if result.total else None for result in results)
    if total is not None and len(quotes) > 1:
        parts.append(draw_bold(f"total {format_amount(round_money(total, results[0].value_currency or ''))}"))
    parts += map(draw_text, filter(None, map(_describe_extended_trade, quotes)))
    for result in results:
        parts += map(draw_text, _list_notes(result))
        parts += [draw_text((error, "red")) for error in _list_errors(result)]
    headings = drawing.select_columns(rows, width, OPTIONAL_COLUMNS)
    if "name" not in headings:  # a name shows which listing was chosen
        parts.append(draw_dim(*(f"{quote.symbol} {quote.name}" for quote in quotes if quote.name)))
    footer = draw_dim(
        "" if "market" in headings else _format_footnote(quotes, lambda quote: quote.market or ""),
        _format_footnote(
            quotes, lambda quote: f"{quote.delay_minutes} min delay" if quote.delay_minutes else ""
        ),
        "" if "as of" in headings else formatting.format_time_span([quote.as_of for quote in quotes]),
        results[0].source,
    )
    return drawing.draw_stack(*parts, footer)


def _build_row(quote: Quote) -> Row:
    day_range = [
        formatting.format_number(end.value, quote.price.value) for end in (quote.low, quote.high) if end
    ]
    value = format_amount(quote.value) if quote.value else ""
    return {
        "symbol": draw_bold(quote.symbol),
        "name": quote.name or "",
        "price": format_money(quote.price),
        "change": drawing.draw_change(quote.change_percent),
        "day range": " – ".join(day_range),
        "volume": f"{quote.volume:,}" if quote.volume else "",
        "shares": "" if quote.shares is None else format_count(quote.shares),
        "value": "" if quote.shares is None else value,
        "converted": value if quote.shares is None else "",
        "market": draw_dim(quote.market),
        "as of": draw_dim(format_timestamp(quote.as_of)),
    }


def _format_footnote(quotes: list[Quote], format_remark: Callable[[Quote], str]) -> str:
    """Return each distinct `format_remark` of `quotes` once, after its symbols unless they all share it."""
    symbols_by_remark: dict[str, list[str]] = {}
    for quote in quotes:
        symbols_by_remark.setdefault(format_remark(quote), []).append(quote.symbol)
    if len(symbols_by_remark) == 1:
        return next(iter(symbols_by_remark))
    return "; ".join(
        f"{', '.join(symbols)}: {remark}" for remark, symbols in symbols_by_remark.items() if remark
    )


def summarize_conversion(conversion: CurrencyConversion, verb: str = "=") -> str:
    amount = conversion.amount
    format_result = format_money if amount.value == 1 else format_amount  # the value of one unit is a rate
    return f"{format_count(amount.value)} {amount.unit} {verb} {format_result(conversion.converted)}"


def describe_conversion(conversion: CurrencyConversion, topics: Sequence[str]) -> str:
    source, target = conversion.amount.unit, conversion.converted.unit
    as_of = conversion.as_of
    timing = f" ({format_timestamp(as_of) if isinstance(as_of, datetime) else as_of})" if as_of else ""
    verb = "is" if as_of is None or isinstance(as_of, datetime) else "was"
    rate = formatting.format_number(conversion.rate)
    return formatting.join_sentences(
        f"{summarize_conversion(conversion, verb)}, at a rate of {rate}{timing}.",
        ""
        if source == target
        else f"1 {target} {verb} {format_money(Quantity(conversion.inverse_rate, source))}.",
        conversion.note,
    )
