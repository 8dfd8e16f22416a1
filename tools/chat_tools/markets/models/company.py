"""The results of get_company: one type for each section."""

from dataclasses import field
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.formatting import format_large_amount, join_with_dots
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.quantity import Quantity
from chat_tools.results import LAST, Json, Result

SectionName = Annotated[str, Json(after="symbol")]
DividendYield = Annotated[Decimal | None, Field("dividend yield", Kind.PERCENT, "dividend_yield")]


def declare_amount(label: str, verb: str = "is") -> Field:
    """Return the declaration of a sum of money that is formatted with a scale word."""
    return Field(label, Kind.MONEY, verb=verb, format=format_large_amount)


class Company(Listing):
    as_of: Annotated[datetime, LAST] = field(default_factory=lambda: datetime.now(UTC))
    source: Annotated[str, LAST] = SOURCE


class Sector(Result):
    sector: str | None
    industry: str | None

    def __str__(self) -> str:
        return join_with_dots(self.sector, self.industry)


class Overview(Company):
    market_cap: Annotated[Quantity | None, declare_amount("market cap")]
    fund_assets: Annotated[Quantity | None, declare_amount("fund's assets", verb="are")]
    pe_ratio: Annotated[Decimal | None, Field("P/E ratio", Kind.NUMBER, format=str)]
    dividend_yield_percent: DividendYield
    revenue: Annotated[Quantity | None, declare_amount("annual revenue"), Json(unit_key="revenue_currency")]
    profit_margin_percent: Annotated[Decimal | None, Field("profit margin", Kind.PERCENT, "profit_margin")]
    employees: Annotated[int | None, Field("number of employees", Kind.NUMBER), Json(after="name")]
    sector: Annotated[Sector | None, Field("sector", Kind.TEXT), Json(flatten=True, after="name")]
    headquarters: Annotated[
        str | None, Field("headquarters", Kind.PLACE, verb="are in"), Json(after="sector")
    ]
    currency: Annotated[str, Json(after="employees")] = ""
    year_high: Annotated[Quantity | None, Field("52-week high", Kind.MONEY, "52_week_high")]
    year_low: Annotated[Quantity | None, Field("52-week low", Kind.MONEY, "52_week_low")]
    about: str | None


class Quarter(Result):
    quarter_ended: date | None
    eps: Quantity
    expected_eps: Decimal | None
    surprise_percent: Decimal | None
    currency: str | None


class Earnings(Company):
    section: SectionName = "earnings"
    # One day, or the first and last of a range.
    dates: Annotated[tuple[date, ...], Json("earnings_date", lambda days: " to ".join(map(str, days)))] = ()
    date_is_estimate: bool | None
    date_has_passed: bool = False
    expected_eps: Annotated[Decimal | None, Field("expected earnings per share", Kind.NUMBER)]
    quarters: tuple[Quarter, ...] = ()

    @property
    def earnings_date(self) -> Annotated[date | None, Field("next earnings date", Kind.DATE)]:
        return self.dates[0] if self.dates and not self.date_has_passed else None


class Dividend(Result):
    ex_date: date
    amount: Quantity
    currency: str | None = None  # only if it is not the listing's


class Dividends(Company):
    section: SectionName = "dividends"
    currency: str = ""
    dividend_yield_percent: DividendYield
    paid_in_last_year: Annotated[Quantity | None, Field("last year's dividends", Kind.MONEY, verb="were")]
    ex_dividend_date: Annotated[date | None, Field("ex-dividend date", Kind.DATE)]
    payment_date: Annotated[date | None, Field("payment date", Kind.DATE)]
    dividends: tuple[Dividend, ...]  # newest first

    @property
    def last_dividend(self) -> Annotated[Quantity | None, Field("latest dividend per share", Kind.MONEY)]:
        return self.dividends[0].amount if self.dividends else None


class AnalystTargets(Company):
    section: SectionName = "analysts"
    currency: str = ""
    price: Quantity | None
    target_mean: Annotated[Quantity, Field("mean target", Kind.MONEY)]
    target_median: Quantity | None
    target_low: Quantity | None
    target_high: Quantity | None
    upside_percent: Annotated[Decimal | None, Field("upside", Kind.PERCENT, "upside")]
    analyst_count: Annotated[int | None, Json("analysts")]
    rating: Annotated[str | None, Field("consensus", Kind.TEXT)]
    ratings: dict[str, int] | None  # the number of analysts, by rating


class FiscalYear(Result):
    year_ended: date
    currency: str = ""
    revenue: Annotated[Quantity | None, declare_amount("revenue", verb="was")] = None
    net_profit: Annotated[Quantity | None, declare_amount("net profit", verb="was")] = None
    revenue_growth_percent: Decimal | None = None


class Financials(Company):
    section: SectionName = "financials"
    years: tuple[FiscalYear, ...]  # oldest first


type CompanyResult = Overview | Earnings | Dividends | AnalystTargets | Financials


def get_next_date(company: CompanyResult) -> date:
    """Return the coming earnings or ex-dividend date of `company`, or else a date that sorts last."""
    if isinstance(company, Earnings):
        return company.earnings_date or date.max
    if isinstance(company, Dividends) and company.ex_dividend_date:
        return company.ex_dividend_date if company.ex_dividend_date >= date.today() else date.max
    return date.max
