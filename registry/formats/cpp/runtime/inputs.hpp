// ---- Matching inputs to their patterns ----
// As in Python, the ranks and dtypes of all inputs come first, and bind the names. Sizes are compared after that.

// A dim or a type variable that more than one tensor has, or that none may have.
struct Name : Value {
  explicit Name(Text spelling, Text allowed = "") : Value(unbound), text(spelling), dtypes(allowed) {}

  bool is_open() const { return failed() || is(Kind::Unknown); }
  void bind(Value to, const Input* by) {
    if (!failed() && (to.is(Kind::Unknown) || same(*this, to))) return;
    static_cast<Value&>(*this) = to;
    owner = by;
  }
  // Once every input has had its turn: a name that none has bound is absent.
  void close() {
    if (failed()) static_cast<Value&>(*this) = sole(dtypes, none);
  }

  Text text, dtypes;
  const Input* owner = nullptr;  // the tensor that its value comes from
};

// How many sizes a starred item stands for.
inline Value width(Value sizes) { return sizes.is(Kind::List) || sizes.failed() ? len(sizes) : unknown; }

class Input : public Value {
 public:
  Input(Node& node, const Port& port, Value tensor, Int index) : Value(tensor), node_(&node), port_(&port), index_(index) {}

  bool is_present() const { return is(Kind::Tensor); }
  // Of a `scalar` input.
  Value number() const { return !is_present() ? none : item(2).is(Kind::List) && item(2).count() ? item(2).item(0) : unknown; }

  // Each of these is false if the tensor surely does not fit. What is not known fits.
  bool has_dtype(Text dtypes, Text head = "") {
    if (!item(0).is(Kind::Str)) form_.is_sure = false;
    else if (!has_word(dtypes, item(0).text())) return misfit("dtype-mismatch", {"it must be ", sole(dtypes, head)});
    return true;
  }

  bool has_dtype(Name& variable) {
    const Value dtype = item(0), wanted = so_far(variable);
    if (dtype.is(Kind::Str) && !variable.dtypes.empty() && !has_word(variable.dtypes, dtype.text()))
      return misfit("dtype-mismatch", {variable.text, " must be one of ", with_commas(variable.dtypes)});
    if (!wanted.is(Kind::Str)) bind(variable, dtype.is(Kind::Str) ? dtype : sole(variable.dtypes, unknown));
    if (!dtype.is(Kind::Str)) form_.is_sure = false;
    else if (wanted.is(Kind::Str) && !same(dtype, wanted))
      return misfit("dtype-mismatch", {"it must be ", wanted, ", as `", variable.owner->label(), "` is"});
    return true;
  }

  bool has_computed_dtype(Value dtype) {
    if (node_->fails(dtype = now(dtype))) return false;
    return !canonical(dtype).is(Kind::Str) || has_dtype(canonical(dtype).text());
  }

  // The next four also find which sizes belong to each item of the pattern.
  bool has_rank(Int wanted) {
    if (!is_ranked()) return true;
    form_.sizes = item(1);
    return item(1).count() == wanted || misfit("rank-mismatch", {"its rank is ", rank(), ", not ", wanted});
  }

  // For a pattern with one starred item, at `star`.
  bool has_least_rank(Int least, Int star) {
    Values widths;
    while (widths.size() <= least) widths.add(widths.size() == star ? unknown : none);
    return has_widths(widths);
  }

  // For `T[*before, n @ axis, *after]`.
  bool has_axis(Value axis) {
    if (!is_ranked()) return true;
    if ((axis = now(axis)).is(Kind::Unknown) || axis.is(Kind::Symbolic)) return form_.is_sure = false, true;
    if (node_->fails(axis) || node_->fails(axis = checked_axis(axis, item(1).count()))) return false;
    return has_widths({axis, none, unknown});
  }

