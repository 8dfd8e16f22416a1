"""Groups a ledger's lots into positions, and calculates the cost of the shares that remain in each."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal
from statistics import fmean

lazy from dateutil.parser import parse as parse_date

from chat_tools.declare import ToolError
from chat_tools.formatting import format_count
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import get_price_unit
from chat_tools.portfolio.ledger import CostType, Ledger, Lot, Security
from chat_tools.portfolio.listings import ListingChooser
from chat_tools.portfolio.prices import PriceComparer, calculate_distance, resolve_unit
from chat_tools.quantity import Quantity

MAX_HOLDING_COUNT = 5000
UNKNOWN_CURRENCY_NOTE = "The costs' currency is not named, so there is no gain; add it to their header."
# Pence and pounds differ a hundredfold, and few prices have changed by this factor since their purchase.
MAX_PRICE_FACTOR = 30
PLAUSIBLE_COST_DISTANCE = math.log(5)


@dataclass
class Position:
    quote: Quote
    lots: list[Lot] = field(default_factory=list)
    costs: list[Quantity] = field(default_factory=list)  # of each open lot; empty if one is unknown
    notes: list[str] = field(default_factory=list)  # on the choice of the listing

    @property
    def shares(self) -> Decimal:
        return sum((lot.shares for lot in self.lots), Decimal(0))


def build_positions(ledger: Ledger) -> list[Position]:
    """Return the open positions of `ledger`, and add to its errors and notes."""
    lots_by_security: dict[Security, list[Lot]] = {}
    for lot in ledger.lots:
        lots_by_security.setdefault(lot.security, []).append(lot)
    # A closed position needs no price, and may no longer have one.
    first_lots = [lots[0] for lots in lots_by_security.values() if sum(lot.shares for lot in lots)]
    if len(first_lots) > MAX_HOLDING_COUNT:
        raise ToolError(f"There are {len(first_lots):,} holdings, over the limit of {MAX_HOLDING_COUNT:,}.")
    comparer = PriceComparer()
    positions: dict[str, Position] = {}
    for first_lot, quote in ListingChooser(first_lots, comparer).choose_listings(ledger).items():
        position = positions.setdefault(quote.symbol, Position(quote))
        position.lots += lots_by_security[first_lot.security]
        position.notes += [quote.note] if quote.note else []
    entries = [(lot, position.quote) for position in positions.values() for lot in position.lots]
    calculator = CostCalculator(entries, comparer, ledger)
    for position in positions.values():
        if position.shares < 0 and any(lot.is_sale for lot in position.lots):
            line_number = position.lots[-1].line_number
            ledger.add_error(line_number, position.quote.symbol, "more was sold than bought")
            position.lots = []
        position.costs = calculator.list_costs(position)
    for position in positions.values():
        if position.quote.quoted_as and len(calculator.inferred_divisors) > 1:
            position.costs = []
    calculator.add_notes()
    return [position for position in positions.values() if position.shares]


class CostCalculator:
    """Calculates the costs of the `entries` of `ledger`, and adds its assumptions to that ledger's notes."""

    def __init__(self, entries: list[tuple[Lot, Quote]], comparer: PriceComparer, ledger: Ledger) -> None:
        self._comparer, self._ledger, self._notes = comparer, ledger, ledger.notes
        self._value_units = comparer.reconcile_values(entries, ledger)
        self._assumed_currencies: set[str] = set()
        self._subunit_notes: dict[str, str] = {}
        self.inferred_divisors: set[int] = set()  # a file has one, or else its costs are ambiguous
        self._inferred_type = self._infer_cost_type(entries)

    def _infer_cost_type(self, entries: list[tuple[Lot, Quote]]) -> CostType:
        """Return what a column called just "Cost" holds, or UNKNOWN if both meanings are plausible."""
        unit_distances, total_distances = [], []
        for lot, quote in entries:
            if lot.cost and lot.cost.value and lot.cost_type is CostType.UNKNOWN and abs(lot.shares) != 1:
                prices = filter(None, [quote.price, None if lot.cost.unit else quote.quoted_as])
                unit_distances.append(
                    min(calculate_distance(lot.cost.value, price.value) for price in prices)
                )
                total_distances.append(calculate_distance(lot.cost.value / lot.shares, quote.price.value))
        is_unit = sum(unit_distances) < sum(total_distances)
        if not unit_distances or (self._value_units and not is_unit):
            return CostType.TOTAL
        if max(fmean(unit_distances), fmean(total_distances)) < PLAUSIBLE_COST_DISTANCE:
            self._notes.append("There is no gain; call the cost's column “Unit cost” or “Total cost”.")
            return CostType.UNKNOWN
        meaning, heading = ("each share", "Total cost") if is_unit else ("the whole holding", "Unit cost")
        self._notes.append(f"The cost was taken as that of {meaning}; if not, call its column “{heading}”.")
        return CostType.UNIT if is_unit else CostType.TOTAL

    def add_notes(self) -> None:
        if currencies := list(self._assumed_currencies):
            currency = "each listing's own currency" if len(currencies) > 1 else currencies[0]
            self._notes.append(f"Costs with no currency were taken in {currency}.")
        mixed_note = "Some costs seem to be in pounds and others in pence; write them as £3.12 or 312p."
        self._notes += [mixed_note] if len(self.inferred_divisors) > 1 else self._subunit_notes.values()

    def list_costs(self, position: Position) -> list[Quantity]:
        """Return the cost of each lot left after first-in, first-out sales, or nothing if one is unknown."""
        is_long = position.shares > 0
        lots = [lot for lot in position.lots if (lot.shares > 0) == is_long]
        closed_shares = sum(abs(lot.shares) for lot in lots) - abs(position.shares)
        if closed_shares and len(lots) > 1:
            lots = _sort_by_date(lots)
            note = f"The order of {position.quote.symbol}'s lots is unclear; write dates as 2026-03-15."
            self._notes.append("Sales were taken from the oldest lots first." if lots else note)
        costs = []
        for lot in lots:
            sold_shares = min(closed_shares, abs(lot.shares))
            closed_shares -= sold_shares
            if remaining_shares := abs(lot.shares) - sold_shares:
                if not (cost := self._calculate_lot_cost(lot, position.quote)):
                    return []
                costs.append(Quantity(cost.value * remaining_shares / lot.shares, cost.unit))
        return costs

    def _calculate_lot_cost(self, lot: Lot, quote: Quote) -> Quantity | None:
        cost_type = self._inferred_type if lot.cost_type is CostType.UNKNOWN else lot.cost_type
        if not lot.cost or cost_type is CostType.UNKNOWN:
            return None
        cost = lot.cost
        is_total = cost_type is CostType.TOTAL
        if len(cost.unit) < 3 and lot.value and lot.value.value and (is_total or not lot.price):
            is_known = lot in self._value_units
            cost = replace(cost, unit=self._value_units[lot]) if is_known and is_total else cost
        else:
            is_known = len(cost.unit) == 3 or bool(lot.price) or self._has_local_costs(quote)
        if not is_known or (not lot.cost.unit and self._comparer.is_in_user_currency(lot, quote)):
            self._notes.append(UNKNOWN_CURRENCY_NOTE)
            return None
        if not cost.unit and not lot.price:
            self._assumed_currencies.add(quote.price.unit)
        money = resolve_unit(cost, quote.price.unit)
        if is_total:
            return money
        divisor = self._infer_divisor(cost, quote) if money == replace(cost, unit=quote.price.unit) else 1
        return Quantity(money.value * abs(lot.shares) / divisor + lot.fees, money.unit)

    def _has_local_costs(self, quote: Quote) -> bool:
        """Return whether nothing in the file suggests costs in a currency other than that of `quote`."""
        is_european_account = not self._ledger.is_english and quote.price.unit == "USD"
        return self._ledger.mentioned_currencies <= {quote.price.unit} and not is_european_account

    def _infer_divisor(self, unit_cost: Quantity, quote: Quote) -> int:
        """Return 100 if `quote` is in pence or cents and `unit_cost` is too, and otherwise 1."""
        if not quote.quoted_as:
            return 1
        threshold = quote.quoted_as.value / MAX_PRICE_FACTOR
        if unit_cost.unit:
            threshold = quote.price.value * MAX_PRICE_FACTOR
        divisor = get_price_unit(quote.quoted_as.unit).divisor if unit_cost.value > threshold else 1
        self.inferred_divisors |= set() if unit_cost.unit else {divisor}
        if divisor > 1 or not unit_cost.unit:
            cost = f"{format_count(unit_cost.value)} was taken as {format_count(unit_cost.value / divisor)}"
            self._subunit_notes[quote.symbol] = f"{quote.symbol}'s cost of {cost} {quote.price.unit} a share."
        return divisor


def _sort_by_date(lots: list[Lot]) -> list[Lot]:
    """Return `lots` oldest first, or as listed if they have no dates; or none if the order is ambiguous."""
    if not any(lot.date for lot in lots):
        return lots
    orders = []
    try:
        for is_day_first in (False, True):
            dates = [
                parse_date(lot.date, dayfirst=is_day_first and not lot.date[:4].isdigit(), ignoretz=True)
                for lot in lots
            ]
            orders.append([lots[index] for index in sorted(range(len(lots)), key=dates.__getitem__)])
    except ValueError, OverflowError:
        return []
    return orders[0] if orders[0] == orders[1] else []
