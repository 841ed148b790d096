"""Asks about each version of each op, and puts the answers together as a core table."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...registry.diagnostics import Diagnostic, a_note, a_warning
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import COVERED_OPSETS, DEFAULT_DOMAIN, history, onnx_schema
from ...registry.sheets.signature import first_opset
from .interview import Interview, TooManyBreakdownsError, Traits
from .provider import OLDEST_OPSET, Provider
from .rows import rows
from .samples import samples

_Rows = list[dict[str, object]]


class Op(NamedTuple):
    domain: str
    name: str

    def __str__(self) -> str:
        """As a table has it."""
        if self.domain == DEFAULT_DOMAIN:
            return self.name
        return f"{self.domain}:{self.name}"


class _Version(NamedTuple):
    """The opsets at which an op stays the same, and what the provider takes there."""

    first: int
    last: int
    rows: _Rows
    failure: str = ""  # why there is no answer


@dataclass(slots=True)
class Probe:
    """With `opset`, standard ops are asked about at that one alone, and their rows hold for all."""

    provider: Provider
    registry: Registry
    opset: int | None = None
    ops: dict[Op, _Rows] = field(default_factory=dict)  # An op with no answer is not here.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    traits: Traits = field(default_factory=Traits)

    def ask_about(self, op: Op, progress: Callable[[int], None] = lambda asked: None) -> None:
        before = self.provider.asked
        interview = Interview(self.provider, self.traits, lambda: progress(self.provider.asked - before))
        try:
            versions = [self._version(op, first, last, interview) for first, last in self._spans(op)]
            reason = next((version.failure for version in versions), "ONNX Runtime loads no opset that has it")
        except TooManyBreakdownsError:
            versions, reason = [], "the provider crashed or hung too often"
        for question, answer in interview.breakdowns:
            cause = f"{op}: the provider {answer.status} ({answer.reason}) at {question}"
            help = "That form counts as not taken."
            if answer.status == "hung":
                help += " If the provider is only slow, raise --timeout."
            self.diagnostics.append(a_warning(f"provider-{answer.status}", cause, help=help, op=str(op)))
        unanswered = [version for version in versions if version.failure]
        if len(unanswered) == len(versions):
            self.diagnostics.append(a_note("not-probed", f"{op} is left out of the table: {reason}", op=str(op)))
            return
        for version in unanswered:
            cause = f"{op} has no rows for opsets {version.first} to {version.last}: {version.failure}"
            self.diagnostics.append(a_note("not-probed", cause, op=str(op)))
        self.ops[op] = _with_opsets(versions)

    def table(self, core: str) -> dict[str, object]:
        """As it stands in YAML. It is not `complete`: there are ops that were not asked about."""
        table: dict[str, object] = {"core": core, "source": self.provider.source}
        if self.opset:
            table["source"] = f"{self.provider.source}, asked at opset {self.opset}"
        table["opsets"] = {DEFAULT_DOMAIN: self.provider.newest_opset}
        if self.traits.has_fixed_sizes:
            table["fixed_sizes"] = True
        if self.traits.has_node_units:
            table["node_units"] = True
        table["ops"] = {str(op): found[0] if len(found) == 1 else found for op, found in self.ops.items()}
        return table

    def _spans(self, op: Op) -> list[tuple[int, int]]:
        """The first and the last opset of each version of the op."""
        if op.domain == DEFAULT_DOMAIN and self.opset:
            return [(self.opset, self.opset)]
        starts = {schema.since_version for schema in history(*op)}
        starts |= {
            first_opset(sheet, op.name) for sheet in self.registry.sheets_named(op.name) if sheet.domain == op.domain
        }
        oldest, newest = 1, max(COVERED_OPSETS.get(op.domain, 1), *starts)
        if op.domain == DEFAULT_DOMAIN:
            oldest, newest = OLDEST_OPSET, self.provider.newest_opset
        firsts = sorted({max(start, oldest) for start in starts if start <= newest})
        return [(first, after - 1) for first, after in itertools.pairwise([*firsts, newest + 1])]

    def _version(self, op: Op, first: int, last: int, interview: Interview) -> _Version:
        if (schema := onnx_schema(*op, last)) and schema.deprecated:
            return _Version(first, last, [])
        taken = interview.run(samples(self.registry, *op, last))
        if taken or interview.has_declined:
            return _Version(first, last, rows(taken))
        failure = max(interview.failures, key=interview.failures.__getitem__, default="no node of it could be built")
        return _Version(first, last, [], failure)


def _with_opsets(versions: Sequence[_Version]) -> _Rows:
    """Neighbouring versions with the same rows share them. If all do, the rows name no opsets."""
    runs = [(found, list(run)) for found, run in itertools.groupby(versions, lambda version: version.rows)]
    if len(runs) == 1:
        return runs[0][0]
    return [{"opsets": [run[0].first, run[-1].last], **row} for found, run in runs for row in found]
