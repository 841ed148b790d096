// The ops as a custom-op library of ONNX Runtime.
#include <atomic>

#include "onnxruntime_api.hpp"
#include "ops.hpp"

namespace opsheet::native {
namespace {

// ---- Errors. None may leave a callback as an exception. ----

struct Failure {
  ort::Status status;
};

void check(ort::Status status) {
  if (status) throw Failure{status};
}

bool works(ort::Status status) {
  if (status) ort::ReleaseStatus(status);
  return !status;
}

template <class Work>
ort::Status guarded(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception& error) {
    return ort::CreateStatus(ort::failure_code, error.what());
  }
}

// A tensor's dtype and shape, in the current arena.
opsheet_tensor read_type(ort::Handle type) {
  int dtype = 0;
  std::size_t rank = 0;
  check(ort::GetTensorElementType(type, &dtype));
  check(ort::GetDimensionsCount(type, &rank));
  Int* const sizes = room<Int>(static_cast<Int>(rank));
  check(ort::GetDimensions(type, sizes, rank));
  return {nullptr, sizes, static_cast<std::int32_t>(rank), dtype};
}

struct OwnedType {
  ~OwnedType() {
    if (handle) ort::ReleaseTensorTypeAndShapeInfo(handle);
  }
  ort::Handle handle = nullptr;
};

opsheet_tensor read_value(ort::Handle value) {
  OwnedType type;
  check(ort::GetTensorTypeAndShape(value, &type.handle));
  opsheet_tensor tensor = read_type(type.handle);
  check(ort::GetTensorMutableData(value, &tensor.data));
  return tensor;
}

// ---- Attributes. They have no schema, and one of another type reads as an absent one, so each type is tried. ----

template <class Get, class Items>
bool read_items(Get get, ort::Handle info, const char* name, Items& items) {
  std::size_t size = 0;
  if (!works(get(info, name, nullptr, &size))) return false;
  items.resize(size);
  return !size || works(get(info, name, items.data(), &size));
}

bool read_for_kernel(ort::Handle info, Attribute& found) {
  const char* const name = found.name.c_str();
  if (Int number = 0; works(ort::KernelInfoGetAttribute_int64(info, name, &number))) {
    found.type = Attribute::OneInt, found.ints.resize(1), found.ints[0] = number;
  } else if (float real = 0; works(ort::KernelInfoGetAttribute_float(info, name, &real))) {
    found.type = Attribute::OneFloat, found.floats.resize(1), found.floats[0] = real;
  } else if (read_items(ort::KernelInfoGetAttribute_string, info, name, found.text)) {
    found.type = Attribute::String, found.text.pop_back();
  } else {
    const bool is_ints = read_items(ort::KernelInfoGetAttributeArray_int64, info, name, found.ints);
    const bool is_floats = read_items(ort::KernelInfoGetAttributeArray_float, info, name, found.floats);
    found.type = found.floats.empty() ? Attribute::Ints : Attribute::Floats;
    return is_ints || is_floats;
  }
  return true;
}

// That the buffer is too small is how ONNX Runtime tells the size, in bytes.
template <class Items>
bool read_as(ort::Handle attribute, ort::AttributeKind kind, Items& items) {
  std::size_t bytes = 0;
  if (Int spare = 0; !works(ort::ReadOpAttr(attribute, kind, &spare, 0, &bytes)) && !bytes) return false;
  items.resize(bytes / sizeof items[0]);
  if (bytes && works(ort::ReadOpAttr(attribute, kind, items.data(), bytes, &bytes))) return true;
  items.clear();
  return false;
}

// False for an attribute that the node has, and that can't be read for certain, such as an empty one.
bool read_for_shapes(ort::Handle attribute, Attribute& found) {
  if (read_as(attribute, ort::IntKind, found.ints)) found.type = Attribute::OneInt;
  else if (read_as(attribute, ort::FloatKind, found.floats)) found.type = Attribute::OneFloat;
  else if (read_as(attribute, ort::IntsKind, found.ints)) found.type = Attribute::Ints;
  else if (read_as(attribute, ort::FloatsKind, found.floats)) found.type = Attribute::Floats;
  else if (read_as(attribute, ort::StringKind, found.text)) found.type = Attribute::String;
  else return false;
  return true;
}

// ---- Running a node ----

struct Kernel {
  const NativeOp& op;
  std::vector<Attribute> attributes;
  std::string wanted;  // a 1 for each output that the node has, and else a 0
};

struct ContextMemory final : Memory {
  explicit ContextMemory(ort::Handle of) : context(of) {}

