"""The dotted name and import root of a source file."""

import importlib.util
import os
import re
from contextlib import suppress
from pathlib import Path

from seqcli.lint.config.settings import Settings
from seqcli.runtime.tasks import Module

# How many folders without `__init__.py` a namespace package may have above it, and how many files are asked about it.
_NAMESPACE_DEPTH = 3
_WITNESSES = 50


def is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


def module_under(root: Path, path: Path) -> Module:
    parts = path.with_suffix("").parts[len(root.parts) :]
    return Module(".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts), str(root), str(path))


class ModuleNamer:
    """Names files as modules, and remembers the import root of each folder."""

    def __init__(self, settings: Settings) -> None:
        self._declared = [Path(os.path.abspath(settings.root / root)) for root in settings.import_roots]
        self._project = settings.root
        self._roots: dict[Path, Path] = {}

    def module(self, path: Path) -> Module:
        return module_under(self._root(path.parent), path)

    def _root(self, folder: Path) -> Path:
        if folder not in self._roots:
            self._roots[folder] = self._find_root(folder)
        return self._roots[folder]

    def _find_root(self, folder: Path) -> Path:
        chain = [folder]
        while chain[-1].name.isidentifier():
            chain.append(chain[-1].parent)
        if declared := next((above for above in (folder, *folder.parents) if above in self._declared), None):
            return declared
        if conventional := next(filter(self._is_conventional_root, chain), None):
            return conventional
        if len(chain) == 1:
            return folder.parent if is_package(folder) else folder
        if folder != self._project and any(map(is_package, chain[1:-1][:_NAMESPACE_DEPTH])):
            return self._root(folder.parent)
        return _root_by_imports(folder, chain[1 : _NAMESPACE_DEPTH + 2])

    def _is_conventional_root(self, folder: Path) -> bool:
        if folder.name in ("site-packages", "dist-packages"):
            return True
        if folder.name != "src" or is_package(folder) or self._project.is_relative_to(folder):
            return False
        return folder.parent == self._project or os.path.exists(folder.parent / "pyproject.toml")


def _root_by_imports(folder: Path, parents: list[Path]) -> Path:
    """Tell a namespace package from a folder of loose modules by how its own files import it."""
    code = b""
    for path in sorted(folder.glob("*.py"))[:_WITNESSES]:
        with suppress(OSError):
            code += path.read_bytes() + b"\n" if path.is_file() else b""
    for root in reversed(parents):
        name = ".".join(folder.relative_to(root).parts)
        # `import name` may well mean name/name.py, and so may `import name.name` in a checkout that is called name too.
        twin = any(os.path.exists(folder / (folder.name + end)) for end in ("", ".py"))
        shadowed = twin and name in (folder.name, f"{folder.name}.{folder.name}")
        imported = re.search(rb"(?:from|import) +%b\b" % re.escape(os.fsencode(name)), code)
        if imported and not shadowed and not _is_installed(name.partition(".")[0]):
            return root
    return folder.parent if is_package(folder) or re.search(rb"(?m)^[ \t]*from +\.\w* +import", code) else folder


def _is_installed(name: str) -> bool:
    """Tell whether a name is an ordinary module, which wins over any folder of that name, as in examples/torch/."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return False
    return spec is not None and spec.origin is not None
