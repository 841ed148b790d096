"""Verifies every built-in sheet and body, and lists those that pass in ops_yaml/verified.yaml.

It needs the `test` and `hosts` extras.
"""

from __future__ import annotations

import argparse
import sys
from typing import cast

import onnxruntime_extensions
import yaml
from other_runtimes import OPENVINO, QONNX

from opsheet import render
from opsheet.engine.verify.runtime import Runtime
from opsheet.engine.verify.search import Verdict
from opsheet.engine.verify.verify import verify
from opsheet.registry.loading.builtin_files import VERIFIED
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.sheets.records import Sheet
from opsheet.registry.text.atomic_write import write_text

HEADING = "# The built-in ops whose shapes a kernel has checked. Written by scripts/verify_builtin.py.\n"
EXTENSIONS = "onnxruntime-extensions " + ".".join(onnxruntime_extensions.__version__.split(".")[:2])


def verify_all(ops: list[tuple[Sheet, str]], runtime: Runtime, args: argparse.Namespace) -> list[Verdict]:
    verdicts = []
    with Runtime(timeout=5) as for_bodies:
        for sheet, op in ops:
            verdict = verify(
                sheet,
                op,
                Registry(),
                runtime,
                seed=args.seed,
                cases=args.cases,
                refusals=False,
                bodies=True,
                body_runtime=for_bodies,
            )
            render.report([item for item in verdict.diagnostics if item.code != "no-kernel"])
            verdicts.append(verdict)
    return verdicts


def by_kernel(verdict: Verdict) -> bool:
    return verdict.ran > 0 and not verdict.by_body


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("Checking against", OPENVINO.name, "and", QONNX.name, "too")  # Stops early if one is not installed.
    with Runtime(timeout=5) as runtime:
        own = verify_all([(sheet, op) for sheet in Registry().sheets() for op in sheet.ops], runtime, args)
    rest = [(each.sheet, each.op) for each in own if not by_kernel(each) and each.sheet.domain != "ai.onnx"]
    with Runtime([onnxruntime_extensions.get_library_path()], timeout=5) as extended:
        extensions = verify_all([pair for pair in rest if pair[0].domain != "com.microsoft"], extended, args)
    checked = {runtime.name: own, EXTENSIONS: extensions}
    for other in (OPENVINO, QONNX):
        ops = [pair for pair in rest if pair[0].domain.startswith(other.domain)]
        checked[other.name] = verify_all(ops, cast(Runtime, other), args)
    failed = {verdict.name for verdicts in checked.values() for verdict in verdicts if verdict.status == "failed"}
    lists = {}
    for checker, verdicts in checked.items():
        lists[checker] = sorted(
            {verdict.name for verdict in verdicts if verdict.shaped and by_kernel(verdict)} - failed
        )
        print(f"{checker}: {len(lists[checker])} ops, on {sum(verdict.ran for verdict in verdicts):,} cases")
        print(f"  with values compared for {sum(verdict.compared > 0 for verdict in verdicts)} sheets")
    write_text(VERIFIED, HEADING + yaml.safe_dump(lists), overwrite=True)
    print("failed:", ", ".join(sorted(failed)) or "none")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
