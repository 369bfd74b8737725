"""The files through which the supervisor tells a session what its native code and its programs did.

An entry is written before its system call returns, so the worker finds it as soon as the statement has ended.
"""

import contextlib
import json
import os
from typing import Any


class Journal:
    def __init__(self, scratch: str, session: int) -> None:
        self._path = os.path.join(scratch, f"journal-{session}")
        self._probing_mark = f"{self._path}-probing"
        self._taken = 0

    def begin(self) -> None:
        """Start empty: an earlier session may have had this number."""
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._probing_mark)
        open(self._path, "wb").close()

    def has_begun(self) -> bool:
        return os.access(self._path, os.F_OK)

    def mark_probing(self) -> None:
        open(self._probing_mark, "wb").close()

    def is_probing(self) -> bool:
        return os.access(self._probing_mark, os.F_OK)

    def add(self, *entry: Any) -> None:
        with contextlib.suppress(OSError), open(self._path, "ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def take(self) -> list[list[Any]]:
        """Return the entries that are new."""
        with contextlib.suppress(OSError):
            if os.lstat(self._path).st_size > self._taken:
                with open(self._path, "rb") as file:
                    file.seek(self._taken)
                    *lines, _ = file.read().split(b"\n")
                self._taken += sum(map(len, lines)) + len(lines)
                return [json.loads(line) for line in lines]
        return []
