op: [Binarizer, Imputer]
domain: ai.onnx.ml
doc: Replaces some elements.
inputs:
  x: T[*dims]
outputs:
  y: T[*dims]
examples:
  - {op: Binarizer, inputs: {x: "float32[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {op: Imputer, inputs: {x: "float32[N, 3]"}, attributes: {imputed_value_floats: [0.5]}, outputs: {y: "float32[N, 3]"}}
---
op: [Normalizer, Scaler]
domain: ai.onnx.ml
doc: Rescales features, as float32.
inputs:
  x: T[*dims]
outputs:
  y: float32[*dims]
examples:
  - {op: Normalizer, inputs: {x: "int64[N, 3]"}, outputs: {y: "float32[N, 3]"}}
  - {op: Scaler, inputs: {x: "int64[N, 3]"}, attributes: {scale: [2.0], offset: [0.0]}, outputs: {y: "float32[N, 3]"}}
---
op: ArrayFeatureExtractor
domain: ai.onnx.ml
doc: Picks entries of the last axis. ONNX Runtime takes a vector as one row.
inputs:
  x: T[*rows, n]
  indices: int64[*picks]
outputs:
  z: T[*(rows or [1]), prod(picks)]
examples:
  - {inputs: {x: "float32[N, 5]", indices: "int64[K]"}, outputs: {z: "float32[N, K]"}}
  - {inputs: {x: "float32[5]", indices: "int64[K, 2]"}, outputs: {z: "float32[1, 2 * K]"}}
---
op: FeatureVectorizer
domain: ai.onnx.ml
doc: Joins the features of each sample into one row.
inputs:
  parts:
    type: T[*dims]
    variadic: [dims]
outputs:
  y: float32[1 if len(dims[0]) == 1 else dims[0][0], sum(inputdimensions)]
examples:
  - inputs: {parts: ["float32[N, 2]", "float32[N, 3]"]}
    attributes: {inputdimensions: [2, 3]}
    outputs: {y: "float32[N, 5]"}
---
op: OneHotEncoder
domain: ai.onnx.ml
doc: Turns each category into a vector.
inputs:
  x: T[*dims]
outputs:
  y: float32[*dims, len(cats_int64s or cats_strings)]
examples:
  - {inputs: {x: "int64[N, 1]"}, attributes: {cats_int64s: [0, 4, 7]}, outputs: {y: "float32[N, 1, 3]"}}
---
op: [CategoryMapper, LabelEncoder]
domain: ai.onnx.ml
doc: Maps strings to integers, or integers to strings.
inputs:
  x: T[*dims]
outputs:
  y: int64[*dims] if T == string else string[*dims]
examples:
  - op: CategoryMapper
    inputs: {x: "string[N]"}
    attributes: {cats_strings: [a, b], cats_int64s: [0, 1]}
    outputs: {y: "int64[N]"}
  - {op: LabelEncoder, inputs: {x: "int64[N]"}, attributes: {classes_strings: [a, b]}, outputs: {y: "string[N]"}}
---
op: LabelEncoder
domain: ai.onnx.ml
since: 2
doc: Maps each key to its value.
inputs:
  x: T[*dims]
let:
  kind: values_tensor.dtype or (int64 if values_int64s else float32 if values_floats else string)
outputs:
  y: kind[*dims]
examples:
  - inputs: {x: "string[N]"}
    attributes: {keys_strings: [a, b], values_floats: [0.5, 1.0]}
    outputs: {y: "float32[N]"}
---
op: CastMap
domain: ai.onnx.ml
doc: The values of a map as one row, in the order of their keys.
inputs:
  x: map[int64, V]
let:
  kind: float32 if cast_to == 'TO_FLOAT' else int64 if cast_to == 'TO_INT64' else string
outputs:
  y: kind[1, fresh() if map_form == 'DENSE' else max_map]
examples:
  - {inputs: {x: "map[int64, float32[]]"}, attributes: {map_form: SPARSE, max_map: 4}, outputs: {y: "float32[1, 4]"}}
---
op: DictVectorizer
domain: ai.onnx.ml
doc: The values of a map as one row, in the order of a vocabulary.
inputs:
  x: map[K, V]
outputs:
  y: V[1, len(string_vocabulary if K == string else int64_vocabulary)]
examples:
  - inputs: {x: "map[int64, float32[]]"}
    attributes: {int64_vocabulary: [1, 2], string_vocabulary: [a]}
    outputs: {y: "float32[1, 2]"}
  - {inputs: {x: "map[string, float32[]]"}, attributes: {string_vocabulary: [a, b]}, outputs: {y: "float32[1, 2]"}}
---
op: ZipMap
domain: ai.onnx.ml
doc: A map from label to score for each row.
inputs:
  x: float32
let:
  key: string if classlabels_strings else int64
outputs:
  z: sequence[map[key, float32[]]]
examples:
  - inputs: {x: "float32[N, 2]"}
    attributes: {classlabels_int64s: [0, 1]}
    outputs: {z: "sequence[map[int64, float32[]]]"}
