"""A fake of every external service: an HTTP proxy that terminates TLS and forwards nothing.

The unmodified program reaches it through the standard proxy and certificate environment variables.
"""

import ssl
import time
from typing import override
from urllib.parse import parse_qs

import trustme

from tests.fakes import markets, weather
from tests.fakes.http import FakeServer, RecordingHandler, Response

SEARCH_RESULT_TEMPLATE = """<div class="links_main links_deep result__body">
<h2><a href="https://example.org/{0}">Made-up result {0}</a></h2>
<a href="https://example.org/{0}">A made-up page about {1}.</a></div>"""


class TunnelHandler(RecordingHandler):
    """Accepts CONNECT, then serves the tunnelled HTTPS requests as the target host."""

    def do_CONNECT(self):
        """Accept the tunnel, and switch the connection to TLS with a certificate for the requested host."""
        self.server.connections.append(self.path)
        self.send_response(200)
        self.end_headers()
        host = self.path.partition(":")[0]
        self.request = self.server.get_tls_context(host).wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    @override
    def finish(self):
        super().finish()
        self.request.close()


class FakeServices(FakeServer):
    """The proxy. A process reaches it by setting the variables in `environment`."""

    handler_class = TunnelHandler

    def __init__(self, certificate_directory):
        super().__init__()
        self._certificate_authority = trustme.CA()
        self._tls_contexts = {}
        certificate_path = str(certificate_directory / "fake-ca.pem")
        self._certificate_authority.cert_pem.write_to_path(certificate_path)
        self.environment = {
            **dict.fromkeys(["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"], self.address),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
            **dict.fromkeys(["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"], certificate_path),
        }
        self.reset()

    def reset(self):
        """Clear the recorded requests and connections, the per-URL response overrides and the delay."""
        self.requests.clear()
        self.connections = []  # the "host:port" of each CONNECT request
        self.overrides = {}  # a substring of host + path → a Response, or a function of the request
        self.delay_seconds = 0  # seconds before each response that is not overridden

    def get_tls_context(self, host):
        """Return a server context with a certificate for `host`, which is issued on first use."""
        if host not in self._tls_contexts:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self._certificate_authority.issue_cert(host).configure_cert(context)
            self._tls_contexts[host] = context
        return self._tls_contexts[host]

    def find_requests(self, url_substring):
        """Return the received requests whose host and path contain `url_substring`."""
        return [request for request in self.requests if url_substring in request.host + request.path]

    @override
    def respond(self, request):
        """Return the response in `overrides` whose key occurs in the URL, or else the fake service's own.

        Only the latter is delayed by `delay_seconds`.
        """
        url = request.host + request.path
        for url_substring, response in self.overrides.items():
            if url_substring in url:
                return response(request) if callable(response) else response
        time.sleep(self.delay_seconds)
        if request.host == "fc.yahoo.com":
            cookie = "A3=made-up; Domain=.yahoo.com; Path=/; Max-Age=31536000"
            return Response("", 404, {"Set-Cookie": cookie})
        if "getcrumb" in url:
            return Response("made-up-crumb")
        routes = {**markets.ROUTES, **weather.ROUTES, "html.duckduckgo.com": _respond_to_search}
        for url_substring, handle_request in routes.items():
            if url_substring in url:
                return handle_request(request)
        return Response("<html></html>", 200 if request.host.endswith("yahoo.com") else 404)


def _respond_to_search(request):
    """Return a DuckDuckGo HTML page with seven made-up results for the query in `request`."""
    query = request.query.get("q") or parse_qs(request.data.decode())["q"][0]
    results = "".join(SEARCH_RESULT_TEMPLATE.format(number, query) for number in range(1, 8))
    return Response(f"<html><body>{results}</body></html>")
