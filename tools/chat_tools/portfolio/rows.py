"""Gives each row of a holdings table a role: a lot, cash, a total, a heading or a remark."""

import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal

from chat_tools.parsing.symbol_aliases import find_alias
from chat_tools.parsing.symbols import is_isin
from chat_tools.portfolio import lists
from chat_tools.portfolio.cells import (
    NumberParser,
    find_currency,
    is_empty,
    is_number,
    normalize_cell,
    parse_currency,
)
from chat_tools.portfolio.columns import Role
from chat_tools.portfolio.ledger import Ledger, RowError, mask_cell
from chat_tools.portfolio.lots import build_lot
from chat_tools.portfolio.personal_data import has_account_number, is_personal_line, is_symbol
from chat_tools.portfolio.quantities import parse_shares
from chat_tools.portfolio.records import Record
from chat_tools.portfolio.sections import ACCOUNT_PATTERN, NOT_HELD_PATTERN, Sections, is_excluded_section
from chat_tools.portfolio.summaries import CASH, TOTAL, Summaries
from chat_tools.portfolio.tables import Row, Table
lazy from chat_tools.geo.places import get_user_country

CASH_FUND_PATTERN = rf"\b({CASH}|money|dollar|mmkt|fdic|deposit|sweep)\b|^[a-z]{{3}}xx\b"
CASH_QUALIFIER_PATTERN = (
    r"total|balances?|available|uninvested|free|held|on hand|in|at|and|value|position|core|sweep|vehicle|bank"
    r"|reserves?|equivalents?|investments?|alternatives|money|market|funds?|ftx|savings|settled|dollars?|euros?"
)
TICKER_PATTERN = r"[A-Z]{1,5}([ ./-][A-Z]{1,4})?|[a-z]{1,5}|\d+\.[A-Z]+"
HEADING_PATTERN = r"etfs?|ira|roth|isa|sipp|stocks?|bonds|funds|crypto|cash|tech|other|sold|short"
OWNER_ERROR = "it may name an account or its owner, so it was not looked up; write a holding by its symbol"


