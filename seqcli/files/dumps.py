"""What a test program leaves behind: raw bytes from ``fwrite``, or numbers from ``printf``."""

import math
import re
from typing import IO, Any, NamedTuple

import numpy as np

from seqcli.bfloat16 import MARKED, decode_bfloat16
from seqcli.errors import SeqcliError
from seqcli.files.stored import Array, Contents, Stored

_DTYPE = r"bfloat16|bool|float(16|32|64)|u?int(8|16|32|64)|complex(64|128)|[<>](f[248]|[iu][1248])"
# A spreadsheet writes #N/A or #DIV/0! in the place of a value.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")
_WORDS = re.compile(r"[^\s,;\[\]{}]+")


class Description(NamedTuple):
    """What follows the name in ``x.bin:float32:7,3,5``."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] | None


def describe(key: str | None) -> Description | None:
    """Read a key as a dtype and perhaps a shape. None if it names no dtype."""
    dtype, colon, sizes = (key or "").partition(":")
    if not re.fullmatch(_DTYPE, dtype):
        return None
    if colon and not re.fullmatch(r"(-1|[0-9]{1,18})([,x](-1|[0-9]{1,18})){0,31}", sizes):
        raise SeqcliError(f"{sizes!r} is not a shape.", f"write it like FILE:{dtype}:7,3,5.")
    shape = tuple(map(int, re.split("[,x]", sizes))) if colon else None
    return Description(np.dtype("V2" if dtype == "bfloat16" else dtype), shape)


def read_raw(name: str, file: IO[bytes], size: int, description: Description) -> Contents:
    """Take the whole file as elements in C order."""
    count, rest = divmod(size, description.dtype.itemsize)
    if rest or not count:
        raise SeqcliError(f"{name} has {size:,} bytes, but each element takes {description.dtype.itemsize}.")
    stored = Stored(name, file, 0, description.dtype, _fitted(name, count, description.shape or (count,)))
    return Contents({"": lambda: decode_bfloat16(stored.load(), marked=True)}, shapeless=not description.shape)


def read_text(name: str, text: str, description: Description | None) -> Contents:
    """Read the numbers in order. Rows of one length make a matrix, unless a shape is given."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", line)
        if re.search(r"\d,\d", line) and re.search(r'\d(;|\s+[-+]?\d)|(^|[,;\s])"[-+\d.]+,\d', line):
            raise SeqcliError(
                f"{name}, line {number}, may have decimal commas, or commas that mark thousands: {line[:60]!r}.",
                "write numbers with a decimal point, and with one kind of separator.",
            )
        if re.search(r"(^|[,;])\s*[,;]", line) and (re.search(r"[,;]\s*[^,;\s]", line)):
            raise SeqcliError(f"{name}, line {number}, has an empty field: {line[:60]!r}.", "write nan for no value.")
        try:
            rows.append(np.array([word.strip('"') for word in _WORDS.findall(line)], np.float64))
        except ValueError as error:
            raise SeqcliError(
                f"{name}, line {number}, holds more than numbers: {line[:60]!r}.",
                "start a line with # to have it skipped.",
            ) from error
    if not (rows := [row for row in rows if row.size]):
        raise SeqcliError(f"{name} is text that holds no numbers.")
    array = np.concatenate(rows)
    if description and description.shape:
        array = array.reshape(_fitted(name, array.size, description.shape))
    elif len(rows) > 1 and {row.size for row in rows} == {rows[0].size} != {1}:
        array = array.reshape(len(rows), -1)
    if description:
        array = _converted(name, array, description.dtype)
    places = max((len(match[1]) for match in re.finditer(r"\.(\d+)", text)), default=0)
    resolution = 10.0**-places if 2 < places < 20 and not re.search(r"\d[eE]", text) else 0
    return Contents({"": lambda: array}, shapeless=not (description and description.shape), resolution=resolution)


@np.errstate(all="ignore")
def _converted(name: str, values: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "V":
        return values.astype(np.float32).view(MARKED)
    converted = values.astype(dtype)
    if dtype.kind in "biu" and ((converted != values) | (abs(values) >= 2**53)).any():
        raise SeqcliError(f"{name} holds numbers that cannot be read exactly as {dtype}.")
    return converted


def _fitted(name: str, count: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    known = math.prod(size for size in shape if size != -1)
    if shape.count(-1) == 1 and known and not count % known:
        return tuple(count // known if size == -1 else size for size in shape)
    if -1 in shape or known != count:
        raise SeqcliError(f"{name} holds {count:,} values, which do not make the shape {shape}.")
    return shape
