"""Parses /calc."""

import re
from contextlib import suppress

from chat_tools.arithmetic.operations import FUNCTIONS
from chat_tools.declare import Command, ToolError, Use, build_call
lazy from chat_tools.parsing.currencies import find_currency_pair, list_common_currencies, split_exchange
lazy from chat_tools.parsing.units import resolve_unit


def _parse_calc(text: str) -> list[Use]:
    if not text:
        raise ToolError("Type an expression, as in /calc 15% * 80.")
    if re.search(r"(?i) (?:in|into|to) \D+$", text) and (call := _parse_currency_conversion(text)):
        return [call]
    return [build_call("calculate", expression=text)]


def _parse_currency_conversion(text: str) -> Use | None:
    try:
        amount, source, target = split_exchange(text)
        # Any three letters are accepted as a currency code, as in "mon to fri".
        if not {currency.code for currency in find_currency_pair(source, target)} & {
            *list_common_currencies("")
        }:
            return None
    except ToolError:
        return None
    with suppress(ToolError):
        if "pound" in source.lower() and resolve_unit(target).is_compatible_with("cup"):  # not the code CUP
            return None
    return build_call("convert_currency", amount=amount, from_currency=source, to_currency=target)


CALC = Command(
    "/calc", "EXPRESSION", "Exact arithmetic", _parse_calc, lambda _: [f"{name}(" for name in FUNCTIONS]
)
