"""The result of a market tool for each listing of the portfolio or the watchlist."""

import json
from itertools import accumulate
from typing import Annotated, override

from chat_tools.declare import JsonObject
from chat_tools.markets.models.listings import SOURCE, Listing
from chat_tools.parsing.symbols import Group
from chat_tools.results import Json, Result, drop_keys_to_fit

TARGET_JSON_LENGTH = 4000
MAX_JSON_LENGTH = 16_000  # of `results`
# The keys that the results lose, one group at a time, until the JSON fits TARGET_JSON_LENGTH.
OPTIONAL_KEY_GROUPS = [
    ("source", "as_of", "basis", "about", "closes", "quarters", "dividends", "ratings"),
    ("name", "section", "period", "industry", "employees", "headquarters", "high", "low", "target_median"),
    ("revenue", "revenue_currency", "profit_margin_percent", "year_high", "year_low", "start", "one_day"),
    ("sector", "expected_eps", "payment_date", "price", "target_low", "target_high", "analysts", "note"),
]


class GroupResult[Item: Listing](Result):
    group: Group
    results: tuple[Item, ...]
    no_data: Annotated[tuple[str, ...], Json("none_for")] = ()  # the symbols that have no such figures
    missing: dict[str, str] | None = None  # the reason, for each listing or row that could not be read
    source: str = SOURCE
    holdings_source: str | None = None

    @override
    def abridge_json(self, data: JsonObject) -> JsonObject:
        data = drop_keys_to_fit(data, "results", OPTIONAL_KEY_GROUPS, TARGET_JSON_LENGTH)
        lengths = accumulate(len(json.dumps(item, separators=(",", ":"))) for item in data["results"])
        count = sum(length <= MAX_JSON_LENGTH for length in lengths)
        omitted_symbols = [result.symbol for result in self.results[count:]]
        return (
            data | {"results": data["results"][:count], "not_shown": omitted_symbols}
            if omitted_symbols
            else data
        )


def list_items[Item: Listing](results: list[Item | GroupResult[Item]]) -> list[Item]:
    """Return `results`, with each group replaced by its own."""
    return [
        item
        for result in results
        for item in (result.results if isinstance(result, GroupResult) else [result])
    ]
