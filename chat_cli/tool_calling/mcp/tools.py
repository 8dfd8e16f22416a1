"""Converts an MCP server's tools to Tool objects, and its responses to result values."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chat_cli.json_data import JsonObject
from chat_cli.tool_calling.mcp.connection import Connection
from chat_cli.tool_calling.result_fields import find_schema_fields
from chat_cli.tool_calling.tool import MAX_TOOL_NAME_LENGTH, Tool
from chat_tools.declare import ToolError


def create_mcp_tool(connection: Connection, sdk_tool: Any) -> Tool:
    """Return a Tool, named "<server>_<tool>", that calls the MCP tool `sdk_tool` over `connection`.

    Its calls need the user's approval unless the server's `trust` setting covers it.
    """

    def call_tool(arguments: JsonObject) -> Any:
        return _extract_result_value(connection.call_tool(sdk_tool.name, arguments))

    qualified_name = f"{connection.name}_{sdk_tool.name}"
    name = re.sub(r"[^\w-]", "_", qualified_name, flags=re.ASCII)[:MAX_TOOL_NAME_LENGTH]
    trust = connection.settings.trust
    is_trusted = trust is True or sdk_tool.name in (trust or ())
    tool = Tool.from_schema(name, sdk_tool.description or sdk_tool.name, sdk_tool.input_schema, call_tool)
    return replace(
        tool,
        source=f"mcp.{connection.name}",
        needs_approval=not is_trusted,
        find_result_fields=lambda: find_schema_fields(sdk_tool.output_schema or {}),
    )


def _extract_result_value(response: Any) -> Any:
    """Return the structured content, parsed JSON or text of `response`. Raises ToolError for an error."""
    text = "\n".join(map(_format_content_block, response.content))
    if response.is_error:
        raise ToolError(text or "The tool reported an error.")
    # If there is an image or a file, the structured content would contain all of it in base64.
    is_text_only = all(block.type == "text" for block in response.content)
    if response.structured_content is not None and is_text_only:
        return response.structured_content
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(text)
    return text


def _format_content_block(block: Any) -> str:
    """Return the text of an MCP content `block`, or a placeholder if it is binary."""
    if block.type == "text":
        return str(block.text)
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    if block.type != "resource":
        return f"({block.mime_type} content, which cannot be shown)"
    if hasattr(block.resource, "text"):
        return f"{block.resource.uri}:\n{block.resource.text}"
    return f"({block.resource.uri}: {block.resource.mime_type or 'binary'} content, which cannot be shown)"
