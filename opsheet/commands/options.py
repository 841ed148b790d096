"""Arguments that several commands take."""

from __future__ import annotations

import re
from collections.abc import Iterable

from opsheet.registry.diagnostics import fault


def assignments(texts: Iterable[str], flag: str) -> dict[str, str]:
    """Each `NAME=VALUE`, from a repeated flag or from `a=1,b=2`."""
    found = {}
    for text in (part for each in texts for part in re.split(r",(?=\s*\w+=)", each)):
        name, equals, value = text.rpartition("=")
        if not (equals and name.strip()):
            raise fault("bad-argument", f"`{flag} {text}` is not of the form NAME=VALUE", flag=flag, value=text)
        found[name.strip()] = value.strip()
    return found
