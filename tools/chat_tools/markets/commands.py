"""Parses the slash commands of the market tools."""

import re

from chat_tools.declare import Command, ToolError, Use, build_call
from chat_tools.markets.matching import is_name
from chat_tools.parsing import currencies, exchanges, periods, symbols
from chat_tools.parsing.datetimes.place_splitter import is_time, split_when

SECTION_NAMES = ("earnings", "dividends", "analysts", "financials")
DATE_QUESTION = r"(?i)^when (?:do|does|will) (.+) (?:report|announce|pay)(?: its)? (earnings|dividends?)\??$"


def _parse_listings(text: str) -> list[str]:
    return _expand_listings(symbols.split_listings(text, is_name))


def _expand_listings(listings: list[str]) -> list[str]:
    symbols.reject_sentence_words(listings)
    return symbols.expand_watchlist(listings)


def _list_symbols(text: str) -> list[str]:
    return symbols.list_common_symbols(text)


def _parse_quote(text: str) -> list[Use]:
    text, currency = currencies.split_target_currency(text)
    listings, quantities = symbols.split_holdings(text, is_name)
    listings = _expand_listings(listings or ["watchlist"])
    shares = list(map(currencies.parse_amount, quantities))
    return [build_call("get_quote", symbols=listings, shares=shares or None, currency=currency or None)]


def _parse_chart(text: str) -> list[Use]:
    text, period = periods.split_period(text, is_name)
    if currencies.split_target_currency(text)[1] and symbols.has_portfolio_reference(text):
        raise ToolError("A chart is in the portfolio's own currency; for another, use /portfolio 1y in EUR.")
    if not (listings := _parse_listings(text)):
        raise ToolError("Name a symbol, as in /chart NVDA 1y.")
    return [build_call("get_price_history", symbol=listing, period=period or "6mo") for listing in listings]


def _is_only_section(text: str) -> bool:
    return bool(symbols.parse_section(text)) and text.lower() != "target"  # which is a company too


def _parse_company(text: str) -> list[Use]:
    text = re.sub(DATE_QUESTION, r"\1 \2", text)
    first_word, _, remainder = text.partition(" ")
    if _is_only_section(text):
        text = f"watchlist {symbols.parse_section(text)}"
    elif first_word.lower() in SECTION_NAMES:
        text = f"{remainder} {first_word}"
    words, section = text.split(), None
    for count in (2, 1):
        prefix, suffix = " ".join(words[:-count]), " ".join(words[-count:])
        is_company = suffix.lower() == "target" and re.search(r"(?i)(,|\band|\bvs\.?)$", prefix)
        if prefix and not is_company and (section := symbols.parse_section(suffix)) is not None:
            text = prefix
            break
    if not (listings := _parse_listings(text)):
        raise ToolError("Name a company, as in /company Apple earnings.")
    return [build_call("get_company", symbol=listing, section=section or None) for listing in listings]


def _parse_news(text: str) -> list[Use]:
    return [build_call("get_news", symbol=listing) for listing in _parse_listings(text) or [""]]


def _parse_market(text: str) -> list[Use]:
    markets, when = split_when(exchanges.strip_question_words(text))
    if "losers" not in markets.lower():
        markets = markets.replace(", and ", ",").replace(" and ", ",")
    return [build_call("get_market", market=market, when=when) for market in exchanges.split_markets(markets)]


def _parse_fx(text: str) -> list[Use]:
    conversions, when = _split_exchanges_and_day(text)
    return [
        build_call("convert_currency", amount=amount, from_currency=source, to_currency=target, when=when)
        for amount, source, target in conversions
    ]


def _split_exchanges_and_day(text: str) -> tuple[list[tuple[float, str, str]], str | None]:
    """Return the amounts and currencies in `text`, and the day that follows them, if any."""
    try:
        return currencies.split_exchanges(text), None
    except ToolError:
        tokens = text.split()
        for index in range(max(1, len(tokens) - periods.MAX_WORD_COUNT), len(tokens)):
            if is_time(when := " ".join(tokens[index:])):
                return currencies.split_exchanges(" ".join(tokens[:index])), when
        raise


QUOTE = Command(
    "/quote",
    "[SYMBOL ...]",
    "Quotes, by default for your watchlist",
    _parse_quote,
    _list_symbols,
    separator=", ",
    has_subject=lambda text: bool(currencies.split_target_currency(text)[0].strip()),
    refers_to_document=symbols.has_portfolio_reference,
)
CHART = Command(
    "/chart",
    "SYMBOL ... [PERIOD]",
    "A price chart: 5d, ytd, 5y, last month, ...",
    _parse_chart,
    lambda text: [*periods.RANGES, "max", *_list_symbols(text)] if " " in text else _list_symbols(text),
    separator=", ",
    has_subject=lambda text: bool(periods.split_period(text, is_name)[0].strip()),
    refers_to_document=symbols.has_portfolio_reference,
)
COMPANY = Command(
    "/company",
    "NAME [SECTION]",
    "Key figures, or earnings, dividends, analysts or financials",
    _parse_company,
    lambda text: list(SECTION_NAMES) if " " in text else [*_list_symbols(text), *SECTION_NAMES],
    separator=", ",
    has_subject=lambda text: not _is_only_section(text),
    refers_to_document=symbols.has_portfolio_reference,
)
NEWS = Command(
    "/news",
    "[SYMBOL ...]",
    "Headlines, by default the market's",
    _parse_news,
    _list_symbols,
    ", ",
    refers_to_document=symbols.has_portfolio_reference,
)
MARKET = Command(
    "/market",
    "[MARKET] [WHEN]",
    "Whether a market is open, its hours and movers",
    _parse_market,
    lambda _: [exchange.name for exchange in exchanges.EXCHANGES],
    has_subject=lambda text: any(call.arguments["market"] for call in _parse_market(text)),
)
FX = Command(
    "/fx",
    "[AMOUNT] FROM [TO] [DAY]",
    "Convert money, as in /fx 100 USD EUR",
    _parse_fx,
    lambda text: currencies.list_common_currencies(text),
)
