"""`opsheet verify`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from functools import partial
from typing import Any

from opsheet import render
from opsheet.commands.given import read_given
from opsheet.engine.verify.runtime import Runtime
from opsheet.engine.verify.search import Verdict, verify
from opsheet.registry.diagnostics import fault, suggest
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.onnx_defs import ANY_DOMAIN
from opsheet.registry.sheets.records import Sheet


def _chosen(args: Namespace) -> tuple[Registry, list[tuple[Sheet, str]]]:
    if not args.paths and not args.op:
        raise fault("bad-argument", "there is nothing to verify\nGive the path of a sheet, or name an op with --op.")
    registry = load([*args.paths, *args.ops])
    given = read_given(args.paths, needs_sheets=bool(args.paths))
    chosen = [] if args.op else [(sheet, op) for sheet in given.sheets for op in sheet.ops]
    for name in args.op:
        domain, op = qualified(name, ANY_DOMAIN)
        sheets = given.sheets if args.paths else registry.sheets_named(op)
        sheets = [sheet for sheet in sheets if op in sheet.ops and domain in (ANY_DOMAIN, sheet.domain)]
        if not sheets:
            own = given.sheets if args.paths else registry.user_sheets()
            known = [*(each for sheet in own for each in sheet.ops), *([] if args.paths else builtin_index.words())]
            hint = "\nCheck its domain." if op in known else suggest(op, known)
            for owner in (
                sheet for sheet in (*own, *registry.sheets_named(op)) if any(op == alias for _, alias in sheet.aliases)
            ):
                hint = f"\nIt is an alias. Give --op {owner.domain}:{owner.ops[0]}."
            raise fault("unknown-op", f"there is no sheet for `{name}`{' in these paths' * bool(args.paths)}{hint}")
        replaced = {sheet.domain for sheet in sheets if not sheet.builtin}
        chosen += [(sheet, op) for sheet in sheets if not (sheet.builtin and sheet.domain in replaced)]
    return registry, list(dict.fromkeys(chosen))


def _progress(text: str, ran: int | None = None) -> None:
    if sys.stderr.isatty():
        line = text if ran is None else f"{text}: {render.count(ran, 'case')}"
        print(f"\r\x1b[K{render.safe(line)}", end="", file=sys.stderr, flush=True)


def _line(verdict: Verdict) -> str:
    counts = [f"{render.count(verdict.ran, 'case')} ran" + " through its body" * verdict.by_body]
    counts += [f"{verdict.refused} refused by {'ONNX Runtime' if verdict.by_body else 'the kernel'}"] * bool(
        verdict.refused
    )
    counts += [f"{verdict.crashed} crashed or hung"] * bool(verdict.crashed)
    since = f" since {verdict.sheet.since}" * (verdict.sheet.since > 1)
    status = render.paint(f"{verdict.status:8}", "good" if verdict.status == "passed" else "error")
    return f"{status} {render.safe(verdict.name)}{since}: {', '.join(counts)}"


def _as_json(verdict: Verdict) -> dict[str, Any]:
    fields = ("op", "status", "ran", "refused", "crashed", "by_body", "examples")
    return {"domain": verdict.sheet.domain, "since": verdict.sheet.since} | {f: getattr(verdict, f) for f in fields}


def run(args: Namespace) -> int:
    if args.cases < 1 or not args.timeout > 0:
        raise fault("bad-argument", "--cases and --timeout must be above 0")
    registry, chosen = _chosen(args)
    verdicts = []
    with Runtime(args.library, args.timeout) as runtime:
        for number, (sheet, op) in enumerate(chosen, 1):
            progress = partial(_progress, f"[{number}/{len(chosen)}] {sheet.domain}:{op}")
            try:
                progress(0)
                verdict = verify(
                    sheet, op, registry, runtime, seed=args.seed, cases=args.cases, bodies=True, progress=progress
                )
            finally:
                _progress("")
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
    return 0 if statuses.keys() == {"passed"} else 2 if statuses.keys() == {"not run"} else 1
