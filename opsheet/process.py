"""The command as a process: its standard streams, and the signals that stop it."""

from __future__ import annotations

import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from opsheet import render
from opsheet.registry.diagnostics import an_error

_WRITE_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)
_STOPPING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _Stopped(BaseException):
    """Unwinds the stack as Ctrl-C does, so that half-written files are removed."""

    def __init__(self, number: int) -> None:
        self.number = number


def run(command: Callable[[], int]) -> int:
    """The command's exit status, or 2 if what it prints can't be written."""
    _prepare_streams()
    if sys.stdout is None:
        return _cannot_print("it is closed")
    try:
        try:
            return command()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in _WRITE_ERRORS or error.filename:  # Each file that we write has an error of its own.
            raise
        if error.errno != errno.EPIPE:  # The reader has left, as `head` does, which is not worth a message.
            _cannot_print(str(error.strerror))
        _drop_unwritten()
        return 2


def _prepare_streams() -> None:
    """A terminal keeps its own encoding. A pipe or a file would get the locale's, which on Windows is not UTF-8."""
    if sys.stderr is None:  # `print` would then use stdout.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _cannot_print(reason: str) -> int:
    with suppress(OSError):
        print(render.diagnostic_text(an_error("cannot-write", f"can't write to stdout: {reason}")), file=sys.stderr)
    return 2


def _drop_unwritten() -> None:
    """Python flushes a stream once more at its exit, and would fail again."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """The signal still ends the process, but only after the block has cleaned up. One that is ignored stays so."""

    def stop(number: int, _: object) -> None:
        raise _Stopped(number)

    caught = []
    if threading.current_thread() is threading.main_thread():
        caught = [number for number in _STOPPING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, stop)
        yield
    except _Stopped as stopped:
        signal.signal(stopped.number, signal.SIG_DFL)
        signal.raise_signal(stopped.number)
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
