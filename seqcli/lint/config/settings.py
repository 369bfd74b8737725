"""The `[tool.seqcli]` table of pyproject.toml, and the options of one run."""

import math
import os
import re
import textwrap
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqcli.errors import SeqcliError, did_you_mean
from seqcli.shapes.expressions import parse_expression


@dataclass(frozen=True)
class Settings:
    """Paths and patterns count from `root`, the project's folder. None leaves a limit at the workers' default."""

    root: Path
    targets: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    import_roots: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    baseline: str | None = None
    fail_under: float | None = None
    strict: bool = False
    allow_unchecked: bool = False
    timeout: float | None = None
    memory_limit: int | None = None
    total_memory: int | None = None
    allow_network: bool = False
    allow_unconfined: bool = False
    working_folder: str | None = None
    writable: tuple[str, ...] = ()
    setup: str = ""
    samples: Mapping[str, str] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)
    words: tuple[str, ...] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    # These come from a Sphinx project, not from pyproject.toml.
    doctest_setup: str = ""
    doctest_cleanup: str = ""
    doctest_flags: int | None = None
    # Code that defines the names of pytest's `doctest_namespace`.
    example_names: str = ""

    @property
    def search_roots(self) -> tuple[str, ...]:
        """The folders in which the project's modules are looked for."""
        roots = [*(self.root / name for name in self.import_roots), Path.cwd(), self.root / "src", self.root]
        return tuple(dict.fromkeys(os.path.abspath(root) for root in roots if root.is_dir()))


@dataclass(frozen=True)
class Options:
    static: bool = False
    probes: bool = True
    cache: bool = True
    # None for one job per core.
    jobs: int | None = None
    # Whether the project's pages are linted beside the targets.
    pages: bool = False
    # Whether the first Ctrl-C gives a report of what is known by then.
    partial: bool = False
    # Whether the report carries the signature that calls show for each public callable.
    infer: bool = False
    # Inference probes only where a docstring lacks a shape.
    only_lacking: bool = False
    # If False, the `tests` setting only gives the examples pytest's `doctest_namespace`.
    tests: bool = True
    # Whether the evidence comes from the cache alone. The report is then that of an interrupted run.
    cached_only: bool = False

    @property
    def thorough(self) -> bool:
        """Whether the run gathers all the evidence that it can."""
        return self.probes and not self.static

    @property
    def job_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1


def load_settings(targets: Sequence[str] = (), folder: Path | None = None) -> Settings:
    """Read the nearest pyproject.toml that has our table, looking up from the targets and then from `folder`."""
    folder = (folder or Path.cwd()).absolute()
    starts = [folder]
    if targets and all(os.path.exists(target) for target in targets):
        starts.insert(0, Path(os.path.commonpath([os.path.abspath(target) for target in targets])))
    for start in starts:
        for root in (start, *start.parents):
            if (table := read_table(root / "pyproject.toml")) is not None:
                return parse_settings(table, root)
    return Settings(next((root for root in (folder, *folder.parents) if (root / "pyproject.toml").is_file()), folder))


