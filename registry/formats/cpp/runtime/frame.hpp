// The runtime is the same in every header that one version of opsheet writes, so a program holds it once.
#ifndef OPSHEET_RUNTIME_$digest
#ifdef OPSHEET_RUNTIME
#error "These headers come from different versions of opsheet. Export them again with one."
#endif
#define OPSHEET_RUNTIME
#define OPSHEET_RUNTIME_$digest

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <forward_list>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace opsheet {
inline namespace runtime_$digest {

$api
namespace detail {

$tables

$detail
}  // namespace detail

inline Result Op::operator()(const Inputs& inputs, const Attributes& attributes, const Outputs& outputs) const {
  return detail::call(*this, inputs, attributes, outputs);
}

inline std::optional<Op> find(std::string_view domain, std::string_view name, std::int64_t opset) {
  bool rivalled = false;
  const detail::Entry* entry = detail::best_entry(domain, name, opset, rivalled);
  if (!entry) return std::nullopt;
  return Op{entry->domain, entry->name, opset};  // the entry's strings outlive the caller's
}

inline std::string dtype_name(std::int64_t code) {
  constexpr auto count = static_cast<std::int64_t>(sizeof detail::dtype_names / sizeof *detail::dtype_names);
  return 0 < code && code < count ? detail::dtype_names[code] : "";
}

}  // namespace runtime_$digest
}  // namespace opsheet
#endif
