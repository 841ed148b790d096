"""The search for a case on which a sheet and its kernel disagree."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from onnx import ModelProto, helper

from ...registry.diagnostics import Diagnostic, OpsheetError, Place, Severity
from ...registry.language.values import NOTHING_KNOWN
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import COVERED_OPSETS, DEFAULT_DOMAIN, history
from ...registry.rules.rule import Rule
from ...registry.sheets.records import Example, Sheet
from ...registry.sheets.signature import first_opset
from ..lowering.expand import expand
from ..model.names import Names
from . import generate, mutate
from .as_example import entry
from .case import Case, slots_of, to_model
from .compare import NAMINGS, difference, observed_sizes, predict
from .repair import accepted, is_small, repaired
from .runtime import Run, Runtime

_NO_SUCH_OP = re.compile("No Op registered for|is not a registered function/op|is under development")
_NO_SUCH_KERNEL = "Could not find an implementation"  # for these dtypes
_SHRINK_RUNS = {"ran": 300, "crashed": 6, "hung": 0}  # A crash costs a new worker, and a hang the whole time limit.
_BODY_LIMITS = ("cannot-lower", "dtype-mismatch")  # A kernel, too, need not take all that its sheet does.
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
    diagnostics: list[Diagnostic] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # an entry to paste for each mismatch

    @property
    def name(self) -> str:
        return f"{self.sheet.domain}:{self.op}"

    @property
    def status(self) -> str:
        errors = {item.code for item in self.diagnostics if item.severity == "error"}
        return "failed" if errors - {"no-kernel", "no-case-ran"} else "passed" if self.ran else "not run"


@cache
def _newest_opset(runtime: Runtime) -> int:
    """onnx's newest opset is often one that ONNX Runtime does not load yet."""
    output = helper.make_empty_tensor_value_info("y")
    graph = helper.make_graph([helper.make_node("Constant", [], ["y"], value_int=1)], "probe", [], [output])
    for opset in range(COVERED_OPSETS[DEFAULT_DOMAIN], 13, -1):
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
        if runtime.run(model.SerializeToString(), {}).status == "ran":
            return opset
    return 13


