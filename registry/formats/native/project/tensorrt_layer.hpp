// One node as a layer of TensorRT: all that a plugin decides, with no header of TensorRT or CUDA.
//
// A layer's outputs are the node's, and then its size tensors: int64 scalars, each of which holds a size that the data
// decides. TensorRT asks for their number before it tells of any input, so there is one for each `fresh` in the sheet, and
// one that a node has no use for holds 0. For `y: T[fresh(max=n)]`, output 0 is `y` and output 1 its length.
#pragma once

#include <algorithm>
#include <optional>

#include "tensorrt_ops.hpp"
#include "tensorrt_sizes.hpp"

namespace opsheet::native::tensorrt {

inline constexpr Int most_dims = 8, most_outputs = 1024;
inline constexpr int int64_code = 7;
// TensorRT does not tell a plugin how many outputs its node has, so a field can.
inline constexpr const char* outputs_field = "opsheet_outputs";

using Tensors = std::vector<opsheet_tensor>;

// The memory that a kernel works in, which TensorRT has allocated.
class Device {
 public:
  virtual void* stream() = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // Sets the one element of a size tensor.
  virtual void write(void* to, Int size) = 0;

 protected:
  ~Device() = default;
};

// It never changes, so TensorRT may copy it at any time. Each method throws where the sheet refuses the node.
class Layer {
 public:
  Layer(const NativeOp& op, std::vector<Attribute> attributes, std::optional<Int> outputs)
      : op_(op), attributes_(std::move(attributes)) {
    Arena arena;
    const Inference inference(op_, attributes_);
    if (!inference.has_sheet()) fail({inference.error()});
    const Span<Port> ports = inference.signature().outputs;
    if (!outputs && (has_list(ports) || inference.binding().reads_output_count))
      fail({"TensorRT does not tell how many outputs the node has. Give the node an int attribute `", outputs_field, "`."});
    const Int most = has_list(ports) ? most_outputs : ports.size;
    outputs_ = outputs.value_or(ports.size);
    if (outputs_ < 1 || outputs_ > most) fail({"`", outputs_field, "` is ", outputs_, ", and must be from 1 to ", most});
    // An output that is not optional needs memory, even if the node has no use for it.
    for (Int port = outputs_; port < ports.size && !has_list(ports) && !inference.binding().reads_output_count; ++port)
      if (ports[port].need == Required) outputs_ = port + 1;
    size_tensors_ = size_tensor_counts[inference.binding().kernel_index];
    kernel_ = &inference.binding().kernel();
  }

  const NativeOp& op() const { return op_; }
  const std::vector<Attribute>& attributes() const { return attributes_; }
  const Int& node_outputs() const { return outputs_; }
  Int all_outputs() const { return outputs_ + size_tensors_; }

  // Dtypes are ONNX's codes.
  std::vector<int> output_dtypes(const std::vector<int>& inputs) const {
    Arena arena;
    const Node& node = infer(of_dtypes(inputs, static_cast<Int>(inputs.size())));
    std::vector<int> codes;
    for (const Value& result : node.results) {
      codes.push_back(code_of_dtype(result.dtype()));
      if (!codes.back()) fail({"the sheet does not decide the dtype of output ", static_cast<Int>(codes.size()) - 1});
    }
    codes.resize(static_cast<std::size_t>(all_outputs()), int64_code);
    return codes;
  }

  // Whether the layer's first tensors, the inputs and then the outputs, can have these dtypes.
  bool takes(const std::vector<int>& first, Int input_count) const {
    Arena arena;
    Inference inference(op_, attributes_);
    const Node* const node = inference.infer(of_dtypes(first, input_count), wanted());
    if (!node) return false;
    const Span<int> codes(first.data(), static_cast<Int>(first.size()));
    for (Int place = 0; input_count + place < codes.size; ++place) {
      const int expected = place < outputs_ ? code_of_dtype(node->results[place].dtype()) : int64_code;
      if (codes[input_count + place] != expected) return false;
    }
    for (Int which = 0; which < kernel_->cases; ++which) {
      const std::int32_t* const dtypes = kernel_->dtypes + which * (kernel_->inputs + kernel_->outputs);
      if (fits(node->input_places, dtypes, codes, 0) && fits(node->output_places, dtypes + kernel_->inputs, codes, input_count))
        return true;
    }
    return false;
  }

