"""What the hosts share: the ops to register, layers of registrations, and sizes in a host's own numbers.

A host calls back for each node of ours. The callback turns the host's types into `Value`s, applies the sheet's rule,
and turns the outputs back. A formula may read `node.opset`, so the rule must be that of the version which the model
imports: `Op.at`. Where a host does not tell that version, `Op.starting_at` takes it as unknown. A version may have
several sheets, and the node's attributes choose one: `OpVersion.rule`.
"""

from __future__ import annotations

import abc
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from onnx import NodeProto

from ...registry.diagnostics import Diagnostic, OpsheetError, fault, suggestion
from ...registry.language import ir
from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.lookup.registry import OpRules, Registry
from ...registry.onnx_defs import ANY_DOMAIN, DEFAULT_DOMAIN, domain_name, history
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Attribute, Sheet
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..kernels.given import Kernels
from ..lowering import nodes, places, run_body
from ..model import protos
from ..model.file import NO_MODEL
from .private_calls import PrivateCall

Size = TypeVar("Size")  # a host's own class of symbolic size


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """One name in one domain. `versions` has the first opset of each of its sheets, in order."""

    domain: str
    name: str
    versions: tuple[int, ...]
    registry: Registry
    kernels: Kernels
    in_any_domain: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.domain, self.name

    @property
    def onnx_domain(self) -> str:
        return nodes.onnx_domain(self.domain)

    def at(self, opset: int) -> OpVersion:
        """For a model that imports exactly this version of the domain."""
        sheets = self.registry.rules(self.domain, self.name, opset)
        if not sheets.rules:
            since = self.versions[0]
            cause = f"the model imports version {opset} of {self.domain}, and {self} starts at {since}"
            raise fault("unknown-op", cause, qualified_op=str(self), opset=opset, since=since)
        return OpVersion(self, sheets)

    def starting_at(self, first: int, starts: Collection[int]) -> OpVersion:
        """For every version from `first` up to the next of `starts`.

        If that is more than one version, `node.opset` is unknown in its rules, and so is all that depends on it.
        """
        return replace(self.at(first), is_opset_known=first + 1 in starts)

    def __str__(self) -> str:
        return f"{self.domain}:{self.name}"


@dataclass(frozen=True, slots=True)
class OpVersion:
    """The sheets of an op at one version. There are several only if they have `when`."""

    op: Op
    sheets: OpRules
    is_opset_known: bool = True

    @property
    def rules(self) -> list[Rule]:
        return self.sheets.rules

    @property
    def reads_opset(self) -> bool:
        return any(reads_opset(rule.sheet) for rule in self.rules)

    @property
    def attributes(self) -> dict[str, Attribute]:
        """Those of all its sheets, by outside name. Where two declare one, the first does."""
        found: dict[str, Attribute] = {}
        for rule in self.rules:
            for name, declared in rule.signature.attributes.items():
                found.setdefault(name, declared)
        return found

    def rule(self, attributes: Mapping[str, object]) -> Rule:
        """The rule for a node with these attributes."""
        rule = self.sheets.choose(attributes)
        if rule is None:
            conditions = tuple(str(each.sheet.when) for each in self.rules)
            cause = f"no sheet of {self.op} is for a node with these attributes"
            help = f"Its sheets are for: {'; '.join(conditions)}."
            raise fault("unknown-op", cause, help=help, qualified_op=str(self.op), conditions=conditions)
        if self.is_opset_known or not reads_opset(rule.sheet):
            return rule
        return rule.with_unknown_opset()

    def rule_for(self, node: NodeProto) -> Rule:
        if not self.sheets.depends_on_attributes:
            return self.rule({})
        return self.rule(protos.attributes(node, NO_MODEL))


def reads_opset(sheet: Sheet) -> bool:
    """Whether a formula may read `node.opset`."""
    nodes = ir.walk_with_functions(formula.tree for formula in sheet.formulas())
    return any(isinstance(node, ir.FieldOf) and node.name == "opset" for node in nodes)


@contextmanager
def needing_opset(rule: Rule, reason: str, help: str) -> Iterator[None]:
    """Around the building of a body: if it fails for want of `node.opset`, the fault says so."""
    try:
        yield
    except OpsheetError as error:
        if not rule.is_opset_known and _is_undecided(error):
            cause = f"the sheet reads `node.opset`, and {reason}"
            raise fault("ambiguous-node", cause, rule.sheet.place, help=help) from error
        raise


def _is_undecided(error: OpsheetError) -> bool:
    """Whether the body is sound, and only too little is known of the node."""
    return any(item.code == "cannot-lower" for item in error.diagnostics)


def ops_of(registry: Registry, domains: Iterable[str], kernels: Kernels) -> list[Op]:
    """Those of the user's sheets, and of the built-in ones that have a kernel, or a name in these domains."""
    asked = set(map(domain_name, domains))
    sheets = registry.user_sheets()
    if asked:
        sheets = registry.sheets()
    elif kernels.by_op:
        sheets += [sheet for _, op in kernels.by_op for sheet in registry.sheets_named(op) if sheet.builtin]
    known = {domain for sheet in sheets for domain in _domains(sheet)}
    if missing := asked - known:
        domain = min(missing)
        cause = f"no sheet has the domain `{domain}`"
        raise fault("bad-argument", cause, help=suggestion(domain, known), domain=domain)
    versions: dict[tuple[str, str], set[int]] = {}
    anywhere = set()
    for sheet in sheets:
        is_asked_for = not sheet.builtin or not asked.isdisjoint(_domains(sheet))
        served = [op for op in sheet.ops if (sheet.domain, op) in kernels.by_op]
        if not is_asked_for and not served:
            continue
        anywhere |= {name for domain, name in sheet.aliases if domain == ANY_DOMAIN}
        for domain, name in _names(sheet, asked):
            has_kernel = (name if name in sheet.ops else sheet.ops[0]) in served
            if has_kernel or (is_asked_for and not (sheet.builtin and history(domain, name))):
                versions.setdefault((domain, name), set()).add(sheet.since)
    return [
        Op(domain, name, tuple(sorted(since)), registry, kernels, in_any_domain=name in anywhere)
        for (domain, name), since in versions.items()
    ]


