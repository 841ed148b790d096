"""Keeps the built-in sheets in their checked form from one process to the next, as Python keeps bytecode.

To read a sheet takes five times as long as to unpickle it, and would be half of a process's first inference. Each
stored file starts with a stamp of all that went into it, so an edit to a sheet or to the code counts at once. The store
is only a short cut: where it can't be used, each process reads the sheets for itself.

The records of a sheet have no `slots`, since a frozen dataclass with those is slow to unpickle.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from ..diagnostics import OpsheetError
from ..text import private_cache
from .builtin_files import BUILTIN

T = TypeVar("T")

_CODE = Path(__file__).resolve().parents[1]
_READING_CODE = ("", "language", "loading", "sheets", "symbolic", "text")  # the packages that make a sheet's records


class _Store(NamedTuple):
    folder: str  # one for each installation
    stamp: bytes


def remembered(name: str, make: Callable[[], T]) -> T:
    """What `make` gives, or gave in an earlier process. `name` must be fit for a file."""
    if (store := _store()) is None:
        return make()
    path = os.path.join(store.folder, name)
    with suppress(OSError, EOFError, pickle.UnpicklingError), open(path, "rb") as file:
        if file.read(len(store.stamp)) == store.stamp:
            return cast(T, pickle.load(file))
    made, unfinished = make(), f"{path}.{os.getpid()}"
    with suppress(OSError):
        try:
            with open(unfinished, "wb") as file:
                file.write(store.stamp + pickle.dumps(made, pickle.HIGHEST_PROTOCOL))
            os.replace(unfinished, path)
        except BaseException:
            os.unlink(unfinished)
            raise
    return made


@cache
def _store() -> _Store | None:
    import onnx

    try:
        folder = private_cache.folder() / f"sheets-{_digest((str(BUILTIN), sys.prefix))}"
        folder.mkdir(mode=0o700, exist_ok=True)
        private_cache.check_private(folder)
        return _Store(str(folder), _digest((sys.version, onnx.__version__, _sources())).encode())
    except (OSError, OpsheetError):
        return None


def _sources() -> list[tuple[str, int, int]]:
    """The name, the time and the size of each file of sheets and of code."""
    folders = [*(_CODE / name for name in _READING_CODE), *(each for each in BUILTIN.iterdir() if each.is_dir())]
    files = [each for folder in folders for each in os.scandir(folder) if each.name.endswith((".py", ".yaml"))]
    return sorted((each.path, each.stat().st_mtime_ns, each.stat().st_size) for each in files)


def _digest(data: object) -> str:
    return hashlib.sha256(ascii(data).encode()).hexdigest()[:32]
