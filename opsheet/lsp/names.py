"""What a word can mean at a token. Completion lists these meanings, and hovering shows the one that is written."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from opsheet.lsp.outline import Document, Outline, Token, outline
from opsheet.lsp.places import allowed
from opsheet.lsp.project import File
from opsheet.registry import dtypes, onnx_defs
from opsheet.registry.language import kinds
from opsheet.registry.language.builtins import BUILTINS
from opsheet.registry.language.scope import CONSTANTS
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.builtin_files import BUILTIN
from opsheet.registry.loading.libraries import builtin_names
from opsheet.registry.loading.reader import BODY_OPSET
from opsheet.registry.text.yaml_reader import read_text

Sort: TypeAlias = Literal["key", "name", "field", "function", "dtype", "word", "library"]

WORD = re.compile(r"[^\W\d]\w*")
_FREE_WORD = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])([^\W\d]\w*+)(?!\s*\()""")
_LOOP = re.compile(r"\bfor\s([\w\s,()]+?)\sin\b")
_OPEN_STRING = re.compile(r"""(?:[^'"]|'[^']*'|"[^"]*")*+['"]""")
_SECTIONS = {
    "types": "A type variable.",
    "inputs": "An input.",
    "attributes": "An attribute.",
    "let": "",
    "outputs": "An output.",
}


@dataclass(frozen=True, slots=True)
class Spot:
    file: Outline
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Meaning:
    word: str
    sort: Sort
    signature: str = ""
    doc: str = ""
    spot: Spot | None = None  # where it is defined
    section: str = ""  # of the sheet that defines it, if it has a value in an example


