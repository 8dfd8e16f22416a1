"""Connects the portfolio tool to its presentation and its command."""

from chat_tools.declare import Guide
from chat_tools.drawing import stack_cards
from chat_tools.markets.yahoo import preload_client
from chat_tools.portfolio import commands, plan_fields, presentation, tools
lazy from chat_tools.portfolio.piped_text import inspect_piped_text

GUIDES = {
    tools.get_portfolio: Guide(
        summary=presentation.summarize_result,
        tell=presentation.describe_result,
        topics=presentation.TOPICS,
        purpose="the user's own stocks and investments",
        quoted=["currency", "symbol"],
        preload=preload_client,
        card=stack_cards(presentation.draw_result),
        card_topics=["value", "holdings"],
        list_records=plan_fields.list_records,
        aliases=plan_fields.ALIASES,
        phrases={"": "your portfolio", "symbol": "for", "period": "over", "currency": "in"},
        command=commands.PORTFOLIO,
        inspect_piped_text=lambda text: inspect_piped_text(text),  # a direct reference would import it now
        is_private=lambda arguments: True,
    ),
}
