"""What stops a whole model from loading on a core, whichever nodes that core would take."""

from __future__ import annotations

from collections.abc import Sequence

from ...registry.cores.core import Core
from ...registry.diagnostics import Diagnostic, an_error
from ..inference.result import Inference


def load_faults(inference: Inference, cores: Sequence[Core]) -> list[Diagnostic]:
    version = inference.walker.model.proto.ir_version
    faults = []
    for core in cores:
        if core.ir_version and version > core.ir_version:
            cause = f"the model has IR version {version}, and {core.name} loads up to {core.ir_version}"
            help = f"Save it with `ir_version` {core.ir_version}, if it uses nothing newer."
            faults.append(an_error("newer-ir", cause, core.place, help=help, core=core.name, ir_version=version))
    return faults
