"""SmolLM2-135M, downloaded and converted once, on the embedded server, Ollama and llama.cpp."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import gguf
import httpx2
import numpy as np
import pytest

from chat_cli import Session
from chat_cli.events import Error, Notice, Status, Text, ToolResult
from chat_cli.models.base import ModelRequest
from chat_cli.models.local import install, smollm3
from chat_cli.models.local.server import ServerProcess
from chat_cli.models.providers import PRESETS
from chat_cli.turns import Call, Turn
from tests.helpers import filter_events, get_answer, get_error_message, run_cli, start_cli

pytestmark = pytest.mark.download

MODEL_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FRANCE_QUESTION = "What is the capital of France?"
LONG_QUESTION = "What is the first number? " + " ".join(map(str, range(1000, 3600)))  # 13,000 tokens
TOOL_TEMPLATE = """{{- if .Tools }}<|im_start|>system
{{ range .Tools }}{{ . }}
{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """The path of the installed model, and the events of its installation."""
    models_directory = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(install, "get_models_directory", lambda: models_directory)
        events = list(install.install_model(MODEL_REPOSITORY, None))
        return install.find_installed_model(MODEL_REPOSITORY), events


@pytest.fixture(autouse=True)
def fake_services_environment(download, services, monkeypatch):
    """Once the model is downloaded, route all external requests to the fake services."""
    for name, value in services.environment.items():
        monkeypatch.setenv(name, value)


class RealServer:
    """Runs `program` on a free loopback port, with one thread and `directory` as its HOME.

    Skips the test if `program` is not installed.
    """

    def __init__(self, program, directory):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.program = program
        self.directory = directory
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "OMP_NUM_THREADS": "1",
            "OLLAMA_HOST": f"127.0.0.1:{self.port}",
            "OLLAMA_NO_CLOUD": "1",
        }

    def start(self, *arguments):
        """Start the program with `arguments`, or else the previous ones, and wait until it responds."""
        self.arguments = arguments or self.arguments
        log_path = self.directory / "log"
        with log_path.open("w") as log_file:
            self.process = subprocess.Popen(
                [self.program, *self.arguments], env=self.environment, stdout=log_file, stderr=log_file
            )
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(httpx2.TransportError):
                if httpx2.get(f"{self.url}/models", trust_env=False).status_code != 503:
                    return
            time.sleep(0.1)
        self.stop()
        pytest.fail(log_path.read_text()[-2000:])

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def create_model(self, name, source, *directives):
        """Create the Ollama model `name` from `source`, a file or a model, with Modelfile `directives`."""
        modelfile_path = self.directory / "Modelfile"
        modelfile_path.write_text("\n".join([f"FROM {source}", *directives]))
        command = ["ollama", "create", name, "-f", modelfile_path]
        subprocess.run(command, env=self.environment, capture_output=True, check=True)


