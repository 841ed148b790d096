"""The answers about a place in the text: what could be typed there, and what the word there means."""

from __future__ import annotations

import re
from dataclasses import dataclass

from opsheet.lsp.names import Meaning, Names
from opsheet.lsp.outline import Document, Token, outline
from opsheet.lsp.project import File

_WORD = re.compile(r"[\w$]+")
_LONG_WORD = re.compile(r"[\w/.:-]+")  # a core, or an op with its domain


@dataclass(frozen=True, slots=True)
class Completions:
    """Each replaces the text from `start` up to the cursor."""

    start: int
    meanings: list[Meaning]
    needs_colon: bool = False  # after a key


@dataclass(frozen=True, slots=True)
class Found:
    meaning: Meaning
    document: Document
    start: int
    end: int


def complete(file: File, around: list[File], offset: int) -> Completions:
    """An empty place has no token, so the text is read with a letter typed at the cursor."""
    typed = outline(file.path, f"{file.text[:offset]}x{file.text[offset:]}")
    if not (found := typed.at(offset + 1)):
        return Completions(offset, [])
    document, token = found
    start, _ = _word_at(token, offset + 1)
    present = {key.text for key in document.keys_at(*token.keys) if key.path == token.path}
    meanings: dict[str, Meaning] = {}
    for each in Names(typed, document, around).at(token, start):
        is_being_typed = each.spot and each.spot.file is typed and each.spot.start <= offset < each.spot.end
        if not is_being_typed and not (each.sort == "key" and each.word in present):
            meanings.setdefault(each.word, each)
    return Completions(min(start, offset), list(meanings.values()), needs_colon=token.role != "key")


def meaning_at(file: File, around: list[File], offset: int) -> Found | None:
    if not (found := file.outline.at(offset)):
        return None
    document, token = found
    start, end = _word_at(token, offset)
    names, word = Names(file.outline, document, around), file.text[start:end]
    meanings = [each for each in (*names.defined_by(token), *names.at(token, start)) if each.word == word]
    if token.role != "key":  # A function and a name may be spelt alike.
        is_called = file.text[end : token.end].lstrip().startswith("(")
        meanings = [each for each in meanings if (each.sort == "function") == is_called]
    if not meanings:
        return None
    return Found(meanings[0], document, start, end)


def _word_at(token: Token, offset: int) -> tuple[int, int]:
    pattern = _WORD
    if token.keys in [("extends",), ("cores",), ("ops",), ("limits",)]:
        pattern = _LONG_WORD
    for match in pattern.finditer(token.text):
        if match.start() <= offset - token.start <= match.end():
            return token.start + match.start(), token.start + match.end()
    return offset, offset
