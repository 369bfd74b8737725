"""Plan the imports that lead to each task, so that tasks share as many of them as possible."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from seqcli.docstrings.examples import find_examples
from seqcli.runtime.tasks import Exercise, Module, Resolve, Task

_IMPORT = re.compile(r"^(?:import +([\w.]+)|from +(\w[\w.]*) +import +\(?\s*(\w+))", re.MULTILINE)
# Code that prepares for its imports must come before them.
_PREPARES = re.compile(r"^(?:>>> |[ \t]+>>> )?(?:os\.environ|os\.putenv|sys\.path|sys\.modules)", re.MULTILINE)


class Step(NamedTuple):
    """To boot is to set up Sphinx, and to enter is to take an import root and run `setup`. A preload may fail."""

    action: Literal["boot", "enter", "import", "preload"]
    names: tuple[str, ...] = ()


Route = tuple[Step, ...]
# Modules that share their preloaded imports: an import root, and a top-level package or "" for lone modules.
Family = tuple[str, str]


class Planner:
    def __init__(self, path: Sequence[str]) -> None:
        self._path = list(path)
        self._roots: dict[tuple[str, tuple[str, ...]], str] = {}
        self._sources: dict[str | None, str] = {None: ""}
        # Kept from the first batch, so that later batches find those servers still running.
        self._dependencies: dict[Family, Step] = {}

    def plan(self, tasks: Sequence[Task]) -> list[Route]:
        """Return a route for each task. It depends on the batch, but not on how the batch is scheduled."""
        modules = [self._module(task) for task in tasks]
        families: defaultdict[Family, list[tuple[Task, Module]]] = defaultdict(list)
        for task, module in zip(tasks, modules, strict=True):
            if not isinstance(task, Resolve):
                families[_family(module)].append((task, module))
        wanted = {}
        for family, members in families.items():
            files = {module.file for _, module in members}
            if family not in self._dependencies:
                imports = (_imports(self._source(file)) for file in files)
                self._dependencies[family] = _popular(
                    {n for n in i if _top(n.partition(":")[0]) != family[1]} for i in imports
                )
            wanted[family] = _popular(_example_imports(task) for task, _ in members if isinstance(task, Exercise))
        routes = []
        for task, module in zip(tasks, modules, strict=True):
            family = _family(module)
            text = self._source(module.file) + (task.text if isinstance(task, Exercise) else "")
            plain = isinstance(task, Resolve) or _PREPARES.search(text)
            preloads = [] if plain else [step for step in (self._dependencies[family], wanted[family]) if step.names]
            names = accumulate(module.name.split("."), "{}.{}".format) if module.name else ()
            steps = [Step("import", (name,)) for name in names]
            # A package may configure its dependencies before it imports them.
            at = 1 if family[1] else 0
            routes.append((Step("boot"), Step("enter", (family[0],)), *steps[:at], *preloads, *steps[at:]))
        return routes

    def _module(self, task: Task) -> Module:
        """Return the module to import, with no root if the ordinary path leads to it."""
        if isinstance(task, Resolve):
            return Module(_top(task.name), self._root(_top(task.name), task.roots))
        module = task.module or Module("")
        if module.root is None or not module.name:
            return module
        return Module(module.name, self._root(_top(module.name), (module.root,)), module.file)

    def _root(self, top: str, roots: tuple[str, ...]) -> str:
        if (top, roots) not in self._roots:
            usual = PathFinder.find_spec(top, self._path)
            found = [(root, spec) for root in roots if (spec := PathFinder.find_spec(top, [root]))]
            # A plain folder of that name must not hide an installed package.
            found = [(root, spec) for root, spec in found if spec.origin or not (usual and usual.origin)]
            same = found and usual and usual.origin and usual.origin == found[0][1].origin
            self._roots[top, roots] = found[0][0] if found and not same else ""
        return self._roots[top, roots]

    def _source(self, file: str | None) -> str:
        if file not in self._sources:
            readable = file and file.endswith(".py") and os.access(file, os.R_OK)
            self._sources[file] = Path(str(file)).read_text("latin-1") if readable else ""
        return self._sources[file]


def _top(name: str) -> str:
    return name.partition(".")[0]


def _family(module: Module) -> Family:
    in_package = "." in module.name or (module.file or "").endswith("__init__.py")
    return module.root or "", _top(module.name) if in_package else ""


def _imports(source: str) -> set[str]:
    """Return what the top level imports. In ``a:b``, `b` may be a submodule or be loaded on first use."""
    names: set[str] = set()
    for plain, package, member in _IMPORT.findall(source):
        names.update([plain] if plain else [package, f"{package}:{member}"])
    return {name for name in names if _top(name.partition(":")[0]) not in sys.stdlib_module_names}


def _example_imports(task: Exercise) -> set[str]:
    blocks = find_examples(task.text) if task.run_examples else ()
    statements = (statement for block in blocks if block.skipif is None for statement in block.statements)
    return _imports("".join(s.source for s in statements if not (s.want or s.requires or "+SKIP" in s.options)))


def _popular(imports: Iterable[set[str]]) -> Step:
    counts = Counter(name for names in imports for name in names)
    return Step("preload", tuple(sorted(name for name, count in counts.items() if count > 1)))
