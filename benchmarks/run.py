"""Times opsheet beside other shape engines, and prints Markdown tables.

Needs Linux and the `hosts` extra. With no --only, it runs every section, which takes a quarter of an hour
and 4 GB of disk.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import distinct_models
import models
import onnx
from worker import TOOLS, Figures

HERE = Path(__file__).resolve().parent
ENVIRONMENT = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"}


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|{' --- |' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def in_one_process(tool: str, paths: Sequence[Path], args: argparse.Namespace) -> list[Figures]:
    command = [sys.executable, str(HERE / "worker.py"), tool, str(args.timeout), *(str(p.resolve()) for p in paths)]
    done = subprocess.run(command, env=ENVIRONMENT, cwd=args.scratch, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def best(runs: Iterable[Figures]) -> Figures:
    return min(filter(None, runs), key=lambda run: run["seconds"], default=None)


def measure(tool: str, paths: Sequence[Path], args: argparse.Namespace) -> list[Figures]:
    """For each model, the fastest of the repeats. One that a tool fails on is not tried again."""
    found = dict(enumerate(in_one_process(tool, paths, args)))
    for _ in range(args.repeats - 1):
        done = [index for index, figures in found.items() if figures]
        for index, figures in zip(done, in_one_process(tool, [paths[index] for index in done], args)):
            found[index] = best([found[index], figures])
    return list(found.values())


def seconds(figures: Figures, args: argparse.Namespace) -> float:
    """A failure counts as the timeout."""
    return figures["seconds"] if figures else args.timeout


def cell(figures: Figures, total: int = 0) -> str:
    if figures is None:
        return "failed"
    return f"{figures['seconds']:.3f} s" + (f", {100 * figures['resolved'] / total:.0f}%" if total else "")


def tensors(path: Path) -> int:
    return sum(bool(name) for node in onnx.load(path, load_external_data=False).graph.node for name in node.output)


def saved(model: onnx.ModelProto, name: str, args: argparse.Namespace) -> Path:
    onnx.save(model, path := args.scratch / f"{name}.onnx")
    return path


def race(args: argparse.Namespace) -> None:
    paths = sorted(args.models.glob("*.onnx"))
    rows, leads, lags = [], {}, {}
    for path, *figures in zip(paths, *(measure(tool, paths, args) for tool in TOOLS)):
        own, plain, *symbolic = (seconds(each, args) for each in figures)
        leads[path.stem], lags[path.stem] = min(symbolic) / own, own / plain
        rows.append([path.stem, *(cell(each, tensors(path)) for each in figures), f"{leads[path.stem]:.1f}"])
    table("Real models: time, and the share of tensors resolved", ["model", *TOOLS, "lead"], rows)
    summary = [
        ["the faster symbolic tool's time over opsheet's", *spread(leads, min, "{:.1f}")],
        ["opsheet's time over onnx's", *spread(lags, max, "{:.1f}")],
    ]
    table("Real models, summed up", ["", "median", "worst"], summary)


def spread(by_model: dict[str, float], pick: Callable[[Iterable[float]], float], form: str) -> list[str]:
    """The median, and the worst with its model."""
    worst = pick(by_model.values())
    name = next(name for name, figure in by_model.items() if figure == worst)
    return [form.format(statistics.median(by_model.values())), f"{form.format(worst)} ({name})"]


def first(args: argparse.Namespace) -> None:
    extra = {}
    for path in sorted(args.models.glob("*.onnx")):
        once, again = measure("opsheet", [path, path], args)
        extra[path.stem] = 1000 * (seconds(once, args) - seconds(again, args))
    table("A process's first call, less its second", ["median", "worst"], [spread(extra, max, "{:.0f} ms")])


def chain(args: argparse.Namespace) -> None:
    graphs = {"100,000 nodes of attention": models.chain(100_000), "200 stacked strides": models.strides(200)}
    paths = {label: saved(model, f"synthetic{index}", args) for index, (label, model) in enumerate(graphs.items())}
    rows = (
        [label, *(cell(*measure(tool, [path], args), tensors(path)) for tool in TOOLS)] for label, path in paths.items()
    )
    table("Synthetic models: time, and the share of tensors resolved", ["model", *TOOLS], rows)


def scale(args: argparse.Namespace) -> None:
    counts = (10_000, 100_000, 1_000_000)
    found = ((n, *measure("opsheet", [saved(models.chain(n), "chain", args)], args)) for n in counts)
    rows = ([f"{n:,}", cell(figures), f"{figures['megabytes']:.0f} MB" if figures else ""] for n, figures in found)
    table("Growth with the number of nodes", ["nodes", "time", "peak memory"], rows)


def growth(args: argparse.Namespace) -> None:
    def cost(build: Callable[[int], onnx.ModelProto], count: int) -> tuple[float, float]:
        paths = [saved(build(2), "warm", args), saved(build(count), "growth", args)]  # The first reads the sheets.
        timed, traced = measure("constraints", paths, args)[-1], in_one_process("memory", paths, args)[-1]
        assert timed and traced
        return timed["seconds"], traced["megabytes"]

    def row(label: str, build: Callable[[int], onnx.ModelProto], count: int) -> list[object]:
        (time_1, memory_1), (time_10, memory_10) = cost(build, count), cost(build, 10 * count)
        ratios = f"{time_10 / time_1:.0f}", f"{memory_10 / memory_1:.0f}"
        return [label, f"{10 * count:,}", f"{time_10:.2f} s", ratios[0], f"{memory_10:.0f} MB", ratios[1]]

    heads = ["model", "number", "time", "times that of a tenth", "memory", "times that of a tenth"]
    table("Nodes that all differ", heads, (row(*case) for case in distinct_models.CASES))
    table("14 loops inside each other", ["time"], [[f"{cost(distinct_models.nested_loops, 14)[0]:.2f} s"]])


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
    least = {name: min(whole_command(words) for _ in range(args.repeats)) for name, words in commands.items()}
    rows = ([name, f"{seconds:.1f} s", f"{peak:.0f} MB"] for name, (seconds, peak) in least.items())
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
        rows.append([f"{count:,}", cell(*measure("sheets", [ops], args))])
    table("`opsheet.load` on a folder of sheets", ["sheets", "time"], rows)


def main() -> None:
    sections = {
        function.__name__: function for function in (race, first, chain, scale, growth, command, check, weights, sheets)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="?", type=Path, help="a folder of .onnx files, for `race` and `first`")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections), help="the sections to run")
    parser.add_argument("--command-model", type=Path, metavar="MODEL", help="for the section `command`")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one model")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        for name in args.only:
            if name not in ("race", "first") or args.models:
                sections[name](args)


if __name__ == "__main__":
    main()
