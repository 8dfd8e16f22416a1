"""The HTTP client of one endpoint, and the translation of its exceptions. Only this module uses openai."""

import base64
import json
import os
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from chat_cli import concurrency, network
from chat_cli.json_data import JsonObject
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.models.http.errors import RequestRejectedError, build_proxy_error, describe_exception
from chat_cli.models.providers import EndpointConfig
from chat_cli.redaction import dump_redacted_json, register_secrets
from chat_cli.text import format_single_line

CONNECT_TIMEOUT_SECONDS = 5
DRAIN_TIMEOUT_SECONDS = 0.05
PROXY_ERRORS = (httpx2.ProxyError, httpx2.ConnectError, httpx2.ConnectTimeout)
PARSE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
UNREACHABLE_REMEDIES = {
    "ollama": "start it with `ollama serve`, or check the address",
    "llamacpp": "start `llama-server`, or check the address",
    "vllm": "start `vllm serve`, or check the address",
}


class EndpointClient:
    """Sends requests to one endpoint. Raises RequestRejectedError for an error reply, or else ModelError."""

    def __init__(self, config: EndpointConfig) -> None:
        self._config = config
        headers = _build_headers(config)
        try:
            http_client = openai.DefaultHttpxClient(**network.build_client_options(config.base_url))
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            reason = format_single_line(str(error), 200)
            raise ModelError(
                f"The proxy or certificate variables are unusable ({reason})", "fix them", ErrorKind.PERMANENT
            ) from None
        with self._translate_request_errors():
            self._sdk = openai.OpenAI(
                api_key=config.key or "none",
                base_url=config.base_url,
                max_retries=0,  # the SDK would also retry an exhausted quota
                timeout=httpx2.Timeout(config.reply_timeout, connect=CONNECT_TIMEOUT_SECONDS),
                default_headers=headers,
                http_client=http_client,
            )

    def _build_url(self, path: str) -> str:
        """Return the URL of `path`. A leading /.. removes the base URL's /v1, for a server's native API."""
        base_url = self._config.base_url
        if path.startswith("/../"):
            base_url = base_url.removesuffix("/v1")
            path = path.removeprefix("/..")
        url = base_url + path
        return f"{url}?{self._config.query}" if self._config.query else url

    def get_json(self, path: str) -> Any:
        """GET `path`, and return the parsed reply."""
        with self._translate_request_errors():
            return self._sdk.get(
                self._build_url(path), cast_to=object, options={"timeout": CONNECT_TIMEOUT_SECONDS}
            )

    def post_json(self, path: str, body: JsonObject) -> Any:
        """POST `body` to `path`, and return the parsed reply, which must not be an event stream."""
        with self.open_stream(path, body) as chunks, self.translate_parse_errors():
            return json.loads(b"".join(chunks))

    @contextmanager
    def open_stream(self, path: str, body: JsonObject) -> Iterator[Iterator[bytes]]:
        """POST `body` to `path`, and provide the reply's chunks as they arrive.

        An exception in the block closes the connection, which stops the model's generation.
        """
        with self._translate_request_errors():
            response = self._sdk.post(
                self._build_url(path),
                content=dump_redacted_json(body).encode(),
                cast_to=httpx2.Response,
                stream=True,
            )
            assert isinstance(response, httpx2.Response)
            try:
                chunks = response.iter_bytes()
                yield chunks
            except BaseException:
                response.close()
                raise
        # Draining the response lets the next request reuse the connection, unless the server ends it late.
        wait([concurrency.start_task(lambda: list(chunks))], DRAIN_TIMEOUT_SECONDS)

    def _is_from_proxy(self, error: openai.APIStatusError) -> bool:
        """Return whether a proxy sent `error`: a 407, or a non-JSON error page for a proxied http: URL."""
        url = self._config.base_url
        if error.status_code == 407:
            return True
        is_error_page = not isinstance(error.body, dict | list) and error.status_code in (403, 502, 503, 504)
        return is_error_page and url.startswith("http:") and bool(network.describe_proxy(url))

    @contextmanager
    def _translate_request_errors(self) -> Iterator[None]:
        """Convert the block's exceptions: an error reply to RequestRejectedError, others to ModelError."""
        provider = self._config.provider
        try:
            yield
        except openai.APIStatusError as error:
            if self._is_from_proxy(error):
                proxy_reply = f"HTTP {error.status_code}"
                raise build_proxy_error(self._config.base_url, provider, proxy_reply) from None
            raise RequestRejectedError(error.body, error.status_code, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError, EOFError) as error:
            raise self._build_transport_error(error) from None
        except (OSError, RuntimeError, httpx2.InvalidURL, *PARSE_ERRORS) as error:
            problem = f"The request to {provider} failed ({describe_exception(error)})"
            raise ModelError(problem, "correct that cause, then use /retry") from error

    def _build_transport_error(self, error: Exception) -> ModelError:
        """Return the ModelError for `error`: a timeout, a failure to connect, or a truncated reply."""
        provider = self._config.provider
        cause = error.__cause__ if isinstance(error, openai.APIError) else error
        if isinstance(cause, httpx2.ReadTimeout | TimeoutError):
            problem = f"{provider} sent nothing for {self._config.reply_timeout:g} s"
            return ModelError(problem, "use /retry, or raise reply_timeout")
        if "CERTIFICATE" in str(cause):
            problem = f"{provider}'s certificate is not trusted"
            return ModelError(problem, "check SSL_CERT_FILE", ErrorKind.PERMANENT)
        if isinstance(cause, PROXY_ERRORS) and network.describe_proxy(self._config.base_url):
            proxy_reply = str(cause) if isinstance(cause, httpx2.ProxyError) else ""
            return build_proxy_error(self._config.base_url, provider, proxy_reply)
        if isinstance(error, openai.APIError):
            remedy = UNREACHABLE_REMEDIES.get(self._config.dialect, "check the connection and the address")
            return ModelError(f"{provider} is unreachable", remedy, ErrorKind.TEMPORARY)
        return ModelError(f"The reply from {provider} was cut off", "use /retry", ErrorKind.TEMPORARY)

    @contextmanager
    def translate_parse_errors(self) -> Iterator[None]:
        """Report the block's PARSE_ERRORS as a malformed reply. Wrap only code that parses a reply."""
        try:
            yield
        except PARSE_ERRORS:
            raise ModelError(
                f"{self._config.provider} sent a reply that was cut off or unreadable",
                "use /retry, or check --base-url and --api",
                ErrorKind.TEMPORARY,
            ) from None


def _build_headers(config: EndpointConfig) -> dict[str, Any]:
    """Return the headers of every request to `config`, and register any encoded login for redaction."""
    headers: dict[str, Any] = {"Content-Type": "application/json"}
    if config.provider != "openai" or config.key_variable != "OPENAI_API_KEY":
        # The SDK would send these OpenAI settings to any host.
        custom_lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        custom_names = [line.partition(":")[0].strip() for line in custom_lines]
        omitted_names = [*custom_names, "OpenAI-Organization", "OpenAI-Project"]
        headers = dict.fromkeys(omitted_names, openai.omit) | headers
        headers["Authorization"] = f"Bearer {config.key or 'none'}"
    if config.provider == "azure" and config.key:
        headers["api-key"] = config.key  # dated API versions accept the key only in this header
    if config.workspace_id:
        headers["anthropic-workspace-id"] = config.workspace_id
    if config.login:
        login = config.login if ":" in config.login else f"{config.login}:"
        encoded_login = base64.b64encode(login.encode()).decode()
        register_secrets([encoded_login])
        headers["Authorization"] = f"Basic {encoded_login}"
    return headers
