"""What a change to sheets breaks, and what it only adds."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .. import dtypes
from ..language.pattern import tensor_forms
from ..loading.catalog import Catalog
from ..onnx_defs import ANY_DOMAIN
from ..sheets.records import Attribute, Condition, CoreTable, Port, Row, Sheet
from ..sheets.signature import port_dtypes
from .fingerprint import Meaning

Found = Iterator[tuple[bool, str]]  # whether it breaks, and what it is
_MOST_COMBINATIONS = 20_000


@dataclass(frozen=True, slots=True)
class Change:
    breaks: bool
    subject: str
    message: str


def diff(old: Catalog, new: Catalog) -> list[Change]:
    changes = []
    before, after = _by_name(old), _by_name(new)
    for name, versions in before.items():
        rivals, subject = after.get(name) or after.get((ANY_DOMAIN, name[1]), []), ":".join(name)
        for sheet in versions:
            own = name[0] == sheet.domain and name[1] in sheet.ops
            heir = max((each for each in rivals if each.since <= sheet.since), key=lambda s: s.since, default=None)
            if heir is None:
                gone = f"now starts at version {min(s.since for s in rivals)}" if rivals else "is removed"
                changes.append(Change(True, subject, f"the {'op' if own else 'alias'} {gone}"))
            elif own or (heir.domain, heir.ops) != (sheet.domain, sheet.ops):
                label = subject + (f" (since {sheet.since})" if len(versions) > 1 else "")
                changes += [Change(breaks, label, text) for breaks, text in _sheet(sheet, heir)]
    for name, versions in after.items():
        for sheet in versions:
            if all(each.since != sheet.since for each in before.get(name, ())):
                what = "op" if name[0] == sheet.domain and name[1] in sheet.ops else "alias"
                text = f"a sheet from version {sheet.since} on is new" if name in before else f"the {what} is new"
                changes.append(Change(False, ":".join(name), text))
    tables = [{table.core: table for table in catalog.tables} for catalog in (old, new)]
    for core in tables[0] | tables[1]:
        changes += [Change(breaks, core, text) for breaks, text in _table(tables[0].get(core), tables[1].get(core))]
    return list(dict.fromkeys(changes))


def _by_name(catalog: Catalog) -> dict[tuple[str, str], list[Sheet]]:
    found: dict[tuple[str, str], list[Sheet]] = {}
    for sheet in catalog.sheets:
        for name in dict.fromkeys([*((sheet.domain, op) for op in sheet.ops), *sheet.aliases]):
            found.setdefault(name, []).append(sheet)
    return found


def _sheet(old: Sheet, new: Sheet) -> Found:
    was, now = Meaning(old), Meaning(new)
    for kind, before, after in (("input", old.inputs, new.inputs), ("output", old.outputs, new.outputs)):
        names = [[port.outside for port in ports] for ports in (before, after)]
        if any(a != b and a in names[1] for a, b in zip(*names)):
            yield True, f"the {kind}s are now in the order {', '.join(names[1])}"
        for a, b in itertools.zip_longest(before, after):
            if a and b:
                yield from (_input if kind == "input" else _output)(a, b, was, now)
            elif a:
                yield True, f"{kind} `{a.outside}` is removed"
            else:
                needed = kind == "input" and not b.optional
                yield needed, f"{'required ' * needed}{kind} `{b.outside}` is new"
    before_attributes, after_attributes = ({a.outside: a for a in sheet.attributes.values()} for sheet in (old, new))
    for name in before_attributes | after_attributes:
        yield from _attribute(name, before_attributes.get(name), after_attributes.get(name))
    yield from _conditions(old.require, new.require, was, now)
    for core in {**old.cores, **new.cores}:
        found = _rows(old.cores.get(core, ()), new.cores.get(core, ()), was, now)
        yield from ((breaks, f"core {core} {text}") for breaks, text in found)
    if old.body and (was.body() != now.body()[: len(old.outputs)] or old.opset != new.opset):
        yield True, "the body is changed" if new.body else "the body is removed"
    elif new.body and not old.body:
        yield False, "the body is new"


def _dtypes(subject: str, before: Iterable[str], after: Iterable[str]) -> Found:
    """No dtypes means all."""
    old, new = (dict.fromkeys(names or dtypes.CODES) for names in (tuple(before), tuple(after)))
    if lost := [name for name in old if name not in new]:
        yield (
            True,
            f"{subject} "
            + (f"no longer takes {', '.join(lost)}" if len(lost) < 12 else f"now takes only {', '.join(new)}"),
        )
    if gained := [name for name in new if name not in old]:
        yield False, f"{subject} now takes {', '.join(gained) if len(gained) < 12 else 'more dtypes'}"


def _input(old: Port, new: Port, was: Meaning, now: Meaning) -> Found:
    assert was.sheet and now.sheet
    subject = f"input `{new.outside}`"
    yield from _dtypes(subject, port_dtypes(was.sheet, old), port_dtypes(now.sheet, new))
    if tied := _ties(new, now.sheet) - _ties(old, was.sheet):
        yield True, f"{subject} must now have the dtype of `{now.sheet.inputs[min(tied)].outside}`"
    before, after = was.shapes(old.pattern.form), now.shapes(new.pattern.form)
    if before != after and not (_takes_any_shape(old, was.sheet) and _takes_any_shape(new, now.sheet)):
        wider = set(before) <= set(after) or _takes_any_shape(new, now.sheet)
        yield not wider, f"{subject} is now {new.pattern}, and was {old.pattern}"
    for flag, a, b in (("required", not old.optional, not new.optional), ("static", old.static, new.static)):
        if a != b:
            yield b, f"{subject} is {'now' if b else 'no longer'} {flag}"
    if (old.variadic is None) != (new.variadic is None):
        yield new.variadic is None, f"{subject} is {'no longer' if new.variadic is None else 'now'} variadic"
    elif lost := set(map(was.names.get, old.variadic or ())) - set(map(now.names.get, new.variadic or ())):
        yield True, f"the tensors of {subject} must now agree in {len(lost)} more of their dims"


def _takes_any_shape(port: Port, sheet: Sheet) -> bool:
    earlier = sheet.inputs[: sheet.inputs.index(port)]
    taken = {item.name for other in earlier for form in tensor_forms(other.pattern) for item in form.items or ()}
    return any(
        form.items is None or [(i.star, i.name in {"_", *sheet.bound} - taken) for i in form.items] == [(True, True)]
        for form in tensor_forms(port.pattern)
    )


def _ties(port: Port, sheet: Sheet) -> set[int]:
    """The earlier inputs that share a type variable of several dtypes with this one."""
    own = {form.head for form in tensor_forms(port.pattern) if len(sheet.types.get(form.head, ())) != 1} & sheet.bound
    earlier = sheet.inputs[: sheet.inputs.index(port)]
    return {index for index, other in enumerate(earlier) if own & {form.head for form in tensor_forms(other.pattern)}}


def _output(old: Port, new: Port, was: Meaning, now: Meaning) -> Found:
    assert was.sheet and now.sheet
    subject = f"output `{new.outside}`"
    before, after = was.shapes(old.pattern.form), now.shapes(new.pattern.form)
    one = [port_dtypes(sheet, port) for sheet, port in ((was.sheet, old), (now.sheet, new))]
    same_dtype = was.heads(tensor_forms(old.pattern)) == now.heads(tensor_forms(new.pattern))
    if not same_dtype and not (one[0] == one[1] and len(one[0]) == 1):
        yield True, f"the dtype of {subject} is changed: it is now {new.pattern}, and was {old.pattern}"
    elif one[0] != one[1] and len(one[0]) == 1 == len(one[1]):
        yield True, f"the dtype of {subject} is now {one[1][0]}, and was {one[0][0]}"
    if before != after:
        spelt = (
            f": it is now {new.pattern}, and was {old.pattern}"
            if old.pattern.text != new.pattern.text
            else ", by a formula that it uses"
        )
        yield before != ["any"], f"the shape of {subject} is {'new' if before == ['any'] else 'changed'}{spelt}"
    for key, a, b in ((key, getattr(old, key), getattr(new, key)) for key in ("rank", "value", "length")):
        if was.formula(a) != now.formula(b):
            yield a is not None, f"the `{key}` of {subject} is {'new' if a is None else 'changed' if b else 'removed'}"
    if (old.variadic is None) != (new.variadic is None):
        yield new.variadic is None, f"{subject} is {'no longer' if new.variadic is None else 'now'} variadic"


def _attribute(name: str, old: Attribute | None, new: Attribute | None) -> Found:
    subject = f"attribute `{name}`"
    if old is None or new is None:
        breaks = new is None or new.required
        yield breaks, f"{subject} is removed" if new is None else f"{'required ' * breaks}{subject} is new"
        return
    if old.type != new.type:
        yield True, f"{subject} is now of type {new.type}, and was {old.type}"
    if old.required != new.required:
        yield new.required, f"{subject} is {'now' if new.required else 'no longer'} required"
    elif old.default != new.default and repr(old.default) != repr(new.default):
        yield True, f"the default of {subject} is now {new.default!r}, and was {old.default!r}"
    if new.choices and (not old.choices or any(choice not in new.choices for choice in old.choices)):
        yield True, f"{subject} now takes only {', '.join(map(str, new.choices))}"
    elif old.choices and (not new.choices or any(choice not in old.choices for choice in new.choices)):
        yield False, f"{subject} takes more values"


def _checks(conditions: Sequence[Condition], meaning: Meaning) -> dict[str, str]:
    return {meaning.formula(each.check): each.check.text for each in conditions if not each.warns}


def _conditions(old: Sequence[Condition], new: Sequence[Condition], was: Meaning, now: Meaning) -> Found:
    before, after = _checks(old, was), _checks(new, now)
    gone = [text for key, text in before.items() if key not in after]
    added = [text for key, text in after.items() if key not in before]
    for text in added:
        yield True, f"`{text}` is changed, by a formula that it uses" if text in gone else f"now requires `{text}`"
    yield from ((False, f"no longer requires `{text}`") for text in gone if text not in added)


def _rows(old: Sequence[Row], new: Sequence[Row], was: Meaning, now: Meaning) -> Found:
    if not old or not new:
        yield from [(not new, "is new" if new else "is removed")] if old or new else ()
        return
    if lost := _uncovered(old, new, was, now):
        yield True, f"no longer takes {lost}"
    if gained := _uncovered(new, old, now, was):
        yield False, f"now takes {gained}"


def _uncovered(rows: Sequence[Row], others: Sequence[Row], mine: Meaning, theirs: Meaning) -> str:
    """What `rows` take and `others` don't."""
    missed: list[str] = []
    for row in rows:
        keys = {mine.names.get(key, key): key for key in row.cells}
        rivals = [
            {theirs.names.get(k, k): c.dtypes for k, c in other.cells.items()}
            for other in others
            if _as_lax(other, row, theirs, mine)
        ]
        options = [row.cells[key].dtypes or ("any dtype",) for key in keys.values()]
        for chosen in itertools.islice(itertools.product(*options), _MOST_COMBINATIONS):
            given = dict(zip(keys, chosen))
            if not any(_allows(rival, given) for rival in rivals):
                missed.append(" with ".join(f"{keys[key]} = {dtype}" for key, dtype in given.items()) or "every dtype")
        if missed and not rivals:
            missed[-1] += " on the same terms"
    return "; ".join(missed[:6]) + (f"; and {len(missed) - 6} more" if len(missed) > 6 else "")


