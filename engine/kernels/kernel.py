"""What a kernel is, and the one kind that is a plain Python function."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from ...registry.diagnostics import OpsheetError, Place, fault
from ...registry.language.values import Value
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot
from ...registry.symbolic.facts import Facts
from ..lowering.nodes import Data

# One input of the sheet: an array, a list for a variadic one, a number for a `scalar`, or None where it is absent.
KernelInput: TypeAlias = np.ndarray | list[np.ndarray] | bool | int | float | None


@dataclass(frozen=True, slots=True)
class KernelCall:
    """One node's arguments, in the sheet's order. They have passed the sheet's checks."""

    rule: Rule
    inputs: Sequence[KernelInput]  # The kernel may change or keep these arrays.
    attributes: Mapping[str, object]  # by their names in formulas, with their defaults
    expected: Sequence[Sequence[Value | None]]  # the tensors of each output; None for one that the node leaves out
    computed: Sequence[Sequence[Value | None]]  # the same, with the kernel's `computed_outputs`
    facts: Facts  # the bounds of the sizes that data decides
    arrays: Sequence[Data | None]  # the inputs as the node has them, where a `scalar` still has its dtype
    input_places: Sequence[range]  # of each input in `arrays`


class Kernel(Hashable, Protocol):
    def misfit(self, rule: Rule) -> str | None:
        """Why it can't take the arguments that this sheet gives, if it can't."""

    def computed_outputs(self, rule: Rule, wanted: Sequence[bool]) -> Sequence[bool]:
        """For which outputs it needs the sheet's types, if the node has these."""

    def run(self, call: KernelCall) -> Sequence[object]:
        """One result for each output of the sheet, not yet checked. Raises OpsheetError."""


def title(rule: Rule) -> str:
    return f"{rule.sheet.domain}:{rule.op}"


def python_signature(rule: Rule) -> str:
    """The parameters that a kernel for this sheet has, such as `(x, bias=None, *, factor)`."""
    slots = rule.signature.inputs
    words = [slot.port.name for slot in slots]
    for index in reversed(range(len(slots))):
        if not slots[index].optional:
            break
        words[index] += "=None"
    if names := [attribute.name for attribute in rule.signature.attributes.values()]:
        words += ["*", *names]
    return f"({', '.join(words)})"


@dataclass(frozen=True, slots=True, eq=False)
class PythonKernel:
    function: Callable[..., object]

    def misfit(self, rule: Rule) -> str | None:
        try:
            declared = inspect.signature(self.function)
        except ValueError:  # A compiled function may not tell its parameters.
            return None
        keywords = {attribute.name: None for attribute in rule.signature.attributes.values()}
        try:
            declared.bind(*rule.signature.inputs, **keywords)
        except TypeError as error:
            return f"it takes {declared}, and the sheet gives {python_signature(rule)}: {error}"
        return None

    def computed_outputs(self, rule: Rule, wanted: Sequence[bool]) -> Sequence[bool]:
        return wanted

    def run(self, call: KernelCall) -> Sequence[object]:
        try:
            result = self.function(*call.inputs, **call.attributes)
        except Exception as error:  # The user's code can raise anything.
            raise _raised(call.rule, error) from error
        return _one_for_each_output(result, call.rule)


def _raised(rule: Rule, error: Exception) -> OpsheetError:
    """Some hosts pass on only the text, so it has the place in the kernel."""
    _, *frames = traceback.extract_tb(error.__traceback__)
    kind, op = type(error).__name__, title(rule)
    place, help = None, ""
    if frames:
        place = Place(frames[0].filename, frames[0].lineno or 0)
        help = f"It was raised under {frames[0].name}(), at {place}."
    cause = f"the kernel of {op} raised {kind}: {error}"
    return fault("kernel-failed", cause, place, help=help, qualified_op=op, exception=kind)


def _one_for_each_output(result: object, rule: Rule) -> list[object]:
    """A kernel returns an array, or a tuple of them. It may leave off the optional outputs at the end."""
    slots: Sequence[Slot] = rule.signature.outputs
    results = [result]
    if isinstance(result, tuple | list) and not (len(slots) == 1 and slots[0].variadic):
        results = list(result)
    if len(results) > len(slots):
        op = title(rule)
        cause = f"the kernel of {op} gives {len(results)} results, and the sheet has {len(slots)} outputs"
        help = f"Return {', '.join(slot.port.name for slot in slots)}. A variadic output is one list."
        raise fault("bad-result", cause, rule.sheet.place, help=help, qualified_op=op)
    return results + [None] * (len(slots) - len(results))
