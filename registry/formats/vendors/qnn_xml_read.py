"""Reading QNN's op-package XML. qnn_xml_write.py writes it."""

from __future__ import annotations

import re
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers import expat

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ... import dtypes
from ...diagnostics import Place, fault, suggest
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Slot,
    Use,
    Variant,
    carried,
    malformed,
    typed_default,
    unique,
)

NAME = "qnn-xml"
PREFIX = "QNN_DATATYPE_"
SPECIFIC = "BACKEND_SPECIFIC"
DTYPES = {
    **{f"FLOAT_{bits}": Option(f"float{bits}") for bits in (32, 16, 64)},
    **{name.upper().replace("INT", "INT_"): Option(name) for name in dtypes.FAMILIES["integer"]},
    "BOOL_8": Option("bool"),
    "STRING": Option("string"),
    **{f"UFIXED_POINT_{bits}": Option(f"uint{bits}", True) for bits in (4, 8, 16, 32)},
    **{f"SFIXED_POINT_{bits}": Option(f"int{bits}", True) for bits in (4, 8, 16, 32)},
}
_SPELLINGS = DTYPES | {f"FIXED_{bits}": Option(f"uint{bits}", True) for bits in (4, 8, 16)}
RANKS = {"SCALAR": 0, "1D": 1, "2D": 2, "3D": 3, "4D": 4, "ND": None}
PARAMETER_DTYPES = {"int": "INT_32", "float": "FLOAT_32", "string": "STRING", "bool": "BOOL_8", "tensor": "FLOAT_32"}
_TENSOR = "Name Description Mandatory Constraint Datatype Shape Default Repeated IsStaticTensor Enumeration"
_CHILDREN = {
    "OpDefCollection": "OpDefList SupplementalOpDefList",
    "OpDefList": "OpDef",
    "OpDef": "Name Description Reference Input Output Parameter UseDefaultTranslation SupportedBackend",
    "SupplementalOpDefList": "SupportedOps SupplementalOpDef",
    "SupplementalOpDef": "Name Input Output Parameter",
    "Shape": "Rank Layout Text",
    **dict.fromkeys(("Input", "Output", "Parameter"), f"{_TENSOR} OnlyDefaultSupported"),
}


class Node(Element):
    """An element that knows its line."""

    place: Place

    def all(self, path: str) -> list[Any]:
        return self.findall(path)

    def word(self, path: str = ".", *, required: bool = False) -> str:
        text = " ".join((self.findtext(path) or "").split())
        if required and not text:
            raise malformed(f"<{self.tag}> has no <{path}>\nAdd it to the element that starts here.", self.place)
        return text

    def flag(self, path: str, *, default: bool = False) -> bool:
        value = typed_default(self.word(path) or default, "bool")
        if value is None:
            raise malformed(f"<{path}> must be true or false, not `{self.word(path):.60}`", self.place)
        return value


def parse(data: bytes, file: str) -> Node:
    def node(tag: str, attributes: dict[str, str]) -> Node:
        made = Node(tag.rpartition("}")[2], {key: value for key, value in attributes.items() if "}" not in key})
        made.place = Place(file, parser.parser.CurrentLineNumber)
        return made

    parser: Any = DefusedXMLParser(target=TreeBuilder(element_factory=node))
    try:
        parser.feed(data)
        return parser.close()
    except DefusedXmlException as error:
        message = "this XML declares entities, which are not read\nWrite their text in place, and drop the DOCTYPE."
        raise fault("xml-entities", message, Place(file, parser.parser.CurrentLineNumber)) from error
    except ParseError as error:
        line, column = error.position
        raise malformed(f"this is not XML: {expat.ErrorString(error.code)}", Place(file, line, column + 1)) from error
    except (LookupError, ValueError) as error:
        raise malformed(
            f"can't read the encoding that the XML declares: {error}\nUse UTF-8.", Place(file, 1)
        ) from error


def read(root: Node, notes: Notes) -> list[Definition]:
    if root.tag != "OpDefCollection":
        message = f"the root element is <{root.tag}>, but that of a QNN op package is <OpDefCollection>"
        raise fault("not-a-definition", message, root.place)
    ops = [_read_op(op, root) for op in root.all("OpDefList/OpDef")]
    if not ops:
        raise malformed("this package has no <OpDef> in an <OpDefList>", root.place)
    for parent in root.iter():
        known = _CHILDREN.get(parent.tag, "").split()
        for child in parent:
            if known and child.tag not in known:
                line = child.place.line  # type: ignore[attr-defined]
                notes.add(
                    "import-skipped", ops[0], f"<{child.tag}> in line {line} is not known{suggest(child.tag, known)}"
                )
    names = [op.op for op in ops]
    for name in root.all("*/SupplementalOpDef/Name") + root.all("*/SupportedOps/OpName"):
        if name.word() not in names:
            message = f"line {name.place.line} names `{name.word()}`, which the file does not define"
            notes.add("import-skipped", ops[0], message + suggest(name.word(), names))
    return ops


