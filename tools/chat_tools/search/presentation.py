"""Formats search results as text."""

from collections.abc import Sequence

from chat_tools.formatting import format_link, pluralize_noun
from chat_tools.search.models import SearchResults


def summarize_search(search: SearchResults) -> str:
    return pluralize_noun(len(search.results), "result")


def describe_search(search: SearchResults, topics: Sequence[str]) -> str:
    links = [format_link(page.title, page.snippet, page.url) for page in search.results]
    return "\n".join([f"A search for “{search.query}” found:\n", *links])
