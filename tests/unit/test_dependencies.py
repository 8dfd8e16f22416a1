"""Every imported package is a declared dependency."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.helpers import PROJECT_ROOT

FIRST_PARTY_MODULES = {"benchmarks", "evals", "chat_cli", "chat_tools", "scripts", "tests"}


def iter_imported_modules(path):
    """Yield the top-level module of each absolute import in the file at `path`."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("directories", "extras"),
    [(["chat_cli", "tools"], []), (["benchmarks", "evals", "scripts", "tests"], ["dev", "places"])],
    ids=["runtime", "dev"],
)
def test_every_import_is_declared(directories, extras):
    project = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = project["dependencies"]
    for extra in extras:
        requirements += project["optional-dependencies"][extra]
    declared_distributions = {canonicalize_name(Requirement(text).name) for text in requirements}
    allowed_modules = FIRST_PARTY_MODULES | sys.stdlib_module_names
    for module, distributions in packages_distributions().items():
        if declared_distributions.intersection(map(canonicalize_name, distributions)):
            allowed_modules.add(module)
    undeclared_imports = [
        f"{path.relative_to(PROJECT_ROOT)}: {module}"
        for directory in directories
        for path in (PROJECT_ROOT / directory).rglob("*.py")
        if ".work" not in path.parts
        for module in iter_imported_modules(path)
        if module not in allowed_modules and canonicalize_name(module) not in declared_distributions
    ]
    assert undeclared_imports == []
