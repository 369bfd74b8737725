"""Notice the state that one test leaves for the next, without running any of the project's code."""

import contextlib
import contextvars
import functools
import gc
import io
import operator
import os
import sys
import tempfile
import zlib
from collections.abc import Iterable
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from seqcli.runtime.worker.recording.hands_off import defined
from seqcli.runtime.worker.watching.tracers import unobserved

# What holds more than this counts as changed by every test.
_MOST_OBJECTS, _MOST_BYTES = 100_000, 32 << 20
_SCALARS = frozenset({str, bytes, int, float, complex, bool, type(None), range})
_CACHED = type(functools.cache(len))
# Their objects change as tests are run and reported, or lead to all others.
_MACHINERY = frozenset({"_pytest", "pluggy", "logging", "seqcli", "typing", "_abc", "importlib", "_frozen_importlib"})
# What Python and pytest write into namespaces.
_BOOKKEEPING = ("__builtins__", "__warningregistry__", "__slotnames__", "__annotations", "@py", "_pytest", "__pytest")


class Holdings:
    """All that can be reached from a module's names, and from `more`, as it was at the last look."""

    def __init__(self, module: ModuleType, more: Iterable[object] = ()) -> None:
        names = object.__getattribute__(module, "__dict__")
        self._roots, self._name = [names, *more], names.get("__name__")
        self._look()

    def has_changed(self) -> bool:
        if self._is_too_large:
            return True
        members = gc.get_referents(*self._containers)
        is_same = len(members) == len(self._members) and all(map(operator.is_, members, self._members))
        with unobserved():
            if is_same and self._contents == list(map(_content, self._opaque)):
                return False
        # What was put back may be an equal copy.
        before = self._marks
        self._look()
        return self._is_too_large or before != self._marks

    def _look(self) -> None:
        self._is_too_large = True
        # Nothing that goes wrong in looking at a strange object may reach the tests.
        with contextlib.suppress(Exception), unobserved():
            self._walk()

    def _walk(self) -> None:
        self.caches: list[Any] = []
        self._containers: list[object] = []
        self._opaque: list[object] = []
        self._contents: list[object] = []
        self._marks: list[object] = []
        pending, size = list(self._roots), 0
        seen: dict[int, object] = {}
        while pending and len(self._marks) < _MOST_OBJECTS and size < _MOST_BYTES:
            value: Any = pending.pop()
            if (kind := type(value)) in _SCALARS:
                self._marks.append((kind, value))
            elif id(value) not in seen:
                seen[id(value)] = value
                size += value.nbytes if kind.__name__ == "ndarray" else 0
                parts = self._parts(value)
                self._marks.append(_Same(value) if parts is None else (id(kind), len(parts)))
                pending += parts or ()
                if size < _MOST_BYTES and (content := _content(value)) is not None:
                    self._opaque.append(value)
                    self._contents.append(content)
            else:
                self._marks.append(_Same(value))
        self._marks += self._contents
        self._is_too_large = bool(pending) or size >= _MOST_BYTES
        self._members = gc.get_referents(*self._containers)

    def _parts(self, value: Any) -> list[object] | None:
        """Return None for what is known by its identity alone."""
        if (kind := type(value)) is _CACHED:
            self.caches.append(value)
            return [value.__wrapped__]
        if kind is FunctionType or issubclass(kind, type):
            name = value.__qualname__ if kind is FunctionType else type.__dict__["__qualname__"].__get__(value)
            home = value.__module__ if kind is FunctionType else value.__dict__.get("__module__")
            if home != self._name and "<locals>" not in name:
                return None
            if kind is FunctionType:
                return [_Same(value), value.__defaults__, value.__kwdefaults__, value.__closure__, value.__dict__]
            return [_Same(value), *gc.get_referents(value.__dict__)]
        is_foreign = kind is _Same or str(kind.__dict__.get("__module__")).partition(".")[0] in _MACHINERY
        if is_foreign or issubclass(kind, ModuleType | CodeType | FrameType | BuiltinFunctionType | io.TextIOWrapper):
            return None
        self._containers.append(value)
        if kind is dict:
            kept = (each for each in list(value.items()) if not _is_bookkeeping(*each))
            return [part for each in kept for part in each]
        if type(defined(kind, "__dict__")[1]).__name__ == "getset_descriptor":
            # Until it is first asked for, an instance holds its attributes without a dict.
            object.__getattribute__(value, "__dict__")
        return gc.get_referents(value) or ([] if kind in (list, set, tuple) else None)


