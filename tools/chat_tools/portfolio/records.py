"""One row of a holdings table, with its cells addressed by role."""

from dataclasses import replace

from chat_tools.portfolio.cells import NumberParser, find_currency, is_empty, is_number, parse_currency
from chat_tools.portfolio.columns import Role
from chat_tools.portfolio.tables import Row, Table
from chat_tools.quantity import Quantity


class Record:
    def __init__(self, table: Table, row: Row, numbers: NumberParser) -> None:
        self.table, self.row, self.numbers = table, row, numbers
        self._cells = {role: table.get_cell(row, role) for role in table.columns}
        self.label = self.get_text(Role.SYMBOL) or self.get_text(Role.ISIN) or self.get_text(Role.NAME)
        self.name = self.get_text(Role.NAME)
        self.currency = parse_currency(self.get_text(Role.CURRENCY))
        self.qualifiers = table.get_qualifiers(row)

    def get_text(self, role: Role) -> str:
        cell = self._cells.get(role, "")
        return "" if is_empty(cell) and cell != "NA" else cell  # NA is a bank's symbol

    def has_number(self, *roles: Role) -> bool:
        return any(is_number(self.get_text(role)) for role in roles)

    def parse_money(self, role: Role, default_currency: str = "") -> Quantity | None:
        """Return the sum under `role`, in the most specific currency that its cell or heading states."""
        if not (money := self.numbers.parse_cell(self.get_text(role))):
            return None
        units = [money.unit, find_currency(self.table.get_heading(role)), default_currency]
        return replace(money, unit=next((unit for unit in units if unit not in ("", "$")), max(units)))