  // For each item, None if it is one size, else the length of its list. One of those may be unknown.
  bool has_widths(Span<Value> widths) {
    if (!is_ranked()) return true;
    Int taken = 0, open = 0;
    for (const Value& width : widths) {
      if (node_->fails(now(width))) return false;
      if (width.is_int() || width.is(Kind::None)) taken += width.is_int() ? width.integer : 1;
      else ++open;
    }
    const Int actual = item(1).count();
    if (open > 1) return form_.is_sure = false, true;
    if (open ? actual < taken : actual != taken)
      return misfit("rank-mismatch", {"its rank is ", actual, ", not ", taken, open ? " or more" : ""});
    Values sizes;
    const Value* next = item(1).parts;
    for (const Value& width : widths) {
      const Int length = width.is_int() ? width.integer : actual - taken;
      if (width.is(Kind::None)) sizes.add(*next++);
      else sizes.add(with_parts(Kind::List, Span<Value>(std::exchange(next, next + length), length)));
    }
    form_.sizes = list_of(sizes);
    return true;
  }

  // What the item at `index` of the pattern stands for: a size, or a list of them.
  Value size(Int index) const { return form_.sizes.is(Kind::List) ? form_.sizes.item(index) : unknown; }

  // Binds the name to that. If it is bound already, the two must be equal.
  void read(Name& name, Int index) {
    const Value old = so_far(name), found = size(index);
    if (old.failed() || old.is(Kind::Unknown)) return bind(name, found);
    if (found.is(Kind::Unknown) || same(old, found)) return;
    add_check({index, old, name.text, name.owner && same(old, name) ? name.owner : this});
    bind(name, plainer(old, found));
  }

  // Binds a name that nothing else has, from an item that is `factor * name + offset`.
  bool solve(Name& name, Int index, Value factor, Value offset) {
    if (!name.is_open()) return true;
    if (node_->fails(factor = now(factor)) || node_->fails(offset = now(offset))) return false;
    Value found = unknown;
    if (forms_.size() <= 1 && factor.is_dim() && !offset.is(Kind::None) && (factor != 0).is_true())
      found = floordiv(size(index) - offset, factor);
    name.bind(found.is_dim() ? found : unknown, this);
    if (!found.is_dim() || !at_most(0, found).is_false()) return true;
    return misfit("shape-mismatch", {"its size ", size(index), " would make `", name.text, "` negative"});
  }

  // The item at `index` must equal this.
  void expect(Int index, Value expected, Text text) {
    if (form_.sizes.is(Kind::List)) add_check({index, formula(expected, text), text, nullptr});
  }

  // Whether the sizes are as `read` and `expect` ask, in one of the forms that may apply.
  bool sizes_fit() {
    if (!forms_.size()) return holds(form_, false);
    keep();
    for (Form& form : forms_)
      if (holds(form, false)) return true;
    return false;
  }

  // -- For a pattern of several forms. Each is tried in turn, and `choose` then binds what those that fit agree on.

  // False if this form is not to be tried: its test is false, or an earlier one surely fits.
  bool tries(Int number, Value test = true) {
    finish_trial();
    has_several_forms_ = true;
    if (is_settled_ || node_->fails(test = truth(now(test))) || test.is_false()) return false;
    form_ = Form();
    form_.number = number, form_.is_sure = test.is_true(), is_trying_ = true;
    return true;
  }

  bool choose() {
    finish_trial();
    if (node_->failure.failed() || !forms_.size()) return false;
    Vector<Form> viable;
    for (Form& form : forms_)
      if (holds(form, true)) viable.add(form);
    if (viable.size()) forms_ = viable;
    reasons_ = code_ = "";
    for (const Form& form : forms_) {
      for (const Binding& binding : form.names) {
        Value agreed = binding.value;
        for (const Form& other : forms_)
          if (!same(other.bound(*binding.name), agreed)) agreed = unknown;
        binding.name->bind(agreed, this);
      }
    }
    form_ = forms_[0];
    return true;
  }

  // Whether this form may apply. If so, `expect` and `solve` are about it from now on.
  bool may_be(Int number) {
    keep();
    for (const Form& form : forms_)
      if (form.number == number) return form_ = form, true;
    return false;
  }

  // Gives false, for the shape function to return.
  OPSHEET_RARE bool refuse() const {
    return node_->refuse(code_.empty() ? "shape-mismatch" : code_,
                         {"`", label(), "` is ", *this, ", which does not fit ", port_->pattern, ": ",
                          reasons_.empty() ? "it must be absent here" : reasons_});
  }

