"""Presents tools to a small model as functions with short names, beside pseudo-functions that run no tool."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from chat_cli.json_data import JsonObject
from chat_cli.models.strategies.tool_signatures import simplify_parameter_schema
from chat_cli.tool_calling.tool import Tool

# Descriptions by name. They are listed among the functions, because a small model's reply is seldom empty.
PSEUDO_FUNCTIONS = {
    "chat": "greetings, thanks, writing a text, and explaining a word or an idea",
    "help": "what this program can do",
    "ask": "something that a function needs was not said",
    "cannot": "anything else: no function does it",
    "setting": "",  # only the examples show it
}
RANKING_NAMES = ("max", "min", "compare")
AGGREGATE_NAMES = (*RANKING_NAMES, "sum", "average")


@dataclass(frozen=True, eq=False)
class Function:
    """A tool as a plan calls it. The prompt and the grammar have it only if it `is_listed`."""

    name: str
    tool: Tool
    is_listed: bool

    @cached_property
    def schema(self) -> JsonObject:
        return simplify_parameter_schema(self.tool.definition)

    @cached_property
    def parameter_schemas(self) -> JsonObject:
        """The schemas of the parameters that are not hidden, by name, in positional order."""
        hidden_keys = self.tool.guide.hidden
        return {key: schema for key, schema in self.schema["properties"].items() if key not in hidden_keys}

    @cached_property
    def names_by_identifier(self) -> dict[str, str]:
        """The topics, fields and aliases that can follow a call."""
        names = [*self.tool.fields, *self.tool.guide.aliases, *self.tool.topics]
        return {make_identifier(name): name for name in names if name}

    def find_name(self, identifier: str) -> str:
        """Return the name for `identifier` or for its topic word, as in `chance_of_rain`, or else ""."""
        candidates = [identifier, *(word for word in identifier.split("_") if word in self.tool.topics)]
        candidates.append(identifier.removesuffix("y"))
        return next(filter(None, map(self.names_by_identifier.get, candidates)), "")

    def is_list_parameter(self, key: str) -> bool:
        types = _list_types(self.schema["properties"][key])
        return types - {"null"} == {"array"}

    def is_number_parameter(self, key: str) -> bool:
        """Return whether the parameter `key`, or each of its items, can be a number."""
        schema = self.schema["properties"][key]
        item_schemas = [option.get("items", option) for option in schema.get("anyOf", [schema])]
        return any(_list_types(item_schema) & {"number", "integer"} for item_schema in item_schemas)

    def is_repeated_for(self, key: str, argument: Any) -> bool:
        """Return whether `argument` is a list, although the parameter `key` takes a single value."""
        return isinstance(argument, list) and not _list_types(self.schema["properties"][key]) & {
            "array",
            "any",
        }


FunctionsByName = dict[str, Function]


def _list_types(schema: JsonObject) -> set[str]:
    """Return the JSON types that `schema` allows, with "any" for an alternative that names none."""
    declarations = [option.get("type", "any") for option in schema.get("anyOf", [schema])]
    return {name for types in declarations for name in (types if isinstance(types, list) else [types])}


def make_identifier(name: str) -> str:
    """Return `name` as an ASCII Python identifier, replacing invalid characters with underscores."""
    identifier = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
    return f"{identifier}_" if keyword.iskeyword(identifier) else identifier


def build_functions(tools: Sequence[Tool], tool_choice: str = "auto") -> FunctionsByName:
    """Return each of `tools` as a Function, by short name, in a fixed order.

    A tool is not listed if its `guide.covered_by` names another of `tools`, unless `tool_choice` selects it.
    """
    functions: FunctionsByName = {}
    for tool in sorted(tools, key=lambda tool: tool.name):
        is_covered = any(other_tool.name == tool.guide.covered_by for other_tool in tools)
        name = make_identifier(tool.name.removeprefix("get_"))  # each output token takes about 0.1 s
        while name in functions or name in PSEUDO_FUNCTIONS or name in AGGREGATE_NAMES:
            name += "_"
        functions[name] = Function(name, tool, is_listed=not is_covered or tool.name == tool_choice)
    return functions


def select_listed_functions(functions: FunctionsByName) -> FunctionsByName:
    return {name: function for name, function in functions.items() if function.is_listed}
