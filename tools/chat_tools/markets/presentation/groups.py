"""Extends the formatters of one listing's result to those of the portfolio or the watchlist."""

from collections.abc import Callable, Sequence

from chat_tools.drawing import Drawing, draw_stack, draw_text
from chat_tools.formatting import join_with_dots, pluralize_noun
from chat_tools.markets.models.groups import GroupResult, list_items
from chat_tools.markets.models.listings import Listing

type OneOrGroup[Item: Listing] = Item | GroupResult[Item]


def extend_summary[Item: Listing](summarize: Callable[[Item], str]) -> Callable[[OneOrGroup[Item]], str]:
    def summarize_result(result: OneOrGroup[Item]) -> str:
        if not isinstance(result, GroupResult):
            return summarize(result)
        return join_with_dots(
            pluralize_noun(len(result.results), "listing"), "some missing" if result.missing else ""
        )

    return summarize_result


def extend_answer[Item: Listing](
    describe: Callable[[Item, Sequence[str]], str],
) -> Callable[[OneOrGroup[Item], Sequence[str]], str]:
    def describe_result(result: OneOrGroup[Item], topics: Sequence[str]) -> str:
        answers = [describe(item, topics) for item in list_items([result])]
        return "\n".join([*answers, *_list_omissions(result)])

    return describe_result


def extend_card[Item: Listing](
    draw: Callable[[list[Item], int], Drawing],
) -> Callable[[list[OneOrGroup[Item]], int], Drawing]:
    def draw_results(results: list[OneOrGroup[Item]], width: int) -> Drawing:
        omissions = [draw_text(line) for result in results for line in _list_omissions(result)]
        return draw_stack(draw(list_items(results), width), *omissions)

    return draw_results


def list_errors(missing: dict[str, str] | None) -> list[str]:
    """Return a line for each distinct reason in `missing`, after the symbols that it applies to."""
    symbols_by_reason: dict[str, list[str]] = {}
    for symbol, reason in (missing or {}).items():
        symbols_by_reason.setdefault(reason, []).append(symbol)
    return [f"{', '.join(symbols)}: {reason}" for reason, symbols in symbols_by_reason.items()]


def _list_omissions[Item: Listing](result: OneOrGroup[Item]) -> list[str]:
    if not isinstance(result, GroupResult):
        return []
    lines = [f"The source has no such figures for {', '.join(result.no_data)}."] if result.no_data else []
    return [*lines, *list_errors(result.missing)]
