"""Resolving names, symbols and ISINs to listings."""

import pytest

from chat_tools import get_company, get_news, get_price_history, get_quote, lookup_ticker
from chat_tools.declare import ToolError
from chat_tools.markets.matching import find_matches
from tests.fakes.http import Response

QUERIES_BY_SYMBOL = {
    "AAPL": ["apple", "APPLE", "US0378331005", "NASDAQ:AAPL", "aapl:nasdaq", "AAPL.US", "l'action Apple"],
    "BAC": ["bank of america", "Bank of America shares"],
    "7203.T": ["TYO:7203", "TSE:7203", "7203 JP Equity", "toyota"],
    "BRK-B": ["BRK B", "brk/b", "NYSE:BRK.B"],
    "TSCO.L": ["LON:TSCO", "TSCO LN", "tesco"],
    "TTWO": ["Take-Two"],
    "DB1.DE": ["Deutsche Börse"],
    "BAC-PL": ["BAC.PR.L"],
    "SBUX": ["starbuck's stock"],
    "IBM": ["i. b. m.'s stock"],
    "GOOGL": ["google"],
    "F": ["ford", "f"],
    "MA": ["ma"],
    "V": ["visa", "Visa"],
    "^DJI": ["the dow", "Dow Jones index"],
    "^GSPC": ["s and p five hundred", "S&P 500", "the stock market"],
    "^GDAXI": ["DAX", "the German stock market"],
    "GC=F": ["gold"],
    "BTC-USD": ["bitcoin", "btc", "BTC/USD"],
    "USDJPY=X": ["USDJPY=X", "usd/jpy"],
}


def list_symbols(result):
    return [quote["symbol"] for quote in result["quotes"]]


def make_search_response(*listings):
    """Return a search response of `listings`, each a (symbol, name, quote type, exchange) tuple."""
    fields = ("symbol", "longname", "quoteType", "exchange")
    return Response({"quotes": [dict(zip(fields, listing, strict=True)) for listing in listings]})


def test_brand_name_resolves_to_its_company():
    assert lookup_ticker("John Deere")["matches"][0]["name"] == "Deere & Company"


def test_market_resolves_to_its_main_index():
    assert lookup_ticker("the Tokyo stock market")["matches"][0]["symbol"] == "^N225"


def test_common_last_token_is_not_a_match():
    with pytest.raises(ToolError, match="no listing"):
        lookup_ticker("Zorblatt Bank")


def test_symbols_are_normalized_and_deduplicated():
    quotes = get_quote([" aapl", "$MSFT", "brk.b", "AAPL"])["quotes"]
    assert [quote["symbol"] for quote in quotes] == ["AAPL", "MSFT", "BRK-B"]


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        ("nike corporation", "NKE"),
        ("ibm company", "IBM"),
        ("the tesla company", "TSLA"),
        ("google inc", "GOOGL"),
    ],
)
def test_corporate_suffix_is_ignored(text, symbol):
    assert [quote["symbol"] for quote in get_quote([text])["quotes"]] == [symbol]


def test_name_match_precedes_symbol_match_after_a_corporate_suffix(services):
    names_by_symbol = {"HP": "Helmerich & Payne, Inc.", "HPQ": "HP Inc."}
    quotes = [
        {"symbol": symbol, "longname": name, "quoteType": "EQUITY"}
        for symbol, name in names_by_symbol.items()
    ]
    services.overrides["/finance/search"] = lambda request: Response(
        {"quotes": quotes if request.query["q"] == "hp" else []}
    )
    assert find_matches("hp company")[0].listing.symbol == "HPQ"


@pytest.mark.parametrize(
    ("text", "symbol"), [(text, symbol) for symbol, queries in QUERIES_BY_SYMBOL.items() for text in queries]
)
def test_name_or_code_resolves_to_its_symbol(text, symbol):
    assert list_symbols(get_quote([text])) == [symbol]


@pytest.mark.parametrize("tool", [get_price_history, get_company, get_news])
@pytest.mark.parametrize("text", ["nike", "Nike's stock", "NYSE:NKE"])
def test_every_tool_reports_the_resolved_listing(tool, text):
    result = tool(text)
    assert (result["symbol"], result["name"]) == ("NKE", "NIKE, Inc.")


