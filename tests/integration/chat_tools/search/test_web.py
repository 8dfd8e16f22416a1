"""search_web and its backends."""

import pytest

from chat_tools import search_web
from chat_tools.declare import ToolError
from chat_tools.search.engines import BACKENDS
from tests.fakes.http import Response


def test_search_returns_five_results_with_urls():
    results = search_web("ferries")["results"]
    assert len(results) == 5
    assert all(
        result["url"].startswith("https://example.org/") and "ferries" in result["snippet"]
        for result in results
    )


def test_long_snippet_without_spaces_is_truncated_at_its_end():
    snippet = search_web("東京の天気" * 70)["results"][0]["snippet"]
    assert snippet.count("東京の天気") > 50
    assert len(snippet) == 300


def test_refused_search_is_not_reported_as_empty(services):
    services.overrides["."] = Response("", 403)
    with pytest.raises(ToolError, match=r"refused|unreachable"):
        search_web("ferries")


def test_search_contacts_only_the_listed_backends(services):
    services.overrides["."] = Response("<html><body></body></html>")
    with pytest.raises(ToolError, match="found nothing"):
        search_web("ferries")
    hosts = list(dict.fromkeys(request.host for request in services.requests))
    assert hosts == list(BACKENDS.values())


def test_search_skips_a_backend_that_refused(services):
    page = '<div class="result css"><a href="https://example.org/"><h2>Title</h2></a><p>Text</p></div>'
    services.overrides |= {"duckduckgo": Response("", 202), "startpage": Response(f"<body>{page}</body>")}
    for query in ("ferries", "trains"):
        assert search_web(query)["results"] == [
            {"title": "Title", "url": "https://example.org/", "snippet": "Text"}
        ]
    assert len(services.find_requests("duckduckgo")) == 1
