"""The two-step and guided strategies through the installed command."""

import pytest

from chat_tools import TOOLS
from tests.fakes.mcp_servers import make_server_settings
from tests.fakes.model import make_call_reply, make_text_reply

SCHEMA_SERVER_SOURCE = """
from dataclasses import dataclass
from mcp.server.mcpserver import MCPServer
server = MCPServer("made-up")

@dataclass
class Tide:
    height: float
    harbour: str

@server.tool()
def get_tide() -> Tide:
    return Tide(2.5, "Dover")

server.run()
"""


def make_choice_reply(tool, thought="Hm."):
    return make_call_reply("choose_tool", thought=thought, tool=tool)


def get_tool_choices(body):
    """Return the names that the choose_tool schema in the request `body` allows."""
    return body["tools"][0]["function"]["parameters"]["properties"]["tool"]["enum"]


def test_two_step_shows_thoughts_and_chains_calls(cli, model):
    model.enqueue_replies(
        make_choice_reply("lookup_ticker", "I need the symbol."),
        make_call_reply("lookup_ticker", company="Salesforce"),
        make_choice_reply("get_quote"),
        make_call_reply("get_quote", symbols=["CRM"]),
        make_choice_reply("final_answer"),
        make_text_reply("271.35"),
    )
    process = cli("--strategy", "two-step", "Salesforce?")
    assert process.stdout == "271.35\n"
    log = process.stderr
    assert log.index("I need the symbol.") < log.index("✓ lookup_ticker") < log.index("✓ get_quote")
    assert len(get_tool_choices(model.bodies[0])) == len(TOOLS)
    assert get_tool_choices(model.bodies[2])[len(TOOLS) :] == ["final_answer"]
    assert model.bodies[1]["tool_choice"]["function"] == {"name": "lookup_ticker"}


@pytest.mark.parametrize(
    "holdings",
    ["AAPL,10,150\n", "".join(f"X{number},10\n" for number in range(30))],
    ids=["one row", "30 rows"],
)
def test_guided_passes_piped_holdings_to_tool_and_not_to_model(cli, model, holdings):
    model.enqueue_replies(make_text_reply("portfolio()"))
    process = cli("--strategy", "guided", "--json", "What is this worth?", stdin=holdings)
    [event] = process.parse_events("tool_result")
    assert [holding["shares"] for holding in event["result"]["holdings"]] == [10] * holdings.count("\n")
    message = model.bodies[0]["messages"][-1]["content"]
    assert message.startswith("What is this worth? [holdings attached]\n")
    assert holdings.partition(",")[0] not in message


def test_guided_calls_mcp_tool(cli, model, configure):
    configure(make_server_settings())
    model.enqueue_replies(make_text_reply('made_get_variable("NOTHING", default="absent")'))
    assert "absent" in cli("--strategy", "guided", "Is NOTHING set?").stdout


def test_pipe_gets_only_answer_after_call_written_as_text(cli, model):
    place = "x" * 300
    call = f'{{"type": "function", "name": "get_time", "parameters": {{"place": "{place}"}}}}'
    model.enqueue_replies(make_text_reply(f"```json\n{call}\n```"), make_text_reply('calculate("6*7")'))
    process = cli("6 times 7?")
    assert process.status == 0
    assert process.stdout.count("\n") == 1
    assert process.stdout.endswith("= 42\n")


@pytest.mark.parametrize(
    ("question", "plan", "sentence"),
    [
        ("Apple?", 'quote(["Apple"])', ""),
        ("Apple's price?", 'quote(["Apple"]).price', ""),
        ("Apple's opening price?", 'quote(["Apple"]).open', "the opening price was"),
        ("Is Apple over 200?", 'quote(["Apple"]).price > 200', "Yes. The price of Apple"),
    ],
)
def test_guided_answer_is_printed_only_if_it_adds_to_the_card(terminal, model, question, plan, sentence):
    model.default_reply = make_text_reply(plan)
    chat = terminal("--strategy", "guided")
    chat.ask(question, "Yahoo Finance")
    chat.ask("/calc 6*7", "42")
    assert sentence in chat.text
    assert sentence or chat.text.count("243.18") == 1


def test_guided_selects_a_field_of_an_mcp_output_schema(cli, model, configure):
    configure(make_server_settings(SCHEMA_SERVER_SOURCE))
    model.enqueue_replies(make_text_reply("made_get_tide().height"))
    assert cli("--strategy", "guided", "How high is the tide?").stdout == "Made get tide: height 2.5.\n"
