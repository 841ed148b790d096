# Ops that generate text by running a decoder graph in a loop, and their helpers.
functions:
  # Where the attribute is not set, the size comes from the decoder graph.
  vocabulary(vocab_size): vocab_size if vocab_size > 0 else fresh()
---
op: GreedySearch
domain: com.microsoft
doc: Extends each prompt to max_length, taking the likeliest token at each step.
inputs:
  input_ids: int32[batch, _]
  max_length: int32
  min_length: int32 | None
  repetition_penalty: float32 | None
  vocab_mask: int32 | None
  prefix_vocab_mask: int32 | None
  attention_mask: int32 | None
attributes:
  decoder: {type: graph, optional: true}
  eos_token_id: int
  pad_token_id: int
  decoder_start_token_id: {type: int, default: -1}
  encoder: {type: graph, optional: true}
  init_decoder: {type: graph, optional: true}
  model_type: {type: int, default: 0}
  no_repeat_ngram_size: {type: int, default: 0}
  vocab_size: {type: int, default: -1}
outputs:
  sequences: int32[batch, max_length.value[0]]
# The number of steps depends on the data.
macs: unknown
examples:
  - inputs: {input_ids: "int32[B, S]", max_length: {type: int32, value: [S + 4]}}
    attributes: {eos_token_id: 1, pad_token_id: 0}
    outputs: {sequences: "int32[B, S + 4]"}
    macs: "?"
---
op: Sampling
domain: com.microsoft
doc: Extends each prompt to max_length, drawing each token at random from the likeliest.
inputs:
  input_ids: int32[batch, _]
  max_length: int32
  min_length: int32 | None
  repetition_penalty: float32 | None
  vocab_mask: int32 | None
  prefix_vocab_mask: int32 | None
  attention_mask: int32 | None
  presence_mask: int32 | None
  seed: int32 | None
attributes:
  decoder: {type: graph, optional: true}
  eos_token_id: int
  pad_token_id: int
  custom: {type: int, default: 0}
  decoder_start_token_id: {type: int, default: -1}
  encoder: {type: graph, optional: true}
  filter_value: {type: float, default: -1e20}
  init_decoder: {type: graph, optional: true}
  min_tokens_to_keep: {type: int, default: 0}
  model_type: {type: int, default: 0}
  no_repeat_ngram_size: {type: int, default: 0}
  presence_penalty: {type: float, default: 0.0}
  temperature: {type: float, default: 1.0}
  top_p: {type: float, default: 0.0}
  vocab_size: {type: int, default: -1}
outputs:
  sequences: int32[batch, max_length.value[0]]
  filtered_logits: float32[batch, vocabulary(vocab_size)] | None
# The number of steps depends on the data.
macs: unknown
examples:
  - inputs: {input_ids: "int32[B, S]", max_length: {type: int32, value: [S + 4]}}
    attributes: {eos_token_id: 1, pad_token_id: 0, vocab_size: 10}
    outputs: {sequences: "int32[B, S + 4]", filtered_logits: "float32[B, 10]"}
    macs: "?"
---
op: BeamSearch
domain: com.microsoft
doc: Generates up to max_length tokens for each input, keeping the num_beams likeliest sequences at each step.
types:
  T: [float32, float16]
  F: [float32, float16, int32]
inputs:
  input_ids: F[batch, prompt, *_]
  max_length: int32
  min_length: int32 | None
  num_beams: int32
  num_return_sequences: int32
  length_penalty: T | None
  repetition_penalty: T | None
  vocab_mask: int32 | None
  prefix_vocab_mask: int32 | None
  attention_mask: int32 | None
  decoder_input_ids: int32 | None
  logits_processor: int32 | None
attributes:
  decoder: {type: graph, optional: true}
  eos_token_id: int
  pad_token_id: int
  decoder_start_token_id: {type: int, default: -1}
  early_stopping: {type: int, default: 0}
  encoder: {type: graph, optional: true}
  init_decoder: {type: graph, optional: true}
  model_type: {type: int, default: 0}
  no_repeat_ngram_size: {type: int, default: 0}
  vocab_size: {type: int, default: -1}
let:
  returned: num_return_sequences.value[0]
  steps: max_length.value[0] - prompt if model_type == 0 else fresh()
outputs:
  sequences: int32[batch, returned, max_length.value[0]]
  sequences_scores: T[batch, returned] | None
  scores: T[steps, batch, num_beams.value[0], vocabulary(vocab_size)] | None
# The number of steps depends on the data.
macs: unknown
examples:
  - inputs:
      input_ids: int32[B, S]
      max_length: {type: int32, value: [S + 4]}
      min_length: {type: int32, value: [1]}
      num_beams: {type: int32, value: [3]}
      num_return_sequences: {type: int32, value: [2]}
      length_penalty: {type: float32, value: [1]}
    attributes: {eos_token_id: 1, pad_token_id: 0, vocab_size: 10}
    outputs: {sequences: "int32[B, 2, S + 4]", sequences_scores: "float32[B, 2]", scores: "float32[4, B, 3, 10]"}
    macs: "?"
---
op: WhisperBeamSearch
domain: com.microsoft
doc: BeamSearch on audio features, which can also give the cross-attention and the chance that there is no speech.
types:
  T: [float32, float16]
  F: [float32, float16, int32]
