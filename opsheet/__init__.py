"""One YAML sheet describes a neural-network operator, and every tool knows it.

The names in `__all__` and the module `opsheet.shapes` are the whole public interface.
"""

from __future__ import annotations

import os as _os
from typing import TYPE_CHECKING as _TYPE_CHECKING

# In a checkout, registry/ and engine/ stand beside this folder and not in it.
if not _os.path.isdir(_os.path.join(__path__[0], "registry")):
    __path__.append(_os.path.dirname(__path__[0]))

__all__ = ["Diagnostic", "OpsheetError", "Registry", "Result", "check", "fold", "infer", "load", "lower", "register"]

if _TYPE_CHECKING:
    from opsheet._api import Diagnostic, OpsheetError, Registry, Result, check, fold, infer, load, lower, register
else:

    def __getattr__(name: str) -> object:
        """onnx and sympy take a second to import, which `opsheet --help` should not pay."""
        from importlib import import_module

        if name == "shapes":
            return import_module("opsheet.shapes")
        if name in __all__:
            return getattr(import_module("opsheet._api"), name)
        raise AttributeError(f"module 'opsheet' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "shapes"]
