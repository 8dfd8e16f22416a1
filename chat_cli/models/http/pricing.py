"""Calculates a reply's cost from the list prices bundled with genai-prices. Sends no request."""

from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from chat_cli import concurrency
from chat_cli.events import Usage
from chat_cli.models.providers import PRESETS, EndpointConfig

PRICING_PROVIDER_IDS = {"gemini": "google"}


def is_paid_provider(config: EndpointConfig) -> bool:
    """Return whether `config` is a preset that requires a key, and so may have list prices."""
    return config.dialect in PRESETS and bool(PRESETS[config.dialect].key_variable)


@cache
def start_library_import() -> Future[Any]:
    """Import genai_prices on a worker thread, during the wait for the model. Return the module's future."""
    return concurrency.start_task(lambda: import_module("genai_prices"))


def add_cost(usage: Usage, config: EndpointConfig) -> Usage:
    """Return `usage` with its cost at the list price of the provider and model in `config`.

    `usage` is unchanged if it already has a cost or the price is unknown.
    """
    if usage.cost is not None or not usage.input_tokens or not is_paid_provider(config):
        return usage
    genai_prices = start_library_import().result()
    provider_id = PRICING_PROVIDER_IDS.get(config.dialect, config.dialect)
    try:
        token_counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            output_tokens=usage.output_tokens,
        )
        price = genai_prices.calc_price(token_counts, config.model, provider_id=provider_id)
    except LookupError, ValueError:  # an unknown model, or inconsistent token counts
        return usage
    return replace(usage, cost=float(price.total_price))
