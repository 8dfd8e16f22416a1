"""The Model interface that endpoints, strategies and the embedded model implement, and its errors."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol, override

from chat_cli.errors import ChatError
from chat_cli.events import Event
from chat_cli.json_data import JsonObject
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Step, Turn

StepStream = Generator[Event, None, Step]


@dataclass(frozen=True)
class ModelRequest:
    """The provider-independent input for one step."""

    system_prompt: str
    turns: Sequence[Turn]  # the last one is in progress
    tools: Sequence[Tool] = ()
    tool_choice: str = "auto"  # or required, none, or a tool's name
    instruction: str = ""  # appended to the question of this request alone, if it offers no tools
    schema: JsonObject | None = None  # the JSON Schema that the reply must match
    examples: str = ""  # dialogs that show how to answer this request alone, if it has a `grammar`
    adjacent_turn_count: int = 0  # the turns before the last that `examples` must not separate from it
    grammar: str = ""  # GBNF for a one-line reply, which only some servers enforce


class Model(Protocol):
    @property
    def name(self) -> str:
        """The name to display."""

    @property
    def context_tokens(self) -> int:
        """The most tokens of conversation history to send, if the `context_tokens` setting is unset."""

    def generate_step(self, request: ModelRequest) -> StepStream:
        """Yield events while the model answers `request`, and return the reply as a Step of text or calls.

        Raises ModelError.
        """

    def warm(self, request: ModelRequest) -> None:
        """Prepare for requests with the same system prompt and tools as `request`."""

    def close(self) -> None:
        """Stop any process that the model started."""


class ErrorKind(Enum):
    FAILED = auto()  # this request fails, and a retry would too
    TEMPORARY = auto()  # a retry may succeed
    PERMANENT = auto()  # every request fails until the user acts
    OVERFLOW = auto()  # the request exceeds the context window
    NO_TOOLS = auto()  # `tools` is unsupported
    NO_FORCING = auto()  # `tool_choice` is unsupported
    NO_SCHEMA = auto()  # `schema` is unsupported


class ModelError(ChatError):
    """A failure with the message "`problem`; `remedy`." `retry_after` is a server's delay in seconds."""

    def __init__(
        self, problem: str, remedy: str, kind: ErrorKind = ErrorKind.FAILED, retry_after: float | None = None
    ) -> None:
        """Build the message from `problem` and `remedy`. `retry_after` is a server's delay in seconds."""
        super().__init__(f"{problem}; {remedy}.")
        self.problem = problem
        self.remedy = remedy
        self.kind = kind
        self.retry_after = retry_after

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        """Support pickling, so that a child process can send the error to its parent."""
        return type(self), (self.problem, self.remedy, self.kind, self.retry_after)


class ModelWrapper:
    """The base of strategies. It delegates everything but `generate_step` to the model `inner`."""

    def __init__(self, inner: Model) -> None:
        self.inner = inner

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def context_tokens(self) -> int:
        """The wrapped model's default limit on the tokens of conversation history in a request."""
        return self.inner.context_tokens

    def warm(self, request: ModelRequest) -> None:
        self.inner.warm(request)

    def close(self) -> None:
        self.inner.close()
