// ---- A sheet's signature, and one node of its op ----

// `Lacking` is for what a standard op has only in other versions. A lacking input is read from the attribute of its name.
enum Need { Required, Optional, Lacking };
enum Arity { One, Several };

struct Port {
  Text name, pattern;  // for messages
  Need need = Required;
  Arity arity = One;
  Text dtypes = "";    // those that ONNX allows a standard op here, divided by spaces
  Int attribute = -1;  // for a lacking input
};

enum AttributeType { IntType, FloatType, StringType, BoolType, DtypeType, TensorType, GraphType };

struct AttributeSpec {
  Text name;
  AttributeType type;
  Arity arity = One;
  Need need = Required;
  std::initializer_list<Items> fallback = {};  // the default, if there is one, as its items
  std::initializer_list<Items> choices = {};
  bool are_choices_lists = false;  // Otherwise they are what each item may be.
  bool is_standard = false;        // ONNX declares it. For any other, `in_declared_form` applies.
};

struct Signature {
  Text op;
  Int since;
  std::initializer_list<Port> inputs, outputs;
  std::initializer_list<AttributeSpec> attributes;
};

// An attribute as a node has it. A float is a float64 here, and a dtype its name or its code.
struct Setting {
  Text name;
  Value value;
};

// What a caller knows of a node. The values must have been made in the current arena.
struct Arguments {
  Int opset;  // of the op's domain; -1 if that is not known
  Span<Value> inputs;  // a tensor, or None for an absent one
  Span<Setting> attributes;
  Span<bool> outputs;  // whether the node has each
};

struct Places {
  Int start, stop;
  Int size() const { return stop - start; }
};

class Input;
class Output;

// A shape function is `bool function(Node&)`. It reads the node, and gives it its outputs or the reason for refusing it.
class Node : public Value {
 public:
  Node(const Signature& of, const Arguments& arguments) : signature(of), given(arguments) {
    const Value version = given.opset < 0 ? unknown : Value(given.opset);
    static_cast<Value&>(*this) = compound(Kind::Node, {signature.op, version, given.outputs.size});
    while (results.size() < given.outputs.size) results.add(given.outputs[results.size()] ? nothing_known() : none);
  }

  // Each declared attribute as given, else its default, else None. With `leniently`, one that is at fault is None.
  bool read_attributes(bool leniently = false);
  Value attribute(Int index) const { return attributes[index]; }

  // Finds each input among the node's. `counts` has the length of each list that has a `count`, and else None.
  bool place_inputs(Items counts = {});
  // The name that the number of inputs decides. Each input has `factor * name + offset` tensors: `parts` has these two.
  Value decide_count(Text name, std::initializer_list<Items> parts, Text sum) const;
  Input& input(Int index, Int item = 0) const;
  Value input_list(Int index) const;

  bool place_outputs(Items counts = {});
  Output output(Int index, Int item = 0);

  // These are true if the node is refused, so that the function returns.
  bool fails(Value value) { return value.failed() && !refuse(value); }
  bool breaks(Value condition, Text text) {
    condition = truth(formula(condition, text));
    return fails(condition) || condition.is_false();
  }
  bool breaks_input_count(Int index, Value count, Text text) {
    return breaks_count(signature.inputs.begin()[index], input_places[index].size(), count, text);
  }
  bool breaks_output_count(Int index, Value count, Text text) {
    return breaks_count(signature.outputs.begin()[index], output_places[index].size(), count, text);
  }
  bool lacks_items(Int output, Value items, Text name);

  // These give false, for the function to return. The first reason stays.
  bool refuse(Value reason) {
    if (!failure.failed()) failure = reason;
    return false;
  }
  OPSHEET_RARE bool refuse(Text code, Items words) { return refuse(fault(code, words)); }

  static bool doubts(Value condition) { return truth(condition).is_false(); }
  OPSHEET_RARE void warn(Items words) { warnings.add(message(words)); }