class RowReader:
    """Adds the rows of `table` to `ledger`, and their values and totals to `summaries`."""

    def __init__(
        self, table: Table, numbers: NumberParser, ledger: Ledger, summaries: Summaries, sections: Sections
    ) -> None:
        self._table, self._ledger, self._summaries = table, ledger, summaries
        self._records = records = [Record(table, row, numbers) for row in table.rows]
        self._sections = sections
        self._has_summary_rows = any(record.get_text(Role.LEVEL).lower() == "summary" for record in records)
        self._has_values = any(record.has_number(Role.VALUE) for record in records)
        # A name beside several symbols is that of an owner or an account, not of a security.
        self._label_counts = Counter(name for name, _ in {(record.name, record.label) for record in records})

    def read_rows(self) -> None:
        for record in self._records:
            try:
                self._read_record(record)
            except RowError as error:
                self._report_error(record, str(error))
        if self._table.header == lists.HEADER and len(self._table.rows[-1].cells) == 1:
            self._sections.check_footnote(self._table.rows[-1].line_number, self._ledger)
        for index in self._table.unknown_indices:
            if any(is_number(row.get_cell(index)) for row in self._table.rows):
                heading = mask_cell(self._table.header[index])
                self._ledger.notes.append(f"The column “{heading}” was not used.")

    def _report_error(self, record: Record, reason: str) -> None:
        """Add an error for `record`. It reaches the model, so it quotes only a holding's label."""
        label = record.label
        has_number = record.has_number(Role.SHARES, Role.PRICE, Role.VALUE)
        if label and self._has_possible_owner_label(record):
            self._ledger.has_owner_details = True
            label, reason = "", OWNER_ERROR
        elif label and not (is_symbol(label.partition(",")[0]) or find_alias(label) or has_number):
            label, reason = "", lists.NOT_AN_ENTRY
        self._ledger.add_error(record.row.line_number, label, reason)

    def _has_possible_owner_label(self, record: Record) -> bool:
        if has_account_number(record.label) or is_personal_line(record.label):
            return True
        if " " not in record.label or find_alias(record.label):
            return False
        if self._has_values:  # a broker gives one for each real holding
            return not record.has_number(Role.VALUE)
        return bool(re.fullmatch(r"\d{7,}(?<!000)", record.get_text(Role.SHARES)))

    def _read_record(self, record: Record) -> None:
        row, table = record.row, self._table
        has_quantity = record.has_number(Role.SHARES)
        later_lines = [line for cell in row.cells for line in cell.split("\n")[1:] if re.search(r"\d", line)]
        if row.error:
            raise RowError(row.error)
        if any(line.count(table.delimiter) >= sum(map(bool, table.header)) - 1 for line in later_lines):
            raise RowError("a quote is not closed")
        is_detail = self._has_summary_rows and record.get_text(Role.LEVEL).lower() == "lot"
        if is_detail or _is_remark(record) or self._read_heading(record):
            return
        if row.follows_gap and not has_quantity and self._summaries.read_line(row):
            return
        if self._is_excluded(record):
            if has_quantity:
                self._add_omission_note(record, "is marked as not held")
        elif self._is_total(record):
            self._summaries.add_total(row.line_number, record.parse_money(Role.VALUE, record.currency))
        elif any(map(is_number, row.cells[len(table.header) :])):
            raise RowError("it has more cells than the header; put quotes around numbers with commas")
        elif normalize_cell(record.label).startswith("pending") and not has_quantity:
            self._summaries.add_value(row.line_number, record.parse_money(Role.VALUE), is_cash=True)
        elif _is_cash(record):
            self._read_cash(record)
        elif shares := parse_shares(record):
            self._read_lot(record, shares)
        else:
            self._check_empty_row(record)

    def _add_omission_note(self, record: Record, reason: str) -> None:
        symbol = f" ({record.label})" if is_symbol(record.label) else ""
        self._ledger.notes.append(f"Line {record.row.line_number}{symbol} {reason}, and is left out.")

    def _read_heading(self, record: Record) -> bool:
        """Return whether `record` is one cell of prose or a heading. A heading starts a section."""
        text, *other_cells = [cell for cell in record.row.cells if not is_empty(cell)] or [""]
        if other_cells or is_number(text):
            return False
        if self._summaries.read_line(record.row):
            return True
        normalized_text, is_list = normalize_cell(text), self._table.header == lists.HEADER
        is_heading = re.fullmatch(HEADING_PATTERN, normalized_text) or is_excluded_section(text)
        is_title = is_list and record is self._records[0] and not text.isupper()
        if not (is_heading or is_title or text.endswith(":") or self._has_values):
            is_security = re.fullmatch(TICKER_PATTERN, text) or is_isin(text) or find_alias(text)
            is_name = not is_list and Role.SYMBOL not in self._table.columns and text == record.label
            is_prose = re.search(r"\d|( \S+){4}", text)
            if is_security or re.search(r"[,;\t] ?\d", text) or (is_name and not is_prose):
                return False
        self._sections.set_heading(text)
        return True

    def _is_excluded(self, record: Record) -> bool:
        """Return whether `record` is marked as not held. Among trades, "sold" marks a sale instead."""
        sold_cell = record.get_text(Role.SOLD)
        if is_number(sold_cell) and not re.fullmatch(r"\d{8}|[^1-9]*", sold_cell):  # not a date, or zero
            heading = self._table.get_heading(Role.SOLD)
            raise RowError(f"“{heading}” shows that some or all was sold; give only what is held")
        if self._sections.is_excluded:
            return True
        status = normalize_cell(" ".join(self._table.list_cells(record.row, Role.STATUS)))
        is_sold = sold_cell.lower() not in ("", "no", "n", "false", "0") or record.qualifiers == "sold"
        return bool(is_sold or re.search(NOT_HELD_PATTERN, status)) and not self._table.has_purchases

    def _is_total(self, record: Record) -> bool:
        table, label = self._table, record.label
        if table.marker_index is not None:
            return record.row.get_cell(table.marker_index) != "Data"
        normalized_text = normalize_cell(label or next(filter(None, record.row.cells)))
        if not record.has_number(Role.SHARES):
            is_unlabelled = not (label or record.currency or re.search(CASH, normalized_text))
            is_unlabelled &= record.has_number(Role.VALUE)
            has_total_label = re.search(rf"^({TOTAL})\b|\b({TOTAL})$", normalized_text) and not re.search(
                CASH, normalized_text
            )
            return bool(has_total_label or is_unlabelled)
        if not re.fullmatch(
            rf"(grand |account |portfolio |positions )?({TOTAL})( general| value)?", normalized_text
        ):
            return False
        if label and not table.columns.keys() & {Role.SYMBOL, Role.ISIN}:
            self._ledger.notes.append(f"Line {record.row.line_number} was taken as a total, not a company.")
        return label != "SUM"  # a symbol

    def _read_cash(self, record: Record) -> None:
        currency = record.currency or find_currency(record.label)
        normalized_text = normalize_cell(record.label)
        other_tokens = re.sub(
            rf"{ACCOUNT_PATTERN}|\b({CASH}|{CASH_QUALIFIER_PATTERN})\b", "", normalized_text
        ).split()
        if re.search(rf"\b({CASH})\b", normalized_text) and not all(map(parse_currency, other_tokens)):
            raise RowError("it may not be cash that is held; call it “Cash”, or remove it")
        value, quantity = (record.parse_money(role, currency) for role in (Role.VALUE, Role.SHARES))
        cash = value or quantity
        if value and quantity and currency and quantity.value not in (0, 1, value.value):  # it is converted
            cash, value = quantity, replace(value, unit="")
        if normalized_text.startswith("total") and self._ledger.cash:
            self._summaries.read_line(
                Row(record.row.line_number, ["total cash", record.get_text(Role.VALUE)])
            )
            return
        if not cash and any(map(is_number, record.row.cells)):
            raise RowError("no column gives the amount of this cash")
        if record.label == "CASH" and quantity and not (value or currency) and get_user_country() == "CA":
            raise RowError("it is also a fund; write CASH.TO for that, or “Cash” for money")
        if record.has_number(Role.COST) and self._table.header == lists.HEADER:
            raise RowError("it has two amounts; write the cash without a thousands separator")
        if cash and cash.value:
            self._ledger.cash.append(cash)
            self._summaries.add_value(record.row.line_number, value or cash, is_cash=True)
        self._ledger.line_numbers.add(record.row.line_number)

    def _read_lot(self, record: Record, shares: Decimal) -> None:
        if self._has_possible_owner_label(record):  # its label would be sent to Yahoo as a query
            raise RowError(OWNER_ERROR)
        self._sections.check_heading(self._table.header == lists.HEADER)
        lot = build_lot(record, shares, self._sections.normalized_text)
        if (name := lot.security.name) and (self._label_counts[name] > 1 or has_account_number(name)):
            self._ledger.has_owner_details = True
            lot = lot._replace(security=lot.security._replace(name=""))
        self._ledger.lots.append(lot)
        self._ledger.line_numbers.add(lot.line_number)
        value = lot.value and replace(lot.value, unit=lot.value.unit or record.currency)
        self._summaries.add_value(lot.line_number, value)

    def _check_empty_row(self, record: Record) -> None:
        """Accept `record`, which holds nothing, as a remark, a closed position or a watched symbol."""
        columns, label = self._table.columns, record.label
        is_zero = record.has_number(Role.SHARES)
        roles = [Role.VALUE] if is_zero else [Role.VALUE, Role.TOTAL_COST, Role.COST, Role.UNIT_COST]
        has_sum = any(re.search("[1-9]", record.get_text(role)) for role in roles)
        is_watched = self._has_values or (Role.PRICE in columns and Role.VALUE not in columns)
        is_security = re.fullmatch(TICKER_PATTERN, label) or is_isin(label) or Role.SYMBOL not in columns
        if record.has_number(Role.VALUE) and not (is_zero or is_symbol(label)):
            total = record.parse_money(Role.VALUE, record.currency)
            self._summaries.add_possible_total(record.row.line_number, total)
        elif has_sum or (label and is_security and not is_zero and not is_watched):
            raise RowError("it has no quantity")
        elif is_symbol(label):
            self._add_omission_note(record, "has no shares")


