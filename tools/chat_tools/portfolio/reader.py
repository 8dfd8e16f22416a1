"""Parses the text of a holdings file into a ledger, in which every line has a role or an error."""

import re
import unicodedata
from dataclasses import replace

from chat_tools.declare import ToolError
from chat_tools.parsing.symbols import is_isin
from chat_tools.portfolio.cells import CODES, NumberParser, find_currency, normalize_cell, parse_currency
from chat_tools.portfolio.columns import Role
from chat_tools.portfolio.documents import MAX_LINE_COUNT, is_structured, parse_structure
from chat_tools.portfolio.ledger import Ledger
from chat_tools.portfolio.lists import parse_list
from chat_tools.portfolio.rows import RowReader
from chat_tools.portfolio.sections import Sections, check_duplicates
from chat_tools.portfolio.summaries import Summaries
from chat_tools.portfolio.tables import Table, find_tables

MAX_LINE_LENGTH = 10_000
REQUIRED_INPUT = "a symbol and a quantity on each line, or positions under the headings Symbol and Quantity"
ENGLISH_PATTERN = "(?i)quantity|qty|shares|units|amount|held|position|owned|holding|count|balance|number"
NUMBER_ROLES = (Role.SHARES, Role.VALUE, Role.TOTAL_COST, Role.COST, Role.UNIT_COST, Role.PRICE, Role.FEES)
STATED_CURRENCY_PATTERN = r"(?i)\b(?:amounts|values|figures|costs|betr[äa]ge) (?:are )?in ([a-z]{3}\b|[€£])"
CURRENCY_NAMES = {"euros": "EUR", "pounds": "GBP", "sterling": "GBP", "canadian": "CAD"}
HTML_COMMENT_PATTERN = r"(?s)<!--(?:(?!<!--).)*?-->"
NOISE_PATTERN = r"(?m)^```.*|^sep=.$|\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff`]"


def parse_holdings(text: str) -> Ledger:
    text = re.sub(HTML_COMMENT_PATTERN, lambda comment: "\n" * comment[0].count("\n"), clean_text(text))
    if text.count("\n") > MAX_LINE_COUNT:
        raise ToolError(f"The holdings are over the limit of {MAX_LINE_COUNT:,} lines; give positions only.")
    ledger = Ledger()
    if is_structured(text):
        tables, ledger.currency = parse_structure(text)
        numbers = NumberParser(["0.5"])  # both formats have a decimal point
    elif max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
        raise ToolError(f"A line is over the limit of {MAX_LINE_LENGTH:,} characters; give {REQUIRED_INPUT}.")
    else:
        tables = find_tables(text) or list(filter(None, [parse_list(text)]))
        holdings_tables = [table for table in tables if table.is_holdings]
        ledger.is_english = all(
            re.search(ENGLISH_PATTERN, table.get_heading(Role.SHARES)) for table in holdings_tables
        )
        numbers = _create_number_parser(holdings_tables, ledger.is_english)
    summaries = Summaries(numbers, ledger)
    sections = Sections()
    for table in tables:
        if table.is_holdings:
            _check_currency_signs(table)
            RowReader(table, numbers, ledger, summaries, sections).read_rows()
            continue
        if not table.is_history:
            summaries.read_table(table)
        for row in table.rows:  # the last of them can be the next table's title
            first_cell, *other_cells = filter(None, row.cells)
            sections.set_heading("" if other_cells else first_cell)
    if not (ledger.lots or ledger.cash):
        raise _build_empty_error(tables, ledger)
    summaries.reconcile_rows()
    check_duplicates(ledger)
    _apply_stated_currency(text, ledger)
    ledger.mentioned_currencies = _find_mentioned_currencies(text, tables, ledger)
    _add_security_details(tables, ledger)
    ledger.currency = ledger.currency or _find_account_currency(tables, ledger)
    has_price = any(Role.PRICE in table.columns for table in tables if table.is_holdings)
    if has_price and not any(lot.cost or lot.price for lot in ledger.lots):
        ledger.notes.append(
            "The price column was not taken as a cost; if it is one, call it “Purchase price”."
        )
    ledger.notes += numbers.notes
    return ledger


