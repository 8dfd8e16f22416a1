"""How a session saves its turns, and recovers from storage errors."""

import sqlite3
from contextlib import closing

from chat_cli.conversation.storage.store import ConversationStore
from chat_cli.events import Notice
from tests.helpers import PROJECT_ROOT, filter_events, get_answer, list_message_texts


def test_database_is_accessible_only_to_its_owner(session, database_path):
    list(session.ask("Hi"))
    assert {
        path.stat().st_mode & 0o077 for path in [database_path.parent, *database_path.parent.iterdir()]
    } == {0}


def test_turns_can_be_listed_after_the_database_is_corrupted(session, database_path):
    list(session.ask("One"))
    session.store.close()
    database_path.write_bytes(b"damage" * 1000)
    list(session.ask("Two"))
    assert [turn.question for turn in session.list_turns()] == ["One", "Two"]


def test_unsaved_turns_are_saved_when_the_error_clears(session, database_path):
    database_path.mkdir(parents=True)
    assert "goes on unsaved" in filter_events(Notice, session.ask("One"))[0].text
    database_path.rmdir()
    assert get_answer(session.ask("Two")) == "OK."
    saved_turns = ConversationStore(database_path).iter_turns(session.record.id)
    assert [turn.question for turn in saved_turns] == ["One", "Two"]


def test_close_saves_the_backlog(session, database_path):
    database_path.mkdir(parents=True)
    list(session.ask("One"))
    session.new()
    list(session.ask("Two"))
    database_path.rmdir()
    session.close()
    assert [conversation.title for conversation in ConversationStore(database_path).list_recent()] == [
        "Two",
        "One",
    ]


def test_format_version_1_loads_completely(session, model, database_path, tmp_path):
    database_path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript((PROJECT_ROOT / "tests/data/format_1.sql").read_text())
    session.resume()
    list(session.ask("More"))
    assert list_message_texts(model.bodies[0]) == [
        "Six times seven?",
        "",
        '{"expression":"6*7","result":"42"}',
        "42",
        "More",
    ]
    assert [conversation.id for conversation in session.store.list_recent("seven")] == ["0a1b2c3d"]
