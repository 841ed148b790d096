// The ops as a plugin library of TensorRT. tensorrt_layer.hpp decides all; this file translates to and from TensorRT's types.
#include <NvInferRuntime.h>
#include <cuda_runtime_api.h>

#include <atomic>
#include <deque>

#include "tensorrt_layer.hpp"

namespace opsheet::native::tensorrt {
namespace {

namespace nv = nvinfer1;
using std::int32_t;

constexpr const char* plugin_version = "1";  // which the ONNX parser asks for
// `enqueue` is not told how many inputs there are, so an engine keeps that with the fields.
constexpr const char* inputs_field = "opsheet_inputs";

// ---- Errors. None may leave as an exception, and a status has no text, so they go to TensorRT's logger. ----

std::atomic<nv::ILoggerFinder*> logger_finder{nullptr};

void log_error(const NativeOp& op, const char* error) noexcept {
  char line[2048];
  std::snprintf(line, sizeof line, "%s:%s: %s", op.domain, op.name, error);
  nv::ILoggerFinder* const finder = logger_finder;
  if (nv::ILogger* const logger = finder ? finder->findLogger() : nullptr) logger->log(nv::ILogger::Severity::kERROR, line);
  else std::fprintf(stderr, "%s\n", line);
}

// Gives TensorRT's status, which is 0 if all went well.
template <class Work>
int32_t guarded(const NativeOp& op, Work work) noexcept {
  try {
    Arena arena;
    work();
    return 0;
  } catch (const std::exception& error) {
    log_error(op, error.what());
  } catch (...) {
    log_error(op, "an exception was thrown");
  }
  return 1;
}

// ---- Tensors ----

struct Dtype {
  nv::DataType type;
  int code;  // ONNX's
};
constexpr Dtype dtypes[] = {{nv::DataType::kFLOAT, 1}, {nv::DataType::kUINT8, 2}, {nv::DataType::kINT8, 3},
                            {nv::DataType::kINT32, 6}, {nv::DataType::kINT64, 7}, {nv::DataType::kBOOL, 9},
                            {nv::DataType::kHALF, 10}, {nv::DataType::kBF16, 16}, {nv::DataType::kFP8, 17}};

// 0 for a type that no kernel can have.
int code_of_type(nv::DataType type) {
  for (const Dtype& each : dtypes)
    if (each.type == type) return each.code;
  return 0;
}

nv::DataType type_of_code(int code) {
  for (const Dtype& each : dtypes)
    if (each.code == code) return each.type;
  fail({"an output is ", dtype_of_code(code), ", which TensorRT lacks"});
}

Tensors read_tensors(const nv::PluginTensorDesc* described, const void* const* data, Int count) {
  Tensors tensors;
  for (Int place = 0; place < count; ++place) {
    const nv::PluginTensorDesc& each = described[place];
    if (each.dims.nbDims < 0 || !code_of_type(each.type)) fail({"tensor ", place, " has no rank, or a dtype that no kernel takes"});
    tensors.push_back({data ? const_cast<void*>(data[place]) : nullptr, each.dims.d, each.dims.nbDims, code_of_type(each.type)});
  }
  return tensors;
}

class Gpu final : public Device {
 public:
  explicit Gpu(cudaStream_t stream) : stream_(stream) {}

  void* stream() override { return stream_; }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_));
  }
  // CUDA has read pageable memory by the time that the call returns.
  void write(void* to, Int size) override { check(cudaMemcpyAsync(to, &size, sizeof size, cudaMemcpyHostToDevice, stream_)); }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) fail({"CUDA can't copy: ", cudaGetErrorString(status)});
  }

  cudaStream_t stream_;
};

// ---- Attributes, which TensorRT calls fields ----

// The sheets of an op may differ on one name. Then this is a single value rather than a list.
const AttributeSpec* find_attribute(const NativeOp& op, Text name) {
  const AttributeSpec* found = nullptr;
  for (const Entry& entry : op.entries)
    for (const AttributeSpec& declared : signature_of(entry).attributes)
      if (declared.name == name && (!found || declared.arity == One)) found = &declared;
  return found;
}

