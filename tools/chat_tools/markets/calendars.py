"""An exchange's trading hours and holidays, from the exchange_calendars library."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

lazy import exchange_calendars

from chat_tools.declare import ToolError
from chat_tools.geo.timezones import load_zone
from chat_tools.markets.models.market import ClosedDay, ExchangeTime, MarketStatus, Session, TradingDay
from chat_tools.parsing.datetimes.resolver import TimeRange
from chat_tools.parsing.exchanges import Exchange

MAX_SPAN_DAYS = 366
MAX_LISTED_DAY_COUNT = 10


class Calendar(NamedTuple):
    zone: tzinfo
    sessions: dict[date, tuple[Session, ...]]
    holidays: dict[date, str]
    early_closes: set[date]

    def build_day(self, day: date, user_zone: tzinfo | None) -> TradingDay | ClosedDay:
        if day not in self.sessions:
            return ClosedDay(day=day, reason=self.holidays.get(day, "weekend"))
        return TradingDay(
            day=day, sessions=self.sessions[day], user_zone=user_zone, closes_early=day in self.early_closes
        )


def build_schedule(exchange: Exchange, span: TimeRange, now: datetime) -> MarketStatus:
    """Return the hours of `exchange` in `span`. Its days are the exchange's, and its times the user's."""
    if (day_count := (span.end - span.start).days) > MAX_SPAN_DAYS:
        raise ToolError(f"`when` must cover a year at most; got {day_count:,} days.")
    calendar = _load_calendar(exchange, span.start.date(), span.end.date())
    is_today = span.grain == "days" and span.start.date() == now.date() == span.last_day
    is_current = is_today or span.start == now
    has_time = is_current or span.grain != "days"
    moment = (now if is_current else span.start).astimezone(calendar.zone)
    first_day = last_day = moment.date()
    if not has_time:
        first_day, last_day = span.start.date(), span.last_day
        moment = datetime.combine(first_day, time(), calendar.zone)
    days = _list_days(first_day, last_day)
    is_long = len(days) > MAX_LISTED_DAY_COUNT
    irregular_days = [day for day in days if day in calendar.holidays or day in calendar.early_closes]
    trading_day_count = sum(day in calendar.sessions for day in days)
    sessions = [session for day_sessions in calendar.sessions.values() for session in day_sessions]
    close = next((end for start, end in sessions if start <= moment < end), None)
    next_open = next((start for start, _ in sessions if start > moment), None)
    later_holidays = (
        ClosedDay(day=day, reason=name) for day, name in calendar.holidays.items() if day > last_day
    )

    def add_user_time(instant: datetime | None) -> ExchangeTime | None:
        return ExchangeTime(instant, instant.astimezone(now.tzinfo)) if instant else None

    return MarketStatus(
        market=exchange.name,
        is_current=is_current,
        at=add_user_time(moment) if has_time else None,
        is_open=close is not None if has_time else None,
        closes=add_user_time(close) if has_time else None,
        span=(first_day, last_day) if is_long else None,
        trading_days=trading_day_count if is_long else None,
        days=tuple(calendar.build_day(day, now.tzinfo) for day in (irregular_days if is_long else days)),
        next_open=add_user_time(next_open) if has_time or not trading_day_count else None,
        next_holiday=next(later_holidays, None),
    )


def _load_calendar(exchange: Exchange, first_day: date, last_day: date) -> Calendar:
    # Some calendars define their holidays only to the end of a year.
    for end in (last_day + timedelta(MAX_SPAN_DAYS), date(last_day.year, 12, 31)):
        with suppress(ValueError, OverflowError):
            start = first_day - timedelta(14)
            return _convert_calendar(exchange_calendars.get_calendar(exchange.calendar, str(start), str(end)))
    raise ToolError(f"The calendar of the {exchange.name} does not cover {first_day}.")


def _convert_calendar(source: Any) -> Calendar:
    zone = load_zone(str(source.tz))
    sessions = {}
    for day, *timestamps in source.schedule[["open", "break_start", "break_end", "close"]].itertuples():
        # NaT, which marks the absence of a break, is unequal to itself.
        times = [stamp.to_pydatetime().astimezone(zone) for stamp in timestamps if stamp == stamp]
        sessions[day.date()] = tuple(zip(times[::2], times[1::2], strict=True))
    first_day, last_day = min(sessions), max(sessions)
    names = {}
    if (rules := source.regular_holidays) and rules.rules:
        named_days = rules.holidays(str(first_day), str(last_day), return_name=True).items()
        names = {day.date(): str(name).partition(" (")[0] for day, name in named_days}
    closed_days = [day for day in _list_days(first_day, last_day) if day not in sessions]
    holidays = {day: names.get(day, "holiday") for day in closed_days if not _is_weekend(source, day)}
    return Calendar(zone, sessions, holidays, {day.date() for day in source.early_closes})


def _is_weekend(source: Any, day: date) -> bool:
    """Return whether `day` is outside the trading week that the calendar `source` has on that date."""
    weekmask = source.weekmask
    for start, end, special_weekmask in source.special_weekmasks or ():
        if (start is None or start.date() <= day) and (end is None or day <= end.date()):
            weekmask = special_weekmask
    return bool(weekmask[day.weekday()] == "0")


def _list_days(first_day: date, last_day: date) -> list[date]:
    return [first_day + timedelta(offset) for offset in range((last_day - first_day).days + 1)]