def _is_remark(record: Record) -> bool:
    label, has_quantity = record.label, record.has_number(Role.SHARES)
    is_comment = label.startswith("#") and has_quantity
    is_deposit = label.startswith("$$")  # in Yahoo's export
    is_owner = is_personal_line(label) and (
        has_account_number(record.get_text(Role.SHARES)) or not has_quantity
    )
    is_footer = re.fullmatch(r"(account|depot|konto) ?(number|nummer|no|id)", normalize_cell(label))
    is_rule = not any(map(normalize_cell, record.row.cells))
    return bool(is_comment or is_deposit or is_owner or is_footer or is_rule)


def _is_cash(record: Record) -> bool:
    label, name = record.label, normalize_cell(record.name)
    normalized_text = " ".join(word for word in normalize_cell(label).split() if not parse_currency(word))
    price = record.parse_money(Role.PRICE) if record.has_number(Role.PRICE) else None
    if label.endswith("**"):  # Fidelity's mark
        return True
    if price and price.value == 1:
        return bool(parse_currency(label) or re.search(CASH_FUND_PATTERN, f"{normalized_text} {name}"))
    if not record.has_number(Role.SHARES):
        description = f"{normalized_text or normalize_cell(record.row.cells[0])} {record.qualifiers}"
        has_amount = record.has_number(Role.VALUE) or not normalized_text
        return bool(
            parse_currency(label)
            or re.search(rf"\b({CASH})\b", description if has_amount else normalized_text)
        )
    if record.has_number(Role.UNIT_COST) and not re.fullmatch(
        r"\D*[01]([.,]0*)?", record.get_text(Role.UNIT_COST)
    ):
        return False  # USD is a fund's symbol too
    has_cash_label = re.fullmatch(rf"(total )?({CASH})( balance)?", normalized_text) or (
        label and not normalized_text
    )
    has_other_name = name not in ("", normalize_cell(label)) and not re.search(CASH_FUND_PATTERN, name)
    return bool(has_cash_label) and not has_other_name and not price  # CASH is also a symbol
