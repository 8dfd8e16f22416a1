"""Formats a portfolio's return over a period as a summary, an answer and a card."""

from collections.abc import Sequence

from chat_tools import drawing, formatting
from chat_tools.drawing import Drawing, Row, draw_change, draw_text
from chat_tools.formatting import abridge_remarks, describe_change, pluralize_noun
from chat_tools.portfolio.models.returns import PeriodReturn, PortfolioReturn
from chat_tools.portfolio.models.valuation import MAX_LISTED_HOLDING_COUNT
from chat_tools.portfolio.presentation.phrases import (
    MAX_ROW_COUNT,
    describe_extremes,
    describe_move,
    describe_source,
    draw_amount,
    format_digits,
    format_sum,
)

BASIS = "This is what today's holdings would have done, at each date's exchange rate."


def summarize_returns(result: PortfolioReturn) -> str:
    total = result.total
    change = "" if not total or total.percent is None else formatting.format_change(total.percent)
    size = pluralize_noun(len(result.holdings), "holding")
    omissions = "some missing" if result.missing else ""
    return formatting.join_with_dots(change, size, omissions, f"{result.start} to {result.end}")


def describe_returns(result: PortfolioReturn, topics: Sequence[str]) -> str:
    span = f"From {result.start} to {result.end}"
    lines = []
    if total := result.total or result.partial_total:
        subject = "your portfolio" if result.total else "the part of your portfolio with a full history"
        lines.append(f"{span}, {subject} {_describe_return(total)}")
    if not total or "holdings" in topics:
        listed = result.holdings[:MAX_LISTED_HOLDING_COUNT]
        lines += [f"{span}, {holding.label} {_describe_return(holding.result)}" for holding in listed]
        if omitted_count := len(result.holdings) - len(listed):
            lines.append(f"{omitted_count:,} more did worse.")
    is_ranking = not {"best", "worst", "movers"}.isdisjoint(topics)
    extremes = describe_extremes(result.extremes, span if is_ranking else "By holding", "worst" in topics)
    lines.insert(0 if is_ranking else len(lines), extremes)
    lines.append(formatting.join_sentences(*abridge_remarks(result.missing), result.no_total))
    remarks = [BASIS, describe_source(result.holdings_source), *abridge_remarks(result.notes)]
    return "\n".join(filter(None, [*lines, " ".join(remarks)]))


def _describe_return(change: PeriodReturn) -> str:
    text = f"was {describe_move(change)}, to {format_sum(change.end_value)}."
    if change.with_dividends_percent is None:
        return f"{text} The return with dividends is not known."
    if change.dividends_paid and change.dividends_paid.value:
        text += f" It paid {format_sum(change.dividends_paid)} in dividends."
    if change.with_dividends_percent != change.percent:
        text += f" With dividends reinvested, it was {describe_change(change.with_dividends_percent)}."
    return text


def draw_returns(result: PortfolioReturn, width: int) -> Drawing:
    currency = result.currency
    rows = [_build_row(holding.symbol, holding.name or "", holding.result) for holding in result.holdings]
    if (omitted_count := len(rows) - MAX_ROW_COUNT) > 0:  # the best and the worst remain
        gap = dict.fromkeys(rows[0], "") | {"symbol": f"{omitted_count:,} more"}
        rows = [*rows[: MAX_ROW_COUNT // 2], gap, *rows[-MAX_ROW_COUNT // 2 :]]
    if total := result.total or result.partial_total:
        rows.append(_build_row("total" if result.total else "subtotal", "with cash" * result.has_cash, total))
    optional = [f"start {currency}", "name", f"dividends {currency}", f"end {currency}", f"gain {currency}"]
    rows = drawing.truncate_column(rows, width, optional, "name")
    errors = filter(None, [*result.missing[:MAX_ROW_COUNT], result.no_total])
    return drawing.draw_stack(
        drawing.table(rows, width, optional, right_aligned=list(rows[0])[2:]),
        *(draw_text((error, "red")) for error in errors),
        *map(draw_text, (BASIS, *result.notes[:MAX_ROW_COUNT])),
        drawing.draw_dim(result.file_label, f"{result.start} to {result.end}", result.source),
    )


def _build_row(label: str, name: str, change: PeriodReturn) -> Row:
    currency, paid = change.amount.unit, change.dividends_paid
    return {
        "symbol": drawing.draw_bold(label),
        "name": name,
        f"start {currency}": format_digits(change.start_value),
        f"end {currency}": format_digits(change.end_value),
        f"gain {currency}": draw_amount(change),
        "return": draw_change(change.percent),
        f"dividends {currency}": format_digits(paid) if paid and paid.value else "",
        "with dividends": draw_change(change.with_dividends_percent),
    }
