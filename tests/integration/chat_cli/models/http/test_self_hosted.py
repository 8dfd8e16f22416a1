"""Self-hosted servers: the API key, model selection and Ollama's context window."""

import pytest

from chat_cli import Session
from chat_cli.models.providers import PRESETS
from tests.fakes.http import Response
from tests.fakes.model import encode_sse, make_delta_chunk
from tests.helpers import get_answer, get_error_message


@pytest.mark.parametrize("provider", ["vllm", "llamacpp", "ollama"])
def test_self_hosted_server_receives_generic_key(model, monkeypatch, provider):
    monkeypatch.setitem(PRESETS, provider, PRESETS[provider]._replace(base_url=model.url))
    monkeypatch.setenv("CHAT_CLI_API_KEY", "made-up-key-2")
    with Session(provider=provider) as session:
        assert get_answer(session.ask("Hi")) == "OK."
    assert {request.headers["authorization"] for request in model.requests} == {"Bearer made-up-key-2"}


def test_model_selection_skips_embedding_models(new_session, model):
    model.listed_models = [{"id": "text-embedding-nomic"}, {"id": "chat-model"}]
    list(new_session(model="").ask("Hi"))
    assert model.bodies[0]["model"] == "chat-model"


def test_ollama_without_models_suggests_pull_and_recovers(new_session, model):
    model.listed_models = None
    session = new_session(provider="ollama", model="")
    assert "ollama pull" in get_error_message(session.ask("Hi"))
    model.listed_models = [{"id": "all-minilm"}, {"id": "chat-model"}]
    assert get_answer(session.ask("Hi")) == "OK."
    assert model.bodies[0]["model"] == "chat-model"


def test_ollama_without_token_count_uses_estimate(new_session, model):
    session = new_session(provider="ollama")
    assert "over the 4,096 tokens that Ollama reads" in get_error_message(session.ask("1234 " * 800))
    model.extra_routes["/api/ps"] = Response(
        {"models": [{"name": "scripted:latest", "context_length": 32768}]}
    )
    assert get_answer(session.ask("1234 " * 800)) == "OK."
    assert len(model.bodies) == 1


def test_reply_to_truncated_prompt_is_an_error(new_session, model):
    usage_chunk = {"choices": [], "usage": {"prompt_tokens": 4096, "completion_tokens": 1}}
    model.enqueue_replies(
        Response(encode_sse(make_delta_chunk("stop", content="Huh?"), usage_chunk, "[DONE]"))
    )
    assert "over the 4,096 tokens" in get_error_message(new_session(provider="ollama").ask("Hi"))
