"""Write a page for each operator and each command into docs/generated/, from the code."""

import re
from itertools import groupby
from pathlib import Path

import click

from seqcli import ops
from seqcli.cli import COMMANDS, main
from seqcli.cli.operators.commands import OperatorCommand


def __getattr__(path):
    """Give sphinx-click, which can only import a name, the command at a path such as `run/lstm`."""
    command = main
    for name in path.split("/"):
        command = command.get_command(click.Context(command), name)
        if command is None:
            raise AttributeError(path)
    if isinstance(command, OperatorCommand):
        command.describe()
    return command


def title(text, rule="="):
    return f"{text}\n{rule * len(text)}\n"


def click_directive(*path):
    return f".. click:: {__name__}:{'/'.join(path)}\n   :prog: seqcli {' '.join(path)}\n   :nested: none\n"


def toctree(names):
    return ".. toctree::\n   :maxdepth: 1\n\n" + "".join(f"   {name}\n" for name in names)


def pages():
    gradients = {name: f"{name}_grad" for name in ops.OPERATORS if hasattr(ops, f"{name}_grad")}
    for name in ops.OPERATORS:
        command = name.replace("_", "-")
        parts = [title(name), autofunction(name), click_directive("run", command)]
        if name in gradients:
            parts += [title("Gradient", "-"), autofunction(gradients[name]), click_directive("grad", command)]
        yield f"operators/{name}", parts
    others = [name for name in ops.__all__ if name not in (*ops.OPERATORS, *gradients.values())]
    yield "operators/batching", [title("Batch slices"), *map(autofunction, others)]
    yield "operators/index", [title("Operators"), ".. automodule:: seqcli.ops\n", toctree([*ops.OPERATORS, "batching"])]
    for name in COMMANDS:
        see_also = ["The options of each operator are on its page under :doc:`../operators/index`.\n"]
        yield f"commands/{name}", [click_directive(name), *see_also * (name in ("run", "grad"))]


def autofunction(name):
    return f".. autofunction:: seqcli.ops.{name}\n"


def write_pages(app, pages=pages):
    for name, parts in pages():
        path, text = Path(app.srcdir, "generated", f"{name}.rst"), "\n".join(parts)
        # An untouched file is not built again.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def help_to_rest(_app, _context, lines):
    """Help is plain text: escape what reST would read as markup, and show verbatim paragraphs as code."""
    converted = []
    for verbatim, group in groupby(lines, lambda line: line.startswith("| ")):
        if verbatim:
            block = [line[2:] for line in group]
            caption = [block.pop(0), ""] if block[0].endswith(":") else []
            converted += [*caption, ".. code-block:: text", "", *(f"   {line}" for line in block)]
        else:
            converted += [line if line.startswith("..") else re.sub(r"\*|_\b", r"\\\g<0>", line) for line in group]
    # This one piece of markup is sphinx-click's own.
    lines[:] = [line.replace(r"\*\*Required\*\*", "**Required.**") for line in converted]


def setup(app):
    app.setup_extension("sphinx_click")
    app.connect("builder-inited", write_pages)
    app.connect("sphinx-click-process-description", help_to_rest)
    app.connect("sphinx-click-process-options", help_to_rest)
    return {"parallel_read_safe": True}
