"""The base of the fake servers: a threaded HTTP server on loopback that records its requests."""

import json
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, override
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class ReceivedRequest:
    method: str
    host: str
    path: str
    query: dict
    headers: dict
    data: bytes

    @property
    def body(self):
        """`data`, parsed as JSON."""
        return json.loads(self.data)


@dataclass
class Response:
    """An HTTP response whose `content` is bytes, text, JSON data, or an iterator of bytes to stream.

    None, as `content` or as one of its chunks, closes the connection at that point.
    """

    content: Any
    status: int = 200
    headers: dict = field(default_factory=dict)


class RecordingHandler(BaseHTTPRequestHandler):
    """Records each request in `server.requests` and sends the result of `server.respond`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        """Record the request, of any method, in `server.requests`, and send `server.respond`'s result."""
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        content_length = int(headers.get("content-length", 0))
        data = self.rfile.read(content_length)
        if len(data) < content_length:
            raise ConnectionError(f"the client disconnected after {len(data)} of {content_length} bytes")
        host = headers.get("host", "")
        request = ReceivedRequest(
            self.command, host, unquote(url.path), dict(parse_qsl(url.query)), headers, data
        )
        self.server.requests.append(request)
        self._write_response(self.server.respond(request))

    do_POST = do_HEAD = do_GET

    def _write_response(self, response):
        """Send the Response `response`: a dict or list as JSON, text or bytes as is, an iterator in chunks.

        If its content is None, close the connection without sending anything.
        """
        content = response.content
        if content is None:
            self.close_connection = True
            return
        content_type = "text/html"
        if isinstance(content, dict | list):
            content = json.dumps(content)
            content_type = "application/json"
        if isinstance(content, str):
            content = content.encode()
        if isinstance(content, bytes):
            default_headers = {"Content-Type": content_type, "Content-Length": len(content)}
        else:
            default_headers = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
        self.send_response(response.status)
        for name, value in (default_headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        if isinstance(content, bytes):
            self.wfile.write(content)
        else:
            self._write_chunks(content)

    def _write_chunks(self, chunks: Iterable[bytes | None]):
        """Write `chunks` as the response body in HTTP chunked encoding, then the terminating chunk.

        A None chunk closes the connection with the body unterminated, to simulate a dropped stream.
        """
        for chunk in chunks:
            if chunk is None:
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    @override
    def log_message(self, *_):
        """Disable the access log."""


class FakeServer(ThreadingHTTPServer):
    """Serves on a free port once constructed. `disconnect_count` counts the clients that left early."""

    request_queue_size = 128
    block_on_close = False
    handler_class = RecordingHandler

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.handler_class)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.disconnect_count = 0
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def respond(self, request):
        """Return the Response to `request`, a ReceivedRequest."""
        raise NotImplementedError

    @override
    def handle_error(self, request, client_address):
        """Count the current exception in `disconnect_count` if it is an OSError, or else print it."""
        if isinstance(sys.exception(), OSError):
            self.disconnect_count += 1
        else:
            super().handle_error(request, client_address)

    @override
    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
