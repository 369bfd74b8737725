"""Sphinx settings for the manual. Building it needs no network."""

import sys
from pathlib import Path

import seqcli

sys.path.insert(0, str(Path(__file__).with_name("_ext")))

project = "seqcli"
release = seqcli.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.doctest",
    "sphinx.ext.napoleon",
    "seqcli.sphinxext",
    "reference_pages",
    "rule_pages",
]
exclude_patterns = ["_build"]
default_role = "literal"
# Help text names options in plain prose, where two hyphens must not become a dash.
smartquotes = False

seqcli_shape_tables = True
autodoc_typehints = "none"
napoleon_google_docstring = False
# Keep each shape beside its name, as text: a type field would be split at its commas.
napoleon_use_param = napoleon_use_rtype = False
doctest_global_setup = "import numpy as np\nfrom seqcli.ops import *"

html_theme = "furo"
html_title = "seqcli"
html_show_copyright = False
