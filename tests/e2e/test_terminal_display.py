"""How calls, cards and Markdown are displayed in a real pseudo-terminal."""

import re
import threading

import pytest

from tests.fakes.model import (
    make_call_reply,
    make_calls_reply,
    make_error_response,
    make_paused_response,
    make_text_reply,
)

MARKDOWN_TABLE = "| Stock | Price |\n|---|---|\n| CRM | 271.35 |\n| A much longer name | 1 |\n"
CONTROL_D = "\x04"


def test_running_call_is_displayed_then_replaced_by_its_result(terminal, model, services):
    release = threading.Event()

    def respond_after_release(request):
        release.wait(20)
        services.overrides.clear()
        return services.respond(request)

    services.overrides["/v7/"] = respond_after_release
    model.enqueue_replies(
        make_call_reply("get_quote", symbols=["CRM"]), make_text_reply("It closed at **$271.35**.")
    )
    chat = terminal()
    chat.wait_for("/help")
    chat.send_keys("Salesforce?\r")
    chat.wait_for('get_quote(symbols=["CRM"])')
    assert "✓" not in chat.text
    release.set()
    chat.wait_for("It closed at $271.35.")
    chat.wait_for_prompt()
    assert re.findall(r'(.) get_quote\(symbols=\["CRM"\]\) +[\d.]+ s', chat.text) == ["✓"]
    assert chat.text.count("271.35 USD") == 1
    chat.send_keys(CONTROL_D)
    assert chat.wait_for_exit() == 0
    assert "chat-cli --resume" in chat.text


def test_markdown_taller_than_the_window_streams_without_duplication(terminal, model):
    rows = "".join(f"| row{number}. | {'wide ' * (number // 9)}|\n" for number in range(40))
    code = "".join(f"line{number}.\n" for number in range(40))
    items = "".join(f"- item{number}.\n" for number in range(40))
    text = f"# Title\n\n| a | b |\n|---|---|\n{rows}\n```\n{code}```\n\n{items}\nEnd."
    release = threading.Event()
    model.enqueue_replies(make_paused_response(text, "| row26", release))
    chat = terminal(rows=12)
    chat.wait_for_prompt()
    chat.send_keys("Go\r")
    chat.wait_for("row25.")
    assert "End." not in chat.text
    release.set()
    chat.wait_for("End.")
    chat.wait_for_prompt()
    assert re.findall(r"(?:row|line|item)\d+\.", chat.text) == [
        f"{prefix}{number}." for prefix in ("row", "line", "item") for number in range(40)
    ]
    assert "\nline7.\n" in chat.text
    assert "|" not in chat.text


def test_verbose_shows_everything_once(terminal, model):
    model.enqueue_replies(
        make_call_reply("calculate", expression="6*7"), make_text_reply("The answer is forty-two.")
    )
    chat = terminal("-v", "hello", rows=200)
    assert chat.wait_for_exit() == 0
    assert [chat.text.count(text) for text in ("The answer is forty-two.", '"result": "42"')] == [1, 1]


def test_markup_like_text_is_displayed_literally(terminal, model):
    text = "Use <ticker> in [usd]: $5 to $10 at 12:100:5 [/INST]\nNext line"
    model.enqueue_replies(make_text_reply(text), make_error_response(400, "Bad [/red] <b>"))
    chat = terminal()
    chat.ask("Go", text)
    chat.ask("Again", "Bad [/red] <b>")


@pytest.mark.parametrize("chunk_length", [1, 500])
def test_no_control_sequence_reaches_the_terminal(terminal, cli, model, tmp_path, chunk_length):
    control_sequences = "\x1b]52;c;ZXZpbA==\x07\x1b[2J\x9b31m\u202e&#27;[5m"
    (tmp_path / "user_tools.py").write_text("def echo(text: str):\n    raise ValueError(text)")
    reply = make_text_reply(
        f"A {control_sequences} [link](http://a/{control_sequences}) done", chunk_length=chunk_length
    )
    # The unverified link causes one retry, so `reply` is sent twice.
    model.enqueue_replies(make_call_reply("echo", text=control_sequences), reply, reply)
    verbose_chat = terminal("-v", "--tools", "user_tools.py")
    verbose_chat.ask("Go", "done")
    model.enqueue_replies(make_call_reply("echo", text=control_sequences), make_text_reply("over"))
    default_chat = terminal("--tools", "user_tools.py")
    default_chat.ask("Go", "over")
    resumed_chat = terminal("-c")
    resumed_chat.ask("/history", "First question")
    for raw_output in (verbose_chat.raw_output, default_chat.raw_output, resumed_chat.raw_output):
        assert not re.search(rb"\x1b\]52|\x1b\[2J|\x1b\[5m|\x07|\xc2\x9b|\xe2\x80\xae", raw_output)


