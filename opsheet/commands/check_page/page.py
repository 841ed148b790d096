"""Turns a report into one HTML page that loads nothing.

The figures, the chart and the causes are plain HTML and SVG. The script adds zooming and the list of nodes. Names come
from files, so the template escapes all text, and the script sets only `textContent`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2

from opsheet import render
from opsheet.commands.check_page import chart
from opsheet.engine.placement.causes import CODES
from opsheet.engine.placement.figures import total
from opsheet.engine.placement.report import Cause, Report
from opsheet.registry.diagnostics import SEVERITIES, Diagnostic

_HUES = 6  # in page.css; further cores repeat them
_NO_CORE = _HUES  # the colour after those


@dataclass(frozen=True, slots=True)
class _Core:
    name: str | None
    colour: int
    nodes: int
    partitions: int
    macs_share: float


@dataclass(frozen=True, slots=True)
class _Lane:
    """A cause, and the steps at which its nodes run."""

    cause: Cause
    ops: list[str]
    colour: int
    reasons: list[str]
    steps: list[int]


class _Step(NamedTuple):
    """A row of the list of nodes. page.js reads the fields in this order."""

    node: str
    op: str
    core: int  # an index into the cores
    folded: int
    macs: str
    live: str
    reason: int  # an index into the reasons


def page(report: Report, model: str) -> str:
    timeline, cores = report.timeline, _cores(report)
    colour_of = {core.name: core.colour for core in cores}
    colours = [colour_of[each.core] for each in timeline.moments]
    live, macs = [each.live_bytes for each in timeline.moments], [each.macs for each in timeline.moments]
    top = chart.round_top(max(live, default=0))
    step_of = {name: step for step, each in enumerate(timeline.moments) for name in (each.node, *each.folded)}
    lanes = _lanes(report, step_of, colour_of)
    steps, reasons = _steps(report, [core.name for core in cores])
    others = [item for item in report.diagnostics if item.code not in CODES]
    return _template().render(
        model=Path(model).name,
        report=report,
        timeline=timeline,
        cores=cores,
        colour_of=colour_of,
        all_macs=sum(macs),
        macs_are_known=None not in report.macs.values(),
        handed_over=total(each.bytes for each in report.transfers),
        transfers=sorted(report.transfers, key=lambda each: -timeline.value(each.bytes)),
        lanes=lanes,
        findings=sorted(others, key=lambda item: SEVERITIES.index(item.severity)),
        peak_step=step_of.get(report.peak_node or ""),
        top=top,
        height=chart.HEIGHT,
        strip=chart.areas([1] * len(colours), colours, 1),
        live_areas=chart.areas(live, colours, top),
        macs_areas=chart.areas(macs, colours, max(macs, default=0)),
        marks=chart.marks,
        data={
            "steps": steps,
            "reasons": reasons,
            "cores": [{"name": render.safe(core.name or "no core"), "colour": core.colour} for core in cores],
            "causes": [lane.steps for lane in lanes],
        },
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(name=render.safe, bytes=_bytes, macs=_macs, share=_share, counted=render.count)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")


def _cores(report: Report) -> list[_Core]:
    """In the order of preference, and last the nodes that have none."""
    partitions, shares = Counter(each.core for each in report.partitions), report.timeline.macs_shares()
    cores = []
    for index, (name, nodes) in enumerate(report.shares.items()):
        colour = index % _HUES
        if name is None:
            colour = _NO_CORE
        cores.append(_Core(name, colour, nodes, partitions[name], shares.get(name, 0)))
    return cores


def _lanes(report: Report, step_of: Mapping[str, int], colour_of: Mapping[str | None, int]) -> list[_Lane]:
    op_of = {item.node: item.op for item in report.diagnostics if item.code in CODES}
    lanes = []
    for cause in report.causes:
        ops = Counter(op_of[node] or "" for node in cause.nodes)
        steps = sorted({step_of[node] for node in cause.nodes if node in step_of})
        colour = colour_of[report.placement[cause.nodes[0]]]
        lanes.append(_Lane(cause, [op for op, _ in ops.most_common()], colour, _reasons(cause.diagnostic), steps))
    return lanes


def _steps(report: Report, cores: Sequence[str | None]) -> tuple[list[_Step], list[str]]:
    """The steps, and their distinct reasons. The first of those is the empty one."""
    against: defaultdict[str, list[str]] = defaultdict(list)
    for item in report.diagnostics:
        if item.node and (item.code in CODES or item.severity == "error"):
            against[item.node] += _reasons(item)
    steps, indices = [], {"": 0}
    for each in report.timeline.moments:
        text = _lines(line for name in (each.node, *each.folded) for line in against.get(name, ()))
        reason = indices.setdefault(text, len(indices))
        node, op, core = render.safe(each.node), render.safe(each.op), cores.index(each.core)
        steps.append(_Step(node, op, core, len(each.folded), _macs(each.macs), _bytes(each.live_bytes), reason))
    return steps, list(indices)


def _reasons(item: Diagnostic) -> list[str]:
    """Without a placement's first line, which says what the page shows in colour."""
    lines = item.cause.split("\n")
    if item.code in CODES:
        return lines[1:]
    return lines


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(map(render.safe, lines)))


def _bytes(number: int) -> str:
    return _scaled(number, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"))


def _macs(number: int) -> str:
    return _scaled(number, 1000, ("", "k", "M", "G", "T", "P", "E"))


def _scaled(number: int, base: int, units: Sequence[str]) -> str:
    """To three digits. A number past the last unit may be past a float too."""
    for power, unit in enumerate(units):
        if 2 * number < 1999 * base**power:
            return f"{number / base**power:.3g} {unit}".rstrip()
    return f"over 999 {units[-1]}"


def _share(part: float) -> str:
    """Only all is 100%, and only nothing is 0%."""
    if 0 < part < 0.001:
        return "<0.1%"
    if 0.999 < part < 1:
        return ">99.9%"
    return f"{part:.1%}".replace(".0%", "%")
