"""get_news: unrelated headlines, and the fallback to the news feed."""

import pytest

from chat_tools import get_news
from chat_tools.declare import ToolError
from tests.fakes.http import Response
from tests.helpers import load_recording, needs_recordings

UNRELATED_NEWS = [{"title": "Wire", "link": "https://example.org/", "relatedTickers": ["HD"]}] * 4


def list_titles(news):
    return [story["title"] for story in news["headlines"]]


def test_news_falls_back_to_the_feed(services):
    services.overrides["/search"] = Response(
        {"quotes": [], "news": [{"title": "Other", "link": "https://x"}]}
    )
    assert get_news("OCDO.L")["headlines"] == [
        {
            "title": "Made-up story about OCDO.L",
            "publisher": "Example Feed",
            "published": "2026-01-02 15:04 UTC",
            "url": "https://example.org/feed/one",
        }
    ]


def test_market_news_omits_unrelated_items(services):
    services.overrides["/search"] = Response({"quotes": [], "news": UNRELATED_NEWS})
    assert list_titles(get_news()) == ["Made-up story about ^GSPC"]


@needs_recordings
def test_market_news_omits_recorded_wire_items(services):
    services.overrides["/search"] = load_recording("yahoo/search_OCDO.L.json")
    assert list_titles(get_news()) == ["Made-up story about ^GSPC"]


@pytest.mark.parametrize("symbol", ["", "CRM"])
@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Response(None), "unreachable"),
        (Response("<html>Error</html>", 500), "HTTP 500"),
        (Response({"message": "Forbidden"}, 403), "HTTP 403"),
        (Response("Too Many Requests", 429), "limiting requests"),
        (Response("<html>Maintenance</html>"), "could not be read"),
        (Response({"errors": [{"message": "Unknown field"}]}), "could not be read"),
        (Response({"data": {"lightyearList": None}}), "could not be read"),
        (Response({"data": {"lightyearList": {"main": {"edges": []}}}}), "no headlines"),
    ],
)
def test_failed_feed_is_distinguished_from_an_empty_feed(services, symbol, response, reason):
    services.overrides |= {"/search": Response({"quotes": [], "news": UNRELATED_NEWS}), "nexus": response}
    with pytest.raises(ToolError, match=reason):
        get_news(symbol)
