"""Validation of a model request against the strictest rules that any known provider applies."""

import json
import re

CHAT_PARAMETERS = {
    "model",
    "messages",
    "tools",
    "stream",
    "stream_options",
    "tool_choice",
    "response_format",
    "reasoning_effort",
}
COMBINATORS = {"anyOf", "oneOf", "allOf"}
ALLOWED_NEXT_ROLES = {
    None: ["user"],
    "user": ["assistant"],
    "assistant": ["user", "tool"],
    "tool": ["tool", "assistant"],
}


def find_violations(body):
    """Return a description of each rule broken by `body`, a Chat Completions or Responses request."""
    violations = [f"{name} is null" for name, value in body.items() if value is None]
    if body.get("tools") == []:
        violations.append("tools is empty")
    if "messages" in body:
        violations += _iter_chat_violations(body)
        messages = body["messages"][1:]
    else:
        violations += _iter_responses_violations(body)
        messages = _convert_to_messages(body["input"])
    if "tools" not in body:
        violations += ["calls without tools" for message in messages if message.get("tool_calls")]
    for tool in body.get("tools", ()):
        parameters = tool.get("function", tool)["parameters"]
        for keyword in COMBINATORS & parameters.keys():
            violations.append(f"a tool schema has a top-level {keyword}")
    violations += _iter_message_violations(messages)
    return violations


def find_unions(schema):
    """Return each union in `schema`. Vertex AI rejects one with sibling keywords, even as a `type` list."""
    if isinstance(schema, list):
        return [union for item in schema for union in find_unions(item)]
    if not isinstance(schema, dict):
        return []
    is_union = any(isinstance(schema.get(keyword), list) for keyword in (*COMBINATORS, "type"))
    return [schema] if is_union else find_unions(list(schema.values()))


def _iter_chat_violations(body):
    """Yield the violations in `body` of rules that apply only to Chat Completions."""
    for name in body.keys() - CHAT_PARAMETERS:
        yield f"{name} is sent"
    if body["messages"][0]["role"] != "system":
        yield "the first message is not the system's"


def _iter_responses_violations(body):
    """Yield the violations in `body` of rules that apply only to the Responses API."""
    if body.get("store") is not False:
        yield "the request is stored"
    if not body.get("instructions"):
        yield "there are no instructions"
    for tool in body.get("tools", ()):
        if "strict" not in tool:
            yield "a tool leaves strict unset"
    items = body["input"]
    for item, next_item in zip(items, [*items[1:], {"role": "user"}], strict=True):
        is_last_output = next_item.get("role") == "user" or next_item.get("type") == "function_call_output"
        if item.get("type") == "reasoning" and is_last_output:
            yield "reasoning lacks its following item"


def _convert_to_messages(items):
    """Return the Responses API input `items` as Chat Completions messages, without reasoning."""
    messages = []
    for item in items:
        if item.get("type") == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": item})
        elif item.get("type") == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif item.get("type") != "reasoning":
            messages.append(dict(item))
    return messages


def _iter_message_violations(messages):
    """Yield the violations of role order, content and call pairing in the non-system `messages`."""
    previous_role = None
    pending_call_ids = []
    for message in messages:
        role = message["role"]
        if role not in ALLOWED_NEXT_ROLES[previous_role]:
            yield f"{role} follows {previous_role}"
            return
        if not (message.get("content") or "").strip() and not message.get("tool_calls"):
            yield f"an empty {role} message"
        if message.get("content") == "" or message.get("tool_calls") == []:
            yield "an empty field"
        if role == "tool":
            if message["tool_call_id"] not in pending_call_ids[:1]:
                yield "a result without its call"
            pending_call_ids = pending_call_ids[1:]
        elif pending_call_ids:
            yield "a call without its result"
        for call in message.get("tool_calls", ()):
            yield from _iter_call_violations(call, pending_call_ids)
            pending_call_ids.append(call["id"])
        previous_role = role
    if pending_call_ids or previous_role not in ("user", "tool"):
        yield "the request does not end with a question or its results"


def _iter_call_violations(call, pending_call_ids):
    """Yield the violations in the tool `call`, whose ID must not be among `pending_call_ids`."""
    if not call["id"] or call["id"] in pending_call_ids:
        yield "a repeated or empty call id"
    if not re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]):
        yield "a bad tool name"
    if not isinstance(json.loads(call["function"]["arguments"]), dict):
        yield "arguments are no object"
