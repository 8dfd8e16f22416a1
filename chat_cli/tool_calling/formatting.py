"""Formats call results as text without a model: with the tool's guide, or else field by field."""

import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

from chat_cli.events import Trace
from chat_cli.text import format_single_line
from chat_cli.turns import Call, CallResult, Step
from chat_tools.declare import Guide

type Traced[Value] = Generator[Trace, None, Value]  # yields the traceback of a formatter that fails

MAX_LIST_ITEM_COUNT = 40
MAX_INLINE_FIELD_COUNT = 3
MAX_GUIDE_SUMMARY_LENGTH = 200
MAX_DEFAULT_SUMMARY_LENGTH = 80


def summarize_result(result: CallResult, guide: Guide) -> Traced[str]:
    """Return the text shown beside a call: the error in `result`, the summary from `guide`, or an excerpt."""
    if not result.ok:
        return result.error_message
    summary = yield from _run_formatter(guide.summary, result)
    if summary is None:
        return format_single_line(result.text, MAX_DEFAULT_SUMMARY_LENGTH)
    return format_single_line(summary, MAX_GUIDE_SUMMARY_LENGTH)


def format_result(call: Call, guide: Guide, topics: Sequence[str] = ()) -> Traced[str]:
    """Return the result of `call` as an answer on `topics`, from `guide.tell` or else field by field."""
    answer = yield from _run_formatter(guide.tell, call.final_result, topics)
    return _format_generic_result(call, topics) if answer is None else answer


def _run_formatter(
    formatter: Callable[..., str] | None, result: CallResult, *arguments: object
) -> Traced[str | None]:
    """Return `formatter` of `result` and `arguments`, or None if there is none or it fails.

    The failure of a built-in tool's formatter is a bug, so it also issues a RuntimeWarning.
    """
    if not formatter:
        return None
    try:
        text = formatter(result.guide_value, *arguments)
        if not isinstance(text, str):
            raise TypeError(f"A formatter must return a str; got {type(text).__name__}.")
    except Exception as error:
        if result.typed_value is not None:
            warnings.warn(f"A built-in formatter failed: {error!r}", RuntimeWarning, stacklevel=1)
        yield Trace(f"the tool's formatter failed:\n{traceback.format_exc().rstrip()}")
        return None
    return text


def _select_fields(value: Any, names: Sequence[str]) -> Any:
    """Return the fields `names` of the JSON object `value`, or of each in it, if it has any of them."""
    if isinstance(value, list) and names:  # an item keeps its first field, which usually identifies it
        return [
            _select_fields(item, [*list(item)[:1], *names]) if isinstance(item, dict) else item
            for item in value
        ]
    if isinstance(value, dict) and not value.keys().isdisjoint(names):
        return {name: value.get(name) for name in names}
    return value


def _format_generic_result(call: Call, topics: Sequence[str]) -> str:
    """Return the fields `topics` of the result of `call`, or all, after its tool's name and arguments."""
    value = _select_fields(call.final_result.value, topics)
    heading = format_label(call.name).capitalize()
    if call.arguments:
        heading += f" for {_format_inline_value(call.arguments)}"
    if isinstance(value, dict) and len(value) > MAX_INLINE_FIELD_COUNT:
        items = [
            f"{format_label(name).capitalize()}: {_format_inline_value(item)}" for name, item in value.items()
        ]
        return _format_bulleted_list(heading, items)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return _format_bulleted_list(heading, [_format_inline_value(item) for item in value])
    text = _format_inline_value(value)
    if "\n" in text:
        return f"{heading}:\n\n{text}"
    return f"{heading}: {text.removesuffix('.')}."


def _format_bulleted_list(heading: str, items: list[str]) -> str:
    """Return `heading`, the first MAX_LIST_ITEM_COUNT `items` as bullets, and the count of the others."""
    bullets = items[:MAX_LIST_ITEM_COUNT]
    if omitted_count := len(items) - len(bullets):
        bullets.append(f"and {omitted_count} more")
    return "\n- ".join([f"{heading}:\n", *bullets])


def build_answer_step(answers: Sequence[str], calls: Sequence[Call]) -> Step:
    """Return the step that ends a turn: the `answers` of successful `calls`, and the others' errors."""
    errors = [call.final_result.error_message for call in calls if not call.final_result.ok]
    return Step(_join_answers_with_sources(answers, calls), error=" ".join(dict.fromkeys(errors)))


def _join_answers_with_sources(answers: Sequence[str], calls: Iterable[Call]) -> str:
    """Join the distinct `answers`, followed by each "source" in the results of `calls` that has a URL."""
    source_lines = []
    for call in calls:
        value = call.final_result.value
        # A source with a URL is one that requires attribution beside its data.
        if isinstance(value, dict) and "https://" in str(value.get("source")):
            source_lines.append(f"Source: {value['source']}")
    has_paragraphs = any("\n\n" in answer for answer in answers)
    separator = "\n\n" if has_paragraphs else "\n"
    return separator.join(dict.fromkeys([*answers, *source_lines]))


def format_label(name: str) -> str:
    """Return the `name` of a tool or a field as words: "get_stock_price" becomes "stock price"."""
    return name.removeprefix("get_").replace("_", " ")


def _format_inline_value(value: Any) -> str:
    """Return the JSON `value` as comma-separated prose.

    A boolean becomes "yes" or "no". None, "", [] and {} become the word "nothing".
    """
    if isinstance(value, dict) and value:
        return ", ".join(f"{format_label(name)} {_format_nested_value(item)}" for name, item in value.items())
    if isinstance(value, list) and value:
        return ", ".join(map(_format_nested_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "nothing" if value in (None, "", [], {}) else str(value)


def _format_nested_value(value: Any) -> str:
    """Return the JSON `value` as prose, in parentheses if it is an object or an array."""
    text = _format_inline_value(value)
    return f"({text})" if isinstance(value, dict | list) else text
