from hypothesis import given
from hypothesis import strategies as st

from seqcli.docstrings.prose.choices import stated_choices
from seqcli.docstrings.prose.defaults import stated_defaults
from seqcli.docstrings.prose.dtypes import input_dtypes, result_dtypes
from seqcli.docstrings.prose.masking import BREAK, CODE, prose
from seqcli.docstrings.prose.promises import read_promises
from seqcli.docstrings.sections.reader import read_doc

PIECES = [
    *("Args:", "Returns:", "Shape:", "Inputs: a, (b, c)", "Parameters\n---", "Returns\n-------", "Examples::"),
    *(":param x:", ":type x:", ":returns:", ":rtype:", ".. note::", ".. math::", ">>> ", "```", "Default: ", "1e-3"),
    *("\n", "\n\n", "\n    ", "\n        ", "\r\n", "\t", "\f", " ", "- ", "**x**", "x", "y : ", "Tensor: ", "'a'"),
    *("dtype ", "int32", " array", "same ", " as ", "Returns a view", " in place", " or ", "for integer input"),
    *"()[]{}`\\,.:*'\"",
]
DOCSTRINGS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=5, max_size=60).map("".join)


@given(DOCSTRINGS)
def test_every_fragment_is_a_true_slice(text):
    doc = read_doc(text)
    fragments = [doc.lead, *(promise.at for promise in read_promises(doc))]
    for section in doc.sections:
        fragments += [section.title, section.body]
        for entry in section.entries:
            values = [*(each.literal for each in stated_defaults(entry)), *stated_choices(entry), *result_dtypes(entry)]
            fragments += input_dtypes(entry).values()
            fragments += [*entry.names, entry.type, entry.description, entry.whole, *(value.at for value in values)]
    for fragment in fragments:
        assert 0 <= fragment.start <= len(text)
        assert text[fragment.start : fragment.end] == fragment.text


@given(DOCSTRINGS)
def test_masking_moves_nothing(text):
    assert all(new in (old, CODE, BREAK) for old, new in zip(text, prose(read_doc(text)), strict=True))