  // The shape of each output of the node, from those of its inputs. It declares the size tensors. The caller makes the
  // arena, since a builder may keep its expressions there.
  template <class Operation, class Builder, class Expression>
  std::vector<std::vector<Expression>> output_shapes(Builder& builder, const std::vector<std::vector<Expression>>& inputs,
                                                     const std::vector<int>& dtypes) const {
    Expressions<Builder, Operation> algebra(builder);
    Sizes<Expressions<Builder, Operation>> sizes(algebra);
    Values tensors;
    Vector<Int> ranks;
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      Values shape;
      for (const Expression dim : inputs[place]) shape.add(sizes.read({dim, false}));
      tensors.add(tensor_from(place < dtypes.size() ? dtypes[place] : 0, list_of(shape)));
      ranks.add(shape.size());
    }
    const Node& node = infer(tensors);
    for (Int place = 0; place < outputs_; ++place) {
      const Value shape = node.results[place].shape();
      if (!shape.is(Kind::List)) fail({"the sheet does not decide the rank of output ", place});
      if (shape.count() > most_dims) fail({"output ", place, " has rank ", shape.count(), ", and TensorRT allows ", most_dims});
    }
    const auto write = [&](Int place, Int axis) {
      algebra.subject = message({"axis ", axis, " of output ", place});
      return sizes.write(node.results[place].shape().item(axis)).expression;
    };
    Int size_tensor = outputs_;
    for (const Axis& each : decided_axes(ranks)) {
      const Value size = node.results[each.place].shape().item(each.axis);
      algebra.size_tensor = bound_of(size).is_dim() ? size_tensor : -1;
      write(each.place, each.axis);
      algebra.size_tensor = -1, ++size_tensor;
    }
    std::vector<std::vector<Expression>> shapes;
    for (Int place = 0; place < outputs_; ++place) {
      shapes.emplace_back();
      for (Int axis = 0; axis < node.results[place].shape().count(); ++axis) shapes.back().push_back(write(place, axis));
    }
    return shapes;
  }

  // The sheet's checks, on sizes that were only expressions when the engine was built. A size below 0 is not known yet.
  void check(const Tensors& inputs) const {
    Arena arena;
    Values tensors;
    for (const opsheet_tensor& input : inputs) {
      Values shape;
      for (const Int size : shape_of(input)) shape.add(size < 0 ? unnamed() : Value(size));
      tensors.add(tensor_from(input.dtype, list_of(shape)));
    }
    infer(tensors);
  }

  // Runs the kernel, and writes the size tensors. `outputs` are all the layer's, as TensorRT describes them.
  void run(const Tensors& inputs, const Tensors& outputs, Device& device) const {
    Arena arena;
    Placed memory(outputs, device, size_tensors_ > 0);
    Vector<opsheet_tensor> given;
    for (const opsheet_tensor& input : inputs) given.add(input);
    if (const Text error = Run(op_, attributes_, wanted(), memory)(given); !error.empty()) fail({error});
    if (!size_tensors_) return;
    const Vector<Int> decided = decided_sizes(inputs, memory.allocated);
    check_allocated(inputs, memory.allocated, decided);
    for (Int place = outputs_; place < all_outputs(); ++place) device.write(outputs[std::size_t(place)].data, decided[place]);
  }

 private:
  struct Axis {
    Int place, axis;
  };

  // Hands TensorRT's buffers to the kernel, and keeps the shapes that it has asked for.
  struct Placed final : Memory {
    Placed(const Tensors& of, Device& on, bool has_size_tensors) : outputs(of), device(on), may_differ(has_size_tensors) {
      stream = device.stream();
      allocated.resize(outputs.size());
    }

    Text allocate(Int place, opsheet_tensor& tensor) override {
      const opsheet_tensor& output = outputs[std::size_t(place)];
      bool fits = tensor.dtype == output.dtype && tensor.rank == output.rank;
      // An axis that the data decides is described by its bound, or by -1.
      for (Int axis = 0; fits && axis < tensor.rank; ++axis) {
        const Int room = output.shape[axis];
        fits = room == tensor.shape[axis] || (may_differ && (room < 0 || room > tensor.shape[axis]));
      }
      if (!fits) return message({"output ", place, " is ", as_value(tensor), ", and TensorRT has taken it for ", as_value(output)});
      tensor.data = output.data;
      allocated[std::size_t(place)] = tensor;
      return "";
    }
    void copy(void* to, const void* from, std::size_t bytes) override { device.copy(to, from, bytes); }

    const Tensors& outputs;
    Device& device;
    bool may_differ;
    Tensors allocated;
  };

