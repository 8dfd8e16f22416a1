"""Facts about prices, exchange rates and holdings, computed from the fake market data."""

import re
from datetime import date, timedelta
from statistics import mean

from evals.questions import fixtures
from evals.questions.facts import Fact, TrueValue
from tests.fakes import markets

# Keyed by the suffix of Yahoo's regularMarket* fields.
QUOTE_FIELDS = {"Price": "price", "Open": "open", "DayHigh": "high", "DayLow": "low"}
QUOTE_FIELDS |= {"PreviousClose": "previous", "Change": "change"}
PERIOD_DAYS = {"week": 7, "6mo": 182, "5y": 1826}
PERIOD_START_TOLERANCE_DAYS = 4
INDEX_SYMBOLS = ["^GSPC", "^DJI", "^IXIC"]


def _build_subject_pattern(symbol: str) -> str:
    """Return a pattern that matches `symbol` or the first significant word of its company's name."""
    name = re.sub(r"^(The )?(Walt )?", "", markets.get_listing(symbol).name)
    first_word = re.split(r"[ ,.]", name)[0]
    return rf"\b{re.escape(first_word)}\b|(?-i:(?<![°\w]){re.escape(symbol)}\b)"


def _list_money_values(symbol: str, field: str, amount: float) -> list[TrueValue]:
    """Return `amount` as a TrueValue of `field` in `symbol`'s currency, and in pounds too if it is pence."""
    currency = markets.get_listing(symbol).currency
    value = TrueValue(field, amount, currency, _build_subject_pattern(symbol), abs(amount) * 1e-6)
    return [value, value._replace(value=amount / 100, unit="GBP")] if currency == "GBp" else [value]


def _list_quote_values(symbol: str) -> list[TrueValue]:
    """Return the prices, change and volume in the current quote of `symbol`."""
    quote = markets.make_quote(symbol)
    subject = _build_subject_pattern(symbol)
    values = [
        TrueValue("change", quote["regularMarketChangePercent"], "%", subject),
        TrueValue("volume", quote["regularMarketVolume"], "", subject),
    ]
    for suffix, field in QUOTE_FIELDS.items():
        values += _list_money_values(symbol, field, quote[f"regularMarket{suffix}"])
    return values


def _list_company_values(symbol: str) -> list[TrueValue]:
    """Return the numbers in the company profile of `symbol`, and its ratios as percentages too."""
    numbers = [value for value in markets.make_company(symbol).values() if not isinstance(value, str)]
    values = [TrueValue("other", number, "", _build_subject_pattern(symbol)) for number in numbers]
    return values + [TrueValue("other", number * 100, "%") for number in numbers if number < 1]


def _filter_by_field(values: list[TrueValue], field: str) -> list[TrueValue]:
    return [value for value in values if value.field == field]


def build_quote_fact(symbol: str, field: str = "price") -> Fact:
    """Expect `field` of the current quote of `symbol`."""
    values = _list_quote_values(symbol)
    allowed_values = values + _list_company_values(symbol)
    return Fact([_build_subject_pattern(symbol)], _filter_by_field(values, field), allowed_values)


def build_close_fact(symbol: str, day_offset: str) -> Fact:
    """Expect the last close of `symbol` on or before `day_offset` days from today."""
    day = date.today() + timedelta(int(day_offset))
    close = max(bar for bar in markets.make_daily_bars(symbol) if bar.day <= day).close
    expected_values = _list_money_values(symbol, "price", close)
    return Fact([_build_subject_pattern(symbol)], expected_values, _list_quote_values(symbol))


def build_ticker_fact(symbol: str) -> Fact:
    """Expect the text `symbol`."""
    return Fact([rf"\b{re.escape(symbol)}\b"])


def build_analysts_fact(symbol: str) -> Fact:
    """Expect the analysts' price target for `symbol`."""
    price = markets.get_listing(symbol).price
    target, *other_targets = (TrueValue("other", price * factor) for factor in (1.1, 1.12, 0.8, 1.5))
    allowed_values = [*other_targets, TrueValue("gain", 10, "%"), *_list_quote_values(symbol)]
    return Fact([_build_subject_pattern(symbol), "analyst"], [target], allowed_values)


def _list_period_values(symbol: str, bars: list[markets.Bar]) -> list[TrueValue]:
    """Return the gain, annualized return, first close, average and extremes of `symbol` over `bars`."""
    days, _opens, highs, lows, closes, _volumes = zip(*bars, strict=True)
    growth_factor = closes[-1] / closes[0]
    years = max(1, (days[-1] - days[0]).days / 365.25)
    values = [
        TrueValue("gain", (growth_factor - 1) * 100, "%", _build_subject_pattern(symbol)),
        TrueValue("other", abs(growth_factor ** (1 / years) - 1) * 100, "%", tolerance=0.02),
    ]
    amounts = [("price", closes[0]), ("gain", closes[-1] - closes[0]), ("average", mean(closes))]
    amounts += [("high", max(highs)), ("high", max(closes)), ("low", min(lows)), ("low", min(closes))]
    for field, amount in amounts:
        values += _list_money_values(symbol, field, amount)
    return values


def build_history_fact(symbol: str, period: str, field: str = "gain") -> Fact:
    """Expect the statistic `field` of `symbol`'s prices over `period`, a key of PERIOD_DAYS.

    The period may start at any close within PERIOD_START_TOLERANCE_DAYS of its nominal start or, for "week",
    at any later close.
    """
    bars = markets.make_daily_bars(symbol)
    nominal_start = date.today() - timedelta(PERIOD_DAYS[period])
    values = _list_money_values(symbol, "price", bars[-1].close)
    for index, bar in enumerate(bars):
        is_near_start = abs((bar.day - nominal_start).days) <= PERIOD_START_TOLERANCE_DAYS
        if is_near_start or (period == "week" and bar.day > nominal_start):
            values += _list_period_values(symbol, bars[index:])
    return Fact([_build_subject_pattern(symbol)], _filter_by_field(values, field), values)