  Text code() const { return code_of(failure).empty() ? "formula-failed" : code_of(failure); }
  Text error() const { return message_of(failure); }

  const Signature& signature;
  const Arguments given;
  Values attributes;  // by the signature's order
  Vector<Places> input_places, output_places;
  Values results;  // a tensor for each output of the node, and None for one that it leaves out
  Vector<Text> warnings;
  Value failure;

 private:
  bool place(Span<Port> ports, Int total, Items counts, Vector<Places>& places);
  bool breaks_count(const Port& port, Int actual, Value count, Text text);
  Vector<Input*> inputs_;  // for each input of the sheet, its tensors
};

// A name with its value, for the message of a condition that has none. A `let` that can't be computed is left out.
struct Shown {
  Text name;
  Value value;
};

OPSHEET_RARE inline Text does_not_hold(Text condition, std::initializer_list<Shown> names) {
  Text shown;
  for (const auto& [name, value] : names) {
    if (value.failed()) continue;
    shown = message({shown, shown.empty() ? ": " : ", ", name, " = ", value});
    if (value.is(Kind::Tensor) && value.item(2).is(Kind::List) && value.item(2).count())
      shown = message({shown, " ", value.item(2)});
  }
  return join({"`", condition, "` does not hold", shown});
}

// -- Attributes

OPSHEET_RARE inline Value wrong_type(Value value, AttributeType type, Arity arity) {
  constexpr const char* types[] = {"int", "float", "string", "bool", "dtype", "tensor", "graph"};
  Text word = "of another type";
  if (value.is(Kind::Integer)) word = "an int";
  if (value.is(Kind::Float)) word = "a float";
  if (value.is(Kind::Str)) word = "a string";
  if (value.is(Kind::List)) word = "a list";
  if (value.is(Kind::Tensor)) word = "a tensor";
  return fault("", {"is ", word, " (", value, "), and must be of type ", types[type], arity == Several ? "s" : ""});
}

inline Value as_type(Value value, AttributeType type, Arity arity) {
  if (type == GraphType) return value;
  if (arity == Several) {
    if (!value.is(Kind::List)) return wrong_type(value, type, arity);
    Values items;  // not by `each`, since a long attribute is no work of the formulas
    for (Value item : value.items()) items.add(as_type(item, type, One));
    return list_of(items);
  }
  if (type == IntType && value.is_int()) return plain(value);
  if (type == BoolType && value.is_int()) return value.integer != 0;
  if (type == FloatType && value.is_int()) return real(static_cast<double>(value.integer), 32);
  if (type == FloatType && value.is(Kind::Float)) return real(value.real, 32);
  if (type == DtypeType && (same(value, 0) || !canonical(value).is(Kind::None))) return canonical(value);
  if ((type == StringType && value.is(Kind::Str)) || (type == TensorType && value.is(Kind::Tensor))) return value;
  return wrong_type(value, type, arity);
}

inline Value from_items(const Items& items, bool is_list) { return is_list ? with_parts(Kind::List, items) : *items.begin(); }

inline Value among_choices(Value value, const AttributeSpec& declared) {
  Values choices;
  for (const Items& choice : declared.choices) choices.add(from_items(choice, declared.are_choices_lists));
  const bool is_whole = declared.arity == One || declared.are_choices_lists;
  for (const Value& item : is_whole ? Span<Value>(&value, 1) : value.items())
    if (is_in(item, list_of(choices)).is_false())
      return fault("", {"is ", value, ", and must be one of ", show_all(choices, ", ")});
  return value;
}

// Exporters write a custom op's attribute as a scalar, a list or a tensor, whichever is at hand.
inline Value in_declared_form(Value value, const AttributeSpec& declared) {
  if (declared.is_standard || declared.type == GraphType) return value;
  if (!value.is(Kind::List)) {
    const bool is_scalar = value.is_int() || value.is(Kind::Float) || value.is(Kind::Str);
    return is_scalar && declared.arity == Several ? compound(Kind::List, {value}) : value;
  }
  if (declared.arity == Several) return value;
  if (declared.type != TensorType) return value.count() == 1 ? value.item(0) : value;
  if (value.count() && value.item(0).is(Kind::Float)) return tensor_of("float32", compound(Kind::List, {value.count()}));
  return value;
}

