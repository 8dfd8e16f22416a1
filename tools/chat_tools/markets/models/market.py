"""The result of get_market."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.markets.models.quotes import Quote
from chat_tools.results import NOT_IN_JSON, Json, Result

DAY_FORMAT = "%a %Y-%m-%d"
type Session = tuple[datetime, datetime]  # the start and end of continuous trading


@dataclass(frozen=True)
class ExchangeTime:
    """One instant on the exchange's clock and on the user's."""

    exchange: datetime
    user: datetime

    def __str__(self) -> str:
        text = f"{self.exchange:{DAY_FORMAT} %H:%M %Z}"
        is_same_clock = self.exchange.utcoffset() == self.user.utcoffset()
        return text if is_same_clock else f"{text} ({self.user:%a %H:%M} your time)"


class ClosedDay(Result):
    day: Annotated[date, Json("date", DAY_FORMAT)]
    reason: Annotated[str, Json("closed")]  # a holiday's name, or "weekend"

    def __str__(self) -> str:
        return f"{self.day:{DAY_FORMAT}} ({self.reason})"


class TradingDay(Result):
    day: Annotated[date, Json("date", DAY_FORMAT)]
    sessions: Annotated[
        tuple[Session, ...], NOT_IN_JSON
    ]  # in the exchange's zone; two if it breaks for lunch
    user_zone: Annotated[tzinfo | None, NOT_IN_JSON]
    closes_early: Annotated[bool, Json("early_close")] = False

    @property
    def hours(self) -> Annotated[str, Json(after="day")]:
        start = self.sessions[0][0]
        return f"{self._format_sessions(start.tzinfo)} {start:%Z}"

    @property
    def user_hours(self) -> Annotated[str | None, Json("your_time", after="hours")]:
        start = self.sessions[0][0]
        user_start = start.astimezone(self.user_zone)
        if user_start.time() == start.time():
            return None
        weekday = "" if user_start.date() == self.day else f"{user_start:%a} "
        return weekday + self._format_sessions(self.user_zone)

    def _format_sessions(self, zone: tzinfo | None) -> str:
        return ", ".join(
            f"{start.astimezone(zone):%H:%M}–{end.astimezone(zone):%H:%M}" for start, end in self.sessions
        )


class MarketStatus(Result):
    market: str
    is_current: Annotated[bool, NOT_IN_JSON]
    # These three are set for the present or for a time of day.
    at: ExchangeTime | None
    is_open: Annotated[bool | None, Field("open state", Kind.BOOLEAN, "open")]
    closes: ExchangeTime | None
    # These two are set for a long span, whose `days` are only its holidays and early closes.
    span: Annotated[tuple[date, date] | None, Json(format=lambda span: f"{span[0]} to {span[1]}")]
    trading_days: Annotated[int | None, Field("number of trading days", Kind.NUMBER)]
    days: tuple[TradingDay | ClosedDay, ...]
    next_open: ExchangeTime | None
    next_holiday: Annotated[ClosedDay | None, Json(format=str)]
    index: Quote | None = None
    gainers: tuple[Quote, ...] | None = None
    movers_as_of: datetime | None = None
    losers: tuple[Quote, ...] | None = None
    note: str | None = None  # why the index or the movers are missing
    source: str = "exchange_calendars"

    @property
    def next_open_time(self) -> Annotated[datetime | None, Field("next opening", Kind.INSTANT, "next_open")]:
        return self.next_open.exchange if self.next_open else None
