"""Keyboard input, line editing and commands in a real pseudo-terminal."""

import threading

import pytest

from tests.fakes.model import make_calls_reply, make_paused_response, make_text_reply
from tests.helpers import list_questions

CONTROL_C = "\x03"
CONTROL_D = "\x04"
UP_ARROW = "\x1b[A"


def get_last_question(model):
    return list_questions(model)[-1]


def test_control_c_stops_a_stream_and_disconnects(terminal, model):
    model.enqueue_replies(make_text_reply("word " * 5000, chunk_interval_seconds=0.02))
    chat = terminal()
    chat.wait_for_prompt()
    chat.send_keys("Go\r")
    chat.wait_for("word word")
    chat.send_keys(CONTROL_C)
    chat.wait_for("Stopped.")
    chat.ask("Next", "OK.")
    chat.wait_until(
        lambda: model.disconnect_count, timeout_seconds=5
    )  # the server detects it only at its next write
    assert model.disconnect_count == 1
    assert model.bodies[1]["messages"][2]["content"].endswith("[interrupted]")


def test_control_c_abandons_a_blocked_tool(terminal, model, services):
    services.delay_seconds = 60
    model.enqueue_replies(
        make_calls_reply(("get_quote", {"symbols": ["CRM"]}), ("calculate", {"expression": "6*7"}))
    )
    chat = terminal()
    chat.wait_for_prompt()
    chat.send_keys("Go\r")
    chat.wait_until(lambda: services.find_requests("/v7/") and "= 42" in chat.text)
    chat.send_keys(CONTROL_C)
    chat.wait_for("Stopped.", timeout_seconds=5)
    chat.ask("Next", "OK.")
    assert '"result":"42"' in model.bodies[1]["messages"][4]["content"]
    chat.send_keys(CONTROL_D)
    assert chat.wait_for_exit() == 0


def test_paste_is_one_message_and_alt_enter_adds_a_line(terminal, model):
    pasted_text = "\n".join(f"- line {number}\twith *marks*" for number in range(300))
    chat = terminal()
    chat.ask(f"\x1b[200~{pasted_text.replace(chr(10), chr(13))}\x1b[201~", "OK.")
    assert get_last_question(model) == pasted_text
    model.enqueue_replies(make_text_reply("Two lines."))
    chat.ask("one\x1b\rtwo", "Two lines.")
    assert get_last_question(model) == "one\ntwo"


def test_typeahead_is_buffered_without_echo_until_the_next_prompt(terminal, model):
    release = threading.Event()
    model.enqueue_replies(make_paused_response("word " * 30 + "end", "end", release))
    chat = terminal()
    chat.wait_for_prompt()
    chat.send_keys("Go\r")
    chat.wait_for("word")
    chat.send_keys("\x1b[200~first\rsecond\x1b[201~\r")
    release.set()
    chat.wait_for("OK.")
    assert get_last_question(model) == "first\nsecond"
    assert chat.text.count("first") == 1
    assert chat.text.count("word") == 30


def test_input_history_is_kept_unless_no_save(terminal, model):
    terminal().ask("Remember me", "OK.")
    terminal("--no-save").ask("Forget me", "OK.")
    chat = terminal()
    chat.wait_for("Alt+Enter")
    chat.send_keys(UP_ARROW)
    chat.wait_for("you › Remember me")


@pytest.mark.parametrize(
    ("typed_text", "completion"),
    [("/fore", "/forecast"), ("/weather sao p", "São Paulo"), ("/fx 5 CH", "CHF"), ("/quote NV", "NVDA")],
)
def test_tab_accepts_a_completion(terminal, typed_text, completion):
    chat = terminal()
    chat.wait_for_prompt()
    chat.send_keys(typed_text)
    chat.wait_for(completion)
    chat.send_keys("\t")
    chat.wait_until(lambda: chat.cursor_line.endswith(completion))


def test_client_commands_run_in_the_repl(terminal, model):
    chat = terminal()
    chat.ask("/help", "starts a new line")
    chat.ask("/tools", "search_web")
    chat.ask("First", "OK.")
    chat.ask("/new", "Started a new conversation.")
    chat.ask("/model other", "The model is other")
    chat.ask("/verbose", "Verbose is on.")
    chat.ask("Second", "request to other")
    assert model.bodies[1]["model"] == "other"
    assert len(model.bodies[1]["messages"]) == 2
    chat.send_keys("/exit\r")
    assert chat.wait_for_exit() == 0


def test_plain_input_is_used_if_the_line_editor_fails(terminal, tmp_path):
    (tmp_path / "prompt_toolkit.py").write_text("raise OSError('no console screen buffer')")
    terminal(environment={"PYTHONPATH": str(tmp_path)}).ask("Hi", "OK.")
