// The ops as an extension of OpenVINO: a layer for each, a converter from ONNX, and a reader for the saved IR.
//
// The CPU plugin has few dtypes. It holds an int64 tensor as int32, and a float64 or float16 one as float32, in all
// layers but these. So a layer keeps the dtypes that the model has, widens its inputs again for the kernel, and
// declares its outputs narrow from the start. A `Convert` after each gives the model's dtype.
#include <list>
#include <openvino/core/op_extension.hpp>
#include <openvino/frontend/onnx/extension/conversion.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/parameter.hpp>

#include "intervals.hpp"
#include "ops.hpp"

namespace opsheet::native {
namespace {

// ---- Dtypes and tensors ----

namespace element = ov::element;

const std::pair<const char*, element::Type> types[] = {
    {"float32", element::f32}, {"float64", element::f64}, {"float16", element::f16}, {"bfloat16", element::bf16},
    {"int8", element::i8}, {"int16", element::i16}, {"int32", element::i32}, {"int64", element::i64},
    {"uint8", element::u8}, {"uint16", element::u16}, {"uint32", element::u32}, {"uint64", element::u64},
    {"bool", element::boolean}, {"float8e4m3fn", element::f8e4m3}, {"float8e5m2", element::f8e5m2},
    {"float8e8m0", element::f8e8m0}};

int code_of_type(element::Type type) {
  for (const auto& [name, each] : types)
    if (each == type) return code_of_dtype(name);
  OPENVINO_THROW("a kernel can't take a tensor of type ", type);
}

element::Type type_of_code(Int code) {
  for (const auto& [name, each] : types)
    if (code_of_dtype(name) == code) return each;
  OPENVINO_THROW("OpenVINO has no dtype with ONNX's code ", code);
}

element::Type narrow(element::Type type) {
  if (type == element::boolean) return element::u8;
  if (type.bitwidth() <= 8) return type;
  return type.is_real() ? element::f32 : element::i32;
}

ov::Tensor as_type(const ov::Tensor& tensor, element::Type type) {
  if (tensor.get_element_type() == type) return tensor;
  ov::TensorVector results{ov::Tensor(type, tensor.get_shape())};
  const ov::op::v0::Convert convert(std::make_shared<ov::op::v0::Parameter>(tensor.get_element_type(), tensor.get_shape()), type);
  OPENVINO_ASSERT(!tensor.get_size() || convert.evaluate(results, {tensor}), "can't convert a tensor to ", type);
  return results[0];
}

void* data_of(const ov::Tensor& tensor) { return const_cast<void*>(static_cast<const void*>(tensor.data())); }

// Floats are rounded, as the plugin rounds all others. An integer that would change is an error.
ov::Tensor narrowed_tensor(const ov::Tensor& tensor, element::Type type, const std::string& what) {
  const ov::Tensor result = as_type(tensor, type);
  if (type.is_real() || type == tensor.get_element_type() || !tensor.get_size()) return result;
  if (std::memcmp(data_of(as_type(result, tensor.get_element_type())), data_of(tensor), tensor.get_byte_size()))
    OPENVINO_THROW(what, " has a value that does not fit ", type, ", in which OpenVINO holds ", tensor.get_element_type());
  return result;
}

Value read_shape(const ov::PartialShape& shape, Sizes<Intervals>& sizes) {
  if (shape.rank().is_dynamic()) return unknown;
  Values items;
  for (const ov::Dimension& dim : shape) {
    const double high = dim.get_max_length() < 0 ? HUGE_VAL : static_cast<double>(dim.get_max_length());
    items.add(dim.is_static() ? Value(dim.get_length()) : sizes.read({static_cast<double>(dim.get_min_length()), high}));
  }
  return list_of(items);
}

ov::PartialShape write_shape(Value shape, Sizes<Intervals>& sizes) {
  if (!shape.is(Kind::List)) return ov::PartialShape::dynamic();
  std::vector<ov::Dimension> dims;
  for (const Value& size : shape.items()) {
    const Intervals::Dim bounds = sizes.write(size);
    const Int low = static_cast<Int>(std::max(bounds.low, 0.0));
    const Int high = std::isinf(bounds.high) ? -1 : std::max(static_cast<Int>(bounds.high), low);
    dims.push_back(size.is_int() ? ov::Dimension(size.integer) : ov::Dimension(low, high));
  }
  return dims;
}

// ---- Attributes. In the IR they are one list of integers, since its XML would round floats and change some text. ----

std::vector<Int> packed(const std::vector<Attribute>& attributes) {
  std::vector<Int> words;
  const auto put = [&](const auto& items) {
    words.push_back(static_cast<Int>(items.size()));
    words.insert(words.end(), items.begin(), items.end());
  };
  for (const Attribute& attribute : attributes) {
    std::vector<std::uint32_t> float_bits(attribute.floats.size());
    if (!float_bits.empty()) std::memcpy(float_bits.data(), attribute.floats.data(), 4 * float_bits.size());
    words.push_back(attribute.type);
    put(attribute.name), put(attribute.text), put(attribute.ints), put(float_bits);
  }
  return words;
}

std::vector<Attribute> unpacked(const std::vector<Int>& words) {
  std::vector<Attribute> attributes;
  auto next = words.begin();
  const auto take = [&](auto& items) {
    OPENVINO_ASSERT(next != words.end() && *next >= 0 && *next < words.end() - next, "a layer's attributes are damaged");
    items.assign(next + 1, next + 1 + *next);
    next += 1 + *next;
  };
  while (next != words.end()) {
    Attribute& attribute = attributes.emplace_back();
    std::vector<std::uint32_t> float_bits;
    OPENVINO_ASSERT(*next >= 0 && *next <= Attribute::Floats, "a layer's attributes are damaged");
    attribute.type = Attribute::Type(*next++);
    take(attribute.name), take(attribute.text), take(attribute.ints), take(float_bits);
    attribute.floats.resize(float_bits.size());
    if (!float_bits.empty()) std::memcpy(attribute.floats.data(), float_bits.data(), 4 * float_bits.size());
  }
  return attributes;
}

std::vector<float> to_floats(const std::vector<double>& items) { return {items.begin(), items.end()}; }

Attribute from_any(const std::string& name, const ov::Any& given) {
  Attribute found;
  found.name = name;
  if (given.is<Int>()) found.type = Attribute::OneInt, found.ints.push_back(given.as<Int>());
  else if (given.is<double>()) found.type = Attribute::OneFloat, found.floats.push_back(static_cast<float>(given.as<double>()));
  else if (given.is<std::string>()) found.type = Attribute::String, found.text = given.as<std::string>();
  else if (given.is<std::vector<Int>>()) found.type = Attribute::Ints, found.ints = given.as<std::vector<Int>>();
  else if (given.is<std::vector<double>>()) found.type = Attribute::Floats, found.floats = to_floats(given.as<std::vector<double>>());
  else OPENVINO_THROW("attribute `", name, "` is of a type that no kernel takes");
  return found;
}

// ---- The layer ----

// What a layer's type is called in the IR.
struct LayerType {
  explicit LayerType(const NativeOp& of) : op(of), name(of.title()), info(name.c_str(), "extension", &ov::op::Op::get_type_info_static()) {}

