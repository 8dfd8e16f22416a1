"""The client of Yahoo Finance. No other package knows the field names in its replies."""

lazy from chat_tools.markets.yahoo.connection import get_session


def preload_client() -> None:
    """Load yfinance and create its session. Sends no request."""
    get_session()
