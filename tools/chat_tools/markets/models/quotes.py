"""The results of get_quote and convert_currency."""

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, override

from chat_tools.declare import JsonObject
from chat_tools.fields import Field, Kind
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.quantity import Quantity
from chat_tools.results import END, NOT_IN_JSON, Json, Result, drop_keys_to_fit

MAX_JSON_LENGTH = 18_000
# The keys that the quotes of a long list lose, one group at a time, until it fits MAX_JSON_LENGTH.
OPTIONAL_KEY_GROUPS = [
    ("open", "high", "low", "volume", "previous_close", "quoted_as", "exchange"),
    ("change", "delay_minutes", "extended_hours", "value_currency", "change_over"),
    ("market", "as_of"),
    ("name", "extended_hours_price"),
]


class MarketState(StrEnum):
    OPEN = "open"
    PRE_MARKET = "pre-market"
    AFTER_HOURS = "after hours"
    CLOSED = "closed"
    STALE = "stale"  # for a coin without a recent price, since its market never closes


class ExtendedTrade(Result):
    price: Annotated[Quantity, NOT_IN_JSON]
    session: MarketState
    change_percent: Decimal
    as_of: datetime | None


class Quote(Listing):
    price: Annotated[Quantity, Field("price", Kind.MONEY), Json(unit_key="currency")]
    # The price in a subunit such as pence, if it is quoted in one.
    quoted_as: Annotated[Quantity | None, Json(format=lambda price: f"{price.value} {price.unit}")] = None
    change: Annotated[Quantity | None, Field("change", Kind.MONEY, verb="was")] = None
    change_percent: Annotated[Decimal | None, Field("change on the day", Kind.PERCENT, verb="was")] = None
    is_change_rolling: Annotated[bool, Json("change_over", lambda _: "24 hours")] = False
    previous_close: Annotated[Quantity | None, Field("previous close", Kind.MONEY, verb="was")] = None
    open: Annotated[Quantity | None, Field("opening price", Kind.MONEY, verb="was")] = None
    high: Annotated[Quantity | None, Field("day's high", Kind.MONEY, verb="was")] = None
    low: Annotated[Quantity | None, Field("day's low", Kind.MONEY, verb="was")] = None
    volume: Annotated[int | None, Field("volume", Kind.NUMBER, verb="was")] = None
    market: Annotated[MarketState | None, Field("market state", Kind.TEXT, "market_state")] = None
    is_stale: Annotated[bool, Json("stale")] = False
    extended_hours: Annotated[
        ExtendedTrade | None, Json("extended_hours_price", lambda trade: trade.price), Json()
    ] = None
    yearly_dividend: Annotated[Quantity | None, NOT_IN_JSON] = None  # of one share; zero if it pays none
    exchange: str | None = None
    as_of: datetime | None = None
    delay_minutes: int | None = None
    shares: Annotated[Decimal | None, Json(format=float, after=END)] = None
    value: Annotated[
        Quantity | None, Field("value", Kind.MONEY), Json(after=END, unit_key="value_currency")
    ] = None

    @property
    def converted_price(self) -> Annotated[Quantity | None, Field("price", Kind.MONEY)]:
        """The price in the requested currency, if there is one."""
        return self.value and Quantity(self.value.value / (self.shares or 1), self.value.unit)


class QuoteList(Result):
    quotes: tuple[Quote, ...]
    missing: dict[str, str] | None = None  # the reason, by requested name, for each that has no quote
    total: Annotated[Quantity | None, Field("total value", Kind.MONEY)] = None
    value_currency: str | None = None
    rates: dict[str, Decimal] | None = None
    note: str | None = None
    source: str = SOURCE
    holdings_source: str | None = None

    @override
    def abridge_json(self, data: JsonObject) -> JsonObject:
        return drop_keys_to_fit(data, "quotes", OPTIONAL_KEY_GROUPS, MAX_JSON_LENGTH)


class CurrencyConversion(Result):
    amount: Annotated[Quantity, Json(unit_key="from")]
    converted: Annotated[Quantity, Field("value", Kind.MONEY), Json("to", lambda money: money.unit), Json()]
    rate: Annotated[Decimal, Field("rate", Kind.NUMBER), Json(format=float)]
    inverse_rate: Annotated[Decimal, Json(format=float)]
    note: str | None
    as_of: datetime | date | None  # a date for a past day's rate
    source: str = SOURCE
