"""Removing secrets from everything that leaves the program. It is applied at three boundaries only.

Display: events that leave a session or reach a display, and streamed text.
Storage: the store and exports.
Requests: those to a model, and the user's message and the arguments that go to a tool.
"""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from chat_cli.events import Event, Text
from chat_cli.json_data import dump_compact_json, map_strings

SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$", re.IGNORECASE)
# Values such as "none" or "anything" are not redacted, because they occur in ordinary text.
PLACEHOLDER_SECRET = re.compile(r".{0,7}|[a-z]{8,11}")
# Credentials end at an @ before the path. A password may contain ? or #, unless a port precedes them.
URL_CREDENTIALS = re.compile(
    r"""(?<=://)[^\s/?#:"'),>]*:(?!\d+[?#),>])[^\s/"']+(?=@)"""
    r"""|(?:(?<=http://)|(?<=https://))[^\s/?#"'),>]+(?=@)"""
)
URL_REMAINDER = re.compile(r"""://[^\s"']+""")
QUERY_PARAMETER = re.compile(
    r"(?<=[?&])(?P<prefix>[\w-]{0,30}?)(?P<kind>key|token|secret|password|sig)=(?P<value>[^&#\\)>]+)",
    re.IGNORECASE,
)
CREDENTIAL_PREFIX = re.compile(
    r"(?:.*[-_])?(?:api|access|auth|app|secret|private|client|refresh|session|subscription|security)[-_]?",
    re.IGNORECASE,
)
RANDOM_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{16,}")
# A suffix that the next chunk could make part of a URL: a partial URL, or the start of its scheme.
UNFINISHED_URL = re.compile(r"""(?:https?)?(?:://[^\s"']*|:/?)\Z|\bh(?:tt?|ttps?)?\Z""")
MAX_BUFFERED_URL_LENGTH = 8000
_secrets: tuple[str, ...] = ()


def register_secrets(values: Iterable[str]) -> None:
    """Add `values` to the secrets that `redact_text` removes in this process.

    Values that could occur in ordinary text, such as "none" or "anything", are skipped.
    """
    global _secrets
    new_secrets = {value.strip() for value in values if not PLACEHOLDER_SECRET.fullmatch(value.strip())}
    json_escaped_secrets = {json.dumps(value)[1:-1] for value in new_secrets}
    _secrets = tuple(sorted({*_secrets, *new_secrets, *json_escaped_secrets}, key=len, reverse=True))


def register_environment_secrets() -> None:
    """Register the value of each environment variable whose name marks it as a key or token."""
    register_secrets(
        value for name, value in os.environ.items() if name.endswith(("_API_KEY", "_ADMIN_KEY", "_TOKEN"))
    )


def redact_text(text: str) -> str:
    """Return `text` without registered secrets, credentials in URLs, or unencodable lone surrogates."""
    text = _redact_known_secrets(text)
    if "://" in text:
        if "@" in text:  # the search is slow
            text = URL_CREDENTIALS.sub("[redacted]", text)
        text = URL_REMAINDER.sub(lambda url: QUERY_PARAMETER.sub(_redact_parameter, url[0]), text)
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _redact_known_secrets(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[redacted]")
    return text


def _redact_parameter(parameter: re.Match[str]) -> str:
    """Return the matched URL query `parameter`, with its value redacted if it is a credential.

    For example, the value of api_key is redacted, and that of sortkey is not.
    """
    prefix, kind, value = parameter.groups()
    is_credential = (
        not prefix
        or kind.lower() in ("secret", "password")
        or CREDENTIAL_PREFIX.fullmatch(prefix)
        or RANDOM_VALUE.fullmatch(value)
    )
    return f"{prefix}{kind}=[redacted]" if is_credential else parameter[0]


def redact_data(value: Any) -> Any:
    """Return a copy of the JSON `value` with every string and key redacted."""
    return map_strings(value, redact_text)


def dump_redacted_json(value: Any) -> str:
    """Return `value` as compact JSON, with every string and key redacted."""
    text = dump_compact_json(value)
    # One scan of the serialized text is much faster than one for each string, and rarely finds a secret.
    return text if redact_text(text) == text else dump_compact_json(redact_data(value))


def redact_event(event: Event) -> Event:
    """Return `event` with its fields redacted."""
    if isinstance(event, Text):  # already redacted by split_unfinished_secret
        return event
    fields = {name: redact_data(value) for name, value in vars(event).items()}
    return type(event)(**fields)


def split_unfinished_secret(text: str) -> tuple[str, str]:
    """Split streamed `text` into a redacted prefix, which is safe to emit, and a suffix to buffer.

    The suffix is whatever the next chunk could complete to a secret, URL or surrogate pair.
    """
    high_surrogate = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
    text = _redact_known_secrets(text.removesuffix(high_surrogate))
    last_word_start = max(text.rfind(" "), text.rfind("\n"), len(text) - MAX_BUFFERED_URL_LENGTH, 0)
    url_match = UNFINISHED_URL.search(text, last_word_start)
    split_index = url_match.start() if url_match else len(text)
    for secret in _secrets:
        start = text.find(secret[0], max(0, len(text) - len(secret)))
        while start >= 0 and not secret.startswith(text[start:]):
            start = text.find(secret[0], start + 1)
        if start >= 0:
            split_index = min(split_index, start)
    return redact_text(text[:split_index]), text[split_index:] + high_surrogate
