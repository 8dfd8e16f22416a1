"""Installing and starting the embedded model from a fake hub. test_real_servers.py runs a real model."""

import json
import signal
import subprocess

import gguf
import numpy as np
import pytest

from chat_cli.models.local import smollm3
from chat_cli.models.local.install import DEFAULT_MODEL, find_installed_model, get_models_directory
from tests.fakes.http import Response
from tests.fakes.hub import (
    DEFAULT_MODEL_URL_PREFIX,
    INVALID_MODEL_CONTENT,
    make_file_response,
    make_repository_response,
    serve_default_model,
)
from tests.fakes.libraries import install_fake_module
from tests.helpers import CLI_PATH, run_cli

MISSING_DLL_SOURCE = "raise ImportError('DLL load failed while importing xllamacpp')"
CRASH_SOURCE = "import os; os.write(2, b'noise\\n' * 50000 + b'bad \\xff CPU\\n'); os.kill(os.getpid(), 9)"


@pytest.fixture
def hub(services, monkeypatch):
    serve_default_model(services, monkeypatch)
    return services


def ask_local_model(model_name):
    return run_cli("--provider", "local", "--model", model_name, "Hi")


def test_model_is_downloaded_once_and_load_failure_is_reported(hub):
    result = run_cli("Hi")
    assert "SmolLM3-Q4_K_M is a one-time download of 3 MB" in result.stderr
    assert "could not be loaded (exit status 1: " in result.stderr
    assert "invalid magic characters" in result.stderr  # from llama.cpp's stderr
    assert find_installed_model("").read_bytes() == INVALID_MODEL_CONTENT
    hub.requests.clear()
    assert "SmolLM3" in run_cli("/model").stdout
    assert run_cli("Hi").status == 1
    assert hub.requests == []


def test_terminal_asks_before_downloading_fallback(hub, terminal):
    hub.overrides[DEFAULT_MODEL_URL_PREFIX] = Response("", 403)
    hub.overrides["huggingface.co/api/models"] = make_repository_response([])
    hub.overrides["huggingface.co/HuggingFaceTB"] = make_file_response()
    chat = terminal("Hi", use_fake_model=False, columns=150)
    chat.wait_for("Download it now? [yes / no]")
    assert "SmolLM3-3B is a one-time download" in chat.text
    chat.send_keys("n\r")
    assert chat.wait_for_exit() == 1
    assert not get_models_directory().exists()


def test_killed_download_installs_nothing(hub):
    def kill_on_download(request):
        if request.method == "GET":
            process.kill()
        return make_file_response()

    hub.overrides[DEFAULT_MODEL_URL_PREFIX] = kill_on_download
    process = subprocess.Popen([CLI_PATH, "Hi"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert process.wait(60) == -signal.SIGKILL
    assert find_installed_model(DEFAULT_MODEL) is None
    hub.overrides[DEFAULT_MODEL_URL_PREFIX] = make_file_response()
    run_cli("Hi")
    assert find_installed_model(DEFAULT_MODEL).read_bytes() == INVALID_MODEL_CONTENT


def test_unreachable_hub_is_reported(hub):
    hub.overrides[DEFAULT_MODEL_URL_PREFIX] = Response(None)
    assert "The model hub is unreachable" in run_cli("Hi").stderr


def test_invalid_model_name_is_usage_error(hub):
    result = ask_local_model("missing.gguf")
    assert result.status == 2
    assert "neither a GGUF file nor a hub name" in result.stderr


def encode_safetensors(tensor_name, values):
    """Return a safetensors file with the float32 `values` as the BF16 tensor `tensor_name`."""
    data = (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
    entry = {"dtype": "BF16", "shape": values.shape, "data_offsets": [0, len(data)]}
    header = json.dumps({tensor_name: entry}).encode()
    return len(header).to_bytes(8, "little") + header + data


def build_checkpoint_files(weights):
    """Return the files, by name, of a minimal SmolLM3 checkpoint whose two shards each hold `weights`."""
    size_keys = ["max_position_embeddings", "hidden_size", "intermediate_size", "rope_theta", "rms_norm_eps"]
    count_keys = ["num_hidden_layers", "num_attention_heads", "num_key_value_heads"]
    config = {"model_type": "smollm3", "dtype": "bfloat16", "bos_token_id": 1, "eos_token_id": 1}
    config |= dict.fromkeys(size_keys, 32)
    config |= dict.fromkeys(count_keys, 1)
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]},
        "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]},
        "added_tokens": [
            {"id": 2, "content": "<end>", "special": True},
            {"id": 3, "content": "<think>", "special": False},
        ],
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b"{}",
        "chat_template.jinja": b"made up",
        "model-00001-of-00002.safetensors": encode_safetensors("model.embed_tokens.weight", weights),
        "model-00002-of-00002.safetensors": encode_safetensors("model.layers.0.mlp.up_proj.weight", weights),
    }


