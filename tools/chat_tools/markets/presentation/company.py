"""Formats a company's overview and its other sections."""

from collections.abc import Sequence

from chat_tools import drawing, formatting
from chat_tools.drawing import Drawing, Row, draw_change, draw_text
from chat_tools.fields import describe_fields, format_fields, get_declared_fields
from chat_tools.formatting import (
    format_count,
    format_large_amount,
    format_money,
    format_number,
    join_sentences,
)
from chat_tools.markets.models.company import (
    AnalystTargets,
    CompanyResult,
    Dividends,
    Earnings,
    Financials,
    Overview,
    get_next_date,
)
from chat_tools.results import Result

DEFAULT_TOPICS = ("sector", "market_cap", "fund_assets", "pe_ratio")
MIN_CALENDAR_COMPANY_COUNT = 3
MIN_TABLE_COMPANY_COUNT = 4


def summarize_company(company: CompanyResult) -> str:
    if not isinstance(company, Overview):
        return formatting.join_with_dots(company.name, company.section)
    market_cap = f"cap {format_large_amount(company.market_cap)}" if company.market_cap else ""
    return formatting.join_with_dots(
        company.name, company.sector.sector if company.sector else "", market_cap
    )


def describe_company(company: CompanyResult, topics: Sequence[str]) -> str:
    return join_sentences(_describe_section(company, topics), company.note)


def _describe_section(company: CompanyResult, topics: Sequence[str] = ()) -> str:
    match company:
        case Overview():
            return _describe_overview(company, topics)
        case Earnings():
            return _describe_earnings(company)
        case Dividends():
            return _describe_dividends(company)
        case AnalystTargets():
            return _describe_targets(company)
        case Financials():
            return _describe_financials(company)


def _describe_overview(company: Overview, topics: Sequence[str]) -> str:
    values = format_fields(company)
    names = [topic for topic in topics if topic != "profile"]
    names = (
        names or [name for name in DEFAULT_TOPICS if name in values] or list(values) or list(DEFAULT_TOPICS)
    )
    description = company.about if "profile" in topics or not topics else ""
    return join_sentences(describe_fields(company, names, company.label), description)


def _describe_next_earnings(company: Earnings) -> str:
    if not company.dates:
        return f"The source gives no next earnings date for {company.label}."
    if company.date_has_passed:
        dates = " to ".join(map(str, company.dates))
        return (
            f"The latest earnings date given for {company.label}, {dates}, has passed; the next is not known."
        )
    first, last = company.dates[0], company.dates[-1]
    timing = f"on {first}" if first == last else f"between {first} and {last}"
    if company.date_is_estimate:
        return f"{company.label} is expected to report earnings {timing}; that is an estimate."
    return f"{company.label} reports earnings {timing}."


def _describe_earnings(company: Earnings) -> str:
    text = _describe_next_earnings(company)
    if company.expected_eps is not None and not company.date_has_passed:
        text += f" Analysts expect {format_number(company.expected_eps)} a share."
    if company.quarters:
        quarter = company.quarters[-1]
        text += f" In the quarter to {quarter.quarter_ended or 'date'}"
        text += f" it earned {format_money(quarter.eps)} a share"
        text += f", against {format_number(quarter.expected_eps)} expected." if quarter.expected_eps else "."
    return text


def _describe_dividends(company: Dividends) -> str:
    today = company.as_of.date()
    text = f"The source shows no dividend from {company.label} in the last two years."
    if company.dividends:
        latest = company.dividends[0]
        amount = format_money(latest.amount)
        text = f"{company.label} last went ex-dividend on {latest.ex_date}, for {amount} a share."
    if company.ex_dividend_date and company.ex_dividend_date > today:
        text += f" The next ex-dividend date is {company.ex_dividend_date}."
    if company.payment_date and (company.dividends or company.payment_date >= today):
        text += (
            f" The payment date {'is' if company.payment_date >= today else 'was'} {company.payment_date}."
        )
    if company.paid_in_last_year:
        text += f" The last year's came to {format_money(company.paid_in_last_year)}."
    if company.dividend_yield_percent is not None:
        text += f" The yield is {format_count(company.dividend_yield_percent)}%."
    return text


def _describe_targets(company: AnalystTargets) -> str:
    text = f"Analysts' mean target for {company.label} is {format_money(company.target_mean)}"
    if company.price and company.upside_percent is not None:
        text += f", {formatting.describe_change(company.upside_percent)} from {format_money(company.price)}"
    text += "."
    if company.target_low and company.target_high:
        text += f" Targets run from {format_money(company.target_low)} to {format_money(company.target_high)}"
        text += (
            f" among {formatting.pluralize_noun(company.analyst_count, 'analyst')}."
            if company.analyst_count
            else "."
        )
    return join_sentences(text, company.rating and describe_fields(company, ["rating"]))


