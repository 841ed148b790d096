"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..diagnostics import OpsheetError, Place, fault

STDOUT, _STDERR = 1, 2
_NEXT_STEPS = {
    errno.ENOENT: "Make its folder first.",
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EISDIR: "Give the name of a file.",
}


def descriptor(path: str | os.PathLike[str]) -> int | None:
    """The open file of this process that a path stands for, as `-` and `/dev/stdout` stand for 1."""
    name = str(Path(path))
    if name == "-":
        return STDOUT
    if found := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,6})", name):
        return int(found[1])
    for number in (STDOUT, _STDERR):
        with suppress(OSError):
            if name != os.devnull and os.path.samestat(os.stat(name), os.fstat(number)):
                return number
    return None


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether it is a pipe, a device or an open file. Those are written to, and never replaced."""
    if descriptor(path) is not None:
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def would_replace(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(path) and not is_stream(path)


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` when the block ends well. Otherwise `path` stays as it was."""
    try:
        try:
            mode = os.stat(path).st_mode
        except FileNotFoundError:
            mode = None
        if (number := descriptor(path)) is not None:  # To open it anew would empty the file behind `>>`.
            with open(number, "wb", closefd=False) as stream:
                yield stream
        elif mode is None or stat.S_ISREG(mode):
            with _replacement(Path(os.path.realpath(path)), mode) as stream:
                yield stream
        else:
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
    if not overwrite and would_replace(path):
        raise exists_already(path)
    with whole_file(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
