"""What a holdings file states, before any listing is looked up."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from chat_tools.formatting import truncate_text
from chat_tools.parsing.symbols import is_isin
from chat_tools.quantity import Quantity


class RowError(Exception):
    """The reason that a row cannot be valued, as a clause."""


class Security(NamedTuple):
    label: str  # its symbol, or else its ISIN or name
    isin: str = ""
    name: str = ""
    currency: str = ""
    exchange: str = ""
    country: str = ""  # of the company or the listing


class CostType(Enum):
    TOTAL = auto()
    UNIT = auto()
    UNKNOWN = auto()  # a column called just "Cost"
    UNLABELLED = auto()  # the number after a list's quantity, which should be a unit cost


class Lot(NamedTuple):
    """One row. A sum's unit is empty if the file does not state it, and "$" for any dollar."""

    line_number: int
    security: Security
    shares: Decimal  # negative for a sale or a short position
    price: Quantity | None = None  # when the file was written
    value: Quantity | None = None
    cost: Quantity | None = None
    cost_type: CostType = CostType.TOTAL
    fees: Decimal = Decimal(0)
    is_sale: bool = False
    date: str = ""
    section: str = ""  # the normalized words of the heading above it


@dataclass
class Ledger:
    lots: list[Lot] = field(default_factory=list)
    cash: list[Quantity] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # any one of them prevents a total
    notes: list[str] = field(default_factory=list)
    currency: str = ""  # in which the file reports
    is_english: bool = True
    mentioned_currencies: set[str] = field(default_factory=set)  # in titles and remarks
    line_numbers: set[int] = field(default_factory=set)  # of the lines that gave lots or cash
    has_owner_details: bool = False  # a row or a name was omitted because it may identify the owner

    def add_error(self, line_number: int, label: str, reason: object) -> None:
        subject = f"Line {line_number} ({mask_cell(label)})" if label else f"Line {line_number}"
        self.errors.append(f"{subject}: {str(reason).removesuffix('.')}.")


def mask_cell(cell: str) -> str:
    """Return `cell` for a message that a model reads: short, and without a possible account number."""
    if is_isin(cell) or re.fullmatch(r"\d{4,6}\.[A-Z]{1,3}", cell):
        return cell
    return truncate_text(re.sub(r"\d(?:[ -]?\d){5,}|(?<=\.\.\.)\d+", "…", cell), 40)
