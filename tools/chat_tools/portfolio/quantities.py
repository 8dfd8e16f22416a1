"""Parses a row's quantity, and checks that no other cell or heading changes what it counts."""

import re
from decimal import Decimal

from chat_tools.portfolio.cells import find_currency, is_empty, normalize_cell
from chat_tools.portfolio.columns import Role
from chat_tools.portfolio.ledger import RowError, mask_cell
from chat_tools.portfolio.records import Record
from chat_tools.portfolio.sections import ACCOUNT_PATTERN
from chat_tools.portfolio.tables import PURCHASE_PATTERN, SALE_PATTERN

OTHER_UNIT_PATTERN = rf"[(\[](?!{ACCOUNT_PATTERN}|shares|units|quantity|qty|no\b|#|st|pcs|株|total|held|net)"
HELD_PATTERN = (
    r"l|long|open|active|held|hold|holding|own|owned|current|vested|settled|filled|yes|true|shares?|units?"
)
SHORT_PATTERN = r"\bshorts?\b(?! (term|duration|dated))"
DERIVATIVE_PATTERN = r"\b(options?|opt|calls?|puts?|futures?|fut|warrants?|cfds?|forex|optionsschein)\b"
DERIVATIVE_NAME_PATTERN = r"\b(calls?|puts?|turbo (long|short|bull|bear))\b"
BOND_PATTERN = r"\b(bonds?|bills?|anleihen?)\b"
WARNING_PATTERN = (
    r"\b(sold|closed|exited|verkauft|vendu|vendido|venduto|verkocht|unvested|vest(s|ing)|watch\w*|wish ?list"
    r"|stock options?|preferred|adrs?|demo|paper|limit order|not filled|pending|transferred to"
    r"|oz|ounces?|grams?|sats|satoshis?|physical)\b"
    r"|^(sell|short|call|put|options?|(sub)?total|combined|all( accounts)?)$"
)
# A whole number, a ratio, a date, a percentage, a letter or a negation. A price has decimals or a currency.
MODIFIER_PATTERN = r"(?i)[-+]?(?!0$)\d+([:/-]\d+)*|\d\d?\.\d\d?\.\d+|\d+ ?%|[a-z]|no|false|nein|non"
COUNT_PATTERN = r"(?<![\w$€£/.,-])(?!(19|20)\d\d\b|40[13]|529)\d+(?![\w%/.,]|-\d)"  # not a date or a price
NOTES_PATTERN = r"(?i)not[eia]|comment|remark|memo"
FLAG_PATTERN = (
    r"(is ?)?((short|watch\w*|wish\w*)=(true|yes|y|x|1)|(own|vested|active|current)=(false|no|n|0))"
)


def parse_shares(record: Record) -> Decimal:
    """Return the quantity in `record`: that of its one column, or the sum of one for each account."""
    table, cell = record.table, record.get_text(Role.SHARES)
    heading = table.get_heading(Role.SHARES)
    cells = {table.header[index]: record.row.get_cell(index) for index in table.quantity_indices}
    cells[heading] = cell
    if table.header.count(heading) > 1:
        raise RowError(f"two columns are called “{mask_cell(heading)}”; put one table under the other")
    if all(re.search(ACCOUNT_PATTERN, normalize_cell(key)) for key in cells):
        quantities = filter(None, map(record.numbers.parse_cell, cells.values()))
        return sum((quantity.value for quantity in quantities), Decimal(0))
    expected = _calculate_implied_shares(record)
    if not (quantity := record.numbers.parse_cell(cell, expected)):
        return Decimal(0)
    if quantity.unit or find_currency(heading):
        raise RowError(f"“{mask_cell(cell)}” is a sum of money; give the number of shares")
    if expected:  # the price and the value will verify it
        return quantity.value
    title = mask_cell(heading)
    if others := [key for key, other in cells.items() if other != cell and re.search("[1-9]", other)]:
        raise RowError(f"“{title}” and “{mask_cell(others[0])}” are both quantities; keep one column")
    if re.search(OTHER_UNIT_PATTERN, heading.lower()):
        raise RowError(f"“{title}” is not a number of shares; give one under “Quantity”")
    has_other_sum = table.columns.keys() & {Role.VALUE, Role.TOTAL_COST, Role.UNIT_COST, Role.COST}
    is_crypto = table.get_heading(Role.NAME).lower() in ("coin", "crypto")
    if table.has_ambiguous_quantity and not (has_other_sum or is_crypto):
        raise RowError(f"“{title}” could be money or shares; if it is shares, call that column “Quantity”")
    return quantity.value


