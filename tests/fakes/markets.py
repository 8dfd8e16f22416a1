"""A fake of Yahoo Finance's APIs. The names are real; every number is synthetic."""

import random
import re
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.fakes.http import Response

NEW_YORK = "America/New_York"
LONDON = "Europe/London"
TOKYO = "Asia/Tokyo"
BERLIN = "Europe/Berlin"


class Listing(NamedTuple):
    name: str
    price: float
    currency: str = "USD"
    exchange: str = "NYSE"
    zone: str = NEW_YORK
    quote_type: str = "EQUITY"
    market_state: str = "CLOSED"


class Bar(NamedTuple):
    day: date
    open: float
    high: float
    low: float
    close: float
    volume: int


LISTINGS = {
    "CRM": Listing("Salesforce, Inc.", 271.35),
    "DE": Listing("Deere & Company", 468.2),
    "AAPL": Listing("Apple Inc.", 243.18, exchange="NASDAQ"),
    "MSFT": Listing("Microsoft Corporation", 512.64, exchange="NASDAQ"),
    "NVDA": Listing("NVIDIA Corporation", 187.42, exchange="NASDAQ"),
    "AMD": Listing("Advanced Micro Devices, Inc.", 214.77, exchange="NASDAQ"),
    "TSLA": Listing("Tesla, Inc.", 398.51, exchange="NASDAQ"),
    "AMZN": Listing("Amazon.com, Inc.", 229.06, exchange="NASDAQ"),
    "NFLX": Listing("Netflix, Inc.", 94.83, exchange="NASDAQ"),
    "DUOL": Listing("Duolingo, Inc.", 176.29, exchange="NASDAQ"),
    "SBUX": Listing("Starbucks Corporation", 85.72, exchange="NASDAQ"),
    "ABNB": Listing("Airbnb, Inc.", 133.94, exchange="NASDAQ"),
    "COST": Listing("Costco Wholesale Corporation", 861.47, exchange="NASDAQ"),
    "KO": Listing("The Coca-Cola Company", 70.16),
    "WMT": Listing("Walmart Inc.", 111.38),
    "DIS": Listing("The Walt Disney Company", 113.59),
    "MCD": Listing("McDonald's Corporation", 305.63),
    "GM": Listing("General Motors Company", 81.24),
    "F": Listing("Ford Motor Company", 13.27),
    "BAC": Listing("Bank of America Corporation", 55.41),
    "IBM": Listing("International Business Machines Corporation", 296.88),
    "SPOT": Listing("Spotify Technology S.A.", 580.71),
    "BRK-B": Listing("Berkshire Hathaway Inc.", 502.65),
    "OCDO.L": Listing("Ocado Group plc", 308.8, "GBp", "LSE", LONDON),
    "TSCO.L": Listing("Tesco PLC", 441.6, "GBp", "LSE", LONDON),
    "NPN.JO": Listing("Naspers Limited", 110450, "ZAc", "Johannesburg", "Africa/Johannesburg"),
    "TEVA.TA": Listing("Teva Pharmaceutical Industries Limited", 9870, "ILA", "Tel Aviv", "Asia/Jerusalem"),
    "SIE.DE": Listing("Siemens Aktiengesellschaft", 239.15, "EUR", "XETRA", BERLIN),
    "7203.T": Listing("Toyota Motor Corporation", 3356, "JPY", "Tokyo", TOKYO, market_state="REGULAR"),
    "^N225": Listing("Nikkei 225", 50339.48, "JPY", "Osaka", TOKYO, "INDEX", "REGULAR"),
    "^GSPC": Listing("S&P 500", 6845.5, exchange="SNP", quote_type="INDEX"),
    "^FTSE": Listing("FTSE 100", 9931.38, "GBP", "FTSE Index", LONDON, "INDEX"),
    "BTC-USD": Listing("Bitcoin USD", 88731.98, "USD", "CCC", "UTC", "CRYPTOCURRENCY", "REGULAR"),
    "ETH-USD": Listing("Ethereum USD", 3012.44, "USD", "CCC", "UTC", "CRYPTOCURRENCY", "REGULAR"),
    "GC=F": Listing("Gold", 4341.1, exchange="COMEX", quote_type="FUTURE"),
    "SI=F": Listing("Silver", 71.02, exchange="COMEX", quote_type="FUTURE"),
    "CL=F": Listing("Crude Oil", 57.42, exchange="NY Mercantile", quote_type="FUTURE"),
    "TSCO": Listing("Tractor Supply Company", 50.01, exchange="NASDAQ"),
    "GOOGL": Listing("Alphabet Inc.", 313.02, exchange="NASDAQ"),
    "GOOG": Listing("Alphabet Inc.", 313.8, exchange="NASDAQ"),
    "INTC": Listing("Intel Corporation", 36.9, exchange="NASDAQ"),
    "META": Listing("Meta Platforms, Inc.", 660.09, exchange="NASDAQ"),
    "ADBE": Listing("Adobe Inc.", 349.99, exchange="NASDAQ"),
    "PEP": Listing("PepsiCo, Inc.", 143.52, exchange="NASDAQ"),
    "NKE": Listing("NIKE, Inc.", 63.71),
    "V": Listing("Visa Inc.", 350.71),
    "MA": Listing("Mastercard Incorporated", 570.88),
    "BA": Listing("The Boeing Company", 217.12),
    "JPM": Listing("JPMorgan Chase & Co.", 322.22),
    "XOM": Listing("Exxon Mobil Corporation", 120.34),
    "GE": Listing("General Electric Company", 308.03),
    "T": Listing("AT&T Inc.", 24.84),
    "TGT": Listing("Target Corporation", 97.75),
    "PFE": Listing("Pfizer Inc.", 24.9),
    "ORCL": Listing("Oracle Corporation", 194.91),
    "UBER": Listing("Uber Technologies, Inc.", 81.71),
    "SPY": Listing("SPDR S&P 500 ETF Trust", 681.92, exchange="NYSEArca", quote_type="ETF"),
    "QQQ": Listing("Invesco QQQ Trust", 614.31, exchange="NASDAQ", quote_type="ETF"),
    "BTC": Listing("Grayscale Bitcoin Mini Trust ETF", 38.73, exchange="NYSEArca", quote_type="ETF"),
    "KER.PA": Listing("Kering SA", 301.0, "EUR", "Paris", "Europe/Paris"),
    "SAN.PA": Listing("Sanofi", 82.72, "EUR", "Paris", "Europe/Paris"),
    "SAN.MC": Listing("Banco Santander, S.A.", 10.07, "EUR", "MCE", "Europe/Madrid"),
    "NBK.KW": Listing("National Bank of Kuwait S.A.K.P.", 1012, "KWF", "Kuwait", "Asia/Kuwait"),
    "^DJI": Listing("Dow Jones Industrial Average", 48063.29, exchange="DJI", quote_type="INDEX"),
    "^IXIC": Listing("NASDAQ Composite", 23241.99, exchange="Nasdaq GIDS", quote_type="INDEX"),
    "^GDAXI": Listing("DAX P", 24490.41, "EUR", "XETRA", BERLIN, "INDEX"),
    "^TNX": Listing("CBOE Interest Rate 10 Year T No", 4.16, exchange="Cboe Indices", quote_type="INDEX"),
    # Names that resemble a symbol or a market, and a symbol that brokers spell differently.
    "TTWO": Listing("Take-Two Interactive Software, Inc.", 251.3, exchange="NASDAQ"),
    "DB1.DE": Listing("Deutsche Börse AG", 223.7, "EUR", "XETRA", BERLIN),
    "BAC-PL": Listing("BofA 7.25% Preferred Series L", 1248.5),
}
HEADQUARTERS = [
    ("Seattle", "United States"),
    ("Lyon", "France"),
    ("Osaka", "Japan"),
    ("Leeds", "United Kingdom"),
]
DIVIDENDS = {"AAPL": 0.26, "MSFT": 0.91, "KO": 0.51, "MCD": 1.86, "IBM": 1.68, "SPY": 1.8, "TSCO.L": 3.5}
ISINS = {
    "US0378331005": "AAPL",
    "US5949181045": "MSFT",
    "US67066G1040": "NVDA",
    "US0846707026": "BRK-B",
    "US8923561067": "TSCO",
    "DE0007236101": "SIE.DE",
    "GB00B3MBS747": "OCDO.L",
    "GB00BLGZ9862": "TSCO.L",
}
USD_RATES = {"USD": 1, "EUR": 1.25, "GBP": 1.6, "JPY": 0.00625, "CAD": 0.8, "INR": 0.0125, "BRL": 0.2}
USD_RATES |= {"AUD": 0.64, "SEK": 0.1, "CHF": 1.28, "MXN": 0.05, "IDR": 0.0000625, "KWD": 3.2, "CNY": 0.125}
RANGE_DAYS = {
    "1d": 1,
    "5d": 7,
    "1mo": 30,
    "3mo": 91,
    "6mo": 182,
    "1y": 365,
    "2y": 730,
    "5y": 1826,
    "10y": 3652,
}
CHART_META_FIELDS = (
    "symbol",
    "longName",
    "currency",
    "fullExchangeName",
    "exchangeTimezoneName",
    "regularMarketTime",
    "regularMarketPrice",
    "regularMarketDayHigh",
    "regularMarketDayLow",
    "regularMarketVolume",
)


