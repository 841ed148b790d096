"""Chooses a core for each node.

As in ONNX Runtime, each core in turn takes what it can of the nodes that are left: first its fusions, then single ops,
as they stand or with their converters folded in. The converters that are left, and data, are placed last.

Most nodes of a large model repeat another. Those that are alike start with one `Outcome`, and a core is asked about
each distinct outcome once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...registry.cores.core import Core
from ...registry.cores.subject import Judgement
from .attempts import Attempts, likeness
from .fusions import fused
from .graph import Site
from .views import View, plain_view


class Attempt(NamedTuple):
    """One core's answer, and the view of the node that it is about."""

    core: Core
    judgement: Judgement
    view: View  # A plain one may be that of another node, which is alike.


@dataclass(slots=True, eq=False)
class Outcome:
    """Nodes may share one, so it is never changed."""

    core: str | None = None
    tried: tuple[Attempt, ...] = ()  # up to the core that took the node
    taken_into: Site | None = None  # the node as part of which it runs

    @property
    def taken(self) -> Attempt | None:
        """The attempt by which it runs in its own right."""
        if self.core and self.tried and not self.taken_into:
            return self.tried[-1]
        return None


def choose(nodes: Sequence[Site], attempts: Attempts) -> dict[Site, Outcome]:
    chooser = _Chooser(nodes, attempts)
    for core in attempts.cores:
        chooser.offer(core)
    chooser.place_converters()
    chooser.place_data()
    return chooser.outcomes


def best_attempt(site: Site, quantised: View | None, core: Core, attempts: Attempts) -> Attempt:
    """The core's answer on the node as it stands, or on its `quantised` view."""
    if quantised and core.node_units and attempts.is_unit(quantised):
        return Attempt(core, attempts.on(core, quantised), quantised)
    view = plain_view(site)
    plain = Attempt(core, attempts.on(core, view), view)
    if quantised is None or core.node_units:
        return plain
    # A core that runs the float op, and has its own rows for converters, need not fold them.
    stays_apart = plain.judgement.fits and _has_rows_for(core, list(quantised.converters.values()))
    if stays_apart and not _asks_for_quantised(core, site):
        return plain
    folded = Attempt(core, attempts.on(core, quantised), quantised)
    row = folded.judgement.row
    if stays_apart and not (row and any(cell.quant for cell in row.cells.values())):
        return plain
    return min(folded, plain, key=_badness)


def _has_rows_for(core: Core, nodes: Sequence[Site]) -> bool:
    return all(core.rows(site.op.domain, site.op.name, None) for site in nodes)


def _asks_for_quantised(core: Core, site: Site) -> bool:
    op = site.op
    rows = core.rows(op.domain, op.name, op.rule.sheet if op.rule else None) or ()
    return any(cell.quant for row in rows for cell in row.cells.values())


def _badness(attempt: Attempt) -> tuple[int, int]:
    return ("fits", "undecided", "refused").index(attempt.judgement.status), attempt.judgement.distance


