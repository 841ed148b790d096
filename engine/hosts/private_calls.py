"""No host has a public way to do all that we need, and a new version may change a private call without notice.

So each host's module lists the private calls that it makes or replaces, and they are looked for before they are used.
"""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Iterable
from typing import NamedTuple

from ...registry.diagnostics import OpsheetError, fault


class PrivateCall(NamedTuple):
    name: str  # as `module:Class.method`
    parameters: int | None = None  # that it must have, `self` included; None if it need only be there


def check_private(calls: Iterable[PrivateCall]) -> None:
    for name, parameters in calls:
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise changed_host(name, f"`{name}` is gone") from error
        if parameters is not None and len(inspect.signature(found).parameters) != parameters:
            raise changed_host(name, f"`{name}` has other parameters: {inspect.signature(found)}")


def changed_host(name: str, what: str) -> OpsheetError:
    """`name` starts with the host's top module."""
    module = name.partition(":")[0].partition(".")[0]
    cause = f"this version of {module} has changed a call that opsheet relies on: {what}"
    help = f"Upgrade opsheet, or install an earlier {module}. `opsheet lower` gives a model that needs no registration."
    return fault("changed-host", cause, help=help, module=module)