def _allows(cells: Mapping[str, tuple[str, ...]], given: Mapping[str, str]) -> bool:
    return all(not allowed or given.get(key) in allowed for key, allowed in cells.items())


def _as_lax(row: Row, other: Row, mine: Meaning, theirs: Meaning) -> bool:
    """Apart from dtypes, `row` asks nothing that `other` does not."""
    cells = {theirs.names.get(key, key): cell for key, cell in other.cells.items()}
    for key, cell in row.cells.items():
        rival = cells.get(mine.names.get(key, key))
        if cell.static and not (rival and rival.static):
            return False
        if cell.quant and not (rival and rival.quant and set(rival.quant) <= set(cell.quant)):
            return False
    (first, last), (other_first, other_last) = row.opsets or (1, None), other.opsets or (1, None)
    covers = first <= other_first and (last is None or (other_last is not None and other_last <= last))
    return covers and _checks(row.require, mine).keys() <= _checks(other.require, theirs).keys()


def _table(old: CoreTable | None, new: CoreTable | None) -> Found:
    if old is None or new is None:
        yield new is None, "the core is removed" if new is None else "the core is new"
        return
    plain = Meaning(None)
    if old.extends != new.extends:
        yield True, f"it now extends {new.extends or 'nothing'}, and extended {old.extends or 'nothing'}"
    if old.complete != new.complete:
        yield new.complete, f"the table is {'now' if new.complete else 'no longer'} complete"
    yield from _conditions(old.tensors, new.tensors, plain, plain)
    for op in {**old.ops, **new.ops}:
        found = _rows(old.ops.get(op, ()), new.ops.get(op, ()), plain, plain)
        yield from ((breaks, f"{':'.join(op)} {text}") for breaks, text in found)
