"""The shape that the evidence determines, where it determines one."""

from collections.abc import Iterator
from itertools import permutations

from seqcli.lint.verdicts.sightings import Sighting
from seqcli.shapes.expressions import Unknown
from seqcli.shapes.shape import Dimension, Fixed, Named, Shape, Variadic, parse_shapes
from seqcli.shapes.unify import compare, expected

_MOST_PERMUTED = 5


def right_shape(broken: Sighting, others: list[Sighting]) -> Shape | None:
    """Return a shape that fits this call and every other one of its rank under the same alternative."""
    if broken.alternative is None or broken.sizes is None or broken.observed.value.kind == "sequence":
        return None
    written = broken.alternative.shape
    like = [each for each in others if each.alternative == broken.alternative and each.sizes is not None]
    ranked = [each for each in like if written.rank is None or len(each.sizes or ()) == len(broken.sizes)]
    for evidence in (ranked, [each for each in ranked if each.outcome != "fits"]):
        for candidates in (
            _reordered(written),
            _one_axis_changed(written, broken),
            _one_axis_more_or_less(written, broken),
        ):
            fitting = [shape for shape in dict.fromkeys(candidates) if _fits_all(shape, written, [broken, *evidence])]
            if fitting:
                # Two candidates that agree on every call so far are a coincidence of sizes, not an answer.
                return fitting[0] if len(fitting) == 1 else None
    return None


def _fits_all(shape: Shape, written: Shape, sightings: list[Sighting]) -> bool:
    comparisons = [compare(shape, each.sizes or (), each.scope) for each in sightings]
    if not all(each.fits and not each.missing for each in comparisons):
        return False
    new_number = any(
        isinstance(each, Fixed) and each.size != 1 for each in set(shape.dimensions) - set(written.dimensions)
    )
    varied = len({each.sizes for each in sightings}) > 1
    return varied or (not new_number and set(shape.dimensions) <= {*written.dimensions, Fixed(1)})


def _reordered(written: Shape) -> Iterator[Shape]:
    if len(written.dimensions) <= _MOST_PERMUTED:
        yield from map(Shape, permutations(written.dimensions))


def _known_axes(broken: Sighting) -> list[Dimension]:
    scope = broken.scope
    options = [name for name in broken.call.given + tuple(broken.call.options) if type(scope.values.get(name)) is int]
    names = [*scope.sizes, *broken.call.instance_sizes, "n_features", "n_classes", *options, *scope.definitions]
    by_size: dict[tuple[int, ...], Dimension] = {}
    for name in names:
        try:
            by_size.setdefault(expected(Named(name), scope)[0], Named(name))
        except Unknown:
            continue
    return [*by_size.values(), *(Fixed(size) for size in dict.fromkeys(broken.sizes or ()) if (size,) not in by_size)]


def _one_axis_changed(written: Shape, broken: Sighting) -> Iterator[Shape]:
    if len(set(broken.comparison.wrong)) != 1 or isinstance(wrong := broken.comparison.wrong[0], Variadic):
        return
    places = [i for i, dimension in enumerate(written.dimensions) if dimension == wrong]
    old = str(wrong) if isinstance(wrong, Named | Fixed) else f"({wrong})"
    known = _known_axes(broken)
    texts = (
        [f"2 * {old}", f"{old} // 2", f"{old} // 2 + 1", _plus_one(wrong, "+"), _plus_one(wrong, "-")]
        if not isinstance(wrong, Fixed)
        else []
    )
    texts += [f"ceil({str(wrong).replace('//', '/')})"] if str(wrong).count("//") == 1 else []
    for each in (*known, *(shape.dimensions[0] for text in texts for shape in parse_shapes(text))):
        if len(broken.comparison.wrong) > 1:
            yield Shape(tuple(each if dimension == wrong else dimension for dimension in written.dimensions))
        else:
            yield from (Shape((*written.dimensions[:i], each, *written.dimensions[i + 1 :])) for i in places)


def _plus_one(dimension: Dimension, sign: str) -> str:
    head, cancelled, rest = str(dimension).rpartition("- 1" if sign == "+" else "+ 1")
    return head.strip() if cancelled and not rest else f"{dimension} {sign} 1"


def _one_axis_more_or_less(written: Shape, broken: Sighting) -> Iterator[Shape]:
    dimensions = written.dimensions
    for place in range(len(dimensions) + 1):
        yield Shape((*dimensions[:place], *dimensions[place + 1 :]))
        for each in _known_axes(broken):
            yield Shape((*dimensions[:place], each, *dimensions[place:]))
