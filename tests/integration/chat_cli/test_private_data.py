"""A session removes account details from piped text, and asks before searching with private data.

All names and numbers here are made up.
"""

from pathlib import Path

import pytest

from chat_cli.events import Notice, ToolResult
from tests.fakes.model import make_call_reply, make_text_reply
from tests.helpers import filter_events
from tests.private_data import IBAN, QUANTITY, SEARCH_REPLY, find_identifiers, get_service_traffic


@pytest.mark.parametrize(
    "text",
    [
        "Transactions of Zelda Quillfeather\nAccount,Trade Date,Settlement Date,Symbol,Quantity,Memo\n"
        f"U7654321,2026-01-02,2026-01-05,AAPL,{QUANTITY},from {IBAN}",
        f"Portfolio,Trade Date,Settlement Date,Security,Quantity\n"
        f"7654321,2026-01-02,2026-01-05,AAPL,{QUANTITY}",
        f"ClientAccountID,AccountAlias,Symbol,Quantity,TradePrice\nU7654321,Zelda,AAPL,{QUANTITY},200",
        f"Account Number,Account Name,Investment Name,Market Value\n7654321,Zelda,AAPL,{QUANTITY}",
        f'{{"a":{{"accountNumber":"7654321","positions":[{{"long":{QUANTITY},"b":{{"symbol":"AAPL"}}}}]}}}}',
        f"Price targets:\nAccount 7654321\nAAPL {QUANTITY}",
        f"Account 7654321\nAAPL ${QUANTITY}",
    ],
    ids=range(7),
)
def test_other_text_about_securities_reaches_the_model_without_account_details(session, model, text):
    events = list(session.ask("Summarize this", text))
    assert "AAPL" in str(model.bodies)
    assert QUANTITY in str(model.bodies)
    assert "without its account details" in filter_events(Notice, events)[0].text
    assert find_identifiers(model.bodies) == []


@pytest.mark.parametrize(
    "text",
    [
        "My thesis is simple.\n\n| Symbol | Shares |\n|---|---|\n| AAPL | 10 |\n\nI expect growth.",
        "A long article on investing. " * 50 + "\nSymbol,Shares\nAAPL,10",
        "The columns are\nSymbol,Quantity,Cost Basis\nand each row is one lot.",
        "Product,Quantity,Shelf\nBolts,300,B7",
        "AAPL 300\nMSFT 600",
        "ISA:\nAAPL 10\nSIPP:\nMSFT 5",
        "Hi,\nI retire on 2027-05-01.\n\nSymbol,Shares,Notes\nAAPL,10,a gift\n\nShould I sell before then?",
        "Symbol,Price,Volume\nAAPL,243.18,51234567",
    ],
    ids=range(8),
)
def test_piped_text_other_than_a_broker_export_is_sent_unchanged(session, model, text):
    list(session.ask("Summarize this", text))
    assert text in model.bodies[0]["messages"][-1]["content"]


def read_notes() -> str:
    """The user's notes."""
    return "private"


@pytest.mark.parametrize("source", ["holdings", "group", "quote", "pipe", "user tool"])
@pytest.mark.parametrize("choice", ["once", "always", "no", "No", "yes", None, False, True])
def test_search_needs_approval_after_private_data(new_session, model, services, source, choice):
    Path("holdings.csv").write_text(f"AAPL {QUANTITY}")
    approval_prompts = []

    def ask_user(question, choices):
        approval_prompts.append(question)
        return choice

    session = new_session(ask_user=ask_user, portfolio="holdings.csv", tools=[read_notes])
    replies_by_source = {
        "holdings": [make_call_reply("get_portfolio")],
        "group": [make_call_reply("get_news", symbol="\tMy Portfolio")],
        "user tool": [make_call_reply("read_notes")],
        "pipe": [],
        "quote": [make_call_reply("get_quote", symbols=["AAPL"], shares=[QUANTITY])],
    }
    model.enqueue_replies(
        *replies_by_source[source],
        SEARCH_REPLY,
        make_text_reply("Done."),
        SEARCH_REPLY,
        make_text_reply("Done."),
    )
    list(session.ask("Any news?", "My diary." if source == "pipe" else ""))
    list(session.ask("Again"))
    assert len(approval_prompts) == (1 if choice == "always" else 2)
    assert f"AAPL {QUANTITY}" in approval_prompts[0]
    assert (QUANTITY in get_service_traffic(services)) == (choice in ("once", "always"))


def test_search_needs_no_approval_without_private_data(session, model):
    model.enqueue_replies(
        make_call_reply("get_quote", symbols=["AAPL"]), SEARCH_REPLY, make_text_reply("Done.")
    )
    assert [result.ok for result in filter_events(ToolResult, session.ask("Any news?"))] == [True, True]


@pytest.mark.parametrize("template", ["{}\nAAPL 10\nMSFT 5", "Symbol,Shares\nAAPL,10\n{}"])
def test_account_number_in_an_html_comment_does_not_reach_the_model(session, model, template):
    list(session.ask("Summarize this", template.format("<!-- Account 7654321 -->")))
    assert "AAPL" in str(model.bodies)
    assert find_identifiers(model.bodies) == []


def test_market_tools_do_not_read_the_holdings_if_only_leaves_out_the_portfolio(new_session, model):
    Path("holdings.csv").write_text("NVDA 1")
    session = new_session(portfolio="holdings.csv", only=["get_quote"])
    model.enqueue_replies(make_call_reply("get_quote", symbols=["portfolio"]), make_text_reply("Done."))
    assert [result.ok for result in filter_events(ToolResult, session.ask("Quotes?"))] == [False]
    assert "NVDA" not in str(model.bodies)
