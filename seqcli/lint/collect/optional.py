"""Tell a package that a project can do without from a misspelt import."""

import re
from collections.abc import Iterator
from pathlib import Path

from seqcli.runtime.tasks import Module

_REQUIREMENTS = ("pyproject.toml", "setup.cfg", "setup.py", "*requirements*.txt", "environment.y*ml")


def is_known_to_project(missing: str, module: Module) -> bool:
    """A slip stands in one file. A real package is also among the requirements, or in another of the modules."""
    # On an index, `torch_scatter` is torch-scatter and `yaml` is PyYAML.
    name = re.compile(rf"\b(?:py)?{re.escape(missing).replace('_', '[-_]')}\b".encode(), re.IGNORECASE)
    return any(name.search(each.read_bytes()) for each in _other_files(module) if each.is_file())


def _other_files(module: Module) -> Iterator[Path]:
    if module.root is None:
        return
    root = Path(module.root)
    for folder in (root, root.parent) if root.name == "src" else (root,):
        yield from (each for pattern in _REQUIREMENTS for each in folder.glob(pattern))
    for record in root.glob("*.dist-info/RECORD"):
        if f"\n{module.package}/".encode() in b"\n" + record.read_bytes():
            yield record.with_name("METADATA")
    yield from (each for each in (root / module.package).rglob("*.py") if str(each) != module.file)
