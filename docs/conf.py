"""Sphinx settings for the manual. Building it needs no network."""

import seqcli

project = "seqcli"
release = seqcli.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.doctest",
    "sphinx.ext.napoleon",
    "sphinx_click",
]
exclude_patterns = ["_build"]
default_role = "literal"

autodoc_typehints = "none"
napoleon_google_docstring = False
doctest_global_setup = "import numpy as np\nfrom seqcli.ops import *"

html_theme = "furo"
html_title = "seqcli"
html_show_copyright = False
