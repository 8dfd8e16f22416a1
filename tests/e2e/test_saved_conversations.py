"""Continuing, searching and exporting saved conversations, and surviving storage errors."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chat_cli.conversation.storage.store import ConversationStore
from tests.fakes.model import make_call_reply, make_error_response, make_text_reply
from tests.helpers import CLI_PATH, list_message_texts, run_cli


def run_sql(path, statement):
    """Execute and commit `statement` in the SQLite database at `path`."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def run_cli_with_full_disk(*arguments, stdin=b""):
    """Run the command with a file size limit of zero, and return the completed process."""

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))

    return subprocess.run(
        [CLI_PATH, *arguments], input=stdin, capture_output=True, preexec_fn=limit_file_size
    )


def test_continue_and_resume(cli, model, database_path):
    model.enqueue_replies(make_call_reply("calculate", expression="6*7"), make_text_reply("42"))
    cli("First")
    cli("Unrelated")
    cli("-c", "More")
    assert list_message_texts(model.bodies[-1]) == ["Unrelated", "OK.", "More"]
    first_id = ConversationStore(database_path).list_recent()[-1].id
    cli("--resume", first_id[:6], "--api", "responses", "Again")
    item_types = [item.get("type", item.get("role")) for item in model.bodies[-1]["input"]]
    assert item_types == ["user", "function_call", "function_call_output", "assistant", "user"]


def test_continue_skips_failures_and_jobs_and_prints_the_title(cli, model):
    cli("The real one")
    model.enqueue_replies(make_error_response(400, "No."))
    cli("A failure")
    cli("/calc", "1/0")
    cli("--jobs", "2", stdin="Job one\nJob two\n")
    assert "“The real one”" in cli("-q", "-c", "More").stderr
    assert list_message_texts(model.bodies[-1]) == ["The real one", "OK.", "More"]
    assert "“The real one”" in cli("-c", "Again").stderr


def test_refused_command_alone_creates_no_conversation():
    run_cli("/qoute")
    assert "no saved conversations" in run_cli("/history").stdout


def test_history_searches_questions_calls_and_answers(cli, model):
    model.enqueue_replies(
        make_call_reply("get_time", place="Zürich"), make_text_reply("Late in the evening.")
    )
    cli("What time is it?")
    cli("Unrelated")
    for query in ("zurich", "EVEN", "time what"):
        output = cli("/history", query).stdout
        assert "What time is it?" in output
        assert "Unrelated" not in output
    assert "No saved conversation" in cli("/history", 'NEAR("a" *) OR -').stdout


def test_export_never_overwrites(cli, model, tmp_path):
    model.enqueue_replies(make_call_reply("calculate", expression="6*7"), make_text_reply("It is **42**."))
    process = cli(stdin="Sum?\n/export a.md\n/export a.json\nMore\n/export a.md\n/export no/a.md\n")
    assert "a.md already exists" in process.stderr
    assert "Cannot write no/a.md" in process.stderr
    markdown = (tmp_path / "a.md").read_text()
    assert all(text in markdown for text in ("> Sum?", 'calculate(expression="6*7")', "It is **42**."))
    assert "More" not in markdown
    [turn] = json.loads((tmp_path / "a.json").read_text())["turns"]
    assert turn["steps"][0]["calls"][0]["result"]["result"] == "42"


def test_usage_is_summed_over_the_conversation(cli):
    cli("One")
    output = cli("-c", stdin="Two\n/usage").stdout
    assert "2,000 tokens in (800 cached), 40 out; the price is not known" in output


def test_concurrent_processes_lose_no_turn(cli, database_path):
    script = "".join(f"Question {number}\n" for number in range(25))
    with ThreadPoolExecutor() as pool:
        assert [process.stderr for process in pool.map(lambda _: cli(stdin=script), range(2))] == ["", ""]
        list(pool.map(lambda _: cli("-c", stdin=script), range(2)))
    store = ConversationStore(database_path)
    assert sorted(len(list(store.iter_turns(conversation.id))) for conversation in store.list_recent()) == [
        25,
        75,
    ]


