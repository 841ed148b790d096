// ---- The values of formulas ----
// A fault is a value that every operation hands on, so nothing here throws, and a branch that is not taken can't fail.

enum class Kind { None, Unknown, Bool, Integer, Float, Symbolic, Ratio, Str, List, Star, Tensor, Node, Fault };
enum Cause { Error, NotYetBound, TooMuchWork };  // of a fault
struct Polynomial;
struct Value;
using Values = Vector<Value>;
using Items = std::initializer_list<Value>;

// Three words. An integer is held in place; all else lies in the arena, or is a literal.
struct [[maybe_unused]] Value {
  constexpr Value(Kind of = Kind::None, Int number = 0) : kind(of), integer(number), parts(nullptr) {}
  constexpr Value(bool truth) : Value(Kind::Bool, truth) {}
  constexpr Value(int number) : Value(Kind::Integer, number) {}
  constexpr Value(long number) : Value(Kind::Integer, number) {}
  constexpr Value(long long number) : Value(Kind::Integer, number) {}
  constexpr Value(double number, Int bits) : kind(Kind::Float), integer(bits), real(number) {}
  constexpr Value(Text text) : kind(Kind::Str), integer(static_cast<Int>(text.size())), letters(text.data()) {}
  constexpr Value(const char* text) : Value(Text(text)) {}

  bool is(Kind of) const { return kind == of; }
  bool failed() const { return kind == Kind::Fault; }
  bool is_true() const { return kind == Kind::Bool && integer; }
  bool is_false() const { return kind == Kind::Bool && !integer; }
  bool is_int() const { return kind == Kind::Integer || kind == Kind::Bool; }
  bool is_dim() const { return is_int() || kind == Kind::Symbolic; }
  bool is_number() const { return is_dim() || kind == Kind::Float || kind == Kind::Ratio; }

  Text text() const { return {letters, static_cast<std::size_t>(integer)}; }
  // Of a ratio: its top and bottom. Of a tensor: its dtype, shape and elements, each of which may be unknown.
  Span<Value> items() const { return Span<Value>(parts, integer); }
  Int count() const { return integer; }
  Value item(Int index) const { return parts[index]; }

  // What formulas write as `xs[i]`, `x.shape` and `node.op`.
  Value operator[](Value index) const;
  Value shape() const, rank() const, dtype() const, value() const, tensor_kind() const, content() const, length() const;
  Value ramp() const;
  Value op() const, opset() const, outputs() const;

  Kind kind;
  Int integer;  // or the number of parts or letters, the bits of a float, or the Cause of a fault
  union {
    double real;
    const Value* parts;  // of a fault: its code and its message
    const char* letters;
    const Polynomial* polynomial;
  };
};
inline constexpr Value none{Kind::None}, unknown{Kind::Unknown}, unbound{Kind::Fault, NotYetBound};

inline Value with_parts(Kind kind, Span<Value> parts) {
  Value value(kind, parts.size);
  value.parts = parts.data;
  return value;
}

Text show(Value value);

// The parts one after the other, each as a message shows it.
OPSHEET_RARE inline Text message(Items parts) {
  Text text;
  for (Value part : parts) text = join({text, part.is(Kind::Str) ? part.text() : show(part)});
  return text;
}

// A fault with no code is the fault of the formula that it is in: see `formula`.
OPSHEET_RARE inline Value fault(Text code, Items words, Cause cause = Error) {
  Value value = with_parts(Kind::Fault, Values{code, message(words)});
  value.integer = cause;
  return value;
}
inline bool is_unbound(Value value) { return value.failed() && value.integer == NotYetBound; }
inline Text code_of(Value failure) { return failure.parts ? failure.item(0).text() : ""; }
inline Text message_of(Value failure) { return failure.parts ? failure.item(1).text() : "a name has no value"; }

OPSHEET_RARE inline Value overflow() { return fault("", {"the result does not fit 64 bits"}); }
OPSHEET_RARE inline Value too_much_work() { return fault("", {"it takes more than 1,000,000 steps"}, TooMuchWork); }

