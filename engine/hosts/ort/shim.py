"""The one piece of C that ONNX Runtime needs: a library whose entry point calls back into Python.

Its Python module hands its C API only to a library that it loads. The wheel's own `libonnxruntime` is a second copy of
the runtime, so that can't stand in.
"""

from __future__ import annotations

import hashlib
import os
import platform
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from ....registry.diagnostics import fault

SOURCE = """\
void *(*opsheet_hook)(void *, const void *);
void *RegisterCustomOps(void *options, const void *base) { return opsheet_hook(options, base); }
void opsheet_nothing(void *kernel) { (void)kernel; }
"""
_WITHOUT_IT = "Or, for ops with a body, give ONNX Runtime the model that `opsheet lower` writes."


def library() -> Path:
    """Built on first use."""
    digest = hashlib.sha256(f"{SOURCE}{sys.platform}{platform.machine()}".encode()).hexdigest()[:16]
    path = _private_folder() / f"ort-shim-{digest}.so"
    if not path.exists():
        _build(path)
    _check_private(path)
    return path


def _private_folder() -> Path:
    folder = platformdirs.user_cache_path("opsheet")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = f"can't make the cache folder {folder}: {error.strerror}"
        raise fault("cannot-write", cause, help="Set XDG_CACHE_HOME to a folder of your own.") from None
    _check_private(folder)
    return folder


def _check_private(path: Path) -> None:
    """What lies here is run as code, so nobody else may be able to change it."""
    status = path.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        help = f"Set XDG_CACHE_HOME to a folder of your own, or run: chmod go-w {shlex.quote(str(path))}"
        raise fault("unsafe-cache", f"other users can write to {path}", help=help, path=str(path))


def _build(path: Path) -> None:
    compiler = _compiler()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            source, built = Path(folder, "shim.c"), Path(folder, path.name)
            source.write_text(SOURCE, encoding="ascii")
            subprocess.run([*compiler, "-shared", "-fPIC", "-o", built, source], check=True, capture_output=True)
            built.chmod(0o700)
            built.replace(path)  # in one step, since another process may be loading it
    except (OSError, subprocess.CalledProcessError) as error:
        said = getattr(error, "stderr", b"").decode(errors="replace").strip() or str(error)
        cause = f"`{shlex.join(compiler)}` can't build the small library that ONNX Runtime needs: {said}"
        raise fault("no-compiler", cause, help=f"Set CC to a C compiler that works. {_WITHOUT_IT}") from None


def _compiler() -> list[str]:
    if command := shlex.split(os.environ.get("CC", "")):
        return command
    for name in ("cc", "gcc", "clang"):
        if shutil.which(name):
            return [name]
    cause = "there is no C compiler, and the host `onnxruntime` needs one, once, for a small library"
    raise fault("no-compiler", cause, help=f"Install gcc or clang, or set CC. {_WITHOUT_IT}")
