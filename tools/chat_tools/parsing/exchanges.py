"""Looks up stock exchanges by their names, MICs and brokers' codes."""

import re
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.text.normalization import normalize_text
from chat_tools.text.tables import read_table
lazy from chat_tools.geo.disambiguation import find_candidates
lazy from chat_tools.geo.places import find_time_location, get_user_country

MAX_MARKET_LENGTH = 200
MARKET_NOUN_PATTERN = (
    r"stock ?markets?|share ?markets?|markets?|stock exchange|exchange|stocks"
    r"|bourse|bolsa|borsa|borse|mercado|mercato|marche|aktienmarkt"
)
_QUESTION_PATTERN = (
    r"what time|(?:what|when|how)(?:['’]s)?|(?:is|was|are|does|did|will)(?: it)?|be|still|yet|right"
    r"|(?:next |or )?(?:open|clos)(?:e?s|ed?|ing)?(?: times?)?|trading(?! day)|hours|status|doing"
)
_VENUES_BY_INDEX = {"dow": "us", "dow jones": "us", "s&p": "us", "s&p 500": "us", "ftse": "uk", "dax": "de"}
_VENUES_BY_INDEX |= {"cac": "fr", "nikkei": "jp", "hang seng": "hk", "sensex": "bse", "nifty": "nse"}


class Exchange(NamedTuple):
    name: str
    calendar: str  # its key in exchange_calendars
    country: str
    currency: str
    suffix: str  # of its symbols at Yahoo
    main_index: str
    aliases: str  # comma-separated


def _normalize_venue(name: str) -> str:
    return re.sub(r"\W", "", normalize_text(name))


_VENUE_CODES = {Exchange(*fields): codes for *fields, codes in read_table(__file__, "exchanges.txt")}
EXCHANGES = list(_VENUE_CODES)
_EXCHANGES_BY_NAME = {
    _normalize_venue(name): exchange
    for exchange, codes in reversed(_VENUE_CODES.items())  # the first exchange keeps a shared name
    for name in (exchange.name, exchange.calendar, *exchange.aliases.split(","), *codes.split(","))
    if name
}


def find_exchange(name: str) -> Exchange | None:
    """Return the exchange that has `name` as its name, city, MIC or broker's code, or None."""
    return _EXCHANGES_BY_NAME.get(_normalize_venue(name))


def list_exchanges(country: str) -> list[Exchange]:
    """Return the exchanges in `country`, an ISO code, with the main one first."""
    return [exchange for exchange in EXCHANGES if exchange.country == country.upper()]


def strip_market_words(text: str) -> str:
    """Return `text` normalized and without market nouns: "the Tokyo stock market" gives "tokyo"."""
    pattern = rf"\b(?:{MARKET_NOUN_PATTERN}|the|la|le|el|il|die|der|a|o|in|of|de|di|valores)\b|'s\b"
    return " ".join(re.sub(pattern, " ", normalize_text(text).replace(".", "")).split())


def strip_question_words(text: str) -> str:
    """Return the market and time in the question `text`: "Is the NYSE open today?" gives "the NYSE today"."""
    duration_pattern = r"(?:in|next) \w+ hours|hours (?:ago|from)"  # here "hours" belongs to the time
    return " ".join(
        re.sub(rf"(?i)\b(?:({duration_pattern})|{_QUESTION_PATTERN})\b|[?!]", r"\1", text).split()
    )


def split_markets(text: str) -> list[str]:
    """Return the markets in the comma-separated `text`: two in "London, Tokyo", one in "London, Ontario"."""
    markets: list[str] = []
    for part in map(str.strip, text.split(",")):
        if markets and _is_area_of(markets[-1], part):
            markets[-1] += f", {part}"
        else:
            markets.append(part)
    return markets


def _is_area_of(town: str, area: str) -> bool:
    """Return whether `area` contains a place called `town`, and does not name another exchange."""
    is_other_market = find_exchange(area) not in (None, find_exchange(town))
    return bool(area) and not is_other_market and bool(find_candidates(town, [area]))


def get_home_exchange() -> Exchange:
    """Return the main exchange of the user's country, or else New York's."""
    return (list_exchanges(get_user_country()) or EXCHANGES)[0]


def parse_market(text: str) -> Exchange:
    """Return the exchange that `text` gives by name, main index or place; by default the user's own."""
    venue = strip_market_words(strip_question_words(text[:MAX_MARKET_LENGTH]))
    if not venue:
        return get_home_exchange()
    if re.fullmatch(r"(?:(?:us|top|biggest|and|gainers|losers|winners|movers) ?)+", venue):
        return EXCHANGES[0]
    for name in (text, venue, _VENUES_BY_INDEX.get(venue, "")):
        if exchange := find_exchange(name):
            return exchange
    place = find_time_location(venue)
    if not (exchanges := list_exchanges(place.country)):
        raise ToolError(f"No exchange's calendar is known for {place.label}; try one such as NYSE or London.")
    return exchanges[0]
