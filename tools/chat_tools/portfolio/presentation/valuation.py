"""Formats a portfolio at the latest prices as a summary, an answer and a card."""

from collections.abc import Sequence
from decimal import Decimal

lazy from rich.text import Text

from chat_tools import drawing, formatting
from chat_tools.drawing import Drawing, Row, draw_change, draw_text
from chat_tools.formatting import abridge_remarks, describe_change, format_count, format_money, pluralize_noun
from chat_tools.portfolio.models.valuation import (
    MAX_LISTED_HOLDING_COUNT,
    DayChange,
    DividendIncome,
    Gain,
    Holding,
    Portfolio,
    Total,
)
from chat_tools.portfolio.presentation.phrases import (
    MAX_ROW_COUNT,
    describe_extremes,
    describe_move,
    describe_source,
    draw_amount,
    format_digits,
    format_sum,
)
from chat_tools.quantity import Quantity

DEFAULT_TOPICS = ("value", "change", "gain")
NAMED_MOVER_COUNT = 3
PAID_DIVIDENDS_ADVICE = "/portfolio 1y shows what was paid"


def summarize_portfolio(portfolio: Portfolio) -> str:
    if portfolio.selection:
        values = [f"{holding.symbol} {format_sum(holding.value)}" for holding in portfolio.holdings]
        return formatting.join_with_dots(*values)
    size = pluralize_noun(len(portfolio.holdings), "holding")
    if not (total := portfolio.total):
        return formatting.join_with_dots(size, "some missing, so no total")
    percent = total.change.percent if total.change else None
    change = "" if percent is None else f" {formatting.format_change(percent)}"
    return formatting.join_with_dots(format_sum(total.value) + change, size)


def describe_portfolio(portfolio: Portfolio, topics: Sequence[str]) -> str:
    if total := portfolio.total:
        paragraphs = _describe_total(portfolio, total)
        paragraphs["dividends"] = _describe_income(portfolio.yearly_dividends)
        topics = topics or (DEFAULT_TOPICS if total.gain or total.partial_gain else DEFAULT_TOPICS[:2])
    elif portfolio.selection:
        lines = [_describe_selected_holding(holding, "dividends" in topics) for holding in portfolio.holdings]
        paragraphs = {"selection": "\n".join([*lines, *abridge_remarks(portfolio.missing)])}
        topics = ["selection"]
    else:
        paragraphs = {"missing": " ".join([portfolio.no_total or "", *abridge_remarks(portfolio.missing)])}
        topics = ["missing", "movers" if "movers" in topics else "holdings"]
    paragraphs |= {"holdings": _describe_holdings(portfolio.holdings), "movers": _describe_movers(portfolio)}
    paragraphs |= {topic: _describe_ranking(portfolio, topic == "worst") for topic in ("best", "worst")}
    remarks = formatting.join_sentences(
        describe_source(portfolio.holdings_source),
        f"Prices are from {formatting.format_time_span(portfolio.price_times)}."
        if portfolio.price_times
        else "",
        *abridge_remarks(portfolio.notes),
    )
    return "\n".join(filter(None, [*map(paragraphs.get, topics), remarks]))


def _describe_total(portfolio: Portfolio, total: Total) -> dict[str, str]:
    contents = pluralize_noun(len(portfolio.holdings), "holding")
    if cash := sum(balance.value.value for balance in portfolio.cash if balance.value):
        contents += f" and {format_sum(Quantity(cash, portfolio.currency))} of cash"
    sentences = {
        "value": f"Your portfolio is worth {format_sum(total.value)}, in {contents}.",
        "change": "The day's change of your portfolio is not known.",
        "gain": "The gain is not known without the holdings' costs.",
    }
    if total.change:
        sentences["change"] = f"Your portfolio is {describe_move(total.change)} on the day."
    if gain := total.gain or total.partial_gain:
        count = gain.holding_count
        subject = f"On the {pluralize_noun(count, 'holding')} with a cost, you" if count else "You"
        sentences["gain"] = f"{subject} are {describe_move(gain)} on a cost of {format_sum(gain.cost)}."
    return sentences


def _describe_holdings(holdings: Sequence[Holding]) -> str:
    is_complete = len(holdings) <= MAX_LISTED_HOLDING_COUNT
    lines = [
        "Your holdings, largest first:" if is_complete else f"The largest of your {len(holdings):,} holdings:"
    ]
    lines += [f"- {_describe_holding(holding)}" for holding in holdings[:MAX_LISTED_HOLDING_COUNT]]
    return "\n".join([*lines, ""]) if holdings else ""


def _describe_holding(holding: Holding) -> str:
    facts = [f"{format_count(holding.shares)} held, worth {format_sum(holding.value)}"]
    if holding.weight_percent is not None:
        facts.append(f"{holding.weight_percent:.1f}% of the whole")
    if holding.change and holding.change.percent is not None:
        facts.append(f"{describe_change(holding.change.percent)} on the day")
    if holding.gain:
        facts.append(f"{describe_move(holding.gain)} on cost")
    return f"{holding.label}: {', '.join(facts)}"


def _describe_selected_holding(holding: Holding, includes_dividends: bool) -> str:
    sentences = [f"{_describe_holding(holding)}."]
    if not holding.gain:
        sentences.append("Its gain is not known without its cost.")
    if includes_dividends and holding.yearly_dividends:
        sentences.append(
            f"At its current rate, it pays {format_sum(holding.yearly_dividends)} a year before tax."
        )
    elif includes_dividends:
        sentences.append(f"The source gives no dividend rate for it; {PAID_DIVIDENDS_ADVICE}.")
    return " ".join(sentences)


