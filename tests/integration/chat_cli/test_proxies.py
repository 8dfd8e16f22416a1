"""Model requests through proxies that serve them, reject them or must be bypassed."""

import socket
from typing import override

import pytest

from chat_cli import Session
from tests.fakes.http import RecordingHandler
from tests.fakes.proxies import RejectingProxy, SocksHandler, set_only_proxy
from tests.helpers import get_answer, get_error_message


@pytest.fixture(autouse=True)
def zero_backoff(monkeypatch):
    monkeypatch.setattr("chat_cli.models.http.endpoint.BACKOFF_SECONDS", (0,))


def run_turn(base_url):
    """Return the events of one turn in a new session with `base_url`."""
    with Session(base_url=base_url, model="scripted") as session:
        return list(session.ask("Hi"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_loopback_server_bypasses_proxy(model, services, monkeypatch, host, variable):
    set_only_proxy(monkeypatch, variable, services.address)
    assert get_answer(run_turn(f"http://{host}:{model.server_port}/v1")) == "OK."
    assert services.requests == []


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    ("status", "cause"),
    [(403, "refuses to reach example.org"), (407, "wants a login"), (502, "could not reach example.org")],
)
def test_rejection_names_proxy_without_its_password(monkeypatch, scheme, status, cause):
    variable = f"{scheme.upper()}_PROXY"
    with RejectingProxy(status) as proxy:
        set_only_proxy(monkeypatch, variable, f"http://me:hush@127.0.0.1:{proxy.server_port}")
        message = get_error_message(run_turn(f"{scheme}://example.org/v1"))
    assert message.startswith(f"The proxy 127.0.0.1:{proxy.server_port} ({variable}) {cause}")
    assert "hush" not in message


def test_unreachable_proxy_is_named(monkeypatch):
    with socket.socket() as bound_socket:  # never listens, so connections are refused
        bound_socket.bind(("127.0.0.1", 0))
        set_only_proxy(monkeypatch, "HTTPS_PROXY", f"127.0.0.1:{bound_socket.getsockname()[1]}")
        assert "(HTTPS_PROXY) is unreachable" in get_error_message(run_turn("https://example.org/v1"))


def test_request_goes_through_socks_proxy(model, monkeypatch):
    model.RequestHandlerClass = SocksHandler
    set_only_proxy(monkeypatch, "ALL_PROXY", f"socks5://127.0.0.1:{model.server_port}")
    assert get_answer(run_turn("http://example.org/v1")) == "OK."
    assert model.destination == "example.org"


def test_failed_socks_handshake_names_proxy(model, monkeypatch):
    class HttpOnlyHandler(RecordingHandler):
        @override
        def handle(self):
            self.request.recv(100)
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    model.RequestHandlerClass = HttpOnlyHandler
    set_only_proxy(monkeypatch, "ALL_PROXY", f"socks5://127.0.0.1:{model.server_port}")
    assert "(ALL_PROXY)" in get_error_message(run_turn("http://example.org/v1"))
