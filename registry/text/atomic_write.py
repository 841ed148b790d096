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

from ..diagnostics import OpsheetError, Place, fault

_NEXT_STEPS = {
    errno.ENOENT: "Make its folder first.",
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EISDIR: "Give the name of a file.",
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
        reason, help = error.strerror or str(error), _NEXT_STEPS.get(error.errno or 0, "")
        cause = f"can't write this file: {reason}"
        raise fault("cannot-write", cause, Place(os.fspath(path)), help=help, reason=reason) from error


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


def exists_already(path: str | os.PathLike[str]) -> OpsheetError:
    help = "Choose another name, or give --force to replace it."
    return fault("file-exists", "this file exists already", Place(os.fspath(path)), help=help)


def write_text(path: str | os.PathLike[str], text: str, *, overwrite: bool) -> None:
    if not overwrite and os.path.isfile(path):
        raise exists_already(path)
    with whole_file(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
