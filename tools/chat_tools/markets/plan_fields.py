"""Presents the results of the market tools to a plan, as records of their listings."""

from datetime import datetime

from chat_tools.declare import Alias, Record
from chat_tools.formatting import format_count, format_moment
from chat_tools.markets.models.company import CompanyResult, Financials
from chat_tools.markets.models.groups import GroupResult, list_items
from chat_tools.markets.models.history import PriceHistory
from chat_tools.markets.models.market import MarketStatus
from chat_tools.markets.models.quotes import CurrencyConversion, Quote, QuoteList

PRICE = Alias(["converted_price", "price"])
VALUE = Alias(["total", "value", "price"])
QUOTE_ALIASES = {
    "": VALUE,
    "value": VALUE,
    "price": PRICE,
    "close": PRICE,
    "change": Alias(["change"], compared_names=["change_percent"]),
    "performance": Alias(["change_percent"]),
}
HISTORY_ALIASES = {
    "": Alias(["value", "close"], compared_names=["return"]),
    "price": Alias(["close"]),
    "performance": Alias(["return"]),
    "change": Alias(["return"]),
}
COMPANY_ALIASES = {
    "year_high": Alias(["52_week_high"]),
    "year_low": Alias(["52_week_low"]),
    "earnings": Alias(["earnings_date"]),
    "yearly_dividend": Alias(["paid_in_last_year"]),
}
# A rate is a plain number, so a price multiplied by it would keep the wrong currency.
CONVERSION_ALIASES = dict.fromkeys(["", "rate", "value"], Alias(["converted"]))
FIELDS_BY_SECTION = {
    "earnings": ["earnings_date", "expected_eps"],
    "dividends": [
        "last_dividend",
        "yearly_dividend",
        "paid_in_last_year",
        "ex_dividend_date",
        "payment_date",
    ],
    "analysts": ["target_mean", "upside", "rating"],
    "financials": ["net_profit"],
}
SECTION_ARGUMENTS = {
    name: {"section": section} for section, names in FIELDS_BY_SECTION.items() for name in (section, *names)
}


def list_quote_records(result: QuoteList) -> list[Record]:
    """Return a record for each quote or, if `result` totals several holdings, one with them as its parts."""
    records = list(map(_build_quote_record, result.quotes))
    if result.total and len(records) > 1:
        return [Record("those holdings", "", [(result, "")], parts=records, note=result.note)]
    return records


def _build_quote_record(quote: Quote) -> Record:
    is_share = not quote.is_change_rolling and not quote.symbol.endswith(("=F", "=X"))
    note = f"The price of {quote.symbol} is stale." if quote.is_stale else quote.note
    scope = "" if quote.shares is None else f"({format_count(quote.shares)} held)"
    return Record(quote.label, quote.symbol, [(quote, scope)], is_share=is_share, note=note)


def list_history_records(result: PriceHistory | GroupResult[PriceHistory]) -> list[Record]:
    records = []
    for history in list_items([result]):
        scope = f"from {format_moment(history.start.time)} to {history.end.label}"
        if history.is_one_day:
            scope = f"on {history.end.label}"
        sections = [(history, scope), (history.investment, scope)]
        records.append(Record(history.label, history.symbol, sections, note=history.note))
    return records


def list_company_records(result: CompanyResult | GroupResult[CompanyResult]) -> list[Record]:
    records = []
    for company in list_items([result]):
        sections: list[tuple[object, str]] = [(company, "")]
        if isinstance(company, Financials):
            sections += [(year, f"in the year to {year.year_ended}") for year in company.years[-1:]]
        records.append(Record(company.label, company.symbol, sections, note=company.note))
    return records


def list_market_records(status: MarketStatus) -> list[Record]:
    return [Record(status.market, status.market, [(status, "")])]


def list_conversion_records(conversion: CurrencyConversion) -> list[Record]:
    amount, as_of = conversion.amount, conversion.as_of
    scope = "now" if as_of is None or isinstance(as_of, datetime) else f"on {as_of}"
    subject = f"{format_count(round(amount.value, 8))} {amount.unit}"
    return [Record(subject, amount.unit, [(conversion, scope)], note=conversion.note)]
