"""Every data service uses the system's proxy and SSL_CERT_FILE, and reports an untrusted certificate."""

import json
import subprocess
import sys

import pytest
import trustme

from chat_tools.http.network import get_proxy
from tests.fakes.services import FakeServices

# The program patches getproxies, which reads the system's proxy settings on Windows and macOS.
PROGRAM = """if True:
    import json, sys, urllib.request
    if sys.argv[1:]:
        urllib.request.getproxies = lambda: {"https": sys.argv[1]}
    from chat_tools import get_forecast, get_quote, search_web
    from chat_tools.declare import ToolError

    def run_tool(tool, argument):
        try:
            return tool(argument).get("note", "OK")
        except ToolError as error:
            return str(error)

    calls = [(get_quote, ["CRM"]), (search_web, "ferries"), (get_forecast, "Oslo")]
    print(json.dumps([run_tool(*call) for call in calls]))
"""
API_KEY = "made-up-weather-key"


@pytest.fixture(autouse=True)
def environment(services, home, monkeypatch):
    """Enables OpenWeatherMap, and leaves SSL_CERT_FILE as the only certificate variable."""
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", API_KEY)
    monkeypatch.delenv("CURL_CA_BUNDLE")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")


def run_tools(*system_proxy):
    """Return each tool's note or error, from a new process that uses `system_proxy` if it is given."""
    command = [sys.executable, "-c", PROGRAM, *system_proxy]
    process = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_system_proxy_and_ssl_cert_file_reach_every_service(services, tmp_path, monkeypatch):
    with FakeServices(tmp_path) as system_proxy:
        monkeypatch.setenv("SSL_CERT_FILE", system_proxy.environment["SSL_CERT_FILE"])
        assert run_tools(system_proxy.address)[:2] == ["OK", "OK"]
    for host in ("finance.yahoo.com", "duckduckgo", "open-meteo", "openweathermap"):
        assert system_proxy.find_requests(host)
    assert services.connections == []  # the proxy in the environment


def test_untrusted_certificate_names_the_remedy(tmp_path, monkeypatch):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    errors = " ".join(run_tools())
    for name in ("Yahoo Finance", "Web search", "OpenWeatherMap", "Open-Meteo"):
        assert f"{name}'s certificate is not trusted; set SSL_CERT_FILE" in errors
    assert API_KEY not in errors


@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_unusable_ssl_cert_file_is_named(tmp_path, monkeypatch, content):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert [error for error in run_tools() if "SSL_CERT_FILE" not in error] == []


def test_no_proxy_excludes_a_host(services, monkeypatch):
    monkeypatch.setenv("no_proxy", "example.org")
    assert get_proxy("https://a.example.org/") is None
    assert get_proxy("https://example.com/") == services.address