def _describe_income(income: DividendIncome | None) -> str:
    if not income:
        return f"The source gives no dividend rate for these holdings; {PAID_DIVIDENDS_ADVICE}."
    amount = format_sum(income.amount)
    text = f"At their current rates, your holdings pay {amount} a year in dividends, before tax"
    text += f": a yield of {income.yield_percent:.2f}%." if income.yield_percent else "."
    if income.unknown_symbols:
        symbols = ", ".join(abridge_remarks(income.unknown_symbols)).removesuffix(".")
        text += f" That leaves out {symbols}, for which the source gives no rate; {PAID_DIVIDENDS_ADVICE}."
    return text


def _describe_ranking(portfolio: Portfolio, is_worst_first: bool) -> str:
    """Return which holdings did best and worst and, if `is_worst_first`, which are at a loss."""
    sentences = [
        describe_extremes(portfolio.day_extremes, "On the day", is_worst_first),
        describe_extremes(portfolio.gain_extremes, "On cost", is_worst_first),
    ]
    if is_worst_first and any(holding.gain for holding in portfolio.holdings):
        symbols = ", ".join(abridge_remarks(portfolio.symbols_at_a_loss or ["none"])).removesuffix(".")
        sentences.append(f"Holdings worth less than their cost: {symbols}.")
    return formatting.join_sentences(*sentences) or _describe_holdings(portfolio.holdings)


def _describe_movers(portfolio: Portfolio) -> str:
    sentences = []
    for sign, verb in ((1, "rose"), (-1, "fell")):
        movers = portfolio.list_movers(sign)[:NAMED_MOVER_COUNT]
        moves = [
            f"{mover.symbol} ({describe_change(mover.change.percent)})"
            for mover in movers
            if mover.change.percent
        ]
        sentences.append(
            f"{formatting.join_with_and(moves)} {verb} most." if moves else f"No holding {verb}."
        )
    return " ".join(sentences)


def draw_portfolio(portfolio: Portfolio, width: int) -> Drawing:
    currency, total = portfolio.currency, portfolio.total
    rows = [_build_holding_row(holding) for holding in portfolio.holdings[:MAX_ROW_COUNT]]
    if others := portfolio.holdings[MAX_ROW_COUNT:]:
        value = Quantity(sum((holding.value.value for holding in others), Decimal(0)), currency)
        rows.append(_build_row(f"{len(others):,} more", currency, value))
    for cash in portfolio.cash:
        rows.append(
            _build_row("cash", currency, cash.value, weight=cash.weight_percent)
            | {"name": format_money(cash.amount)}
        )
    if total:
        rows.append(_build_row("total", currency, total.value, total.change, total.gain))
    parts = _draw_table(rows, portfolio, width) if rows else []
    if (income := portfolio.yearly_dividends) and income.amount.value:
        parts.append(_draw_income(income))
    if portfolio.no_total:
        parts += [
            draw_text((line, "red")) for line in (*portfolio.missing[:MAX_ROW_COUNT], portfolio.no_total)
        ]
    parts += map(draw_text, portfolio.notes[:MAX_ROW_COUNT])
    price_times = formatting.format_time_span(portfolio.price_times)
    return drawing.draw_stack(*parts, drawing.draw_dim(portfolio.file_label, price_times, portfolio.source))


def _draw_income(income: DividendIncome) -> Drawing:
    text = f"{format_sum(income.amount)} a year"
    if count := len(income.unknown_symbols):
        text += f", without {income.unknown_symbols[0] if count == 1 else pluralize_noun(count, 'holding')}"
        text += " (no rate known)"
    return draw_text(("dividends ", "dim"), text)


def _draw_table(rows: Sequence[Row], portfolio: Portfolio, width: int) -> list[Drawing]:
    """Return the table of `rows`, then a line for each total that has no column or is partial."""
    day_heading, gain_heading = f"day {portfolio.currency}", f"gain {portfolio.currency}"
    optional = ["name", "price", day_heading, gain_heading, "weight", "gain %", "day %"]
    rows = drawing.truncate_column(rows, width, optional, "name")
    parts = [drawing.table(rows, width, optional, right_aligned=list(rows[0])[2:])]
    if total := portfolio.total:
        headings = drawing.select_columns(rows, width, optional)
        for label, move in (
            ("day", None if day_heading in headings else total.change),
            ("gain", None if gain_heading in headings else total.gain),
            ("gain where the cost is known", total.partial_gain),
        ):
            if move:
                parts.append(
                    draw_text(
                        (f"{label} ", "dim"),
                        draw_amount(move),
                        f" {portfolio.currency} ",
                        draw_change(move.percent),
                    )
                )
    return parts


def _build_holding_row(holding: Holding) -> dict[str, Text | str]:
    row = _build_row(
        holding.symbol,
        holding.value.unit,
        holding.value,
        holding.change,
        holding.gain,
        holding.weight_percent,
    )
    return row | {
        "name": holding.name or "",
        "shares": format_count(holding.shares),
        "price": format_money(holding.price),
    }


def _build_row(
    label: str,
    currency: str,
    value: Quantity | None,
    change: DayChange | None = None,
    gain: Gain | None = None,
    weight: Decimal | None = None,
) -> dict[str, Text | str]:
    return {
        "symbol": drawing.draw_bold(label),
        **dict.fromkeys(["name", "shares", "price"], ""),
        f"value {currency}": format_digits(value) if value else "",
        f"day {currency}": draw_amount(change) if change else "",
        "day %": draw_change(change.percent if change else None),
        f"gain {currency}": draw_amount(gain) if gain else "",
        "gain %": draw_change(gain.percent if gain else None),
        "weight": "" if weight is None else f"{weight:.1f}%",
    }
