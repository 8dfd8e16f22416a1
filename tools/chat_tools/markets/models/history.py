"""The result of get_price_history."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

from chat_tools.declare import JsonObject
from chat_tools.fields import Field, Kind
from chat_tools.formatting import abridge_remarks, format_moment
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.quantity import Quantity
from chat_tools.results import LAST, NOT_IN_JSON, Json, Result

type Series = dict[date, Decimal]  # prices by day, or by datetime within one day


class PricePoint(Result):
    time: Annotated[date, NOT_IN_JSON]  # a datetime within one day's prices
    is_earlier: Annotated[bool, NOT_IN_JSON] = False  # it is the last close before `time`, on an unknown day
    price: Annotated[Quantity, Json("close")]
    is_trading: Annotated[bool, Json("still_trading")] = False

    @property
    def label(self) -> Annotated[str, Json("date", after="time")]:
        return f"before {self.time}" if self.is_earlier else format_moment(self.time)


class Investment(Result):
    amount: Annotated[Quantity, Json(unit_key="currency")]
    value: Annotated[Quantity, Field("final value", Kind.MONEY)]
    value_with_dividends: Quantity | None
    value_now: Quantity | None  # if the period has ended


def _serialize_extreme(point: PricePoint) -> JsonObject:
    return {"date": point.label, "price": point.price}


def _serialize_series(series: Series) -> JsonObject:
    return {format_moment(time): price for time, price in series.items()}


class PriceHistory(Listing):
    currency: str = ""
    period: str
    is_one_day: Annotated[bool, Json("one_day")] = False
    start: PricePoint
    end: PricePoint
    return_percent: Annotated[Decimal, Field("return", Kind.PERCENT, "return", "was")]
    return_with_dividends_percent: Annotated[Decimal | None, Field("return with dividends", Kind.PERCENT)]
    investment: Investment | None
    highest: Annotated[PricePoint, Json("high", _serialize_extreme)]
    lowest: Annotated[PricePoint, Json("low", _serialize_extreme)]
    closes: Annotated[Series, Json(format=_serialize_series)]
    chart: Annotated[Series, NOT_IN_JSON]  # finer than `closes`
    missing: Annotated[tuple[str, ...], Json(format=abridge_remarks)] = ()  # the holdings that it leaves out
    basis: str = "split-adjusted; dividends excluded"
    as_of: Annotated[datetime | None, LAST]
    source: Annotated[str, LAST] = SOURCE
    holdings_source: Annotated[str | None, LAST] = None

    @property
    def close(self) -> Annotated[Quantity, Field("close", Kind.MONEY, verb="was")]:
        return self.end.price

    @property
    def high(self) -> Annotated[Quantity, Field("high", Kind.MONEY, verb="was")]:
        return self.highest.price

    @property
    def low(self) -> Annotated[Quantity, Field("low", Kind.MONEY, verb="was")]:
        return self.lowest.price
