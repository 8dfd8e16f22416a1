"""Sanitizing untrusted text for display: removing terminal control sequences and secrets."""

import re

from chat_cli.redaction import redact_text

# A complete CSI or OSC sequence, or else a single control character, bidirectional override or surrogate.
# However a sequence is split between chunks, its introducer is removed, so the remainder is harmless text.
CONTROL_SEQUENCE_PATTERN = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def strip_control_characters(text: str) -> str:
    return CONTROL_SEQUENCE_PATTERN.sub("", text)


def format_single_line(text: str, max_length: int = 500) -> str:
    """Return `text` as one redacted line without control characters, truncated to `max_length`."""
    # Redaction precedes truncation, because a partial secret would no longer be recognised.
    prefix = redact_text(text)[: max_length * 4]
    line = " ".join(strip_control_characters(prefix).split())
    return line if len(line) <= max_length else f"{line[: max_length - 1]}…"
