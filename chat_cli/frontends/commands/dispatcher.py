"""Dispatch of a line, from the prompt, the arguments or a script, to a command or to the model."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from chat_cli.conversation.error_events import report_error
from chat_cli.conversation.session import Events, Session
from chat_cli.errors import ChatError, UsageError
from chat_cli.events import Answer, Question
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands import history, settings, setup
from chat_cli.frontends.commands.markdown import format_table
from chat_cli.turns import Call, is_command
from chat_tools.context import Document

COMMAND_ALIASES = {"/quit": "/exit", "/clear": "/new", "/?": "/help", "/": "/help"}
KEY_BINDINGS_HELP = (
    "Enter sends. Alt+Enter (or Esc, Enter) starts a new line. Tab completes. "
    "Ctrl+C stops an answer. Ctrl+D exits."
)


class ExitRequested(Exception):
    """Raised by /exit to end the front end's loop."""


class ClientCommand(NamedTuple):
    """A command that the client implements. Tools declare the others.

    Both functions take the chat and the text after the command's name.
    """

    usage: str
    help: str
    handler: Callable[[Chat, str], str | Events]  # returns an answer in Markdown, or events
    completer: Callable[[Chat, str], dict[str, str]] | None = None  # maps completions to descriptions
    emits_question: bool = True  # a Question event with its line precedes its reply


def get_command_name(line: str) -> str:
    """Return the first word of the non-blank `line` in lower case, or the command that it is an alias of."""
    name = line.split()[0].lower()
    return COMMAND_ALIASES.get(name, name)


def dispatch_line(chat: Chat, line: str, piped_text: str = "") -> Events:
    """Run `line` in `chat` as a slash command or a question, and yield its events, with failures as Errors.

    `piped_text`, from stdin, is context for a question, or the content of a command's input file.
    """
    try:
        if is_command(line):
            for command_line in re.split(r"\n\s*(?=/)", line.strip()):  # several may be pasted at once
                yield from _run_command(chat, command_line, piped_text)
        else:
            yield from chat.session.ask(line, piped_text)
    except ExitRequested:
        raise
    except Exception as error:
        yield from report_error(error)


def _run_command(chat: Chat, line: str, piped_text: str) -> Events:
    """Run the single slash command `line` in `chat`, and yield its events.

    `piped_text` is its input file's content, unless `line` names a file. If the command is unknown or its
    arguments are invalid, save it as a failed turn and raise ChatError.
    """
    session = chat.session
    name = get_command_name(line)
    arguments = re.sub(r"^\S+\s*", "", line)
    client_command = CLIENT_COMMANDS.get(name)
    try:
        if client_command:
            if client_command.emits_question:
                yield Question(line)
            reply = client_command.handler(chat, arguments)
            if isinstance(reply, str):
                yield Answer(reply)
            else:
                yield from reply
            return
        if name not in session.registry.commands:
            raise ChatError(f"{name} is not a command; {_suggest_commands(session, name)}")
        uses = session.registry.parse_command(name, arguments, session.context)
    except ChatError:
        if not client_command:
            yield Question(line)
        if name not in ("/undo", "/retry"):  # repeating one of these must reach the same turn
            yield from session.record_refusal(line)
        raise
    piped_document = Document(text=piped_text) if piped_text else None
    document = next((use.document for use in uses if use.document), piped_document)
    yield from session.run_command(line, [Call(use.tool, use.arguments) for use in uses], document)


def _suggest_commands(session: Session, name: str) -> str:
    """Return a hint for the unknown command `name`, such as "did you mean /help?".

    It suggests a similarly spelled command of `session`, or else those whose description mentions `name`.
    """
    descriptions = {command: help_text for command, (_, help_text) in describe_commands(session).items()}
    for tool in session.registry.tools.values():
        if tool.guide.command:
            descriptions[tool.guide.command.name] += f" {tool.definition['description']}"
    suggestions = get_close_matches(name, descriptions, n=1, cutoff=0.75)
    if not suggestions:
        singular_word = name[1:].removesuffix("s")
        word_pattern = re.compile(rf"\b{re.escape(singular_word)}s?\b", re.IGNORECASE)
        suggestions = [command for command, text in descriptions.items() if word_pattern.search(text)]
    return f"did you mean {' or '.join(suggestions[:2])}?" if suggestions else "/help lists them."


