"""What the names of axes and parameters say about them."""

import re

_BATCH = re.compile(r"B|BS|bs|#?[Bb]atch\w*|\w+_batch|n_samples|n_queries|nobs")
_CHANNELS = re.compile(r"C|C_?in|CH|\w*channels?")
_COUNT = re.compile(r"[A-Za-z](?:_?\d|_[a-z]{1,3})?|(?:n|num|nb)_\w+|n[a-z]{1,2}")
_SIZE = re.compile(
    r"(?:n|num|nb)_\w+|\w*(?:size|channels|features|dim|length|width|height|depth|bins|classes|heads)|[nmkNMK]"
    r"|deg|order|nfft"
)
_FRACTION = re.compile(r"\w*(?:dropout|drop|rate|ratio|prob|eps|epsilon|momentum|scale|temperature)\w*")
_AXIS = re.compile(r"(?:\w+_)?axis\d?|dim\d?|(?:start|end|channel|batch|time)_dim")
_ARRAY = re.compile(r"[abxyXY][12]?|input[s12]?|data|image|img|arr|tensor|target|labels?|pred|signal|points")
_CONFIG = re.compile(r"(?:\w+_)?(?:config|cfg|conf|args|opts?|options|settings|hparams)|\w*(?:Config|Namespace)")
_GEOMETRY = re.compile(
    r"strides?|\w*padding|pad|dilations?|dilation_rate|groups|offset|kernel_size|num_layers|hop\w*|step"
)
_EFFORT = re.compile(r"max_?iter\w*|n_iter_max|(?:n_|num_|max_)?epochs|epoch_num")


def names_batch(name: str) -> bool:
    """`N` is left out: it counts rows or points as often as it counts a batch."""
    return bool(_BATCH.fullmatch(name))


def names_channels(name: str) -> bool:
    return bool(_CHANNELS.fullmatch(name))


def names_classes(name: str) -> bool:
    return name.lower().endswith(("class", "classes", "categories"))


def names_one_axis(name: str) -> bool:
    """Tell a count, such as `n_points`, from a name that may stand for several axes, such as `dims`."""
    return bool(_COUNT.fullmatch(name)) or names_batch(name)


def names_count(name: str) -> bool:
    """Tell whether a name is hardly ever anything but the size of an axis."""
    return name in ("n", "N", "M", "B", "T") or name.startswith(("n_", "num_")) or names_batch(name)


def names_size(name: str) -> bool:
    return bool(_SIZE.fullmatch(name))


def names_shape(name: str) -> bool:
    return name.endswith("shape")


def names_contents(name: str) -> bool:
    """Tell a plain word, such as `time`, from a symbol and from the name of a size."""
    return name.isalpha() and name.islower() and not (names_one_axis(name) or names_size(name))


def names_fraction(name: str) -> bool:
    return bool(_FRACTION.fullmatch(name))


def names_axis(name: str) -> bool:
    return bool(_AXIS.fullmatch(name))


def names_axes(name: str) -> bool:
    """Tell whether an option chooses one axis or several."""
    return names_axis(name.replace("axes", "axis"))


def names_array(name: str) -> bool:
    return bool(_ARRAY.fullmatch(name))


def names_config(*names: str) -> bool:
    """Tell whether the name of a parameter, or of its class, is that of a bundle of settings."""
    return any(map(_CONFIG.fullmatch, names))


def names_geometry(name: str) -> bool:
    """Tell whether an option is one of those with which convolutions and their like set their sizes."""
    return bool(_GEOMETRY.fullmatch(name))


def names_effort(name: str) -> bool:
    """Tell whether an option only says how long to go on improving a result."""
    return bool(_EFFORT.fullmatch(name))
