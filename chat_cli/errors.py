"""Exceptions that are reported to the user as one sentence."""


class ChatError(Exception):
    """An expected failure, whose message names the cause and the remedy."""


class UsageError(ChatError):
    """Invalid options, settings or input. The command exits with status 2."""


class OutputError(OSError):
    """Writing to stdout or stderr failed."""
