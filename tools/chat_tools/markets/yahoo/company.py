"""A company's key figures, earnings, dividends, analysts' targets and yearly results."""

import textwrap
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from urllib.parse import quote

from chat_tools.declare import JsonObject
from chat_tools.markets.models import company as models
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import get_price_unit
from chat_tools.markets.yahoo import client
from chat_tools.markets.yahoo.charts import DAY_SECONDS, fetch_chart, fetch_chart_json
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.quantity import Quantity, to_decimal

MAX_DESCRIPTION_LENGTH = 300
MAX_DIVIDEND_COUNT = 8
MAX_YEAR_COUNT = 4
REVENUE, NET_INCOME = "annualTotalRevenue", "annualNetIncome"
RATING_NAMES = {
    "strongBuy": "strong_buy",
    "buy": "buy",
    "hold": "hold",
    "sell": "sell",
    "strongSell": "strong_sell",
}


def fetch_overview(symbol: str) -> models.Overview:
    summary = _fetch_summary(symbol, "financialData", "defaultKeyStatistics", "assetProfile")
    unit = client.parse_unit(summary, symbol)
    sector = models.Sector(
        sector=summary.get("sector") or summary.get("category"), industry=summary.get("industry")
    )
    description = summary.get("longBusinessSummary") or summary.get("description", "")
    return models.Overview(
        symbol=symbol,
        name=client.parse_name(summary),
        sector=sector if sector.sector or sector.industry else None,
        headquarters=", ".join(summary[key] for key in ("city", "state", "country") if key in summary)
        or None,
        employees=summary.get("fullTimeEmployees"),
        currency=unit.currency,
        market_cap=_parse_amount(summary.get("marketCap"), unit.currency),  # in pounds even for pence prices
        # A fund listed abroad has its assets in its home currency, which Yahoo does not name.
        fund_assets=None if "." in symbol else _parse_amount(summary.get("totalAssets"), unit.currency),
        pe_ratio=_round_number(summary.get("trailingPE")),
        dividend_yield_percent=_parse_yield(summary),
        revenue=_parse_amount(summary.get("totalRevenue"), summary.get("financialCurrency")),
        profit_margin_percent=_round_number(summary.get("profitMargins"), scale=100),
        year_high=unit.convert_price(summary.get("fiftyTwoWeekHigh")),
        year_low=unit.convert_price(summary.get("fiftyTwoWeekLow")),
        about=textwrap.shorten(description, MAX_DESCRIPTION_LENGTH, placeholder="…") or None,
    )


def fetch_earnings(symbol: str) -> models.Earnings:
    summary = _fetch_summary(symbol, "calendarEvents", "earningsHistory")
    calendar = _unwrap_values(summary.get("earnings", {}))
    zone_name = summary.get("timeZoneFullName")
    dates = sorted(
        {client.parse_timestamp(seconds, zone_name).date() for seconds in calendar.get("earningsDate", [])}
    )
    quarters = tuple(
        models.Quarter(
            quarter_ended=_parse_date(record.get("quarter")),
            eps=Quantity(to_decimal(record["epsActual"]), record.get("currency", "")),
            expected_eps=to_decimal(record["epsEstimate"]) if "epsEstimate" in record else None,
            surprise_percent=_round_number(record.get("surprisePercent"), scale=100),
            currency=record.get("currency"),
        )
        for record in map(_unwrap_values, summary.get("history", []))
        if "epsActual" in record
    )
    if not dates and not quarters:
        raise client.NoDataError(
            f"Yahoo Finance has no earnings dates for {symbol}; funds and indices have none."
        )
    return models.Earnings(
        symbol=symbol,
        name=client.parse_name(summary),
        dates=tuple(dates),
        date_is_estimate=bool(calendar.get("isEarningsDateEstimate") or len(dates) > 1) if dates else None,
        date_has_passed=bool(dates) and dates[-1] < date.today(),
        expected_eps=_round_number(calendar.get("earningsAverage")),
        quarters=quarters,
    )


def fetch_dividends(symbol: str) -> models.Dividends:
    chart = fetch_chart(symbol, "2y")
    summary: JsonObject = {}
    with suppress(client.NoDataError):  # a fund has no calendar
        summary = _fetch_summary(symbol, "calendarEvents")
    recent_amounts = [amount for day, amount in chart.dividends if day > date.today() - timedelta(365)]
    total = round(sum((amount.value for amount in recent_amounts), Decimal(0)), 6)
    is_one_currency = {amount.unit for amount in recent_amounts} == {chart.unit}
    ex_date, payment_date = (
        _parse_date(summary.get("exDividendDate")),
        _parse_date(summary.get("dividendDate")),
    )
    if ex_date and payment_date and payment_date < ex_date:  # it belongs to an earlier dividend
        payment_date = None
    return models.Dividends(
        symbol=symbol,
        name=chart.name,
        currency=chart.unit,
        dividend_yield_percent=_parse_yield(summary),
        paid_in_last_year=Quantity(total, chart.unit) if is_one_currency else None,
        ex_dividend_date=ex_date,
        payment_date=payment_date,
        dividends=tuple(
            models.Dividend(
                ex_date=day, amount=amount, currency=None if amount.unit == chart.unit else amount.unit
            )
            for day, amount in reversed(chart.dividends[-MAX_DIVIDEND_COUNT:])
        ),
    )


