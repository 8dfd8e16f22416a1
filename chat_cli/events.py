"""The events that a turn emits. They are the only input of the displays."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, override

# Takes a prompt and its choices, and returns the one that the user selects. The last choice is the refusal.
AskUser = Callable[[str, Sequence[str]], str]
_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Usage:
    """The token counts and cost of one or more model requests."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, where the price is known

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            other.cost if self.cost is None else self.cost + (other.cost or 0),
        )

    @override
    def __str__(self) -> str:
        token_summary = (
            f"{self.input_tokens:,} tokens in ({self.cached_tokens:,} cached), {self.output_tokens:,} out"
        )
        if self.cost is None:
            return token_summary
        return f"{token_summary}, ${self.cost:.4f}"


@dataclass(frozen=True)
class Question:
    """The user's message, which starts a turn."""

    text: str
    is_command: bool = False  # its results are formatted by code, without a model


@dataclass(frozen=True)
class Text:
    """A chunk of the model's reply. Chunks that are followed by a call are a preamble, not the answer."""

    text: str
    is_provisional: bool = False  # its numbers are being verified, so a Retraction may follow
    from_results: bool = False  # formatted by code, so it needs no verification
    is_checked: bool = False  # the strategy has checked its numbers itself


@dataclass(frozen=True)
class Retraction:
    """Withdraws the Text chunks so far, which contained an unsupported number."""


@dataclass(frozen=True)
class Thought:
    """A chunk of the model's reasoning."""

    text: str


@dataclass(frozen=True)
class ToolCall:
    """A call of the tool `name`. Its ToolResult has the same `id`."""

    id: str
    name: str
    arguments: dict[str, Any]

    @override
    def __str__(self) -> str:
        arguments = (f"{name}={_JSON_ENCODER.encode(value)}" for name, value in self.arguments.items())
        return f"{self.name}({', '.join(arguments)})"


@dataclass(frozen=True)
class Card:
    """A result's data, and the function that renders it in a terminal."""

    draw: Callable[[list[Any], int], Any]  # takes results and a width, and returns a rich renderable
    data: Any  # the result, including any fields that are only for rendering


@dataclass(frozen=True)
class ToolResult:
    """The result of the ToolCall with the same `id`."""

    id: str
    name: str
    ok: bool
    result: Any
    seconds: float
    summary: str = ""
    card: Card | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Answer:
    """The final text of a turn."""

    text: str
    usage: Usage = field(default_factory=Usage)
    from_results: bool = False  # the text only restates the cards of the turn's results, if they have any
    unverified: list[str] = field(default_factory=list)  # contradicted numbers, and unknown links


@dataclass(frozen=True)
class Error:
    """A failure that ends a turn."""

    message: str
    permanent: bool = False  # a retry cannot succeed
    from_results: bool = False  # the message only repeats the ToolResult events of failed calls


@dataclass(frozen=True)
class Notice:
    """A message from the client to the user."""

    text: str
    is_warning: bool = False  # data may be lost, so even --quiet shows it


@dataclass(frozen=True)
class Status:
    """The operation in progress. The next event replaces it."""

    text: str
    progress: float | None = None
    seconds_left: float | None = None

    @property
    def progress_text(self) -> str:
        """The progress and the time left, as in "40%, about 55 s left"."""
        text = f"{self.progress or 0:.0%}"
        if not self.seconds_left:
            return text
        minutes, seconds = divmod(5 * math.ceil(self.seconds_left / 5), 60)
        return f"{text}, about {f'{minutes} min ' if minutes else ''}{seconds} s left"


@dataclass(frozen=True)
class Trace:
    """Diagnostic text for --verbose."""

    text: str


Event = (
    Question | Text | Retraction | Thought | ToolCall | ToolResult | Answer | Error | Notice | Status | Trace
)
