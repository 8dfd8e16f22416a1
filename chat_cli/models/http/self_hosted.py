"""Self-hosted servers: selecting a default model, and detecting input that they would silently drop."""

import json
import re
from contextlib import suppress
from typing import override

from chat_cli.json_data import JsonObject, dump_compact_json
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.models.http.errors import OVERFLOW_PATTERN, RequestRejectedError
from chat_cli.models.providers import EndpointConfig
lazy from chat_cli.models.http.client import EndpointClient

NON_CHAT_MODEL_PATTERN = re.compile(r"embed|rerank|whisper|minilm|\bbge\b|\btts\b", re.IGNORECASE)
# A probe of the server may raise any of these. They are ignored, because the real request reports the cause.
PROBE_ERRORS = (ModelError, RequestRejectedError, KeyError, TypeError, AttributeError)
OLLAMA_DEFAULT_CONTEXT_TOKENS = 4096
RESERVED_REPLY_TOKENS = 256
MAX_UNDERESTIMATE_FACTOR = 1.5  # the largest ratio of a true token count to its estimate


class SelfHostedServer:
    """A server that reports its own errors, and so needs no checks."""

    def choose_model(self, client: EndpointClient, model_names: list[str]) -> str:
        """Return the first chat model in `model_names`, or else the first model, or else ""."""
        chat_model_names = [name for name in model_names if not NON_CHAT_MODEL_PATTERN.search(name)]
        return (chat_model_names or model_names or [""])[0]

    def check_request(self, client: EndpointClient, body: JsonObject) -> None:
        """Raise ModelError if the server behind `client` would drop part of the request `body`."""

    def check_reply(self, input_tokens: int) -> None:
        """Raise ModelError if a reply's `input_tokens` shows that the server truncated the prompt."""


class LlamaCppServer(SelfHostedServer):
    """llama.cpp, which drops the tools if the model's chat template does not render them."""

    @override
    def check_request(self, client: EndpointClient, body: JsonObject) -> None:
        """Raise ModelError if the request `body` has tools that the chat template would not render."""
        supports_tools = True
        if "tools" in body:
            with suppress(*PROBE_ERRORS):
                capabilities = client.get_json("/../props")["chat_template_caps"]
                supports_tools = capabilities["supports_tools"] or capabilities["supports_tool_calls"]
        if not supports_tools:
            raise ModelError(
                "This model's chat template shows no tools", "use --strategy guided", ErrorKind.NO_TOOLS
            )