def get_listing(symbol):
    """Return the Listing of `symbol`, or None. Currency pairs and X0, X1, ... are generated on demand."""
    pair_match = re.fullmatch(r"(\w{3})(\w{3})=X", symbol)
    if pair_match and set(pair_match.groups()) <= USD_RATES.keys():
        base, counter = pair_match.groups()
        rate = round(USD_RATES[base] / USD_RATES[counter], 4) or 0.0001
        return Listing(f"{base}/{counter}", rate, counter, "CCY", LONDON, "CURRENCY", "REGULAR")
    if re.fullmatch(r"X\d+", symbol):
        return Listing(f"Made-up Company {symbol[1:]}", 10.5 + int(symbol[1:]))
    return LISTINGS.get(symbol)


def make_daily_bars(symbol, day_count=2200):
    """Return a price Bar for each weekday from `day_count` - 1 days ago to yesterday, oldest first.

    The prices are a random walk, seeded by `symbol`, that ends at the listing's price.
    """
    return _generate_random_walk(symbol, day_count, date.today())


@cache
def _generate_random_walk(symbol, day_count, today):
    """Return the result of `make_daily_bars` as of `today`, which is a parameter so as to key the cache."""
    generator = random.Random(symbol)
    close = get_listing(symbol).price
    bars = []
    for days_ago in range(1, day_count):
        day = today - timedelta(days_ago)
        if day.weekday() >= 5:
            continue
        open_price = close * generator.uniform(0.99, 1.01)
        high = max(open_price, close) * generator.uniform(1.002, 1.012)
        low = min(open_price, close) * generator.uniform(0.988, 0.998)
        volume = generator.randrange(10_000, 400_000) * 100
        bars.append(Bar(day, round(open_price, 2), round(high, 2), round(low, 2), close, volume))
        close = round(close * generator.uniform(0.977, 1.022), 2 if close > 5 else 4)
    return bars[::-1]


