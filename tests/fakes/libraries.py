"""Replaces libraries in the child processes that a test starts."""


def install_fake_module(module_name, source, tmp_path, monkeypatch):
    """Make child processes import `source` as `module_name`. The file is written under `tmp_path`."""
    directory = tmp_path / "libraries"
    directory.mkdir()
    (directory / f"{module_name}.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(directory))