inline Value read_attribute(const AttributeSpec& declared, Span<Setting> given) {
  if (declared.need == Lacking) return none;
  for (const Setting& setting : given) {
    if (setting.name != declared.name) continue;
    const Value value = as_type(in_declared_form(setting.value, declared), declared.type, declared.arity);
    return declared.choices.size() && !value.failed() && !value.is(Kind::None) ? among_choices(value, declared) : value;
  }
  if (declared.fallback.size()) return from_items(*declared.fallback.begin(), declared.arity == Several);
  return declared.need == Required ? fault("", {"is required, and the node lacks it"}) : none;
}

inline bool Node::read_attributes(bool leniently) {
  for (const AttributeSpec& declared : signature.attributes) {
    const Value value = read_attribute(declared, given.attributes);
    if (value.failed() && !leniently) return refuse("bad-attribute", {"attribute `", declared.name, "` ", message_of(value)});
    attributes.add(value.failed() ? none : value);
  }
  for (const Setting& setting : given.attributes) {
    bool is_declared = false;
    for (const AttributeSpec& declared : signature.attributes)
      is_declared = is_declared || (declared.need != Lacking && declared.name == setting.name);
    if (!is_declared) warn({"attribute `", setting.name, "` is not declared, and is ignored"});
  }
  return true;
}

// -- Where each input and output lies among the node's

inline Value as_count(Value count, Text text, bool may_be_negative = false) {
  if ((count = formula(count, text)).failed()) return count;
  if (count.is_int() && (may_be_negative || count.integer >= 0)) return plain(count);
  return fault("bad-count", {"`", text, "` is ", count, ", which is no number of tensors"});
}

// One list without a count takes what the others leave.
inline bool Node::place(Span<Port> ports, Int total, Items counts, Vector<Places>& places) {
  Vector<Int> widths;
  Int rest = total, open = 0;
  for (const Port& port : ports) {
    const Value count = counts.size() ? counts.begin()[widths.size()] : none;
    if (fails(count)) return false;
    Int width = port.need != Lacking;
    if (port.need != Lacking && port.arity == Several) width = count.is_int() ? count.integer : -1;
    if (widths.add(width < total ? width : total) < 0) ++open;
    else rest -= widths.back();
  }
  if (open > 1)
    return refuse("ambiguous-node", {"the sheet has several variadic tensors, and a node can't say where each ends\n"
                                     "Give each a `count`, such as `count: groups`."});
  Int start = 0;
  for (const Int width : widths) {
    const Int stop = start + (width >= 0 ? width : rest > 0 ? rest : 0);
    places.add({start, stop < total ? stop : total});
    start = places.back().stop;
  }
  return true;
}

// Optional inputs at the end count as left off only if the number of inputs allows nothing else.
OPSHEET_RARE inline Value Node::decide_count(Text name, std::initializer_list<Items> parts, Text sum) const {
  const Span<Items> lines = parts;
  for (Int used = lines.size; used; --used) {
    Value factor = 0, rest = given.inputs.size;
    for (Int i = 0; i < used; ++i) factor = factor + lines[i].begin()[0], rest = rest - lines[i].begin()[1];
    if (factor.failed() || rest.failed()) return factor.failed() ? factor : rest;
    if (factor.integer > 0 && rest.integer >= 0 && rest.integer % factor.integer == 0) return floordiv(rest, factor);
    if (signature.inputs.begin()[used - 1].need == Required) break;
  }
  return fault("bad-count", {"the node has ", given.inputs.size, " inputs, and no whole `", name, "` makes that ", sum,
                             "\nAn optional input before the last one keeps its place, with an empty name."});
}

