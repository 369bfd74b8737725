"""A test's live objects as text, so that none is kept alive and a confined process can make them again."""

import base64
import contextlib
import io
import os
import pickle
import sys
import warnings
from collections import OrderedDict, deque
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from seqcli.runtime.tasks import is_test_file
from seqcli.runtime.worker.recording.hands_off import HEAP_TYPE, may_run, own_attributes
from seqcli.runtime.worker.watching.instances import slots_of
from seqcli.runtime.worker.watching.members import is_test_module

LARGEST = 8 << 20
# What pickling may call.
_HOOKS = (
    *("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__"),
    *("__getattribute__", "__getattr__", "__class__", "__dict__"),
)
_OF_CONTAINERS = ("__iter__", "__len__", "__getitem__", "items")


class _Bounded(io.BytesIO):
    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > self._limit:
            raise pickle.PicklingError("too large")
        return super().write(data)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Only pytest can import test modules, so what they define travels by value."""

    def __init__(self, file: io.BytesIO, cleanup: contextlib.ExitStack) -> None:
        super().__init__(file)
        self._cleanup = cleanup

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if not may_run(kind if issubclass(kind, type) else type(kind), "__getattribute__", "__getattr__"):
            raise pickle.PicklingError("to look at its class runs the project's code")
        if issubclass(kind, type | FunctionType) and is_test_module(name := value.__module__):
            module = sys.modules.get(name)
            if module and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self._cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        # The path of the tests would tie a seed to this checkout.
        if kind is FunctionType and is_test_module(value.__module__):
            self.globals_ref.setdefault(id(value.__globals__), {"__name__": value.__module__})
        if kind is CodeType and is_test_file(value.co_filename):
            return self.dispatch_table[kind](value.replace(co_filename=os.path.basename(value.co_filename)))
        hooks = (*_HOOKS, *_OF_CONTAINERS) if issubclass(kind, list | dict | set | deque) else _HOOKS
        if issubclass(kind, type) or may_run(kind, *hooks):
            return super().reducer_override(value)
        return _as_stored(value)


def _native_base(kind: type) -> Any:
    while kind.__flags__ & HEAP_TYPE and kind is not OrderedDict:
        kind = kind.__base__ or object
    return kind


def _as_stored(value: Any) -> tuple[Any, ...]:
    """Take an object's attributes and items as they are, in place of what its own methods would give to pickle."""
    base = _native_base(type(value))
    if base not in (object, list, dict, OrderedDict):
        raise pickle.PicklingError("only the project's code can pickle it")
    items = None if base is object else list.copy(value) if base is list else list(base.items(value))
    return _blank, (type(value),), (dict(own_attributes(value)), dict(slots_of(value)), items), None, None, _fill


def _blank(kind: type) -> object:
    return _native_base(kind).__new__(kind)


def _fill(value: Any, state: tuple[dict[str, Any], dict[str, Any], list[Any] | None]) -> None:
    own, slots, items = state
    if own:
        object.__getattribute__(value, "__dict__").update(own)
    for name, held in slots.items():
        object.__setattr__(value, name, held)
    if (base := _native_base(type(value))) is list:
        list.extend(value, items or ())
    else:
        for key, item in items or ():
            base.__setitem__(value, key, item)


def pack(value: object, limit: int = LARGEST) -> str | None:
    """Return None if the value cannot be pickled in `limit` bytes."""
    file = _Bounded(limit)
    try:
        with contextlib.ExitStack() as cleanup, warnings.catch_warnings(action="ignore"):
            _Packer(file, cleanup).dump(value)
    except Exception:
        return None
    return base64.b64encode(file.getbuffer()).decode()