def read_toml(path: Path) -> dict[str, Any]:
    """A file that is not there is empty."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if os.path.isfile(path) else {}
    except OSError as error:
        raise SeqcliError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SeqcliError(f"{path} is not UTF-8 text.", "save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SeqcliError(f"{path} is not valid TOML: {error}.") from None


def read_table(path: Path) -> dict[str, Any] | None:
    tools = read_toml(path).get("tool")
    table = tools.get("seqcli") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise SeqcliError(f"`tool.seqcli` in {path} must be a table.", "start it with the line [tool.seqcli].")
    return table


def parse_settings(table: Mapping[str, Any], root: Path) -> Settings:
    where = f"[tool.seqcli] of {root / 'pyproject.toml'}"
    values = {}
    for key, value in table.items():
        if key not in READERS:
            hint = did_you_mean(key.lower(), READERS) or f"the settings are {', '.join(READERS)}."
            raise SeqcliError(f"unknown setting `{key}` in {where}.", hint)
        try:
            values[key.replace("-", "_")] = READERS[key](value)
        except _Expected as error:
            raise SeqcliError(f"`{key}` in {where} must be {error}, not {value!r}.") from None
    settings = Settings(root, **values)
    for name in (*settings.import_roots, settings.working_folder or "."):
        if not (root / name).is_dir():
            raise SeqcliError(f"{where} names the folder `{name}`, which does not exist.")
    for name in settings.writable:
        if (root / name).is_file():
            raise SeqcliError(f"`writable` in {where} names the file `{name}`.", "name the folder that holds it.")
    return settings


class _Expected(Exception):
    """A value is not of the kind that the message describes."""


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise _Expected("a string")
    return value


def _texts(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise _Expected("a list of strings")
    return tuple(items)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise _Expected("true or false")
    return value


def _seconds(value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise _Expected("a number of seconds above 0")
    return float(value)


def _percent(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 100:
        raise _Expected("a number from 0 to 100")
    return float(value)


def _bytes(value: object) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([kmgt])(?:i?b)?)?", str(value).strip().lower())
    if not match:
        raise _Expected('a size such as "2 GiB", or a number of MiB')
    number = float(match[1])
    # Nobody means a million MiB or more, so such a number counts bytes.
    unit = match[2] or ("m" if number < 1e6 else " ")
    return int(number * (1 << 10 * " kmgt".index(unit)))


def _code(value: object) -> str:
    code = textwrap.dedent("\n".join(_texts(value)))
    try:
        compile(code, "setup", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise _Expected(f"Python code ({error})") from None
    return code


def _samples(value: object, prefix: str = "") -> dict[str, str]:
    if not isinstance(value, dict):
        raise _Expected("a table of Python expressions")
    samples: dict[str, str] = {}
    for name, item in ((prefix + key, item) for key, item in value.items()):
        if not all(part.isidentifier() for part in name.split(".")):
            raise _Expected(f"a table whose keys name parameters or classes (`{name}` does not)")
        # TOML reads a dotted key without quotes as a table within a table.
        samples |= _samples(item, f"{name}.") if isinstance(item, dict) else {name: _expression(name, item)}
    return samples


def _expression(name: str, value: object) -> str:
    text = value.strip() if isinstance(value, str) else repr(value)
    try:
        compile(text, name, "eval", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _Expected(f"a table of Python expressions ({error})") from None
    return text


def _size(value: object) -> str:
    text = str(value) if type(value) is int else _text(value)
    if parse_expression(text) is None:
        raise _Expected("a size")
    return text


def _table(read: Callable[[Any], Any], of: str) -> Callable[[object], dict[str, Any]]:
    def read_each(value: object) -> dict[str, Any]:
        try:
            if isinstance(value, dict):
                return {key: read(item) for key, item in value.items()}
        except _Expected:
            pass
        raise _Expected(f"a table of {of}")

    return read_each


READERS: dict[str, Callable[[Any], Any]] = {
    "targets": _texts,
    "tests": _texts,
    "exclude": _texts,
    "import-roots": _texts,
    "select": _texts,
    "ignore": _texts,
    "per-file-ignores": _table(_texts, "lists of codes"),
    "baseline": _text,
    "fail-under": _percent,
    "strict": _flag,
    "allow-unchecked": _flag,
    "timeout": _seconds,
    "memory-limit": _bytes,
    "total-memory": _bytes,
    "allow-network": _flag,
    "allow-unconfined": _flag,
    "working-folder": _text,
    "writable": _texts,
    "setup": _code,
    "samples": _samples,
    "symbols": _table(_size, 'sizes such as "n_fft // 2 + 1"'),
    "words": _texts,
    "terms": _table(_text, "strings"),
}
