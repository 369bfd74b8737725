"""Made-up arrays. Each is built by evaluating its own source, so a reproducer holds the very same values."""

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Literal

import numpy as np

from seqcli.libraries.known import SPARSE, with_arrays_of
from seqcli.runtime.worker.recording.arguments import Argument
from seqcli.runtime.worker.recording.values import describe
from seqcli.shapes.scope import Sizes

MOST_ELEMENTS = 2_000_000

Fill = Literal[
    "uniform", "labels", "increasing", "definite", "identity", "probabilities", "mixed", "zeros", "gap", "keys",
    "wide", "directions",
]  # fmt: skip
# How far values go on a side where the docstring sets no limit.
_WIDE = 5.0
_GENERAL_CONVERTERS = ("asarray", "from_dlpack")


@dataclass(frozen=True, slots=True)
class Filling:
    """All about an array but its shape. Labels cycle through `count` integers from `low`."""

    library: str = "numpy"
    fill: Fill = "uniform"
    dtype: str | None = None
    low: int = 0
    count: int = 2
    seed: int = 0
    # Whether each row is there twice.
    repeats: bool = False
    is_sparse: bool = False
    is_shuffled: bool = False
    # 1 for ascending along the last axis, and -1 for descending.
    order: int = 0
    # The range that the docstring allows.
    within: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Made(Argument):
    """An array that we made up, or a list of such arrays."""

    filling: Filling = Filling()
    imports: tuple[str, ...] = ()


class TooLarge(Exception):
    pass


def annotated_filling(dtype: str, library: str, seed: int, *, from_one: bool) -> Filling:
    """Return a filling of a dtype, or of a kind such as "int". Those that NumPy lacks get their kind's usual one."""
    if dtype == "key":
        return Filling(library, "keys")
    exact = dtype if dtype == "bool" or (dtype[-1].isdigit() and dtype in np.sctypeDict) else None
    if dtype == "bool" or "int" in dtype:
        return Filling(library, "labels", exact, low=int(from_one and dtype != "bool"))
    return Filling(library, dtype="complex64" if dtype == "complex" else exact, seed=seed)


def make(filling: Filling, shape: Sizes, copies: int | None = None) -> Made:
    """Return one array, or a list of `copies` arrays."""
    if math.prod(shape) > MOST_ELEMENTS:
        raise TooLarge
    sources = [_source(replace(filling, seed=filling.seed + i), shape) for i in range(copies or 1)]
    source = sources[0] if copies is None else f"[{', '.join(sources)}]"
    module = SPARSE[0] if filling.is_sparse else filling.library
    top = module.partition(".")[0]
    names = {"np": np, "default_rng": np.random.default_rng, top: sys.modules[top]}
    imports = ("import numpy as np", "from numpy.random import default_rng", f"import {module}")
    return Made(eval(source, names), source, "", filling, imports)


def _source(filling: Filling, shape: Sizes) -> str:
    count, fill = math.prod(shape), filling.fill
    if fill == "keys" and (known := with_arrays_of(filling.library)) and known.keys:
        return known.keys.format(shape=shape)
    reshaped = "" if len(shape) == 1 else f".reshape({shape})"
    dtype = filling.dtype or ("int64" if fill == "labels" else "float64" if filling.library == "numpy" else "float32")
    if fill == "labels":
        source = f"np.arange({count}){reshaped} % {filling.count}" + (f" + {filling.low}" if filling.low else "")
    elif fill == "increasing":
        source = f"np.linspace(0.1, 0.9, {count}){reshaped}"
    elif fill == "definite" and len(shape) > 1:
        source = f"np.eye({shape[-2]}, {shape[-1]}) + np.full({shape}, 0.1)"
    elif fill == "identity" and len(shape) > 1:
        source = f"np.eye({shape[-2]}, {shape[-1]}) + np.zeros({shape})"
    elif fill == "probabilities" and shape:
        source = f"default_rng({filling.seed}).dirichlet(np.ones({shape[-1]}), {shape[:-1]})"
    elif fill == "zeros":
        source = f"np.zeros({shape})"
    elif fill == "gap":
        source = f"np.where(np.arange({count}){reshaped}, default_rng({filling.seed}).random({shape}), np.nan)"
    elif fill == "mixed":
        source = f"default_rng({filling.seed}).integers(-2, 3, {shape}).astype(float)"
    elif fill == "wide":
        low, high = _finite(*filling.within or (-math.inf, math.inf))
        source = f"default_rng({filling.seed}).uniform({low!r}, {high!r}, {shape})"
    elif fill == "directions" and shape:
        source = f"np.sqrt(default_rng({filling.seed}).dirichlet(np.ones({shape[-1]}), {shape[:-1]}))"
    else:
        source = f"default_rng({filling.seed}).random({shape})"
    source = _confined(source, filling)
    if filling.is_shuffled and shape:
        source = f"default_rng({filling.seed}).permutation({source})"
    if filling.order and shape:
        source = f"np.sort({source})" if filling.order > 0 else f"-np.sort(-({source}))"
    if filling.repeats and shape:
        source = f"np.take({source}, np.arange({shape[0]}) // 2, 0)"
    if not shape or dtype != ("int64" if fill == "labels" else "float64"):
        source = f"np.array({source}, {dtype!r})"
    if filling.is_sparse and len(shape) == 2:
        return f"{'.'.join(SPARSE)}({source})"
    converter = _converter(sys.modules[filling.library])
    return source if filling.library == "numpy" else f"{filling.library}.{converter}({source})"


