"""Shapes that the file already states. They are often stale, so they only fill gaps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from dataclasses import replace

from onnx import GraphProto, TypeProto

from ...registry.diagnostics import Diagnostic, a_warning
from ...registry.language.operators import show
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ..model import protos
from .frame import Frame


def of(graph: GraphProto) -> dict[str, TypeProto]:
    found = {info.name: info.type for info in graph.value_info}
    for info in graph.output:
        if info.name not in found or info.type.tensor_type.HasField("shape"):
            found[info.name] = info.type
    return found


def fill(value: Value, claim: TypeProto, named: Callable[[str], Dim | None], lost: Set[Dim] = frozenset()) -> Value:
    """`lost` holds the names of sizes that could not be inferred."""
    claimed = protos.from_type(claim, named)
    if value == NOTHING_KNOWN:
        return claimed
    if not (isinstance(value, Tensor) and isinstance(claimed, Tensor)):
        return value
    shape = value.shape
    if shape is None:
        shape = claimed.shape
    elif claimed.shape and len(shape) == len(claimed.shape):
        shape = tuple(_better(size, stated, lost) for size, stated in zip(shape, claimed.shape))
    return Tensor(value.dtype or claimed.dtype, shape, value.value)


def _better(size: Dim | None, stated: Dim | None, lost: Set[Dim]) -> Dim | None:
    if size is not None and stated is not None and not lost.isdisjoint(dims.symbols(size)):
        return stated
    return size


def conflicts(
    frame: Frame, named: Callable[[str], Dim | None], inputs: frozenset[Dim], final: Callable[[Value], Value]
) -> Iterator[Diagnostic]:
    """`inputs` holds the symbols of the model's inputs. A claim's other names say nothing.

    `final` gives a value in the light of all the model's conditions, which may be what makes a claim true.
    """
    stale_claims: dict[tuple[int, bytes], Value | None] = {}  # Many tensors share a type and a claim.
    makers: dict[str, str] = {}
    for name, claim in frame.claims.items():
        if (value := frame.values.get(name)) is None:
            continue
        key = (id(value), claim.SerializeToString())
        if key not in stale_claims:
            claimed = protos.from_type(claim, named)
            stale_claims[key] = None
            if _differ(value, claimed, frame.facts, inputs) and _differ(final(value), claimed, frame.facts, inputs):
                stale_claims[key] = claimed
        if (stale := stale_claims[key]) is not None:
            if not makers:
                makers = {output: protos.label(node) for node in frame.nodes for output in node.output}
            yield replace(_stale_claim(name, show(stale), show(value)), node=makers.get(name))
    for child in frame.children.values():
        yield from conflicts(child, named, inputs, final)


def _stale_claim(name: str, claimed: str, inferred: str) -> Diagnostic:
    cause, help = f"the file says that `{name}` is {claimed}, and it is {inferred}", "The inferred type wins."
    return a_warning("stale-claim", cause, help=help, tensor=name, claimed=claimed, inferred=inferred)


def _differ(value: Value, claimed: Value, facts: Facts, inputs: frozenset[Dim]) -> bool:
    if NOTHING_KNOWN in (value, claimed):
        return False
    if isinstance(value, Container) or isinstance(claimed, Container):
        if isinstance(value, Container) and isinstance(claimed, Container) and value.kind == claimed.kind:
            return _differ(value.item, claimed.item, facts, inputs)
        return True
    if value.dtype and claimed.dtype and value.dtype != claimed.dtype:
        return True
    if value.shape is None or claimed.shape is None:
        return False
    if len(value.shape) != len(claimed.shape):
        return True
    for size, stated in zip(value.shape, claimed.shape):
        if size is not None and stated is not None and dims.symbols(stated) | dims.symbols(size) <= inputs:
            same = facts.equal(size, stated)
            if same is False or (same is not True and isinstance(stated, int)):
                return True
    return False
