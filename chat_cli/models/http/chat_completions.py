"""Builds requests and parses replies in the Chat Completions format, as compatible servers vary it."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from chat_cli.events import Usage
from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.models.base import ModelRequest
from chat_cli.models.http.stream import DONE_EVENT, RawCall, ReplyProgress, parse_call
from chat_cli.turns import Call, Step, TokenChoice

PATH = "/chat/completions"
OPTIONAL_PARAMETERS: JsonObject = {"stream_options": {"include_usage": True}}
JSON_OBJECT_PARAMETERS: JsonObject = {"response_format": {"type": "json_object"}}
# The signature that Gemini documents for calls that another model made.
PLACEHOLDER_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def build_body(
    request: ModelRequest, origin: str, model: str, tool_definitions: list[JsonObject]
) -> JsonObject:
    """Return the Chat Completions body that sends `request` and `tool_definitions` to `model`.

    `origin` identifies the endpoint and model. Only steps with that origin keep their reasoning and call IDs.
    """
    messages = [{"role": "system", "content": request.system_prompt}]
    provider = origin.partition(" ")[0]
    for turn in request.turns:
        messages.append({"role": "user", "content": turn.prompt})
        for step in turn.steps:
            is_same_origin = step.origin == origin
            message = _build_assistant_message(step, is_same_origin, provider, has_tools=bool(request.tools))
            if step.calls:
                messages += _iter_call_messages(message, step, is_same_origin, provider)
            else:
                messages.append(message)
    body: JsonObject = {"model": model, "messages": messages, "stream": True}
    if tool_definitions:
        body["tools"] = [{"type": "function", "function": definition} for definition in tool_definitions]
    if request.tool_choice == "required":
        body["tool_choice"] = "required"
    elif request.tool_choice not in ("auto", "none"):
        body["tool_choice"] = {"type": "function", "function": {"name": request.tool_choice}}
    if request.schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": request.schema},
        }
    return body


def _build_assistant_message(step: Step, is_same_origin: bool, provider: str, has_tools: bool) -> JsonObject:
    """Return the assistant message for `step`, without its tool calls, in a request to `provider`.

    Its reasoning is included if `is_same_origin`: the same endpoint and model generated `step`. `has_tools`
    is whether the request offers tools.
    """
    message: JsonObject = {"role": "assistant", "content": step.text if step.text.strip() else None}
    if provider == "deepseek" and has_tools:
        message["reasoning_content"] = ""  # DeepSeek rejects a request with tools if this field is missing
    if is_same_origin:
        message |= step.private.get("message", {})
    return message


def _iter_call_messages(
    assistant_message: JsonObject, step: Step, is_same_origin: bool, provider: str
) -> Iterator[JsonObject]:
    """Yield `assistant_message` with the calls of `step` added, then a tool message for each result.

    Unless `is_same_origin` (the same endpoint and model generated `step`), the calls get portable IDs and
    lose their thought signatures; the `provider` "gemini" gets a placeholder signature.
    """
    call_ids = [call.id if is_same_origin else call.portable_id for call in step.calls]
    signatures = step.private.get("signatures", {}) if is_same_origin else {}
    if provider == "gemini" and not is_same_origin:
        signatures = {call_ids[0]: PLACEHOLDER_SIGNATURE}
    tool_calls = []
    for call_id, call in zip(call_ids, step.calls, strict=True):
        function = {"name": call.name, "arguments": dump_compact_json(call.arguments)}
        tool_call = {"id": call_id, "type": "function", "function": function}
        if call_id in signatures:
            tool_call["extra_content"] = signatures[call_id]
        tool_calls.append(tool_call)
    yield assistant_message | {"tool_calls": tool_calls}
    for call_id, call in zip(call_ids, step.calls, strict=True):
        yield {"role": "tool", "tool_call_id": call_id, "content": call.final_result.text}


def _parse_usage(usage: JsonObject) -> Usage:
    input_tokens = usage.get("prompt_tokens") or 0
    details = usage.get("prompt_tokens_details") or {}
    cached_tokens = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    output_tokens = usage.get("completion_tokens") or 0
    if input_tokens:
        # Gemini bills thinking tokens as output, but includes them only in `total_tokens`.
        output_tokens = max(output_tokens, (usage.get("total_tokens") or 0) - input_tokens)
    cost = usage.get("cost") if isinstance(usage.get("cost"), int | float) else None
    return Usage(input_tokens, cached_tokens, output_tokens, cost)


@dataclass
class _PartialCall:
    """A call that is being assembled from streamed fragments."""

    id: str = ""
    name: str = ""
    argument_fragments: list[str] = field(default_factory=list)
    signature: JsonObject | None = None

    def has_complete_arguments(self) -> bool:
        """Return whether the fragments so far form a JSON object."""
        try:
            return isinstance(json.loads("".join(self.argument_fragments)), dict)
        except ValueError, RecursionError:
            return False

    def to_raw_call(self) -> RawCall:
        return RawCall(self.id, self.name, "".join(self.argument_fragments))


class ReplyParser(ReplyProgress):
    """Accumulates the events of one Chat Completions reply into a step."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_PartialCall] = []
        self._calls_by_id: dict[str, _PartialCall] = {}
        self._calls_by_index: dict[int | None, _PartialCall] = {}
        self._reasoning_fragments: list[str] = []
        self._reasoning_details: dict[object, JsonObject] = {}
        self._message_signature: JsonObject | None = None
        self._usage = Usage()
        self._token_choices: list[TokenChoice] = []

    def parse_event(self, event: JsonObject) -> str:
        """Add `event` to the reply, and return the text that it contains."""
        if event is DONE_EVENT:
            self.has_stream_ended = True
            self.is_complete = True
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self._usage = _parse_usage(usage)
        if not event.get("choices"):
            return ""
        choice = event["choices"][0]
        if finish_reason := choice.get("finish_reason"):
            self.is_complete = True
            if finish_reason in ("length", "model_length", "content_filter", "error"):
                self.truncation_reason = finish_reason
        for entry in (choice.get("logprobs") or {}).get("content") or ():
            self._token_choices.append(TokenChoice(entry["token"], math.exp(min(entry["logprob"] or 0, 0))))
        delta = choice.get("delta") or choice.get("message") or {"content": choice.get("text")}
        for fragment in delta.get("tool_calls") or ():
            self._add_call_fragment(fragment)
        self._add_reasoning(delta)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):
            return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
        return str(content)

    def _add_call_fragment(self, fragment: JsonObject) -> None:
        """Merge `fragment`, an element of `tool_calls`, into the call that it continues or a new one."""
        function = fragment.get("function") or {}
        call_id = str(fragment.get("id") or "")
        index = fragment.get("index")
        name = function.get("name") or ""
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = dump_compact_json(arguments)
        call = self._find_continued_call(call_id, index, name, arguments)
        if call is None:
            call = _PartialCall()
            self._calls.append(call)
        call.id = call.id or call_id
        call.name = call.name or name
        call.signature = fragment.get("extra_content") or call.signature
        if arguments.startswith("{") and call.has_complete_arguments():
            call.argument_fragments.clear()  # they were a placeholder {}, or `arguments` repeats them
        call.argument_fragments.append(arguments)
        self._calls_by_index[index] = call
        self._calls_by_id[call_id] = call
        self.non_text_length += len(arguments) + 1

    def _find_continued_call(
        self, call_id: str, index: int | None, name: str, arguments: str
    ) -> _PartialCall | None:
        """Return the call that a fragment with these fields continues, or None if it starts a new call.

        None of `call_id`, `index` and `name` is reliable on every server.
        """
        last_call = self._calls[-1] if self._calls else None
        id_match = self._calls_by_id.get(call_id) if call_id else None
        index_match = last_call if index is None else self._calls_by_index.get(index)
        if index_match and index_match.id == call_id:
            id_match = index_match
        call = id_match or index_match
        if not name:
            return call if call or call_id else last_call
        if not call or not call.name:
            return call
        has_new_index = index is not None and index_match is None
        has_new_id = call_id and call.id and call_id != call.id
        if call.name != name or has_new_index or has_new_id:
            return None
        # Without IDs, only the start of a second JSON object distinguishes a new call from a repeated name.
        if not call_id and arguments.startswith("{") and call.has_complete_arguments():
            return None
        return call

    def _add_reasoning(self, delta: JsonObject) -> None:
        """Record the reasoning and signature in `delta`, which later requests must send back."""
        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
        self.is_thinking = bool(reasoning)
        self.non_text_length += len(reasoning or "")
        if delta.get("reasoning_content"):
            self._reasoning_fragments.append(delta["reasoning_content"])
        self._message_signature = delta.get("extra_content") or self._message_signature
        for detail in delta.get("reasoning_details") or ():
            detail_key = (detail.get("index"), detail.get("type"), detail.get("id"))
            merged_detail = self._reasoning_details.setdefault(detail_key, {})
            for key, value in detail.items():
                if key in ("text", "summary"):  # these are streamed in fragments
                    merged_detail[key] = merged_detail.get(key, "") + (value or "")
                elif value is not None and (value or key not in merged_detail):
                    merged_detail[key] = value

    @property
    def raw_calls(self) -> list[RawCall]:
        """The reply's calls, exactly as the server sent them."""
        return [call.to_raw_call() for call in self._calls]

    def build_step(self) -> Step:
        """Return a step with the reply's calls, usage and reasoning to send back, but without its text."""
        calls: list[Call] = []
        signatures = {}
        for partial_call in self._calls:
            is_truncated = bool(self.truncation_reason) and partial_call is self._calls[-1]
            call = parse_call(partial_call.to_raw_call(), is_truncated, calls)
            signature = partial_call.signature
            if not signature and not calls:  # the message's signature belongs to its first call
                signature = self._message_signature
            if signature:
                signatures[call.id] = signature
            calls.append(call)
        message = {
            "reasoning_content": "".join(self._reasoning_fragments),
            "reasoning_details": list(self._reasoning_details.values()),
        }
        private = {"message": _drop_empty_values(message), "signatures": signatures}
        return Step(
            calls=calls,
            usage=self._usage,
            private=_drop_empty_values(private),
            token_choices=self._token_choices,
        )


def _drop_empty_values(fields: JsonObject) -> JsonObject:
    """Return `fields` without the entries whose values are falsy."""
    return {key: value for key, value in fields.items() if value}
