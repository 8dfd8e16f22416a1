"""Printing measurements as Markdown tables."""

import math
from collections.abc import Sequence


def print_header(*column_names: str) -> None:
    """Print a blank line, then a Markdown table's header row and separator row."""
    print()
    print_row(*column_names)
    print_row(*["---"] * len(column_names))


def print_row(*cells: object) -> None:
    """Print `cells` as one table row, with floats to three decimal places."""
    texts = [format_measurement(cell) if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(text.replace("|", r"\|") for text in texts), "|", flush=True)


def print_comparison_rows(row_names: Sequence[str], columns: Sequence[Sequence[float]]) -> None:
    """Print a row for each of `row_names` from `columns`, with each value's ratio to the first column's."""
    for row_name, baseline, *values in zip(row_names, *columns, strict=True):
        format_spec = ",.0f" if baseline > 50 else ".3f"
        cells = [format_with_ratio(baseline, value, format_spec) for value in values]
        print_row(row_name, format_measurement(baseline, format_spec), *cells)


def format_measurement(value: float, format_spec: str = ".3f") -> str:
    """Format `value` with `format_spec`, or as "cannot" if it is NaN, which means unsupported."""
    return "cannot" if math.isnan(value) else format(value, format_spec)


def format_with_ratio(baseline: float, value: float, format_spec: str = ".3f") -> str:
    """Format `value`, followed by its ratio to `baseline` if that is defined: "0.500 (2.00×)"."""
    text = format_measurement(value, format_spec)
    if math.isnan(value) or not baseline:
        return text
    return f"{text} ({value / baseline:.2f}×)"
