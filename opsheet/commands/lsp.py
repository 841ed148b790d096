"""`opsheet lsp`."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
from argparse import Namespace
from pathlib import Path

from opsheet.registry.diagnostics import Place, fault


def run(args: Namespace) -> int:
    if not all(map(importlib.util.find_spec, ["pygls", "lsprotocol"])):
        raise fault("missing-host", "the language server needs pygls", help="Run: pip install 'opsheet[lsp]'")
    from opsheet.lsp.server import Server

    for path in map(Path, args.ops):
        if not path.exists():
            help = "Give the path of a sheet, or of a folder of sheets."
            raise fault("unreadable", "there is no such file or folder", Place(str(path)), help=help)
    to_editor = sys.stdout.buffer
    with contextlib.redirect_stdout(sys.stderr):  # A package with sheets may print as it is imported.
        Server(args.ops).start_io(sys.stdin.buffer, to_editor)
    return 0
