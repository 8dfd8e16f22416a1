"""Invokes one tool, and converts its return value or exception to a result for the model."""

import json
import re
import time
import traceback
from typing import Any, NamedTuple

lazy from pydantic_core import to_jsonable_python

from chat_cli import limits
from chat_cli.json_data import JsonObject
from chat_cli.text import format_single_line
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import CallResult
from chat_tools.declare import LimitError, ServiceError, ToolError
from chat_tools.results import Result, serialize_result

MAX_ERROR_LENGTH = 2000
MAX_EXCERPT_LENGTH = 300


class ExecutionResult(NamedTuple):
    """A call's result, with the traceback that --verbose shows."""

    result: CallResult
    traceback: str = ""  # of an exception other than ToolError


def invoke_tool(tool: Tool, arguments: JsonObject) -> ExecutionResult:
    """Run `tool` with `arguments`, and return its timed result. Any exception becomes a failed result."""
    start_time = time.perf_counter()
    traceback_text = ""
    has_returned = False
    try:
        value = tool.invoke(arguments)
        has_returned = True
        if isinstance(value, Result):
            result = CallResult(True, serialize_result(value), typed_value=value)
        else:
            result = CallResult(True, _convert_to_json(value))
        _validate_result_length(result.text)
    except ToolError as error:
        result = CallResult.from_error(format_single_line(str(error), MAX_ERROR_LENGTH))
        result.is_refusal = not (has_returned or isinstance(error, LimitError | ServiceError))
    except BaseException as error:  # a tool that calls sys.exit() must not end the chat
        message = f"{tool.name} failed with {type(error).__name__}: {error}"
        result = CallResult.from_error(format_single_line(message))
        traceback_text = "".join(traceback.format_exception(error)).rstrip()
    result.seconds = round(time.perf_counter() - start_time, 3)
    return ExecutionResult(result, traceback_text)


def _validate_result_length(text: str) -> None:
    """Raise ToolError, with an excerpt, if `text` is longer than MAX_RESULT_LENGTH."""
    if len(text) > limits.MAX_RESULT_LENGTH:
        # Trailing digits are removed, because the excerpt may end in the middle of a number.
        excerpt = format_single_line(text, MAX_EXCERPT_LENGTH).rstrip("0123456789.,…")
        raise ToolError(
            f"The result has {len(text):,} characters, over the limit of {limits.MAX_RESULT_LENGTH:,}; "
            f"ask for less. It starts: {excerpt} …"
        )


def _convert_to_json(value: Any) -> Any:
    """Return `value` as JSON data. Bytes become base64; NaN and infinity, which JSON lacks, become None."""
    serializable = to_jsonable_python(value, fallback=_convert_unknown_type, bytes_mode="base64")
    return json.loads(json.dumps(serializable), parse_constant=lambda _: None)


def _convert_unknown_type(value: Any) -> Any:
    """Return a serializable form of a `value` unknown to pydantic, or raise ToolError if it has none."""
    # The str of a table or an array omits its middle, so these are exported instead.
    for method_name in ("to_csv", "to_dicts", "tolist"):  # pandas, polars, numpy
        if hasattr(value, method_name):
            return getattr(value, method_name)()
    text = str(value)
    if re.fullmatch(r"<.* at 0x\w+>", text):
        raise ToolError(f"The tool returned a {type(value).__name__}, which has no JSON form.")
    return text
