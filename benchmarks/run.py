"""Times opsheet beside other shape engines, each run in a fresh process, and prints Markdown tables.

Needs Linux and the `hosts` extra. With no --only, it runs every section, which takes a quarter of an hour
and 4 GB of disk.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import models
import onnx
from worker import TOOLS

HERE = Path(__file__).resolve().parent
ENVIRONMENT = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"}
Figures = dict[str, float] | None  # None: the tool failed or ran out of time


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|{' --- |' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def measure(tool: str, path: Path, args: argparse.Namespace) -> Figures:
    """The fastest of the repeats. Repeats stop once they have taken half the timeout."""
    runs: list[dict[str, float]] = []
    while len(runs) < args.repeats and sum(run["seconds"] for run in runs) < args.timeout / 2:
        command = [sys.executable, str(HERE / "worker.py"), tool, str(path.resolve())]
        try:
            done = subprocess.run(
                command, env=ENVIRONMENT, cwd=args.scratch, capture_output=True, timeout=args.timeout, check=True
            )
        except subprocess.SubprocessError:
            return None
        runs.append(json.loads(done.stdout.splitlines()[-1]))
    return min(runs, key=lambda run: run["seconds"])


def cell(figures: Figures, total: int = 0) -> str:
    if figures is None:
        return "failed"
    return f"{figures['seconds']:.3f} s" + (f", {100 * figures['resolved'] / total:.0f}%" if total else "")


def tensors(path: Path) -> int:
    return sum(bool(name) for node in onnx.load(path, load_external_data=False).graph.node for name in node.output)


def saved(model: onnx.ModelProto, name: str, args: argparse.Namespace) -> Path:
    onnx.save(model, path := args.scratch / f"{name}.onnx")
    return path


def folder(args: argparse.Namespace) -> None:
    found = {path: {tool: measure(tool, path, args) for tool in TOOLS} for path in sorted(args.models.glob("*.onnx"))}
    rows = [[path.stem, *(cell(each, tensors(path)) for each in figures.values())] for path, figures in found.items()]
    sums, ratios = ["sum, where the tool did not fail"], ["times opsheet's, on the same models"]
    for tool in TOOLS:
        pairs = [(own["seconds"], its["seconds"]) for f in found.values() if (own := f["opsheet"]) and (its := f[tool])]
        sums.append(f"{sum(its for _, its in pairs):.2f} s")
        ratios.append(f"{sum(its for _, its in pairs) / sum(own for own, _ in pairs):.2f}" if pairs else "")
    table("Models: time, and the share of tensors resolved", ["model", *TOOLS], [*rows, sums, ratios])


def chain(args: argparse.Namespace) -> None:
    graphs = {"100,000 nodes of attention": models.chain(100_000), "200 stacked strides": models.strides(200)}
    paths = {label: saved(model, f"synthetic{index}", args) for index, (label, model) in enumerate(graphs.items())}
    rows = (
        [label, *(cell(measure(tool, path, args), tensors(path)) for tool in TOOLS)] for label, path in paths.items()
    )
    table("Synthetic models: time, and the share of tensors resolved", ["model", *TOOLS], rows)


def scale(args: argparse.Namespace) -> None:
    found = ((n, measure("opsheet", saved(models.chain(n), "chain", args), args)) for n in (10_000, 100_000, 1_000_000))
    rows = ([f"{n:,}", cell(figures), f"{figures['megabytes']:.0f} MB" if figures else ""] for n, figures in found)
    table("Growth with the number of nodes", ["nodes", "time", "peak memory"], rows)


def whole_command(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes. A go-between starts it, since a child's peak counts the memory of its parent."""
    watch = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    watch += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", watch, *command], env=ENVIRONMENT, capture_output=True, check=True
    )
    return time.perf_counter() - start, float(done.stdout)


def command(args: argparse.Namespace) -> None:
    model = str(args.command_model or saved(models.chain(640), "small", args))
    out = ["-o", str(args.scratch / "out.onnx")]
    commands = {
        "opsheet infer": [sys.executable, "-m", "opsheet", "infer", model, *out],
        "onnx-shape-inference": [sys.executable, "-m", "onnx_shape_inference", model, *out],
        "opsheet --help": [sys.executable, "-m", "opsheet", "--help"],
    }
    rounds = [{name: whole_command(words)[0] for name, words in commands.items()} for _ in range(3 * args.repeats)]
    rows = ([f"`{name}`", f"{min(times[name] for times in rounds):.2f} s"] for name in commands)
    table(f"The whole command, on {Path(model).stem}", ["command", "time"], rows)


def check(args: argparse.Namespace) -> None:
    start = [sys.executable, "-m", "opsheet"]
    model = str(saved(models.chain(100_000), "chain", args))
    commands = {
        "`infer --format json`": [*start, "infer", model, "--format", "json"],
        "`infer -o`": [*start, "infer", model, "-o", str(args.scratch / "out.onnx")],
        "`check --core ort/cpu`": [*start, "check", model, "--core", "ort/cpu"],
        "`check --core tensorrt ort/cpu`": [*start, "check", model, "--core", "tensorrt", "ort/cpu"],
    }
    best = {name: min(whole_command(words) for _ in range(args.repeats)) for name, words in commands.items()}
    rows = ([name, f"{seconds:.1f} s", f"{peak:.0f} MB"] for name, (seconds, peak) in best.items())
    table("`check` beside `infer`, on 100,000 nodes of attention", ["command", "time", "peak memory"], rows)


def weights(args: argparse.Namespace) -> None:
    rows = []
    for with_weights in (False, True):
        path = saved(models.heavy(360, 1024, with_weights), "heavy", args)
        seconds, peak = whole_command(
            [sys.executable, "-m", "opsheet", "infer", str(path), "-o", str(args.scratch / "out.onnx")]
        )
        rows.append([f"{path.stat().st_size / 1e6:,.2f} MB", f"{seconds:.2f} s", f"{peak:.0f} MB"])
    table("`opsheet infer -o` on one graph, without and with weights", ["file", "time", "peak memory"], rows)


def sheets(args: argparse.Namespace) -> None:
    text = (HERE.parent / "examples" / "ops" / "pixel_unshuffle.yaml").read_text(encoding="utf-8")
    (ops := args.scratch / "ops").mkdir()
    rows = []
    for count in (500, 5000):
        for index in range(count):
            (ops / f"{index}.yaml").write_text(text.replace("PixelUnshuffle", f"Op{index}"), encoding="utf-8")
        rows.append([f"{count:,}", cell(measure("sheets", ops, args))])
    table("`opsheet.load` on a folder of sheets", ["sheets", "time"], rows)


def main() -> None:
    sections = {function.__name__: function for function in (folder, chain, scale, command, check, weights, sheets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="?", type=Path, help="a folder of .onnx files, for the section `folder`")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections), help="the sections to run")
    parser.add_argument("--command-model", type=Path, metavar="MODEL", help="for the section `command`")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        for name in args.only:
            if name != "folder" or args.models:
                sections[name](args)


if __name__ == "__main__":
    main()
