// Calls the plugins of tensorrt.yaml as TensorRT's builder and runtime would, on a GPU. docs/tensorrt.md has the commands.
// Each buffer is just as large as the plugin has declared, so that compute-sanitizer sees a write past it.
#include <NvInferRuntime.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

using namespace nvinfer1;
using Int = std::int64_t;
using Shape = std::vector<Int>;
using Numbers = std::vector<double>;
using Fields = std::vector<PluginField>;

void need(bool truth, const char* step) {
  if (!truth) throw std::runtime_error(step);
}

struct Log final : ILogger, ILoggerFinder {
  void log(Severity, const char* text) noexcept override { last = text; }
  ILogger* findLogger() override { return this; }
  std::string last;
} logger;

// ---- Expressions. To the plugin, every size of an input is dynamic. ----

struct Expression final : IDimensionExpr, apiv::VDimensionExpr {
  Expression(Int now, bool fixed) : value(now), is_constant(fixed) { mImpl = this; }
  bool isConstant() const override { return is_constant; }
  Int getConstantValue() const override { return value; }
  bool isSizeTensor() const override { return false; }
  Int value;
  bool is_constant;
};

Int value_of(const IDimensionExpr& expression) { return static_cast<const Expression&>(expression).value; }

// A size tensor that is not in `decided` counts as its bound.
struct Builder final : IExprBuilder, apiv::VExprBuilder {
  explicit Builder(std::map<int, Int> sizes) : decided(std::move(sizes)) { mImpl = this; }
  const IDimensionExpr* constant(Int value) override { return &made.emplace_back(value, true); }
  const IDimensionExpr* dynamic(Int value) { return &made.emplace_back(value, false); }
  const IDimensionExpr* declareSizeTensor(int output, const IDimensionExpr&, const IDimensionExpr& upper) override {
    return dynamic(decided.emplace(output, value_of(upper)).first->second);
  }
  const IDimensionExpr* operation(DimensionOperation which, const IDimensionExpr& first, const IDimensionExpr& second) override {
    const Int a = value_of(first), b = value_of(second);
    const double ratio = double(a) / double(b ? b : 1);
    const Int results[] = {a + b, a * b, std::max(a, b), std::min(a, b), a - b, a == b, a < b, Int(std::floor(ratio)), Int(std::ceil(ratio))};
    return dynamic(results[int(which)]);
  }
  std::map<int, Int> decided;
  std::deque<Expression> made;
};

// ---- Tensors ----

struct Tensor {
  DataType type;
  Shape shape;
  Numbers items;

  std::size_t size() const {
    std::size_t count = 1;
    for (const Int each : shape) count *= std::size_t(each);
    return count;
  }
  PluginTensorDesc described() const {
    PluginTensorDesc desc{{int(shape.size()), {}}, type, TensorFormat::kLINEAR, 1};
    std::copy(shape.begin(), shape.end(), desc.dims.d);
    return desc;
  }
  bool operator==(const Tensor& other) const { return type == other.type && shape == other.shape && items == other.items; }
};
using Tensors = std::vector<Tensor>;

template <class Work>
void with_element(DataType type, Work work) {
  if (type == DataType::kFLOAT) work(float());
  if (type == DataType::kHALF) work(__half());
  if (type == DataType::kINT32) work(std::int32_t());
  if (type == DataType::kINT64) work(Int());
}

// An output starts full of 77s.
struct Buffer {
  explicit Buffer(const Tensor& tensor) {
    with_element(tensor.type, [&](auto element) {
      std::vector<decltype(element)> host(tensor.items.begin(), tensor.items.end());
      host.resize(tensor.size(), 77);
      need(!cudaMalloc(&data, host.size() * sizeof element), "cudaMalloc");
      need(!cudaMemcpy(data, host.data(), host.size() * sizeof element, cudaMemcpyHostToDevice), "upload");
    });
  }
  ~Buffer() { cudaFree(data); }
  void read(Tensor& tensor) const {
    with_element(tensor.type, [&](auto element) {
      std::vector<decltype(element)> host(tensor.size());
      need(!cudaMemcpy(host.data(), data, host.size() * sizeof element, cudaMemcpyDeviceToHost), "download");
      for (const auto item : host) tensor.items.push_back(float(item));
    });
  }
  void* data = nullptr;
};

// ---- A plugin's life ----

using Plugin = std::unique_ptr<IPluginV3>;
std::map<std::string, IPluginCreatorV3One*> creators;

IPluginV3OneBuild& building(const Plugin& plugin) {
  return *static_cast<IPluginV3OneBuild*>(plugin->getCapabilityInterface(PluginCapabilityType::kBUILD));
}
IPluginV3OneRuntime& running(const Plugin& plugin) {
  return *static_cast<IPluginV3OneRuntime*>(plugin->getCapabilityInterface(PluginCapabilityType::kRUNTIME));
}

