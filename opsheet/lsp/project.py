"""The sheets around an open file, and which of them it needs.

A workspace may hold thousands of sheets, and a file is checked at each keystroke. So it is read with only those that
give a name which it asks for: its libraries, the cores that it extends, the ops of its table, and its namesakes.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from opsheet.lsp.outline import Outline, outline
from opsheet.lsp.places import is_ours
from opsheet.registry.diagnostics import OpsheetError
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.builtin_files import BUILTIN
from opsheet.registry.loading.catalog import SUFFIXES
from opsheet.registry.loading.libraries import builtin_names
from opsheet.registry.text.yaml_reader import read_text

# A workspace may also hold a data set. These limit the search under one root, which starts at the top.
MOST_FOLDERS = 5000
MOST_FILES = 10_000
MOST_BYTES = 2**20  # of one file
_FIRST_KEY = re.compile(r"""(?:^|[{,])\s{0,9}["']?(?:op|core|library)["']?:""", re.MULTILINE)


@dataclass(frozen=True)
class File:
    """Two are equal if a check can't tell them apart."""

    path: str
    text: str

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @cached_property
    def libraries(self) -> set[str]:
        return self._words("library")

    @cached_property
    def uses(self) -> set[str]:
        return self._words("use")

    @cached_property
    def cores(self) -> set[str]:
        return self._words("core")

    @cached_property
    def ops(self) -> set[str]:
        """Without their domains, and with the aliases."""
        return {_bare(name) for name in self._words("op") | self._words("aliases")}

    @cached_property
    def wanted_cores(self) -> set[str]:
        return self._words("extends")

    @cached_property
    def wanted_ops(self) -> set[str]:
        keys = [key for each in self.outline.documents for key in (*each.keys_at("ops"), *each.keys_at("limits"))]
        return {_bare(name) for key in keys for name in key.text.split(",")}

    @cached_property
    def _folders(self) -> set[Path]:
        return set(Path(self.path).parents)

    def distance(self, other: File) -> tuple[int, int]:
        """The steps up, and then down, to its folder."""
        return len(self._folders - other._folders), len(other._folders - self._folders)

    def _words(self, key: str) -> set[str]:
        return {token.text for document in self.outline.documents for token in document.values_at(key)}

    def needs(self, other: File) -> bool:
        return bool(self.uses & other.libraries or self.wanted_cores & other.cores or self.wanted_ops & other.ops)

    def shares_a_name(self, other: File) -> bool:
        return bool(self.ops & other.ops or self.cores & other.cores or self.libraries & other.libraries)


def _bare(op: str) -> str:
    return op.rpartition(":")[2].strip()


@dataclass(frozen=True, slots=True)
class _Saved:
    stamp: tuple[int, int]
    file: File | None  # None if it is no sheet


class Project:
    """What is on the disk. An open file's text wins over that."""

    def __init__(self) -> None:
        self._saved: dict[str, _Saved] = {}

    def search(self, roots: Iterable[Path]) -> None:
        """Looks for files anew."""
        paths = dict.fromkeys(
            os.path.realpath(path) for root in roots for path in islice(_candidates(root), MOST_FILES)
        )
        self._saved = {path: self._saved.get(path, _Saved((0, 0), None)) for path in paths}
        self._read(paths)

    def _read(self, paths: Iterable[str]) -> None:
        for path in paths:
            try:
                status = os.stat(path)
                if (stamp := (status.st_mtime_ns, status.st_size)) != self._saved[path].stamp:
                    self._saved[path] = _Saved(stamp, _sheet_file(path))
            except (OSError, OpsheetError):  # Opening it in the editor tells why.
                self._saved[path] = _Saved((0, 0), None)

    def around(self, file: File, opened: Mapping[str, File]) -> list[File]:
        """All other files, the nearest first."""
        self._read([path for path, saved in self._saved.items() if saved.file])
        files = {path: saved.file for path, saved in self._saved.items() if saved.file} | dict(opened)
        files.pop(file.path, None)
        return sorted(files.values(), key=file.distance)


def _sheet_file(path: str) -> File | None:
    if os.path.getsize(path) > MOST_BYTES:
        return None
    file = File(path, read_text(Path(path)))
    if _FIRST_KEY.search(file.text) and is_ours(file.outline):
        return file
    return None


def _candidates(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    folders = [root]
    for folder in folders:
        _, subfolders, names = next(os.walk(folder), ("", [], []))
        if "pyvenv.cfg" in names or folder == BUILTIN:
            continue
        paths = [folder / name for name in sorted(names) if name[0] != "." and name.lower().endswith(SUFFIXES)]
        yield from filter(Path.is_file, paths)
        inner = [folder / name for name in sorted(subfolders) if name[0] != "." and name != "node_modules"]
        folders += [each for each in inner if not each.is_symlink()][: MOST_FOLDERS - len(folders)]


def needed(file: File, around: list[File]) -> tuple[File, ...]:
    """Those of `around` that can change what a check of `file` finds, in their order."""
    found = {other.path: other for other in around if file.shares_a_name(other)}
    # Where a name is misspelt, any other may be the one that was meant.
    if file.uses.difference(builtin_names(), *(each.libraries for each in (file, *around))):
        found |= {other.path: other for other in around if other.libraries}
    if file.wanted_cores and file.wanted_cores.difference(builtin_index.cores(), *(each.cores for each in around)):
        found |= {other.path: other for other in around if other.cores}
    waiting = [file, *found.values()]
    for asking in waiting:
        if asking.uses or asking.wanted_cores or asking.wanted_ops:
            new = [other for other in around if other.path not in found and asking.needs(other)]
            found |= {other.path: other for other in new}
            waiting += new
    return tuple(other for other in around if other.path in found)
