"""The annotations of a live callable, read from its source just as the rules will read them."""

import inspect
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from seqcli.docstrings.source.annotations import AnnotationReader, Annotations, may_have_shapes
from seqcli.docstrings.source.definitions import read_definitions
from seqcli.docstrings.source.text import UnreadableSource, parse_source
from seqcli.runtime.worker.reads import skim
from seqcli.runtime.worker.wrappers import behind


def annotations_of(documented: Any) -> Annotations:
    try:
        if isinstance(documented, type):
            file, qualname = sys.modules[documented.__module__].__file__, documented.__qualname__
        else:
            code = inspect.unwrap(behind(getattr(documented, "__func__", documented))).__code__
            file, qualname = code.co_filename, code.co_qualname
    except Exception:
        # Compiled code has no source, and a proxy can raise anything.
        return Annotations()
    return _in_file(file or "").get(qualname, Annotations())


@lru_cache(maxsize=256)
def _in_file(file: str) -> dict[str, Annotations]:
    try:
        data = skim(file)
        if not may_have_shapes(Path(file), data.decode(errors="replace")):
            return {}
        source = parse_source(data)
    except (OSError, UnreadableSource):
        return {}
    reader = AnnotationReader(source, file)
    return {each.qualname: reader.read(each) for each in read_definitions(source.tree) if not each.is_accessory}
