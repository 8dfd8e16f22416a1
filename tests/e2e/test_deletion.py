"""/undo and /delete remove text from every file and from the input history; a failed /retry removes none."""

from pathlib import Path

import pytest

from chat_cli.conversation.storage.store import ConversationStore
from tests.fakes.http import Response
from tests.fakes.model import make_call_reply, make_error_response, make_text_reply
from tests.helpers import list_message_texts, read_all_files, run_cli

CONTROL_U = "\x15"  # clears the line
UP_ARROW = "\x1b[A"


@pytest.mark.parametrize("command", ["/undo", "/delete"])
def test_removed_text_is_in_no_file_while_the_chat_is_open(terminal, model, session, home, command):
    model.enqueue_replies(
        make_text_reply("Kept."),
        make_call_reply("calculate", expression="918273*2"),
        make_text_reply("A zanzibarish reply."),
    )
    chat = terminal()
    chat.ask("Harmless", "Kept.")
    chat.ask("/new", "Started")
    chat.ask(" A confidential matter ", "zanzibarish")
    assert b"confidential" in read_all_files(home)
    if command == "/delete":
        chat.ask(f"/delete {session.store.list_recent()[0].id}", "Deleted")
    else:
        chat.ask("/undo ", "Removed")
    for fragment in (b"onfidential", b"anzibarish", b"918273"):
        assert fragment not in read_all_files(home)
    chat.send_keys(UP_ARROW * 3)
    chat.wait_until(lambda: chat.cursor_line == "you › Harmless")


def assert_up_arrow_recalls(chat, expected_inputs):
    """Assert that successive presses of Up show `expected_inputs` at the prompt, then clear the line."""
    for expected_input in expected_inputs:
        chat.send_keys(UP_ARROW)
        expected_line = f"you › {expected_input}"
        chat.wait_until(lambda expected_line=expected_line: chat.cursor_line == expected_line)
    chat.send_keys(CONTROL_U)


def test_up_arrow_does_not_recall_a_line_after_undo(terminal, model):
    model.enqueue_replies(make_text_reply("First answer."), make_text_reply("Second answer."))
    chat = terminal()
    chat.ask("Kept question", "First answer.")
    chat.ask("Undone question", "Second answer.")
    assert_up_arrow_recalls(chat, ["Undone question", "Kept question"])
    chat.ask("/undo", "Removed “Undone question”")
    assert_up_arrow_recalls(chat, ["/undo", "Kept question"])

    # The replacement history must record new lines, and be replaced again by the next deletion.
    chat.ask("Later question", "OK.")
    assert_up_arrow_recalls(chat, ["Later question", "/undo", "Kept question"])
    # Upper case distinguishes this entry from the first /undo.
    chat.ask("/UNDO", "Removed “Later question”")
    assert_up_arrow_recalls(chat, ["/UNDO", "/undo", "Kept question"])


def test_delete_leaves_no_trace(cli, database_path):
    cli("A confidential matter")
    store = ConversationStore(database_path)
    [conversation] = store.list_recent()
    store.add_input("A confidential matter")
    store.close()
    assert cli("/delete", conversation.id).stdout == f"Deleted {conversation.id}.\n"
    assert not any(b"confidential" in path.read_bytes() for path in database_path.parent.iterdir())


def test_undo_and_retry_replace_turns_in_the_history(cli, model):
    model.enqueue_replies(
        make_text_reply("A"),
        make_text_reply("B"),
        make_text_reply("C"),
        make_error_response(400, "No."),
        make_text_reply("D"),
    )
    cli(stdin="1\n2\n/undo\n3\n/retry\n/retry\n")
    cli("-c", "4")
    assert list_message_texts(model.bodies[3]) == ["1", "A", "3"]
    assert list_message_texts(model.bodies[-1])[:-1] == ["1", "A", "3", "D"]


@pytest.mark.parametrize("refused_line", ["/qoute AAPL", "/portfolio missing.csv", "/chart", "/set model x"])
def test_undo_removes_a_refused_command_and_keeps_the_turn_before_it(refused_line):
    process = run_cli(stdin=f"/calc 6*7\n{refused_line}\n/undo\n/export out.md\n")
    assert f"Removed “{refused_line}”." in process.stdout
    assert "Wrote 1 turn" in process.stdout
    assert "42" in Path("out.md").read_text()


def test_partly_failed_retry_keeps_the_previous_answer(services, session):
    assert run_cli("/weather", "Oslo;", "Aspen").status == 0
    services.overrides["geocoding"] = Response(None)
    assert run_cli("-c", "/retry").status == 1
    session.resume()
    assert [call.final_result.ok for call in session.list_turns()[0].calls] == [True, True]
    services.overrides.clear()
    run_cli("-c", "/retry")
    assert all(
        call.final_result.ok
        for turn in ConversationStore(session.store.path).iter_turns(session.record.id)
        for call in turn.calls
    )