@dataclass(frozen=True, slots=True)
class Names:
    """The names of one document. Of two meanings of a word, the first wins."""

    file: Outline
    document: Document
    around: list[File]

    def at(self, token: Token, start: int) -> Iterator[Meaning]:
        """For a word that starts at this offset."""
        before = self.file.text[token.start : start]
        here = allowed(self.document, token.path)
        if token.role == "key":
            yield from self._keys(token)
            return
        if token.role == "either" and not before and (keys := list(self._keys(token))):
            yield from keys
            if token.keys[-1:] == ("require",):  # A condition needs no `check`.
                yield from self._values(token, before)
            return
        yield from (Meaning(word, "word") for word in here.words)
        yield from self._values(token, before)

    def _keys(self, token: Token) -> Iterator[Meaning]:
        yield from (Meaning(key, "key", doc=doc) for key, doc in allowed(self.document, token.path).keys.items())
        named: Iterable[Meaning] = ()
        match token.keys:
            case ("examples", "inputs" | "outputs" | "attributes" as section):
                named = self._section(section)
            case ("cores", _):
                named = [*self._section("types"), *self._type_variables(), *self._tensors()]
            case ("body",):
                named = self._section("outputs")
            case ("cores",):
                named = self._cores()
            case ("ops" | "limits",):
                named = [*self._custom_ops(), *_standard_ops(onnx_defs.LATEST)]
        yield from (replace(each, sort="key") for each in named)

    def _values(self, token: Token, before: str) -> Iterator[Meaning]:
        here = allowed(self.document, token.path)
        match token.keys:
            case ("use",):
                yield from (self._library_meaning(file, document) for file, document in self._libraries())
            case ("extends",):
                yield from self._cores()
            case ("outputs", _, "updates"):
                yield from self._section("inputs")
            case ("inputs" | "outputs", _, "variadic"):
                yield from self._of_sheet()
            case ("attributes", name, "default" | "choices") if self._attribute_type(name) == "dtype":
                yield from _DTYPES
            case ("examples", "attributes", name):
                choices = self.document.values_at("attributes", name, "choices")
                yield from (Meaning(choice.text, "word") for choice in choices)
                if self._attribute_type(name) == "dtype":
                    yield from _DTYPES
            case ("examples", "inputs" | "outputs", _) | ("examples", _, _, "type") if "[" not in before:
                yield from _DTYPES
            case ("examples", *_):
                pass  # An example's names are its own.
            case ("fusions", _, "match"):
                yield from _standard_ops(onnx_defs.LATEST)
            case (*_, "message") if before.replace("{{", "").count("{") > before.replace("}}", "").count("}"):
                yield from self._in_formula(token, before.rpartition("{")[2])
            case _ if here.is_a("dtype"):
                yield from self._dtypes()
            case _ if here.is_formula:
                yield from self._in_formula(token, before)

    def _in_formula(self, token: Token, before: str) -> Iterator[Meaning]:
        if _OPEN_STRING.match(before):
            return
        if before.endswith("."):
            yield from _fields(before)
            return
        for loop in _LOOP.finditer(token.text):
            yield from self._words_of(token, *loop.span(1), "A loop's variable.")
        section = token.keys[0]
        if section == "functions":
            yield from self._parameters(token)
        elif section == "tensors":
            yield Meaning("tensor", "name", doc="Each tensor in turn.")
        else:
            if section == "body":
                yield from self._lines(token)
            yield from self._of_sheet()
            yield Meaning("node", "name", doc="The node: its `op`, its `opset`, and the number of its `outputs`.")
        for file, document in self._shared():
            yield from _functions(file, document)
        yield from (Meaning(each.name, "function", each.signature, each.doc) for each in BUILTINS.values())
        if section == "body":
            opset = self.document.text_at("opset")
            yield from _standard_ops(int(opset) if re.fullmatch("[0-9]{1,3}", opset) else BODY_OPSET)
        yield from self._dtypes()
        yield from (Meaning(word, "word") for word in ("None", "True", "False", "unknown"))

    def defined_by(self, token: Token) -> Iterator[Meaning]:
        """What a key, or the name of a library, itself defines."""
        match token.keys:
            case (section,) if section in _SECTIONS and token.role == "key":
                yield from self._section(section)
            case ("body",) if token.role == "key":
                yield from self._lines(token)
            case ("functions",) if token.role == "key":
                yield from _functions(self.file, self.document)
            case ("dtypes",) if token.role == "key":
                yield from self._dtypes()

    def _of_sheet(self) -> Iterator[Meaning]:
        for section in ("let", "inputs", "attributes", "types"):
            yield from self._section(section)
        yield from self._type_variables()
        sets = {each.word for each in self._dtypes()}
        for token in self._input_patterns():
            for each in self._words_of(token, 0, len(token.text), "A size, which an input gives.", "inputs"):
                is_dtype = each.word in sets or (re.search(r"\d", each.word) and dtypes.canonical(each.word))
                if not is_dtype and not self._is_head(token, each) and each.word not in CONSTANTS:
                    yield each

    def _section(self, section: str) -> Iterator[Meaning]:
        document = self.document
        for key in document.keys_at(section):
            name = key.text
            if not name.isidentifier():
                continue
            written = document.text_at(section, name, "type") or document.text_at(section, name)
            if section == "types":
                written = ", ".join(each.text for each in document.values_at(section, name))
            if default := ", ".join(each.text for each in document.values_at(section, name, "default")):
                written += f" = {default}"
            doc = f"{_SECTIONS[section]} {document.text_at(section, name, 'doc')}".strip()
            yield Meaning(name, "name", f"{name}: {written}", doc, Spot(self.file, key.start, key.end), section)
        if section == "attributes":
            yield from self._standard_attributes()

    def _standard_attributes(self) -> Iterator[Meaning]:
        domain = onnx_defs.domain_name(self.document.text_at("domain"))
        for op in self.document.values_at("op"):
            for schema in onnx_defs.history(domain, op.text):
                for name, each in schema.attributes.items():
                    signature = f"{name}: {onnx_defs.name_of(each.type).lower()}"
                    yield Meaning(name, "name", signature, each.description, section="attributes")

    def _attribute_type(self, name: str) -> str:
        return self.document.text_at("attributes", name, "type") or self.document.text_at("attributes", name)

    def _tensors(self) -> list[Meaning]:
        return [*self._section("inputs"), *self._section("outputs")]

    def _input_patterns(self) -> Iterator[Token]:
        for key in self.document.keys_at("inputs"):
            for below in ((), ("type",), ("count",)):
                yield from self.document.values_at("inputs", key.text, *below)

    def _is_head(self, token: Token, word: Meaning) -> bool:
        """Whether it stands before a pattern's brackets, or as a whole pattern."""
        assert word.spot
        before = token.text[: word.spot.start - token.start]
        is_outside = before.count("[") == before.count("]") and token.keys[-1] != "count"
        return is_outside or self.file.text.startswith("[", word.spot.end)

    def _type_variables(self) -> Iterator[Meaning]:
        """Those that `types` need not declare."""
        for token in self._input_patterns():
            for each in self._words_of(token, 0, len(token.text), _SECTIONS["types"], "inputs"):
                if re.fullmatch(r"[A-Z]\d*|T\w+", each.word) and self._is_head(token, each):
                    yield each

    def _words_of(self, token: Token, start: int, end: int, doc: str, section: str = "") -> Iterator[Meaning]:
        for match in _FREE_WORD.finditer(token.text, start, end):
            if match[1] and match[1] not in ("_", "node") and not keyword.iskeyword(match[1]):
                spot = Spot(self.file, token.start + match.start(), token.start + match.end())
                yield Meaning(match[1], "name", match[1], doc, spot, section)

    def _parameters(self, token: Token) -> Iterator[Meaning]:
        for key in self.document.keys_at("functions"):
            if key.text == token.keys[1] and "(" in key.text:
                yield from self._words_of(key, key.text.index("("), len(key.text), f"A parameter of `{key.text}`.")

    def _lines(self, token: Token) -> Iterator[Meaning]:
        """A line that is named as an input is hides it only below itself."""
        inputs = {each.word for each in self._section("inputs")}
        for key in self.document.keys_at("body"):
            is_above = key.start <= token.start and token.keys != ("body", key.text)
            signature = f"{key.text}: {self.document.text_at('body', key.text)}"
            for each in self._words_of(key, 0, len(key.text), "", "body"):
                if is_above or each.word not in inputs:
                    yield replace(each, signature=signature)

    def _dtypes(self) -> Iterator[Meaning]:
        for file, document in self._shared():
            for key in document.keys_at("dtypes"):
                members = ", ".join(each.text for each in document.values_at("dtypes", key.text))
                yield Meaning(key.text, "dtype", f"{key.text}: [{members}]", "", Spot(file, key.start, key.end))
        yield from _DTYPES
        for family, dtypes_of in dtypes.FAMILIES.items():
            yield Meaning(family, "dtype", f"{family}: [{', '.join(dtypes_of)}]")

    def _shared(self) -> list[tuple[Outline, Document]]:
        """The documents whose functions and sets this one has: its file's, and the libraries that any of them uses."""
        found = [(self.file, self.document)]
        if not self.document.has("library"):
            for document in self.file.documents:
                if document is not self.document and not any(map(document.has, ("op", "core", "library"))):
                    found.append((self.file, document))
        libraries = {_library_name(*each): each for each in reversed(list(self._libraries()))}
        for _, document in found:
            found += [libraries.pop(name.text) for name in document.values_at("use") if name.text in libraries]
        return found

    def _libraries(self) -> Iterator[tuple[Outline, Document]]:
        for file in (self.file, *(other.outline for other in self.around if other.libraries)):
            yield from ((file, document) for document in file.documents if document.values_at("library"))
        yield from ((file, file.documents[0]) for file in _builtin_sets())

    def _library_meaning(self, file: Outline, document: Document) -> Meaning:
        name, spot = _library_name(file, document), Spot(file, 0, 0)
        for token in document.values_at("library"):
            spot = Spot(file, token.start, token.end)
        defined = [key.text for section in ("dtypes", "functions") for key in document.keys_at(section)]
        return Meaning(name, "library", "\n".join(defined), spot=spot)

    def _named(self, key: str) -> Iterator[tuple[Document, Token, Spot]]:
        for file in (self.file, *(other.outline for other in self.around)):
            for document in file.documents:
                yield from ((document, each, Spot(file, each.start, each.end)) for each in document.values_at(key))

    def _cores(self) -> Iterator[Meaning]:
        for document, name, spot in self._named("core"):
            yield Meaning(name.text, "library", doc=document.text_at("doc"), spot=spot)
        yield from (Meaning(name, "library") for name in builtin_index.cores())

    def _custom_ops(self) -> Iterator[Meaning]:
        for document, name, spot in self._named("op"):
            if domain := document.text_at("domain"):
                yield Meaning(f"{domain}:{name.text}", "function", doc=document.text_at("doc"), spot=spot)


