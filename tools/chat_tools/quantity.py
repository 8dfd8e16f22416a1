"""An exact number with its unit."""

from dataclasses import dataclass
from decimal import Decimal
from functools import total_ordering


@total_ordering
@dataclass(frozen=True, slots=True)
class Quantity:
    value: Decimal
    unit: str  # a currency code, "points", "°C", "km/h", ...; empty if the source does not give it

    def __lt__(self, other: Quantity) -> bool:
        """Compare the values. Raises ValueError if `other` has a different unit."""
        if self.unit != other.unit:
            raise ValueError(f"Cannot compare a quantity in {self.unit!r} with one in {other.unit!r}.")
        return self.value < other.value


def to_decimal(number: float | Decimal) -> Decimal:
    """Return `number` with the digits that it is printed with, not those of its binary value."""
    return Decimal(str(number))