def write_embedding_model(path):
    """Write a minimal GGUF file that Ollama lists as an embedding model to `path`."""
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tensor("token_embd.weight", np.zeros((8, 8), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def ollama(request, tmp_path_factory):
    server = RealServer("ollama", tmp_path_factory.mktemp("ollama"))
    model_path, _ = request.getfixturevalue("download")
    server.environment["OLLAMA_CONTEXT_LENGTH"] = "4096"
    server.start("serve")
    request.addfinalizer(server.stop)
    server.create_model(
        "plain", model_path, "PARAMETER num_thread 1", "PARAMETER top_k 1", "PARAMETER num_predict 150"
    )
    server.create_model("tools", "plain", f'TEMPLATE """{TOOL_TEMPLATE}"""')
    server.create_model("narrow", "tools", "PARAMETER num_ctx 512")
    return server


@pytest.fixture(scope="module")
def llamacpp(request, tmp_path_factory):
    server = RealServer("llama-server", tmp_path_factory.mktemp("llamacpp"))
    model_path, _ = request.getfixturevalue("download")
    flags = ["--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--predict", "150", "--temp", "0"]
    server.start("--model", str(model_path), "--port", str(server.port), "--api-key", "made-up-key-1", *flags)
    request.addfinalizer(server.stop)
    return server


@pytest.fixture
def connect(request, monkeypatch, time_machine):
    """A factory of sessions that use a provider's preset, with only the port changed to the server's."""
    monkeypatch.setenv("CHAT_CLI_API_KEY", "made-up-key-1")
    # A model this small changes its output with any change to the prompt, so fix the prompt and the clock.
    monkeypatch.setattr(
        "chat_cli.conversation.system_prompt.BASE_SYSTEM_PROMPT", "Answer in one short sentence."
    )
    time_machine.move_to(1_800_000_000, tick=False)

    def connect(preset_name, server=None, **options):
        server = server or request.getfixturevalue(preset_name)
        monkeypatch.setitem(PRESETS, preset_name, PRESETS[preset_name]._replace(base_url=server.url))
        default_model = "plain" if preset_name == "ollama" else ""
        defaults = {"provider": preset_name, "only": ["get_time"], "model": default_model}
        session = Session(**defaults | options)
        request.addfinalizer(session.close)
        return session

    return connect


on_both_servers = pytest.mark.parametrize("provider", ["ollama", "llamacpp"])


def join_notices(events):
    return " ".join(notice.text for notice in filter_events(Notice, events))


def test_embedded_model_is_installed_and_makes_forced_call(download):
    model_path, events = download
    stages = {status.text.partition(" ")[0] for status in filter_events(Status, events)}
    assert {"downloading", "converting"} <= stages
    with Session(provider="local", model=str(model_path), tool_choice="get_time") as session:
        events = list(session.ask("What time is it in Tokyo?"))
    assert filter_events(ToolResult, events)[0].name == "get_time"
    assert get_answer(events)
    # A subtly incorrect conversion would still load, but generate incoherent text.
    process = run_cli(
        "--provider", "local", "--model", str(model_path), "--tool-choice", "none", FRANCE_QUESTION
    )
    assert "Paris" in process.stdout


def test_copies_that_start_together_evaluate_the_prompt_once(download):
    model_path, _ = download
    arguments = ["--provider", "local", "--model", str(model_path), "--strategy", "guided"]
    arguments += ["--tool-choice", "get_time", "What time is it in Tokyo?"]
    processes = [start_cli(*arguments) for _ in range(2)]
    logs = [process.communicate(timeout=300)[1].decode() for process in processes]
    assert sum("preparing the model, once" in log for log in logs) == 1
    assert re.search(r"preparing the model, once: \d+%, about .*\d s left", "".join(logs))
    assert "prepar" not in run_cli(*arguments, timeout_seconds=120).stderr


def test_llamacpp_renders_tools_and_calls_with_smollm3_template(download, tmp_path):
    model_path, _ = download
    assert not smollm3.is_smollm3_file(model_path)
    server = ServerProcess(model_path, tmp_path, smollm3.TEMPLATE_PATH.read_text(), is_awaited=True)
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"x":1}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "2"},
    ]
    body = {
        "messages": messages,
        "tools": [{"type": "function", "function": {"name": "f", "parameters": {}}}],
    }
    try:
        headers = {"Authorization": f"Bearer {server.key}"}
        with httpx2.Client(base_url=server.wait_for_address(), headers=headers, trust_env=False) as client:
            prompt = client.post("/apply-template", json=body).json()["prompt"]
            assert client.get("/props").json()["chat_template_caps"]["supports_parallel_tool_calls"]
    finally:
        server.stop()
    assert prompt.startswith("<|im_start|>system\nBe brief.\n\n### Tools")
    assert '<tool_call>\n{"name": "f", "arguments": {"x": 1}}\n</tool_call>' in prompt
    assert prompt.endswith("2\n</tool_response><|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n")


@on_both_servers
def test_answer_streams_with_usage(connect, provider):
    events = list(connect(provider, tool_choice="none").ask(FRANCE_QUESTION))
    assert "Paris" in get_answer(events)
    assert len(filter_events(Text, events)) > 2
    assert events[-1].usage.input_tokens > events[-1].usage.output_tokens > 0


@on_both_servers
def test_model_without_tool_support_makes_forced_call(connect, provider):
    events = connect(provider, tool_choice="get_time").ask("What time is it in Tokyo?")
    assert next(event for event in events if isinstance(event, ToolResult | Error)).name == "get_time"


@on_both_servers
@pytest.mark.parametrize("selected_by", ["preset", "base_url"])
def test_model_without_tool_support_falls_back_to_guided(request, connect, provider, selected_by):
    options = {}
    if selected_by == "base_url":
        options = {"provider": "", "base_url": request.getfixturevalue(provider).url, "model": "plain"}
    events = connect(provider, **options).ask("What time is it in Tokyo?")
    first_event = next(event for event in events if isinstance(event, Notice | Text | Error))
    assert first_event.text.endswith("using the guided strategy.")


