"""One module per family of rules. Importing this package registers them all."""

from seqcli.lint.rules import examples as examples
from seqcli.lint.rules import source as source
