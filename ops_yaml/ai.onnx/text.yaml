op: StringNormalizer
domain: ai.onnx
doc: Changes the case of strings, and removes stop words. At least one string is left, which may be empty.
inputs:
  x: string[*rows, n]
outputs:
  y: string[*rows, fresh() if stopwords else max(n, 1)]
examples:
  - {inputs: {x: "string[N + 1]"}, attributes: {locale: C}, outputs: {y: "string[N + 1]"}}
  - {inputs: {x: "string[1, N]"}, attributes: {stopwords: [a], locale: C}, outputs: {y: "string[1, ?]"}}
---
op: StringSplit
domain: ai.onnx
doc: Cuts each string into pieces, and counts them.
inputs:
  x: string[*dims]
outputs:
  pieces: string[*dims, ?]
  counts: int64[*dims]
examples:
  - {inputs: {x: "string[N]"}, outputs: {pieces: "string[N, ?]", counts: "int64[N]"}}
---
op: TfIdfVectorizer
domain: ai.onnx
doc: Counts the n-grams of each row.
inputs:
  x: T[*rows, n]
outputs:
  y: float32[*rows, max(ngram_indexes) + 1]
examples:
  - inputs: {x: "int64[N, L]"}
    attributes:
      {mode: TF, min_gram_length: 1, max_gram_length: 1, max_skip_count: 0, ngram_counts: [0], ngram_indexes: [0, 2],
       pool_int64s: [3, 4]}
    outputs: {y: "float32[N, 3]"}