  const NativeOp& op;
  std::string name;
  ov::DiscreteTypeInfo info;
};

// The kernel writes straight into an output, unless the plugin holds that in another dtype.
struct LayerMemory final : Memory {
  explicit LayerMemory(ov::TensorVector& of) : outputs(of), written(of.size()) {}

  Text allocate(Int place, opsheet_tensor& tensor) override {
    const ov::Shape shape(tensor.shape, tensor.shape + tensor.rank);
    const element::Type type = type_of_code(tensor.dtype);
    outputs[place].set_shape(shape);
    written[place] = outputs[place].get_element_type() == type ? outputs[place] : ov::Tensor(type, shape);
    tensor.data = data_of(written[place]);
    return "";
  }

  ov::TensorVector& outputs;
  ov::TensorVector written;
};

class Layer : public ov::op::Op {
 public:
  explicit Layer(const LayerType& type) : type_(type) {}

  const ov::DiscreteTypeInfo& get_type_info() const override { return type_.info; }

  // The outputs of a node, in the dtypes that the model has for them.
  static ov::OutputVector convert(const LayerType& type, const ov::frontend::NodeContext& node) {
    const auto layer = std::make_shared<Layer>(type);
    ov::OutputVector present;
    for (const std::string& name : attribute_names(type.op))
      if (node.has_attribute(name)) layer->attributes_.push_back(from_any(name, node.get_attribute_as_any(name)));
    for (int place = 0; place < static_cast<int>(node.get_input_size()); ++place) {
      const ov::Output<ov::Node> input = node.get_input(place);
      const bool is_absent = Text(input.get_node()->get_type_name()) == "NullNode";
      layer->input_dtypes_.push_back(is_absent ? 0 : code_of_type(input.get_element_type()));
      if (is_absent) continue;
      present.push_back(input);
      if (const auto* constant = ov::as_type<ov::op::v0::Constant>(input.get_node()); constant && input.get_element_type().is_integral_number())
        narrowed_tensor(constant->get_tensor_view(), narrow(input.get_element_type()), type.name + ": input " + std::to_string(place));
    }
    layer->set_arguments(present);
    layer->constructor_validate_and_infer_types();
    ov::OutputVector outputs = layer->outputs();
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      const Int code = layer->output_dtypes_[place];
      if (code && type_of_code(code) != outputs[place].get_element_type())
        outputs[place] = std::make_shared<ov::op::v0::Convert>(outputs[place], type_of_code(code));
    }
    return outputs;
  }

