#include <vector>

namespace acme {

template <class T>
opsheet::Status Fold(opsheet::In<T> x, opsheet::In<T> bias, opsheet::Out<T> y, std::int64_t factor) {
  const std::int64_t channels = x.dim(1), height = x.dim(2), width = x.dim(-1);
  for (std::int64_t at = 0; at < x.size(); ++at) {
    const std::int64_t w = at % width, h = at / width % height, plane = at / width / height;
    const std::int64_t channel = (plane * factor + h % factor) * factor + w % factor;
    T& target = y[(channel * y.dim(2) + h / factor) * y.dim(3) + w / factor];
    target = x[at];
    if (bias) target += bias[plane % channels];
  }
  return {};
}

template <class T>
opsheet::Status Positive(opsheet::In<T> x, opsheet::Sized<T> y, opsheet::Sized<std::int64_t> places, std::string_view misdeed) {
  if (misdeed == "status") return opsheet::Status("not today");
  if (misdeed == "throw") throw std::runtime_error("out of luck");
  if (misdeed == "nothing") return {};
  if (misdeed == "too many") y.allocate({x.size() + 1});
  if (misdeed == "rank") y.allocate({1, 1});
  if (misdeed == "unequal") y.allocate({1}), places.allocate({2});
  if (misdeed == "twice") y.allocate({1}), y.allocate({1});
  std::vector<std::int64_t> found;
  for (std::int64_t at = 0; at < x.size(); ++at)
    if (x[at] > 0) found.push_back(at);
  T* values = y.allocate({found.size()});
  std::int64_t* indices = places.allocate({found.size()});
  for (const std::int64_t at : found) *values++ = x[*indices++ = at];
  return {};
}

inline opsheet::Status Echo(opsheet::In<float>, opsheet::Sized<double> y, std::int64_t whole, float real, bool flag,
                            std::string_view text, opsheet::Span<std::int64_t> wholes,
                            std::optional<opsheet::Span<float>> reals) {
  std::vector<double> all{double(whole), real, double(flag)};
  for (const unsigned char letter : text) all.push_back(letter);
  all.insert(all.end(), wholes.begin(), wholes.end());
  if (reals) all.insert(all.end(), reals->begin(), reals->end());
  else all.push_back(-1);
  double* next = y.allocate({all.size()});
  for (const double item : all) *next++ = item;
  return {};
}

template <class T>
opsheet::Status Scale(opsheet::In<float> alpha, opsheet::List<opsheet::In<T>> xs, opsheet::List<opsheet::Out<T>> ys) {
  for (std::int64_t item = 0; item < xs.size(); ++item)
    for (std::int64_t at = 0; at < xs[item].size(); ++at) ys[item][at] = T(alpha[0] * xs[item][at]);
  return {};
}

inline opsheet::Status Store(opsheet::In<float> cache, opsheet::In<float>, opsheet::In<std::int64_t> slot,
                             opsheet::Out<float> updated, opsheet::Out<float> before) {
  before[0] = cache[slot[0]];
  updated[slot[0]] = -1;
  return {};
}

template <class T, class O>
opsheet::Status Widen(opsheet::In<T> x, opsheet::Out<O> y, std::int64_t times) {
  for (std::int64_t at = 0; at < x.size(); ++at) y[at] = O(x[at]) * O(times);
  return {};
}

inline opsheet::Status Multi_mode_twice(opsheet::In<float> x, opsheet::Out<float> y, std::string_view) {
  for (std::int64_t at = 0; at < y.size(); ++at) y[at] = x[at % x.size()];
  return {};
}

inline opsheet::Status Multi_mode_count(opsheet::In<float> x, opsheet::In<float> more, opsheet::Out<std::int32_t> y, std::string_view) {
  y[0] = std::int32_t(x.size() + more.size());
  return {};
}

}  // namespace acme