// `value`, which the sheet writes as `text`.
inline Value formula(Value value, Text text) {
  if (!value.failed() || is_unbound(value) || !code_of(value).empty()) return value;
  return fault("formula-failed", {"`", text, "` can't be computed: ", message_of(value)}, Cause(value.integer));
}

inline bool spend(Int work) {
  constexpr Int most = 1000000;
  Arena::current->work += work < 0 || work > most ? most + 1 : work;
  return Arena::current->work <= most;
}

// For a branch that may not be the one taken: its faults are no faults.
inline Value perhaps(Value value) { return value.failed() && value.integer == Error ? unknown : value; }

// It is the first fault among the items, if there is one. It shares their memory.
inline Value compound(Kind kind, const Values& items) {
  for (const Value& item : items)
    if (item.failed()) return item;
  return with_parts(kind, items);
}
inline Value list_of(const Values& items) { return compound(Kind::List, items); }
inline Value tensor_of(Value dtype, Value shape, Value elements = unknown) {
  return compound(Kind::Tensor, {dtype, shape, elements});
}
inline Value nothing_known() { return tensor_of(unknown, unknown); }

inline Value unknowns(Int count) {
  Values items;
  while (items.size() < count) items.add(unknown);
  return list_of(items);
}

// The nearest float of 16, 32 or 64 bits.
inline double narrowed(double x, Int bits) {
  if (bits == 64 || !std::isfinite(x)) return x;
  int exponent = 0;
  std::frexp(x, &exponent);
  const int precision = bits == 16 ? 11 : 24, lowest = bits == 16 ? -24 : -149;
  const int last = exponent - precision < lowest ? lowest : exponent - precision;
  const double nearest = std::ldexp(std::nearbyint(std::ldexp(x, -last)), last);
  return std::fabs(nearest) < std::ldexp(1.0, bits == 16 ? 16 : 128) ? nearest : std::copysign(HUGE_VAL, x);
}

inline Value real(double x, Int bits) { return {narrowed(x, bits), bits}; }
// A literal, whose digits are those of a float32.
constexpr Value real(double x) { return {x, 32}; }

inline Text text_of(const Polynomial& size);

// Whether one can stand for the other. It tells 1 from 1.0, and 0.0 from -0.0.
inline bool same(Value a, Value b) {
  if (a.kind != b.kind || a.integer != b.integer) return false;
  switch (a.kind) {
    case Kind::Float: return a.real == b.real && std::signbit(a.real) == std::signbit(b.real);
    case Kind::Str: return a.text() == b.text();
    case Kind::Symbolic: return text_of(*a.polynomial) == text_of(*b.polynomial);
    case Kind::Ratio:
    case Kind::List:
    case Kind::Tensor:
      for (Int i = 0; i < a.count(); ++i)
        if (!same(a.item(i), b.item(i))) return false;
      return true;
    default: return true;
  }
}

// The fewest digits that give the float back, as numpy prints it.
OPSHEET_RARE inline Text show_float(double x, Int bits) {
  if (!std::isfinite(x)) return std::isnan(x) ? "nan" : x < 0 ? "-inf" : "inf";
  char buffer[64];
  int precision = 0;
  do std::snprintf(buffer, sizeof buffer, "%.*e", precision, x);
  while (narrowed(std::strtod(buffer, nullptr), bits) != x && ++precision < 17);
  const double size = std::fabs(x), limit = bits == 16 ? 1e3 : bits == 32 ? 1e6 : 1e16;
  if (size != 0 && (size < 1e-4 || size >= limit)) return join({buffer});
  const int places = precision - std::atoi(std::strchr(buffer, 'e') + 1);
  std::snprintf(buffer, sizeof buffer, "%.*f", places < 1 ? 1 : places % 32, std::strtod(buffer, nullptr));
  return join({buffer});
}

OPSHEET_RARE inline Text show_all(Span<Value> values, Text joint) {
  Text text;
  for (Int i = 0; i < values.size; ++i) text = join({text, i ? joint : "", show(values[i])});
  return text;
}

Text shown_size(Value size);

