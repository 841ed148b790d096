"""The search for a case on which a sheet and its kernel disagree.

Cases come from the sheet's examples and patterns (`generate`), and from changes to those that ran (`mutate`). Each is
run, and its outputs are compared with the sheet's (`compare`). The first mismatch is confirmed in a new worker, shrunk,
and reported as an example to paste. If the shapes hold, the cases that ran serve to compare values (`values`).
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from onnx import ModelProto, helper

from ...registry.diagnostics import Diagnostic, OpsheetError, a_warning, an_error
from ...registry.language.values import NOTHING_KNOWN, Container, Value
from ...registry.lookup.registry import Registry, rule_of
from ...registry.onnx_defs import COVERED_OPSETS, DEFAULT_DOMAIN, history
from ...registry.sheets.records import Example, Sheet
from ...registry.sheets.signature import first_opset
from . import generate, mutate
from .as_example import entry
from .case import Case, Feeds, to_model
from .compare import NAMINGS, difference, observed_sizes, predict
from .repair import accepted, is_small, repaired
from .runtime import Run, Runtime

_SHRINK_RUNS = {"ran": 300, "crashed": 6, "hung": 0}  # A crash costs a new worker, and a hang the whole time limit.
_MOST_CRASHES = 3  # before any case has run


@dataclass(slots=True)
class Verdict:
    """What came of one op of one sheet."""

    sheet: Sheet
    op: str
    ran: int = 0
    shaped: int = 0  # the runs for which the sheet gave a shape
    refused: int = 0
    crashed: int = 0  # or hung
    by_body: bool = False  # there is no kernel, and the body stood in for one
    compared: int = 0  # the cases in which values were compared
    sides: list[str] = field(default_factory=list)  # what gave those values
    diagnostics: list[Diagnostic] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # an entry to paste for each mismatch

    @property
    def name(self) -> str:
        return f"{self.sheet.domain}:{self.op}"

    @property
    def status(self) -> str:
        errors = {item.code for item in self.diagnostics if item.severity == "error"}
        if errors - {"no-kernel", "no-case-ran"}:
            return "failed"
        if self.ran:
            return "passed"
        return "not run"


@cache
def newest_opset(runtime: Runtime) -> int:
    """onnx's newest opset is often one that ONNX Runtime does not load yet."""
    output = helper.make_empty_tensor_value_info("y")
    graph = helper.make_graph([helper.make_node("Constant", [], ["y"], value_int=1)], "probe", [], [output])
    for opset in range(COVERED_OPSETS[DEFAULT_DOMAIN], 13, -1):
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
        if runtime.run(model.SerializeToString(), {}).status == "ran":
            return opset
    return 13


def _has_shape(value: Value) -> bool:
    if isinstance(value, Container):
        return value.item.shape is not None or value.shapes is not None
    return value.shape is not None


