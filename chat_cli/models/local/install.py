"""Finds and installs model files. A file is moved to its final path only when it is complete."""

import os
import re
import shutil
import threading
from collections.abc import Generator
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

lazy import huggingface_hub
lazy from filelock import FileLock

from chat_cli import concurrency
from chat_cli.errors import UsageError
from chat_cli.events import AskUser, Event, Notice, Status
from chat_cli.models.base import ErrorKind, ModelError
from chat_cli.models.local.hub import ModelUnavailableError, translate_hub_errors
from chat_cli.settings import APP_DIRECTORIES
from chat_cli.text import format_single_line
lazy from chat_cli.models.local import convert
lazy from chat_cli.models.local.download import DownloadProcess

DEFAULT_MODEL = "ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf"
FALLBACK_CHECKPOINT = "HuggingFaceTB/SmolLM3-3B"  # the same model, for a hub that does not serve that file
WEIGHTS_FILE_PATTERN = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
# The groups are the repository, then either a file or a quantization such as Q4_K_M.
HUB_NAME_PATTERN = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[/:](\w[\w.-]*\.gguf)|:(\w[\w-]*))?")
METADATA_TIMEOUT_SECONDS = 20
STATUS_INTERVAL_SECONDS = 0.2


class DownloadPlan(NamedTuple):
    """The files on the hub from which one model is installed."""

    model_name: str
    repository: str
    file_sizes: dict[str, int]  # bytes by name, of one GGUF file or of a checkpoint's weight files
    repository_files: list[str]  # empty if the model's name specifies its file

    @property
    def total_bytes(self) -> int:
        return sum(self.file_sizes.values())


def get_models_directory() -> Path:
    return APP_DIRECTORIES.user_cache_path / "models"


def get_display_name(model_name: str) -> str:
    """Return the last component of `model_name`, a path or hub name, without any .gguf suffix."""
    separators = r"[/:\\]" if model_name.endswith(".gguf") else r"[/\\]"
    return re.split(separators, model_name)[-1].removesuffix(".gguf")


def find_installed_model(model_name: str) -> Path | None:
    """Return the file of `model_name`, or None if it is not installed. "" means either default model.

    Raises UsageError if `model_name` is neither an existing file nor a hub name.
    """
    if not model_name:
        return find_installed_model(DEFAULT_MODEL) or find_installed_model(FALLBACK_CHECKPOINT)
    user_path = Path(os.path.expanduser(model_name))
    if user_path.is_file():
        return user_path.resolve()
    match = HUB_NAME_PATTERN.fullmatch(model_name)
    if not match or match[1].endswith(".gguf"):
        raise UsageError(
            f"With no key set the model is local, and “{model_name}” is neither a GGUF file nor a hub name "
            f"like {FALLBACK_CHECKPOINT}; fix --model, or set a provider's key."
        )
    repository, _, quantization = match.groups()
    if quantization:
        directory = _get_install_path(repository).parent
        file_name = _select_quantization([path.name for path in directory.glob("*.gguf")], quantization)
        return directory / file_name if file_name else None
    install_path = _get_install_path(model_name)
    return install_path if install_path.exists() else None


def _get_install_path(hub_name: str) -> Path:
    """Return the path at which the model `hub_name` is stored once installed."""
    directory_name = "--".join(re.split("[/:]", hub_name)[:2])
    return get_models_directory() / directory_name / f"{get_display_name(hub_name)}.gguf"


