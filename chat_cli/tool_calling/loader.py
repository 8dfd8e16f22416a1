"""Loads and validates tools from the user's Python files."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from chat_cli.errors import UsageError
from chat_cli.lazy_imports import suspend_lazy_imports
from chat_cli.text import format_single_line
from chat_cli.tool_calling.tool import MAX_TOOL_NAME_LENGTH, Tool
from chat_cli.tool_calling.validation import find_schema_violation
from chat_tools.text.decoding import decode_text

MAX_SCHEMA_ERROR_LENGTH = 200


def load_tools_file(file_path: str) -> list[Tool]:
    """Execute the Python file at `file_path`, and return a tool for each public function that it defines.

    Raises UsageError if the file cannot be read or executed, or if it has no tool or an invalid one.
    """
    path = Path(os.path.expanduser(file_path)).resolve()
    module = _load_module(path)
    tools = [
        create_user_tool(value)
        for name, value in vars(module).items()
        if _is_public_function(name, value, module)
    ]
    if not tools:
        raise UsageError(f"{path} defines no public function to offer as a tool.")
    return tools


def _load_module(path: Path) -> ModuleType:
    """Execute the file at `path` as a new module and return it, or raise UsageError."""
    # The name is generated, so that a file called json.py or tools.py shadows no other module.
    module = ModuleType(f"chat_cli_user_tools_{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        source = decode_text(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the tools file {path}: {error.strerror}.") from None
    sys.path.append(str(path.parent))  # so that the file can import its siblings, only while it loads
    try:
        with suspend_lazy_imports():
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        line_number, reason = _locate_error(error, path)
        raise UsageError(f"{path}:{line_number} failed to load ({type(error).__name__}: {reason}).") from None
    finally:
        sys.path.remove(str(path.parent))
    return module


def _is_public_function(name: str, value: Any, module: ModuleType) -> bool:
    """Return whether `value` is a function defined in `module` as the public `name`: no import or alias."""
    return (
        callable(value)
        and inspect.isfunction(inspect.unwrap(value))
        and (value.__module__, value.__name__) == (module.__name__, name)
        and not name.startswith("_")
    )


def _locate_error(error: BaseException, path: Path) -> tuple[int, str]:
    """Return the line number in `path` at which `error` occurred (1 if unknown), and its message."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    if frames:
        return frames[-1].lineno or 1, format_single_line(str(error))
    if isinstance(error, SyntaxError):
        return error.lineno or 1, format_single_line(error.msg)
    return 1, format_single_line(str(error))


def create_user_tool(function: Callable[..., Any]) -> Tool:
    """Return `function` as a tool. Raises UsageError if its name, its parameters or its guide is invalid."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    source = f"{code.co_filename}:{code.co_firstlineno}" if code else function.__name__
    tool = Tool.from_function(function, source)
    if not (tool.name.isascii() and tool.name.isidentifier() and len(tool.name) <= MAX_TOOL_NAME_LENGTH):
        raise UsageError(
            f"{tool.source}: providers take only ASCII names of up to {MAX_TOOL_NAME_LENGTH} characters; "
            f"rename {tool.name}."
        )
    try:
        _ = tool.definition
    except Exception as error:
        first_sentence = str(error).split(". ")[0]
        reason = format_single_line(first_sentence, MAX_SCHEMA_ERROR_LENGTH)
        raise UsageError(
            f"{tool.source}: the parameters of {tool.name} have no JSON form ({reason})."
        ) from None
    if guide_error := find_guide_error(tool):
        raise UsageError(f"{tool.source}: the guide of {tool.name} is wrong ({guide_error}).")
    return tool


def find_guide_error(tool: Tool) -> str | None:
    """Return a message for the first error in `tool.guide`, or None if there is none.

    The errors are an undeclared topic, an unknown parameter, an invalid example argument, and a hidden
    parameter that is required.
    """
    guide = tool.guide
    schema = tool.definition["parameters"]
    referenced_names = [*guide.quoted, *guide.hidden]
    for example in guide.examples:
        for topic in example.topics:
            if topic not in tool.topics:
                return f"{topic} is not among its topics"
        for call in example.list_calls(tool.name):
            if call.tool != tool.name:
                continue
            referenced_names += call.arguments
            if violation := find_schema_violation(call.arguments, schema | {"required": []}):
                return f"in “{example.question}”, {violation}"
    for name in referenced_names:
        if name not in schema["properties"]:
            return f"{name} is not a parameter"
    for name in guide.hidden:
        if name in schema.get("required", ()):
            return f"{name} is hidden, but has no default"
    return None
