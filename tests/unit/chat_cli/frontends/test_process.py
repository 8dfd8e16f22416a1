"""Recognition of a closed pipe on each operating system."""

import errno
import os

from chat_cli.frontends.process import is_closed_pipe


def test_einval_is_closed_pipe_only_on_windows(monkeypatch):
    error = OSError(errno.EINVAL, "Invalid argument")
    assert not is_closed_pipe(error)
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        is_closed_on_windows = is_closed_pipe(error)
    assert is_closed_on_windows
