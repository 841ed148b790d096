"""The C interface of a library that `export --to native` has built. It mirrors `abi.h`, which explains each field."""

from __future__ import annotations

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int32, c_int64, c_void_p

from ...registry.diagnostics import OpsheetError, Place, fault

ABI_VERSION = 1
_BUILD_HELP = "Give the libopsheet_ops.so that CMake builds from `opsheet export --to native`, on this kind of machine."


class CTensor(Structure):
    _fields_ = (("data", c_void_p), ("shape", POINTER(c_int64)), ("rank", c_int32), ("dtype", c_int32))


class CPort(Structure):
    _fields_ = (("tensors", POINTER(CTensor)), ("count", c_int64))


class CAttribute(Structure):
    _fields_ = (("data", c_void_p), ("count", c_int64))


# The message is an address, since ctypes would leak a `c_char_p` that a callback returns.
Allocate = CFUNCTYPE(c_void_p, c_void_p, c_void_p, POINTER(c_int64), c_int32)


class CCall(Structure):
    _fields_ = (
        ("inputs", POINTER(CPort)),
        ("outputs", POINTER(CPort)),
        ("attributes", POINTER(CAttribute)),
        ("allocate", Allocate),
        ("host", c_void_p),
        ("stream", c_void_p),
    )


class CKernel(Structure):
    _fields_ = (
        ("domain", c_char_p),
        ("op", c_char_p),
        ("signature", c_char_p),
        ("inputs", c_int32),
        ("outputs", c_int32),
        ("cases", c_int32),
        ("dtypes", POINTER(c_int32)),
        ("run", CFUNCTYPE(c_char_p, c_void_p, POINTER(CCall))),
    )


class CLibrary(Structure):
    _fields_ = (("version", c_int32), ("count", c_int32), ("kernels", POINTER(CKernel)))


# The system's loader knows a library by its path, and would give the old code for one that was built again.
_FIRST_LOADED: dict[str, tuple[int, int, int]] = {}


def library_fault(path: str, cause: str, help: str) -> OpsheetError:
    return fault("bad-library", cause, Place(path), help=help, libraries=(path,))


def has_kernels(path: str) -> bool:
    """False for a library of another origin, which may not even load without its runtime."""
    try:
        return hasattr(_loaded(path), "opsheet_kernels")
    except OpsheetError:
        return False


def kernels_in(path: str) -> list[CKernel]:
    """Raises OpsheetError. The library stays loaded until the process ends."""
    function = getattr(_loaded(path), "opsheet_kernels", None)
    if function is None:
        raise library_fault(path, "this library has no function `opsheet_kernels`", _BUILD_HELP)
    function.restype = POINTER(CLibrary)
    library = function().contents
    if library.version != ABI_VERSION:
        cause = f"this library has version {library.version} of the kernels' interface, and opsheet has {ABI_VERSION}"
        raise library_fault(path, cause, "Export it again with this opsheet, and build it.")
    return [library.kernels[index] for index in range(library.count)]


def _loaded(path: str) -> ctypes.CDLL:
    if not os.path.isfile(path):
        raise library_fault(path, "there is no such file", _BUILD_HELP)
    real = os.path.realpath(path)  # The loader would search its own folders for a bare name.
    try:
        status, library = os.stat(real), ctypes.CDLL(real)
    except OSError as error:
        reason = str(error).removeprefix(f"{real}: ")
        raise library_fault(path, f"this can't be loaded as a library: {reason}", _BUILD_HELP) from None
    version = (status.st_ino, status.st_size, status.st_mtime_ns)
    if _FIRST_LOADED.setdefault(real, version) != version:
        help = "Start Python again, or copy the library to a new name."
        raise library_fault(path, "this library has changed since this process loaded it", help)
    return library