def _domains(sheet: Sheet) -> set[str]:
    return {domain for domain, _ in _names(sheet, ())}


def _names(sheet: Sheet, asked: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Few hosts can match any domain, so `*:Name` goes to the sheet's, the default one and those asked for."""
    yield from ((sheet.domain, op) for op in sheet.ops)
    for domain, name in sheet.aliases:
        if domain == ANY_DOMAIN:
            yield from ((each, name) for each in (sheet.domain, DEFAULT_DOMAIN, *sorted(asked)))
        else:
            yield domain, name


class Host(abc.ABC):
    """Keeps the registrations of each name in layers. The host itself has the top one."""

    private_calls: tuple[PrivateCall, ...] = ()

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
        """Why the op can't be registered, if it can't."""
        if history(*op.key):
            return "it is a standard op"
        if op.key not in self.layers and self.has(op):
            return "the host has an op of this name"
        return None

    def current(self, domain: str, name: str) -> Op | None:
        if layers := self.layers.get((domain_name(domain), name)):
            return layers[-1]
        return None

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


class HostSizes(Generic[Size]):
    """A rule gets a symbol for each of a host's symbolic sizes. Its results are computed in the host's numbers."""

    def __init__(self) -> None:
        self.originals: dict[Expr, Size] = {}
        self._symbols: dict[Hashable, Expr] = {}

    def symbol(self, size: Size, key: Hashable = None) -> Expr:
        """Sizes with one key are equal. One with no key equals no other."""
        if key is None:
            key = object()
        symbol = self._symbols.setdefault(key, dims.symbol(f"dim{len(self._symbols)}"))
        self.originals.setdefault(symbol, size)
        return symbol

    def knows(self, size: Dim | None) -> bool:
        """Whether the size is made of the host's own sizes alone."""
        return size is not None and dims.symbols(size) <= self.originals.keys()

    def add_fresh(self, size: Dim, fresh: Callable[[Expr], Size]) -> None:
        """Has `fresh` make a size of the host for each symbol that the data decides, once for each."""
        for symbol in sorted(dims.symbols(size) - self.originals.keys(), key=str):
            self.originals[symbol] = fresh(symbol)

    def fold(
        self, size: Dim, operations: Mapping[str, Callable[[Size, Size], Size]], fresh: Callable[[Expr], Size]
    ) -> Size | int:
        """The size in the host's numbers."""
        self.add_fresh(size, fresh)
        return dims.fold(size, self.originals.__getitem__, operations)


def outputs_of(rule: Rule, node: NodeProto, inputs: Sequence[Value | None], facts: Facts) -> list[Value]:
    return rule.apply(inputs, protos.attributes(node, NO_MODEL), node.output[:], facts).outputs


def fullest_node(
    rule: Rule, inputs: Sequence[Value | None], attributes: Mapping[str, object], count: int | None = None
) -> NodeProto | None:
    """For a host that does not say which outputs are wanted: a node with all that these inputs allow.

    It is None if the sheet leaves their number to the node, and there is no `count`.
    """
    plain = protos.attributes(nodes.make_node(rule, inputs, attributes, []), NO_MODEL)
    count = count or _count_outputs(rule, inputs, plain)
    if count is None:
        return None
    wanted = [True] * count
    for slot, at in zip(rule.signature.outputs, places.output_places(rule, inputs, plain, count)):
        if slot.optional and not slot.variadic and at:
            alone = nodes.make_node(rule, inputs, attributes, [position in at for position in range(count)])
            wanted[at.start] = _gives(rule, alone, inputs, at.start)
    return nodes.make_node(rule, inputs, attributes, wanted)


def _count_outputs(rule: Rule, inputs: Sequence[Value | None], attributes: Mapping[str, object]) -> int | None:
    if not any(slot.variadic for slot in rule.signature.outputs):
        return len(rule.signature.outputs)
    return rule.output_total(rule.bind(inputs, attributes, UNKNOWN, Facts()))


def _gives(rule: Rule, node: NodeProto, inputs: Sequence[Value | None], index: int) -> bool:
    """An optional output may need an input that is absent."""
    try:
        if outputs_of(rule, node, inputs, Facts())[index] == NOTHING_KNOWN:
            return False
        if rule.sheet.body:
            run_body.body_model(rule, node, inputs)
    except OpsheetError as error:
        return _is_undecided(error)
    return True


def shapes_node(wanted: Iterable[bool]) -> NodeProto:
    """A node with only its outputs, to which a host that needs no body adds the attributes."""
    return NodeProto(output=nodes.numbered("output", wanted))


@contextmanager
def naming(op: Op, node: str | None = None) -> Iterator[None]:
    """Puts the op and the node into the faults that pass, since the hosts don't."""
    try:
        yield
    except OpsheetError as error:
        raise OpsheetError(*(_named(item, op, node) for item in error.diagnostics)) from error.__cause__


def _named(item: Diagnostic, op: Op, node: str | None) -> Diagnostic:
    if item.values.get("qualified_op") != str(op):
        item = item.with_cause(f"{op}: {item.cause}")
    return replace(item, node=node, values={**item.values, "qualified_op": str(op)})