  bool visit_attributes(ov::AttributeVisitor& visitor) override {
    const std::vector<Int> before = packed(attributes_);
    std::vector<Int> words = before;
    visitor.on_attribute("dtypes", input_dtypes_);
    visitor.on_attribute("attributes", words);
    if (words != before) attributes_ = unpacked(words);
    return true;
  }

  std::shared_ptr<ov::Node> clone_with_new_inputs(const ov::OutputVector& inputs) const override {
    const auto layer = std::make_shared<Layer>(type_);
    layer->attributes_ = attributes_, layer->input_dtypes_ = input_dtypes_;
    layer->set_arguments(inputs);
    layer->constructor_validate_and_infer_types();
    return layer;
  }

  // A converter is not told which outputs the node has, so the layer has all that the sheet allows.
  void validate_and_infer_types() override {
    Arena arena;
    Intervals intervals;
    Sizes<Intervals> sizes(intervals);
    Inference inference(type_.op, attributes_);
    Values inputs;
    std::size_t next = 0;
    for (const Int code : input_dtypes_) inputs.add(code ? read_input(input_value(next++), code, sizes) : none);
    const shape::Node* const node = inference.has_sheet() ? inference.infer_all_outputs(inputs) : nullptr;
    if (!node) OPENVINO_THROW(type_.name, ": ", inference.error());
    output_dtypes_.clear();
    set_output_size(static_cast<std::size_t>(node->results.size()));
    for (const Value& result : node->results) {
      const std::size_t place = output_dtypes_.size();
      const Int code = output_dtypes_.emplace_back(code_of_dtype(result.dtype()));
      if (code) set_output_type(place, narrow(type_of_code(code)), write_shape(result.shape(), sizes));
      else set_output_type(place, element::f32, ov::Shape{0});  // The plugin needs a type even for an absent output.
    }
  }

  bool has_evaluate() const override { return true; }

  // With one thread OpenVINO loses an exception, so the error is logged too.
  bool evaluate(ov::TensorVector& outputs, const ov::TensorVector& inputs) const override {
    try {
      run(outputs, inputs);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      throw;
    }
    return true;
  }

