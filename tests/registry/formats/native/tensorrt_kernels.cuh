// CUDA kernels for tensorrt.yaml. tensorrt_gpu.cpp runs them.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "generated/opsheet.hpp"

namespace acme {
using namespace opsheet;
using Int = std::int64_t;

template <class Tensor>
cudaStream_t stream_of(const Tensor& tensor) { return static_cast<cudaStream_t>(tensor.stream()); }

inline Status status_of(cudaError_t code) { return code == cudaSuccess ? Status() : Status(cudaGetErrorString(code)); }

template <class T>
__global__ void fold(const T* x, const T* bias, T* y, Int size, Int channels, Int height, Int width, Int factor) {
  const Int at = blockIdx.x * Int(blockDim.x) + threadIdx.x;
  if (at >= size) return;
  const Int column = at % width, row = at / width % height, plane = at / width / height;
  const Int to_plane = (plane * factor + row % factor) * factor + column % factor;
  y[(to_plane * (height / factor) + row / factor) * (width / factor) + column / factor] = bias ? x[at] + bias[plane % channels] : x[at];
}

template <class T>
Status Fold(In<T> x, In<T> bias, Out<T> y, Int factor) {
  using OnGpu = std::conditional_t<std::is_same_v<T, float16>, __half, T>;
  if (!x.size()) return {};
  fold<<<(x.size() + 255) / 256, 256, 0, stream_of(y)>>>(
      reinterpret_cast<const OnGpu*>(x.data()), reinterpret_cast<const OnGpu*>(bias.data()), reinterpret_cast<OnGpu*>(y.data()),
      x.size(), x.dim(1), x.dim(2), x.dim(3), factor);
  return status_of(cudaGetLastError());
}

template <class T>
__global__ void count_positive(const T* x, Int size, Int* count) {
  *count = 0;
  for (Int at = 0; at < size; ++at) *count += x[at] > 0;
}

template <class T>
__global__ void split(const T* x, Int size, T* twice, T* y, Int* rest) {
  for (Int at = 0; at < size; ++at) {
    if (x[at] > 0) twice[0] = twice[1] = *y++ = x[at], twice += 2;
    else *rest++ = at;
  }
}

template <class T>
Status Positive(In<T> x, Sized<T> twice, Sized<T> y, Sized<Int> rest, Int extra) {
  const cudaStream_t stream = stream_of(x);
  Int count = 0, *counter = nullptr;
  if (const cudaError_t code = cudaMallocAsync(&counter, sizeof count, stream)) return status_of(code);
  count_positive<<<1, 1, 0, stream>>>(x.data(), x.size(), counter);
  cudaMemcpyAsync(&count, counter, sizeof count, cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(counter, stream);
  if (const cudaError_t code = cudaStreamSynchronize(stream)) return status_of(code);
  split<<<1, 1, 0, stream>>>(x.data(), x.size(), twice.allocate({2 * count + extra}), y.allocate({count}), rest.allocate({1, x.size() - count}));
  return status_of(cudaGetLastError());
}

__global__ void bump(float* y, float by) { y[blockIdx.x] += by; }

inline Status Bump(In<float>, Out<float> y, float by, std::string_view tag, std::optional<Span<Int>> axes) {
  if (tag == "echo") return Status("axes end in " + std::to_string((*axes)[axes->size() - 1]));
  if (y.size()) bump<<<y.size(), 1, 0, stream_of(y)>>>(y.data(), by);
  return status_of(cudaGetLastError());
}

inline Status Copies(In<float> x, List<Out<float>> ys) {
  for (const Out<float> y : ys) cudaMemcpyAsync(y.data(), x.data(), x.size() * sizeof(float), cudaMemcpyDeviceToDevice, stream_of(y));
  return status_of(cudaGetLastError());
}

template <class T>
Status Mixed(In<T>, Out<T>, Int) { return Status("not today"); }
template <class T>
Status Pair(In<T>, In<T>, Out<T>) { return {}; }
inline Status Either(In<float>, Out<float>) { return {}; }

}  // namespace acme
