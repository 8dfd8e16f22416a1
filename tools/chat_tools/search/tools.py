"""The web search tool."""

from __future__ import annotations

from chat_tools.declare import ToolError
from chat_tools.search.engines import fetch_results
from chat_tools.search.models import SearchResults


def search_web(query: str) -> SearchResults:
    """Five web results, for recent facts that no other tool gives."""
    if not query.strip():
        raise ToolError("`query` is empty; give the text to search for.")
    return fetch_results(query)
