"""Defines the one type that represents built-in, user and MCP tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.tool_calling.portable_schema import make_portable_schema
from chat_cli.tool_calling.signature import Signature
from chat_cli.tool_calling.validation import drop_null_arguments, find_schema_violation
from chat_tools.declare import Guide, ToolError
from chat_tools.fields import Field

BUILT_IN_SOURCE = "built in"
MAX_TOOL_NAME_LENGTH = 64  # the limit of the model providers


@dataclass
class Tool:
    """A function that a model can call, with its schema and its guide."""

    name: str
    describe: Callable[[], tuple[str, JsonObject]]  # returns the description and schema; called on first use
    invoke: Callable[[JsonObject], Any]  # validates the arguments, then runs the tool
    guide: Guide = field(default_factory=Guide)
    source: str = BUILT_IN_SOURCE  # or a user function's "path:line", or "mcp.SERVER"
    needs_approval: bool = False
    find_result_fields: Callable[[], dict[str, Field]] = dict  # called on first use

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The addressable fields of its result, by name."""
        return self.find_result_fields()

    @property
    def topics(self) -> Sequence[str]:
        """What a plan can select for the answer: the guide's topics, or else one of several fields."""
        if self.guide.topics or self.guide.tell:
            return self.guide.topics
        return list(self.fields) if len(self.fields) > 1 else []

    @cached_property
    def definition(self) -> JsonObject:
        """The tool's "name", "description" and "parameters", which is its full JSON schema."""
        description, parameters = self.describe()
        return {"name": self.name, "description": description, "parameters": parameters}

    @cached_property
    def portable_definition(self) -> JsonObject:
        """The copy of `definition` that is sent to a model: its schema has no unions."""
        return self.definition | {"parameters": make_portable_schema(self.definition["parameters"])}

    @cached_property
    def definition_text(self) -> str:
        """`portable_definition` as compact JSON."""
        return dump_compact_json(self.portable_definition)

    @classmethod
    def from_schema(
        cls, name: str, description: str, parameters: JsonObject, invoke: Callable[[JsonObject], Any]
    ) -> Tool:
        """Return a tool that validates its arguments against the schema `parameters`, then calls `invoke`."""

        def describe_tool() -> tuple[str, JsonObject]:
            return description, {"type": "object", "properties": {}} | parameters

        def validate_and_invoke(arguments: JsonObject) -> Any:
            if find_schema_violation(arguments, parameters):
                arguments = drop_null_arguments(arguments, parameters.get("required", ()))
            if violation := find_schema_violation(arguments, parameters):
                raise ToolError(f"Invalid arguments: {violation}.")
            return invoke(arguments)

        return cls(name, describe_tool, validate_and_invoke)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str = BUILT_IN_SOURCE) -> Tool:
        """Return a tool whose schema and validation come from the signature and docstring of `function`."""
        signature = Signature(function)
        guide = getattr(function, "guide", Guide())
        tool = cls(function.__name__, signature.describe_function, signature.invoke_function, guide, source)
        return replace(tool, find_result_fields=signature.find_result_fields)
