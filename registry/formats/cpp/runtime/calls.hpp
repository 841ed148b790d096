// ---- From a caller's arguments to a result ----

inline Value read_element(const Element& element, Value dtype) {
  if (same(dtype, "string")) return element.dim.is_name() ? Value(element.dim.text()) : unknown;
  return converted(element.real ? real(*element.real, 64) : from_dim(element.dim), dtype);
}

inline Value read_tensor(const Tensor& tensor, Text label) {
  if (!tensor.present) return none;
  const Value dtype = tensor.dtype.empty() ? unknown : canonical(tensor.dtype);
  if (dtype.is(Kind::None))
    return fault("bad-dtype", {label, " has the dtype `", tensor.dtype, "`, which is no dtype"});
  if (!tensor.shape) return tensor_of(dtype, unknown);
  Values sizes, elements;
  for (const Dim& dim : *tensor.shape) {
    if (dim.is_integer() && dim.size() < 0)
      return fault("bad-dim",
                   {label, " is ", tensor.text(), ", and no size is negative\nFor an unknown size, give Dim()."});
    const Value size = from_dim(dim);
    sizes.push_back(size.is(Kind::Unknown) ? unnamed() : size);
  }
  const Value shape = list_of(sizes);
  const Int count = tracked_size(dtype, shape);
  if (tensor.values.empty() || count < 0) return tensor_of(dtype, shape);
  if (static_cast<Int>(tensor.values.size()) != count)
    return fault("bad-value",
                 {label, " is ", tensor.text(), ", and has ", std::to_string(tensor.values.size()), " values"});
  for (const Element& element : tensor.values) elements.push_back(read_element(element, dtype));
  return tensor_of(dtype, shape, list_of(elements));
}

inline Tensor write_tensor(Value value) {
  if (!value.is(Kind::Tensor)) return Tensor::absent();
  Tensor tensor(value.item(0).is(Kind::Str) ? value.item(0).text() : "");
  if (!value.item(1).is(Kind::List)) return tensor;
  tensor.shape.emplace();
  for (Value size : value.item(1).items()) tensor.shape->push_back(to_dim(size));
  if (!value.item(2).is(Kind::List)) return tensor;
  bool any_known = false;
  for (Value item : value.item(2).items()) {
    const Element element = item.is(Kind::Float) ? Element(item.real)
                            : item.is(Kind::Str) ? Element(item.text())
                                                 : Element(to_dim(item));
    any_known = any_known || element.real || !element.dim.is_unknown();
    tensor.values.push_back(element);
  }
  if (!any_known) tensor.values.clear();
  return tensor;
}

inline Value read_attribute(const Attribute& attribute, Text name) {
  if (attribute.tensor) return read_tensor(*attribute.tensor, join({"attribute `", name, "`"}));
  Values items;
  for (const Element& item : attribute.items)
    items.push_back(item.real            ? real(*item.real, 64)
                    : item.dim.is_name() ? Value(item.dim.text())
                                         : from_dim(item.dim));
  return attribute.is_list || items.size() != 1 ? list_of(items) : items[0];
}

inline Value as_type(Value value, Text type) {
  if (type == "int" && value.is_int()) return plain(value);
  if (type == "bool" && value.is_int()) return value.integer != 0;
  if (type == "float" && (value.is_int() || value.is(Kind::Float))) return to_float(value, 32);
  if (type == "dtype" && (same(value, 0) || !canonical(value).is(Kind::None))) return canonical(value);
  if (has_word("ints floats strings", type) && value.is(Kind::List)) {
    Values items;  // not by `each`, since a long attribute is no work of the formulas
    for (Value item : value.items()) items.push_back(as_type(item, type.substr(0, type.size() - 1)));
    return list_of(items);
  }
  if ((type == "string" && value.is(Kind::Str)) || (type == "tensor" && value.is(Kind::Tensor)) ||
      has_word("graph graphs tensors", type))
    return value;
  const char* const word = value.is(Kind::Integer)  ? "an int"
                           : value.is(Kind::Float)  ? "a float"
                           : value.is(Kind::Str)    ? "a string"
                           : value.is(Kind::List)   ? "a list"
                           : value.is(Kind::Tensor) ? "a tensor"
                                                    : "of another type";
  return fault("", {"is ", word, " (", show(value), "), and must be of type ", type});
}

// The choices of a list attribute are whole lists, or what each item may be.
inline Value among_choices(Value value, Value choices) {
  const bool whole = !value.is(Kind::List) || choices.item(0).is(Kind::List);
  for (Value item : whole ? Values{value} : value.items())
    if (is_in(item, choices).is_false())
      return fault("", {"is ", show(value), ", and must be one of ", show_all(choices.items(), ", ")});
  return value;
}

inline Value read_attributes(Node& node, Bindings& values) {
  std::vector<Text> known;
  for (const Declared& declared : node.attributes) {
    known.push_back(declared.outside);
    const auto given = node.given_attributes.find(String(declared.outside));
    Value value = given == node.given_attributes.end() ? none : read_attribute(given->second, declared.outside);
    if (value.failed()) return value;
    if (!value.is(Kind::None)) value = as_type(value, declared.type);
    else value = declared.required ? fault("", {"is required, and the node lacks it"}) : declared.fallback;
    if (!value.failed() && !value.is(Kind::None) && declared.choices.is(Kind::List))
      value = among_choices(value, declared.choices);
    if (value.failed()) return fault("bad-attribute", {"attribute `", declared.outside, "` ", value.text()});
    values[declared.name] = value;
    if (!holds(node.bound, declared.name) && !node.lets.count(declared.name)) node.names[declared.name] = value;
  }
  for (const auto& entry : node.given_attributes)
    if (!holds(known, entry.first))
      node.warnings.push_back("attribute `" + entry.first + "` is not declared, and is ignored");
  return none;
}

