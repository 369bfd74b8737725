"""Write the help of an operator's command from its docstring."""

import inspect
import re
import textwrap
from collections.abc import Sequence

import click

from seqcli.cli.operators.signature import Kind, Operator, Parameter
from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.sections.reader import read_doc

ARRAY_SYNTAX = "An array is FILE.npy, FILE.npz:KEY, a dump such as FILE.bin:float32:7,3,5, or - for standard input."
FORMS = {
    Kind.ARRAY_OR_LIST: "A list such as 3,1,2 will do.",
    Kind.WEIGHTS: "A model file, a .npz or .safetensors file, or a flat .npy; NAME chooses a layer.",
}
# Makes click keep the lines of the next paragraph.
VERBATIM = "\b\n"


def summary_of(operator: Operator) -> str:
    return _plain(inspect.cleandoc(operator.__doc__ or "").partition("\n\n")[0])


def describe(command: click.Command, path: str, operators: Sequence[Operator], parameters: Sequence[Parameter]) -> None:
    """Fill in the help. A gradient comes with its operator, whose docstring describes the parameters they share."""
    docs = [read_doc(inspect.cleandoc(operator.__doc__ or "")) for operator in operators]
    doc = docs[0]
    entries = {name.text: entry for each in docs for entry in each.entries("parameters") for name in entry.names}
    first, *others = parameters
    options = {option.name: option for option in command.params if isinstance(option, click.Option)}
    for parameter in others:
        options[parameter.name].help = _option_help(parameter, entries.get(parameter.name))
    results = doc.entries("returns")
    paragraphs = [
        *_paragraphs(doc.lead.text),
        f"{first.name.upper()}: {_entry_help(entries.get(first.name))} {ARRAY_SYNTAX}",
        *(f"Result{''.join(f' {name.text}' for name in entry.names)}: {_entry_help(entry)}" for entry in results),
        *_notes(doc),
        f"{VERBATIM}Example:\n  {_example(path, parameters, several=len(results) > 1 or len(docs) > 1)}",
    ]
    command.help = "\n\n".join(paragraphs)


def _option_help(parameter: Parameter, entry: Entry | None) -> str:
    parts = [_entry_help(entry), FORMS.get(parameter.kind, "")]
    if parameter.kind is Kind.VALUE and not parameter.required and parameter.default is not None:
        parts.append(f"Default: {parameter.default}.")
    return " ".join(filter(None, parts))


def _entry_help(entry: Entry | None) -> str:
    if entry is None:
        return ""
    shape = re.search(r"\bof shape (.*?)(, optional)?$", entry.type.flat())
    return _plain(entry.description.text + (f" Shape {shape[1]}." if shape else ""))


def _notes(doc: Doc) -> list[str]:
    return [text for section in doc.sections if section.kind == "notes" for text in _paragraphs(section.body.text)]


def _paragraphs(text: str) -> list[str]:
    """Flow prose, and keep the lines of an indented block, which is a formula."""
    return [
        VERBATIM + textwrap.indent(textwrap.dedent(block), "  ") if block.startswith(" ") else _plain(block)
        for block in text.strip().split("\n\n")
    ]


def _plain(text: str) -> str:
    return re.sub(r"(:\w+:)?`+", "", " ".join(text.split())).replace("::", ":")


def _example(path: str, parameters: Sequence[Parameter], several: bool) -> str:
    first, *others = parameters
    shown = [other for other in others if other.required or other.kind is Kind.ARRAY_OR_LIST]
    options = [f"{parameter.flag} {parameter.sample}" for parameter in shown]
    return " ".join([path, first.sample, *options, "-o", "out.npz" if several else "out.npy"])
