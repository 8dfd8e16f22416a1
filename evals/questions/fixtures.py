"""The simulated user's settings, and the data that the questions need beyond the fake services' own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from zoneinfo import ZoneInfo

from tests.fakes import markets
from tests.fakes.http import ReceivedRequest, Response

DATA_DIRECTORY = Path(__file__).parent
HOME_PLACE = "Denver, Colorado"
HOME_ZONE = "America/Denver"
WATCHLIST = ["JPM", "XOM"]
PORTFOLIO = "AAPL:10:150,MSFT:4:600,KO:25:60"  # symbol:shares:cost per share
EXTRA_USD_RATES = {"AED": 0.25, "MAD": 0.125, "RUB": 0.016, "TRY": 0.025, "PHP": 0.02, "TWD": 0.032}
EXTRA_USD_RATES |= {"DKK": 0.16, "NOK": 0.08, "ARS": 0.001, "PKR": 0.004}
EXTRA_USD_RATES |= {"CZK": 0.04, "IRR": 0.000025, "KRW": 0.0008, "OMR": 2.5, "QAR": 0.275, "SAR": 0.27}
EXTRA_USD_RATES |= {"SGD": 0.78, "THB": 0.03125}

type Coordinates = tuple[float, ...]


class Place(NamedTuple):
    """A place that a label can name. A region has every zone and city that could represent it."""

    pattern: str  # matches its name in an answer
    zones: list[ZoneInfo]
    points: list[Coordinates]

    def get_local_time(self) -> datetime:
        """Return the current time in the first of `zones`."""
        return datetime.now(self.zones[0])


def read_tsv(path: Path) -> list[list[str]]:
    """Return the tab-separated rows of `path`, without its comment lines."""
    return [line.split("\t") for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]


def _parse_place(pattern: str, zones: str, points: str = "") -> Place:
    """Build a Place from columns of places.tsv, in which `zones` and `points` are space-separated."""
    coordinates = [tuple(map(float, point.split(","))) for point in points.split()]
    return Place(pattern, [ZoneInfo(zone) for zone in zones.split()], coordinates)


PLACES = {name: _parse_place(*columns) for name, *columns in read_tsv(DATA_DIRECTORY / "places.tsv")}
EXTRA_LISTING_ROWS = read_tsv(DATA_DIRECTORY / "listings.tsv")
SYMBOLS_BY_ALIAS = {row[6].lower(): row[0] for row in EXTRA_LISTING_ROWS if row[6:]}


def format_portfolio_csv() -> str:
    """Return PORTFOLIO as the text of a holdings file."""
    rows = [holding.replace(":", ",") for holding in PORTFOLIO.split(",")]
    return "\n".join(["Symbol,Shares,Average cost", *rows])


@contextmanager
def extend_fake_markets() -> Iterator[None]:
    """Add extra listings, exchange rates and search aliases to `tests.fakes.markets` within the context.

    A listing or rate that the module already has is not replaced.
    """
    extra_listings = {
        symbol: markets.Listing(name, float(price), *columns[:3])
        for symbol, name, price, *columns in EXTRA_LISTING_ROWS
    }
    respond_to_search = markets.ROUTES["/v1/finance/search"]

    def search_with_aliases(request: ReceivedRequest) -> Response:
        query = request.query["q"]
        resolved_query = SYMBOLS_BY_ALIAS.get(query.lower(), query)
        return respond_to_search(replace(request, query=request.query | {"q": resolved_query}))

    with (
        patch.dict(markets.LISTINGS, extra_listings | markets.LISTINGS),
        patch.dict(markets.USD_RATES, EXTRA_USD_RATES | markets.USD_RATES),
        patch.dict(markets.ROUTES, {"/v1/finance/search": search_with_aliases}),
    ):
        yield
