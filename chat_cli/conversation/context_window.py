"""The part of the conversation that is sent to the model, kept within a token budget."""

from collections.abc import Iterable
from dataclasses import replace

from chat_cli.conversation.truncation import TruncatedResult
from chat_cli.json_data import dump_compact_json
from chat_cli.turns import Call, Turn

BYTES_PER_TOKEN = 3.2  # low for prose, about right for JSON
MESSAGE_OVERHEAD_TOKENS = 6
TRUNCATED_RESULT_LENGTH = 200
RECENT_TURN_COUNT = 2  # the results of these turns are not truncated to fit the history


def estimate_tokens(text: str) -> int:
    """Return the estimated token count of a message that consists of `text`."""
    return MESSAGE_OVERHEAD_TOKENS + int(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def estimate_turn_tokens(turn: Turn) -> int:
    """Return the estimated token count of the prompt, steps, arguments and results of `turn`."""
    texts = [turn.prompt, *(step.text for step in turn.steps)]
    for call in turn.calls:
        texts += [dump_compact_json(call.arguments), call.final_result.text]
    return sum(map(estimate_tokens, texts))


def _limit_result_length(turn: Turn, max_length: int) -> Turn:
    """Return a copy of `turn` with each result truncated to about `max_length` characters."""

    def truncate_call_result(call: Call) -> Call:
        result = call.final_result
        if len(result.text) > max_length:
            result = TruncatedResult.from_result(result, max_length)
        return replace(call, result=result)

    steps = [replace(step, calls=list(map(truncate_call_result, step.calls))) for step in turn.steps]
    return replace(turn, steps=steps)


def truncate_results(turn: Turn) -> Turn | None:
    """Return a copy of `turn` with each tool result limited to half the length of the longest one.

    Return None if the results cannot be shortened any further.
    """
    max_result_length = max((len(call.final_result.text) for call in turn.calls), default=0)
    if max_result_length <= 2 * TRUNCATED_RESULT_LENGTH:
        return None
    truncated_turn = _limit_result_length(turn, max_result_length // 2)
    return truncated_turn if estimate_turn_tokens(truncated_turn) < estimate_turn_tokens(turn) else None


class ContextWindow:
    """The finished turns that are sent to the model, oldest first, each valid for any provider."""

    def __init__(self, token_budget: int) -> None:
        self.token_budget = token_budget  # for these turns and the current one
        self.turns: list[Turn] = []
        self.token_count = 0

    @classmethod
    def from_turns(cls, turns_newest_first: Iterable[Turn], token_budget: int) -> ContextWindow:
        """Return a window of the latest turns, reading `turns_newest_first` until over `token_budget`."""
        window = cls(token_budget)
        for turn in turns_newest_first:
            window.add(turn)
            if window.token_count > token_budget:
                break
        window.turns.reverse()
        return window

    def add(self, turn: Turn) -> None:
        """Append `turn`, with a placeholder answer if it has none. A turn with no model reply is skipped."""
        if turn.steps:  # an unanswered question would produce two consecutive user messages
            self.turns.append(turn.with_closing_step())
            self.token_count += estimate_turn_tokens(self.turns[-1])

    def remove(self, turn_key: str) -> None:
        """Remove the turn whose key is `turn_key`, if the window has it."""
        self._set_turns([turn for turn in self.turns if turn.key != turn_key])

    def fit(self, token_budget: int, min_turn_count: int = 1) -> int:
        """If the window exceeds `token_budget`, shrink it to half of that. Return the dropped turn count.

        Old results are truncated, then the oldest turns are dropped. Halving keeps the prompt's prefix
        constant for many turns. The last `min_turn_count` turns stay, whatever their size.
        """
        if self.token_count <= token_budget:
            return 0
        old_turn_count = max(0, len(self.turns) - RECENT_TURN_COUNT * min_turn_count)
        old_turns = [
            _limit_result_length(turn, TRUNCATED_RESULT_LENGTH) for turn in self.turns[:old_turn_count]
        ]
        self._set_turns(old_turns + self.turns[old_turn_count:])
        dropped_count = 0
        while self.token_count > token_budget / 2 and dropped_count < len(self.turns) - min_turn_count:
            self.token_count -= estimate_turn_tokens(self.turns[dropped_count])
            dropped_count += 1
        self.turns = self.turns[dropped_count:]
        return dropped_count

    def _set_turns(self, turns: list[Turn]) -> None:
        self.turns = turns
        self.token_count = sum(map(estimate_turn_tokens, turns))
