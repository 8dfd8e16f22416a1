"""The embedded model, which needs no API key. It is installed on first use, and runs in a child process."""

import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from chat_cli import concurrency
from chat_cli.events import AskUser, Status
from chat_cli.models.base import ErrorKind, Model, ModelError, ModelRequest, StepStream
from chat_cli.models.local import smollm3
from chat_cli.models.local.endpoint import LocalEndpoint
from chat_cli.models.local.hub import API_KEY_REMEDY
from chat_cli.models.local.install import (
    STATUS_INTERVAL_SECONDS,
    find_installed_model,
    get_display_name,
    install_model,
)
from chat_cli.models.local.prompt_cache import PromptCache
from chat_cli.models.local.server import ServerProcess, ServerStartError, check_runtime
from chat_cli.models.providers import LOCAL, EndpointConfig
from chat_cli.models.strategies.factory import apply_strategy
from chat_cli.redaction import register_secrets
from chat_cli.settings import APP_DIRECTORIES, Settings
from chat_cli.text import format_single_line

MIN_REPLY_TIMEOUT_SECONDS = 900  # evaluating a long prompt is slow
MAX_CAUSE_LENGTH = 2000


def _require_runtime() -> None:
    """Raise ModelError if the embedded server cannot run on this machine, whatever the model file."""
    try:
        check_runtime()
    except (ServerStartError, OSError) as error:
        raise _build_runtime_error(error) from None


def _build_runtime_error(error: Exception) -> ModelError:
    """Return the ModelError for `error`, a failure to start the child process or to load llama.cpp."""
    cause = format_single_line(str(error), MAX_CAUSE_LENGTH)
    # On Windows, xllamacpp needs MSVCP140.dll and VCOMP140.dll, and the loader's error names neither.
    if "DLL load failed" in cause:
        remedy = "install the Microsoft Visual C++ Redistributable"
    else:
        remedy = "correct that cause"
    return ModelError(
        f"The embedded server cannot start ({cause})", f"{remedy}, {API_KEY_REMEDY}", ErrorKind.PERMANENT
    )


class EmbeddedModel:
    """The local Model that `settings` name. `model_path` is its path, or None until it is installed."""

    def __init__(self, settings: Settings, ask_user: AskUser | None) -> None:
        self._settings = settings
        self._ask_user = ask_user
        self.model_path = find_installed_model(settings.model)
        self._server: ServerProcess | None = None
        self._prompt_cache: PromptCache | None = None
        self._model_future: Future[Model] | None = None
        self._install_lock = threading.Lock()
        self._start_lock = threading.Lock()

    @property
    def name(self) -> str:
        if not self.model_path:
            return f"{get_display_name(self._settings.model) or 'a local model'} (not downloaded yet)"
        return f"{self.model_path.stem} (local)"

    @property
    def _strategy(self) -> str:
        """The tool-calling strategy in the settings, or else "guided" for SmolLM3 and "" for others."""
        is_smollm3 = smollm3.is_smollm3_file(self.model_path) if self.model_path else not self._settings.model
        return self._settings.strategy or ("guided" if is_smollm3 else "")

    @property
    def context_tokens(self) -> int:
        """The most tokens of conversation history to keep, if the `context_tokens` setting is unset.

        It is larger for the guided strategy, which itself sends only a few recent questions.
        """
        return LocalEndpoint.context_tokens if self._strategy == "guided" else 3000

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Install the model and start its server if necessary, then return the step for `request`."""
        if not find_spec("xllamacpp"):
            raise ModelError(
                "The embedded model does not run on this platform",
                "set a key such as OPENAI_API_KEY, or use --provider ollama",
                ErrorKind.PERMANENT,
            )
        with self._install_lock:
            if not self.model_path:
                yield Status("checking the embedded server")
                concurrency.start_task(_require_runtime).result()
                self.model_path = yield from install_model(self._settings.model, self._ask_user)
        model_future = self._ensure_server_started(self.model_path, request, is_awaited=True)
        loading_status = Status(f"loading {self.model_path.stem}")
        while not model_future.done():
            yield (self._prompt_cache and self._prompt_cache.status) or loading_status
            wait([model_future], STATUS_INTERVAL_SECONDS)
        return (yield from model_future.result().generate_step(request))

    def warm(self, request: ModelRequest) -> None:
        """If the model is installed, start loading it and the prompt of `request` in the background."""
        if self.model_path and find_spec("xllamacpp"):
            with suppress(ModelError):  # the first question reports it
                self._ensure_server_started(self.model_path, request, is_awaited=False)

    def _ensure_server_started(
        self, model_path: Path, request: ModelRequest, is_awaited: bool
    ) -> Future[Model]:
        """Start a server for `model_path` unless one is running. Return a future of the server's Model.

        A new server caches the system prompt and tools of `request`. If `is_awaited`, meaning that a question
        is waiting, it loads faster at the cost of slower inference, unless it has that prompt to evaluate.
        """
        with self._start_lock:
            if self._model_future and self._server and self._server.is_running():
                return self._model_future
            prompt_cache = PromptCache(
                APP_DIRECTORIES.user_cache_path / "prompts",
                model_path,
                [tool.name for tool in request.tools],
                self._settings.save,
            )
            template = (
                smollm3.TEMPLATE_PATH.read_text(encoding="utf-8")
                if smollm3.is_smollm3_file(model_path)
                else ""
            )
            try:
                server = ServerProcess(
                    model_path,
                    prompt_cache.directory,
                    template,
                    is_awaited and prompt_cache.is_probably_saved,
                )
            except OSError as error:
                raise _build_runtime_error(error) from None
            self._server = server
            self._prompt_cache = prompt_cache
            self._model_future = concurrency.start_task(
                lambda: self._connect_to_server(server, model_path, prompt_cache, request)
            )
            return self._model_future

    def _connect_to_server(
        self, server: ServerProcess, model_path: Path, prompt_cache: PromptCache, request: ModelRequest
    ) -> Model:
        """Wait for `server` to load `model_path`, and return its Model, warmed for `request`."""
        register_secrets([server.key])
        import_module("chat_cli.models.http.client")  # while the server loads the model
        try:
            base_url = server.wait_for_address()
        except ServerStartError as error:
            if not server.is_stopped:
                _require_runtime()  # report a missing library as such, and not as an invalid model file
            raise ModelError(
                f"{model_path} could not be loaded ({format_single_line(str(error), MAX_CAUSE_LENGTH)})",
                "if that names no other cause, check that it is a whole GGUF model and that memory is free",
                ErrorKind.PERMANENT,
            ) from None
        reply_timeout = max(self._settings.reply_timeout, MIN_REPLY_TIMEOUT_SECONDS)
        config = EndpointConfig(LOCAL, base_url, model_path.stem, key=server.key, reply_timeout=reply_timeout)
        endpoint = LocalEndpoint(config, prompt_cache)
        settings = replace(self._settings, strategy=self._strategy)
        model = apply_strategy(endpoint, settings, endpoint.supports_tools())
        # The turns are removed, so that the saved KV cache holds no part of a conversation.
        model.warm(replace(request, turns=[], tool_choice="auto"))
        return model

    def close(self) -> None:
        """Stop the server, if it was started."""
        if self._server:
            self._server.stop()
