"""The ways to look at a node: alone, or as one with some of the nodes around it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from .graph import Edge, Site
from .quantisation import dequantiser_of, quantiser_of

_NO_CONVERTERS: Mapping[Edge, Site] = MappingProxyType({})


class View(NamedTuple):
    """What a core would run as one."""

    site: Site
    inputs: Sequence[Edge | None]
    outputs: Sequence[Edge | None]
    converters: Mapping[Edge, Site] = _NO_CONVERTERS  # of those inputs and outputs that count as quantised
    inner: tuple[Site, ...] = ()  # the other nodes that it takes in: a clamp, or the rest of a fusion

    @property
    def absorbed(self) -> tuple[Site, ...]:
        return (*self.converters.values(), *self.inner)

    @property
    def is_plain(self) -> bool:
        """Whether it is the node as it stands."""
        return self.inputs is self.site.inputs and not self.converters and not self.inner


def plain_view(site: Site) -> View:
    return View(site, site.inputs, site.outputs)


def with_converters(view: View) -> View:
    """With each DequantizeLinear before it and each QuantizeLinear after it folded in."""
    return view._replace(converters=dict(_converters(view)))


def _converters(view: View) -> Iterable[tuple[Edge, Site]]:
    for edges, find in ((view.inputs, dequantiser_of), (view.outputs, quantiser_of)):
        for edge in edges:
            if edge and (converter := find(edge)):
                yield edge, converter
