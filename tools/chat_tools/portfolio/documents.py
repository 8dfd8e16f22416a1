"""Converts holdings in YAML or JSON to tables, and an Excel workbook to text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

lazy import openpyxl
lazy import yaml

from chat_tools.declare import ToolError
from chat_tools.portfolio import lists
from chat_tools.portfolio.cells import find_currency, is_number, parse_currency
from chat_tools.portfolio.columns import Role, assign_roles
from chat_tools.portfolio.personal_data import is_symbol
from chat_tools.portfolio.sections import OWNED_PATTERN
from chat_tools.portfolio.tables import IDENTITY_ROLES, Row, Table

MAX_STRUCTURED_LENGTH = 1_000_000
MAX_WORKBOOK_BYTES = 50_000_000  # uncompressed
MAX_LINE_COUNT = 50_000
NEXT_PAGE_PATTERN = r"(?i)has_?(more|next\w*)=true|next_?(page\w*|cursor)=(?!null$).+"
STRUCTURE_PATTERN = (
    r"\A\s*(\{|\[\s*\{)|^ *(- +)?(symbol|ticker|isin|quantity|shares|unit_cost) *:|^ *- +name *:"
)


def is_structured(text: str) -> bool:
    return bool(re.search(STRUCTURE_PATTERN, text, re.MULTILINE))


def parse_structure(text: str) -> tuple[list[Table], str]:
    """Return a table for each holding or balance in the YAML or JSON `text`, and its top-level `currency`."""
    if len(text) > MAX_STRUCTURED_LENGTH:
        raise ToolError(f"Holdings in YAML or JSON can have at most {MAX_STRUCTURED_LENGTH:,} characters.")
    try:
        root = yaml.compose(text.expandtabs(2), yaml.BaseLoader)
        return list(_iter_tables(root, [], {}, set())), parse_currency(_get_scalars(root).get("currency", ""))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        location = f" at line {mark.line + 1}" if mark else ""
        raise ToolError(f"The holdings are not valid YAML or JSON{location}; check the layout.") from None


def _iter_tables(node: Any, path: list[str], identity: dict[str, str], visited: set[int]) -> Iterator[Table]:
    """Yield the tables in `node`, whose ancestors have the keys `path` and name the security `identity`."""
    if node is None or node.id == "scalar" or id(node) in visited:
        return
    visited.add(id(node))
    if node.id == "sequence":
        for item in node.value:
            yield from _iter_tables(item, path, identity, visited)
        return
    scalars = _get_scalars(node)
    columns = assign_roles(list(scalars))
    has_identity = columns.keys() & {Role.SYMBOL, Role.ISIN}
    scalars = {key: identity[key] for key in identity if key == "currency" or not has_identity} | scalars
    if Role.SHARES in columns:  # any lots inside it are already counted, but a mapping can name its security
        for key, child in node.value:
            scalars = _get_scalars(child) | scalars
            if key.value in ("exit", "sale", "sold") and child.id == "mapping":
                scalars["status"] = key.value
        path = path[:-1] if path[-1:] == ["lots"] and len(path) > 1 and is_symbol(path[-2]) else path
        if path and is_symbol(path[-1]) and not re.search(OWNED_PATTERN, path[-1].lower()):
            scalars, path = {"symbol": path[-1]} | scalars, path[:-1]
        elif IDENTITY_ROLES.isdisjoint(assign_roles(list(scalars))) and path:
            scalars["name"] = path[-1]
        yield _build_table(node, path, scalars)
        return
    own_identity = {
        key: scalars[key] for key in scalars if assign_roles([key]).keys() & {Role.SYMBOL, Role.ISIN}
    }
    has_currency = "currency" in scalars and (path or own_identity)  # the root's is for reporting
    account_currency = {"currency": scalars["currency"]} if has_currency else {}
    if any(re.fullmatch(NEXT_PAGE_PATTERN, f"{key}={value}") for key, value in scalars.items()):
        raise ToolError("The holdings are one page of a longer reply; give all of its pages as one list.")
    path = [*path, scalars["name"]] if "name" in scalars and not own_identity else path  # of an account
    tables = []
    for key, child in node.value:
        is_quantity = child.id == key.id == "scalar" and is_number(child.value) and not own_identity
        if is_quantity and _is_holding_key(key.value, path):
            entry = dict.fromkeys(lists.HEADER, "") | {
                "Holding": re.sub("(?<=cash)(?=[A-Z])", " ", key.value),
                "Quantity": child.value,
            }
            entry["Currency"] = scalars.get("currency", "")
            tables.append(_build_table(child, path, entry))
        tables += _iter_tables(child, [*path, str(key.value)], own_identity | account_currency, visited)
    yield from tables or ([_build_table(node, path, scalars | {"quantity": ""})] if own_identity else [])


def _is_holding_key(key: str, path: list[str]) -> bool:
    """Return whether a number under `key` is a holding, as in {"AAPL": 10}, or cash."""
    is_in_holdings = bool(path) and path[-1].lower() in ("holdings", "positions", "stocks", "cash")
    return is_symbol(key) or is_in_holdings or "cash" in key.lower()


def _build_table(node: Any, path: list[str], scalars: dict[str, str]) -> Table:
    """Return a table with `scalars` as its one entry, under a heading that lists `path`."""
    line_number = node.start_mark.line + 1
    heading = Row(line_number, [f"{' '.join(path[-4:])}:"])
    return Table(list(scalars), [heading, Row(line_number, list(scalars.values()))])


def _get_scalars(node: Any) -> dict[str, str]:
    pairs = node.value if node is not None and node.id == "mapping" else []
    scalars = {key.value: value.value.strip() for key, value in pairs if key.id == value.id == "scalar"}
    if "symbol" in scalars:  # the spellings of a coin in the program "ticker"
        scalars["symbol"] = re.sub(r"\.(X|CB)$", "-USD", scalars["symbol"])
    return scalars


def convert_workbook(data: bytes) -> str:
    """Return the visible sheets of the .xlsx file `data` as CSV. Of several, each follows its title."""
    output = io.StringIO()
    writer = csv.writer(output, delimiter="\t", lineterminator="\n")
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
            raise ToolError(f"The workbook is over the limit of {MAX_WORKBOOK_BYTES:,} bytes, uncompressed.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs declare the wrong ones
                writer.writerows([[], [f"{sheet.title}:"]] if len(sheets) > 1 else [])
                rows = islice(sheet.iter_rows(), MAX_LINE_COUNT + 1)
                writer.writerows(map(_format_cell, row) for row in rows)
    except zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError, OSError:
        raise ToolError("The file is not a readable .xlsx workbook; save it again, or as CSV.") from None
    return output.getvalue()


def _format_cell(cell: Any) -> str:
    """Return `cell` as text, with any currency of its format, and marked if it is struck through."""
    if cell.value is None:
        return ""
    text = str(cell.value)
    if isinstance(cell.value, float):  # four decimal places or more make its point unambiguous
        text = re.sub(r"(?<=\.\d{4})(\d*?)0+$", r"\1", f"{cell.value:.10f}")
    if cell.data_type == "n":
        currency = find_currency(cell.number_format.replace("[$-", "").replace("[$", " "))
        text += "%" if "%" in cell.number_format else f" {currency}".rstrip()
    return f"~~{text}~~" if cell.font.strike else text