  Text allocate(Int place, opsheet_tensor& tensor) override {
    Text error;
    const ort::Status status = guarded([&] {
      ort::Handle value = nullptr;
      check(ort::KernelContext_GetOutput(context, std::size_t(place), tensor.shape, std::size_t(tensor.rank), &value));
      const opsheet_tensor given = read_value(value);
      tensor.data = given.data;
      if (given.dtype == tensor.dtype) return;
      error = message({"output ", place, " is ", dtype_of_code(tensor.dtype), ", and ONNX Runtime has taken it for ",
                       dtype_of_code(given.dtype), ". State its type in the model, as `opsheet infer -o` does."});
    });
    if (status) error = join({ort::GetErrorMessage(status)}), ort::ReleaseStatus(status);
    return error;
  }

  ort::Handle context;
};

void compute(const Kernel& kernel, ort::Handle context) {
  Arena arena;
  std::size_t count = 0;
  check(ort::KernelContext_GetInputCount(context, &count));
  Vector<opsheet_tensor> inputs;
  for (std::size_t place = 0; place < count; ++place) {
    ort::Handle value = nullptr;
    check(ort::KernelContext_GetInput(context, place, &value));
    inputs.add(value ? read_value(value) : opsheet_tensor{});
  }
  Vector<bool> wanted;
  for (const char is_wanted : kernel.wanted) wanted.add(is_wanted);
  ContextMemory memory(context);
  const Text error = Run(kernel.op, kernel.attributes, wanted, memory)(inputs);
  if (!error.empty()) check(ort::CreateStatus(ort::failure_code, join({kernel.op.title(), ": ", error}).data()));
}

Kernel* make_kernel(const NativeOp& op, ort::Handle info) {
  Kernel kernel{op, {}, {}};
  for (const std::string& name : attribute_names(op)) {
    Attribute& attribute = kernel.attributes.emplace_back();
    attribute.name = name;
    if (!read_for_kernel(info, attribute)) kernel.attributes.pop_back();
  }
  std::size_t count = 0;
  check(ort::KernelInfo_GetOutputCount(info, &count));
  for (std::size_t place = 0, size = 0; place < count; ++place) {
    check(ort::KernelInfo_GetOutputName(info, place, nullptr, &size));
    kernel.wanted += size > 1;
  }
  return new Kernel(std::move(kernel));
}

// ---- Shapes, when a model is loaded. A fault is left for the run, since ONNX Runtime ignores it here. ----

Value read_input(ort::Handle context, std::size_t place) {
  ort::Handle type = nullptr;
  check(ort::ShapeInferContext_GetInputTypeShape(context, place, &type));
  const opsheet_tensor tensor = type ? read_type(type) : opsheet_tensor{};
  if (!tensor.dtype) return none;
  if (!tensor.rank) return tensor_from(tensor.dtype, unknown);  // A scalar and a tensor of unknown rank look alike.
  const char** const names = room<const char*>(tensor.rank);
  check(ort::GetSymbolicDimensions(type, names, std::size_t(tensor.rank)));
  Values sizes;
  for (Int axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] >= 0) sizes.add(tensor.shape[axis]);
    else sizes.add(names[axis] && *names[axis] ? named(names[axis]) : unnamed());
  }
  return tensor_from(tensor.dtype, list_of(sizes));
}