void infer_shapes(const Plugin& plugin, const Tensors& inputs, Tensors& outputs, Builder& builder) {
  std::vector<DimsExprs> given(inputs.size()), found(outputs.size());
  for (std::size_t place = 0; place < inputs.size(); ++place)
    for (const Int size : inputs[place].shape) given[place].d[given[place].nbDims++] = builder.dynamic(size);
  need(!building(plugin).getOutputShapes(given.data(), int(given.size()), nullptr, 0, found.data(), int(found.size()), builder), "shapes");
  for (std::size_t place = 0; place < outputs.size(); ++place) {
    outputs[place].shape.clear();
    for (int axis = 0; axis < found[place].nbDims; ++axis) outputs[place].shape.push_back(value_of(*found[place].d[axis]));
  }
}

// Gives the outputs, with their dtypes.
Tensors configure(const Plugin& plugin, const Tensors& inputs) {
  IPluginV3OneBuild& build = building(plugin);
  const int input_count = int(inputs.size()), output_count = build.getNbOutputs();
  std::vector<DataType> types;
  for (const Tensor& input : inputs) types.push_back(input.type);
  types.resize(std::size_t(input_count + output_count));
  need(!build.getOutputDataTypes(types.data() + input_count, output_count, types.data(), input_count), "dtypes");
  std::vector<DynamicPluginTensorDesc> all(types.size());
  Tensors outputs;
  for (int place = 0; place < int(all.size()); ++place) {
    all[place].desc = {{}, types[place], TensorFormat::kCHW4, 1};
    need(!build.supportsFormatCombination(place, all.data(), input_count, output_count), "a format that is not linear");
    all[place].desc.format = TensorFormat::kLINEAR;
    need(build.supportsFormatCombination(place, all.data(), input_count, output_count), "formats");
    if (place >= input_count) outputs.push_back({types[place], {}, {}});
  }
  need(!build.configurePlugin(all.data(), input_count, all.data() + input_count, output_count), "configure");
  return outputs;
}

// What runs is restored from the fields of what was built. The result has the size tensors too.
Tensors run(const char* op, const Tensors& inputs, const Fields& fields = {}) {
  const PluginFieldCollection collection{int(fields.size()), fields.data()};
  Plugin built(creators.at(op)->createPlugin("node", &collection, TensorRTPhase::kBUILD));
  need(bool(built), "create");
  built.reset(built->clone());
  Tensors outputs = configure(built, inputs);
  Builder bounds({});
  infer_shapes(built, inputs, outputs, bounds);

  Plugin plugin(creators.at(op)->createPlugin("node", running(built).getFieldsToSerialize(), TensorRTPhase::kRUNTIME));
  need(bool(plugin), "restore");
  plugin.reset(running(plugin).attachToContext(nullptr));
  std::deque<Buffer> buffers;
  std::vector<PluginTensorDesc> described;
  std::vector<void*> data;
  for (const Tensors& side : {inputs, outputs})
    for (const Tensor& tensor : side) described.push_back(tensor.described()), data.push_back(buffers.emplace_back(tensor).data);
  const int count = int(inputs.size());
  need(!running(plugin).onShapeChange(described.data(), count, described.data() + count, int(outputs.size())), "shape change");
  cudaStream_t stream;
  need(!cudaDeviceSynchronize() && !cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "stream");
  const int status = running(plugin).enqueue(described.data(), described.data() + count, data.data(), data.data() + count, nullptr, stream);
  need(!cudaStreamSynchronize(stream) && !cudaStreamDestroy(stream), "synchronise");
  need(!status, "enqueue");

  Builder actual({});
  for (const auto& [place, bound] : bounds.decided) {
    Tensor size = outputs[place];
    buffers[count + place].read(size);
    actual.decided[place] = Int(size.items.at(0));
  }
  infer_shapes(built, inputs, outputs, actual);
  for (std::size_t place = 0; place < outputs.size(); ++place) buffers[count + place].read(outputs[place]);
  return outputs;
}

// ---- The cases ----

int failures = 0;

void expect(bool truth, const std::string& what) {
  std::cout << (truth ? "ok      " : "FAILED  ") << what << "\n";
  failures += !truth;
}

void expect_error(const std::string& step, const std::string& words, const char* op, const Tensors& inputs, const Fields& fields = {}) {
  std::string failed;
  logger.last.clear();
  try {
    run(op, inputs, fields);
  } catch (const std::runtime_error& error) {
    failed = error.what();
  }
  expect(failed == step && logger.last.find(words) != std::string::npos, failed + ": " + logger.last);
}

