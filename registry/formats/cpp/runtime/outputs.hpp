// ---- Computing outputs ----

class Output {
 public:
  Output(Node& of, const Port& which) : node(of), port(which) {}

  Value compute() {
    const Value given_rank = port.rank_formula ? port.rank_formula() : none;
    if (given_rank.failed()) return given_rank;
    rank = given_rank.is(Kind::Integer) ? given_rank : none;
    const Value tensor = build(port.form);
    if (tensor.failed() || !port.value_formula) return tensor;
    const Value filled = with_elements(tensor);
    if (filled.failed()) node.warnings.push_back(filled.text());  // the shape is still right
    return filled.failed() ? tensor : filled;
  }

 private:
  Value build(const Form* form) {
    if (!form) return nothing_known();
    if (form->options.empty()) return build_tensor(*form);
    const Value test = form->test ? truth(form->test()) : unknown;
    if (!test.is(Kind::Unknown)) return test.failed() ? test : build(form->options[!test.integer]);
    Values built;
    for (const Form* option : form->options)
      if (option) built.push_back(build(option));
    Value result = built.empty() ? nothing_known() : built[0];
    for (std::size_t i = 1; i < built.size(); ++i) result = joined(result, built[i]);
    return result;
  }

  // What is known of a tensor that is one of these two.
  static Value joined(Value a, Value b) {
    if (a.failed() || b.failed()) return nothing_known();
    const Value dtype = agree(a.item(0), b.item(0));
    const bool alike = dtype.is(Kind::Str) && same(a.item(1), b.item(1));
    return tensor_of(dtype, agree(a.item(1), b.item(1)), alike ? agree(a.item(2), b.item(2)) : unknown);
  }

  Value dtype_of(Value head, const Form& form) const {
    if (head.is(Kind::None) || head.is(Kind::Unknown)) return sole(port.slot.dtypes, unknown);
    const Value name = canonical(head);
    if (name.is(Kind::None))
      return fault("bad-dtype", {"`", form.head.text, "` is ", show(head), ", which is no dtype"});
    return has_word(foreign_dtypes, name.text()) ? unknown : name;
  }

  Value build_tensor(const Form& form) {
    const Value head = form.head.named ? var(form.head.text) : sole(form.head.dtypes, none);
    if (head.failed() || (head.is(Kind::Tensor) && !form.shaped)) return head;
    const Value dtype = dtype_of(head, form);
    if (dtype.failed()) return dtype;
    Values before, after;  // the first gap, and the last
    bool gaps = !form.shaped;
    Int count = 0;
    for (const Item& item : form.items) {
      const Value part = sizes(item);
      if (part.failed()) return part;
      if (part.is(Kind::Unknown)) {
        gaps = true;
        after.clear();
        continue;
      }
      count += part.count();
      for (Value size : part.items()) (gaps ? after : before).push_back(size);
    }
    if (count > most_axes || rank.integer > most_axes)
      return fault("too-large", {"the rank is over ", show(most_axes)});
    if (rank.is_int() && (count > rank.integer || (count < rank.integer && !gaps)))
      return fault("rank-mismatch", {"`", port.outside, "` has rank ", show(count), " by its `type`, and ", show(rank),
                                     " by its `rank`"});
    if (gaps && !rank.is_int()) return tensor_of(dtype, unknown);
    while (gaps && static_cast<Int>(before.size() + after.size()) < rank.integer) before.push_back(unknown);
    for (Value size : after) before.push_back(size);
    return tensor_of(dtype, list_of(before));
  }

  Value sizes(const Item& item) const {
    const Value value = item.formula();
    if (value.failed() || (item.star && value.is(Kind::Unknown))) return value;
    if (item.star && !value.is(Kind::List))
      return fault("bad-dim", {"`", item.formula.written(), "` is ", show(value), ", where a list belongs"});
    Values checked;
    for (Value size : item.star ? value.items() : Values{value}) {
      if (!size.is(Kind::Unknown) && (!size.is_dim() || at_most(0, size).is_false()))
        return fault("bad-dim",
                     {"`", port.outside, "` would have a size of ", show(size), ", from `", item.formula.written(),
                      "`, which ", size.is_dim() ? "is negative or too large" : "is no integer"});
      checked.push_back(plain(size));
    }
    return list_of(checked);
  }

  Value with_elements(Value tensor) const {
    const Value dtype = tensor.item(0), shape = tensor.item(1);
    const Int size = tracked_size(dtype, shape);
    const Value elements = size > 0 ? port.value_formula() : none;
    if (elements.failed()) return elements;
    if (elements.is(Kind::None) || elements.is(Kind::Unknown)) return tensor;
    if (!elements.is(Kind::List) || elements.count() != size)
      return fault("bad-value",
                   {"`value` gives ", show(elements), ", and ", show(tensor), " needs a flat list of ", show(size)});
    return tensor_of(dtype, shape, each(elements, [&](Value element) { return converted(element, dtype); }));
  }

  Node& node;
  const Port& port;
  Value rank;
};

// For each port, what a node has there: a list for a variadic one, and None where there is nothing.
inline Value spread(const std::vector<Port>& ports, std::size_t count, const Values& given) {
  Values result;
  std::size_t at = 0;
  bool seen = false;
  for (std::size_t i = 0; i < count; ++i) {
    if (!(ports[i].slot.arity & Variadic)) {
      result.push_back(at < given.size() ? given[at] : none);
      ++at;
      continue;
    }
    if (std::exchange(seen, true))
      return fault("ambiguous-node", {"the sheet has several variadic tensors, and a node can't say where each ends"});
    Values several;
    while (at + (count - i - 1) < given.size()) several.push_back(given[at++]);
    result.push_back(list_of(several));
  }
  return list_of(result);
}

inline Value variadic_outputs(Node& node, const Port& port, Int count) {
  Bindings lists;
  for (Text name : port.own) {
    const Value items = lists[name] = var(name);
    if (items.failed()) return items;
    if (!items.is(Kind::Unknown) && (!items.is(Kind::List) || items.count() != count))
      return fault("shape-mismatch", {"`", name, "` is ", show(items), ", and must have an item for each of the ",
                                      show(count), " tensors of `", port.outside, "`"});
  }
  Values tensors;
  for (Int i = 0; i < count; ++i) {
    for (const auto& [name, items] : lists) node.own[name] = items[i];
    tensors.push_back(Output(node, port).compute());
    node.own.clear();
  }
  return list_of(tensors);
}

// A tensor for each output of the node.
inline Value all_outputs(Node& node) {
  Values flags, tensors;
  for (const bool wanted : node.wanted) flags.push_back(wanted);
  const Value places = spread(node.outputs, node.outputs.size(), flags);
  if (places.failed()) return places;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const Value place = places.items()[i];
    const Value some = place.is(Kind::List)
                           ? variadic_outputs(node, node.outputs[i], place.count())
                           : list_of({place.is_true() ? Output(node, node.outputs[i]).compute() : none});
    if (some.failed()) return some;
    for (Value tensor : some.items()) tensors.push_back(tensor);
  }
  if (flags.size() > tensors.size() && any_true(Values(&flags[tensors.size()], flags.data() + flags.size())).is_true())
    node.warnings.push_back(join({"the node has ", std::to_string(flags.size()), " outputs, and the sheet describes ",
                                  std::to_string(tensors.size())}));
  tensors.resize(flags.size(), nothing_known());
  return list_of(tensors);
}
