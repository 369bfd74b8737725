"""Operators that move, join, cut or reduce axes."""

from seqcli.graph.node import Node
from seqcli.graph.rules.registry import operator, replaced
from seqcli.graph.site import Site


@operator("SwapAxis swapaxes")
def swap_axes(site: Site) -> None:
    first, second = (site.axis(site.node.integer(key, 0)) for key in ("dim1", "dim2"))
    site.fix_result(replaced(replaced(site.data, first, site.data[second]), second, site.data[first]))


@operator("transpose")
def transpose(site: Site) -> None:
    given = site.node.integers("axes")
    axes = [site.axis(axis) for axis in given] or range(len(site.data))[::-1]
    if sorted(axes) != list(range(len(site.data))):
        site.refuse(f"has axes {given}, which do not name each of the {len(site.data)} axes of its data once")
    site.fix_result(site.data[axis] for axis in axes)


@operator("expand_dims")
def expand_dims(site: Site) -> None:
    axis = site.axis(site.node.integer("axis"), len(site.data) + 1)
    site.fix_result((*site.data[:axis], 1, *site.data[axis:]))


@operator("squeeze")
def squeeze(site: Site) -> None:
    axes = {site.axis(axis) for axis in site.node.integers("axis")}
    if any(site.data[axis] > 1 for axis in axes):
        site.refuse("can only remove axes of size 1")
    if axes or 0 not in site.data:
        site.fix_result(size for axis, size in enumerate(site.data) if (axis not in axes if axes else size > 1))


@operator("Concat concat _rnn_param_concat", inputs=(1, None), waits_for="all")
def concat(site: Site) -> None:
    site.expect_inputs(site.node.count("num_args", len(site.inputs)))
    axis = site.axis(site.node.integer("dim", 1))
    first = site.inputs[0]
    for array in (*site.inputs, site.outputs[0]):
        site.fix(array, replaced(first.shape, axis, 0))
        site.fix(first, replaced(array.shape, axis, 0))
    total = sum(array.shape[axis] for array in site.inputs)
    unknown = [array for array in site.inputs if not array.shape[axis]]
    if not unknown:
        site.fix_result(replaced(first.shape, axis, total))
    elif site.result[axis]:
        share, left_over = divmod(site.result[axis] - total, len(unknown))
        # Gluon leaves the input size open in the first weight of each direction, and those two are alike.
        solvable = len(unknown) <= (2 if site.node.op == "_rnn_param_concat" else 1)
        if share < 1 or (solvable and left_over):
            site.refuse(f"cannot make a result of shape {site.result} from inputs whose known sizes add up to {total}")
        if solvable:
            for array in unknown:
                site.fix(array, replaced(first.shape, axis, share))


@operator("stack", inputs=(1, None), waits_for="none")
def stack(site: Site) -> None:
    site.share(site.inputs)
    if site.data:
        axis = site.axis(site.node.integer("axis", 0), len(site.data) + 1)
        site.fix_result((*site.data[:axis], len(site.inputs), *site.data[axis:]))
        site.fix(site.inputs[0], replaced(site.result, axis))


def _part_name(node: Node, output: int) -> str | None:
    return f"output{output}" if output < node.count("num_outputs") else None


@operator("SliceChannel split", output_name=_part_name)
def split(site: Site) -> None:
    axis, parts = site.axis(site.node.integer("axis", 1)), site.node.count("num_outputs")
    squeezed = site.node.flag("squeeze_axis")
    size, left_over = divmod(site.data[axis], parts)
    if left_over or (squeezed and size > 1):
        site.refuse(f"cannot cut size {site.data[axis]} into {parts} equal parts{' of size 1' * squeezed}")
    site.fix_result(replaced(site.data, axis) if squeezed else replaced(site.data, axis, size))
    site.share(list(site.outputs.values()))
    part = (*site.result[:axis], 1, *site.result[axis:])[: len(site.data)] if squeezed else site.result
    site.fix(site.inputs[0], replaced(part, axis, part[axis] * parts))


def _cut(site: Site, size: int, begin: int | None, end: int | None, step: int | None = None) -> int:
    if step == 0:
        site.node.reject("step", "free of zeros")
    kept = len(range(size)[begin:end:step])
    if size and not kept:
        site.refuse(f"keeps nothing of an axis of size {size}")
    return kept


@operator("slice_axis")
def slice_axis(site: Site) -> None:
    axis = site.axis(site.node.integer("axis"))
    size, begin = site.data[axis], site.node.integer("begin")
    end = site.node.integer("end") if site.node.text("end") else None
    if size and (begin < -size or (end or 0) > size):
        site.refuse(f"cuts from {begin} to {end}, outside an axis of size {size}")
    site.fix_result(replaced(site.data, axis, _cut(site, size, begin, end)))


@operator("slice crop")
def slice_axes(site: Site) -> None:
    bounds = [site.node.bounds(key) for key in ("begin", "end", "step")]
    if max(map(len, bounds)) > len(site.data):
        site.refuse("cuts more axes than its data has")
    site.fix_result(
        _cut(site, size, *(bound[axis] if axis < len(bound) else None for bound in bounds))
        for axis, size in enumerate(site.data)
    )


@operator("sum sum_axis mean prod nansum nanprod max max_axis min min_axis norm argmax argmin")
def reduce(site: Site) -> None:
    everything = set(range(len(site.data)))
    named = {site.axis(axis) for axis in site.node.integers("axis")}
    axes = everything - named if site.node.flag("exclude") else named or everything
    if site.node.flag("keepdims"):
        site.fix_result(1 if axis in axes else size for axis, size in enumerate(site.data))
    else:
        site.fix_result(size for axis, size in enumerate(site.data) if axis not in axes)


@operator("broadcast_axis broadcast_axes")
def broadcast_axes(site: Site) -> None:
    axes, sizes, shape = site.node.integers("axis"), site.node.shape("size"), site.data
    if len(axes) != len(sizes) or any(shape[site.axis(axis)] > 1 for axis in axes):
        site.refuse(f"cannot stretch axes {axes} from size 1 to {sizes}")
    for axis, size in zip(axes, sizes, strict=True):
        shape = replaced(shape, site.axis(axis), size)
    site.fix_result(shape)


@operator("pick", inputs=2)
def pick(site: Site) -> None:
    axis = site.axis(site.node.integer("axis", -1))
    kept, dropped = replaced(site.data, axis, 1), replaced(site.data, axis) or (1,)
    site.fix_parameters(kept if len(site.inputs[1].shape) == len(kept) else dropped)
    site.fix_result(kept if site.node.flag("keepdims") else dropped)


@operator("take", inputs=2, waits_for="all")
def take(site: Site) -> None:
    site.fix_result(replaced(site.data, site.axis(site.node.integer("axis", 0)), *site.inputs[1].shape))


@operator("one_hot")
def one_hot(site: Site) -> None:
    site.fix_result((*site.data, site.node.count("depth")))
