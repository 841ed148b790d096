"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..diagnostics import Place, fault

_NEXT_STEPS = {
    errno.ENOENT: "\nMake its folder first.",
    errno.ENOSPC: "\nFree some space, or write to another disk.",
    errno.EISDIR: "\nGive the name of a file.",
}


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` when the block ends well. Otherwise `path` stays as it was."""
    try:
        try:
            mode = os.stat(path).st_mode
        except FileNotFoundError:
            mode = None
        if mode is None or stat.S_ISREG(mode):
            with _replacement(Path(os.path.realpath(path)), mode) as stream:
                yield stream
        else:  # A pipe or a device is written to, never replaced.
            with open(path, "wb") as stream:
                yield stream
    except OSError as error:
        message = f"can't write this file: {error.strerror or error}{_NEXT_STEPS.get(error.errno or 0, '')}"
        raise fault("cannot-write", message, Place(os.fspath(path))) from error


@contextmanager
def _replacement(target: Path, mode: int | None) -> Iterator[BinaryIO]:
    if mode is not None and not os.access(target, os.W_OK):  # A rename would get round the file's own protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    # Not tempfile, whose files ignore the umask.
    temporary = target.with_name(f".opsheet-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if mode is not None:
                temporary.chmod(stat.S_IMODE(mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str, *, overwrite: bool) -> None:
    if not overwrite and os.path.isfile(path):
        message = "this file exists already\nChoose another name, or give --force to replace it."
        raise fault("file-exists", message, Place(os.fspath(path)))
    with whole_file(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
