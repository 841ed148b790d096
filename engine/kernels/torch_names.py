"""The names that a sheet's domain, op and arguments have in torch."""

from __future__ import annotations

import keyword
import re


def identifier(name: str) -> str:
    """A dot in a namespace raises, and then breaks every later ONNX export of the process."""
    if keyword.iskeyword(name):
        return f"{name}_"
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
