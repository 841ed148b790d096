"""Where a command's `-o` puts several texts: in one file, or in a file each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from opsheet.registry.diagnostics import Place, fault
from opsheet.registry.text.atomic_write import write_text


def write_named(
    texts: Iterable[tuple[str, str]],
    target: Path,
    suffixes: Sequence[str],
    joint: str,
    force: bool,
    sources: Sequence[str],
) -> list[Path]:
    """A `target` with one of the suffixes is a file, and any other a folder. No file of `sources` is replaced."""
    is_file = target.suffix.lower() in suffixes and not target.is_dir()
    grouped: dict[str, tuple[Path, list[str]]] = {}
    for name, text in texts:
        stem = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-.")[:100] or "op"
        path = target if is_file else target / f"{stem}{suffixes[0]}"
        grouped.setdefault(str(path).lower(), (path, []))[1].append(text)  # Some file systems ignore letter case.
    for path, _ in grouped.values():  # All are checked first, so that a refusal leaves nothing half done.
        if path.exists() and any(path.samefile(source) for source in sources):
            raise fault("file-exists", "this is one of the files to read\nChoose another name.", Place(str(path)))
        if path.is_file() and not force:
            message = "this file exists already\nChoose another name, or give --force to replace it."
            raise fault("file-exists", message, Place(str(path)))
    for path, parts in grouped.values():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            message = f"can't make this folder: {error.strerror}\nGive a folder, or a name that ends in {suffixes[0]}."
            raise fault("cannot-write", message, Place(str(path.parent))) from error
        write_text(path, joint.join(parts), overwrite=force)
    return [path for path, _ in grouped.values()]
