"""Fake HTTP and SOCKS proxies. None of them forwards a request."""

from typing import override

from tests.fakes.http import FakeServer, RecordingHandler, Response


class RejectingHandler(RecordingHandler):
    do_CONNECT = RecordingHandler.do_GET


class RejectingProxy(FakeServer):
    """Responds to every request, including CONNECT, with the HTTP error `status`."""

    handler_class = RejectingHandler

    def __init__(self, status=403):
        self.status = status
        super().__init__()

    @override
    def respond(self, request):
        return Response("<html>Not allowed</html>", self.status)


class SocksHandler(RecordingHandler):
    """Accepts a SOCKS5 connection, stores its host in `server.destination`, and then acts as that host."""

    @override
    def handle(self):
        _version, method_count = self.rfile.read(2)
        self.rfile.read(method_count)
        self.wfile.write(b"\5\0")  # no authentication
        *_, host_length = self.rfile.read(5)
        self.server.destination = self.rfile.read(host_length).decode()
        self.rfile.read(2)  # the port
        self.wfile.write(b"\5\0\0\1" + bytes(6))  # success, with an all-zero IPv4 address and port
        super().handle()


def set_only_proxy(monkeypatch, variable, address):
    """Set the proxy `variable` to `address`, and unset those that the `services` fixture sets."""
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    monkeypatch.setenv(variable, address)
