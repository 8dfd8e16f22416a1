"""The result of search_web."""

from datetime import datetime

from chat_tools.results import Result


class WebPage(Result):
    title: str
    url: str
    snippet: str


class SearchResults(Result):
    query: str
    results: tuple[WebPage, ...]
    as_of: datetime
    source: str = "ddgs"
