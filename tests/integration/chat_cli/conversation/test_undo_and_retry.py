"""Which turns Session.undo and Session.retry remove."""

from tests.fakes.model import make_error_response, make_text_reply
from tests.helpers import read_all_files


def test_undo_keeps_a_turn_that_another_session_added(session, new_session):
    list(session.ask("Mine"))
    other_session = new_session()
    other_session.resume()
    list(other_session.ask("Theirs"))
    assert session.undo().question == "Mine"


def test_undo_and_retry_keep_the_turn_before_a_refused_question(session, model):
    list(session.ask("Hello"))
    list(session.ask("x" * 400_001))
    list(session.retry())
    assert len(session.undo().question) == 400_001
    assert [turn.question for turn in session.list_turns()] == ["Hello"]
    assert len(model.bodies) == 1


def test_undo_of_the_first_turn_replaces_the_title(session, new_session, home):
    list(session.ask("A confidential matter"))
    other_session = new_session()
    other_session.resume()
    list(other_session.ask("Theirs"))
    session.undo()
    assert session.store.list_recent()[0].title == "Theirs"
    assert b"confidential" not in read_all_files(home)


def test_failed_retry_keeps_the_previous_answer(session, model):
    model.enqueue_replies(make_text_reply("Old"), make_error_response(400, "No."))
    list(session.ask("Hi"))
    list(session.retry())
    assert [turn.answer for turn in session.record.iter_turns()] == ["Old"]