  OPSHEET_RARE Text label() const { return index_ < 0 ? port_->name : message({port_->name, "[", index_, "]"}); }
  const Port& port() const { return *port_; }

 private:
  struct Binding {
    Name* name;
    Value value;
  };
  struct Check {
    Int index;
    Value expected;
    Text text;
    const Input* owner;  // the tensor that `expected` comes from, if any
  };
  struct Form {
    Value bound(const Name& name) const {
      for (const Binding& binding : names)
        if (binding.name == &name) return binding.value;
      return unbound;
    }

    Int number = 0;
    Value sizes = unknown;  // for each item
    Vector<Binding> names;  // not yet bound, since another form may be the one
    Vector<Check> checks;   // in the order of the items
    bool is_sure = true;    // that it applies, and of the rank and the dtype
  };

  // A name that no input has bound by now is unknown.
  static Value now(Value value) { return is_unbound(value) ? unknown : value; }

  // Of two sizes that must be equal, a number is the best to go on with, and then a name.
  static Value plainer(Value old, Value found) {
    if (old.is(Kind::List) && found.is(Kind::List) && old.count() == found.count()) {
      Values sizes;
      for (Int i = 0; i < old.count(); ++i) sizes.add(plainer(old.item(i), found.item(i)));
      return list_of(sizes);
    }
    if (!found.is_dim() || old.is_int() || old.is(Kind::List)) return old;
    const bool is_plainer = (is_name(found) && !is_name(old)) || (is_nameable(found) && !is_nameable(old));
    return found.is_int() || is_plainer ? found : old;
  }

  bool is_ranked() {
    if (!item(1).is(Kind::List)) form_.is_sure = false;
    return item(1).is(Kind::List);
  }

  Value so_far(const Name& name) const { return form_.bound(name).failed() ? Value(name) : form_.bound(name); }

  void bind(Name& name, Value to) {
    if (!has_several_forms_) return name.bind(to, this);
    for (Binding& binding : form_.names)
      if (binding.name == &name) return void(binding.value = to);
    form_.names.add({&name, to});
  }

  void add_check(const Check& check) {
    Int at = 0;
    while (at < form_.checks.size() && form_.checks[at].index < check.index) ++at;
    if (at < form_.checks.size() && form_.checks[at].index == check.index) form_.checks[at] = check;
    else form_.checks.insert(at, check);
  }

  // `early` is for while names are still being bound: a fault is then no reason yet, and none is noted.
  bool holds(const Form& form, bool early) {
    for (const Check& check : form.checks) {
      if (check.expected.failed()) return early || node_->refuse(check.expected);
      const Value found = form.sizes.item(check.index);
      if (check.expected.is(Kind::None) || !(found == check.expected).is_false()) continue;
      return !early && wrong_size(found, check);
    }
    return !node_->failure.failed();
  }

  OPSHEET_RARE bool wrong_size(Value found, const Check& check) {
    Text wanted = show(check.expected);
    if (wanted != check.text) wanted = join({"`", check.text, "`, which is ", wanted});
    if (check.owner) wanted = join({wanted, " in `", check.owner->label(), "`"});
    return misfit("shape-mismatch", {"it has ", found, " in place of ", wanted});
  }

  OPSHEET_RARE bool misfit(Text code, Items words) {
    const Text reason = message(words);
    if (code_.empty()) code_ = code;
    if (join({"; ", reasons_, "; "}).find(join({"; ", reason, "; "})) == Text::npos)
      reasons_ = join({reasons_, reasons_.empty() ? "" : "; ", reason});
    return is_trying_ = false;
  }

  void finish_trial() {
    if (!std::exchange(is_trying_, false)) return;
    forms_.add(form_);
    is_settled_ = form_.is_sure && !form_.checks.size();
  }

  void keep() {
    for (Form& form : forms_)
      if (form.number == form_.number) form = form_;
  }

  Node* node_;
  const Port* port_;
  Int index_;           // in its list; -1 if it is in none
  Form form_;           // the one at hand
  Vector<Form> forms_;  // those that may fit, if the pattern has several
  Text code_, reasons_;
  bool has_several_forms_ = false, is_trying_ = false, is_settled_ = false;
};

