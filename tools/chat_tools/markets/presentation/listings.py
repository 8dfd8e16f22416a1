"""Formats ticker matches and headlines."""

from collections.abc import Sequence

from chat_tools.drawing import Drawing, draw_bold, draw_dim, draw_stack, draw_text
from chat_tools.formatting import format_link, format_timestamp, join_with_dots, pluralize_noun
from chat_tools.markets.models.listings import News, TickerMatches
from chat_tools.markets.presentation.groups import list_errors


def summarize_matches(result: TickerMatches) -> str:
    best = result.matches[0]
    return join_with_dots(best.symbol, best.name, best.exchange)


def describe_matches(result: TickerMatches, topics: Sequence[str]) -> str:
    best = result.matches[0]
    venue = f" on {best.exchange}" if best.exchange else ""
    return f"{best.name or result.query} trades as {best.symbol}{venue}."


def summarize_news(news: News) -> str:
    return pluralize_noun(len(news.headlines), "headline")


def describe_news(news: News, topics: Sequence[str]) -> str:
    links = "\n".join(
        format_link(headline.title, join_with_dots(headline.symbol, headline.publisher), headline.url)
        for headline in news.headlines
    )
    return f"{_format_heading(news)}:\n\n{links}\n\n{' '.join(_list_notes(news))}".strip()


def draw_news(news: News, width: int) -> Drawing:
    lines = [draw_dim(_format_heading(news))]
    for headline in news.headlines:
        url = headline.url if headline.url.startswith(("https://", "http://")) else None
        lines.append(draw_bold(headline.title, link=url))
        lines.append(draw_dim(headline.symbol, headline.publisher, format_timestamp(headline.published), url))
    return draw_stack(*lines, *map(draw_text, _list_notes(news)), draw_dim(news.source))


def _list_notes(news: News) -> list[str]:
    return [*filter(None, [news.note]), *list_errors(news.missing)]


def _format_heading(news: News) -> str:
    return f"Headlines for {news.label if news.symbol else news.name}"