Tensor counting(DataType type, const Shape& shape) {
  Tensor tensor{type, shape, {}};
  while (tensor.items.size() < tensor.size()) tensor.items.push_back(double(tensor.items.size()));
  return tensor;
}

Tensor folded(const Tensor& x, const Numbers& bias, Int factor) {
  const Int channels = x.shape[1], height = x.shape[2], width = x.shape[3];
  Tensor y{x.type, {x.shape[0], channels * factor * factor, height / factor, width / factor}, {}};
  for (Int plane = 0; plane < x.shape[0] * channels; ++plane)
    for (Int offset = 0; offset < factor * factor; ++offset)
      for (Int row = offset / factor; row < height; row += factor)
        for (Int column = offset % factor; column < width; column += factor)
          y.items.push_back(x.items[(plane * height + row) * width + column] + bias[plane % channels]);
  return y;
}

void fixed_sizes() {
  const std::int32_t three = 3;
  const Fields by_three{{"factor", &three, PluginFieldType::kINT32, 1}};
  for (const DataType type : {DataType::kFLOAT, DataType::kHALF, DataType::kINT32}) {
    const Tensor x = counting(type, {2, 3, 6, 12}), bias{type, {3}, {100, -200, 300}};
    expect(run("Fold", {x}) == Tensors{folded(x, {0, 0, 0}, 2)}, "Fold, with its default and no bias");
    expect(run("Fold", {x, bias}, by_three) == Tensors{folded(x, bias.items, 3)}, "Fold by 3, with a bias");
  }
  const Tensor empty = counting(DataType::kFLOAT, {0, 3, 2, 2}), x{DataType::kFLOAT, {3}, {1, 2, 3}};
  expect(run("Fold", {empty}) == Tensors{folded(empty, {}, 2)}, "Fold of an empty batch");
  const float half = 0.5;
  expect(run("Bump", {x}, {{"by", &half, PluginFieldType::kFLOAT32, 1}})[0].items == Numbers{1.5, 2.5, 3.5}, "an output that updates an input");
  expect(run("Copies", {x}, {{"opsheet_outputs", &three, PluginFieldType::kINT32, 1}}) == Tensors{x, x, x}, "a list of outputs");

  const std::int32_t axes[] = {4, -9};
  expect_error("enqueue", "axes end in -9", "Bump", {x}, {{"tag", "echo", PluginFieldType::kCHAR, 4}, {"axes", axes, PluginFieldType::kINT32, 2}});
  expect_error("shape change", "4 by 6 is no multiple of 3", "Fold", {counting(DataType::kFLOAT, {1, 1, 4, 6})}, by_three);
  expect_error("dtypes", "must be one of", "Fold", {counting(DataType::kINT64, {1, 1, 2, 2})});
  expect_error("create", "opsheet_outputs", "Copies", {x});
}

void sizes_from_the_data() {
  const DataType int64 = DataType::kINT64;
  for (const DataType type : {DataType::kFLOAT, DataType::kINT32}) {
    const Tensors some{{type, {4}, {3, 3, 7, 7}}, {type, {2}, {3, 7}}, {int64, {1, 3}, {1, 2, 4}}, {int64, {}, {2}}, {int64, {}, {3}}};
    const Tensors all{{type, {4}, {5, 5, 6, 6}}, {type, {2}, {5, 6}}, {int64, {1, 0}, {}}, {int64, {}, {2}}, {int64, {}, {0}}};
    const Tensors none{{type, {0}, {}}, {type, {0}, {}}, {int64, {1, 1}, {0}}, {int64, {}, {0}}, {int64, {}, {1}}};
    expect(run("Positive", {{type, {5}, {3, -1, 0, 7, -2}}}) == some, "Positive keeps some");
    expect(run("Positive", {{type, {2}, {5, 6}}}) == all, "Positive keeps all");
    expect(run("Positive", {{type, {1}, {-4}}}) == none, "Positive keeps none");
  }
  const Int one = 1;
  expect_error("enqueue", "the sheet says 2", "Positive", {{DataType::kFLOAT, {2}, {5, -6}}}, {{"extra", &one, PluginFieldType::kINT64, 1}});
}

int main(int count, char** words) {
  void* const library = count == 2 ? dlopen(words[1], RTLD_NOW) : nullptr;
  need(library, "give the path of libopsheet_ops_tensorrt.so");
  reinterpret_cast<void (*)(ILoggerFinder*)>(dlsym(library, "setLoggerFinder"))(&logger);
  const auto listed = reinterpret_cast<IPluginCreatorV3One* const* (*)(int&)>(dlsym(library, "getCreators"))(count);
  for (int index = 0; index < count; ++index) creators[listed[index]->getPluginName()] = listed[index];
  fixed_sizes();
  sizes_from_the_data();
  return failures > 0;
}