inline bool Node::breaks_count(const Port& port, Int actual, Value count, Text text) {
  if (port.need != Required && !actual) return false;
  if (fails(count = formula(count, text))) return true;
  if (count.is(Kind::None) || !(count == actual).is_false()) return false;
  return !refuse("bad-count",
                 {"the node has ", actual, " tensors for `", port.name, "`, and its count, `", text, "`, is ", count});
}

// The number of tensors in a list of outputs, by its `count` or by the lists that it names; else None.
inline Value output_count(Value count, Items lists) {
  if (count.failed()) return count;
  if (count.is_int()) return count.integer < 0 ? 0 : count.integer;
  for (Value items : lists)
    if (items.is(Kind::List) || items.failed()) return len(items);
  return none;
}

inline bool Node::place_outputs(Items counts) {
  if (!place(signature.outputs, given.outputs.size, counts, output_places)) return false;
  const Int described = output_places.back().stop;
  for (Int extra = described; extra < given.outputs.size; ++extra) {
    if (!given.outputs[extra]) continue;
    warn({"the node has ", given.outputs.size, " outputs, and the sheet describes ", described});
    break;
  }
  return true;
}

inline bool Node::lacks_items(Int output, Value items, Text name) {
  const Port& port = signature.outputs.begin()[output];
  const Int count = output_places[output].size();
  if (port.need != Required && !count) return false;
  if (fails(items)) return true;
  if (items.is(Kind::Unknown) || (items.is(Kind::List) && items.count() == count)) return false;
  return !refuse("shape-mismatch", {"`", name, "` is ", items, ", and must have an item for each of the ", count,
                                    " tensors of `", port.name, "`"});
}

// ---- Finding the sheet of a node ----

struct Sheet {
  bool (*shapes)(Node&);
  bool (*when)(Node&);  // null if it has none
  std::initializer_list<Signature> signatures;  // for each op, oldest first

  const Signature& signature(Text op, Int opset) const {
    const Signature* found = nullptr;
    for (const Signature& each : signatures)
      if (each.op == op && (!found || opset < 0 || each.since <= opset)) found = &each;
    return *found;
  }
};

// A name that a sheet answers to. The domain "*" is any.
struct Entry {
  Text domain, name;
  Int since;
  int standing;  // 2 for a sheet's own name, 1 for an alias, 0 for an alias in any domain
  Text op;       // what formulas see as node.op
  bool typed;    // it gives way to a sheet that takes its types from ONNX
  const Sheet* sheet;

  bool answers(Text in_domain, Text to_name, Int opset) const {
    if (name != to_name || (opset >= 0 && since > opset)) return false;
    return !standing || domain == (in_domain.empty() ? "ai.onnx" : in_domain);
  }

  // Above 0 if it has a better claim to a node than `other`.
  Int lead(const Entry& other) const {
    if (!sheet->when != !other.sheet->when) return sheet->when ? 1 : -1;
    if (standing != other.standing) return standing - other.standing;
    if (since != other.since) return since - other.since;
    return other.typed - typed;
  }
};

struct Found {
  const Entry* entry = nullptr;
  bool is_rivalled = false;  // Another sheet has as good a claim.
};

// With an opset that is not known, it finds the newest sheet.
inline Found find_entry(Span<Entry> entries, Text domain, Text name, const Arguments& arguments) {
  Found found;
  for (const Entry& entry : entries) {
    if (!entry.answers(domain, name, arguments.opset)) continue;
    if (entry.sheet->when) {
      Node node(entry.sheet->signature(entry.op, arguments.opset), arguments);
      if (!node.read_attributes(true) || !entry.sheet->when(node)) continue;
    }
    const Int lead = found.entry ? entry.lead(*found.entry) : 1;
    if (lead > 0) found = {&entry, false};
    else if (lead == 0 && entry.sheet != found.entry->sheet) found.is_rivalled = true;
  }
  return found;
}

// Gives `node.results`, or false and `node.error()`.
inline bool infer(const Sheet& sheet, Node& node) { return node.read_attributes() && sheet.shapes(node); }