def _to_timestamp(day, hour, zone):
    return int(datetime.combine(day, time(hour), ZoneInfo(zone)).timestamp())


def make_quote(symbol):
    """Return the quote endpoint's entry for `symbol`, derived from its last two bars."""
    listing = get_listing(symbol)
    previous_bar, bar = make_daily_bars(symbol, 7)[-2:]
    trade_hour = 14 if listing.market_state == "REGULAR" else 16
    return _make_dividend_fields(symbol) | {
        "symbol": re.sub(r"^USD(?=...=X)", "", symbol),  # Yahoo returns USDJPY=X as JPY=X
        "longName": listing.name,
        "quoteType": listing.quote_type,
        "currency": listing.currency,
        "fullExchangeName": listing.exchange,
        "exchangeTimezoneName": listing.zone,
        "exchangeDataDelayedBy": 0 if listing.currency == "USD" else 15,
        "marketState": listing.market_state,
        "regularMarketTime": _to_timestamp(bar.day, trade_hour, listing.zone),
        "regularMarketPrice": bar.close,
        "regularMarketPreviousClose": previous_bar.close,
        "regularMarketChange": bar.close - previous_bar.close,
        "regularMarketChangePercent": (bar.close / previous_bar.close - 1) * 100,
        "regularMarketOpen": bar.open,
        "regularMarketDayHigh": bar.high,
        "regularMarketDayLow": bar.low,
        "regularMarketVolume": bar.volume,
    }


