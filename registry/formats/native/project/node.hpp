// What the glue of every runtime shares: a node's attributes, its sheet, and one checked run of its kernel.
#pragma once

#include <string>
#include <vector>

#include "abi.h"
#include "shapes.hpp"

namespace opsheet::native {

using namespace shape;

inline constexpr Int most_tensors = 64;  // in the lists of one node

struct OutputUse {
  bool is_sized;  // The kernel allocates it.
  Int updates;    // the input that it starts as a copy of; else -1
};

// What the glue knows of a sheet beyond its shape function.
struct Binding {
  Int kernel_index;
  bool reads_elements, reads_output_count;
  std::initializer_list<OutputUse> outputs;

  const opsheet_kernel& kernel() const { return opsheet_kernels()->kernels[kernel_index]; }
};

// A name that models call an op by. It has several sheets if they have a `when`, and a binding for each.
struct NativeOp {
  const char *domain, *name;
  std::initializer_list<Entry> entries;
  std::initializer_list<Binding> bindings;

  std::string title() const { return std::string(domain) + ":" + name; }
  const char* onnx_domain() const { return Text(domain) == "ai.onnx" ? "" : domain; }
};

inline const Signature& signature_of(const Entry& entry) { return entry.sheet->signature(entry.op, -1); }

inline bool has_list(Span<Port> ports) {
  for (const Port& port : ports)
    if (port.arity == Several) return true;
  return false;
}

// Those of all its sheets, each once.
inline std::vector<std::string> attribute_names(const NativeOp& op) {
  std::vector<std::string> names;
  for (const Entry& entry : op.entries) {
    for (const AttributeSpec& declared : signature_of(entry).attributes) {
      bool is_new = true;
      for (const std::string& name : names) is_new = is_new && name != declared.name;
      if (is_new) names.emplace_back(declared.name);
    }
  }
  return names;
}

// An attribute as a node has it, of whatever type. The sheet judges that.
struct Attribute {
  enum Type { OneInt, OneFloat, String, Ints, Floats };

  Value value() const {
    if (type == String) return Text(text);
    Values items;
    for (const Int item : ints) items.add(item);
    for (const float item : floats) items.add(real(item, 64));
    return type == Ints || type == Floats ? list_of(items) : items[0];
  }

  std::string name;
  Type type = OneInt;
  std::vector<Int> ints;
  std::vector<float> floats;
  std::string text;
};

// A node with the sheet that describes it. It lives in the current arena.
class Inference {
 public:
  Inference(const NativeOp& op, const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) settings_.add({attribute.name, attribute.value()});
    const Found found = find_entry(op.entries, op.domain, op.name, {-1, {}, settings_, {}});
    if (!found.entry) error_ = "the `when` of no sheet holds for this node";
    else if (found.is_rivalled) error_ = "two sheets describe this node";
    else entry_ = found.entry, binding_ = op.bindings.begin() + (found.entry - op.entries.begin());
  }

  // The others may be called only if this is true.
  bool has_sheet() const { return entry_; }
  const Signature& signature() const { return signature_of(*entry_); }
  const Binding& binding() const { return *binding_; }

  // Gives the node with its results; or null, and then `error` says why. No runtime tells the model's opset.
  const Node* infer(Span<Value> inputs, Span<bool> outputs) {
    Node* const node = new (room<Node>()) Node(signature(), {-1, inputs, settings_, outputs});
    if (shape::infer(*entry_->sheet, *node)) return node;
    error_ = node->error();
    return nullptr;
  }

  // For a runtime that does not tell how many outputs the node has. Where that matters, the sheet must allow one number.
  const Node* infer_all_outputs(Span<Value> inputs) {
    const Span<Port> ports = signature().outputs;
    const bool is_open = has_list(ports) || binding().reads_output_count;
    const Node* found = nullptr;
    Vector<bool> wanted;
    while (wanted.size() < ports.size + (has_list(ports) ? most_tensors : 0)) {
      wanted.add(true);
      const Node* const node = is_open || wanted.size() == ports.size ? infer(inputs, wanted) : nullptr;
      if (!node || node->output_places.back().stop < wanted.size()) continue;
      if (found) return error_ = "the runtime does not say how many outputs the node has, and nor does the sheet", nullptr;
      found = node;
    }
    return found;
  }

  Text error() const { return error_; }

