"""Imports the Python module that the user names, by its name or by its file."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from ...registry.diagnostics import Place, fault


def imported(name: str, must_be_file: bool = False) -> ModuleType:
    """The module can import its neighbours, as a script can."""
    path = Path(name)
    is_file = must_be_file or path.suffix == ".py" or path.name != name
    if is_file and not (path.is_file() and path.suffix == ".py"):
        raise fault("bad-kernel", "there is no such Python file", Place(name), help="Give the path of a .py file.")
    try:
        if not is_file:
            sys.path.insert(0, os.getcwd())
            return importlib.import_module(name)
        sys.path.insert(0, str(path.absolute().parent))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
        return module
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        cause = f"importing this raised {type(error).__name__}: {error}"
        help = "Check that Python can import it, from this folder."
        raise fault("bad-kernel", cause, _place_of(error, name), help=help, exception=type(error).__name__) from None


def _place_of(error: BaseException, module: str) -> Place:
    if isinstance(error, SyntaxError) and error.filename:
        return Place(error.filename, error.lineno or 0)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.name == "<module>" and frame.filename != __file__:
            return Place(frame.filename, frame.lineno or 0)
    return Place(module)
