"""Sheets as a git revision has them, named as git names them: `main:ops`. Nothing is checked out."""

from __future__ import annotations

import io
import os
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diagnostics import OpsheetError, Place, fault
from ..text import yaml_reader
from .catalog import SUFFIXES

_SYMLINK, _SUBMODULE = "120000", "160000"  # git's modes


class _File(NamedTuple):
    name: str
    id: str
    is_link: bool


class _Object(NamedTuple):
    id: str
    type: str
    content: bytes


def is_in_revision(name: str) -> bool:
    """A file that is there wins, and the colon of a drive does not count."""
    return ":" in os.path.splitdrive(name)[1] and not os.path.lexists(name)


def texts_in_revision(name: str) -> dict[str, str]:
    """The text of each file of sheets by its name. They are the files that a checkout's folder would give."""
    try:
        return _texts(name)
    except OpsheetError as error:
        raise error.at(Place(name)) from None


def _texts(name: str) -> dict[str, str]:
    (top,) = _objects([name])
    if top is None:
        raise _missing(name)
    if top.type == "blob":
        return {name: yaml_reader.decoded(top.content, name)}
    files = list(_sheet_files(name, top.id))
    texts, seen = {}, {file.id for file in files}
    # git follows a link that it is asked for by name.
    for file, found in zip(files, _objects([file.name if file.is_link else file.id for file in files])):
        if found is None:
            raise fault("unreadable", "this link leads to no file of its revision", Place(file.name))
        if found.type == "blob" and not (file.is_link and found.id in seen):
            texts[file.name] = yaml_reader.decoded(found.content, file.name)
            seen.add(found.id)
    return texts


def _sheet_files(folder: str, tree: str) -> Iterator[_File]:
    if not folder.endswith((":", "/")):
        folder += "/"
    for entry in os.fsdecode(_git("ls-tree", "-r", "-z", "--full-tree", tree)).split("\0")[:-1]:
        facts, _, path = entry.partition("\t")
        mode, _, id = facts.split()
        if any(part.startswith(".") for part in path.split("/")):
            continue
        if mode == _SUBMODULE:
            help = "Its sheets are in another repository. Compare the folders beside it, or two checkouts."
            raise fault("unreadable", "this is a submodule", Place(folder + path), help=help)
        if path.lower().endswith(SUFFIXES):
            yield _File(folder + path, id, is_link=mode == _SYMLINK)


def _objects(names: Sequence[str]) -> Iterator[_Object | None]:
    """None for a name that leads to nothing in the repository."""
    if any("\n" in name for name in names):
        raise fault("unreadable", "git can't be asked for a name with a line break in it")
    questions = os.fsencode("".join(f"{name}\n" for name in names))
    answers = io.BytesIO(_git("cat-file", "--batch", "--follow-symlinks", questions=questions))
    for _ in names:
        *words, size = os.fsdecode(answers.readline()).split()
        if not size.isdigit():  # `NAME missing`
            yield None
            continue
        content = answers.read(int(size) + 1)[:-1]
        if len(words) == 2:
            yield _Object(words[0], words[1], content)
        else:  # such as `dangling SIZE`, for a link
            yield None


def _missing(name: str) -> OpsheetError:
    revision, _, path = name.rpartition(":")
    if not any(_objects([f"{revision}^{{tree}}"])):
        cause = f"there is no such file or folder, and git has no revision `{revision}`"
        return fault("unreadable", cause, help="In a shallow clone, as CI makes, fetch that revision first.")
    help = f"A path counts from the top of the repository. For one from this folder, write {revision}:./{path}"
    return fault("unreadable", f"`{revision}` has no file or folder `{path}`", help="" if path[:1] == "." else help)


def _git(*arguments: str, questions: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=questions, capture_output=True, check=False)
    except OSError as error:
        said = f"git does not start: {error.strerror}"
    else:
        if done.returncode == 0:
            return done.stdout
        said = "git says: " + done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    help = "Give a path, or REVISION:PATH from within a git repository."
    raise fault("unreadable", f"there is no such file or folder, and {said}", help=help)
