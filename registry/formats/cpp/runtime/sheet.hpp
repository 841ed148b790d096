// ---- What a generated function declares ----

inline Value var(Text name);

// Gives a fault the text of the formula that it arose in.
inline Value placed(Value value, Text formula) {
  if (!value.failed() || !value.box->code.empty()) return value;
  return fault("formula-failed", {"`", formula, "` can't be computed: ", value.text()}, Cause(value.integer));
}

// A bare name, an integer, or a text with its code.
struct Formula {
  Formula() = default;
  Formula(const char* name) : text(name) {}
  Formula(int integer) : number(integer) {}
  Formula(Text written, Value (*code)()) : text(written), run(code) {}
  explicit operator bool() const { return !text.empty() || number >= 0; }
  bool is_name() const { return !text.empty() && !run; }
  bool is_blank() const { return is_name() && (text == "_" || text == "?"); }
  String written() const { return number >= 0 ? std::to_string(number) : String(text); }
  Value operator()() const {
    return number >= 0 ? number : is_blank() ? unknown : placed(run ? run() : var(text), text);
  }

  Text text;
  Value (*run)() = nullptr;
  int number = -1;
};

// One entry between the brackets of a pattern.
struct Item {
  Item(const char* name) : formula(name) {}
  Item(int size) : formula(size) {}
  Item(Text text, Value (*code)()) : formula(text, code) {}
  Item(Formula of, bool starred, Formula at) : formula(of), star(starred), axis(at) {}

  Formula formula;
  bool star = false;
  Formula axis;
};
inline Item dims(Formula formula) { return {formula, true, {}}; }
inline Item at_axis(Formula formula, Formula axis) { return {formula, false, axis}; }

// The head of a pattern: a name in the scope, or a dtype, or a family with its members, or `_`.
struct Head {
  Head(const char* name) : text(name) {}
  Head(Text written, Text allowed) : text(written), named(false), dtypes(allowed) {}

  Text text;
  bool named = true;
  Text dtypes;
};

// A tensor; or, with options, the first that fits; or, with a test too, the first or the second. Null is None.
struct Form {
  Head head = "_";
  bool shaped = false;
  std::vector<Item> items;
  std::vector<const Form*> options;
  Formula test;
};

enum Arity { Required = 0, Optional = 1, Variadic = 2, OptionalVariadic = 3 };
using Names = std::initializer_list<Text>;

// How a node has an input or output, and the dtypes that ONNX allows there.
struct Slot {
  int arity;
  Text dtypes;
};

struct Port {
  Port& called(Text spelling) { return outside = spelling, *this; }
  Port& optional() { return slot.arity |= Optional, *this; }
  Port& variadic(Names names) { return slot.arity |= Variadic, own = names, *this; }
  Port& rank(Formula formula) { return rank_formula = formula, *this; }
  Port& value(Formula formula) { return value_formula = formula, *this; }

  Text name, outside, pattern;
  const Form* form = nullptr;
  Slot slot{Required, {}};
  std::vector<Text> own;  // the names that differ from tensor to tensor
  Formula rank_formula, value_formula;
};

struct Declared {
  Declared& called(Text spelling) { return outside = spelling, *this; }
  Declared& optional() { return required = false, *this; }
  Declared& otherwise(Value value) { return fallback = value, optional(); }
  Declared& among(Items values) { return choices = list(values), *this; }

  Text name, outside, type;
  bool required = true;
  Value fallback, choices;
};

using Bindings = std::map<Text, Value>;

inline Value lookup(const Bindings& names, Text name, Value otherwise) {
  const auto found = names.find(name);
  return found == names.end() ? otherwise : found->second;
}

inline bool holds(const std::vector<Text>& names, Text name) {
  for (Text other : names)
    if (other == name) return true;
  return false;
}

inline String with_commas(Text words) {
  String text;
  for (const char c : words) text += c == ' ' ? ", " : String(1, c);
  return text;
}

// The one dtype of a list that has just one.
inline Value sole(Text dtypes, Value otherwise) {
  return dtypes.empty() || dtypes.find(' ') != Text::npos ? otherwise : Value(dtypes);
}

// One call of a shape function: the sheet as the function declares it, and the names that its formulas see.
class Node {
 public:
  Node(Text name, Int version, const Inputs& tensors, const Attributes& values, const Outputs& results)
      : op(name), opset(version), given_inputs(tensors), given_attributes(values), wanted(results.wanted) {}

