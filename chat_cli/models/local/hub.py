"""Translates the exceptions of the model hub's client into ModelErrors with a cause and a remedy."""

import errno
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import httpx2
lazy from huggingface_hub import constants, errors

from chat_cli import network
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.models.http.errors import build_proxy_error, describe_exception

API_KEY_REMEDY = "or set a key such as OPENAI_API_KEY"
LOGIN_REMEDY = "log in with `hf auth login` or HF_TOKEN"
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# hf_xet raises only built-in exception types, so its network errors are identified by their messages.
TRANSFER_ERROR_PATTERN = re.compile(
    r"reqwest|request (middleware )?error|network error|reconstruction|consistency check", re.IGNORECASE
)


class ModelUnavailableError(ModelError):
    """The hub does not serve the model to this user: it is missing, private or gated."""


@contextmanager
def translate_hub_errors(model_name: str, models_directory: Path) -> Iterator[None]:
    """Raise ModelError if the block fails to fetch `model_name` or to store it in `models_directory`."""
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    try:
        yield
    except errors.HFValidationError:
        raise _build_unavailable_error(model_name) from None
    except (httpx2.HTTPError, OSError, RuntimeError, ValueError, LookupError) as error:
        raise _translate_error(error, model_name, models_directory) from None


def _translate_error(error: BaseException, model_name: str, models_directory: Path) -> ModelError:
    """Return the ModelError for `error`, raised while installing `model_name` in `models_directory`."""
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        remedy = f"{LOGIN_REMEDY}, and accept its terms on its hub page"
        return ModelUnavailableError(f"{model_name} is a gated model", remedy, ErrorKind.PERMANENT)
    if status == 401 and "Invalid credentials" in str(error):
        return _build_permanent_error("The model hub refused the access token", LOGIN_REMEDY)
    if status in (401, 403, 404):
        return _build_unavailable_error(model_name)
    if status:
        problem = f"The model hub could not answer (HTTP {status})"
        return _build_permanent_error(problem, f"try again later, {API_KEY_REMEDY}")
    if error_number := _get_storage_errno(error, models_directory):
        return _build_storage_error(error_number, models_directory)
    if isinstance(error, errors.OfflineModeIsEnabled):
        problem = "The model is not downloaded, and HF_HUB_OFFLINE is set"
        return _build_permanent_error(problem, f"unset it, {API_KEY_REMEDY}")
    if "CERTIFICATE" in str(error):
        return _build_permanent_error("The model hub's certificate is not trusted", "check SSL_CERT_FILE")
    is_connect_error = isinstance(error, httpx2.ProxyError | httpx2.ConnectError)
    if is_connect_error and network.describe_proxy(constants.ENDPOINT):
        proxy_reply = str(error) if isinstance(error, httpx2.ProxyError) else ""
        proxy_error = build_proxy_error(constants.ENDPOINT, "the model hub", proxy_reply)
        return _build_permanent_error(proxy_error.problem, proxy_error.remedy)
    if isinstance(error, httpx2.TransportError):
        remedy = f"check the connection, {API_KEY_REMEDY}"
        return _build_permanent_error("The model hub is unreachable", remedy)
    if isinstance(error, ConnectionError) or TRANSFER_ERROR_PATTERN.search(str(error)):
        return _build_transfer_error(str(error))
    cause = re.sub(r"https?://\S+", "[address]", describe_exception(error))  # a URL may be signed
    problem = f"{model_name} could not be installed ({cause})"
    return _build_permanent_error(problem, f"correct that cause, {API_KEY_REMEDY}")


def _get_storage_errno(error: BaseException, directory: Path) -> int | None:
    """Return the errno of `error` if it is a failure to write in `directory`."""
    if match := re.search(
        r"(?:No space left|quota exceeded|too large|Read-only).*\(os error (\d+)\)", str(error)
    ):
        return int(match[1])  # from hf_xet
    if not isinstance(error, OSError):
        return None
    path = Path(str(error.filename))
    is_on_model_path = path.is_relative_to(directory) or directory.is_relative_to(path)
    return error.errno if is_on_model_path or error.errno in DISK_FULL_ERRNOS else None


def _build_transfer_error(message: str) -> ModelError:
    """Return an error with only the HTTP status from `message`, since the rest contains signed URLs."""
    status_match = re.search(r"\(([45]\d\d) [A-Z]", message)
    cause = f"HTTP {status_match[1]}" if status_match else "the connection was lost"
    remedy = "ask again, or set HF_HUB_DISABLE_XET=1 to fetch it by another route"
    return _build_permanent_error(f"The model's download failed ({cause})", remedy)


def _build_storage_error(error_number: int, directory: Path) -> ModelError:
    problem = f"Cannot store the model in {directory} ({os.strerror(error_number)})"
    remedy = "make room" if error_number in DISK_FULL_ERRNOS else "check that it is a writable directory"
    return _build_permanent_error(problem, remedy)


def _build_unavailable_error(model_name: str) -> ModelUnavailableError:
    """Return the error for a `model_name` that the hub does not serve, being unknown or private."""
    remedy = f"check the name, or if it is private, {LOGIN_REMEDY}"
    return ModelUnavailableError(f"The model hub does not serve {model_name}", remedy, ErrorKind.PERMANENT)


def _build_permanent_error(problem: str, remedy: str) -> ModelError:
    """Return a PERMANENT error, so that the download is not retried for each question on stdin."""
    return ModelError(problem, remedy, ErrorKind.PERMANENT)
