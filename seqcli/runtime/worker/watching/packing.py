"""A test's live objects as text, so that none is kept alive and a confined process can make them again."""

import base64
import contextlib
import io
import pickle
import sys
import warnings
from types import FunctionType
from typing import Any

import cloudpickle

from seqcli.runtime.worker.watching.members import is_test_module

LARGEST = 8 << 20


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
        if issubclass(type(value), type | FunctionType) and is_test_module(name := value.__module__):
            module = sys.modules.get(name)
            if module and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self._cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


def pack(value: object, limit: int = LARGEST) -> str | None:
    """Return None if the value cannot be pickled in `limit` bytes."""
    file = _Bounded(limit)
    try:
        with contextlib.ExitStack() as cleanup, warnings.catch_warnings(action="ignore"):
            _Packer(file, cleanup).dump(value)
    except Exception:
        return None
    return base64.b64encode(file.getbuffer()).decode()
