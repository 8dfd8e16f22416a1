"""Text piped with a question: whether it is the user's holdings, and what the model gets of it."""

import re

from chat_tools.context import Document, get_context
from chat_tools.declare import PipedInput, ToolError
from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.parsing.symbols import COMMON_NAMES
from chat_tools.portfolio.cells import is_number, normalize_cell
from chat_tools.portfolio.documents import MAX_LINE_COUNT, is_structured
from chat_tools.portfolio.ledger import Ledger, Lot
from chat_tools.portfolio.lists import parse_list
from chat_tools.portfolio.personal_data import has_owner_details, is_personal_line, is_symbol
from chat_tools.portfolio.reader import clean_text, parse_holdings
from chat_tools.portfolio.scrubbing import format_ledger, scrub_list, scrub_structured_text, scrub_tables
from chat_tools.portfolio.tables import Table, find_tables

# Words that tell a table of securities from an inventory, which also has names and quantities.
SECURITY_WORD = re.compile(
    r"\b(?:symbo[lo]\w*|simbolo|ticker|isin|cusip|wkn|epic|slice|shares|security|instrument|investment|mkt"
    r"|units held|wertpapier\w*|\w*kurs|pru|aktien?|acciones|azioni|acoes|positions|holdings|portfolio"
    r"|portefeuille|cartera|portafoglio|market value|cost basis|gain)\b"
)
SECURITY_KEY = re.compile(r"""(?i)\b(?:symbol|ticker|isin|cusip|shares|positions|holdings|lots)["']? *:""")
HOLDINGS_HEADING = re.compile(
    r"(?:\b(?:my|our|the|current|i|we|own|hold|have|portfolio|holdings?|positions?|stocks?|shares|etfs?|funds"
    r"|bonds|equities|crypto|investments|brokerage|taxable|account|isa|sipp|roth|ira|pension|mein|depot"
    r"|aktien|mon|portefeuille|mi|cartera|portafoglio|carteira|\w+ s|as of|\d+)\b ?)+"
)
# Words that make a list's numbers something other than what is held.
NOT_HELD_WORD = re.compile(r"\b(?:targets|price target|orders?|watch ?list|wish ?list|ideas|alerts|sold)\b")


def inspect_piped_text(text: str) -> PipedInput | None:
    """Return what the model gets of `text`, and whether it is holdings; or None if it is unrelated."""
    normalized_text = clean_text(text)
    try:
        if is_structured(normalized_text):
            piped_input = _inspect_structured_text(normalized_text)
        elif tables := find_tables(normalized_text):
            piped_input = _inspect_tables(normalized_text, tables)
        else:
            piped_input = _inspect_list(normalized_text)
    except ToolError:  # it is too long or too irregular to be a broker's file
        return None
    if piped_input and piped_input.model_text == normalized_text:
        return piped_input._replace(model_text=text)
    return piped_input


def _inspect_structured_text(text: str) -> PipedInput | None:
    if not SECURITY_KEY.search(text):
        return None
    ledger = _parse_ledger(text)
    scrubbed_text = scrub_structured_text(text)
    if ledger and scrubbed_text != text:
        return PipedInput(format_ledger(ledger), is_document=True)
    return PipedInput(scrubbed_text, is_document=ledger is not None)


def _inspect_tables(text: str, tables: list[Table]) -> PipedInput | None:
    title = normalize_cell(" ".join(cell for row in tables[0].rows for cell in row.cells))
    headers = normalize_cell(" ".join(cell for table in tables for cell in table.header))
    ledger = _parse_ledger(text)
    if not (SECURITY_WORD.search(f"{title} {headers}") or (ledger and _has_mostly_securities(ledger))):
        return _accept_possible_holdings(text) if ledger else None
    if not (ledger or any(map(_has_numeric_row, tables))):  # a line of prose passed for a header
        return None
    scrubbed_text = scrub_tables(text, tables)
    if not ledger or NOT_HELD_WORD.search(title):
        return PipedInput(scrubbed_text, is_document=False)
    # A broker's export may name its owner anywhere, so only what was parsed is sent.
    is_broker_export = scrubbed_text != text or ledger.has_owner_details
    return PipedInput(format_ledger(ledger) if is_broker_export else text, is_document=True)


def _has_numeric_row(table: Table) -> bool:
    full_rows = (row for row in table.rows if len(row.cells) >= len(table.header) > 1)
    return any(is_number(cell) for row in full_rows for cell in row.cells[: len(table.header)])


def _inspect_list(text: str) -> PipedInput | None:
    if text.count("\n") > MAX_LINE_COUNT or not (table := parse_list(text)):
        return None
    ledger = _parse_ledger(text) or Ledger()
    # A faulty entry, such as "AAPL,,150", is still an entry and not a heading.
    faulty_rows = [row for row in table.rows if is_symbol(re.split(r"[\s,;]", row.cells[0])[0])]
    entry_line_numbers = ledger.line_numbers | {
        row.line_number for row in faulty_rows if not has_owner_details(row.cells[0])
    }
    scrubbed_text = scrub_list(text, entry_line_numbers)
    if not ledger.line_numbers:  # no entry is a holding, but they may still be about securities
        return PipedInput(scrubbed_text, is_document=False) if entry_line_numbers else None
    headings = [
        normalize_cell(line)
        for number, line in enumerate(scrubbed_text.split("\n"), 1)
        if number not in entry_line_numbers
        and normalize_cell(line)
        and not re.match(r"\s*# *[A-Z.]+[ ,]+\d", line)
    ]
    has_other_heading = not all(HOLDINGS_HEADING.fullmatch(heading) for heading in headings)
    if has_other_heading or NOT_HELD_WORD.search(normalize_cell(text)):
        return PipedInput(scrubbed_text, is_document=False) if _has_mostly_securities(ledger) else None
    if headings or _has_mostly_securities(ledger) or re.search(r"(?i)\d shares?\b", text):
        return PipedInput(scrubbed_text, is_document=True)
    is_statement = any(map(is_personal_line, text.split("\n")))  # long numbers alone may be any data
    return _accept_possible_holdings(scrubbed_text if is_statement else text)


def _accept_possible_holdings(model_text: str) -> PipedInput:
    """Return the input for names and quantities that may be holdings. They never displace known holdings."""
    context = get_context()
    has_known_holdings = bool(context.portfolio) or context.document != Document()
    return PipedInput(model_text, is_document=not has_known_holdings)


def _parse_ledger(text: str) -> Ledger | None:
    try:
        return parse_holdings(text)
    except ToolError:
        return None


def _has_mostly_securities(ledger: Ledger) -> bool:
    return 2 * sum(map(_is_known_security, ledger.lots)) >= len(ledger.lots)


def _is_known_security(lot: Lot) -> bool:
    """Return whether `lot` names a security, as far as can be told without a search."""
    label = lot.security.label
    is_ticker = is_symbol(label) and not label.isdecimal()
    return bool(lot.security.isin or is_ticker or find_alias(label) or label.lower() in COMMON_NAMES.split())
