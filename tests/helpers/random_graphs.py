"""Random small graphs over the symbolic sizes N, H and W, and runs of them in ONNX Runtime."""

import re

import numpy as np
import onnx
from onnx import helper
from support import feeds

import opsheet

INT_MAX, INT_MIN = 2**63 - 1, -(2**63)

# The sizes are random too, so many runs can't work. Each way in which ONNX Runtime may refuse one is listed here, by
# its reason, as patterns of the op and the message. Any other error fails the test.
KNOWN_REFUSALS = {
    "two sizes must be equal or broadcast": [
        r"Add .*(Attempting to broadcast an axis|Can broadcast 0 by 0 or 1)",
        r"Expand .*invalid expand shape",
        r"MatMul .*(dimension mismatch|operand cannot broadcast)",
        r"Reshape .*cannot be reshaped to the requested shape",
    ],
    "a size or a count that the graph computes is negative": [
        r"(Expand|Pad) .*shape.Size\(\) must be >= 0",
        r"Reshape .*(cannot be less than -1|At most one dimension can be -1)",
        r"Tile .*repeat value must be non-negative",
        r"TopK .*k must not be negative",
    ],
    "an axis is too short for the op": [
        r"Gather .*indices element out of data bounds",
        r"TopK .*should not be greater than specified axis dim",
        r"Split .*Invalid num_outputs value",
        r"Conv .*Invalid input shape",
        r"ConvTranspose .*Computed output dimension is <= 0",
        r"Pool .*(Only N can be zero|Calculated output dimension is negative)",
    ],
    "a Squeeze without axes drops a size that happens to be 1, so the rank is lower than inference assumes": [
        r"(Gather|Pad|Resize) .*axis -?\d+ is not in valid range",
        r"Slice .*Cannot slice scalars",
        r"Pool .*Input dimension cannot be less than 3",
        r"Transpose .*does not match input rank",
        r"Tile .*must have the same length as the 'input' tensor",
        r"Reshape .*value zero exceeds the dimension size",
    ],
    "with `auto_pad` and a stride above the kernel, ONNX Runtime computes a negative padding and then refuses it": [
        r"MaxPool .*padding values must be non-negative",
    ],
}