@on_both_servers
def test_question_over_context_window_is_rejected(connect, provider):
    session = connect(provider, tool_choice="none")
    events = list(session.ask(LONG_QUESTION))
    assert "4096 tokens" in get_error_message(events).replace(",", "")
    assert filter_events(Text, events) == []
    assert "Paris" in get_answer(session.ask(FRANCE_QUESTION))


@on_both_servers
def test_stopped_server_is_reported_and_reconnected(request, connect, monkeypatch, provider):
    monkeypatch.setattr("chat_cli.models.http.endpoint.BACKOFF_SECONDS", ())
    server = request.getfixturevalue(provider)
    session = connect(provider, tool_choice="none")
    assert get_answer(session.ask(FRANCE_QUESTION))
    server.stop()
    try:
        assert f"{provider} is unreachable; start" in get_error_message(session.ask(FRANCE_QUESTION))
    finally:
        server.start()
    assert "Paris" in get_answer(session.ask(FRANCE_QUESTION))


def test_llamacpp_reports_model_name_and_rejects_invalid_key(connect, monkeypatch):
    session = connect("llamacpp")
    session.warm()
    assert session.model.name == "SmolLM2-135M-Instruct.gguf (llamacpp)"
    monkeypatch.setenv("CHAT_CLI_API_KEY", "made-up-key-2")
    assert "refused the key" in get_error_message(connect("llamacpp").ask("Hi"))


def test_missing_ollama_model_suggests_pull(connect):
    *_, error = connect("ollama", model="absent").ask("Hi")
    assert "run `ollama pull absent`" in error.message
    assert error.permanent


def test_ollama_chat_model_is_selected_once_available(request, connect, tmp_path):
    server = RealServer("ollama", tmp_path)
    model_path, _ = request.getfixturevalue("download")
    server.start("serve")
    request.addfinalizer(server.stop)
    session = connect("ollama", server, model="", tool_choice="none")
    assert "ollama pull" in get_error_message(session.ask(FRANCE_QUESTION))
    embedding_path = tmp_path / "vectors.gguf"
    write_embedding_model(embedding_path)
    server.create_model("vectors", embedding_path)
    assert "ollama pull" in get_error_message(session.ask(FRANCE_QUESTION))
    embedding_session = connect("ollama", server, model="vectors", tool_choice="none")
    assert "cannot chat" in get_error_message(embedding_session.ask("Hi"))
    server.create_model("chat-model", model_path, "PARAMETER num_thread 1", "PARAMETER top_k 1")
    time.sleep(1)
    server.create_model("newest", embedding_path)  # Ollama lists the newest model first
    assert "Paris" in get_answer(session.ask(FRANCE_QUESTION))
    assert session.model.name == "chat-model:latest (ollama)"


def test_ollama_is_detected_from_base_url_before_truncating_prompt(connect, ollama):
    events = list(connect("ollama", provider="", base_url=ollama.url, model="narrow").ask(LONG_QUESTION))
    assert "over the 512 tokens" in get_error_message(events)
    assert filter_events(Text, events) == []


def test_tool_schemas_count_toward_ollama_context_window(connect):
    assert "over the 512 tokens" in get_error_message(connect("ollama", model="narrow", only=[]).ask("Hi"))


def test_ollama_accepts_prompt_near_limit_and_trimming_is_reported(connect):
    session = connect("ollama", model="narrow", tool_choice="none")
    padding = "I like the weather in the mountains. " * 44  # the token estimate exceeds the window
    first_events = list(session.ask(f"{padding}\n{FRANCE_QUESTION}"))
    assert 350 < first_events[-1].usage.input_tokens < 512
    second_events = list(session.ask(f"{padding}\n{FRANCE_QUESTION}"))
    assert "context" in join_notices(second_events)
    assert second_events[-1].usage.input_tokens == first_events[-1].usage.input_tokens


def test_ollama_accepts_all_schemas_and_call_history(connect):
    session = connect("ollama", model="tools", only=[])
    list(session.run_command("/calc 6*7", [Call("calculate", {"expression": "6*7"})]))
    turns = [*session.list_turns(), Turn(FRANCE_QUESTION, "", "")]
    reply = session.model.generate_step(ModelRequest("Be brief.", turns, session.registry.offered_tools))
    first_event = next(event for event in reply if isinstance(event, Text | Notice))
    assert isinstance(first_event, Text)
