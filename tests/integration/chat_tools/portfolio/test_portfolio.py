"""get_portfolio, its answers and its card, against synthetic prices."""

import json
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from chat_cli import limits
from chat_cli.json_data import dump_compact_json
from chat_tools import get_portfolio
from chat_tools.context import current_context, get_context
from chat_tools.declare import ToolError
from chat_tools.results import serialize_result
from tests.fakes import markets
from tests.tool_helpers import HOLDINGS_DIRECTORY, get_result, render_card, use_holdings

EXPECTED_BY_FILE = json.loads((HOLDINGS_DIRECTORY / "expected.json").read_text())["files"]
GUIDE = get_portfolio.guide


def get_typed_portfolio(text, currency=""):
    """Return the typed result of get_portfolio in `currency`, with `text` as the piped holdings."""
    use_holdings(text)
    return get_result(get_portfolio, currency)


def evaluate_holdings(text, currency=""):
    return serialize_result(get_typed_portfolio(text, currency))


@pytest.mark.parametrize("file_name", EXPECTED_BY_FILE)
def test_broker_export_gives_the_expected_holdings(file_name):
    current_context.set(replace(get_context(), portfolio=str(HOLDINGS_DIRECTORY / file_name)))
    result = get_portfolio("USD")
    shares = Counter()
    costs = Counter()
    for row in EXPECTED_BY_FILE[file_name]["rows"]:
        shares[row["symbol"]] += row["shares"]
        if "cost" in row:
            costs[row["symbol"]] += row["cost"] * markets.USD_RATES[row["currency"] or "GBP"]
    assert {holding["symbol"]: holding["shares"] for holding in result["holdings"]} == shares
    actual_costs = {holding["symbol"]: holding["cost"] for holding in result["holdings"] if "cost" in holding}
    assert actual_costs == pytest.approx(costs)
    cash = [{"amount": entry["amount"], "currency": entry["currency"]} for entry in result.get("cash", [])]
    assert cash == EXPECTED_BY_FILE[file_name]["cash"]
    values = [position["value"] for position in result["holdings"] + result.get("cash", [])]
    assert result["total"]["value"] == pytest.approx(sum(values), abs=0.03)
    assert "0000001" not in dump_compact_json(result)


def test_value_change_gain_and_weight_are_converted():
    result = evaluate_holdings("AAPL,10,150\nSIE.DE,4,200\ncash 100 EUR", "euros")
    apple_change, siemens_change = (
        markets.make_quote(symbol)["regularMarketChange"] for symbol in ("AAPL", "SIE.DE")
    )
    change = 10 * apple_change * 0.8 + 4 * siemens_change
    assert result["total"] == {
        "value": 3002.04,  # 2,431.80 USD at 0.8, 956.60 and 100
        "change": round(change, 2),
        "change_percent": round(100 * change / (3002.04 - change), 2),
        "cost": 2000,
        "gain": 902.04,
        "gain_percent": 45.1,
    }
    assert [(holding["gain"], holding["weight_percent"]) for holding in result["holdings"]] == [
        (745.44, 64.8),
        (156.6, 31.86),
    ]


@pytest.mark.parametrize(
    ("text", "cost", "note"),
    [
        ("TSCO.L,100,312", 312, "312 was taken as 3.12 GBP"),
        ("TSCO.L,100,3.12", 312, "3.12 was taken as 3.12 GBP"),
        ("TSCO,100,312p", 312, ""),
        ("TSCO,100,£3.12", 312, ""),
        ("Code,Units held,Price (pence),Value (£),Cost (£)\nTSCO,100,440,440,312", 312, ""),
        ("symbol,shares,cost\nAAPL,10,150", 1500, "that of each share"),
        ("symbol,shares,cost\nAAPL,10,1500", 1500, "that of the whole holding"),
        ("AAPL,10,150", 1500, "taken in USD"),
        ("AAPL,10,100\nAAPL,10,200\nAAPL,-15,240", 1000, "oldest lots first"),
        ("AAPL,-10,250", -2500, ""),
    ],
)
def test_cost_is_computed_and_assumptions_are_noted(text, cost, note):
    result = evaluate_holdings(text)
    assert result["total"]["cost"] == cost
    assert note in " ".join(result.get("notes", []))


