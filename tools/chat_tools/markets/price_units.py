"""The units in which prices are quoted. Results use pounds, rand and shekels, never their subunits."""

import math
from decimal import Decimal
from typing import NamedTuple

from chat_tools.parsing.currencies import HUNDREDTHS, THOUSANDTHS
from chat_tools.quantity import Quantity

POINTS, PERCENT = "points", "percent"  # of an index, and of a yield
NON_MONETARY_UNITS = ("", POINTS, PERCENT)


class PriceUnit(NamedTuple):
    currency: str
    divisor: int = 1  # the number of quoted units in one of `currency`

    def convert_value(self, quoted: float | None) -> Decimal | None:
        """Return the `quoted` price in `currency`, or None for 0, which Yahoo sends for a missing price."""
        if not quoted:
            return None
        price = quoted / self.divisor
        return Decimal(f"{price:.{count_decimal_places(price)}f}")

    def convert_price(self, quoted: float | None) -> Quantity | None:
        value = self.convert_value(quoted)
        return None if value is None else Quantity(value, self.currency)


def get_price_unit(code: str | None) -> PriceUnit:
    """Return the unit of prices that are quoted in `code`, such as "USD" or "GBp"."""
    if code in THOUSANDTHS:
        return PriceUnit(THOUSANDTHS[code], 1000)
    return PriceUnit(HUNDREDTHS[code], 100) if code in HUNDREDTHS else PriceUnit(code or "")


def count_decimal_places(price: float) -> int:
    """Return how many decimal places give seven digits of `price`, the precision of Yahoo's floats."""
    return max(2, 6 - math.floor(math.log10(abs(price))))
