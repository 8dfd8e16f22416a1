"""Parsing company names, brokers' spellings and venue names without a request."""

import random
import re
from pathlib import Path

import pytest

from chat_tools.parsing.exchanges import find_exchange
from chat_tools.parsing.symbols import (
    UnknownSymbolError,
    parse_listing,
    split_holdings,
    split_listings,
    split_symbols,
)

NAMES_PATH = Path(__file__).parents[3] / "data" / "listed_company_names.txt"
COMPANY_NAMES = NAMES_PATH.read_text(encoding="utf-8").splitlines()[1:]
SYMBOLS_BY_ALIAS = {
    "3M": "MMM",
    "AT&T": "T",
    "Bolsa Mexicana de Valores": "BOLSAA.MX",
    "Coca-Cola": "KO",
    "Deutsche Börse": "DB1.DE",
    "Deutsche Börse AG": "DB1.DE",
    "Euronext": "ENX.PA",
    "Euronext N.V.": "ENX.PA",
    "London Stock Exchange Group": "LSEG.L",
    "Nasdaq Inc": "NDAQ",
    "Nasdaq, Inc.": "NDAQ",
    "Singapore Exchange Limited": "S68.SI",
}


def normalize_name(name):
    """Return `name` without the differences that a search ignores: case, dots, spaces and "the"."""
    return re.sub(r"^the |[. ]", "", name.casefold())


NORMALIZED_NAMES = set(map(normalize_name, COMPANY_NAMES))


def is_company_name(text):
    return normalize_name(text) in NORMALIZED_NAMES


def test_company_name_is_searched_whole_or_has_its_alias():
    for name in COMPANY_NAMES:
        parsed = parse_listing(name)
        if name in SYMBOLS_BY_ALIAS:
            assert parsed.symbol == SYMBOLS_BY_ALIAS[name]
        else:
            assert normalize_name(parsed.search) == normalize_name(name)


@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper])
def test_company_name_is_one_listing(convert_case):
    split_names = []
    for name in map(convert_case, COMPANY_NAMES):
        listings, quantities = split_holdings(name, is_company_name)
        is_symbol_list = re.fullmatch(r"[A-Z.]{1,3}(?: [A-Z]{1,3})+", name)  # such as RED CAT
        if (len(listings) != 1 or quantities) and not is_symbol_list:
            split_names.append(name)
    assert split_names == []


@pytest.mark.parametrize("separator", [", ", "; ", " vs "])
def test_list_of_company_names_is_split_between_names(separator):
    generator = random.Random(22)
    for _ in range(100):
        names = generator.sample(COMPANY_NAMES, 4)
        listings = split_listings(separator.join(names), is_company_name)
        assert list(map(normalize_name, listings)) == list(map(normalize_name, names))


@pytest.mark.parametrize("text", ["Tokyo Widget", "Zorblatt Group", "Bank of Narnia", "TSCO LN", "BAC PRL"])
def test_name_fragment_is_not_a_listing(text):
    assert split_symbols(text) == [text]


@pytest.mark.parametrize("text", ["AAPL MSFT", "aapl msft", "INTC AMD", "KO PEP", "OCDO.L tesla"])
def test_symbols_are_split_without_a_search(text):
    assert split_listings(text, pytest.fail) == text.split()


@pytest.mark.parametrize(
    ("symbol", "spellings"),
    [
        ("0700.HK", ["00700.HK", "700.hk", "HK.00700", "HKG:700", "700 HK Equity"]),
        ("600519.SS", ["600519.SH", "SH600519", "SH.600519", "600519.XSHG", "SHA:600519"]),
        ("000001.SZ", ["000001.SZ", "sz000001", "000001.XSHE"]),
        (
            "BAC-PL",
            ["BAC.PRL", "BAC.PR.L", "bac.pr.l", "BAC PRL", "BAC/PRL", "BAC^L", "BACpL", "NYSE:BAC.PRL"],
        ),
        ("ENB-PA.TO", ["ENB.PR.A.TO", "TSX:ENB.PR.A"]),
        ("REI-UN.TO", ["REI.UN.TO", "TSE:REI.UN"]),
        ("BT-A.L", ["BT.A.L", "LON:BT.A"]),
        ("AAPL", ["AAPL.O", "US.AAPL", "AAPL:xnas", "Apple (NASDAQ: AAPL)", "AAPL Stock"]),
        ("7203.T", ["7203.JP", "TSE:7203"]),
        ("6488.TWO", ["6488.TWO"]),
        ("CEZ.PR", ["CEZ.PR"]),
        ("GC=F", ["el oro", "l'or", "Gold Price"]),
    ],
)
def test_spelling_is_converted_to_yahoos(symbol, spellings):
    assert {text: parse_listing(text).symbol for text in spellings} == dict.fromkeys(spellings, symbol)


def test_name_of_both_a_company_and_a_market_is_refused_with_both_symbols():
    with pytest.raises(UnknownSymbolError, match=r"LSEG\.L .* \^FTSE"):
        parse_listing("London Stock Exchange")


@pytest.mark.parametrize(
    ("suffix", "venues"),
    [
        ("", ["Nasdaq GS", "NYSE Arca", "ARCX", "XNGS", "NSY", "NDQ", "ISLAND", "NASDAQ.NMS"]),
        (".AS", ["Euronext Amsterdam", "XAMS", "EAM", "AEB"]),
        (".DE", ["XETRA", "IBIS2", "XET"]),
        (".BR", ["ENEXT.BE"]),
        (".AX", ["ASX", "XASX"]),
        (".NS", ["NSE", "XNSE"]),
    ],
)
def test_brokers_venue_is_found(suffix, venues):
    assert {find_exchange(venue).suffix for venue in venues} == {suffix}


@pytest.mark.parametrize("venue", ["", "-", "SMART", "Tradegate", "SE", "AG"])
def test_unknown_venue_is_not_found(venue):
    assert find_exchange(venue) is None
