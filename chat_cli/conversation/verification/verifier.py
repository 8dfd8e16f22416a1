"""Verifying the model's streamed answer line by line, and requesting a correction if it fails."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib import import_module

from chat_cli.events import Event, Notice, Retraction, Text, Trace
from chat_cli.models.base import Model, ModelError, ModelRequest, StepStream
from chat_cli.turns import Step, Turn
lazy from chat_cli.conversation.verification.checker import AnswerChecker, Finding  # slow to compile

CORRECTION_PROMPT = (
    "The tool results disagree with your answer: {}. Check each subject, field, sign and unit, and call a "
    "tool if you need one. Then give the whole answer again, without mentioning this message."
)


class AnswerVerifier:
    """Verifies the steps of one turn, in which the model may make one correction."""

    def __init__(self) -> None:
        self._errors: list[Finding] = []  # those of the last step
        self._can_request_correction = True

    @property
    def unverified(self) -> list[str]:
        """The text of each contradicted number and unknown link in the last step."""
        return [error.token.text for error in self._errors]

    @staticmethod
    def preload() -> None:
        """Import the checker now, so that the first answer does not wait for it."""
        import_module("chat_cli.conversation.verification.checker")

    def generate_verified_step(self, model: Model, request: ModelRequest) -> StepStream:
        """Stream and return the reply of `model` to `request`, marking numbers that the results contradict.

        The turn's first answer with such numbers is retracted, and a correction is requested. Nothing is
        verified if `request` contains no tool calls.
        """
        if not any(step.calls for turn in request.turns for step in turn.steps):
            return (yield from model.generate_step(request))
        draft, marked_draft_text = yield from self._verify_stream(model.generate_step(request), request)
        if draft.calls or not self._errors or not self._can_request_correction:
            return replace(draft, text=marked_draft_text)
        self._can_request_correction = False
        draft_errors = self._errors
        yield Notice(
            f"The results disagree with {', '.join(self.unverified)}; asking the model to correct it."
        )
        correction_request = _build_correction_request(request, draft, draft_errors)
        try:
            step, text = yield from self._verify_stream(model.generate_step(correction_request), request)
        except ModelError:
            step = Step()
            text = ""
        if not step.calls and not text:  # the correction failed, so the marked draft is the answer
            self._errors = draft_errors
            text = marked_draft_text
            yield Retraction()
            yield Text(text, is_provisional=True)
        return replace(step, text=text, usage=draft.usage + step.usage)

    def _verify_stream(
        self, stream: StepStream, request: ModelRequest
    ) -> Generator[Event, None, tuple[Step, str]]:
        """Forward the model's reply `stream`, checking its numbers against the tool results in `request`.

        Return the reply's Step, and its text with contradicted numbers marked. A first attempt is streamed,
        but each newline waits for its line's check. A correction is emitted in complete, marked lines.
        """
        self._errors = []
        checker = AnswerChecker(request.turns)
        marked_lines: list[str] = []
        trace_lines: list[str] = []
        line_chunks: list[str] = []

        def finish_line(terminator: str) -> Generator[Event]:
            """Check the buffered line, and yield its marked text, a Retraction or just `terminator`."""
            line = "".join(line_chunks)
            line_chunks.clear()
            was_verified = not self._errors
            findings = checker.check_line(line)
            for token, source, _, correction in findings:
                trace_lines.append(f"{token.text} ← {source or correction or 'not in the results'}")
            errors = [finding for finding in findings if finding.is_unverified]
            self._errors += errors
            marked_line = _insert_marks(line, errors)
            marked_lines.append(marked_line)
            if not self._can_request_correction:
                yield Text(marked_line + terminator, is_provisional=True)
            elif errors and was_verified:
                yield Retraction()
            elif was_verified and terminator:
                yield Text(terminator, is_provisional=True)

        with closing(stream):
            while True:
                try:
                    event = next(stream)
                except StopIteration as stop:
                    step: Step = stop.value
                    break
                if not isinstance(event, Text) or event.from_results or event.is_checked:
                    yield event
                    continue
                for index, chunk in enumerate(event.text.split("\n")):
                    if index:
                        yield from finish_line("\n")
                    line_chunks.append(chunk)
                    if chunk and self._can_request_correction and not self._errors:
                        yield Text(chunk, is_provisional=True)
        if line_chunks:
            yield from finish_line("")
        if trace_lines:
            yield Trace("\n".join(["where the figures came from:", *trace_lines]))
        marked_text = "\n".join(marked_lines).strip() if self._errors else step.text
        return step, marked_text


def _build_correction_request(request: ModelRequest, draft: Step, errors: Sequence[Finding]) -> ModelRequest:
    """Return `request` with the model's answer `draft`, and a user message that asks to correct `errors`."""
    *earlier_turns, current_turn = request.turns
    draft_turn = replace(current_turn, steps=[*current_turn.steps, draft])
    details = "; ".join(f"{error.token.text} ({error.correction or 'no result has it'})" for error in errors)
    correction_turn = Turn(CORRECTION_PROMPT.format(details), current_turn.asked_at, "")
    tool_choice = "none" if request.tool_choice == "none" else "auto"
    return replace(request, turns=[*earlier_turns, draft_turn, correction_turn], tool_choice=tool_choice)


def _insert_marks(line: str, errors: Sequence[Finding]) -> str:
    segments = []
    start = 0
    for error in errors:
        mark = "; ".join(filter(None, ["unverified", error.correction]))
        segments.append(f"{line[start : error.token.end]} ({mark})")
        start = error.token.end
    return "".join([*segments, line[start:]])