def _confined(source: str, filling: Filling) -> str:
    """Bring values into the documented range, unless they are there already."""
    if not filling.within or filling.fill == "wide":
        return source
    low, high = filling.within
    least, most = {"labels": (filling.low, filling.low + filling.count - 1), "mixed": (-2, 2)}.get(filling.fill, (0, 1))
    if low <= least and most <= high:
        return source
    low, high = _finite(low, high)
    if filling.fill == "labels":
        return f"np.clip({source}, {math.ceil(low)}, {math.floor(high)})"
    if filling.fill == "mixed":
        return f"np.clip({source}, {low!r}, {high!r})"
    return f"({low!r} + {high - low!r} * {source})"


def _finite(low: float, high: float) -> tuple[float, float]:
    low = low if math.isfinite(low) else min(-_WIDE, high - _WIDE)
    return low, high if math.isfinite(high) else max(_WIDE, low + _WIDE)


def _converter(module: ModuleType) -> str | None:
    known = with_arrays_of(module.__name__)
    if known and known.namespace == module.__name__:
        return known.converter
    return next((name for name in _GENERAL_CONVERTERS if name in vars(module)), None)


def libraries_in(namespace: Mapping[str, Any], package: str) -> list[str]:
    """Return the array libraries that a module has imported, the likeliest first. NumPy is always among them."""
    modules = [value.__name__ for value in namespace.values() if isinstance(value, ModuleType)]
    classes = [value.__module__ for value in namespace.values() if isinstance(value, type)]
    tops = [package, *(name.partition(".")[0] for name in (*modules, *classes) if isinstance(name, str))]
    known = (library.namespace for name in tops if (library := with_arrays_of(name)))
    candidates = [name for name in known if name != "numpy" and name in sys.modules]
    candidates += [name for name in modules if not with_arrays_of(name) and _is_namespace(name)]
    return list(dict.fromkeys([*candidates, "numpy"]))


def _is_namespace(name: str) -> bool:
    module = sys.modules.get(name)
    return bool(module and _converter(module)) and any(
        mark in vars(module) for mark in ("from_dlpack", "__array_api_version__")
    )


def fillings_like(argument: Argument) -> Iterator[Filling]:
    """Yield fillings that may do in place of an argument's values, the likeliest first."""
    if isinstance(argument, Made):
        yield argument.filling
        return
    value = argument.value
    described = describe(value)
    if described.kind == "sequence" and described.items and described.items[0].kind == "array":
        value = value[0]
    if is_sparse(value):
        yield Filling(dtype=value.dtype.name if value.dtype.kind == "f" else None, is_sparse=True)
        return
    library = _library_of(value)
    try:
        values = np.asarray(as_numpy(value))
    except Exception:
        return
    if library is None or values.dtype.kind not in "biufc" or not values.size:
        return
    like = Filling(library, dtype=values.dtype.name)
    if values.dtype.kind in "biu":
        low, high = int(values.min()), int(values.max())
        yield replace(like, fill="labels", low=low, count=high - low + 1)
        yield replace(like, fill="labels", low=low, count=1)
    else:
        yield like
        yield replace(like, fill="definite" if values.ndim > 1 else "increasing")


def is_sparse(value: object) -> bool:
    return type(value).__module__.startswith(SPARSE[0])


def as_numpy(value: Any) -> Any:
    if (library := _library_of(value)) is None:
        raise TypeError("not the array of a known library")
    known = with_arrays_of(library)
    return np.asanyarray(value.detach() if known and known.detaches else value)


def in_library_of(value: Any, array: Any) -> Any:
    """Undo `as_numpy` for an array that takes the place of `value`."""
    if (library := _library_of(value) or "numpy") == "numpy":
        return array.tolist() if isinstance(value, list) else array
    return getattr(sys.modules[library], _converter(sys.modules[library]) or "")(array.copy())


def _library_of(value: Any) -> str | None:
    top = type(value).__module__.partition(".")[0]
    if top in ("numpy", "builtins"):
        return "numpy"
    if known := with_arrays_of(top):
        top = known.namespace
    elif hasattr(value, "__array_namespace__"):
        top = value.__array_namespace__().__name__
    return top if top in sys.modules and _converter(sys.modules[top]) else None
