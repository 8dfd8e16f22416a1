"""The values that a plan calculates with: fields of results, amounts from the question, and calculations."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from chat_tools.declare import Record
from chat_tools.fields import FORMATS_BY_KIND, Field, Kind
from chat_tools.formatting import capitalize_first, format_amount, format_count, format_large_amount
from chat_tools.quantity import Quantity, to_decimal

UNIT_KINDS = {Kind.MONEY, Kind.TEMPERATURE, Kind.SPEED, Kind.LENGTH}
NUMERIC_KINDS = {*UNIT_KINDS, Kind.PERCENT, Kind.NUMBER}
TIME_KINDS = {Kind.INSTANT, Kind.CLOCK_TIME, Kind.DATE}
ORDERED_KINDS = {*NUMERIC_KINDS, *TIME_KINDS, Kind.DURATION}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MIN_LARGE_AMOUNT = 10**9
SIGNIFICANT_DIGIT_COUNT = 4


class PlanError(ValueError):
    """A plan is invalid, or cannot be evaluated. The message is a clause, with no final period."""


@dataclass(frozen=True)
class Value:
    """`data` has the type of `field.kind`. Only a field of a result has a `record` and a label."""

    data: Any
    field: Field
    record: Record | None = None
    scope: str = ""  # the time that it covers
    working: str = ""  # the calculation that gave it
    operand_subject: str = ""  # of a calculation whose results all have the same one
    is_ratio: bool = False  # of two results, as opposed to an amount from the question
    is_wall_clock: bool = False  # an instant that is compared by its local date and time
    original_text: str = ""  # before its conversion to another unit

    @property
    def kind(self) -> Kind:
        return self.field.kind

    @property
    def subject(self) -> str:
        return self.record.subject if self.record else self.operand_subject

    @property
    def text(self) -> str:
        return str((self.field.format or FORMATS_BY_KIND.get(self.kind, str))(self.data))

    @property
    def magnitude(self) -> Quantity:
        """`data` as a number with a unit. A time is in seconds."""
        data = self.data
        if isinstance(data, datetime):
            if self.kind is Kind.CLOCK_TIME:
                data = timedelta(hours=data.hour, minutes=data.minute)
            elif self.is_wall_clock or not data.tzinfo:
                data = data.replace(second=0, microsecond=0, tzinfo=UTC) - EPOCH
            else:
                data -= EPOCH
        elif isinstance(data, date):
            data -= date.min
        if isinstance(data, timedelta):
            data = data.total_seconds()
        return data if isinstance(data, Quantity) else Quantity(to_decimal(data), "")

    @property
    def noun_phrase(self) -> str:
        """What the value is, as in "the wind in Oslo now". For a calculation, it is the working."""
        if not self.record:
            return self.working or self.original_text or self.text
        subject = self.record.subject and f"{self.record.preposition} {self.record.subject}"
        return " ".join(filter(None, ["the", self.field.label, subject, self.scope]))

    def with_conversion(self, quantity: Quantity) -> Value:
        return replace(self, data=quantity, original_text=self.text)

    def format_with_original(self) -> str:
        return f"{self.text} ({self.original_text})" if self.original_text else self.text

    def describe(self) -> str:
        """Return a sentence that states the value, or "" if it is only an amount from the question."""
        if self.record or self.working:
            return f"{capitalize_first(self.noun_phrase)} {self.field.verb} {self.format_with_original()}."
        return f"{self.original_text} is {self.text}." if self.original_text else ""


def build_value(kind: Kind, quantity: Quantity, working: str = "") -> Value:
    """Return an amount or a calculated value of `kind`. For a time, `quantity` is in seconds."""
    if kind is Kind.CLOCK_TIME:
        return Value(EPOCH + timedelta(seconds=float(quantity.value)), Field("", kind))
    if kind is Kind.DURATION:
        return Value(timedelta(seconds=float(quantity.value)), Field("", kind), working=working)
    return Value(quantity, Field("", kind, format=lambda data: _format_result(kind, data)), working=working)


def _format_result(kind: Kind, quantity: Quantity) -> str:
    if kind is Kind.MONEY:
        is_large = abs(quantity.value) >= MIN_LARGE_AMOUNT
        return format_large_amount(quantity) if is_large else format_amount(quantity)
    rounded = round_for_display(quantity.value)
    if kind in UNIT_KINDS:
        return FORMATS_BY_KIND[kind](Quantity(rounded, quantity.unit))
    return format_count(rounded) + ("%" if kind is Kind.PERCENT else "")


def round_for_display(number: Decimal) -> Decimal:
    """Return `number` with two decimal places, or with SIGNIFICANT_DIGIT_COUNT digits if that is more."""
    return Decimal(f"{number:.{max(2, SIGNIFICANT_DIGIT_COUNT - 1 - number.adjusted())}f}")
