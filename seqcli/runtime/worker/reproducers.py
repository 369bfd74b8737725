"""Write scripts that show an example's failure: they run as they stand, print the contradiction and exit 0."""

import ast
import re
import textwrap

from seqcli.runtime.tasks import Module

_SHOW = re.compile(r"[\w.]+\.show\(\)\s*")


class Script:
    """The statements that have run so far in one namespace, and the imports that they took for granted."""

    def __init__(self, module: Module | None) -> None:
        self._module = module
        self._from_module: set[str] = set()
        self._lines: list[str] = []

    def take_from_module(self, names: set[str]) -> None:
        self._from_module |= names

    def add(self, source: str) -> None:
        # On a desktop this would wait for a window to be closed.
        if not _SHOW.fullmatch(source):
            self._lines.append(source.rstrip())

    def preamble(self) -> str:
        lines = []
        module = self._module
        if module is not None:
            if module.root and not module.root.endswith(("site-packages", "dist-packages")):
                lines += ["import sys", f"sys.path.insert(0, {module.root!r})"]
            names = sorted(self._from_module)
            if names and all(part.isidentifier() for part in module.name.split(".")):
                lines.append(f"from {module.name} import {', '.join(names)}")
            elif names:
                lines += ["import importlib", f"globals().update(vars(importlib.import_module({module.name!r})))"]
        return "".join(line + "\n" for line in [*lines, *self._lines])

    def wrong_output(self, source: str, tree: ast.Module, want: str, echoes: bool) -> str:
        """`echoes` says that the value of an expression is printed, as at a prompt."""
        shown = f'print("The docstring shows:", {want.rstrip() or "nothing"!r}, "The code gives:", sep="\\n")\n'
        if echoes and len(tree.body) == 1 and isinstance(statement := tree.body[0], ast.Expr):
            code = ast.unparse(statement)
            source = f"{code}\n" if code.startswith("print(") else f"print(repr({ast.unparse(statement.value)}))\n"
        elif echoes:
            source = f'exec(compile({source!r}, "<example>", "single"))\n'
        return self.preamble() + shown + source

    def raises(self, source: str, parses: bool) -> str:
        # Indenting would change a string that spans lines.
        plain = parses and '"""' not in source and "'''" not in source
        body = textwrap.indent(source, "    ") if plain else f"    exec({source!r})\n"
        report = 'except BaseException as error:\n    print(f"The example raises {type(error).__name__}: {error}")\n'
        return f"{self.preamble()}try:\n{body}{report}"
