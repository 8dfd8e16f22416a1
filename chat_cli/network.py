"""Proxy selection: loopback addresses are reached directly, and others through the user's proxy, if any."""

from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
lazy import ssl
lazy from urllib.request import getproxies, proxy_bypass

lazy import httpx2


def is_loopback(url: str) -> bool:
    """Return whether the host of `url` is a loopback or unspecified address, or a localhost name."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0, and users copy it


def build_client_options(url: str) -> dict[str, Any]:
    """Return the options for an httpx2 client of `url`. They disable proxies for a loopback address."""
    if not is_loopback(url):
        return {}
    if urlsplit(url).scheme == "http":
        # Plain HTTP needs no certificates, and they take 25 ms to load. This context trusts none.
        return {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
    return {"trust_env": False, "verify": httpx2.create_ssl_context()}  # SSL_CERT_FILE still applies


def describe_proxy(url: str) -> str:
    """Return the proxy for `url` as "host:port (VARIABLE)", without credentials, or "" if there is none."""
    url_parts = urlsplit(url)
    proxies = getproxies()
    scheme = url_parts.scheme if proxies.get(url_parts.scheme) else "all"
    host_and_port = url_parts.netloc.rpartition("@")[2]
    if not proxies.get(scheme) or is_loopback(url) or proxy_bypass(host_and_port):
        return ""
    url_without_credentials = proxies[scheme].rpartition("@")[2]
    proxy_address = url_without_credentials.rpartition("://")[2].partition("/")[0]
    return f"{proxy_address} ({scheme.upper()}_PROXY)"
