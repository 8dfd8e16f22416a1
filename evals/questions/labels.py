"""Loading labelled questions, and expanding labels to facts.

Each half has rows.tsv, keyed by line number in the file of real questions, and dialogues.tsv. A label lists
acceptable answers separated by " | ", and the parts of one answer separated by " + ". A part is a key of
FACT_BUILDERS and its arguments: `weather oslo +1@17 rain`, `rate EUR JPY 250`, `quote UBER + cannot`.
"""

from pathlib import Path
from typing import NamedTuple

from evals.questions import market_facts, text_facts, time_facts, weather_facts
from evals.questions.facts import Fact
from evals.questions.fixtures import DATA_DIRECTORY, read_tsv

FACT_BUILDERS = {
    # get_weather, get_forecast
    "weather": weather_facts.build_weather_fact,
    "next_rain": weather_facts.build_next_rain_fact,
    # get_quote, lookup_ticker, get_price_history, get_company, get_market, get_news, get_portfolio
    "quote": market_facts.build_quote_fact,
    "watchlist": market_facts.build_watchlist_fact,
    "ticker": market_facts.build_ticker_fact,
    "close": market_facts.build_close_fact,
    "history": market_facts.build_history_fact,
    "analysts": market_facts.build_analysts_fact,
    "market": market_facts.build_market_fact,
    "news": market_facts.build_news_fact,
    "portfolio": market_facts.build_portfolio_fact,
    # convert_currency
    "rate": market_facts.build_rate_fact,
    # get_time, convert_time
    "clock": time_facts.build_clock_fact,
    "date": time_facts.build_date_fact,
    "weekday": time_facts.build_weekday_fact,
    "month_has": time_facts.build_month_length_fact,
    "holiday": time_facts.build_holiday_fact,
    "zone": time_facts.build_zone_fact,
    "gap": time_facts.build_time_difference_fact,
    "convert": time_facts.build_time_conversion_fact,
    # calculate
    "sum": text_facts.build_calculation_fact,
    # the web search
    "search": text_facts.build_search_fact,
    # no tool
    "talk": text_facts.build_small_talk_fact,
    "cannot": text_facts.build_decline_fact,
    "ask": text_facts.build_decline_fact,
}
INTENTS_BY_KIND = {
    "weather": ["weather", "weather_query"],
    "markets": ["qa_stock"],
    "currency": ["qa_currency", "exchange_rate"],
    "time": ["datetime_query", "datetime_convert", "time", "timezone", "date", "next_holiday"],
    "arithmetic": ["qa_maths", "calculator", "measurement_conversion"],
}
QUESTION_KINDS = [*INTENTS_BY_KIND, "other", "dialogues"]


class Case(NamedTuple):
    """One labelled turn. `kind` is one of QUESTION_KINDS."""

    kind: str
    question: str
    label: str
    piped_text: str = ""


def expand_label(label: str) -> list[list[Fact]]:
    """Return a list of facts for each alternative answer in `label`, using the fake data at this time.

    In `label`, " | " separates the alternatives, and " + " separates the facts of one alternative.
    """
    return [[_build_fact(part) for part in answer.split(" + ")] for answer in label.split(" | ")]


def _build_fact(label_part: str) -> Fact:
    """Return the Fact for `label_part`, a key of FACT_BUILDERS and its arguments, such as "quote UBER"."""
    builder_name, *arguments = label_part.split()
    return FACT_BUILDERS[builder_name](*arguments)


def load_single_questions(half: str, questions_path: Path) -> dict[str, list[Case]]:
    """Return a one-turn dialogue for each labelled line of `questions_path`, keyed by line number.

    `half` names the data split: the directory whose rows.tsv holds the labels.
    """
    lines = questions_path.read_text("utf-8").split("\n")
    dialogues = {}
    for line_number, label in read_tsv(DATA_DIRECTORY / half / "rows.tsv"):
        _, intent, question = lines[int(line_number) - 1].split("\t")
        kind = next((kind for kind, intents in INTENTS_BY_KIND.items() if intent in intents), "other")
        dialogues[line_number] = [Case(kind, question, label)]
    return dialogues


def load_dialogues(half: str) -> dict[str, list[Case]]:
    """Return the dialogues in the data split directory `half`, keyed "d1", "d2" and so on."""
    dialogues = read_dialogues(DATA_DIRECTORY / half / "dialogues.tsv", "dialogues")
    return {f"d{number}": dialogue for number, dialogue in enumerate(dialogues, 1)}


def read_dialogues(path: Path, kind: str) -> list[list[Case]]:
    """Return the dialogues in `path`, which blank lines separate, as cases of `kind`."""
    dialogues: list[list[Case]] = [[]]
    for question, *columns in read_tsv(path):
        if not question:
            dialogues.append([])
            continue
        label, *piped_columns = columns
        piped_text = "".join(piped_columns).replace("\\n", "\n").replace("\\t", "\t")
        dialogues[-1].append(Case(kind, question, label, piped_text))
    return list(filter(None, dialogues))
