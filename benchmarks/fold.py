"""Times `opsheet fold` beside onnxslim, and measures its memory. Prints Markdown tables.

Needs Linux and onnxslim, which may be in the environment of another Python. Each run is a fresh process, and goes from
one file to another. Imports of the tool are not timed. The memory section takes 3 GB of disk.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import models
import onnx
from run import ENVIRONMENT, table, whole_command

_TIMED = """
import sys, time
{imports}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""
OPSHEET = _TIMED.format(
    imports="import opsheet.cli, opsheet.commands.fold",
    call="assert not opsheet.cli.main(['fold', sys.argv[1], '-o', sys.argv[2]])",
)
ONNXSLIM = _TIMED.format(imports="import onnxslim, onnxslim.core", call="onnxslim.slim(sys.argv[1], sys.argv[2])")


def seconds(python: str, program: str, model: Path, output: Path) -> float:
    command = [python, "-c", program, str(model), str(output)]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def nodes(path: Path) -> int:
    return sum(node.op_type != "Constant" for node in onnx.load(path, load_external_data=False).graph.node)


def race(model: Path, args: argparse.Namespace, scratch: Path) -> list[str]:
    """The tools take turns, so that a busy spell of the machine slows both."""
    ours, theirs = scratch / "opsheet.onnx", scratch / "onnxslim.onnx"
    rounds = [
        (seconds(sys.executable, OPSHEET, model, ours), seconds(args.peer_python, ONNXSLIM, model, theirs))
        for _ in range(args.repeats)
    ]
    times = [f"{min(each):.2f} s" for each in zip(*rounds)]
    return [model.stem, *times, *(f"{nodes(path):,}" for path in (model, ours, theirs))]


def memory(with_weights: bool, scratch: Path) -> list[str]:
    onnx.save(models.heavy(360, 1024, with_weights), path := scratch / "heavy.onnx")
    time, peak = whole_command([sys.executable, "-m", "opsheet", "fold", str(path), "-o", str(scratch / "out.onnx")])
    return [f"{path.stat().st_size / 1e6:,.2f} MB", f"{time:.2f} s", f"{peak:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".onnx files, with their weights")
    parser.add_argument("--peer-python", default=sys.executable, metavar="PYTHON", help="the one that has onnxslim")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-memory", action="store_true", help="leave out the memory section")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if args.models:
            heads = ["model", "opsheet", "onnxslim", "nodes", "after opsheet", "after onnxslim"]
            table("Time, and nodes", heads, (race(model, args, scratch) for model in args.models))
        if not args.no_memory:
            rows = (memory(with_weights, scratch) for with_weights in (False, True))
            table("One graph, without and with weights", ["file", "time", "peak memory"], rows)


if __name__ == "__main__":
    main()
