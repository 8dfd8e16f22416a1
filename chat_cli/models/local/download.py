"""Downloads one file from the model hub in a child process, which is killed to cancel the transfer.

hf_xet handles Ctrl-C only on the main thread, and has no public way to stop a transfer. The child runs this
module, reports on stdout, and exits when stdin closes, which happens even if the parent is killed.
"""

import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, override

lazy import huggingface_hub
lazy from tqdm import tqdm

from chat_cli.models.local.child_process import describe_exit_status, start_python_process
from chat_cli.models.local.hub import translate_hub_errors
from chat_cli.redaction import register_environment_secrets

# Each message is a line with one of these prefixes and a value.
PROGRESS_PREFIX = "download-progress:"  # the number of bytes downloaded
ERROR_PREFIX = "download-error:"  # a pickled exception, in hexadecimal


class DownloadProcess:
    """A child process that downloads one file."""

    def __init__(
        self, repository: str, file_name: str, output_directory: Path, model_name: str, models_directory: Path
    ) -> None:
        """Start downloading `file_name` from `repository` into `output_directory`.

        Error messages name `model_name` and `models_directory`.
        """
        arguments = [repository, file_name, str(output_directory), model_name, str(models_directory)]
        # stderr is inherited, so that the user sees huggingface_hub's warnings, such as low disk space.
        self._process = start_python_process("-m", __name__, *arguments, capture_stderr=False)

    def wait(self, on_progress: Callable[[int], None]) -> None:
        """Call `on_progress` with the bytes downloaded so far until the child exits, and raise its exception.

        Raises ChildProcessError if it was killed or crashed. An exception in `on_progress` kills it.
        """
        assert self._process.stdout
        with self._process:
            try:
                for line in self._process.stdout:
                    if line.startswith(PROGRESS_PREFIX):
                        on_progress(int(line.removeprefix(PROGRESS_PREFIX)))
                    elif line.startswith(ERROR_PREFIX):
                        raise pickle.loads(bytes.fromhex(line.removeprefix(ERROR_PREFIX)))
                exit_status = self._process.wait()
            finally:
                self.kill()
        if exit_status:
            raise ChildProcessError(f"the download process ended: {describe_exit_status(exit_status)}")

    def kill(self) -> None:
        """Stop the transfer, unless it has ended. May be called from any thread."""
        self._process.kill()


def _send_message(prefix: str, value: object) -> None:
    """Write `prefix` and `value` to the parent as one line, or exit if the parent has ended."""
    try:
        sys.stdout.write(f"\n{prefix}{value}\n")
        sys.stdout.flush()
    except OSError:
        os._exit(1)


def _exit_with_parent() -> None:
    """Start a thread that exits this process when the parent's end of stdin closes."""
    # The pipe gets its own descriptor, because on Windows a pending read of stdin can block loading a DLL.
    pipe_descriptor = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def wait_and_exit() -> None:
        os.read(pipe_descriptor, 1)
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def _download_file(repository: str, file_name: str, output_directory: str) -> None:
    """Download `file_name` from `repository` into `output_directory`, sending progress to the parent."""
    progress_bars = []

    class ProgressReporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            """Accept tqdm's arguments, and ignore all but `initial`, the bytes already downloaded."""
            super().__init__(disable=True, initial=options.get("initial", 0))
            progress_bars.append(self)

        @override
        def update(self, n: float = 1) -> None:
            """Add `n` bytes to this progress bar, and send the highest count of any bar to the parent."""
            self.n += n
            # hf_xet has two bars, for bytes received and bytes written.
            _send_message(PROGRESS_PREFIX, int(max(bar.n for bar in progress_bars)))

    # tqdm's default lock is a multiprocessing semaphore, which a killed process would leak with a warning.
    ProgressReporter.set_lock(threading.RLock())
    huggingface_hub.hf_hub_download(
        repository, file_name, local_dir=output_directory, tqdm_class=ProgressReporter
    )


def main() -> None:
    """Run the child process, with the arguments of DownloadProcess in sys.argv."""
    repository, file_name, output_directory, model_name, models_directory = sys.argv[1:]
    _exit_with_parent()
    register_environment_secrets()
    try:
        # Translated here, because the hub's exceptions lose their response and cause when pickled.
        with translate_hub_errors(model_name, Path(models_directory)):
            _download_file(repository, file_name, output_directory)
    except Exception as error:
        error.add_note(f"In the download process:\n{traceback.format_exc()}")  # for --verbose
        _send_message(ERROR_PREFIX, pickle.dumps(error).hex())
        sys.exit(1)


if __name__ == "__main__":
    main()