def test_sharded_checkpoint_is_converted_if_gguf_is_unavailable(hub):
    weights = np.random.default_rng(0).uniform(-1, 1, (4, 32)).astype(np.float32)
    files = build_checkpoint_files(weights)
    hub.overrides[DEFAULT_MODEL_URL_PREFIX] = Response("", 403)
    hub.overrides["api/models"] = make_repository_response(files)
    for file_name, content in files.items():
        hub.overrides[f"main/{file_name}"] = make_file_response(content)
    assert "made from the checkpoint" in run_cli("Hi").stderr

    model_path = find_installed_model("")
    assert smollm3.is_smollm3_file(model_path)
    assert list(model_path.parent.glob("*.partial")) == []
    reader = gguf.GGUFReader(model_path)
    assert reader.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "<end>", "<think>"]
    assert reader.fields["tokenizer.ggml.token_type"].contents() == [1, 1, 3, 4]
    assert [(tensor.name, tensor.tensor_type.name) for tensor in reader.tensors] == [
        ("token_embd.weight", "Q8_0"),
        ("blk.0.ffn_up.weight", "Q4_0"),
    ]
    for tensor, tolerance in zip(reader.tensors, (0.02, 0.15), strict=True):
        assert gguf.dequantize(tensor.data, tensor.tensor_type) == pytest.approx(weights, abs=tolerance)


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        (MISSING_DLL_SOURCE, "DLL load failed while importing xllamacpp); install the Microsoft Visual C++"),
        (CRASH_SOURCE, "noise | bad \ufffd CPU)"),
    ],
)
def test_runtime_failure_is_reported_before_download(hub, tmp_path, monkeypatch, source, expected_message):
    install_fake_module("xllamacpp", source, tmp_path, monkeypatch)
    result = run_cli("Hi")
    assert result.status == 1
    assert hub.requests == []
    assert "The embedded server cannot start" in result.stderr
    assert expected_message in result.stderr


def test_runtime_failure_is_not_attributed_to_model_file(tmp_path, monkeypatch):
    install_fake_module("xllamacpp", MISSING_DLL_SOURCE, tmp_path, monkeypatch)
    (tmp_path / "model.gguf").write_bytes(INVALID_MODEL_CONTENT)
    result = ask_local_model("model.gguf")
    assert "DLL load failed" in result.stderr
    assert "GGUF" not in result.stderr


@pytest.mark.parametrize("status", [401, 403])
def test_gated_model_error_suggests_login(hub, status):
    hub.overrides["huggingface.co/made"] = Response("", status, {"X-Error-Code": "GatedRepo"})
    assert "is a gated model; log in" in ask_local_model("made/up/model.gguf").stderr


@pytest.mark.parametrize(
    ("quantization", "expected_file_name"),
    [("Q4_K_M", "up-Q4_K_M.gguf"), ("q4_k", "up-Q4_K.gguf"), ("F16", "model.f16.gguf")],
)
def test_quantization_tag_selects_file(hub, quantization, expected_file_name):
    file_names = ["mmproj-F16.gguf", "up-BF16.gguf", "up-Q4_K_M.gguf", "up-Q4_K.gguf", "model.f16.gguf"]
    hub.overrides["api/models"] = make_repository_response(file_names)
    hub.overrides[f"main/{expected_file_name}"] = make_file_response()
    ask_local_model(f"made/up:{quantization}")
    assert find_installed_model(f"made/up:{quantization}").name == expected_file_name
    assert find_installed_model(f"made/up/{expected_file_name}").read_bytes() == INVALID_MODEL_CONTENT


def test_missing_quantization_lists_available_files(hub):
    hub.overrides["api/models"] = make_repository_response(["README.md", "up-Q8_0.gguf"])
    result = ask_local_model("made/up:Q4_K_M")
    assert "made/up has no single-file Q4_K_M model; choose among up-Q8_0.gguf." in result.stderr


def test_unwritable_model_directory_is_not_reported_as_full(hub):
    get_models_directory().parent.mkdir(parents=True)
    get_models_directory().touch()
    assert "(Not a directory); check that it is a writable directory" in run_cli("Hi").stderr