def _make_dividend_fields(symbol):
    """Return the dividend fields of a quote. The rate is in pounds even where the price is in pence."""
    listing = get_listing(symbol)
    if symbol not in DIVIDENDS:
        return {"trailingAnnualDividendRate": 0}
    yearly_amount = 4 * DIVIDENDS[symbol]
    return {
        "dividendRate": yearly_amount / (100 if listing.currency == "GBp" else 1),
        "dividendYield": round(100 * yearly_amount / listing.price, 2),
    }


def make_company(symbol):
    """Return the profile and fundamentals of `symbol`, as the summaryDetail module."""
    listing = get_listing(symbol)
    generator = random.Random(f"{symbol} facts")
    year_bars = make_daily_bars(symbol)[-260:]
    city, country = HEADQUARTERS[sum(symbol.encode()) % len(HEADQUARTERS)]
    return {
        "longName": listing.name,
        "quoteType": listing.quote_type,
        "currency": listing.currency,
        "financialCurrency": listing.currency.upper(),
        "longBusinessSummary": f"{listing.name} is described here in made-up words.",
        "sector": "Industrials",
        "industry": "Conglomerates",
        "city": city,
        "country": country,
        "fullTimeEmployees": generator.randrange(50, 3000) * 100,
        "marketCap": generator.randrange(2000, 90_000) * 10**7,
        "totalRevenue": generator.randrange(200, 9000) * 10**7,
        "trailingPE": round(generator.uniform(10, 60), 2),
        "dividendYield": round(generator.uniform(0.002, 0.04), 4),
        "profitMargins": round(generator.uniform(0.02, 0.3), 4),
        "fiftyTwoWeekHigh": max(bar.high for bar in year_bars),
        "fiftyTwoWeekLow": min(bar.low for bar in year_bars),
    }


def make_dividends(symbol, bars):
    """Return (timestamp, amount) for each of `bars` on the second Friday of every third month."""
    if symbol not in DIVIDENDS:
        return []
    zone = get_listing(symbol).zone
    days = [bar.day for bar in bars]
    ex_dates = [day for day in days if day.month % 3 == 0 and day.weekday() == 4 and 8 <= day.day <= 14]
    return [(_to_timestamp(day, 10, zone), DIVIDENDS[symbol]) for day in ex_dates]


def _get_path_symbol(request):
    """Return the ticker symbol that is the last segment of the URL path of `request`."""
    return request.path.rpartition("/")[2]


def _make_not_found_response(envelope_key):
    """Return Yahoo's HTTP 404 for an unknown symbol, with the error under the JSON key `envelope_key`."""
    error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
    return Response({envelope_key: {"result": None, "error": error}}, 404)


def _serve_quotes(request):
    quotes = [make_quote(symbol) for symbol in request.query["symbols"].split(",") if get_listing(symbol)]
    return Response({"quoteResponse": {"result": quotes, "error": None}})


def _tokenize_name(text):
    """Return the lower-case ASCII alphanumeric words of `text`, after removing apostrophes."""
    return re.findall(r"[a-z0-9]+", re.sub("['’]", "", text.lower()))


def _is_search_match(query, symbol, name):
    """Return whether the search `query` finds the listing with the ticker `symbol` and company `name`.

    It does if `query` is the ticker or ISIN, or if each word of `query` is a prefix of a word of `name`.
    """
    if query.upper() in (symbol, symbol.partition(".")[0]) or symbol == ISINS.get(query):
        return True
    name_tokens = _tokenize_name(name)
    return all(any(token.startswith(prefix) for token in name_tokens) for prefix in _tokenize_name(query))


