"""Matches a node's inputs to the patterns of a sheet, which binds its dims and type variables.

It goes in three passes, over the `ShapePlan` of each pattern:

1. Each tensor's rank and dtype are checked, and its bare names read. An input waits if its pattern needs a name that a
   later one binds, as `T[*batch, *row]` does.
2. Names that nothing has bound are solved from items such as `batch + 1`.
3. The conditions are checked. Where several alternatives of a pattern may fit, one of them must hold.

A name that a list calls `variadic` has a value for each place in the list. All lists that have the name share those
values: `k` of `x[1]` is `k` of `weight[1]`, whichever of the two binds it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import NoneType

from .. import dtypes
from ..diagnostics import OpsheetError, fault
from ..language import operators
from ..language.formula import Formula
from ..language.operators import listed, show
from ..language.pattern import (
    Alternatives,
    AnyDtype,
    AroundAxis,
    Choice,
    ComputedHead,
    ContainerForm,
    DimSolution,
    FixedDtypes,
    FixedPositions,
    Form,
    Item,
    Position,
    ShapePlan,
    TensorForm,
    TypeVariable,
    walk,
)
from ..language.scope import NotYetBoundError, Scope
from ..language.shape_builtins import checked_axis
from ..language.values import NOTHING_KNOWN, Container, FormulaValue, Tensor, Value
from ..sheets.records import Sheet
from ..sheets.signature import Slot
from ..symbolic.conditions import Truth
from ..symbolic.dims import Expr
from ..symbolic.unknown import UNKNOWN


@dataclass(slots=True)
class GivenTensor:
    """One tensor of a node, with the input of the sheet that it is."""

    slot: Slot
    value: Value
    model_name: str = ""  # where the caller knows it
    index: int | None = None  # in a list

    @property
    def sheet_name(self) -> str:
        if self.index is None:
            return self.slot.port.outside
        return f"{self.slot.port.outside}[{self.index}]"

    @property
    def name(self) -> str:
        """What a message calls it."""
        return self.model_name or self.sheet_name


def sheet_names(tensors: Sequence[GivenTensor]) -> str:
    """Help that says what the sheet calls these tensors of the model, if that is something else."""
    pairs = [f"`{each.name}` is its `{each.sheet_name}`" for each in tensors if each.name != each.sheet_name]
    if not pairs:
        return ""
    return f"The sheet has names of its own: {', '.join(dict.fromkeys(pairs))}."


class _MisfitError(Exception):
    """The tensor surely does not fit one form of its pattern. `other` is the tensor that it disagrees with."""

    def __init__(self, code: str, reason: str, other: GivenTensor | None = None) -> None:
        self.code, self.reason, self.other = code, reason, other


@dataclass(slots=True)
class _SizeCheck:
    """`size` must equal `expected`, or else the value of the item's formula."""

    index: int  # of the item in its pattern
    item: Item
    size: FormulaValue
    expected: FormulaValue = None
    owner: GivenTensor | None = None  # the tensor that `expected` comes from, if that is an earlier one


@dataclass(slots=True)
class _Match:
    """How a tensor fits one form: the names that it binds, and what is left for the later passes."""

    names: dict[str, FormulaValue] = field(default_factory=dict)
    unsolved: list[tuple[DimSolution, FormulaValue]] = field(default_factory=list)  # each with its size
    checks: list[_SizeCheck] = field(default_factory=list)
    is_sure: bool = True  # of the rank and the dtype


@dataclass(slots=True)
class _Fit:
    tensor: GivenTensor
    matches: list[_Match]  # one for each form that may fit


class _OwnValues(dict[str, FormulaValue]):
    """Of the `variadic` names, at one place in the lists."""

    def __missing__(self, name: str) -> FormulaValue:
        raise NotYetBoundError(name)


