"""The result of get_portfolio at the latest prices."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from enum import StrEnum, auto
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.formatting import abridge_remarks, format_time_span, truncate_text
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.quantity import Quantity
from chat_tools.results import FLATTEN, NOT_IN_JSON, Json, Result

MAX_FULL_LIST_LENGTH = 50  # the JSON of a longer list has only its largest holdings and its movers
MAX_LISTED_HOLDING_COUNT = 10
MAX_NAME_LENGTH = 48
MOVER_COUNT = 5
NO_TOTAL = "Some holdings are missing, so there is no total."
DIVIDEND_INCOME = Field("yearly dividend income", Kind.MONEY, "dividend_income")


class HoldingsSource(StrEnum):
    FILE = auto()
    PIPE = auto()
    SETTING = auto()


class DayChange(Result):
    amount: Annotated[Quantity, Field("change on the day", Kind.MONEY, "change"), Json("change")]
    percent: Annotated[
        Decimal | None, Field("change on the day", Kind.PERCENT, "change_percent"), Json("change_percent")
    ]


class Gain(Result):
    holding_count: Annotated[int | None, Json("count")] = None  # if it covers only some holdings
    cost: Annotated[Quantity, Field("cost", Kind.MONEY)]
    amount: Annotated[Quantity, Field("gain", Kind.MONEY, "gain"), Json("gain")]
    percent: Annotated[
        Decimal | None, Field("gain on cost", Kind.PERCENT, "gain_percent"), Json("gain_percent")
    ]


class Total(Result):
    value: Annotated[Quantity, Field("value", Kind.MONEY)]
    change: Annotated[DayChange | None, FLATTEN] = None
    gain: Annotated[Gain | None, FLATTEN] = None
    # It has its own key, so that it cannot be mistaken for the gain on all holdings.
    partial_gain: Annotated[Gain | None, Json("only_holdings_with_a_cost")] = None


class DividendIncome(Result):
    amount: Annotated[Quantity, DIVIDEND_INCOME]
    yield_percent: Decimal | None  # of the value of the holdings that are included
    unknown_symbols: Annotated[tuple[str, ...], Json("not_included", abridge_remarks)] = ()


class Rank(Result):
    symbol: str
    percent: Decimal


class Extremes(Result):
    """The holdings with the highest and the lowest of some percentage."""

    best: Rank
    worst: Rank


def find_extremes(percents: Mapping[str, Decimal | None]) -> Extremes | None:
    """Return the extremes of `percents`, which are by symbol, or None unless several are known."""
    ranks = [
        Rank(symbol=symbol, percent=percent) for symbol, percent in percents.items() if percent is not None
    ]
    ranks.sort(key=lambda rank: rank.percent)
    return Extremes(best=ranks[-1], worst=ranks[0]) if len(ranks) > 1 else None


def shorten_name(name: str | None) -> str | None:
    return name and truncate_text(name, MAX_NAME_LENGTH)


class Holding(Listing):
    shares: Annotated[Decimal, Field("number of shares", Kind.NUMBER)]
    price: Annotated[Quantity, Field("price", Kind.MONEY), Json(unit_key="price_currency")]
    value: Annotated[Quantity, Field("value", Kind.MONEY)]
    change: Annotated[DayChange | None, FLATTEN]
    gain: Annotated[Gain | None, FLATTEN]
    weight_percent: Annotated[Decimal | None, Field("weight", Kind.PERCENT, "weight")]
    yearly_dividends: Annotated[Quantity | None, DIVIDEND_INCOME]

    @property
    def average_cost(self) -> Annotated[Quantity | None, Field("average cost per share", Kind.MONEY)]:
        if not (self.gain and self.shares):
            return None
        return Quantity(round(self.gain.cost.value / self.shares, 4), self.gain.cost.unit)

    @property
    def break_even(self) -> Annotated[Decimal | None, Field("price change to break even", Kind.PERCENT)]:
        if not (self.gain and self.value.value):
            return None
        return round((self.gain.cost.value / self.value.value - 1) * 100, 2)

    @property
    def day_return_percent(self) -> Decimal | None:
        """The day's change of the price, negated for a short position."""
        percent = self.change.percent if self.change else None
        return -percent if percent and self.shares < 0 else percent


class Mover(Result):
    symbol: str
    change: Annotated[DayChange, FLATTEN]


class CashBalance(Result):
    amount: Annotated[Quantity, Json(unit_key="currency")]
    value: Quantity | None
    weight_percent: Decimal | None


def _abridge_holdings(holdings: Sequence[Holding]) -> Sequence[Holding]:
    return holdings[:MAX_LISTED_HOLDING_COUNT] if len(holdings) > MAX_FULL_LIST_LENGTH else holdings


class Portfolio(Result):
    currency: str
    selection: Annotated[str, Json("only")] = ""  # the name that chose `holdings`, if they are not all
    total: Total | None  # None if anything is `missing`, and for a selection
    yearly_dividends: DividendIncome | None
    missing: Annotated[tuple[str, ...], Json(format=abridge_remarks)] = ()
    holdings: Annotated[tuple[Holding, ...], Json(format=_abridge_holdings)]  # largest first
    cash: tuple[CashBalance, ...] = ()
    notes: Annotated[tuple[str, ...], Json(format=abridge_remarks)] = ()
    rates: dict[str, Decimal] | None
    price_times: Annotated[tuple[datetime, ...], Json("as_of", format_time_span)] = ()
    source: str = SOURCE
    holdings_source: HoldingsSource
    file_label: Annotated[str, NOT_IN_JSON]  # a file's name can contain an account number

    @property
    def no_total(self) -> Annotated[str | None, Json(after="total")]:
        return NO_TOTAL if self.missing else None

    @property
    def day_extremes(self) -> Annotated[Extremes | None, Json("on_the_day", after="missing")]:
        return find_extremes({holding.symbol: holding.day_return_percent for holding in self.holdings})

    @property
    def gain_extremes(self) -> Annotated[Extremes | None, Json("on_cost", after="day_extremes")]:
        return find_extremes(
            {holding.symbol: holding.gain.percent for holding in self.holdings if holding.gain}
        )

    @property
    def symbols_at_a_loss(
        self,
    ) -> Annotated[list[str] | None, Json("at_a_loss", abridge_remarks, "gain_extremes")]:
        """The holdings that are worth less than their cost, the largest loss first."""
        gains = {holding.symbol: holding.gain.amount.value for holding in self.holdings if holding.gain}
        return [symbol for symbol in sorted(gains, key=gains.__getitem__) if gains[symbol] < 0] or None

    @property
    def truncation_keys(self) -> Annotated[dict[str, object] | None, Json(flatten=True, after="missing")]:
        if len(self.holdings) <= MAX_FULL_LIST_LENGTH:
            return None
        return {
            "holdings_count": len(self.holdings),
            "holdings_shown": f"only the {MAX_LISTED_HOLDING_COUNT} largest",
        }

    @property
    def movers(self) -> Annotated[dict[str, list[Mover]] | None, Json(flatten=True, after="holdings")]:
        return (
            {"risers": self.list_movers(1), "fallers": self.list_movers(-1)} if self.truncation_keys else None
        )

    def list_movers(self, sign: int) -> list[Mover]:
        """Return the holdings that rose most on the day, or for a `sign` of -1 those that fell most."""
        movers = [
            Mover(symbol=holding.symbol, change=holding.change)
            for holding in self.holdings
            if holding.change and sign * (holding.change.percent or 0) > 0
        ]
        return sorted(movers, key=lambda mover: -sign * (mover.change.percent or Decimal(0)))[:MOVER_COUNT]