def fetch_analyst_targets(symbol: str) -> models.AnalystTargets:
    summary = _fetch_summary(symbol, "financialData", "recommendationTrend")
    if "targetMeanPrice" not in summary:
        raise client.NoDataError(f"Yahoo Finance has no analysts' targets for {symbol}.")
    # Targets are in the quote's unit, such as pence, and not in financialCurrency.
    listing = (
        summary if "currency" in summary else fetch_chart_json(symbol, range="1d", interval="1d")["meta"]
    )
    unit, price = get_price_unit(listing.get("currency")), summary.get("currentPrice")
    target_mean = unit.convert_price(summary["targetMeanPrice"])
    assert target_mean is not None
    counts: JsonObject = next(
        (month for month in summary.get("trend", []) if month.get("period") == "0m"), {}
    )
    rating = summary.get("recommendationKey", "none")
    return models.AnalystTargets(
        symbol=symbol,
        name=client.parse_name(listing),
        currency=unit.currency,
        price=unit.convert_price(price),
        target_mean=target_mean,
        target_median=unit.convert_price(summary.get("targetMedianPrice")),
        target_low=unit.convert_price(summary.get("targetLowPrice")),
        target_high=unit.convert_price(summary.get("targetHighPrice")),
        upside_percent=_round_number(summary["targetMeanPrice"] / price - 1, scale=100) if price else None,
        analyst_count=summary.get("numberOfAnalystOpinions"),
        rating=None if rating == "none" else rating.replace("_", " "),
        ratings={name: counts[key] for key, name in RATING_NAMES.items() if key in counts} or None,
    )


def fetch_financials(symbol: str) -> models.Financials:
    path = f"ws/fundamentals-timeseries/v1/finance/timeseries/{quote(symbol, safe='=')}"
    end = (int(time.time()) // DAY_SECONDS + 1) * DAY_SECONDS  # constant all day, so that it can be cached
    reply = client.fetch_json(
        path, type=f"{REVENUE},{NET_INCOME}", period1=end - 6 * 365 * DAY_SECONDS, period2=end
    )
    amounts: dict[date, dict[str, Quantity]] = {}
    for series in reply["result"] or []:
        for key in (REVENUE, NET_INCOME):
            for point in filter(None, series.get(key, [])):
                amount = Quantity(
                    Decimal(round(point["reportedValue"]["raw"])), point.get("currencyCode") or ""
                )
                amounts.setdefault(date.fromisoformat(point["asOfDate"]), {})[key] = amount
    if not amounts:
        raise client.NoDataError(f"Yahoo Finance has no yearly results for {symbol}.")
    years = [
        models.FiscalYear(
            year_ended=day,
            currency=next(iter(row.values())).unit,
            revenue=row.get(REVENUE),
            net_profit=row.get(NET_INCOME),
        )
        for day, row in sorted(amounts.items())
    ]
    years[1:] = [_add_growth(year, previous.revenue) for previous, year in pairwise(years)]
    listing = fetch_quotes([symbol])[symbol]
    name = listing.name if isinstance(listing, Quote) else None
    return models.Financials(symbol=symbol, name=name, years=tuple(years[-MAX_YEAR_COUNT:]))


def _add_growth(year: models.FiscalYear, previous: Quantity | None) -> models.FiscalYear:
    """Return `year` with its growth from the `previous` revenue, if the two are comparable."""
    if not (year.revenue and previous and previous.value > 0 and previous.unit == year.revenue.unit):
        return year
    return replace(year, revenue_growth_percent=round((year.revenue.value / previous.value - 1) * 100, 2))


def _fetch_summary(symbol: str, *modules: str) -> JsonObject:
    """Return the fields of the summary `modules` of `symbol`, merged into one record."""
    path = f"v10/finance/quoteSummary/{quote(symbol, safe='=')}"
    modules += ("quoteType", "summaryDetail")
    results = None
    with suppress(client.NoDataError):
        results = client.fetch_json(path, modules=",".join(modules), formatted="false")["result"]
    if not results:
        raise client.NoDataError(f"Yahoo Finance has no company figures for {symbol}.")
    summary: JsonObject = {}
    for module in modules:
        summary |= _unwrap_values(results[0].get(module) or {})
    return summary


def _unwrap_values(record: JsonObject) -> JsonObject:
    """Return `record` with each {raw, fmt} as its number, and without these: null, {}, "NaN", "Infinity"."""
    values = {
        key: value.get("raw", value) if isinstance(value, dict) else value for key, value in record.items()
    }
    return {key: value for key, value in values.items() if value and value not in ("NaN", "Infinity")}


def _parse_amount(number: float | None, currency: str | None) -> Quantity | None:
    return None if number is None else Quantity(to_decimal(number), currency or "")


def _parse_yield(summary: JsonObject) -> Decimal | None:
    return _round_number(summary.get("dividendYield") or summary.get("yield"), scale=100)


def _parse_date(epoch_seconds: float | None) -> date | None:
    """Return the date that Yahoo gives as midnight UTC."""
    return client.parse_timestamp(epoch_seconds).date() if epoch_seconds else None


def _round_number(number: float | None, scale: int = 1) -> Decimal | None:
    return None if number is None else to_decimal(round(number * scale, 2))