class Binder:
    def __init__(self, sheet: Sheet, scope: Scope) -> None:
        self.sheet, self.scope = sheet, scope
        self._fits: list[_Fit] = []
        self._solving: list[_Fit] = []  # those that may have an item to solve
        self._own: dict[int, _OwnValues] = defaultdict(_OwnValues)  # by the place in a list
        self._lists: dict[str, Sequence[GivenTensor]] = {}  # for a `variadic` name, the latest list that has it
        # The tensor that each value comes from: by name, and for a `variadic` name by its place too.
        self._owners: dict[str | tuple[str, int], GivenTensor] = {}
        self._own_names: tuple[str, ...] = ()  # of the tensor at hand
        self._index = 0  # of the tensor at hand, in its list
        self._is_last_chance = False  # What an input still waits for will never come, and is unknown.

    def bind(self, inputs: Sequence[tuple[Slot, Sequence[GivenTensor]]]) -> None:
        """Each input that the node has comes with its tensor, or with those of its list."""
        waiting = list(inputs)
        while waiting:
            later = [(slot, tensors) for slot, tensors in waiting if not self._try_input(slot, tensors)]
            if not later:
                break
            if not self._solve() and len(later) == len(waiting) and not self._gather_the_rest():
                self._is_last_chance = True
                self._try_input(*later.pop(0))
                self._is_last_chance = False
            waiting = later
        while self._solving and self._solve():
            pass
        if self._gather_the_rest():
            while self._solve():
                pass
        self._close_names()
        for fit in self._fits:
            self._check_sizes(fit)
        self.scope.own = {}

    # The names of the tensor at hand

    def _turn_to(self, tensor: GivenTensor) -> None:
        self._own_names, self._index = tensor.slot.port.variadic or (), tensor.index or 0
        if self._own_names:
            self.scope.own = self._own[self._index]

    def _values_with(self, name: str) -> _OwnValues | Scope:
        if name in self._own_names:
            return self._own[self._index]
        return self.scope

    def _key(self, name: str) -> str | tuple[str, int]:
        if name in self._own_names:
            return name, self._index
        return name

    def _owner(self, name: str) -> GivenTensor | None:
        return self._owners.get(self._key(name))

    def _set(self, name: str, value: FormulaValue, tensor: GivenTensor) -> None:
        """A tensor that tells nothing new of a name leaves it as it is."""
        values = self._values_with(name)
        if name not in values or (value is not UNKNOWN and value != values[name]):
            values[name] = value
            self._owners[self._key(name)] = tensor

    def _items(self, name: str) -> list[_OwnValues]:
        return [self._own[index] for index in range(len(self._lists[name]))]

    def _gather(self, name: str) -> None:
        """Outside its lists, a `variadic` name is the list of its values. That waits until it has them all."""
        if all(name in own for own in self._items(name)):
            self.scope[name] = [own[name] for own in self._items(name)]
        else:
            self.scope.pop(name, None)

    def _gather_the_rest(self) -> bool:
        """When nothing else can go on, the values that a list still lacks are absent. True if one lacked any."""
        lacking = [name for name in self._lists if name not in self.scope]
        for name in lacking:
            self.scope[name] = [own.get(name) for own in self._items(name)]
        return bool(lacking)

    # The first pass

    def _try_input(self, slot: Slot, tensors: Sequence[GivenTensor]) -> bool:
        """False if the pattern needs a name that no input has bound yet."""
        own_names = slot.port.variadic or ()
        if not slot.variadic and not own_names and self._binds_plainly(tensors[0]):
            return True
        for name in own_names:
            self._share(name, tensors)
        try:
            fits = [self._fit(tensor) for tensor in tensors]
        except NotYetBoundError:
            return False
        self._fits += fits
        for fit in fits:
            if len(fit.matches) > 1 or fit.matches[0].unsolved:
                self._solving.append(fit)
        for name in own_names:
            if tensors or name not in self._lists:
                self._lists[name] = tensors
                self._gather(name)
        return True

    def _share(self, name: str, tensors: Sequence[GivenTensor]) -> None:
        """Lists that share a name are equally long. If a single tensor has bound it, that value is each one's."""
        if name in self.scope and name not in self._lists:
            for index in range(len(tensors)):
                self._own[index][name] = self.scope[name]
                if name in self._owners:
                    self._owners[name, index] = self._owners[name]
        earlier = self._lists.get(name)
        if earlier and tensors and len(earlier) != len(tensors):
            this, other = tensors[0].slot.port.outside, earlier[0].slot.port.outside
            cause = f"`{this}` has {len(tensors)} tensors, and `{other}`, which shares `{name}`, has {len(earlier)}"
            raise self._fault("shape-mismatch", cause, [tensors[0], earlier[0]])

    def _binds_plainly(self, tensor: GivenTensor) -> bool:
        """A short cut for most tensors: all is known of it, it fits its first form, and it leaves nothing to check."""
        slot, value, scope = tensor.slot, tensor.value, self.scope
        form = slot.port.pattern.form
        if isinstance(form, Alternatives):
            form = form.options[0]
        if not (isinstance(form, TensorForm) and isinstance(value, Tensor) and value.dtype):
            return False
        head, dtype = form.dtype, value.dtype
        names: dict[str, FormulaValue] = {}
        if isinstance(head, TypeVariable):
            names[head.name] = dtype
            allowed = head.allowed
        elif isinstance(head, FixedDtypes):
            allowed = head.dtypes
        elif isinstance(head, AnyDtype):
            allowed = ()
        else:
            return False
        if (allowed and dtype not in allowed) or (slot.dtypes and dtype not in slot.dtypes):
            return False
        if form.plan and not _reads_plainly(form.plan, value, names):
            return False
        for name, bound in names.items():
            if name in scope and scope[name] != bound:
                return False
        for name in names:
            self._owners.setdefault(name, tensor)
        scope.update(names)
        return True

    def _fit(self, tensor: GivenTensor) -> _Fit:
        slot, value = tensor.slot, tensor.value
        if slot.dtypes and value.dtype and value.dtype not in slot.dtypes:
            cause = f"`{tensor.name}` is {show(value)}, and its dtype must be one of {', '.join(slot.dtypes)}"
            raise self._fault("dtype-mismatch", cause, [tensor])
        self._turn_to(tensor)
        matches = self._matches(tensor)
        for name, bound in _agreed_names(matches).items():
            self._set(name, bound, tensor)
        return _Fit(tensor, matches)

    def _bound(self, name: str, match: _Match) -> FormulaValue:
        """What the name holds so far. UNKNOWN if nothing has bound it."""
        if name in match.names:
            return match.names[name]
        return self._values_with(name).get(name, UNKNOWN)

    def _matches(self, tensor: GivenTensor) -> list[_Match]:
        pattern = tensor.slot.port.pattern
        matches, misfits = [], []
        options: Iterable[tuple[TensorForm | ContainerForm, bool]]
        if isinstance(pattern.form, TensorForm):  # as most are
            options = [(pattern.form, True)]
        else:
            options = self._options(pattern.form, True)
        for form, is_certain in options:
            match = _Match()
            try:
                self._match(form, tensor.value, match)
            except _MisfitError as misfit:
                misfits.append(misfit)
                continue
            except OpsheetError as error:
                raise error.at(pattern.place) from None
            matches.append(match)
            if is_certain and match.is_sure and not match.checks:
                break
        if not matches:
            raise self._refusal(tensor, misfits or [_MisfitError("shape-mismatch", "it must be absent here")])
        if len(matches) == 1:
            return matches
        return [match for match in matches if self._may_hold(match, tensor)] or matches

    def _may_hold(self, match: _Match, tensor: GivenTensor) -> bool:
        try:
            return not isinstance(self.scope.perhaps(lambda _: self._verdict(match, tensor)), _MisfitError)
        except NotYetBoundError:
            return True

    def _options(self, form: Form, is_certain: bool) -> Iterator[tuple[TensorForm | ContainerForm, bool]]:
        """The forms that may apply, in order, each with whether it surely does."""
        if isinstance(form, Alternatives):
            for option in form.options:
                yield from self._options(option, is_certain)
        elif isinstance(form, Choice):
            test = operators.truth(self._now(form.test), self.scope.facts)
            if test is not False:
                yield from self._options(form.yes, is_certain and test is True)
            if test is not True:
                yield from self._options(form.no, is_certain and test is False)
        elif form is not None:
            yield form, is_certain

    def _now(self, formula: Formula) -> FormulaValue:
        try:
            return formula(self.scope)
        except NotYetBoundError:
            if self._is_last_chance:
                return UNKNOWN
            raise

    def _match(self, form: TensorForm | ContainerForm, value: Value, match: _Match) -> None:
        if isinstance(form, ContainerForm):
            self._match_container(form, value, match)
        elif form.plan or not isinstance(form.dtype, AnyDtype):
            if isinstance(value, Container):
                raise _MisfitError("type-mismatch", "it is no tensor")
            self._match_dtype(form, value.dtype, match)
            if form.plan:
                self._match_shape(form, form.plan, value, match)

    def _match_container(self, form: ContainerForm, value: Value, match: _Match) -> None:
        item, key = value, None
        if isinstance(value, Container) and value.kind == form.kind:
            item, key = value.item, value.key
        elif value == NOTHING_KNOWN:
            match.is_sure = False
        else:
            raise _MisfitError("type-mismatch", f"it is no {form.kind}")
        if form.key:
            self._match_dtype(form.key, key, match)
        inner = [option for option, _ in self._options(form.item, True)]
        if len(inner) == 1:
            self._match(inner[0], item, match)
        else:
            self._leave_unknown(form.item, match)

    def _match_dtype(self, form: TensorForm, dtype: str | None, match: _Match) -> None:
        wanted: tuple[str, ...] = ()
        match form.dtype:
            case TypeVariable(name, allowed):
                if dtype and allowed and dtype not in allowed:
                    raise _MisfitError("dtype-mismatch", f"{name} must be one of {', '.join(allowed)}")
                bound = self._bound(name, match)
                if bound is UNKNOWN:
                    match.names[name] = dtype or _only(allowed) or UNKNOWN
                elif isinstance(bound, str):
                    wanted = (bound,)
            case FixedDtypes(fixed):
                wanted = fixed
            case ComputedHead(formula):
                if computed := dtypes.named(self._now(formula)):
                    wanted = (computed,)
        if dtype is None:
            match.is_sure = False
        elif wanted and dtype not in wanted:
            reason = f"it must be {_only(wanted) or form.head}"
            if owner := self._owner(form.head):
                reason += f", as `{owner.name}` is"
            raise _MisfitError("dtype-mismatch", reason, owner)

    def _leave_unknown(self, form: Form, match: _Match) -> None:
        match.is_sure = False
        for part in walk(form):
            if not isinstance(part, TensorForm):
                continue
            names = [step.name for step in (*part.plan.reads, *part.plan.solutions)] if part.plan else []  # type: ignore[attr-defined]
            if isinstance(part.dtype, TypeVariable):
                names.append(part.dtype.name)
            for name in names:
                if name not in self._values_with(name):
                    match.names.setdefault(name, UNKNOWN)

    def _match_shape(self, form: TensorForm, plan: ShapePlan, value: Tensor, match: _Match) -> None:
        sizes = listed(value.shape)
        if sizes is UNKNOWN or (positions := self._positions(plan, len(sizes))) is None:
            self._leave_unknown(form, match)
            return
        items = form.items or ()
        for read in plan.reads:
            size, old = sizes[positions[read.index]], self._bound(read.name, match)
            if old is UNKNOWN:
                match.names[read.name] = size
            elif old != size:
                check = _SizeCheck(read.index, items[read.index], size, old)
                if old == self._values_with(read.name).get(read.name):
                    check.owner = self._owner(read.name)
                match.checks.append(check)
                match.names[read.name] = self._plainer(old, size)
        for solution in plan.solutions:
            match.unsolved.append((solution, sizes[positions[solution.index]]))
        for condition in plan.conditions:
            index = condition.index
            match.checks.append(_SizeCheck(index, items[index], sizes[positions[index]]))

    def _plainer(self, old: FormulaValue, new: FormulaValue) -> FormulaValue:
        """Of two sizes that must be equal, the one to go on with."""
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return list(map(self._plainer, old, new))
        if isinstance(old, int | Expr) and isinstance(new, int | Expr):
            return self.scope.facts.plainest_first(old, new)[0]
        if old is UNKNOWN:
            return new
        return old

    def _positions(self, plan: ShapePlan, rank: int) -> Sequence[Position] | None:
        """Where each item lies among the axes, or None if that is not known."""
        if isinstance(plan.layout, FixedPositions):
            _check_rank(rank, plan.least_rank, plan.is_rank_fixed)
            return plan.layout.positions
        if isinstance(plan.layout, AroundAxis):
            axis = self._now(plan.layout.axis)
            if axis is UNKNOWN or isinstance(axis, Expr):
                return None
            axis = checked_axis(axis, rank)
            return slice(axis), axis, slice(axis + 1, None)
        return self._positions_by_length(plan.layout.items, rank)

    def _positions_by_length(self, items: Sequence[Item], rank: int) -> list[Position] | None:
        widths = [self._width(item) for item in items]
        if widths.count(None) > 1:
            if self._is_last_chance:
                return None
            raise NotYetBoundError
        taken = sum(filter(None, widths))
        _check_rank(rank, taken, is_fixed=None not in widths)
        positions: list[Position] = []
        start = 0
        for item, width in zip(items, widths):
            stop = start + (rank - taken if width is None else width)
            positions.append(slice(start, stop) if item.star else start)
            start = stop
        return positions

    def _width(self, item: Item) -> int | None:
        if not item.star:
            return 1
        try:
            sizes = item.formula(self.scope)
        except NotYetBoundError:
            return None
        if isinstance(sizes, list):
            return len(sizes)
        return None

    # The second pass

    def _solve(self) -> bool:
        """Binds each name that a size gives, if the rest of its item is known. True if there was one."""
        progress = False
        for fit in self._solving:
            unsolved = fit.matches[0].unsolved
            if not unsolved or len(fit.matches) > 1:
                continue
            self._turn_to(fit.tensor)
            for solution, size in list(unsolved):
                if self._solve_one(fit, solution, size):
                    unsolved.remove((solution, size))
                    progress = True
        return progress

    def _solve_one(self, fit: _Fit, solution: DimSolution, size: FormulaValue) -> bool:
        name = solution.name
        if self._values_with(name).get(name, UNKNOWN) is not UNKNOWN:
            return True
        if not self._is_bound(solution.factor) or not self._is_bound(solution.offset):
            return False
        self._set(name, self._solution(fit.tensor, solution, size), fit.tensor)
        if name in self._own_names:
            self._gather(name)
        return True

    def _is_bound(self, formula: Formula) -> bool:
        return all(name in self._values_with(name) for name in formula.all_names() & self.sheet.bound)

    def _solution(self, tensor: GivenTensor, solution: DimSolution, size: FormulaValue) -> FormulaValue:
        """The quotient is rounded down. If it is not exact, the item's condition says so."""
        scope, facts = self.scope, self.scope.facts
        factor, offset = solution.factor(scope), solution.offset(scope)
        if not isinstance(factor, int | Expr) or offset is None:
            return UNKNOWN
        if facts.assume(facts.negate(facts.equal(factor, 0))) is not True:
            return UNKNOWN
        value = operators.arithmetic("//", operators.arithmetic("-", size, offset, scope), factor, scope)
        if not isinstance(value, int | Expr):
            return UNKNOWN
        if not scope.require(facts.at_most(0, value)):
            reason = f"its size {show(size)} would make `{solution.name}` negative"
            raise self._refusal(tensor, [_MisfitError("shape-mismatch", reason)])
        return value

    def _close_names(self) -> None:
        """What no tensor has bound by now is unknown if one might have, and else absent."""
        for fit in self._solving:
            self._turn_to(fit.tensor)
            for match in fit.matches:
                for solution, _ in match.unsolved:
                    self._values_with(solution.name).setdefault(solution.name, UNKNOWN)
        for name in self._lists:
            self.scope[name] = [own.setdefault(name, None) for own in self._items(name)]
        for name in self.sheet.bound:
            if name not in self.scope:
                self.scope[name] = _only(self.sheet.types.get(name, ()))

    # The third pass

    def _verdict(self, match: _Match, tensor: GivenTensor) -> Truth | _MisfitError:
        truths = []
        for check in sorted(match.checks, key=lambda check: check.index):
            expected = check.expected
            if expected is None:
                expected = check.item.formula(self.scope)
            if expected is None:  # a formula over something absent asks nothing
                continue
            truths.append(operators.equal(check.size, expected, self.scope))
            if truths[-1] is False:
                return self._wrong_size(check, expected, tensor)
        return self.scope.facts.all_of(truths)

    def _wrong_size(self, check: _SizeCheck, expected: FormulaValue, tensor: GivenTensor) -> _MisfitError:
        wanted = show(expected)
        if check.item.formula.text != wanted:
            wanted = f"`{check.item.formula}`, which is {wanted}"
        owner = None
        if check.expected is not None:  # The item is a bare name.
            owner = check.owner or tensor
            wanted += f" in `{owner.name}`"
        return _MisfitError("shape-mismatch", f"it has {show(check.size)} in place of {wanted}", owner)

    def _check_sizes(self, fit: _Fit) -> None:
        if len(fit.matches) == 1 and not fit.matches[0].checks:
            return
        self._turn_to(fit.tensor)
        verdicts = [self._verdict(match, fit.tensor) for match in fit.matches]
        truths = [verdict for verdict in verdicts if not isinstance(verdict, _MisfitError)]
        if not self.scope.require(self.scope.facts.any_of(truths)):
            misfits = [verdict for verdict in verdicts if isinstance(verdict, _MisfitError)]
            raise self._refusal(fit.tensor, misfits or [_MisfitError("shape-mismatch", "its sizes contradict it")])

    def _refusal(self, tensor: GivenTensor, misfits: Sequence[_MisfitError]) -> OpsheetError:
        reasons = "; ".join(dict.fromkeys(misfit.reason for misfit in misfits))
        cause = f"`{tensor.name}` is {show(tensor.value)}, which does not fit {tensor.slot.port.pattern}: {reasons}"
        return self._fault(misfits[0].code, cause, [tensor, *(misfit.other for misfit in misfits if misfit.other)])

    def _fault(self, code: str, cause: str, tensors: Sequence[GivenTensor]) -> OpsheetError:
        names, types = tuple(each.name for each in tensors), tuple(show(each.value) for each in tensors)
        place = tensors[0].slot.port.pattern.place
        return fault(code, cause, place, help=sheet_names(tensors), tensors=names, types=types)


