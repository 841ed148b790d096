"""Which nodes to lower: `only` and `keep` each name domains and ops."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from onnx import NodeProto

from ...registry.diagnostics import fault, suggestion
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import ANY_DOMAIN, domain_name
from ...registry.rules.rule import Rule


@dataclass(frozen=True, slots=True)
class Selection:
    """A name is a domain, an op, or `domain:Op`. A node goes by its own names, and by those of its sheet."""

    only: tuple[str, ...] = ()  # If it is empty, every node is taken.
    keep: tuple[str, ...] = ()  # It wins over `only`.

    def takes(self, node: NodeProto, rule: Rule | None) -> bool:
        names = _node_names(node)
        if rule:
            names |= _names(rule.sheet.domain, rule.op)
        if names.intersection(self.keep):
            return False
        return not self.only or bool(names.intersection(self.only))

    def check(self, registry: Registry, nodes: Iterable[NodeProto]) -> None:
        """Raises OpsheetError for a name that neither the model nor any sheet has."""
        if not self.only and not self.keep:
            return
        known = {name for node in nodes for name in _node_names(node)}
        if not known.issuperset((*self.only, *self.keep)):  # Reading every sheet takes a while.
            known.update(_sheet_names(registry))
        for flag, names in (("only", self.only), ("keep", self.keep)):
            for name in names:
                if name not in known:
                    cause = f"`{flag}` names `{name}`, and no sheet has such a domain or op"
                    help = suggestion(name, known) or "`opsheet list` shows the domains and their ops."
                    raise fault("bad-argument", cause, help=help, name=name)


def read_names(argument: str, given: str | Sequence[str] | None) -> tuple[str, ...]:
    """One name, or several."""
    if given is None:
        return ()
    if isinstance(given, str):
        return (given,)
    if isinstance(given, Collection) and all(isinstance(name, str) for name in given):
        return tuple(given)
    raise fault("bad-argument", f"`{argument}` is {given!r}", help='Give names, such as ["npu", "acme:Fold"].')


def _names(domain: str, op: str) -> set[str]:
    if domain == ANY_DOMAIN:
        return {op}
    return {domain, op, f"{domain}:{op}"}


def _node_names(node: NodeProto) -> set[str]:
    return _names(domain_name(node.domain), node.op_type)


def _sheet_names(registry: Registry) -> Iterator[str]:
    for sheet in registry.sheets():
        for op in sheet.ops:
            yield from _names(sheet.domain, op)
        for domain, op in sheet.aliases:
            yield from _names(domain, op)
