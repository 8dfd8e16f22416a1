"""The result of get_portfolio for a period."""

from datetime import date
from decimal import Decimal
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.formatting import abridge_remarks
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.portfolio.models.valuation import (
    NO_TOTAL,
    Extremes,
    HoldingsSource,
    find_extremes,
)
from chat_tools.quantity import Quantity
from chat_tools.results import FLATTEN, NOT_IN_JSON, Json, Result

MAX_FULL_LIST_LENGTH = 18  # the JSON of a longer list has only each holding's percentages
BASIS = (
    "what today's holdings would have done, at each date's exchange rate; trades in the period are not known"
)


class PeriodReturn(Result):
    start_value: Annotated[Quantity, Field("starting value", Kind.MONEY, verb="was")]
    end_value: Annotated[Quantity, Field("final value", Kind.MONEY, verb="was")]
    amount: Annotated[Quantity, Field("gain", Kind.MONEY, "gain", "was"), Json("gain")]
    percent: Annotated[Decimal | None, Field("return", Kind.PERCENT, "return", "was"), Json("return_percent")]
    with_dividends_percent: Annotated[
        Decimal | None,
        Field("return with dividends", Kind.PERCENT, verb="was"),
        Json("return_with_dividends_percent"),
    ]
    dividends_paid: Annotated[Quantity | None, Field("dividends", Kind.MONEY, verb="were")]


class HoldingReturn(Listing):
    result: Annotated[PeriodReturn, FLATTEN]


class PortfolioReturn(Result):
    currency: str
    selection: Annotated[str, Json("only")] = ""  # the name that chose `holdings`, if they are not all
    period: str
    start: date  # the last trading day before the period
    end: date
    basis: str = BASIS
    total: PeriodReturn | None  # None if anything is `missing`, and for a selection
    # It has its own key, so that it cannot be mistaken for the return on all holdings.
    partial_total: Annotated[PeriodReturn | None, Json("only_holdings_with_a_full_history")]
    has_cash: Annotated[bool, Json("includes_cash")] = False
    missing: Annotated[tuple[str, ...], Json(format=abridge_remarks)] = ()
    holdings: Annotated[tuple[HoldingReturn, ...], NOT_IN_JSON]  # best first
    notes: Annotated[tuple[str, ...], Json(format=abridge_remarks)] = ()
    source: str = SOURCE
    holdings_source: HoldingsSource
    file_label: Annotated[str, NOT_IN_JSON]  # a file's name can contain an account number

    @property
    def no_total(self) -> Annotated[str | None, Json(after="total")]:
        return NO_TOTAL if self.missing and not self.partial_total else None

    @property
    def extremes(self) -> Annotated[Extremes | None, Json(flatten=True, after="missing")]:
        return find_extremes(self._map_percents())

    @property
    def holding_keys(self) -> Annotated[dict[str, object], Json(flatten=True, after="holdings")]:
        if len(self.holdings) <= MAX_FULL_LIST_LENGTH:
            return {"holdings": self.holdings}
        return {
            "return_percent_by_symbol": self._map_percents(),
            "with_dividends_percent_where_different": {
                holding.symbol: holding.result.with_dividends_percent
                for holding in self.holdings
                if holding.result.with_dividends_percent != holding.result.percent
            },
        }

    def _map_percents(self) -> dict[str, Decimal | None]:
        return {holding.symbol: holding.result.percent for holding in self.holdings}
