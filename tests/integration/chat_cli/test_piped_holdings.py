"""Whether a session treats piped text as holdings, in place of the saved portfolio."""

from pathlib import Path

import pytest

from tests.fakes.model import make_call_reply, make_text_reply


@pytest.fixture(autouse=True)
def saved_portfolio(home, configure):
    Path("saved.csv").write_text("KO,3\n")
    configure(f"portfolio = '{Path('saved.csv').absolute()}'")


@pytest.mark.parametrize(
    ("piped_text", "expected"),
    [
        ("Price targets:\nAAPL 300", ("setting", "KO")),
        ("PRICE TARGETS\nAAPL 300\nMSFT 600", ("setting", "KO")),
        ("AAPL 10\n\nSold:\nTSLA 5", ("setting", "KO")),
        ("Symbol,Target\nAAPL,300", ("setting", "KO")),
        ("Product,Quantity\nBolts,300\nNails,20", ("setting", "KO")),
        ("# Price targets for 2027\nAAPL 300\nMSFT 600", ("setting", "KO")),
        ("Price targets\nSymbol,Amount\nAAPL,300", ("setting", "KO")),
        ("Orders I am thinking of:\nSymbol,Quantity,Limit\nAAPL,3,200", ("setting", "KO")),
        ("2027 targets\nAAPL 300\nMSFT 600", ("setting", "KO")),
        ("AAPL $300\nMSFT $600", ("setting", "KO")),
        ("AAPL 10\ncash $500", ("pipe", "AAPL")),
        ("Oslo 12\nLima 25", ("setting", "KO")),
        ("AAPL 10", ("pipe", "AAPL")),
        ("My holdings:\nAAPL 10\n# TSLA 5", ("pipe", "AAPL")),
        ("10 shares of Salesforce", ("pipe", "CRM")),
        ("Symbol,Quantity\nAAPL,10", ("pipe", "AAPL")),
        ('[{"ticker": "AAPL", "shares": 10}]', ("pipe", "AAPL")),
    ],
)
def test_piped_text_replaces_the_saved_portfolio_only_if_it_is_holdings(
    new_session, model, piped_text, expected
):
    model.enqueue_replies(make_call_reply("get_portfolio"), make_text_reply("Done."))
    session = new_session()
    list(session.ask("How is my portfolio?", piped_text))
    result = session.list_turns()[0].calls[0].final_result.value
    assert (result["holdings_source"], result["holdings"][0]["symbol"]) == expected
    if expected[0] == "setting":
        assert piped_text in model.bodies[0]["messages"][-1]["content"]
