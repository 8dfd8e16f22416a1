"""Piped scripts, with one question or command per line, run in sequence or with --jobs."""

import threading
import time

import pytest

from tests.fakes.model import make_error_response, make_text_reply
from tests.helpers import list_questions, run_cli, start_cli


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_script_encodings_and_line_endings(cli, model, encoding, line_ending):
    lines = ["Weather in São Paulo?", "What’s €5 in £ – “roughly”?"]
    script = line_ending.join(["# a note", lines[0], "", f"  {lines[1]}"])
    assert cli(stdin=script.encode(encoding)).status == 0
    assert list_questions(model) == lines


def test_script_continues_after_an_error_unless_it_is_permanent(cli, model):
    model.enqueue_replies(
        make_error_response(400, "Odd."), make_text_reply("Two"), make_error_response(401, "Invalid API key")
    )
    process = cli(stdin="1\n2\n3\n4\n")
    assert (process.status, process.stdout) == (1, "> 1\n> 2\nTwo\n> 3\n")
    assert [message["role"] for message in model.bodies[1]["messages"]] == ["system", "user"]


def test_script_is_read_line_by_line(model):
    with start_cli("--base-url", model.url, "-q") as process:
        for line in (b"One\n", b"Two\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert [process.stdout.readline(), process.stdout.readline()] == [b"> " + line, b"OK.\n"]
        assert process.communicate() == (b"", b"")
        assert process.returncode == 0


def test_closed_stdout_ends_the_script_silently(model):
    model.default_reply = make_text_reply("line\n" * 2000, chunk_interval_seconds=0.001)
    with start_cli("--base-url", model.url) as process:
        process.stdin.write(b"One\nTwo\n")
        process.stdin.close()
        process.stdout.read(50)
        process.stdout.close()
        assert process.wait(30) == 0
        assert process.stderr.read() == b""
    assert len(model.bodies) == 1


def test_jobs_run_concurrently_and_print_in_order(cli, model):
    barrier = threading.Barrier(4, timeout=20)

    def respond_in_reverse_order(body):
        [_, question] = body["messages"]
        barrier.wait()
        time.sleep(0.02 * (8 - int(question["content"][0])))
        return make_text_reply(f"Answer {question['content'][0]}")

    model.default_reply = respond_in_reverse_order
    process = cli("--jobs", "4", stdin="".join(f"{number}\n" for number in range(8)))
    assert process.stdout == "".join(f"> {number}\nAnswer {number}\n" for number in range(8))
    assert "8/8 done" in process.stderr


def test_jobs_share_one_request_to_a_service(services):
    process = run_cli("--jobs", "8", "--json", stdin="/quote CRM\n" * 16)
    assert len(process.parse_events("answer")) == 16
    assert len(services.find_requests("/v7/")) == 1
