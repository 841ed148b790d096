"""Where a command's `-o` puts several texts: in one file, or in a file each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from opsheet.registry.diagnostics import Diagnostic, Place, a_note, fault
from opsheet.registry.text.atomic_write import exists_already, is_stream, would_replace, write_text


@dataclass(frozen=True, slots=True)
class _PlannedFile:
    path: Path
    texts: list[str]


def write_named(
    texts: Iterable[tuple[str, str]],
    target: Path,
    suffixes: Sequence[str],
    joint: str,
    force: bool,
    sources: Sequence[str],
) -> list[Path]:
    """Writes each (name, text), with `joint` between those that share a file. No file of `sources` is replaced.

    A `target` with one of the suffixes is a file, and any other a folder. A stream, such as `-`, takes all the texts.
    """
    if is_stream(target):
        write_text(target, joint.join(text for _, text in texts), overwrite=False)
        return [target]
    is_folder = target.suffix.lower() not in suffixes or target.is_dir()
    files: dict[str, _PlannedFile] = {}  # by path in lower case, since some file systems ignore case
    for name, text in texts:
        path = target
        if is_folder:
            stem = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-.")[:100] or "op"
            path = target / f"{stem}{suffixes[0]}"
        files.setdefault(str(path).lower(), _PlannedFile(path, [])).texts.append(text)
    paths = [file.path for file in files.values()]
    for path in paths:  # All are checked first, so that a refusal leaves nothing half done.
        if path.exists() and any(path.samefile(source) for source in sources):
            help = "Choose another name."
            raise fault("file-exists", "this is one of the files to read", Place(str(path)), help=help)
        if would_replace(path) and not force:
            raise exists_already(path)
    for file in files.values():
        make_folder(file.path.parent, f"Give a folder, or a name that ends in {suffixes[0]}.")
        write_text(file.path, joint.join(file.texts), overwrite=force)
    return paths


def make_folder(folder: Path, help: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        reason = str(error.strerror)
        cause = f"can't make this folder: {reason}"
        raise fault("cannot-write", cause, Place(str(folder)), help=help, reason=reason) from error


def not_written(path: str) -> Diagnostic:
    return a_note("not-written", f"{path} was not written, because of the findings", path=path)
