"""The tools that give a listing's symbol, figures and headlines."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from chat_tools.declare import ToolError
from chat_tools.markets.matching import MatchType, find_matches
from chat_tools.markets.models.company import CompanyResult, Financials, get_next_date
from chat_tools.markets.models.groups import GroupResult
from chat_tools.markets.models.listings import Headline, News, SearchHit, TickerMatches
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.resolver import fetch_for_listing
from chat_tools.markets.tools.groups import fetch_for_group
from chat_tools.markets.yahoo import company as yahoo_company
from chat_tools.markets.yahoo.client import NoDataError
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.markets.yahoo.search import fetch_feed, search_news
from chat_tools.parsing.exchanges import get_home_exchange
from chat_tools.parsing.symbols import UnknownSymbolError, find_group, parse_listing, parse_section

MAX_MATCH_COUNT = 4
MIN_HEADLINE_COUNT, MAX_HEADLINE_COUNT = 3, 5
MAX_GROUP_HEADLINE_COUNT = 10


def lookup_ticker(company: str) -> TickerMatches:
    """Find a symbol, if it is asked for or a name is ambiguous; primary listing first."""
    query = " ".join(company.split())
    if not query:
        raise ToolError("`company` is empty; give the name to look up.")
    parsed = parse_listing(query)
    try:
        matches = find_matches(parsed.search or parsed.symbol)
    except UnknownSymbolError:
        if not (hits := _look_up_symbol(parsed.symbol)):
            raise
    else:
        hits = [] if matches[0].type == MatchType.SYMBOL else _look_up_symbol(parsed.symbol)
        hits += [match.listing for match in matches]
    return TickerMatches(query=query, matches=tuple(hits[:MAX_MATCH_COUNT]))


def _look_up_symbol(symbol: str) -> list[SearchHit]:
    """Return the listing of `symbol`, if it has a quote. Yahoo's search can miss a short symbol."""
    quote = fetch_quotes([symbol])[symbol] if symbol else None
    return (
        [SearchHit(symbol=symbol, name=quote.name, exchange=quote.exchange)]
        if isinstance(quote, Quote)
        else []
    )


def get_company(symbol: str, section: str = "") -> CompanyResult | GroupResult[CompanyResult]:
    """Key figures: market cap, P/E, dividend yield, revenue, 52-week range, sector, headquarters.

    Args:
        section: instead: earnings (dates), dividends, analysts or financials (four years)
    """
    fetchers: dict[str, Callable[[str], CompanyResult]] = {
        "earnings": yahoo_company.fetch_earnings,
        "dividends": yahoo_company.fetch_dividends,
        "analysts": yahoo_company.fetch_analyst_targets,
        "financials": yahoo_company.fetch_financials,
    }
    section_name = parse_section(section)
    if section_name is None:
        raise ToolError(f"`section` must be {', '.join(fetchers)} or empty; got “{section[:80]}”.")
    fetch = fetchers.get(section_name, yahoo_company.fetch_overview)
    if not (group := find_group(symbol)):
        return fetch_for_listing(symbol, fetch)
    result = fetch_for_group(group, fetch, "company figures")
    companies = [
        replace(company, years=company.years[-1:]) if isinstance(company, Financials) else company
        for company in sorted(result.results, key=get_next_date)
    ]
    return replace(result, results=tuple(companies))


def get_news(symbol: str = "") -> News:
    """Recent headlines; with no symbol, the market's."""
    if group := find_group(symbol):
        return _merge_news(fetch_for_group(group, _fetch_news, "news lists"))
    if symbol.strip():
        return fetch_for_listing(symbol, _fetch_news)
    return replace(_fetch_news(get_home_exchange().main_index, "the market"), symbol="", name="the market")


def _merge_news(result: GroupResult[News]) -> News:
    """Return the newest headlines of `result`, with no listing's second before every listing's first."""

    def get_age_key(headline: Headline) -> float:
        return -headline.published.timestamp() if headline.published else math.inf

    ranked_headlines = [
        (rank, replace(headline, symbol=news.symbol))
        for news in result.results
        for rank, headline in enumerate(sorted(news.headlines, key=get_age_key))
    ]
    headlines_by_url: dict[str, Headline] = {}
    for _, headline in sorted(ranked_headlines, key=lambda entry: (entry[0], get_age_key(entry[1]))):
        headlines_by_url.setdefault(headline.url, headline)
    headlines = list(headlines_by_url.values())[:MAX_GROUP_HEADLINE_COUNT]
    symbols = {news.symbol for news in result.results} | set(result.no_data)
    omitted_count = len(symbols - {headline.symbol for headline in headlines})
    return News(
        name=f"your {result.group}",
        headlines=tuple(sorted(headlines, key=get_age_key)),
        missing=result.missing,
        holdings_source=result.holdings_source,
        note=f"{omitted_count} of its {len(symbols)} listings have no headline here."
        if omitted_count
        else None,
        as_of=min(news.as_of for news in result.results),
    )


def _fetch_news(symbol: str, subject: str = "") -> News:
    """Return the headlines of `symbol`, from its feed if a search has few. `subject` names it in an error."""
    news = search_news(symbol)
    headlines = list(news.headlines)
    if len(headlines) < MIN_HEADLINE_COUNT:
        try:
            feed = {headline.title: headline for headline in fetch_feed(symbol, MAX_HEADLINE_COUNT)}
            headlines = [*feed.values(), *(headline for headline in headlines if headline.title not in feed)]
        except ToolError:
            if not headlines:
                raise
    if not headlines:
        raise NoDataError(f"Yahoo Finance has no headlines about {subject or symbol}; try a web search.")
    return replace(news, headlines=tuple(headlines[:MAX_HEADLINE_COUNT]))
