"""Tell a block without prompts that is a program from one that is a sketch, and follow it as it runs."""

import ast
import builtins
import inspect
import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from types import ModuleType

from seqcli.docstrings.examples.blocks import Block
from seqcli.docstrings.examples.snippets import parsed
from seqcli.runtime.worker.examples import excuses, names

MAX_REPAIRS = 600

_FRAGMENT = "it is a part of a larger program"
_STAND_IN = re.compile(r"<[^<>]+>|\{[A-Z_]+\}|\.\.\.|(?i:\b(?:your|my)[-_ ]|path.to\b)|^[A-Z]+(?:_[A-Z]+)+$")
_WRONG_CALL = re.compile(r"unexpected keyword argument|required (?:positional|keyword-only) argument")


class Snippet:
    """One block while it runs. Once `stopped`, the rest of it is passed over, as the rest of a script would be."""

    def __init__(self, block: Block, namespace: Mapping[str, object], module: str) -> None:
        self.block = block
        source = "".join(statement.source for statement in block.statements)
        self._tree = parsed(source) or (None if block.not_run else _repaired(source))
        # Values that the block takes from elsewhere, and what it makes of them. The author may have meant others.
        self._borrowed: set[str] = set()
        self.left_out = block.not_run or self._why_no_program(source, namespace, module)
        self.stopped = bool(self.left_out)

    def leave(self, reason: str) -> None:
        self.left_out = self.left_out or reason
        self.stopped = True

    def follow(self, tree: ast.AST, namespace: Mapping[str, object]) -> None:
        """Note a statement that has run."""
        if self._borrowed & names.used(tree):
            self._borrowed |= names.bound(tree) | names.changed(tree, namespace)
        else:
            self._borrowed -= names.bound(tree)

    def lack_behind(self, error: BaseException, raised_here: bool) -> str | None:
        """Say what the reader was to supply, if that is why a statement raised."""
        if isinstance(error, NameError) and raised_here:
            return _undefined(error.name or "")
        if isinstance(error, SystemExit | EOFError | MemoryError) or _reads_variable(error):
            return "it is a script that needs arguments, input, variables or more memory"
        if self._tree is None or _misuses_interface(error, raised_here):
            return None
        for text in excuses.strings(self._tree):
            if _STAND_IN.search(text):
                return excuses.SKETCH
            if excuses.names_absent_file(text):
                return excuses.NO_FILE
        return None

    def doubt_about(self, error: BaseException, tree: ast.AST | None, raised_here: bool) -> str | None:
        borrowed = sorted(self._borrowed & names.used(tree)) if tree else []
        # Whoever writes an assertion means the page to be run from the top.
        is_claim = raised_here and isinstance(error, AssertionError)
        if not borrowed or is_claim or (isinstance(error, TypeError) and _misuses_interface(error, raised_here)):
            return None
        return f"`{borrowed[0]}` comes from outside this block, and may stand for something else here"

    def _why_no_program(self, source: str, namespace: Mapping[str, object], module: str) -> str | None:
        tree, package = self._tree, module.partition(".")[0]
        if tree is None:
            return excuses.SKETCH if excuses.has_marks_of_sketch(source) else "it is not Python as it stands"
        if excuses.has_placeholder(tree):
            return excuses.SKETCH
        if _is_fragment(tree):
            return _FRAGMENT
        has_star = any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree))
        called = {
            node.func.id for node in ast.walk(tree) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        }
        for name in sorted(names.used(tree) - names.bound(tree) - names.local(tree)):
            if name in namespace or name in vars(builtins):
                value = namespace.get(name, vars(builtins).get(name))
                # `input` is a built-in function, and `model` may well be a module of the package.
                is_own_module = isinstance(value, ModuleType) and value.__name__ == f"{package}.{name}"
                is_function = inspect.isroutine(value) and (name in namespace or name in called)
                if is_own_module or not (is_function or inspect.isclass(value) or inspect.ismodule(value)):
                    self._borrowed.add(name)
            elif not (implied := names.implied_import(name, module, tree)) and not has_star:
                return _undefined(name)
            elif implied and implied.startswith(f"import {package}."):
                self._borrowed.add(name)
        # `x = f(x)` takes `x` from an earlier block, too.
        self._borrowed |= {name for name in names.bound(tree) if name in namespace}
        return None


def _undefined(name: str) -> str:
    return f"it is a sketch, which uses `{name}` without defining it"


def _is_fragment(tree: ast.Module) -> bool:
    """Tell whether code makes sense only inside a function, a loop or a package."""
    if any(isinstance(node, ast.ImportFrom) and node.level for node in ast.walk(tree)):
        return True
    try:
        compile(tree, "<block>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return True
    return False


def _repaired(source: str) -> ast.Module | None:
    """Return the program that one more mark of punctuation, or one bracket fewer, would make of the source.

    That tells a slip from pseudo-code, a shell command or pasted output.
    """
    trees = filter(None, map(parsed, islice(_repairs(source), MAX_REPAIRS)))
    tree = next(trees, None)
    acts = tree and any(isinstance(node, ast.Call) for node in ast.walk(tree))
    return tree if tree and acts and names.bound(tree) else None


def _repairs(source: str) -> Iterator[str]:
    try:
        ast.parse(source)
    except SyntaxError as error:
        first, last = error.lineno or 1, error.end_lineno or error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        return
    else:
        return
    lines = source.split("\n")
    # An open bracket is blamed where it opens, and a missing comma sometimes a line late.
    for number in sorted(range(max(first - 2, 0), len(lines)), key=lambda number: not first <= number + 1 <= last):
        line = lines[number]
        code = re.sub(r"\s+#[^'\"]*$", "", line).rstrip()
        edits = [code + mark for mark in ",)]}:"]
        if first <= number + 1 <= last:
            edits += [f"{code[: gap.start()]},{code[gap.start() :]}" for gap in re.finditer(r"(?<=\S) ", code)]
            edits += [code[: mark.start()] + code[mark.end() :] for mark in re.finditer(r"[)\]}]", code)]
            edits += [
                f"{code[: mark.start()]}{end}{code[mark.start() :]}"
                for mark in re.finditer(r"[)\]]", code)
                for end in ")]"
            ]
        yield from ("\n".join([*lines[:number], edit, *lines[number + 1 :]]) for edit in edits if code)


def _misuses_interface(error: BaseException, raised_here: bool) -> bool:
    """Tell whether a statement would fail whatever its values were: it names something that is not there."""
    if isinstance(error, AttributeError):
        return raised_here and (inspect.ismodule(error.obj) or inspect.isclass(error.obj))
    return raised_here and (isinstance(error, ImportError) or bool(_WRONG_CALL.search(str(error))))


def _reads_variable(error: BaseException) -> bool:
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    return isinstance(error, KeyError) and trace is not None and trace.tb_frame.f_globals is vars(os)
