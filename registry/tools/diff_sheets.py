"""What it breaks if one sheet takes the place of another. Tensors match by position, and attributes by name."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from .. import dtypes
from ..language import ir
from ..language.formula import Formula
from ..language.pattern import BLANKS, Item, TensorForm, tensor_forms
from ..sheets.possible_dtypes import heads, port_dtypes
from ..sheets.records import Attribute, Port, Sheet
from .diff_rows import compare_rows
from .difference import Difference, Differences, about, breaking, compare_conditions, harmless, restriction
from .fingerprint import Meaning
from .implication import is_same_number

_MOST_DTYPES = 11  # that a message names


class SheetComparison:
    def __init__(self, old: Sheet, new: Sheet) -> None:
        self.old, self.new = old, new
        self.was, self.now = Meaning(old), Meaning(new)

    def differences(self) -> Differences:
        old, new = self.old, self.new
        yield from self._inputs()
        yield from self._outputs()
        before = {each.outside: each for each in old.attributes.values()}
        after = {each.outside: each for each in new.attributes.values()}
        for name in before | after:
            yield from _attribute(f"attribute `{name}`", before.get(name), after.get(name))
        yield from compare_conditions(old.require, new.require, self.was, self.now)
        for core in {**old.cores, **new.cores}:
            rows = compare_rows(old.cores.get(core, ()), new.cores.get(core, ()), self.was, self.now)
            yield from about(f"core {core}", rows)
        yield from self._body()
        if fate := self._fate(old.macs, new.macs):
            yield harmless(f"`macs` is {fate}")

    def _fate(self, old: Formula | None, new: Formula | None) -> str | None:
        """What became of a formula, in a word. None if it means what it did."""
        if self.was.formula(old) == self.now.formula(new):
            return None
        if old is None:
            return "new"
        if new is None:
            return "removed"
        return "changed"

    def _body(self) -> Differences:
        old, new = self.old, self.new
        if old.body and not new.body:
            yield breaking("the body is removed")
        elif new.body and not old.body:
            yield harmless("the body is new")
        elif old.body and (self.was.body() != self.now.body()[: len(old.outputs)] or old.opset != new.opset):
            yield breaking("the body is changed")

    def _inputs(self) -> Differences:
        yield from _order("inputs", self.old.inputs, self.new.inputs)
        for old, new in itertools.zip_longest(self.old.inputs, self.new.inputs):
            if old and new:
                yield from self._input(f"input `{new.outside}`", old, new)
            elif old:
                yield breaking(f"input `{old.outside}` is removed")
            elif new.optional:
                yield harmless(f"input `{new.outside}` is new")
            else:
                yield breaking(f"required input `{new.outside}` is new")

    def _input(self, subject: str, old: Port, new: Port) -> Differences:
        yield from about(subject, _dtypes(port_dtypes(self.old, old), port_dtypes(self.new, new)))
        if tied := _ties(new, self.new) - _ties(old, self.old):
            yield breaking(f"{subject} must now have the dtype of `{self.new.inputs[min(tied)].outside}`")
        yield from self._input_shape(subject, old, new)
        yield from restriction(subject, "required", not old.optional, not new.optional)
        yield from restriction(subject, "static", old.static, new.static)
        # In torch a scalar is a number and not a tensor, so callers break either way.
        if new.scalar and not old.scalar:
            yield breaking(f"{subject} is now a scalar")
        elif old.scalar and not new.scalar:
            yield breaking(f"{subject} is no longer a scalar")
        yield from self._list(subject, old, new, self.old.inputs, self.new.inputs)
        if old.variadic is not None and new.variadic is not None:
            lost = set(map(self.was.names.get, old.variadic)) - set(map(self.now.names.get, new.variadic))
            if lost:
                yield breaking(f"the tensors of {subject} must now agree in {len(lost)} more of their dims")
        yield from _layout(subject, old, new)

    def _input_shape(self, subject: str, old: Port, new: Port) -> Differences:
        before, after = self.was.shapes(old.pattern.form), self.now.shapes(new.pattern.form)
        takes_any = _takes_any_shape(new, self.new)
        if before == after or (takes_any and _takes_any_shape(old, self.old)):
            return
        is_wider = takes_any or set(before) <= set(after) or self._only_frees_dims(old, new)
        yield Difference(not is_wider, f"{subject} is now {new.pattern}, and was {old.pattern}")

    def _only_frees_dims(self, old: Port, new: Port) -> bool:
        """As `T[n, c]` does to `T[n, 3]`."""
        pairs = _item_pairs(old, new)
        names = [item.name for port in self.new.inputs for item in _items(port)]

        def is_free(item: Item) -> bool:
            return item.name in BLANKS or (item.name in self.new.bound and names.count(item.name) == 1)

        return bool(pairs) and all(
            self.was.formula(before.formula) == self.now.formula(after.formula)
            or (isinstance(before.formula.tree, ir.Constant) and is_free(after))
            for before, after in pairs
        )

    def _list(self, subject: str, old: Port, new: Port, olds: Sequence[Port], news: Sequence[Port]) -> Differences:
        """`olds` and `news` are all the tensors of its side."""
        if old.variadic is None and new.variadic is not None:
            yield harmless(f"{subject} is now variadic")
        elif old.variadic is not None and new.variadic is None:
            yield breaking(f"{subject} is no longer variadic")
            return
        if fate := self._fate(_count(old), _count(new)):
            is_laxer = new.count is None and not _is_ambiguous(news)
            yield Difference(not is_laxer and not _is_ambiguous(olds), f"the `count` of {subject} is {fate}")

    def _outputs(self) -> Differences:
        yield from _order("outputs", self.old.outputs, self.new.outputs)
        for old, new in itertools.zip_longest(self.old.outputs, self.new.outputs):
            if old and new:
                yield from self._output(f"output `{new.outside}`", old, new)
            elif old:
                yield breaking(f"output `{old.outside}` is removed")
            else:
                yield harmless(f"output `{new.outside}` is new")

    def _output(self, subject: str, old: Port, new: Port) -> Differences:
        if self.was.names.get(old.updates or "") == self.now.names.get(new.updates or ""):
            yield from self._output_dtype(subject, old, new)
            yield from self._output_shape(subject, old, new)
        elif new.updates:
            yield breaking(f"{subject} now updates `{new.updates}`")
        else:
            yield breaking(f"{subject} no longer updates `{old.updates}`")
        for key in ("rank", "value", "ramp", "length"):
            before = getattr(old, key)
            if fate := self._fate(before, getattr(new, key)):
                yield Difference(before is not None, f"the `{key}` of {subject} is {fate}")
        yield from self._list(subject, old, new, self.old.outputs, self.new.outputs)
        yield from _layout(subject, old, new)

    def _output_dtype(self, subject: str, old: Port, new: Port) -> Differences:
        before, after = port_dtypes(self.old, old), port_dtypes(self.new, new)
        is_fixed = len(before) == len(after) == 1
        if is_fixed and before == after:
            return
        if self.was.heads(tensor_forms(old.pattern)) != self.now.heads(tensor_forms(new.pattern)):
            yield breaking(f"the dtype of {subject} is changed{_how(old, new)}")
        elif is_fixed:
            yield breaking(f"the dtype of {subject} is now {after[0]}, and was {before[0]}")

    def _output_shape(self, subject: str, old: Port, new: Port) -> Differences:
        before, after = self.was.shapes(old.pattern.form), self.now.shapes(new.pattern.form)
        if before == after or self._has_same_dims(old, new):
            return
        if before == ["any"]:
            yield harmless(f"the shape of {subject} is new{_how(old, new)}")
        else:
            yield breaking(f"the shape of {subject} is changed{_how(old, new)}")

    def _has_same_dims(self, old: Port, new: Port) -> bool:
        """Though they are written in another way."""
        pairs = _item_pairs(old, new)
        return bool(pairs) and all(is_same_number(b.formula, self.now, a.formula, self.was) for a, b in pairs)


def _items(port: Port) -> list[Item]:
    return [item for form in tensor_forms(port.pattern) for item in form.items or ()]


def _item_pairs(old: Port, new: Port) -> list[tuple[Item, Item]]:
    """Empty unless both patterns are one list of dims, with their stars in the same places and no `@`."""
    if not all(isinstance(port.pattern.form, TensorForm) for port in (old, new)):
        return []
    before, after = _items(old), _items(new)
    if [item.star for item in before] != [item.star for item in after] or any(item.axis for item in before + after):
        return []
    return list(zip(before, after))


def _how(old: Port, new: Port) -> str:
    if old.pattern.text == new.pattern.text:
        return ", by a formula that it uses"
    return f": it is now {new.pattern}, and was {old.pattern}"


def _order(side: str, old: Sequence[Port], new: Sequence[Port]) -> Differences:
    names = [port.outside for port in new]
    if any(port.outside != name and port.outside in names for port, name in zip(old, names)):
        yield breaking(f"the {side} are now in the order {', '.join(names)}")


def _dtypes(before: Sequence[str], after: Sequence[str]) -> Differences:
    """No dtypes means all."""
    before, after = before or list(dtypes.CODES), after or list(dtypes.CODES)
    lost = [name for name in before if name not in after]
    gained = [name for name in after if name not in before]
    if len(lost) > _MOST_DTYPES:
        yield breaking(f"now takes only {', '.join(after)}")
    elif lost:
        yield breaking(f"no longer takes {', '.join(lost)}")
    if len(gained) > _MOST_DTYPES:
        yield harmless("now takes more dtypes")
    elif gained:
        yield harmless(f"now takes {', '.join(gained)}")


def _layout(subject: str, old: Port, new: Port) -> Differences:
    if new.layout and new.layout != old.layout:
        yield breaking(f"the layout of {subject} is now {new.layout}, and was {old.layout or 'any'}")
    elif old.layout and not new.layout:
        yield harmless(f"{subject} no longer has the layout {old.layout}")


def _count(port: Port) -> Formula | None:
    if port.count is None:
        return None
    return port.count.formula


def _is_ambiguous(ports: Sequence[Port]) -> bool:
    """Whether several lists lack a `count`."""
    return len([port for port in ports if port.variadic is not None and not port.count]) > 1


def _earlier(port: Port, sheet: Sheet) -> Sequence[Port]:
    return sheet.inputs[: sheet.inputs.index(port)]


def _takes_any_shape(port: Port, sheet: Sheet) -> bool:
    """Whether it is `T`, `T[*_]`, or `T[*s]` with a name that no earlier input has."""
    forms = [form for other in _earlier(port, sheet) for form in tensor_forms(other.pattern)]
    free = {"_", *sheet.bound} - {item.name for form in forms for item in form.items or ()}
    for form in tensor_forms(port.pattern):
        if form.items is None or (len(form.items) == 1 and form.items[0].star and form.items[0].name in free):
            return True
    return False


def _ties(port: Port, sheet: Sheet) -> set[int]:
    """The earlier inputs that share a type variable of several dtypes with this one."""
    own = {head for head in heads(port) if head in sheet.bound and len(sheet.types.get(head, ())) != 1}
    return {index for index, other in enumerate(_earlier(port, sheet)) if own.intersection(heads(other))}


def _attribute(subject: str, old: Attribute | None, new: Attribute | None) -> Differences:
    if new is None:
        yield breaking(f"{subject} is removed")
    elif old is not None:
        yield from _changed_attribute(subject, old, new)
    elif new.required:
        yield breaking(f"required {subject} is new")
    else:
        yield harmless(f"{subject} is new")


def _changed_attribute(subject: str, old: Attribute, new: Attribute) -> Differences:
    if old.type != new.type:
        yield breaking(f"{subject} is now of type {new.type}, and was {old.type}")
    yield from restriction(subject, "required", old.required, new.required)
    has_same_default = old.default == new.default or repr(old.default) == repr(new.default)  # NaN equals nothing.
    if old.required == new.required and not has_same_default:
        yield breaking(f"the default of {subject} is now {new.default!r}, and was {old.default!r}")
    if not _has_all_choices(new, old):
        yield breaking(f"{subject} now takes only {', '.join(map(str, new.choices or ()))}")
    elif not _has_all_choices(old, new):
        yield harmless(f"{subject} takes more values")


def _has_all_choices(attribute: Attribute, other: Attribute) -> bool:
    if not attribute.choices:
        return True
    if not other.choices:
        return False
    return all(choice in attribute.choices for choice in other.choices)