 private:
  static Value read_input(const ov::Output<ov::Node>& input, Int code, Sizes<Intervals>& sizes) {
    const Value shape = read_shape(input.get_partial_shape(), sizes);
    const auto* const constant = ov::as_type<ov::op::v0::Constant>(input.get_node());
    if (!constant || tracked_size(dtype_of_code(code), shape) <= 0) return tensor_from(static_cast<int>(code), shape);
    return tensor_from(static_cast<int>(code), shape, data_of(as_type(constant->get_tensor_view(), type_of_code(code))));
  }

  void run(ov::TensorVector& outputs, const ov::TensorVector& inputs) const {
    Arena arena;
    ov::TensorVector widened;
    Vector<opsheet_tensor> tensors;
    for (const Int code : input_dtypes_) {
      opsheet_tensor& tensor = tensors.add({});
      if (!code) continue;
      const ov::Tensor& given = widened.emplace_back(as_type(inputs.at(widened.size()), type_of_code(code)));
      Vector<Int> sizes;
      for (const std::size_t size : given.get_shape()) sizes.add(static_cast<Int>(size));
      tensor = {data_of(given), sizes.begin(), static_cast<std::int32_t>(sizes.size()), static_cast<std::int32_t>(code)};
    }
    Vector<bool> wanted;
    for (const Int code : output_dtypes_) {
      if (!code && !get_output_target_inputs(static_cast<std::size_t>(wanted.size())).empty())
        OPENVINO_THROW(type_.name, ": the model reads output ", wanted.size(), ", to which the sheet gives no dtype");
      wanted.add(code != 0);
    }
    LayerMemory memory(outputs);
    if (const Text error = Run(type_.op, attributes_, wanted, memory)(tensors); !error.empty()) OPENVINO_THROW(type_.name, ": ", error);
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      const ov::Tensor& written = memory.written[place];
      if (!written || !written.get_size() || written.get_element_type() == outputs[place].get_element_type()) continue;
      const std::string what = type_.name + ": output " + std::to_string(place);
      narrowed_tensor(written, outputs[place].get_element_type(), what).copy_to(outputs[place]);
    }
  }

  const LayerType& type_;
  std::vector<Attribute> attributes_;
  std::vector<Int> input_dtypes_, output_dtypes_;  // by the node's positions, as the model has them; 0 for an absent one
};

// Makes the layer again from a saved IR.
class LayerReader : public ov::BaseOpExtension {
 public:
  explicit LayerReader(const LayerType& type) : type_(type) {}

  const ov::DiscreteTypeInfo& get_type_info() const override { return type_.info; }
  std::vector<ov::Extension::Ptr> get_attached_extensions() const override { return {}; }

  ov::OutputVector create(const ov::OutputVector& inputs, ov::AttributeVisitor& visitor) const override {
    const auto layer = std::make_shared<Layer>(type_);
    layer->set_arguments(inputs);
    layer->visit_attributes(visitor);
    layer->constructor_validate_and_infer_types();
    return layer->outputs();
  }

 private:
  const LayerType& type_;
};

std::vector<ov::Extension::Ptr> make_extensions() {
  static const std::list<LayerType> layer_types(std::begin(ops), std::end(ops));
  std::vector<ov::Extension::Ptr> extensions;
  for (const LayerType& type : layer_types) {
    const ov::frontend::CreatorFunction convert = [&type](const ov::frontend::NodeContext& node) { return Layer::convert(type, node); };
    extensions.push_back(std::make_shared<LayerReader>(type));
    extensions.push_back(std::make_shared<ov::frontend::onnx::ConversionExtension>(type.op.name, type.op.onnx_domain(), convert));
  }
  return extensions;
}

}  // namespace
}  // namespace opsheet::native

OPENVINO_CREATE_EXTENSIONS(opsheet::native::make_extensions());
