"""The schema that is sent for a tool has no unions, and arguments are validated against the original."""

import json
import sys

import pytest

from chat_cli.events import ToolResult
from tests.fakes.model import make_calls_reply
from tests.fakes.rules import find_unions
from tests.helpers import filter_events

STRING = {"type": "string"}
NUMBER = {"type": "number"}
MCP_SERVER_SOURCE = """
import json, sys
from mcp.server.mcpserver import MCPServer

class Server(MCPServer):
    async def list_tools(self):
        [tool] = await super().list_tools()
        return [tool.model_copy(update={"input_schema": json.loads(sys.argv[1])})]

server = Server("made-up")

@server.tool()
def find(id: float = 0, name: str = "") -> str:
    return "found"

server.run()
"""


def get_sent_schema(model, name):
    """Return the parameter schema of the tool `name` in the first request that `model` received."""
    functions = [tool.get("function", tool) for tool in model.bodies[0]["tools"]]
    return next(function["parameters"] for function in functions if function["name"] == name)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_union_parameter_shows_one_type_and_accepts_both(new_session, model, api):
    def echo_amount(amount: float | str = 1) -> str:
        """Return the amount."""
        return repr(amount)

    model.enqueue_replies(
        make_calls_reply(("echo_amount", {"amount": 2.5}), ("echo_amount", {"amount": "5k"}))
    )
    events = list(new_session(api=api, tools=[echo_amount]).ask("Echo"))
    assert [result.ok for result in filter_events(ToolResult, events)] == [True, True]
    assert get_sent_schema(model, "echo_amount")["properties"]["amount"]["type"] == "number"
    assert find_unions(model.bodies[0]["tools"]) == []


@pytest.mark.parametrize(
    ("combinator", "expected"),
    [("oneOf", [True, False, False]), ("anyOf", [True, True, False]), ("allOf", [False, True, False])],
)
def test_mcp_top_level_combinator_is_validated_but_not_sent(
    new_session, model, configure, tmp_path, combinator, expected
):
    subschemas = [
        {"type": "object", "properties": {"id": NUMBER}, "required": ["id"]},
        {"type": "object", "properties": {"name": STRING}, "required": ["name"]},
    ]
    schema = {"type": "object", combinator: subschemas}
    script_path = tmp_path / "server.py"
    script_path.write_text(MCP_SERVER_SOURCE)
    arguments = json.dumps([str(script_path), json.dumps(schema)])
    configure(f"[mcp.db]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\ntrust = true\n")
    model.enqueue_replies(
        make_calls_reply(("db_find", {"id": 1}), ("db_find", {"id": 1, "name": "a"}), ("db_find", {}))
    )
    list(new_session().ask("Find"))
    results = [message["content"] for message in model.bodies[1]["messages"] if message["role"] == "tool"]
    assert ["found" in result for result in results] == expected
    assert get_sent_schema(model, "db_find")["properties"] == {"id": NUMBER, "name": STRING}
    assert find_unions(model.bodies[0]["tools"]) == []
