"""The built-in tools. Their docstrings address the model.

A subject's `tools` module returns typed results. The functions that this package exports return them as JSON.
"""

from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any

lazy from chat_tools.declare import JsonObject
lazy from chat_tools.results import Result, serialize_result

SUBJECTS = ("markets", "portfolio", "weather", "datetimes", "arithmetic", "search")


@cache
def load_built_in_tools() -> tuple[Callable[..., Result], ...]:
    """Import every subject, and return its typed functions, each with its guide attached."""
    tools = []
    for subject in SUBJECTS:
        for function, guide in import_module(f"chat_tools.{subject}.guides").GUIDES.items():
            tools.append(guide(function))
    return tuple(tools)


@cache
def _export_tool(function: Callable[..., Result]) -> Callable[..., JsonObject]:
    """Return a function that calls `function` and serializes its result."""

    @wraps(function)
    def call_tool(*arguments: Any, **keyword_arguments: Any) -> JsonObject:
        return serialize_result(function(*arguments, **keyword_arguments))

    call_tool.__module__ = __name__  # so that pickle finds it
    return call_tool


def __getattr__(name: str) -> Any:
    """Return the exported function `name`, as for `from chat_tools import get_quote`."""
    if name == "TOOLS":
        return tuple(map(_export_tool, load_built_in_tools()))
    is_module = find_spec(f"chat_tools.{name}") is not None
    if not is_module:
        for function in load_built_in_tools():
            if function.__name__ == name:
                return _export_tool(function)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
