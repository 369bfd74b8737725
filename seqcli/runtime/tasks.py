"""What workers are asked to do and what comes back, with one JSON form for the pipe and the cache."""

import math
import os
import sys
import zlib
from bisect import bisect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from seqcli.evidence.calls import Call, Change, Peak, Raised, Reading, Sharing
from seqcli.evidence.codec import Codec
from seqcli.evidence.examples import ExampleFailure
from seqcli.evidence.reasons import RECORDS, Obstacle, Untried
from seqcli.evidence.values import Value
from seqcli.plans.briefs import Question, Text
from seqcli.plans.examples import Block, Statement
from seqcli.plans.fragments import Fragment
from seqcli.plans.orders import Order, Ready, Round
from seqcli.plans.signature import Parameter, Signature

Kind = Literal["module", "class", "function", "method", "property"]
# Why work was left out or left off, where the machine may be the cause: the clock, the whole run's bound on memory, or
# the lack of a package, a GPU or confinement.
Hindrance = Literal["time", "memory", "means"]
GivenUp = Literal["call", "search", "all"]
# The files of all loaded modules, in groups. Outcomes share most groups, so each needs to be examined only once.
FileGroups = tuple[tuple[str, ...], ...]
# Endings for a path of which only a part mattered: its kind and size; all its status, times too; the names and kinds of
# its entries; or their status too. No real path holds a NUL.
LOOKED_FOR, STATUS, LISTED, SCANNED = "\0looked for", "\0status", "\0listed", "\0scanned"
# Stands before such an ending if it was pytest that asked, which tells only which tests there are.
BY_PYTEST = "\0by pytest"
# An ending for the name of an environment variable, and entries for all of them and for all the project's file names.
VARIABLE, ALL_VARIABLES, ALL_NAMES = "\0variable", "\0all variables", "\0all names"
# An entry, or an ending, for what cannot be followed, such as a server or another program. Nothing is kept after it.
UNSEEN = "\0unseen"
# In each worker's folder: its working folder, its home and its temporary folder.
SUBFOLDERS = ("work", "home", "tmp")
# Marks after the path of a module whose parts are followed: it was loaded, with the time of its last change; it was
# loaded after the task's own module; a function ran, with its first line.
OUTLINE, LATE, RAN = "\0outline ", "\0late", "\0ran "
# An ending for the `fingerprint` of a docstring whose very words counted.
QUOTED = "\0quoted"
# Entries that stand for a part of every such module: the whole file, or all its code.
ALL_FILES, ALL_CODE = "\0all files", "\0all code"
# Loading a framework's libraries takes more writable memory than an example should.
MIN_IMPORT_MEMORY = 8 << 30
# The bytes of all the seeds that are kept of a run of tests.
MOST_SEED_BYTES = 128 << 20
# Against a baseline, time limits allow for a machine that is this many times slower than the one that wrote it.
PATIENCE = 12
INSTALLED = ("site-packages", "dist-packages")


def is_installed(file: str) -> bool:
    return file.startswith(sys.base_prefix + os.sep + "lib") or any(name in file for name in INSTALLED)


def is_test_file(file: str) -> bool:
    name = os.path.basename(file)
    return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))


def fingerprint(docstring: str) -> str:
    """From Python 3.13 the compiler dedents docstrings, so spacing is left out."""
    return f"{zlib.crc32(''.join(docstring.split()).encode(errors='replace')):08x}"


def in_units(size: int) -> str:
    return f"{size / (1 << 30):.4g} GiB" if size >= 1 << 30 else f"{size / (1 << 20):.4g} MiB"