OPSHEET_RARE inline Text show(Value value) {
  Text text;
  switch (value.kind) {
    case Kind::None: return "None";
    case Kind::Bool: return value.integer ? "True" : "False";
    case Kind::Integer: return digits(value.integer);
    case Kind::Symbolic: return shown_size(value);
    case Kind::Float: return show_float(value.real, value.integer);
    case Kind::Str: return value.text();
    case Kind::Ratio:
      for (Value part : value.items())
        text = join({text, text.empty() ? "" : "/", part.is_int() ? show(part) : join({"(", show(part), ")"})});
      return text;
    case Kind::List:
      for (Int i = 0; i < value.count() && i < 16; ++i)
        text = join({text, i ? ", " : "", value.item(i).is(Kind::None) ? "?" : show(value.item(i))});
      return join({"[", text, value.count() > 16 ? ", \342\200\246]" : "]"});
    case Kind::Tensor: return join({show(value.item(0)), value.item(1).is(Kind::List) ? show(value.item(1)) : ""});
    default: return "?";
  }
}

// A list as it is, and a string as its characters.
inline Value as_list(Value value) {
  if (value.is(Kind::List) || value.failed()) return value;
  if (!value.is(Kind::Str)) return fault("", {value, " is not a list"});
  Values letters;
  const Text text = value.text();
  for (std::size_t start = 0, end = 1; start < text.size(); start = end++) {
    while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
    letters.add(piece(text, start, end - start));
  }
  return list_of(letters);
}

// ---- Dtypes, which formulas hold as their names ----

inline constexpr Int dtype_count = sizeof dtype_names / sizeof *dtype_names;

// From ONNX's code; unknown if there is no such.
inline Value dtype_of_code(Int code) { return 0 < code && code < dtype_count ? Value(dtype_names[code]) : unknown; }

// 0 for anything but the name of one of ONNX's dtypes.
inline int code_of_dtype(Value dtype) {
  for (int code = 1; code < dtype_count && dtype.is(Kind::Str); ++code)
    if (dtype.text() == dtype_names[code]) return code;
  return 0;
}

OPSHEET_RARE inline Value respelt(Text written) {
  Vector<char> letters;
  for (const char c : written) letters.add(c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c);
  Text word(letters.begin(), written.size());
  if (piece(word, 0, 7) == "tensor(" && word.back() == ')') word = piece(word, 7, word.size() - 8);
  for (const Text prefix : {"qnn_datatype_", "dt_"})
    if (piece(word, 0, prefix.size()) == prefix) word.remove_prefix(prefix.size());
  for (std::size_t at; (at = word.find('_')) != Text::npos;) word = join({piece(word, 0, at), piece(word, at + 1)});
  for (const auto& spelling : dtype_spellings)
    if (word == spelling[0]) return spelling[1];
  return none;
}

// Our name for a dtype, from its code or any known spelling; else None.
inline Value canonical(Value dtype) {
  if (dtype.is_int()) return dtype_of_code(dtype.integer).is(Kind::Str) ? dtype_of_code(dtype.integer) : none;
  if (!dtype.is(Kind::Str)) return none;
  return code_of_dtype(dtype) ? dtype : respelt(dtype.text());
}

// The one dtype of a list that has just one.
inline Value sole(Text dtypes, Value otherwise) {
  return dtypes.empty() || dtypes.find(' ') != Text::npos ? otherwise : Value(dtypes);
}

// The first number in a dtype's name; 0 if it has none.
inline int width_of(Text dtype) {
  int bits = 0;
  for (const char c : dtype) {
    if (c >= '0' && c <= '9') bits = 10 * bits + c - '0';
    else if (bits) break;
  }
  return bits;
}

// The number of elements, if the tensor is of a kind and size whose elements are tracked; else -1.
inline Int tracked_size(Value dtype, Value shape) {
  if (!shape.is(Kind::List)) return -1;
  Int size = 1;
  for (Value dim : shape.items()) {
    if (!dim.is(Kind::Integer)) return -1;
    if (!checked_multiply(size, dim.integer, size)) size = INT64_MAX;
  }
  const bool floats = dtype.is(Kind::Str) && dtype.text().find("float") != Text::npos;
  return size <= (floats ? most_float_elements : most_elements) ? size : -1;
}
