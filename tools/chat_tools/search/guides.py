"""Connects the search tool to its presentation."""

from chat_tools.declare import Check, Guide
from chat_tools.search import presentation, tools

GUIDES = {
    tools.search_web: Guide(
        summary=presentation.summarize_search,
        tell=presentation.describe_search,
        purpose="facts about people, places, events and things",
        check=Check("Web search", lambda: {"query": "weather"}, lambda search: search.source),
        phrases={"": "a web search", "query": "for"},
        sends_free_text=True,
    ),
}
