"""Verifies every built-in sheet, and lists those that pass in ops_yaml/verified.yaml."""

from __future__ import annotations

import argparse
import sys

import yaml

from opsheet import render
from opsheet.engine.verify.prove import Verdict, verify
from opsheet.engine.verify.runtime import Runtime
from opsheet.registry.catalog import VERIFIED
from opsheet.registry.files import write_text
from opsheet.registry.lookup import Registry

HEADING = "# The built-in ops whose shapes a kernel has checked. Written by scripts/verify_builtin.py.\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    registry = Registry()
    verdicts: list[Verdict] = []
    with Runtime(timeout=5) as runtime:
        for sheet in registry.sheets():
            for op in sheet.ops:
                verdicts.append(
                    verdict := verify(sheet, op, registry, runtime, seed=args.seed, cases=args.cases, refusals=False)
                )
                render.report([item for item in verdict.diagnostics if item.code != "no-kernel"])
    failed = {verdict.name for verdict in verdicts if verdict.status == "failed"}
    checked = sorted({verdict.name for verdict in verdicts if verdict.shaped} - failed)
    write_text(VERIFIED, HEADING + yaml.safe_dump({runtime.name: checked}), overwrite=True)
    print(f"{len(checked)} ops checked on {sum(verdict.ran for verdict in verdicts)} cases; failed: {sorted(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