def clean_text(text: str) -> str:
    """Return `text` without controls, footnote marks, Markdown emphasis or look-alikes, on the same lines."""
    text = unicodedata.normalize("NFKC", re.sub("[¹²³⁰⁴-⁹†‡]", "", text)).replace("−", "-")
    text = re.sub(NOISE_PATTERN, "", re.sub(r"\r\n?", "\n", text))
    return re.sub(r"(?<![\w*])(\*\*?|__)([\w$€£][^\n*|]{0,80}?)\1(?![\w*])", r"\2", text)


def _create_number_parser(tables: list[Table], is_english: bool) -> NumberParser:
    cells = (table.get_cell(row, role) for table in tables for row in table.rows for role in NUMBER_ROLES)
    has_decimal_point = is_english and all(table.delimiter != ";" for table in tables)
    return NumberParser(cells, "." if has_decimal_point else "")


def _check_currency_signs(table: Table) -> None:
    """Raise ToolError if a heading has a sign that is not a known currency's, as after a wrong decoding."""
    for heading in table.header:
        signs = re.findall(r"\(([^\x00-\x7f]{1,3})\)", heading)
        if signs and not parse_currency(signs[0]) and not find_currency(heading):
            raise ToolError(
                f"“{signs[0]}” in the header is not a known currency; write its code, or save as UTF-8."
            )


def _build_empty_error(tables: list[Table], ledger: Ledger) -> ToolError:
    if ledger.errors and any(table.is_holdings for table in tables):
        return ToolError(f"No holding could be read. {' '.join(ledger.errors[:3])}")
    if any(table.is_history for table in tables) and not any(table.is_holdings for table in tables):
        return ToolError(f"This is a transaction history, not a list of holdings; give {REQUIRED_INPUT}.")
    return ToolError(f"No holdings were found there; give {REQUIRED_INPUT}.")


def _apply_stated_currency(text: str, ledger: Ledger) -> None:
    """Apply the currency of a line such as "All amounts in GBP" to the costs in `ledger` that have none."""
    codes = {parse_currency(code) for code in re.findall(STATED_CURRENCY_PATTERN, text)} - {""}
    if len(codes) == 1:
        ledger.currency = codes.pop()
        for index, lot in enumerate(ledger.lots):
            if lot.cost and not lot.cost.unit and not lot.price:
                ledger.lots[index] = lot._replace(cost=replace(lot.cost, unit=ledger.currency))


def _find_mentioned_currencies(text: str, tables: list[Table], ledger: Ledger) -> set[str]:
    """Return the currencies in the titles, remarks and comments of `text`."""
    other_rows = (row for table in tables for row in table.rows if row.line_number not in ledger.line_numbers)
    codes = {code for row in other_rows for cell in row.cells for code in re.findall(r"\b[A-Z]{3}\b", cell)}
    codes |= set(re.findall(r"# .{0,40}?\b([A-Z]{3})\b", text))
    lower_text = text.lower()
    codes |= {code for name, code in CURRENCY_NAMES.items() if f" in {name}" in lower_text}
    return codes & CODES


def _add_security_details(tables: list[Table], ledger: Ledger) -> None:
    """Add the ISINs, names and exchanges that a statement gives for its symbols in a separate table."""
    details = {}
    for table in tables:
        for row in table.rows if not (table.is_holdings or table.is_history) else ():
            if is_isin(isin := table.get_cell(row, Role.ISIN)):
                name, exchange = table.get_cell(row, Role.NAME), table.get_cell(row, Role.EXCHANGE)
                details[table.get_cell(row, Role.SYMBOL)] = isin, name, exchange
    for index, lot in enumerate(ledger.lots):
        if lot.security.label in details and not lot.security.isin:
            isin, name, exchange = details[lot.security.label]
            security = lot.security._replace(isin=isin, name=name, exchange=exchange)
            ledger.lots[index] = lot._replace(security=security)


def _find_account_currency(tables: list[Table], ledger: Ledger) -> str:
    """Return the currency of a "Base Currency" line, a heading such as "Value in EUR", or every value."""
    rows = (row for table in tables if not table.is_holdings for row in table.rows)
    base_rows = (row for row in rows if "base currency" in map(normalize_cell, row.cells))
    codes = [parse_currency(cell) for row in base_rows for cell in row.cells]
    codes += [find_currency(heading) for table in tables if table.is_holdings for heading in table.header]
    value_units = {lot.value.unit for lot in ledger.lots if lot.value}
    codes += value_units if len(value_units) == 1 else []
    return next((code for code in codes if len(code) == 3 and code != "GBX"), "")