class Builder:
    """Adds nodes at random. Each method adds one op on `x`, with what it needs."""

    def __init__(self, chance):
        self.chance, self.nodes, self.constants = chance, [], []
        shapes = [["N", 2, "H", "W"], ["N", "H", 4], [chance.choice(["H", "W", 1]), chance.choice(["W", "N", 1])]]
        self.inputs = [helper.make_tensor_value_info(f"in{i}", 1, each) for i, each in enumerate(shapes)]
        self.ranks = {f"in{i}": len(each) for i, each in enumerate(shapes)}

    def model(self):
        outputs = [onnx.ValueInfoProto(name=name) for node in self.nodes for name in node.output]
        graph = helper.make_graph(self.nodes, "g", self.inputs, outputs, self.constants)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 19)])

    def constant(self, value, dtype=np.int64):
        self.constants.append(onnx.numpy_helper.from_array(np.array(value, dtype), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, op, *inputs, outputs=1, **attributes):
        names = [f"t{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return self.chance.choice(names)

    def other(self):
        return self.chance.choice(list(self.ranks))

    def axis(self, rank):
        return self.chance.randrange(-rank, rank)

    def size(self, depth=2):
        """An int64[1] that is computed from shapes."""
        pick = self.chance.random()
        if pick < 0.25:
            return self.constant([self.chance.randint(-2, 4)])
        if pick < 0.6 or not depth:
            x = self.chance.choice([name for name, rank in self.ranks.items() if rank])
            return self.add("Gather", self.add("Shape", x), self.constant([self.axis(self.ranks[x])]))
        if pick < 0.68:
            factor = self.constant([self.chance.choice([0.5, 1.5, 0.7, 3, 0.25])], np.float32)
            scaled = self.add(
                self.chance.choice(["Mul", "Div", "Sub"]), self.add("Cast", self.size(depth - 1), to=1), factor
            )
            return self.add("Cast", self.add(self.chance.choice(["Floor", "Ceil", "Identity"]), scaled), to=7)
        if pick < 0.74:
            test = self.add(self.chance.choice(["Equal", "Less"]), self.size(0), self.size(0))
            return self.add("Where", test, self.size(0), self.size(0))
        op = self.chance.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
        second = self.constant([self.chance.choice([2, 3, -2])]) if op in ("Div", "Mod") else self.size(depth - 1)
        return self.add(op, self.size(depth - 1), second)

    def sizes(self, count, *fixed):
        parts = [
            self.constant([self.chance.choice(fixed)]) if self.chance.random() < 0.6 else self.size()
            for _ in range(count)
        ]
        return self.add("Concat", *parts, axis=0)

    def do_slice(self, x, rank):
        start, end = self.sizes(1, 0, 1, -1, -3, INT_MAX), self.sizes(1, 2, -1, INT_MAX, INT_MIN, 2**31 - 1)
        step = self.constant([self.chance.choice([1, 1, 2, 3, -1, -2])])
        return self.add("Slice", x, start, end, self.constant([self.axis(rank)]), step)

    def do_reshape(self, x, rank):
        rest = [self.sizes(1, 0, 1, 2) for _ in range(self.chance.randint(0, 2))]
        rest.insert(self.chance.randint(0, len(rest)), self.constant([-1]))
        return self.add("Reshape", x, self.add("Concat", *rest, axis=0), allowzero=self.chance.randint(0, 1))

    def do_broadcast(self, x, rank):
        return self.add("Add", x, self.other())

    def do_expand(self, x, rank):
        return self.add("Expand", x, self.sizes(self.chance.randint(1, 3), 1))

    def do_concat(self, x, rank):
        axis = self.axis(rank)
        part = self.add("Slice", x, self.size(), self.constant([INT_MAX]), self.constant([axis]))
        return self.add("Concat", x, part, axis=axis)

    def do_pad(self, x, rank):
        return self.add("Pad", x, self.sizes(2, 0, 1, -1), "", self.constant([self.axis(rank)]))

    def do_tile(self, x, rank):
        return self.add("Tile", x, self.sizes(rank, 1, 1, 2))

    def do_split(self, x, rank):
        count = self.chance.randint(2, 3)
        return self.add("Split", x, outputs=count, axis=self.axis(rank), num_outputs=count)

    def window(self, rank):
        count = rank - 2
        attributes = {"strides": [self.chance.randint(1, 3) for _ in range(count)]}
        attributes["kernel_shape"] = kernel = [self.chance.randint(1, 4) for _ in range(count)]
        if self.chance.random() < 0.25:
            return attributes | {"auto_pad": self.chance.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
        dilations = [self.chance.choice([1, 1, 2]) for _ in range(count)]
        return attributes | {"pads": [self.chance.randrange(k) for k in kernel * 2], "dilations": dilations}

    def do_pool(self, x, rank):
        op = self.chance.choice(["MaxPool", "AveragePool"])
        return rank in (3, 4) and self.add(op, x, ceil_mode=self.chance.randint(0, 1), **self.window(rank))

    def do_conv(self, x, rank):
        if rank not in (3, 4):
            return None
        window = self.window(rank)
        weight = self.constant(np.ones([1, 1, *window["kernel_shape"]]), np.float32)
        one_channel = self.add("ReduceSum", x, self.constant([1]))
        return self.add(self.chance.choice(["Conv", "Conv", "ConvTranspose"]), one_channel, weight, **window)

    def do_resize(self, x, rank):
        scales = self.constant([self.chance.choice([0.5, 2, 1.5, 0.7])], np.float32)
        return self.add("Resize", x, "", scales, axes=[rank - 1])

    def do_reduce(self, x, rank):
        return self.add("ReduceSum", x, self.constant([self.axis(rank)]), keepdims=self.chance.randint(0, 1))

    def do_axes(self, x, rank):
        pick = self.chance.randrange(4)
        if pick == 0:
            return self.add("Transpose", x, perm=self.chance.sample(range(rank), rank))
        if pick == 1:
            return self.add("Flatten", x, axis=self.axis(rank))
        return self.add("Unsqueeze", x, self.constant([self.axis(rank)])) if pick == 2 else self.add("Squeeze", x)

    def do_pick(self, x, rank):
        if self.chance.random() < 0.5:
            return self.add("Gather", x, self.size(), axis=self.axis(rank))
        axis, count = self.axis(rank), self.size()
        self.add("TopK", x, count, outputs=2, axis=axis)
        return self.nodes[-1].output[0]

    def do_range(self, x, rank):
        limits = [self.add("Squeeze", size) for size in (self.size(), self.size())]
        return self.add("Cast", self.add("Range", *limits, self.constant(self.chance.choice([1, 2, -1, -3]))), to=1)

    def do_matmul(self, x, rank):
        return self.add("MatMul", x, self.other())

    def grow(self):
        x, before = self.other(), len(self.nodes)
        method = self.chance.choice([name for name in dir(self) if name.startswith("do_")])
        made = self.ranks[x] and getattr(self, method)(x, self.ranks[x])
        result = opsheet.infer(self.model())
        if not made or result.diagnostics or result[made].shape is None or len(result[made].shape) > 5:
            del self.nodes[before:]
        else:
            self.ranks[made] = len(result[made].shape)


def run(runner, proto, sizes):
    """The outputs by name, or None if ONNX Runtime refuses these sizes in a known way."""
    try:
        arrays = runner.run(None, feeds(proto, sizes))
    except Exception as error:  # its error classes have no base of their own
        if any(re.search(pattern, str(error)) for patterns in KNOWN_REFUSALS.values() for pattern in patterns):
            return None
        raise
    return {info.name: array for info, array in zip(proto.graph.output, arrays)}
