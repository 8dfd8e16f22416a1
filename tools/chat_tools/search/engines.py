"""The client of the search engines, which it reaches through ddgs."""

import logging
from datetime import UTC, datetime

lazy from ddgs import DDGS
lazy from ddgs.exceptions import DDGSException

from chat_tools.declare import ServiceError, ToolError
from chat_tools.http.network import get_ca_file, get_proxy
from chat_tools.http.service import Service
from chat_tools.search.models import SearchResults, WebPage

SEARCH = Service("Web search", {5: 5})
# The names of ddgs's backends and their hosts. They are tried in this order until one has results.
BACKENDS = {
    "duckduckgo": "html.duckduckgo.com",
    "startpage": "www.startpage.com",
    "yahoo": "search.yahoo.com",
}
EMPTY_SEARCH = "empty search"  # a cooldown that stops no request, and records that no backend had results
BACKEND_TIMEOUT_SECONDS = 5
CACHE_TTL_SECONDS = 120
MAX_RESULT_COUNT = 5
MAX_SNIPPET_LENGTH = 300
REFUSAL_MESSAGE = "The search engines refused the request; try again in a few minutes."


def fetch_results(query: str) -> SearchResults:
    return SEARCH.fetch(query, CACHE_TTL_SECONDS, lambda: _search_backends(query))


def _search_backends(query: str) -> SearchResults:
    logging.getLogger("ddgs").setLevel(logging.CRITICAL)
    empty_backends: list[str] = []
    errors = []
    for backend in BACKENDS:
        try:
            pages = _search_backend(backend, query)
        except ToolError as error:
            errors.append(error)
            continue
        if pages:
            for empty_backend in empty_backends:  # the query has matches, so those backends refused it
                SEARCH.start_cooldown(empty_backend, message=REFUSAL_MESSAGE)
            return SearchResults(query=query, results=pages, as_of=datetime.now(UTC))
        empty_backends.append(backend)
    if not empty_backends:
        raise errors[0]
    if SEARCH.get_cooldown(EMPTY_SEARCH):  # two queries without a match are more likely two refusals
        raise SEARCH.start_cooldown(message=REFUSAL_MESSAGE)
    SEARCH.start_cooldown(EMPTY_SEARCH)
    raise ServiceError("The search engines found nothing or refused; try other words, or later.")


def _search_backend(backend: str, query: str) -> tuple[WebPage, ...]:
    """Return the results of `backend` for `query`. ddgs reports a refusal and no match alike, as none."""
    SEARCH.check_cooldown(backend)
    proxy = get_proxy(f"https://{BACKENDS[backend]}")
    client = DDGS(proxy=proxy, timeout=BACKEND_TIMEOUT_SECONDS, verify=get_ca_file() or True)
    try:
        items = client.text(query, max_results=MAX_RESULT_COUNT, backend=backend)
    except DDGSException as error:
        if "No results" in str(error):
            return ()
        raise SEARCH.build_connection_error(error) from None
    return tuple(
        WebPage(title=item["title"], url=item["href"], snippet=_truncate_snippet(item["body"]))
        for item in items
    )


def _truncate_snippet(text: str) -> str:
    """Truncate `text` at a space near the length limit, if there is one: Japanese and Chinese have none."""
    text = " ".join(text.split())
    if len(text) <= MAX_SNIPPET_LENGTH:
        return text
    prefix = text[: MAX_SNIPPET_LENGTH - 1]
    space_index = prefix.rfind(" ", MAX_SNIPPET_LENGTH - 30)
    return f"{prefix[:space_index] if space_index > 0 else prefix}…"
