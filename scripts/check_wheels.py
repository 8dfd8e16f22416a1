"""Check that chat-cli installs from wheels alone, at the same versions, on every supported platform.

Usage: python scripts/check_wheels.py [PYPROJECT]

pip evaluates markers for the host even with --platform. This script therefore downloads with --no-deps,
one level of the dependency graph at a time, and evaluates each wheel's markers for the target.
"""

import argparse
import subprocess
import sys
import tomllib
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import Distribution, PathDistribution
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PYTHON_VERSION = "3.15"
MAX_GLIBC_MINOR_VERSION = 28


class DownloadError(Exception):
    """pip could not download a wheel. The message is pip's."""


@dataclass(frozen=True)
class Target:
    system: str
    machine: str
    sys_platform: str
    platform_tags: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.system} {self.machine}"

    def is_required(self, requirement: Requirement, extras: set[str]) -> bool:
        """Return whether `requirement` applies on this platform if its declaring package has `extras`."""
        if requirement.marker is None:
            return True
        environment = {
            "os_name": "nt" if self.sys_platform == "win32" else "posix",
            "platform_machine": self.machine,
            "platform_system": self.system,
            "sys_platform": self.sys_platform,
        }
        return any(requirement.marker.evaluate(environment | {"extra": extra}) for extra in {"", *extras})


def list_manylinux_tags(machine: str) -> tuple[str, ...]:
    """Return every manylinux platform tag for the CPU architecture `machine`, newest glibc first.

    All are needed because pip does not derive older glibc tags from a newer one.
    """
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(MAX_GLIBC_MINOR_VERSION, 4, -1)]
    return (*tags, f"manylinux2014_{machine}")


TARGETS = (
    Target("Linux", "x86_64", "linux", list_manylinux_tags("x86_64")),
    Target("Linux", "aarch64", "linux", list_manylinux_tags("aarch64")),
    Target("Darwin", "arm64", "darwin", ("macosx_14_0_arm64",)),
    Target("Windows", "AMD64", "win32", ("win_amd64",)),
)


def download_wheels(requirements: list[Requirement], target: Target, directory: Path) -> list[Distribution]:
    """Download one wheel for each of `requirements` into a new subdirectory of `directory`."""
    output_directory = directory / str(len(list(directory.iterdir())))
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    command += ["--python-version", PYTHON_VERSION, "--dest", str(output_directory)]
    command += [f"--platform={tag}" for tag in target.platform_tags]
    command += [f"{requirement.name}{requirement.specifier}" for requirement in requirements]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise DownloadError(process.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: "))
    return [read_wheel_metadata(path) for path in output_directory.glob("*.whl")]


def read_wheel_metadata(path: Path) -> Distribution:
    """Return the metadata of the wheel at `path`."""
    entries = zipfile.Path(path).iterdir()
    [metadata_directory] = [entry for entry in entries if entry.name.endswith(".dist-info")]
    return PathDistribution(metadata_directory)


def resolve_versions(dependencies: list[Requirement], target: Target) -> dict[str, str]:
    """Return the version of each package that `dependencies` need on `target`, transitive ones included."""
    merged: dict[str, Requirement] = {}
    wheels: dict[str, Distribution] = {}
    pending = [requirement for requirement in dependencies if target.is_required(requirement, set())]
    visited: set[Requirement] = set()
    with TemporaryDirectory() as directory:
        while pending:
            visited.update(pending)
            for requirement in pending:
                name = canonicalize_name(requirement.name)
                merged.setdefault(name, Requirement(name))
                merged[name].specifier &= requirement.specifier
                merged[name].extras |= requirement.extras
            unsatisfied = [
                requirement
                for name, requirement in merged.items()
                if name not in wheels or wheels[name].version not in requirement.specifier
            ]
            if unsatisfied:
                for wheel in download_wheels(unsatisfied, target, Path(directory)):
                    wheels[canonicalize_name(wheel.name)] = wheel
            pending = [
                requirement
                for name, wheel in wheels.items()
                for requirement in map(Requirement, wheel.requires or ())
                if requirement not in visited and target.is_required(requirement, merged[name].extras)
            ]
        return {name: wheel.version for name, wheel in wheels.items()}


def find_problems(dependencies: list[Requirement]) -> list[str]:
    """Return a message for each platform in TARGETS that lacks a wheel that `dependencies` need.

    Also return one for each package whose newest wheel has a different version on different platforms.
    """
    with ThreadPoolExecutor() as executor:
        futures = {target: executor.submit(resolve_versions, dependencies, target) for target in TARGETS}
    problems = []
    versions_by_package: dict[str, dict[str, str]] = defaultdict(dict)
    for target, future in futures.items():
        try:
            for package, version in future.result().items():
                versions_by_package[package][target.name] = version
        except DownloadError as error:
            problems.append(f"{target.name}: {error}")
    # A plain `pip install` builds the newest release from source rather than take an older wheel.
    for package, versions in versions_by_package.items():
        if len(set(versions.values())) > 1:
            details = ", ".join(f"{version} on {name}" for name, version in versions.items())
            problems.append(f"The newest wheel of {package} differs by platform: {details}.")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "pyproject", nargs="?", type=Path, default=Path(__file__).parents[1] / "pyproject.toml"
    )
    path = parser.parse_args().pyproject
    try:
        project = tomllib.loads(path.read_text(encoding="utf-8"))["project"]
        dependencies = [Requirement(text) for text in project["dependencies"]]
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"Cannot read project.dependencies from {path}: {error}")
    if problems := find_problems(dependencies):
        sys.exit("\n".join(problems))
    names = ", ".join(target.name for target in TARGETS)
    print(f"Every dependency has a Python {PYTHON_VERSION} wheel for {names}.")


if __name__ == "__main__":
    main()
