"""Finds the tables in a file, whatever separates their cells and surrounds them."""

import csv
import io
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.portfolio.cells import is_number, is_unit, normalize_cell
from chat_tools.portfolio.columns import SHARES_PATTERN, Role, assign_roles, rank_heading

DELIMITERS, SPACE_DELIMITERS = (",", ";", "\t", "|"), ("  ", " ")
IDENTITY_ROLES = {Role.SYMBOL, Role.ISIN, Role.NAME}
PURCHASE_PATTERN = r"\b(buy|bought|purchase|kauf|achat|compra|acquisto|koop)\b"
SALE_PATTERN = r"\b(sell|sold|sale|verkauf|vente|venta|vendita|venda|verkoop)\b"
PAYMENT_PATTERN = r"\b(dividend[eo]?|deposit|withdrawal|split|reinvest|interest)\b"
ALIGNED_CELL_PATTERN = r"\S+( \S+)*"
MAX_PREAMBLE_LINE_COUNT = 200


class Row(NamedTuple):
    line_number: int
    cells: list[str]
    error: str = ""  # why a line of a list is not an entry
    follows_gap: bool = False  # a blank line separates it from the table's first rows

    def get_cell(self, index: int) -> str:
        return " ".join(self.cells[index].split()) if index < len(self.cells) else ""


@dataclass
class Table:
    header: list[str]
    rows: list[Row] = field(default_factory=list)
    delimiter: str = ","

    @cached_property
    def columns(self) -> dict[Role, list[int]]:
        return assign_roles(self.header)

    @cached_property
    def marker_index(self) -> int | None:
        """In a statement of sections, the column in which each line says "Header", "Data" or "Total"."""
        return next((index for index, cell in enumerate(self.header) if cell.lower() == "header"), None)

    @cached_property
    def unknown_indices(self) -> list[int]:
        return [
            index
            for index in self.remark_indices
            if self.header[index] and not rank_heading(self.header[index])
        ]

    @cached_property
    def remark_indices(self) -> list[int]:
        """The columns that have no role, or the role OTHER."""
        used_indices = {index for indices in self.columns.values() for index in indices}
        return [index for index in range(len(self.header)) if index not in used_indices]

    @cached_property
    def status_indices(self) -> list[int]:
        """The unknown columns that hold statuses, as a cell such as "Owned" shows."""
        return [
            index
            for index in self.unknown_indices
            if any(row.get_cell(index).lower() in ("bought", "owned", "held", "holding") for row in self.rows)
        ]

    @cached_property
    def quantity_indices(self) -> list[int]:
        """The columns, known or not, with a heading that has a word for a number of shares."""
        indices = [*self.columns.get(Role.SHARES, ()), *self.unknown_indices]
        pattern = (
            f"{SHARES_PATTERN.pattern}|drip|remaining|pledged|blocked|locked|restricted|staked|lent|gesperrt"
        )
        return [index for index in indices if re.search(pattern, normalize_cell(self.header[index]))]

    @cached_property
    def _unit_indices(self) -> dict[int, int]:
        """The column that can hold each column's unit: "Cost currency", or the next if it has no heading."""
        indices = {index - 1: index for index, heading in enumerate(self.header) if not heading}
        for index, heading in enumerate(self.header):
            match = re.fullmatch(r"(.+?) ?(currency|ccy|s?wahrung)", normalize_cell(heading))
            if match and (ranked_role := rank_heading(match[1])):
                is_any_cost = ranked_role[0] is Role.COST or match[1] in ("purchase", "einstand")
                for role in (Role.COST, Role.UNIT_COST, Role.TOTAL_COST) if is_any_cost else ranked_role[:1]:
                    indices |= {self.columns[role][0]: index} if role in self.columns else {}
        return indices

    def list_cells(self, row: Row, role: Role) -> list[str]:
        """Return the cells of `row` that have `role`, each joined with the unit in its other column."""
        cells = []
        for index in self.columns.get(role, ()):
            cell, other = row.get_cell(index), row.get_cell(self._unit_indices.get(index, index))
            has_unit = is_unit(other if is_number(cell) else cell)
            cells.append(f"{cell} {other}" if has_unit and is_number(f"{cell} {other}") else cell)
        return cells

    def get_cell(self, row: Row, role: Role) -> str:
        return self.list_cells(row, role)[0] if role in self.columns else ""

    def get_heading(self, role: Role) -> str:
        return self.header[self.columns[role][0]] if role in self.columns else ""

    def get_qualifiers(self, row: Row) -> str:
        """Return the normalized words in the type and status columns of `row`."""
        cells = [*self.list_cells(row, Role.TYPE), *self.list_cells(row, Role.STATUS)]
        return normalize_cell(" ".join(cells))

    def _has_qualifier(self, pattern: str) -> bool:
        return any(re.search(pattern, self.get_qualifiers(row)) for row in self.rows)

    @cached_property
    def has_purchases(self) -> bool:
        return self._has_qualifier(PURCHASE_PATTERN)

    @cached_property
    def is_history(self) -> bool:
        if Role.HISTORY in self.columns or Role.UNIT_COST in self.columns:  # the second: lots and their sales
            return Role.HISTORY in self.columns
        has_payments = Role.DATE in self.columns and self._has_qualifier(PAYMENT_PATTERN)
        return has_payments or self.has_purchases or self._has_qualifier(r"\b(sell|verkauf)\b")

    @cached_property
    def is_holdings(self) -> bool:
        if self.marker_index is not None and "posi" not in normalize_cell(" ".join(self.header)):
            return False
        has_dated_amounts = self.has_ambiguous_quantity and Role.DATE in self.columns
        is_bank_statement = has_dated_amounts and Role.SYMBOL not in self.columns
        has_columns = Role.SHARES in self.columns and not IDENTITY_ROLES.isdisjoint(self.columns)
        return has_columns and not is_bank_statement and not self.is_history

    @cached_property
    def has_ambiguous_quantity(self) -> bool:
        """Whether its quantity has a heading that can also mean money."""
        return normalize_cell(self.get_heading(Role.SHARES)).startswith(("amount", "balance"))