@dataclass(frozen=True, slots=True)
class Conditions:
    """What holds for every task of a pool."""

    # Seconds for one docstring's examples, and as many again for its probes.
    timeout: float = 30.0
    # Bytes that a worker may allocate beyond what its imports took; 0 for no limit.
    memory_limit: int = 2 << 30
    # Bytes for all the processes of a run; 0 for half of what the machine or container has.
    total_memory: int = 0
    allow_network: bool = False
    setup: str = ""
    # Each name of a parameter or of a class, with the expression that makes a value of it.
    samples: tuple[tuple[str, str], ...] = ()
    # Sphinx's `doctest_global_setup`, `doctest_global_cleanup` and `doctest_default_flags` (None for its default).
    doctest_setup: str = ""
    doctest_cleanup: str = ""
    doctest_flags: int | None = None
    # Code that defines the names of pytest's `doctest_namespace`.
    example_names: str = ""
    # Where examples run; None gives each docstring an empty scratch folder.
    working_folder: str | None = None
    # Further folders that imports and examples may write.
    writable: tuple[str, ...] = ()
    allow_unconfined: bool = False
    # Where libraries keep their caches from one run to the next; None for a scratch folder.
    library_caches: str | None = None
    # The project's folder.
    root: str = ""

    @property
    def import_memory(self) -> int:
        return self.memory_limit and max(self.memory_limit, MIN_IMPORT_MEMORY)


class Step(NamedTuple):
    """To boot is to set up Sphinx, and to enter is to take an import root and run `setup`. A preload may fail.

    To go "ahead" is to import what the next import would begin with. That step may be left out.
    """

    action: Literal["boot", "enter", "import", "ahead", "preload"]
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Module:
    """A module to import. `root` goes first on `sys.path`, and the import must lead to `file`. Both are absolute."""

    name: str
    root: str | None = None
    file: str | None = None

    @property
    def package(self) -> str:
        """The top-level one."""
        return self.name.partition(".")[0]


@dataclass(frozen=True, slots=True)
class Resolve:
    """Find what a dotted name stands for, looking in `roots` and then on `sys.path`."""

    name: str
    roots: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Describe:
    """Import a module and look at the objects with these qualified names. "" is the module itself."""

    module: Module
    qualnames: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Seed:
    """A call that a test made, for probes to vary."""

    module: str
    qualname: str
    # For a method, the name of its instance's class.
    owner: str
    test: str
    # The pickled objects. Only a confined process may load them.
    data: str
    # For a method: the module of its instance's class, and a text that like instances share.
    home: str = ""
    likeness: str = ""
    # A text that calls with the same switches, types and ranks share.
    mode: str = ""
    # No claim needs it.
    only_for_inference: bool = False
    # The parameters that were given arrays or lists.
    arrays: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Pace:
    """How far one task got, so that a later run can go as far and no further, whatever its machine's speed."""

    # The calls that the clock cut short, by their numbers, each with what was given up: the call, the search, or all.
    stops: tuple[tuple[int, GivenUp], ...] = ()
    # Rounded up, and 0 if a much slower machine would still be within the time limit.
    seconds: int = 0

    @staticmethod
    def rounded(seconds: float, timeout: float) -> int:
        """Go by powers of two, so that a baseline seldom changes for it."""
        return 1 << max(math.ceil(math.log2(seconds)), 0) if seconds * PATIENCE > timeout else 0


def time_limit(timeout: float, pace: Pace | None) -> float:
    return max(timeout, PATIENCE * pace.seconds) if pace else timeout


@dataclass(frozen=True, slots=True)
class RunTests:
    """Run pytest on `paths` from `folder`, and watch the functions in `files`. `roots` must be on `sys.path`."""

    paths: tuple[str, ...]
    folder: str
    roots: tuple[str, ...]
    files: tuple[str, ...]
    # The tests that an earlier process or run has dealt with, each with the `lessons` of its trace.
    done: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    # No test runs, since only the names for examples are wanted.
    only_names: bool = False
    module: None = None
    pace: Pace | None = None
    # Keep calls and seeds of all public callables.
    infer: bool = False


