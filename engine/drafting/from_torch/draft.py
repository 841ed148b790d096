"""The sheet for one op: explore, learn, and try the sheet on new calls until none is a surprise."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from textwrap import fill

import numpy as np

from ....registry.diagnostics import OpsheetError
from ....registry.language.values import Tensor
from ....registry.loading.catalog import Catalog, read_into
from ....registry.lookup.registry import rule_of
from ....registry.rules.rule import Rule
from ....registry.symbolic.facts import Facts
from ....registry.text.yaml_writer import WIDTH, dump
from ...verify import generate, mutate
from ...verify.case import Case, numbers_in
from ...verify.repair import repaired
from ..draft import DraftSheet
from . import conditions, dtype_groups, terms
from .changes import ANY_WORD, DTYPES
from .conditions import Condition
from .document import Findings, Writer, call_text
from .dtype_groups import Group
from .explore import Explorer, Sample
from .module import TorchModule
from .records import DIFFER, Call, Guard, Input, Op, Setting
from .relations import relations
from .shapes import Fitter
from .terms import Table

_STEPS = 600  # of the first random walk
_ROUNDS = 6
_SMALL = 8
_ODD_WEIGHT = 0.05  # of a call with an odd input, or that only the fake kernel ran, beside a plain one
_NEW_CALLS = 150  # in each round


def draft(module: TorchModule, op: Op, progress: Callable[[int], None] = lambda calls: None) -> DraftSheet:
    explorer = Explorer(module, op, progress)
    if not (op.has_fake or op.has_cpu):
        findings = Findings(op, notes=["TODO: with no fake kernel and none for the CPU, this is only its signature."])
    elif first := explorer.find_first():
        findings = _study(explorer, first)
    else:
        findings = Findings(op, notes=_why_no_call(explorer))
    notes = [fill(note, WIDTH - 2, subsequent_indent="  ", break_on_hyphens=False) for note in findings.notes]
    return DraftSheet(op.domain, op.op, Writer(replace(findings, notes=notes)).document(), op.op)


def _why_no_call(explorer: Explorer) -> list[str]:
    outcomes = [outcome for _, outcome in explorer.samples.values() if outcome.reason]
    furthest = [each for each in outcomes if each.reason.startswith(DIFFER)]
    furthest = furthest or [each for each in outcomes if each.has_passed_fake] or outcomes
    note = f"TODO: the op refused all of {len(outcomes)} calls, so this is only its signature. It said:"
    return [note, *(f"- {reason}" for reason, _ in Counter(each.reason for each in furthest).most_common(3))]


def _study(explorer: Explorer, first: Call) -> Findings:
    explorer.start_from(first)
    groups = dtype_groups.find_groups(explorer, first)
    explorer.wander(_STEPS, dtype_groups.usual(groups))
    explorer.trace_some()
    for call in explorer.chance.choices(explorer.taken, k=_NEW_CALLS):
        _is_surprise(explorer, groups, call.with_dtypes(dtype_groups.any_mix(explorer, groups)))
    findings = _learn(explorer, groups)
    if Writer(findings).lacks_a_dtype():  # That is mostly the work of promotion, which equal dtypes rule out.
        groups = dtype_groups.together(explorer, first)
        findings = _learn(explorer, groups)
    for _ in range(_ROUNDS):
        rule = _rule(findings)
        new = list(_new_calls(explorer, rule, findings.allowed))
        surprises = [call for call in new if _is_surprise(explorer, groups, call) or _misleads(rule, explorer, call)]
        for call in surprises[:10]:  # One refusal alone does not show which of its features is at fault.
            for _ in range(20):
                explorer.outcome(explorer.changer().changed(call.with_dtypes(dtype_groups.usual(groups))))
        if surprises:
            explorer.trace_some()
        findings = _learn(explorer, groups)
        if not surprises:
            break
    rule = _rule(findings)
    if any(_misleads(rule, explorer, call) for call, _ in findings.allowed):
        return replace(findings, fitter=None)
    return findings


def _is_surprise(explorer: Explorer, groups: list[Group], call: Call) -> bool:
    """Whether the op refuses a call that should be fine. If its dtypes are at fault, they are ruled out."""
    if explorer.outcome(call).status != "refused":
        return False
    if dtype_groups.allows(groups, call) and explorer.takes(call.with_dtypes(dtype_groups.usual(groups))):
        dtype_groups.narrow(groups, call)
    return True


def _learn(explorer: Explorer, groups: list[Group]) -> Findings:
    op, choices = explorer.op, _choices(explorer)
    samples = [
        sample
        for sample in explorer.samples.values()
        if dtype_groups.allows(groups, sample.call)
        and all(sample.call.attributes[name] in (None, *words) for name, words in choices.items())
    ]
    table = Table(op, [call for call, _ in samples])
    statuses = np.array([outcome.status for _, outcome in samples])
    is_taken, is_refused = statuses == "taken", statuses == "refused"
    is_plain = is_taken & table.mask(explorer.is_plain)
    if not is_plain.any():
        is_plain = is_taken
    found = list(_fixed_ranks(explorer, table, is_plain))
    in_scope = _all_hold(table, found)
    candidates = relations(table, explorer.guards, is_plain & in_scope, is_taken & in_scope, is_refused & in_scope)
    weights = np.where(is_plain, _plain_weights(table, explorer.typical), _ODD_WEIGHT * ~is_refused) * in_scope
    found += conditions.learn(table, candidates, weights, is_plain & in_scope, is_refused & in_scope)
    found += _unbroken(table, explorer.met_guards, is_taken)
    is_allowed = _all_hold(table, found)
    is_allowed &= _has_known_ranks(table, is_allowed & is_taken)

    def those(mask: terms.Mask) -> list[Sample]:
        return [sample for sample, is_meant in zip(samples, mask) if is_meant]

    allowed = [each for each in those(is_allowed & ~is_refused) if each.outcome.status == "taken" or op.has_fake]
    fitter = Fitter(Table(op, [call for call, _ in allowed]), explorer.formulas, explorer.guards)
    notes = list(_notes(op, len(explorer.samples), those(is_allowed & is_refused), those(~is_allowed & is_plain)))
    return Findings(op, allowed, groups, choices, found, fitter, notes)


def _plain_weights(table: Table, typical: Call) -> terms.Column:
    """A call counts for less the more of its sizes are equal, and the typical one as much as a tenth of all."""
    lacking = np.array([min(typical.variety, len(call.sizes)) - call.variety for call in table.calls])
    weights = 0.4 ** np.clip(lacking, 0, 2)
    return weights + 0.1 * weights.sum() * table.mask(lambda call: call.key == typical.key)


def _all_hold(table: Table, found: Iterable[Condition]) -> terms.Mask:
    return np.all([np.ones(len(table.calls), bool), *(each.holds for each in found)], axis=0)


def _fixed_ranks(explorer: Explorer, table: Table, is_plain: terms.Mask) -> Iterator[Condition]:
    ranks = explorer.fixed_ranks()
    for each in explorer.op.inputs:
        term = f"{terms.holder(each)}.rank"
        if each.name in ranks and term in table.numbers:
            holds = ~(table.numbers[term] > ranks[each.name])
            if (is_plain := is_plain & holds).any():
                yield Condition(f"{term} == {ranks[each.name]}", holds & ~(table.numbers[term] < ranks[each.name]))


def _unbroken(table: Table, guards: Iterable[Guard], is_taken: terms.Mask) -> Iterator[Condition]:
    """Nothing is known of the op beyond a guard that no call has broken.

    One with only small numbers is another matter: so many calls have held it that it follows from the rest.
    """
    for guard in guards:
        holds, applies = table.holds(guard), ~np.isnan(table.column(guard.left) + table.column(guard.right))
        if max(terms.constants(guard), default=0) > _SMALL and holds[applies | is_taken].all():
            yield Condition(terms.guard_text(guard), holds)


def _has_known_ranks(table: Table, is_kept: terms.Mask) -> terms.Mask:
    """As the patterns will say: no rank below those that ran, and no other rank if only one did."""
    fits = np.ones(len(table.calls), bool)
    for name, column in table.numbers.items():
        if name.endswith(".rank") and len(seen := np.unique(column[is_kept & ~np.isnan(column)])):
            fits &= ~(column < seen[0])
            if len(seen) == 1:
                fits &= ~(column > seen[0])
    return fits


def _choices(explorer: Explorer) -> dict[str, list[str]]:
    found = {}
    for each in explorer.op.attributes:
        words = dict.fromkeys(call.attributes[each.name] for call in explorer.taken)
        if each.type == "string" and ANY_WORD not in words:
            found[each.name] = [word for word in words if isinstance(word, str)]
    return found


def _notes(op: Op, calls: int, refused: list[Sample], ruled_out: list[Sample]) -> Iterator[str]:
    yield f"It rests on {calls} calls of the op. Check each line, and give the dims names of your own."
    if not op.has_fake:
        yield "TODO: the op has no fake kernel, from which its shapes could be read."
    if not op.has_cpu:
        yield "TODO: the op has no kernel for the CPU, so this allows all that its fake kernel does."
    if refused:
        call, outcome = min(refused, key=_simplicity)
        yield f"TODO: no condition was found that rules out this call: {call_text(call)}"
        yield f"- {outcome.reason}"
    if ruled_out:
        yield f"TODO: the op takes more than this allows, such as: {call_text(min(ruled_out, key=_simplicity).call)}"


def _simplicity(sample: Sample) -> tuple[int, int, int]:
    tensors = sample.call.tensors.values()
    unusual = sum(tensor.dtype != DTYPES[0] for tensor in tensors)
    return sum(tensor.oddness for tensor in tensors), unusual, len(sample.call.key)


def _rule(findings: Findings) -> Rule:
    catalog = Catalog()
    read_into(catalog, dump([Writer(findings).document()]), f"the draft of {findings.op.title}")
    if not catalog.sheets:
        raise OpsheetError(*catalog.diagnostics)
    return rule_of(catalog.sheets[0], findings.op.op, 1)


def _in_node(call: Call, name: str, is_list: bool) -> list[Tensor | None]:
    """The tensors that a node has for one input of a call."""
    tensor = None
    if given := call.inputs[name]:
        tensor = Tensor(given.dtype, given.shape)
    if is_list:
        return [tensor] * call.length
    return [tensor]


def _case(rule: Rule, op: Op, call: Call, outputs: Sequence[bool]) -> Case:
    inputs: list[Tensor | None] = []
    for each in op.inputs:
        inputs += _in_node(call, each.name, is_list=each.type == "tensors")
    given = {each.outside: call.attributes[each.name] for each in op.attributes}
    attributes = {name: list(v) if isinstance(v, tuple) else v for name, v in given.items() if v is not None}
    return Case(rule, tuple(inputs), attributes, tuple(outputs))


def _wanted(op: Op, sample: Sample) -> list[Tensor | None]:
    """The outputs of the node for a call that ran."""
    call, found = sample.call, []
    for index, result in enumerate(op.results):
        if result.updates:
            found += _in_node(call, result.updates, result.is_list)
        elif result.is_list or sample.outcome.results[index]:
            found += [Tensor(*tensor) for tensor in sample.outcome.results[index]]
        else:
            found.append(None)
    return found


def _misleads(rule: Rule, explorer: Explorer, call: Call) -> bool:
    """Whether the sheet, as it is written, gives a dtype or a dim that the op does not."""
    outcome = explorer.outcome(call)
    if outcome.status == "refused" or (outcome.status == "unconfirmed" and not outcome.results):
        return False
    wanted = _wanted(explorer.op, Sample(call, outcome))
    case = _case(rule, explorer.op, call, list(map(bool, wanted)))
    try:
        outputs = rule.apply(case.inputs, case.attributes, case.outputs, Facts()).outputs
    except OpsheetError:
        return False
    for said, real in zip(outputs, wanted):
        if real and said.dtype not in (None, real.dtype):
            return True
        if real and real.shape is not None and said.shape is not None:
            if len(said.shape) != len(real.shape):
                return True
            if any(isinstance(size, int) and size != other for size, other in zip(said.shape, real.shape)):
                return True
    return False


def _new_calls(explorer: Explorer, rule: Rule, allowed: Sequence[Sample]) -> Iterator[Call]:
    """Those that `verify` would try."""
    op, chance = explorer.op, explorer.chance
    small = [sample for sample in allowed if sample.outcome.status == "taken"]
    for _ in range(_NEW_CALLS):
        if chance.random() < 0.3:
            case = repaired(generate.from_patterns(rule, chance), chance)
        else:
            parent = chance.choice(small)
            case = mutate.varied(_case(rule, op, parent.call, list(map(bool, _wanted(op, parent)))), chance)
        if case and (call := _call(op, case)):
            yield call


def _call(op: Op, case: Case) -> Call | None:
    inputs: dict[str, Input | None] = {}
    lengths = [len(group) for each, group in zip(op.inputs, case.groups) if each.type == "tensors"]
    for each, group in zip(op.inputs, case.groups):
        inputs[each.name] = None
        if group and group[0].dtype in DTYPES:
            inputs[each.name] = Input(str(group[0].dtype), numbers_in(group[0].shape))
        elif group or not each.is_optional:
            return None
    attributes = {each.name: _setting(case.attributes.get(each.outside, each.default)) for each in op.attributes}
    return Call(inputs, attributes, *lengths[:1])


def _setting(value: object) -> Setting:
    if isinstance(value, list):
        return tuple(value)
    assert value is None or isinstance(value, int | float | str | tuple)
    return value
