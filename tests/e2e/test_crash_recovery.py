"""SIGKILL at random moments loses no step that was already displayed as finished."""

import json
import subprocess
import sys

from tests.fakes.model import get_tool_results, make_calls_reply, make_text_reply
from tests.helpers import get_answer

KILL_COUNT = 200
# Forking from one process that has done its imports avoids 200 start-ups; each child runs the real command.
KILL_LOOP_SCRIPT = f"""
import os, random, signal, sys, time
import jsonschema, pydantic
import chat_cli.frontends.launcher, chat_cli.models.http.client
from chat_cli.cli import main

rng = random.Random(7)
for run_index in range({KILL_COUNT}):
    stdin_read_fd, stdin_write_fd = os.pipe()
    stdout_read_fd, stdout_write_fd = os.pipe()
    script = "".join(f"Question {{run_index}}.{{line_index}}\\n" for line_index in range(200))
    os.write(stdin_write_fd, script.encode())
    os.close(stdin_write_fd)
    child_pid = os.fork()
    if child_pid == 0:
        os.dup2(stdin_read_fd, 0)
        os.dup2(stdout_write_fd, 1)
        if run_index % 10 > 0:
            sys.argv.append("--continue")
        main()
    os.close(stdin_read_fd)
    os.close(stdout_write_fd)
    with open(stdout_read_fd) as child_stdout:
        lines = [child_stdout.readline() for _ in range(rng.randrange(1, 14))]
        time.sleep(rng.uniform(0, 0.008))
        os.kill(child_pid, signal.SIGKILL)
        os.waitpid(child_pid, 0)
        lines.extend(child_stdout)
        print("".join(line for line in lines if line.endswith("\\n")), end="", flush=True)
"""


def test_sigkill_loses_no_finished_step(model, session):
    two_calls_reply = make_calls_reply(
        ("calculate", {"expression": "1+1"}), ("calculate", {"expression": "2+2"})
    )
    model.default_reply = lambda body: (
        make_text_reply("Two and four.") if get_tool_results(body) else two_calls_reply
    )
    command = [sys.executable, "-c", KILL_LOOP_SCRIPT, "--json", "--base-url", model.url, "-m", "scripted"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert process.stderr == ""

    conversation_ids = [conversation.id for conversation in session.store.list_recent(max_count=KILL_COUNT)]
    turns_by_question = {
        turn.question: turn
        for conversation_id in conversation_ids
        for turn in session.store.iter_turns(conversation_id)
    }
    events = list(map(json.loads, process.stdout.splitlines()))
    for event in events:
        match event["type"]:
            case "question":
                turn = turns_by_question[event["text"]]
            case "tool_call":
                assert event["id"] in [call.id for call in turn.calls]
            case "tool_result":
                results = [call.final_result.value for call in turn.calls if call.id == event["id"]]
                assert results == [event["result"]]
            case _:
                assert turn.answer == event["text"]
    assert len({question.partition(".")[0] for question in turns_by_question}) == KILL_COUNT
    assert sum(not turn.answer for turn in turns_by_question.values()) > KILL_COUNT / 2
    for conversation_id in conversation_ids:
        session.resume(conversation_id)
        assert get_answer(session.ask("And now?")) == "Two and four."
