"""Streams the model's free-text answer, for writing, explaining and small talk."""

from collections.abc import Sequence
from contextlib import closing

from chat_cli.events import Notice, Text
from chat_cli.models.base import Model, ModelRequest, StepStream
from chat_cli.models.strategies.guided.live_figures import LiveFigureFilter
from chat_cli.turns import Step, Turn

CHAT_SYSTEM_PROMPT = (
    "You are chat-cli, an assistant in a terminal. Do what is asked, at the length asked for; otherwise be "
    "brief. You look up weather, prices and times when asked a specific question, but never state them from "
    "memory. You cannot see the user's accounts or take actions. If you do not know, say so."
)
MAX_HISTORY_LENGTH = 14_000  # characters, which the embedded model's context holds
MAX_RESULT_ANSWER_LENGTH = 600
RECENT_TURN_COUNT = 3
MAX_SKIPPED_QUESTION_COUNT = 6
MAX_SKIPPED_QUESTION_LENGTH = 200


def generate_chat_answer(model: Model, turns: Sequence[Turn], persona: str) -> StepStream:
    """Yield and return the answer of `model` to the last of `turns`, with the system prompt's `persona`."""
    all_turns = _build_chat_turns(turns)
    chat_turns = _drop_oldest_turns(all_turns)
    if len(chat_turns) <= len(_drop_oldest_turns(all_turns[:-1])):
        yield Notice("The oldest turns no longer fit the model's context; they stay in the record.")
    figure_filter = LiveFigureFilter(
        source_text=" ".join(f"{turn.question} {turn.answer}" for turn in chat_turns),
        recent_questions=" ".join(turn.typed_text for turn in turns[-RECENT_TURN_COUNT:] if not turn.calls),
    )
    request = ModelRequest(f"{CHAT_SYSTEM_PROMPT}\n{persona}".strip(), chat_turns)
    step = Step()
    texts = []
    with closing(model.generate_step(request)) as events:
        try:
            while not figure_filter.has_refused:
                event = next(events)
                if not isinstance(event, Text):
                    yield event
                elif text := figure_filter.filter_chunk(event.text):
                    texts.append(text)
                    yield Text(text, is_checked=True)
        except StopIteration as stop:
            step.usage = stop.value.usage
    if text := figure_filter.get_remaining_text():
        texts.append(text)
        yield Text(text, is_checked=True)
    step.text = "".join(texts).strip()
    return step


def _build_chat_turns(turns: Sequence[Turn]) -> list[Turn]:
    """Return `turns` as plain questions and answers.

    A small model reads about 20 tokens a second. So a look-up keeps its answer only if free text follows it,
    and the others are reduced to their questions. Later turns do not change that, so the KV cache is reused.
    """
    chat_turns = []
    skipped_questions: list[str] = []
    for index, turn in enumerate(turns):
        is_last = index == len(turns) - 1
        precedes_chat = index >= len(turns) - 2 or not turns[index + 1].calls
        if turn.calls and not precedes_chat and not turn.piped_text:
            skipped_questions.append(turn.question[:MAX_SKIPPED_QUESTION_LENGTH])
            continue
        question = turn.question
        if skipped_questions:
            skipped_text = " | ".join(skipped_questions[-MAX_SKIPPED_QUESTION_COUNT:])
            question = f"(I asked earlier: {skipped_text})\n{question}"
            skipped_questions = []
        answer = turn.answer
        if turn.calls and len(answer) > MAX_RESULT_ANSWER_LENGTH:
            answer = f"{answer[:MAX_RESULT_ANSWER_LENGTH].rpartition(' ')[0]} …"
        chat_turns.append(Turn(question, turn.asked_at, "", [] if is_last else [Step(answer)]))
    return chat_turns


def _drop_oldest_turns(turns: list[Turn]) -> list[Turn]:
    """Return the latest `turns` within MAX_HISTORY_LENGTH, and at least the last one.

    Each overflow cuts them to a quarter, so that the first one, and so the KV cache, seldom changes.
    """
    lengths = [len(turn.question) + len(turn.answer) for turn in turns]
    start_index = total_length = 0
    for index, length in enumerate(lengths):
        total_length += length
        if total_length > MAX_HISTORY_LENGTH:
            while total_length > MAX_HISTORY_LENGTH / 4 and start_index < index - 1:
                total_length -= lengths[start_index]
                start_index += 1
        if total_length > MAX_HISTORY_LENGTH:  # even the previous turn does not fit
            start_index, total_length = index, length
    return turns[start_index:]
