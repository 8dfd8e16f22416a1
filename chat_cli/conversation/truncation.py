"""Truncating a result by its structure, so that totals and other scalar fields are preserved."""

from bisect import bisect
from dataclasses import dataclass
from typing import Any, override

from chat_cli.turns import CallResult

TRUNCATION_MARKER = "[cut; call again for the rest]"
NUMBER_CHARACTERS = "0123456789.,"
CHARACTERS_PER_ITEM = 30
MAX_RECORD_FIELD_COUNT = 30  # an object with more fields is truncated as a collection


@dataclass
class TruncatedResult(CallResult):
    """A result with a truncated `value`. Any further truncation starts again from `original_value`."""

    original_value: Any = None

    @property
    @override
    def guide_value(self) -> Any:
        return self.original_value if self.typed_value is None else self.typed_value

    @classmethod
    def from_result(cls, result: CallResult, max_length: int) -> TruncatedResult:
        """Return as much of `result` as fits in `max_length` characters, and at least its scalar fields."""
        original_value = result.original_value if isinstance(result, TruncatedResult) else result.value

        def build_result(item_count: int) -> TruncatedResult:
            value = _truncate_value(original_value, item_count)
            return cls(result.ok, value, result.seconds, result.typed_value, original_value=original_value)

        overflowing_item_count = bisect(
            range(max_length), max_length, key=lambda item_count: len(build_result(item_count).text)
        )
        return build_result(max(0, overflowing_item_count - 1))


def _truncate_value(value: Any, item_count: int) -> Any:
    """Return the JSON `value` with each collection reduced to its first `item_count` items and its last.

    The last item is often a total. Strings are truncated in proportion to `item_count`.
    """
    if isinstance(value, str):
        return _truncate_text(value, (item_count + 3) * CHARACTERS_PER_ITEM)
    if isinstance(value, list):
        if len(value) <= item_count + 2:
            return _truncate_items(value, item_count)
        marker = _format_omission_marker(len(value) - item_count - 1)
        return [
            *_truncate_items(value[:item_count], item_count),
            marker,
            _truncate_value(value[-1], item_count),
        ]
    if isinstance(value, dict):
        fields = list(value.items())
        if len(fields) > max(MAX_RECORD_FIELD_COUNT, item_count + 2):
            marker = _format_omission_marker(len(fields) - item_count - 1)
            fields = [*fields[:item_count], ("…", marker), fields[-1]]
        return {name: _truncate_value(item, item_count) for name, item in fields}
    return value


def _truncate_items(items: list[Any], item_count: int) -> list[Any]:
    """Return every one of `items`, with each list or object in it cut to `item_count` items and its last."""
    return [_truncate_value(item, item_count) for item in items]


def _truncate_text(text: str, max_length: int) -> str:
    """Return `text`, or if it is too long, `max_length` characters of its start and end around a marker."""
    if len(text) <= max_length + len(TRUNCATION_MARKER):
        return text
    # Digits next to the marker are removed, because a partial number would be read as a different value.
    prefix = text[: max_length * 2 // 3].rstrip(NUMBER_CHARACTERS)
    suffix = text[-max_length // 3 :].lstrip(NUMBER_CHARACTERS)
    return f"{prefix} … {TRUNCATION_MARKER} … {suffix}"


def _format_omission_marker(omitted_count: int) -> str:
    return f"{omitted_count} more {TRUNCATION_MARKER}"
