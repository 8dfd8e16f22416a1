"""Compares a file's prices and values with each other and with a listing's, which reveals their units."""

import math
from decimal import Decimal
from statistics import median

from chat_tools.formatting import format_count
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import get_price_unit
from chat_tools.markets.valuation import ExchangeRates
from chat_tools.parsing.currencies import get_user_currency
from chat_tools.portfolio.ledger import Ledger, Lot
from chat_tools.quantity import Quantity

DOLLAR_CURRENCIES = ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN")
ACCOUNT_CURRENCIES = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD")
# Distances are absolute log ratios.
ROUNDING_TOLERANCE = 0.015
CURRENCY_TOLERANCE = 0.05  # within it, today's prices identify the currency of a file's values
RATE_TOLERANCE = 0.15  # for the change in an exchange rate since the file was written


def calculate_distance(first: Decimal | None, second: Decimal | None) -> float:
    return abs(math.log(abs(first / second))) if first and second else math.inf


def resolve_unit(money: Quantity, local_currency: str) -> Quantity:
    """Return `money` in whole units. No unit means `local_currency`, and so does "$" if that is a dollar."""
    code = money.unit or local_currency
    if code == "$":
        code = local_currency if local_currency in DOLLAR_CURRENCIES else "USD"
    currency, divisor = get_price_unit(code)
    return Quantity(money.value / divisor, currency)


class PriceComparer:
    """Measures distances between sums of money. It fetches exchange rates only when it first needs one."""

    def __init__(self) -> None:
        self._usd_rates: dict[str, Decimal | None] = {}

    def compare_money(self, first: Quantity, second: Quantity) -> float:
        if first.unit == second.unit:
            return calculate_distance(first.value, second.value)
        if not {first.unit, second.unit} <= self._usd_rates.keys():
            currencies = {first.unit, second.unit, *ACCOUNT_CURRENCIES} - self._usd_rates.keys()
            rates = ExchangeRates(currencies, "USD")
            self._usd_rates |= {code: rates.convert_money(Quantity(Decimal(1), code)) for code in currencies}
        return calculate_distance(
            *(money.value * (self._usd_rates[money.unit] or 0) for money in (first, second))
        )

    def select_reading(self, money: Quantity, quote: Quote, reference: Quantity) -> tuple[float, Quantity]:
        """Return the distance from `reference`, and `money` as pounds or pence, whichever is nearer to it."""
        readings = [resolve_unit(money, quote.price.unit)]
        if quote.quoted_as and money.unit in ("", quote.price.unit):
            readings.append(resolve_unit(Quantity(money.value, quote.quoted_as.unit), ""))
        distances = [self.compare_money(reading, reference) for reading in readings]
        return min(distances), readings[distances.index(min(distances))]

    def compare_price(self, lot: Lot, quote: Quote) -> float | None:
        """Return how far the price that `lot` states or implies is from `quote`, or None if it has none."""
        if lot.price:
            return self.select_reading(lot.price, quote, quote.price)[0]
        if not (lot.value and lot.value.value):
            return None
        other_units = [] if len(lot.value.unit) == 3 else [*ACCOUNT_CURRENCIES, get_user_currency()]
        prices = (Quantity(lot.value.value / lot.shares, unit) for unit in [lot.value.unit, *other_units])
        return min(self.select_reading(price, quote, quote.price)[0] for price in prices)

    def is_in_user_currency(self, lot: Lot, quote: Quote) -> bool:
        """Return whether the unlabelled price of `lot` fits the user's currency and not that of `quote`."""
        if not lot.price or lot.price.unit or (self.compare_price(lot, quote) or 0) < CURRENCY_TOLERANCE:
            return False
        price = Quantity(lot.price.value, get_user_currency())
        return self.compare_money(price, quote.price) < CURRENCY_TOLERANCE

    def reconcile_values(self, entries: list[tuple[Lot, Quote]], ledger: Ledger) -> dict[Lot, str]:
        """Return the unit of each lot's value where it is known. Report those that are not shares × price."""
        entries = [(lot, quote) for lot, quote in entries if lot.value and lot.value.value]
        unlabelled = [(lot, quote) for lot, quote in entries if lot.value and len(lot.value.unit) < 3]
        currency, is_known = self._infer_value_currency(unlabelled, ledger)
        units = {}
        for lot, quote in entries:
            distance, unit, is_converted = self._compare_value(lot, quote, currency)
            tolerance = RATE_TOLERANCE if is_converted else _get_tolerance(lot)
            if lot.price and lot.value and distance > tolerance:
                shares, price, value = map(format_count, (abs(lot.shares), lot.price.value, lot.value.value))
                reason = f"{shares} × {price} is not its value, {value}; correct the quantity, price or value"
                ledger.add_error(lot.line_number, lot.security.label, reason)
            elif is_known or (lot.value and len(lot.value.unit) == 3):
                units[lot] = unit
        return units

    def _infer_value_currency(self, entries: list[tuple[Lot, Quote]], ledger: Ledger) -> tuple[str, bool]:
        """Return the currency of the values in `entries` ("" for each price's), and whether it is certain."""

        def measure_fit(currency: str) -> tuple[int, float]:
            distances = [self._compare_value(lot, quote, currency)[0] for lot, quote in entries]
            return sum(distance > RATE_TOLERANCE for distance in distances), median(distances)

        if all(self._compare_value(lot, quote, "")[0] <= _get_tolerance(lot) for lot, quote in entries):
            return "", True
        has_prices = any(lot.price for lot, _ in entries)
        # One row with a price cannot distinguish another currency from a mistake.
        others = ACCOUNT_CURRENCIES if len(entries) > 1 or not has_prices else ()
        fits = {code: measure_fit(code) for code in ("", ledger.currency, get_user_currency(), *others)}
        best = min(fits, key=fits.__getitem__)
        is_local = not best and len({quote.price.unit for _, quote in entries}) == 1
        is_known = has_prices or is_local or fits[best][1] < CURRENCY_TOLERANCE
        if is_known and best and not ledger.currency:
            ledger.currency = best
            ledger.notes.append(f"The file names no currency; its values fit {best}, which was used.")
        return best, is_known

    def _compare_value(self, lot: Lot, quote: Quote, currency: str) -> tuple[float, str, bool]:
        """Return how far `lot.value` is from shares × price, its unit, and whether it is converted."""
        assert lot.value
        price = self.select_reading(lot.price, quote, quote.price)[1] if lot.price else quote.price
        unit = lot.value.unit
        if len(unit) < 3:
            unit = currency or ("" if price.unit == quote.price.unit else price.unit)
        expected = Quantity(price.value * lot.shares, price.unit)
        distance, value = self.select_reading(Quantity(lot.value.value, unit), quote, expected)
        unit = quote.quoted_as.unit if quote.quoted_as and value.value != lot.value.value else value.unit
        return distance, unit, value.unit != price.unit


def _get_tolerance(lot: Lot) -> float:
    """Return the distance that rounding explains: of the value to units, and of the factors' last digits."""
    factors = [lot.shares, lot.price.value] if lot.price else [lot.shares]
    steps = [Decimal(1).scaleb(min(-2, int(factor.as_tuple().exponent))) / factor for factor in factors]
    steps += [1 / lot.value.value] if lot.value else []
    return ROUNDING_TOLERANCE + float(sum(abs(step) for step in steps)) / 2
