"""Removing an account's details from text about securities, whether or not it parses as holdings."""

import csv
import io
import re
from collections.abc import Iterable

from chat_tools.portfolio.cells import is_number
from chat_tools.portfolio.ledger import CostType, Ledger, Lot
from chat_tools.portfolio.personal_data import (
    has_account_number,
    has_owner_details,
    is_personal_column,
    is_personal_key,
    is_symbol,
)
from chat_tools.portfolio.tables import Table

MASK = "…"
MAX_LISTED_ROW_COUNT = 200
KEY_AND_SCALAR = re.compile(r"""(?<![\w-])(["']?)([\w -]{2,40})\1( *: *)("[^"\n]*"|[^\s{\["][^,\n}\]]*)""")


def scrub_structured_text(text: str) -> str:
    """Return the JSON or YAML `text` with the values of personal keys, and account numbers, masked."""

    def mask_value(pair: re.Match[str]) -> str:
        quote, key, colon, value = pair.groups()
        if is_personal_key(key) or _should_mask_cell(value.strip('"')):
            return f'{quote}{key}{quote}{colon}"{MASK}"'
        return pair[0]

    return KEY_AND_SCALAR.sub(mask_value, text)


def scrub_tables(text: str, tables: list[Table]) -> str:
    """Return `text` with the personal columns of its `tables`, and lines that identify the owner, masked."""
    lines = text.split("\n")
    for table in tables:
        personal_indexes = {index for index, cell in enumerate(table.header) if is_personal_column(cell)}
        for row in table.rows:
            is_data_row = bool(table.header) and sum(map(bool, row.cells)) > 2
            if is_data_row and not any(is_personal_key(cell) and not is_symbol(cell) for cell in row.cells):
                cells = [
                    MASK if cell and (index in personal_indexes or _should_mask_cell(cell)) else cell
                    for index, cell in enumerate(row.cells)
                ]
                if cells != row.cells:
                    lines[row.line_number - 1] = _format_csv([cells], table.delimiter[0])
            elif has_owner_details(lines[row.line_number - 1]) or is_data_row:
                lines[row.line_number - 1] = MASK
    return "\n".join(lines)


def scrub_list(text: str, entry_line_numbers: set[int]) -> str:
    """Return the typed list `text`. If a line identifies its owner, only entries and headings are kept."""
    lines = dict(enumerate(text.split("\n"), 1))
    other_lines = {number: line for number, line in lines.items() if number not in entry_line_numbers}
    if not any(map(has_owner_details, other_lines.values())):
        return text
    for number, line in other_lines.items():
        if line.strip() and (has_owner_details(line) or not line.rstrip().endswith(":")):
            lines[number] = MASK
    return "\n".join(lines.values())


def format_ledger(ledger: Ledger) -> str:
    """Return the holdings in `ledger` as CSV for a model."""
    rows = [["holding", "name", "quantity", "cost"], *map(_format_lot, ledger.lots[:MAX_LISTED_ROW_COUNT])]
    rows += [["cash", "", f"{cash.value:f} {cash.unit}".strip(), ""] for cash in ledger.cash]
    lines = ["The piped holdings, without the file's other columns and lines:", _format_csv(rows)]
    if (omitted_count := len(ledger.lots) - MAX_LISTED_ROW_COUNT) > 0:
        lines.append(f"And {omitted_count:,} more rows.")
    return "\n".join([*lines, *ledger.errors[:MAX_LISTED_ROW_COUNT]])


def _format_lot(lot: Lot) -> list[str]:
    cost = ""
    if lot.cost:
        basis = {CostType.TOTAL: "in total", CostType.UNKNOWN: ""}.get(lot.cost_type, "each")
        cost = " ".join(filter(None, [f"{lot.cost.value:f}", lot.cost.unit, basis]))
    return [lot.security.label, lot.security.name, f"{lot.shares:f}", cost]


def _should_mask_cell(cell: str) -> bool:
    """Return whether `cell` holds an account number. A plain number is a quantity, a volume or an amount."""
    return not is_number(cell) and has_account_number(cell)


def _format_csv(rows: Iterable[list[str]], delimiter: str = ",") -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return output.getvalue().rstrip("\n")