class _Chooser:
    def __init__(self, nodes: Sequence[Site], attempts: Attempts) -> None:
        self.outcomes = dict.fromkeys(nodes, Outcome())
        self._nodes, self._attempts = nodes, attempts
        self._converters = [site for site in nodes if site.op.converts and not site.is_data]
        self._left = [site for site in nodes if not site.op.converts and not site.is_data]
        self._quantised: dict[Site, View] = {}
        if self._converters:
            self._quantised = {site: view for site in self._left if (view := attempts.quantised_view(site))}
        starts: defaultdict[Hashable, Outcome] = defaultdict(Outcome)
        particular = attempts.barred | self._quantised.keys()
        for site in self._left:
            if site in particular or site.blocks or site.label in attempts.broken:
                self.outcomes[site] = Outcome()
            else:
                self.outcomes[site] = starts[likeness(site, site.inputs, site.outputs)]

    def offer(self, core: Core) -> None:
        if core.fusions:
            self._fuse(core)
        outcomes, attempts, is_by_units = self.outcomes, self._attempts, core.node_units
        held: set[Site] = set()  # the clamps of refused units, which fall back with them
        answered: dict[Outcome, Outcome] = {}
        for site in self._left:
            outcome = outcomes[site]
            if outcome.core or site in held:
                continue
            if outcome in answered:
                outcomes[site] = answered[outcome]
                continue
            attempt = best_attempt(site, self._quantised.get(site), core, attempts)
            answered[outcome] = self._record(attempt)
            if is_by_units and not attempt.judgement.fits:
                held.update(attempt.view.inner)
        self._left = [site for site in self._left if not outcomes[site].core]

    def _fuse(self, core: Core) -> None:
        """From the last node on, so that the longest match wins."""
        fusions = core.fusions
        ends = {(term.domain, term.op) for fusion in fusions for term in fusion.patterns}
        for site in reversed(self._nodes):
            if (site.op.domain, site.op.name) not in ends or not self._is_free(site):
                continue
            if self._attempts.is_barred(core, site):
                continue
            for view, judgement in (match for each in fusions for match in fused(site, core, each, self._attempts)):
                if all(map(self._is_free, view.inner)):
                    self._record(Attempt(core, judgement, view))
                    break

    def _is_free(self, site: Site) -> bool:
        if self.outcomes[site].core or site.label in self._attempts.broken:
            return False
        return not (site.op.converts and self._takers(site))

    def _record(self, attempt: Attempt) -> Outcome:
        """If it fits, the core takes the node and all that is folded into it, unless inference found it at fault."""
        site, core = attempt.view.site, None
        if attempt.judgement.fits and site.label not in self._attempts.broken:
            core = attempt.core.name
            for inner in attempt.view.inner:
                self.outcomes[inner] = Outcome(core, self.outcomes[inner].tried, taken_into=site)
        outcome = self.outcomes[site] = Outcome(core, (*self.outcomes[site].tried, attempt))
        return outcome

    def _neighbours(self, converter: Site) -> list[Site]:
        """The nodes on its float side."""
        if converter.op.role == "quantise":
            return [edge.maker for edge in converter.inputs[:1] if edge and edge.maker]
        return [site for edge in converter.outputs if edge for site in edge.readers if not site.is_data]

    def _leader(self, site: Site) -> Site:
        return self.outcomes[site].taken_into or site

    def _takers(self, converter: Site) -> list[Site]:
        """The nodes that have been placed with it folded in."""
        leaders = map(self._leader, self._neighbours(converter))
        return [site for site in leaders if (taken := self.outcomes[site].taken) and converter in taken.view.absorbed]

    def place_converters(self) -> None:
        """One goes with its neighbours if all that have a core fold it in. Else it needs a core of its own."""
        for site in self._converters:
            if self.outcomes[site].core:
                continue
            neighbours, takers = self._neighbours(site), self._takers(site)
            is_inside = bool(neighbours) and not any(
                other.op.converts and not self.outcomes[other].core for other in neighbours
            )
            if site.op.role == "dequantise" and any(edge.escapes for edge in site.outputs if edge):
                is_inside = False
            placed = [other for other in neighbours if self.outcomes[other].core]
            if is_inside and takers and len(takers) == len(placed):
                self.outcomes[site] = Outcome(self.outcomes[takers[0]].core, taken_into=takers[0])
                continue
            self._place_alone(site, neighbours if is_inside else [])
            if is_inside and not placed and not self.outcomes[site].core:
                self.outcomes[site] = Outcome()  # The op in the middle has the diagnostic.

    def _place_alone(self, converter: Site, neighbours: Sequence[Site]) -> None:
        view = plain_view(converter)
        for core in self._attempts.cores:
            if core.node_units and self._is_only_in_units(converter, neighbours):
                continue  # They have been refused whole, or it would have gone with them.
            attempt = Attempt(core, self._attempts.on(core, view), view)
            self._record(attempt)
            if attempt.judgement.fits:
                return

    def _is_only_in_units(self, converter: Site, neighbours: Sequence[Site]) -> bool:
        return bool(neighbours) and all(self._is_in_unit(converter, site) for site in neighbours)

    def _is_in_unit(self, converter: Site, neighbour: Site) -> bool:
        """The neighbour may be the unit's op, or the clamp after it."""
        for site in (neighbour, *(edge.maker for edge in neighbour.inputs[:1] if edge and edge.maker)):
            view = self._quantised.get(site)
            if view and converter in view.absorbed and self._attempts.is_unit(view):
                return True
        return False

    def place_data(self) -> None:
        """It goes where its first reader goes, as an initializer would."""
        first_core = self._attempts.cores[0].name
        for site in reversed(self._nodes):
            if site.is_data and site.label not in self._attempts.broken:
                readers = (reader for edge in site.outputs if edge for reader in edge.readers)
                leader = next((self._leader(each) for each in readers if self.outcomes[each].core), None)
                core = self.outcomes[leader].core if leader else first_core
                self.outcomes[site] = Outcome(core, taken_into=leader)
