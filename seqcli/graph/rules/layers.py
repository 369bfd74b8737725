"""Layers with weights, matrix products, pooling and loss outputs."""

from math import prod

from seqcli.graph.node import Node, Shape
from seqcli.graph.rules.registry import operator, replaced
from seqcli.graph.site import Site

_CHANNELS_FIRST = ("NCW", "NCHW", "NCDHW")
_CHANNELS_LAST = ("NWC", "NHWC", "NDHWC")


@operator("FullyConnected", inputs=(2, 3))
def fully_connected(site: Site) -> None:
    site.expect_inputs(3 - site.node.flag("no_bias"))
    units = site.node.count("num_hidden")
    kept = 1 if site.node.flag("flatten", True) else len(site.data) - 1
    site.fix_parameters((units, prod(site.data[kept:])), (units,))
    site.fix_result((*site.data[:kept], units))
    if kept:
        site.fix(site.inputs[0], replaced(site.data, 0, site.result[0]))


@operator("Embedding", inputs=2)
def embedding(site: Site) -> None:
    width = site.node.count("output_dim")
    site.fix_parameters((site.node.count("input_dim"), width))
    site.fix_result((*site.data, width))


def _normalised_output(node: Node, output: int) -> str | None:
    statistics = ("mean", "std" if node.op == "LayerNorm" else "var") if node.flag("output_mean_var") else ()
    return ("output", *statistics)[output] if output <= len(statistics) else None


# Files from before MXNet 0.9 do not list the two moving averages.
@operator("BatchNorm BatchNorm_v1 CuDNNBatchNorm _contrib_SyncBatchNorm", inputs=(3, 5), output_name=_normalised_output)
@operator("LayerNorm InstanceNorm", inputs=3, output_name=_normalised_output)
def normalise(site: Site) -> None:
    axis = site.axis(site.node.integer("axis", -1 if site.node.op == "LayerNorm" else 1))
    site.fix_parameters(*[(site.data[axis],)] * 4)
    site.fix_result(site.data)
    for statistic in [array for output, array in site.outputs.items() if output]:
        site.fix(statistic, replaced(site.data, axis, 1) if site.node.op == "LayerNorm" else (site.data[axis],))


@operator("dot batch_dot", inputs=2, waits_for="all")
def dot(site: Site) -> None:
    left, right = (array.shape for array in site.inputs)
    batch: Shape = ()
    if site.node.op == "batch_dot":
        if len(left) != len(right) or len(left) < 3:
            site.refuse("needs two inputs of one rank, 3 or more")
        site.fix_parameters((*left[:-2], 0, 0))
        batch, left, right = site.inputs[1].shape[:-2], left[-2:], right[-2:]
    if site.node.flag("transpose_a"):
        left = (*left[1:], left[0])
    if site.node.flag("transpose_b"):
        right = (right[-1], *right[:-1])
    if left[-1] and right[0] and left[-1] != right[0]:
        site.refuse(f"cannot sum over size {left[-1]} on the left and size {right[0]} on the right")
    site.fix_result((*batch, *left[:-1], *right[1:]))


def _image(site: Site) -> tuple[int, int, Shape]:
    """Return the data's batch size, channel count and spatial sizes."""
    if not 3 <= len(site.data) <= 5:
        site.refuse("needs data with a batch axis, a channel axis and one to three more")
    if _channels_last(site):
        return site.data[0], site.data[-1], site.data[1:-1]
    return site.data[0], site.data[1], site.data[2:]


def _channels_last(site: Site) -> bool:
    return site.node.choice("layout", _CHANNELS_FIRST + _CHANNELS_LAST, "NCHW") in _CHANNELS_LAST


def _laid_out(site: Site, first: int, channels: int, space: Shape) -> Shape:
    return (first, *space, channels) if _channels_last(site) else (first, channels, *space)


def _per_axis(site: Site, key: str, least: int) -> Shape:
    count = len(site.data) - 2
    values = site.node.integers(key) or (() if key == "kernel" else (least,) * count)
    if len(values) != count or min(values) < least:
        site.refuse(f"has {key} {values}, but needs {count} sizes of at least {least} for its data")
    return values


def _window_counts(site: Site, space: Shape, extents: Shape, *, round_up: bool = False) -> Shape:
    """Count the positions of a sliding window along each spatial axis."""
    counts = []
    strides, pads = _per_axis(site, "stride", 1), _per_axis(site, "pad", 0)
    for size, extent, stride, pad in zip(space, extents, strides, pads, strict=True):
        room = size + 2 * pad - extent
        if size and room < 0:
            site.refuse(f"has a window of size {extent}, larger than its padded data")
        counts.append(size and 1 + (room + round_up * (stride - 1)) // stride)
    return tuple(counts)


@operator("Convolution Convolution_v1", inputs=(2, 3))
def convolution(site: Site) -> None:
    site.expect_inputs(3 - site.node.flag("no_bias"))
    batch, channels, space = _image(site)
    filters, groups = site.node.count("num_filter"), site.node.count("num_group", 1)
    if channels % groups or filters % groups:
        site.refuse(f"cannot divide {channels} channels and {filters} filters into {groups} groups")
    kernel = _per_axis(site, "kernel", 1)
    extents = tuple(gap * (size - 1) + 1 for size, gap in zip(kernel, _per_axis(site, "dilate", 1), strict=True))
    site.fix_parameters(_laid_out(site, filters, channels // groups, kernel), (filters,))
    site.fix_result(_laid_out(site, batch, filters, _window_counts(site, space, extents)))


@operator("Pooling Pooling_v1")
def pooling(site: Site) -> None:
    batch, channels, space = _image(site)
    convention = site.node.choice("pooling_convention", ("valid", "full", "same"), "valid")
    if site.node.flag("global_pool"):
        counts = (1,) * len(space)
    else:
        extents = (1,) * len(space) if convention == "same" else _per_axis(site, "kernel", 1)
        counts = _window_counts(site, space, extents, round_up=convention == "full")
    site.fix_result(_laid_out(site, batch, channels, counts))


@operator("SoftmaxOutput Softmax LinearRegressionOutput LogisticRegressionOutput MAERegressionOutput", inputs=2)
def loss_output(site: Site) -> None:
    data, label = site.data, site.inputs[1].shape
    if site.node.op.endswith("RegressionOutput"):
        forms = [data[:1], data] if data[1:] == (1,) else [data]
    elif site.node.flag("multi_output"):
        forms = [(data[0], prod(data[2:])), (data[0], *data[2:]), (data[0], 1, *data[2:]), data]
    else:
        forms = [data[:-1] or (1,), data]
    # A label may take several forms, and the first is the one that MXNet infers.
    fitting = (form for form in forms if len(form) == len(label) and all(map(_may_be_equal, form, label)))
    site.fix_parameters(next(fitting, forms[0]))
    site.fix_result(data)


def _may_be_equal(first: int, second: int) -> bool:
    return first == second or 0 in (first, second)
