"""Time `seqcli annotate` beside `seqcli lint --tests`, and count symbolic results beside RightTyper's.

A public callable counts if an axis of a result has a name, and not only a size. RightTyper needs Python 3.12, so
`--righttyper` names its program in an environment that can run the project's tests. It edits a copy, with
the network blocked.
"""

import argparse
import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lint import LINT, compare, measure, scratch_folder

from seqcli.runtime.confinement import seccomp

SEQCLI = [sys.executable, "-m", "seqcli"]
NAME = re.compile(r"[A-Za-z]")


def ours(options):
    signatures = json.loads(measure([*SEQCLI, "shapes", "--output-format", "json", *options])[2])["signatures"]
    results = ([shape for case in each["cases"] for shape in case["results"] if shape] for each in signatures)
    return sum(any(NAME.search(axis) for shape in shapes for axis in shape) for shapes in results)


def public_callables(body):
    for node in (each for each in body if not getattr(each, "name", "_").startswith("_")):
        yield from public_callables(node.body) if isinstance(node, ast.ClassDef) else [node]


def block_network():
    assert seccomp.install_alone(allow_network=False), "the project's tests cannot be kept off the network here"


def theirs(program, target, tests, folder):
    root = Path.cwd()
    line = [program, "run", "--infer-shapes", "--overwrite", "--output-files", "--root", root, "-m", "pytest", "--"]
    # A project's own options may start a coverage tool, which would take RightTyper's hooks.
    line += ["-q", "-o", "addopts="]
    variables = {**os.environ, "PYTHONPATH": str(root)}
    # One function on which it crashes costs all that a run has seen, so each file of tests has its own.
    for file in (file for each in tests for file in sorted(Path(each).rglob("test*.py")) or [Path(each)]):
        subprocess.run(
            [*line, root / file], capture_output=True, check=False, cwd=folder, env=variables, preexec_fn=block_network
        )
    files = (file for file in Path(target).rglob("*.py") if "tests" not in file.parts)
    # Python 3.11 cannot parse type parameters, and those name no axis.
    sources = (re.sub(rb"(def \w+)\[.*?\]\(", rb"\1(", file.read_bytes()) for file in files)
    callables = (each for source in sources for each in public_callables(ast.parse(source).body))
    # The whole annotation may be in quotes, and the axes in quotes within it.
    written = (ast.unparse(each.returns).replace("\\", "") for each in callables if each.returns)
    shapes = [found for each in written if (found := re.findall(r"""jaxtyping\.\w+\[[\w.]+, ['"]([^'"]*)""", each))]
    assert shapes, "RightTyper wrote no shape"
    return sum(any(map(NAME.search, each)) for each in shapes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=lambda name: Path(name).resolve())
    parser.add_argument("target", help="a package's folder in it")
    parser.add_argument("tests", nargs="+")
    parser.add_argument("--righttyper", metavar="PROGRAM")
    parser.add_argument("--working-folder", default=".", help="where RightTyper runs the tests")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    options = [args.target, "--no-cache", *(f"--tests={each}" for each in args.tests)]
    with scratch_folder():
        os.chdir(shutil.copytree(args.project, "copy", ignore=shutil.ignore_patterns(".*", "__pycache__")))
        print(f"{'A / B':52} {'A, s':>7} {'B, s':>7} {'wall':>7} {'CPU':>7}")
        compare("annotate / lint --tests", [*SEQCLI, "annotate", *options], [*LINT, *options], args.rounds)
        if args.righttyper:
            found = ours(options), theirs(args.righttyper, args.target, args.tests, args.working_folder)
            print("Symbolic results: {}; RightTyper {}".format(*found))


if __name__ == "__main__":
    main()