  // The dims and type variables, which inputs bind.
  void binds(Names all) { bound = all; }
  void type(Text name, Text dtypes) { types[name] = dtypes; }
  void let(Text name, Formula formula) { lets[name] = formula; }
  Port& input(Text name, Text pattern, const Form* form) { return add(inputs, name, pattern, form); }
  Port& output(Text name, Text pattern, const Form* form) { return add(outputs, name, pattern, form); }
  Declared& attribute(Text name, Text type) {
    return attributes.emplace_back(Declared{name, name, type, true, none, none});
  }

  bool is(Text name, Int first, Int last = INT64_MAX) const { return op == name && first <= opset && opset <= last; }
  // ONNX's signature of a standard op. It may lack the sheet's last inputs and outputs.
  void standard(std::initializer_list<Slot> ins, std::initializer_list<Slot> outs) {
    for (std::size_t i = 0; i < ins.size(); ++i) inputs[i].slot = ins.begin()[i];
    for (std::size_t i = 0; i < outs.size(); ++i) outputs[i].slot = outs.begin()[i];
    former_inputs = inputs.size() - ins.size();
    outputs.resize(outs.size());
  }

  // False if the node is refused.
  bool bind();

  // Whether the condition is false, or can't be computed.
  bool breaks(Text formula, Value condition) {
    condition = truth(placed(condition, formula));
    if (condition.failed()) failure = condition;
    return condition.failed() || condition.is_false();
  }
  bool doubts(Value condition) const { return truth(condition).is_false(); }
  void refuse(Value message) {
    if (!failure.failed()) failure = fault("unmet-condition", {message.text()});
  }
  void warn(Value message) { warnings.push_back(message.text()); }

  // The message of a condition that has none. A `let` that was never needed is left out.
  Value does_not_hold(Text formula, Names read) {
    String shown;
    for (Text name : read) {
      if (lets.count(name) && !names.count(name)) continue;
      const Value value = get(name);
      const bool elements = value.is(Kind::Tensor) && value.item(2).is(Kind::List) && value.item(2).count();
      shown += join({shown.empty() ? ": " : ", ", name, " = ", show(value), elements ? " " + show(value.item(2)) : ""});
    }
    return join({"`", formula, "` does not hold", shown});
  }

  Value get(Text name) {
    if (own.count(name)) return own[name];
    if (names.count(name)) return names[name];
    if (!lets.count(name)) return holds(bound, name) ? fault("unbound", {name, " is not bound"}, NotYetBound) : none;
    const Bindings outer = std::exchange(own, Bindings());  // A `let` sees the whole lists.
    const Value value = lets[name]();
    own = outer;
    return value.failed() ? value : names[name] = value;
  }

  Text dtypes_of(Text variable) const { return types.count(variable) ? Text(types.at(variable).text()) : Text(); }

  Text op;
  Int opset;
  const Inputs& given_inputs;
  const Attributes& given_attributes;
  std::vector<bool> wanted;
  std::vector<Port> inputs, outputs;
  std::size_t former_inputs = 0;  // at this version they are attributes
  std::vector<Declared> attributes;
  std::vector<Text> bound;
  std::map<Text, Formula> lets;
  Bindings own;  // of the tensor at hand, in a variadic output
  Bindings types, names;
  std::forward_list<Form> forms;
  Value failure;
  std::vector<String> warnings;

 private:
  static Port& add(std::vector<Port>& ports, Text name, Text pattern, const Form* form) {
    Port& port = ports.emplace_back();
    port.name = port.outside = name;
    port.pattern = pattern;
    port.form = form;
    return port;
  }
};

inline Value var(Text name) { return Arena::current->node->get(name); }

inline Value message(Items parts) {
  String text;
  for (Value part : parts) text += show(part);
  return text;
}

inline Form* tensor(Head head) {
  Form& form = Arena::current->node->forms.emplace_front();
  form.head = head;
  return &form;
}

inline const Form* tensor(Head head, std::initializer_list<Item> items) {
  Form* form = tensor(head);
  form->shaped = true;
  form->items = items;
  return form;
}

inline Form* one_of(std::initializer_list<const Form*> options) {
  Form* form = tensor("_");
  form->options = options;
  return form;
}

inline const Form* choice(Formula test, const Form* yes, const Form* no) {
  Form* form = one_of({yes, no});
  form->test = test;
  return form;
}