class OllamaServer(SelfHostedServer):
    """Ollama, which drops the first messages, then the start of the last, until a prompt fits its context."""

    _context_tokens: int | None = None

    @override
    def choose_model(self, client: EndpointClient, model_names: list[str]) -> str:
        """Return the first chat model in `model_names`, preferring one with tools, or raise ModelError."""
        capabilities = {
            name: [] if NON_CHAT_MODEL_PATTERN.search(name) else ["completion"] for name in model_names
        }
        for name in model_names:
            with suppress(*PROBE_ERRORS):
                capabilities[name] = client.post_json("/../api/show", {"model": name})["capabilities"]
            if "tools" in capabilities[name] and "completion" in capabilities[name]:
                return name
        for name in model_names:
            if "completion" in capabilities[name]:
                return name
        raise ModelError(
            "Ollama has no chat model", "get one, as with `ollama pull qwen3:4b`", ErrorKind.PERMANENT
        )

    @override
    def check_request(self, client: EndpointClient, body: JsonObject) -> None:
        """Raise ModelError if the prompt in `body` leaves too little of Ollama's context for a reply."""
        if body["model"].endswith("cloud"):  # cloud models reject a prompt that is too long
            return
        context_tokens = _fetch_context_length(client, body["model"])
        self._context_tokens = context_tokens
        max_prompt_tokens = context_tokens - min(RESERVED_REPLY_TOKENS, context_tokens // 8)
        prompt_tokens = _estimate_tokens(dump_compact_json(body))
        if prompt_tokens * MAX_UNDERESTIMATE_FACTOR > max_prompt_tokens:
            prompt_tokens = _count_prompt_tokens(client, body, prompt_tokens, context_tokens)
        if prompt_tokens > max_prompt_tokens:
            raise self._build_overflow_error()

    @override
    def check_reply(self, input_tokens: int) -> None:
        """Raise ModelError if `input_tokens` fills Ollama's context, which implies a truncated prompt."""
        if self._context_tokens and input_tokens >= self._context_tokens:
            raise self._build_overflow_error()

    def _build_overflow_error(self) -> ModelError:
        return ModelError(
            f"With the tools and instructions, this is over the {self._context_tokens:,} tokens "
            "that Ollama reads",
            "shorten the message, or restart Ollama with a larger OLLAMA_CONTEXT_LENGTH",
            ErrorKind.OVERFLOW,
        )


def detect_server_from_config(config: EndpointConfig) -> SelfHostedServer | None:
    """Return the server that the provider or port in `config` implies, or None if they imply none."""
    if config.dialect == "ollama" or config.provider.endswith(":11434"):
        return OllamaServer()
    if config.provider == "llamacpp":
        return LlamaCppServer()
    return SelfHostedServer() if config.provider == "local" else None


def detect_server_from_identifier(identifier: object) -> SelfHostedServer | None:
    """Return the server, if any, that sends `identifier` as `owned_by` or as `system_fingerprint`."""
    if identifier in ("library", "fp_ollama"):
        return OllamaServer()
    return LlamaCppServer() if re.fullmatch(r"llamacpp|b\d+-[0-9a-f]+", str(identifier)) else None


def _fetch_context_length(client: EndpointClient, model: str) -> int:
    """Return Ollama's context length for `model` in tokens, or its default if the probe fails.

    This loads `model`: the length depends on the server's memory and settings, and is reported only then.
    """

    def fetch_loaded_lengths() -> list[int]:
        loaded_models = client.get_json("/../api/ps")["models"]
        names = (model.lower(), f"{model.lower()}:latest")
        return [int(entry["context_length"]) for entry in loaded_models if entry["name"].lower() in names]

    with suppress(*PROBE_ERRORS, IndexError):
        lengths = fetch_loaded_lengths()
        if not lengths:
            client.post_json("/../api/generate", {"model": model})  # with no prompt, this only loads `model`
            lengths = fetch_loaded_lengths()
        return lengths[0]
    return OLLAMA_DEFAULT_CONTEXT_TOKENS


def _estimate_tokens(text: str) -> int:
    """Return a high estimate of the token count of `text`. Digits and non-ASCII characters count extra."""
    byte_count = len(text.encode(errors="replace"))
    digit_count = sum(map(text.count, "0123456789"))
    continuation_byte_count = byte_count - len(text)
    return (byte_count + 3 * digit_count) // 3 + continuation_byte_count // 2


def _count_prompt_tokens(
    client: EndpointClient, body: JsonObject, estimated_tokens: int, context_tokens: int
) -> int:
    """Count the tokens of `body` with Ollama's native API, which can disable truncation.

    Return `context_tokens` on an overflow, and `estimated_tokens` if there is no reliable count.
    The prompt stays in Ollama's KV cache for the real request.
    """
    options = {"truncate": False, "shift": False, "stream": False, "options": {"num_predict": 1}}
    try:
        messages = [_to_ollama_message(message) for message in body["messages"]]
        probe = {"model": body["model"], "messages": messages, "tools": body.get("tools", []), **options}
        token_count = int(client.post_json("/../api/chat", probe)["prompt_eval_count"])
    except RequestRejectedError as rejection:
        if rejection.matches(OVERFLOW_PATTERN):
            return context_tokens
        # If the model or its tool support is missing, let the real request fail with that root cause.
        return 0 if rejection.matches("does not support|model .* not found") else estimated_tokens
    except PROBE_ERRORS:
        return estimated_tokens
    # Older versions truncate regardless of `options`.
    return token_count if token_count > estimated_tokens / 2 else estimated_tokens


def _to_ollama_message(message: JsonObject) -> JsonObject:
    """Convert a Chat Completions `message` to Ollama's native format, in which arguments are objects."""
    functions = [call["function"] for call in message.get("tool_calls", ())]
    calls = [
        {"function": function | {"arguments": json.loads(function["arguments"])}} for function in functions
    ]
    return {"role": message["role"], "content": message["content"] or "", "tool_calls": calls}