def find_tables(text: str) -> list[Table]:
    """Return the tables in `text`, if any. The first is the preamble, and has no header."""
    start = "\n".join(text.split("\n", MAX_PREAMBLE_LINE_COUNT)[:MAX_PREAMBLE_LINE_COUNT])

    def count_roles(delimiter: str) -> int:
        headers = [row.cells for row in _split_rows(start, delimiter) if _is_header(row.cells)]
        if delimiter == " ":  # any sentence about shares and their price would otherwise be a header
            headers = [cells for cells in headers if len(assign_roles(cells)) == len(cells)]
        return max((len(assign_roles(cells)) for cells in headers), default=0)

    delimiter = max(DELIMITERS, key=count_roles)
    if not count_roles(delimiter) and not count_roles(delimiter := max(SPACE_DELIMITERS, key=count_roles)):
        return []
    tables = [Table([], delimiter=delimiter)]
    is_previous_blank = has_gap = False
    lines, header_line = text.split("\n"), ""
    for row in _split_rows(text, delimiter):
        if _is_header(row.cells) or (is_previous_blank and _is_other_header(row.cells, tables[-1])):
            tables.append(Table(row.cells, delimiter=delimiter))
            has_gap, header_line = False, lines[row.line_number - 1]
        elif any(row.cells):
            has_gap |= is_previous_blank
            if delimiter == "  " and 1 < len(row.cells) < len(tables[-1].header):
                row = row._replace(cells=_align_cells(lines[row.line_number - 1], header_line))
            tables[-1].rows.append(row._replace(follows_gap=has_gap))
        is_previous_blank = not any(row.cells)
    return tables


def _split_rows(text: str, delimiter: str) -> list[Row]:
    if delimiter in SPACE_DELIMITERS:
        lines = enumerate(text.split("\n"), 1)
        return [Row(line_number, re.split(f"{delimiter}+", line.strip())) for line_number, line in lines]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line_number = [], 1
    try:
        for cells in reader:
            rows.append(Row(line_number, [cell.strip() for cell in cells]))
            line_number = reader.line_num + 1
    except csv.Error:
        raise ToolError(f"Line {line_number} is too long, or has an unclosed quote.") from None
    return rows


def _align_cells(line: str, header_line: str) -> list[str]:
    """Return the cells of `line`, in which some are blank, each under the nearest heading."""
    centers = [sum(match.span()) for match in re.finditer(ALIGNED_CELL_PATTERN, header_line)]
    cells = [""] * len(centers)
    for match in re.finditer(ALIGNED_CELL_PATTERN, line):
        distances = [abs(center - sum(match.span())) for center in centers]
        index = distances.index(min(distances))
        cells[index] = f"{cells[index]} {match[0]}".strip()
    return cells


def _is_header(cells: list[str]) -> bool:
    if len(cells) > 2 and "header" in map(str.lower, cells):
        return True
    roles = set() if any(map(is_number, cells)) else set(assign_roles(cells))
    has_key_role = not roles.isdisjoint({Role.SHARES, Role.HISTORY, Role.VALUE})
    return len(roles) >= (2 if has_key_role else 3)


def _is_other_header(cells: list[str], table: Table) -> bool:
    """Return whether `cells` start a table about something other than `table` is."""
    filled_cells = list(filter(None, cells))
    if len(filled_cells) < 2 or any(re.search(r"\d", cell) for cell in filled_cells):
        return False
    return bool(assign_roles(cells)) and len(filled_cells) != sum(map(bool, table.header))
