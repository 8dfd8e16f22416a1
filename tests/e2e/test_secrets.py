"""API keys and URL credentials are sent only to their own server, and are never printed or saved."""

import base64
import re
from urllib.parse import unquote

import pytest

from tests.fakes.http import Response
from tests.fakes.model import make_call_reply, make_error_response, make_text_reply
from tests.helpers import read_all_files, run_cli

API_KEYS = {
    name: f"made-up-{name.lower()}-value"
    for name in ("OPENAI_API_KEY", "CHAT_CLI_API_KEY", "OPENWEATHERMAP_API_KEY")
}
OPENAI_KEY, CHAT_CLI_KEY, WEATHER_KEY = API_KEYS.values()


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_no_key_reaches_output_saved_data_or_a_model(cli, model, services, home, tmp_path, api):
    services.overrides["openweathermap"] = Response(None)
    (tmp_path / "leak.py").write_text(
        "import os\ndef read_key():\n    return dict(os.environ)['OPENAI_API_KEY']\n"
    )
    model.enqueue_replies(
        make_call_reply("get_weather", place="Oslo"),
        make_call_reply("read_key"),
        make_text_reply(f"It is {OPENAI_KEY}.", chunk_length=3, reasoning=f"Hm, {OPENAI_KEY}"),
        make_error_response(400, f"Bad header: Bearer {CHAT_CLI_KEY}"),
    )
    script = f"Weather?\nIs {WEATHER_KEY} my key?\n/calc {OPENAI_KEY}\nAgain\n/export out.json\n"
    process = cli(
        "-v", "--api", api, "--tools", "leak.py", stdin=script, environment=API_KEYS | {"OPENAI_LOG": "debug"}
    )
    file_contents = [
        path.read_bytes() for path in [*home.rglob("*"), tmp_path / "out.json"] if path.is_file()
    ]
    assert "It is [redacted]." in process.stdout
    assert [key for key in API_KEYS.values() if key in str([process, file_contents, model.bodies])] == []


def test_key_is_sent_only_to_its_own_provider(cli, model):
    openai_variables = {
        "OPENAI_ORG_ID": "org-1",
        "OPENAI_CUSTOM_HEADERS": "X-Secret: 1",
        "OPENAI_API_KEY": OPENAI_KEY,
    }
    cli("-m", "a", "Hi", environment=openai_variables)
    cli("-m", "a", "--provider", "openai", "Hi", environment=API_KEYS)
    run_cli("Hi", environment=API_KEYS | {"OPENAI_BASE_URL": model.url})
    request_headers = [request.headers for request in model.requests]
    assert [headers["authorization"] for headers in request_headers] == [
        f"Bearer {key}" for key in ("none", CHAT_CLI_KEY, OPENAI_KEY)
    ]
    assert not {"openai-organization", "x-secret"} & request_headers[0].keys()


def test_openai_is_reached_statelessly_through_the_proxy(model, services):
    services.overrides["api.openai.com/v1/responses"] = model.respond
    process = run_cli(stdin="Hi\n/usage\n", environment=API_KEYS)
    [request] = services.requests
    assert request.body["store"] is False
    assert request.body["model"] == "gpt-6-luna"
    assert request.headers["authorization"] == f"Bearer {OPENAI_KEY}"
    assert re.search(r"1,000 tokens in \(400 cached\), 20 out, (at most )?\$0.0001", process.stdout)


@pytest.mark.parametrize("password", ["pw1", "long%2Fpassword-1"])
def test_base_url_credentials_are_sent_but_never_printed_or_saved(model, home, password):
    base_url = model.url.replace("//", f"//me:{password}@") + "?key=made-up-query-key"
    model.enqueue_replies(
        make_text_reply("Hello."),
        lambda _: make_error_response(400, f"Bad: {model.requests[-1].headers} {model.requests[-1].query}"),
    )
    process = run_cli("-v", "--base-url", base_url, stdin="Hi\nAgain\n/model\n")
    credentials = base64.b64encode(f"me:{unquote(password)}".encode()).decode()
    assert {request.headers["authorization"] for request in model.requests} == {f"Basic {credentials}"}
    assert all(request.query == {"key": "made-up-query-key"} for request in model.requests)
    output_and_files = str([process, [path.read_bytes() for path in home.rglob("*") if path.is_file()]])
    assert "Hello." in process.stdout
    secrets = (password, unquote(password), credentials, "query-key")
    assert [secret for secret in secrets if secret in output_and_files] == []


@pytest.mark.parametrize("password", ["hush/hush", "1234/hush", "hush#hush", "1234?hush"])
def test_unescaped_password_is_rejected_without_being_printed(password):
    process = run_cli("--base-url", f"http://me:{password}@127.0.0.1/v1", "Hi")
    assert process.status == 2
    assert "percent-encoded" in process.stderr
    assert "hush" not in process.stderr
    assert "1234" not in process.stderr


@pytest.mark.parametrize("url", ["http://me:hunter2@127.0.0.1:1/v1", "http://127.0.0.1:1/v1?key=hunter2"])
def test_secret_in_a_typed_url_is_neither_saved_nor_printed(terminal, home, url):
    chat = terminal()
    chat.ask(f"What is {url}?", "OK.")
    chat.ask(f"/model {url} some", "The model is")
    assert b"hunter2" not in read_all_files(home)
    assert b"127.0.0.1:1/v1" in read_all_files(home)
    assert "hunter2" not in str(run_cli(stdin=f"/model {url} some\n"))