_DTYPES = [Meaning(name, "dtype") for name in dtypes.CODES]


def _fields(before: str) -> Iterator[Meaning]:
    fields = kinds.TENSOR_FIELDS
    if re.search(r"\bnode\.$", before):
        fields = kinds.NODE_FIELDS
    elif re.search(r"\b\d+\.$", before):
        return
    yield from (Meaning(name, "field", f".{name}", f"It is {kind}.") for name, kind in fields.items())


def _functions(file: Outline, document: Document) -> Iterator[Meaning]:
    for key in document.keys_at("functions"):
        if name := WORD.match(key.text):
            signature = f"{key.text}: {document.text_at('functions', key.text)}"
            spot = Spot(file, key.start, key.start + name.end())
            yield Meaning(name[0], "function", signature, _comment_above(file.text, key.start), spot)


def _comment_above(text: str, offset: int) -> str:
    comment: list[str] = []
    for line in reversed(text[: text.rfind("\n", 0, offset) + 1].splitlines()):
        if not line.lstrip().startswith("#"):
            break
        comment.insert(0, line.strip().lstrip("# "))
    return " ".join(comment)


def _library_name(file: Outline, document: Document) -> str:
    """A built-in set goes by the name of its file."""
    return document.text_at("library") or Path(file.file).stem


@cache
def _builtin_sets() -> list[Outline]:
    paths = [BUILTIN / "functions" / f"{name}.yaml" for name in builtin_names()]
    return [outline(str(path), read_text(path)) for path in paths]


@cache
def _standard_ops(opset: int) -> list[Meaning]:
    found = []
    for op in sorted(set(onnx_defs.standard_ops())):
        if schema := onnx_defs.onnx_schema(onnx_defs.DEFAULT_DOMAIN, op, opset):
            arguments = [*(each.name for each in schema.inputs), *(f"{name}=…" for name in sorted(schema.attributes))]
            summary = " ".join((schema.doc or "").strip().split("\n\n")[0].split())
            found.append(Meaning(op, "function", f"{op}({', '.join(arguments)})", summary))
    return found