def install_model(hub_name: str, ask_user: AskUser | None) -> Generator[Event, None, Path]:
    """Install `hub_name`, or the default model for "", yielding progress. Return its path.

    `ask_user`, if given, must approve the download. Closing the generator cancels it. Raises ModelError.
    """
    yield Status("looking for the model")
    try:
        plan = concurrency.start_task(lambda: _fetch_download_plan(hub_name or DEFAULT_MODEL)).result()
    except ModelUnavailableError:
        if hub_name:
            raise
        default_name = get_display_name(DEFAULT_MODEL)
        yield Notice(f"The hub does not serve {default_name} here, so it is made from the checkpoint.")
        plan = concurrency.start_task(lambda: _fetch_download_plan(FALLBACK_CHECKPOINT)).result()
    yield Notice(
        f"{get_display_name(plan.model_name)} is a one-time download of {_format_size(plan.total_bytes)}, "
        f"kept in {get_models_directory()}."
    )
    if ask_user and ask_user("Download it now?", ("yes", "no")) != "yes":
        raise ModelError(
            "No model was downloaded",
            "set a key such as OPENAI_API_KEY, or use the commands that /help lists",
        )
    job = _InstallJob(plan)
    future = concurrency.start_task(job.run)
    try:
        while not wait([future], STATUS_INTERVAL_SECONDS).done:
            yield job.status
    finally:
        if not future.done():
            job.cancel()
    return future.result()


def _format_size(byte_count: int) -> str:
    """Return `byte_count` in decimal units, as in "1.9 GB" or "386 MB"."""
    return f"{byte_count / 1e9:.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.0f} MB"


def _fetch_download_plan(hub_name: str) -> DownloadPlan:
    """Ask the hub which files the model `hub_name` needs, and their sizes. Raises ModelError."""
    match = HUB_NAME_PATTERN.fullmatch(hub_name)
    assert match
    repository, file_name, quantization = match.groups()
    with translate_hub_errors(hub_name, get_models_directory()):
        repository_files = [] if file_name else _fetch_file_names(repository)
        if quantization:
            file_name = _require_quantization(repository, repository_files, quantization)
            # It is stored under the file's name, so that naming the file does not download it again.
            hub_name = f"{repository}/{file_name}"
        model_files = [file_name] if file_name else _select_model_files(repository_files)
        file_sizes = {name: _fetch_file_size(repository, name) for name in model_files}
    return DownloadPlan(hub_name, repository, file_sizes, repository_files)


def _fetch_file_names(repository: str) -> list[str]:
    model_info = huggingface_hub.model_info(repository, timeout=METADATA_TIMEOUT_SECONDS)
    return [entry.rfilename for entry in model_info.siblings or ()]


def _fetch_file_size(repository: str, file_name: str) -> int:
    """Return the size of `file_name` in `repository` in bytes, or 0 if the hub does not report it."""
    url = huggingface_hub.hf_hub_url(repository, file_name)
    return huggingface_hub.get_hf_file_metadata(url, timeout=METADATA_TIMEOUT_SECONDS).size or 0


def _filter_single_file_models(file_names: list[str]) -> list[str]:
    """Return the GGUF files in `file_names` that are neither shards nor multimodal projectors."""
    return [name for name in file_names if name.endswith(".gguf") and not re.search("-of-|mmproj", name)]


def _select_quantization(file_names: list[str], quantization: str) -> str | None:
    """Return the shortest of `file_names` that has `quantization` as a whole component, in any case."""
    pattern = re.compile(rf"(?:^|[-._]){re.escape(quantization)}[-.]", re.IGNORECASE)
    return min((name for name in file_names if pattern.search(Path(name).name)), key=len, default=None)


def _require_quantization(repository: str, file_names: list[str], quantization: str) -> str:
    """Return the model with `quantization` among the `file_names` of `repository`, or raise ModelError."""
    model_files = _filter_single_file_models(file_names)
    if file_name := _select_quantization(model_files, quantization):
        return file_name
    available_files = format_single_line(", ".join(model_files))
    remedy = f"choose among {available_files}" if available_files else "name a GGUF repository"
    raise ModelError(f"{repository} has no single-file {quantization} model", remedy, ErrorKind.PERMANENT)


def _select_model_files(file_names: list[str]) -> list[str]:
    """Return one GGUF file from `file_names`, preferably Q4_K_M, or else the checkpoint's weight files."""
    if gguf_files := _filter_single_file_models(file_names):
        return [max(gguf_files, key=lambda name: "q4_k_m" in name.lower())]
    return sorted(filter(WEIGHTS_FILE_PATTERN.fullmatch, file_names)) or ["model.safetensors"]


