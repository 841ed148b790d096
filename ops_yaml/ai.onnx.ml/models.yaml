functions:
  # A vector is one sample.
  samples(dims): 1 if len(dims) <= 1 else dims[0]
---
op: LinearRegressor
domain: ai.onnx.ml
doc: A linear model's prediction for each target.
inputs:
  x: T[*dims]
outputs:
  y: float32[samples(dims), targets]
macs: samples(dims) * len(coefficients)
examples:
  - inputs: {x: "float32[N, 2]"}
    attributes: {coefficients: [1.0, 2.0], intercepts: [0.0]}
    outputs: {y: "float32[N, 1]"}
    macs: 2 * N
---
op: LinearClassifier
domain: ai.onnx.ml
doc: A linear model's label and scores. One row of coefficients for two labels gives two scores.
inputs:
  x: T[*dims]
let:
  labels: classlabels_strings or classlabels_ints or []
  kind: string if classlabels_strings else int64
  rows: len(intercepts) if intercepts else unknown
outputs:
  label: kind[samples(dims)]
  scores: float32[samples(dims), 2 if rows == 1 and len(labels) == 2 else rows]
macs: samples(dims) * len(coefficients)
examples:
  - inputs: {x: "float32[N, 2]"}
    attributes: {coefficients: [1.0, 2.0], intercepts: [0.0], classlabels_ints: [0, 1]}
    outputs: {label: "int64[N]", scores: "float32[N, 2]"}
    macs: 2 * N
---
op: SVMRegressor
domain: ai.onnx.ml
doc: A support vector machine's prediction.
inputs:
  x: T[*dims]
outputs:
  y: float32[samples(dims), 1]
macs: samples(dims) * (len(support_vectors or []) + len(coefficients))
examples:
  - inputs: {x: "float32[N, 2]"}
    attributes: {coefficients: [1.0, 2.0], rho: [0.0], kernel_params: [0.0, 0.0, 0.0]}
    outputs: {y: "float32[N, 1]"}
    macs: 2 * N
---
op: SVMClassifier
domain: ai.onnx.ml
doc: A support vector machine's label and scores. Without probabilities, there is a score for each pair of classes.
inputs:
  x: T[*dims]
let:
  classes: len(classlabels_strings or classlabels_ints or [0])
  kind: string if classlabels_strings else int64
  by_pairs: not prob_a and sum(vectors_per_class or []) > 0
outputs:
  label: kind[samples(dims)]
  scores: float32[samples(dims), max(classes * (classes - 1) // 2, 2) if by_pairs else classes]
macs: samples(dims) * (len(support_vectors or []) + len(coefficients))
examples:
  - inputs: {x: "float32[N, 1]"}
    attributes:
      classlabels_ints: [0, 1, 2, 3]
      vectors_per_class: [1, 1, 1, 1]
      support_vectors: [0.0, 1.0, 2.0, 3.0]
      coefficients: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
      rho: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
      kernel_params: [0.0, 0.0, 0.0]
    outputs: {label: "int64[N]", scores: "float32[N, 6]"}
    macs: 16 * N
---
op: TreeEnsembleRegressor
domain: ai.onnx.ml
doc: The prediction of a forest for each target.
inputs:
  x: T[*dims]
outputs:
  y: float32[samples(dims), n_targets or unknown]
examples:
  - opset: 3
    inputs: {x: "float32[N, 2]"}
    attributes:
      {n_targets: 1, nodes_treeids: [0], nodes_nodeids: [0], nodes_featureids: [0], nodes_modes: [LEAF],
       nodes_values: [0.0], nodes_truenodeids: [0], nodes_falsenodeids: [0], target_treeids: [0], target_nodeids: [0],
       target_ids: [0], target_weights: [1.0]}
    outputs: {y: "float32[N, 1]"}
---
op: TreeEnsembleClassifier
domain: ai.onnx.ml
doc: The label and the scores that a forest gives.
inputs:
  x: T[*dims]
let:
  kind: string if classlabels_strings else int64
outputs:
  label: kind[samples(dims)]
  scores: float32[samples(dims), len(classlabels_strings or classlabels_int64s)]
examples:
  - opset: 3
    inputs: {x: "float32[N, 2]"}
    attributes:
      {classlabels_int64s: [0, 1, 2], nodes_treeids: [0], nodes_nodeids: [0], nodes_featureids: [0], nodes_modes: [LEAF],
       nodes_values: [0.0], nodes_truenodeids: [0], nodes_falsenodeids: [0], class_treeids: [0], class_nodeids: [0],
       class_ids: [1], class_weights: [1.0]}
    outputs: {label: "int64[N]", scores: "float32[N, 3]"}
---
op: TreeEnsemble
domain: ai.onnx.ml
doc: The prediction of a forest for each target, in the dtype of the input.
inputs:
  x: T[*dims]
outputs:
  y: T[samples(dims), n_targets or unknown]
examples:
  - inputs: {x: "float32[N, 2]"}
    attributes:
      {n_targets: 2, tree_roots: [0], nodes_featureids: [0], nodes_modes: {type: uint8, value: [0]},
       nodes_splits: {type: float32, value: [0.5]}, nodes_truenodeids: [0], nodes_trueleafs: [1], nodes_falsenodeids: [1],
       nodes_falseleafs: [1], leaf_targetids: [0, 1], leaf_weights: {type: float32, value: [1.0, 2.0]}}
    outputs: {y: "float32[N, 2]"}
