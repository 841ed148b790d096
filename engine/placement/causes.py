"""Says why nodes are not on the first core, and groups those that have one reason."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...registry.diagnostics import Detail, Diagnostic, Place, Severity
from .choose_core import Attempt, Outcome
from .figures import Figure, Sample, total
from .graph import Site
from .report import Cause

CODES = ("refused", "undecided", "fallback")


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why the first core does not take a node. Nodes with equal `likeness` share one `Cause`."""

    node: str
    diagnostic: Diagnostic
    likeness: Hashable


def causes(explanations: Sequence[Explanation], macs: Mapping[str, Figure], sample: Sample) -> list[Cause]:
    """The gravest first, then the dearest. `macs` has those of each node."""
    groups: dict[Hashable, list[Explanation]] = {}
    for each in explanations:
        groups.setdefault(each.likeness, []).append(each)
    ranked = []
    for group in groups.values():
        nodes, diagnostic = tuple(each.node for each in group), group[0].diagnostic
        gravity = ("error", "warning", "note").index(diagnostic.severity)
        cost = sum(sample.value(macs[node]) for node in nodes)
        ranked.append(((gravity, -cost, -len(nodes)), Cause(diagnostic, nodes, total(macs[node] for node in nodes))))
    return [cause for _, cause in sorted(ranked, key=lambda pair: pair[0])]


def remarks(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> Iterator[Diagnostic]:
    """On nodes that fit: each condition that only warns, and once each that could not be decided."""
    doubts: dict[tuple[str, str, Place | None], list[Site]] = {}
    for site, name in names.items():
        for attempt in outcomes[site].tried:
            core, op = attempt.core.name, site.op.name
            for miss in attempt.judgement.remarks:
                if miss.kind == "warning":
                    cause, place = f"{op}: on {core}, {miss.text}", attempt.judgement.place
                    yield Diagnostic("warning", "sheet-warning", cause, place, name, op, values={"core": core})
                elif miss.condition:
                    doubts.setdefault((core, miss.text, miss.condition.check.place), []).append(site)
    for (core, text, place), doubted in doubts.items():
        first, count = doubted[0], len(set(doubted))
        cause = f"{first.op.name}: on {core}, {text}"
        if count > 1:
            cause += f" ({count} nodes)"
        help = "The node is placed as if it held. It reads something that is not known before the model runs."
        values: dict[str, Detail] = {"core": core, "nodes": count}
        yield Diagnostic(
            "warning", "undecided-condition", cause, place, names[first], first.op.name, help=help, values=values
        )


def explain(site: Site, outcome: Outcome, name: str) -> Explanation | None:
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

    op = site.op.name
    reasons = [f"{attempt.core.name}: {attempt.judgement.reason}" for attempt in against]
    likeness: Hashable = (head, *(each.judgement.rules or (op, reason) for each, reason in zip(against, reasons)))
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
    return Explanation(name, diagnostic, likeness)


def _tensor_at_fault(against: Sequence[Attempt]) -> tuple[str, str | None] | None:
    """The model's name for the tensor that the earliest core objects to, and the dtype that this core sees."""
    for attempt in against:
        operand = attempt.judgement.operand
        if operand and operand.side != "attribute" and attempt.judgement.rules is None:
            edges = attempt.view.inputs if operand.side == "input" else attempt.view.outputs
            if edge := edges[operand.position]:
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