@dataclass(frozen=True, slots=True)
class Exercise:
    """Run the examples in `text`, then probe the object, in one fresh process. A page has no module."""

    module: Module | None
    qualname: str
    text: str
    run_examples: bool = True
    probe: bool = False
    only_methods: tuple[str, ...] | None = None
    # The text of each file that a page includes, after the offset of the directive.
    included: tuple[tuple[int, str], ...] = ()
    # What the pool has found in `text` and `included`.
    blocks: tuple[Block, ...] = ()
    # For a page, the top-level packages whose calls are recorded.
    packages: tuple[str, ...] = ()
    # If there are any, the probes start from these alone.
    seeds: tuple[Seed, ...] = ()
    # The seeds only lend: their instances to the methods of a class, or with `infer` their arrays to a function.
    borrows: bool = False
    # False if nobody will look at the examples' calls. Recording them takes a third of a short example's time.
    record: bool = True
    # Against a baseline, this decides how far the probes go. The clock is then only a watchdog.
    pace: Pace | None = None
    # The probes look for a signature, and start from the examples as well as the seeds.
    infer: bool = False


@dataclass(frozen=True, slots=True)
class ImportFailure:
    message: str
    # Where the module's own file was when it failed, if it got that far.
    line: int | None = None
    # The top-level package that is not installed, if that is the cause.
    missing: str | None = None
    # Confinement is the cause, so the module is not at fault.
    refused: bool = False
    # The same text for all the modules that fail for one reason.
    cause: str = ""


@dataclass(frozen=True, slots=True)
class Member:
    """A live object, under the name by which its module reaches it."""

    qualname: str
    kind: Kind
    identity: str
    doc: str | None
    signature: Signature | None


@dataclass(frozen=True, slots=True)
class Resolved:
    """`kind` is None if nothing has that name, or `failure` kept us from finding out."""

    kind: Kind | None = None
    # Where it is defined. For an object with no source this is where it was named, and `file` is None.
    module: Module | None = None
    qualname: str = ""
    # Where it was named: for a method, the class in `named_qualname` may only inherit it.
    named_module: Module | None = None
    named_qualname: str = ""
    # A package's folders.
    folders: tuple[str, ...] = ()
    failure: ImportFailure | None = None
    hint: str | None = None
    confined: bool = True
    files: FileGroups = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Described:
    failure: ImportFailure | None = None
    # Those asked for that can be reached.
    members: tuple[Member, ...] = ()
    # Other public callables and methods on show here, whose docstrings are compiled or attached at run time.
    extras: tuple[Member, ...] = ()
    hindrance: Hindrance | None = None
    confined: bool = True
    files: FileGroups = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class ExampleResult:
    """How one docstring's examples went. A skipped one has a reason, and may have doubtful failures."""

    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    failures: tuple[ExampleFailure, ...] = ()
    # The reason for each block without prompts that was skipped while other examples ran.
    left_out: tuple[str, ...] = ()
    hindrance: Hindrance | None = None
    # How many statements there are, and how many of them ran and did what the docstring says.
    statements: int = 1
    passed: int = 0
    # False if their process ended among them.
    finished: bool = True


@dataclass(frozen=True, slots=True)
class Exercised:
    # None if there are no examples, or they were not asked for.
    examples: ExampleResult | None = None
    calls: tuple[Call, ...] = ()
    obstacle: Obstacle | None = None
    # A time limit or a crash cut the work short. Another run may differ.
    cut_short: bool = False
    files: FileGroups = field(default=(), repr=False)
    confined: bool = True
    hindrance: Hindrance | None = None
    pace: Pace = Pace()
    # By identity, for each callable whose plan of probes began: what is left of it.
    untried: Mapping[str, tuple[Untried, ...]] = field(default_factory=dict)
    # What the worker was told, besides its task. The outcome holds for as long as the answers would be the same.
    asked: tuple[Question, ...] = field(default=(), repr=False, compare=False)
    rounds: tuple[Round, ...] = ()
    # How long the examples and probes took. The cache does not keep it.
    seconds: float = field(default=0.0, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Sources:
    """What made the successful calls of one docstring's object."""

    # Its own examples and probes; a method's are also those of its class.
    examples: bool = False
    probes: bool = False
    # Node ids, without parameters.
    tests: tuple[str, ...] = ()
    # The files in which other docstrings led to calls.
    callers: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.examples or self.probes or self.tests or self.callers)