// Each size needs a name, and two that may differ need two: ONNX Runtime shares buffers by these names.
class SizeNames {
 public:
  const char* of(Value size) {
    static std::atomic<Int> counter{0};
    if (size.is_int()) return "";
    if (is_nameable(size)) return join({shown_size(size)}).data();
    for (const Shown& earlier : given_)
      if (size.is(Kind::Symbolic) && same(earlier.value, size)) return earlier.name.data();
    return given_.add({message({library_name, "_size_", ++counter}), size}).name.data();
  }

 private:
  Vector<Shown> given_;
};

void infer_shapes(const NativeOp& op, ort::Handle context) {
  Arena arena;
  std::vector<Attribute> attributes;
  for (const std::string& name : attribute_names(op)) {
    ort::Handle attribute = nullptr;
    if (!works(ort::ShapeInferContext_GetAttribute(context, name.c_str(), &attribute)) || !attribute) continue;
    attributes.emplace_back().name = name;
    if (!read_for_shapes(attribute, attributes.back())) return;
  }
  std::size_t count = 0;
  check(ort::ShapeInferContext_GetInputCount(context, &count));
  Values inputs;
  for (std::size_t place = 0; place < count; ++place) inputs.add(read_input(context, place));
  Inference inference(op, attributes);
  const Node* const node = inference.has_sheet() ? inference.infer_all_outputs(inputs) : nullptr;
  SizeNames size_names;
  for (Int place = 0; node && place < node->results.size(); ++place) {
    const Value result = node->results[place];
    if (!result.shape().is(Kind::List) || !code_of_dtype(result.dtype())) continue;  // No dims would mean a scalar.
    Vector<Int> sizes;
    Vector<const char*> names;
    for (const Value& size : result.shape().items()) sizes.add(size.is_int() ? size.integer : -1), names.add(size_names.of(size));
    OwnedType type;
    check(ort::CreateTensorTypeAndShapeInfo(&type.handle));
    check(ort::SetTensorElementType(type.handle, code_of_dtype(result.dtype())));
    check(ort::SetDimensions(type.handle, sizes.begin(), std::size_t(sizes.size())));
    check(ort::SetSymbolicDimensions(type.handle, names.begin(), std::size_t(names.size())));
    if (!works(ort::ShapeInferContext_SetOutputTypeShape(context, std::size_t(place), type.handle))) return;  // It has fewer.
  }
}

// ---- Registration: an op for each combination of dtypes, under one name ----

// The dtype at each position of a node; 0 for any. ONNX Runtime's own variadic tensors can't have gaps, and must come
// last, so a list is declared tensor by tensor. From a list that is not the last, positions say nothing.
std::string by_position(Span<Port> ports, const std::int32_t* dtypes) {
  std::string codes;
  for (Int port = 0; port < ports.size; ++port) {
    const char code = static_cast<char>(dtypes ? dtypes[port] : 0);
    if (ports[port].arity == Several) return codes.append(most_tensors, port + 1 == ports.size ? code : '\0');
    codes += code;
  }
  return codes;
}

struct Registered : ort::CustomOp {
  const NativeOp* op;
  std::string inputs, outputs;
};

const Registered& registered(const ort::CustomOp* base) { return *static_cast<const Registered*>(base); }

ort::CustomOp callbacks() {
  using Op = const ort::CustomOp*;
  ort::CustomOp op{};
  op.version = ort::api_version;
  op.GetName = [](Op self) { return registered(self).op->name; };
  op.GetExecutionProviderType = [](Op) -> const char* { return nullptr; };  // which means the CPU
  op.GetInputTypeCount = [](Op self) { return registered(self).inputs.size(); };
  op.GetOutputTypeCount = [](Op self) { return registered(self).outputs.size(); };
  op.GetInputType = [](Op self, std::size_t place) -> int { return registered(self).inputs[place]; };
  op.GetOutputType = [](Op self, std::size_t place) -> int { return registered(self).outputs[place]; };
  // The sheet says what a node must have, in better words.
  op.GetInputCharacteristic = op.GetOutputCharacteristic = [](Op, std::size_t) { return ort::optional; };
  op.GetInputMemoryType = [](Op, std::size_t) { return 0; };
  op.CreateKernelV2 = [](Op self, const void*, ort::Handle info, void** kernel) {
    return guarded([&] { *kernel = make_kernel(*registered(self).op, info); });
  };
  op.KernelComputeV2 = [](void* kernel, ort::Handle context) {
    return guarded([&] { compute(*static_cast<Kernel*>(kernel), context); });
  };
  op.KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
  op.InferOutputShapeFn = [](Op self, ort::Handle context) -> ort::Status {
    works(guarded([&] { infer_shapes(*registered(self).op, context); }));
    return nullptr;
  };
  return op;
}

