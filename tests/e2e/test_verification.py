"""A contradicted number in an answer gets one correction request, and is marked if it remains."""

import threading

import pytest

from tests.fakes.model import make_call_reply, make_error_response, make_paused_response, make_text_reply

QUOTE_REPLY = make_call_reply("get_quote", symbols=["AAPL"])


def test_supported_answer_needs_no_extra_request_and_verbose_logs_sources(cli, model):
    model.enqueue_replies(QUOTE_REPLY, make_text_reply("Apple is at $243.18."))
    process = cli("-v", "Apple?")
    assert process.stdout == "Apple is at $243.18.\n"
    assert len(model.bodies) == 2
    assert "$243.18 ← get_quote" in process.stderr


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_correction_can_call_tools_and_pipe_gets_only_final_answer(cli, model, api):
    draft = "Words first. " * 30 + "\n\nApple is at $234.18."
    model.enqueue_replies(
        QUOTE_REPLY,
        make_text_reply(draft),
        make_call_reply("get_quote", symbols=["MSFT"]),
        make_text_reply("Microsoft is at $512.64."),
    )
    assert cli("--api", api, "Both?").stdout == "Microsoft is at $512.64.\n"
    assert "your answer: $234.18 (the data has 243.18)" in str(model.bodies[2])
    cli("--api", api, "-c", "Thanks")
    assert "234.18" not in str(model.bodies[-1])


@pytest.mark.parametrize(
    "correction_reply",
    [make_text_reply("Apple is at $234.18, truly."), make_error_response(400, "No."), make_text_reply("")],
)
def test_uncorrected_number_is_marked_unverified(cli, model, correction_reply):
    model.enqueue_replies(QUOTE_REPLY, make_text_reply("Apple is at $234.18, truly."), correction_reply)
    [answer] = cli("--json", "Apple?").parse_events("answer")
    assert answer["text"] == "Apple is at $234.18 (unverified; the data has 243.18), truly."
    assert answer["unverified"] == ["$234.18"]
    assert len(model.bodies) == 3


def test_draft_is_streamed_and_erased_on_retraction(terminal, model):
    resume_event = threading.Event()
    model.enqueue_replies(
        QUOTE_REPLY,
        make_paused_response("Well now, Apple is at $234.18.\n\nMore.\n\nEnd", ".\n\nMore", resume_event),
        make_text_reply("Apple is at $243.18."),
    )
    chat = terminal("Apple?")
    chat.wait_for("Well now")
    resume_event.set()
    assert chat.wait_for_exit() == 0
    assert "Well now" not in chat.text
    assert chat.text.count("Apple is at $243.18.") == 1
