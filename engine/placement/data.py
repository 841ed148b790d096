"""Finds the nodes that never run, since a runtime computes them when it loads the model."""

from __future__ import annotations

from collections.abc import Sequence

from ...registry.language.values import Tensor
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.sheets.elements_read import computes_from_elements
from .attempts import Attempts
from .graph import Site, is_known
from .views import plain_view


def mark_data(nodes: Sequence[Site], attempts: Attempts) -> None:
    """Sets `is_data` of the nodes, and `static` of their tensors."""
    for site in nodes:
        if site.op.role == "constant" or _is_computed_ahead(site, attempts):
            site.is_data = True
        # A weight stays one behind DequantizeLinear, though that node is kept to tell how the next is computed.
        is_weight = site.op.role in ("copy", "quantise", "dequantise") and _reads_only_static(site)
        if site.is_data or is_weight:
            for edge in filter(None, site.outputs):
                edge.static = True
    for site in reversed(nodes):
        if not site.is_data and _feeds_only_data(site) and _is_left_alone(site, attempts):
            site.is_data = True


def _reads_only_static(site: Site) -> bool:
    return all(edge.static for edge in site.inputs if edge)


def _is_computed_ahead(site: Site, attempts: Attempts) -> bool:
    op = site.op
    if op.domain != DEFAULT_DOMAIN or not op.is_standard or op.role == "dequantise" or site.blocks or not site.outputs:
        return False
    if _reads_only_static(site):
        if any(edge and edge.maker and not edge.maker.is_data for edge in site.inputs):
            return False
    elif not all(is_known(edge, attempts.walker) for edge in site.outputs) or _cancels_data(site):
        return False
    return attempts.is_among("computed-ahead", plain_view(site)) and _is_left_alone(site, attempts)


def _cancels_data(site: Site) -> bool:
    """As `x - x` does. Inference knows the result, but a runtime does no such algebra."""
    values = [edge.value for edge in site.inputs if edge and not edge.static]
    if not any(isinstance(each, Tensor) and each.dtype in ("int32", "int64") and not each.value for each in values):
        return False
    return site.op.rule is not None and computes_from_elements(site.op.rule.sheet)


def _is_left_alone(site: Site, attempts: Attempts) -> bool:
    """A runtime that computes data with the kernels of a core can't do so for a node that this core refuses."""
    if site.label in attempts.broken:
        return False
    if not (cores := attempts.computing_data):
        return True
    return any(attempts.on(core, plain_view(site)).status != "refused" for core in cores)


def _feeds_only_data(site: Site) -> bool:
    """As a `Shape` does of which only the fixed sizes are taken. A node that nothing reads is not such a one."""
    is_read = False
    for edge in site.outputs:
        if edge:
            if edge.escapes:
                return False
            for reader in edge.readers:
                if not reader.is_data:
                    return False
                is_read = True
    return is_read and not site.blocks
