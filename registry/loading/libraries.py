"""Functions and named sets of dtypes: those that a file defines, and those that it takes from libraries with `use`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, an_error, followed_by, has_errors, suggestion
from ..language.namespaces import FunctionNames, FunctionSource, Library
from ..language.scope import CONSTANTS
from ..text import yaml_reader
from ..text.located import Fields, Text
from .builtin_files import BUILTIN


@dataclass(slots=True)
class _Shelved:
    """A `library` document. It is read when it is first used, and its faults go to the report of its own file."""

    document: Fields
    report: list[Diagnostic]
    is_sound: bool
    library: Library | None = None


@dataclass(slots=True)
class Shelf:
    """The libraries that `use` can name: those of the files being read, then `outer`, then the built-in sets."""

    outer: Mapping[str, Library] = field(default_factory=dict)
    _shelved: dict[str, _Shelved] = field(default_factory=dict)
    _reading: list[str] = field(default_factory=list)

    def put(self, document: Fields, report: list[Diagnostic], is_sound: bool) -> None:
        """Of two libraries of one name, the first stays."""
        name = document["library"]
        if name in builtin_names():
            cause = f"`{name}` is the name of a built-in set of functions"
            report.append(an_error("duplicate", cause, name.place, help="Choose another.", library=str(name)))
        else:
            self._shelved.setdefault(str(name), _Shelved(document, report, is_sound))

    def read(self, document: Fields) -> Library | None:
        """What a `library` document defines and uses. None if it is at fault, or if another has taken its name."""
        shelved = self._shelved.get(document["library"])
        if shelved is None or shelved.document is not document:
            return None
        if shelved.library is None:
            library, found = Library(), list[Diagnostic]()
            self._reading.append(str(document["library"]))
            self.add(document, library, found)
            self._reading.pop()
            check_functions(library, found)
            shelved.report += found
            shelved.library, shelved.is_sound = library, shelved.is_sound and not has_errors(found)
        if not shelved.is_sound:
            return None
        return shelved.library

    def add(self, document: Fields, library: Library, report: list[Diagnostic]) -> None:
        """Gives `library` what the document uses and defines."""
        for name in document.get("use", ()):
            if used := self._find(name, report):
                merge(used, library, name, report)
        for name, listed in document.get("dtypes", {}).items():
            _add_dtype_set(name, listed, library, report)
        for heading in document.get("functions", ()):
            _add_function(heading, document["functions"].text(heading), library, report)

    def _find(self, name: Text, report: list[Diagnostic]) -> Library | None:
        if name in self._reading:
            cause = f"libraries use each other in a circle: {' → '.join([*self._reading, name])}"
            report.append(an_error("circular", cause, name.place, help="Remove one `use`.", library=str(name)))
        elif name in self._shelved:
            document = self._shelved[name].document
            if library := self.read(document):
                return library
            cause = f"the library `{name}` has a fault"
            report.append(an_error("broken-library", cause, name.place, help=f"Mend it, at {document.place}."))
        elif name in self.outer:
            return self.outer[name]
        elif name in builtin_names():
            return _builtin_set(str(name))
        else:
            known = suggestion(name, [*self._shelved, *self.outer, *builtin_names()])
            help = followed_by(known, "If it is your own, load its file too: give its folder, or add --ops.")
            cause = f"there is no library or built-in set of functions `{name}`"
            report.append(an_error("unknown-name", cause, name.place, help=help, library=str(name)))
        return None


def merge(used: Library, library: Library, name: Text, report: list[Diagnostic]) -> None:
    """Adds all of `used`, which `name` names, to `library`."""
    clashes = [f"{key}()" for key, each in used.functions.items() if library.functions.setdefault(key, each) != each]
    clashes += [key for key, each in used.dtype_sets.items() if library.dtype_sets.setdefault(key, each) != each]
    if name in builtin_names():  # Format 1 lets a built-in set replace a function that was defined before its `use`.
        library.functions.update(used.functions)
    elif clashes:
        cause = f"`{name}` defines `{clashes[0]}`, which this file has already"
        report.append(an_error("duplicate", cause, name.place, help="Rename one.", library=str(name)))


def check_functions(library: Library, report: list[Diagnostic]) -> None:
    """Finds the faults of the library's own functions, whether or not anything calls them."""
    names = FunctionNames(library, report)
    for name, source in library.functions.items():
        if source.library is library:
            names.find_function(name)


def read_dtypes(listed: Text | list[Text], library: Library, report: list[Diagnostic]) -> tuple[str, ...]:
    """From one word or several. Each is a dtype, a family or a named set."""
    found: list[str] = []
    for word in listed if isinstance(listed, list) else [listed]:
        if name := dtypes.canonical(word):
            found.append(name)
        elif members := library.dtype_sets.get(word) or dtypes.FAMILIES.get(word.lower()):
            found += members
        else:
            help = suggestion(word, [*dtypes.CODES, *dtypes.FAMILIES, *library.dtype_sets])
            report.append(an_error("unknown-dtype", f"`{word}` is no dtype", word.place, help=help, dtype=str(word)))
    return tuple(dict.fromkeys(found))


def _add_dtype_set(name: Text, listed: Text | list[Text], library: Library, report: list[Diagnostic]) -> None:
    if dtypes.canonical(name) or name.lower() in CONSTANTS:
        cause = f"`{name}` already means {dtypes.canonical(name) or 'something'} in a sheet, so no set can take it"
        report.append(an_error("duplicate", cause, name.place, help="Choose another name.", name=str(name)))
    elif name in library.dtype_sets:
        cause = f"the set `{name}` is defined twice"
        report.append(an_error("duplicate", cause, name.place, help="Rename one.", name=str(name)))
    else:
        library.dtype_sets[str(name)] = read_dtypes(listed, library, report)


def _add_function(heading: Text, text: Text, library: Library, report: list[Diagnostic]) -> None:
    match = re.fullmatch(r"\s*(\w+)\s*\(([\w\s,]*)\)\s*", heading)
    parameters = tuple(re.findall(r"\w+", match[2])) if match else ()
    if not match or len(set(parameters)) < len(parameters):
        cause = f"`{heading}` is no heading of a function"
        report.append(an_error("syntax", cause, heading.place, help="Write it as half(n, up)."))
    elif (name := match[1]) in library.functions:
        cause = f"the function `{name}` is also defined at {library.functions[name].tree.span.place}"
        report.append(an_error("duplicate", cause, heading.place, help="Rename one.", name=name))
    else:
        library.functions[name] = FunctionSource(name, parameters, FunctionNames(library, report).parse(text), library)


@cache
def builtin_names() -> list[str]:
    return sorted(path.stem for path in (BUILTIN / "functions").glob("*.yaml"))


def builtin_sets() -> dict[str, Library]:
    return {name: _builtin_set(name) for name in builtin_names()}


@cache
def _builtin_set(name: str) -> Library:
    path = BUILTIN / "functions" / f"{name}.yaml"
    library, report = Library(), list[Diagnostic]()
    for document in yaml_reader.parse(yaml_reader.read_text(path), str(path), report):
        Shelf().add(document, library, report)
    if report:
        raise OpsheetError(*report)
    return library
