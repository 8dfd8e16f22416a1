"""Yahoo's search for listings, and its headlines."""

from datetime import datetime

lazy import yfinance

from chat_tools.declare import JsonObject
from chat_tools.markets.models.listings import Headline, InstrumentType, News, SearchHit
from chat_tools.markets.yahoo import client
from chat_tools.markets.yahoo.connection import get_session
from chat_tools.markets.yahoo.endpoints import NEWS_FEED, SEARCH, YAHOO

LISTING_TTL_SECONDS = 3600
SECONDARY_VENUES = {"PNK", "OQB", "OQX", "OEM", "FRA", "STU", "DUS", "MUN", "BER", "HAM", "HAN", "MEX", "BUE"}
SECONDARY_VENUES |= {"NEO", "CXE", "DXE", "IOB", "VIE", "TLO"}


def search_listings(query: str, is_fuzzy: bool = False) -> list[SearchHit]:
    params = {"enableFuzzyQuery": "true"} if is_fuzzy else {}
    reply = client.fetch_json(SEARCH, LISTING_TTL_SECONDS, q=query, quotesCount=10, newsCount=6, **params)
    return [
        SearchHit(
            symbol=record["symbol"],
            name=client.parse_name(record),
            exchange=record.get("exchDisp"),
            type=InstrumentType[record["quoteType"]],
            is_secondary=record.get("exchange") in SECONDARY_VENUES,
        )
        for record in reply.get("quotes", [])
        if record.get("quoteType") in InstrumentType.__members__
    ]


def search_news(symbol: str) -> News:
    """Return the headlines that a search relates to `symbol`. Yahoo pads its reply with unrelated ones."""
    reply = client.fetch_json(SEARCH, q=symbol, quotesCount=10, newsCount=6)
    headlines = []
    for story in reply.get("news", []):
        if symbol in (story.get("relatedTickers") or []):
            timestamp = story.get("providerPublishTime")
            published = client.parse_timestamp(timestamp) if timestamp else None
            headlines.append(
                Headline(
                    title=story["title"],
                    publisher=story.get("publisher"),
                    published=published,
                    url=story["link"],
                )
            )
    names = (
        client.parse_name(record) for record in reply.get("quotes", []) if record.get("symbol") == symbol
    )
    as_of = client.parse_timestamp(reply["fetched"])
    return News(symbol=symbol, name=next(names, None), headlines=tuple(headlines), as_of=as_of)


def fetch_feed(symbol: str, count: int) -> list[Headline]:
    """Return up to `count` headlines from the news feed of `symbol`."""

    def request_feed() -> list[Headline]:
        with client.translate_errors(NEWS_FEED):
            articles = yfinance.Ticker(symbol).get_news(count)
            if not articles:  # yfinance returns none for a failure too
                response = get_session().get_last_response()
                response.raise_for_status()
                if response.json().get("errors") or not response.json()["data"]["lightyearList"]:
                    raise YAHOO.build_parse_error()
            return list(filter(None, (_parse_article(article["content"]) for article in articles)))

    return YAHOO.fetch(("feed", symbol), client.CACHE_TTL_SECONDS, request_feed, NEWS_FEED)


def _parse_article(content: JsonObject) -> Headline | None:
    url = (content.get("canonicalUrl") or content.get("clickThroughUrl") or {}).get("url")
    timestamp = content.get("pubDate") or content.get("displayTime")
    if not (url and content.get("title")):
        return None
    return Headline(
        title=content["title"],
        publisher=(content.get("provider") or {}).get("displayName"),
        published=datetime.fromisoformat(timestamp) if timestamp else None,
        url=url,
    )