// Before version 1.24, a shape callback crashes on an input that is left out.
bool is_safe_to_infer(const NativeOp& op, const char* version) {
  int major = 0, minor = 0;
  if (std::sscanf(version, "%d.%d", &major, &minor) == 2 && (major > 1 || minor >= 24)) return true;
  for (const Entry& entry : op.entries)
    for (const Port& port : signature_of(entry).inputs)
      if (port.need != Required) return false;
  return true;
}

void add_cases(const NativeOp& op, std::vector<Registered>& all) {
  if (op.entries.size() > 1) {  // Sheets may differ in all their tensors, so one op takes anything.
    Registered any{callbacks(), &op, {}, {}};
    for (const Entry& entry : op.entries) {
      const std::string inputs = by_position(signature_of(entry).inputs, nullptr);
      const std::string outputs = by_position(signature_of(entry).outputs, nullptr);
      if (inputs.size() > any.inputs.size()) any.inputs = inputs;
      if (outputs.size() > any.outputs.size()) any.outputs = outputs;
    }
    return all.push_back(any);
  }
  const Signature& signature = signature_of(*op.entries.begin());
  const opsheet_kernel& kernel = op.bindings.begin()->kernel();
  for (Int which = 0; which < kernel.cases; ++which) {
    const std::int32_t* const dtypes = kernel.dtypes + which * (kernel.inputs + kernel.outputs);
    const Registered next{callbacks(), &op, by_position(signature.inputs, dtypes),
                          by_position(signature.outputs, dtypes + kernel.inputs)};
    bool is_new = true;
    for (const Registered& each : all) is_new = is_new && (each.op != &op || each.inputs != next.inputs || each.outputs != next.outputs);
    if (is_new) all.push_back(next);
  }
}

// ONNX Runtime keeps pointers to the ops and the domains, so they are made once, and last as long as the library.
class Domains {
 public:
  explicit Domains(const ort::ApiBase& base) {
    for (const NativeOp& op : ops) add_cases(op, ops_);
    for (Registered& each : ops_) {
      if (!is_safe_to_infer(*each.op, base.GetVersionString())) each.InferOutputShapeFn = nullptr;
      if (&each == ops_.data() || Text(each.op->domain) != (&each - 1)->op->domain)  // `ops` is sorted by domain.
        check(ort::CreateCustomOpDomain(each.op->onnx_domain(), &handles.emplace_back()));
      check(ort::CustomOpDomain_Add(handles.back(), static_cast<ort::CustomOp*>(&each)));
    }
  }

  std::vector<ort::Handle> handles;

 private:
  std::vector<Registered> ops_;
};

}  // namespace
}  // namespace opsheet::native

extern "C" OPSHEET_EXPORT void* RegisterCustomOps(void* options, const opsheet::ort::ApiBase* base) {
  using namespace opsheet;
  static void* const* const table = ort::table = base->GetApi(ort::api_version);
  if (!table) {
    ort::table = base->GetApi(1);
    return ort::CreateStatus(ort::failure_code, "this library needs ONNX Runtime 1.17 or later");
  }
  return native::guarded([&] {
    static const native::Domains domains(*base);
    for (const ort::Handle domain : domains.handles) native::check(ort::AddCustomOpDomain(options, domain));
  });
}