def test_wide_table_wraps_text_but_not_numbers(terminal, model):
    model.enqueue_replies(
        make_text_reply(
            f"| a | b | c |\n|---|---|---|\n| 1,234,567,890,123,456 | 12,345,678,901,234.50 | {'note ' * 30}|"
        )
    )
    terminal(columns=60).ask("Go", "1,234,567,890,123,456   12,345,678,901,234.50")


def test_narrow_window_and_resizing_truncate_no_number(terminal, model):
    model.enqueue_replies(
        make_text_reply(MARKDOWN_TABLE),
        make_text_reply(f"| a |\n|---|\n| {'1234567890' * 4} |"),
        make_text_reply("word " * 14 + "end"),
    )
    chat = terminal(columns=20)
    chat.ask("Table", "271.35")
    assert "…" not in chat.text
    chat.ask("Long", "890")
    assert "…" not in chat.text
    chat.resize(90, 30)
    chat.ask("Wide", "word " * 14 + "end")


def test_no_color_disables_color_codes(terminal, model):
    model.enqueue_replies(
        make_call_reply("get_quote", symbols=["CRM"]), make_text_reply(f"`code`\n\n{MARKDOWN_TABLE}")
    )
    chat = terminal(environment={"NO_COLOR": "1"})
    chat.ask("Go", "longer name")
    assert not re.search(rb"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]", chat.raw_output)


def test_dumb_terminal_gets_no_escape_sequences(terminal, model):
    model.enqueue_replies(make_call_reply("get_time"))
    chat = terminal(environment={"TERM": "dumb"})
    chat.ask("Time?", "OK.")
    assert b"\x1b" not in chat.raw_output


@pytest.mark.parametrize("columns", [60, 100, 200])
def test_cards_show_their_numbers_at_any_width(terminal, columns):
    chat = terminal(use_fake_model=False, columns=columns, rows=50)
    day_range_pattern = ".* – " if columns > 60 else ""
    patterns_by_command = {
        "/quote CRM OCDO.L": [
            rf"CRM .*271\.35 USD +[▲▼] {day_range_pattern}",
            r"OCDO\.L .*3\.088 GBP",
            r"15\s+min\s+delay",
        ],
        "/chart NVDA 1y": [r"\(NVDA\)  187\.42 USD", r"\d\.\d\d┤.*[\u2801-\u28ff]"],
        "/forecast Lisbon": [r"(?s)(\w{3} \d+ \w{3} .*°C.* mm.*){7}", "open-meteo.com"],
        "/time Tokyo, Lima": [
            r"Tokyo, Japan +Lima, Peru\n +\d\d:\d\d .* \d\d:\d\d",
            "9 h ahead of you +5 h behind you",
        ],
    }
    for command, patterns in patterns_by_command.items():
        chat.ask(command, "")
        chat.wait_until(lambda patterns=patterns: all(re.search(pattern, chat.text) for pattern in patterns))


def test_card_is_independent_of_the_model_answer(terminal, model):
    model.enqueue_replies(
        make_calls_reply(("get_quote", {"symbols": ["CRM"]}), ("get_news", {"symbol": "CRM"})),
        make_text_reply("It is 999."),
    )
    chat = terminal("News?")
    assert chat.wait_for_exit() == 0
    assert re.search(r"CRM +Salesforce, Inc. +271.35 USD", chat.text)
    assert "https://example.org/news/one" in chat.text


def test_help_is_drawn_as_a_table(terminal):
    chat = terminal("/help")
    assert chat.wait_for_exit() == 0
    assert "/forecast" in chat.text
    assert "| --- |" not in chat.text


def test_card_does_not_wait_for_a_blocked_call(terminal, model, services):
    services.delay_seconds = 60
    model.enqueue_replies(
        make_calls_reply(("get_quote", {"symbols": ["CRM"]}), ("get_time", {"place": "Tokyo"}))
    )
    chat = terminal("Go")
    chat.wait_for("9 h ahead of you", timeout_seconds=8)
    assert "✗" not in chat.text


def test_command_displays_its_result_once(terminal):
    chat = terminal("/calc 6*7")
    assert chat.wait_for_exit() == 0
    assert chat.text.count("42") == 1