def _read_op(op: Node, root: Node) -> Definition:
    name = op.word("Name", required=True)
    if not op.all("Output"):
        raise malformed(f"`{name}` has no <Output>", op.place)
    backends: dict[str, list[Node]] = {item.word().upper(): [] for item in op.all("SupportedBackend") if item.word()}
    for extra in root.all("SupplementalOpDefList"):
        if not (backend := extra.get("Backend", "").strip().upper()):
            raise malformed("<SupplementalOpDefList> has no `Backend`", extra.place)
        own = [item for item in extra.all("SupplementalOpDef") if item.word("Name") == name]
        if own or name in [item.word() for item in extra.all("SupportedOps/OpName")]:
            backends.setdefault(backend, []).extend(own)
    if odd := [backend for backend in backends if not re.fullmatch(r"[\w.-]+", backend)]:
        raise malformed(f"`{odd[0]:.60}` is no name of a backend\nName one in each element, such as HTP.", op.place)
    kept = {
        "package": {key: value for key, value in root.attrib.items() if key != "Domain"},
        "Code": op.word("Description/Code"),
        "Reference": [dict(item.attrib) for item in op.all("Reference")],
        "UseDefaultTranslation": op.flag("UseDefaultTranslation") or None,
    }
    supplements = [item for items in backends.values() for item in items]
    return Definition(
        name,
        root.get("Domain"),
        tuple(map(_read_slot, op.all("Input"))),
        tuple(map(_read_slot, op.all("Output"))),
        tuple(_read_parameter(item, supplements) for item in op.all("Parameter")),
        tuple(_read_variant(op, backend, own) for backend, own in (backends or {"": []}).items()),
        op.place,
        op.word("Description/Content"),
        carried(NAME, kept),
    )


def _versions(tensor: Node, supplements: list[Node]) -> list[Node]:
    """What the supplements say of a tensor, and then the tensor itself."""
    found = (item for supplement in supplements for item in supplement.all(tensor.tag))
    return [*(item for item in found if item.word("Name") == tensor.word("Name")), tensor]


def _options(versions: list[Node], backend: str) -> tuple[Option, ...]:
    for version in versions:
        items = [item for item in version.all("Datatype") if item.word().upper() != SPECIFIC]
        for item in items:
            if (word := item.word().upper().removeprefix(PREFIX)) not in _SPELLINGS:
                raise malformed(f"`{item.word():.60}` is not a QNN dtype{suggest(word, DTYPES)}", item.place)
        if items:
            return tuple(unique(_SPELLINGS[item.word().upper().removeprefix(PREFIX)] for item in items))
    message = (
        f"`{versions[-1].word('Name')}` has no dtype{f' on {backend}' if backend else ''}\n"
        "Give it a <Datatype>, here or in the backend's <SupplementalOpDef>."
    )
    raise malformed(message, versions[-1].place)


def _rank(tensor: Node) -> int | None:
    word = tensor.word("Shape/Rank").upper() or "ND"
    if word not in RANKS:
        message = f"`{word:.60}` is not a <Rank>\nChoose from: {', '.join(RANKS)}."
        raise malformed(message, tensor.all("Shape/Rank")[0].place)
    return RANKS[word]


def _read_variant(op: Node, backend: str, supplements: list[Node]) -> Variant:
    names = [(item.tag, item.word("Name")) for item in op.all("*")]
    for item in (item for supplement in supplements for item in supplement.all("*[Name]")):
        if (item.tag, item.word("Name")) not in names:
            known = [name for tag, name in names if tag == item.tag]
            message = f"`{op.word('Name')}` has no <{item.tag}> named `{item.word('Name')}`"
            raise malformed(message + suggest(item.word("Name"), known), item.place)
    uses = []
    for tensor in op.all("Input") + op.all("Output"):
        versions = _versions(tensor, supplements)
        layouts = (item.word("Shape/Layout") for item in versions)
        layout = next((word for word in layouts if word not in ("", "UNDEFINED", SPECIFIC)), None)
        uses.append(Use(_options(versions, backend), layout, _rank(tensor), tensor.flag("IsStaticTensor")))
    fixed = [
        item.word("Name")
        for item in op.all("Parameter")
        if any(version.flag("OnlyDefaultSupported") for version in _versions(item, supplements))
    ]
    return Variant(f"qnn/{backend.lower()}" if backend else None, tuple(uses), tuple(fixed))


def _kept(tensor: Node) -> dict[str, Any]:
    return {
        "Code": tensor.word("Description/Code"),
        "Constraint": [dict(item.attrib) | {"text": item.word()} for item in tensor.all("Constraint")],
        "Text": tensor.word("Shape/Text"),
        "Default": tensor.word("Default"),
    }


def _read_slot(tensor: Node) -> Slot:
    optional = not tensor.flag("Mandatory", default=True)
    doc = tensor.word("Description/Content")
    return Slot(tensor.word("Name"), optional, tensor.flag("Repeated"), doc, carried(NAME, _kept(tensor)))


def _read_parameter(item: Node, supplements: list[Node]) -> Parameter:
    options = _options([item, *_versions(item, supplements)], "")
    dtype, rank = options[0].dtype, _rank(item)
    kind = dtype if dtype in ("bool", "string") else "float" if "float" in dtype or options[0].quantised else "int"
    kind = kind if rank == 0 else f"{'int' if kind == 'bool' else kind}s" if rank == 1 else "tensor"
    required = item.flag("Mandatory", default=True)
    enum = [entry.word() for entry in item.all("Enumeration/Enum")]
    text = item.word("Default")
    default = None if required or not text else enum.index(text) if text in enum and kind == "int" else text
    default = None if default is None else typed_default(default, kind)
    choices = tuple(range(len(enum)) if kind == "int" else enum if kind == "string" else ()) or None
    if choices and default not in choices:
        default = None
    names = [next(name for name, known in DTYPES.items() if known == option) for option in options]
    kept = _kept(item) | {
        "Default": text if default is None else None,
        "Datatype": None if names == [PARAMETER_DTYPES[kind.removesuffix("s")]] else names,
        "Rank": item.word("Shape/Rank").upper() if kind == "tensor" and rank else None,
        "Layout": item.word("Shape/Layout"),
        "Enumeration": enum,
    }
    doc = item.word("Description/Content")
    return Parameter(item.word("Name", required=True), kind, required, default, choices, doc, carried(NAME, kept))
