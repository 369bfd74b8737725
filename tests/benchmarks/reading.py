"""Draw a seeded sample of the shapes that a library states, and count those that seqcli reads.

The shapes are found by a crude pattern that shares nothing with seqcli. One counts as read if it is part of a claim.
"""

import argparse
import random
import re
from pathlib import Path

from seqcli.docstrings.contract import Contract
from seqcli.docstrings.model import Code
from seqcli.docstrings.sections.reader import read_doc
from seqcli.docstrings.source.annotations import AnnotationReader
from seqcli.lint.collect.survey import read_unit
from seqcli.lint.collect.workers import Workers
from seqcli.lint.config.settings import Settings
from seqcli.lint.targets.discovery import discover

STATED = re.compile(r"\b[Ss]hape[sd]?\b(?:[\s:=`]|\b(?:is|of|be)\b)*([(\[][^()\[\]]*,|\w+\.shape\b)")
EXAMPLES = re.compile(r"(?s)```.*?```|>>>.*?(?:\n\s*\n|\Z)")
ANNOTATED = re.compile(r"\b(?:Float|Int|Bool|Shaped|Complex)\d*\[\s*[\w.]+,\s*([\"'])")


def stated_shapes(unit):
    """Yield the place and the text of each, and whether it is read."""
    source, definitions = read_unit(unit)
    reader = source and AnnotationReader(source, unit.module.file)
    for definition in (each for each in definitions if unit.includes(each.qualname)):
        claims = Contract(read_doc(definition.text), annotated=reader.read(definition)).claims
        read = [each.at for claim in claims for each in claim.alternatives]
        prose = EXAMPLES.sub(lambda found: " " * len(found[0]), definition.text)
        found = [(match, False) for match in STATED.finditer(prose)]
        node = definition.node
        fields = [*getattr(node, "body", ())] if definition.kind == "class" else []
        arguments = [*node.args.args, *node.args.kwonlyargs] if hasattr(node, "args") else []
        annotations = [getattr(node, "returns", None), *(getattr(e, "annotation", None) for e in fields + arguments)]
        for annotation in filter(None, annotations):
            found += [(match, True) for match in ANNOTATED.finditer(source.text, *source.span(annotation))]
        for match, in_code in found:
            is_read = any(isinstance(at, Code) == in_code and at.start <= match.start(1) < at.end for at in read)
            words = " ".join(match.string[max(match.start() - 70, 0) : match.end() + 50].split())
            yield f"{unit.module.name}.{definition.qualname}", words, is_read


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+", metavar="TARGET")
    parser.add_argument("--size", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-v", action="store_true", help="list the misses")
    options = parser.parse_args()
    settings = Settings(Path.cwd())
    for target in options.targets:
        with Workers(settings, 1, None, lambda *_: None) as workers:
            units = [unit for unit in discover([target], settings, workers.resolve) if not unit.is_page]
        shapes = [each for unit in units for each in stated_shapes(unit)]
        sample = random.Random(options.seed).sample(shapes, min(options.size, len(shapes)))
        for name, words, _ in (each for each in sorted(sample) if options.v and not each[2]):
            print(f"  {name}: {words}")
        print(f"{target}: {sum(each[2] for each in sample)} of {len(sample)} read, ", end="")
        print(f"and {sum(each[2] for each in shapes)} of all {len(shapes)}")


if __name__ == "__main__":
    main()
