// What a kernel takes and gives.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "abi.h"
#include "floats.hpp"

namespace opsheet {

// `return {};` says that all went well, and `return Status("why not");` that it did not.
class [[nodiscard]] Status {
 public:
  Status() = default;
  explicit Status(std::string message) : message_(std::move(message)), is_ok_(false) {}

  bool ok() const { return is_ok_; }
  const std::string& message() const { return message_; }

 private:
  std::string message_;
  bool is_ok_ = true;
};

// A list attribute.
template <class T>
class Span {
 public:
  Span(const T* data, std::int64_t size) : data_(data), size_(size) {}

  const T* data() const { return data_; }
  std::int64_t size() const { return size_; }
  bool empty() const { return !size_; }
  const T& operator[](std::int64_t index) const { return data_[index]; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  const T* data_;
  std::int64_t size_;
};

// A dense, row-major tensor. One that is absent is false, and has no elements.
template <class T>
class View {
 public:
  View(opsheet_call& call, opsheet_tensor* tensor) : call_(&call), tensor_(tensor) {}

  explicit operator bool() const { return tensor_ && tensor_->dtype; }
  T* data() const { return *this ? static_cast<T*>(tensor_->data) : nullptr; }
  std::int64_t rank() const { return *this ? tensor_->rank : 0; }
  // A negative axis counts from the end.
  std::int64_t dim(std::int64_t axis) const { return tensor_->shape[axis < 0 ? axis + rank() : axis]; }
  Span<std::int64_t> shape() const { return {*this ? tensor_->shape : nullptr, rank()}; }
  std::int64_t size() const {
    std::int64_t count = *this ? 1 : 0;
    for (const std::int64_t each : shape()) count *= each;
    return count;
  }
  int dtype() const { return *this ? tensor_->dtype : 0; }  // ONNX's code
  void* stream() const { return call_->stream; }            // of a GPU

  std::add_lvalue_reference_t<T> operator[](std::int64_t index) const { return data()[index]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

 protected:
  opsheet_call* call_;
  opsheet_tensor* tensor_;
};

template <class T>
struct In : View<const T> {
  using View<const T>::View;
};

// It has the sheet's shape, and the kernel writes all its elements. With `updates`, it starts as a copy of that input.
template <class T>
struct Out : View<T> {
  using View<T>::View;
};

// An output with a size that the data decides. The kernel calls `allocate` once, with the whole shape.
template <class T>
class Sized : View<T> {
 public:
  struct Size {
    template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
    Size(Integer size) : value(static_cast<std::int64_t>(size)) {}
    std::int64_t value;
  };

  using View<T>::View;
  using View<T>::operator bool;
  using View<T>::dtype;
  using View<T>::stream;

  // A shape that the sheet does not allow throws, which ends the call with an error.
  T* allocate(std::initializer_list<Size> shape) const {
    std::int64_t sizes[most_axes] = {}, rank = 0;
    if (shape.size() > most_axes) throw std::length_error("give so long a shape as a pointer and a rank");
    for (const Size size : shape) sizes[rank++] = size.value;
    return allocate(sizes, rank);
  }

  T* allocate(const std::int64_t* shape, std::int64_t rank) const {
    if (!*this) throw std::logic_error("the kernel allocates an output that the node leaves out");
    const char* const error = this->call_->allocate(this->call_, this->tensor_, shape, static_cast<std::int32_t>(rank));
    if (error) throw std::runtime_error(error);
    return this->data();
  }

 private:
  static constexpr std::size_t most_axes = 32;
};

// The tensors of a variadic input or output, such as `List<In<float>>`.
template <class Tensor>
class List {
 public:
  struct Iterator {
    Tensor operator*() const { return (*list)[index]; }
    void operator++() { ++index; }
    bool operator!=(const Iterator& other) const { return index != other.index; }
    const List* list;
    std::int64_t index;
  };

  List(opsheet_call& call, opsheet_port port) : call_(&call), port_(port) {}

  explicit operator bool() const { return size() > 0; }
  std::int64_t size() const { return port_.count; }
  Tensor operator[](std::int64_t index) const { return {*call_, port_.tensors + index}; }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  opsheet_call* call_;
  opsheet_port port_;
};

// Keeps the compiler from warning of arguments that a kernel does not read.
template <class... Arguments>
void unused(const Arguments&...) {}

}  // namespace opsheet
