"""Provider presets, and the resolution of settings to an endpoint and its API key."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from chat_cli.errors import UsageError
from chat_cli.redaction import register_secrets
from chat_cli.settings import Settings

LOCAL = "local"
GENERIC_KEY_VARIABLE = "CHAT_CLI_API_KEY"
AZURE_HOST_SUFFIXES = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")
ANTHROPIC_HOST = "api.anthropic.com"
WORKSPACE_VARIABLE = "ANTHROPIC_WORKSPACE_ID"
SECRET_PARAMETER_PATTERN = re.compile(r"key|token|secret|passw|auth|sig|^code$", re.IGNORECASE)


class Preset(NamedTuple):
    """A provider's default URL, the environment variable for its key, and its default model."""

    base_url: str
    key_variable: str = ""
    model: str = ""


# If the settings name no provider, the first preset whose key is set is used.
PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6-luna"),
    "azure": Preset("", "AZURE_OPENAI_API_KEY"),
    "anthropic": Preset("https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY", "claude-haiku-5-5"),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai/", "GEMINI_API_KEY", "gemini-flash-latest"
    ),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"),
    "deepseek": Preset("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash"),
    "mistral": Preset("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-small-latest"),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter/auto"),
    "ollama": Preset("http://localhost:11434/v1"),
    "llamacpp": Preset("http://localhost:8080/v1"),
    "vllm": Preset("http://localhost:8000/v1"),
}
# Other services share these variables, so they select a provider only if no preset's own key is set.
FALLBACK_KEY_VARIABLES = {"gemini": "GOOGLE_API_KEY"}
BASE_URL_VARIABLES = {"azure": "AZURE_OPENAI_ENDPOINT", "openai": "OPENAI_BASE_URL"}


@dataclass(frozen=True)
class EndpointConfig:
    """The URL, model and credentials of one HTTP endpoint."""

    provider: str  # a preset's name, or the host if only a URL was given
    base_url: str  # without its login and query, which may hold secrets
    model: str = ""
    api: str = "chat"
    key: str = field(default="", repr=False)
    key_variable: str = ""
    reply_timeout: float = 120
    login: str = field(default="", repr=False)  # "user:password"
    query: str = field(default="", repr=False)
    workspace_id: str = ""  # set only for ANTHROPIC_HOST

    @property
    def dialect(self) -> str:
        """The provider whose API conventions apply: the preset with host `provider`, or else `provider`."""
        for name, preset in PRESETS.items():
            if urlsplit(preset.base_url).netloc == self.provider:
                return name
        return self.provider


def resolve_provider(settings: Settings) -> str:
    """Return the preset name that `settings` and the environment select, "local", or "" for a bare URL."""
    if settings.provider not in ("", LOCAL, *PRESETS):
        raise UsageError(
            f"“{settings.provider}” is not a provider; use {', '.join(PRESETS)}, local, or --base-url."
        )
    if settings.provider:
        return settings.provider
    if settings.base_url:
        return "azure" if _is_azure_url(_parse_base_url(settings.base_url)) else ""
    if os.environ.get("OPENAI_BASE_URL"):
        return "openai"
    candidates = [(name, preset.key_variable) for name, preset in PRESETS.items()]
    candidates += FALLBACK_KEY_VARIABLES.items()
    return next((name for name, variable in candidates if _is_variable_set(variable)), LOCAL)


