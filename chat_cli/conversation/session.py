"""The agent loop: the model requests calls and gets their results, until it answers."""

import copy
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

from chat_cli import limits
from chat_cli.conversation.context_window import ContextWindow
from chat_cli.conversation.error_events import report_error
from chat_cli.conversation.steps import check_stop_conditions, generate_step_within_budget, keep_partial_text
from chat_cli.conversation.storage.database import StoreError
from chat_cli.conversation.storage.record import ConversationRecord
from chat_cli.conversation.storage.store import ConversationStore
from chat_cli.conversation.system_prompt import FINAL_ANSWER_INSTRUCTION, build_system_prompt, create_turn
from chat_cli.conversation.verification.verifier import AnswerVerifier
from chat_cli.errors import ChatError
from chat_cli.events import Answer, AskUser, Error, Event, Notice, Question, Status
from chat_cli.models.base import ModelError, ModelRequest, StepStream
from chat_cli.models.factory import create_model
from chat_cli.redaction import redact_event, redact_text, register_environment_secrets
from chat_cli.settings import APP_DIRECTORIES, MODEL_SETTING_NAMES, Settings, load_settings
from chat_cli.tool_calling.executor import EventBatches, ToolExecutor
from chat_cli.tool_calling.formatting import build_answer_step, format_result
from chat_cli.tool_calling.registry import ToolRegistry
from chat_cli.turns import Call, Step, Turn, is_command
from chat_tools.context import Document, ToolContext

Events = Generator[Event]


