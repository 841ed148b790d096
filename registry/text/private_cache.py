"""The user's cache folder. What lies there is run as code, so nobody else may be able to change it."""

from __future__ import annotations

import os
import shlex
import stat
from pathlib import Path

import platformdirs

from ..diagnostics import fault


def folder() -> Path:
    """It is made on first use. Raises OpsheetError if that fails, or if it is not private."""
    path = platformdirs.user_cache_path("opsheet")
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = f"can't make the cache folder {path}: {error.strerror}"
        raise fault("cannot-write", cause, help="Set XDG_CACHE_HOME to a folder of your own.") from None
    check_private(path)
    return path


def check_private(path: Path) -> None:
    status = path.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        help = f"Set XDG_CACHE_HOME to a folder of your own, or run: chmod go-w {shlex.quote(str(path))}"
        raise fault("unsafe-cache", f"other users can write to {path}", help=help, path=str(path))