def resolve_endpoint_config(settings: Settings) -> EndpointConfig:
    """Return the endpoint that `settings` and the environment select. Raises UsageError if one is invalid."""
    provider = resolve_provider(settings)
    provider_url = _get_provider_url(provider)
    base_url = settings.base_url or provider_url
    if not base_url:
        raise UsageError("Azure needs your resource's address; set AZURE_OPENAI_ENDPOINT or pass --base-url.")
    url = _parse_base_url(base_url)
    _register_url_secrets(url)
    login, _, host = url.netloc.rpartition("@")
    host = host.lower()
    # Users often paste the full URL of a request.
    path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    is_provider_url = base_url.rstrip("/") == provider_url.rstrip("/")
    model = settings.model or PRESETS.get(provider, Preset("")).model
    default_api = "responses" if host == "api.openai.com" or settings.provider == "openai" else "chat"
    if provider == "azure":
        is_provider_url = is_provider_url or _is_azure_url(url)
        if is_provider_url:
            path, default_api = _resolve_azure_route(path, url.query)
        else:
            default_api = "responses"
        model = model or path.partition("/deployments/")[2]
        if not model:
            raise UsageError("Azure needs the name of your deployment; pass it as --model.")
    key_variable = _select_key_variable(provider, is_provider_url, settings)
    key = _read_header_value(key_variable, "key")
    is_anthropic = url.scheme == "https" and host.removesuffix(":443") == ANTHROPIC_HOST
    workspace_id = _read_header_value(WORKSPACE_VARIABLE, "workspace ID") if is_anthropic else ""
    return EndpointConfig(
        provider=provider or host,
        base_url=f"{url.scheme}://{host}{path}",
        model=model,
        api=settings.api or default_api,
        key=key,
        key_variable=key_variable,
        reply_timeout=settings.reply_timeout,
        login=unquote(login),
        query=url.query,
        workspace_id=workspace_id,
    )


def _is_variable_set(variable: str) -> bool:
    """Return whether the environment `variable` holds more than whitespace."""
    return bool(os.environ.get(variable, "").strip())


def _read_header_value(variable: str, label: str) -> str:
    """Read an environment `variable` that is sent in an HTTP header. `label` names its value in errors."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{variable} holds characters that no {label} has; copy the {label} again.")
    return value


def _select_key_variable(provider: str, is_provider_url: bool, settings: Settings) -> str:
    """Return the environment variable with the key to send. Raises UsageError if a required key is unset.

    The key of `provider` is sent only if `is_provider_url`. Any other URL gets GENERIC_KEY_VARIABLE.
    """
    variable = PRESETS[provider].key_variable if is_provider_url else ""
    if not variable:
        return GENERIC_KEY_VARIABLE
    if _is_variable_set(variable) or (provider == "openai" and os.environ.get("OPENAI_BASE_URL")):
        return variable
    fallback_variable = FALLBACK_KEY_VARIABLES.get(provider, "")
    if _is_variable_set(fallback_variable):
        return fallback_variable
    if not settings.provider and settings.base_url:  # Azure, detected from its URL
        return GENERIC_KEY_VARIABLE if os.environ.get(GENERIC_KEY_VARIABLE) else variable
    raise UsageError(f"{provider} needs a key; set {variable}, or use --provider local.")


def _get_provider_url(provider: str) -> str:
    """Return the base URL of `provider` from its environment variable or its preset, or "" if it has none."""
    variable = BASE_URL_VARIABLES.get(provider, "")
    return os.environ.get(variable) or PRESETS.get(provider, Preset("")).base_url


def _is_azure_url(url: SplitResult) -> bool:
    return url.scheme == "https" and (url.hostname or "").endswith(AZURE_HOST_SUFFIXES)


def _resolve_azure_route(path: str, query: str) -> tuple[str, str]:
    """Return the base path and the API for the `path` and `query` of any URL that Azure's portal shows."""
    if "/deployments/" in path or path.endswith("/models"):
        return path, "chat"
    if path.endswith("/openai") and "api-version=20" in query:  # dated API versions have no /v1
        return path, "responses"
    return f"{path.partition('/openai')[0]}/openai/v1", "responses"


def _register_url_secrets(url: SplitResult) -> None:
    """Register the password and query keys of `url` for redaction, since a server may echo them in errors."""
    password = url.password or url.username or ""
    keys = [value for name, value in parse_qsl(url.query) if SECRET_PARAMETER_PATTERN.search(name)]
    register_secrets([password, unquote(password), *keys])


def _parse_base_url(base_url: str) -> SplitResult:
    """Split `base_url`, or raise UsageError if it is not a valid HTTP or HTTPS URL."""
    with suppress(ValueError):
        url = urlsplit(base_url)
        # An @ after the netloc means that a password contains / ? or #, and was parsed as a host and port.
        is_netloc_complete = url.port is None or "@" in url.netloc or "@" not in base_url
        if url.hostname and url.scheme in ("http", "https") and base_url.isprintable() and is_netloc_complete:
            return url
    raise UsageError(
        "The base URL is not a valid address; write it like http://localhost:8080/v1, "
        "with any / ? # or @ in a password percent-encoded."
    )
