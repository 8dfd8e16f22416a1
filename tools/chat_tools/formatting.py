"""Formats numbers, dates and lists as text, in the same way for answers, summaries and cards."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from chat_tools.quantity import Quantity

RELATIVE_DAY_NAMES = {-1: "yesterday", 0: "today", 1: "tomorrow"}  # by offset from today
MAX_REMARK_COUNT = 12
ZERO_DECIMAL_CURRENCIES = {"JPY", "KRW", "CLP", "ISK", "VND"}


def format_number(value: Decimal, reference: Decimal | None = None) -> str:
    """Return `value` with two decimal places, or with more if `reference` (by default `value`) is small."""
    magnitude = abs(value if reference is None else reference)
    decimal_places = 2 if magnitude >= 10 or not magnitude else max(4, 3 - magnitude.adjusted())
    integer_part, _, fraction = f"{value:,.{decimal_places}f}".partition(".")
    return f"{integer_part}.{fraction.rstrip('0').ljust(2, '0')}"


def format_money(price: Quantity) -> str:
    """Return `price`, or a rate, with its currency: "243.18 USD"."""
    digits = format_number(price.value)
    if price.unit in ZERO_DECIMAL_CURRENCIES:
        digits = digits.removesuffix(".00")
    return f"{digits} {price.unit}".strip()


def format_amount(amount: Quantity) -> str:
    """Return `amount` as `format_money` does, but without a fraction of a yen that is under 1% of it."""
    if amount.unit in ZERO_DECIMAL_CURRENCIES and abs(amount.value) >= 100:
        return format_money(Quantity(amount.value.to_integral_value(), amount.unit))
    return format_money(amount)


def format_large_amount(amount: Quantity) -> str:
    """Return `amount` with a scale word: "3.41 trillion USD"."""
    for exponent, scale_word in ((12, "trillion"), (9, "billion"), (6, "million")):
        if abs(amount.value) >= 10**exponent:
            return f"{amount.value.scaleb(-exponent):,.2f} {scale_word} {amount.unit}".strip()
    return f"{amount.value:,.0f} {amount.unit}".strip()


def format_count(value: Decimal | int) -> str:
    """Return `value` with thousands separators, and without trailing zeros."""
    decimal_places = max(10, 3 - Decimal(value).adjusted())
    return f"{Decimal(value):z,.{decimal_places}f}".rstrip("0").rstrip(".")


def format_quantity(quantity: Quantity) -> str:
    """Return a physical `quantity` with its unit: "12.5°C" or "3 mm"."""
    separator = "" if quantity.unit.startswith("°") else " "
    return f"{quantity.value.normalize():zf}{separator}{quantity.unit}".strip()


def format_change(percent: Decimal) -> str:
    """Return `percent` after an arrow: "▲ 1.25%"."""
    if not percent:
        return "= 0.00%"
    return f"{'▲' if percent > 0 else '▼'} {abs(percent):.2f}%"


def describe_change(percent: Decimal) -> str:
    """Return `percent` in words: "up 1.25%", "down 0.40%" or "unchanged"."""
    if not percent:
        return "unchanged"
    return f"{'up' if percent > 0 else 'down'} {abs(percent):,.2f}%"


def format_timestamp(moment: datetime | None) -> str:
    """Return `moment` as in "2027-01-08 15:30 EST", or "" for None."""
    return f"{moment:%Y-%m-%d %H:%M %Z}" if moment else ""


def format_time_span(moments: Iterable[datetime | None]) -> str:
    """Return the range of the known `moments`, or of their dates if they are in several time zones."""
    known_moments = list(filter(None, moments))
    is_one_zone = len({moment.tzname() for moment in known_moments}) == 1
    labels = {format_timestamp(moment) if is_one_zone else str(moment.date()) for moment in known_moments}
    return " to ".join(sorted({min(labels), max(labels)})) if labels else ""


def format_moment(moment: date) -> str:
    """Return `moment` in ISO format, with its hour and minute if it is a datetime."""
    return f"{moment.date()} {moment:%H:%M}" if isinstance(moment, datetime) else str(moment)


def format_short_date(day: date) -> str:
    """Return `day` as in "Fri 8 Jan"."""
    return f"{day:%a} {day.day} {day:%b}"


def format_date(day: date) -> str:
    """Return `day` as in "Friday 8 January"."""
    return f"{day:%A} {day.day} {day:%B}"


def format_long_date(day: date) -> str:
    """Return `day` as in "Friday 8 January 2027"."""
    return f"{format_date(day)} {day:%Y}"


def format_duration(duration: timedelta) -> str:
    """Return the absolute value of `duration` in days, hours and minutes."""
    hours, minutes = divmod(round(abs(duration.total_seconds()) / 60), 60)
    # The difference between two time zones can reach 26 hours, and is never given in days.
    days, hours = divmod(hours, 24) if hours >= 48 else (0, hours)
    counts = {"day": days, "hour": hours, "minute": minutes}
    return " ".join(pluralize_noun(count, unit) for unit, count in counts.items() if count) or "0 minutes"


def format_link(title: str, description: str, url: str) -> str:
    """Return a Markdown list item with `title` and `description`, and `url` on a second line."""
    return f"- **{title}**: {description}\n  <{url}>"


def pluralize_noun(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalize_first(text: str) -> str:
    """Return `text` with an uppercase first letter. Unlike str.capitalize, it leaves the rest unchanged."""
    return text[:1].upper() + text[1:]


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def abridge_remarks(remarks: Sequence[str]) -> list[str]:
    omitted_count = len(remarks) - MAX_REMARK_COUNT
    return (
        [*remarks[:MAX_REMARK_COUNT], f"And {omitted_count:,} more."] if omitted_count > 0 else list(remarks)
    )


def join_with_and(items: Iterable[str]) -> str:
    *leading_items, last_item = items
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item


def join_sentences(*sentences: str | None) -> str:
    """Join the distinct, non-empty `sentences` with spaces."""
    return " ".join(dict.fromkeys(filter(None, sentences)))


def join_with_dots(*parts: str | None) -> str:
    """Join the non-empty `parts` with middle dots."""
    return " · ".join(filter(None, parts))
