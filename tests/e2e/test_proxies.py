"""The model download behind a proxy that rejects it."""

from tests.fakes.proxies import RejectingProxy, set_only_proxy
from tests.helpers import run_cli


def test_rejected_hub_request_names_proxy(monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    with RejectingProxy() as proxy:
        set_only_proxy(monkeypatch, "HTTPS_PROXY", proxy.address)
        assert "(HTTPS_PROXY) refuses to reach the model hub (403" in run_cli("Hi").stderr
