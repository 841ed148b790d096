"""`opsheet verify`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from typing import NamedTuple

from opsheet import render
from opsheet.commands.given import read_given
from opsheet.engine.verify.runtime import Runtime
from opsheet.engine.verify.search import Verdict
from opsheet.engine.verify.user_kernels import KernelSource, UserKernels
from opsheet.engine.verify.verify import verify
from opsheet.registry.diagnostics import fault, suggestion
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.onnx_defs import ANY_DOMAIN
from opsheet.registry.sheets.records import Sheet


class _SheetOp(NamedTuple):
    sheet: Sheet
    op: str


def _chosen(args: Namespace, registry: Registry) -> list[_SheetOp]:
    """The ops that --op names, from the paths if there are any. Without --op, all that the paths have."""
    given = read_given(args.paths, args.ops, needs_sheets=bool(args.paths))[0].sheets
    if not args.op:
        return [_SheetOp(sheet, op) for sheet in given for op in sheet.ops]
    chosen = []
    for name in args.op:
        domain, op = qualified(name, ANY_DOMAIN)
        sheets = given or registry.sheets_named(op)
        sheets = [sheet for sheet in sheets if op in sheet.ops and domain in (ANY_DOMAIN, sheet.domain)]
        if not sheets:
            cause = f"there is no sheet for `{name}`"
            if given:
                cause += " in these paths"
            raise fault("unknown-op", cause, help=_help_to_find(op, given, registry), op=name)
        replaced = {sheet.domain for sheet in sheets if not sheet.builtin}
        chosen += [_SheetOp(sheet, op) for sheet in sheets if not (sheet.builtin and sheet.domain in replaced)]
    return list(dict.fromkeys(chosen))


def _help_to_find(op: str, given: list[Sheet], registry: Registry) -> str:
    own = given or registry.user_sheets()
    for sheet in reversed([*own, *registry.sheets_named(op)]):
        if any(op == alias for _, alias in sheet.aliases):
            return f"It is an alias. Give --op {sheet.domain}:{sheet.ops[0]}."
    known = [name for sheet in own for name in sheet.ops]
    if not given:
        known += builtin_index.words()
    if op in known:
        return "Check its domain."
    return suggestion(op, known)


def _sources(args: Namespace, chosen: list[_SheetOp]) -> list[KernelSource]:
    paths, ops = [*args.paths, *args.ops], [(str(sheet.domain), str(op)) for sheet, op in chosen]
    sources = []
    if ops and args.kernels is not None:
        sources.append(KernelSource("kernels", args.kernels, paths, ops))
    if ops and args.torch is not None:
        sources.append(KernelSource("torch", args.torch, paths, ops))
    if ops:
        sources += [KernelSource("library", library, paths, ops) for library in args.library]
    return sources


def _line(verdict: Verdict) -> str:
    counts = [f"{render.count(verdict.ran, 'case')} ran"]
    judge = "the kernel"
    if verdict.by_body:
        counts[0] += " through its body"
        judge = "ONNX Runtime"
    if verdict.refused:
        counts.append(f"{verdict.refused} refused by {judge}")
    if verdict.crashed:
        counts.append(f"{verdict.crashed} crashed or hung")
    if verdict.compared:
        counts.append(f"values compared in {verdict.compared} ({' / '.join(verdict.sides)})")
    name = render.safe(verdict.name)
    if verdict.sheet.since > 1:
        name += f" since {verdict.sheet.since}"
    if verdict.sheet.when:
        name += f" when {render.safe(str(verdict.sheet.when))}"
    status = render.paint(f"{verdict.status:8}", "good" if verdict.status == "passed" else "error")
    return f"{status} {name}: {', '.join(counts)}"


def _as_json(verdict: Verdict) -> dict[str, object]:
    fields = ("op", "status", "ran", "refused", "crashed", "by_body", "examples", "compared", "sides")
    found: dict[str, object] = {"domain": verdict.sheet.domain, "since": verdict.sheet.since}
    if verdict.sheet.when:
        found["when"] = str(verdict.sheet.when)
    return found | {field: getattr(verdict, field) for field in fields}


def run(args: Namespace) -> int:
    if args.cases < 1 or not args.timeout > 0:
        raise fault("bad-argument", "--cases and --timeout must be above 0")
    if not args.paths and not args.op:
        help = "Give the path of a sheet, or name an op with --op."
        raise fault("bad-argument", "there is nothing to verify", help=help)
    registry = load([*args.paths, *args.ops])
    chosen = _chosen(args, registry)
    verdicts = []
    with Runtime(args.library, args.timeout) as runtime, ExitStack() as workers:
        kernels = [workers.enter_context(UserKernels(source, args.timeout)) for source in _sources(args, chosen)]
        for number, (sheet, op) in enumerate(chosen, 1):
            with render.counting(f"[{number}/{len(chosen)}] {sheet.domain}:{op}", "cases") as progress:
                verdict = verify(
                    sheet,
                    op,
                    registry,
                    runtime,
                    seed=args.seed,
                    cases=args.cases,
                    bodies=True,
                    kernels=kernels,
                    progress=progress,
                )
            verdicts.append(verdict)
            if args.format == "text":
                print(_line(verdict))
                render.report(verdict.diagnostics)
    statuses = Counter(verdict.status for verdict in verdicts)
    if args.format == "text":
        print(f"{runtime.name}: {', '.join(f'{number} {status}' for status, number in statuses.items())}")
    else:
        found = [item for verdict in verdicts for item in verdict.diagnostics]
        render.report(found, args.format, {"checker": runtime.name, "ops": list(map(_as_json, verdicts))})
    if statuses.keys() == {"passed"}:
        return 0
    if statuses.keys() == {"not run"}:
        return 2
    return 1
