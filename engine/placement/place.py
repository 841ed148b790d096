"""Places each node of a model on the first core that takes it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import onnx

from ...registry.cores.core import Core, find_core
from ...registry.cores.lint_rows import lint_rows
from ...registry.diagnostics import Detail, Diagnostic, OpsheetError, Severity, fault
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import domain_name
from ...registry.symbolic.facts import Fact
from ..arguments import names_argument
from ..inference import infer
from ..inference.input_sizes import InputSizes
from ..inference.result import Inference
from ..inference.walker import Walker
from ..model.file import Model, read_model
from ..sizes.illegal import explained
from .choose_core import Attempt, Outcome, RowWalker, Target, choose, dtypes_from_rows
from .graph import Site, sites
from .load_faults import load_faults

CODES = ("refused", "undecided", "fallback")


@dataclass(frozen=True, slots=True)
class Cause:
    """The nodes that the first core does not take for one reason. `diagnostic` is that of the first."""

    diagnostic: Diagnostic
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Report:
    """What `opsheet.check` returns: where each node runs, and why not on an earlier core."""

    cores: tuple[str, ...]  # in the order of preference
    placement: dict[str, str | None]  # the core of each node, or None if no core takes it
    handovers: int  # tensors that go from one core to another
    constraints: list[Fact]  # what the chosen rows ask of symbolic sizes
    causes: list[Cause]
    diagnostics: list[Diagnostic]  # those of inference, then one for each node of a cause

    @property
    def shares(self) -> dict[str | None, int]:
        """The number of nodes on each core, and under None those on no core."""
        counts = Counter(self.placement.values())
        return {core: counts[core] for core in (*self.cores, None)}

    def to_json(self) -> dict[str, object]:
        return {
            "placement": self.placement,
            "nodes": {core: count for core, count in self.shares.items() if core},
            "unplaced": self.shares[None],
            "handovers": self.handovers,
            "constraints": list(map(str, self.constraints)),
            "causes": [cause.diagnostic.to_json() | {"nodes": list(cause.nodes)} for cause in self.causes],
        }


@dataclass(frozen=True, slots=True)
class _Explanation:
    """Why the first core does not take a node. Nodes with equal `likeness` share one `Cause`."""

    node: str
    diagnostic: Diagnostic
    likeness: Hashable


def check(
    model: str | os.PathLike[str] | onnx.ModelProto | Model,
    registry: Registry,
    cores: str | Sequence[str],
    *,
    will_quantize: bool = False,
    dims: Mapping[str, object] | None = None,
) -> Report:
    target = Target(_find_cores(registry, cores), will_quantize)
    if not isinstance(model, Model):
        model = read_model(model)
    walker = Walker(model, registry)
    result, nodes = _survey(walker, target, dims or {})
    # A row may settle a dtype that inference could not. The nodes behind it must then be inferred again.
    if any(dtypes_from_rows(site, target, walker) for site in nodes):
        result, nodes = _survey(RowWalker(walker, nodes, target), target, dims or {})
    outcomes = choose(nodes, target, result.walker)
    names = _distinct_names(nodes)
    explanations = [found for site in nodes if (found := _explain(site, outcomes[site], names[site]))]
    return Report(
        cores=tuple(core.name for core in target.cores),
        placement={names[site]: outcomes[site].core for site in nodes},
        handovers=_handovers(outcomes),
        constraints=_constraints(names, outcomes),
        causes=_causes(explanations),
        diagnostics=[
            *_table_slips(target.cores, registry),
            *explained(result),
            *load_faults(result, target.cores),
            *_row_warnings(names, outcomes),
            *(each.diagnostic for each in explanations),
        ],
    )


def _constraints(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> list[Fact]:
    """Each one once, with the first node that needs it."""
    by_text: dict[str, Fact] = {}
    for site, name in names.items():
        outcome = outcomes[site]
        if outcome.core and outcome.tried:
            for fact in outcome.tried[-1].judgement.constraints:
                by_text.setdefault(str(fact), replace(fact, node=name, op=site.node.op_type))
    return sorted(by_text.values(), key=str)


def _causes(explanations: Sequence[_Explanation]) -> list[Cause]:
    """The gravest first."""
    groups: dict[Hashable, list[_Explanation]] = {}
    for each in explanations:
        groups.setdefault(each.likeness, []).append(each)
    causes = [Cause(group[0].diagnostic, tuple(each.node for each in group)) for group in groups.values()]
    return sorted(causes, key=lambda cause: ("error", "warning", "note").index(cause.diagnostic.severity))


def _table_slips(cores: Sequence[Core], registry: Registry) -> Iterator[Diagnostic]:
    """The faults of the user's tables. A misspelt op in a complete table would otherwise read as a firm refusal."""
    for table in dict.fromkeys(table for core in cores for table in core.tables if not table.builtin):
        for item in lint_rows(table, registry):
            yield replace(item, severity="warning")


