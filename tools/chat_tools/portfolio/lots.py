"""Builds a lot from a row that holds a security."""

import re
from dataclasses import replace
from decimal import Decimal

from chat_tools.parsing.currencies import HUNDREDTHS
from chat_tools.parsing.symbols import is_isin
from chat_tools.portfolio import lists
from chat_tools.portfolio.columns import Role
from chat_tools.portfolio.ledger import CostType, Lot, RowError, Security
from chat_tools.portfolio.quantities import (
    SHORT_PATTERN,
    check_instrument,
    check_status,
    check_unverified_cells,
)
from chat_tools.portfolio.records import Record
from chat_tools.portfolio.tables import SALE_PATTERN
from chat_tools.quantity import Quantity

# A price under any other heading may be a cost, unless the row has a value too.
CURRENT_PRICE_PATTERN = r"(?i)last|latest|current|mark|clos|ltp|cmp|akt|actual|atual|dernier|ultimo"
SYMBOL_AND_NAME_PATTERN = (  # "ETH (Ethereum)" or "Apple (AAPL)", but not "Shell (ADR)"
    r"(?P<first>[A-Z.-]{1,8}) \((?P<suffix>.*[a-z].*)\)"
    r"|(?P<prefix>.+) \((?!(?:[AG]DR|ETF|ISA|IRA|SIPP|ACC|DIST|INC|U[SK]|USD|EUR|GBP)\))"
    r"(?P<last>[A-Z][A-Z.-]{1,7})\)"
)


def build_lot(record: Record, shares: Decimal, section: str) -> Lot:
    """Return the lot of `shares` in `record`, which is under a heading with the words `section`."""
    qualifiers = f"{record.qualifiers} {section}"
    check_instrument(record, qualifiers)
    check_status(record)
    check_unverified_cells(record)
    currency = record.currency
    price = record.parse_money(Role.PRICE, currency) if record.has_number(Role.PRICE) else None
    value = record.parse_money(Role.VALUE) if record.has_number(Role.VALUE) else None
    if price and not currency and price.unit not in HUNDREDTHS:
        currency = price.unit
    cost, cost_type = _parse_cost(record, currency)
    fees = record.parse_money(Role.FEES)
    is_sale = bool(re.search(SALE_PATTERN, qualifiers))
    is_current = value or re.search(CURRENT_PRICE_PATTERN, record.table.get_heading(Role.PRICE))
    security = _build_security(record, currency or next((money.unit for money in (price, cost) if money), ""))
    if _is_coin(record, security, qualifiers):
        security = security._replace(label=f"{security.label.upper()}-USD")
    return Lot(
        line_number=record.row.line_number,
        security=security,
        shares=-abs(shares) if is_sale or re.search(SHORT_PATTERN, qualifiers) else shares,
        price=price if price and price.value and is_current else None,
        value=value,
        cost=cost and replace(cost, value=abs(cost.value)),
        cost_type=cost_type,
        fees=abs(fees.value) if fees else Decimal(0),
        is_sale=is_sale,
        date=record.get_text(Role.DATE),
        section=section,
    )


def _build_security(record: Record, currency: str) -> Security:
    label, name = record.label, record.name
    if not label or (Role.SYMBOL in record.table.columns and label == name and " " in name):
        raise RowError("it has no symbol or ISIN")
    if match := re.fullmatch(SYMBOL_AND_NAME_PATTERN, label):
        label, name = match["first"] or match["last"], match["suffix"] or match["prefix"]
    identifiers = (record.get_text(role).upper() for role in (Role.ISIN, Role.SYMBOL, Role.NAME))
    isin = next(filter(is_isin, identifiers), "")
    exchange, country = record.get_text(Role.EXCHANGE), record.get_text(Role.COUNTRY)
    return Security(label, isin, "" if name == label else name, currency, exchange, country)


def _is_coin(record: Record, security: Security, qualifiers: str) -> bool:
    """Return whether `security` is a bare symbol that its row, section or column marks as a coin's."""
    context = f"{qualifiers} {record.table.get_heading(Role.NAME)} {security.name}".lower()
    is_marked = re.search(r"\b(crypto\w*|coins?|tokens?)\b", context.removesuffix(security.name.lower()))
    is_share = security.isin or re.search(r"\b(etfs?|etps?|stocks?|equities|funds?|trust|inc)\b", context)
    return bool(is_marked and not is_share and re.fullmatch("[A-Z]{2,6}|[a-z]{2,4}", security.label))


def _parse_cost(record: Record, currency: str) -> tuple[Quantity | None, CostType]:
    """Return the cost in `record`. A total beside a value is in that value's currency, not in `currency`."""
    generic_type = CostType.TOTAL if Role.UNIT_COST in record.table.columns else CostType.UNKNOWN
    if record.table.header == lists.HEADER:
        generic_type = CostType.UNLABELLED
    types = {Role.TOTAL_COST: CostType.TOTAL, Role.COST: generic_type, Role.UNIT_COST: CostType.UNIT}
    for role, cost_type in types.items():
        follows_value = record.has_number(Role.VALUE) and role is not Role.UNIT_COST
        if cost := record.parse_money(role, "" if follows_value else currency):
            return cost, cost_type
    return None, CostType.TOTAL
