"""How the command decodes piped input, and when it reads or waits for it."""

import pytest

from tests.helpers import list_questions, run_cli, start_cli


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Какая погода в Москве сегодня?"),
        ("cp1250", "Jaka jest dziś pogoda w Łodzi? Czy będzie padać?"),
        ("shift_jis", "東京の明日の天気を教えてください。"),
        ("gbk", "请问北京明天的天气怎么样？"),
        ("cp949", "내일 서울 날씨가 어떤가요?"),
        ("utf-16-le", "What is the weather in Zürich?"),
    ],
)
def test_encoding_of_piped_text_is_detected(cli, model, encoding, text):
    cli("Read", stdin=text.encode(encoding))
    assert list_questions(model) == [f"Read\n\n{text}"]


def test_undecodable_bytes_do_not_stop_a_question(cli, model):
    assert cli("Read this", stdin=b"caf\xc3\xa9 \x81\xff ok").status == 0
    assert list_questions(model)[0].endswith(" ok")


def test_question_waits_for_slow_stdin_with_a_notice(model):
    with start_cli("--base-url", model.url, "Sum up") as process:
        assert b"</dev/null" in process.stderr.readline()
        assert model.bodies == []
        assert process.communicate(b"late text")[0] == b"OK.\n"
        assert process.returncode == 0
    assert list_questions(model) == ["Sum up\n\nlate text"]


def test_command_waits_for_slow_stdin_with_a_notice():
    with start_cli("/weather", "tomorrow") as process:
        assert b"Waiting for piped input" in process.stderr.readline()
        assert b"Oslo" in process.communicate(b"Oslo\n")[0]


def test_complete_command_does_not_wait_for_open_stdin(model):
    with start_cli("--base-url", model.url, "/calc", "6*7") as process:
        assert process.wait(30) == 0
        assert b"= 42" in process.stdout.read()


def test_command_uses_or_rejects_piped_text():
    assert "(AAPL)" in run_cli("/quote", stdin="AAPL\n").stdout
    output = run_cli("/quote", "CRM", "-", stdin="AAPL\r\nDE\r\n").stdout
    assert "(CRM)" in output
    assert "(DE)" in output
    assert "= 42" in run_cli("/calc", stdin="6*7\n").stdout
    expected_messages = {"/calc": "takes one piped line", "/history": "takes no piped text"}
    for command, expected_message in expected_messages.items():
        process = run_cli(command, "-", stdin="1\n-2\n")
        assert process.status == 2
        assert expected_message in process.stderr


@pytest.mark.parametrize(
    ("arguments", "piped_line", "expected"),
    [
        ("/weather tomorrow", "Oslo", {"place": "Oslo", "when": "tomorrow"}),
        ("/quote in EUR", "AAPL", {"symbols": ["AAPL"], "currency": "EUR"}),
        ("/chart 1y", "AAPL", {"symbol": "AAPL", "period": "1y"}),
        ("/company earnings", "AAPL", {"symbol": "AAPL", "section": "earnings"}),
        ("/time tomorrow", "Oslo", {"place": "Oslo", "when": "tomorrow"}),
        ("/meet tomorrow", "Oslo\nLima", {"places": ["Oslo", "Lima"], "when": "tomorrow"}),
        ("/market tomorrow", "London", {"market": "London", "when": "tomorrow"}),
        ("/quote CRM -", "AAPL", {"symbols": ["CRM", "AAPL"]}),
        ("/quote CRM", "AAPL", {"symbols": ["CRM"]}),
    ],
)
def test_command_reads_stdin_only_without_a_subject_or_with_a_dash(arguments, piped_line, expected):
    [tool_call] = run_cli("--json", *arguments.split(), stdin=piped_line).parse_events("tool_call")
    assert tool_call["arguments"] == expected
