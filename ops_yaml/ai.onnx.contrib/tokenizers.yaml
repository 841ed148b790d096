# The tokenizers of onnxruntime-extensions.
op: [GPT2Tokenizer, CLIPTokenizer, RobertaTokenizer, SpmTokenizer]
domain: ai.onnx.contrib
aliases:
  - com.microsoft.extensions:GPT2Tokenizer
  - com.microsoft.extensions:CLIPTokenizer
  - com.microsoft.extensions:RobertaTokenizer
  - com.microsoft.extensions:SpmTokenizer
doc: Encodes each string by byte pairs along a new last axis, padded to the longest or to `padding_length`.
inputs:
  text: string[*dims]
  add_special_tokens: bool[] | bool[1] | None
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
      vocab: >-
        {"a": 0, "b": 1, "ab": 2, "<|endoftext|>": 3, "<|startoftext|>": 4, "<unk>": 5, "<s>": 6, "</s>": 7, "<pad>": 8}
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
op: HfJsonTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:HfJsonTokenizer"]
doc: Encodes each string along a new last axis, as a Hugging Face tokenizer's files say.
inputs:
  text: string[*dims]
attributes:
  tokenizer_config: {type: string, doc: The text of tokenizer_config.json.}
  tokenizer_vocab: {type: string, doc: The text of tokenizer.json.}
let:
  length: fresh()
  # A unigram model takes a vector of one string, and gives only a vector of ids. Only the files say which model it is.
  may_be_unigram: node.outputs == 1 and dims == [1]
outputs:
  input_ids: int64 if may_be_unigram else int64[*dims, length]
  attention_mask: {type: "int64[*dims, length]", optional: true}
  offset_mapping: {type: "int64[*dims, length, 2]", optional: true}
examples:
  - inputs: {text: {type: "string[N]", value: ab a}}
    attributes: &files
      tokenizer_config: >-
        {"tokenizer_class": "GPT2Tokenizer", "bos_token": "a", "eos_token": "a", "unk_token": "a", "pad_token": "a"}
      tokenizer_vocab: '{"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}'
    outputs: {input_ids: "int64[N, ?]", attention_mask: "int64[N, ?]"}
  - {inputs: {text: {type: "string[1]", value: ab a}}, attributes: *files, outputs: {input_ids: int64}}
---
op: HfBertTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:HfBertTokenizer"]
doc: Encodes a pair of strings as one sequence of word pieces, in a batch of one.
inputs:
  text: string[*dims]
attributes:
  vocab_file: {type: string, doc: "The vocabulary itself, one token on each line."}
  max_length: {type: int, optional: true}
  do_lower_case: {type: int, optional: true}
  do_basic_tokenize: {type: int, optional: true}
  tokenize_chinese_chars: {type: int, optional: true}
  strip_accents: {type: int, optional: true}
  truncation_strategy_name: {type: string, optional: true}
  suffix_indicator: {type: string, optional: true}
  unk_token: {type: string, optional: true}
  sep_token: {type: string, optional: true}
  pad_token: {type: string, optional: true}
  cls_token: {type: string, optional: true}
  mask_token: {type: string, optional: true}
let:
  length: fresh()
require:
  - check: prod(dims) == 2
    message: it takes two strings, not {prod(dims)}
  - check: node.outputs < 4
    message: for a pair of strings, the kernel writes past the end of offset_mapping
    severity: warning
outputs:
  input_ids: int64[1, length]
  attention_mask: int64[1, length]
  token_type_ids: {type: "int64[1, length]", optional: true}
  offset_mapping: {type: "int64[length, 2]", optional: true}
examples:
  - inputs: {text: {type: "string[1, 2]", value: a b}}
    attributes: &tiny {vocab_file: "[UNK]\n[SEP]\n[PAD]\n[CLS]\n[MASK]\na\nb"}
    outputs: {input_ids: "int64[1, L]", attention_mask: "int64[1, L]", token_type_ids: "int64[1, L]"}
  - {inputs: {text: "string[3]"}, attributes: *tiny, error: "two strings, not 3"}
---
op: WordpieceTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:WordpieceTokenizer"]
doc: Cuts all the strings into one flat list of word pieces, and gives the place at which each row starts and ends.
inputs:
  text: string[*dims]
  rows: {type: "int64[given]", doc: "The string at which each row starts. If it is empty, each string is a row."}
attributes:
  vocab: {type: string, doc: A JSON object from tokens to ids.}
  suffix_indicator: string
  unknown_token: string
  max_input_chars_per_word: {type: int, default: 200}
let:
  count: prod(dims) if given == 0 else fresh(max=prod(dims))
outputs:
  tokens: string[?]
  row_splits: int64[count + 1]
  row_begins: int64[count]
  row_ends: int64[count]
examples:
  - inputs: {text: {type: "string[N]", value: ab a}, rows: "int64[0]"}
    attributes: {vocab: '{"a": 0, "##b": 1, "[UNK]": 2}', suffix_indicator: "##", unknown_token: "[UNK]"}
    outputs: {tokens: "string[?]", row_splits: "int64[N + 1]", row_begins: "int64[N]", row_ends: "int64[N]"}
---
op: TrieTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:TrieTokenizer"]
doc: Encodes each string by its longest tokens, as RWKV does, along a new last axis that is padded to the longest.
inputs:
  text: string[*dims]
attributes:
  vocab: {type: string, doc: "On each line an id, a token in quotes, and its length."}
outputs:
  tokens: int64[*dims, ?]
examples:
  - inputs: {text: {type: "string[N]", value: ab}}
    # The kernel hangs on text that no token matches, so these cover the strings that `verify` draws.
    attributes: {vocab: "1 'a' 1\n2 'b' 1\n3 'b c' 3\n4 'Hello, world' 12\n5 'é 1 2' 6"}
    outputs: {tokens: "int64[N, ?]"}
---
op: BasicTokenizer
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:BasicTokenizer"]
doc: Cuts one string into words.
inputs:
  text: string[] | string[1]
attributes:
  do_lower_case: {type: int, optional: true}
  tokenize_chinese_chars: {type: int, optional: true}
  strip_accents: {type: int, optional: true}
  tokenize_punctuation: {type: int, optional: true}
  remove_control_chars: {type: int, optional: true}
outputs:
  words: string[?]
examples:
  - {inputs: {text: {type: "string[1]", value: a b}}, outputs: {words: "string[?]"}}
---
op: BlingFireSentenceBreaker
domain: ai.onnx.contrib
aliases: ["com.microsoft.extensions:BlingFireSentenceBreaker"]
doc: Cuts one string into sentences.
inputs:
  text: string[] | string[1]
attributes:
  model: {type: string, doc: "A Bling Fire model, as bytes."}
  max_sentence: {type: int, default: -1}
outputs:
  sentences: string[?]
examples:
  # A real model is too large to stand here.
  - {inputs: {text: "string[1]"}, attributes: {model: ""}, outputs: {sentences: "string[?]"}}