def test_names_are_quoted_in_one_request(services):
    assert list_symbols(get_quote(["apple", "Tesla", "general motors", "MSFT"])) == [
        "AAPL",
        "TSLA",
        "GM",
        "MSFT",
    ]
    assert len(services.find_requests("/search")) == 3
    assert len(services.find_requests("/v7/")) == 1


def test_looked_up_symbol_can_be_quoted():
    assert get_quote([lookup_ticker("Salesforce")["matches"][0]["symbol"]])["quotes"][0]["price"] == 271.35


def test_btc_resolves_to_bitcoin_with_a_note_about_the_fund():
    [quote] = get_quote(["BTC"])["quotes"]
    assert quote["symbol"] == "BTC-USD"
    assert "Grayscale Bitcoin Mini Trust ETF, write US:BTC" in quote["note"]
    assert get_quote(["US:BTC"])["quotes"][0]["price"] == 38.73


SUGAR_LISTING = ("SB=F", "Sugar #11 Mar 27", "FUTURE", "NYB")
KEROS_LISTING = ("KROS", "Keros Therapeutics, Inc.", "EQUITY", "NGM")
RUPEE_LISTING = ("INRGBP=X", "INR/GBP", "CURRENCY", "CCY")


@pytest.mark.parametrize(
    ("text", "listings", "symbol"),
    [
        ("ma", [SUGAR_LISTING], "MA"),
        ("ma", [SUGAR_LISTING, ("MA", "Mastercard Incorporated", "EQUITY", "NYQ")], "MA"),
        (
            "KER",
            [
                KEROS_LISTING,
                ("KER.VI", "Kering SA", "EQUITY", "VIE"),
                ("KER.PA", "Kering SA", "EQUITY", "PAR"),
            ],
            "KER.PA",
        ),
        ("inrg", [RUPEE_LISTING, ("INRG.L", "iShares Global Clean Energy", "ETF", "LSE")], "INRG.L"),
    ],
)
def test_lookup_prefers_the_exact_symbol(services, text, listings, symbol):
    services.overrides["/search"] = make_search_response(*listings)
    assert lookup_ticker(text)["matches"][0]["symbol"] == symbol


@pytest.mark.parametrize(
    ("text", "listing"),
    [
        ("KER", KEROS_LISTING),
        ("INRG", RUPEE_LISTING),
        ("OpenAI", ("OPENAI1-USD", "OpenAI Token USD", "CRYPTOCURRENCY", "CCC")),
    ],
)
def test_weak_match_is_only_suggested(services, text, listing):
    services.overrides["/search"] = make_search_response(listing)
    with pytest.raises(ToolError, match=f"no listing for “{text}”; the nearest is"):
        lookup_ticker(text)


def test_misspelled_name_resolves_with_a_note(services):
    def match_only_fuzzy_query(request):
        if "enableFuzzyQuery" in request.query:
            return make_search_response(("NVDA", "NVIDIA Corporation", "EQUITY", "NMS"))
        return make_search_response()

    services.overrides["/search"] = match_only_fuzzy_query
    assert get_quote(["nvidea"])["quotes"][0]["note"] == "“nvidea” was taken as NVIDIA Corporation (NVDA)."


@pytest.mark.parametrize("name", ["삼성전자", "贵州茅台", "Газпром"])
@pytest.mark.parametrize("tool", [lookup_ticker, get_price_history, get_company, get_news])
def test_rejected_query_asks_for_the_english_name_or_symbol(tool, name):
    with pytest.raises(ToolError, match=f"“{name}”; give its English name or its symbol"):
        tool(name)


def test_share_word_is_kept_only_if_the_name_contains_it(services):
    assert list_symbols(get_quote(["Apple Stock", "Nike's"])) == ["AAPL", "NKE"]
    listings = [("FIX", "Comfort Systems USA", "EQUITY", "NYQ"), ("FIXP.IL", "Fix Price", "EQUITY", "IOB")]
    services.overrides["/search"] = make_search_response(*listings)
    assert find_matches("Fix Price")[0].listing.symbol == "FIXP.IL"