template <class Given, class Kept>
void read_items(const nv::PluginField& field, std::vector<Kept>& items) {
  for (int32_t index = 0; index < field.length; ++index) {
    Given item;  // A field from an engine's file may lie at any address.
    std::memcpy(&item, static_cast<const char*>(field.data) + sizeof item * std::size_t(index), sizeof item);
    items.push_back(static_cast<Kept>(item));
  }
}

// By the type that it comes with, since the ONNX parser passes an int as int32 whatever the creator has declared.
Attribute read_field(const nv::PluginField& field, Arity arity) {
  using Type = nv::PluginFieldType;
  Attribute attribute;
  attribute.name = field.name;
  switch (field.type) {
    case Type::kINT8: read_items<std::int8_t>(field, attribute.ints); break;
    case Type::kINT16: read_items<std::int16_t>(field, attribute.ints); break;
    case Type::kINT32: read_items<int32_t>(field, attribute.ints); break;
    case Type::kINT64: read_items<Int>(field, attribute.ints); break;
    case Type::kFLOAT32: read_items<float>(field, attribute.floats); break;
    case Type::kFLOAT64: read_items<double>(field, attribute.floats); break;
    case Type::kCHAR:
      if (field.length > 0) attribute.text.assign(static_cast<const char*>(field.data), std::size_t(field.length));
      if (!attribute.text.empty() && !attribute.text.back()) attribute.text.pop_back();
      attribute.type = Attribute::String;
      return attribute;
    default: fail({"the field `", field.name, "` must be of integers, float32, float64 or chars"});
  }
  const bool is_list = arity == Several || field.length != 1;
  if (attribute.floats.empty()) attribute.type = is_list ? Attribute::Ints : Attribute::OneInt;
  else attribute.type = is_list ? Attribute::Floats : Attribute::OneFloat;
  return attribute;
}

std::optional<Int> read_count(Span<nv::PluginField> fields, Text name) {
  for (const nv::PluginField& field : fields) {
    if (!field.name || field.name != name || !field.data || !field.length) continue;
    const Attribute count = read_field(field, One);
    if (count.type != Attribute::OneInt) fail({"`", name, "` must be an int"});
    return count.ints[0];
  }
  return std::nullopt;
}

Layer read_layer(const NativeOp& op, Span<nv::PluginField> fields) {
  std::vector<Attribute> attributes;
  for (const nv::PluginField& field : fields) {
    const AttributeSpec* const declared = field.name ? find_attribute(op, field.name) : nullptr;
    if (!declared || (!field.data && field.length)) continue;
    const bool may_be_empty = declared->arity == Several || declared->type == StringType;
    if (field.length > 0 || may_be_empty) attributes.push_back(read_field(field, declared->arity));
  }
  return Layer(op, std::move(attributes), read_count(fields, outputs_field));
}

// It points into the attribute. A string goes with its null character.
nv::PluginField write_field(const Attribute& attribute) {
  static constexpr Int no_items = 0;
  const char* const name = attribute.name.c_str();
  if (attribute.type == Attribute::String)
    return {name, attribute.text.c_str(), nv::PluginFieldType::kCHAR, int32_t(attribute.text.size() + 1)};
  if (!attribute.floats.empty()) return {name, attribute.floats.data(), nv::PluginFieldType::kFLOAT32, int32_t(attribute.floats.size())};
  return {name, attribute.ints.empty() ? &no_items : attribute.ints.data(), nv::PluginFieldType::kINT64, int32_t(attribute.ints.size())};
}

nv::PluginFieldType field_type(AttributeType type) {
  if (type == FloatType) return nv::PluginFieldType::kFLOAT32;
  return type == StringType ? nv::PluginFieldType::kCHAR : nv::PluginFieldType::kINT64;
}

// ---- The plugin of one node, and the creator of one op ----

