"""The change that would bring a refused node to a core. There is none unless the model stays right."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .. import dtypes
from ..language.values import PlacedTensor
from ..onnx_defs import history
from ..sheets.records import Cell
from ..symbolic import dims
from .casts import cast_cost
from .core import Core, quantisable
from .subject import Miss, Operand, Remedy, Subject

_FLOATS = dtypes.FAMILIES["floating"]
_WIDE_FLOATS = ("float16", "bfloat16", "float32", "float64")


@dataclass(frozen=True, slots=True)
class Adviser:
    core: Core
    node: Subject
    takes: Callable[[Subject], bool]  # whether the core takes a changed node

    def remedy(self, misses: Sequence[Miss], cells: Sequence[Cell]) -> Remedy | None:
        """For misses of one topic. `cells` says what the core would take instead."""
        kind, operand, core = misses[0].kind, misses[0].operand, self.core.name
        if operand is None or not isinstance(tensor := operand.value, PlacedTensor):
            return None
        if kind == "size":
            return self._fixed_sizes(tensor)
        if kind == "static" and tensor.is_graph_input:
            return Remedy(f"If `{operand.name}` never changes, store it as an initializer to reach {core}.")
        if kind not in ("dtype", "quant"):
            return None
        takes_quantised = any(cell.quant for cell in cells)
        if operand.quant and takes_quantised:
            return Remedy(f"Quantise `{operand.name}` in one of those ways to reach {core}.")
        if tensor.quantisation:  # Its integers mean something only with its scale.
            return None
        plain = [name for cell in cells for name in cell.dtypes if not (cell.quant and quantisable(name))]
        targets = [name for name in plain if name in (operand.allowed or dtypes.CODES)]
        if takes_quantised and (tensor.dtype in _FLOATS or not tensor.dtype) and set(targets).isdisjoint(_FLOATS):
            if any(each.quant for each in self.node.operands):
                return Remedy(f"Quantise `{operand.name}` too, to reach {core}.")
            return Remedy(f"Quantise the model to reach {core}, or give --will-quantize if its converter does that.")
        if kind == "dtype" and tensor.dtype:
            return self._cast(operand, tensor.dtype, targets)
        return None

    def _fixed_sizes(self, tensor: PlacedTensor) -> Remedy | None:
        facts = self.node.facts
        names = {name for size in tensor.shape or () if size is not None for name in dims.symbols(facts.simplify(size))}
        if names & facts.fresh_names:  # Data decides them.
            return None
        flags = " ".join(f"--dim {name}=…" for name in sorted(map(dims.text, names)))
        return Remedy(f"Fix the sizes with {flags}, here and in `opsheet fold`, to reach {self.core.name}.")

    def _cast(self, operand: Operand, source: str, targets: Sequence[str]) -> Remedy | None:
        """The cheapest cast that keeps the op's meaning, and after which the core does take the node."""
        tied = [each for each in self.node.operands if each.variable == operand.variable]
        inputs = dict.fromkeys(f"`{each.name}`" for each in tied if each.side == "input")
        if not inputs or not all(isinstance(each.value, PlacedTensor) and not each.quant for each in tied):
            return None
        for target in sorted(targets, key=lambda name: cast_cost(source, name)):
            if self._keeps_meaning(source, target) and self.takes(self.node.with_dtype(tied, target)):
                text = f"Cast {' and '.join(inputs)} to {target} to reach {self.core.name}"
                if not cast_cost(source, target).is_lossy:
                    return Remedy(f"{text}.")
                if source in _FLOATS:
                    return Remedy(f"{text}. That can change values.", changes_values=True)
                return Remedy(f"{text}, if all values fit it.", changes_values=True)
        return None

    def _keeps_meaning(self, source: str, target: str) -> bool:
        """A narrower float only rounds, and indices fit 32 bits. But `Div` on floats is not `Div` on integers."""
        cost = cast_cost(source, target)
        if source in _FLOATS:
            return target in _WIDE_FLOATS
        if target in _FLOATS:
            return not cost.is_lossy and not history(self.node.domain, self.node.op)
        return not cost.is_lossy or (source, target) in (("int64", "int32"), ("uint64", "uint32"))
