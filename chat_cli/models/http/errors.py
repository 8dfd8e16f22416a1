"""Classifies the errors of providers and proxies, and gives each a remedy."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
lazy from email.utils import parsedate_to_datetime

from chat_cli import network
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.models.providers import ANTHROPIC_HOST, WORKSPACE_VARIABLE, EndpointConfig
from chat_cli.text import format_single_line

OVERFLOW_PATTERN = (
    r"context_length_exceeded|context window|maximum context length|prompt (is )?too long|input token count"
    r"|reduce the length|context size|exceeds the context length|request too large"
)
NO_QUOTA_PATTERN = (
    r"insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|_usage_limit_exceeded|credit balance"
)
DAILY_QUOTA_PATTERN = r'"quotaid": "\w*perday'
UNKNOWN_MODEL_PATTERN = (
    r"model_not_found|model_decommissioned|invalid[_ ]model|unknown[_ ]model|not a valid model"
    r"|model not exist|supported (api )?model names|\bmodel\b[^.]{0,9}\S{0,80} (does not exist|not found)"
)
RETRY_DELAY_PATTERN = re.compile(r'(?:"retrydelay": "|(?:retry|try again) in )(\d+(?:\.\d+)?)(ms|s)\b')
INVALID_KEY_PATTERN = r"(invalid|incorrect|valid)[ _]api[ _]key|api key not valid|invalid_api_key"
NO_TOOLS_PATTERN = (
    r"(tools?|(tool|function)[ _](calling|calls?|use))\W* (is|are) not (supported|enabled)"
    r"|(not|n't|found that) support (tools?|function.call\w*)\b|--jinja|--enable-auto-tool-choice"
)
WORKSPACE_ERROR_PATTERN = (
    r"anthropic-workspace-id|workspace\b[^.]{0,80} not found|access to (this |the )?workspace"
)
TEMPORARY_ERROR_PATTERN = r"rate.?limit|slow_down|overloaded|server_error|try again|timeout|unavailable"


class RequestRejectedError(Exception):
    """An error reply, or an error inside a stream, as the provider sent it. The latter has no `status`."""

    def __init__(
        self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        """Store an error reply's `body`, HTTP `status` and `headers`. An in-stream error has no `status`."""
        self.body = body
        self.status = status
        self.headers = headers or {}
        self._lowercase_json = json.dumps(body, default=str).lower()

    def rejects_parameter(self, name_pattern: str) -> bool:
        """Return whether this is a 400 or 422 whose body has a word that matches `name_pattern`."""
        return self.status in (400, 422) and bool(re.search(rf"\b{name_pattern}\b", self._lowercase_json))

    def matches(self, pattern: str) -> bool:
        """Return whether `pattern` occurs in the body, serialized as lowercase JSON."""
        return bool(re.search(pattern, self._lowercase_json))

    def to_model_error(self, config: EndpointConfig, request_body: Mapping[str, Any]) -> ModelError:
        """Return the error to report, given that the endpoint `config` rejected `request_body`."""
        error_object = self.body.get("error") if isinstance(self.body, dict) else None
        code = error_object.get("code") if isinstance(error_object, dict) else None
        status = self.status or (code if isinstance(code, int) else 0)
        kind, problem, remedy = self._classify_error(status, config, request_body)
        # OpenAI's 401 includes the first and last characters of the key, around asterisks.
        message = re.sub(r"\S*\*{3,}\S*", "[redacted]", format_single_line(_extract_message(self.body), 400))
        reason = f" (“{message}”)" if message else f" (HTTP {status})"
        return ModelError(f"{config.provider} {problem}{reason}", remedy, kind, self._parse_retry_delay())

    def _classify_error(
        self, status: int, config: EndpointConfig, request_body: Mapping[str, Any]
    ) -> tuple[ErrorKind, str, str]:
        """Return the kind, problem and remedy for this rejection of `request_body` with HTTP `status`."""
        if status == 402 or self.matches(NO_QUOTA_PATTERN):
            return ErrorKind.PERMANENT, "has no quota left", "add credit, or use another --provider"
        if self.matches(DAILY_QUOTA_PATTERN):
            return ErrorKind.PERMANENT, "has no quota left today", "wait a day, or use another --provider"
        if config.workspace_id and self.matches(WORKSPACE_ERROR_PATTERN):
            remedy = f"set {WORKSPACE_VARIABLE} to the ID of a workspace that the key can access"
            return ErrorKind.PERMANENT, "refused the workspace ID", remedy
        if self.matches("anthropic-workspace-id"):
            remedy = f"set {WORKSPACE_VARIABLE}, which is sent only to {ANTHROPIC_HOST}"
            return ErrorKind.PERMANENT, "needs a workspace ID for this key", remedy
        if status == 401 and config.login:
            return ErrorKind.PERMANENT, "refused the login", "check the name and password in the base URL"
        if (
            status == 401
            or self.matches(INVALID_KEY_PATTERN)
            or (status == 403 and self.matches(r"api.?key|authenticat|credential"))
        ):
            return ErrorKind.PERMANENT, "refused the key", f"set {config.key_variable} to a valid one"
        if status in (400, 403) and self.matches(r"flagged|content_filter|content_policy"):
            return ErrorKind.FAILED, "refused the message under its content policy", "reword it, or use /new"
        if status == 403:
            remedy = f"check that {config.key_variable} is a key that may use this model from this network"
            return ErrorKind.PERMANENT, "refused access", remedy
        if status == 413 or self.matches(OVERFLOW_PATTERN):
            return ErrorKind.OVERFLOW, "cannot take this much text", "shorten the message, or use /new"
        if "tools" in request_body and self.matches(NO_TOOLS_PATTERN):
            return ErrorKind.NO_TOOLS, "has no tool support for this model", "use --strategy guided"
        if "tool_choice" in request_body and self.matches(r"tool[_ ]choice"):
            return ErrorKind.NO_FORCING, "cannot force a call", "use --tool-choice auto"
        if self.matches(r"response_format|json.schema|text\.format|structured output") and status != 429:
            return ErrorKind.NO_SCHEMA, "cannot hold a reply to a schema", "choose another model"
        if self.matches("does not support chat|not a chat model"):
            return ErrorKind.PERMANENT, "cannot chat with that model", "choose another with --model"
        if self.matches(UNKNOWN_MODEL_PATTERN) and config.dialect == "ollama":
            return (
                ErrorKind.PERMANENT,
                "does not have that model",
                f"run `ollama pull {config.model}`, or check --model",
            )
        if status == 404 or (self.matches(UNKNOWN_MODEL_PATTERN) and status != 429 and status < 500):
            return ErrorKind.PERMANENT, "does not know that model or address", "check --model and --base-url"
        if self.matches("tool_use_failed|json_validate_failed"):
            return (
                ErrorKind.TEMPORARY,
                "rejected the call that the model wrote",
                "use /retry, or another model",
            )
        if (
            status in (408, 409, 429)
            or status >= 500
            or (not status and self.matches(TEMPORARY_ERROR_PATTERN))
        ):
            return ErrorKind.TEMPORARY, "could not answer", "try again in a moment"
        return ErrorKind.FAILED, "refused the request", "try /retry, /new or another model"

    def _parse_retry_delay(self) -> float | None:
        """Return the seconds to wait before a retry, if the headers or the body specify them."""
        with suppress(KeyError, ValueError):
            return max(0, float(self.headers["retry-after-ms"]) / 1000)
        with suppress(KeyError, ValueError):
            return max(0, float(self.headers["retry-after"]))
        with suppress(KeyError, ValueError):
            return max(0, parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time())
        if match := RETRY_DELAY_PATTERN.search(self._lowercase_json):  # Gemini has no header for it
            return float(match[1]) / (1000 if match[2] == "ms" else 1)
        return None


