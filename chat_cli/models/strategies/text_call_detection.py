"""Detects a call that a model wrote as text, before it is displayed as an answer. It is never run."""

import re
from contextlib import closing

from chat_cli.events import Text, Trace
from chat_cli.models.base import ErrorKind, ModelError, ModelRequest, StepStream
from chat_cli.turns import Step

CALL_TAGS = ("<tool_call>", "<function=", "<function_call>", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call")
CALL_TAG_PATTERN = re.compile("|".join(map(re.escape, CALL_TAGS)))
NAME_SEARCH_LENGTH = 120  # the tool's name must be within this many characters of the start of a call
# Matches a question about a call itself, such as "an example tool call" or "the call, in JSON".
CALL_REQUEST_PATTERN = re.compile(
    r"\b(?:tool|function|api|json|example|sample)[ -](?:call|payload|invocation)|\bcalls?\b.{0,80}\bjson\b"
    r"|\bjson\b.{0,80}\b(?:calls?|tools?|function)\b",
    re.IGNORECASE,
)


class TextCallError(ModelError):
    """The model wrote a call as the text of its reply."""


def reject_text_calls(stream: StepStream, request: ModelRequest) -> StepStream:
    """Yield the events of `stream`, the model's reply to `request`, and return the Step that it returns.

    Text is withheld while it could be a tool call written as text. Raises TextCallError if it is one and the
    reply has no structured tool call. The check is skipped if the user asked to see an example call.
    """
    tool_names = [tool.name for tool in request.tools] if request.tool_choice != "none" else []
    if _is_example_request(request.turns[-1].typed_text, tool_names):
        return (yield from stream)
    buffer = ""
    is_reply_start = True
    with closing(stream):
        try:
            while True:
                event = next(stream)
                if not isinstance(event, Text) or not tool_names:
                    yield event
                    continue
                buffer += event.text
                if safe_length := _measure_safe_prefix(buffer, tool_names, is_reply_start):
                    yield Text(buffer[:safe_length])
                    buffer = buffer[safe_length:]
                    is_reply_start = False
        except StopIteration as stop:
            step: Step = stop.value
    if not step.calls and _is_text_call(buffer.strip(), tool_names):
        yield Trace(f"the model wrote: {buffer.strip()}")
        raise TextCallError(
            "The model wrote a tool call as text, so it was not run",
            "use --strategy guided",
            ErrorKind.NO_TOOLS,
        )
    if buffer:
        yield Text(buffer)
    return step


def _is_example_request(question: str, tool_names: list[str]) -> bool:
    """Return whether `question` could be asking to see a call, such as one to a tool in `tool_names`."""
    has_tool_name = any("_" in name and name in question for name in tool_names)
    has_example_keyword = re.search(r"\b(?:show|example|json|looks? like)\b", question, re.IGNORECASE)
    return bool(CALL_REQUEST_PATTERN.search(question) or (has_tool_name and has_example_keyword))


def _measure_safe_prefix(text: str, tool_names: list[str], is_reply_start: bool) -> int:
    """Return the length of the prefix of `text` that cannot be part of a call to one of `tool_names`.

    Unless `is_reply_start`, only a tag starts a call: other call syntax after prose is an example.
    """
    if is_reply_start and _is_possible_call_start(text.lstrip(), tool_names):
        return 0
    if "<" not in text and "[" not in text:
        return len(text)
    for match in CALL_TAG_PATTERN.finditer(text):
        if _can_contain_tool_name(text[match.start() :], tool_names):
            return match.start()
    bracket_index = max(text.rfind("<"), text.rfind("["))
    has_partial_tag = bracket_index >= 0 and any(tag.startswith(text[bracket_index:]) for tag in CALL_TAGS)
    return bracket_index if has_partial_tag else len(text)


def _is_possible_call_start(text: str, tool_names: list[str]) -> bool:
    """Return whether `text` could begin a Python, JSON, tagged or fenced call to one of `tool_names`."""
    if any(f"{name}(".startswith(text[: len(name) + 1]) for name in tool_names):
        return True
    return text.startswith(("{", "[", "<", "`")) and _can_contain_tool_name(text, tool_names)


def _can_contain_tool_name(text: str, tool_names: list[str]) -> bool:
    """Return whether `text` has one of `tool_names` within NAME_SEARCH_LENGTH, or is too short to tell."""
    return len(text) < NAME_SEARCH_LENGTH or any(name in text[:NAME_SEARCH_LENGTH] for name in tool_names)


def _is_text_call(text: str, tool_names: list[str]) -> bool:
    """Return whether `text` is a complete JSON, Python or tagged call to one of `tool_names`."""
    if not text.endswith(("}", "]", ">", ")", "```")):
        return False
    prefix = re.sub(r"^```\w*\s*", "", text)[: 2 * NAME_SEARCH_LENGTH]
    name_pattern = f"(?:{'|'.join(map(re.escape, tool_names))})"
    json_pattern = rf'\[?\s*\{{.*"(?:name|tool|function|tool_name)"\s*:\s*"{name_pattern}"'
    python_pattern = rf"\[?(?:print\()?{name_pattern}\("
    tagged_pattern = rf"(?:{CALL_TAG_PATTERN.pattern}).*\b{name_pattern}\b"
    return bool(re.match(f"{json_pattern}|{python_pattern}|{tagged_pattern}", prefix, re.DOTALL))
