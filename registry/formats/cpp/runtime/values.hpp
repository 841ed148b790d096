// ---- The values of formulas ----
// A fault is a value that every operation hands on, so nothing here throws.

enum class Kind { None, Unknown, Bool, Integer, Float, Symbolic, Ratio, Str, List, Star, Tensor, Node, Fault };
struct Box;
struct Value;
using Values = std::vector<Value>;
using Items = std::initializer_list<Value>;

// A plain handle, which keeps generated code quick to compile. What it points to lasts for one call of an op.
struct Value {
  constexpr Value(Kind of = Kind::None) : kind(of) {}
  constexpr Value(bool truth) : kind(Kind::Bool), integer(truth) {}
  constexpr Value(int number) : kind(Kind::Integer), integer(number) {}
  constexpr Value(long number) : kind(Kind::Integer), integer(number) {}
  constexpr Value(long long number) : kind(Kind::Integer), integer(number) {}
  Value(const char* string) : Value(Text(string)) {}
  Value(const String& string) : Value(Text(string)) {}
  Value(Text string);

  bool is(Kind of) const { return kind == of; }
  bool failed() const { return kind == Kind::Fault; }
  bool is_true() const { return kind == Kind::Bool && integer; }
  bool is_false() const { return kind == Kind::Bool && !integer; }
  bool is_int() const { return kind == Kind::Integer || kind == Kind::Bool; }
  bool is_dim() const { return is_int() || kind == Kind::Symbolic; }
  bool is_number() const { return is_dim() || kind == Kind::Float || kind == Kind::Ratio; }
  const String& text() const;
  // Of a ratio: its top and bottom. Of a tensor: its dtype, shape and elements, each of which may be unknown.
  const Values& items() const;
  Int count() const;
  Value item(Int index) const;
  Value operator[](Value index) const;
  Value field(Text name) const;

  Kind kind;
  Int integer = 0;  // also the bits of a float, and the Cause of a fault
  double real = 0;
  const Box* box = nullptr;
};
inline constexpr Value none{Kind::None}, unknown{Kind::Unknown};

struct Box {
  String text, code;
  Values items;
  Terms terms;
};

class Node;
struct Arena {
  Arena() : outer(current) { current = this; }
  Arena(const Arena&) = delete;
  ~Arena() { current = outer; }

  static inline thread_local Arena* current = nullptr;
  Arena* outer;
  Node* node = nullptr;
  std::forward_list<Box> boxes;
  std::forward_list<Atom> atoms;
  Int work = 0, unnamed = 0;
};

inline Box& attach(Value& value) {
  Box& box = Arena::current->boxes.emplace_front();
  value.box = &box;
  return box;
}

inline Value::Value(Text string) : kind(Kind::Str) { attach(*this).text = string; }
inline const String& Value::text() const { return box->text; }
inline const Values& Value::items() const { return box->items; }
inline Int Value::count() const { return static_cast<Int>(box->items.size()); }
inline Value Value::item(Int index) const { return box->items[static_cast<std::size_t>(index)]; }

enum Cause { Error, NotYetBound, Misfit, TooMuchWork };

// A fault without a code is the fault of the formula that it is in.
inline Value fault(Text code, std::initializer_list<Text> message, Cause cause = Error) {
  Value value(Kind::Fault);
  Box& box = attach(value);
  box.code = code;
  box.text = join(message);
  value.integer = cause;
  return value;
}
inline Value overflow() { return fault("", {"the result does not fit 64 bits"}); }
inline Value too_much_work() { return fault("", {"it takes more than 1,000,000 steps"}, TooMuchWork); }

inline bool spend(Int work) {
  constexpr Int most = 1000000;
  Arena::current->work += work < 0 || work > most ? most + 1 : work;
  return Arena::current->work <= most;
}

// For a branch that may not be the one taken: its faults are no faults.
inline Value perhaps(Value value) { return value.failed() && value.integer == Error ? unknown : value; }

// The first fault among the items, if there is one.
inline Value compound(Kind kind, Values items) {
  for (Value item : items)
    if (item.failed()) return item;
  Value value(kind);
  attach(value).items = std::move(items);
  return value;
}
inline Value list_of(Values items) { return compound(Kind::List, std::move(items)); }
inline Value tensor_of(Value dtype, Value shape, Value elements = unknown) {
  return compound(Kind::Tensor, {dtype, shape, elements});
}
inline Value nothing_known() { return tensor_of(unknown, unknown); }
inline Value unknowns(Int count) { return list_of(Values(static_cast<std::size_t>(count), unknown)); }

inline Terms terms_of(Value dim) {
  if (dim.is(Kind::Symbolic)) return dim.box->terms;
  Terms terms;
  terms.add({dim.integer, {}});
  return terms;
}

inline Value from_terms(const Terms& terms) {
  if (terms.lost || terms.is_constant()) return terms.lost ? unknown : Value(terms.constant());
  Value value(Kind::Symbolic);
  Box& box = attach(value);
  box.terms = terms;
  box.text = terms.text();
  return box.text.size() > 600 && !(terms.lone_atom() && !terms.lone_atom()->name.empty()) ? unknown : value;
}

inline Value from_atom(Atom atom) {
  Terms terms;
  terms.add({1, {&Arena::current->atoms.emplace_front(std::move(atom))}});
  return from_terms(terms);
}

// A size that has no name. It is equal to itself, and callers see it as unknown.
inline Value unnamed() { return from_atom({"?" + std::to_string(Arena::current->unnamed++), "", true, true}); }

