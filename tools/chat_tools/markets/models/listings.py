"""Listings, and the results of lookup_ticker and get_news."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated

from chat_tools.fields import Field, Kind
from chat_tools.results import LAST, NOT_IN_JSON, Result

SOURCE = "Yahoo Finance"


class Listing(Result):
    """The base class of the results that are about one symbol."""

    symbol: str
    name: str | None = None
    note: Annotated[str | None, LAST] = None  # such as how an ambiguous name was resolved

    @property
    def label(self) -> str:
        return f"{self.name} ({self.symbol})" if self.name else self.symbol


class InstrumentType(StrEnum):
    EQUITY = auto()
    ETF = auto()
    MUTUALFUND = auto()
    INDEX = auto()
    CURRENCY = auto()
    CRYPTOCURRENCY = auto()
    FUTURE = auto()


class SearchHit(Listing):
    symbol: Annotated[str, Field("symbol", Kind.TEXT)]
    exchange: str | None = None
    type: InstrumentType | None = None
    is_secondary: Annotated[bool, NOT_IN_JSON] = False  # its venue mostly lists shares from other markets


class TickerMatches(Result):
    query: str
    matches: tuple[SearchHit, ...]
    source: str = SOURCE


class Headline(Result):
    symbol: str | None = None  # only among the headlines of several listings
    title: str
    publisher: str | None
    published: datetime | None
    url: str


class News(Listing):
    symbol: str = ""  # empty for the news of a whole market or of a group
    headlines: tuple[Headline, ...]
    missing: dict[str, str] | None = None  # the reason, for each listing of a group that could not be read
    as_of: datetime
    source: str = SOURCE
    holdings_source: str | None = None