// In older opsets, some inputs were attributes.
inline Value from_attribute(const Port& port, Value value) {
  if (value.is(Kind::None)) return none;
  const Value elements = value.is(Kind::List) ? value : list_of({value});
  const Form* form = port.form;
  while (form && !form->options.empty()) form = form->options[!form->options[0]];
  const bool is_list = value.is(Kind::List) || (form && !form->items.empty());
  return tensor_of(elements.count() && elements.item(0).is(Kind::Float) ? "float32" : "int64",
                   is_list ? list_of({elements.count()}) : list_of({}), elements);
}

inline Value read_inputs(Node& node, const Bindings& attributes) {
  Values tensors;
  for (const Tensor& tensor : node.given_inputs) {
    tensors.push_back(read_tensor(tensor, "input " + std::to_string(tensors.size())));
    if (tensors.back().failed()) return tensors.back();
  }
  const std::size_t count = node.inputs.size() - node.former_inputs;
  const Value given = spread(node.inputs, count, tensors);
  if (given.failed()) return given;
  bool extra = false;
  for (std::size_t i = count; i < tensors.size(); ++i) extra = extra || !tensors[i].is(Kind::None);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Port& port = node.inputs[i];
    const Value value = i < count ? given.items()[i] : from_attribute(port, lookup(attributes, port.name, none));
    if (i < count && truth(value).is_false() && !(port.slot.arity & Optional))
      return fault("missing-input", {"input `", port.outside, "` is required, and is absent"});
    extra = extra && !value.is(Kind::List);
    node.names[port.name] = value;
  }
  if (extra)
    node.warnings.push_back(join({"the node has ", std::to_string(tensors.size()),
                                  " inputs, and those after the first ", std::to_string(count), " are ignored"}));
  return none;
}

inline Value default_outputs(Node& node) {
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const Port& port = node.outputs[i];
    if (port.slot.arity & Variadic)
      return fault("ambiguous-node",
                   {"output `", port.outside, "` is variadic\nGive the number of the node's outputs."});
    if (port.slot.arity & Optional) continue;
    node.wanted.resize(i, false);
    node.wanted.push_back(true);
  }
  if (node.wanted.empty()) node.wanted.push_back(true);
  return none;
}

inline bool Node::bind() {
  Bindings values;
  if (wanted.empty()) failure = default_outputs(*this);
  names["node"] = compound(Kind::Node, {op, opset, static_cast<Int>(wanted.size())});
  if (!failure.failed()) failure = read_attributes(*this, values);
  if (!failure.failed()) failure = read_inputs(*this, values);
  if (!failure.failed()) failure = Binder(*this).bind();
  return !failure.failed();
}

// ---- The ops of the program ----

// A name that a sheet answers to. The domain "*" is any.
struct Entry {
  Text domain, name;
  Int since;
  int standing;  // 2 for a sheet's own name, 1 for an alias, 0 for an alias in any domain
  Text op;       // what formulas see as node.op
  bool typed;    // it gives way to a sheet that takes its types from ONNX
  void (*function)(Node&);
};

inline std::vector<Entry>& entries() {
  static std::vector<Entry> all;
  return all;
}

inline bool enter(std::initializer_list<Entry> names) {
  for (const Entry& entry : names) entries().push_back(entry);
  return true;
}

// `rivalled` says that another sheet has as good a claim.
inline const Entry* best_entry(Text domain, Text name, Int opset, bool& rivalled) {
  const Entry* best = nullptr;
  for (const Entry& entry : entries()) {
    if (entry.name != name || entry.since > opset) continue;
    if (entry.standing && entry.domain != (domain.empty() ? "ai.onnx" : domain)) continue;
    const Int lead = !best                              ? 1
                     : entry.standing != best->standing ? entry.standing - best->standing
                     : entry.since != best->since       ? entry.since - best->since
                                                        : best->typed - entry.typed;
    if (lead > 0) best = &entry, rivalled = false;
    else if (lead == 0 && entry.function != best->function) rivalled = true;
  }
  return best;
}

inline Result call(const Op& op, const Inputs& inputs, const Attributes& attributes, const Outputs& outputs) {
  bool rivalled = false;
  const Entry* entry = best_entry(op.domain, op.name, op.opset, rivalled);
  if (!entry)
    return {
        {}, "unknown-op", join({"no sheet describes ", op.domain, ":", op.name, " at version ", show(op.opset)}), {}};
  if (rivalled)
    return {
        {}, "duplicate", join({"two headers of this program describe ", op.domain, ":", op.name, " differently"}), {}};
  Arena arena;
  Node node(entry->op, op.opset, inputs, attributes, outputs);
  arena.node = &node;
  entry->function(node);
  Value tensors = node.failure.failed() ? node.failure : all_outputs(node);
  if (!tensors.failed() && !spend(0)) tensors = too_much_work();  // some step may have been cut short
  if (tensors.failed())
    return {{}, tensors.box->code.empty() ? "formula-failed" : tensors.box->code, tensors.text(), node.warnings};
  Result result{{}, "", "", node.warnings};
  for (std::size_t i = 0; i < node.wanted.size(); ++i)
    result.outputs.push_back(write_tensor(node.wanted[i] ? tensors.items()[i] : none));
  return result;
}
