"""Places each node of a model on the first core that takes it, and works out what that costs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import onnx

from ...registry.cores.core import Core, find_core
from ...registry.cores.lint_rows import lint_rows
from ...registry.diagnostics import Diagnostic, OpsheetError, fault
from ...registry.lookup.registry import Registry
from ...registry.symbolic.facts import Fact
from ..arguments import names_argument
from ..inference import infer
from ..inference.collector import collector_paused
from ..inference.input_sizes import InputSizes
from ..inference.result import Inference
from ..inference.walker import Walker
from ..model.file import Model, read_model
from ..sizes.illegal import explained
from .attempts import Attempts
from .causes import causes, explanations, remarks
from .choose_core import Outcome, choose
from .data import mark_data
from .figures import Figure, Sample, total
from .graph import Edge, Site, sites
from .load_faults import load_faults, without_repeats
from .macs import Macs
from .memory import Memory, Meter
from .partitioner import lost_partitions, split_subgraphs
from .report import Moment, Partition, Report, Timeline, Transfer
from .row_dtypes import RowWalker, dtypes_from_rows
from .steps import Step, running_order


@collector_paused()
def check(
    model: str | os.PathLike[str] | onnx.ModelProto | Model,
    registry: Registry,
    cores: str | Sequence[str],
    *,
    will_quantize: bool = False,
    dims: Mapping[str, object] | None = None,
    inputs: Mapping[str, Sequence[object]] | None = None,
) -> Report:
    found = _find_cores(registry, cores)
    if not isinstance(model, Model):
        model = read_model(model)

    def is_listed(domain: str, op: str) -> bool:
        return any(core.rows(domain, op, None) is not None for core in found)

    def survey(walker: Walker) -> tuple[Inference, list[Site], Attempts]:
        inference = infer.run(walker, InputSizes(walker.model.proto.graph, dims or {}, inputs or {}))
        nodes, attempts = sites(walker, inference.frame, is_listed), Attempts(found, will_quantize, walker)
        mark_data(nodes, attempts)
        return inference, nodes, attempts

    inference, nodes, attempts = survey(Walker(model, registry))
    # A row may settle a dtype that inference could not. The nodes behind it must then be inferred again.
    if any(dtypes_from_rows(site, attempts) for site in nodes):
        inference, nodes, attempts = survey(RowWalker(nodes, attempts))
    return _report(inference, found, _outcomes(nodes, attempts))


def _outcomes(nodes: Sequence[Site], attempts: Attempts) -> dict[Site, Outcome]:
    """What a core's partitioner gives up is offered to the cores after it."""
    outcomes = choose(nodes, attempts)
    for core in attempts.cores:
        if not core.partitioner:
            continue
        for given_up in (split_subgraphs, lost_partitions):
            if reasons := given_up(outcomes, core.name):
                attempts.bar(core, reasons)
                outcomes = choose(nodes, attempts)
    return outcomes


def _report(inference: Inference, cores: Sequence[Core], outcomes: Mapping[Site, Outcome]) -> Report:
    names, steps, sample = _distinct_names(outcomes), running_order(outcomes), Sample(inference)
    counter, meter = Macs(inference, sample), Meter(inference, sample)
    macs = {name: figure for site, name in names.items() if (figure := counter.of(site)) is None or figure}
    placement = {name: outcomes[site].core for site, name in names.items()}
    memory = meter.memory(steps)
    objections = list(explanations(names, outcomes))
    return Report(
        cores=tuple(core.name for core in cores),
        placement=placement,
        constraints=_constraints(names, outcomes),
        causes=causes(objections, macs, sample),
        diagnostics=[
            *_table_slips(cores, inference.walker.registry),
            *without_repeats([*explained(inference), *load_faults(inference, cores)]),
            *remarks(names, outcomes),
            *(each.diagnostic for each in objections),
        ],
        partitions=[
            Partition(core, tuple([names[site] for step in run for site in step.sites]))
            for core, run in groupby(steps, key=lambda step: step.core)
        ],
        transfers=list(_transfers(steps, meter)),
        macs={core.name: total(macs[name] for name in macs if placement[name] == core.name) for core in cores},
        runs=counter.runs,
        peak_bytes=memory.peak,
        peak_node=names[memory.step.site] if memory.step else None,
        timeline=_timeline(steps, names, macs, memory, sample),
        size_text=inference.sizes.text,
    )


def _timeline(
    steps: Sequence[Step], names: Mapping[Site, str], macs: Mapping[str, Figure], memory: Memory, sample: Sample
) -> Timeline:
    moments = []
    for step, live in zip(steps, memory.live):
        name = names[step.site]
        folded: tuple[str, ...] = ()
        cost = sample.value(macs.get(name))
        if len(step.sites) > 1:
            folded = tuple([names[site] for site in step.sites if site is not step.site and not site.is_data])
            cost += sum(sample.value(macs.get(other)) for other in folded)
        moments.append(Moment(name, step.site.op.name, step.core, folded, cost, live))
    sizes = dict(sorted(sample.sizes.items()))
    return Timeline(moments, sizes, [name for name in sizes if sample.is_settable(name)], memory.unknown, sample.value)


def _transfers(steps: Sequence[Step], meter: Meter) -> Iterator[Transfer]:
    """A tensor counts once for each other core that reads it. Constants are loaded, not handed over."""
    if len({step.core for step in steps} - {None}) < 2:
        return
    sources: dict[Edge, str | None] = {}
    for step in steps:
        sources.update(dict.fromkeys(step.writes, step.core))
        for block in step.site.blocks:
            sources.update(dict.fromkeys(block.inputs, step.core))
    done: set[tuple[Edge, str]] = set()
    for step in steps:
        for edge in (*step.reads, *(edge for block in step.site.blocks for edge in block.outputs)):
            source, target = sources.get(edge), step.core
            if source and target and source != target and (edge, target) not in done:
                done.add((edge, target))
                yield Transfer(edge.name, source, target, meter.bytes_of(edge))


def _constraints(names: Mapping[Site, str], outcomes: Mapping[Site, Outcome]) -> list[Fact]:
    """Each one once, with the first node that needs it."""
    by_text: dict[str, Fact] = {}
    for site, name in names.items():
        outcome = outcomes[site]
        if outcome.core and outcome.tried:
            for fact in outcome.tried[-1].judgement.constraints:
                by_text.setdefault(str(fact), replace(fact, node=name, op=site.op.name))
    return sorted(by_text.values(), key=str)


def _table_slips(cores: Sequence[Core], registry: Registry) -> Iterator[Diagnostic]:
    """The faults of the user's tables. A misspelt op in a complete table would otherwise read as a firm refusal."""
    for table in dict.fromkeys(table for core in cores for table in core.tables if not table.builtin):
        for item in lint_rows(table, registry):
            yield replace(item, severity="warning")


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


def _distinct_names(nodes: Iterable[Site]) -> dict[Site, str]:
    """A label that several nodes share gets `#2`, `#3` and so on."""
    names = {site: site.label for site in nodes}
    if len(set(names.values())) == len(names):
        return names
    seen: Counter[str] = Counter()
    for site in names:
        seen[site.label] += 1
        if seen[site.label] > 1:
            names[site] += f"#{seen[site.label]}"
    return names
