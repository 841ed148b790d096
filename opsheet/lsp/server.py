"""The protocol: each message of the editor, and its answer."""

from __future__ import annotations

import gc
import re
from collections.abc import Sequence
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from opsheet.lsp import cursor
from opsheet.lsp.editor import Editor, as_diagnostic
from opsheet.lsp.names import Meaning, Sort

_KINDS: dict[Sort, types.CompletionItemKind] = {
    "key": types.CompletionItemKind.Property,
    "name": types.CompletionItemKind.Variable,
    "field": types.CompletionItemKind.Field,
    "function": types.CompletionItemKind.Function,
    "dtype": types.CompletionItemKind.TypeParameter,
    "word": types.CompletionItemKind.Value,
    "library": types.CompletionItemKind.Module,
}


class Server(LanguageServer):
    def __init__(self, ops: Sequence[str]) -> None:
        # Whole texts: sheets are small, and pygls would misplace an edit below a form feed or U+2028.
        super().__init__("opsheet", version("opsheet"), text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.editor = Editor(self, ops)
        self.feature(types.INITIALIZED)(_initialized)
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
        self.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
        self.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
        self.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))(_completion)
        quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(_code_actions)


def _initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.editor.search()
    gc.freeze()  # Otherwise the collector goes through all modules and outlines, in pauses of over 100 ms.


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.editor.update(params.text_document.uri)
    ls.editor.search()


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.editor.update(params.text_document.uri)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.editor.close(params.text_document.uri)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    ls.editor.search()


def _completion(ls: Server, params: types.CompletionParams) -> types.CompletionList:
    items = []
    if buffer := ls.editor.sheet(params.text_document.uri):
        offset = buffer.positions.offset(params.position)
        found = cursor.complete(buffer.file, ls.editor.around(buffer), offset)
        replaced = buffer.positions.range(found.start, offset)
        for index, meaning in enumerate(found.meanings):
            text = meaning.word
            if meaning.sort == "key" and found.needs_colon:
                text += ": "
            item = types.CompletionItem(meaning.word, kind=_KINDS[meaning.sort], sort_text=f"{index:05}")
            item.detail, item.documentation = meaning.signature or None, meaning.doc or None
            item.text_edit = types.TextEdit(replaced, text)
            items.append(item)
    return types.CompletionList(is_incomplete=False, items=items)


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if not (buffer := ls.editor.sheet(params.text_document.uri)):
        return None
    found = cursor.meaning_at(buffer.file, ls.editor.around(buffer), buffer.positions.offset(params.position))
    if found is None:
        return None
    meaning, value = found.meaning, None
    if meaning.section:
        value = await ls.editor.value(buffer, found)
    if text := _markdown(meaning, value):
        content = types.MarkupContent(types.MarkupKind.Markdown, text)
        return types.Hover(content, buffer.positions.range(found.start, found.end))
    return None


def _markdown(meaning: Meaning, value: str | None) -> str:
    parts = []
    if meaning.signature:
        parts.append(_code(meaning.signature))
    if meaning.doc:  # Its code spans stay, and no link, image or HTML.
        parts.append(re.sub(r"(`[^`<\[]*`)|[\\`*_<\[#]", lambda match: match[1] or f"\\{match[0]}", meaning.doc))
    if value is not None:
        parts += ["In the first example:", _code(f"{meaning.word} = {value}")]
    return "\n\n".join(parts)


def _code(text: str) -> str:
    fence = "`" * max(3, text.count("`") + 1)
    return f"{fence}\n{text}\n{fence}"


def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    if not (buffer := ls.editor.sheet(params.text_document.uri)):
        return None
    found = cursor.meaning_at(buffer.file, ls.editor.around(buffer), buffer.positions.offset(params.position))
    if found and found.meaning.spot:
        return ls.editor.location(found.meaning.spot)
    return None


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    """The fixes for the lines that are asked about, since the cursor is seldom on the very word."""
    uri = params.text_document.uri
    if not (buffer := ls.editor.sheet(uri)):
        return []
    actions = []
    for finding in await ls.editor.findings(buffer):
        diagnostic = as_diagnostic(finding, buffer.positions)
        if params.range.start.line <= diagnostic.range.start.line <= params.range.end.line:
            for edit in finding.edits:
                change = types.TextEdit(buffer.positions.range(edit.start, edit.end), edit.text)
                action = types.CodeAction(f"Change to `{edit.text.strip()}`", types.CodeActionKind.QuickFix)
                action.diagnostics, action.is_preferred = [diagnostic], len(finding.edits) == 1
                action.edit = types.WorkspaceEdit(changes={uri: [change]})
                actions.append(action)
    return sorted(actions, key=lambda action: not _touches(action, params.range))


def _touches(action: types.CodeAction, asked: types.Range) -> bool:
    return any(each.range.start <= asked.end and asked.start <= each.range.end for each in action.diagnostics or ())
