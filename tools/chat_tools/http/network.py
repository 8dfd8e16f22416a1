"""The proxy and certificate configuration that all data services share."""

import os
import re
from functools import cache
from urllib.parse import urlsplit
lazy import ssl
lazy import urllib.request

from chat_tools.declare import ServiceError

CERTIFICATE_REMEDY = "set SSL_CERT_FILE to a PEM file that includes your network's certificate authority"
# As OpenSSL, curl, rustls, and the Windows and macOS trust stores report a failed verification.
CERTIFICATE_ERROR_PATTERN = (
    r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError|curl: \((60|77)\)|invalid peer certificate"
)


def get_proxy(url: str) -> str | None:
    """Return the proxy for `url` from the environment, or else from the Windows or macOS settings."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def get_ca_file() -> str | None:
    """Return the path in SSL_CERT_FILE, or None to leave each HTTP library its default authorities."""
    path = os.environ.get("SSL_CERT_FILE")
    if path:
        _validate_ca_file(path)
    return path or None


@cache
def _validate_ca_file(path: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ServiceError(
            f"SSL_CERT_FILE must name a PEM file of certificates, and {path} is not one."
        ) from None


def is_certificate_error(error: BaseException | None) -> bool:
    """Return whether `error`, or an exception that caused it, is a failed certificate verification."""
    while error is not None:
        if re.search(CERTIFICATE_ERROR_PATTERN, f"{type(error).__name__}: {error}"):
            return True
        error = error.__cause__ or error.__context__
    return False
