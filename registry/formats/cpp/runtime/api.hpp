// ---- What callers use ----

// A size: an integer, a name, an expression over names, or unknown.
class Dim {
 public:
  Dim() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Dim(T size) : kind_(Kind::Integer), size_(static_cast<std::int64_t>(size)) {}
  Dim(const char* name) : Dim(std::string(name ? name : "")) {}
  Dim(std::string name) : kind_(Kind::Name), text_(std::move(name)) {}

  bool is_integer() const { return kind_ == Kind::Integer; }
  bool is_name() const { return kind_ == Kind::Name; }
  bool is_expression() const { return kind_ == Kind::Expression; }
  bool is_unknown() const { return kind_ == Kind::Unknown; }
  // -1 unless it is an integer.
  std::int64_t size() const { return size_; }
  // The digits, the name, an integer expression in Python's syntax, or "?".
  std::string text() const { return is_integer() ? std::to_string(size_) : is_unknown() ? "?" : text_; }
  // Whether they are spelt alike.
  bool operator==(const Dim& other) const { return kind_ == other.kind_ && text() == other.text(); }
  bool operator!=(const Dim& other) const { return !(*this == other); }

 private:
  friend struct DimAccess;
  enum class Kind { Unknown, Integer, Name, Expression };
  Kind kind_ = Kind::Unknown;
  std::int64_t size_ = -1;
  std::string text_;
};
using Shape = std::vector<Dim>;

// An element of a tensor or an attribute: `real` for a float, else `dim`. A string is held as a name.
struct Element {
  Element() = default;
  template <class T, std::enable_if_t<std::is_convertible_v<T, Dim>, int> = 0>
  Element(T value) : dim(std::move(value)) {}
  template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>
  Element(T value) : real(static_cast<double>(value)) {}

  Dim dim;
  std::optional<double> real;
};

struct Tensor {
  Tensor() = default;
  explicit Tensor(std::string type) : dtype(std::move(type)) {}
  Tensor(std::string type, Shape dims, std::vector<Element> elements = {})
      : dtype(std::move(type)), shape(std::move(dims)), values(std::move(elements)) {}

  // For an optional input or output that the node leaves out.
  static Tensor absent() {
    Tensor tensor;
    tensor.present = false;
    return tensor;
  }

  // Such as "float32[N, 3]".
  std::string text() const {
    std::string dims;
    if (!present) return "None";
    for (std::size_t i = 0; shape && i < shape->size(); ++i) dims += (i ? ", " : "") + (*shape)[i].text();
    return (dtype.empty() ? "?" : dtype) + (shape ? "[" + dims + "]" : "");
  }

  std::string dtype;            // empty if unknown
  std::optional<Shape> shape;   // none if the rank is unknown
  std::vector<Element> values;  // flat; empty if unknown
  bool present = true;
};
using Inputs = std::vector<Tensor>;

// A number, a string, a list of these, or a tensor.
struct Attribute {
  Attribute() : is_list(true) {}
  template <class T, std::enable_if_t<std::is_convertible_v<T, Element>, int> = 0>
  Attribute(T value) : items(1, Element(std::move(value))) {}
  Attribute(std::initializer_list<Element> values) : items(values), is_list(true) {}
  template <class T>
  Attribute(const std::vector<T>& values) : items(values.begin(), values.end()), is_list(true) {}
  Attribute(Tensor value) : tensor(std::move(value)) {}

  std::vector<Element> items;
  bool is_list = false;
  std::optional<Tensor> tensor;
};
using Attributes = std::map<std::string, Attribute>;

// The outputs that a node has: a count, or a flag for each. By default, those that are not optional.
struct Outputs {
  Outputs() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Outputs(T count) : wanted(count > 0 ? static_cast<std::size_t>(count) : 0, true) {}
  Outputs(std::initializer_list<bool> flags) : wanted(flags) {}
  Outputs(std::vector<bool> flags) : wanted(std::move(flags)) {}

  std::vector<bool> wanted;
};

struct Result {
  explicit operator bool() const { return code.empty(); }

  std::vector<Tensor> outputs;  // empty if the node is refused
  std::string code;             // of the refusal, such as "unmet-condition"
  std::string error;
  std::vector<std::string> warnings;
};

inline constexpr std::int64_t latest = 2147483647;

// The shape function of an op, for a model that imports this version of its domain.
struct Op {
  Result operator()(const Inputs& inputs, const Attributes& attributes = {}, const Outputs& outputs = {}) const;
  constexpr Op at(std::int64_t version) const { return {domain, name, version}; }

  std::string_view domain, name;
  std::int64_t opset = latest;
};

// Looks in every exported header of the program, by name or alias.
inline std::optional<Op> find(std::string_view domain, std::string_view name, std::int64_t opset = latest);

// The name of an ONNX TensorProto code, such as "float32" for 1. Empty if there is none.
inline std::string dtype_name(std::int64_t code);

// ---- The rest is private ----

struct DimAccess {
  static Dim expression(std::string text) {
    Dim dim(std::move(text));
    dim.kind_ = Dim::Kind::Expression;
    return dim;
  }
};
