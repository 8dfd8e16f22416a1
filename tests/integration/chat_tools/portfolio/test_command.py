"""Argument parsing and completion for /portfolio."""

from pathlib import Path

import pytest

from chat_tools.context import Document
from chat_tools.declare import ToolError
from chat_tools.portfolio.commands import PORTFOLIO


@pytest.mark.parametrize(
    "path_argument", ["~/all in one.csv", '"~/all in one.csv"', r"home/all\ in\ one.csv"]
)
@pytest.mark.parametrize("currency", ["", "EUR"])
def test_command_accepts_a_path_and_a_currency(home, path_argument, currency):
    path = home / "all in one.csv"
    path.write_text("AAPL 1")
    [call] = PORTFOLIO.parse(f"{path_argument} in {currency}" if currency else path_argument)
    assert (call.arguments.get("currency", ""), call.document) == (currency, Document(path=str(path)))


def test_missing_file_is_rejected():
    with pytest.raises(ToolError, match=r"no holdings file “nope\.csv”"):
        PORTFOLIO.parse("nope.csv")


@pytest.mark.parametrize("currency", ["GBP", "gbp", "pounds", "Euros"])
def test_currency_can_directly_follow_the_path(home, currency):
    path = home / "all in one.csv"
    path.write_text("AAPL 1")
    [call] = PORTFOLIO.parse(f"~/all in one.csv {currency}")
    assert (call.arguments, call.document.path) == ({"currency": currency}, str(path))


@pytest.mark.parametrize("text", ["a.csv b.csv", "a.csv, b.csv in EUR", "a.csv and b.csv GBP", "GBP a.csv"])
def test_several_files_are_rejected(text):
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("AAPL 1")
    with pytest.raises(ToolError, match="one file at a time"):
        PORTFOLIO.parse(text)


def test_completion_offers_paths_and_then_currencies(home):
    (home / "funds").mkdir()
    for name in ("fidelity.csv", "face.png", "other.csv"):
        (home / name).touch()
    for directory in (home, "~", "home"):
        assert PORTFOLIO.list_completions(f"{directory}/f") == [
            f"{directory}/fidelity.csv",
            f"{directory}/funds/",
        ]
    assert "GBP" in PORTFOLIO.list_completions("~/other.csv G")


@pytest.mark.parametrize("path_argument", ["", "my file.csv"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("last month", {"period": "last month"}),
        ("ytd in EUR", {"period": "ytd", "currency": "EUR"}),
        ("in pounds in December", {"period": "in December", "currency": "pounds"}),
        ("2026 GBP", {"period": "2026", "currency": "GBP"}),
        ("BRK/B", {"symbol": "BRK/B"}),
        ("7203", {"symbol": "7203"}),
        ("ibm", {"symbol": "ibm"}),
        ("last month euros", {"period": "last month", "currency": "euros"}),
        ("AAPL", {"symbol": "AAPL"}),
        ("600519.SS 1y", {"symbol": "600519.SS", "period": "1y"}),
        ("US0378331005", {"symbol": "US0378331005"}),
        ("Sun Life since 2020 in CAD", {"symbol": "Sun Life", "period": "since 2020", "currency": "CAD"}),
    ],
)
def test_command_accepts_a_holding_and_a_period(path_argument, text, expected):
    Path("my file.csv").write_text("AAPL 1")
    line = f"{path_argument} {text}".strip()
    [call] = PORTFOLIO.parse(line)
    assert call.arguments == expected
    assert bool(call.document) == PORTFOLIO.has_subject(line) == bool(path_argument)


@pytest.mark.parametrize("text", ["~/Positions_7654321", "nope.xlsx 1y", "march 2026.csv"])
def test_missing_file_is_not_taken_as_a_holding(text):
    with pytest.raises(ToolError, match="no holdings file"):
        PORTFOLIO.parse(text)
