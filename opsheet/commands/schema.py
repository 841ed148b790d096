"""`opsheet schema`."""

from __future__ import annotations

from argparse import Namespace
from importlib.resources import files


def run(args: Namespace) -> int:
    print(files("opsheet.registry.loading").joinpath("schema.json").read_text(encoding="utf-8"), end="")
    return 0
