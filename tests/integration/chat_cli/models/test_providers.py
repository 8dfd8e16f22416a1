"""Each hosted provider's preset, against a fake server that enforces the provider's known restrictions."""

import json
from urllib.parse import urlsplit

import jsonschema
import pytest

from chat_cli import Session
from chat_cli.events import Notice, ToolResult
from chat_cli.models.providers import PRESETS
from tests.fakes.http import Response
from tests.fakes.model import (
    FakeModelServer,
    encode_sse,
    make_call_reply,
    make_delta_chunk,
    make_error_response,
    make_json_calls_reply,
    make_text_reply,
)
from tests.fakes.rules import find_unions, find_violations
from tests.helpers import filter_events, get_answer, get_error_message

HOSTED_PROVIDERS = [name for name, preset in PRESETS.items() if preset.model]
CALCULATE_REPLY = make_call_reply("calculate", expression="6*7")
ANSWER_REPLY = make_text_reply("42")
# Maps a scenario's name to its session options and scripted replies.
SCENARIOS = {
    "native": ({}, [CALCULATE_REPLY, ANSWER_REPLY]),
    "forced": ({"tool_choice": "calculate"}, [CALCULATE_REPLY, ANSWER_REPLY]),
    "two-step": (
        {"strategy": "two-step"},
        [
            make_call_reply("choose_tool", thought="A sum.", tool="calculate"),
            CALCULATE_REPLY,
            make_call_reply("choose_tool", thought="Done.", tool="final_answer"),
            ANSWER_REPLY,
        ],
    ),
    "guided": ({"strategy": "guided"}, [make_text_reply('calculate("6*7")')]),
}


def find_rejection(provider, body):
    """Return the error response that `provider` would send for the request `body`, or None."""
    format_type = body.get("response_format", {}).get("type")
    if provider == "deepseek":
        is_thinking = body.pop("thinking", None) != {"type": "disabled"}
        if is_thinking and "tool_choice" in body:
            return make_error_response(400, "Thinking mode does not support this tool_choice")
        if format_type == "json_schema":
            return make_error_response(400, "This response_format type is unavailable now")
    if format_type == "json_object" and "json" not in str(body["messages"]).lower():
        return make_error_response(400, "Prompt must contain the word 'json'")
    if provider == "anthropic" and format_type:
        return make_error_response(400, "response_format.json_schema.strict: Field required")
    if provider != "groq" and find_unions(body.get("tools")):
        return make_error_response(400, "schema specified other fields alongside any_of")
    if provider == "mistral" and "stream_options" in body:
        return Response({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}, 422)
    if violations := find_violations(body):
        return make_error_response(400, str(violations))
    return None


def measure_turn_usage(session):
    """Run one turn in `session` and return its Usage."""
    *_, answer = session.ask("Hi")
    return answer.usage


@pytest.fixture
def hosted_session(services, monkeypatch):
    """A factory of sessions at a provider's real URL, which the fake proxy routes to a scripted model.

    The test fails if the provider would have rejected any request.
    """
    with FakeModelServer(validate_requests=False) as model:

        def create_session(provider, *replies, **options):
            def respond(request):
                if rejection := find_rejection(provider, request.body):
                    model.violations.append(rejection)
                    return rejection
                return model.respond(request)

            preset = PRESETS[provider]
            monkeypatch.setenv(preset.key_variable, "made-up-key-1")
            services.overrides[urlsplit(preset.base_url).hostname] = respond
            model.enqueue_replies(*replies)
            if "base_url" in options:
                return Session(**options)
            return Session(provider=provider, **options)

        yield create_session
    assert model.violations == []


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("provider", HOSTED_PROVIDERS)
def test_provider_accepts_every_request(hosted_session, provider, scenario):
    options, replies = SCENARIOS[scenario]
    with hosted_session(provider, *replies, **options) as session:
        events = list(session.ask("6 times 7?"))
    assert [result.ok for result in filter_events(ToolResult, events)] == [True]
    assert get_answer(events).endswith("42")
    assert filter_events(Notice, events) == []


