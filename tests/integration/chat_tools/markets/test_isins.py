"""The file that caches the symbol of each ISIN."""

import subprocess
import sys

import pytest

from chat_tools import get_quote
from chat_tools.context import ToolContext, current_context
from chat_tools.http.service import get_cache_directory
from chat_tools.markets import isins
from chat_tools.markets.resolver import ListingQuery, resolve_quotes
from chat_tools.markets.yahoo.endpoints import YAHOO
from tests.fakes import markets
from tests.fakes.http import Response


def list_symbols(result):
    return [quote["symbol"] for quote in result["quotes"]]


def test_concurrent_processes_keep_every_cached_isin():
    code = """if True:
        import sys
        from chat_tools.markets import isins
        for index in range(50):
            isins.save_symbol(f"US{sys.argv[1]}{index:09}", f"X{index}")
    """
    get_cache_directory().mkdir(parents=True)
    (get_cache_directory() / "isins.txt").write_text("US0378331005 AAPL\nUS59491")  # an interrupted write
    processes = [subprocess.Popen([sys.executable, "-c", code, digit]) for digit in "123"]
    assert [process.wait(60) for process in processes] == [0, 0, 0]
    expected = {f"US{digit}{index:09}": f"X{index}" for digit in "123" for index in range(50)}
    assert isins.load_symbols() == expected | {"US0378331005": "AAPL"}
    assert (get_cache_directory() / "isins.txt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("can_write_files", "search_count"), [(True, 1), (False, 2)])
def test_isin_is_cached_on_disk_if_writing_is_allowed(services, home, can_write_files, search_count):
    current_context.set(ToolContext(can_write_files=can_write_files))
    for _ in range(2):
        YAHOO.__init__(YAHOO.name, {})
        assert list_symbols(get_quote(["DE0007236101"])) == ["SIE.DE"]
    assert len(services.find_requests("/search")) == search_count
    assert bool(list(home.rglob("isins.txt"))) == can_write_files


@pytest.fixture
def cross_listed_fund(services, monkeypatch):
    """The ISIN of a fund with three listings. A search finds a delisted symbol, then the one in London."""
    for symbol, currency in (("FUND.L", "USD"), ("FUND.AS", "EUR"), ("FUND.MI", "EUR")):
        monkeypatch.setitem(markets.LISTINGS, symbol, markets.Listing("World Fund", 100, currency))
    hits = [{"symbol": symbol, "quoteType": "ETF"} for symbol in ("GONE.L", "FUND.L")]
    services.overrides["/finance/search"] = Response({"quotes": hits})
    current_context.set(ToolContext())
    return "IE00B4L5Y983"


@pytest.mark.parametrize(
    ("hints", "expected"),
    [
        ({}, "FUND.L"),
        ({"exchange": "AEB", "currency": "EUR"}, "FUND.AS"),
        ({"exchange": "BVME"}, "FUND.MI"),
        ({"currency": "EUR"}, "FUND.AS"),
        ({"currency": "CHF"}, "FUND.L"),
    ],
)
def test_exchange_and_currency_select_among_the_listings_of_an_isin(cross_listed_fund, hints, expected):
    resolve_quotes([ListingQuery(cross_listed_fund)])  # a cached listing must not override the hints
    for text in ("FUND", cross_listed_fund):
        [quote] = resolve_quotes([ListingQuery(text, isin=cross_listed_fund, **hints)])
        assert quote.symbol == expected


def test_symbol_without_a_price_is_not_cached(cross_listed_fund, services):
    services.overrides["/finance/search"] = Response({"quotes": [{"symbol": "GONE.L", "quoteType": "ETF"}]})
    [error] = resolve_quotes([ListingQuery(cross_listed_fund)])
    assert "no prices for GONE.L" in str(error)
    assert isins.load_symbols() == {}