def _reads_plainly(plan: ShapePlan, tensor: Tensor, names: dict[str, FormulaValue]) -> bool:
    """Adds the plan's names. False if there is more to it than that."""
    shape, layout = tensor.shape, plan.layout
    if shape is None or plan.conditions or not isinstance(layout, FixedPositions) or NoneType in map(type, shape):
        return False
    if len(shape) < plan.least_rank or (plan.is_rank_fixed and len(shape) > plan.least_rank):
        return False
    sizes: list[FormulaValue] = list(shape)
    for read in plan.reads:
        if read.name in names:
            return False
        names[read.name] = sizes[layout.positions[read.index]]
    return True


def _only(names: Sequence[str]) -> str | None:
    if len(names) == 1:
        return names[0]
    return None


def _check_rank(rank: int, least: int, is_fixed: bool) -> None:
    if is_fixed and rank != least:
        raise _MisfitError("rank-mismatch", f"its rank is {rank}, not {least}")
    if rank < least:
        raise _MisfitError("rank-mismatch", f"its rank is {rank}, not {least} or more")


def _agreed_names(matches: Sequence[_Match]) -> dict[str, FormulaValue]:
    """A name is known if every form that may fit binds it, and to the same."""
    first, *others = matches
    if not others:
        return first.names
    agreed: dict[str, FormulaValue] = {name: UNKNOWN for match in matches for name in match.names}
    for name, value in first.names.items():
        if all(name in other.names and other.names[name] == value for other in others):
            agreed[name] = value
    return agreed