def test_provider_is_detected_from_base_url(hosted_session):
    options = {
        "base_url": "https://api.deepseek.com/v1",
        "model": "deepseek-flash",
        "tool_choice": "required",
    }
    with hosted_session("deepseek", CALCULATE_REPLY, ANSWER_REPLY, **options) as session:
        assert get_answer(session.ask("6 times 7?")) == "42"


def test_response_format_falls_back_from_schema_to_object_to_prompt(new_session, model):
    format_rejection = make_error_response(400, "This response_format type is unavailable now")
    calls_json = make_json_calls_reply(("calculate", {"expression": "6*7"})).text
    model.enqueue_replies(
        make_error_response(400, "No tool_choice here"),
        format_rejection,
        format_rejection,
        make_text_reply(f"Sure:\n```json\n{calls_json}\n```\nDone."),
        ANSWER_REPLY,
    )
    assert get_answer(new_session(tool_choice="calculate").ask("6 times 7?")) == "42"
    format_types = [body.get("response_format", {}).get("type") for body in model.bodies[1:4]]
    assert format_types == ["json_schema", "json_object", None]
    assert '"const":"calculate"' in model.bodies[3]["messages"][-1]["content"]


def test_groq_schema_accepts_null_for_optional_parameters(hosted_session, services):
    with hosted_session("groq", make_call_reply("get_time", place=None)) as session:
        assert [result.ok for result in filter_events(ToolResult, session.ask("Time?"))] == [True]
    optional_count = 0
    for tool in services.find_requests("groq")[0].body["tools"]:
        schema = tool["function"]["parameters"]
        for name, property_schema in schema["properties"].items():
            is_optional = name not in schema.get("required", ())
            optional_count += is_optional
            assert jsonschema.Draft202012Validator(property_schema).is_valid(None) == is_optional
    assert optional_count > 3


def test_groq_behind_gateway_is_detected_from_error(session, model):
    model.enqueue_replies(
        make_error_response(400, "errors: [`/place`: expected string, but got null]", code="tool_use_failed")
    )
    assert get_answer(session.ask("Time?")) == "OK."
    assert ['"null"' in json.dumps(body["tools"]) for body in model.bodies] == [False, True]


# OpenRouter reports the cost in its reply, so it needs no price.
@pytest.mark.parametrize("provider", [name for name in HOSTED_PROVIDERS if name != "openrouter"])
def test_default_model_has_price(hosted_session, provider):
    with hosted_session(provider) as session:
        assert 0 < measure_turn_usage(session).cost < 0.01


def test_cached_tokens_cost_less_and_unknown_model_has_no_price(hosted_session):
    with hosted_session("openai") as session:
        cost = measure_turn_usage(session).cost
        assert cost == pytest.approx((600 * 0.10 + 400 * 0.01 + 20 * 0.50) / 1e6)
        session.use_model(model="made-up")
        assert measure_turn_usage(session).cost is None


@pytest.mark.parametrize(
    ("address", "path", "query"),
    [
        ("x.openai.azure.com", "/openai/v1/responses", {}),
        ("x.services.ai.azure.com/", "/openai/v1/responses", {}),
        ("x.cognitiveservices.azure.com/openai/v1/", "/openai/v1/responses", {}),
        (
            "x.openai.azure.com/openai/v1?api-version=preview",
            "/openai/v1/responses",
            {"api-version": "preview"},
        ),
        (
            "x.openai.azure.com/openai/responses?api-version=2025",
            "/openai/responses",
            {"api-version": "2025"},
        ),
        (
            "x.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21",
            "/openai/deployments/d/chat/completions",
            {"api-version": "2024-10-21"},
        ),
    ],
)
def test_azure_is_detected_from_base_url(model, services, monkeypatch, address, path, query):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key-3")
    services.overrides["azure.com"] = model.respond
    with Session(base_url=f"https://{address}", model="d") as session:
        assert get_answer(session.ask("Hi")) == "OK."
    [request] = services.requests
    assert request.path == path
    assert request.query == query
    assert request.headers["api-key"] == "made-up-key-3"
    assert request.headers["authorization"] == "Bearer made-up-key-3"


