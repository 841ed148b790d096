"""Reading QNN's op-package XML. qnn_xml_write.py writes it."""

from __future__ import annotations

import re
from typing import cast
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers import expat

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from ... import dtypes
from ...diagnostics import Place, a_warning, fault, suggestion
from .definition import (
    Definition,
    Notes,
    Option,
    Parameter,
    Use,
    Variant,
    VendorTensor,
    carried,
    malformed,
    note_foreign_layouts,
    on_core,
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
LAYOUTS = ("NHWC", "NCHW", "NHCW", "NONTRIVIAL", "UNDEFINED")  # Qualcomm's guide spells the second as the third.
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


class XmlElement(Element):
    """An element that knows its line."""

    place: Place

    def all(self, path: str) -> list[XmlElement]:
        return cast(list[XmlElement], self.findall(path))

    def word(self, path: str = ".", *, required: bool = False) -> str:
        text = " ".join((self.findtext(path) or "").split())
        if required and not text:
            help = "Add it to the element that starts here."
            raise malformed(f"<{self.tag}> has no <{path}>", self.place, help=help, element=self.tag, child=path)
        return text

    def flag(self, path: str, *, default: bool = False) -> bool:
        value = typed_default(self.word(path) or default, "bool")
        if not isinstance(value, bool):
            raise malformed(f"<{path}> must be true or false, not `{self.word(path):.60}`", self.place, element=path)
        return value


def parse(data: bytes, file: str) -> XmlElement:
    def here() -> Place:
        return Place(file, parser.parser.CurrentLineNumber)

    def element(tag: str, attributes: dict[str, str]) -> XmlElement:
        """Without namespaces."""
        made = XmlElement(tag.rpartition("}")[2], {key: value for key, value in attributes.items() if "}" not in key})
        made.place = here()
        return made

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    try:
        parser.feed(data)
        return cast(XmlElement, parser.close())
    except DefusedXmlException as error:
        help = "Write their text in place, and drop the DOCTYPE."
        raise fault("xml-entities", "this XML declares entities, which are not read", here(), help=help) from error
    except ParseError as error:
        line, column = error.position
        reason = str(expat.ErrorString(error.code))
        raise malformed(f"this is not XML: {reason}", Place(file, line, column + 1), reason=reason) from error
    except (LookupError, ValueError) as error:
        cause = f"can't read the encoding that the XML declares: {error}"
        raise malformed(cause, Place(file, 1), help="Use UTF-8.", reason=str(error)) from error


def read(root: XmlElement, notes: Notes) -> list[Definition]:
    if root.tag != "OpDefCollection":
        cause = f"the root element is <{root.tag}>, but that of a QNN op package is <OpDefCollection>"
        raise fault("not-a-definition", cause, root.place, element=root.tag)
    elements = root.all("OpDefList/OpDef")
    if not elements:
        raise malformed("this package has no <OpDef> in an <OpDefList>", root.place)
    ops = []
    for element in elements:
        with notes.leaving_out_if_faulty(element.word("Name")):
            ops.append(_read_op(element, root))
            note_foreign_layouts("import-doubtful", ops[-1], LAYOUTS, "QNN", notes)
    for parent in [root, *root.all(".//*")]:
        known = _CHILDREN.get(parent.tag, "").split()
        for child in parent.all("*"):
            if known and child.tag not in known:
                cause, help = f"<{child.tag}> is not known", suggestion(child.tag, known)
                notes.append(a_warning("import-skipped", cause, child.place, help=help, element=child.tag))
    names = [element.word("Name") for element in elements]
    for mention in root.all("*/SupplementalOpDef/Name") + root.all("*/SupportedOps/OpName"):
        if (name := mention.word()) not in names:
            cause = f"the file does not define `{name}`"
            notes.append(a_warning("import-skipped", cause, mention.place, help=suggestion(name, names), name=name))
    return ops


def _read_op(op: XmlElement, root: XmlElement) -> Definition:
    name = op.word("Name", required=True)
    if not op.all("Output"):
        raise malformed(f"`{name}` has no <Output>", op.place, op=name)
    backends: dict[str, list[XmlElement]] = {
        item.word().upper(): [] for item in op.all("SupportedBackend") if item.word()
    }
    for extra in root.all("SupplementalOpDefList"):
        if not (backend := extra.get("Backend", "").strip().upper()):
            raise malformed("<SupplementalOpDefList> has no `Backend`", extra.place)
        own = [item for item in extra.all("SupplementalOpDef") if item.word("Name") == name]
        if own or name in [item.word() for item in extra.all("SupportedOps/OpName")]:
            backends.setdefault(backend, []).extend(own)
    if odd := [backend for backend in backends if not re.fullmatch(r"[\w.-]+", backend)]:
        help = "Name one in each element, such as HTP."
        raise malformed(f"`{odd[0]:.60}` is no name of a backend", op.place, help=help, backend=odd[0])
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


def _versions(tensor: XmlElement, supplements: list[XmlElement]) -> list[XmlElement]:
    """What the supplements say of a tensor, and then the tensor itself."""
    found = (item for supplement in supplements for item in supplement.all(tensor.tag))
    return [*(item for item in found if item.word("Name") == tensor.word("Name")), tensor]


def _options(versions: list[XmlElement], backend: str) -> tuple[Option, ...]:
    """The dtypes of the first version that lists some."""
    for version in versions:
        items = [item for item in version.all("Datatype") if item.word().upper() != SPECIFIC]
        for item in items:
            if (word := item.word().upper().removeprefix(PREFIX)) not in _SPELLINGS:
                cause = f"`{item.word():.60}` is not a QNN dtype"
                raise malformed(cause, item.place, help=suggestion(word, DTYPES), value=item.word())
        if items:
            return tuple(unique(_SPELLINGS[item.word().upper().removeprefix(PREFIX)] for item in items))
    name = versions[-1].word("Name")
    help = "Give it a <Datatype>, here or in the backend's <SupplementalOpDef>."
    raise malformed(f"`{name}` has no dtype{on_core(backend)}", versions[-1].place, help=help, tensor=name)


def _rank(tensor: XmlElement) -> int | None:
    word = tensor.word("Shape/Rank").upper() or "ND"
    if word not in RANKS:
        help = f"Choose from: {', '.join(RANKS)}."
        raise malformed(f"`{word:.60}` is not a <Rank>", tensor.all("Shape/Rank")[0].place, help=help, value=word)
    return RANKS[word]


def _read_variant(op: XmlElement, backend: str, supplements: list[XmlElement]) -> Variant:
    for item in (item for supplement in supplements for item in supplement.all("*[Name]")):
        name = item.word("Name")
        known = [own.word("Name") for own in op.all("*") if own.tag == item.tag]
        if name not in known:
            cause = f"`{op.word('Name')}` has no <{item.tag}> named `{name}`"
            raise malformed(cause, item.place, help=suggestion(name, known), op=op.word("Name"), name=name)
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
    core = None
    if backend:
        core = f"qnn/{backend.lower()}"
    return Variant(core, tuple(uses), tuple(fixed))


def _kept(tensor: XmlElement) -> dict[str, object]:
    return {
        "Code": tensor.word("Description/Code"),
        "Constraint": [dict(item.attrib) | {"text": item.word()} for item in tensor.all("Constraint")],
        "Text": tensor.word("Shape/Text"),
        "Default": tensor.word("Default"),
    }


def _read_slot(tensor: XmlElement) -> VendorTensor:
    optional = not tensor.flag("Mandatory", default=True)
    doc = tensor.word("Description/Content")
    return VendorTensor(tensor.word("Name"), optional, tensor.flag("Repeated"), doc, carried(NAME, _kept(tensor)))


def _attribute_type(option: Option, rank: int | None) -> str:
    kind = "int"
    if option.dtype in ("bool", "string"):
        kind = option.dtype
    elif "float" in option.dtype or option.quantised:
        kind = "float"
    if rank == 0:
        return kind
    if rank != 1:
        return "tensor"
    if kind == "bool":
        return "ints"
    return f"{kind}s"


def _read_parameter(item: XmlElement, supplements: list[XmlElement]) -> Parameter:
    """An <Enumeration> gives the choices: its names for a string, and their positions for an int."""
    options = _options([item, *_versions(item, supplements)], "")
    rank = _rank(item)
    kind = _attribute_type(options[0], rank)
    required = item.flag("Mandatory", default=True)
    enum = [entry.word() for entry in item.all("Enumeration/Enum")]
    choices: tuple[object, ...] | None = None
    if enum and kind == "int":
        choices = tuple(range(len(enum)))
    elif enum and kind == "string":
        choices = tuple(enum)
    text = item.word("Default")
    default = None
    if text and not required:
        default = typed_default(text, kind)
        if kind == "int" and text in enum:
            default = enum.index(text)
    if choices and default not in choices:
        default = None
    kept = _kept(item)
    if default is not None:
        del kept["Default"]
    names = [next(name for name, known in DTYPES.items() if known == option) for option in options]
    if names != [PARAMETER_DTYPES[kind.removesuffix("s")]]:
        kept["Datatype"] = names
    if kind == "tensor" and rank:
        kept["Rank"] = item.word("Shape/Rank").upper()
    kept |= {"Layout": item.word("Shape/Layout"), "Enumeration": enum}
    doc = item.word("Description/Content")
    return Parameter(item.word("Name", required=True), kind, required, default, choices, doc, carried(NAME, kept))
