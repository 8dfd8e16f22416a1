"""The totals and the cash that a file states outside its holdings, and the check of its rows against them."""

import re
from bisect import bisect
from decimal import Decimal
from itertools import accumulate

from chat_tools.formatting import format_number
from chat_tools.portfolio.cells import NumberParser, find_currency, is_number, normalize_cell, parse_currency
from chat_tools.portfolio.columns import Role, rank_heading
from chat_tools.portfolio.ledger import Ledger, RowError
from chat_tools.portfolio.personal_data import is_personal_line
from chat_tools.portfolio.tables import IDENTITY_ROLES, Row, Table
from chat_tools.quantity import Quantity

TOTAL = r"(sub ?)?tota(l|ls|le|al|ux)|(zwischen|gesamt)?summe|gesamt(wert)?|sum|suma|soma|depotwert"
CASH = r"cash|bargeld|barbestand|guthaben|liquiditat|verrechnungskonto|especes|liquidites?|efectivo|liquidez"
CASH += (
    r"|liquidita|contanti|dinheiro|caixa|saldo|contant|solde( especes)?|liquiditeiten|likvida medel|kontanter"
)
TOTAL_KEY = rf"{TOTAL}|((total|account|portfolio|market|stock|holdings|current) )+(value|total)"
CASH_KEY = rf"((total|available|uninvested|free) )?({CASH})"
CASH_KEY += "( (balance|available|held|sweep( vehicle)?|(and )?(cash )?equivalents))?"
DEBT_PATTERN = r"\b(margin (balance|loan|debit)|debit balance|loan|debt|borrowed|kredit)\b"
NO_QUANTITY_ERROR = "it has a value but no quantity"
RELATIVE_TOLERANCE = Decimal("0.001")
MAX_GROUP_SPAN = 50  # a total covers the rows of at most this many subtotals, or all rows


