"""The native strategy: the provider's tool calling, with a fallback for a model that does not support it."""

from collections.abc import Callable

from chat_cli.events import Notice
from chat_cli.models.base import ErrorKind, Model, ModelError, ModelRequest, ModelWrapper, StepStream
from chat_cli.models.strategies.text_call_detection import TextCallError, reject_text_calls

MAX_TEXT_CALL_COUNT = 3  # turns with a call written as text, after which native calls are no longer tried


class NativeStrategy(ModelWrapper):
    """Uses the provider's tool calling until the model proves to have no tool support."""

    def __init__(self, inner: Model, create_fallback: Callable[[], Model]) -> None:
        """Wrap `inner`. `create_fallback` returns the guided strategy, and is called only when needed."""
        super().__init__(inner)
        self._create_fallback = create_fallback
        self._lacks_tool_support = False
        self._has_called_natively = False
        self._fallback_turn_keys: set[str] = set()

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Return the model's reply to `request`, using the provider's tool calling.

        If the model proves to lack tool support, yield a Notice and use the guided strategy instead.
        """
        turn_key = request.turns[-1].key
        if not self._lacks_tool_support and turn_key not in self._fallback_turn_keys:
            try:
                step = yield from reject_text_calls(self.inner.generate_step(request), request)
                if step.calls:
                    self._has_called_natively = True
                return step
            except ModelError as error:
                if error.kind is not ErrorKind.NO_TOOLS:
                    raise
                self._enable_fallback(error, turn_key)
                yield Notice(f"{error.problem}; using the guided strategy.")
        return (yield from self._create_fallback().generate_step(request))

    def _enable_fallback(self, error: ModelError, turn_key: str) -> None:
        """Use the guided strategy for the turn with `turn_key`, which failed with the NO_TOOLS `error`.

        Later turns use it too, unless `error` is a TextCallError. That takes MAX_TEXT_CALL_COUNT such turns
        and no native call.
        """
        self._fallback_turn_keys.add(turn_key)
        is_repeated = len(self._fallback_turn_keys) >= MAX_TEXT_CALL_COUNT and not self._has_called_natively
        if is_repeated or not isinstance(error, TextCallError):
            self._lacks_tool_support = True