def describe_exception(error: BaseException) -> str:
    """Return the type and message of `error` on one line, with secrets redacted."""
    return format_single_line(f"{type(error).__name__}: {error}", 300).removesuffix(":")


def build_proxy_error(url: str, service_name: str, proxy_reply: str) -> ModelError:
    """Return the error for a request to `service_name` at `url` that its proxy did not forward.

    `proxy_reply` is the proxy's status or message, or "" if the proxy was unreachable.
    """
    proxy = f"The proxy {network.describe_proxy(url)}".strip()
    if not proxy_reply:
        return ModelError(f"{proxy} is unreachable", "check that variable, or unset it", ErrorKind.TEMPORARY)
    reason = format_single_line(proxy_reply, 200)
    if re.search(r"407|auth|password", reason, re.IGNORECASE):
        remedy = "put a valid user:password@ in its address"
        return ModelError(f"{proxy} wants a login ({reason})", remedy, ErrorKind.PERMANENT)
    if re.search(r"\b4\d\d\b|not allowed", reason):
        remedy = "have it allow that host, or add the host to NO_PROXY"
        return ModelError(f"{proxy} refuses to reach {service_name} ({reason})", remedy, ErrorKind.PERMANENT)
    problem = f"{proxy} could not reach {service_name} ({reason})"
    return ModelError(problem, "check the address", ErrorKind.TEMPORARY)


def _extract_message(body: Any) -> str:
    """Return the message in an error `body`, however the provider nests it, without HTML tags."""
    if isinstance(body, list):
        return _extract_message(body[0]) if body else ""
    if isinstance(body, dict):
        values = [body[key] for key in ("error", "message", "detail", "msg") if body.get(key)]
        message = _extract_message(values)
        # OpenRouter puts the upstream provider's error in metadata.raw.
        upstream_error = body["metadata"].get("raw") if isinstance(body.get("metadata"), dict) else None
        return f"{message}: {_extract_message(upstream_error)}" if upstream_error else message
    text = str(body or "")[:5000]
    return re.sub(r"<[^<>]*>", " ", text) if text.lstrip().startswith("<") else text