class Plugin final : public nv::IPluginV3, public nv::IPluginV3OneCore, public nv::IPluginV3OneBuild, public nv::IPluginV3OneRuntime {
 public:
  Plugin(Layer layer, const char* space, Int input_count) : layer_(std::move(layer)), space_(space), input_count_(input_count) {
    for (const Attribute& attribute : layer_.attributes()) fields_.push_back(write_field(attribute));
    fields_.emplace_back(outputs_field, &layer_.node_outputs(), nv::PluginFieldType::kINT64, 1);
    fields_.emplace_back(inputs_field, &input_count_, nv::PluginFieldType::kINT64, 1);
    collection_.nbFields = int32_t(fields_.size()), collection_.fields = fields_.data();
  }
  Plugin(const Plugin&) = delete;

  nv::IPluginCapability* getCapabilityInterface(nv::PluginCapabilityType type) noexcept override {
    if (type == nv::PluginCapabilityType::kBUILD) return static_cast<nv::IPluginV3OneBuild*>(this);
    if (type == nv::PluginCapabilityType::kRUNTIME) return static_cast<nv::IPluginV3OneRuntime*>(this);
    return static_cast<nv::IPluginV3OneCore*>(this);
  }

  nv::IPluginV3* clone() noexcept override {
    Plugin* copy = nullptr;
    guarded(layer_.op(), [&] { copy = new Plugin(layer_, space_, input_count_); });
    return copy;
  }

  const char* getPluginName() const noexcept override { return layer_.op().name; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return space_; }

  // -- Building an engine

  int32_t getNbOutputs() const noexcept override { return int32_t(layer_.all_outputs()); }

  int32_t getOutputDataTypes(nv::DataType* outputs, int32_t output_count, const nv::DataType* inputs,
                             int32_t input_count) const noexcept override {
    return guarded(layer_.op(), [&] {
      check_count(output_count);
      std::vector<int> codes;
      for (int32_t place = 0; place < input_count; ++place) codes.push_back(code_of_type(inputs[place]));
      for (const int code : layer_.output_dtypes(codes)) *outputs++ = type_of_code(code);
    });
  }

  int32_t getOutputShapes(const nv::DimsExprs* inputs, int32_t input_count, const nv::DimsExprs*, int32_t shape_input_count,
                          nv::DimsExprs* outputs, int32_t output_count, nv::IExprBuilder& builder) noexcept override {
    return guarded(layer_.op(), [&] {
      check_count(output_count);
      if (shape_input_count) fail({"the op takes no shape inputs"});
      std::vector<std::vector<const nv::IDimensionExpr*>> shapes;
      for (const nv::DimsExprs& input : Span<nv::DimsExprs>(inputs, input_count)) {
        if (input.nbDims < 0) fail({"an input has no rank"});
        shapes.emplace_back(input.d, input.d + input.nbDims);
      }
      shapes = layer_.output_shapes<nv::DimensionOperation>(builder, shapes, {});
      shapes.resize(std::size_t(output_count));  // Size tensors are scalars.
      for (const auto& shape : shapes) {
        outputs->nbDims = int32_t(shape.size());
        std::copy(shape.begin(), shape.end(), outputs++->d);
      }
    });
  }

  bool supportsFormatCombination(int32_t place, const nv::DynamicPluginTensorDesc* tensors, int32_t input_count,
                                 int32_t) noexcept override {
    bool takes = false;
    guarded(layer_.op(), [&] {
      std::vector<int> codes;
      for (int32_t each = 0; each <= place; ++each) codes.push_back(code_of_type(tensors[each].desc.type));
      takes = tensors[place].desc.format == nv::TensorFormat::kLINEAR && codes.back() && layer_.takes(codes, input_count);
    });
    return takes;
  }

  int32_t getFormatCombinationLimit() noexcept override { return 256; }  // the most cases that a kernel has

  int32_t configurePlugin(const nv::DynamicPluginTensorDesc*, int32_t input_count, const nv::DynamicPluginTensorDesc*,
                          int32_t) noexcept override {
    input_count_ = input_count;
    return 0;
  }

  // -- Running it

  int32_t onShapeChange(const nv::PluginTensorDesc* inputs, int32_t input_count, const nv::PluginTensorDesc*,
                        int32_t) noexcept override {
    input_count_ = input_count;
    return guarded(layer_.op(), [&] { layer_.check(read_tensors(inputs, nullptr, input_count)); });
  }

