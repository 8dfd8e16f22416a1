"""A fake model server for the Chat Completions and Responses APIs. Every reply is scripted by a test."""

import json
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import override

from tests.fakes.http import FakeServer, Response
from tests.fakes.rules import find_violations

DEFAULT_CHUNK_LENGTH = 12
MAX_PAUSE_SECONDS = 60
GENERATION_PATHS = ("/chat/completions", "/responses")

_call_numbers = count()


@dataclass
class ScriptedReply:
    """A model's reply and its timing, independent of the API that streams it."""

    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments); string arguments are sent verbatim
    delay_seconds: float = 0  # seconds before the first chunk
    chunk_interval_seconds: float = 0  # seconds between chunks
    chunk_length: int = DEFAULT_CHUNK_LENGTH
    reasoning: str = ""


def make_text_reply(text, **options):
    """Return a reply of `text`. `options` are other fields of ScriptedReply."""
    return ScriptedReply(text, **options)


def make_call_reply(name, /, **arguments):
    """Return a reply that calls the tool `name` with `arguments`."""
    return ScriptedReply(calls=[(name, arguments)])


def make_calls_reply(*calls, **options):
    """Return a reply that makes `calls`, each a (name, arguments) pair, in one step."""
    return ScriptedReply(calls=list(calls), **options)


def make_json_calls_reply(*calls):
    """Return a schema-constrained reply whose JSON text lists `calls`, each a (name, arguments) pair."""
    call_objects = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return make_text_reply(json.dumps({"calls": call_objects}))


def make_error_response(status, message, headers=None, **fields):
    """Return an HTTP response with an OpenAI-style error object that holds `message` and `fields`."""
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def encode_sse(*events):
    """Encode `events` as server-sent events. A string is sent verbatim, and any other value as JSON."""
    payloads = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {payload}\n\n" for payload in payloads).encode()


def make_delta_chunk(finish_reason=None, **fields):
    """Return a Chat Completions chunk whose delta holds `fields`."""
    return {
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}],
    }


def make_paused_response(text, pause_before, resume_event):
    """Return a response that streams `text` and blocks at the substring `pause_before`.

    The rest follows once `resume_event` is set, so a test can inspect a partial reply without a race.
    """
    pause_index = text.index(pause_before)

    def iter_content_chunks(content):
        for piece in _split_text(content, DEFAULT_CHUNK_LENGTH):
            yield make_delta_chunk(content=piece)

    def iter_body():
        yield from _stream_events(iter_content_chunks(text[:pause_index]), interval_seconds=0)
        resume_event.wait(MAX_PAUSE_SECONDS)
        yield from _stream_events(iter_content_chunks(text[pause_index:]), interval_seconds=0.005)
        yield encode_sse(make_delta_chunk("stop"), "[DONE]")

    return Response(iter_body())


def get_tool_results(body):
    """Return the tool results at the end of the request `body`, with JSON objects and arrays decoded."""
    results = []
    for item in reversed(body.get("messages") or body["input"]):
        if item.get("role") != "tool" and item.get("type") != "function_call_output":
            break
        text = item.get("content") or item["output"]
        results.insert(0, json.loads(text) if text.startswith(("{", "[")) else text)
    return results


class FakeModelServer(FakeServer):
    """Serves the queued replies in order, and then `default_reply`.

    A reply is a ScriptedReply, a raw Response, or a function from the request body to either.
    If `validate_requests` is true, each rule of tests.fakes.rules that is broken is added to `violations`.
    """

    def __init__(self, validate_requests=True):
        super().__init__()
        self.url = f"{self.address}/v1"
        self.replies = deque()
        self.default_reply = make_text_reply("OK.")
        self.listed_models = [{"id": "scripted"}]
        self.extra_routes = {}  # maps a path of a provider-specific API to its Response
        self.validate_requests = validate_requests
        self.violations = []

    def enqueue_replies(self, *replies):
        self.replies.extend(replies)

    @property
    def bodies(self):
        """The JSON bodies of the generation requests received so far."""
        return [request.body for request in self.requests if request.path.endswith(GENERATION_PATHS)]

    @override
    def respond(self, request):
        """Serve the next queued reply, or `default_reply`, to a generation request.

        Other paths get `listed_models`, their entry in `extra_routes`, or HTTP 404.
        """
        if request.path.endswith("/models"):
            return Response({"data": self.listed_models})
        if not request.path.endswith(GENERATION_PATHS):
            return self.extra_routes.get(request.path, Response("404 page not found", 404))
        body = request.body
        if self.validate_requests:
            self.violations += find_violations(body)
        reply = self.replies.popleft() if self.replies else self.default_reply
        if callable(reply):
            reply = reply(body)
        if isinstance(reply, Response):
            return reply
        time.sleep(reply.delay_seconds)
        iter_events = iter_responses_events if request.path.endswith("/responses") else iter_chat_events
        return Response(_stream_events(iter_events(reply), reply.chunk_interval_seconds))


def _stream_events(events, interval_seconds):
    """Yield each of `events` as a server-sent event, sleeping for `interval_seconds` after each."""
    for event in events:
        yield encode_sse(event)
        if interval_seconds:
            time.sleep(interval_seconds)


def _split_text(text, chunk_length):
    return [text[start : start + chunk_length] for start in range(0, len(text), chunk_length)]


def _serialize_calls(reply):
    """Return a unique ID, the tool name and the arguments as text for each call in `reply`."""
    calls = []
    for name, arguments in reply.calls:
        arguments_text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append((f"call_{next(_call_numbers)}", name, arguments_text))
    return calls


def iter_chat_events(reply):
    """Yield the Chat Completions stream of `reply`. It ends with the finish reason, usage and [DONE]."""
    yield make_delta_chunk(role="assistant", content="")
    for piece in _split_text(reply.reasoning, reply.chunk_length):
        yield make_delta_chunk(reasoning_content=piece)
    for piece in _split_text(reply.text, reply.chunk_length):
        yield make_delta_chunk(content=piece)
    for index, (call_id, name, arguments) in enumerate(_serialize_calls(reply)):
        function = {"name": name, "arguments": ""}
        call_header = {"index": index, "id": call_id, "type": "function", "function": function}
        yield make_delta_chunk(tool_calls=[call_header])
        for piece in _split_text(arguments, reply.chunk_length):
            yield make_delta_chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield make_delta_chunk("tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 20,
        "total_tokens": 1020,
        "prompt_tokens_details": {"cached_tokens": 400},
    }
    yield {"choices": [], "usage": usage}
    yield "[DONE]"


def iter_responses_events(reply):
    """Yield the Responses API stream of `reply`. It ends with a response.completed event."""
    items = []
    if reply.reasoning:
        items.append({"type": "reasoning", "summary": [], "encrypted_content": reply.reasoning})
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for call_id, name, arguments in _serialize_calls(reply):
        items.append({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments})

    for item in items:
        yield {"type": "response.output_item.added", "item": {"type": item["type"]}}
        if item["type"] == "message":
            for piece in _split_text(reply.text, reply.chunk_length):
                yield {"type": "response.output_text.delta", "delta": piece}
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 1000, "output_tokens": 20, "input_tokens_details": {"cached_tokens": 400}}
    yield {"type": "response.completed", "response": {"status": "completed", "output": items, "usage": usage}}
