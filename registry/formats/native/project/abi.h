/* How a runtime's glue calls a kernel. It is plain C, so that Python can call the same library. */
#ifndef OPSHEET_ABI_H
#define OPSHEET_ABI_H

#include <stdint.h>

#ifdef _WIN32
#define OPSHEET_EXPORT __declspec(dllexport)
#else
#define OPSHEET_EXPORT __attribute__((visibility("default")))
#endif

#define OPSHEET_ABI_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

/* Dense and row-major. `dtype` is ONNX's code, and 0 for a tensor that is absent. */
typedef struct {
  void* data;
  const int64_t* shape;
  int32_t rank, dtype;
} opsheet_tensor;

/* The tensors of one input or output of the sheet: none, one, or those of a list. */
typedef struct {
  opsheet_tensor* tensors;
  int64_t count;
} opsheet_port;

/* int64_t for ints and bools, float for floats, and chars for a string or a dtype. `count` is -1 if it is absent. */
typedef struct {
  const void* data;
  int64_t count;
} opsheet_attribute;

/* The arguments are in the sheet's order, and have passed its checks. */
typedef struct opsheet_call {
  const opsheet_port *inputs, *outputs;
  const opsheet_attribute* attributes;
  /* For an output whose size the data decides, which has only its dtype until then. It sets the rest of `tensor`, and
     gives null or a message. */
  const char* (*allocate)(struct opsheet_call* call, opsheet_tensor* tensor, const int64_t* shape, int32_t rank);
  void* host;   /* for `allocate` */
  void* stream; /* of a GPU, else null */
} opsheet_call;

typedef struct opsheet_kernel {
  const char *domain, *op;
  const char* signature; /* of the C++ function. A sheet that gives another one does not fit this kernel. */
  int32_t inputs, outputs, cases;
  const int32_t* dtypes; /* for each case, a code for each input and then each output; 0 for any */
  /* Gives null, or a message that lasts until this thread's next call. It never throws. */
  const char* (*run)(const struct opsheet_kernel* kernel, opsheet_call* call);
} opsheet_kernel;

typedef struct {
  int32_t version, count;
  const opsheet_kernel* kernels;
} opsheet_library;

OPSHEET_EXPORT const opsheet_library* opsheet_kernels(void);

#ifdef __cplusplus
}
#endif
#endif