  int32_t enqueue(const nv::PluginTensorDesc* input_types, const nv::PluginTensorDesc* output_types, const void* const* inputs,
                  void* const* outputs, void*, cudaStream_t stream) noexcept override {
    return guarded(layer_.op(), [&] {
      if (input_count_ < 0) fail({"TensorRT has not told how many inputs the node has"});
      Gpu gpu(stream);
      layer_.run(read_tensors(input_types, inputs, input_count_), read_tensors(output_types, outputs, layer_.all_outputs()), gpu);
    });
  }

  nv::IPluginV3* attachToContext(nv::IPluginResourceContext*) noexcept override { return clone(); }
  const nv::PluginFieldCollection* getFieldsToSerialize() noexcept override { return &collection_; }

 private:
  void check_count(Int outputs) const {
    if (outputs != layer_.all_outputs()) fail({"the layer has ", layer_.all_outputs(), " outputs, and TensorRT asks for ", outputs});
  }

  const Layer layer_;
  const char* const space_;
  Int input_count_;  // -1 until TensorRT tells
  std::vector<nv::PluginField> fields_;
  nv::PluginFieldCollection collection_{};
};

class Creator final : public nv::IPluginCreatorV3One {
 public:
  Creator(const NativeOp& op, const char* space) : op_(op), space_(space), names_(attribute_names(op)) {
    for (const std::string& name : names_) fields_.emplace_back(name.c_str(), nullptr, field_type(find_attribute(op, name)->type), 1);
    fields_.emplace_back(outputs_field, nullptr, nv::PluginFieldType::kINT64, 1);
    collection_.nbFields = int32_t(fields_.size()), collection_.fields = fields_.data();
  }
  Creator(const Creator&) = delete;

  nv::IPluginV3* createPlugin(const char*, const nv::PluginFieldCollection* fields, nv::TensorRTPhase) noexcept override {
    Plugin* plugin = nullptr;
    guarded(op_, [&] {
      const auto given = fields ? Span<nv::PluginField>(fields->fields, fields->nbFields) : Span<nv::PluginField>();
      plugin = new Plugin(read_layer(op_, given), space_, read_count(given, inputs_field).value_or(-1));
    });
    return plugin;
  }

  const nv::PluginFieldCollection* getFieldNames() noexcept override { return &collection_; }
  const char* getPluginName() const noexcept override { return op_.name; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return space_; }

 private:
  const NativeOp& op_;
  const char* const space_;
  const std::vector<std::string> names_;
  std::vector<nv::PluginField> fields_;
  nv::PluginFieldCollection collection_{};
};

// Each op is in the namespace of its domain. The ONNX parser looks in "" unless a node has a `plugin_namespace`, so an op
// is there too, unless another has its name.
struct Creators {
  Creators() {
    for (const NativeOp& op : ops) {
      const auto has_its_name = [&](const NativeOp& other) { return Text(other.name) == op.name; };
      listed.push_back(&kept.emplace_back(op, op.domain));
      if (std::count_if(std::begin(ops), std::end(ops), has_its_name) == 1) listed.push_back(&kept.emplace_back(op, ""));
    }
  }

  std::deque<Creator> kept;
  std::vector<nv::IPluginCreatorInterface*> listed;
};

}  // namespace
}  // namespace opsheet::native::tensorrt

extern "C" OPSHEET_EXPORT void setLoggerFinder(nvinfer1::ILoggerFinder* finder) { opsheet::native::tensorrt::logger_finder = finder; }

extern "C" OPSHEET_EXPORT nvinfer1::IPluginCreatorInterface* const* getCreators(std::int32_t& count) {
  using namespace opsheet::native;
  nvinfer1::IPluginCreatorInterface* const* listed = nullptr;
  count = 0;
  tensorrt::guarded(ops[0], [&] {
    static const tensorrt::Creators creators;
    listed = creators.listed.data(), count = static_cast<std::int32_t>(creators.listed.size());
  });
  return listed;
}