def validate_user_commands(session: Session) -> None:
    """Raise UsageError if a user's tool in `session` declares a command with an invalid or duplicate name."""
    for tool in session.registry.user_tools:
        if command := tool.guide.command:
            if not re.fullmatch("/[a-z]+", command.name):
                raise UsageError(f"{tool.source}: a command's name is a slash and lower-case letters.")
            if (
                get_command_name(command.name) in CLIENT_COMMANDS
                or session.registry.commands[command.name] is not command
            ):
                raise UsageError(f"{tool.source}: there is already a command {command.name}; rename it.")


def describe_commands(session: Session) -> dict[str, tuple[str, str]]:
    """Return the (usage, help text) of each slash command in `session` by name, tools' commands first."""
    commands = session.registry.commands | CLIENT_COMMANDS
    return {name: (command.usage, command.help) for name, command in commands.items()}


def list_completions(chat: Chat, name: str, arguments: str) -> dict[str, str]:
    """Return the candidates for completing the `arguments` of the command `name`, with their descriptions."""
    if command := CLIENT_COMMANDS.get(name):
        return command.completer(chat, arguments) if command.completer else {}
    return dict.fromkeys(chat.session.registry.list_completions(name, arguments, chat.session.context), "")


def _format_help(chat: Chat, arguments: str) -> str:
    """Return the help for the command that `arguments` names, or else for all commands and keys."""
    headings = ["Command", "What it does"]
    rows_by_name = {
        name: [f"{name} {usage}", help_text]
        for name, (usage, help_text) in describe_commands(chat.session).items()
    }
    requested_name = get_command_name(f"/{arguments.lstrip('/')}")
    if arguments and requested_name in rows_by_name:
        return format_table(headings, [rows_by_name[requested_name]])
    return f"{format_table(headings, list(rows_by_name.values()))}\n\n{KEY_BINDINGS_HELP}"


def _retry_last_turn(chat: Chat, _: str) -> Events:
    """Return the events of running the last question or command of `chat` again."""
    return chat.session.retry(partial(dispatch_line, chat))


def _request_exit(chat: Chat, _: str) -> str:
    """Handle /exit by raising ExitRequested, which ends the REPL or script."""
    raise ExitRequested


CLIENT_COMMANDS = {
    "/new": ClientCommand("", "Start a new conversation", history.start_conversation),
    "/history": ClientCommand("[WORDS]", "List or search saved conversations", history.list_conversations),
    "/resume": ClientCommand(
        "[ID]",
        "Continue a saved conversation, by default the latest",
        history.resume_conversation,
        history.complete_conversation_id,
    ),
    "/delete": ClientCommand(
        "ID", "Delete a saved conversation", history.delete_conversation, history.complete_conversation_id
    ),
    "/undo": ClientCommand("", "Remove the last question and its answer", history.undo_last_turn),
    "/export": ClientCommand(
        "[FILE.md or FILE.json]", "Write this conversation to a new file", history.export_conversation
    ),
    "/usage": ClientCommand("", "Show this conversation's tokens and cost", history.format_usage),
    "/set": ClientCommand(
        "[NAME VALUE]",
        "Show or change home, units, watchlist, zones or portfolio",
        settings.show_or_change_setting,
        settings.complete_setting,
    ),
    "/model": ClientCommand(
        "[PROVIDER or URL] [MODEL]",
        "Show the model, or go on with another",
        setup.show_or_change_model,
        setup.complete_provider,
    ),
    "/tools": ClientCommand("", "List the tools that the model can call", setup.list_tools),
    "/verbose": ClientCommand("", "Show or hide all tool traffic", setup.toggle_verbose),
    "/doctor": ClientCommand("", "Check the settings, model and services", setup.run_doctor),
    "/help": ClientCommand("[COMMAND]", "Show this list", _format_help),
    "/retry": ClientCommand("", "Ask the last question again", _retry_last_turn, emits_question=False),
    "/exit": ClientCommand("", "Leave", _request_exit, emits_question=False),
}
