"""Compares `opsheet check --core ort/cpu` with whether ONNX Runtime loads each `.onnx` file under some folders."""

from __future__ import annotations

import argparse
import multiprocessing
import sys
from collections import Counter
from pathlib import Path

import onnxruntime

import opsheet


def load_or_exit(path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception:  # Its error classes have no base of their own.
        sys.exit(1)


def loads(path: Path) -> bool:
    """In a process of its own, since a broken model can crash the runtime."""
    process = multiprocessing.get_context("fork").Process(target=load_or_exit, args=(path,))
    process.start()
    process.join()
    return process.exitcode == 0


def objection(path: Path, registry: opsheet.Registry) -> str | None:
    """The code of the first finding, or None where the command would exit with 0."""
    try:
        report = opsheet.check(path, registry, cores=["ort/cpu"])
    except opsheet.OpsheetError as error:
        return error.diagnostics[0].code
    codes = [item.code for item in report.diagnostics if item.severity == "error"]
    if None in report.placement.values():
        codes.append("undecided")
    return next(iter(codes), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    registry = opsheet.load()
    counts: Counter[tuple[bool, bool]] = Counter()
    for path in sorted(path for folder in parser.parse_args().folders for path in folder.rglob("*.onnx")):
        loaded, code = loads(path), objection(path, registry)
        counts[loaded, code is None] += 1
        if loaded and code:
            print(f"{path}: it loads, and `check` gives {code}")
        elif not loaded and not code:
            print(f"{path}: it does not load, and `check` passes it")
    print(f"Of the models that load, {counts[True, True]} pass and {counts[True, False]} have a finding.")
    print(f"Of the others, {counts[False, True]} pass and {counts[False, False]} have a finding.")


if __name__ == "__main__":
    main()