def _row_warnings(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> Iterator[Diagnostic]:
    for site, name in names.items():
        op = site.node.op_type
        for attempt in outcomes[site].tried:
            core, place = attempt.core.name, attempt.judgement.place
            for text in attempt.judgement.warnings:
                cause = f"{op}: on {core}, {text}"
                yield Diagnostic("warning", "sheet-warning", cause, place, name, op, values={"core": core})


def _survey(walker: Walker, target: Target, dims: Mapping[str, object]) -> tuple[Inference, list[Site]]:
    def is_listed(node: onnx.NodeProto) -> bool:
        return any(core.rows(domain_name(node.domain), node.op_type, None) is not None for core in target.cores)

    result = infer.run(walker, InputSizes(walker.model.proto.graph, dims, {}))
    return result, sites(walker, result.frame, is_listed)


def _find_cores(registry: Registry, given: str | Sequence[str]) -> list[Core]:
    names = names_argument(given, "cores")
    if not names:
        raise fault("unknown-core", "no core is given", help=f"Choose from: {', '.join(registry.cores())}.")
    cores = [find_core(registry, name) for name in dict.fromkeys(names)]
    # A misspelt key would ask nothing of a node, and so let it fit.
    tables = {table for core in cores for table in core.tables if not table.builtin}
    faults = [item for table in tables for item in lint_rows(table, registry) if item.severity == "error"]
    if faults:
        raise OpsheetError(*sorted(faults, key=str))
    return cores


def _distinct_names(nodes: Sequence[Site]) -> dict[Site, str]:
    """A label that several nodes share gets `#2`, `#3` and so on."""
    seen: Counter[str] = Counter()
    names = {}
    for site in nodes:
        seen[site.label] += 1
        names[site] = site.label
        if seen[site.label] > 1:
            names[site] += f"#{seen[site.label]}"
    return names


def _handovers(outcomes: Mapping[Site, Outcome]) -> int:
    """A tensor counts once for each other core that reads it. Constants are loaded, not handed over."""
    return sum(
        len({outcomes[reader].core for reader in edge.readers} - {outcome.core, None})
        for site, outcome in outcomes.items()
        for edge in (*site.outputs, *site.passed)
        if edge and outcome.core and not edge.static
    )


def _explain(site: Site, outcome: Outcome, name: str) -> _Explanation | None:
    """None for a node that its first core takes."""
    against = [attempt for attempt in outcome.tried if attempt.judgement.status != "fits"]
    if not against:
        return None
    undecided = [attempt.judgement for attempt in against if attempt.judgement.status == "undecided"]
    values: dict[str, Detail] = {"cores": tuple(attempt.core.name for attempt in against)}
    severity: Severity
    if outcome.core:
        severity, code, head = "note", "fallback", f"it falls back to {outcome.core}"
        values["fallback"] = outcome.core
    elif len(against) < len(outcome.tried):
        return None  # A core would take it, but inference has found it at fault.
    elif undecided:
        severity, code, head = "warning", "undecided", "no core is known to take it"
    else:
        severity, code, head = "error", "refused", "no core takes it"

    op = site.node.op_type
    reasons = [f"{attempt.core.name}: {attempt.judgement.reason}" for attempt in against]
    likeness: Hashable = (op, head, *reasons)
    if code == "undecided" and undecided[0].operand:  # One unknown dtype spreads to all kinds of ops behind it.
        likeness = code
    if culprit := _tensor_at_fault(against):
        tensor, dtype = culprit
        head += f", with `{tensor}` as {dtype or 'an unknown dtype'}"
        values["tensor"] = tensor
        if dtype:
            values["dtype"] = dtype
    cause = "\n".join([f"{op}: {head}", *reasons])
    place = next((attempt.judgement.place for attempt in against if attempt.judgement.place), None)
    diagnostic = Diagnostic(severity, code, cause, place, name, op, help=_nearest_fix(against), values=values)
    return _Explanation(name, diagnostic, likeness)


def _tensor_at_fault(against: Sequence[Attempt]) -> tuple[str, str | None] | None:
    """The model's name for the tensor that the earliest core objects to, and the dtype that this core sees."""
    for attempt in against:
        for operand, edge in zip(attempt.view.subject.operands, attempt.view.edges):
            if operand is attempt.judgement.operand and edge:
                return edge.name, operand.value.dtype
    return None


def _nearest_fix(against: Sequence[Attempt]) -> str:
    """A change to one tensor is nearer than one to the whole model, unless it loses something."""
    texts: dict[tuple[bool, bool], str] = {}
    for attempt in against:
        if fix := attempt.judgement.fix:
            is_for_whole_model = attempt.judgement.operand is None
            texts.setdefault((fix.changes_values, is_for_whole_model), fix.text)
    if not texts:
        return ""
    return texts[min(texts)]
