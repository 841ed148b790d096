"""The outline agrees with the real reader on whole files, and no half-typed one stops an answer."""

import os
import random

import pytest
from support import ROOT

from opsheet.lsp import cursor
from opsheet.lsp.checking import Checked
from opsheet.lsp.names import Names
from opsheet.lsp.outline import Token
from opsheet.lsp.project import File
from opsheet.registry.loading import builtin_index
from opsheet.registry.text import yaml_reader

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "12")))
PATHS = sorted(path for path in (ROOT / "ops_yaml").glob("*/*.yaml") if path.parent.name != "cores")
PIECES = [*"[]{}()\"':,-#*&!|>?@. \t\n\r\0\u2028é🙂", ": ", "- ", "\n  ", "\n---\n", "null", "<<: ", "0", "-1", "None"]


def keys_of(value, path=()):
    """Each key with its line and its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key.place.line, (*path, str(key))
            yield from keys_of(item, (*path, str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from keys_of(item, (*path, index))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_outline_has_the_keys_that_yaml_has(path):
    text = path.read_text(encoding="utf-8")
    expected = {key for document in yaml_reader.parse(text, "", []) for key in keys_of(document)}
    tokens = [token for each in File("", text).outline.documents for token in each.tokens if token.role == "key"]
    paths = {(*key.path, key.text) for key in tokens}
    assert {path for path in paths if "<<" not in path} <= {path for _, path in expected}
    assert {line for line, _ in expected} <= {text.count("\n", 0, key.start) + 1 for key in tokens}


def test_the_names_in_scope_are_those_that_the_reader_finds():
    files = {str(path): File(str(path), path.read_text(encoding="utf-8")) for path in PATHS}
    compared = 0
    for sheet in builtin_index.sheets():
        file = files[os.path.realpath(sheet.place.file)]
        document, op = file.outline.at(len("\n".join(file.text.split("\n")[: sheet.place.line - 1])) + 1)
        if any(
            token.text.startswith("*") or token.text == "<<"
            for token in document.tokens
            if "examples" not in token.keys
        ):
            continue  # The outline follows no alias.
        meanings = Names(file.outline, document, []).at(Token("", op.start, ("macs",), "value"), op.start)
        found = {each.word for each in meanings if each.sort == "name"}
        in_inputs = " ".join(port.pattern.text for port in sheet.inputs)
        assert found <= sheet.names.keys(), sheet.title
        assert {name for name in sheet.names.keys() - found if name in in_inputs or name not in sheet.bound} == set()
        compared += 1
    assert compared > 200


def damaged(text, rng):
    """The text after one slip, and where that is."""
    at = rng.randrange(len(text) + 1)
    line_end = (text + "\n").index("\n", at)
    word = rng.choice(text.split() or [""])
    rest = rng.choice(
        ["", text[line_end:], text[at + rng.randrange(1, 9) :], rng.choice(PIECES) + text[at:], word + text[at:]]
    )
    return text[:at] + rest, at


@pytest.mark.parametrize("seed", SEEDS)
def test_every_question_about_a_damaged_file_is_answered(seed):
    rng = random.Random(seed)
    path = rng.choice([*PATHS, *(ROOT / "examples").rglob("*.yaml")])
    first, *others = path.read_text(encoding="utf-8").split("\n---\n")
    whole = "\n---\n".join([first, *rng.sample(others, min(1, len(others)))])
    for _ in range(15):
        text, at = damaged(whole, rng)
        while rng.random() < 0.3:
            text, at = damaged(text, rng)
        file = File("a.yaml", text)
        checked = Checked(file, ())
        while checked.build_next():
            pass
        for finding in checked.findings:
            assert all(0 <= each.start <= each.end <= len(text) for each in (finding, *finding.edits)), text
        for offset in (at, *(rng.randrange(len(text) + 1) for _ in range(4))):
            assert 0 <= cursor.complete(file, [], offset).start <= offset, text
            if found := cursor.meaning_at(file, [], offset):
                meaning, spot = found.meaning, found.meaning.spot
                assert text[found.start : found.end] == meaning.word, text
                if spot and spot.file is file.outline:
                    assert text[spot.start : spot.end] == meaning.word, text
                checked.value(meaning.word, meaning.section, found.document)


@pytest.mark.parametrize("text", ["[" * 5000, "- " * 5000, "a: " + "{b: " * 5000, "let:\n  a: " + "for " * 2000])
def test_deep_nesting_is_no_trouble(text):
    file = File("a.yaml", text)
    assert cursor.complete(file, [], len(text)).start == len(text)
    assert Checked(file, ()).findings