def _serve_search(request):
    """Return Yahoo's search response: the listings that match the query, and news about the first match."""
    query = request.query["q"]
    # Yahoo rejects Cyrillic and CJK queries. There is no recording of that response.
    if re.search("[\u0400-\u04ff\u3040-\ud7af]", query):
        error = {"code": "Bad Request", "description": "Invalid Search Query"}
        return Response({"finance": {"result": None, "error": error}}, 400)
    matches = [
        (symbol, listing)
        for symbol, listing in LISTINGS.items()
        if _is_search_match(query, symbol, listing.name)
    ]
    quotes = [
        {
            "symbol": symbol,
            "longname": listing.name,
            "quoteType": listing.quote_type,
            "exchDisp": listing.exchange,
        }
        for symbol, listing in matches
    ]
    quotes.sort(key=lambda quote: quote["symbol"] != query.upper())  # the exact symbol first
    news = [
        {
            "title": f"Made-up headline {number} about {listing.name}",
            "publisher": "Example Wire",
            "link": f"https://example.org/news/{number}",
            "providerPublishTime": make_quote(symbol)["regularMarketTime"],
            "relatedTickers": [symbol],
        }
        for symbol, listing in matches[:1]
        for number in ("one", "two", "three")
    ]
    return Response({"quotes": quotes, "news": news})


