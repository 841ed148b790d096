#ifndef OPSHEET_API
#define OPSHEET_API

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace opsheet {
inline namespace runtime_$digest {

$api
namespace shape {

$calls
}  // namespace shape

inline Result Op::operator()(const Inputs& inputs, const Attributes& attributes, const Outputs& outputs) const {
  return shape::call(*this, inputs, attributes, outputs);
}

inline std::optional<Op> find(std::string_view domain, std::string_view name, std::int64_t opset) {
  const shape::Entry* best = nullptr;
  for (const shape::Entry& entry : shape::entries())
    if (opset >= 0 && entry.answers(domain, name, opset) && (!best || entry.lead(*best) > 0)) best = &entry;
  if (!best) return std::nullopt;
  return Op{best->domain, best->name, opset};  // the entry's strings outlive the caller's
}

inline std::string dtype_name(std::int64_t code) {
  return 0 < code && code < shape::dtype_count ? std::string(shape::dtype_names[code]) : "";
}

}  // namespace runtime_$digest
}  // namespace opsheet
#endif
