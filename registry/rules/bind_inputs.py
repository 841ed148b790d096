"""Matches a node's inputs to the patterns of a sheet, which binds its dims and type variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import dtypes
from ..diagnostics import OpsheetError, fault
from ..language import operators
from ..language.operators import listed, show, truth
from ..language.pattern import Alternatives, Choice, ContainerForm, Form, Item, TensorForm, walk
from ..language.scope import NotYetBoundError, Scope
from ..language.shape_builtins import checked_axis
from ..language.values import NOTHING_KNOWN, Container, Tensor, Value
from ..sheets.records import Sheet
from ..sheets.signature import Slot
from ..symbolic.conditions import Truth
from ..symbolic.dims import Expr
from ..symbolic.unknown import UNKNOWN


class _MisfitError(Exception):
    """The tensor surely does not fit one form of a pattern: the code and the reason."""


@dataclass(slots=True)
class _Match:
    """How a tensor fits one form: the names that it binds, and the sizes that are still to be compared."""

    names: dict[str, Any] = field(default_factory=dict)
    checks: list[tuple[Item, Any, Any]] = field(default_factory=list)  # with the size, and the size expected if known
    sure: bool = True  # of the rank and the dtype


@dataclass(slots=True)
class _Fit:
    slot: Slot
    label: str
    value: Value
    matches: list[_Match]
    own: dict[str, Any]  # the names that are this tensor's alone, in a variadic input


class Binder:
    def __init__(self, sheet: Sheet, scope: Scope) -> None:
        self.sheet, self.scope = sheet, scope
        self._fits: list[_Fit] = []
        self._owners: dict[str, str] = {}
        self._last_chance = False

    def bind(self, inputs: Sequence[tuple[Slot, Any]]) -> None:
        """Each slot comes with a value, None, or a list of values."""
        waiting = [(slot, value) for slot, value in inputs if value is not None]
        while waiting:
            later = [(slot, value) for slot, value in waiting if not self._try_input(slot, value)]
            if len(later) == len(waiting):
                self._last_chance = True
                self._try_input(*later.pop(0))
                self._last_chance = False
            waiting = later
        for name in self.sheet.bound:
            if name not in self.scope:
                allowed = self.sheet.types.get(name, ())
                self.scope[name] = allowed[0] if len(allowed) == 1 else None
        for fit in self._fits:
            self._settle(fit)

    def _try_input(self, slot: Slot, value: Any) -> bool:
        """False if the pattern needs a name that no input has bound yet."""
        count = len(self._fits)
        try:
            if not isinstance(value, list):
                self._bind_tensor(slot, slot.port.outside, value, ())
                return True
            own = slot.port.variadic or ()
            for index, part in enumerate(value):
                self._bind_tensor(slot, f"{slot.port.outside}[{index}]", part or NOTHING_KNOWN, own)
            for name in own:
                self.scope[name] = [fit.own.get(name) for fit in self._fits[count:]]
        except NotYetBoundError:
            del self._fits[count:]
            return False
        return True

    def _bind_tensor(self, slot: Slot, label: str, value: Value, own: Sequence[str]) -> None:
        if slot.dtypes and value.dtype and value.dtype not in slot.dtypes:
            message = f"`{label}` is {show(value)}, and its dtype must be one of {', '.join(slot.dtypes)}"
            raise fault("dtype-mismatch", message, slot.port.pattern.place)
        matches, misfits = [], []
        for form, certain in self._options(slot.port.pattern.form, True):
            try:
                self._match(form, value, match := _Match())
            except _MisfitError as misfit:
                misfits.append(misfit.args)
                continue
            except OpsheetError as error:
                raise error.at(slot.port.pattern.place) from None
            matches.append(match)
            if certain and match.sure and not match.checks:
                break
        if not matches:
            raise self._refusal(slot, label, value, misfits or [("shape-mismatch", "it must be absent here")])
        if len(matches) > 1:
            matches = self._viable(matches) or matches
        names = matches[0].names
        if len(matches) > 1:
            every = {name for match in matches for name in match.names}
            names = {
                n: names[n] if all(m.names.get(n, ()) == names.get(n) for m in matches) else UNKNOWN for n in every
            }
        for name, bound in names.items():
            if name not in own and (bound is not UNKNOWN or name not in self.scope):
                self.scope[name] = bound
                self._owners.setdefault(name, label)
        self._fits.append(_Fit(slot, label, value, matches, {name: names[name] for name in own if name in names}))

    def _viable(self, matches: list[_Match]) -> list[_Match]:
        """Those not known to fail, up to the first that surely fits."""
        kept = []
        for match in matches:
            try:
                verdict = self.scope.perhaps(lambda _, match=match: self._verdict(match)[0])  # type: ignore[misc]
            except NotYetBoundError:
                verdict = UNKNOWN
            if verdict is not False:
                kept.append(match)
        return kept

    def _options(self, form: Form, certain: bool) -> Iterator[tuple[TensorForm | ContainerForm, bool]]:
        if isinstance(form, Alternatives):
            for option in form.options:
                yield from self._options(option, certain)
        elif isinstance(form, Choice):
            test = truth(self._now(form.test), self.scope.facts)
            for branch, taken in ((form.yes, True), (form.no, False)):
                if test is not (not taken):
                    yield from self._options(branch, certain and test is taken)
        elif form is not None:
            yield form, certain

    def _now(self, formula: Any) -> Any:
        try:
            return formula(self.scope)
        except NotYetBoundError:
            if self._last_chance:
                return UNKNOWN
            raise

    def _match(self, form: TensorForm | ContainerForm, value: Value, match: _Match) -> None:
        if isinstance(form, ContainerForm):
            if value == NOTHING_KNOWN:
                match.sure = False
            elif not isinstance(value, Container) or value.kind != form.kind:
                raise _MisfitError("type-mismatch", f"it is no {form.kind}")
            if form.key:
                self._match_dtype(form.key, getattr(value, "key", None), match)
            inner = [option for option, _ in self._options(form.item, True)]
            if len(inner) == 1:
                self._match(inner[0], value.item if isinstance(value, Container) else value, match)
            else:
                self._leave_unknown(form.item, match)
        elif form.head != "_" or form.items is not None:
            if isinstance(value, Container):
                raise _MisfitError("type-mismatch", "it is no tensor")
            self._match_dtype(form, value.dtype, match)
            if form.items is not None:
                self._match_shape(form, value, match)

    def _match_dtype(self, form: TensorForm, dtype: str | None, match: _Match) -> None:
        head = form.head
        if head in self.sheet.bound:
            allowed = self.sheet.types.get(head, ())
            if dtype and allowed and dtype not in allowed:
                raise _MisfitError("dtype-mismatch", f"{head} must be one of {', '.join(allowed)}")
            wanted = match.names.get(head, self.scope.get(head, UNKNOWN))
            if wanted is UNKNOWN:
                match.names[head] = dtype or (allowed[0] if len(allowed) == 1 else UNKNOWN)
        else:
            wanted = self._now(form.formula) if head in self.sheet.names else dtypes.FAMILIES.get(head)
            wanted = dtypes.NAMES.get(wanted, wanted) if isinstance(wanted, int) else wanted
            wanted = wanted or dtypes.canonical(head) or UNKNOWN
        if dtype is None:
            match.sure = False
        elif isinstance(wanted, str | tuple) and dtype not in ([wanted] if isinstance(wanted, str) else wanted):
            owner = f", as `{self._owners[head]}` is" if head in self._owners else ""
            raise _MisfitError("dtype-mismatch", f"it must be {wanted if isinstance(wanted, str) else head}{owner}")

    def _leave_unknown(self, form: Form, match: _Match) -> None:
        match.sure = False
        for part in walk(form):
            if isinstance(part, TensorForm):
                for name in (part.head, *(item.name for item in part.items or ())):
                    if name in self.sheet.bound and name not in self.scope:
                        match.names.setdefault(name, UNKNOWN)

    def _match_shape(self, form: TensorForm, value: Tensor, match: _Match) -> None:
        items = form.items or ()
        widths = None if value.shape is None else self._widths(items, len(value.shape))
        if widths is None:
            self._leave_unknown(form, match)
            return
        sizes, at = listed(value.shape), 0
        for item, width in zip(items, widths):
            size = sizes[at : at + width] if item.star else sizes[at]
            at += width
            if item.name in self.sheet.bound:
                self._match_name(item, item.name or "", size, match)
            elif item.name not in ("_", "?"):
                match.checks.append((item, size, None))

    def _match_name(self, item: Item, name: str, size: Any, match: _Match) -> None:
        old = match.names.get(name, self.scope.get(name, UNKNOWN))
        if old is UNKNOWN:
            match.names[name] = size
        elif old != size:
            match.checks.append((item, size, old))
            if isinstance(old, list) and isinstance(size, list):
                match.names[name] = list(map(self._plainer, old, size)) if len(old) == len(size) else old
            else:
                match.names[name] = self._plainer(old, size)

    def _plainer(self, old: Any, new: Any) -> Any:
        if isinstance(old, int | Expr) and isinstance(new, int | Expr):
            return self.scope.facts.plainest_first(old, new)[0]
        return new if old is UNKNOWN else old

    def _widths(self, items: Sequence[Item], rank: int) -> list[int] | None:
        """How many axes each item takes, or None if that is not known."""
        stars = [index for index, item in enumerate(items) if item.star]
        widths = [0 if item.star else 1 for item in items]
        if len(items) == 3 and items[1].axis:
            axis = self._now(items[1].axis)
            if axis is UNKNOWN or isinstance(axis, Expr):
                return None
            axis = checked_axis(axis, rank)
            return [axis, 1, rank - axis - 1]
        if len(stars) > 1:
            lengths = {index: self._length(items[index]) for index in stars}
            widths = [lengths.get(index) or width for index, width in enumerate(widths)]
            stars = [index for index in stars if lengths[index] is None]
            if len(stars) > 1:
                if self._last_chance:
                    return None
                raise NotYetBoundError
        spare = rank - sum(widths)
        if spare < 0 or (spare and not stars):
            raise _MisfitError("rank-mismatch", f"its rank is {rank}, not {sum(widths)}{' or more' * bool(stars)}")
        return [spare if index in stars else width for index, width in enumerate(widths)]

    def _length(self, item: Item) -> int | None:
        try:
            items = UNKNOWN if item.name == "_" else item.formula(self.scope)
        except NotYetBoundError:
            return None
        return len(items) if isinstance(items, list) else None

    def _verdict(self, match: _Match) -> tuple[Truth, str]:
        truths = []
        for item, size, expected in match.checks:
            expected = item.formula(self.scope) if expected is None else expected
            if expected is not None:  # a formula over something absent asks nothing
                truths.append(operators.equal(size, expected, self.scope))
                if truths[-1] is False:
                    text, owner = item.formula.text, self._owners.get(item.name or "")
                    wanted = show(expected) if text == show(expected) else f"`{text}`, which is {show(expected)}"
                    return False, f"it has {show(size)} in place of {wanted}{f' in `{owner}`' if owner else ''}"
        return self.scope.facts.all_of(truths), ""

    def _settle(self, fit: _Fit) -> None:
        if not any(match.checks for match in fit.matches):
            return
        shared = {name: self.scope[name] for name in fit.own}
        self.scope.update(fit.own)
        verdicts = [self._verdict(match) for match in fit.matches]
        self.scope.update(shared)
        if not self.scope.require(self.scope.facts.any_of([verdict for verdict, _ in verdicts])):
            raise self._refusal(fit.slot, fit.label, fit.value, [("shape-mismatch", why) for _, why in verdicts])

    def _refusal(self, slot: Slot, label: str, value: Value, misfits: list[Any]) -> OpsheetError:
        reasons = "; ".join(dict.fromkeys(reason for _, reason in misfits))
        message = f"`{label}` is {show(value)}, which does not fit {slot.port.pattern}: {reasons}"
        return fault(misfits[0][0], message, slot.port.pattern.place)