def _parse_chart_range(query, last_trading_day):
    """Return the start and end dates in `query`. A named range always includes `last_trading_day`."""
    if "range" in query:
        today = date.today()
        year_to_date_days = today.timetuple().tm_yday - 1
        start_date = today - timedelta(RANGE_DAYS.get(query["range"], year_to_date_days))
        return min(start_date, last_trading_day), today
    start_date = date(1970, 1, 1) + timedelta(int(query["period1"]) // 86400)
    end_date = date(1970, 1, 1) + timedelta(int(query["period2"]) // 86400)
    return start_date, end_date


def _serve_chart(request):
    """Return Yahoo's chart response: daily prices, and dividends if requested, for the symbol in the path."""
    symbol = _get_path_symbol(request)
    listing = get_listing(symbol)
    if not listing:
        return _make_not_found_response("chart")
    all_bars = make_daily_bars(symbol)
    start_date, end_date = _parse_chart_range(request.query, all_bars[-1].day)
    bars = [bar for bar in all_bars if start_date <= bar.day <= end_date]
    earlier_closes = [bar.close for bar in all_bars if bar.day < start_date]
    quote = make_quote(symbol)
    meta = {name: quote[name] for name in CHART_META_FIELDS}
    meta["instrumentType"] = listing.quote_type
    meta["chartPreviousClose"] = earlier_closes[-1] if earlier_closes else None
    meta |= {"validRanges": list(RANGE_DAYS), "priceHint": 2}  # yfinance's history() reads these
    columns = {
        name: [getattr(bar, name) for bar in bars] for name in ("open", "high", "low", "close", "volume")
    }
    timestamps = [_to_timestamp(bar.day, 10, listing.zone) for bar in bars]
    result = {"meta": meta, "timestamp": timestamps, "indicators": {"quote": [columns]}}
    dividends = {
        str(timestamp): {"amount": amount, "date": timestamp}
        for timestamp, amount in make_dividends(symbol, bars)
    }
    if dividends and "div" in request.query.get("events", ""):
        result["events"] = {"dividends": dividends}
    return Response({"chart": {"result": [result], "error": None}})


def _serve_summary(request):
    """Return Yahoo's quoteSummary response, with the requested modules for the symbol in the path."""
    symbol = _get_path_symbol(request)
    listing = get_listing(symbol)
    if not listing:
        return _make_not_found_response("quoteSummary")
    modules = {"summaryDetail": make_company(symbol)}
    if listing.quote_type == "EQUITY":
        modules |= _make_equity_modules(symbol)
    requested_modules = {
        name: modules[name] for name in request.query["modules"].split(",") if name in modules
    }
    return Response({"quoteSummary": {"result": [requested_modules], "error": None}})


def _make_equity_modules(symbol):
    """Return the calendar, earnings and analyst modules of the summary of `symbol`."""

    def make_timestamp(days_ahead):
        return _to_timestamp(date.today() + timedelta(days_ahead), 0, "UTC")

    calendar = {"earnings": {"earningsDate": [make_timestamp(24)], "isEarningsDateEstimate": False}}
    if symbol in DIVIDENDS:
        calendar |= {"exDividendDate": make_timestamp(30), "dividendDate": make_timestamp(44)}
    quarter = {"quarter": make_timestamp(-95), "epsActual": 1.65, "epsEstimate": 1.5, "surprisePercent": 0.1}
    price = get_listing(symbol).price
    target_ratios = {"Low": 0.8, "Mean": 1.1, "Median": 1.12, "High": 1.5}
    financial_data = {f"target{name}Price": price * ratio for name, ratio in target_ratios.items()}
    financial_data |= {"currentPrice": price, "numberOfAnalystOpinions": 20, "recommendationKey": "buy"}
    return {
        "calendarEvents": calendar,
        "earningsHistory": {"history": [{name: {"raw": value} for name, value in quarter.items()}]},
        "financialData": financial_data,
        "recommendationTrend": {"trend": [{"period": "0m", "strongBuy": 4, "buy": 10, "hold": 5, "sell": 1}]},
    }


def _serve_statements(request):
    """Return Yahoo's timeseries response, with four annual values per requested financial statement item."""
    symbol = _get_path_symbol(request)
    listing = get_listing(symbol)
    results = []
    for line_item in request.query["type"].split(","):
        series = {"meta": {"type": [line_item]}}
        if listing and listing.quote_type == "EQUITY":
            latest_value = make_company(symbol)["totalRevenue"] * (1 if "Revenue" in line_item else 0.2)
            series[line_item] = [
                {
                    "asOfDate": f"{date.today().year - 1 - years_ago}-12-31",
                    "currencyCode": listing.currency.upper(),
                    "reportedValue": {"raw": latest_value / 1.1**years_ago},
                }
                for years_ago in (3, 2, 1, 0)
            ]
        results.append(series)
    return Response({"timeseries": {"result": results, "error": None}})


def _serve_movers(request):
    """Return Yahoo's screener response: NYSE and NASDAQ quotes, with the top gainers or losers first."""
    is_descending = request.query["scrIds"] == "day_gainers"
    symbols = [symbol for symbol, listing in LISTINGS.items() if listing.exchange in ("NYSE", "NASDAQ")]
    quotes = [make_quote(symbol) for symbol in symbols]
    quotes.sort(key=lambda quote: quote["regularMarketChangePercent"], reverse=is_descending)
    quote_count = int(request.query["count"])
    return Response({"finance": {"result": [{"quotes": quotes[:quote_count]}], "error": None}})


def _serve_news_feed(request):
    """Return one story in the format that yfinance's source parses. There is no recording of this feed."""
    [symbol] = request.body["variables"]["listInput"]["queryVariables"]["tickerSymbol"]
    attributes = {
        "canonicalUrl": "https://example.org/feed/one",
        "publishTime": "2026-01-02T15:04:05Z",
        "provider": {"displayName": "Example Feed"},
    }
    story = {"__typename": "Story", "title": f"Made-up story about {symbol}", "contentAttributes": attributes}
    edges = [{"node": {"asset": story}}] if get_listing(symbol) else []
    return Response({"data": {"lightyearList": {"main": {"edges": edges}}}})


ROUTES = {
    "/v7/finance/quote": _serve_quotes,
    "/v1/finance/search": _serve_search,
    "/v8/finance/chart/": _serve_chart,
    "/v10/finance/quoteSummary/": _serve_summary,
    "/finance/timeseries/": _serve_statements,
    "/finance/screener/": _serve_movers,
    "nexus-finance-prod": _serve_news_feed,
}
