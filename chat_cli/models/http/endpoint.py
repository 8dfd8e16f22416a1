"""A model behind an HTTP endpoint. Each step is one streamed request, retried after temporary errors."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from chat_cli import concurrency, limits
from chat_cli.events import Notice, Status, Text
from chat_cli.json_data import JsonObject
from chat_cli.models.base import ErrorKind, ModelError, ModelRequest, StepStream
from chat_cli.models.http import pricing, request_log, self_hosted
from chat_cli.models.http.dialect import Dialect
from chat_cli.models.http.errors import RequestRejectedError
from chat_cli.models.http.stream import ReplyTextFilter, iter_events, parse_prompt_progress
from chat_cli.models.providers import EndpointConfig
from chat_cli.turns import Step
lazy from chat_cli.models.http.client import EndpointClient

BACKOFF_SECONDS = (0.5, 1, 2)
MAX_RETRY_DELAY_SECONDS = 60


class Endpoint:
    """The Model at the URL in `config`."""

    context_tokens = 32_000

    def __init__(self, config: EndpointConfig) -> None:
        self.config = config
        self._dialect = Dialect(config)
        self._server = self_hosted.detect_server_from_config(config)
        self._request_log = request_log.RequestLog()
        self._is_model_resolved = bool(config.model)
        self._client_future: Future[EndpointClient] | None = None
        self._client_lock = threading.Lock()

    @property
    def name(self) -> str:
        return f"{self.config.model or 'default model'} ({self.config.provider})"

    @property
    def client(self) -> EndpointClient:
        """The HTTP client, created on first use."""
        # A worker thread creates it, because Ctrl-C during an import would leave a module half initialized.
        with self._client_lock:
            if self._client_future is None:
                self._client_future = concurrency.start_task(lambda: EndpointClient(self.config))
        return self._client_future.result()

    def _resolve_model(self, client: EndpointClient) -> None:
        """If `self.config` names no model, set it to the server's default among those that `client` lists.

        If the list is unavailable, each request tries again, since the user may yet start the server.
        """
        if self._is_model_resolved:
            return
        try:
            model_entries = client.get_json("/models")["data"]
            model_names = [entry["id"] for entry in model_entries or ()]
        except ModelError:
            return
        except RequestRejectedError as rejection:
            # A server without /models has one model and accepts any name. Others may still be loading.
            self._is_model_resolved = rejection.status in (404, 405)
            return
        except KeyError, TypeError:
            self._is_model_resolved = True
            return
        owner = model_entries[0].get("owned_by") if model_entries else None
        if model_entries is None:  # only Ollama sends null for an empty list
            owner = "library"
        self._server = self._server or self_hosted.detect_server_from_identifier(owner)
        model = (self._server or self_hosted.SelfHostedServer()).choose_model(client, model_names)
        self.config = replace(self.config, model=model)
        self._is_model_resolved = True

    def warm(self, request: ModelRequest) -> None:
        """Create the client and resolve the model's name. `request` is not sent."""
        client = self.client
        with suppress(ModelError):  # the first question reports it
            self._resolve_model(client)

    def close(self) -> None:
        """Do nothing, since an endpoint starts no process."""

    def build_body(self, request: ModelRequest) -> JsonObject:
        """Return the JSON body that sends `request` to this endpoint."""
        return self._dialect.build_body(request, self.config.model or "default")

    def get_path(self, body: JsonObject) -> str:
        """Return the URL path to which `body` is posted."""
        return str(self._dialect.api_format.PATH)

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Send `request`, yield the reply's events as it streams, and return the whole reply as a Step.

        If the endpoint rejects an option, resend without it. Retry temporary errors with backoff.
        """
        yield Status("")
        client = self.client
        backoff_delays = iter(BACKOFF_SECONDS)
        while True:
            self._resolve_model(client)
            body = self.build_body(request)
            if self._server and self._is_model_resolved:
                self._server.check_request(client, body)
            emitted_texts: list[str] = []
            exchange = self._request_log.start_exchange(self.name, request)
            yield exchange.request_trace
            try:
                return (yield from self._stream_reply(client, body, emitted_texts, exchange))
            except RequestRejectedError as rejection:
                error = rejection.to_model_error(self.config, body)
                if not emitted_texts and self._dialect.adapt_to_rejection(rejection, body):
                    yield exchange.build_rejection_trace(error.problem)
                    continue
            except ModelError as model_error:
                error = model_error
            if emitted_texts and _is_text_displayed(request) and error.kind is not ErrorKind.PERMANENT:
                raise ModelError(error.problem, error.remedy)  # any retry would display the text twice
            delay_seconds = _choose_retry_delay(error, next(backoff_delays, None))
            yield Notice(f"{error.problem}; retrying in {delay_seconds:.2g} s.")
            yield Status("")
            time.sleep(delay_seconds)

    def _parse_events(
        self, chunks: Iterator[bytes], parse_event: Callable[[JsonObject], str]
    ) -> Iterator[tuple[JsonObject, str]]:
        """Yield each event in `chunks` with the text that `parse_event` extracts from it."""
        with self.client.translate_parse_errors():
            for event in iter_events(chunks, self.config.reply_timeout):
                yield event, parse_event(event)

    def _stream_reply(
        self,
        client: EndpointClient,
        body: JsonObject,
        emitted_texts: list[str],
        exchange: request_log.Exchange,
    ) -> StepStream:
        """Post `body` once, yield the reply's events and return its step.

        Each Text is also appended to `emitted_texts`, which the caller can inspect after an error.
        """
        parser = self._dialect.api_format.ReplyParser()
        text_filter = ReplyTextFilter()
        text_length = 0
        has_reported_thinking = False
        if pricing.is_paid_provider(self.config):
            pricing.start_library_import()
        with client.open_stream(self.get_path(body), body) as chunks:
            for event, raw_text in self._parse_events(chunks, parser.parse_event):
                if not self._server:
                    self._detect_and_check_server(event, client, body)
                if status := parse_prompt_progress(event, "reading the text"):
                    yield status
                if raw_text or parser.non_text_length:
                    exchange.record_first_token()
                text_length += len(raw_text)
                if text_length + parser.non_text_length > limits.MAX_REPLY_LENGTH:
                    raise ModelError(
                        f"The reply passed the limit of {limits.MAX_REPLY_LENGTH:,} characters",
                        "ask for less",
                    )
                if text := text_filter.filter_chunk(raw_text):
                    emitted_texts.append(text)
                    yield Text(text)
                elif not has_reported_thinking and (parser.is_thinking or text_filter.is_thinking):
                    has_reported_thinking = True
                    yield Status("thinking")
                if parser.has_stream_ended:
                    break
            if not parser.is_complete:
                raise EOFError
            with client.translate_parse_errors():
                step: Step = parser.build_step()
        if remaining_text := text_filter.get_remaining_text():
            emitted_texts.append(remaining_text)
            yield Text(remaining_text)
        usage = pricing.add_cost(step.usage, self.config)
        step = replace(step, text="".join(emitted_texts).strip(), usage=usage, origin=self._dialect.origin)
        yield exchange.build_reply_trace(usage, parser.raw_calls)
        if self._server:
            self._server.check_reply(usage.input_tokens)
        if step.calls and "tools" not in body:
            step.calls = []
            step.private = {}
        if parser.truncation_reason and not step.calls:
            raise _build_truncation_error(parser.truncation_reason, has_text=bool(step.text))
        return step

    def _detect_and_check_server(self, event: JsonObject, client: EndpointClient, body: JsonObject) -> None:
        """If `event` identifies a self-hosted server, record it and run its check of the request `body`."""
        if server := self_hosted.detect_server_from_identifier(event.get("system_fingerprint")):
            self._server = server
            server.check_request(client, body)  # after sending, but before any of the reply is displayed


def _is_text_displayed(request: ModelRequest) -> bool:
    """Return whether the user sees the text of the reply to `request`. Constrained replies are hidden."""
    return not (request.schema or request.grammar) and request.tool_choice in ("auto", "none")


def _choose_retry_delay(error: ModelError, backoff_seconds: float | None) -> float:
    """Return the seconds to wait after `error`: its `retry_after`, or else `backoff_seconds`.

    Raises ModelError if `error` is not temporary, `backoff_seconds` is None, or the delay is too long.
    """
    if error.kind is not ErrorKind.TEMPORARY or backoff_seconds is None:
        raise error
    delay_seconds = backoff_seconds if error.retry_after is None else error.retry_after
    if delay_seconds > MAX_RETRY_DELAY_SECONDS:
        raise ModelError(error.problem, f"it asks for a wait of {delay_seconds:,.0f} s")
    return delay_seconds


def _build_truncation_error(truncation_reason: str, has_text: bool) -> ModelError:
    """Return the error for a reply that the server stopped early, giving `truncation_reason`."""
    is_length_limit = re.search("length|max_", truncation_reason)
    reason = "length limit" if is_length_limit else truncation_reason.replace("_", " ")
    state = "is incomplete" if has_text else "was empty"
    return ModelError(f"The reply {state}: the model stopped at its {reason}", "ask for less, or use /retry")
