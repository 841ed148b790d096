"""Searches in which something else than a kernel of ONNX Runtime computes the op."""

from __future__ import annotations

from dataclasses import replace

from ...registry.diagnostics import Diagnostic, OpsheetError, an_error
from ...registry.language.values import Tensor
from ...registry.lookup.registry import Registry
from ...registry.sheets.records import Sheet
from ..lowering.expand import expand
from ..model.names import Names
from .as_example import entry
from .case import Case, to_model
from .compare import predict
from .runtime import Run, Runtime
from .search import Search, newest_opset
from .user_kernels import UserKernels

_BODY_LIMITS = ("cannot-lower", "dtype-mismatch")  # A kernel, too, need not take all that its sheet does.


class BodySearch(Search):
    """The op's lowered body stands in for its kernel."""

    name = "the body"

    def report(self, item: Diagnostic) -> None:
        if item.code != "too-strict":  # Standard ops don't check what the sheet requires.
            super().report(item.with_cause(f"with its body as the kernel, {item.cause}"))

    def is_foreign(self) -> bool:
        """What runs is ONNX Runtime's kernels of standard ops."""
        return True

    def run(self, case: Case) -> Run:
        model, feeds = to_model(case)
        opset, node = min(self.sheet.opset, newest_opset(self.runtime)), model.graph.node[-1]
        try:
            names = Names({*node.input, *node.output})
            nodes, _ = expand(case.rule, node, case.inputs, opset, names, checked=False)
        except OpsheetError as error:
            first = error.diagnostics[0]
            if first.code not in _BODY_LIMITS:
                text = entry(case, None, with_opset=False)
                item = an_error("bad-body", first.cause, first.place, help=first.help, example=text)
                self.report(item.with_help(text))
            return Run("refused", reason=first.cause)
        del model.graph.node[-1], model.opset_import[:]
        model.graph.node.extend(nodes)
        model.opset_import.add(domain="", version=opset)
        return self.run_model(model, feeds)


class UserSearch(Search):
    """The kernel is the user's Python function, torch op or C++ function."""

    def __init__(
        self, sheet: Sheet, op: str, registry: Registry, runtime: Runtime, seed: int, kernels: UserKernels
    ) -> None:
        super().__init__(sheet, op, registry, runtime, seed)
        self.kernels, self.name = kernels, kernels.name

    def run(self, case: Case) -> Run:
        return self.kernels.run(case)

    def restart(self) -> None:
        """Python does not spoil its memory, and torch is slow to import."""
        if self.kernels.source.kind == "library":
            self.kernels.restart()

    def is_foreign(self) -> bool:
        return False

    def is_finding(self, case: Case, run: Run) -> bool:
        if run.finding is None or not self._is_at_fault(case, run):
            return False
        code = run.finding.code

        def fails(other: Case) -> bool:
            again = self.run(other)
            return again.finding is not None and again.finding.code == code and self._is_at_fault(other, again)

        small = self.shrunk(case, fails, "ran")
        finding = self.run(small).finding
        if finding is None:  # A kernel need not fail in the same way twice.
            small, finding = case, run.finding
        text = self.entry(small, run)
        item = replace(finding, values={**finding.values, "example": text})
        if code == "bad-result":
            item = replace(item, code="mismatch")
        else:
            item = item.with_help("Mend the kernel, or rule the case out with `require`.")
        self.report(item.with_help(f"The case is:\n{text}"))
        return True

    def _is_at_fault(self, case: Case, run: Run) -> bool:
        """A drawn index may be out of range, which no sheet can rule out. So 0 and 1 are tried in its place."""
        if run.finding is None or run.finding.code != "kernel-failed":
            return run.finding is not None and run.finding.code == "bad-result"
        for number in (0, 1):
            other = case
            for index, value in enumerate(case.inputs):
                if (
                    isinstance(value, Tensor)
                    and value.dtype in ("int32", "int64")
                    and not case.slots[index].port.scalar
                ):
                    other = other.with_input(index, replace(value, value=(number,)))
            same_outputs = predict(other).outputs == predict(case).outputs
            if other is not case and same_outputs and self.run(other).status == "ran":
                return False
        return True