@dataclass(frozen=True, slots=True)
class Selection:
    """Which tests a run asked for. All but `root`, pytest's root folder, are node ids or their beginnings."""

    root: str = ""
    asked: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()

    @classmethod
    def join(cls, parts: Iterable["Selection"]) -> "Selection":
        parts = list(parts)
        names = ("asked", "left_out", "skipped")
        merged = (tuple(sorted({test for part in parts for test in getattr(part, name)})) for name in names)
        return cls(max((part.root for part in parts), default=""), *merged)


@dataclass(frozen=True, slots=True)
class Witnessed:
    """What some tests showed. `failed` and `unfinished` hold node ids."""

    calls: tuple[Call, ...] = ()
    seeds: tuple[Seed, ...] = ()
    passed: int = 0
    skipped: int = 0
    failed: tuple[str, ...] = ()
    unfinished: tuple[str, ...] = ()
    files: FileGroups = field(default=(), repr=False)
    confined: bool = True
    # What ended the unfinished tests, if the machine may be the cause.
    hindrance: Hindrance | None = None
    # For each unfinished test, a clause that says what ended it.
    endings: tuple[str, ...] = ()
    # How many seeds did not fit in `MOST_SEED_BYTES`. The largest go first.
    seeds_left_out: int = 0
    selection: Selection = Selection()
    # Of the slowest test.
    pace: Pace = Pace()
    # Code that defines the names of pytest's `doctest_namespace`.
    example_names: str = ""
    asked: tuple[Question, ...] = field(default=(), repr=False, compare=False)
    # How many of the tests did not come from the cache.
    ran: int = field(default=0, repr=False, compare=False)

    @classmethod
    def join(cls, parts: Iterable["Witnessed"]) -> "Witnessed":
        parts = list(parts)
        seeds = [seed for part in parts for seed in part.seeds]
        by_size = sorted(range(len(seeds)), key=lambda index: len(seeds[index].data))
        fitting = bisect(list(accumulate(len(seeds[index].data) for index in by_size)), MOST_SEED_BYTES)
        hindrances = [part.hindrance for part in parts if part.unfinished]
        return cls(
            tuple(call for part in parts for call in part.calls),
            tuple(seeds[index] for index in sorted(by_size[:fitting])),
            sum(part.passed for part in parts),
            sum(part.skipped for part in parts),
            tuple(test for part in parts for test in part.failed),
            tuple(test for part in parts for test in part.unfinished),
            # One test's time-out is no excuse for another's crash.
            hindrance=hindrances[0] if hindrances and all(hindrances) else None,
            endings=tuple(ending for part in parts for ending in part.endings),
            seeds_left_out=sum(part.seeds_left_out for part in parts) + len(seeds) - fitting,
            selection=Selection.join(part.selection for part in parts),
            example_names="".join(part.example_names for part in parts),
            pace=Pace(seconds=max((part.pace.seconds for part in parts), default=0)),
        )


Task = Resolve | Describe | Exercise | RunTests
Outcome = Resolved | Described | Exercised | Witnessed

CODEC = Codec(
    *(Question, Text, Order, Ready, Round),
    *(Block, Statement, Fragment),
    *(Seed, RunTests, Witnessed, Selection, Sources, Pace),
    *(Conditions, Module, Resolve, Describe, Exercise, Parameter, Signature),
    *(ImportFailure, Member, Resolved, Described, ExampleFailure, ExampleResult, Exercised),
    *(Call, Change, Peak, Raised, Reading, Sharing, Value, *RECORDS),
)
to_json, from_json = CODEC.encode, CODEC.decode
