"""Selects the strategy that obtains calls from a model."""

from chat_cli.models.base import Model
from chat_cli.models.strategies.forcing import CallForcer
from chat_cli.models.strategies.native import NativeStrategy
from chat_cli.models.strategies.two_step import TwoStepStrategy
from chat_cli.settings import Settings
lazy from chat_cli.models.strategies.guided.strategy import GuidedStrategy  # most remote models never need it


def apply_strategy(model: Model, settings: Settings, supports_tools: bool = True) -> Model:
    """Return `model` wrapped in `settings.strategy`: by default native if `supports_tools`, else guided."""
    default_strategy = "native" if supports_tools else "guided"
    strategy = settings.strategy or default_strategy
    if strategy == "guided":
        return GuidedStrategy(model, settings)
    call_forcer = CallForcer(model, can_force=supports_tools)
    if strategy == "two-step":
        return TwoStepStrategy(call_forcer)
    return NativeStrategy(call_forcer, create_fallback=lambda: GuidedStrategy(model, settings))
