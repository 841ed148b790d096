// ---- From the arguments of `Op` to a shape function, and from that to a `Result` ----

inline Value read_dim(const Dim& dim) {
  if (dim.is_integer()) return dim.size();
  if (dim.is_unknown() || dim.text().empty()) return unknown;
  if (dim.is_name()) return named(dim.text());
  return from_atom({AtomKind::Given, join({"(", dim.text(), ")"}), false, false, none, none});
}

inline Dim write_dim(Value size) {
  if (size.is_int()) return size.integer;
  if (!is_nameable(size)) return Dim();
  const std::string text(shown_size(size));
  return is_name(size) ? Dim(text) : DimAccess::expression(text);
}

inline Value read_element(const Element& element, Value dtype) {
  if (same(dtype, "string")) return element.dim.is_name() ? Value(join({element.dim.text()})) : unknown;
  return converted(element.real ? real(*element.real, 64) : read_dim(element.dim), dtype);
}

inline Value read_tensor(const Tensor& tensor, Text label) {
  if (!tensor.present) return none;
  const Value dtype = tensor.dtype.empty() ? unknown : canonical(Text(tensor.dtype));
  if (dtype.is(Kind::None))
    return fault("bad-dtype", {label, " has the dtype `", Text(tensor.dtype), "`, which is no dtype"});
  if (!tensor.shape) return tensor_of(dtype, unknown);
  Values sizes, elements;
  for (const Dim& dim : *tensor.shape) {
    if (dim.is_integer() && dim.size() < 0)
      return fault("bad-dim",
                   {label, " is ", Text(tensor.text()), ", and no size is negative\nFor an unknown size, give Dim()."});
    const Value size = read_dim(dim);
    sizes.add(size.is(Kind::Unknown) ? unnamed() : size);
  }
  const Value shape = list_of(sizes);
  const Int count = tracked_size(dtype, shape), given = static_cast<Int>(tensor.values.size());
  if (!given || count < 0) return tensor_of(dtype, shape);
  if (given != count) return fault("bad-value", {label, " is ", Text(tensor.text()), ", and has ", given, " values"});
  for (const Element& element : tensor.values) elements.add(read_element(element, dtype));
  return tensor_of(dtype, shape, list_of(elements));
}

inline Tensor write_tensor(Value value) {
  if (!value.is(Kind::Tensor)) return Tensor::absent();
  Tensor tensor(std::string(value.dtype().is(Kind::Str) ? value.dtype().text() : ""));
  if (!value.shape().is(Kind::List)) return tensor;
  tensor.shape.emplace();
  for (Value size : value.shape().items()) tensor.shape->push_back(write_dim(size));
  if (!value.item(2).is(Kind::List)) return tensor;
  bool is_any_known = false;
  for (Value item : value.item(2).items()) {
    Element element = item.is(Kind::Str) ? Element(std::string(item.text())) : Element(write_dim(item));
    if (item.is(Kind::Float)) element = Element(item.real);
    is_any_known = is_any_known || element.real || !element.dim.is_unknown();
    tensor.values.push_back(element);
  }
  if (!is_any_known) tensor.values.clear();
  return tensor;
}

inline Value read_setting(const Attribute& attribute, Text name) {
  if (attribute.tensor) return read_tensor(*attribute.tensor, join({"attribute `", name, "`"}));
  Values items;
  for (const Element& item : attribute.items) {
    if (item.real) items.add(real(*item.real, 64));
    else items.add(item.dim.is_name() ? Value(join({item.dim.text()})) : read_dim(item.dim));
  }
  return attribute.is_list || items.size() != 1 ? list_of(items) : items[0];
}

// The outputs that are not optional. It is a fault if one is variadic.
inline Value default_outputs(const Signature& signature, Vector<bool>& wanted) {
  Int index = 0;
  for (const Port& port : signature.outputs) {
    if (port.arity == Several && port.need != Lacking)
      return fault("ambiguous-node", {"output `", port.name, "` is variadic\nGive the number of the node's outputs."});
    while (port.need == Required && wanted.size() <= index) wanted.add(wanted.size() == index);
    ++index;
  }
  if (!wanted.size()) wanted.add(true);
  return none;
}

// Those of every exported header in the program.
inline std::vector<Entry>& entries() {
  static std::vector<Entry> entered;
  return entered;
}

inline bool enter(std::initializer_list<Entry> names) {
  for (const Entry& entry : names) entries().push_back(entry);
  return true;
}

inline Result refused(Value failure) { return {{}, std::string(code_of(failure)), std::string(message_of(failure)), {}}; }

inline Result call(const Op& op, const Inputs& inputs, const Attributes& attributes, const Outputs& outputs) {
  Arena arena;
  Values tensors;
  Vector<Setting> settings;
  Vector<bool> wanted;
  for (const auto& [name, attribute] : attributes) {
    const Value value = read_setting(attribute, name);
    if (value.failed()) return refused(value);
    if (!value.is(Kind::None)) settings.add({name, value});
  }
  const Int opset = op.opset < 0 ? 0 : op.opset;
  const Span<Entry> known(entries().data(), static_cast<Int>(entries().size()));
  const auto [entry, is_rivalled] = find_entry(known, op.domain, op.name, {opset, {}, settings, {}});
  if (!entry) return refused(fault("unknown-op", {"no sheet describes ", op.domain, ":", op.name, " at version ", op.opset}));
  if (is_rivalled && entry->sheet->when)
    return refused(fault("ambiguous-sheet", {"two sheets of ", op.domain, ":", op.name, " describe this node"}));
  if (is_rivalled)
    return refused(fault("duplicate", {"two headers of this program describe ", op.domain, ":", op.name, " differently"}));
  const Signature& signature = entry->sheet->signature(entry->op, opset);
  for (const bool is_wanted : outputs.wanted) wanted.add(is_wanted);
  if (const Value result = wanted.size() ? none : default_outputs(signature, wanted); result.failed()) return refused(result);
  for (const Tensor& tensor : inputs)
    if (tensors.add(read_tensor(tensor, message({"input ", tensors.size()}))).failed()) return refused(tensors.back());

  Node node(signature, {opset, tensors, settings, wanted});
  Result result;
  if (infer(*entry->sheet, node)) {
    for (Value tensor : node.results) result.outputs.push_back(write_tensor(tensor));
  } else {
    result.code = node.code(), result.error = node.error();
  }
  for (Text warning : node.warnings) result.warnings.emplace_back(warning);
  return result;
}
