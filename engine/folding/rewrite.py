"""Writes the nodes of one graph anew, with only what its outputs need.

The nodes that work on data are written in their order. A tensor that they read and whose elements are known is made
when it is first asked for, in the cheapest way: as a constant, as an equal tensor that is there already, by a recipe,
or by its own node. So the arithmetic that nothing asks for is never written.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...registry.language.values import Tensor
from ..model import protos
from ..model.names import Names
from . import constants, ops, recipes, reshape_targets
from .constants import PLAIN_DTYPES, Fixed
from .graph import Graph, Step, step_of
from .ops import Recipe, Source

_COSTLY = 1000  # the cost of a node on data that would be kept only for its shape


class Work(NamedTuple):
    """What a graph asks of a runtime. Folding goes on while this falls, so it comes to an end."""

    nodes: int
    reads: int  # of tensors that are not its constants
    constants: int


@dataclass(frozen=True, slots=True)
class Rewritten:
    steps: list[Step]
    constants: dict[str, Fixed]  # the new ones
    read: set[str]  # all that the steps and the graph's outputs read


def work(steps: Sequence[Step], stored: set[str]) -> Work:
    """`stored` has the names of the constants that are no nodes."""
    computing = [step for step in steps if not ops.is_constant(step.seen)]
    constant = stored | {step.outputs[0] for step in steps if ops.is_constant(step.seen)}
    reads = sum(name not in constant for step in computing for name in step.reads())
    return Work(len(computing), reads, len(constant))


class Rewriter:
    def __init__(self, graph: Graph, names: Names, *, uses_recipes: bool) -> None:
        self.graph, self.names, self.uses_recipes = graph, names, uses_recipes
        self.stock = recipes.Stock(graph.facts, graph.opset)
        self._steps: list[Step] = []
        self._constants: dict[str, Fixed] = {}
        self._constant_names: dict[Fixed, str] = {}
        self._now: dict[str, str] = {"": ""}  # for each old name that is dealt with, the tensor that stands for it
        self._repeats: dict[Hashable, list[str]] = {}  # the outputs of each node that reads no data
        self._from_sizes: set[str] = set()  # those outputs
        # These must be there under their own names.
        self._pinned = {*graph.outputs, *(name for step in graph.steps for name in step.captured)}
        # Shapes are read only where the model reads them. A new reader could keep a runtime from fusing two nodes.
        self._measured = {*graph.inputs, *(step.inputs[0] for step in graph.steps if ops.reads_shape(step.seen))}

        self._left_alone = {step.inputs[1] for step in graph.steps if _has_refused_target(step, graph)}
        self._left_alone.update(name for step in graph.steps if step.may_fail for name in step.captured)

    def run(self) -> Rewritten:
        graph = self.graph
        for name in dict.fromkeys([*graph.inputs, *(name for step in graph.steps for name in step.reads())]):
            if name not in graph.makers:
                self._arrived(name, name)
        for name in [*self._surely_needed(), *graph.outputs]:
            self._supply(name)
        steps, read = _live(self._steps, graph.outputs)
        return Rewritten(steps, {name: fixed for name, fixed in self._constants.items() if name in read}, read)

    def _surely_needed(self) -> list[str]:
        """The tensors that the outputs need and that only their own nodes can give, in the nodes' order."""
        graph, needed, found = self.graph, set(self.graph.outputs), []
        for step in reversed(graph.steps):
            wanted = [name for name in step.outputs if name in needed and not self._is_replaceable(name)]
            if wanted or not any(step.outputs):
                found.append(wanted or [self._label_of_effect(step)])
                needed.update(step.reads())
        return [name for wanted in reversed(found) for name in wanted]

    def _label_of_effect(self, step: Step) -> str:
        """A node with no output is there for its effect. It gets a name, by which it can be asked for."""
        label = self.names.new("effect")
        self.graph.makers[label] = step
        return label

    def _is_replaceable(self, name: str) -> bool:
        return name in self.graph.computed or self.graph.is_known(name)

    def _supply(self, wanted: str) -> None:
        """Writes a tensor, after all that it needs. Chains are long, so this keeps a stack of its own."""
        waiting, begun = [wanted], dict[str, Step]()
        while waiting:
            name = waiting[-1]
            if name in self._now or name not in self.graph.makers:
                self._now.setdefault(name, name)
                waiting.pop()
            elif name in begun:
                self._write_step(begun[name])
                self._now.setdefault(name, name)
            elif not self._replace(name):
                begun[name] = self._with_plainer_target(self.graph.makers[name])
                waiting += reversed(begun[name].reads())

    def _replace(self, name: str) -> bool:
        """Makes a tensor without its node, if that is cheaper."""
        graph = self.graph
        if name in self._left_alone:
            return False
        if name in graph.computed:
            self._now[name] = self._write_constant(graph.computed[name], name)
            return True
        step = graph.makers[name]
        if name not in step.outputs or ops.is_constant(step.seen) or (source := self._source(name)) is None:
            return False
        price = recipes.cost(source)
        if isinstance(source, str) and name in self._pinned:
            price = 1
        if price >= self._price_of_keeping(name, price):
            return False
        self._stand_in(name, self._write(source, name, is_final=True))
        return True

    def _source(self, name: str) -> Source | None:
        if not self.graph.is_known(name):
            return None
        if self.uses_recipes:
            return self.stock.source(self.graph.tensor(name))
        return self.stock.names.get(self.graph.tensor(name))

    def _price_of_keeping(self, wanted: str, limit: int) -> int:
        """About how many nodes it takes to make a tensor by its own node. The count ends once it is over `limit`."""
        graph, price, waiting, met = self.graph, 0, [wanted], {wanted}
        while waiting and price <= limit:
            name = waiting.pop()
            if name in self._now or name not in graph.makers or graph.fixed(name):
                continue
            if name != wanted and (source := self._source(name)) is not None and recipes.cost(source) <= 1:
                price += recipes.cost(source)
                continue
            price += 1 if graph.is_known(name) else _COSTLY
            waiting += [each for each in dict.fromkeys(graph.makers[name].reads()) if each not in met]
            met.update(waiting)
        return price

    def _with_plainer_target(self, step: Step) -> Step:
        """The step itself, or a `Reshape` that reads a new target, which is then written."""
        graph = self.graph
        if not ops.is_reshape(step.seen) or graph.fixed(step.inputs[1]):
            return step
        (data, old), after = step.inputs, graph.shape(step.outputs[0])
        if after is None:
            return step
        allows_zero = ops.allows_zero(step.seen)
        target = reshape_targets.plainer(graph.shape(data) or (), graph.tensor(old), after, allows_zero, graph.facts)
        if target is None:
            return step
        source: Source | None = target
        if not graph.calculator.of_value(target):
            source = self._cheaper_than(old, target)
        if source is None:
            return step
        name = self._write(source, step.outputs[0])
        self._now.setdefault(name, name)
        node = ops.with_copying_zeros(step.node)
        node.input[1] = name
        return replace(step, node=node, seen=node, inputs=[data, name])

    def _cheaper_than(self, name: str, other: Tensor) -> Source | None:
        if not self.uses_recipes or (source := self.stock.source(other)) is None:
            return None
        price = recipes.cost(source)
        rival = self._source(name)
        if rival is not None and recipes.cost(rival) <= price:
            return None
        if self._price_of_keeping(name, price) <= price:
            return None
        return source

    def _write(self, source: Source, name: str, is_final: bool = False) -> str:
        """Gives the tensor's name. A new one is called `name` if that `is_final`, and otherwise after it."""
        if isinstance(source, str):
            return source
        if not isinstance(source, Recipe):
            fixed = self.graph.calculator.of_value(source)
            assert fixed
            return self._constant_names.get(fixed) or self._write_constant(fixed, self.names.new(f"{name}/sizes"))
        if source.value in self.stock.names:  # An earlier part of the same recipe has made it.
            return self.stock.names[source.value]
        inputs = [self._write(each, name) for each in source.inputs]
        if not is_final:
            name = self.names.new(f"{name}/{source.op}")
        node = source.node(inputs, name)
        self._steps.append(step_of(node, node))
        self.stock.add_elements(name, source.value)
        self._from_sizes.add(name)
        return name

    def _write_constant(self, fixed: Fixed, name: str) -> str:
        if name in self._pinned or fixed not in self._constant_names:
            self._constants[name] = fixed
            self._constant_names.setdefault(fixed, name)
            return name
        return self._constant_names[fixed]

    def _stand_in(self, name: str, other: str) -> None:
        """`other` has the elements of `name`."""
        if name != other and name in self._pinned:
            node = ops.identity(other, name)
            self._steps.append(step_of(node, node))
            other = name
        self._arrived(name, other)

    def _write_step(self, step: Step) -> None:
        inputs = [self._now[name] for name in step.inputs]
        key = self._repeat_key(step, inputs)
        if key in self._repeats and self._pinned.isdisjoint(step.outputs):
            outputs = self._repeats[key]
        else:
            # Of a node with several outputs, one may have been made in another way.
            outputs = [self.names.new(name) if name and name in self._now else name for name in step.outputs]
            node = step.node
            if inputs != step.inputs or outputs != step.outputs:
                node = protos.copied(node)
                node.input[:], node.output[:] = inputs, outputs
            self._steps.append(replace(step, node=node, inputs=inputs, outputs=outputs))
            if key:
                self._repeats[key] = outputs
                self._from_sizes.update(outputs)
        for name, output in zip(step.outputs, outputs):
            if name not in self._now:
                self._arrived(name, output)

    def _repeat_key(self, step: Step, inputs: list[str]) -> Hashable:
        """What a node that reads only sizes and constants shares with its repeats. None for any other node."""
        if ops.is_constant(step.seen) or not constants.is_pure(step.seen) or constants.must_stay(step.seen):
            return None
        graph, keys = self.graph, list[Hashable]()
        if not all(
            name in self._from_sizes or name in self._constants or name in graph.stored for name in inputs if name
        ):
            return None
        for name in inputs:
            if name in self._from_sizes or not name:
                keys.append(name)
            elif fixed := self._constants.get(name):
                keys.append(fixed)
            else:
                keys.append(graph.fixed(name) or name)
        return constants.settings(step.seen), *keys

    def _arrived(self, name: str, now: str) -> None:
        """The tensor that was `name` is there, as `now`."""
        graph = self.graph
        self._now[name] = now
        value = graph.tensor(name)
        if graph.is_known(name) and name not in graph.stored:
            self.stock.add_elements(now, value)
            self._from_sizes.add(now)
        if name in self._measured and value.dtype in PLAIN_DTYPES and (shape := graph.shape(name)):
            self.stock.add_dims(now, shape)


def _has_refused_target(step: Step, graph: Graph) -> bool:
    """Under `allowzero`, ONNX Runtime runs a target with both 0 and -1, but does not load it as a constant."""
    if not (ops.is_reshape(step.seen) and ops.allows_zero(step.seen) and (target := graph.fixed(step.inputs[1]))):
        return False
    return 0 in target.array and -1 in target.array


def _live(steps: list[Step], outputs: Iterable[str]) -> tuple[list[Step], set[str]]:
    """The steps that the outputs need, and the names that are read."""
    read, kept = set(outputs), []
    for step in reversed(steps):
        if not read.isdisjoint(step.outputs) or not any(step.outputs):
            kept.append(step)
            read.update(step.reads())
    return kept[::-1], read
