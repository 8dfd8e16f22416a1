"""The commands for the current and saved conversations. Each handler returns its reply in Markdown."""

import os
from datetime import datetime
from pathlib import Path

from chat_cli.conversation.storage.database import StoreError
from chat_cli.conversation.storage.export import write_export
from chat_cli.errors import ChatError
from chat_cli.events import Usage
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.markdown import escape_markdown, format_table
from chat_cli.turns import is_command
from chat_tools.formatting import pluralize_noun

MIN_DELETE_PREFIX_LENGTH = 4  # "/delete 2" may mean the second row of /history
EXTENSIONS_BY_FORMAT = {"": "md", "md": "md", "markdown": "md", "json": "json"}


def start_conversation(chat: Chat, _: str) -> str:
    """Start an empty conversation in `chat`, and return a confirmation."""
    chat.session.new()
    return "Started a new conversation."


def list_conversations(chat: Chat, query: str) -> str:
    """Return a table of the recent saved conversations that match `query`, which may be empty."""
    rows = []
    for conversation in chat.session.store.list_recent(query):
        last_used = f"{datetime.fromtimestamp(conversation.updated):%Y-%m-%d %H:%M}"
        rows.append([conversation.id, last_used, escape_markdown(conversation.title)])
    if not rows:
        return "No saved conversation has those words." if query else "There are no saved conversations."
    return format_table(["ID", "Last used", "First question"], rows)


def resume_conversation(chat: Chat, id_prefix: str) -> str:
    """Continue the saved conversation whose ID starts with `id_prefix`, or the latest if that is empty.

    Return a recap with its ID, last question and last answer.
    """
    chat.session.resume(id_prefix)
    return format_recap(chat)


def format_recap(chat: Chat) -> str:
    """Return the ID, last question and last answer of the resumed conversation in `chat`."""
    record = chat.session.record
    last_turn = next(record.iter_turns(newest_first=True))
    question = escape_markdown(last_turn.question)
    answer = last_turn.with_closing_step().answer
    return f"Resumed {record.id}. It ended with:\n\n> {question}\n\n{answer}"


def delete_conversation(chat: Chat, id_prefix: str) -> str:
    """Delete the saved conversation whose ID starts with `id_prefix`, and return a confirmation.

    If it is the current conversation of `chat`, start a new one.
    """
    if len(id_prefix) < MIN_DELETE_PREFIX_LENGTH:
        raise ChatError("Give at least four characters of the conversation's ID; /history lists them.")
    conversation_id = chat.session.store.resolve_id(id_prefix)
    chat.session.store.delete(conversation_id)
    if conversation_id == chat.session.record.id:
        chat.session.new()
    return f"Deleted {conversation_id}."


def undo_last_turn(chat: Chat, _: str) -> str:
    """Remove the last turn of `chat`, and return a confirmation that quotes its question."""
    removed_turn = chat.session.undo()
    return f"Removed “{escape_markdown(removed_turn.question)}”."


def export_conversation(chat: Chat, destination: str) -> str:
    """Write the conversation of `chat` to a new file, and return a confirmation.

    `destination` is a path, or else a format ("json", or "md", "markdown" or "") for a file named chat-ID.
    """
    session = chat.session
    conversation_id = session.record.id
    # A refused command has no steps, and its arguments may contain a file name.
    turns = [turn for turn in session.list_turns() if turn.steps or not is_command(turn.question)]
    if not turns:
        raise ChatError("This conversation has no turns yet; use --continue or /resume for a saved one.")
    if extension := EXTENSIONS_BY_FORMAT.get(destination.lower()):
        path = Path(f"chat-{conversation_id}.{extension}")
    else:
        path = Path(os.path.expanduser(destination.strip("\"'")))
    write_export(conversation_id, list(map(session.registry.hide_file_names, turns)), path)
    return f"Wrote {pluralize_noun(len(turns), 'turn')} to {escape_markdown(str(path))}."


def format_usage(chat: Chat, _: str) -> str:
    """Return a sentence with the total tokens and cost of the conversation in `chat`."""
    step_usages = [step.usage for turn in chat.session.list_turns() for step in turn.steps]
    total_usage = sum(step_usages, Usage())
    if total_usage.cost is None:
        return f"{total_usage}; the price is not known."
    if any(usage.cost is None and usage.input_tokens for usage in step_usages):
        return f"{total_usage}, not counting models whose price is not known."
    return f"{total_usage}."


def complete_conversation_id(chat: Chat, _: str) -> dict[str, str]:
    """Return the completions for a conversation ID argument: each recent conversation's ID, with its title.

    The typed text is ignored. Return an empty dict if the conversation store of `chat` cannot be read.
    """
    try:
        return {conversation.id: conversation.title for conversation in chat.session.store.list_recent()}
    except StoreError:
        return {}
