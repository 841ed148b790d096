"""pygls's client on a real `opsheet lsp`, with calls that wait. In a text, `‸` marks the cursor."""

import asyncio
import re
import sys
from collections import defaultdict

from lsprotocol import types
from pygls.lsp.client import LanguageClient


def index_of(text, position, encoding="utf-16-le"):
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)
    before = lines[position.line].encode(encoding)[: position.character * len("a".encode(encoding))]
    return len("".join(lines[: position.line])) + len(before.decode(encoding))


def position_of(text, index):
    lines = re.split(r"\r\n|\r|\n", text[:index])
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


def covered(text, range, encoding="utf-16-le"):
    return text[index_of(text, range.start, encoding) : index_of(text, range.end, encoding)]


def edited(text, edit):
    return text[: index_of(text, edit.range.start)] + edit.new_text + text[index_of(text, edit.range.end) :]


class Editor:
    def __init__(self, root, *arguments, encodings=None):
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("test", "1")
        self.published, self.versions, self.complaints = defaultdict(asyncio.Queue), {}, []
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: self.published[p.uri].put_nowait(p))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.complaints.append(params.message))
        self.wait(self.client.start_io(sys.executable, "-m", "opsheet", "lsp", *map(str, arguments)))
        able = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=encodings))
        self.wait(self.client.initialize_async(types.InitializeParams(able, root_uri=root and root.as_uri())))
        self.notify(self.client.initialized, types.InitializedParams())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, 60))

    def notify(self, method, params):
        async def send():
            method(params)
            await asyncio.sleep(0)

        self.wait(send())

    def stop(self):
        self.wait(self.client.shutdown_async(None))
        self.notify(self.client.exit, None)
        self.wait(self.client.stop())
        self.loop.close()
        assert not self.complaints

    def type(self, uri, text):
        """Opens the file, or replaces its text."""
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        if version == 1:
            params = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "yaml", version, text))
            self.notify(self.client.text_document_did_open, params)
        else:
            change = types.TextDocumentContentChangeWholeDocument(text)
            params = types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(version, uri), [change])
            self.notify(self.client.text_document_did_change, params)

    def close(self, uri):
        del self.versions[uri]
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self.notify(self.client.text_document_did_close, params)

    def diagnostics(self, uri, at_least=0):
        """The next that come for the present version. Those of bodies may come later than the others."""
        while True:
            params = self.wait(self.published[uri].get())
            if params.version == self.versions.get(uri) and len(params.diagnostics) >= at_least:
                return list(params.diagnostics)

    def check(self, uri, text, at_least=0):
        self.type(uri, text)
        return self.diagnostics(uri, at_least)

    def _at_cursor(self, uri, marked):
        self.type(uri, marked.replace("‸", ""))
        return types.TextDocumentIdentifier(uri), position_of(marked, marked.index("‸"))

    def complete(self, uri, marked):
        params = types.CompletionParams(*self._at_cursor(uri, marked))
        return {item.label: item for item in self.wait(self.client.text_document_completion_async(params)).items}

    def hover(self, uri, marked):
        found = self.wait(self.client.text_document_hover_async(types.HoverParams(*self._at_cursor(uri, marked))))
        return found and found.contents.value

    def definition(self, uri, marked):
        params = types.DefinitionParams(*self._at_cursor(uri, marked))
        return self.wait(self.client.text_document_definition_async(params))

    def fixes(self, uri, diagnostic):
        context = types.CodeActionContext([diagnostic])
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), diagnostic.range, context)
        return [
            action.edit.changes[uri][0] for action in self.wait(self.client.text_document_code_action_async(params))
        ]
