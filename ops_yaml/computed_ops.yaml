# The standard ops that `opsheet fold` may compute with onnx's reference evaluator, and whose repeats it may merge.
#
# An op belongs here if its outputs follow from its inputs alone, and if the evaluator agrees with ONNX Runtime in every
# opset from 7. Random ops do not.
arithmetic: [Abs, Add, Ceil, Clip, Div, Floor, Max, Min, Mod, Mul, Neg, Pow, Reciprocal, Relu, Round, Sign, Sqrt, Sub, Sum]
functions: [Cos, Exp, Log, Sigmoid, Sin, Tanh]
logic: [And, Equal, Greater, GreaterOrEqual, IsInf, IsNaN, Less, LessOrEqual, Not, Or, Where, Xor]
sums: [CumSum, Einsum, MatMul, ReduceL2, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum]
sources: [ConstantOfShape, EyeLike, Range]
types: [Cast, CastLike, Identity]
layout: [Concat, Expand, Flatten, Pad, Reshape, Split, Squeeze, Tile, Transpose, Trilu, Unsqueeze]
indexing: [Gather, GatherElements, GatherND, NonZero, ScatterElements, ScatterND, Slice]
# These tell a runtime how to compute the ops around them. So they go only if all that reads them is computed too.
staying: [DequantizeLinear, QuantizeLinear]
---
# The evaluator of an older onnx gets these wrong, so it does not compute them before this version.
Div: [1, 21]  # on integers
ReduceL2: [1, 20]  # with no axes
