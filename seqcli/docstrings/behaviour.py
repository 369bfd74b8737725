"""Whether a docstring says anything about arrays, other than shapes, that a call can check."""

import re

from seqcli.docstrings.choices import stated_choices
from seqcli.docstrings.dtypes import has_dtype_claim
from seqcli.docstrings.layouts import LAYOUT_OPTION
from seqcli.docstrings.model import Doc
from seqcli.docstrings.promises import read_promises

_ARRAY = re.compile(r"[Aa]rray|[Tt]ensor")


def has_behaviour_claim(doc: Doc) -> bool:
    """Tell whether it gives a dtype, a promise about memory, or the choices or layouts of an operation on arrays."""
    if not _ARRAY.search(doc.text) and "dtype" not in doc.text:
        return False
    parameters = doc.entries("parameters")
    if any(LAYOUT_OPTION.fullmatch(name.text) for entry in parameters for name in entry.names):
        return True
    takes_array = any(_ARRAY.search(entry.whole.text[:120]) for entry in doc.entries("parameters", "inputs"))
    return has_dtype_claim(doc) or bool(read_promises(doc)) or (takes_array and any(map(stated_choices, parameters)))
