"""Markdown formatting for the replies of commands."""

import re

from chat_cli.text import format_single_line


def escape_markdown(text: str) -> str:
    """Return the untrusted `text` as one line of at most 300 characters, with inline markup then escaped."""
    return re.sub(r"([\\`*\[\]]|(?<!\w)_)", r"\\\1", format_single_line(text, 300))


def format_table(headings: list[str], rows: list[list[str]]) -> str:
    """Return a Markdown table with `headings` and `rows`, escaping each "|" in `rows`."""
    delimiter_row = ["---"] * len(headings)
    escaped_rows = [[cell.strip().replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, delimiter_row, *escaped_rows])