  static Span<Int> shape_of(const opsheet_tensor& tensor) { return Span<Int>(tensor.shape, tensor.rank); }
  static Value as_value(const opsheet_tensor& tensor) { return tensor_from(tensor.dtype, shape_from(tensor.shape, tensor.rank)); }

  // Inputs of unknown rank. Those past the end of `codes` have no known dtype either.
  static Values of_dtypes(const std::vector<int>& codes, Int count) {
    Values tensors;
    for (std::size_t place = 0; tensors.size() < count; ++place) tensors.add(tensor_from(place < codes.size() ? codes[place] : 0, unknown));
    return tensors;
  }

  static bool fits(Span<Places> ports, const std::int32_t* dtypes, Span<int> codes, Int offset) {
    for (Int port = 0; port < ports.size; ++port)
      for (Int at = offset + ports[port].start; at < offset + ports[port].stop && at < codes.size; ++at)
        if (dtypes[port] && dtypes[port] != codes[at]) return false;
    return true;
  }

  Vector<bool> wanted() const {
    Vector<bool> all;
    while (all.size() < outputs_) all.add(true);
    return all;
  }

  // The node keeps pointers into its arguments, which all lie in the arena.
  const Node& infer(const Values& inputs) const {
    Inference inference(op_, attributes_);
    const Node* const node = inference.infer(inputs, wanted());
    if (!node) fail({inference.error()});
    return *node;
  }

  // For each size tensor in use, the first axis that has its size. Only the ranks decide this, so the builder and each run
  // agree on it, whichever sizes they know.
  Vector<Axis> decided_axes(Span<Int> ranks) const {
    Vector<Axis> axes;
    if (!size_tensors_) return axes;
    Values tensors, found;
    for (const Int rank : ranks) {
      Values shape;
      while (shape.size() < rank) shape.add(unnamed());
      tensors.add(tensor_from(0, list_of(shape)));
    }
    const Node& node = infer(tensors);
    for (Int place = 0; place < outputs_; ++place) {
      const Value shape = node.results[place].shape();
      for (Int axis = 0; shape.is(Kind::List) && axis < shape.count(); ++axis) {
        const Value size = shape.item(axis);
        const auto is_it = [&](Value earlier) { return same(earlier, size); };
        if (!bound_of(size).is_dim() || std::any_of(found.begin(), found.end(), is_it)) continue;
        found.add(size), axes.add({place, axis});
      }
    }
    if (axes.size() > size_tensors_) fail({"the data decides ", axes.size(), " sizes, and the layer has room for ", size_tensors_});
    return axes;
  }

  // What each size tensor holds, by its place among the outputs.
  Vector<Int> decided_sizes(const Tensors& inputs, const Tensors& allocated) const {
    Vector<Int> ranks, sizes;
    for (const opsheet_tensor& input : inputs) ranks.add(input.rank);
    while (sizes.size() < outputs_) sizes.add(0);
    for (const Axis& each : decided_axes(ranks)) sizes.add(allocated[std::size_t(each.place)].shape[each.axis]);
    while (sizes.size() < all_outputs()) sizes.add(0);
    return sizes;
  }

  // TensorRT computes an axis such as `2 * kept` from the size tensors, so the kernel must have come to the same.
  void check_allocated(const Tensors& inputs, const Tensors& allocated, Span<Int> decided) const {
    Numbers numbers(decided);
    std::vector<std::vector<const Numbers::Number*>> shapes;
    std::vector<int> dtypes;
    for (const opsheet_tensor& input : inputs) {
      shapes.emplace_back(), dtypes.push_back(input.dtype);
      for (const Int size : shape_of(input)) shapes.back().push_back(numbers.constant(size));
    }
    Int place = 0;
    for (const auto& expected : output_shapes<Numbers::Operation>(numbers, shapes, dtypes)) {
      const opsheet_tensor& actual = allocated[std::size_t(place)];
      for (std::size_t axis = 0; axis < expected.size(); ++axis)
        if (expected[axis]->value != actual.shape[axis])
          fail({"output ", place, " is allocated as ", as_value(actual), ", and the sheet says ", expected[axis]->value, " for axis ", Int(axis)});
      ++place;
    }
  }

  const NativeOp& op_;
  std::vector<Attribute> attributes_;
  Int outputs_ = 0, size_tensors_ = 0;
  const opsheet_kernel* kernel_ = nullptr;
};

}  // namespace opsheet::native::tensorrt
