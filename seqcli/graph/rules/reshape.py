"""Operators that keep the elements and their order."""

from collections.abc import Sequence
from math import prod

from seqcli.graph.node import Shape
from seqcli.graph.rules.registry import operator, replaced
from seqcli.graph.site import Site

_COPY, _INFER, _COPY_REST, _MERGE, _SPLIT = 0, -1, -2, -3, -4


@operator("Flatten flatten")
def flatten(site: Site) -> None:
    site.fix_result((site.data[0], prod(site.data[1:])))


@operator("Reshape reshape")
def reshape(site: Site) -> None:
    codes = site.node.integers("shape")
    if not codes:
        sizes = _legacy_sizes(site)
    elif site.node.flag("reverse"):
        sizes = _decode(site, site.data[::-1], codes[::-1])[::-1]
    else:
        sizes = _decode(site, site.data, codes)
    if sizes.count(_INFER) > 1:
        site.node.reject("shape" if codes else "target_shape", "a shape with at most one size left to infer")
    site.fix_result(max(size, 0) for size in sizes)
    _balance(site)


def _legacy_sizes(site: Site) -> list[int]:
    """Read `target_shape`, which came before `shape` and marks the size to infer with 0."""
    sizes = [size or _INFER for size in site.node.shape("target_shape")]
    if not sizes:
        site.node.reject("shape", "a shape")
    return [site.data[0], *sizes[1:]] if site.node.flag("keep_highest") else sizes


def _decode(site: Site, data: Shape, codes: Sequence[int]) -> list[int]:
    """Turn the codes into sizes, leaving -1 for the one to infer. Each code uses up the next axes of `data`."""
    sizes: list[int] = []
    unread = list(codes)
    while unread:
        code = unread.pop(0)
        used = {_COPY_REST: len(data), _MERGE: 2}.get(code, 1)
        if code < _SPLIT:
            site.node.reject("shape", "made of sizes and the codes 0, -1, -2, -3 and -4")
        if code in (_COPY, _MERGE, _SPLIT) and len(data) < used:
            site.refuse(f"has shape {site.node.integers('shape')}, which refers to more axes than its data has")
        if code == _SPLIT:
            sizes += _split(site, data[0], unread[:2])
            del unread[:2]
        elif code == _COPY_REST:
            sizes += data
        else:
            sizes.append(prod(data[:used]) if code in (_COPY, _MERGE) else code)
        data = data[used:]
    return sizes


def _split(site: Site, size: int, parts: Sequence[int]) -> list[int]:
    if len(parts) < 2 or max(parts) < 1 or min(parts) < _INFER or 0 in parts:
        site.node.reject("shape", "a shape in which two sizes follow -4, at most one of them -1")
    sizes = [size // max(parts) if part == _INFER else part for part in parts]
    if size and prod(sizes) != size:
        site.refuse(f"cannot split size {size} into {tuple(parts)}")
    return sizes


def _balance(site: Site) -> None:
    """Where one side is fully known, check the other's element count, and solve for its only unknown size."""
    data, result = site.inputs[0], site.outputs[0]
    for whole, other in ((data, result), (result, data)):
        if whole.decided:
            missing, left_over = divmod(prod(whole.shape), prod(size for size in other.shape if size))
            if left_over or (other.decided and missing != 1):
                site.refuse(f"cannot turn shape {data.shape} into {result.shape}: the element counts differ")
            if other.shape.count(0) == 1:
                site.fix(other, replaced(other.shape, other.shape.index(0), missing))
