# The ops of onnxruntime-extensions that turn token ids back into text.
op: BpeDecoder
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:BpeDecoder"]
doc: Turns each row of token ids back into a string.
inputs:
  ids: int64[*batch, length]
attributes:
  id_vocab: {type: string, doc: One token on each line.}
  byte_decoder: string
  added_tokens: {type: string, optional: true}
  all_special_ids: {type: string, optional: true}
  skip_special_tokens: {type: int, default: 0}
  en_normalization: {type: int, default: 0}
  whitespace_token: {type: int, default: 0}
  bos_token: {type: string, default: <|endoftext|>}
  eos_token: {type: string, default: <|endoftext|>}
  unk_token: {type: string, default: <|endoftext|>}
require:
  - check: length >= 1
    message: the rows of ids are empty, which crashes the kernel
outputs:
  text: string[*batch] if len(batch) >= 1 else string[1]
examples:
  - inputs: {ids: "int64[N, L]"}
    attributes: &tiny {id_vocab: "a\nb", byte_decoder: "97\t97\n98\t98"}
    outputs: {text: "string[N]"}
  - inputs: {ids: "int64[L]"}
    attributes: *tiny
    outputs: {text: "string[1]"}
  - inputs: {ids: "int64[2, 0]"}
    attributes: *tiny
    error: the rows of ids are empty
---
op: TrieDetokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:TrieDetokenizer"]
doc: Turns each row of TrieTokenizer's ids back into a string.
inputs:
  ids: int64[*batch, _]
attributes:
  vocab: string
outputs:
  text: string[*batch] if len(batch) >= 1 else string[1]
examples:
  - {inputs: {ids: {type: "int64[N, L]", value: 1}}, attributes: &tiny {vocab: "1 'a' 1"}, outputs: {text: "string[N]"}}
  - {inputs: {ids: {type: "int64[L]", value: 1}}, attributes: *tiny, outputs: {text: "string[1]"}}
---
op: SentencepieceDecoder
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:SentencepieceDecoder"]
doc: Turns one row of token ids back into a string.
inputs:
  ids: int64[_] | int64[1, _]
  fairseq: bool[] | bool[1] | None
attributes:
  model: {type: string, doc: "A SentencePiece model, as bytes."}
outputs:
  text: string[1]
examples:
  - inputs: {ids: {type: "int64[L]", value: 1}}
    # A model of the pieces <unk> and a.
    attributes: {model: "\n\t\n\x05<unk>\x18\x02\n\x03\n\x01a"}
    outputs: {text: "string[1]"}
---
op: BertTokenizerDecoder
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:BertTokenizerDecoder"]
doc: Turns one row of token ids back into a string, or with `use_indices` each of several spans of it.
inputs:
  ids: int64[_] | int64[1, _]
  positions: {type: "int64[*spans]", doc: The start and the end of each span.}
attributes:
  vocab_file: {type: string, doc: "The vocabulary itself, one token on each line."}
  use_indices: {type: int, default: 0}
  skip_special_tokens: {type: int, optional: true}
  clean_up_tokenization_spaces: {type: int, optional: true}
  suffix_indicator: {type: string, optional: true}
  unk_token: {type: string, optional: true}
  sep_token: {type: string, optional: true}
  pad_token: {type: string, optional: true}
  cls_token: {type: string, optional: true}
  mask_token: {type: string, optional: true}
require:
  - check: not use_indices or prod(spans) == 0 or spans[1:] == [2]
    message: positions is {spans}, and must be empty or have rows of a start and an end
outputs:
  text: string[prod(spans) // 2 if use_indices else 1]
examples:
  - inputs: &tensors {ids: {type: "int64[L + 1]", value: 5}, positions: {type: "int64[K, 2]", value: 0}}
    attributes: &tiny {vocab_file: "[UNK]\n[SEP]\n[PAD]\n[CLS]\n[MASK]\na\nb"}
    outputs: {text: "string[1]"}
  - {inputs: *tensors, attributes: {<<: *tiny, use_indices: 1}, outputs: {text: "string[K]"}}
  - inputs: {ids: "int64[4]", positions: "int64[2]"}
    attributes: {<<: *tiny, use_indices: 1}
    error: rows of a start and an end
