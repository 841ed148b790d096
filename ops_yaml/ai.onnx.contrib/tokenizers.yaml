# The tokenizers of onnxruntime-extensions.
op: [GPT2Tokenizer, CLIPTokenizer]
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:GPT2Tokenizer", "com.microsoft.extensions:CLIPTokenizer"]
doc: Encodes each string by byte pairs along a new last axis, padded to the longest or to `padding_length`.
inputs:
  text: string[*dims]
attributes:
  vocab: {type: string, doc: A JSON object from tokens to ids.}
  merges: string
  padding_length: {type: int, default: -1}
  model_name: {type: string, optional: true}
  added_token: {type: string, optional: true}
let:
  length: fresh() if padding_length == -1 else padding_length
require:
  - check: padding_length == -1 or padding_length >= 1
    message: padding_length is {padding_length}, and must be positive or -1
outputs:
  input_ids: int64[*dims, length]
  attention_mask: {type: "int64[*dims, length]", optional: true}
  # The kernel crashes if a node has this output and leaves out the mask.
  offset_mapping: {type: "int64[*dims, length, 2]", optional: true}
examples:
  - inputs: {text: {type: "string[N]", value: ab a}}
    attributes: &tiny
      vocab: '{"a": 0, "b": 1, "ab": 2, "<|endoftext|>": 3, "<|startoftext|>": 4}'
      merges: a b
    outputs: {input_ids: "int64[N, ?]", attention_mask: "int64[N, ?]", offset_mapping: "int64[N, ?, 2]"}
  - inputs: {text: {type: "string[N]", value: ab a}}
    attributes: {<<: *tiny, padding_length: 77}
    outputs: {input_ids: "int64[N, 77]"}
  - inputs: {text: "string[1]"}
    attributes: {<<: *tiny, padding_length: 0}
    error: must be positive or -1
---
op: BertTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:BertTokenizer"]
doc: Encodes one string, or a pair, as one sequence of word pieces. The outputs have no batch axis.
inputs:
  text: string[*dims]
attributes:
  vocab_file: {type: string, doc: "The vocabulary itself, one token on each line."}
  max_length: {type: int, default: -1, doc: "No bound on the outputs: a pair of strings is not cut."}
  truncation_strategy_name: {type: string, default: longest_first}
  do_lower_case: {type: int, default: 1}
  do_basic_tokenize: {type: int, default: 1}
  tokenize_chinese_chars: {type: int, default: 1}
  strip_accents: {type: int, default: 0}
  suffix_indicator: {type: string, default: "##"}
  unk_token: {type: string, default: "[UNK]"}
  sep_token: {type: string, default: "[SEP]"}
  pad_token: {type: string, default: "[PAD]"}
  cls_token: {type: string, default: "[CLS]"}
  mask_token: {type: string, default: "[MASK]"}
let:
  length: fresh()
require:
  - check: 1 <= prod(dims) <= 2
    message: it takes one string or two, not {prod(dims)}
  - check: node.outputs < 4 or (prod(dims) == 1 and max_length <= 0)
    message: for a pair of strings, or one that it cuts, the kernel writes past the end of offset_mapping
    severity: warning
outputs:
  input_ids: int64[length]
  token_type_ids: int64[length]
  attention_mask: int64[length]
  offset_mapping: {type: "int64[length, 2]", optional: true}
examples:
  - inputs: {text: {type: "string[N]", value: a b}}
    attributes: &tiny {vocab_file: "[UNK]\n[SEP]\n[PAD]\n[CLS]\n[MASK]\na\nb"}
    outputs: {input_ids: "int64[?]", token_type_ids: "int64[?]", attention_mask: "int64[?]"}
  - inputs: {text: "string[3]"}
    attributes: *tiny
    error: one string or two, not 3
---
op: SentencepieceTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:SentencepieceTokenizer"]
doc: Encodes all the strings into one flat list of tokens, and gives the place at which each starts and the last ends.
inputs:
  text: string[*dims]
  nbest_size: int64[] | int64[1]
  alpha: float32[] | float32[1]
  add_bos: bool[] | bool[1]
  add_eos: bool[] | bool[1]
  reverse: bool[] | bool[1]
  fairseq: bool[] | bool[1] | None
attributes:
  model: {type: string, doc: "A SentencePiece model, as bytes or in base64."}
let:
  length: fresh()
outputs:
  tokens: int32[length]
  instance_indices: int64[prod(dims) + 1]
  token_indices: {type: "int32[length]", optional: true}
examples:
  - inputs:
      text: {type: "string[N]", value: ab a}
      nbest_size: int64[1]
      alpha: float32[1]
      add_bos: bool[1]
      add_eos: bool[1]
      reverse: bool[1]
    # A model of the pieces <unk>, <s>, </s>, a and b.
    attributes: {model: CgkKBTx1bms+GAIKBwoDPHM+GAMKCAoEPC9zPhgDCgMKAWEKAwoBYg==}
    outputs: {tokens: "int32[?]", instance_indices: "int64[N + 1]", token_indices: "int32[?]"}
---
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