inline Value from_dim(const Dim& dim) {
  if (dim.is_integer()) return dim.size();
  if (dim.is_unknown() || dim.text().empty()) return unknown;
  if (dim.is_name()) return from_atom({spelt(dim.text()), dim.text(), true, false});
  return from_atom({"(" + dim.text() + ")", "", false, false});
}

inline Dim to_dim(Value value) {
  if (value.is_int()) return value.integer;
  if (!value.is(Kind::Symbolic) || value.box->terms.hidden()) return Dim();
  const Atom* atom = value.box->terms.lone_atom();
  return atom && !atom->name.empty() ? Dim(atom->name) : DimAccess::expression(value.text());
}

// The nearest float of 16, 32 or 64 bits.
inline double narrowed(double x, Int bits) {
  if (bits == 64 || !std::isfinite(x)) return x;
  int exponent = 0;
  std::frexp(x, &exponent);
  const int digits = bits == 16 ? 11 : 24, lowest = bits == 16 ? -24 : -149;
  const int last = exponent - digits < lowest ? lowest : exponent - digits;
  const double near = std::ldexp(std::nearbyint(std::ldexp(x, -last)), last);
  return std::fabs(near) < std::ldexp(1.0, bits == 16 ? 16 : 128) ? near : std::copysign(HUGE_VAL, x);
}

inline Value real(double x, Int bits = 32) {
  Value value(Kind::Float);
  value.real = narrowed(x, bits);
  value.integer = bits;
  return value;
}

// Whether two values are spelt alike.
inline bool same(Value a, Value b) {
  if (a.kind != b.kind || a.integer != b.integer || a.real != b.real) return false;
  if (!a.box) return true;
  if (a.text() != b.text() || a.count() != b.count()) return false;
  for (Int i = 0; i < a.count(); ++i)
    if (!same(a.item(i), b.item(i))) return false;
  return true;
}

// The fewest digits that give the float back, as numpy prints it.
inline String show_float(double x, Int bits) {
  if (!std::isfinite(x)) return std::isnan(x) ? "nan" : x < 0 ? "-inf" : "inf";
  char buffer[64];
  int digits = 0;
  do std::snprintf(buffer, sizeof buffer, "%.*e", digits, x);
  while (narrowed(std::strtod(buffer, nullptr), bits) != x && ++digits < 17);
  const double size = std::fabs(x), limit = bits == 16 ? 1e3 : bits == 32 ? 1e6 : 1e16;
  if (size != 0 && (size < 1e-4 || size >= limit)) return buffer;
  const int places = digits - std::atoi(buffer + Text(buffer).find('e') + 1);
  std::snprintf(buffer, sizeof buffer, "%.*f", places < 1 ? 1 : places % 32, std::strtod(buffer, nullptr));
  return buffer;
}

inline String show(Value value) {
  String text;
  switch (value.kind) {
    case Kind::None: return "None";
    case Kind::Bool: return value.integer ? "True" : "False";
    case Kind::Integer:
    case Kind::Symbolic: return to_dim(value).text();
    case Kind::Float: return show_float(value.real, value.integer);
    case Kind::Str: return value.text();
    case Kind::Ratio:
      for (Value part : value.items())
        text += (text.empty() ? "" : "/") + (part.is_int() ? show(part) : "(" + show(part) + ")");
      return text;
    case Kind::List:
      for (Int i = 0; i < value.count() && i < 16; ++i)
        text += (i ? ", " : "") + (value.item(i).is(Kind::None) ? "?" : show(value.item(i)));
      return "[" + text + (value.count() > 16 ? ", \342\200\246]" : "]");
    case Kind::Tensor: return show(value.item(0)) + (value.item(1).is(Kind::List) ? show(value.item(1)) : "");
    default: return "?";
  }
}

inline String show_all(const Values& values, Text joint) {
  String text;
  for (const Value& value : values) text += join({&value == &values[0] ? "" : joint, show(value)});
  return text;
}

// A list as it is, and a string as its characters.
inline Value as_list(Value value) {
  if (value.is(Kind::List) || value.failed()) return value;
  if (!value.is(Kind::Str)) return fault("", {show(value), " is not a list"});
  Values letters;
  const Text text = value.text();
  for (std::size_t start = 0, end = 1; start < text.size(); start = end++) {
    while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
    letters.push_back(text.substr(start, end - start));
  }
  return list_of(letters);
}

// Our name for a dtype, from its code or any known spelling; else None.
inline Value canonical(Value dtype) {
  if (dtype.is_int()) return dtype_name(dtype.integer).empty() ? none : Value(dtype_name(dtype.integer));
  if (!dtype.is(Kind::Str)) return none;
  String word;
  for (const char c : dtype.text()) word += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (word.rfind("tensor(", 0) == 0 && word.back() == ')') word = word.substr(7, word.size() - 8);
  for (const Text prefix : {"qnn_datatype_", "dt_"})
    if (word.rfind(prefix, 0) == 0) word.erase(0, prefix.size());
  while (word.find('_') != String::npos) word.erase(word.find('_'), 1);
  for (const auto& spelling : dtype_spellings)
    if (word == spelling[0]) return spelling[1];
  return none;
}

// The number of elements, if the tensor is of a kind and size whose elements are tracked; else -1.
inline Int tracked_size(Value dtype, Value shape) {
  if (!shape.is(Kind::List)) return -1;
  Int size = 1;
  for (Value dim : shape.items()) {
    if (!dim.is(Kind::Integer)) return -1;
    if (!checked_multiply(size, dim.integer, size)) size = INT64_MAX;
  }
  const bool floats = dtype.is(Kind::Str) && dtype.text().find("float") != String::npos;
  return size <= (floats ? most_float_elements : most_elements) ? size : -1;
}