// A name that differs from tensor to tensor of a list. As a value it is the list of all of them.
struct Names : Value {
  explicit Names(Text spelling, Text allowed = "") : Value(unbound), first_(spelling, allowed) {}

  // Two lists that have a name share it tensor by tensor, so they must be as long.
  bool start(Node& node, Int input) {
    const Int count = node.input_places[input].size();
    const Span<Port> ports = node.signature.inputs;
    if (each_.size() && count && each_.size() != count)
      return node.refuse("shape-mismatch", {"`", ports[input].name, "` has ", count, " tensors, and `", ports[latest_].name,
                                            "`, which shares `", first_.text, "`, has ", each_.size()});
    if (count) latest_ = input;
    while (each_.size() < count) each_.add(first_);
    return true;
  }
  Name& at(Int index) const { return each_[index]; }

  // Brings the list up to date with its items.
  void gather() {
    Values items;
    for (const Name& name : each_) items.add(name.failed() ? none : Value(name));
    static_cast<Value&>(*this) = list_of(items);
  }
  void close() {
    for (Name& name : each_) name.close();
    gather();
  }

 private:
  Name first_;
  Vector<Name> each_;
  Int latest_ = 0;  // the last list so far that has the name, which messages cite
};

// In older opsets, some inputs were attributes. The port's pattern tells whether a number stands for a list of one.
inline Value from_attribute(Value value, Arity arity) {
  if (value.is(Kind::None)) return none;
  const Value elements = value.is(Kind::List) ? value : list({value});
  const Value dtype = elements.count() && elements.item(0).is(Kind::Float) ? "float32" : "int64";
  return tensor_of(dtype, value.is(Kind::List) || arity == Several ? list({elements.count()}) : list({}), elements);
}

inline bool Node::place_inputs(Items counts) {
  const Span<Port> ports = signature.inputs;
  if (!place(ports, given.inputs.size, counts, input_places)) return false;
  const Int used = ports.size ? input_places.back().stop : 0;
  for (Int extra = used; extra < given.inputs.size; ++extra) {
    if (given.inputs[extra].is(Kind::None)) continue;
    warn({"the node has ", given.inputs.size, " inputs, and those after the first ", used, " are ignored"});
    break;
  }
  for (Int index = 0; index < ports.size; ++index) {
    const Port& port = ports[index];
    Places& places = input_places[index];
    bool is_given = false;
    for (Int at = places.start; at < places.stop; ++at) is_given = is_given || !given.inputs[at].is(Kind::None);
    const bool is_list = port.arity == Several && port.need != Lacking;
    const bool is_counted = counts.size() && counts.begin()[index].is_int();
    if (is_list && !is_counted) is_given = places.size() > 0;
    if (!is_given && port.need == Required) return refuse("missing-input", {"input `", port.name, "` is required, and is absent"});
    if (!is_given) places.stop = places.start;
    Input* const tensors = inputs_.add(room<Input>(places.size() + 1));
    for (Int item = 0; item < places.size(); ++item) {
      const Value tensor = given.inputs[places.start + item];
      new (tensors + item) Input(*this, port, tensor.is(Kind::None) ? nothing_known() : tensor, is_list ? item : -1);
    }
    const Value former = port.attribute < 0 ? none : from_attribute(attribute(port.attribute), port.arity);
    if (!is_given) new (tensors) Input(*this, port, former, -1);
  }
  for (Int index = 0; index < ports.size; ++index) {
    for (Int item = 0; item < input_places[index].size() && !ports[index].dtypes.empty(); ++item) {
      const Input& tensor = input(index, item);
      if (tensor.dtype().is(Kind::Str) && !has_word(ports[index].dtypes, tensor.dtype().text()))
        return refuse("dtype-mismatch", {"`", tensor.label(), "` is ", tensor, ", and its dtype must be one of ",
                                         with_commas(ports[index].dtypes)});
    }
  }
  return true;
}

inline Input& Node::input(Int index, Int item) const { return inputs_[index][item]; }

inline Value Node::input_list(Int index) const {
  Values tensors;
  while (tensors.size() < input_places[index].size()) tensors.add(input(index, tensors.size()));
  return list_of(tensors);
}
