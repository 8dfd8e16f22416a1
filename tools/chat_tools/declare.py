"""What a tool can declare beyond its signature."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chat_tools.context import Document

JsonObject = dict[str, Any]  # only at boundaries: a service's reply, a call's arguments, a serialized result

# A result whose JSON has this key gives only part of what was requested.
MISSING = "missing"


class ToolError(Exception):
    """A failure whose message gives the cause and a remedy."""


class ServiceError(ToolError):
    """A service failed, so other arguments would not help."""


class LimitError(ToolError):
    """A valid request is beyond what the source covers, so other arguments would ask something else."""


class Use(NamedTuple):
    """A call that a command or an example makes."""

    tool: str
    arguments: JsonObject
    document: Document | None = None  # the file that the user chose for this conversation


def build_call(tool: str, /, **arguments: object) -> Use:
    """Return a call of `tool` with those of `arguments` that are not None."""
    return Use(tool, {name: value for name, value in arguments.items() if value is not None})


class Example:
    """A question, and the calls that answer it."""

    def __init__(
        self, question: str, topics: str = "", /, *calls: JsonObject | Use, **arguments: Any
    ) -> None:
        """`topics` are separated by spaces. Pass one call's `arguments`, or several `calls`."""
        self.question = question
        self.topics = topics.split()
        self._calls = calls or [arguments]

    def list_calls(self, tool: str) -> list[Use]:
        """Return the example's calls. Those that name no tool are calls of `tool`."""
        return [call if isinstance(call, Use) else Use(tool, call) for call in self._calls]


class FollowUp(Example):
    """An example that continues the conversation of the previous one."""


class Command(NamedTuple):
    """A slash command, which makes calls without a model. Its functions take the text after its name."""

    name: str  # with its slash
    usage: str
    help: str
    parse: Callable[[str], Sequence[Use]]  # may raise ToolError
    list_completions: Callable[[str], Iterable[str]] | None = None
    separator: str = ""  # joins piped lines into its text, if it takes a list
    takes_document: bool = False  # piped text is a document for the tool, not more arguments
    # Whether the text says what the command is about. If it does not, the command reads its pipe.
    has_subject: Callable[[str], bool] = bool
    # Whether the text refers to the conversation's document. Piped text is then that document.
    refers_to_document: Callable[[str], bool] = lambda text: False


class PipedInput(NamedTuple):
    """A tool's interpretation of the text that was piped with a question."""

    model_text: str  # sent to the model in place of the piped text
    is_document: bool  # whether the piped text becomes the conversation's document


class Check(NamedTuple):
    """A call that /doctor makes."""

    subject: str
    build_arguments: Callable[[], JsonObject]
    # Returns the text to show for the result, or raises ToolError if the result shows a failure.
    describe_result: Callable[[Any], str] = lambda result: result["source"]


class Record(NamedTuple):
    """One subject of a result, whose fields a plan can compare or calculate with."""

    subject: str  # as an answer names it
    key: str  # identifies it as another call's argument
    # The Results that hold its fields, in order of precedence, each with the time that it covers.
    sections: Sequence[tuple[Any, str]]
    preposition: str = "of"  # as in "the price of X" or "the wind in X"
    parts: Sequence[Record] = ()  # its days or holdings, among which a plan can select
    is_share: bool = False  # it is bought in whole units
    note: str | None = None


class Alias(NamedTuple):
    """The fields that one name in a plan can denote, in order of precedence."""

    names: Sequence[str]
    compared_names: Sequence[str] = ()  # replace `names` in a comparison
    lower_bound_names: Sequence[str] = ()  # replace both in a test for being below a threshold


@dataclass(frozen=True)
class Guide:
    """How a tool's results are presented, and how commands and small models call it.

    Its functions receive a built-in tool's typed result, and any other tool's result as JSON data.
    """

    summary: Callable[[Any], str] | None = None  # a few words, shown beside the call
    tell: Callable[[Any, Sequence[str]], str] | None = None  # formats a result as the answer on some topics
    topics: Sequence[str] = ()  # what a question to this tool can be about
    purpose: str = ""  # replaces the docstring in a small model's prompt
    examples: Iterable[Example] = ()
    quoted: Sequence[str] = ()  # parameters whose values must be the user's own words
    hidden: Sequence[str] = ()  # parameters left at their defaults
    covered_by: str = ""  # a tool that does all this one does, so that a small model need not choose
    continues_subject: bool = False  # a follow-up on a topic keeps the previous call's first argument
    list_records: Callable[[Any], Sequence[Record]] | None = None  # by default, one for each JSON object
    aliases: Mapping[str, Alias] = field(default_factory=dict)  # "" is for a call that selects no field
    topic_arguments: Mapping[str, JsonObject] = field(default_factory=dict)  # implied by a topic or a field
    # Plans get rates from it. It takes `amount`, `from_currency` and `to_currency`, and returns a "rate".
    converts_currency: bool = False
    # Paraphrases a call: "" maps to a noun phrase, and a parameter to the words that precede its value.
    phrases: Mapping[str, str] = field(default_factory=dict)
    preload: Callable[[], object] | None = None  # slow set-up to run while the user types
    # Takes the results of adjacent calls and a width, and returns anything that rich can print.
    card: Callable[[list[Any], int], Any] | None = None
    # The topics that the card answers at any width. If set, the card replaces an answer on these or on none.
    card_topics: Sequence[str] | None = None
    command: Command | None = None
    check: Check | None = None
    inspect_piped_text: Callable[[str], PipedInput | None] | None = None  # None if the text is unrelated
    is_private: Callable[[JsonObject], bool] | None = None  # whether a call's arguments make it private data
    sends_free_text: bool = False  # to a third party, so it needs approval once there is private data

    def __call__[Function: Callable[..., Any]](self, function: Function) -> Function:
        """Attach this guide to the tool `function`, as a decorator."""
        function.guide = self  # type: ignore[attr-defined]
        return function
