"""The other files of a package that a file imports from, found without running anything."""

import re
from collections.abc import Iterator
from pathlib import Path

_TYPES_IMPORT = re.compile(r"from (\.*)([\w.]*(?:typ|alias|annot|shape)\w*) import")


def imported_file(importer: Path, level: int, module: str) -> Path | None:
    """Return the file behind ``from <level dots><module> import``, if it lies in the importer's own package."""
    return next((file for file in possible_files(importer, level, module) if file.is_file()), None)


def possible_files(importer: Path, level: int, module: str) -> list[Path]:
    folders = importer.absolute().parents
    parts = [part for part in module.split(".") if part]
    if level:
        roots = list(folders[level - 1 : level])
    else:
        roots = [folder.parent for folder in folders if [folder.name] == parts[:1]]
        roots += [] if (folders[0] / "__init__.py").exists() else [folders[0]]
    places = (root.joinpath(*parts) for root in roots)
    return [file for place in places for file in (place / "__init__.py", place.parent / f"{place.name}.py")]


def type_imports(text: str) -> list[tuple[int, str]]:
    return [
        (len(found[1]), found[2])
        for found in _TYPES_IMPORT.finditer(text)
        if not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip()
    ]


def type_modules(importer: Path, text: str) -> Iterator[Path]:
    """Yield the imported files whose names say that they hold types. To open every import would slow each run."""
    return filter(None, (imported_file(importer, *each) for each in type_imports(text)))
