"""Creates the model that the settings select."""

from chat_cli.events import AskUser
from chat_cli.models.base import Model
from chat_cli.models.http.endpoint import Endpoint
from chat_cli.models.providers import LOCAL, resolve_endpoint_config, resolve_provider
from chat_cli.models.strategies.factory import apply_strategy
from chat_cli.settings import Settings
lazy from chat_cli.models.local.embedded import EmbeddedModel


def create_model(settings: Settings, ask_user: AskUser | None) -> Model:
    """Return the model for `settings`, without loading or contacting it. `ask_user` approves a download."""
    if resolve_provider(settings) == LOCAL:
        return EmbeddedModel(settings, ask_user)
    return apply_strategy(Endpoint(resolve_endpoint_config(settings)), settings)
