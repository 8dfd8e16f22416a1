"""The cases of time_corpus.toml, and names that must not be split."""

import random
import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import time_machine

from chat_tools.arithmetic.dates import evaluate_date_expression
from chat_tools.arithmetic.models import DateCalculation
from chat_tools.datetimes.commands import TIME
from chat_tools.declare import ToolError
from chat_tools.formatting import format_moment
from chat_tools.geo.gazetteer import load_table
from chat_tools.parsing.datetimes import nodes
from chat_tools.parsing.datetimes.place_splitter import split_when
from chat_tools.parsing.datetimes.resolver import parse_when
from chat_tools.parsing.periods import parse_period, split_period

NOW = datetime(2027, 1, 6, 10, 20, tzinfo=ZoneInfo("Europe/Paris"))  # a Wednesday
DATA_DIRECTORY = Path(__file__).parents[4] / "data"
CORPUS = tomllib.loads((DATA_DIRECTORY / "time_corpus.toml").read_text(encoding="utf-8"))
COMPANY_NAMES = (DATA_DIRECTORY / "company_names.txt").read_text(encoding="utf-8").splitlines()[1:]


@pytest.fixture(autouse=True)
def fixed_clock():
    with time_machine.travel(NOW, tick=False):
        yield


def list_cases(section):
    return [(text, expected) for expected, texts in CORPUS[section].items() for text in texts]


def is_company_name(text):
    """Return whether `text` is consecutive words of a company's name, as a search would find."""
    return any(f" {text} " in f" {name} " for name in COMPANY_NAMES)


def format_range(time_range):
    """Return the endpoints of `time_range` in the notation of the expected values, once if they are equal."""
    if time_range.grain == "days":
        days = [time_range.start.date(), time_range.end.date() - timedelta(1)]
        return " ".join(dict.fromkeys(str(day).removeprefix("2027-") for day in days))
    return " ".join(dict.fromkeys(f"{moment:%m-%d %H:%M}" for moment in (time_range.start, time_range.end)))


@pytest.mark.parametrize(("text", "expected"), list_cases("times"))
def test_time_is_resolved(text, expected):
    assert format_range(parse_when(text, NOW)) == expected


@pytest.mark.parametrize(("text", "expected"), list_cases("past_times"))
def test_time_is_resolved_backward_if_past_is_set(text, expected):
    assert format_range(parse_when(text, NOW, past=True)) == expected


@pytest.mark.parametrize(("text", "error_name"), list_cases("errors"))
def test_invalid_time_is_rejected(text, error_name):
    with pytest.raises(getattr(nodes, error_name)):
        parse_when(text, NOW)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tomorrow at teatime", "“teatime”"),
        ("tomorrow yesterday", "“yesterday”"),
        ("Monday 15 January", "is a Friday"),
        ("2030", "2030-01-01 to 2030-12-31"),
        ("tomorrow " * 50, "at most"),
    ],
)
def test_error_names_its_cause(text, cause):
    with pytest.raises(ToolError, match=cause):
        parse_when(text, NOW)


@pytest.mark.parametrize(("text", "expected"), list_cases("periods"))
def test_period_is_split_and_resolved(text, expected):
    assert split_period(f"Sun Life {text}", is_company_name) == ("Sun Life", text)
    period = parse_period(text)
    assert (" ".join(map(str, period.days)) if period.days else period.name) == expected


@pytest.mark.parametrize(("text", "expected"), list_cases("calculations"))
def test_date_expression_is_evaluated(text, expected):
    calculation = evaluate_date_expression(text)
    is_date = isinstance(calculation, DateCalculation)
    assert (format_moment(calculation.result) if is_date else f"{calculation.result.value:f}") == expected


@pytest.mark.parametrize(("text", "expected"), CORPUS["commands"].items())
def test_time_command_is_split_into_arguments(text, expected):
    [call] = TIME.parse(text)
    assert list(call.arguments.values()) == expected


@pytest.mark.parametrize(("text", "expected"), CORPUS["splits"].items())
def test_time_is_split_from_the_place(text, expected):
    assert list(split_when(text)) == expected


@pytest.mark.parametrize("place", CORPUS["non_matches"]["places"])
def test_place_that_resembles_a_time_is_not_split(place):
    assert split_when(place) == (place, "")


@pytest.mark.parametrize("text", CORPUS["non_matches"]["words"])
def test_ordinary_words_are_not_a_time(text):
    with pytest.raises(nodes.TimeSyntaxError):
        parse_when(text, NOW)
    assert evaluate_date_expression(text) is None


def test_company_names_are_not_split():
    splits = {name: split_period(name, is_company_name) for name in COMPANY_NAMES}
    assert {name: split for name, split in splits.items() if split != (name, "")} == {}


def test_company_names_are_not_split_before_a_period():
    generator = random.Random(3)
    cases = [(name, generator.choice(["5y", "ytd", "last month", "since 2020"])) for name in COMPANY_NAMES]
    assert [case for case in cases if split_period(" ".join(case), is_company_name) != case] == []


def test_names_in_the_place_table_are_not_split():
    labels = [line.split("\t")[1] for line in load_table().decode().splitlines() if line.startswith("city")]
    for label in random.Random(5).sample(labels, 300):
        assert split_when(label) == (label, "")
        assert split_when(f"{label} tomorrow") == (label, "tomorrow")
