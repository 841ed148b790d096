// The part of ONNX Runtime's C API that custom ops need, so that no header of its own is.
// `OrtApi` is a table of function pointers that only ever grows, so each function is declared by its slot.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opsheet::ort {

using Handle = void*;
using Status = void*;  // null for success
using std::int64_t;
using std::size_t;

inline constexpr std::uint32_t api_version = 17;  // the first with shape callbacks
inline constexpr int failure_code = 1, optional = 1;
enum AttributeKind { IntKind = 1, IntsKind, FloatKind, FloatsKind, StringKind };

struct ApiBase {
  void* const* (*GetApi)(std::uint32_t version);
  const char* (*GetVersionString)();
};

inline void* const* table = nullptr;

template <int slot, class Result, class... Parameters>
struct Function {
  static constexpr int place = slot;
  Result operator()(Parameters... arguments) const { return reinterpret_cast<Result (*)(Parameters...)>(table[slot])(arguments...); }
};

inline constexpr Function<0, Status, int, const char*> CreateStatus;
inline constexpr Function<2, const char*, Status> GetErrorMessage;
inline constexpr Function<26, Status, const char*, Handle*> CreateCustomOpDomain;
inline constexpr Function<27, Status, Handle, const void*> CustomOpDomain_Add;
inline constexpr Function<28, Status, Handle, Handle> AddCustomOpDomain;
inline constexpr Function<51, Status, Handle, void**> GetTensorMutableData;
inline constexpr Function<57, Status, Handle*> CreateTensorTypeAndShapeInfo;
inline constexpr Function<58, Status, Handle, int> SetTensorElementType;
inline constexpr Function<59, Status, Handle, const int64_t*, size_t> SetDimensions;
inline constexpr Function<60, Status, Handle, int*> GetTensorElementType;
inline constexpr Function<61, Status, Handle, size_t*> GetDimensionsCount;
inline constexpr Function<62, Status, Handle, int64_t*, size_t> GetDimensions;
inline constexpr Function<63, Status, Handle, const char**, size_t> GetSymbolicDimensions;
inline constexpr Function<65, Status, Handle, Handle*> GetTensorTypeAndShape;
inline constexpr Function<85, Status, Handle, const char*, float*> KernelInfoGetAttribute_float;
inline constexpr Function<86, Status, Handle, const char*, int64_t*> KernelInfoGetAttribute_int64;
inline constexpr Function<87, Status, Handle, const char*, char*, size_t*> KernelInfoGetAttribute_string;
inline constexpr Function<88, Status, Handle, size_t*> KernelContext_GetInputCount;
inline constexpr Function<90, Status, Handle, size_t, Handle*> KernelContext_GetInput;
inline constexpr Function<91, Status, Handle, size_t, const int64_t*, size_t, Handle*> KernelContext_GetOutput;
inline constexpr Function<93, void, Status> ReleaseStatus;
inline constexpr Function<99, void, Handle> ReleaseTensorTypeAndShapeInfo;
inline constexpr Function<162, Status, Handle, const char*, float*, size_t*> KernelInfoGetAttributeArray_float;
inline constexpr Function<163, Status, Handle, const char*, int64_t*, size_t*> KernelInfoGetAttributeArray_int64;
inline constexpr Function<231, Status, Handle, size_t*> KernelInfo_GetOutputCount;
inline constexpr Function<233, Status, Handle, size_t, char*, size_t*> KernelInfo_GetOutputName;
inline constexpr Function<267, Status, Handle, size_t*> ShapeInferContext_GetInputCount;
inline constexpr Function<268, Status, Handle, size_t, Handle*> ShapeInferContext_GetInputTypeShape;
inline constexpr Function<269, Status, Handle, const char*, Handle*> ShapeInferContext_GetAttribute;
inline constexpr Function<270, Status, Handle, size_t, Handle> ShapeInferContext_SetOutputTypeShape;
inline constexpr Function<271, Status, Handle, const char**, size_t> SetSymbolicDimensions;
inline constexpr Function<272, Status, Handle, int, void*, size_t, size_t*> ReadOpAttr;

// As `OrtCustomOp` is in that version.
struct CustomOp {
  std::uint32_t version;
  void* CreateKernel;
  const char* (*GetName)(const CustomOp*);
  const char* (*GetExecutionProviderType)(const CustomOp*);
  int (*GetInputType)(const CustomOp*, size_t);
  size_t (*GetInputTypeCount)(const CustomOp*);
  int (*GetOutputType)(const CustomOp*, size_t);
  size_t (*GetOutputTypeCount)(const CustomOp*);
  void* KernelCompute;
  void (*KernelDestroy)(void*);
  int (*GetInputCharacteristic)(const CustomOp*, size_t);
  int (*GetOutputCharacteristic)(const CustomOp*, size_t);
  int (*GetInputMemoryType)(const CustomOp*, size_t);
  void *GetVariadicInputMinArity, *GetVariadicInputHomogeneity, *GetVariadicOutputMinArity, *GetVariadicOutputHomogeneity;
  Status (*CreateKernelV2)(const CustomOp*, const void* api, Handle info, void** kernel);
  Status (*KernelComputeV2)(void* kernel, Handle context);
  Status (*InferOutputShapeFn)(const CustomOp*, Handle context);
  void *GetStartVersion, *GetEndVersion;
};

}  // namespace opsheet::ort
