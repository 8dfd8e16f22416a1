"""The history in each request is valid and fits the context window. The `model` fixture checks validity."""

from contextlib import closing, suppress
from itertools import islice, pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chat_cli.conversation.context_window import estimate_tokens
from chat_cli.errors import ChatError
from chat_cli.events import Notice
from chat_cli.turns import Call
from tests.fakes.http import Response
from tests.fakes.model import (
    ScriptedReply,
    encode_sse,
    get_tool_results,
    make_call_reply,
    make_delta_chunk,
    make_error_response,
    make_text_reply,
)
from tests.helpers import filter_events, get_answer, get_error_message

OVERFLOW_RESPONSE = make_error_response(400, "This model's maximum context length is 4096 tokens.")


def list_pages(count: int):
    return {"pages": [f"page {number}" for number in range(count)]}


def estimate_history_tokens(body):
    """Estimate the token count of the messages after the system prompt in the request `body`."""
    return sum(estimate_tokens(message["content"] or "") for message in body["messages"][1:])


CALL_STRATEGY = st.sampled_from(
    [
        ("list_pages", {"count": 1}),
        ("list_pages", {"count": 200}),
        ("list_pages", '{"cou'),
        ("no such", {}),
        ("list_pages", {}),
    ]
)
TEXT_STRATEGY = st.sampled_from(["", " ", "Sure.", "Long. " * 100])
REPLY_STRATEGY = st.one_of(
    st.builds(
        ScriptedReply,
        TEXT_STRATEGY,
        st.lists(CALL_STRATEGY, max_size=3),
        chunk_length=st.just(300),
        reasoning=TEXT_STRATEGY,
    ),
    st.sampled_from(
        [
            OVERFLOW_RESPONSE,
            make_error_response(400, "No."),
            Response(encode_sse(make_delta_chunk(content="Cut"), make_delta_chunk("length"))),
        ]
    ),
)
EVENT_LIMIT_STRATEGY = st.one_of(st.none(), st.integers(1, 12))
ACTION_STRATEGY = st.one_of(
    st.tuples(
        st.sampled_from(["ask", "ask", "ask", "retry", "command"]),
        st.lists(REPLY_STRATEGY, max_size=4),
        EVENT_LIMIT_STRATEGY,
    ),
    st.tuples(st.sampled_from(["undo", "resume", "chat", "responses"]), st.just([]), st.none()),
)


@settings(
    max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(ACTION_STRATEGY, min_size=4, max_size=14))
def test_any_action_sequence_leaves_a_valid_history(new_session, model, actions):
    session = new_session(tools=[list_pages], only=["list_pages"], context_tokens=900, max_steps=3)
    turn_starters = {
        "ask": lambda: session.ask("Question"),
        "retry": session.retry,
        "command": lambda: session.run_command("/calc 1", [Call("calculate", {"expression": "1"})]),
    }
    for action, replies, event_limit in actions:
        model.enqueue_replies(*replies)
        with suppress(ChatError):  # nothing to undo or resume yet
            if action in turn_starters:
                with closing(turn_starters[action]()) as events:
                    list(islice(events, event_limit))
            elif action == "undo":
                session.undo()
            elif action == "resume":
                session.resume(session.record.id)
            else:
                session.use_model(api=action)
        model.replies.clear()
    assert get_answer(session.ask("Still there?")) == "OK."
    assert model.violations == []
    session.close()


def test_trimming_truncates_results_first_and_rarely_changes_the_prefix(new_session, model):
    session = new_session(tools=[list_pages], context_tokens=4000)
    model.default_reply = lambda body: (
        make_text_reply("OK.") if get_tool_results(body) else make_call_reply("list_pages", count=40)
    )
    for number in range(80):
        list(session.ask(f"Question {number}"))
    histories = [body["messages"] for body in model.bodies]
    trimmed_histories = [
        current for previous, current in pairwise(histories) if current[: len(previous)] != previous
    ]
    assert 2 < len(trimmed_histories) < 10
    assert "[cut; call again for the rest]" in trimmed_histories[0][3]["content"]
    assert trimmed_histories[0][-1]["role"] == "user" or "page 39" in trimmed_histories[0][-1]["content"]
    assert max(map(estimate_history_tokens, model.bodies)) <= 4000
    assert [turn.calls[0].final_result.value for turn in session.record.iter_turns()] == [list_pages(40)] * 80


def test_overflow_trims_and_retries(session, model):
    for number in range(6):
        list(session.ask(f"Question {number} " + "word " * 100))
    model.default_reply = lambda body: (
        OVERFLOW_RESPONSE if estimate_history_tokens(body) > 500 else make_text_reply("Fits.")
    )
    assert get_answer(session.ask("Last")) == "Fits."
    assert "Question 5" in str(model.bodies[-1])
    assert len(list(session.record.iter_turns())) == 7


def test_overflowing_turn_keeps_its_calls_with_truncated_results(new_session, model):
    model.enqueue_replies(make_call_reply("list_pages", count=1000))
    model.default_reply = lambda body: (
        OVERFLOW_RESPONSE if estimate_history_tokens(body) > 500 else make_text_reply("Fits.")
    )
    session = new_session(tools=[list_pages])
    assert get_answer(session.ask("Read")) == "Fits."
    assert model.bodies[-1]["messages"][-1]["content"].startswith('{"pages":["page 0"')
    assert "cannot take this much text" in get_error_message(session.ask("word " * 1000))
    assert get_answer(session.ask("Short")) == "Fits."


def test_oversized_message_does_not_evict_history(session, model):
    for number in range(6):
        list(session.ask(f"Question {number}"))
    model.default_reply = lambda body: (
        OVERFLOW_RESPONSE if estimate_history_tokens(body) > 5000 else make_text_reply("Fits.")
    )
    assert "cannot take this much text" in get_error_message(session.ask("word " * 30_000))
    list(session.ask("Short"))
    assert "Question 0" in str(model.bodies[-1])


def test_large_result_is_truncated_before_any_overflow(new_session, model):
    model.enqueue_replies(make_call_reply("list_pages", count=1500))
    list(new_session(tools=[list_pages], context_tokens=2000).ask("Read"))
    assert 500 < estimate_history_tokens(model.bodies[-1]) <= 2000


def test_truncation_keeps_totals_and_warns(new_session, model):
    def get_ledger():
        rows = [{"name": f"row {number}", "value": 1000.25} for number in range(300)]
        return {"rows": rows, "log": "123456.78 " * 500 + "in all 99.5", "total": 300075}

    model.enqueue_replies(make_call_reply("get_ledger"))
    events = list(new_session(tools=[get_ledger], context_tokens=1000).ask("Total?"))
    [sent_result] = get_tool_results(model.bodies[1])
    assert sent_result["total"] == 300075
    assert sent_result["rows"][-1]["name"] == "row 299"
    assert sent_result["log"][-11:] == "in all 99.5"
    assert {token for token in sent_result["log"].split() if token[0].isdigit()} == {"123456.78", "99.5"}
    assert [notice.is_warning for notice in filter_events(Notice, events)] == [True]
