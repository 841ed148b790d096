"""Says why nodes are not on the first core, and groups those that have one reason."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...registry.diagnostics import SEVERITIES, Detail, Diagnostic, Place, Severity
from .choose_core import Attempt, Outcome
from .figures import Figure, Sample, total
from .graph import Site
from .report import Cause

CODES = ("refused", "undecided", "fallback")


class Explanation(NamedTuple):
    """Why the first core does not take a node. Nodes with equal `likeness` share one `Cause`."""

    node: str
    diagnostic: Diagnostic
    likeness: Hashable


def causes(explanations: Sequence[Explanation], macs: Mapping[str, Figure], sample: Sample) -> list[Cause]:
    """The gravest first, then the dearest. `macs` has those of each node that has any."""
    groups: dict[Hashable, list[Explanation]] = {}
    for each in explanations:
        groups.setdefault(each.likeness, []).append(each)
    ranked = []
    for group in groups.values():
        nodes, diagnostic = tuple(each.node for each in group), group[0].diagnostic
        gravity = SEVERITIES.index(diagnostic.severity)
        figures = [macs[node] for node in nodes if node in macs]
        cost = sum(map(sample.value, figures))
        ranked.append(((gravity, -cost, -len(nodes)), Cause(diagnostic, nodes, total(figures))))
    return [cause for _, cause in sorted(ranked, key=lambda pair: pair[0])]


def remarks(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> Iterator[Diagnostic]:
    """On nodes that fit: each condition that only warns, and once each that could not be decided."""
    doubts: dict[tuple[str, str, Place | None], list[Site]] = {}
    if not any(attempt.judgement.remarks for outcome in set(outcomes.values()) for attempt in outcome.tried):
        return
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


def explanations(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> Iterator[Explanation]:
    """For each node that its first core does not take."""
    objections = {outcome: _objection(outcome) for outcome in set(outcomes.values()) if outcome.tried}
    for site, name in names.items():
        if objection := objections.get(outcomes[site]):
            yield Explanation(name, objection.at(site, name), objection.likeness)


@dataclass(frozen=True, slots=True)
class _Objection:
    """What is said of all the nodes that share an outcome. They differ in their names, and those of their tensors."""

    severity: Severity
    code: str
    head: str
    reasons: str
    place: Place | None
    help: str
    values: Mapping[str, Detail]
    likeness: Hashable
    culprit: Attempt | None  # the earliest in which a core objects to one tensor

    def at(self, site: Site, name: str) -> Diagnostic:
        head, values = self.head, self.values
        if self.culprit and (found := _tensor_at_fault(site, self.culprit)):
            tensor, dtype = found
            head += f", with `{tensor}` as {dtype or 'an unknown dtype'}"
            values = {**values, "tensor": tensor}
            if dtype:
                values["dtype"] = dtype
        cause = f"{site.op.name}: {head}\n{self.reasons}"
        return Diagnostic(self.severity, self.code, cause, self.place, name, site.op.name, self.help, values)


def _objection(outcome: Outcome) -> _Objection | None:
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

    op = against[0].view.site.op.name
    reasons = [f"{attempt.core.name}: {attempt.judgement.reason}" for attempt in against]
    likeness: Hashable = (head, *(each.judgement.rules or (op, reason) for each, reason in zip(against, reasons)))
    if code == "undecided" and undecided[0].operand:  # One unknown dtype spreads to all kinds of ops behind it.
        likeness = code
    place = next((attempt.judgement.place for attempt in against if attempt.judgement.place), None)
    culprit = next((attempt for attempt in against if _tensor_at_fault(attempt.view.site, attempt)), None)
    return _Objection(severity, code, head, "\n".join(reasons), place, _nearest_fix(against), values, likeness, culprit)


def _tensor_at_fault(site: Site, attempt: Attempt) -> tuple[str, str | None] | None:
    """The model's name for the tensor that the core objects to, and the dtype that the core sees."""
    operand = attempt.judgement.operand
    if operand is None or operand.side == "attribute" or attempt.judgement.rules is not None:
        return None
    seen = site if attempt.view.is_plain else attempt.view
    edges = seen.inputs if operand.side == "input" else seen.outputs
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
