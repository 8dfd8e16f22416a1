"""Fakes of the model hub: a server that supports Xet storage, and overrides for FakeServices."""

import random
import threading
import time
from typing import override

from tests.fakes.http import FakeServer, Response

DEFAULT_MODEL_URL_PREFIX = "huggingface.co/ggml-org"
INVALID_MODEL_CONTENT = b"made-up bytes, not a model" * 100_000
FILE_HEADERS = {"X-Repo-Commit": "0" * 40, "ETag": '"made-up"'}

XET_CHUNKS = [random.Random(seed).randbytes(65_536) for seed in range(16)]
XET_FILE_CONTENT = b"".join(XET_CHUNKS)
XET_HASH = "ab" * 32
# A xorb is Xet's container. Each chunk follows a version, its stored size, no compression, and its size.
XORB = b"".join((b"\0" + len(chunk).to_bytes(3, "little")) * 2 + chunk for chunk in XET_CHUNKS)


def make_file_response(content=INVALID_MODEL_CONTENT):
    """Return the model hub's response that serves the bytes `content` over plain HTTP, not Xet storage."""
    return Response(content, headers=FILE_HEADERS)


def make_repository_response(file_names):
    """Return the hub's metadata for a repository that holds `file_names`."""
    return Response({"id": "made/up", "siblings": [{"rfilename": name} for name in file_names]})


def serve_default_model(services, monkeypatch):
    """Make the FakeServices `services` answer downloads of the default model with INVALID_MODEL_CONTENT."""
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    services.overrides[DEFAULT_MODEL_URL_PREFIX] = make_file_response()


class FakeXetHub(FakeServer):
    """Serves XET_FILE_CONTENT as every file, through Xet or plain HTTP.

    If `is_throttled`, a transfer takes almost a minute, and sets `transfer_started` when it begins.
    """

    def __init__(self):
        super().__init__()
        self.overrides = {}  # a substring of a path → a Response
        self.is_throttled = False
        self.transfer_started = threading.Event()

    @override
    def respond(self, request):
        for path_substring, response in self.overrides.items():
            if path_substring in request.path:
                return response
        if "/resolve/" in request.path and request.method == "HEAD":
            xet_headers = {"X-Xet-Hash": XET_HASH, "X-Xet-Refresh-Route": f"{self.address}/token"}
            return Response(XET_FILE_CONTENT, headers=FILE_HEADERS | xet_headers)
        if "/resolve/" in request.path:
            return self._make_transfer_response(XET_FILE_CONTENT, 200)
        if request.path == "/token":
            return self._make_token_response()
        if request.path.startswith("/v1/reconstructions/"):
            return self._make_reconstruction_response(request)
        if request.path == "/xorb":
            return self._make_transfer_response(XORB, 206)
        return Response("", 404)

    def _make_transfer_response(self, content, status):
        """Return a Response of the bytes `content` with HTTP `status`, streamed slowly if `is_throttled`."""
        return Response(self._iter_throttled_chunks(content) if self.is_throttled else content, status)

    def _iter_throttled_chunks(self, content):
        """Yield `content` in 2,000-byte chunks 0.1 s apart, and set `transfer_started` after the first."""
        for offset in range(0, len(content), 2000):
            yield content[offset : offset + 2000]
            self.transfer_started.set()
            time.sleep(0.1)

    def _make_token_response(self):
        """Return a Xet access token, valid for an hour, that names this server as the storage URL."""
        expiry_time = int(time.time()) + 3600
        headers = {
            "X-Xet-Cas-Url": self.address,
            "X-Xet-Access-Token": "t",
            "X-Xet-Token-Expiration": expiry_time,
        }
        return Response({"casUrl": self.address, "accessToken": "t", "exp": expiry_time}, headers=headers)

    def _make_reconstruction_response(self, request):
        """Return the map from the file to the chunks of XORB, or 416 if `request` starts after byte 0."""
        if not request.headers.get("range", "bytes=0-").startswith("bytes=0-"):
            return Response("", 416)
        chunk_range = {"start": 0, "end": len(XET_CHUNKS)}
        source = {
            "url": f"{self.address}/xorb?Signature=signed",
            "url_range": {"start": 0, "end": len(XORB) - 1},
        }
        return Response(
            {
                "offset_into_first_range": 0,
                "terms": [{"hash": XET_HASH, "unpacked_length": len(XET_FILE_CONTENT), "range": chunk_range}],
                "fetch_info": {XET_HASH: [{"range": chunk_range, **source}]},
            }
        )
