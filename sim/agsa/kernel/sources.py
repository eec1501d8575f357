"""Identify code by its content, so that caches and shards notice an edit to any file it imports."""

import ast
import functools
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_FIRST_DEFINITION = re.compile(rb"\n(?:class |def |@)")
_LATE_IMPORT = re.compile(rb"\n[ ]+(?:from|import) ")


def code_hash(*files: Path) -> str:
    """A digest of these files and of all that they import from agsa or from beside themselves."""
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in local_sources(*files))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:20]


def module_file(module: str) -> Path:
    """The source of one of agsa's modules, found without importing it."""
    return _candidates(PACKAGE.parent.joinpath(*module.split(".")))[0]


def local_sources(*files: Path) -> set[Path]:
    """These files and, transitively, their imports from agsa or from their own folder."""
    found: set[Path] = set()
    pending = [(file.resolve(), file.resolve().parent) for file in files]
    while pending:
        file, folder = pending.pop()
        if file not in found:
            found.add(file)
            pending += [(other, folder) for other in _imports(file, folder, file.read_bytes())]
    return found


@functools.cache
def _imports(file: Path, folder: Path, source: bytes) -> list[Path]:
    if file.is_relative_to(PACKAGE) and not _LATE_IMPORT.search(source):
        source = _FIRST_DEFINITION.split(source, maxsplit=1)[0]  # every start-up parses these
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):  # reported, with its place, when the file is loaded
        return []
    found = []
    for level, name in _imported_names(statements):
        parts = [part for part in name.split(".") if part]
        if level:
            found += _candidates(file.parents[level - 1].joinpath(*parts))
        elif parts[0] == "agsa":
            found += _candidates(PACKAGE.parent.joinpath(*parts))
        elif not file.is_relative_to(PACKAGE):
            for depth in range(1, len(parts) + 1):  # `import a.b` also runs a/__init__.py
                found += _candidates(folder.joinpath(*parts[:depth]))
    return found


def _imported_names(statements: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    """(relative level, dotted name) of whatever these statements may import as a module."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.level, node.module or ""
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)
        elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _imported_names(getattr(node, block, []))


def _candidates(stem: Path) -> list[Path]:
    return [file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()]