def test_cost_in_an_unknown_currency_omits_the_gain():
    result = evaluate_holdings("Slice,Invested value,Value,Owned quantity\nNFLX,10,30,1")
    assert "gain" not in result["total"]
    assert "currency is not named" in result["notes"][0]


def test_partial_gain_is_not_reported_as_the_total():
    result = get_typed_portfolio("AAPL,10,150\nKO,5")
    assert "gain" not in serialize_result(result)["total"]
    assert GUIDE.tell(result, ["gain"]).startswith("On the 1 holding with a cost, you are up 931.80 USD")


def test_unsuffixed_symbol_among_london_symbols_has_a_note():
    assert "for Tesco PLC, write TSCO.L" in evaluate_holdings("TSCO 10\nOCDO.L 5")["notes"][0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("ZZZZ,5,,", "ZZZZ"), ("KO,many,,", "KO"), ("^GSPC,1,,", "^GSPC"), ("KO,5,60,SELL", "more was sold")],
)
def test_unvalued_row_omits_the_total(line, expected):
    result = get_typed_portfolio(f"Symbol,Quantity,Purchase Price,Type\nAAPL,10,150,BUY\n{line}")
    assert "total" not in serialize_result(result)
    assert result.holdings[0].weight_percent is None
    for output in (GUIDE.tell(result, ["value"]), render_card(get_portfolio, [result], 80)):
        assert "no total" in output
        assert expected in output


def test_account_number_is_excluded_from_the_result():
    result = evaluate_holdings("Symbol,Shares\nAAPL,1\nZ87654321,2\nJoint 87654321,x87654321y")
    assert "87654321" not in dump_compact_json(result)


def test_thousand_holdings_have_an_exact_total_and_a_small_result(services):
    portfolio = get_typed_portfolio("\n".join(f"X{number},0.1,7.77" for number in range(1000)))
    result = serialize_result(portfolio)
    card = render_card(get_portfolio, [portfolio], 100)
    assert len(portfolio.holdings) == result["holdings_count"] == 1000
    expected_value = sum(Decimal("0.1") * (Decimal("10.5") + number) for number in range(1000))
    assert (result["total"]["value"], result["total"]["cost"]) == (expected_value, 777)
    assert result["holdings"][0]["symbol"] == "X999"
    assert len(result["risers"]) == 5
    assert len(result["fallers"]) == 5
    assert len(dump_compact_json(result)) < limits.MAX_RESULT_LENGTH / 4
    assert len(services.find_requests("/finance/")) == 10
    assert "900 more" in card
    assert "51,000.00" in card


@pytest.mark.parametrize("width", [60, 80, 120])
def test_card_does_not_truncate_shares_or_totals(width):
    result = get_typed_portfolio((HOLDINGS_DIRECTORY / "fidelity-positions.csv").read_text())
    card = render_card(get_portfolio, [result], width)
    assert max(map(len, card.splitlines())) <= width
    for number in (
        "40.375",
        "1,200",
        "412.37",
        "22,816.78",
        "+3,373.56",
        f"{result.total.change.amount.value:+,.2f}",
    ):
        assert number in card


def test_answer_starts_with_the_requested_topic():
    result = get_typed_portfolio("AAPL,10,150")
    first_lines = [GUIDE.tell(result, [topic]).split("\n")[0] for topic in ("value", "gain", "holdings")]
    assert first_lines == [
        "Your portfolio is worth 2,431.80 USD, in 1 holding.",
        "You are up 931.80 USD (62.12%) on a cost of 1,500.00 USD.",
        "Your holdings, largest first:",
    ]
    assert "on the day" in GUIDE.tell(result, ["change"])
    assert "AAPL (" in GUIDE.tell(result, ["movers"])


def test_missing_holdings_error_lists_the_input_methods():
    with pytest.raises(ToolError, match=r"/portfolio FILE, pipe .* /set portfolio FILE"):
        get_portfolio()


def test_card_names_the_file_and_the_currency():
    Path("isa.csv").write_text("AAPL,10,150")
    current_context.set(replace(get_context(), portfolio="isa.csv"))
    result = get_result(get_portfolio, "yen")
    card = render_card(get_portfolio, [result], 100)
    assert all(text in card for text in ("value JPY", "day JPY", "gain JPY", " 389,088 ", "isa.csv · "))
    assert "isa.csv" not in str(serialize_result(result))
    assert "piped holdings" in render_card(get_portfolio, [get_typed_portfolio("AAPL 1")], 70)