class _Search:
    def __init__(self, sheet: Sheet, op: str, registry: Registry, runtime: Runtime, seed: int) -> None:
        self.sheet, self.op, self.registry, self.runtime = sheet, op, registry, runtime
        self.chance = random.Random(f"{seed} {sheet.domain} {op}")
        self.verdict = Verdict(sheet, op)
        self.rule = cache(lambda opset: Rule(sheet, op, opset))
        first, self.last = first_opset(sheet, op), registry.last_opset(sheet, op)
        newest = max(first, min(self.last, _newest_opset(runtime))) if sheet.domain == DEFAULT_DOMAIN else self.last
        changes = (schema.since_version for schema in history(sheet.domain, op))
        self.opsets = sorted({first, newest, *(opset for opset in changes if first < opset < newest)}, reverse=True)
        self.examples = [example for example in sheet.examples if example.op in (None, op)]
        self.parents: list[Case] = []  # the cases that ran
        self.reasons: Counter[str] = Counter()
        self.met_kernel = False

    def report(self, severity: Severity, code: str, message: str, place: Place | None = None) -> None:
        if all(item.code != code or item.place != (place or self.sheet.place) for item in self.verdict.diagnostics):
            message = f"{self.verdict.name}: {message}"
            self.verdict.diagnostics.append(Diagnostic(severity, code, message, place or self.sheet.place))

    def entry(self, case: Case, run: Run) -> str:
        return entry(case, run.outputs if run.status == "ran" else None, case.rule.opset != self.opsets[0])

    def run_model(self, model: ModelProto, feeds: dict[str, object]) -> Run:
        """Every model of a case reaches the runtime through here."""
        return self.runtime.run(model.SerializeToString(), feeds)

    def run(self, case: Case) -> Run:
        run = self.run_model(*to_model(case))
        if run.status == "unloaded" and (outputs := predict(case).outputs):
            return self.run_model(*to_model(case, outputs))
        return run

    def from_example(self, example: Example, opset: int) -> Case | None:
        for _ in range(10):
            case = generate.from_example(example, self.rule(example.opset or self.last), self.chance)
            if case and is_small(case.inputs):
                case = case if example.opset else mutate.at_opset(case, self.rule(opset))
                if accepted(case) != bool(example.error):
                    return case
        return None if example.error or not case else repaired(case, self.chance)

    def candidates(self) -> Iterator[Case | None]:
        """Each example, and one at each opset; then new cases and changes to those that ran, without end."""
        chance, valid = self.chance, [example for example in self.examples if not example.error]
        yield from (self.from_example(example, self.opsets[0]) for example in valid)
        yield from (self.from_example(chance.choice(valid), opset) for opset in self.opsets[1:] if valid)
        while True:
            source, opset = chance.random(), chance.choice([self.opsets[0], chance.choice(self.opsets)])
            if self.parents and source < 0.65:
                parent = chance.choice(self.parents)
                case = mutate.varied(mutate.at_opset(parent, self.rule(opset)) if source < 0.1 else parent, chance)
            elif valid and chance.random() < 0.5:
                case = self.from_example(chance.choice(valid), opset)
                case = mutate.varied(case, chance) if case and chance.random() < 0.5 else case
            else:
                case = repaired(generate.from_patterns(self.rule(opset), chance), chance)
            yield case and mutate.with_plain_flags(case)

    def mismatch(self, case: Case, run: Run) -> str | None:
        if run.status != "ran":
            return None
        slots = slots_of(case.rule.signature.outputs, len(case.outputs))
        labels = [slot.port.outside for slot, wanted in zip(slots, case.outputs) if wanted]
        for naming in NAMINGS:
            prediction = predict(case, naming)
            if found := difference(case, prediction, labels, run.outputs):
                return found
            broken = prediction.broken_constraint(observed_sizes(case, prediction, run.outputs))
            if broken and prediction.applies:
                self.too_strict(case, run, f"{prediction.setting}it needs {broken}")
        return None

    def too_strict(self, case: Case, run: Run, why: str) -> None:
        message = f"the kernel runs a case that the sheet rules out: {why}\n{self.entry(case, run)}"
        self.report("warning", "too-strict", message + "\nLoosen the sheet, unless the kernel just lacks the check.")

    def confirm(self, case: Case) -> bool:
        """Reports a mismatch, if a new worker shows it too: an earlier case may have spoilt the old one's memory."""
        self.runtime.restart()
        if not self.mismatch(case, self.run(case)):
            return False
        small = mutate.shrunk(case, lambda other: bool(self.mismatch(other, self.run(other))), _SHRINK_RUNS["ran"])
        for each in (small, case):  # A kernel need not fail in the same way twice.
            if found := self.mismatch(each, run := self.run(each)):
                self.verdict.examples.append(text := self.entry(each, run))
                self.report("error", "mismatch", f"{found}\nMend the sheet, and add this to its `examples`:\n{text}")
                return True
        self.report("error", "mismatch", f"the kernel's outputs change from run to run on:\n{self.entry(case, run)}")
        return True

    def failure(self, case: Case, run: Run) -> None:
        self.verdict.crashed += 1
        foreign = self.sheet.builtin or not self.runtime.libraries  # then it is not the user's to mend
        if self.verdict.crashed == 1 and not foreign:
            case = mutate.shrunk(case, lambda other: self.run(other).status == run.status, _SHRINK_RUNS[run.status])
        step = "raise --timeout" if run.status == "hung" else "rule the case out with `require`"
        message = f"the kernel {run.status} ({run.reason}) on:\n{self.entry(case, run)}\nMend the kernel, or {step}."
        self.report("warning" if foreign else "error", f"kernel-{run.status}", message)

    def search(self, cases: int, progress: Callable[[int], None]) -> None:
        verdict, seen = self.verdict, set()
        for attempt, case in enumerate(self.candidates()):
            effort = cases if verdict.ran else max(cases, 100)  # The first case that runs is the hardest to find.
            if verdict.ran >= cases or verdict.refused >= 4 * effort or attempt >= 20 * effort:
                return
            if case is None or case.key in seen:
                continue
            seen.add(case.key)
            run = self.run(case)
            self.met_kernel |= run.status != "unloaded" or "during initialization" in run.reason
            if run.status == "ran":
                verdict.ran += 1
                verdict.shaped += any(
                    getattr(v, "item", v).shape is not None or getattr(v, "shapes", None) is not None
                    for v in predict(case).outputs
                )
                self.parents.append(case)
                progress(verdict.ran)
                if self.mismatch(case, run) and self.confirm(case):
                    return
            elif run.status in ("crashed", "hung"):
                self.failure(case, run)
                if run.status == "hung" or verdict.crashed >= (1 + cases // 50 if verdict.ran else _MOST_CRASHES):
                    return
            else:
                verdict.refused += 1
                self.reasons[run.reason] += 1
                enough = 3 * len(self.opsets) if all(map(_NO_SUCH_OP.search, self.reasons)) else 100
                if verdict.refused >= enough and not self.met_kernel:
                    return

    def has_no_kernel(self) -> bool:
        missing = any(_NO_SUCH_OP.search(reason) or _NO_SUCH_KERNEL in reason for reason in self.reasons)
        return missing and not self.met_kernel

    def runs_anyway(self, case: Case) -> Run | None:
        """The run of a case that the sheet refuses, if ONNX Runtime also loads it with its shapes known."""
        try:
            run = self.run_model(*to_model(case, [NOTHING_KNOWN] * len(case.outputs)))
        except (KeyError, TypeError, ValueError):  # Its attributes are too wrong to be written.
            return None
        return run if run.status == "ran" else None

    def try_refusals(self, count: int) -> None:
        """A model that runs must meet the sheet's constraints, so the kernel should refuse what the sheet does."""
        for example in self.examples:
            case = self.from_example(example, self.opsets[0]) if example.error else None
            if case and self.runs_anyway(case):
                message = (
                    "the kernel runs this example, which the sheet refuses\nThat is fine if it just lacks the check."
                )
                self.report("warning", "too-strict", message, example.place)
        for _ in range(count):
            case, _ = mutate.resized(self.chance.choice(self.parents), self.chance)
            if is_small(case.inputs) and predict(case).refusal:
                named = predict(case, "each")
                if (broken := named.broken_constraint()) and named.applies and (run := self.runs_anyway(case)):
                    return self.too_strict(case, run, f"{named.setting}it needs {broken}")
        return None

    def explain_no_run(self) -> None:
        if self.has_no_kernel():
            where = "ONNX Runtime and the library have" if self.runtime.libraries else "ONNX Runtime has"
            step = "Check the op's name, domain and `since`, give its kernel with --library, or add a `body`."
            self.report("error", "no-kernel", f"{where} no CPU kernel for it, with these dtypes\n{step}")
        elif self.reasons:
            said = "".join(f"\n  {reason}" for reason, _ in self.reasons.most_common(3))
            message = f"the kernel refused all {self.verdict.refused} cases:{said}"
            self.report(
                "error", "no-case-ran", message + "\nAdd an example that it runs, with the values that it needs."
            )
        elif not self.verdict.crashed:
            self.report(
                "error", "no-case-ran", "no inputs were found that the sheet accepts\nAdd an example to start from."
            )


class _BodySearch(_Search):
    """The op's lowered body stands in for its kernel."""

    def report(self, severity: Severity, code: str, message: str, place: Place | None = None) -> None:
        if code != "too-strict":  # Standard ops don't check what the sheet requires.
            super().report(severity, code, f"with its body as the kernel, {message}", place)

    def run(self, case: Case) -> Run:
        model, feeds = to_model(case)
        opset, node = min(self.sheet.opset, _newest_opset(self.runtime)), model.graph.node[-1]
        try:
            names = Names({*node.input, *node.output})
            nodes, _ = expand(case.rule, node, case.inputs, opset, names, checked=False)
        except OpsheetError as error:
            first = error.diagnostics[0]
            if first.code not in _BODY_LIMITS:
                self.report("error", "bad-body", f"{first.message}\n{entry(case, None, False)}", first.place)
            return Run("refused", reason=first.message.split("\n")[0])
        del model.graph.node[-1], model.opset_import[:]
        model.graph.node.extend(nodes)
        model.opset_import.add(domain="", version=opset)
        return self.run_model(model, feeds)

    def has_no_kernel(self) -> bool:
        return False


def verify(
    sheet: Sheet,
    op: str,
    registry: Registry,
    runtime: Runtime,
    *,
    seed: int = 0,
    cases: int = 100,
    refusals: bool = True,
    bodies: bool = False,
    progress: Callable[[int], None] = lambda ran: None,
) -> Verdict:
    """Runs up to `cases` cases of one op of a sheet, and stops at the first mismatch.

    With `refusals`, it then tries some cases that the sheet refuses. With `bodies`, an op with no kernel runs its body.
    """
    search = _Search(sheet, op, registry, runtime, seed)
    search.search(cases, progress)
    if bodies and sheet.body and not search.verdict.ran and search.has_no_kernel():
        search, refusals = _BodySearch(sheet, op, registry, runtime, seed), False
        search.verdict.by_body = search.met_kernel = True
        search.search(cases, progress)
    verdict = search.verdict
    if not verdict.ran:
        search.explain_no_run()
    elif verdict.status == "passed":
        if refusals and not verdict.crashed:
            search.try_refusals(cases // 4)
        if not verdict.shaped:
            search.report("warning", "no-shape", "the sheet gave no shape in any case, so only dtypes were compared")
    return verdict
