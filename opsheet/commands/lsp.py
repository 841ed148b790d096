"""`opsheet lsp`."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
from argparse import Namespace
from pathlib import Path

from opsheet.registry.diagnostics import OpsheetError, fault
from opsheet.registry.loading.catalog import no_such_path


def run(args: Namespace) -> int:
    if not all(map(importlib.util.find_spec, ["pygls", "lsprotocol"])):
        raise fault("missing-host", "the language server needs pygls", help="Run: pip install 'opsheet[lsp]'")
    from opsheet.lsp.server import Server

    for path in map(Path, args.ops):
        if not path.exists():
            raise OpsheetError(no_such_path(path))
    to_editor = sys.stdout.buffer
    with contextlib.redirect_stdout(sys.stderr):  # A package with sheets may print as it is imported.
        Server(args.ops).start_io(sys.stdin.buffer, to_editor)
    return 0