def test_azure_key_is_not_sent_to_lookalike_host(model, services, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key-3")
    services.overrides["example.org"] = model.respond
    with Session(provider="azure", base_url="https://x.openai.azure.com.example.org", model="d") as session:
        assert get_answer(session.ask("Hi")) == "OK."
    assert "made-up-key-3" not in str(services.requests)


def test_base_url_query_is_preserved(new_session, model):
    assert get_answer(new_session(base_url=f"{model.url}?api-version=1&a=b", model="").ask("Hi")) == "OK."
    assert [request.path for request in model.requests] == ["/v1/models", "/v1/chat/completions"]
    assert all(request.query == {"api-version": "1", "a": "b"} for request in model.requests)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"provider": "anthropic"}, "wrkspc_1"),
        ({"base_url": "https://api.anthropic.com/v1"}, "wrkspc_1"),
        ({"provider": "anthropic", "base_url": "https://api.anthropic.com.example.org/v1"}, None),
        ({"provider": "groq"}, None),
    ],
)
def test_workspace_id_is_sent_only_to_anthropic(model, services, monkeypatch, options, expected):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key-4")
    monkeypatch.setenv("GROQ_API_KEY", "made-up-key-5")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", " wrkspc_1\n")
    services.overrides["api."] = model.respond
    with Session(model="scripted", **options) as session:
        assert get_answer(session.ask("Hi")) == "OK."
    assert [request.headers.get("anthropic-workspace-id") for request in services.requests] == [expected]


@pytest.mark.parametrize(
    ("workspace_id", "response"),
    [
        (
            "",
            make_error_response(
                400, "anthropic-workspace-id is required when authenticating with this API key"
            ),
        ),
        ("wrong", make_error_response(400, "anthropic-workspace-id header must be a valid workspace ID.")),
        ("wrkspc_2", make_error_response(404, "Workspace `wrkspc_2` not found.")),
    ],
)
def test_workspace_error_names_variable(hosted_session, monkeypatch, workspace_id, response):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", workspace_id)
    with hosted_session("anthropic", response) as session:
        assert "set ANTHROPIC_WORKSPACE_ID" in get_error_message(session.ask("Hi"))


def test_gemini_thinking_tokens_are_counted_and_priced(hosted_session):
    def build_reply(completion_tokens):
        usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens, "total_tokens": 600}
        return Response(encode_sse(make_delta_chunk("stop", content="OK.") | {"usage": usage}, "[DONE]"))

    with hosted_session("gemini", build_reply(20), build_reply(500)) as session:
        usage_with_thinking = measure_turn_usage(session)
        usage_without_thinking = measure_turn_usage(session)
    assert usage_with_thinking.output_tokens == 500
    assert usage_with_thinking.cost == usage_without_thinking.cost > 0


@pytest.mark.parametrize(
    ("variables", "expected_host", "expected_variable"),
    [
        (["GOOGLE_API_KEY"], "googleapis.com", "GOOGLE_API_KEY"),
        (["GOOGLE_API_KEY", "GEMINI_API_KEY"], "googleapis.com", "GEMINI_API_KEY"),
        (["GOOGLE_API_KEY", "GROQ_API_KEY"], "groq.com", "GROQ_API_KEY"),
    ],
)
def test_google_api_key_is_gemini_fallback(
    services, monkeypatch, variables, expected_host, expected_variable
):
    for variable in variables:
        monkeypatch.setenv(variable, f"made-up-{variable}")
    services.overrides[expected_host] = make_error_response(401, "Unauthorized")
    with Session() as session:
        assert f"set {expected_variable}" in get_error_message(session.ask("Hi"))
    [request] = services.find_requests(expected_host)
    assert request.headers["authorization"] == f"Bearer made-up-{expected_variable}"


def test_groq_schema_keeps_nested_unions(hosted_session, services):
    with hosted_session("groq") as session:
        list(session.ask("Hi"))
    tools = services.find_requests("groq")[0].body["tools"]
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    validator = jsonschema.Draft202012Validator(functions["convert_currency"]["parameters"])
    assert validator.is_valid({"amount": 5})
    assert validator.is_valid({"amount": "5k"})