 private:
  Vector<Setting> settings_;
  const Entry* entry_ = nullptr;
  const Binding* binding_ = nullptr;
  Text error_;
};

// Of a dtype that a kernel can have.
inline std::size_t element_bytes(int code) {
  return static_cast<std::size_t>(bits(dtype_of_code(code)).integer) / 8;
}

inline std::size_t bytes_of(const opsheet_tensor& tensor) {
  std::size_t bytes = element_bytes(tensor.dtype);
  for (const Int size : Span<Int>(tensor.shape, tensor.rank)) bytes *= static_cast<std::size_t>(size);
  return bytes;
}

// An attribute that has passed the sheet's checks, as a kernel takes it.
inline opsheet_attribute for_kernel(Value value, AttributeType type) {
  if (value.is(Kind::None)) return {nullptr, -1};
  if (value.is(Kind::Str)) return {value.text().data(), value.count()};
  const Span<Value> items = value.is(Kind::List) ? value.items() : Span<Value>(&value, 1);
  void* const data = room<Int>(items.size);
  for (Int i = 0; i < items.size; ++i) {
    if (type == FloatType) static_cast<float*>(data)[i] = static_cast<float>(items[i].real);
    else static_cast<Int*>(data)[i] = items[i].integer;
  }
  return {data, items.size};
}

// Where a runtime keeps the outputs of one call.
class Memory {
 public:
  // Sets `tensor.data`, for its dtype and shape. Gives an empty text, or why it can't.
  virtual Text allocate(Int place, opsheet_tensor& tensor) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  void* stream = nullptr;  // of a GPU

 protected:
  ~Memory() = default;
};

// One run of a kernel, from the sheet's checks to the outputs. It lives in the current arena.
class Run {
 public:
  // `wanted` tells for each output of the node whether it is there.
  Run(const NativeOp& op, const std::vector<Attribute>& attributes, Span<bool> wanted, Memory& memory)
      : inference_(op, attributes), wanted_(wanted), memory_(memory) {}

  // Gives an empty text, or the error.
  Text operator()(const Vector<opsheet_tensor>& inputs) {
    if (!inference_.has_sheet() || !(node_ = inference_.infer(tensors_of(inputs), computed_ = computed_outputs())))
      return inference_.error();
    Vector<opsheet_port> input_ports, output_ports;
    Vector<opsheet_attribute> attributes;
    for (const Places& places : node_->input_places) input_ports.add({inputs.begin() + places.start, places.size()});
    for (const AttributeSpec& declared : node_->signature.attributes)
      attributes.add(for_kernel(node_->attribute(attributes.size()), declared.type));
    while (outputs_.size() < computed_.size()) outputs_.add({});
    for (const Places& places : node_->output_places) {
      const Int port = output_ports.size();
      output_ports.add({outputs_.begin() + places.start, places.size()});
      for (Int place = places.start; place < places.stop; ++place)
        if (const Text error = prepare(port, place, input_ports); !error.empty()) return error;
    }
    opsheet_call call{input_ports.begin(), output_ports.begin(), attributes.begin(), allocate_sized, this, memory_.stream};
    const opsheet_kernel& kernel = inference_.binding().kernel();
    if (const char* const error = kernel.run(&kernel, &call)) return join({"the kernel failed: ", error});
    for (Int place = 0; place < wanted_.size; ++place)
      if (wanted_[place] && !outputs_[place].shape) return message({"the kernel did not allocate `", name_of(place), "`"});
    return "";
  }

 private:
  struct Decided {
    Value size;
    Int actual;
  };

  Span<Value> tensors_of(const Vector<opsheet_tensor>& inputs) const {
    Values tensors;
    for (const opsheet_tensor& input : inputs) {
      const void* const data = inference_.binding().reads_elements ? input.data : nullptr;
      tensors.add(input.dtype ? tensor_from(input.dtype, shape_from(input.shape, input.rank), data) : none);
    }
    return tensors;
  }

  // A kernel may count on each output that is not optional, even if the node has no use for it.
  Vector<bool> computed_outputs() const {
    const Span<Port> ports = inference_.signature().outputs;
    Vector<bool> computed = wanted_;
    for (Int place = 0; place < computed.size(); ++place)
      computed[place] = computed[place] || has_list(ports) || (place < ports.size && ports[place].need == Required);
    if (has_list(ports) || inference_.binding().reads_output_count) return computed;
    for (Int place = computed.size(); place < ports.size; ++place) computed.add(ports[place].need == Required);
    return computed;
  }

