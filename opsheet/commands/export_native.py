"""`opsheet export --to native`: writes the project, and leaves the user's kernels alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from opsheet.commands.targets import make_folder
from opsheet.registry.diagnostics import Diagnostic, Place, a_warning, fault
from opsheet.registry.formats.native.kernel_signature import KernelSignature
from opsheet.registry.formats.native.project import SIGNATURES, native_project
from opsheet.registry.sheets.records import Sheet
from opsheet.registry.text.atomic_write import exists_already, is_stream, write_text


def write_project(
    sheets: Sequence[Sheet], folder: Path, name: str, force: bool, report: list[Diagnostic]
) -> list[Path]:
    """Gives the files that it has written. One that would not change is not touched, so it is not compiled again."""
    if is_stream(folder):
        raise fault("cannot-write", "a project has several files", Place(str(folder)), help="Give a folder.")
    project = native_project(sheets, name, report)
    marker = folder / SIGNATURES
    texts = {folder / path: text for path, text in project.generated.items()}
    for path in texts:
        if path.is_file() and not marker.is_file() and not force:
            raise exists_already(path)
    for users in project.users:
        file, record = folder / users.path, folder / users.record
        if record.is_file() and file.is_file():
            earlier = record.read_text(encoding="ascii", errors="replace").splitlines()
            report += _changes(users.kernels, earlier, file)
        texts[record] = "".join(f"{kernel.text}\n" for kernel in users.kernels)
        if users.kernels and not file.exists():
            texts[file] = users.stubs
    make_folder(marker.parent, "Give a folder.")
    changed = [path for path, text in texts.items() if not path.is_file() or path.read_bytes() != text.encode()]
    for path in changed:
        write_text(path, texts[path], overwrite=True)
    return changed


def _changes(kernels: Sequence[KernelSignature], earlier: Sequence[str], file: Path) -> Iterator[Diagnostic]:
    for kernel in kernels:
        if kernel.text in earlier:
            continue
        name = kernel.qualified_name
        before = next((line for line in earlier if f" {name}(" in line), "")
        cause, help = f"`{name}` is a new kernel", f"Add it to this file:\n  {kernel.text}"
        if before:
            cause, help = f"the signature of `{name}` has changed", f"It was:\n  {before}\nMake it:\n  {kernel.text}"
        yield a_warning("signature-changed", cause, Place(str(file)), help=help, before=before, signature=kernel.text)
