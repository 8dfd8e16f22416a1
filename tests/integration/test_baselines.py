"""Snapshots of what users and models receive, under a frozen clock and against the fakes' made-up data.

After an intended change, run `pytest --snapshot-update` on this file and read the diff.
"""

import io
import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
import time_machine
from rich.console import Console
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from chat_cli.display import cards
from chat_cli.display.plain import PlainDisplay
from chat_cli.events import Answer, Error, ToolCall, ToolResult
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.dispatcher import dispatch_line
from chat_cli.models.strategies.guided.grammar import build_grammar
from chat_cli.models.strategies.guided.plans.functions import build_functions, select_listed_functions
from chat_cli.models.strategies.guided.prompt import build_planning_prompt, list_stored_dialogs
from tests.fakes.model import make_call_reply, make_text_reply

FROZEN_TIME = datetime(2027, 1, 8, 15, 30, tzinfo=UTC)
HOLDINGS = "AAPL,10,150\nSIE.DE,4,200\nOCDO.L,100,312p\ncash 100 EUR\n"
SUBSTITUTE_COMPANIES = {
    "sap": "siemens",
    "SAP": "siemens",
    "sony": "toyota",
    "nokia": "ford",
    "roche": "ibm",
    "shell": "exxon",
    "bp": "tesco",
    "lyft": "tesla",
    "adidas": "pepsico",
    "unilever": "ibm",
    "solana": "bitcoin",
}
COMMAND_LINES = {
    "quote": [
        "/quote",
        "/quote apple, OCDO.L, BTC",
        "/quote 10 AAPL, 4 SIE.DE in EUR",
        "/quote ^GSPC",
        "/quote NOPE1",
    ],
    "chart": [
        "/chart NVDA 1y",
        "/chart AAPL vs MSFT ytd",
        "/chart KO last month",
        "/chart portfolio vs S&P 500 1y",
    ],
    "company": [
        f"/company AAPL {section}" for section in ("", "earnings", "dividends", "analysts", "financials")
    ],
    "news": ["/news", "/news AAPL"],
    "market": ["/market", "/market London tomorrow"],
    "fx": ["/fx 100 dollars in euros", "/fx 1200 EUR to JPY", "/fx 1200 EUR to USD on 2025-12-31"],
    "portfolio": [
        "/portfolio",
        "/portfolio holdings.csv in GBP",
        "/portfolio last month",
        "/portfolio siemens",
        "/company portfolio earnings",
    ],
    "weather": [
        "/weather",
        "/weather Boston, MA in fahrenheit",
        "/weather Oslo tonight",
        "/weather Nowhereton",
    ],
    "forecast": [
        "/forecast Lisbon 3",
        "/forecast Oslo yesterday",
        "/forecast Lima this weekend",
        "/forecast Lisbon usually in April",
        "/forecast Lisbon, Oslo tomorrow",
    ],
    "time": [
        "/time",
        "/time Tokyo, Lima",
        "/time 9am-5pm Sydney to Chicago",
        "/time until Christmas",
        "/time 6pm New York to 6:10am London",
    ],
    "meet": ["/meet London, New York, Delhi next Tuesday", "/meet Berlin 7-15, Bangalore 12-21 next Tuesday"],
    "calc": ["/calc 17.5% of 2,480", "/calc 26 miles in km", "/calc 2027-12-25 - 2027-01-04", "/calc 1/0"],
    "client": ["/help", "/tools", "/set", "/usage", "/qoute"],
}


class TextSnapshotExtension(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(TextSnapshotExtension)


@pytest.fixture
def create_session(new_session):
    Path("holdings.csv").write_text(HOLDINGS)
    settings = {"home": "Oslo", "watchlist": ["AAPL", "KO"], "portfolio": "holdings.csv", "save": False}
    with time_machine.travel(FROZEN_TIME, tick=False):
        yield lambda **overrides: new_session(**settings, **overrides)


def format_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def format_events(events, include_results):
    """Return the calls and answers in `events` as text, with their JSON and cards if `include_results`."""
    call_ids = [event.id for event in events if isinstance(event, ToolCall)]
    results = [event for event in events if isinstance(event, ToolResult)]
    results.sort(key=lambda result: call_ids.index(result.id))
    lines = [f"call: {event}" for event in events if isinstance(event, ToolCall)]
    if include_results:
        lines += [f"result: {format_json(result.result)}\nsummary: {result.summary}" for result in results]
        console = Console(file=io.StringIO(), width=90)
        console.print(*cards.render_cards([result.card for result in results if result.card], console))
        lines.append(f"card:\n{console.file.getvalue().rstrip()}")
    lines += [f"answer: {event.text}" for event in events if isinstance(event, Answer)]
    lines += [f"error: {event.message}" for event in events if isinstance(event, Error)]
    return "\n".join(lines)


@pytest.mark.parametrize("subject", COMMAND_LINES)
def test_command_output(create_session, snapshot, subject):
    chat = Chat(create_session(), PlainDisplay(io.StringIO(), verbose=False, quiet=False))
    outputs = [
        f"> {line.strip()}\n{format_events(list(dispatch_line(chat, line)), include_results=True)}\n"
        for line in COMMAND_LINES[subject]
    ]
    assert "\n".join(outputs) == snapshot


def replace_unknown_companies(text):
    """Return `text` with each company that the fake service lacks replaced by one that it has."""
    return re.sub(r"\w+", lambda match: SUBSTITUTE_COMPANIES.get(match[0], match[0]), text)


def test_guided_answers_to_examples(create_session, model, snapshot):
    session = create_session(strategy="guided")
    functions = build_functions(session.registry.offered_tools)
    outputs = []
    for dialog in list_stored_dialogs(functions):
        session.new()
        for example in dialog.examples:
            question, plan = map(replace_unknown_companies, (example.question, example.plan))
            model.default_reply = make_text_reply(plan)
            events = list(session.ask(question))
            outputs.append(f"> {question}\n{format_events(events, include_results=False)}\n")
    assert "\n".join(outputs) == snapshot


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_request_with_tool_schemas(create_session, model, snapshot, api):
    model.enqueue_replies(make_text_reply("Hello."))
    list(create_session(api=api).ask("Hi"))
    assert format_json(model.bodies[0]) == snapshot


def test_guided_prompt_and_grammar(create_session, snapshot):
    functions = build_functions(create_session().registry.offered_tools)
    assert (
        f"{build_planning_prompt(functions)}\n{build_grammar(select_listed_functions(functions), False)}"
        == snapshot
    )


def test_exports(create_session, model, snapshot):
    chat = Chat(create_session(), PlainDisplay(io.StringIO(), verbose=False, quiet=False))
    model.enqueue_replies(make_call_reply("calculate", expression="6*7"), make_text_reply("It is **42**."))
    for line in ("What is 6*7?", "/export out.md", "/export out.json"):
        list(dispatch_line(chat, line))
    exports = Path("out.md").read_text() + Path("out.json").read_text()
    assert exports.replace(chat.session.record.id, "ID") == snapshot