  Text name_of(Int place) const {
    for (Int port = 0; port < node_->output_places.size(); ++port)
      if (place < node_->output_places[port].stop) return node_->signature.outputs.begin()[port].name;
    return message({"output ", place});
  }

  Text prepare(Int port, Int place, Span<opsheet_port> inputs) {
    const OutputUse use = inference_.binding().outputs.begin()[port];
    const Value result = node_->results[place];
    if (!computed_[place]) return "";
    opsheet_tensor& tensor = outputs_[place];
    tensor.dtype = code_of_dtype(result.dtype());
    if (!tensor.dtype || (!use.is_sized && !known(result.shape()).is_true()))
      return message({"the sheet gives only ", result, " for `", name_of(place), "`"});
    if (use.is_sized) return "";
    Vector<Int> sizes;
    for (const Value& size : result.shape().items()) sizes.add(size.integer);
    if (const Text error = allocate(place, sizes); !error.empty() || use.updates < 0) return error;
    const Int item = place - node_->output_places[port].start;
    if (item >= inputs[use.updates].count) return message({"`", name_of(place), "` updates an input that is absent"});
    const opsheet_tensor& source = inputs[use.updates].tensors[item];
    if (bytes_of(source) != bytes_of(tensor)) return message({"`", name_of(place), "` is not as large as the input that it updates"});
    if (bytes_of(tensor) && source.data != tensor.data) memory_.copy(tensor.data, source.data, bytes_of(tensor));
    return "";
  }

  Text allocate(Int place, Span<Int> sizes) {
    Int* const kept = room<Int>(sizes.size + 1);
    Int bytes = 16;
    for (Int axis = 0; axis < sizes.size; ++axis)
      if (!checked_multiply(bytes, kept[axis] = sizes[axis], bytes)) return message({"`", name_of(place), "` is too large"});
    opsheet_tensor& tensor = outputs_[place];
    tensor.shape = kept, tensor.rank = static_cast<std::int32_t>(sizes.size);
    if (place < wanted_.size && wanted_[place]) return memory_.allocate(place, tensor);
    tensor.data = spare_.emplace_back(bytes_of(tensor)).data();
    return "";
  }

  static const char* allocate_sized(opsheet_call* call, opsheet_tensor* tensor, const Int* shape, std::int32_t rank) {
    Run& run = *static_cast<Run*>(call->host);
    const Int place = tensor - run.outputs_.begin();
    const Span<Int> sizes(shape, rank);
    Text error = tensor->shape ? message({"`", run.name_of(place), "` is allocated twice"}) : run.misfit(place, sizes);
    if (error.empty()) error = run.allocate(place, sizes);
    return error.empty() ? nullptr : join({error}).data();
  }

  // Why the sheet does not allow a shape that the kernel asks for, if it does not.
  Text misfit(Int place, Span<Int> sizes) {
    const Value expected = node_->results[place].shape();
    bool fits = !expected.is(Kind::List) || expected.count() == sizes.size;
    Text more;
    for (Int axis = 0; fits && axis < sizes.size; ++axis) {
      const Value size = expected.is(Kind::List) ? expected.item(axis) : unknown, most = bound_of(size);
      fits = sizes[axis] >= 0 && (!size.is_int() || size.integer == sizes[axis]);
      if (most.is_int() && sizes[axis] > most.integer) fits = false, more = message({", with at most ", most, " on axis ", axis});
      if (!size.is(Kind::Symbolic)) continue;
      for (const Decided& earlier : decided_)
        if (same(earlier.size, size) && earlier.actual != sizes[axis])
          fits = false, more = message({", with ", earlier.actual, " on axis ", axis, " as allocated before"});
      decided_.add({size, sizes[axis]});
    }
    if (fits) return "";
    return message({"`", name_of(place), "` is allocated as ", shape_from(sizes.data, sizes.size), ", and the sheet says ",
                    node_->results[place], more});
  }

  Inference inference_;
  Span<bool> wanted_;
  Memory& memory_;
  const Node* node_ = nullptr;
  Vector<bool> computed_;
  Vector<opsheet_tensor> outputs_;
  Vector<Decided> decided_;
  std::vector<std::vector<char>> spare_;  // for outputs that the node leaves out
};

}  // namespace opsheet::native
