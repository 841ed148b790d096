"""The files that the editor has open, and the diagnostics that it has been sent.

Checks run on one worker thread, so that a slow example holds up no completion. A check is dropped, between two of its
steps, once its text has changed. Only the latest text is checked next.
"""

from __future__ import annotations

import asyncio
import logging
import os
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from opsheet.lsp.checking import Checked, Finding
from opsheet.lsp.cursor import Found
from opsheet.lsp.names import Spot
from opsheet.lsp.places import is_ours
from opsheet.lsp.positions import Positions
from opsheet.lsp.project import File, Project, needed
from opsheet.registry.lookup.registry import paths_of_environment

_Answer = TypeVar("_Answer")
_PATIENCE = 0.04  # in seconds. After that the findings so far are sent, and those of the other bodies follow.
_HEAD_START = 0.005  # in seconds, for the question that an editor sends with a keystroke. A check would slow it down.
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


@dataclass(slots=True)
class Buffer:
    """One version of an open file."""

    uri: str
    version: int | None
    file: File
    positions: Positions
    is_ours: bool
    is_on_disk: bool  # It is no unnamed file, and no old revision that the editor shows.
    published: list[types.Diagnostic] | None = None
    checked: Checked | None = None

    def read_with(self, others: tuple[File, ...]) -> Checked:
        if self.checked is None or self.checked.needed != others:
            self.checked = Checked(self.file, others)
        return self.checked


class Editor:
    def __init__(self, server: LanguageServer, ops: Sequence[str]) -> None:
        self._server, self._project = server, Project()
        self._given = [Path(path).resolve() for path in (*ops, *paths_of_environment())]
        self._buffers: dict[str, Buffer] = {}  # by URI, the last changed last
        self._stale: list[str] = []  # the URIs that wait for a check, the most urgent last
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._publishing: asyncio.Task[None] | None = None

    def sheet(self, uri: str) -> Buffer | None:
        if (buffer := self._buffers.get(uri)) and buffer.is_ours:
            return buffer
        return None

    def update(self, uri: str) -> None:
        document, path = self._server.workspace.get_text_document(uri), to_fs_path(uri)
        whole = re.sub("[\ud800-\udfff]", "\ufffd", document.source)  # An editor can hold half of an emoji.
        file = File(os.path.realpath(path) if path else uri, whole.removeprefix("\ufeff"))
        positions = Positions(whole, self._server.workspace.position_codec)
        self._buffers.pop(uri, None)
        self._buffers[uri] = Buffer(uri, document.version, file, positions, is_ours(file.outline), bool(path))
        self._check_all()

    def close(self, uri: str) -> None:
        self._buffers.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._check_all()

    def search(self) -> None:
        """Looks for sheets in the workspace, and in the folder of each open sheet that lies outside it."""
        workspace = self._server.workspace
        folders = map(to_fs_path, [*workspace.folders, workspace.root_uri or ""])
        roots = list(dict.fromkeys(Path(folder).resolve() for folder in folders if folder))
        for buffer in self._buffers.values():
            folder = Path(buffer.file.path).parent
            if buffer.is_ours and buffer.is_on_disk and not any(map(folder.is_relative_to, roots)):
                roots.append(folder)
        self._project.search([*self._given, *roots])
        self._check_all()

    def around(self, buffer: Buffer) -> list[File]:
        opened = {each.file.path: each.file for each in self._buffers.values() if each.is_ours and each.is_on_disk}
        return self._project.around(buffer.file, opened)

    async def _on_worker(self, job: Callable[[], _Answer]) -> _Answer:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job)

    async def _checked(self, buffer: Buffer) -> Checked:
        others = needed(buffer.file, self.around(buffer))
        return await self._on_worker(lambda: buffer.read_with(others))

    async def findings(self, buffer: Buffer) -> list[Finding]:
        checked = await self._checked(buffer)
        return await self._on_worker(lambda: list(checked.findings))

    async def value(self, buffer: Buffer, found: Found) -> str | None:
        checked, name = await self._checked(buffer), found.meaning
        return await self._on_worker(lambda: checked.value(name.word, name.section, found.document))

    def location(self, spot: Spot) -> types.Location:
        for buffer in self._buffers.values():
            if buffer.file.path == spot.file.file:
                return types.Location(buffer.uri, buffer.positions.range(spot.start, spot.end))
        positions = Positions(spot.file.text, self._server.workspace.position_codec)
        return types.Location(Path(spot.file.file).as_uri(), positions.range(spot.start, spot.end))

    def _check_all(self) -> None:
        """A change to a library shows in the files that use it. For the others, the last check still holds."""
        self._stale = list(self._buffers)
        if self._publishing is None or self._publishing.done():
            self._publishing = asyncio.ensure_future(self._publish())

    async def _publish(self) -> None:
        while self._stale:
            await asyncio.sleep(_HEAD_START)
            if not self._stale:  # The last file has been closed.
                return
            buffer = self._buffers[self._stale.pop()]
            try:
                await self._check(buffer)
            except Exception as error:  # A bug of ours must not leave old diagnostics standing, nor end all later ones.
                logging.getLogger(__name__).exception("while checking %s", buffer.uri)
                message = f"opsheet has failed on this file, which is a bug in opsheet: {error!r}"
                failure = types.Diagnostic(buffer.positions.range(0, 0), message, _SEVERITIES["error"])
                self._send(buffer, [failure])

    async def _check(self, buffer: Buffer) -> None:
        if not buffer.is_ours:
            self._send(buffer, [])
            return
        deadline = time.monotonic() + _PATIENCE
        checked = await self._checked(buffer)
        await self._on_worker(lambda: checked.findings)
        is_unfinished = True
        while is_unfinished:
            if buffer.uri in self._stale or buffer.uri not in self._buffers:
                return
            if time.monotonic() > deadline:
                self._send(buffer, [as_diagnostic(each, buffer.positions) for each in checked.findings])
            is_unfinished = await self._on_worker(checked.build_next)
        self._send(buffer, [as_diagnostic(each, buffer.positions) for each in checked.findings])

    def _send(self, buffer: Buffer, diagnostics: list[types.Diagnostic]) -> None:
        if self._buffers.get(buffer.uri) is buffer and diagnostics != buffer.published:
            buffer.published = diagnostics
            params = types.PublishDiagnosticsParams(buffer.uri, diagnostics, buffer.version)
            self._server.text_document_publish_diagnostics(params)


def as_diagnostic(finding: Finding, positions: Positions) -> types.Diagnostic:
    item, range = finding.diagnostic, positions.range(finding.start, finding.end)
    return types.Diagnostic(range, item.message, _SEVERITIES[item.severity], code=item.code, source="opsheet")
