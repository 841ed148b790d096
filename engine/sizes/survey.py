"""What `opsheet sizes` reports: the legal values in some ranges, and what follows from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...registry.diagnostics import Diagnostic, an_error, fault, suggestion
from ...registry.language.values import Tensor
from ...registry.symbolic import dims, runs
from ...registry.symbolic.bounds import Bounds
from ...registry.symbolic.dims import Dim, Expr, Symbol
from ...registry.symbolic.runs import Runs
from ..inference.result import Inference
from . import words
from .legal import LegalSizes, node_errors
from .search import Choice, Search

MOST_VALUES = 1_000_000  # in one range


class Limits(NamedTuple):
    """A dim never leaves these. `high` is None where nothing bounds it."""

    low: int
    high: int | None


class Profile(NamedTuple):
    """Three legal choices of all sizes. No size falls from one to the next."""

    smallest: Choice
    middle: Choice
    largest: Choice


@dataclass(slots=True)
class Survey:
    legal: dict[str, list[int]]  # for each name with a range
    findings: list[Diagnostic] = field(default_factory=list)
    outputs: dict[str, list[Limits] | None] = field(default_factory=dict)  # None for an unknown rank, or no tensor
    profile: Profile | None = None


def survey(result: Inference, sizes: LegalSizes, ranges: Mapping[str, range]) -> Survey:
    if node_errors(result):
        return Survey({name: [] for name in ranges})
    for name, wanted in ranges.items():
        if name not in sizes.names:
            cause = f"no input has a free dim `{name}`"
            raise fault("bad-argument", cause, help=suggestion(name, sizes.names), dim=name)
        if len(wanted) > MOST_VALUES:
            cause = f"the range of `{name}` has over {MOST_VALUES:,} values"
            raise fault("too-large", cause, help="Give a narrower one, or none for the rule alone.", dim=name)
    domains = {name: [wanted] for name, wanted in ranges.items()}
    search = sizes.search(domains)
    found = Survey({name: search.legal_values(name) for name in ranges})
    for name, wanted in ranges.items():
        if not found.legal[name]:
            neighbours = sizes.neighbours(name, wanted, domains)
            help = words.nearest(name, neighbours) or "No value fits the ranges of the other sizes."
            nearest = tuple(f"{name}={value}" for value in neighbours if value is not None)
            cause = f"{name} has no legal value in {wanted[0]}..{wanted[-1]}"
            found.findings.append(an_error("no-legal-size", cause, help=help, dim=name, nearest=nearest))
    if not found.findings and search.solution() is None:
        help = "`opsheet infer` lists the conditions, and the nodes that they come from."
        found.findings.append(an_error("no-legal-size", "no choice of sizes meets all conditions", help=help))
    if ranges and not found.findings:
        found.outputs = _output_limits(result, search, found.legal)
        found.profile = _profile(sizes, search, found.legal)
    return found


def _profile(sizes: LegalSizes, search: Search, legal: Mapping[str, list[int]]) -> Profile:
    """Sizes are picked one by one, each as near to its aim as those before allow. One with no range aims at 1."""
    choices: list[Choice] = []
    floor = dict.fromkeys(sizes.names, 0)
    for share in (0, 0.5, 1):
        domains = {name: runs.clipped(search.domains[name], floor[name], dims.MAX_SIZE) for name in sizes.names}
        for name in dict.fromkeys([*legal, *sizes.names]):
            aim = 1
            if name in legal:
                aim = legal[name][int(share * (len(legal[name]) - 1))]
            narrowed = sizes.search(domains)
            value = narrowed.nearest(name, aim, dims.MAX_SIZE)
            if value is None:
                value = narrowed.nearest(name, aim, 0)
            assert value is not None  # The choice before this one is still legal.
            domains[name], floor[name] = [range(value, value + 1)], value
        choices.append(dict(floor))
    return Profile(*choices)


def _output_limits(result: Inference, search: Search, legal: Mapping[str, list[int]]) -> dict[str, list[Limits] | None]:
    domains = dict(search.domains)
    for name, values in legal.items():
        domains[name] = runs.clipped(domains[name], values[0], values[-1])
    found: dict[str, list[Limits] | None] = {}
    for info in result.walker.model.proto.graph.output:
        value = result.get(info.name)
        found[info.name] = None
        if isinstance(value, Tensor) and value.shape is not None:
            found[info.name] = [_limits(size, domains, result) for size in value.shape]
    return found


def _limits(size: Dim | None, domains: Mapping[str, Runs], result: Inference) -> Limits:
    if size is None:
        return Limits(0, None)
    bounds = Bounds()
    _narrow(bounds, size, domains, result)
    low, high = bounds.range(size)
    has_open_name = any(bounds.range(name)[1] > dims.MAX_SIZE // 2 for name in dims.symbols(size))
    if has_open_name and high > MOST_VALUES:  # The limit rests only on the greatest size that there is.
        return Limits(max(low, 0), None)
    return Limits(max(low, 0), high)


def _narrow(bounds: Bounds, size: Dim, domains: Mapping[str, Runs], result: Inference) -> None:
    """Teaches `bounds` the exact limits of each part of `size` that has one name."""
    if isinstance(size, int):
        return
    base: Expr = dims.split(size).base
    if isinstance(base, Symbol) and base.name not in domains:
        facts = result.frame.facts
        bounds.narrow(base, *facts.bounds.range(base))
        if base in facts.limits:
            bounds.narrow(base, None, _limits(result.plain(facts.limits[base]), domains, result).high)
        return
    for atom in dims.atoms(base):
        if atom != base:
            _narrow(bounds, atom, domains, result)
        elif not isinstance(atom, Symbol):
            for operand in dims.arguments(atom):
                _narrow(bounds, operand, domains, result)
    name, *others = map(dims.text, dims.symbols(base))
    if not others and name in domains and (pieces := runs.pieces(base, domains[name], name)):
        ends = [end for piece in pieces for end in (piece.first, piece.last)]
        bounds.narrow(base, min(ends), max(ends))


def trtexec_flags(result: Inference, profile: Profile) -> list[str]:
    """`--minShapes`, `--optShapes` and `--maxShapes`, for the inputs whose shapes the file leaves open."""
    flags = []
    for flag, choice in zip(("--minShapes", "--optShapes", "--maxShapes"), profile):
        shapes = []
        for name, value in result.sizes.values.items():
            if name in result.sizes.dynamic and isinstance(value, Tensor) and value.shape:
                label = name
                if ":" in name:
                    label = f"'{name}'"
                numbers = [dims.evaluate(size, choice) for size in value.shape if size is not None]
                shapes.append(f"{label}:{'x'.join(map(str, numbers))}")
        flags.append(f"{flag}={','.join(shapes)}")
    return flags