class Summaries:
    def __init__(self, numbers: NumberParser, ledger: Ledger) -> None:
        self._numbers, self._ledger = numbers, ledger
        self._values: list[tuple[int, Quantity | None, bool]] = []  # line number, value, whether it is cash
        self._totals: list[tuple[int, Quantity]] = []
        self._cash_by_key: dict[str, list[tuple[int, Quantity]]] = {}
        self._unlabelled_totals: set[int] = set()  # line numbers
        self._unread_cash_lines: list[int] = []
        self._unused_lines: list[int] = []  # with a key and a number

    def add_value(self, line_number: int, value: Quantity | None, is_cash: bool = False) -> None:
        self._values.append((line_number, value, is_cash))

    def add_total(self, line_number: int, total: Quantity | None) -> None:
        self._totals += [(line_number, total)] if total else []

    def add_possible_total(self, line_number: int, total: Quantity | None) -> None:
        """Add a row that has a value and no quantity. It is an error unless it is the sum of other rows."""
        self.add_total(line_number, total)
        self._unlabelled_totals.add(line_number)

    def read_line(self, row: Row) -> bool:
        """Record `row` if it is like "Total cash: 310.40". Return whether it is a known key and a number."""
        cells = list(filter(None, row.cells))
        keys = [cell for cell in cells if re.fullmatch(CASH_KEY, normalize_cell(cell))]
        if keys and sum(map(is_number, cells)) == 1:  # in any order, and beside any remark
            cells = [keys[0], *filter(parse_currency, cells), *filter(is_number, cells)]
        text = " ".join(cells)
        if not (match := re.fullmatch(r"(\D{1,60}?)[:= ]+((?:[A-Z]{3} )?[^\w\s]{0,3} ?\d.*)", text)):
            return False
        key = " ".join(word for word in normalize_cell(match[1]).split() if not parse_currency(word))
        is_cash, is_total = re.fullmatch(CASH_KEY, key), re.fullmatch(TOTAL_KEY, key)
        if not is_number(match[2]):
            self._unread_cash_lines += [row.line_number] if is_cash else []
            return False
        if (is_cash or is_total) and (money := self._numbers.parse_cell(match[2])):
            entry = (row.line_number, Quantity(money.value, money.unit or find_currency(match[1])))
            (self._cash_by_key.setdefault(key, []) if is_cash else self._totals).append(entry)
        if re.search(DEBT_PATTERN, key) and re.search("[1-9]", match[2]):
            self._ledger.add_error(row.line_number, "", "it may be a debt; write one as “Cash: -500 USD”")
        elif not (is_cash or is_total or rank_heading(key) or is_personal_line(text)):
            self._unused_lines.append(row.line_number)
        return bool(is_cash or is_total or (rank_heading(key) and not match[1].isupper()))

    def read_table(self, table: Table) -> None:
        """Read `table`, which is the preamble or is about something other than holdings or trades."""
        has_cash_heading = re.search(rf"\b({CASH})\b", normalize_cell(" ".join(table.header)))
        cash_indices = [
            at for at, cell in enumerate(table.header) if re.fullmatch(CASH_KEY, normalize_cell(cell))
        ]
        lists_securities = Role.VALUE in table.columns and not IDENTITY_ROLES.isdisjoint(table.columns)
        for row in table.rows:
            try:
                has_number = any(map(is_number, row.cells))
                if cash_indices and has_number:
                    currency = table.get_cell(row, Role.CURRENCY)
                    self.read_line(Row(row.line_number, ["cash", currency, row.get_cell(cash_indices[0])]))
                elif table.get_cell(row, Role.TYPE).lower() == "cash" and Role.VALUE in table.columns:
                    self.read_line(Row(row.line_number, ["cash", table.get_cell(row, Role.VALUE)]))
                elif self.read_line(row) or not has_number or table.marker_index is not None:
                    continue
                elif has_cash_heading or re.search(rf"\b({CASH})\b", normalize_cell(row.cells[0])):
                    self._unread_cash_lines.append(row.line_number)
                elif lists_securities:
                    raise RowError("its table has no quantity column")
            except RowError as error:
                self._ledger.add_error(row.line_number, "", error)

    def reconcile_rows(self) -> None:
        """Add the stated cash to the ledger if no row gave any, then check each total against the rows."""
        ledger = self._ledger
        # A total cash covers the other keys. Without one, the first key does.
        keys = sorted(self._cash_by_key, key=lambda key: not key.startswith("total"))
        if keys and not ledger.cash:
            for line_number, cash in self._cash_by_key[keys.pop(0)]:
                ledger.cash += [cash] if cash.value else []
                self.add_value(line_number, cash, is_cash=True)
        elif not ledger.cash and self._unread_cash_lines:
            reason = "its cash cannot be read; write it as “Cash: 500 USD”"
            ledger.add_error(self._unread_cash_lines[0], "", reason)
        amounts = {*(cash.value for cash in ledger.cash), *accumulate(cash.value for cash in ledger.cash)}
        first_row_number = min(ledger.line_numbers)
        for key in keys if len({cash.unit for cash in ledger.cash}) == 1 else ():
            for line_number, cash in self._cash_by_key[key]:
                is_summary = key.startswith("total") or line_number < first_row_number
                if cash.value and not (is_summary and cash.value in amounts) and "available" not in key:
                    ledger.add_error(line_number, "", "other lines give cash too; make each balance a row")
        if unused_lines := [number for number in self._unused_lines if number not in ledger.line_numbers]:
            ledger.notes.append(f"The number on line {unused_lines[0]} was not used.")
        units = {value and value.unit for _, value, _ in self._values}
        units |= {total.unit for _, total in self._totals}
        if not ledger.errors and None not in units and len(units - {"", "$"}) <= 1:
            self._check_totals()
        else:
            for line_number in sorted(self._unlabelled_totals):
                ledger.add_error(line_number, "", NO_QUANTITY_ERROR)

    def _check_totals(self) -> None:
        """Report each total that is not the sum of all rows or of adjacent groups, with or without cash."""
        values = sorted((number, value.value, is_cash) for number, value, is_cash in self._values if value)
        totals = sorted((number, total.value) for number, total in self._totals)
        line_numbers = [line_number for line_number, _, _ in values]
        boundaries = [bisect(line_numbers, line_number) for line_number, _ in totals]
        all_sums = [Decimal(0), *accumulate(value for _, value, _ in values)]
        security_sums = [Decimal(0), *accumulate(value * (not is_cash) for _, value, is_cash in values)]
        for index, (line_number, total) in enumerate(totals):
            neighbours = [0, *boundaries[max(0, index - MAX_GROUP_SPAN) : index + MAX_GROUP_SPAN], -1]
            ranges = [(0, -1), *((boundaries[index], other) for other in neighbours)]
            sums = (part[end] - part[start] for part in (all_sums, security_sums) for start, end in ranges)
            tolerance = 1 + abs(total) * RELATIVE_TOLERANCE
            if all(abs(abs(group_sum) - abs(total)) > tolerance for group_sum in sums):
                stated, actual = format_number(total), format_number(all_sums[-1])
                reason = f"its total is {stated}, but the rows add up to {actual}"
                reason += "; add the missing row or cash"
                is_labelled = line_number not in self._unlabelled_totals
                self._ledger.add_error(line_number, "", reason if is_labelled else NO_QUANTITY_ERROR)