class Search:
    """The search for one op of one sheet. What it finds goes into `verdict`."""

    name = "the kernel"

    def __init__(self, sheet: Sheet, op: str, registry: Registry, runtime: Runtime, seed: int) -> None:
        self.sheet, self.op, self.registry, self.runtime = sheet, op, registry, runtime
        self.chance = random.Random(f"{seed} {sheet.domain} {op}")
        self.verdict = Verdict(sheet, op)
        self.rule = cache(lambda opset: rule_of(sheet, op, opset))
        self.rules = cache(lambda opset: registry.rules(sheet.domain, op, opset))
        first, self.last = first_opset(sheet, op), registry.last_opset(sheet, op)
        newest = self.last
        if sheet.domain == DEFAULT_DOMAIN:
            newest = max(first, min(newest, newest_opset(runtime)))
        changes = (schema.since_version for schema in history(sheet.domain, op))
        self.opsets = sorted({first, newest, *(opset for opset in changes if first < opset < newest)}, reverse=True)
        self.examples = [example for example in sheet.examples if example.op in (None, op)]
        self.parents: list[Case] = []  # the cases that ran
        self.reasons: Counter[str] = Counter()
        self.met_kernel = False
        self.only_lacked_op = True  # in every refusal so far
        self.lacked_kernel = False  # in any

    def report(self, item: Diagnostic) -> None:
        """Keeps the first finding of each code at each place."""
        place = item.place or self.sheet.place
        if not any(known.code == item.code and known.place == place for known in self.verdict.diagnostics):
            name = self.verdict.name
            item = replace(item, place=place, values={**item.values, "qualified_op": name})
            self.verdict.diagnostics.append(item.with_cause(f"{name}: {item.cause}"))

    def entry(self, case: Case, run: Run) -> str:
        with_opset = case.rule.opset != self.opsets[0]
        if run.status == "ran":
            return entry(case, run.outputs, with_opset)
        return entry(case, None, with_opset)

    def run_model(self, model: ModelProto, feeds: Feeds) -> Run:
        """Every model of a case reaches the runtime through here."""
        return self.runtime.run(model.SerializeToString(), feeds)

    def restart(self) -> None:
        self.runtime.restart()

    def is_foreign(self) -> bool:
        """Whether the kernel is not the user's to mend."""
        return self.sheet.builtin or not self.runtime.libraries

    def is_ours(self, case: Case) -> bool:
        """False if the `when` of another sheet takes the node."""
        try:
            rule = self.rules(case.rule.opset).choose(case.attributes)
        except OpsheetError:
            return False
        return rule is None or rule.sheet.when is None or str(rule.sheet.when) == str(self.sheet.when)

    def shrunk(self, case: Case, fails: Callable[[Case], bool], status: str) -> Case:
        return mutate.shrunk(case, lambda other: self.is_ours(other) and fails(other), _SHRINK_RUNS[status])

    def run(self, case: Case) -> Run:
        run = self.run_model(*to_model(case))
        if run.status == "unloaded" and (outputs := predict(case).outputs):
            return self.run_model(*to_model(case, outputs))
        return run

    def from_example(self, example: Example, opset: int) -> Case | None:
        """A case that the sheet accepts; or, for an example with `error`, one that it refuses."""
        for _ in range(10):
            case = generate.from_example(example, self.rule(example.opset or self.last), self.chance)
            if case and is_small(case.inputs):
                if not example.opset:
                    case = mutate.at_opset(case, self.rule(opset))
                if accepted(case) != bool(example.error):
                    return case
        if example.error or not case:
            return None
        return repaired(case, self.chance)

    def candidates(self) -> Iterator[Case | None]:
        """Each example, and one at each opset; then new cases and changes to those that ran, without end."""
        chance, valid = self.chance, [example for example in self.examples if not example.error]
        yield from (self.from_example(example, self.opsets[0]) for example in valid)
        yield from (self.from_example(chance.choice(valid), opset) for opset in self.opsets[1:] if valid)
        while True:
            source, opset = chance.random(), chance.choice([self.opsets[0], chance.choice(self.opsets)])
            if self.parents and source < 0.65:
                parent = chance.choice(self.parents)
                if source < 0.1:
                    parent = mutate.at_opset(parent, self.rule(opset))
                case = mutate.varied(parent, chance)
            elif valid and chance.random() < 0.5:
                case = self.from_example(chance.choice(valid), opset)
                if case and chance.random() < 0.5:
                    case = mutate.varied(case, chance)
            else:
                case = repaired(generate.from_patterns(self.rule(opset), chance), chance)
            yield case and mutate.with_plain_flags(case)

    def mismatch(self, case: Case, run: Run) -> str | None:
        if run.status != "ran":
            return None
        labels = [slot.port.outside for slot, wanted in zip(case.output_slots, case.outputs) if wanted]
        for naming in NAMINGS:
            prediction = predict(case, naming)
            if found := difference(case, prediction, labels, run.outputs):
                return found
            broken = prediction.broken_constraint(observed_sizes(case, prediction, run.outputs))
            if broken and prediction.applies:
                self.too_strict(case, run, f"{prediction.setting}it needs {broken}")
        return None

    def too_strict(self, case: Case, run: Run, why: str) -> None:
        text = self.entry(case, run)
        cause = f"the kernel runs a case that the sheet rules out: {why}\n{text}"
        help = "Loosen the sheet, unless the kernel just lacks the check."
        self.report(a_warning("too-strict", cause, help=help, example=text))

    def confirm(self, case: Case) -> bool:
        """Reports a mismatch, if a new worker shows it too: an earlier case may have spoilt the old one's memory."""
        self.restart()
        if not self.mismatch(case, self.run(case)):
            return False
        small = self.shrunk(case, lambda other: bool(self.mismatch(other, self.run(other))), "ran")
        for each in (small, case):  # A kernel need not fail in the same way twice.
            if found := self.mismatch(each, run := self.run(each)):
                text = self.entry(each, run)
                self.verdict.examples.append(text)
                help = f"Mend the sheet, and add this to its `examples`:\n{text}"
                self.report(an_error("mismatch", found, help=help, example=text))
                return True
        text = self.entry(case, run)
        self.report(an_error("mismatch", f"the kernel's outputs change from run to run on:\n{text}", example=text))
        return True

    def failure(self, case: Case, run: Run) -> None:
        self.verdict.crashed += 1
        foreign = self.is_foreign()
        if self.verdict.crashed == 1 and not foreign:
            case = self.shrunk(case, lambda other: self.run(other).status == run.status, run.status)
        help = "Mend the kernel, or rule the case out with `require`."
        if run.status == "hung":
            help = "Mend the kernel, or raise --timeout."
        text = self.entry(case, run)
        cause = f"the kernel {run.status} ({run.reason}) on:\n{text}"
        item = an_error(f"kernel-{run.status}", cause, help=help, reason=run.reason, example=text)
        if foreign:
            item = replace(item, severity="warning")
        self.report(item)

    def search(self, cases: int, progress: Callable[[int], None]) -> None:
        seen = set()
        for attempt, case in enumerate(self.candidates()):
            if self._has_tried_enough(cases, attempt):
                return
            if case is None or case.key in seen or not self.is_ours(case):
                continue
            seen.add(case.key)
            run = self.run(case)
            self.met_kernel |= run.met_kernel
            if run.status == "ran":
                self._count_run(case)
                progress(self.verdict.ran)
                if self.mismatch(case, run) and self.confirm(case):
                    return
            elif run.status in ("crashed", "hung"):
                self.failure(case, run)
                if run.status == "hung" or self._has_crashed_enough(cases):
                    return
            elif self.is_finding(case, run):
                return
            else:
                self._count_refusal(run)
                if self._will_meet_no_kernel():
                    return

    def is_finding(self, case: Case, run: Run) -> bool:
        """Reports a refusal that is a fault. ONNX Runtime's are not: it need not take all that a sheet does."""
        return False

    def is_fault(self, case: Case, run: Run) -> bool:
        """Reports that the user's kernel crashed, hung or failed on a case that another side ran."""
        if run.status not in ("crashed", "hung"):
            return self.is_finding(case, run)
        if self.is_foreign():
            return False
        self.failure(case, run)
        return True

    def _count_run(self, case: Case) -> None:
        self.verdict.ran += 1
        if any(map(_has_shape, predict(case).outputs)):
            self.verdict.shaped += 1
        self.parents.append(case)

    def _count_refusal(self, run: Run) -> None:
        self.verdict.refused += 1
        self.reasons[run.reason] += 1
        if not self.met_kernel:
            self.only_lacked_op &= run.lacks_op
            self.lacked_kernel |= run.lacks_kernel

    def _has_tried_enough(self, cases: int, attempts: int) -> bool:
        effort = cases
        if not self.verdict.ran:  # The first case that runs is the hardest to find.
            effort = max(cases, 100)
        return self.verdict.ran >= cases or self.verdict.refused >= 4 * effort or attempts >= 20 * effort

    def _has_crashed_enough(self, cases: int) -> bool:
        if self.verdict.ran:
            return self.verdict.crashed >= 1 + cases // 50
        return self.verdict.crashed >= _MOST_CRASHES

    def _will_meet_no_kernel(self) -> bool:
        """An op that the runtime lacks shows at once. A kernel that it has for a few dtypes takes longer to find."""
        if self.met_kernel:
            return False
        if self.only_lacked_op:
            return self.verdict.refused >= 3 * len(self.opsets)
        return self.verdict.refused >= 100

    def has_no_kernel(self) -> bool:
        return self.lacked_kernel and not self.met_kernel

    def runs_anyway(self, case: Case) -> Run | None:
        """The run of a case that the sheet refuses, if ONNX Runtime also loads it with its shapes known."""
        try:
            run = self.run_model(*to_model(case, [NOTHING_KNOWN] * len(case.outputs)))
        except (KeyError, TypeError, ValueError):  # Its attributes are too wrong to be written.
            return None
        if run.status == "ran":
            return run
        return None

    def try_refusals(self, count: int) -> None:
        """A model that runs must meet the sheet's constraints, so the kernel should refuse what the sheet does."""
        for example in self.examples:
            if example.error and (case := self.from_example(example, self.opsets[0])) and self.runs_anyway(case):
                cause = "the kernel runs this example, which the sheet refuses"
                help = "That is fine if it just lacks the check."
                self.report(a_warning("too-strict", cause, example.place, help=help))
        for _ in range(count):
            case, _ = mutate.resized(self.chance.choice(self.parents), self.chance)
            if is_small(case.inputs) and predict(case).refusal:
                named = predict(case, "each")
                if (broken := named.broken_constraint()) and named.applies and (run := self.runs_anyway(case)):
                    return self.too_strict(case, run, f"{named.setting}it needs {broken}")
        return None

    def explain_no_run(self) -> None:
        if self.has_no_kernel():
            cause = "ONNX Runtime has no CPU kernel for it, with these dtypes"
            if self.runtime.libraries:
                cause = "ONNX Runtime and the library have no CPU kernel for it, with these dtypes"
            help = "Check the op's name, domain and `since`. Give --library, --kernels or --torch, or add a `body`."
            self.report(an_error("no-kernel", cause, help=help))
        elif self.reasons:
            reasons = tuple(reason for reason, _ in self.reasons.most_common(3))
            cause = "\n  ".join([f"the kernel refused all {self.verdict.refused} cases:", *reasons])
            help = "Add an example that it runs, with the values that it needs."
            self.report(an_error("no-case-ran", cause, help=help, refused=self.verdict.refused, reasons=reasons))
        elif not self.verdict.crashed:
            cause = "no inputs were found that the sheet accepts"
            self.report(an_error("no-case-ran", cause, help="Add an example to start from."))