class _InstallJob:
    """Downloads and converts the model in `plan` on one thread. Another may read `status` and `cancel`."""

    def __init__(self, plan: DownloadPlan) -> None:
        self.status = Status("waiting for another download of this model")
        self._plan = plan
        self._install_path = _get_install_path(plan.model_name)
        self._staging_directory = self._install_path.with_suffix(".partial")
        self._cancel_event = threading.Event()
        self._download_process: DownloadProcess | None = None
        self._completed_bytes = 0  # in completed weight files

    def cancel(self) -> None:
        """Kill any transfer now, and make `run` raise at its next progress update."""
        self._cancel_event.set()
        if self._download_process:
            self._download_process.kill()

    def run(self) -> Path:
        """Install the model unless another process already has, and return its path. Raises ModelError."""
        with translate_hub_errors(self._plan.model_name, get_models_directory()):
            self._install_path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._install_path.with_suffix(".lock")):
                if not self._install_path.exists():
                    staged_path = self._stage_model()
                    with staged_path.open("rb+") as file:
                        os.fsync(file.fileno())
                    staged_path.replace(self._install_path)
                shutil.rmtree(self._staging_directory, ignore_errors=True)
        return self._install_path

    def _stage_model(self) -> Path:
        """Download or convert the GGUF file in the staging directory, and return its path there."""
        self._delete_incomplete_files()
        first_file_name = next(iter(self._plan.file_sizes))
        if first_file_name.endswith(".gguf"):
            return self._download_file(first_file_name)
        for file_name in convert.CONFIG_FILE_NAMES:
            self._download_file(file_name)
        if convert.TEMPLATE_FILE_NAME in self._plan.repository_files:
            self._download_file(convert.TEMPLATE_FILE_NAME)
        if not convert.can_convert(self._staging_directory):
            problem = "Only SmolLM2 and SmolLM3 checkpoints can be converted"
            raise ModelError(problem, "name a GGUF repository", ErrorKind.PERMANENT)
        for file_name, byte_count in self._plan.file_sizes.items():
            self._download_file(file_name)
            self._completed_bytes += byte_count
        output_path = self._staging_directory / "model.gguf"
        on_progress = partial(self._report_progress, "converting")
        convert.convert_checkpoint(self._staging_directory, output_path, on_progress)
        return output_path

    def _delete_incomplete_files(self) -> None:
        """Delete partial downloads, which the hub's client cannot resume. Completed files are reused."""
        for path in self._staging_directory.rglob("*.incomplete"):
            path.unlink()

    def _download_file(self, file_name: str) -> Path:
        """Download `file_name` into the staging directory, and return its path there."""
        plan = self._plan

        def report_file_bytes(byte_count: int) -> None:
            # Configuration files are small, and are not counted in the total.
            self._report_download_progress(byte_count if file_name in plan.file_sizes else 0)

        self._report_download_progress(0)
        self._download_process = DownloadProcess(
            plan.repository, file_name, self._staging_directory, plan.model_name, get_models_directory()
        )
        if self._cancel_event.is_set():  # `cancel` ran while the process was starting
            self._download_process.kill()
        try:
            self._download_process.wait(report_file_bytes)
        finally:
            with suppress(OSError):  # the next run tries again
                self._delete_incomplete_files()  # a killed process leaves its partial file
        return self._staging_directory / file_name

    def _report_download_progress(self, current_file_bytes: int) -> None:
        """Report the fraction downloaded: the completed files plus `current_file_bytes`, of all bytes."""
        downloaded_bytes = self._completed_bytes + current_file_bytes
        self._report_progress("downloading", downloaded_bytes / (self._plan.total_bytes or 1))

    def _report_progress(self, activity: str, fraction: float) -> None:
        """Set `status` to `activity` at `fraction` complete, or raise CancelledError after `cancel`."""
        if self._cancel_event.is_set():
            raise CancelledError
        self.status = Status(f"{activity} {get_display_name(self._plan.model_name)}", min(fraction, 1))