inputs:
  input_ids: F[batch, *_]
  max_length: int32
  min_length: int32 | None
  num_beams: int32
  num_return_sequences: int32
  length_penalty: T | None
  repetition_penalty: T | None
  vocab_mask: int32 | None
  prefix_vocab_mask: int32 | None
  attention_mask: int32 | None
  decoder_input_ids: int32 | None
  logits_processor: int32 | None
  cross_qk_layer_head: int32 | None
  extra_decoding_ids: int32 | None
  temperature: T | None
attributes:
  decoder: {type: graph, optional: true}
  eos_token_id: int
  pad_token_id: int
  beginning_timestamp_token_id: {type: int, optional: true}
  decoder_output_cross_qk: {type: int, optional: true}
  decoder_start_token_id: {type: int, default: -1}
  early_stopping: {type: int, default: 0}
  encoder: {type: graph, optional: true}
  init_decoder: {type: graph, optional: true}
  model_type: {type: int, default: 2}
  no_repeat_ngram_size: {type: int, default: 0}
  no_speech_token_id: {type: int, optional: true}
  no_timestamps_token_id: {type: int, optional: true}
  start_of_lm_token_id: {type: int, optional: true}
  transcribe_token_id: {type: int, optional: true}
  translate_token_id: {type: int, optional: true}
  vocab_size: {type: int, default: -1}
let:
  returned: num_return_sequences.value[0]
outputs:
  sequences: int32[batch, returned, max_length.value[0]]
  sequences_scores: T[batch, returned] | None
  scores: T[_, batch, num_beams.value[0], vocabulary(vocab_size)] | None
  cross_qk: float32 | None
  non_speech_probs: T[batch] | None
# The number of steps depends on the data.
macs: unknown
examples:
  - inputs:
      input_ids: float32[B, 80, 3000]
      max_length: {type: int32, value: [L]}
      min_length: {type: int32, value: [1]}
      num_beams: {type: int32, value: [3]}
      num_return_sequences: {type: int32, value: [2]}
      length_penalty: {type: float32, value: [1]}
    attributes: {eos_token_id: 1, pad_token_id: 0}
    outputs: {sequences: "int32[B, 2, L]", sequences_scores: "float32[B, 2]"}
    macs: "?"
---
op: NGramRepeatBlock
domain: com.microsoft
doc: Sets to minus infinity the score of each token that would repeat an n-gram.
inputs:
  input_ids: int64[batch, _]
  scores: float32[batch, words]
attributes:
  ngram_size: int
outputs:
  scores_out: float32[batch, words]
examples:
  - inputs: {input_ids: "int64[B, S]", scores: "float32[B, V]"}
    attributes: {ngram_size: 2}
    outputs: {scores_out: "float32[B, V]"}
---
op: BifurcationDetector
domain: com.microsoft
doc: Appends the predicted tokens up to the first that leaves the source, and finds where the source goes on.
inputs:
  src_tokens: int64
  cur_tokens: int64[length]
  prev_suffix_match_idx: int64[*dims]
  pred_tokens: int64 | None
attributes:
  max_ngram_size: {type: int, default: 3}
  min_ngram_size: {type: int, default: 1}
outputs:
  tokens: int64[length if pred_tokens is None else fresh()]
  suffix_match_idx: int64[*dims]
examples:
  - inputs: {src_tokens: "int64[N]", cur_tokens: "int64[L]", prev_suffix_match_idx: "int64[]"}
    outputs: {tokens: "int64[L]", suffix_match_idx: "int64[]"}
  - inputs:
      src_tokens: int64[N]
      cur_tokens: int64[L]
      prev_suffix_match_idx: int64[1]
      pred_tokens: int64[N + 1]
    outputs: {tokens: "int64[?]", suffix_match_idx: "int64[1]"}
---
op: SpeculativePrefixCommit
domain: com.microsoft
doc: Commits the draft tokens that a verifier has accepted.
inputs:
  next_tokens: int64[batch, _] | int64[_]
  input_ids: int64
  status: int32
  ctl: int64
  ctx_commit: int64
  prefixes: int64
  ptrs: int64
attributes:
  head_rows: {type: int, default: 8}
outputs:
  head_c: int32[1 if batch is None else batch]
  updated_ctl: int64[*ctl.shape]
  updated_ctx_commit: int64[*ctx_commit.shape]
examples:
  - inputs:
      next_tokens: int64[B, 8]
      input_ids: int64[B, 8]
      status: int32[1]
      ctl: int64[B, 16]
      ctx_commit: int64[B, 2]
      prefixes: int64[B, 16]
      ptrs: int64[2]
    outputs: {head_c: "int32[B]", updated_ctl: "int64[B, 16]", updated_ctx_commit: "int64[B, 2]"}
---
op: DynamicTimeWarping
domain: com.microsoft
doc: The cheapest path from corner to corner of a matrix of costs.
inputs:
  input: float32[rows, columns] | float32[1, rows, columns]
outputs:
  output: int32[2, fresh(max=rows + columns)]
examples:
  - inputs: {input: "float32[M, N]"}
    outputs: {output: "int32[2, ?]"}
