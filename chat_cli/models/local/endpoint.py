"""The embedded server as an endpoint."""

from contextlib import suppress
from dataclasses import replace
from typing import override

from chat_cli.json_data import JsonObject
from chat_cli.models.base import ModelRequest, StepStream
from chat_cli.models.http.endpoint import Endpoint
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.models.local.prompt_cache import PromptCache
from chat_cli.models.providers import EndpointConfig
from chat_cli.turns import Turn

# The slots share one context, so free text of more characters than this may evict the planning prompt.
MAX_COEXISTING_TEXT_LENGTH = 6000


class LocalEndpoint(Endpoint):
    """The server at `config`. Slot 0 has the fixed prompt from `prompt_cache`, and slot 1 has free text."""

    def __init__(self, config: EndpointConfig, prompt_cache: PromptCache) -> None:
        super().__init__(config)
        self._prompt_cache = prompt_cache
        self._may_have_evicted_prompt = False

    @override
    def generate_step(self, request: ModelRequest) -> StepStream:
        if request.grammar and self._may_have_evicted_prompt:
            with suppress(RequestRejectedError):  # the prompt is then evaluated again
                self._restore_prompt()
        text_length = sum(len(turn.question) + len(turn.answer) for turn in request.turns)
        self._may_have_evicted_prompt = not request.grammar and text_length > MAX_COEXISTING_TEXT_LENGTH
        return (yield from super().generate_step(request))

    def _restore_prompt(self) -> None:
        """Restore the planning prompt, after erasing the free text if there is no room for both."""
        if not self._prompt_cache.restore(self.client):
            self.client.post_json("/slots/1?action=erase", {})
            self._prompt_cache.restore(self.client)

    @override
    def build_body(self, request: ModelRequest) -> JsonObject:
        is_structured = request.schema or request.tools or request.grammar
        options = {"temperature": 0, "id_slot": 0 if is_structured else 1}
        if request.grammar:
            return _build_completion_body(request) | options
        options |= {"max_tokens": 600 if request.schema else 1500, "return_progress": True}
        return super().build_body(request) | options

    @override
    def get_path(self, body: JsonObject) -> str:
        return "/v1/completions" if "prompt" in body else super().get_path(body)

    def supports_tools(self) -> bool:
        """Return whether the chat template renders tools. If it does not, the server silently drops them."""
        probe = {"type": "function", "function": {"name": "probe_tool", "description": "", "parameters": {}}}
        with suppress(RequestRejectedError):
            body = {"messages": [{"role": "user", "content": "Hi"}], "tools": [probe]}
            return "probe_tool" in self.client.post_json("/apply-template", body)["prompt"]
        return False

    @override
    def warm(self, request: ModelRequest) -> None:
        """Restore the KV cache for the system prompt and tools of `request`, or else compute and save it."""
        body = self.build_body(replace(request, turns=[Turn("Hello", "", "")]))
        body = {name: body[name] for name in ("messages", "tools", "prompt") if name in body}
        self._prompt_cache.prepare(self.client, self.get_path(body), body, self.config.reply_timeout)


def _build_completion_body(request: ModelRequest) -> JsonObject:
    """Return `request` as a text completion of Q: and A: lines. A chat template would add 0.5 s a turn."""
    *earlier_turns, current_turn = request.turns
    lines = [f"Q: {turn.question}\nA: {turn.answer}" for turn in earlier_turns]
    if request.examples:
        # They follow the older turns, whose KV cache then stays valid.
        index = max(0, len(lines) - request.adjacent_turn_count)
        lines.insert(index, f"\n{request.examples}" if index else request.examples)
    prompt = "\n".join([request.system_prompt, *lines, f"Q: {current_turn.question}", "A:"])
    options = {"stop": ["\n"], "max_tokens": 300, "n_probs": 1, "stream": True}
    return {"prompt": prompt, "grammar": request.grammar, **options}
