"""scripts/check_wheels.py reports a dependency that has no wheel for a supported platform."""

import json
import os
import subprocess
import sys
import zipfile

from tests.helpers import PROJECT_ROOT

LINUX_TAG = "cp315-cp315-manylinux_2_17_x86_64"
UNIVERSAL_TAG = "py3-none-any"


def write_wheel(directory, name, version, tag, requirements=()):
    """Write a wheel that holds only metadata into `directory`."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requirements)
    with zipfile.ZipFile(directory / f"{name}-{version}-{tag}.whl", "w") as wheel:
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")


def run_wheel_check(directory, dependency):
    """Check `dependency` against the wheels in `directory`, with no package index."""
    pyproject = directory / "pyproject.toml"
    pyproject.write_text(f"[project]\ndependencies = {json.dumps([dependency])}")
    environment = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(directory)}
    command = [sys.executable, PROJECT_ROOT / "scripts/check_wheels.py", pyproject]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_wheel_check_evaluates_transitive_markers_for_each_target(tmp_path):
    requirements = [
        "native; sys_platform == 'linux' and platform_machine == 'x86_64'",
        "native; sys_platform == 'win32' and extra == 'fast'",
        "absent; extra == 'unused'",
    ]
    write_wheel(tmp_path, "parent", "1", UNIVERSAL_TAG, requirements)
    write_wheel(tmp_path, "native", "1", LINUX_TAG)
    process = run_wheel_check(tmp_path, "parent[fast]")
    assert process.returncode == 1
    assert process.stderr == "Windows AMD64: No matching distribution found for native\n"


def test_wheel_check_rejects_a_newest_release_without_wheels(tmp_path):
    write_wheel(tmp_path, "native", "1", UNIVERSAL_TAG)
    write_wheel(tmp_path, "native", "2", LINUX_TAG)
    process = run_wheel_check(tmp_path, "native")
    assert process.returncode == 1
    assert "2 on Linux x86_64, 1 on Linux aarch64" in process.stderr
    assert run_wheel_check(tmp_path, "native<2").returncode == 0