@pytest.mark.parametrize(
    ("corrupt_database", "expected_message"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "is damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "from a newer chat-cli"),
    ],
)
def test_unusable_database_is_reported_and_not_modified(
    cli, model, database_path, corrupt_database, expected_message
):
    cli("Earlier")
    corrupt_database(database_path)
    original_bytes = database_path.read_bytes()
    process = cli(stdin="One\nTwo\n")
    assert process.status == 0
    assert process.stderr.count(expected_message) == 1
    assert list_message_texts(model.bodies[-1]) == ["One", "OK.", "Two"]
    assert database_path.read_bytes() == original_bytes


def test_full_disk_is_reported_and_the_chat_continues(cli, model, database_path):
    cli("Earlier")
    model.default_reply = make_text_reply("word " * 4000, chunk_length=4000)
    process = subprocess.run(
        [CLI_PATH, "--base-url", model.url, "-c"],
        input=b"More\n" * 6,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert process.returncode == 0
    assert process.stdout.count(b"> More") == 6
    assert process.stderr.count(b"goes on unsaved") == 1
    store = ConversationStore(database_path)
    assert next(store.iter_turns(store.list_recent()[0].id)).question == "Earlier"


@pytest.mark.parametrize("exit_mode", ["normal", "killed"])
def test_full_disk_allows_reading_and_leaves_no_partial_export(model, tmp_path, exit_mode):
    with subprocess.Popen(
        [CLI_PATH, "--base-url", model.url], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first_process:
        os.write(first_process.stdin.fileno(), b"Earlier\n")
        assert b"OK." in first_process.stdout.readline() + first_process.stdout.readline()
        if exit_mode == "killed":  # SIGKILL leaves the turn in the write-ahead log
            first_process.send_signal(signal.SIGKILL)
    assert b"Earlier" in run_cli_with_full_disk("/history").stdout
    process = run_cli_with_full_disk("--base-url", model.url, "-q", "-c", stdin=b"More\n/export a.md\n")
    assert list_message_texts(model.bodies[-1]) == ["Earlier", "OK.", "More"]
    for message in (b"goes on unsaved", b"Cannot write a.md", b"2 turns could not"):
        assert message in process.stderr
    assert not (tmp_path / "a.md").exists()


def test_unknown_fields_are_ignored_and_missing_ones_take_defaults(cli, model, database_path):
    model.enqueue_replies(make_call_reply("calculate", expression="6*7"), make_text_reply("42"))
    cli("Sum?")
    json_paths = ["$", "$.steps[0]", "$.steps[0].usage", "$.steps[0].calls[0]", "$.steps[0].calls[0].result"]
    for json_path in json_paths:
        run_sql(database_path, f"UPDATE turns SET data = json_set(data, '{json_path}.added', 1)")
    for field in ("stamp", "steps[1].usage", "steps[1].calls", "steps[0].calls[0].portable_id"):
        run_sql(database_path, f"UPDATE turns SET data = json_remove(data, '$.{field}')")
    assert cli("-c", "More").stderr.count("damaged") == 0
    assert list_message_texts(model.bodies[-1]) == [
        "Sum?",
        "",
        '{"expression":"6*7","result":"42"}',
        "42",
        "More",
    ]


@pytest.mark.parametrize(
    "corrupt_data_sql", ["'{cut'", "'[]'", "json_set(data, '$.steps', 5)", "CAST(x'ff22' AS TEXT)"]
)
def test_unreadable_row_does_not_affect_other_turns(cli, model, database_path, tmp_path, corrupt_data_sql):
    cli(stdin="One\nTwo\nThree\n")
    run_sql(database_path, f"UPDATE turns SET data = {corrupt_data_sql} WHERE data LIKE '%Two%'")
    assert cli("-c", stdin="Four\n/export out.md\n").status == 0
    assert list_message_texts(model.bodies[-1]) == ["One", "OK.", "Three", "OK.", "Four"]
    assert (tmp_path / "out.md").read_text().count("cannot be read") == 1
    assert cli("/delete", ConversationStore(database_path).list_recent()[0].id).status == 0
