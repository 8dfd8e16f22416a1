"""A terminal chat client for stocks, weather and time. `Session` is the Python API."""

lazy from chat_cli.conversation.session import Session

__all__ = ["Session"]
__version__ = "0.3.0"