def _calculate_implied_shares(record: Record) -> Decimal:
    """Return the value in `record` divided by its price, or 0 if it lacks either."""
    if not (record.has_number(Role.VALUE) and record.has_number(Role.PRICE)):
        return Decimal(0)
    value, price = record.parse_money(Role.VALUE), record.parse_money(Role.PRICE)
    return value.value / price.value if value and price and price.value else Decimal(0)


def check_unverified_cells(record: Record) -> None:
    """Raise RowError if no value verifies the quantity in `record`, and an unread cell may change it."""
    table, shares = record.table, record.get_text(Role.SHARES)
    for index in () if record.has_number(Role.VALUE) else table.remark_indices:
        cell, heading = record.row.get_cell(index), mask_cell(table.header[index])
        if index in table.unknown_indices and cell != shares and re.fullmatch(MODIFIER_PATTERN, cell):
            raise RowError(f"the column “{heading}” may change what is held; remove it, or call it “Notes”")
        if re.search(NOTES_PATTERN, heading) and " " in cell and re.search(COUNT_PATTERN, cell):
            raise RowError(f"a number in its “{heading}” may change the quantity; remove that number")


def check_instrument(record: Record, qualifiers: str) -> None:
    """Raise RowError if `record` or its `qualifiers` describe a derivative or a single bond."""
    description = normalize_cell(f"{record.label} {record.name}")
    is_fund = re.search(r"etf|fund", f"{qualifiers} {description}")
    has_option_symbol = re.search(r"\d\d/\d\d/\d{4}|\d{6}[CP]\d", record.label)
    has_option_name = re.search(DERIVATIVE_NAME_PATTERN, description) and " " in record.name
    terms = record.table.list_cells(record.row, Role.CONTRACT)
    has_terms = any(not is_empty(term) and not re.fullmatch(r"[01]([.,]0*)?", term) for term in terms)
    has_coupon = re.search(r"\d ?%.*\b20\d\d\b", record.name)
    is_bond = (has_coupon or re.search(BOND_PATTERN, qualifiers)) and not record.has_number(Role.VALUE)
    has_derivative_type = re.search(DERIVATIVE_PATTERN, qualifiers.replace("stocks options", ""))
    is_derivative = has_option_symbol or has_terms or has_derivative_type
    if is_derivative or (not is_fund and (has_option_name or is_bond)):
        raise RowError("options, futures and bonds cannot be priced")


def check_status(record: Record) -> None:
    """Raise RowError if `record` has a status that is not understood, under any heading."""
    table = record.table
    statuses = table.list_cells(record.row, Role.STATUS)
    if table.has_purchases and not statuses:
        statuses = table.list_cells(record.row, Role.TYPE)[-1:]
    statuses += map(record.row.get_cell, table.status_indices)
    for status in statuses:
        normalized_text = normalize_cell(status)
        is_trade = re.search(f"{PURCHASE_PATTERN}|{SALE_PATTERN}|{SHORT_PATTERN}", normalized_text)
        if normalized_text and not (is_trade or re.fullmatch(HELD_PATTERN, normalized_text)):
            reason = f"“{mask_cell(status)}” is not a purchase, a sale or a position"
            raise RowError(f"{reason}; remove that row or column")
    for index in table.remark_indices:
        heading, normalized_text = (
            normalize_cell(table.header[index]),
            normalize_cell(record.row.get_cell(index)),
        )
        is_verified_class = record.has_number(Role.VALUE) and re.search(r"preferred|adr", normalized_text)
        if (re.search(WARNING_PATTERN, normalized_text) and not is_verified_class) or re.fullmatch(
            FLAG_PATTERN, f"{heading}={normalized_text}"
        ):
            reason = f"its “{mask_cell(table.header[index])}” may mean that these are not shares held"
            raise RowError(f"{reason}; remove that row or column")
