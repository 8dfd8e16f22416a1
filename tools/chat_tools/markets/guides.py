"""Connects the market tools to their presentation and their commands."""

from chat_tools.context import get_context
from chat_tools.declare import Check, Guide, JsonObject
from chat_tools.drawing import stack_cards
from chat_tools.markets import commands, plan_fields
from chat_tools.markets.presentation import company, history, listings, market, quotes
from chat_tools.markets.presentation.groups import extend_answer, extend_card, extend_summary
from chat_tools.markets.tools.history import get_price_history
from chat_tools.markets.tools.listings import get_company, get_news, lookup_ticker
from chat_tools.markets.tools.market import get_market
from chat_tools.markets.tools.quotes import convert_currency, get_quote
from chat_tools.markets.yahoo import preload_client
from chat_tools.parsing.symbols import has_portfolio_reference


def _reads_holdings(arguments: JsonObject) -> bool:
    """Return whether a call's `arguments`, which may be invalid or not yet coerced, name the portfolio."""
    return has_portfolio_reference(str(arguments))


GUIDES = {
    lookup_ticker: Guide(
        summary=listings.summarize_matches,
        tell=listings.describe_matches,
        purpose="only the ticker symbol of a company",
        quoted=["company"],
        phrases={"": "the ticker symbol", "company": "of"},
        preload=preload_client,
    ),
    get_quote: Guide(
        summary=quotes.summarize_quotes,
        tell=quotes.describe_quotes,
        topics=["price", "close", *quotes.DETAIL_TOPICS, "extended_hours"],
        purpose="the price of a stock, fund, index, coin or commodity today",
        quoted=["symbols", "currency"],
        preload=preload_client,
        card=quotes.draw_quotes,
        card_topics=["price", "close"],
        list_records=plan_fields.list_quote_records,
        aliases=plan_fields.QUOTE_ALIASES,
        phrases={"": "the price", "symbols": "of", "shares": "times", "currency": "in"},
        command=commands.QUOTE,
        check=Check(
            "Stocks", lambda: {"symbols": list(get_context().watchlist) or ["AAPL"]}, quotes.describe_check
        ),
        is_private=lambda arguments: bool(arguments.get("shares")) or _reads_holdings(arguments),
    ),
    get_price_history: Guide(
        summary=extend_summary(history.summarize_history),
        tell=extend_answer(history.describe_history),
        topics=["return", "performance", "chart", "close", "high", "low", "dividends"],
        purpose="how a price did in the past",
        quoted=["symbol"],
        preload=preload_client,
        card=extend_card(history.draw_histories),
        card_topics=["return", "performance", "chart"],
        list_records=plan_fields.list_history_records,
        aliases=plan_fields.HISTORY_ALIASES,
        phrases={"": "the performance", "symbol": "of", "period": "over", "amount": "for an investment of"},
        command=commands.CHART,
        is_private=_reads_holdings,
    ),
    get_company: Guide(
        summary=extend_summary(company.summarize_company),
        tell=extend_answer(company.describe_company),
        topics=[
            *("profile", "market_cap", "pe_ratio", "dividend_yield", "revenue", "profit_margin"),
            *("employees", "sector", "headquarters", "52_week_high", "52_week_low"),
            *plan_fields.FIELDS_BY_SECTION,
        ],
        purpose="figures of a listed company",
        quoted=["symbol"],
        hidden=["section"],
        topic_arguments=plan_fields.SECTION_ARGUMENTS,
        list_records=plan_fields.list_company_records,
        aliases=plan_fields.COMPANY_ALIASES,
        phrases={"": "the figures", "symbol": "of"},
        preload=preload_client,
        card=extend_card(company.draw_companies),
        card_topics=["profile", *plan_fields.FIELDS_BY_SECTION],
        command=commands.COMPANY,
        is_private=_reads_holdings,
    ),
    get_news: Guide(
        summary=listings.summarize_news,
        tell=listings.describe_news,
        purpose="headlines on a company or the stock market",
        quoted=["symbol"],
        preload=preload_client,
        card=stack_cards(listings.draw_news),
        card_topics=(),
        phrases={"": "the news", "symbol": "on"},
        command=commands.NEWS,
        is_private=_reads_holdings,
    ),
    get_market: Guide(
        summary=market.summarize_market,
        tell=market.describe_market,
        topics=["open", "hours", "holiday", "index", "gainers", "losers"],
        purpose="how the stock market as a whole is doing, and its hours",
        quoted=["market"],
        preload=preload_client,
        card=stack_cards(market.draw_market),
        card_topics=["open", "index"],
        list_records=plan_fields.list_market_records,
        phrases={"": "the state of the stock market", "market": "in", "when": ""},
        command=commands.MARKET,
    ),
    convert_currency: Guide(
        summary=quotes.summarize_conversion,
        tell=quotes.describe_conversion,
        purpose="exchange rates, and money in another currency",
        quoted=["from_currency", "to_currency"],
        preload=preload_client,
        list_records=plan_fields.list_conversion_records,
        aliases=plan_fields.CONVERSION_ALIASES,
        phrases={"": "the value", "amount": "of", "from_currency": "", "to_currency": "in", "when": "on"},
        converts_currency=True,
        command=commands.FX,
    ),
}
