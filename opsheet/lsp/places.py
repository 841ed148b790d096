"""What the JSON Schema allows at a path of a document."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from opsheet.lsp.outline import Document, Outline, Steps
from opsheet.registry.loading.check_schema import SCHEMA

_Schema: TypeAlias = dict[str, Any]
_KINDS = ("sheet", "table", "functions")  # of documents, by their names in the schema


@cache
def _definitions() -> dict[str, _Schema]:
    return json.loads(SCHEMA.read_bytes())["$defs"]


@dataclass(frozen=True, slots=True)
class Allowed:
    """All the forms that a value may have: a pattern or a mapping, one dtype or a list."""

    forms: list[_Schema]

    def is_a(self, definition: str) -> bool:
        return any(form is _definitions()[definition] for form in self.forms)

    @property
    def is_formula(self) -> bool:
        return self.is_a("formula") or self.is_a("pattern")

    @property
    def keys(self) -> dict[str, str]:
        """With what each is for."""
        fixed = [form["properties"] for form in self.forms if "properties" in form]
        return {key: each.get("description", "") for keys in reversed(fixed) for key, each in keys.items()}

    @property
    def words(self) -> list[str]:
        words = [word for form in self.forms for word in form.get("enum", ())]
        if any(form.get("type") == "boolean" for form in self.forms):
            words += ["true", "false"]
        return words

    def below(self, step: str | int) -> Allowed:
        found: list[_Schema] = []
        for form in self.forms:
            if isinstance(step, int):
                inner = form.get("items")
            else:
                inner = form.get("properties", {}).get(step, form.get("additionalProperties"))
            if isinstance(inner, dict):
                found += _forms(inner)
        if not found and self.is_formula:  # YAML would take its brackets or colons for structure.
            return Allowed([_definitions()["formula"]])
        return Allowed(found)


def _forms(schema: _Schema) -> Iterator[_Schema]:
    yield schema
    if "$ref" in schema:
        yield from _forms(_definitions()[schema["$ref"].split("/")[-1]])
    for branch in ("then", "else"):
        if branch in schema:
            yield from _forms(schema[branch])


def allowed(document: Document, path: Steps) -> Allowed:
    """A document that is only begun may still become of several kinds."""
    written = {key.text for key in document.keys_at()}
    kinds = [_definitions()[kind] for kind in _KINDS]
    shared = [len(written & kind["properties"].keys()) for kind in kinds]
    found = Allowed([kind for kind, count in zip(kinds, shared) if count == max(shared)])
    for step in path:
        found = found.below(step)
    return found


def is_ours(file: Outline) -> bool:
    """An editor sends every YAML file. One is ours if half of its keys are, or if it names an op and its tensors."""
    written = {key.text for document in file.documents for key in document.keys_at()}
    known = {key for kind in _KINDS for key in _definitions()[kind]["properties"]}
    if "op" in written and written & {"domain", "inputs", "outputs"}:
        return True
    return 2 * len(written & known) >= len(written)