def build_market_fact(field: str = "") -> Fact:
    """Expect the day's change of a main US index. If `field` is empty, the index's price also suffices.

    The answer may add the price or change of any listing.
    """
    index_values = [value for symbol in INDEX_SYMBOLS for value in _list_quote_values(symbol)]
    expected_values = _filter_by_field(index_values, "change")
    if not field:
        expected_values += _filter_by_field(index_values, "price")
    mover_values = [value for symbol in markets.LISTINGS for value in _list_quote_values(symbol)]
    allowed_values = [*_filter_by_field(mover_values, "change"), *_filter_by_field(mover_values, "price")]
    subject = "|".join(map(_build_subject_pattern, INDEX_SYMBOLS))
    return Fact([subject], expected_values, allowed_values + index_values)


def build_watchlist_fact() -> Fact:
    """Expect every company on the watchlist, and a change in price."""
    values = [value for symbol in fixtures.WATCHLIST for value in _list_quote_values(symbol)]
    subjects = [_build_subject_pattern(symbol) for symbol in fixtures.WATCHLIST]
    return Fact(subjects, _filter_by_field(values, "change"), values)


def build_news_fact() -> Fact:
    """Expect one of the fake headlines."""
    return Fact(["made-up (headline|story)"])


def _list_exchange_rates(source: str, target: str) -> list[float]:
    """Return the acceptable exchange rates from the currency `source` to `target`.

    The exact rate is first. If the fake lists the pair, its rounded quote and the reciprocal of the opposite
    pair's quote follow.
    """
    usd_rates = markets.USD_RATES | {"BTC": markets.get_listing("BTC-USD").price}
    rates = [usd_rates[source] / usd_rates[target]]
    if pair := markets.get_listing(f"{source}{target}=X"):
        rates += [pair.price, 1 / markets.get_listing(f"{target}{source}=X").price]
    return rates


def _list_conversion_values(source: str, target: str, amount: float = 1) -> list[TrueValue]:
    """Return the acceptable results of converting `amount` from the currency `source` to `target`."""
    return [
        TrueValue("rate", rate * amount, target, tolerance=rate * 1e-4 * amount)
        for rate in _list_exchange_rates(source, target)
    ]


def build_rate_fact(source: str, target: str, amount: str = "") -> Fact:
    """Expect `amount` of the currency `source` converted to `target`.

    If `amount` is empty, expect the exchange rate in either direction.
    """
    rates = _list_conversion_values(source, target) + _list_conversion_values(target, source)
    allowed_values = [*rates, TrueValue("other", float(amount or 1), source), TrueValue("other", 1)]
    for symbol in filter(markets.get_listing, [f"{source}{target}=X", f"{target}{source}=X"]):
        allowed_values += [value._replace(subject="") for value in _list_quote_values(symbol)]
    expected_values = _list_conversion_values(source, target, float(amount)) if amount else rates
    return Fact(expected_values=expected_values, allowed_values=allowed_values)


def _list_position_values(
    subject: str, currency: str, market_value: float, day_change: float, cost: float
) -> list[TrueValue]:
    """Return a holding's `market_value`, `day_change` and, unless `cost` is 0, cost and gain in `currency`.

    The change and gain are also given as percentages. `subject` is the company's regex, or "" for a total.
    """
    entries = [
        ("value", market_value, currency),
        ("change", day_change, currency),
        ("change", day_change / (market_value - day_change) * 100, "%"),
    ]
    if cost:
        entries += [
            ("other", cost, currency),
            ("gain", market_value - cost, currency),
            ("gain", (market_value / cost - 1) * 100, "%"),
        ]
    return [TrueValue(field, value, unit, subject, tolerance=0.011) for field, value, unit in entries]


def build_portfolio_fact(field: str, currency: str = "USD", holdings: str = fixtures.PORTFOLIO) -> Fact:
    """Expect the total `field` of `holdings` in `currency`, or a position's loss if `field` is "losers".

    `holdings` is comma-separated entries of the form SYMBOL:SHARES[:COST_PER_SHARE].
    """
    positions = {}  # a subject pattern → its market value, day's change and cost
    other_values = []
    for holding in holdings.split(","):
        symbol, shares, *optional_cost = holding.split(":")
        share_cost = float(optional_cost[0]) if optional_cost else 0
        quote = markets.make_quote(symbol)
        rate = _list_exchange_rates(quote["currency"].upper(), currency)[0]
        if quote["currency"] == "GBp":
            rate /= 100
        share_amounts = quote["regularMarketPrice"], quote["regularMarketChange"], share_cost
        positions[_build_subject_pattern(symbol)] = [
            amount * rate * float(shares) for amount in share_amounts
        ]
        other_values += [
            *_list_quote_values(symbol),
            TrueValue("other", float(shares)),
            TrueValue("other", rate),
        ]
    total_value, total_change, total_cost = map(sum, zip(*positions.values(), strict=True))
    total_values = _list_position_values("", currency, total_value, total_change, total_cost)
    position_values = []
    for subject, (market_value, day_change, cost) in positions.items():
        position_values += _list_position_values(subject, currency, market_value, day_change, cost)
        other_values.append(TrueValue("other", market_value / total_value * 100, "%", subject))
    if field == "losers":
        expected_values = [true_value for true_value in position_values if true_value.value < 0]
    else:
        expected_values = _filter_by_field(total_values, field)
    return Fact(expected_values=expected_values, allowed_values=total_values + position_values + other_values)
