"""Verifies one op: its shapes against the first side that can compute it, and then the values of all sides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...registry.diagnostics import a_warning
from ...registry.lookup.registry import Registry
from ...registry.sheets.records import Sheet
from . import values
from .runtime import Runtime
from .search import Search, Verdict
from .stand_ins import BodySearch, UserSearch
from .user_kernels import UserKernels


def _compare_values(search: Search, others: Sequence[Search], cases: int) -> None:
    """Holds the other sides to the one whose shapes were searched, and every side to the examples."""
    verdict = search.verdict
    sides = [values.Side(each.name, each.run, each.is_fault) for each in (search, *others)]

    def count(number: int, *names: str) -> None:
        if number:
            verdict.compared += number
            verdict.sides = list(dict.fromkeys([*verdict.sides, *names]))

    for worked in values.worked_examples(search.examples, lambda opset: search.rule(opset or search.opsets[0])):
        for side in sides:
            if search.is_ours(worked.case) and (run := side.run(worked.case)).arrays:
                count(1, side.name, "the examples")
                if found := worked.mismatch(side, run):
                    search.report(found)
    # An op with few shapes has few cases, so each comes again with other elements.
    again = [replace(search.chance.choice(search.parents), salt=salt) for salt in range(max(cases - verdict.ran, 10))]
    for side, other in zip(sides[1:], others):
        pair = values.Pair(sides[0], side)
        found = pair.compare([*search.parents, *again], lambda case, fails: search.shrunk(case, fails, "ran"))
        count(pair.compared, search.name, side.name)
        if pair.second_failed:
            which = f"It is {side.name} that fails: {search.name} runs such a case."
            verdict.diagnostics += [item.with_help(which) for item in other.verdict.diagnostics]
            continue
        verdict.diagnostics += other.verdict.diagnostics
        if found:
            verdict.examples.append(str(found.values["example"]))
            search.report(found)
        elif not pair.compared and not pair.refusal.lacks_op:
            cause = f"the values of {search.name} and {side.name} were compared in no case"
            help = pair.refusal.reason or "No case gave a number in a dtype that numpy has."
            search.report(a_warning("not-compared", cause, help=help))


def verify(
    sheet: Sheet,
    op: str,
    registry: Registry,
    runtime: Runtime,
    *,
    seed: int = 0,
    cases: int = 100,
    refusals: bool = True,
    bodies: bool = False,
    kernels: Sequence[UserKernels] = (),
    body_runtime: Runtime | None = None,
    progress: Callable[[int], None] = lambda ran: None,
) -> Verdict:
    """Runs up to `cases` cases of one op of a sheet, and stops at the first mismatch.

    With `refusals`, it then tries some cases that the sheet refuses. With `bodies`, the op's body is compared
    with its kernel, or stands in for one; it runs in `body_runtime`, if that is not `runtime`. The first of `kernels`
    that has the op is searched in place of the runtime's kernel.
    """
    searches: list[Search] = []
    for each in kernels:
        if (sheet.domain, op) in each.served:
            searches.append(UserSearch(sheet, op, registry, runtime, seed, each))
            refusals = False  # The sheet's checks come before such a kernel.
    searches.append(Search(sheet, op, registry, runtime, seed))
    if len(searches) > 1:
        searches[-1].name = "ONNX Runtime's kernel"
    if bodies and sheet.body:
        searches.append(BodySearch(sheet, op, registry, body_runtime or runtime, seed))
    search, *others = searches
    search.search(cases, progress)
    if others and not search.verdict.ran and search.has_no_kernel():
        search, refusals = others.pop(), False
        search.verdict.by_body = search.met_kernel = True
        search.search(cases, progress)
    verdict = search.verdict
    if verdict.status == "not run":
        search.explain_no_run()
    elif verdict.status == "passed":
        _compare_values(search, others, cases)
        if refusals and not verdict.crashed:
            search.try_refusals(cases // 4)
        if not verdict.shaped:
            search.report(a_warning("no-shape", "the sheet gave no shape in any case, so only dtypes were compared"))
    return verdict
