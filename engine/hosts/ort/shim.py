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
import subprocess
import sys
import tempfile
from pathlib import Path

from ....registry.diagnostics import fault
from ....registry.text import private_cache

SOURCE = """\
void *(*opsheet_hook)(void *, const void *);
void *RegisterCustomOps(void *options, const void *base) { return opsheet_hook(options, base); }
void opsheet_nothing(void *kernel) { (void)kernel; }
"""
_WITHOUT_IT = "Or, for ops with a body, give ONNX Runtime the model that `opsheet lower` writes."


def library() -> Path:
    """Built on first use."""
    digest = hashlib.sha256(f"{SOURCE}{sys.platform}{platform.machine()}".encode()).hexdigest()[:16]
    path = private_cache.folder() / f"ort-shim-{digest}.so"
    if not path.exists():
        _build(path)
    private_cache.check_private(path)
    return path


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
