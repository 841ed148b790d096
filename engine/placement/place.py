"""Places each node of a model on the first core that takes it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import onnx

from ...registry.cores.core import Core, find_core
from ...registry.cores.lint_rows import lint_rows
from ...registry.diagnostics import Diagnostic, OpsheetError, Severity, fault
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import domain_name
from ...registry.symbolic.facts import Fact
from ..arguments import names_argument
from ..inference import infer
from ..inference.input_sizes import InputSizes
from ..inference.result import Inference
from ..inference.walker import Walker
from ..model.file import Model, read_model
from .choose_core import Outcome, RowWalker, Target, choose, dtypes_from_rows
from .graph import Site, sites

CODES = ("refused", "undecided", "fallback")


@dataclass(frozen=True, slots=True)
class Cause:
    """The nodes that the first core does not take for one reason. `diagnostic` is that of the first."""

    diagnostic: Diagnostic
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Report:
    cores: tuple[str, ...]
    placement: dict[str, str | None]  # by node
    handovers: int  # tensors that go from one core to another
    constraints: list[Fact]  # what the chosen rows ask of symbolic sizes
    causes: list[Cause]
    diagnostics: list[Diagnostic]  # those of inference, then one for each node of a cause

    @property
    def shares(self) -> dict[str | None, int]:
        """The number of nodes on each core, and under None those on no core."""
        counts = Counter(self.placement.values())
        return {core: counts[core] for core in (*self.cores, None)}

    def to_json(self) -> dict[str, Any]:
        return {
            "placement": self.placement,
            "nodes": {core: count for core, count in self.shares.items() if core},
            "unplaced": self.shares[None],
            "handovers": self.handovers,
            "constraints": list(map(str, self.constraints)),
            "causes": [cause.diagnostic.to_json() | {"nodes": list(cause.nodes)} for cause in self.causes],
        }


def check(
    model: str | os.PathLike[str] | onnx.ModelProto | Model,
    registry: Registry,
    cores: str | Sequence[str],
    *,
    will_quantize: bool = False,
    dims: Mapping[str, object] | None = None,
) -> Report:
    target = Target(_find_cores(registry, cores), will_quantize)
    walker = Walker(model if isinstance(model, Model) else read_model(model), registry)
    result, nodes = _survey(walker, target, dims or {})
    if any(dtypes_from_rows(site, target, walker) for site in nodes):
        result, nodes = _survey(RowWalker(walker, nodes, target), target, dims or {})
    outcomes = choose(nodes, target, result.walker)
    names = _distinct_names(nodes)
    said = [(names[site], *found) for site in nodes if (found := _explain(site, outcomes[site], names[site]))]
    groups: dict[Any, list[tuple[str, Diagnostic]]] = {}
    for name, key, diagnostic in said:
        groups.setdefault(key, []).append((name, diagnostic))
    causes = [Cause(group[0][1], tuple(name for name, _ in group)) for group in groups.values()]
    asked = (
        replace(fact, node=names[site], op=site.node.op_type)
        for site in reversed(nodes)
        if outcomes[site].core and outcomes[site].tried
        for fact in outcomes[site].tried[-1][1].constraints
    )
    warnings = (
        Diagnostic(
            "warning",
            "sheet-warning",
            f"{site.node.op_type}: on {core}, {text}",
            verdict.place,
            names[site],
            site.node.op_type,
        )
        for site in nodes
        for core, verdict, _ in outcomes[site].tried
        for text in verdict.warnings
    )
    # A misspelt op in a complete table would otherwise read as a firm refusal.
    tables = dict.fromkeys(table for core in target.cores for table in core.tables if not table.builtin)
    slips = (replace(item, severity="warning") for table in tables for item in lint_rows(table, registry))
    return Report(
        tuple(core.name for core in target.cores),
        {names[site]: outcomes[site].core for site in nodes},
        _handovers(outcomes),
        sorted({str(fact): fact for fact in asked}.values(), key=str),
        sorted(causes, key=lambda cause: ("error", "warning", "note").index(cause.diagnostic.severity)),
        [*slips, *result.diagnostics, *warnings, *(diagnostic for _, _, diagnostic in said)],
    )


def _survey(walker: Walker, target: Target, dims: Mapping[str, object]) -> tuple[Inference, list[Site]]:
    def is_listed(node: onnx.NodeProto) -> bool:
        return any(core.rows(domain_name(node.domain), node.op_type, None) is not None for core in target.cores)

    result = infer.run(walker, InputSizes(walker.model.proto.graph, dims, {}))
    return result, sites(walker, result.frame, is_listed)


def _find_cores(registry: Registry, given: str | Sequence[str]) -> list[Core]:
    names = names_argument(given, "cores")
    if not names:
        raise fault("unknown-core", f"no core is given\nChoose from: {', '.join(registry.cores())}.")
    cores = [find_core(registry, name) for name in dict.fromkeys(names)]
    # A misspelt key would ask nothing of a node, and so let it fit.
    tables = {table for core in cores for table in core.tables if not table.builtin}
    faults = [item for table in tables for item in lint_rows(table, registry) if item.severity == "error"]
    if faults:
        raise OpsheetError(*sorted(faults, key=str))
    return cores


def _distinct_names(nodes: Sequence[Site]) -> dict[Site, str]:
    seen: Counter[str] = Counter()
    names = {}
    for site in nodes:
        seen[site.label] += 1
        names[site] = site.label if seen[site.label] == 1 else f"{site.label}#{seen[site.label]}"
    return names


def _handovers(outcomes: Mapping[Site, Outcome]) -> int:
    """A tensor counts once for each other core that reads it. Constants are loaded, not handed over."""
    return sum(
        len({outcomes[reader].core for reader in edge.readers} - {outcome.core, None})
        for site, outcome in outcomes.items()
        for edge in (*site.outputs, *site.passed)
        if edge and outcome.core and not edge.static
    )


def _explain(site: Site, outcome: Outcome, name: str) -> tuple[Any, Diagnostic] | None:
    """The diagnostic of a node that its first core does not take, and what it has in common with like ones."""
    against = [(core, verdict, view) for core, verdict, view in outcome.tried if verdict.status != "fits"]
    if not against:
        return None
    op = site.node.op_type
    undecided = [verdict for _, verdict, _ in against if verdict.status == "undecided"]
    severity: Severity
    if outcome.core:
        severity, code, head = "note", "fallback", f"it falls back to {outcome.core}"
    elif len(against) < len(outcome.tried):
        return None  # A core would take it, but inference has found it at fault.
    elif undecided:
        severity, code, head = "warning", "undecided", "no core is known to take it"
    else:
        severity, code, head = "error", "refused", "no core takes it"
    lines = [f"{core}: {verdict.reason}" for core, verdict, _ in against]
    fixable = [verdict for _, verdict, _ in against if verdict.fix]
    # A change to one tensor is nearer than one to the whole model, unless it loses something.
    fixable.sort(key=lambda verdict: (verdict.fix.endswith("change values."), verdict.operand is None))
    fix = [verdict.fix for verdict in fixable[:1]]
    tensor = ""
    for _, verdict, view in reversed(against):
        for operand, edge in zip(view.subject.operands, view.edges):
            if operand is verdict.operand and edge:
                tensor = f", with `{edge.name}` as {operand.value.dtype or 'an unknown dtype'}"
    place = next((verdict.place for _, verdict, _ in against if verdict.place), None)
    message = "\n".join([f"{op}: {head}{tensor}", *lines, *fix])
    # One unknown dtype spreads to all kinds of ops behind it.
    key = code if code == "undecided" and undecided[0].operand else (op, head, *lines)
    return key, Diagnostic(severity, code, message, place, name, op)