class Session:
    """One conversation. Its methods yield events and never print."""

    record: ConversationRecord
    _document: Document
    _is_job = False

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        ask_user: AskUser | None = None,
        **overrides: Any,
    ) -> None:
        """Start a conversation with `settings` or, if that is None, with the user's configured settings.

        `overrides`, such as model="…", apply only in the latter case. The functions in `tools` join the
        built-in tools. `ask_user` asks for approval of tool calls and downloads.
        """
        register_environment_secrets()
        self.settings = settings or load_settings(**overrides)
        self._ask_user = ask_user
        self.model = create_model(self.settings, ask_user)
        self.registry = ToolRegistry(self.settings, tools)
        self.executor = ToolExecutor(self.registry, self.settings, ask_user)
        self.store = ConversationStore(
            APP_DIRECTORIES.user_data_path / "conversations.db", self.settings.save
        )
        self._system_prompt = build_system_prompt(self.settings)
        self._window = ContextWindow(self.settings.context_tokens or self.model.context_tokens)
        self.new()

    @property
    def context(self) -> ToolContext:
        """The ToolContext for a tool call made now: the user's settings and attached file, but no message."""
        settings = self.settings
        return ToolContext(
            home=settings.home,
            units=settings.units,
            watchlist=settings.watchlist,
            zones=settings.zones,
            portfolio=settings.portfolio,
            document=self._document,
            can_write_files=settings.save,
        )

    def ask(self, text: str, piped_text: str = "") -> Events:
        """Answer `text`, with `piped_text` as its context. The last event is an Answer or Error."""
        # Both are redacted whole, before anything can truncate a key in them or change its case.
        question = redact_text(text)
        piped_text = redact_text(piped_text).strip()
        if not piped_text:
            return self._run_turn(create_turn(question), self._run_agent_loop)
        model_text, is_document = self.registry.inspect_piped_text(piped_text, self.context)
        turn = create_turn(f"{question}\n\n{model_text}".strip())
        turn.piped_length = len(model_text)
        turn.document = Document(text=piped_text) if is_document else None

        def respond(turn: Turn) -> Events:
            if model_text != piped_text:
                yield Notice("The model gets the piped text without its account details.")
            yield from self._run_agent_loop(turn)

        return self._run_turn(turn, respond)

    def run_command(self, line: str, calls: list[Call], document: Document | None = None) -> Events:
        """Answer the slash command `line` by running the tool `calls` without a model, and yield the events.

        `document`, if given, becomes the file or piped text that the conversation's tools read.
        """

        def respond(turn: Turn) -> Events:
            turn.steps.append(Step(calls=calls))
            yield from self._save_and_emit(turn, self.executor.run_user_calls(calls, self._get_context(turn)))
            answers = []
            for call in calls:
                if call.final_result.ok:
                    answer = yield from format_result(call, self.registry.get_guide(call.name))
                    answers.append(answer)
            yield from self._finish_turn(turn, replace(build_answer_step(answers, calls), from_results=True))

        turn = replace(create_turn(redact_text(line)), document=document)
        return self._run_turn(turn, respond, is_command=True)

    def record_refusal(self, line: str) -> list[Notice]:
        """Save the rejected input `line` as a failed turn, and return any notices about saving.

        `undo` and `retry` then act on `line`, not on the turn before it. An empty conversation saves nothing.
        """
        if not (self.record.is_saved or self.record.unsaved_turns):
            return []
        turn = create_turn(redact_text(line))
        turn.has_failed = True
        return self.record.save(turn)

    def _run_turn(self, turn: Turn, respond: Callable[[Turn], Events], is_command: bool = False) -> Events:
        """Save `turn`, yield its Question and the events of `respond`, then keep `turn` as model context.

        `is_command` marks the Question as a slash command. Exceptions are yielded as Error events.
        """
        length = len(turn.question.strip())
        if not 0 < length <= limits.MAX_QUESTION_LENGTH:
            if length:
                yield from self.record_refusal(turn.question)
            yield Error(
                f"A message must have 1 to {limits.MAX_QUESTION_LENGTH:,} characters; this has {length:,}."
            )
            return
        turn.is_job = self._is_job
        self._document = turn.document or self._document
        previous_window = copy.copy(self._window)
        try:
            storage_notices = self.record.save(turn)
            yield Question(turn.question, is_command)
            yield from storage_notices
            with closing(respond(turn)) as events:
                yield from map(redact_event, events)
        except Exception as error:
            turn.has_failed = True
            yield from self.record.save(turn)
            yield from report_error(error)
        finally:
            if turn.steps:
                self._window.add(turn)
            else:  # restores any history that was dropped to make room for a turn that produced nothing
                self._window = previous_window

    def _run_agent_loop(self, turn: Turn) -> Events:
        """Add steps to `turn`, running the calls of each, until the model answers."""
        verifier = AnswerVerifier()
        tool_choice, instruction = self.settings.tool_choice, ""
        while True:
            yield from self.registry.refresh_mcp_tools(is_new_turn=not turn.steps)
            step = yield from self._generate_step(turn, verifier, tool_choice, instruction)
            if not step.calls:
                yield from self._finish_turn(turn, step, unverified=verifier.unverified)
                return
            turn.steps.append(step)
            stop_reason = check_stop_conditions(turn, self.settings.max_steps)
            context = self._get_context(turn)
            batches = self.executor.run_model_calls(step.calls, context, lambda: [*self.list_turns(), turn])
            yield from self._save_and_emit(turn, batches)
            tool_choice = "auto"
            if stop_reason:
                yield Notice(f"{stop_reason}; asking for an answer from what is known.")
                tool_choice, instruction = "none", FINAL_ANSWER_INSTRUCTION

    def _generate_step(
        self, turn: Turn, verifier: AnswerVerifier, tool_choice: str, instruction: str
    ) -> StepStream:
        """Stream and return the model's next reply in `turn`, with its numbers checked by `verifier`.

        `tool_choice` ("auto", "required", "none" or a tool's name) and the extra prompt text `instruction`
        apply to this request alone.
        """
        system_prompt = f"{self._system_prompt}\n{self.registry.mcp_instructions}".strip()
        tools = self.registry.offered_tools

        def send_request(turns: Sequence[Turn]) -> StepStream:
            *earlier_turns, current_turn = turns
            turns = [*map(self.registry.hide_file_names, earlier_turns), current_turn]
            request = ModelRequest(system_prompt, turns, tools, tool_choice, instruction)
            stream = verifier.generate_verified_step(self.model, request)
            return (yield from keep_partial_text(stream, turn, self.record.save))

        step = yield from generate_step_within_budget(send_request, turn, self._window)
        if not (step.calls or step.text.strip() or step.error):
            raise ModelError("The model's reply was empty", "ask again, or choose another with /model")
        return step

    def _get_context(self, turn: Turn) -> ToolContext:
        """Return the ToolContext for the tool calls of `turn`."""
        return self.context.with_input(turn.typed_text, is_command(turn.question))

    def _save_and_emit(self, turn: Turn, batches: EventBatches) -> Events:
        """Yield the events in `batches`, saving `turn` before each batch other than a Status.

        Whatever has been shown is therefore stored, even if the process is killed.
        """
        yield from self.record.save(turn)
        for events in batches:
            if not isinstance(events[0], Status):
                yield from self.record.save(turn)
            yield from events

    def _finish_turn(self, turn: Turn, step: Step, unverified: Sequence[str] = ()) -> Events:
        """Append the final `step` to `turn` and save it, then yield an Answer, an Error, or both.

        `unverified` lists the answer's numbers that the results contradict, and its unknown links.
        """
        turn.steps.append(replace(step, text=f"{step.text}\n{step.error}".strip(), error=""))
        turn.has_failed = not step.text
        yield from self.record.save(turn)
        if step.text:
            yield Answer(step.text, turn.usage, step.from_results, list(unverified))
        if step.error:
            yield Error(step.error, from_results=True)

    def new(self) -> None:
        """Start an empty conversation."""
        self.record = ConversationRecord(self.store)
        self._window = ContextWindow(self._window.token_budget)
        self._document = Document()

    def resume(self, conversation: str = "") -> None:
        """Continue the saved conversation whose ID starts with `conversation`, or by default the latest."""
        id_prefix = conversation or self.store.find_latest_id(other_than=self.record.id)
        if not id_prefix:
            raise ChatError("There is no saved conversation to continue.")
        self._load_record(ConversationRecord(self.store, self.store.resolve_id(id_prefix)))

    def _load_record(self, record: ConversationRecord) -> None:
        """Make `record` the current conversation. Nothing changes if it cannot be read."""
        window = ContextWindow.from_turns(record.iter_turns(newest_first=True), self._window.token_budget)
        document = record.find_document()
        self.record, self._window, self._document = record, window, document

    def undo(self) -> Turn:
        """Remove the last turn, and return it."""
        turn = self._get_last_turn()
        self.record.remove(turn)
        self._load_record(self.record)
        return turn

    def retry(self, run_command: Callable[[str], Events] | None = None) -> Events:
        """Ask the last question again. The old answer is dropped only once there is a complete new one.

        If the last turn is a command, its line is passed to `run_command`.
        """
        old_turn = self._get_last_turn()
        self._window.remove(old_turn.key)
        is_answered = False
        try:
            with closing(self._repeat_turn(old_turn, run_command)) as events:
                for event in events:
                    is_answered |= isinstance(event, Answer)
                    yield event
        finally:
            new_turn = self._get_last_turn()
            if new_turn.key != old_turn.key:
                if not is_answered:
                    self.record.remove(new_turn, keep_inputs=True)
                elif new_turn.can_replace(old_turn):
                    self.record.remove(old_turn, keep_inputs=True)
            self._load_record(self.record)

    def _repeat_turn(self, turn: Turn, run_command: Callable[[str], Events] | None) -> Events:
        """Run the input of `turn` again as a new turn, through `run_command` if it is a command."""
        if is_command(turn.question):
            if turn.document and turn.calls:  # its line may name a pipe that no longer exists
                calls = [Call(call.name, call.arguments) for call in turn.calls]
                return self.run_command(turn.question, calls, turn.document)
            if run_command:
                return run_command(turn.question)
        new_turn = replace(create_turn(turn.question), piped_length=turn.piped_length, document=turn.document)
        return self._run_turn(new_turn, self._run_agent_loop)

    def _get_last_turn(self) -> Turn:
        """Return the conversation's last turn, or raise ChatError if it has none."""
        if turn := self.record.get_last_turn():
            return turn
        raise ChatError("This conversation has no turns yet.")

    def list_turns(self) -> list[Turn]:
        """Return all turns of the conversation or, if the store has failed, those still in memory."""
        try:
            return list(self.record.iter_turns())
        except StoreError:
            turns_by_key = {turn.key: turn for turn in self._window.turns} | self.record.unsaved_turns
            return list(turns_by_key.values())

    def use_model(self, **model_settings: str) -> None:
        """Switch models by applying `model_settings`: any of `provider`, `base_url`, `model` and `api`.

        A new provider or base URL resets those of the four that are not given. The conversation is kept.
        """
        changes: dict[str, Any] = dict(model_settings)
        if model_settings.keys() & {"provider", "base_url"}:  # the old endpoint's settings no longer apply
            changes = dict.fromkeys(MODEL_SETTING_NAMES, "") | changes
        settings = replace(self.settings, **changes)
        model = create_model(settings, self._ask_user)
        self.model.close()
        self.settings, self.model = settings, model
        self._window.token_budget = settings.context_tokens or model.context_tokens

    def change_setting(self, name: str, value: Any) -> None:
        """Set the personal setting `name`, such as home, to `value`, or to its default for None."""
        changes: dict[str, Any] = {name: getattr(Settings(), name) if value is None else value}
        self.settings = replace(self.settings, **changes)
        if name == "portfolio" and self._document != Document():
            # The setting replaces the conversation's own document. A turn with no steps records that.
            self._document = Document()
            self.record.save(replace(create_turn("/set portfolio"), document=self._document))
        self._system_prompt = build_system_prompt(self.settings)

    def create_job_session(self) -> Self:
        """Return a new session for one line of --jobs input, sharing the model, tools and store."""
        job_session = copy.copy(self)
        job_session._is_job = True
        job_session.new()
        return job_session

    def warm(self) -> None:
        """Preload the model, tools and libraries for the first question. No data service is contacted."""
        self.model.warm(ModelRequest(self._system_prompt, [], self.registry.offered_tools))
        self.registry.warm()
        create_turn("")  # loads the user's time zone
        self.registry.preload_libraries(self.context)
        AnswerVerifier.preload()

    def close(self) -> None:
        """Save any unsaved turns, and stop the MCP servers and the embedded model."""
        self.store.flush_backlog()
        self.registry.close()
        self.model.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