class _Same:
    """Equal only to a mark of the very same object, which it keeps alive."""

    def __init__(self, value: object) -> None:
        self._value: object = value._value if type(value) is _Same else value

    def __eq__(self, other: object) -> bool:
        return type(other) is _Same and other._value is self._value


def _is_bookkeeping(name: object, value: object) -> bool:
    # A package gets a name for each of its modules that is imported.
    is_module = type(value) is ModuleType and value.__name__.endswith(f".{name}")
    return type(name) is str and (is_module or name.startswith(_BOOKKEEPING))


def _content(value: Any) -> object:
    """Return what an object keeps where the garbage collector does not look, or None."""
    kind: Any = type(value)
    if kind is contextvars.ContextVar:
        return _Same(value.get(None))
    for base in () if kind in (dict, list, tuple, FunctionType, _Same) else kind.__mro__[:-1]:
        with contextlib.suppress(Exception):
            match base.__module__.partition(".")[0], base.__name__:
                case "numpy", "ndarray":
                    plain = base.view(value, base)
                    return plain.shape, zlib.crc32(plain.tobytes())
                case "numpy", "RandomState" | "Generator":
                    return zlib.crc32(repr(_plain(value._bit_generator.state)).encode())
                case "torch", "TensorBase":
                    return value._version, value.grad is None
                case "torch", "Generator":
                    return value.get_state().tolist()
                case "_random", "Random":
                    return hash(base.getstate(value))
                case "builtins", "bytearray":
                    return zlib.crc32(value)
                case "_io", "StringIO" | "BytesIO":
                    return base.tell(value), base.getvalue(value)
                case "itertools", "count":
                    return repr(value)
                case "builtins", "generator":
                    # Its variables are among its parts.
                    return value.gi_frame.f_lasti if value.gi_frame else -1
                case "builtins", name if name.endswith("iterator"):
                    # To ask these two how far they have got would run the project's code.
                    return object() if name in ("iterator", "callable_iterator") else value.__length_hint__()
    return None


def _plain(state: Any) -> object:
    if isinstance(state, dict):
        return [_plain(each) for each in state.values()]
    return state.tobytes() if hasattr(state, "tobytes") else state


def surroundings() -> dict[str, object]:
    """Return the settings of the process and of the array libraries, and the files in the scratch folders."""
    variables = vars(os.environ)["_data"].items()
    found: dict[str, object] = {"variables": {name: v for name, v in variables if "PYTEST_" not in str(name)}}
    with contextlib.suppress(Exception):
        found["folder"] = os.getcwd()
        found["files"] = [each for top in _scratch_folders() for each in _files_in(top)]
    with contextlib.suppress(Exception):
        found["numpy"] = sys.modules["numpy"].geterr(), repr(sys.modules["numpy"].get_printoptions())
    with contextlib.suppress(Exception):
        found["torch"] = sys.modules["torch"].get_default_dtype(), sys.modules["torch"].is_grad_enabled()
    return found


@functools.cache
def _scratch_folders() -> tuple[str, str]:
    return tempfile.gettempdir(), os.path.expanduser("~")


def _files_in(top: str) -> Iterable[tuple[str, int]]:
    with os.scandir(top) as listing:
        # No other test can know a name that was drawn at random.
        entries = [each for each in listing if not (each.name.startswith("pytest-of-") or _is_drawn(each.name))]
    for each in entries:
        yield each.path, 0 if each.is_dir() else each.stat(follow_symlinks=False).st_mtime_ns
        yield from _files_in(each.path) if each.is_dir(follow_symlinks=False) else ()


def _is_drawn(name: str) -> bool:
    return name.startswith("tmp") and len(name.partition(".")[0]) == len("tmp") + 8
