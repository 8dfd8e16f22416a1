"""Builds requests and parses replies in OpenAI's Responses format, without server-side state."""

from collections.abc import Iterator

from chat_cli.events import Usage
from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.models.base import ModelRequest
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.models.http.stream import DONE_EVENT, RawCall, ReplyProgress, parse_call
from chat_cli.turns import Call, Step

PATH = "/responses"
OPTIONAL_PARAMETERS: JsonObject = {"reasoning": {"effort": "low"}, "include": ["reasoning.encrypted_content"]}
JSON_OBJECT_PARAMETERS: JsonObject = {"text": {"format": {"type": "json_object"}}}
FINAL_EVENT_TYPES = ("response.completed", "response.incomplete", "response.failed")


def build_body(
    request: ModelRequest, origin: str, model: str, tool_definitions: list[JsonObject]
) -> JsonObject:
    """Return the Responses API body that sends `request` and `tool_definitions` to `model`.

    `origin` identifies the endpoint and model. Only steps with that origin keep their reasoning and call IDs.
    """
    items: list[JsonObject] = []
    for turn in request.turns:
        items.append({"role": "user", "content": turn.prompt})
        for step in turn.steps:
            items += _iter_input_items(step, is_same_origin=step.origin == origin)
    body: JsonObject = {
        "model": model,
        "instructions": request.system_prompt,
        "input": items,
        "store": False,
        "stream": True,
    }
    if tool_definitions:
        body["tools"] = [
            {"type": "function", **definition, "strict": False} for definition in tool_definitions
        ]
    if request.tool_choice == "required":
        body["tool_choice"] = "required"
    elif request.tool_choice not in ("auto", "none"):
        body["tool_choice"] = {"type": "function", "name": request.tool_choice}
    if request.schema:
        body["text"] = {
            "format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": False}
        }
    return body


def _iter_input_items(step: Step, is_same_origin: bool) -> Iterator[JsonObject]:
    """Yield the Responses API input items for the text, calls and results of `step`.

    Its reasoning is included if `is_same_origin`: the same endpoint and model generated `step`.
    """
    call_ids = [call.id if is_same_origin else call.portable_id for call in step.calls]
    if is_same_origin and "items" in step.private:
        yield from step.private["items"]
    else:
        if step.text.strip():
            yield {"role": "assistant", "content": step.text}
        yield from map(_build_call_item, call_ids, step.calls, strict=True)
    for call_id, call in zip(call_ids, step.calls, strict=True):
        yield {"type": "function_call_output", "call_id": call_id, "output": call.final_result.text}


def _build_call_item(call_id: str, call: Call) -> JsonObject:
    return {
        "type": "function_call",
        "call_id": call_id,
        "name": call.name,
        "arguments": dump_compact_json(call.arguments),
    }


class ReplyParser(ReplyProgress):
    """Accumulates the events of one Responses reply into a step."""

    def __init__(self) -> None:
        super().__init__()
        self._output_items: list[JsonObject] = []
        self._usage = Usage()
        self._has_streamed_text = False
        self._needs_paragraph_break = False

    def parse_event(self, event: JsonObject) -> str:
        """Add `event` to the reply, and return the text that it contains."""
        event_type = event.get("type", "")
        if event is DONE_EVENT:
            self.has_stream_ended = True
        elif event_type in ("response.output_text.delta", "response.refusal.delta"):
            separator = "\n\n" if self._needs_paragraph_break else ""
            self._needs_paragraph_break = False
            self._has_streamed_text = True
            return separator + str(event["delta"])
        elif event_type == "response.output_item.added":
            self.is_thinking = event["item"].get("type") == "reasoning"
            self._needs_paragraph_break = self._has_streamed_text
        elif event_type == "response.output_item.done":  # the item in the "added" event may be partial
            self._output_items.append(event["item"])
        elif event_type in FINAL_EVENT_TYPES or "output" in event:
            return self._parse_final_response(event.get("response", event))
        self.non_text_length += len(event.get("delta") or "")
        return ""

    def _parse_final_response(self, response: JsonObject) -> str:
        """Record `response`, and return its text unless that was streamed. Raises RequestRejectedError."""
        if response.get("error") or response.get("status") == "failed":
            raise RequestRejectedError({"error": response.get("error") or "The response failed."})
        self.has_stream_ended = True
        self.is_complete = True
        self.truncation_reason = (response.get("incomplete_details") or {}).get("reason") or ""
        if not self.truncation_reason and response.get("status") == "incomplete":
            self.truncation_reason = "length"
        self._usage = _parse_usage(response.get("usage") or {})
        self._output_items = self._output_items or response.get("output") or []
        if self._has_streamed_text:
            return ""
        return "\n\n".join(_extract_text(item) for item in self._output_items if item["type"] == "message")

    @property
    def raw_calls(self) -> list[RawCall]:
        """The reply's calls, exactly as the server sent them."""
        return [_to_raw_call(item) for item in self._output_items if item["type"] == "function_call"]

    def build_step(self) -> Step:
        """Return a step with the reply's calls, usage and items to send back, but without its text."""
        calls: list[Call] = []
        items: list[JsonObject] = []
        for item in self._output_items:
            if item["type"] == "function_call":
                is_truncated = item.get("status") == "incomplete"
                call = parse_call(_to_raw_call(item), is_truncated, calls)
                calls.append(call)
                items.append(_build_call_item(call.id, call))
            elif item["type"] == "message" and _extract_text(item).strip():
                phase = {"phase": item["phase"]} if item.get("phase") else {}
                items.append({"role": "assistant", "content": _extract_text(item), **phase})
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                summary = item.get("summary") or []
                items.append(
                    {"type": "reasoning", "summary": summary, "encrypted_content": item["encrypted_content"]}
                )
        # The API rejects a reasoning item that is not followed by the item that it produced.
        while items and items[-1].get("type") == "reasoning":
            items.pop()
        return Step(calls=calls, usage=self._usage, private={"items": items} if items else {})


def _parse_usage(usage: JsonObject) -> Usage:
    cached_tokens = (usage.get("input_tokens_details") or {}).get("cached_tokens")
    return Usage(usage.get("input_tokens") or 0, cached_tokens or 0, usage.get("output_tokens") or 0)


def _to_raw_call(call_item: JsonObject) -> RawCall:
    return RawCall(call_item.get("call_id", ""), call_item["name"], call_item.get("arguments") or "")


def _extract_text(message: JsonObject) -> str:
    """Return the concatenated text and refusal parts of the output item `message`."""
    return "".join(part.get("text") or part.get("refusal") or "" for part in message.get("content") or ())
