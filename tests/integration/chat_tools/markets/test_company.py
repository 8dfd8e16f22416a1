"""get_company, its command and its card."""

import re
from dataclasses import replace
from datetime import date

import pytest
import time_machine

from chat_tools import get_company
from tests.fakes.http import Response
from tests.tool_helpers import get_command_results, get_result, render_card, run_command


@pytest.fixture
def june_clock():
    """Sets the time to a Wednesday on which New York and London are both trading."""
    with time_machine.travel("2026-06-17 15:00 +0000"):
        yield


def test_foreign_listing_omits_fund_assets_in_the_wrong_currency(services):
    detail = {"currency": "MXN", "totalAssets": 2e11, "fiftyTwoWeekHigh": 1100}
    services.overrides["/v10/"] = Response({"quoteSummary": {"result": [{"summaryDetail": detail}]}})
    result = get_company("VEA.MX")
    assert result["year_high"] == 1100
    assert "fund_assets" not in result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("apple", "52-week high"),
        ("apple earnings", "reports earnings on 2026-07-11"),
        ("coca cola dividends", "The next ex-dividend date is 2026-07-17"),
        ("tesco analysts", "4.8576 GBP, up 10.00% from 4.416 GBP"),
        ("MSFT financials", "2025-12-31"),
    ],
)
def test_command_shows_the_requested_section(june_clock, text, expected):
    [call] = get_company.guide.command.parse(text)
    result = get_result(get_company, **call.arguments)
    assert expected in " ".join(render_card(get_company, [result], 60).split())
    assert result.name in get_company.guide.tell(result, [])


def test_target_alone_is_the_company_and_not_the_section():
    assert run_command(get_company, "target")[0]["symbol"] == "TGT"


def test_card_sorts_earnings_by_date():
    results = get_command_results(get_company, "AAPL MSFT KO earnings")
    results = [
        replace(result, dates=(date(2099, month, 1),))
        for result, month in zip(results, [3, 1, 2], strict=True)
    ]
    assert re.findall(r"(?m)^([A-Z]+) .* 2099", render_card(get_company, results)) == ["MSFT", "KO", "AAPL"]
