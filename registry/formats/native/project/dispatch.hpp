// From a call of the C interface to the typed arguments of a kernel.
#pragma once

#include "opsheet.hpp"

namespace opsheet::dispatch {

template <class Tensor>
Tensor one(opsheet_call& call, opsheet_port port) {
  return {call, port.count ? port.tensors : nullptr};
}

template <class T>
struct Reader {
  static T read(opsheet_attribute given) { return *static_cast<const T*>(given.data); }
};
template <>
struct Reader<bool> {
  static bool read(opsheet_attribute given) { return Reader<std::int64_t>::read(given) != 0; }
};
template <>
struct Reader<std::string_view> {
  static std::string_view read(opsheet_attribute given) {
    return {static_cast<const char*>(given.data), static_cast<std::size_t>(given.count)};
  }
};
template <class T>
struct Reader<Span<T>> {
  static Span<T> read(opsheet_attribute given) { return {static_cast<const T*>(given.data), given.count}; }
};
template <class T>
struct Reader<std::optional<T>> {
  static std::optional<T> read(opsheet_attribute given) {
    if (given.count < 0) return std::nullopt;
    return Reader<T>::read(given);
  }
};

template <class T>
T attribute(opsheet_attribute given) {
  return Reader<T>::read(given);
}

// An absent tensor fits any dtype.
inline bool fits(const opsheet_port* ports, std::int32_t count, const std::int32_t* dtypes) {
  for (std::int32_t port = 0; port < count; ++port) {
    for (std::int64_t item = 0; item < ports[port].count; ++item) {
      const std::int32_t dtype = ports[port].tensors[item].dtype;
      if (dtype && dtypes[port] && dtype != dtypes[port]) return false;
    }
  }
  return true;
}

using Case = Status (*)(opsheet_call&);

// Runs the first of `cases` that has the call's dtypes. No exception leaves it.
inline const char* run_case(const Case* cases, const opsheet_kernel& kernel, opsheet_call& call) noexcept {
  static thread_local std::string message;
  try {
    for (std::int32_t which = 0; which < kernel.cases; ++which) {
      const std::int32_t* const dtypes = kernel.dtypes + which * (kernel.inputs + kernel.outputs);
      if (!fits(call.inputs, kernel.inputs, dtypes) || !fits(call.outputs, kernel.outputs, dtypes + kernel.inputs)) continue;
      const Status status = cases[which](call);
      if (status.ok()) return nullptr;
      return (message = status.message()).c_str();
    }
    return "the library has no kernel for these dtypes";
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  } catch (...) {
    return "the kernel threw an exception";
  }
}

template <const Case* cases>
const char* run(const opsheet_kernel* kernel, opsheet_call* call) {
  return run_case(cases, *kernel, *call);
}

}  // namespace opsheet::dispatch