def _describe_financials(company: Financials) -> str:
    clauses = []
    for year in reversed(company.years):
        values = [f"{field.label} {field.verb} {text}" for field, text in format_fields(year).values()]
        clauses.append(f"in the year to {year.year_ended}, {formatting.join_with_and(values)}")
    return f"For {company.label}, {'; '.join(clauses)}."


def draw_companies(companies: list[CompanyResult], width: int) -> Drawing:
    """Draw a card for each of `companies`, or a row for each if there are several of one section."""
    is_one_section = len(set(map(type, companies))) == 1
    min_count = MIN_CALENDAR_COMPANY_COUNT if isinstance(companies[0], Earnings) else MIN_TABLE_COMPANY_COUNT
    if not is_one_section or len(companies) < min_count:
        return drawing.stack_cards(_draw_company)(companies, width)
    companies = sorted(companies, key=get_next_date)
    rows = list(map(_build_summary_row, companies))
    _, _, _, *later_headings = rows[0]
    optional = ["name", *reversed(later_headings)]
    rows = drawing.truncate_column(rows, width, optional, "name")
    notes = [draw_text(company.note) for company in companies if company.note]
    return drawing.draw_stack(drawing.table(rows, width, optional), *notes, _draw_footer(companies[0]))


def _build_summary_row(company: CompanyResult) -> Row:
    """Return the main figures of `company`, under the same headings for all companies of its section."""
    match company:
        case Earnings():
            dates = " to ".join(map(str, company.dates)) + (" (estimate)" if company.date_is_estimate else "")
            cells = {"next earnings": dates if company.earnings_date else "not known"}
        case Dividends():
            cells = {
                "ex-date": str(company.ex_dividend_date or ""),
                "payment": str(company.payment_date or ""),
            }
            cells |= _format_cells(company, "dividend_yield", "paid_in_last_year")
        case AnalystTargets():
            cells = _format_cells(company, "target_mean", "upside", "rating")
        case Financials():
            year = company.years[-1]
            cells = _format_cells(year, "revenue", "net_profit") | {"year ended": str(year.year_ended)}
        case Overview():
            cells = _format_cells(
                company, "market_cap", "pe_ratio", "dividend_yield", "profit_margin", "sector"
            )
    return {"symbol": drawing.draw_bold(company.symbol), "name": company.name or "", **cells}


def _format_cells(result: Result, *names: str) -> dict[str, str]:
    """Return the text of the fields `names` of `result` by label, which is empty if it has no value."""
    labels = {field.name: field.label for field in get_declared_fields(type(result)).values()}
    values = format_fields(result)
    return {labels[name]: values[name].text if name in values else "" for name in names}


def _draw_company(company: CompanyResult, width: int) -> Drawing:
    parts: list[Drawing] = [drawing.draw_bold(company.label)]
    if isinstance(company, Overview):
        parts += [
            draw_text((f"{field.label:<21}", "dim"), text) for field, text in format_fields(company).values()
        ]
        parts += [draw_text(company.about)] if company.about else []
    elif not isinstance(company, Financials):  # whose table is sufficient
        parts = [draw_text(_describe_section(company))]
    if rows := _build_rows(company):
        parts.append(drawing.table(rows, width, ["growth"], right_aligned=list(rows[0])[1:]))
    if company.note:
        parts.append(draw_text(company.note))
    return drawing.draw_stack(*parts, _draw_footer(company))


def _draw_footer(company: CompanyResult) -> Drawing:
    return drawing.draw_dim(formatting.format_timestamp(company.as_of), company.source)


def _build_rows(company: CompanyResult) -> list[Row]:
    match company:
        case Earnings():
            return [
                {
                    "quarter ended": str(quarter.quarter_ended or ""),
                    "a share": format_money(quarter.eps),
                    "expected": format_number(quarter.expected_eps) if quarter.expected_eps else "",
                    "surprise": draw_change(quarter.surprise_percent),
                }
                for quarter in company.quarters
            ]
        case Dividends():
            return [
                {"ex-date": str(paid.ex_date), "a share": format_money(paid.amount)}
                for paid in company.dividends
            ]
        case AnalystTargets() if company.ratings:
            return [{rating.replace("_", " "): str(count) for rating, count in company.ratings.items()}]
        case Financials():
            return [
                {
                    "year ended": str(year.year_ended),
                    "revenue": format_large_amount(year.revenue) if year.revenue else "",
                    "growth": draw_change(year.revenue_growth_percent),
                    "net profit": format_large_amount(year.net_profit) if year.net_profit else "",
                }
                for year in company.years
            ]
    return []
