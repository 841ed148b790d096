"""What the hosts share: the ops to register, layers of registrations, and sizes in a host's own numbers."""

from __future__ import annotations

import abc
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from onnx import NodeProto

from ...registry.diagnostics import OpsheetError, fault, suggest
from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import ANY_DOMAIN, DEFAULT_DOMAIN, domain_name, history
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Sheet
from ...registry.sheets.signature import spread
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..lowering import nodes, run_body
from ..model import protos
from ..model.file import NO_MODEL


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """One name in one domain. `versions` has the first opset of each of its sheets, in order."""

    domain: str
    name: str
    versions: tuple[int, ...]
    registry: Registry
    in_any_domain: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.domain, self.name

    @property
    def onnx_domain(self) -> str:
        return "" if self.domain == DEFAULT_DOMAIN else self.domain

    def rule(self, opset: int) -> Rule:
        if (rule := self.registry.find(self.domain, self.name, opset)) is None:
            message = f"the model imports version {opset} of {self.domain}, and {self} starts at {self.versions[0]}"
            raise fault("unknown-op", message)
        return rule

    def __str__(self) -> str:
        return f"{self.domain}:{self.name}"


def ops_of(registry: Registry, domains: Iterable[str]) -> list[Op]:
    """Those of the user's sheets, and of the built-in ones that have a name in these domains."""
    asked = set(map(domain_name, domains))
    sheets = registry.sheets() if asked else registry.user_sheets()
    known = {domain for sheet in sheets for domain, _ in _names(sheet, ())}
    for domain in sorted(asked - known):
        raise fault("bad-argument", f"no sheet has the domain `{domain}`{suggest(domain, known)}")
    versions: dict[tuple[str, str], set[int]] = {}
    anywhere = set()
    for sheet in sheets:
        if not sheet.builtin or any(domain in asked for domain, _ in _names(sheet, ())):
            anywhere |= {name for domain, name in sheet.aliases if domain == ANY_DOMAIN}
            for key in _names(sheet, asked):
                if not (sheet.builtin and history(*key)):
                    versions.setdefault(key, set()).add(sheet.since)
    return [Op(*key, tuple(sorted(since)), registry, key[1] in anywhere) for key, since in versions.items()]


def _names(sheet: Sheet, asked: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Few hosts can match any domain, so `*:Name` goes to the sheet's, the default one and those asked for."""
    yield from ((sheet.domain, op) for op in sheet.ops)
    for domain, name in sheet.aliases:
        wanted = [sheet.domain, DEFAULT_DOMAIN, *sorted(asked)] if domain == ANY_DOMAIN else [domain]
        yield from ((each, name) for each in wanted)


class Host(abc.ABC):
    """Keeps the registrations of each name in layers. The host itself has the top one."""

    def __init__(self) -> None:
        self.layers: dict[tuple[str, str], list[Op]] = {}

    @abc.abstractmethod
    def has(self, op: Op) -> bool:
        """Whether the host has an op of this name that is not ours."""

    @abc.abstractmethod
    def install(self, op: Op) -> None: ...

    @abc.abstractmethod
    def uninstall(self, op: Op) -> None:
        """It must also clear up after an `install` that failed."""

    def refusal(self, op: Op) -> str | None:
        if history(*op.key):
            return "it is a standard op"
        return "the host has an op of this name" if op.key not in self.layers and self.has(op) else None

    def current(self, domain: str, name: str) -> Op | None:
        layers = self.layers.get((domain_name(domain), name))
        return layers[-1] if layers else None

    def push(self, op: Op) -> None:
        if below := self.current(*op.key):
            self.uninstall(below)
        self.layers.setdefault(op.key, []).append(op)
        try:
            self.install(op)
        except BaseException:
            self.remove(op)
            raise

    def remove(self, op: Op) -> None:
        layers = self.layers[op.key]
        was_on_top = layers[-1] is op
        layers.remove(op)
        if not layers:
            del self.layers[op.key]
        if was_on_top:
            self.uninstall(op)
            if layers:
                self.install(layers[-1])


class Sizes:
    """A rule gets a symbol for each of a host's symbolic sizes. Its results are computed in the host's numbers."""

    def __init__(self) -> None:
        self.originals: dict[Expr, Any] = {}
        self._symbols: dict[Hashable, Expr] = {}

    def symbol(self, size: Any, key: Hashable = None) -> Expr:
        """Sizes with one key are equal. One with no key equals no other."""
        symbol = self._symbols.setdefault(object() if key is None else key, dims.symbol(f"dim{len(self._symbols)}"))
        self.originals.setdefault(symbol, size)
        return symbol

    def knows(self, size: Dim | None) -> bool:
        return size is not None and dims.symbols(size) <= self.originals.keys()

    def fold(self, size: Dim, operations: Mapping[str, Callable[[Any, Any], Any]], fresh: Callable[[Expr], Any]) -> Any:
        """`fresh` makes a size that the data decides, once for each."""
        for symbol in sorted(dims.symbols(size) - self.originals.keys(), key=str):
            self.originals[symbol] = fresh(symbol)
        return dims.fold(size, self.originals.__getitem__, operations)


def outputs_of(rule: Rule, node: NodeProto, inputs: Sequence[Value | None], facts: Facts) -> list[Value]:
    return rule.apply(inputs, protos.attributes(node, NO_MODEL), node.output[:], facts).outputs


def fullest_node(
    rule: Rule, inputs: Sequence[Value | None], attributes: Mapping[str, Any], count: int | None = None
) -> NodeProto | None:
    """For a host that does not say which outputs are wanted: a node with all that these inputs allow.

    It is None if the sheet leaves their number to the node, and there is no `count`.
    """
    count = count or _count_outputs(rule, nodes.make_node(rule, inputs, attributes, []), inputs)
    if count is None:
        return None
    wanted = [True] * count
    for slot, index in spread(rule.signature.outputs, range(count)):
        if slot.optional and not slot.variadic:
            alone = nodes.make_node(rule, inputs, attributes, [position == index for position in range(count)])
            wanted[index] = _gives(rule, alone, inputs, index)
    return nodes.make_node(rule, inputs, attributes, wanted)


def _count_outputs(rule: Rule, node: NodeProto, inputs: Sequence[Value | None]) -> int | None:
    ports = [slot.port for slot in rule.signature.outputs]
    if (lists := next((port.variadic for port in ports if port.variadic is not None), None)) is None:
        return len(ports)
    scope = rule.bind(inputs, protos.attributes(node, NO_MODEL), UNKNOWN, Facts(), [])  # type: ignore[arg-type]
    return next((len(ports) - 1 + len(scope[name]) for name in lists if isinstance(scope[name], list)), None)


def _gives(rule: Rule, node: NodeProto, inputs: Sequence[Value | None], index: int) -> bool:
    """An optional output may need an input that is absent."""
    try:
        if outputs_of(rule, node, inputs, Facts())[index] == NOTHING_KNOWN:
            return False
        return not rule.sheet.body or bool(run_body.body_model(rule, node, inputs))
    except OpsheetError as error:
        return any(item.code == "cannot-lower" for item in error.diagnostics)


@contextmanager
def naming(op: Op | str, node: str | None = None) -> Iterator[None]:
    """Puts the op and the node into the faults that pass, since the hosts don't."""
    try:
        yield
    except OpsheetError as error:
        found = (
            replace(d, message=d.message if str(op) in d.message else f"{op}: {d.message}", node=node)
            for d in error.diagnostics
        )
        raise OpsheetError(*found) from error.__cause__
