import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

project = "framing"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon", "seqcli.sphinxext"]
seqcli_shape_tables = True
