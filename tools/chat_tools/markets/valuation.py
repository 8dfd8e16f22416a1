"""Exchange rates, and sums of money. Arithmetic is exact, and only a final amount is rounded."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

from chat_tools.declare import ToolError
from chat_tools.markets.models.quotes import Quote
from chat_tools.markets.price_units import NON_MONETARY_UNITS
from chat_tools.markets.yahoo.client import NoDataError
from chat_tools.markets.yahoo.quotes import fetch_quotes
from chat_tools.parsing.currencies import COINS
from chat_tools.quantity import Quantity, to_decimal

# Yahoo rounds a small rate such as IDR/USD to a digit or two. Below this, its inverse is more precise.
MIN_PRECISE_RATE = Decimal("0.1")
ROUNDING_CONTEXT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def round_money(amount: Decimal, currency: str) -> Quantity:
    """Round `amount` to two decimal places or, if it is under 1, to four significant digits."""
    exponent = -2 if abs(amount) >= 1 else amount.adjusted() - 3
    return Quantity(ROUNDING_CONTEXT.quantize(amount, Decimal(1).scaleb(min(exponent, -2))), currency)


def sum_complete(values: Iterable[Decimal | None]) -> Decimal | None:
    """Return the sum of `values`, or None if any is None: a partial sum would be mistaken for the total."""
    total = Decimal(0)
    for value in values:
        if value is None:
            return None
        total += value
    return total


def calculate_percent(part: Decimal | None, whole: Decimal | None) -> Decimal | None:
    """Return `part` as a percentage of the magnitude of `whole`, or None if either is unknown."""
    return to_decimal(round(float(100 * part / abs(whole)), 2)) if part is not None and whole else None


def invert_rate(rate: Decimal) -> Decimal:
    return to_decimal(float(f"{1 / rate:.7g}"))


class ExchangeRates:
    """The rates from several currencies to `target`, fetched in one request."""

    def __init__(self, currencies: Iterable[str], target: str) -> None:
        self.target = target
        self.quotes: dict[str, Quote] = {}  # by source currency; the price is that of one unit
        self.errors: dict[str, ToolError] = {}
        sources = sorted(set(currencies) - {*NON_MONETARY_UNITS, target})
        pairs = {source: build_pair_symbols(source, target) for source in sources}
        quotes = fetch_quotes(symbol for pair in pairs.values() for symbol in pair)
        for source, (direct_symbol, inverse_symbol) in pairs.items():
            direct, inverse = quotes[direct_symbol], quotes[inverse_symbol]
            if isinstance(inverse, Quote) and (
                isinstance(direct, ToolError) or direct.price.value < MIN_PRECISE_RATE
            ):
                self.quotes[source] = replace(
                    inverse, price=Quantity(invert_rate(inverse.price.value), target)
                )
            elif isinstance(direct, Quote):
                self.quotes[source] = direct
            else:
                errors = (error for error in (direct, inverse) if isinstance(error, ToolError))
                outages = [error for error in errors if not isinstance(error, NoDataError)]
                message = f"Yahoo Finance has no rate from {source} to {target}; check the codes."
                self.errors[source] = outages[0] if outages else ToolError(message)

    @property
    def rates_by_pair(self) -> dict[str, Decimal]:
        return {f"{source}/{self.target}": quote.price.value for source, quote in self.quotes.items()}

    def convert_money(self, money: Quantity | None, count: Decimal = Decimal(1)) -> Decimal | None:
        """Return `count` times `money` in the target currency, or None without `money` or its rate."""
        if money is None or money.unit not in (self.target, *self.quotes):
            return None
        rate = 1 if money.unit == self.target else self.quotes[money.unit].price.value
        return count * money.value * rate


def build_pair_symbols(source: str, target: str) -> tuple[str, str]:
    """Return Yahoo's symbols for the rate from `source` to `target`, and for its inverse."""
    for code in (source, target):
        if not re.fullmatch("[A-Z]{3}", code) and code not in COINS:
            raise ToolError(f"“{code}” is not a currency code; use one such as USD, EUR or JPY.")
    template = "{}-{}" if {source, target} & COINS else "{}{}=X"
    return template.format(source, target), template.format(target, source)
